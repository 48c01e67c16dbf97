//! Tells what kind of text a file is, and parses it.

mod plist;
mod xml;

use std::borrow::Cow;

use jsonc_parser::{ParseOptions, parse_to_ast};
use serde_json::Value;

pub(crate) use self::xml::Element;
use crate::{Error, Result};

/// No format here nests nearly so deep, and all that reads a document may recurse.
pub(crate) const MAX_DEPTH: usize = 32;

pub(crate) enum Document {
    Json(Value),
    Plist(Value),
    Xml(Element),
    /// libGDX's.
    Lines(String),
    Godot(String),
    BinaryGodot,
    Other,
}

/// UTF-8, or what a byte order mark says. A name or a path from an old Windows editor may be neither,
/// and its letters are replaced.
pub(crate) fn text(file: &[u8]) -> Cow<'_, str> {
    encoding_rs::UTF_8.decode(file).0
}

/// Whether it starts as Godot's scenes and resources do, after any comments.
pub(crate) fn is_godots(text: &str) -> bool {
    let first = text.lines().map(str::trim).find(|it| !it.is_empty() && !it.starts_with(';'));
    first.is_some_and(|it| it.starts_with("[gd_scene") || it.starts_with("[gd_resource"))
}

pub(crate) fn read(file: &[u8]) -> Result<Document> {
    if file.starts_with(b"bplist") {
        return plist::from_binary(file).map(Document::Plist);
    } else if file.starts_with(b"RSRC") || file.starts_with(b"RSCC") {
        return Ok(Document::BinaryGodot);
    }
    let text = text(file);
    let is_header = |line: &str| line.trim_matches([' ', '-', '\t']).eq_ignore_ascii_case("delay");
    match text.trim_start().chars().next() {
        _ if is_godots(&text) => Ok(Document::Godot(text.into_owned())),
        _ if text.split(['\r', '\n']).filter(|it| !it.trim().is_empty()).take(2).any(is_header) => {
            Ok(Document::Lines(text.into_owned()))
        }
        Some('<') => match xml::read(&text)? {
            root if root.is("plist") => plist::from_xml(&root).map(Document::Plist),
            root => Ok(Document::Xml(root)),
        },
        _ => json(&text).map(|value| value.map_or(Document::Other, Document::Json)),
    }
}

/// What is not JSON is left to the reader of effects, which says where it goes wrong.
pub(crate) fn json(text: &str) -> Result<Option<Value>> {
    // With a missing comma allowed, `[0,5 1]` would be read as something.
    let syntax = ParseOptions {
        allow_missing_commas: false,
        allow_loose_object_property_names: false,
        ..Default::default()
    };
    let parsed = parse_to_ast(text, &Default::default(), &syntax).ok().and_then(|it| it.value);
    match parsed.map(Value::from) {
        Some(value) if depth(&value) > MAX_DEPTH && value.get("layers").is_none() => {
            Err(too_deep())
        }
        value => Ok(value),
    }
}

fn depth(value: &Value) -> usize {
    match value {
        Value::Array(items) => 1 + items.iter().map(depth).max().unwrap_or(0),
        Value::Object(fields) => 1 + fields.values().map(depth).max().unwrap_or(0),
        _ => 0,
    }
}

fn too_deep() -> Error {
    Error(format!("it is nested more than {MAX_DEPTH} deep"))
}
