//! The timed 2D emitter: its flat JSON, RishEngine's wrapped form, and its SDL ancestor in XML. The last
//! two are written as the first, which an effect reads by itself.

use serde_json::{Map, Value, json};
use sparkcast_effect::Effect;
use sparkcast_json::Node;

use crate::document::Element;
use crate::fields::{Fields, quoted};
use crate::pictures::{Picture, Sprite};
use crate::written::{Span, TICK, object};
use crate::{Context, Error, Result, transform};

#[rustfmt::skip]
const NUMBERS: [&str; 12] = [
    "emitNumber", "emitVariance", "maxParticleLife", "disX", "disY", "startSpeed", "endSpeed", "startSize", "endSize",
    "rotateSpeed", "sleepTime", "life",
];
#[rustfmt::skip]
const PAIRS: [&str; 8] = [
    "angleRange", "emitVarianceRand", "lifeRand", "startSpeedRand", "endSpeedRand", "startSizeRand", "endSizeRand", "rotSpeedRand",
];
/// Its draw routine steps the particles a second time in each frame.
const SDL_STEPS: f64 = 2.0;

pub(crate) fn from_flat(mut fields: Fields) -> Result<Value> {
    fields.pass_over(&["$schema"]);
    definition(&flat(&mut fields)?)
}

/// The flat form's keys, as it spells them.
fn flat(fields: &mut Fields) -> Result<Value> {
    let mut flat = json!({});
    for key in NUMBERS {
        flat[key] = json!(fields.optional(key)?);
    }
    for key in PAIRS.into_iter().filter(|key| fields.has(key)).collect::<Vec<_>>() {
        let [x, y] = fields.object(key)?.numbers(["x", "y"])?;
        flat[key] = json!({ "x": x, "y": y });
    }
    for key in
        ["startColor", "endColor"].into_iter().filter(|key| fields.has(key)).collect::<Vec<_>>()
    {
        flat[key] = color(fields.object(key)?.numbers(["x", "y", "z", "w"])?);
    }
    Ok(flat)
}

fn color(channels: [f64; 4]) -> Value {
    Value::from_iter(["x", "y", "z", "w"].into_iter().zip(channels.map(|it| it.clamp(0.0, 1.0))))
}

fn definition(flat: &Value) -> Result<Value> {
    let effect = Effect::read(&Node::root(flat)).map_err(|error| Error(error.to_string()))?;
    let mut definition = effect.definition().clone();
    if definition["schedule"] == json!({}) {
        definition["schedule"] = Value::Null;
    }
    Ok(definition)
}

/// A base times a draw from its pair.
fn varied(flat: &Value, base: &str, pair: &str) -> Span {
    let ends = ["x", "y"].map(|end| flat[pair][end].as_f64().unwrap_or(1.0));
    Span::between(ends).times(flat[base].as_f64().unwrap_or(0.0))
}

/// Gives a look its runtime's texture, always square, and blending.
fn dress(look: &mut Value, picture: Option<Picture>, blend: &str, context: &mut Context) {
    let sprite =
        context.album.sprite("texture", picture.as_slice(), false).unwrap_or(Sprite::dot(1.0));
    (look["texture"], look["blend"], look["color_space"]) =
        (sprite.look["texture"].clone(), json!(blend), json!("srgb"));
}

pub(crate) fn from_wrapped(mut outer: Fields, context: &mut Context) -> Result<Value> {
    let mut fields = outer.object(if outer.has("value0") { "value0" } else { "Emit Data" })?;
    let (mut flat, offset) = (flat(&mut fields)?, fields.object("offset")?.numbers(["x", "y"])?);
    for (key, unit) in
        [("startSpeed", 0.1), ("endSpeed", 0.1), ("startSize", 0.01), ("endSize", 0.01)]
    {
        transform::multiply(&mut flat[key], unit);
    }
    let mut definition = definition(&flat)?;
    let layer = &mut definition["layers"][0];
    if let Some(init) = layer["init"].as_array_mut().filter(|_| offset != [0.0; 2]) {
        init.push(json!({ "type": "point", "position": offset }));
    }
    let look = &mut layer["look"];
    look["size"]["to"] = varied(&flat, "endSize", "endSizeRand").within(0.0, f64::MAX).into();
    transform::multiply(&mut look["spin_acceleration"], 0.1);
    let names = Vec::from_iter(fields.text("texturePath")?);
    dress(look, context.album.find_all("texturePath", &names).pop(), "add", context);
    if fields.flag("vortexSensitive")? {
        fields.warn("vortexSensitive", "its vortices are left out");
    }
    fields.pass_over(&["dataPath"]);
    fields.pass_over_starting("vortex");
    Ok(definition)
}

pub(crate) fn from_xml(root: &Element, context: &mut Context) -> Result<Value> {
    let emitters = root
        .children
        .iter()
        .flat_map(|atlas| atlas.children.iter().map(move |emitter| (atlas, emitter)));
    let names: Vec<_> =
        emitters.clone().map(|it| it.1.attribute("type").unwrap_or_default()).collect();
    let wanted = context.options.emitter.as_deref();
    let index =
        names.iter().position(|name| wanted.is_none_or(|wanted| name.eq_ignore_ascii_case(wanted)));
    let Some((atlas, emitter)) = index.and_then(|index| emitters.clone().nth(index)) else {
        return Err(Error(format!(
            "it has no emitter {:?}, only: {}",
            quoted(wanted.unwrap_or_default()),
            quoted(&names.join(", "))
        )));
    };
    if wanted.is_none() && names.len() > 1 {
        let others = quoted(&names[1..].join(", "));
        context.warnings.add(
            "emitter",
            format_args!("only the first is taken; --emitter chooses among the others: {others}"),
        );
    }
    let attributes = |it: &Element| Value::from_iter(it.attributes.iter().cloned());
    let entries: Map<_, _> =
        emitter.children.iter().map(|it| (it.name.clone(), attributes(it))).collect();
    let mut fields = Fields::root(entries.into(), &context.warnings)?;

    let mut flat = json!({});
    #[rustfmt::skip]
    let keys = [
        ("startSpeed", "startSpeed", "startSpeedRand", SDL_STEPS), ("endSpeed", "endSpeed", "endSpeedRand", SDL_STEPS),
        ("startSize", "startSize", "startSizeRand", 1.0), ("endSize", "endSize", "endSizeRand", 1.0),
        ("emitVariance", "emitVariance", "emitVarianceRand", 1.0), ("rotSpeed", "rotateSpeed", "rotSpeedRand", -SDL_STEPS / TICK),
        ("maxParticleLife", "maxParticleLife", "lifeRand", 1.0 / SDL_STEPS),
    ];
    for (theirs, base, pair, unit) in keys {
        let [value, x, y] = fields.object(theirs)?.numbers(["value", "randMin", "randMax"])?;
        (flat[base], flat[pair]) = (json!(value * unit), json!({ "x": x, "y": y }));
    }
    let [x, y] = fields.object("angleRange")?.numbers(["min", "max"])?;
    (flat["angleRange"], flat["lifeRand"]) = (json!({ "x": x, "y": y }), json!({ "x": 1, "y": 1 }));
    flat["emitNumber"] = json!(fields.object("emitNumber")?.number("value")?);
    flat["life"] = json!(fields.object("lifetime")?.number("value")? / 1000.0);
    for key in ["startColor", "endColor"] {
        flat[key] =
            color(fields.object(key)?.numbers(["r", "g", "b", "a"])?.map(|byte| byte / 255.0));
    }
    // Its spin is even, and starts upright.
    let (spin, size) =
        (varied(&flat, "rotateSpeed", "rotSpeedRand"), varied(&flat, "startSize", "startSizeRand"));
    flat["rotateSpeed"] = Value::Null;
    let mut definition = definition(&flat)?;
    let look = &mut definition["layers"][0]["look"];
    look["size"] = object! { "from": size.within(0.0, f64::MAX), "to": flat["endSize"].clone() };
    look["spin"] = (!spin.is_zero()).then_some(spin).into();

    let part = fields.object("textureRect")?.numbers(["x", "y", "w", "h"])?.map(|side| side as u32);
    let whole = context
        .album
        .find_all("particleAtlas", &[atlas.attribute("name").unwrap_or_default().to_owned()])
        .pop();
    let picture = whole.as_ref().and_then(|it| it.crop(part));
    if whole.is_some() && picture.is_none() {
        fields.warn("textureRect", "lies outside the atlas, so a dot is drawn");
    }
    let blend =
        match fields.object("blendMode")?.text("mode")?.unwrap_or_default().to_lowercase().as_str()
        {
            "add" => "add",
            "mod" => "multiply",
            "blend" => "alpha",
            _ => {
                fields.warn("blendMode", "is drawn as \"alpha\"");
                "alpha"
            }
        };
    dress(look, picture, blend, context);
    if fields.object("vortexSensitive")?.flag("state")? {
        fields.warn(
            "vortexSensitive",
            "the vortex is the game's and not the file's, so it is left out",
        );
    }
    Ok(definition)
}
