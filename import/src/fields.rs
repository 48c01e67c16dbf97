//! Reads another tool's keys in any case, and warns of those that nothing has read.

use std::cell::RefCell;
use std::rc::Rc;

use serde_json::{Map, Value};

use crate::{Error, Result};

/// Beyond what any effect could use, and small enough that no sum or product overflows.
pub(crate) const LARGEST: f64 = 1e12;
const MAX_WARNINGS: usize = 100;

#[derive(Clone, Default)]
pub(crate) struct Warnings(Rc<RefCell<Vec<String>>>);

impl Warnings {
    pub fn add(&self, key: &str, what: impl std::fmt::Display) {
        let (mut list, warning) = (self.0.borrow_mut(), format!("{}: {what}", quoted(key)));
        match list.len() {
            MAX_WARNINGS => list.push("and more".to_owned()),
            ..MAX_WARNINGS if !list.contains(&warning) => list.push(warning),
            _ => {}
        }
    }

    pub fn into_list(self) -> Vec<String> {
        self.0.take()
    }
}

/// A file's own text, short and safe to print.
pub(crate) fn quoted(text: &str) -> String {
    let shown = text.chars().take(120).map(|it| if it.is_control() { ' ' } else { it });
    shown.chain(text.chars().nth(120).map(|_| '…')).collect()
}

pub(crate) fn find<'a>(object: &'a Value, key: &str) -> Option<&'a Value> {
    object.as_object()?.iter().find(|it| it.0.eq_ignore_ascii_case(key)).map(|it| it.1)
}

/// With a point or a comma before its decimals.
pub(crate) fn parse_number(text: &str) -> Option<f64> {
    text.trim().replacen(',', ".", 1).parse().ok().filter(|number: &f64| number.abs() <= LARGEST)
}

/// An object whose fields are taken out as they are read.
pub(crate) struct Fields {
    /// What comes before a key in messages.
    path: String,
    entries: Map<String, Value>,
    warnings: Warnings,
}

impl Fields {
    pub fn root(value: Value, warnings: &Warnings) -> Result<Fields> {
        match value {
            Value::Object(entries) => {
                Ok(Fields { path: String::new(), entries, warnings: warnings.clone() })
            }
            _ => Err(crate::wrong_kind("a list of other things")),
        }
    }

    pub fn has(&self, key: &str) -> bool {
        self.entries.iter().any(|(name, value)| name.eq_ignore_ascii_case(key) && !value.is_null())
    }

    pub fn take(&mut self, key: &str) -> Option<Value> {
        let exact = self.entries.contains_key(key).then(|| key.to_owned());
        let name = exact
            .or_else(|| self.entries.keys().find(|name| name.eq_ignore_ascii_case(key)).cloned())?;
        self.entries.remove(&name).filter(|value| !value.is_null())
    }

    /// For keys that say nothing of the look, or nothing in this mode.
    pub fn pass_over(&mut self, keys: &[&str]) {
        keys.iter().for_each(|key| _ = self.take(key));
    }

    /// Likewise those that start so, in lower case.
    pub fn pass_over_starting(&mut self, start: &str) {
        self.entries.retain(|key, _| !key.to_lowercase().starts_with(start));
    }

    pub fn warn(&self, key: &str, what: impl std::fmt::Display) {
        self.warnings.add(&format!("{}{key}", self.path), what);
    }

    pub fn error(&self, key: &str, what: impl std::fmt::Display) -> Error {
        Error(format!("{}: {what}", quoted(&format!("{}{key}", self.path))))
    }

    fn expected(&self, key: &str, what: &str, found: &Value) -> Error {
        self.error(key, format_args!("expected {what}, found {}", quoted(&found.to_string())))
    }

    pub fn optional(&mut self, key: &str) -> Result<Option<f64>> {
        let Some(value) = self.take(key) else { return Ok(None) };
        let number = match &value {
            Value::Number(number) => number.as_f64().filter(|it| it.abs() <= LARGEST),
            Value::Bool(flag) => Some(f64::from(*flag)),
            Value::String(text) if text.eq_ignore_ascii_case("true") => Some(1.0),
            Value::String(text) if text.eq_ignore_ascii_case("false") => Some(0.0),
            Value::String(text) => parse_number(text),
            _ => None,
        };
        number.map(Some).ok_or_else(|| self.expected(key, "a number", &value))
    }

    /// 0 if it is absent.
    pub fn number(&mut self, key: &str) -> Result<f64> {
        Ok(self.optional(key)?.unwrap_or(0.0))
    }

    pub fn numbers<const N: usize>(&mut self, keys: [&str; N]) -> Result<[f64; N]> {
        let mut numbers = [0.0; N];
        for (number, key) in numbers.iter_mut().zip(keys) {
            *number = self.number(key)?;
        }
        Ok(numbers)
    }

    pub fn flag(&mut self, key: &str) -> Result<bool> {
        Ok(self.number(key)? != 0.0)
    }

    /// `None` if it is absent or empty.
    pub fn text(&mut self, key: &str) -> Result<Option<String>> {
        match self.take(key) {
            Some(Value::String(text)) => {
                Ok(Some(text.trim().to_owned()).filter(|it| !it.is_empty()))
            }
            Some(other) => Err(self.expected(key, "text", &other)),
            None => Ok(None),
        }
    }

    /// One with no fields if it is absent.
    pub fn object(&mut self, key: &str) -> Result<Fields> {
        let value = self.take(key).unwrap_or_else(|| Map::new().into());
        self.below(key, value)
    }

    /// A value that was taken from a key, as an object.
    pub fn below(&self, key: &str, value: Value) -> Result<Fields> {
        match value {
            Value::Object(entries) => Ok(Fields {
                path: format!("{}{key}.", self.path),
                entries,
                warnings: self.warnings.clone(),
            }),
            other => Err(self.expected(key, "an object", &other)),
        }
    }

    /// Empty if it is absent.
    pub fn list(&mut self, key: &str) -> Result<Vec<Value>> {
        match self.take(key) {
            Some(Value::Array(items)) => Ok(items),
            Some(other) => Err(self.expected(key, "a list", &other)),
            None => Ok(Vec::new()),
        }
    }

    pub fn objects(&mut self, key: &str) -> Result<Vec<Fields>> {
        let items = self.list(key)?.into_iter().enumerate();
        items.map(|(index, item)| self.below(&format!("{key}[{index}]"), item)).collect()
    }
}

impl Drop for Fields {
    fn drop(&mut self) {
        let unread = self.entries.iter().filter(|(_, value)| !value.is_null());
        unread.take(MAX_WARNINGS + 1).for_each(|(key, _)| self.warn(key, "not used"));
    }
}
