//! The JSON Schemas of bodies, which also say which keys their readers accept.

use serde_json::{Value, json};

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

pub fn name_schema(description: &str) -> Value {
    json!({ "type": "string", "pattern": "^[A-Za-z0-9_-]{1,64}$", "description": description })
}
