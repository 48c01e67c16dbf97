//! An effect's parameters as properties of their own, for the inspector and for animations.

use godot::prelude::*;
use godot::register::info::{PropertyHint, PropertyHintInfo, PropertyInfo, PropertyUsageFlags};
use serde_json::Value;
use sparkcast_json::Node;

use crate::json::to_variant;
use crate::library;

const PREFIX: &str = "params/";

/// That of the parameter that a property stands for.
pub fn name(property: &StringName) -> Option<String> {
    property.to_string().strip_prefix(PREFIX).map(str::to_owned)
}

/// A colour as a Color, and a range as a Vector2.
fn default_of(declaration: &Value) -> Variant {
    let default = &declaration["default"];
    match (
        Node::root(default).color(),
        default.as_f64(),
        default[0].as_f64().zip(default[1].as_f64()),
    ) {
        (Ok([red, green, blue, alpha]), ..) => {
            Color::from_rgba(red, green, blue, alpha).to_variant()
        }
        (_, Some(number), _) => number.to_variant(),
        (.., Some((low, high))) => Vector2::new(low as f32, high as f32).to_variant(),
        _ => to_variant(default),
    }
}

pub fn default(effect: &GString, property: &StringName) -> Option<Variant> {
    let name = name(property)?;
    library::declared_params(&effect.to_string())?.get(name).map(default_of)
}

pub fn properties(effect: &GString) -> Vec<PropertyInfo> {
    let declared = library::declared_params(&effect.to_string()).unwrap_or_default();
    let property = |(name, declaration): (&String, &Value)| {
        let variant_type = default_of(declaration).get_type();
        let hint_info = match (declaration["min"].as_f64(), declaration["max"].as_f64()) {
            (Some(min), Some(max)) if variant_type == VariantType::FLOAT => {
                // A count has to be whole, and only the way that it is written tells it from other numbers.
                let is_count = min >= 0.0
                    && max >= 20.0
                    && ["min", "max", "default"].iter().all(|it| declaration[it].is_u64());
                let hint_string =
                    GString::from(&format!("{min},{max},{}", if is_count { 1.0 } else { 0.001 }));
                PropertyHintInfo { hint: PropertyHint::RANGE, hint_string }
            }
            _ => PropertyHintInfo::none(),
        };
        PropertyInfo {
            variant_type,
            class_name: StringName::default(),
            property_name: StringName::from(&format!("{PREFIX}{name}")),
            hint_info,
            // The dictionary `params` is what is saved.
            usage: PropertyUsageFlags::EDITOR,
        }
    };
    declared.as_object().into_iter().flatten().map(property).collect()
}
