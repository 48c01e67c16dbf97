//! Follows a scene's references to resources, in the same file and in others.

use std::collections::HashMap;
use std::rc::Rc;

use super::object::{Object, Property};
use super::text::{File, Section, Value};
use crate::fields::quoted;
use crate::neighbours::MAX_BYTES;
use crate::pictures::Picture;
use crate::{Context, Error, Result, document};

/// Of all the files that one scene leads to.
const MAX_FILES: usize = 1024;
const MAX_TOTAL_BYTES: usize = 128 << 20;

/// A thing, or why there is none, in words that follow "it is". The caller warns of that and goes on.
pub(super) type Found<T> = std::result::Result<T, String>;

pub(super) struct Project<'a, 'b> {
    pub context: &'a mut Context<'b>,
    texts: HashMap<String, Found<Rc<File>>>,
    /// By their paths.
    pub pictures: HashMap<String, Found<Picture>>,
    files: usize,
    bytes: usize,
}

enum Target<'a> {
    Internal(&'a Rc<Section>),
    External(&'a Section),
}

impl<'a, 'b> Project<'a, 'b> {
    pub fn new(context: &'a mut Context<'b>) -> Project<'a, 'b> {
        Project { context, texts: HashMap::new(), pictures: HashMap::new(), files: 0, bytes: 0 }
    }

    pub fn bytes(&mut self, path: &str) -> Found<Vec<u8>> {
        self.files += 1;
        if self.files > MAX_FILES || self.bytes > MAX_TOTAL_BYTES {
            return Err("more than the files that one scene may lead to".to_owned());
        }
        let bytes = self.context.album.neighbours.resource(path).ok_or("not found")?;
        self.bytes += bytes.len();
        match bytes.len() {
            ..=MAX_BYTES => Ok(bytes),
            _ => Err(format!("over {} MiB", MAX_BYTES >> 20)),
        }
    }

    /// A key's value in project.godot, or in the .import file beside a picture or a model.
    pub fn setting(&mut self, path: &str, key: &str) -> Option<Value> {
        let file = self.bytes(path).ok()?;
        let value =
            |line: &str| Value::read(line.strip_prefix(key)?.trim_start().strip_prefix('=')?);
        document::text(&file).lines().find_map(value)
    }

    /// One that is missing is for the caller to warn of, and one that is damaged is an error.
    pub fn file(&mut self, path: &str) -> Result<Found<Rc<File>>> {
        if !self.texts.contains_key(path) {
            let found = match self.bytes(path).as_deref().map(document::text) {
                Ok(text) if document::is_godots(&text) => Ok(File::read(path, &text)?.into()),
                Ok(_) => Err("not in Godot's text format".to_owned()),
                Err(cause) => Err(cause.clone()),
            };
            self.texts.insert(path.to_owned(), found);
        }
        Ok(self.texts[path].clone())
    }

    /// The one that a property names.
    pub fn resource(&mut self, owner: &Object, key: &str) -> Result<Option<Object>> {
        owner.get(key).map_or(Ok(None), |property| self.follow(owner, key, &property))
    }

    /// Likewise for a reference that lies inside the property.
    pub fn follow(&mut self, owner: &Object, key: &str, to: &Property) -> Result<Option<Object>> {
        let (label, warnings) = (format!("{}.{key}", owner.label), self.context.warnings.clone());
        let external = match target(to, key)? {
            Target::Internal(section) => {
                let parts = vec![(to.file.clone(), section.clone())];
                return Ok(Some(Object::new(section.text("type"), label, parts, &warnings)));
            }
            Target::External(section) => section,
        };
        let path = path_of(external, to.file);
        let mut object = match has_ending(&path, ".tres").then(|| self.file(&path)).transpose()? {
            None => Object::new(external.text("type"), label, Vec::new(), &warnings),
            Some(Ok(file)) => {
                let section = file.resource.clone().unwrap_or_default();
                Object::new(
                    file.header.text("type"),
                    label,
                    vec![(file.clone(), section)],
                    &warnings,
                )
            }
            Some(Err(cause)) => {
                owner.warn(key, format_args!("{:?} is {cause}, so it is left out", quoted(&path)));
                return Ok(None);
            }
        };
        object.path = Some(path);
        Ok(Some(object))
    }
}

pub(super) fn has_ending(path: &str, ending: &str) -> bool {
    path.to_ascii_lowercase().ends_with(ending)
}

/// The path of the file that a reference names, unless it names a part of its own file.
pub(super) fn external_path(reference: &Property, key: &str) -> Result<Option<String>> {
    Ok(match target(reference, key)? {
        Target::External(section) => Some(path_of(section, reference.file)),
        Target::Internal(_) => None,
    })
}

/// Only the editor's own cache says which file has a uid, so that serves just to name what is missing.
fn path_of(external: &Section, file: &File) -> String {
    file.locate(external.text(if external.text("path").is_empty() { "uid" } else { "path" }))
}

fn target<'a>(&Property { value, file, line }: &Property<'a>, key: &str) -> Result<Target<'a>> {
    let fault = |what: &str| -> Error { file.error(line, format_args!("{}: {what}", quoted(key))) };
    let (kind, id) = match value {
        Value::Call(kind, items) => {
            (&**kind, items.first().and_then(Value::text).map(str::to_owned))
        }
        Value::Numbers(kind, numbers) => (&**kind, numbers.first().map(f64::to_string)),
        _ => ("", None),
    };
    let id = id.unwrap_or_default();
    let target = match kind {
        "SubResource" => file.internals.get(&id).map(Target::Internal),
        "ExtResource" => file.externals.get(&id).map(Target::External),
        _ => return Err(fault("expected SubResource(…) or ExtResource(…)")),
    };
    target.ok_or_else(|| fault(&format!("the file has no {kind} with the id {:?}", quoted(&id))))
}
