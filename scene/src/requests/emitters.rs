//! The fields of the emitter routes, and of the commands that do the same. Callers check the keys.

use std::collections::BTreeMap;
use std::sync::{Arc, LazyLock};

use serde_json::{Value, json};
use sparkcast_effect::{Compiled, Overrides};
use sparkcast_json::{Node, Object, Result};
use sparkcast_protocol::{Audience, Program, Seed, TICKS_PER_SECOND, Tick};

use super::schema::{name_schema, object, params_schema, schedule_schema};
use super::setup::{changes, position, setup, vector_schema, with_setup};
use crate::spec::overrides_text;
use crate::{Action, Custody, EmitterSpec, MAX_LABELS, Start, Update};

/// The most bytes in the name of a player.
pub const MAX_SUBJECT_BYTES: usize = 128;
const MAX_LABEL_KEY_BYTES: usize = 64;
pub const MAX_LABEL_BYTES: usize = 256;
/// In seconds.
const MAX_START_IN: f64 = 365.0 * 86_400.0;
const MAX_GLIDE: f64 = 600.0;
const LEASES: std::ops::RangeInclusive<f64> = 0.1..=86_400.0;
const DISTANCES: std::ops::RangeInclusive<f64> = 0.001..=1e9;

pub fn seconds_schema(description: &str, most: f64) -> Value {
    json!({ "type": "number", "minimum": 0, "maximum": most, "description": description })
}

fn lease_schema(description: &str) -> Value {
    json!({ "type": "number", "minimum": LEASES.start(), "maximum": LEASES.end(), "description": description })
}

fn distance_schema() -> Value {
    json!({ "type": "number", "minimum": DISTANCES.start(), "maximum": DISTANCES.end(), "description": "The distance from a camera at which it has faded out. Default: none" })
}

fn shared_schema() -> Value {
    json!({ "type": "boolean", "description": "Whether any player may move, aim and turn it" })
}

pub fn groups_schema(description: &str) -> Value {
    json!({ "type": "array", "items": name_schema("A group"), "minItems": 1, "maxItems": Audience::MAX_GROUPS, "description": description })
}

/// Adds those that say when, how and for whom something starts.
pub(super) fn with_start(mut fields: Value) -> Value {
    fields["audience"] = groups_schema("The only groups that see it. Default: everyone");
    fields["seed"] = json!({ "type": "integer", "minimum": 0, "maximum": u32::MAX, "description": "Default: random" });
    fields["start_in"] = seconds_schema("Seconds until it starts", MAX_START_IN);
    fields["start_at"] = json!({ "type": "string", "format": "date-time", "description": "When it starts, or now if that is past" });
    fields
}

pub(super) fn labels_schema(description: &str) -> Value {
    json!({
        "type": "object",
        "propertyNames": { "pattern": "^[^:]+$", "maxLength": MAX_LABEL_KEY_BYTES },
        "additionalProperties": { "type": ["string", "null"], "maxLength": MAX_LABEL_BYTES },
        "description": description,
    })
}

pub static SPEC: LazyLock<Value> = LazyLock::new(|| {
    let fields = json!({
        "effect": { "type": ["string", "object"], "description": "A stored effect's name, or for an admin a definition" },
        "labels": labels_schema("The caller's own notes, to list and delete by"),
        "params": params_schema("Values for the effect's parameters"),
        "schedule": schedule_schema(),
        "anchor": name_schema("A place that each viewer sets itself, and draws it relative to"),
        "lease": lease_schema("Seconds after which it stops, unless it is renewed"),
        "owner": { "type": "string", "maxLength": MAX_SUBJECT_BYTES, "description": "For an admin: the subject of the player who may change it" },
        "shared": shared_schema(),
        "visible_within": distance_schema(),
    });
    object(
        with_setup(with_start(fields)),
        &["effect"],
        json!({ "effect": "fountain", "position": [0, -2], "labels": { "room": "lobby" } }),
    )
});

pub static UPDATE: LazyLock<Value> = LazyLock::new(|| {
    let fields = json!({
        "glide": seconds_schema("Seconds that the changes take. A move then leaves a trail. Default: a jump", MAX_GLIDE),
        "params": params_schema("Merged into the values of its effect's parameters"),
        "labels": labels_schema("Merged into its labels"),
        "shared": shared_schema(),
        "visible_within": distance_schema(),
    });
    object(with_setup(fields), &[], json!({ "position": [4, 1], "glide": 0.5 }))
});

pub static BURST: LazyLock<Value> = LazyLock::new(|| {
    let fields = json!({
        "count": { "type": "integer", "minimum": 0, "maximum": Program::MAX_PARTICLES, "description": "How many in each layer" },
        "position": vector_schema("Default: at the emitter"),
        "layer": { "type": "string", "description": "Default: each layer that has `emit`" },
    });
    object(fields, &["count"], json!({ "count": 100 }))
});

pub static RENEWAL: LazyLock<Value> = LazyLock::new(|| {
    let fields = json!({ "lease": lease_schema("Seconds. Default: the lease that each has") });
    object(fields, &[], json!({ "lease": 30 }))
});

/// `compile` is given the `effect` field, the overrides, and what the emitter keeps of those.
pub fn spec(
    fields: &Object,
    compile: impl FnOnce(&Node, &Overrides, &Arc<str>) -> Result<Arc<Compiled>>,
) -> Result<EmitterSpec> {
    let given = fields.required("effect")?;
    let name = given.value().as_str();
    if name.is_none() && !given.value().is_object() {
        return Err(given.expected("an effect's name or its definition"));
    }
    let overrides = Overrides { params: fields.get("params")?, schedule: fields.get("schedule")? };
    let labels = fields.optional("labels", labels)?.unwrap_or_default();
    let kept = overrides_text(&overrides, fields.node().pointer())?;
    Ok(EmitterSpec {
        compiled: compile(&given, &overrides, &kept)?,
        effect: name.map(str::to_owned),
        overrides: Some(kept),
        seed: seed(fields)?,
        setup: setup(fields)?,
        labels: labels.into_iter().filter_map(|(key, value)| Some((key, value?))).collect(),
        start: start(fields)?,
        digest: None,
        anchor: fields.optional("anchor", Node::name)?.map(str::to_owned),
        visible_within: visible_within(fields)?,
        audience: audience(fields)?,
        custody: Custody {
            owner: fields.optional("owner", subject)?,
            lease: lease(fields)?,
            is_shared: fields.flag("shared")?,
            ..Custody::default()
        },
    })
}

/// A merge patch: what is `null` goes back to its default.
pub fn update(fields: &Object) -> Result<Update> {
    let (body, params) = (fields.node(), fields.get("params")?);
    fields.optional("params", Node::any_object)?;
    overrides_text(&Overrides { params: params.clone(), schedule: None }, body.pointer())?;
    let distance = visible_within(fields)?.unwrap_or(0.0);
    Ok(Update {
        drop_params: body.value().get("params").is_some_and(Value::is_null),
        params: params.and_then(|it| it.value().as_object().cloned()).unwrap_or_default(),
        visible_within: body.value().get("visible_within").map(|_| distance),
        glide: fields.optional("glide", |glide| ticks(glide, MAX_GLIDE))?.unwrap_or(0),
        drop_labels: body.value().get("labels").is_some_and(Value::is_null),
        labels: fields.optional("labels", labels)?.unwrap_or_default(),
        shared: body.value().get("shared").map(|_| fields.flag("shared")).transpose()?,
        ..changes(body)?
    })
}

fn visible_within(fields: &Object) -> Result<Option<f32>> {
    fields.optional("visible_within", |it| Ok(it.number(DISTANCES)? as f32))
}

pub fn burst(fields: &Object) -> Result<Action> {
    Ok(Action::Burst {
        count: fields.required("count")?.whole(0..=Program::MAX_PARTICLES)?,
        layer: fields.optional("layer", Node::name)?.map(str::to_owned),
        position: fields.optional("position", position)?,
    })
}

pub fn groups(node: &Node) -> Result<Audience> {
    node.list(1..=Audience::MAX_GROUPS)?.iter().map(|it| it.name().map(str::to_owned)).collect()
}

pub fn audience(fields: &Object) -> Result<Audience> {
    fields.optional("audience", groups).map(Option::unwrap_or_default)
}

pub fn seed(fields: &Object) -> Result<Seed> {
    let seed = fields.optional("seed", |seed| seed.whole(0..=u32::MAX))?;
    Ok(Seed(seed.unwrap_or_else(|| fastrand::u32(..))))
}

pub fn lease(fields: &Object) -> Result<Option<u32>> {
    fields.optional("lease", |lease| lease.number(LEASES).and_then(|most| ticks(lease, most)))
}

pub fn ticks(node: &Node, most_seconds: f64) -> Result<u32> {
    Ok((node.number(0.0..=most_seconds)? * TICKS_PER_SECOND as f64).round() as u32)
}

pub fn start(fields: &Object) -> Result<Start> {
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

pub(super) fn labels(node: &Node) -> Result<BTreeMap<String, Option<String>>> {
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
    // The scene counts an emitter's labels. This keeps what it would refuse out of its log.
    match node.any_object()?.entries()? {
        entries if entries.len() <= 2 * MAX_LABELS => entries.into_iter().map(label).collect(),
        entries => {
            Err(node
                .error(format!("an emitter may have {MAX_LABELS} labels, not {}", entries.len())))
        }
    }
}

pub fn subject(node: &Node) -> Result<String> {
    match node.text()? {
        text if text.len() <= MAX_SUBJECT_BYTES => Ok(text.to_owned()),
        _ => Err(node.error(format!("a subject may have {MAX_SUBJECT_BYTES} bytes"))),
    }
}
