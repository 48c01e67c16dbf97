//! The JSON Schemas of bodies, which also say which keys their readers accept.

use serde_json::{Value, json};
use sparkcast_json::{Node, Object, Result};

/// Keys that people give a new emitter, and for which a list of the known ones would not help.
const MISPLACED: [(&str, &str); 3] = [
    ("tied", "only a websocket can tie an emitter; give it a \"lease\""),
    ("lifetime", "this belongs in \"schedule\""),
    ("cycles", "this belongs in \"schedule\""),
];

/// The schema of a body with these fields and no others. One that is not required may be `null`.
pub fn object(mut fields: Value, required: &[&str], example: Value) -> Value {
    for (name, field) in fields.as_object_mut().into_iter().flatten() {
        if !required.contains(&name.as_str()) {
            let types = field["type"].take();
            let types = types.as_array().cloned().unwrap_or_else(|| vec![types]);
            field["type"] = types.into_iter().chain([json!("null")]).collect();
        }
    }
    json!({
        "type": "object",
        "properties": fields,
        "required": required,
        "additionalProperties": false,
        "examples": [example],
    })
}

/// The keys of an [`object`], which are all that its reader accepts.
pub fn keys(schema: &Value) -> Vec<&str> {
    schema["properties"].as_object().into_iter().flatten().map(|(key, _)| key.as_str()).collect()
}

/// A body that has no key but these.
pub fn only<'a>(body: &Node<'a>, known: &[&str]) -> Result<Object<'a>> {
    let is_misplaced = |key| known.contains(&"schedule") && !known.contains(&key);
    for (key, advice) in MISPLACED.into_iter().filter(|it| is_misplaced(it.0)) {
        if let Some(value) = body.any_object()?.get(key)? {
            return Err(value.error(advice));
        }
    }
    body.object(known)
}

pub fn name_schema(description: &str) -> Value {
    json!({ "type": "string", "pattern": "^[A-Za-z0-9_-]{1,64}$", "description": description })
}

/// Values by the names of their parameters.
pub fn params_schema(description: &str) -> Value {
    let kinds = ["number", "string", "boolean", "null"].map(|kind| json!({ "type": kind }));
    let nested = [json!({ "type": "array", "items": {} }), json!({ "type": "object" })];
    let value = json!({ "anyOf": Vec::from_iter(kinds.into_iter().chain(nested)) });
    json!({ "type": "object", "additionalProperties": value, "description": description })
}

pub fn schedule_schema() -> Value {
    let range = |kind: &str, description: &str| json!({ "type": [kind, "array", "null"], "minimum": 0, "items": { "type": kind, "minimum": 0 }, "minItems": 2, "maxItems": 2, "description": description });
    let timers = json!({
        "delay": range("number", "Seconds asleep after the start"),
        "active": range("number", "Seconds in a window"),
        "sleep": range("number", "Seconds between two windows"),
        "lifetime": range("number", "Seconds from the start until it expires"),
        "cycles": range("integer", "The number of windows after which it expires"),
        "prewarm": { "type": ["number", "null"], "minimum": 0, "description": "Seconds that it seems to have run already" },
    });
    json!({ "type": "object", "properties": timers, "additionalProperties": false, "description": "Merged into the effect's schedule" })
}
