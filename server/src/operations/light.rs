//! A scene's `light`, as the API writes it.

use serde_json::{Value, json};
use sparkcast_json::{Node, Result};
use sparkcast_protocol::{Light, to_linear, to_srgb};
use sparkcast_scene::requests::schema::{keys, object};
use sparkcast_scene::requests::setup::{point, vector_schema};

pub(super) fn schema() -> Value {
    let color = |description| json!({ "type": "string", "description": description });
    let fields = json!({
        "direction": vector_schema("The way that the sun shines. Default: down from the front left"),
        "color": color("The sun's, as a CSS colour. Default: white"),
        "ambient": color("What comes from all around, as a CSS colour. Default: #646464"),
    });
    object(fields, &[], json!({ "direction": [1, -2, -1], "color": "#fff0d8" }))
}

pub(super) fn write(Light { direction, color, ambient }: Light) -> Value {
    let css = |light: [f32; 3]| {
        let [red, green, blue] = light.map(|it| (to_srgb(it.into()) * 255.0).round() as u8);
        format!("#{red:02x}{green:02x}{blue:02x}")
    };
    // Widening an f32 would add digits that nobody wrote.
    let short = |axis: f32| axis.to_string().parse::<f64>().ok();
    json!({ "direction": direction.map(|it| it.map(short)), "color": css(color), "ambient": css(ambient) })
}

/// The same light with y pointing the other way.
pub(super) fn flipped(light: Light) -> Light {
    Light { direction: light.direction.map(|[x, y, z]| [x, 0.0 - y, z]), ..light }
}

/// Its fields are merged into those of `old`. One that is `null` goes back to its default.
pub(super) fn read(node: &Node, old: Light) -> Result<Light> {
    let fields = node.object(&keys(&schema()))?;
    let base = |key| if node.value().get(key).is_some() { Light::default() } else { old };
    let color = |node: &Node| {
        let [red, green, blue, alpha] = node.color()?;
        Ok([red, green, blue].map(|it| to_linear(it.into()) as f32 * alpha))
    };
    let direction =
        fields.optional("direction", |node| match point(node)?.map(|it| it as f32) {
            way if way.iter().all(|it| it.abs() < 1e-9) => {
                Err(node.expected("a direction that is not zero"))
            }
            way => Ok(way),
        })?;
    Ok(Light {
        direction: direction.or(base("direction").direction),
        color: fields.optional("color", color)?.unwrap_or(base("color").color),
        ambient: fields.optional("ambient", color)?.unwrap_or(base("ambient").ambient),
    })
}
