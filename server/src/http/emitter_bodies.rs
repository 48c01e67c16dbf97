//! Reads the bodies of the emitter routes into commands.

use std::collections::BTreeMap;
use std::sync::Arc;

use sparkcast_effect::json::{Node, Object, Result};
use sparkcast_effect::{Effect, Overrides};
use sparkcast_protocol::{Position, Program, Seed, TICKS_PER_SECOND, Tick};
use sparkcast_scene::{Action, EmitterSpec, Start};

use crate::effects::Effects;

const MAX_LABEL_KEY_BYTES: usize = 64;
const MAX_LABEL_BYTES: usize = 256;
/// In seconds.
const MAX_START_IN: f64 = 365.0 * 86_400.0;
const MAX_GLIDE: f64 = 600.0;

pub(super) fn spec(body: &Node, effects: &Effects) -> Result<EmitterSpec> {
    #[rustfmt::skip]
    let fields = body.object(&[
        "effect", "position", "target", "seed", "labels", "params", "schedule", "start_in", "start_at",
    ])?;
    let given = fields.required("effect")?;
    let name = given.value().as_str();
    let effect = match name {
        Some(name) => effects.get(name).map_err(|absent| given.error(absent))?.effect,
        None if given.value().is_object() => Arc::new(Effect::read(&given)?),
        None => return Err(given.expected("an effect's name or its definition")),
    };
    let overrides = Overrides { params: fields.get("params")?, schedule: fields.get("schedule")? };
    let seed = fields.optional("seed", |seed| seed.whole(0..=u32::MAX))?;
    let labels = fields.optional("labels", labels)?.unwrap_or_default();
    Ok(EmitterSpec {
        compiled: effect.compile_with(&overrides, given.pointer())?,
        effect: name.map(str::to_owned),
        seed: Seed(seed.unwrap_or_else(|| fastrand::u32(..))),
        position: fields.optional("position", position)?.unwrap_or_default(),
        target: fields.optional("target", position)?.unwrap_or_default(),
        labels: labels.into_iter().filter_map(|(key, value)| Some((key, value?))).collect(),
        start: start(&fields)?,
        digest: None,
    })
}

/// A merge patch: what is `null` goes back to its default.
pub(super) fn update(body: &Node) -> Result<Action> {
    let fields = body.object(&["position", "target", "glide", "labels"])?;
    let is_null = |key| body.value().get(key).is_some_and(|value| value.is_null());
    let place = |key| Ok(fields.optional(key, position)?.or(is_null(key).then(Position::default)));
    Ok(Action::Update {
        position: place("position")?,
        target: place("target")?,
        glide: fields.optional("glide", |glide| ticks(glide, MAX_GLIDE))?.unwrap_or(0),
        drop_labels: is_null("labels"),
        labels: fields.optional("labels", labels)?.unwrap_or_default(),
    })
}

pub(super) fn burst(body: &Node) -> Result<Action> {
    let fields = body.object(&["count", "position", "layer"])?;
    Ok(Action::Burst {
        count: fields.required("count")?.whole(0..=Program::MAX_PARTICLES)?,
        layer: fields.optional("layer", Node::text)?.map(str::to_owned),
        position: fields.optional("position", position)?,
    })
}

fn position(node: &Node) -> Result<Position> {
    node.vector(|axis| axis.number(-Position::LIMIT..=Position::LIMIT)).map(Position::from_units)
}

fn ticks(node: &Node, most_seconds: f64) -> Result<u32> {
    Ok((node.number(0.0..=most_seconds)? * TICKS_PER_SECOND as f64).round() as u32)
}

fn start(fields: &Object) -> Result<Start> {
    match (fields.get("start_in")?, fields.get("start_at")?) {
        (None, None) => Ok(Start::In(0)),
        (Some(delay), None) => ticks(&delay, MAX_START_IN).map(Start::In),
        (None, Some(time)) => match time.text()?.parse::<jiff::Timestamp>() {
            Ok(time) => Ok(Start::At(Tick::at_micros(time.as_microsecond()))),
            Err(_) => Err(time.expected("an RFC 3339 time such as \"2030-01-01T00:00:00Z\"")),
        },
        (Some(_), Some(time)) => Err(time.error("give either \"start_in\" or \"start_at\"")),
    }
}

fn labels(node: &Node) -> Result<BTreeMap<String, Option<String>>> {
    let label = |(key, value): (&str, Node)| {
        // A filter is `key:value`, split at its first colon.
        if !(1..=MAX_LABEL_KEY_BYTES).contains(&key.len()) || key.contains(':') {
            return Err(
                value.error(format!("a key has 1 to {MAX_LABEL_KEY_BYTES} bytes and no colon"))
            );
        }
        let text = if value.value().is_null() { None } else { Some(value.text()?) };
        if text.is_some_and(|text| text.len() > MAX_LABEL_BYTES) {
            return Err(value.error(format!("a label may have {MAX_LABEL_BYTES} bytes")));
        }
        Ok((key.to_owned(), text.map(str::to_owned)))
    };
    node.any_object()?.entries()?.into_iter().map(label).collect()
}
