//! Reads JSON so that every error names its place. Effects and REST bodies both use it.
//!
//! This crate is internal, and may change in any release. Use `sparkcast-client` or `sparkcast-viewer`.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use serde_json::{Map, Value};

/// What is wrong with one place in a JSON document.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{}{}{message}", pointer, if pointer.is_empty() { "" } else { ": " })]
pub struct FieldError {
    /// The place, as an RFC 6901 pointer.
    pub pointer: String,
    /// The cause.
    pub message: String,
}

impl FieldError {
    /// An error at a pointer.
    pub fn new(pointer: impl Into<String>, message: impl Into<String>) -> FieldError {
        FieldError { pointer: pointer.into(), message: message.into() }
    }
}

/// The result of reading a field.
pub type Result<T> = std::result::Result<T, FieldError>;

/// Parses a body, which must be strict JSON.
pub fn parse(bytes: &[u8]) -> Result<Value> {
    serde_json::from_str(&decode(bytes)?).map_err(invalid)
}

/// UTF-8, or UTF-16 with a byte order mark.
pub fn decode(bytes: &[u8]) -> Result<Cow<'_, str>> {
    let from_utf16 = |rest: &[u8], unit: fn([u8; 2]) -> u16| {
        let units: Vec<u16> = rest.as_chunks().0.iter().copied().map(unit).collect();
        String::from_utf16(&units).map(Cow::Owned).map_err(invalid)
    };
    match bytes {
        [0xff, 0xfe, rest @ ..] => from_utf16(rest, u16::from_le_bytes),
        [0xfe, 0xff, rest @ ..] => from_utf16(rest, u16::from_be_bytes),
        [0xef, 0xbb, 0xbf, rest @ ..] | rest => {
            str::from_utf8(rest).map(Cow::Borrowed).map_err(invalid)
        }
    }
}

/// The error for a document that cannot be parsed.
pub fn invalid(cause: impl std::fmt::Display) -> FieldError {
    FieldError::new("", format!("not valid JSON: {cause}"))
}

/// The pointer to a key or an index below another.
pub fn below(pointer: &str, key: &str) -> String {
    format!("{pointer}/{}", shortened(key).replace('~', "~0").replace('/', "~1"))
}

/// "unknown key "x"; did you mean "y"?" if one of `known` is close. Otherwise it lists them.
pub fn unknown<'k>(what: &str, name: &str, known: impl IntoIterator<Item = &'k str>) -> String {
    /// Enough for any object's keys. A library may have thousands of names.
    const MAX_LISTED: usize = 40;
    let (name, known) = (shortened(name), Vec::from_iter(known));
    let close = known.iter().filter_map(|it| Some((typos(&name, it)?, it)));
    let advice = match (close.min_by_key(|it| it.0), known.len()) {
        (Some((_, nearest)), _) => format!("did you mean {nearest:?}?"),
        (None, 0) => "there are none here".to_owned(),
        (None, ..=MAX_LISTED) => format!("expected one of: {}", known.join(", ")),
        (None, count) => {
            let listed = known[..MAX_LISTED].join(", ");
            format!("expected one of: {listed} and {} more", count - MAX_LISTED)
        }
    };
    format!("unknown {what} {name:?}; {advice}")
}

/// How many slips of the hand turn one word into another, if that is no more than one in three
/// letters, and three in all. Case and the marks between words do not count.
fn typos(written: &str, known: &str) -> Option<usize> {
    let [written, known] = [written, known].map(|it| it.replace(['_', '-'], "").to_lowercase());
    let allowed = (written.chars().count().max(known.len()) / 3).min(3);
    Some(strsim::osa_distance(&written, &known)).filter(|&typos| typos <= allowed)
}

/// Checks the name of an effect, scene, emitter, layer or parameter.
pub fn check_name(name: &str) -> std::result::Result<(), String> {
    let is_allowed = |byte: u8| byte.is_ascii_alphanumeric() || byte == b'_' || byte == b'-';
    if (1..=64).contains(&name.len()) && name.bytes().all(is_allowed) {
        return Ok(());
    }
    Err(format!("{:?} is not a name: use 1 to 64 of A-Z, a-z, 0-9, _ and -", shortened(name)))
}

/// Keeps an error short whatever it quotes.
fn shortened(text: &str) -> String {
    match text.char_indices().nth(70) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}

/// The values that `{"param": name}` stands for.
pub type Params<'a> = BTreeMap<&'a str, Node<'a>>;

/// A value and its place in the document.
#[derive(Clone, Debug)]
pub struct Node<'a> {
    value: &'a Value,
    pointer: String,
    params: Option<&'a Params<'a>>,
}

impl<'a> Node<'a> {
    /// A whole document.
    pub fn root(value: &'a Value) -> Node<'a> {
        Node::at(value, "")
    }

    /// A value that stands at `pointer` in some document.
    pub fn at(value: &'a Value, pointer: &str) -> Node<'a> {
        Node { value, pointer: pointer.to_owned(), params: None }
    }

    /// From here down, `{"param": name}` reads as that parameter's value.
    pub fn with_params(self, params: &'a Params<'a>) -> Node<'a> {
        Node { params: Some(params), ..self }
    }

    /// The JSON here.
    pub fn value(&self) -> &'a Value {
        self.value
    }

    /// The place.
    pub fn pointer(&self) -> &str {
        &self.pointer
    }

    /// An error about this place.
    pub fn error(&self, message: impl Into<String>) -> FieldError {
        FieldError::new(&self.pointer, message)
    }

    /// "expected this, found that".
    pub fn expected(&self, what: &str) -> FieldError {
        self.error(format!("expected {what}, found {}", shortened(&self.value.to_string())))
    }

    /// An object that has no key but these.
    pub fn object(&self, known: &[&str]) -> Result<Object<'a>> {
        let object = self.any_object()?;
        match object.fields.keys().find(|key| !known.contains(&key.as_str())) {
            Some(key) => {
                Err(FieldError::new(self.below(key), unknown("key", key, known.iter().copied())))
            }
            None => Ok(object),
        }
    }

    /// An object with any keys.
    pub fn any_object(&self) -> Result<Object<'a>> {
        let fields = self.value.as_object().ok_or_else(|| self.expected("an object"))?;
        Ok(Object { node: self.clone(), fields })
    }

    /// The items of a list whose length is within `length`.
    pub fn list(&self, length: RangeInclusive<usize>) -> Result<Vec<Node<'a>>> {
        let items = self.value.as_array().ok_or_else(|| self.expected("a list"))?;
        if !length.contains(&items.len()) {
            let wanted = match length.into_inner() {
                (least, most) if least == most => most.to_string(),
                (least, most) => format!("{least} to {most}"),
            };
            return Err(self.error(format!("expected {wanted} items, found {}", items.len())));
        }
        items.iter().enumerate().map(|(index, item)| self.child(&index.to_string(), item)).collect()
    }

    /// A string.
    pub fn text(&self) -> Result<&'a str> {
        self.value.as_str().ok_or_else(|| self.expected("a string"))
    }

    /// A string that passes [`check_name`].
    pub fn name(&self) -> Result<&'a str> {
        let name = self.text()?;
        check_name(name).map(|()| name).map_err(|message| self.error(message))
    }

    /// What a string stands for among `options`.
    pub fn choice<T: Copy>(&self, what: &str, options: &[(&str, T)]) -> Result<T> {
        let name = self.text()?;
        let found = options.iter().find(|(option, _)| *option == name).map(|&(_, value)| value);
        found.ok_or_else(|| self.error(unknown(what, name, options.iter().map(|option| option.0))))
    }

    /// `true` or `false`.
    pub fn flag(&self) -> Result<bool> {
        self.value.as_bool().ok_or_else(|| self.expected("true or false"))
    }

    /// A number within `limits`.
    pub fn number(&self, limits: RangeInclusive<f64>) -> Result<f64> {
        let number = self.value.as_f64().ok_or_else(|| self.expected("a number"))?;
        match limits.contains(&number) {
            true => Ok(number),
            false => {
                Err(self.expected(&shortened(&format!("{} to {}", limits.start(), limits.end()))))
            }
        }
    }

    /// A whole number within `limits`.
    pub fn whole(&self, limits: RangeInclusive<u32>) -> Result<u32> {
        let number = self.number(f64::from(*limits.start())..=f64::from(*limits.end()))?;
        if number.fract() == 0.0 { Ok(number as u32) } else { Err(self.expected("a whole number")) }
    }

    /// A CSS colour, as sRGB and straight alpha from 0 to 1.
    pub fn color(&self) -> Result<[f32; 4]> {
        let color = self.value.as_str().and_then(|text| csscolorparser::parse(text).ok());
        let channels = color.map(|color| color.clamp().to_array());
        let channels = channels.filter(|channels| channels.iter().all(|it| it.is_finite()));
        channels.ok_or_else(|| self.expected("a CSS colour such as \"#ff8800\""))
    }

    /// A CSS colour, as sRGB and straight alpha from 0 to 255.
    pub fn color_bytes(&self) -> Result<[u8; 4]> {
        Ok(self.color()?.map(|channel| (channel * 255.0).round() as u8))
    }

    /// `[x, y]` or `[x, y, z]`, each read by `axis`. A missing z is the default.
    pub fn vector<T: Default>(&self, axis: impl Fn(&Node<'a>) -> Result<T>) -> Result<[T; 3]> {
        if !self.value.is_array() {
            return Err(self.expected("[x, y] or [x, y, z]"));
        }
        let items = self.list(2..=3)?;
        let z = items.get(2).map(&axis).transpose()?;
        Ok([axis(&items[0])?, axis(&items[1])?, z.unwrap_or_default()])
    }

    fn below(&self, key: &str) -> String {
        below(&self.pointer, key)
    }

    fn child(&self, key: &str, value: &'a Value) -> Result<Node<'a>> {
        let child = Node { value, pointer: self.below(key), params: self.params };
        let Some(params) = self.params.filter(|_| value.get("param").is_some()) else {
            return Ok(child);
        };
        let reference = child.object(&["param"])?.required("param")?;
        let name = reference.text()?;
        let found = params.get(name).cloned();
        found.ok_or_else(|| reference.error(unknown("parameter", name, params.keys().copied())))
    }
}

/// An object's fields. A field that is `null` counts as absent.
#[derive(Clone, Debug)]
pub struct Object<'a> {
    node: Node<'a>,
    fields: &'a Map<String, Value>,
}

impl<'a> Object<'a> {
    /// The object itself.
    pub fn node(&self) -> &Node<'a> {
        &self.node
    }

    /// A field, if it is there.
    pub fn get(&self, key: &str) -> Result<Option<Node<'a>>> {
        let value = self.fields.get(key).filter(|value| !value.is_null());
        value.map(|value| self.node.child(key, value)).transpose()
    }

    /// A field that must be there.
    pub fn required(&self, key: &str) -> Result<Node<'a>> {
        let missing = || FieldError::new(self.node.below(key), format!("{key:?} is required"));
        self.get(key)?.ok_or_else(missing)
    }

    /// A field read by `read`, if it is there.
    pub fn optional<T>(
        &self,
        key: &str,
        read: impl FnOnce(&Node<'a>) -> Result<T>,
    ) -> Result<Option<T>> {
        self.get(key)?.as_ref().map(read).transpose()
    }

    /// A field that is `true` or `false`, and false if absent.
    pub fn flag(&self, key: &str) -> Result<bool> {
        Ok(self.optional(key, Node::flag)?.unwrap_or(false))
    }

    /// Each item of a list of at most `most`, read by `read`. An absent list is empty.
    pub fn each<T>(
        &self,
        key: &str,
        most: usize,
        read: impl FnMut(&Node<'a>) -> Result<T>,
    ) -> Result<Vec<T>> {
        let items = self.optional(key, |list| list.list(0..=most))?;
        items.iter().flatten().map(read).collect()
    }

    /// Every key and its value.
    pub fn entries(&self) -> Result<Vec<(&'a str, Node<'a>)>> {
        let entry =
            |(key, value): (&'a String, _)| Ok((key.as_str(), self.node.child(key, value)?));
        self.fields.iter().map(entry).collect()
    }
}
