//! A .tscn or .tres file: sections that each have a heading in brackets, and then `key = value` lines.

mod value;

use std::collections::{BTreeMap, HashMap};
use std::rc::Rc;

pub(super) use self::value::Value;
use self::value::{Parsed, Reader};
use crate::fields::quoted;
use crate::{Error, Result};

#[derive(Default)]
pub(super) struct File {
    /// As other files name it. It is empty for the one that is imported.
    pub path: String,
    /// `gd_scene` or `gd_resource`.
    pub header: Section,
    /// By their ids.
    pub externals: HashMap<String, Section>,
    pub internals: HashMap<String, Rc<Section>>,
    pub nodes: Vec<Rc<Section>>,
    /// What a .tres file is.
    pub resource: Option<Rc<Section>>,
}

#[derive(Default)]
pub(super) struct Section {
    pub tag: String,
    pub line: usize,
    pub heading: BTreeMap<String, Value>,
    /// Each with its line.
    pub properties: BTreeMap<String, (Value, usize)>,
}

impl Section {
    /// Empty if the heading has none.
    pub fn text(&self, key: &str) -> &str {
        self.heading.get(key).and_then(Value::text).unwrap_or_default()
    }

    /// Godot 3's are numbers.
    fn id(&self) -> String {
        let number = self.heading.get("id").and_then(Value::number);
        number.map_or_else(|| self.text("id").to_owned(), |it| it.to_string())
    }
}

impl File {
    pub fn read(path: &str, text: &str) -> Result<File> {
        let mut file = File { path: path.to_owned(), ..File::default() };
        let mut reader = Reader::new(text);
        file.header = section(&mut reader).map_err(|what| file.error(reader.line, what))?;
        while reader.peek().is_some() {
            let section = section(&mut reader).map_err(|what| file.error(reader.line, what))?;
            match &*section.tag {
                "ext_resource" => _ = file.externals.insert(section.id(), section),
                "sub_resource" => _ = file.internals.insert(section.id(), section.into()),
                "node" => file.nodes.push(section.into()),
                "resource" => file.resource = Some(section.into()),
                "connection" | "editable" => {}
                other => {
                    let what = format_args!("unknown section [{}]", quoted(other));
                    return Err(file.error(section.line, what));
                }
            }
        }
        Ok(file)
    }

    pub fn error(&self, line: usize, what: impl std::fmt::Display) -> Error {
        match &*self.path {
            "" => Error(format!("line {line}: {what}")),
            path => Error(format!("{}, line {line}: {what}", quoted(path))),
        }
    }

    /// Godot 4 writes 3 or 4.
    pub fn has_old_format(&self) -> bool {
        self.header.heading.get("format").and_then(Value::number).is_some_and(|it| it < 3.0)
    }

    /// A path that it names, as the imported file would name it.
    pub fn locate(&self, path: &str) -> String {
        match self.path.rfind('/').filter(|_| !path.contains("://")) {
            Some(end) => format!("{}{path}", &self.path[..=end]),
            None => path.to_owned(),
        }
    }
}

fn section(reader: &mut Reader) -> Parsed<Section> {
    reader.expect('[')?;
    reader.count()?;
    let mut section =
        Section { line: reader.line, tag: reader.word().to_owned(), ..Section::default() };
    while !reader.skip(']') {
        let key = reader.word();
        if key.is_empty() || !reader.skip('=') {
            reader.line = section.line;
            return Err("a heading holds `key=value` pairs, and ends with `]`".to_owned());
        }
        section.heading.insert(key.to_owned(), reader.value(0)?);
    }
    while let Some(first) = reader.peek().filter(|&it| it != '[') {
        let line = reader.line;
        let key = match first {
            '"' => reader.text()?,
            _ => reader.take_while(|it| it != '=' && it != '\n').trim_end().to_owned(),
        };
        if !reader.skip('=') {
            reader.line = line;
            return Err(format!("expected `key = value`, found `{}`", quoted(&key)));
        }
        section.properties.insert(key, (reader.value(0)?, line));
    }
    Ok(section)
}
