//! Particle Designer's model, as cocos2d reads it from a property list and Starling from a `.pex`.

use serde_json::{Map, Value, json};

use crate::document::Element;
use crate::emission::{Demand, Pool};
use crate::fields::Fields;
use crate::pictures::{Picture, Sprite, unpack};
use crate::written::{self, Span, TICK, independent, object};
use crate::{Context, Result, blending, transform, wrong_kind};

/// A finish size or an end radius of this keeps the first one, in cocos2d.
const UNCHANGED: f64 = -1.0;
/// A particle on the very centre would have no direction to leave it by.
const LEAST_RADIUS: f64 = 0.01;
const FASTEST_ORBIT: f64 = 3600.0;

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

#[derive(Default)]
struct Motion {
    init: Vec<Value>,
    update: Vec<Value>,
    /// The degrees anticlockwise at which particles set out.
    heading: Span,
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
    let (linear, radial) = (
        linear_motion(&mut fields, is_turned)?,
        radial_motion(&mut fields, runtime, is_truncated)?,
    );
    let Motion { init, update, heading } =
        if is_radial { radial(linear.heading, &fields) } else { linear };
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
        if runtime == Runtime::Cocos { ((it / TICK + 1e-4).floor() + 1.0) * TICK } else { it }
    });

    let follows =
        fields.number("positionType")? != 0.0 || is_radial && runtime == Runtime::Starling;
    fields.pass_over(&["absolutePosition"]);
    let is_mirrored = runtime == Runtime::Starling || is_flipped && is_radial;
    let mut look = look(&mut fields, runtime, context)?;
    if fields.flag("rotationIsDir")? | fields.flag("emitAngleAlignedRotation")? && !is_radial {
        point_along(
            &mut look,
            if is_mirrored { heading.times(-1.0) } else { heading },
            update.is_empty(),
            &fields,
        );
    }
    let layer = object! {
        "name": "particles", "life": life.within(0.0, f64::MAX), "space": follows.then_some("local"),
        "init": init, "update": update, "look": look,
    };
    let emission = Pool { least: 0.0, most }.steady(demand, seconds);
    // cocos2d gives a newborn a whole step, so a stream that waits a tick is a tick too young, and one that does not
    // has a tick's births too many. The second is the lesser error where births are dense.
    let is_dense = runtime == Runtime::Cocos && seconds.is_none() && demand.births >= 2.0;
    let mut definition = if is_dense { emission.at_once() } else { emission }.of(&layer);
    if is_mirrored {
        transform::flip(&mut definition);
    }
    Ok(definition)
}

fn linear_motion(fields: &mut Fields, is_turned: bool) -> Result<Motion> {
    let (sign, turn) = if is_turned { (-1.0, 180.0) } else { (1.0, 0.0) };
    let (heading, speed) =
        (varied(fields, "angle")?.plus(Span::exactly(turn)).as_heading(), varied(fields, "speed")?);
    let size = fields
        .numbers(["sourcePositionVariancex", "sourcePositionVariancey"])?
        .map(|half| 2.0 * half.abs());
    let gravity = fields.numbers(["gravityx", "gravityy"])?.map(|axis| axis * sign);
    let radial = Span::around(fields.numbers(["radialAcceleration", "radialAccelVariance"])?);
    let tangential =
        Span::around(fields.numbers(["tangentialAcceleration", "tangentialAccelVariance"])?);
    let init = [
        (size != [0.0; 2]).then(|| object! { "type": "box", "size": size }),
        (!speed.is_zero())
            .then(|| object! { "type": "velocity_2d", "angle": heading, "speed": speed }),
    ];
    let update = [
        (gravity != [0.0; 2]).then(|| object! { "type": "gravity", "acceleration": gravity }),
        (!radial.is_zero()).then(|| object! { "type": "radial", "acceleration": radial }),
        (!tangential.is_zero())
            .then(|| object! { "type": "tangential", "acceleration": tangential }),
    ];
    Ok(Motion {
        init: init.into_iter().flatten().collect(),
        update: update.into_iter().flatten().collect(),
        heading,
    })
}

/// Gives the motion once the angle is known. A particle is at minus its cosine and minus its sine.
fn radial_motion(
    fields: &mut Fields,
    runtime: Runtime,
    is_truncated: bool,
) -> Result<impl FnOnce(Span, &Fields) -> Motion + use<>> {
    let mut read = |key: &str| {
        let [usual, variance] = fields.numbers([key, &format!("{key}Variance")])?;
        Ok([if is_truncated { usual.trunc() } else { usual }, variance])
    };
    let (start, end, spin) = (
        Span::around(read("maxRadius")?),
        read("minRadius")?,
        Span::around(read("rotatePerSecond")?),
    );
    Ok(move |angle: Span, fields: &Fields| {
        let is_constant = end[0] == UNCHANGED && runtime == Runtime::Cocos;
        let (end, speed) = (Span::around(end), spin.within(-FASTEST_ORBIT, FASTEST_ORBIT));
        for (key, radius) in
            [("maxRadius", start), ("minRadius", if is_constant { start } else { end })]
        {
            if radius.0 < 0.0 {
                fields.warn(key, "a radius below 0 is drawn on the near side of the centre");
            }
        }
        if speed != spin {
            fields.warn("rotatePerSecond", format_args!("is held to {FASTEST_ORBIT}"));
        }
        let (arc, radius) = (
            angle.plus(Span::exactly(180.0)).as_heading(),
            distances(start).within(LEAST_RADIUS, f64::MAX),
        );
        let update = [
            (!is_constant).then(|| object! { "type": "radius_over_life", "to": distances(end) }),
            (!speed.is_zero()).then(|| object! { "type": "orbit", "speed": speed }),
        ];
        let init =
            vec![object! { "type": "circle", "radius": radius, "arc": arc, "surface": true }];
        Motion { init, update: update.into_iter().flatten().collect(), heading: arc }
    })
}

/// Distances from 0 with the mean square of these radii.
fn distances(radii: Span) -> Span {
    match radii {
        Span(0.0.., _) => radii,
        Span(_, ..=0.0) => radii.times(-1.0),
        Span(low, high) => Span(0.0, (low * low + low * high + high * high).sqrt()),
    }
}

fn look(fields: &mut Fields, runtime: Runtime, context: &mut Context) -> Result<Value> {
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
    let start = varied(fields, "startParticleSize")?.as_size();
    let mut look = sprite.sized(
        match fields.numbers(["finishParticleSize", "finishParticleSizeVariance"])? {
            [UNCHANGED, _] if runtime == Runtime::Cocos => start.into(),
            finish => independent(start, Span::around(finish).as_size()),
        },
    );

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
    Ok(look)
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
