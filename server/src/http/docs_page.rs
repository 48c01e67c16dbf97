//! The OpenAPI document as a page, with no script and nothing from another host.

use maud::{DOCTYPE, Markup, PreEscaped, html};
use serde_json::Value;

use super::api::JSON;

const METHODS: [&str; 5] = ["post", "get", "put", "patch", "delete"];

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn entries(object: &Value) -> impl Iterator<Item = (&String, &Value)> {
    object.as_object().into_iter().flatten()
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

pub(super) fn render(document: &Value) -> String {
    let sections: Vec<_> = items(&document["tags"]).map(|tag| text(&tag["name"])).collect();
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            meta charset="utf-8";
            meta name="viewport" content="width=device-width";
            title { "Sparkcast's API" }
            style { (PreEscaped(include_str!("docs_page.css"))) }
            h1 { "Sparkcast's API" }
            p { (prose(&document["info"]["description"])) }
            nav {
                @for section in &sections { a href={ "#" (section) } { (section) } }
                a href="#Answers" { "Answers" }
                a href="openapi.json" { "openapi.json" }
            }
            @for section in &sections {
                h2 id=(section) { (section) }
                @for (path, operations) in entries(&document["paths"]) {
                    @for method in METHODS.iter().filter(|it| operations[it]["tags"][0] == *section) {
                        (operation(&method.to_uppercase(), path, &operations[method]))
                    }
                }
            }
            h2 id="Answers" { "Answers" }
            @for (name, schema) in entries(&document["components"]["schemas"]) {
                @if schema.get("properties").is_some() {
                    h3 id=(name) { (name) }
                    (fields(schema))
                }
            }
        }
    };
    page.into_string()
}

fn operation(method: &str, path: &str, operation: &Value) -> Markup {
    let body = &operation["requestBody"]["content"][JSON];
    let example_path = items(&operation["parameters"]).fold(path.to_owned(), |path, it| {
        path.replace(&format!("{{{}}}", text(&it["name"])), text(&it["example"]))
    });
    html! {
        details {
            summary { code { b { (method) } " " (path) } span { (text(&operation["summary"])) } }
            p { (prose(&operation["description"])) }
            table {
                @for it in items(&operation["parameters"]).filter(|it| it["in"] != "path") {
                    tr { td { code { (text(&it["name"])) } } td { (text(&it["in"])) } td { (prose(&it["description"])) } }
                }
            }
            (fields(&body["schema"]))
            @if let Some(example) = body.get("example") {
                pre { "curl -X " (method) " localhost:7878" (example_path) " -d '" (example) "'" }
            }
            table {
                @for (status, answer) in entries(&operation["responses"]) {
                    @let schema = entries(&answer["content"]).next().map(|(_, it)| &it["schema"]);
                    tr { td { code { (status) } } td { (text(&answer["description"])) } td { (kind(schema.unwrap_or(&Value::Null))) } }
                }
            }
        }
    }
}

fn fields(schema: &Value) -> Markup {
    html! {
        table {
            @for (name, field) in entries(&schema["properties"]) {
                tr { td { code { (name) } } td { (kind(field)) } td { (prose(&field["description"])) } }
            }
        }
    }
}

/// A schema's type in a word, or a link to it.
fn kind(schema: &Value) -> Markup {
    let types = items(&schema["type"]).chain([&schema["type"]]).map(text);
    html! {
        @if let Some((_, name)) = text(&schema["$ref"]).rsplit_once('/') {
            a href={ "#" (name) } { (name) }
        } @else if let Some(item) = schema.get("items") {
            "list of " (kind(item))
        } @else {
            (types.filter(|it| !["", "null"].contains(it)).collect::<Vec<_>>().join(" or "))
        }
    }
}

/// Text in which backticks mark code.
fn prose(description: &Value) -> Markup {
    html! {
        @for (index, part) in text(description).split('`').enumerate() {
            @if index % 2 == 1 { code { (part) } } @else { (part) }
        }
    }
}
