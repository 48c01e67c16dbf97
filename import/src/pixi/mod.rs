//! Pixi's particle emitter. Both kinds of config are read into one set of traits, with y down.

mod behaviors;
mod legacy;
mod motion;
mod path;
mod start;
mod track;
mod waves;

use serde_json::{Value, json};

use self::motion::Movement;
use self::start::{Shape, Start};
use self::track::{Ease, Track};
use crate::fields::{Fields, quoted};
use crate::pictures::Sprite;
use crate::written::{self, Span};
use crate::{Context, Result, transform};

/// Sizes are multiples of a texture's. Without one, it is taken to be this wide.
const DOT_PIXELS: f64 = 32.0;

#[derive(Default)]
struct Traits {
    alpha: Option<Track<1>>,
    scale: Option<Track<1>>,
    /// What the scale is multiplied by, drawn for each particle.
    scale_draw: Option<Span>,
    color: Option<Track<3>>,
    movement: Movement,
    shape: Shape,
    /// Degrees clockwise, as are the spin and its acceleration.
    heading: Span,
    spin: Span,
    spin_acceleration: f64,
    /// The angle that the sprite is set to once its heading has been taken.
    fixed_rotation: Option<f64>,
    blend: Option<String>,
    art: Art,
}

#[derive(Default)]
struct Art {
    names: Vec<String>,
    /// Frames a second, or not above 0 to fit the life. Without it each particle keeps one picture.
    fps: Option<f64>,
    is_looped: bool,
}

pub(crate) fn convert(mut fields: Fields, context: &mut Context) -> Result<Value> {
    let ease = Ease::read(&mut fields)?;
    let traits = if fields.has("behaviors") {
        behaviors::read(&mut fields)?
    } else {
        legacy::read(&mut fields)?
    };
    let life = Span::between(fields.object("lifetime")?.numbers(["min", "max"])?)
        .as_life("lifetime", &context.warnings);
    if life.1 <= 0.0 {
        fields.warn("lifetime", "with 0 nothing is ever drawn");
    }
    let wave = fields.number("particlesPerWave")?.ceil().max(1.0);
    let place = fields.object("pos")?.numbers(["x", "y"])?;
    if fields.flag("addAtBack")? {
        fields.warn("addAtBack", "new particles are drawn over old ones");
    }
    fields.pass_over(&["emit", "autoUpdate"]);

    let course = motion::Course {
        traits: &traits,
        ease: &ease,
        life: life.middle(),
        start: Start::new(&traits.shape, traits.heading, wave),
        place,
        fields: &fields,
    };
    let (mut layer, turning) = course.layer();
    layer["look"] = look(&traits, &ease, life, &fields, context);
    turning.into_iter().for_each(|(key, value)| layer["look"][key] = value);
    (layer["name"], layer["life"]) = (json!("particles"), life.within(0.0, f64::MAX).into());
    let mut definition = waves::read(&mut fields, wave, life)?.of(&layer);
    transform::flip(&mut definition);
    Ok(definition)
}

fn look(traits: &Traits, ease: &Ease, life: Span, fields: &Fields, context: &mut Context) -> Value {
    let Art { names, fps, is_looped } = &traits.art;
    let names = if names.is_empty() { &context.options.textures } else { names };
    if names.is_empty() {
        fields.warn(
            "textures",
            format_args!(
                "it names none, so a dot of {DOT_PIXELS} pixels is drawn; --texture gives one"
            ),
        );
    }
    let frames = context.album.find_all("textures", names);
    let mut sprite =
        context.album.sprite("textures", &frames, false).unwrap_or(Sprite::dot(DOT_PIXELS));
    match (*fps, sprite.look.get_mut("flipbook")) {
        (None, _) => sprite.shuffle(),
        (Some(fps), Some(flipbook)) if fps > 0.0 => {
            flipbook["fps"] = json!(fps.min(240.0));
            if !is_looped && life.1 * fps > frames.len() as f64 {
                fields.warn("loop", "the animation starts again, and does not hold its last frame");
            }
        }
        _ => {}
    }
    let widths = traits.scale_draw.unwrap_or(Span::exactly(1.0)).times(sprite.size[0]);
    let size = |[scale]: [f64; 1]| Value::from(widths.times(scale.abs()).within(0.0, f64::MAX));
    let mut look =
        sprite.sized(traits.scale.as_ref().map_or_else(|| size([1.0]), |it| it.curve(ease, size)));
    look["alpha"] = traits
        .alpha
        .as_ref()
        .map(|it| it.curve(ease, |[alpha]| json!(alpha.clamp(0.0, 1.0))))
        .into();
    look["color"] = traits
        .color
        .as_ref()
        .map(|it| it.curve(ease, |[r, g, b]| written::color([r, g, b, 1.0])))
        .into();
    look["blend"] = json!(match traits.blend.as_deref().map(str::to_lowercase).as_deref() {
        None | Some("normal" | "normal_npm") => "alpha",
        Some("add" | "add_npm") => "add",
        Some("screen" | "screen_npm") => "screen",
        Some("multiply") => "multiply",
        Some(other) => {
            fields.warn("blendMode", format_args!("{:?} is drawn as normal", quoted(other)));
            "alpha"
        }
    });
    look
}
