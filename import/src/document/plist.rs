//! Property lists, as JSON values.

use std::io::Cursor;

use base64::prelude::{BASE64_STANDARD, Engine};
use plist::stream::{BinaryReader, Event, OwnedEvent};
use serde_json::{Map, Value};

use super::{Element, MAX_DEPTH, too_deep};
use crate::{Error, Result};

/// A binary list can name one object many times over. This bounds what it unfolds to.
const MAX_BYTES: usize = 64 << 20;
const BYTES_PER_VALUE: usize = 256;

/// Numbers stay text, since shipped files have decimals inside `<integer>`.
pub(super) fn from_xml(element: &Element) -> Result<Value> {
    match (&*element.name.to_lowercase(), &element.children[..]) {
        ("plist", [only]) => from_xml(only),
        ("plist", _) => Err(Error("a <plist> must hold one value".to_owned())),
        ("array", items) => items.iter().map(from_xml).collect(),
        ("dict", items) => {
            let entry = |pair: &[Element]| match pair {
                [key, value] if key.is("key") && !value.is("key") => {
                    Ok((key.text.trim().to_owned(), from_xml(value)?))
                }
                _ => Err(Error(format!(
                    "a <dict> lacks a key or its value at {:?}",
                    crate::fields::quoted(&pair[0].text)
                ))),
            };
            items.chunks(2).map(entry).collect()
        }
        ("true", _) => Ok(true.into()),
        ("false", _) => Ok(false.into()),
        _ => Ok(element.text.trim().into()),
    }
}

pub(super) fn from_binary(file: &[u8]) -> Result<Value> {
    let mut spent = 0;
    let mut events = BinaryReader::new(Cursor::new(file)).map(|event| {
        let event = event.map_err(|error| invalid(&error.to_string()))?;
        spent += BYTES_PER_VALUE
            + match &event {
                Event::String(text) => text.len(),
                Event::Data(data) => data.len(),
                _ => 0,
            };
        if spent > MAX_BYTES { Err(invalid("it unfolds to too much")) } else { Ok(event) }
    });
    value(&mut events, 0)?.ok_or_else(|| invalid("it is empty"))
}

/// The next value, or `None` at the end of a collection.
fn value(
    events: &mut impl Iterator<Item = Result<OwnedEvent>>,
    depth: usize,
) -> Result<Option<Value>> {
    if depth > MAX_DEPTH {
        return Err(too_deep());
    }
    Ok(Some(match events.next().unwrap_or_else(|| Err(invalid("it ends too soon")))? {
        Event::EndCollection => return Ok(None),
        Event::StartArray(_) => {
            std::iter::from_fn(|| value(events, depth + 1).transpose()).collect::<Result<_>>()?
        }
        Event::StartDictionary(_) => {
            let mut fields = Map::new();
            while let Some(key) = value(events, depth + 1)? {
                let (key, item) = key
                    .as_str()
                    .zip(value(events, depth + 1)?)
                    .ok_or_else(|| invalid("a key is not text"))?;
                fields.insert(key.to_owned(), item);
            }
            fields.into()
        }
        Event::Boolean(flag) => flag.into(),
        Event::Integer(number) => number.to_string().into(),
        Event::Real(number) => number.to_string().into(),
        Event::String(text) => text.into(),
        Event::Data(data) => BASE64_STANDARD.encode(data).into(),
        _ => Value::Null,
    }))
}

fn invalid(cause: &str) -> Error {
    Error(format!("not a valid binary property list: {cause}"))
}
