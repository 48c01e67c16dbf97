//! Reads a file as people write it, and finds the line and column of what is wrong.

use std::collections::HashSet;

use jsonc_parser::ast::Value;
use jsonc_parser::common::Ranged;
use jsonc_parser::{ParseOptions, parse_to_ast};

use crate::json::{self, FieldError, Node, below, invalid};

/// Nothing beyond what editors' "JSON with comments" has: the rest would hide mistakes.
const SYNTAX: ParseOptions = ParseOptions {
    allow_comments: true,
    allow_trailing_commas: true,
    allow_loose_object_property_names: false,
    allow_missing_commas: false,
    allow_single_quoted_strings: false,
    allow_hexadecimal_numbers: false,
    allow_unary_plus_numbers: false,
    allow_bare_decimal_point_numbers: false,
    allow_non_finite_numbers: false,
    allow_extended_string_escapes: false,
};

/// What is wrong with one place in a file.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{line}:{column}: {error}")]
pub struct SourceError {
    /// From 1.
    pub line: usize,
    /// From 1, in characters.
    pub column: usize,
    /// The field and the cause.
    pub error: FieldError,
}

/// Parses JSON that may have comments and trailing commas, and hands it to `read`.
pub fn read<T>(
    bytes: &[u8],
    read: impl FnOnce(&Node) -> json::Result<T>,
) -> Result<T, SourceError> {
    let text = json::decode(bytes).map_err(|error| at("", 0, error))?;
    let parsed = parse_to_ast(&text, &Default::default(), &SYNTAX);
    let parsed = parsed.map_err(|error| at(&text, error.range().start, invalid(error.kind())))?;
    let root = parsed.value.ok_or_else(|| at(&text, 0, invalid("the file is empty")))?;
    if let Some((offset, pointer)) = repeated_key(&root, "") {
        return Err(at(&text, offset, FieldError::new(pointer, "this key is given twice")));
    }
    read(&Node::root(&root.clone().into()))
        .map_err(|error| at(&text, offset_of(&root, &error.pointer), error))
}

fn at(text: &str, offset: usize, error: FieldError) -> SourceError {
    let before = &text[..text.floor_char_boundary(offset)];
    let column = before.chars().rev().take_while(|&character| character != '\n').count() + 1;
    SourceError { line: before.matches('\n').count() + 1, column, error }
}

/// Each field or item, with its key or index and where it starts.
fn children<'a>(value: &'a Value<'a>) -> Vec<(String, usize, &'a Value<'a>)> {
    match value {
        Value::Object(object) => object
            .properties
            .iter()
            .map(|it| (it.name.as_str().to_owned(), it.start(), &it.value))
            .collect(),
        Value::Array(array) => (0..)
            .zip(&array.elements)
            .map(|(n, it): (usize, _)| (n.to_string(), it.start(), it))
            .collect(),
        _ => Vec::new(),
    }
}

/// JSON would silently keep the last of two.
fn repeated_key(value: &Value, pointer: &str) -> Option<(usize, String)> {
    let mut seen = HashSet::new();
    children(value).into_iter().find_map(|(key, offset, child)| {
        let pointer = below(pointer, &key);
        if seen.insert(key) { repeated_key(child, &pointer) } else { Some((offset, pointer)) }
    })
}

/// Where a pointer leads, or as far along it as the file goes.
fn offset_of(root: &Value, pointer: &str) -> usize {
    let (mut offset, mut value) = (root.start(), root);
    for step in pointer.split('/').skip(1) {
        let is_step = |(key, ..): &(String, _, _)| below("", key)[1..] == *step;
        let Some((_, start, child)) = children(value).into_iter().find(is_step) else { break };
        (offset, value) = (start, child);
    }
    offset
}
