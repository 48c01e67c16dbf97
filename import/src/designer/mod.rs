//! Particle Designer's model, as cocos2d reads it from a property list and Starling from a `.pex`.

mod motion;
mod sizes;

use serde_json::{Map, Value, json};

use crate::document::Element;
use crate::emission::{self, Demand, Opening, Pool};
use crate::fields::Fields;
use crate::pictures::{Picture, Sprite, unpack};
use crate::written::{self, Span, TICK, independent, object};
use crate::{Context, Result, blending, transform, wrong_kind};

/// A finish size or an end radius of this keeps the first one, in cocos2d.
const UNCHANGED: f64 = -1.0;

/// Of the editor, and not of the effect.
#[rustfmt::skip]
const EDITOR_KEYS: &[&str] = &[
    "sourcePositionx", "sourcePositiony", "metaData", "textureUuid", "spriteFrameUuid", "yCoordFlippedConverted",
];

#[derive(Clone, Copy, PartialEq)]
enum Runtime {
    Cocos,
    Starling,
}

pub(crate) fn from_plist(fields: Fields, context: &mut Context) -> Result<Value> {
    if fields.has("frames") {
        return Err(wrong_kind("a sprite sheet"));
    } else if !fields.has("maxParticles") {
        return Err(wrong_kind("a property list without maxParticles"));
    }
    convert(fields, Runtime::Cocos, context)
}

/// Each element's name and attribute, put together, is the property list's key.
pub(crate) fn from_pex(root: &Element, context: &mut Context) -> Result<Value> {
    let mut entries = Map::new();
    for element in &root.children {
        if element.attributes.is_empty() {
            entries.insert(element.name.clone(), element.text.trim().into());
        }
        for (attribute, value) in &element.attributes {
            let ending = match (element.is("texture"), &*attribute.to_lowercase()) {
                (_, "value") => "",
                (true, "name") => "FileName",
                (true, "data") => "ImageData",
                _ => attribute,
            };
            entries.insert(format!("{}{ending}", element.name), value.as_str().into());
        }
    }
    let fields = Fields::root(entries.into(), &context.warnings)?;
    if !fields.has("maxParticles") {
        return Err(fields.error("maxParticles", "is missing"));
    }
    convert(fields, Runtime::Starling, context)
}

fn varied(fields: &mut Fields, key: &str) -> Result<Span> {
    fields.numbers([key, &format!("{key}Variance")]).map(Span::around)
}

fn convert(mut fields: Fields, runtime: Runtime, context: &mut Context) -> Result<Value> {
    fields.pass_over(EDITOR_KEYS);
    let is_radial = fields.flag("emitterType")?;
    let is_flipped = fields.number("yCoordFlipped")? == -1.0;
    let is_truncated = fields.take("configName").is_some() && runtime == Runtime::Cocos;
    // cocos2d's -1 turns the whole picture round in gravity mode.
    let is_turned = is_flipped && runtime == Runtime::Cocos && !is_radial;
    let ((linear, heading), radial) = (
        motion::linear(&mut fields, is_turned)?,
        motion::radial(&mut fields, runtime, is_truncated)?,
    );
    if is_flipped && runtime == Runtime::Starling {
        fields.warn(
            "yCoordFlipped",
            "Starling ignores -1; if the effect is upside down, use --flip-y",
        );
    }

    let [usual_life, life_variance] =
        fields.numbers(["particleLifespan", "particleLifespanVariance"])?;
    let usual_life = usual_life.max(if runtime == Runtime::Starling { 0.01 } else { 0.0 });
    let life =
        Span::around([usual_life, life_variance]).as_life("particleLifespan", &context.warnings);
    let lived = life.within(0.0, f64::MAX);
    let motions = if is_radial { radial(heading, lived.middle(), &fields) } else { vec![linear] };
    let most = fields.number("maxParticles")?.trunc().max(0.0);
    let given_rate = fields.optional("emissionRate")?.filter(|&rate| rate > 0.0);
    let usual_births =
        if runtime == Runtime::Starling { (most - 1.0).max(most.min(1.0)) } else { most }
            / usual_life.max(1e-9)
            * TICK;
    let demand = Demand { births: given_rate.map_or(usual_births, |rate| rate * TICK), life };
    if most == 0.0 || life.1 <= 0.0 {
        fields.warn(
            if most == 0.0 { "maxParticles" } else { "particleLifespan" },
            "with 0 nothing is ever drawn",
        );
    }
    // cocos2d emits for all of the frame in which the duration passes.
    let seconds = Some(fields.number("duration")?).filter(|&it| it >= 0.0);
    let seconds = seconds.map(|it| {
        if runtime == Runtime::Cocos {
            ((it / TICK + 1e-4).floor() + 1.0) * TICK
        } else {
            it.max(TICK)
        }
    });

    let follows =
        fields.number("positionType")? != 0.0 || is_radial && runtime == Runtime::Starling;
    fields.pass_over(&["absolutePosition"]);
    let is_mirrored = runtime == Runtime::Starling || is_flipped && is_radial;
    let mut sprite = sprite(&mut fields, runtime, context)?;
    if fields.flag("rotationIsDir")? | fields.flag("emitAngleAlignedRotation")? && !is_radial {
        point_along(
            &mut sprite.look,
            if is_mirrored { heading.times(-1.0) } else { heading },
            motions[0].modules.update.is_empty(),
            &fields,
        );
    }
    let layer = object! { "name": "particles", "life": lived, "space": follows.then_some("local") };
    let opening = if runtime == Runtime::Cocos { Opening::Gap } else { Opening::Wave(1.0) };
    let mut emission = Pool { least: 0.0, most }.steady(opening, demand, seconds);
    if runtime == Runtime::Cocos {
        emission.advance_bursts();
    }
    let (sizes, mut layers) = (sizes::read(&mut fields, runtime)?, Vec::new());
    let kinds: Vec<_> =
        motions.iter().flat_map(|it| sizes.iter().map(move |size| (it, size))).collect();
    for layer in emission.layers(&layer) {
        let is_stepped = runtime == Runtime::Cocos && !emission::is_on_ticks(&layer["emit"]);
        for (number, (motion, (share, size))) in (1..).zip(&kinds) {
            let (mut part, modules) =
                (layer.clone(), if is_stepped { &motion.stepped } else { &motion.modules });
            (part["init"], part["update"]) = (json!(modules.init), json!(modules.update));
            part["look"] = sprite.clone().sized(size.clone());
            if kinds.len() > 1 {
                part["name"] =
                    json!(format!("{}-{number}", layer["name"].as_str().unwrap_or_default()));
                part["emit"] = emission::share_of(&layer["emit"], motion.share * share);
            }
            layers.push(part);
        }
    }
    let mut definition = json!({ "layers": layers, "schedule": emission.schedule });
    if is_mirrored {
        transform::flip(&mut definition);
    }
    Ok(definition)
}

/// All of a look but its size.
fn sprite(fields: &mut Fields, runtime: Runtime, context: &mut Context) -> Result<Sprite> {
    let blend = blending::read(fields)?;
    let blend = if fields.flag("blendAdditive")? { "add" } else { blend };
    let picture = picture(fields, context)?
        .map(|it| if blend == "premultiplied" { it.premultiplied() } else { it });
    let mut sprite = context
        .album
        .sprite("textureFileName", picture.as_slice(), false)
        .unwrap_or(Sprite::dot(1.0));
    if runtime == Runtime::Cocos {
        sprite.size = [1.0; 2];
    }
    let look = &mut sprite.look;
    let mut channels = |key: &str| {
        let keys = ["Red", "Green", "Blue", "Alpha"].map(|channel| format!("{key}{channel}"));
        fields.numbers(keys.each_ref().map(String::as_str))
    };
    let ends = [(0.0, channels("startColor")?), (1.0, channels("finishColor")?)];
    let variances = [channels("startColorVariance")?, channels("finishColorVariance")?]
        .map(|it| it.map(|it| it.abs().min(10.0)));
    look["color"] = written::curve(ends.map(|(at, color)| (at, written::color(color))), false);
    if variances != [[0.0; 4]; 2] {
        look["color_variance"] = json!({ "from": variances[0], "to": variances[1] });
    }
    // Theirs turn clockwise.
    let [from, to] =
        [varied(fields, "rotationStart")?, varied(fields, "rotationEnd")?].map(|it| it.times(-1.0));
    if !(from.is_zero() && to.is_zero()) {
        look["rotation"] = independent(from, to);
    }
    look["blend"] = json!(blend);
    Ok(sprite)
}

/// The file beside it comes first, as in cocos2d.
fn picture(fields: &mut Fields, context: &mut Context) -> Result<Option<Picture>> {
    let (name, data) = (fields.text("textureFileName")?, fields.text("textureImageData")?);
    let beside =
        name.map_or_else(|| Err("there is none".to_owned()), |name| context.album.find(&name));
    let (key, found) = match (beside, data) {
        (Err(_), Some(data)) => {
            let decoded = unpack(&data).and_then(|file| context.album.decode(file));
            ("textureImageData", decoded.map_err(|cause| format!("it is {cause}")))
        }
        (beside, _) => ("textureFileName", beside),
    };
    Ok(found.inspect_err(|cause| fields.warn(key, format_args!("{cause}, so a dot is drawn"))).ok())
}

fn point_along(look: &mut Value, heading: Span, is_straight: bool, fields: &Fields) {
    if is_straight {
        (look["facing"], look["rotation"]) = (json!("velocity"), Value::Null);
    } else {
        look["rotation"] = heading.into();
        fields.warn("rotationIsDir", "a sprite draws its own angle from the range of headings");
    }
}
