//! How a module is described, and its keys read by that description.
//!
//! The schema, and so the studio's form, and the tables of the docs are made from the descriptions.

use std::ops::RangeInclusive;

use serde_json::Value;

use super::{Context, Draft};
use crate::json::{Node, Object, Result};
use crate::numbers::{Point, Range, ReadNumbers};

type Reader<Kind> = fn(&Fields, &mut Context) -> Result<Draft<Kind>>;
type Limits = RangeInclusive<f64>;

/// A module's `type`, its reader, its help, and its other keys.
#[cfg_attr(not(test), expect(dead_code, reason = "the help is for what is derived"))]
pub(crate) struct Description<Kind>(
    pub &'static str,
    pub Reader<Kind>,
    pub &'static str,
    pub &'static [Key],
);

#[cfg_attr(not(test), expect(dead_code, reason = "the help is for what is derived"))]
pub(crate) struct Key {
    pub name: &'static str,
    pub form: Form,
    pub help: &'static str,
    pub is_required: bool,
    /// As JSON.
    pub default: Option<&'static str>,
}

/// What may stand at a key.
#[derive(Clone)]
#[cfg_attr(not(test), expect(dead_code, reason = "a schema is for what is derived"))]
pub(crate) enum Form {
    Flag,
    Number(Limits),
    /// A number or `[low, high]`.
    Range(Limits),
    /// Two or three numbers,
    Vector(Limits),
    /// or ranges.
    Ranges(Limits),
    /// One of some names, and what errors call it.
    Choice(&'static str, &'static [&'static str]),
    /// What the module reads for itself, with its name among the definitions of the schema.
    Other(&'static str),
}

/// One that is required.
pub(super) const fn key(name: &'static str, form: Form, help: &'static str) -> Key {
    Key { name, form, help, is_required: true, default: None }
}

pub(super) const fn flag(name: &'static str, help: &'static str) -> Key {
    key(name, Form::Flag, help).or("false")
}

impl Key {
    pub(super) const fn or(self, default: &'static str) -> Key {
        Key { default: Some(default), ..self.optional() }
    }

    /// It has no default. Where other keys say whether it is needed, the schema has those rules under the module's name.
    pub(super) const fn optional(self) -> Key {
        Key { is_required: false, ..self }
    }
}

/// A module as it is written. Each key is read with its described limits, or has its default.
pub(crate) struct Fields<'a> {
    pub given: Object<'a>,
    pub(super) keys: &'static [Key],
}

impl Fields<'_> {
    fn key(&self, name: &str) -> &Key {
        self.keys.iter().find(|key| key.name == name).expect("a module reads the keys it describes")
    }

    fn limits(&self, name: &str) -> Limits {
        match self.key(name).form.clone() {
            Form::Number(it) | Form::Range(it) | Form::Vector(it) | Form::Ranges(it) => it,
            _ => panic!("{name} is not described as numbers"),
        }
    }

    pub fn read<T>(&self, name: &str, read: impl FnOnce(&Node) -> Result<T>) -> Result<T> {
        match (self.given.get(name)?, self.key(name).default) {
            (Some(node), _) => read(&node),
            (None, Some(json)) => read(&Node::root(&json.parse::<Value>().expect("tested"))),
            (None, None) => read(&self.given.required(name)?),
        }
    }

    pub fn flag(&self, name: &str) -> Result<bool> {
        self.read(name, |node| node.flag())
    }

    pub fn number(&self, name: &str) -> Result<f64> {
        self.read(name, |node| node.number(self.limits(name)))
    }

    pub fn range(&self, name: &str) -> Result<Range> {
        self.read(name, |node| node.range(self.limits(name)))
    }

    pub fn vector(&self, name: &str) -> Result<Point> {
        self.read(name, |node| node.vector(|axis| axis.number(self.limits(name))))
    }

    pub fn ranges(&self, name: &str) -> Result<[Range; 3]> {
        self.read(name, |node| node.ranges(self.limits(name)))
    }

    /// A vector, brought to length 1.
    pub fn axis(&self, name: &str) -> Result<Point> {
        self.read(name, |node| node.axis())
    }

    /// `meanings` are in the order of the described names.
    pub fn choice<T: Copy>(&self, name: &str, meanings: &[T]) -> Result<T> {
        let Form::Choice(what, names) = self.key(name).form else { panic!("{name} is no choice") };
        let options = Vec::from_iter(names.iter().copied().zip(meanings.iter().copied()));
        self.read(name, |node| node.choice(what, &options))
    }
}
