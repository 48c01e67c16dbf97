//! The properties of a node or a resource. Godot writes only those that differ from their defaults.

use std::cell::RefCell;
use std::collections::HashSet;
use std::fmt::Display;
use std::rc::Rc;

use glam::{DVec3, DVec4};

use super::text::{File, Section, Value};
use crate::fields::{LARGEST, Warnings, quoted};
use crate::written::Span;
use crate::{Error, Result};

/// A section, and the file whose resources it names.
pub(super) type Part = (Rc<File>, Rc<Section>);

/// These say nothing of how anything looks.
const BOOKKEEPING: &str = "resource_ metadata/ editor_description unique_name_in_owner process_mode \
    process_priority process_physics_priority process_thread auto_translate physics_interpolation_mode";

/// Its clones share the record of what has been read.
#[derive(Clone)]
pub(super) struct Object {
    pub class: String,
    /// What comes before a key in messages.
    pub label: String,
    /// The file that it is, if it is one.
    pub path: Option<String>,
    /// Each overrides those before.
    parts: Vec<Part>,
    read: Rc<RefCell<HashSet<String>>>,
    warnings: Warnings,
}

pub(super) struct Property<'a> {
    pub value: &'a Value,
    pub file: &'a Rc<File>,
    pub line: usize,
}

impl Object {
    pub fn new(class: &str, label: String, parts: Vec<Part>, warnings: &Warnings) -> Object {
        let (class, warnings) = (class.to_owned(), warnings.clone());
        Object { class, label, path: None, parts, read: Rc::default(), warnings }
    }

    /// Whether it is a picture, a model or one of Godot's binary files, which have no properties here.
    pub fn is_foreign(&self) -> bool {
        self.parts.is_empty()
    }

    /// Its file, or else its class.
    pub fn name(&self) -> String {
        quoted(self.path.as_ref().unwrap_or(&self.class))
    }

    pub fn get(&self, key: &str) -> Option<Property<'_>> {
        self.read.borrow_mut().insert(key.to_owned());
        let found = self.parts.iter().rev().find_map(|(file, section)| {
            section.properties.get(key).map(|(value, line)| Property { value, file, line: *line })
        });
        found.filter(|it| !matches!(it.value, Value::Null))
    }

    /// For keys that say nothing in this case.
    pub fn pass_over(&self, keys: &[&str]) {
        keys.iter().for_each(|key| _ = self.get(key));
    }

    pub fn keys(&self) -> impl Iterator<Item = &str> {
        self.parts.iter().flat_map(|it| it.1.properties.keys()).map(String::as_str)
    }

    pub fn warn(&self, key: &str, what: impl Display) {
        self.warnings.add(&format!("{}.{key}", self.label), what);
    }

    /// About the whole of it.
    pub fn note(&self, what: impl Display) {
        self.warnings.add(&self.label, what);
    }

    /// Warns of each property that nothing has read, unless its key starts with a word of `passed`.
    pub fn warn_of_unread(&self, passed: &str) {
        let starts = || passed.split_whitespace().chain(BOOKKEEPING.split_whitespace());
        for key in self.keys().filter(|key| !starts().any(|start| key.starts_with(start))) {
            if !self.read.borrow().contains(key) && self.get(key).is_some() {
                self.warn(key, "not used");
            }
        }
    }

    pub fn expected(&self, key: &str, what: &str) -> Error {
        let what = format!("{}: expected {what}", quoted(key));
        match self.get(key) {
            Some(Property { file, line, .. }) => file.error(line, what),
            None => Error(format!("{}.{what}", quoted(&self.label))),
        }
    }

    pub fn optional(&self, key: &str) -> Result<Option<f64>> {
        let number = |it: Property| it.value.number().filter(|it| it.abs() <= LARGEST);
        self.get(key).map(|it| number(it).ok_or_else(|| self.expected(key, "a number"))).transpose()
    }

    pub fn number(&self, key: &str, default: f64) -> Result<f64> {
        Ok(self.optional(key)?.unwrap_or(default))
    }

    /// From 0 to 1.
    pub fn share(&self, key: &str, default: f64) -> Result<f64> {
        Ok(self.number(key, default)?.clamp(0.0, 1.0))
    }

    /// A count, or a choice from a list.
    pub fn whole(&self, key: &str, default: u32) -> Result<u32> {
        Ok(self.number(key, default.into())? as u32)
    }

    pub fn flag(&self, key: &str) -> Result<bool> {
        Ok(self.number(key, 0.0)? != 0.0)
    }

    pub fn text(&self, key: &str) -> Option<&str> {
        self.get(key)?.value.text()
    }

    /// Those of a vector, a colour or a packed array of them. Empty if it is absent.
    pub fn numbers(&self, key: &str) -> Result<&[f64]> {
        let Some(Property { value, .. }) = self.get(key) else { return Ok(&[]) };
        let numbers = value.numbers().filter(|all| all.iter().all(|it| it.abs() <= LARGEST));
        numbers.ok_or_else(|| self.expected(key, "numbers in brackets, as in Vector2(0, 1)"))
    }

    pub fn array<const N: usize>(&self, key: &str) -> Result<Option<[f64; N]>> {
        let (numbers, wrong) =
            (self.numbers(key)?, |_| self.expected(key, &format!("{N} numbers")));
        self.get(key).map(|_| numbers.try_into().map_err(wrong)).transpose()
    }

    /// A `Vector2` gets the default's z.
    pub fn vector(&self, key: &str, default: DVec3) -> Result<DVec3> {
        match *self.numbers(key)? {
            [x, y] => Ok(DVec3::new(x, y, default.z)),
            _ => Ok(self.array(key)?.map_or(default, DVec3::from)),
        }
    }

    /// White if it is absent.
    pub fn color(&self, key: &str) -> Result<DVec4> {
        Ok(self.array(key)?.map_or(DVec4::ONE, DVec4::from))
    }

    /// From `NAME_min` and `NAME_max`. Godot moves the one that it set first, where they would cross.
    pub fn range(&self, name: &str, default: f64) -> Result<Span> {
        let low = self.number(&format!("{name}_min"), default)?;
        let high = self.number(&format!("{name}_max"), default.max(low))?;
        Ok(Span(low.min(high), high))
    }
}
