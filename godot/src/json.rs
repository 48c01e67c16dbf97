//! Between Godot's values and JSON.

use godot::prelude::*;
use serde_json::{Map, Value, json};

use crate::axes::{Axes, Command, Pose};

/// A dictionary may hold itself.
const MAX_DEPTH: usize = 32;
/// The fields in which a Vector2 or a Vector3 is a place or a way in Godot's world.
const PLACES: [&str; 3] = ["position", "target", "wind"];

pub fn css(color: Color) -> String {
    let [red, green, blue, alpha] =
        [color.r, color.g, color.b, color.a].map(|it| (it * 255.0).round() as u8);
    format!("#{red:02x}{green:02x}{blue:02x}{alpha:02x}")
}

pub fn to_json(value: &Variant) -> Result<Value, String> {
    nested(value, 0)
}

fn nested(value: &Variant, depth: usize) -> Result<Value, String> {
    if depth > MAX_DEPTH {
        return Err(format!("a value may nest {MAX_DEPTH} deep"));
    }
    let list = |numbers: &[f32]| numbers.iter().map(|it| nested(&it.to_variant(), depth)).collect();
    match value.get_type() {
        VariantType::NIL => Ok(Value::Null),
        VariantType::BOOL => Ok(value.to::<bool>().into()),
        VariantType::INT => Ok(value.to::<i64>().into()),
        VariantType::FLOAT => match value.to::<f64>() {
            number if !number.is_finite() => Err(format!("{number} is not a finite number")),
            // Godot's JSON reads every number as a float, and a count must be whole.
            number if number.fract() == 0.0 && number.abs() < 1e15 => Ok(json!(number as i64)),
            number => Ok(number.into()),
        },
        VariantType::STRING | VariantType::STRING_NAME => Ok(value.stringify().to_string().into()),
        VariantType::COLOR => Ok(css(value.to()).into()),
        VariantType::VECTOR2 => list(&value.to::<Vector2>().to_array()),
        VariantType::VECTOR2I => Ok(json!(value.to::<Vector2i>().to_array())),
        VariantType::VECTOR3 => list(&value.to::<Vector3>().to_array()),
        VariantType::VECTOR3I => Ok(json!(value.to::<Vector3i>().to_array())),
        VariantType::DICTIONARY => {
            let entries = Vec::from_iter(value.to::<AnyDictionary>().iter_shared());
            let entry = |(key, it): (Variant, Variant)| {
                Ok((key.stringify().to_string(), nested(&it, depth + 1)?))
            };
            entries.into_iter().map(entry).collect::<Result<Map<_, _>, _>>().map(Value::Object)
        }
        VariantType::ARRAY => {
            value.to::<AnyArray>().iter_shared().map(|it| nested(&it, depth + 1)).collect()
        }
        _ => match value.try_to_relaxed::<VarArray>() {
            Ok(packed) => nested(&packed.to_variant(), depth),
            Err(_) => Err(format!(
                "{value} cannot be sent: use a number, a string, a colour, a vector, an array or a dictionary"
            )),
        },
    }
}

pub fn to_variant(value: &Value) -> Variant {
    match value {
        Value::Null => Variant::nil(),
        Value::Bool(it) => it.to_variant(),
        Value::Number(it) => it
            .as_i64()
            .map_or_else(|| it.as_f64().unwrap_or_default().to_variant(), |it| it.to_variant()),
        Value::String(it) => it.as_str().to_variant(),
        Value::Array(items) => VarArray::from_iter(items.iter().map(to_variant)).to_variant(),
        Value::Object(_) => to_dictionary(value).to_variant(),
    }
}

pub fn to_dictionary(object: &Value) -> VarDictionary {
    let mut dictionary = VarDictionary::new();
    for (key, value) in object.as_object().into_iter().flatten() {
        dictionary.set(key.as_str(), &to_variant(value));
    }
    dictionary
}

/// A script's fields of a command.
pub fn command(fields: &AnyDictionary, axes: Axes) -> Result<Command, String> {
    fields.iter_shared().try_fold(Command::default(), |command, (key, value)| {
        let key = key.stringify().to_string();
        let point = axes.point(&value).filter(|_| PLACES.contains(&&*key));
        match (point, value.try_to::<Quaternion>()) {
            (Some(point), _) if point.is_finite() => {
                Ok(command.placing(&key, json!(point.to_array())))
            }
            (_, Ok(it)) if key == "rotation" => {
                Ok(command.placing(&key, json!([it.x, it.y, it.z, it.w])))
            }
            _ => {
                Ok(command.with(&key, to_json(&value).map_err(|cause| format!("{key}: {cause}"))?))
            }
        }
    })
}

/// The fields for a vector, a transform or null.
pub fn place(at: &Variant, axes: Axes) -> Result<Command, String> {
    let pose: Pose = match at.get_type() {
        VariantType::NIL => return Ok(Command::default()),
        VariantType::TRANSFORM2D => axes.pose_2d(at.to()),
        VariantType::TRANSFORM3D => at.to::<Transform3D>().into(),
        _ if axes.point(at).is_some() => {
            return command(&vdict! { "position" => at }.upcast_any_dictionary(), axes);
        }
        _ => return Err(format!("{at} is no place: give a vector, a transform or null")),
    };
    match pose.position.is_finite() {
        true => Ok(Command { placed: pose.fields(), ..Command::default() }),
        false => Err(format!("{at} is not finite")),
    }
}
