//! The fields that both start an emitter and steer it.

use serde_json::{Value, json};
use sparkcast_json::{Node, Object, Result};
use sparkcast_protocol::{Factor, Position, Rotation, Setup, Tint};

use crate::Update;

const MAX_DEGREES: f64 = 1e8;

pub fn vector_schema(description: &str) -> Value {
    let axis = json!({ "type": "number", "minimum": -Position::LIMIT, "maximum": Position::LIMIT });
    json!({ "type": "array", "items": axis, "minItems": 2, "maxItems": 3, "description": description })
}

/// Adds them to the schemas of a body's other fields.
pub(super) fn with_setup(mut fields: Value) -> Value {
    fields["position"] = vector_schema("Where it is. Default: the origin");
    fields["target"] = vector_schema("Where its target is. Default: the origin");
    fields["rotation"] = json!({
        "type": ["number", "array"],
        "minimum": -MAX_DEGREES,
        "maximum": MAX_DEGREES,
        "items": { "type": "number", "minimum": -1, "maximum": 1 },
        "minItems": 4,
        "maxItems": 4,
        "description": "Degrees about z, or a quaternion `[x, y, z, w]`. Default: 0",
    });
    fields["scale"] = json!({ "type": "number", "minimum": Setup::SCALES.start(), "maximum": Setup::SCALES.end(), "description": "Multiplies all of the effect's lengths. Default: 1" });
    fields["intensity"] = json!({ "type": "number", "minimum": 0, "maximum": Setup::MAX_INTENSITY, "description": "Multiplies the number of its scheduled births. Default: 1" });
    fields["tint"] = json!({ "type": "string", "description": "A CSS colour that multiplies its particles'. Default: white" });
    fields
}

/// What is absent has its default.
pub fn setup(fields: &Object) -> Result<Setup> {
    Ok(Setup {
        position: fields.optional("position", position)?.unwrap_or_default(),
        target: fields.optional("target", position)?.unwrap_or_default(),
        rotation: fields.optional("rotation", rotation)?.unwrap_or_default(),
        scale: fields
            .optional("scale", |it| it.number(Setup::SCALES))?
            .map_or(Factor::ONE, Factor::from_number),
        intensity: fields
            .optional("intensity", |it| it.number(0.0..=Setup::MAX_INTENSITY.into()))?
            .map_or(Factor::ONE, Factor::from_number),
        tint: fields.optional("tint", tint)?.unwrap_or_default(),
    })
}

/// What is absent stays, and what is `null` goes back to its default.
pub(super) fn changes(body: &Node) -> Result<Update> {
    let (given, has) = (setup(&body.any_object()?)?, |key| body.value().get(key).is_some());
    Ok(Update {
        position: has("position").then_some(given.position),
        target: has("target").then_some(given.target),
        rotation: has("rotation").then_some(given.rotation),
        scale: has("scale").then_some(given.scale),
        intensity: has("intensity").then_some(given.intensity),
        tint: has("tint").then_some(given.tint),
        ..Update::default()
    })
}

pub fn point(node: &Node) -> Result<[f64; 3]> {
    node.vector(|axis| axis.number(-Position::LIMIT..=Position::LIMIT))
}

pub(super) fn position(node: &Node) -> Result<Position> {
    point(node).map(Position::from_units)
}

fn rotation(node: &Node) -> Result<Rotation> {
    match node.value() {
        Value::Number(_) => node.number(-MAX_DEGREES..=MAX_DEGREES).map(Rotation::from_degrees),
        Value::Array(_) => {
            // A unit quaternion that was computed in single precision can be just over 1.
            let parts = node.list(4..=4)?.into_iter().map(|part| part.number(-1.001..=1.001));
            let parts = parts.collect::<Result<Vec<_>>>()?;
            match parts.iter().map(|part| part * part).sum::<f64>().sqrt() {
                ..1e-6 => Err(node.error("a quaternion cannot be all zeros")),
                length => {
                    Ok(Rotation::from_quaternion(std::array::from_fn(|it| parts[it] / length)))
                }
            }
        }
        _ => Err(node.expected("degrees, or a quaternion [x, y, z, w]")),
    }
}

fn tint(node: &Node) -> Result<Tint> {
    if sparkcast_effect::is_transparent(node) {
        return Ok(Tint::TRANSPARENT);
    }
    node.color_bytes().map(|bytes| Tint::from_channels(bytes.map(|byte| f32::from(byte) / 255.0)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_keyword_is_the_transparent_tint() {
        let read = |text| tint(&Node::root(&json!(text))).unwrap();
        assert_eq!([read("transparent"), read("#0000")], [Tint::TRANSPARENT, Tint([0; 4])]);
    }
}
