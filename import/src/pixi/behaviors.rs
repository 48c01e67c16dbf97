//! The configs of version 5, which list behaviours.

use serde_json::Value;

use super::motion::Movement;
use super::start::Shape;
use super::track::{Reading, Track};
use super::{Art, Traits, legacy};
use crate::Result;
use crate::fields::{Fields, find, quoted};
use crate::written::Span;

const MAX_FRAMES: usize = 1024;

pub(super) fn read(fields: &mut Fields) -> Result<Traits> {
    fields.pass_over(legacy::KEYS);
    let mut traits = Traits::default();
    for mut behavior in fields.objects("behaviors")? {
        let (kind, mut config) =
            (behavior.text("type")?.unwrap_or_default(), behavior.object("config")?);
        if !apply(&kind.to_lowercase(), &mut config, &mut traits)? {
            behavior.warn("type", format_args!("{:?} is unknown, and is left out", quoted(&kind)));
            config.pass_over_starting("");
        }
    }
    Ok(traits)
}

/// Says whether it knows the kind.
fn apply(kind: &str, config: &mut Fields, traits: &mut Traits) -> Result<bool> {
    let span = |config: &mut Fields, keys| config.numbers(keys).map(Span::between);
    let multiplier =
        |config: &mut Fields| Ok(Span::between([config.optional("minMult")?.unwrap_or(1.0), 1.0]));
    match kind {
        "alpha" => traits.alpha = Track::read(&mut config.object("alpha")?)?,
        "alphastatic" => {
            traits.alpha = Some(Track::through(vec![(0.0, config.numbers(["alpha"])?)]))
        }
        "color" => traits.color = Track::read(&mut config.object("color")?)?,
        "colorstatic" => {
            traits.color = Some(Track::through(vec![(0.0, Track::<3>::value(config, "color")?)]))
        }
        "scale" => {
            (traits.scale, traits.scale_draw) =
                (Track::read(&mut config.object("scale")?)?, Some(multiplier(config)?))
        }
        "scalestatic" => {
            (traits.scale, traits.scale_draw) = (None, Some(span(config, ["min", "max"])?))
        }
        "movespeed" | "movepath" => {
            let (path, draw) = (config.text("path")?, multiplier(config)?);
            traits.movement = Track::read(&mut config.object("speed")?)?
                .map_or(Movement::Still, |speed| Movement::Along { speed, draw, path });
        }
        "movespeedstatic" => {
            traits.movement = Movement::Along {
                speed: Track::through(vec![(0.0, [1.0])]),
                draw: span(config, ["min", "max"])?,
                path: None,
            };
        }
        "moveacceleration" => {
            traits.movement = Movement::Accelerated {
                speed: span(config, ["minStart", "maxStart"])?,
                acceleration: config.object("accel")?.numbers(["x", "y"])?,
                limit: config.number("maxSpeed")?,
                turns: config.flag("rotate")?,
            };
        }
        "rotation" => {
            (traits.heading, traits.spin) =
                (span(config, ["minStart", "maxStart"])?, span(config, ["minSpeed", "maxSpeed"])?);
            traits.spin_acceleration = config.number("accel")?;
        }
        "rotationstatic" => traits.heading = span(config, ["min", "max"])?,
        "norotation" => traits.fixed_rotation = Some(config.number("rotation")?),
        "blendmode" => traits.blend = config.text("blendMode")?,
        "spawnpoint" => traits.shape = Shape::Point,
        "spawnshape" => traits.shape = shape(config)?,
        "spawnburst" => {
            let [start, spacing, distance] = config.numbers(["start", "spacing", "distance"])?;
            traits.shape = Shape::Burst { start, spacing, distance };
        }
        "texturesingle" => {
            traits.art = Art { names: Vec::from_iter(config.text("texture")?), ..Art::default() }
        }
        "texturerandom" | "textureordered" => {
            traits.art = Art { names: names(config)?, ..Art::default() };
            if kind == "textureordered" && traits.art.names.len() > 1 {
                config.warn("textures", "each particle draws its picture at random");
            }
        }
        "animatedsingle" => traits.art = animation(&mut config.object("anim")?)?,
        "animatedrandom" => {
            let mut animations =
                config.objects("anims")?.iter_mut().map(animation).collect::<Result<Vec<_>>>()?;
            if animations.len() > 1 {
                config.warn("anims", "only the first is played");
            }
            animations.truncate(1);
            traits.art = animations.pop().unwrap_or_default();
        }
        _ => return Ok(false),
    }
    Ok(true)
}

fn shape(config: &mut Fields) -> Result<Shape> {
    let kind = config.text("type")?.unwrap_or_default();
    match &*kind.to_lowercase() {
        "rect" => Shape::rectangle(&mut config.object("data")?),
        "polygonalchain" => Shape::chains(config, "data"),
        "torus" | "circle" => {
            let mut data = config.object("data")?;
            let (center, radius) = (
                data.numbers(["x", "y"])?,
                Span::between(data.numbers(["innerRadius", "radius"])?),
            );
            Ok(Shape::Torus { center, radius, faces_out: data.flag("affectRotation")? })
        }
        _ => {
            config.warn("type", format_args!("{:?} is taken as a point", quoted(&kind)));
            Ok(Shape::Point)
        }
    }
}

fn animation(fields: &mut Fields) -> Result<Art> {
    let fps = Some(fields.number("framerate")?).filter(|&fps| fps != 0.0).unwrap_or(60.0);
    Ok(Art { names: names(fields)?, fps: Some(fps), is_looped: fields.flag("loop")? })
}

/// Each is a name, or `{texture, count}` for a frame that is repeated.
fn names(fields: &mut Fields) -> Result<Vec<String>> {
    let mut names = Vec::new();
    for item in fields.list("textures")? {
        let name = find(&item, "texture").unwrap_or(&item).as_str();
        let name =
            name.ok_or_else(|| fields.error("textures", "expected the names of pictures"))?;
        let count = find(&item, "count").and_then(Value::as_f64).unwrap_or(1.0).max(1.0) as usize;
        if count > MAX_FRAMES - names.len() {
            return Err(fields.error("textures", format_args!("may have {MAX_FRAMES} frames")));
        }
        names.extend(std::iter::repeat_n(name.chars().take(4096).collect(), count));
    }
    Ok(names)
}
