//! The OpenAPI document, from the table of routes.

use serde_json::{Map, Value, json};
use sparkcast_protocol::Problem as ProblemBody;
use sparkcast_scene::requests::schema::name_schema;

use super::answers::PROBLEM_JSON;
use super::api::{Api, Content, Route};
use crate::operations::Guard;

const INTRODUCTION: &str = "A REST call starts an effect, and every viewer shows the same particles. \
    Time is a tick: Unix seconds times 60. Tokens go in `Authorization: Bearer`, or in `?token=` for \
    pages and streams; a server on loopback without an admin token needs none.";

pub(super) fn document(api: &mut Api) -> Value {
    let problem = api.schemas.subschema_for::<ProblemBody>();
    let refusal = |meaning| json!({ "description": meaning, "content": { PROBLEM_JSON: { "schema": problem } } });
    let (mut paths, mut sections) = (json!({}), Vec::new());
    for route in &api.routes {
        let mut responses = json!({ "4XX": refusal("Refused, and nothing has changed"), "503": refusal("Try again later") });
        for answer in &route.answers {
            let entry = |&(media, schema): &(&str, Content)| {
                (media.to_owned(), json!({ "schema": schema(&mut api.schemas) }))
            };
            let content: Map<_, _> = answer.content.iter().map(entry).collect();
            responses[answer.status.to_string()] =
                json!({ "description": answer.meaning, "content": content });
        }
        paths[route.path][route.method.as_str().to_lowercase()] = operation(route, responses);
        sections.push(json!({ "name": route.section }));
    }
    sections.dedup();
    let mut document = json!({
        "openapi": "3.1.0",
        "info": {
            "title": "Sparkcast",
            "version": env!("CARGO_PKG_VERSION"),
            "description": INTRODUCTION,
            "license": { "name": env!("CARGO_PKG_LICENSE"), "identifier": env!("CARGO_PKG_LICENSE") },
        },
        "tags": sections,
        "paths": paths,
        "components": {
            "schemas": api.schemas.take_definitions(true),
            "securitySchemes": { "token": { "type": "http", "scheme": "bearer" } },
        },
    });
    open_objects(&mut document);
    if let Value::Object(schemas) = &mut document["components"]["schemas"] {
        schemas.values_mut().for_each(merge_constants);
    }
    document
}

/// Makes an `enum` of a choice among strings. A generated Python client would take only the first.
fn merge_constants(schema: &mut Value) {
    let Some(choices) = schema["oneOf"].as_array() else { return };
    let names: Option<Vec<_>> = choices.iter().map(|it| it["const"].as_str()).collect();
    let Some(names) = names else { return };
    let meaning = |(name, choice): (&&str, &Value)| {
        Some(format!("- `{name}`: {}", choice["description"].as_str()?))
    };
    let own = schema["description"].as_str().map(str::to_owned);
    let lines =
        Vec::from_iter(own.into_iter().chain(names.iter().zip(choices).filter_map(meaning)));
    *schema = json!({ "type": "string", "enum": names, "description": lines.join("\n") });
}

/// Generators take an object that lists no keys for one that can have none, and some cannot read
/// a key whose schema is `true`.
fn open_objects(schema: &mut Value) {
    if let Some(Value::Object(keys)) = schema.get_mut("properties") {
        keys.values_mut().filter(|it| **it == true).for_each(|it| *it = json!({}));
    }
    let kinds =
        schema["type"].as_array().map_or(std::slice::from_ref(&schema["type"]), Vec::as_slice);
    let has_keys =
        ["properties", "additionalProperties", "oneOf"].iter().any(|it| schema.get(it).is_some());
    if kinds.contains(&json!("object")) && !has_keys {
        schema["additionalProperties"] = true.into();
    }
    match schema {
        Value::Array(items) => items.iter_mut().for_each(open_objects),
        Value::Object(fields) => fields.values_mut().for_each(open_objects),
        _ => {}
    }
}

fn operation(route: &Route, responses: Value) -> Value {
    let names = route.path.split('/').filter_map(|part| part.strip_prefix('{')?.strip_suffix('}'));
    let in_path = |name| {
        let example = match name {
            "scene" => "hall",
            _ => "torch",
        };
        json!({ "in": "path", "name": name, "required": true, "schema": name_schema("A name"), "example": example })
    };
    let mut operation = json!({
        "operationId": route.id,
        "summary": route.summary,
        "description": route.guard.explain(),
        "tags": [route.section],
        "parameters": names.map(in_path).chain(route.parameters.iter().cloned()).collect::<Vec<_>>(),
        "security": if route.guard == Guard::Open { json!([]) } else { json!([{ "token": [] }]) },
        "responses": responses,
    });
    for (media, schema) in &route.body {
        // An empty body is an empty object.
        operation["requestBody"]["required"] = json!(schema["required"] != json!([]));
        operation["requestBody"]["content"][media] = json!({ "schema": schema });
        if let Some(example) = schema["examples"].get(0) {
            operation["requestBody"]["content"][media]["example"] = example.clone();
        }
    }
    operation
}
