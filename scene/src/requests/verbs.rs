//! The kinds of command that websockets, bulk requests, shows and triggers share, and their fields.

use std::sync::LazyLock;

use serde_json::{Value, json};
use sparkcast_json::{Node, Object, Result};

use super::emitters::{BURST, RENEWAL, SPEC, UPDATE, labels_schema, with_start};
use super::props::{Schemas, WIND};
use super::schema::{keys, name_schema, object, only, params_schema};
use crate::PropKind::{self, Force, Solid};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verb {
    Spawn,
    Move,
    Update,
    Burst,
    Pause,
    Resume,
    Renew,
    Stop,
    Run,
    Cancel,
    Skip,
    ClearQueue,
    Put(PropKind),
    MoveProp(PropKind),
    UpdateProp(PropKind),
    Remove(PropKind),
    Wind,
}

const VERBS: [(&str, Verb); 21] = [
    ("spawn", Verb::Spawn),
    ("move", Verb::Move),
    ("update", Verb::Update),
    ("burst", Verb::Burst),
    ("pause", Verb::Pause),
    ("resume", Verb::Resume),
    ("renew", Verb::Renew),
    ("stop", Verb::Stop),
    ("run", Verb::Run),
    ("cancel", Verb::Cancel),
    ("skip", Verb::Skip),
    ("clear_queue", Verb::ClearQueue),
    ("solid", Verb::Put(Solid)),
    ("move_solid", Verb::MoveProp(Solid)),
    ("update_solid", Verb::UpdateProp(Solid)),
    ("remove_solid", Verb::Remove(Solid)),
    ("force", Verb::Put(Force)),
    ("move_force", Verb::MoveProp(Force)),
    ("update_force", Verb::UpdateProp(Force)),
    ("remove_force", Verb::Remove(Force)),
    ("wind", Verb::Wind),
];

pub static RUN: LazyLock<Value> = LazyLock::new(|| {
    let fields = json!({
        "show": name_schema("A stored show"),
        "id": name_schema("The run's name in the scene, of up to 31 characters. Default: a new one"),
        "params": params_schema("Values for the show's parameters"),
        "repeat": { "type": "string", "maxLength": 256, "description": "A cron line, such as `0 20 * * *`. It then starts at each of those times, from its start on" },
        "zone": { "type": "string", "description": "The time zone of `repeat`, such as `Europe/Berlin`. Default: UTC" },
    });
    object(with_start(fields), &["show"], json!({ "show": "fireworks", "start_in": 5 }))
});

static SCHEMAS: LazyLock<[Value; VERBS.len()]> = LazyLock::new(|| VERBS.map(schema));

fn schema((name, verb): (&str, Verb)) -> Value {
    let optional = |fields| object(fields, &[], Value::Null)["properties"].take();
    let chosen = optional(json!({
        "id": name_schema("Which one"),
        "labels": labels_schema("Instead, those that have all of these"),
    }));
    let clearing = optional(json!({
        "particles": { "type": "string", "enum": ["clear", null], "description": "With `clear` they go at once" },
    }));
    let mut cancelling = clearing.clone();
    cancelling["schedule"] = json!({ "type": ["string", "null"], "enum": ["keep", null], "description": "With `keep`, a run that repeats comes again at its next time" });
    let (named, none) = (json!({ "id": name_schema("Its name in the scene") }), json!({}));
    let (own, extra, required): (&Value, _, &[&str]) = match verb {
        Verb::Spawn => (&SPEC["properties"], optional(named), &["effect"]),
        Verb::Move | Verb::Update => (&UPDATE["properties"], named, &["id"]),
        Verb::Burst => (&BURST["properties"], named, &["id", "count"]),
        Verb::Pause | Verb::Resume => (&none, named, &["id"]),
        Verb::Renew => (&RENEWAL["properties"], chosen, &[]),
        Verb::Stop => (&clearing, chosen, &[]),
        Verb::Run => (&RUN["properties"], none.clone(), &["show"]),
        Verb::Cancel => (&cancelling, named, &["id"]),
        Verb::Skip => (
            &none,
            optional(json!({ "id": name_schema("An alert. Default: the one that is playing") })),
            &[],
        ),
        Verb::ClearQueue => (&none, none.clone(), &[]),
        Verb::Put(kind) => (
            &Schemas::of(kind).put["properties"],
            optional(named),
            &[["shape"], ["kind"]][kind as usize],
        ),
        Verb::MoveProp(kind) | Verb::UpdateProp(kind) => {
            (&Schemas::of(kind).change["properties"], named, &["id"])
        }
        Verb::Remove(_) => (&none, chosen, &[]),
        Verb::Wind => (&WIND["properties"], none.clone(), &[]),
    };
    let fields = [own, &extra].into_iter().filter_map(Value::as_object).flatten();
    let fields = fields.filter(|(key, _)| match verb {
        Verb::Move => !["labels", "shared", "visible_within"].contains(&key.as_str()),
        Verb::MoveProp(_) => ["id", "position", "rotation", "glide"].contains(&key.as_str()),
        _ => true,
    });
    let mut fields: Value = fields.map(|(key, field)| (key.clone(), field.clone())).collect();
    fields["type"] = json!({ "type": "string", "const": name });
    let required = [&["type"], required].concat();
    json!({ "title": name, "type": "object", "properties": fields, "required": required, "additionalProperties": false })
}

/// The schema of any command, with more fields that are required.
pub fn any_command(more: &[(&str, Value)]) -> Value {
    let mut schemas = SCHEMAS.clone();
    for schema in &mut schemas {
        for (key, field) in more {
            schema["properties"][key] = field.clone();
            schema["required"].as_array_mut().into_iter().for_each(|keys| keys.push(json!(key)));
        }
    }
    json!({ "type": "object", "oneOf": schemas })
}

/// A command's kind, and the schema of that.
pub fn kind(command: &Node) -> Result<(Verb, &'static Value)> {
    let verb = command.any_object()?.required("type")?.choice("command", &VERBS)?;
    let schema = VERBS.iter().zip(&*SCHEMAS).find(|it| it.0.1 == verb);
    Ok((verb, schema.map_or(&Value::Null, |it| it.1)))
}

/// A command's kind, and its fields, which may include some `more`.
pub fn fields<'a>(command: &Node<'a>, more: &[&str]) -> Result<(Verb, Object<'a>)> {
    let (verb, schema) = kind(command)?;
    Ok((verb, only(command, &[&keys(schema), more].concat())?))
}

/// Whether a command makes something that can be tied to its connection.
pub fn can_tie(command: &Value) -> bool {
    matches!(command["type"].as_str(), Some("spawn" | "solid" | "force"))
}
