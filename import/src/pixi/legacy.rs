//! The configs of Pixi's web editor and of versions up to 4.

use super::Traits;
use super::motion::Movement;
use super::start::Shape;
use super::track::Track;
use crate::Result;
use crate::fields::{Fields, quoted};
use crate::written::Span;

/// A `behaviors` list makes these mean nothing.
#[rustfmt::skip]
pub(super) const KEYS: &[&str] = &[
    "alpha", "scale", "color", "speed", "acceleration", "maxSpeed", "startRotation", "noRotation", "rotationSpeed",
    "rotationAcceleration", "minimumScaleMultiplier", "minimumSpeedMultiplier", "blendMode", "extraData", "spawnType",
    "spawnRect", "spawnCircle", "spawnPolygon", "particleSpacing", "angleStart", "orderedArt",
];

pub(super) fn read(fields: &mut Fields) -> Result<Traits> {
    let (scale, scale_draw) = multiplied(fields, "scale", "minimumScaleMultiplier")?;
    let (speed, speed_draw) = multiplied(fields, "speed", "minimumSpeedMultiplier")?;
    let (is_upright, limit) = (fields.flag("noRotation")?, fields.number("maxSpeed")?);
    let acceleration = fields.object("acceleration")?.numbers(["x", "y"])?;
    let movement = match (fields.object("extraData")?.text("path")?, speed) {
        (None, speed) if acceleration != [0.0; 2] => {
            let [start] = speed.map_or([0.0], |it| it.at(&Default::default(), 0.0));
            Movement::Accelerated {
                speed: speed_draw.times(start),
                acceleration,
                limit,
                turns: !is_upright,
            }
        }
        (path, Some(speed)) => Movement::Along { speed, draw: speed_draw, path },
        (_, None) => Movement::Still,
    };
    let traits = Traits {
        alpha: Track::read(&mut fields.object("alpha")?)?,
        scale,
        scale_draw: Some(scale_draw),
        color: Track::read(&mut fields.object("color")?)?,
        movement,
        shape: shape(fields)?,
        heading: Span::between(fields.object("startRotation")?.numbers(["min", "max"])?),
        spin: Span::between(fields.object("rotationSpeed")?.numbers(["min", "max"])?),
        spin_acceleration: fields.number("rotationAcceleration")?,
        fixed_rotation: is_upright.then_some(0.0),
        blend: fields.text("blendMode")?,
        ..Traits::default()
    };
    if fields.flag("orderedArt")? {
        fields.warn("orderedArt", "each particle draws its picture at random");
    }
    // The editor keeps the shapes that were not chosen.
    fields.pass_over(KEYS);
    Ok(traits)
}

/// A track, and the draw that multiplies it, whose key is inside it or beside it.
fn multiplied(fields: &mut Fields, key: &str, least: &str) -> Result<(Option<Track<1>>, Span)> {
    let mut own = fields.object(key)?;
    let least = own.optional(least)?.or(fields.optional(least)?).filter(|&it| it != 0.0);
    Ok((Track::read(&mut own)?, Span::between([least.unwrap_or(1.0), 1.0])))
}

fn shape(fields: &mut Fields) -> Result<Shape> {
    let kind = fields.text("spawnType")?.unwrap_or_default().to_lowercase();
    Ok(match &*kind {
        "rect" => Shape::rectangle(&mut fields.object("spawnRect")?)?,
        "circle" | "ring" => {
            let [x, y, outer, inner] =
                fields.object("spawnCircle")?.numbers(["x", "y", "r", "minR"])?;
            let faces_out = kind == "ring";
            Shape::Torus {
                center: [x, y],
                radius: Span::between([if faces_out { inner } else { 0.0 }, outer]),
                faces_out,
            }
        }
        "burst" => {
            let [start, spacing] = fields.numbers(["angleStart", "particleSpacing"])?;
            Shape::Burst { start, spacing, distance: 0.0 }
        }
        "polygonalchain" => Shape::chains(fields, "spawnPolygon")?,
        "point" | "" => Shape::Point,
        _ => {
            fields.warn("spawnType", format_args!("{:?} is taken as a point", quoted(&kind)));
            Shape::Point
        }
    })
}
