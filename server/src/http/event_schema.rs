//! The schema of what an event stream carries.

use std::borrow::Cow;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde_json::{Map, Value, json};
use sparkcast_scene::NoticeKind::{self, *};

pub(super) struct Event;

/// The name of the schema that a kind of event has, and its own fields.
fn shape(kind: NoticeKind) -> (&'static str, &'static [&'static str]) {
    const PARTICLE: [&str; 9] =
        ["emitter", "labels", "layer", "id", "particle", "position", "solid", "normal", "velocity"];
    match kind {
        Created | Woke | Slept | Paused | Resumed | Edited | Burst | Expired | Lapsed | Removed => {
            ("EmitterEvent", &PARTICLE[..2])
        }
        Died => ("DiedEvent", &PARTICLE[..6]),
        Collided => ("CollidedEvent", &PARTICLE),
        CueRefused => ("CueEvent", &["run", "show", "at", "detail"]),
        RunFinished | RunCancelled => ("RunEvent", &["run", "show"]),
        AlertStarted => ("AlertEvent", &["alert", "trigger"]),
        AlertRefused => ("AlertRefusedEvent", &["alert", "trigger", "detail"]),
        Joined | Left | Desync => ("ViewerEvent", &["viewer", "name", "subject"]),
        Missed => ("MissedEvent", &[]),
    }
}

fn field(key: &str) -> Value {
    match key {
        "tick" | "particle" => json!({ "type": "integer" }),
        "at" => json!({ "type": "number" }),
        "labels" => json!({ "type": "object", "additionalProperties": { "type": "string" } }),
        "position" | "normal" | "velocity" => {
            json!({ "type": "array", "items": { "type": "number" }, "minItems": 3, "maxItems": 3 })
        }
        "solid" | "name" | "subject" => json!({ "type": ["string", "null"] }),
        _ => json!({ "type": "string" }),
    }
}

impl JsonSchema for Event {
    fn schema_name() -> Cow<'static, str> {
        "Event".into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        let mut choices = Vec::new();
        for &(_, kind) in NoticeKind::ALL {
            let (name, own) = shape(kind);
            let keys = [&["type", "tick", "scene"], own].concat();
            let mut properties =
                Map::from_iter(keys.iter().map(|key| (key.to_string(), field(key))));
            properties["type"]["enum"] =
                NoticeKind::ALL.iter().filter(|it| shape(it.1).0 == name).map(|it| it.0).collect();
            // A stream's own gap is about no scene.
            let required = if kind == Missed { &keys[..2] } else { &keys };
            let schema =
                json!({ "type": "object", "properties": properties, "required": required });
            if generator.definitions_mut().insert(name.to_owned(), schema).is_none() {
                choices.push(json!({ "$ref": format!("#/components/schemas/{name}") }));
            }
        }
        json_schema!({ "oneOf": choices })
    }
}
