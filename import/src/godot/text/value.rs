//! Reads one value of Godot's text format, such as `Vector2(0, 1)` or `SubResource("a")`.

use crate::document::MAX_DEPTH;
use crate::fields::quoted;

/// In one file, besides the numbers of vectors and packed arrays.
const MAX_VALUES: usize = 1 << 20;

#[derive(Debug)]
pub(in crate::godot) enum Value {
    Null,
    Flag(bool),
    Number(f64),
    Text(String),
    List(Vec<Value>),
    Map(Vec<(Value, Value)>),
    /// A type's name and numbers, as in `Vector2(0, 1)`.
    Numbers(String, Vec<f64>),
    /// A type's name and other values, as in `SubResource("a")`.
    Call(String, Vec<Value>),
}

impl Value {
    pub fn read(text: &str) -> Option<Value> {
        Reader::new(text).value(0).ok()
    }

    pub fn text(&self) -> Option<&str> {
        match self {
            Value::Text(text) => Some(text),
            Value::Call(name, items) if name == "NodePath" => items.first()?.text(),
            _ => None,
        }
    }

    pub fn number(&self) -> Option<f64> {
        match self {
            Value::Number(number) => Some(*number),
            Value::Flag(flag) => Some(f64::from(*flag)),
            _ => None,
        }
    }

    pub fn numbers(&self) -> Option<&[f64]> {
        if let Value::Numbers(_, numbers) = self { Some(numbers) } else { None }
    }

    /// A map's value.
    pub fn get(&self, key: &str) -> Option<&Value> {
        let Value::Map(pairs) = self else { return None };
        pairs.iter().find(|it| it.0.text() == Some(key)).map(|it| &it.1)
    }

    /// A packed array's, which is a list of numbers or, since Godot 4.3, base64.
    pub fn bytes(&self) -> Option<Vec<u8>> {
        use base64::prelude::{BASE64_STANDARD, Engine};
        match self {
            Value::Call(_, items) => BASE64_STANDARD.decode(items.first()?.text()?).ok(),
            _ => Some(self.numbers()?.iter().map(|&it| it as u8).collect()),
        }
    }
}

/// What is wrong, at the reader's line.
pub(super) type Parsed<T> = Result<T, String>;

pub(super) struct Reader<'a> {
    rest: &'a str,
    pub line: usize,
    values: usize,
}

impl<'a> Reader<'a> {
    pub fn new(text: &'a str) -> Reader<'a> {
        Reader { rest: text, line: 1, values: 0 }
    }

    fn advance(&mut self, length: usize) -> &'a str {
        let (taken, rest) = self.rest.split_at(length);
        self.line += taken.bytes().filter(|&it| it == b'\n').count();
        self.rest = rest;
        taken
    }

    pub fn take_while(&mut self, is_part: impl Fn(char) -> bool) -> &'a str {
        self.advance(self.rest.find(|it| !is_part(it)).unwrap_or(self.rest.len()))
    }

    /// The next character that is neither space nor comment.
    pub fn peek(&mut self) -> Option<char> {
        loop {
            self.take_while(char::is_whitespace);
            match self.rest.chars().next() {
                Some(';') => _ = self.take_while(|it| it != '\n'),
                next => return next,
            }
        }
    }

    pub fn skip(&mut self, mark: char) -> bool {
        (self.peek() == Some(mark)).then(|| self.advance(mark.len_utf8())).is_some()
    }

    pub fn expect(&mut self, mark: char) -> Parsed<()> {
        if self.skip(mark) { Ok(()) } else { Err(self.expected(&format!("`{mark}`"))) }
    }

    pub fn expected(&self, what: &str) -> String {
        match self.rest.lines().next() {
            Some(found) if !found.trim().is_empty() => {
                format!("expected {what}, found `{}`", quoted(found.trim()))
            }
            Some(_) => format!("expected {what} before the end of the line"),
            None => format!("expected {what}, but the file ends"),
        }
    }

    pub fn word(&mut self) -> &'a str {
        self.peek();
        self.take_while(|it| it.is_ascii_alphanumeric() || "_+-.".contains(it))
    }

    /// Counts one more thing that is kept.
    pub fn count(&mut self) -> Parsed<()> {
        self.values += 1;
        if self.values > MAX_VALUES { Err(format!("over {MAX_VALUES} values")) } else { Ok(()) }
    }

    pub fn value(&mut self, depth: usize) -> Parsed<Value> {
        if depth > MAX_DEPTH {
            return Err(format!("it is nested more than {MAX_DEPTH} deep"));
        }
        self.count()?;
        // Names and node paths are marked texts.
        if self.skip('&') || self.skip('^') || self.peek() == Some('"') {
            self.text().map(Value::Text)
        } else if self.skip('[') {
            self.items(']', |it| it.value(depth + 1)).map(Value::List)
        } else if self.skip('{') {
            let pair = |it: &mut Self| {
                let key = it.value(depth + 1)?;
                it.expect(':')?;
                Ok((key, it.value(depth + 1)?))
            };
            self.items('}', pair).map(Value::Map)
        } else {
            self.named(depth)
        }
    }

    fn named(&mut self, depth: usize) -> Parsed<Value> {
        let (before, word) = (self.rest, self.word());
        if let Some(number) = number(word) {
            return Ok(Value::Number(number));
        }
        match word {
            "null" | "nil" => return Ok(Value::Null),
            "true" | "false" => return Ok(Value::Flag(word == "true")),
            "Array" | "Dictionary" if self.skip('[') => {
                self.items(']', |it| it.item_type(depth + 1))?;
                self.expect('(')?;
                let value = self.value(depth + 1)?;
                return self.expect(')').map(|()| value);
            }
            _ => {}
        }
        let line = self.line;
        if !word.starts_with(char::is_alphabetic) || !self.skip('(') {
            (self.rest, self.line) = (before, line);
            return Err(self.expected("a value"));
        }
        let items = match self.peek() {
            _ if word == "Object" => self.items(')', |it| it.member(depth + 1))?,
            Some('"') => self.items(')', |it| it.value(depth + 1))?,
            _ => return Ok(Value::Numbers(word.to_owned(), self.items(')', Self::one_number)?)),
        };
        Ok(Value::Call(word.to_owned(), items))
    }

    fn one_number(&mut self) -> Parsed<f64> {
        let (before, word) = (self.rest, self.word());
        number(word).ok_or_else(|| {
            self.rest = before;
            self.expected("a number")
        })
    }

    /// A class's name, or the script that stands for one.
    fn item_type(&mut self, depth: usize) -> Parsed<()> {
        self.word();
        if self.skip('(') { self.items(')', |it| it.value(depth)).map(drop) } else { Ok(()) }
    }

    /// An object has its class, and then `"name": value` for each property.
    fn member(&mut self, depth: usize) -> Parsed<Value> {
        if self.peek() != Some('"') {
            return self.count().map(|()| Value::Text(self.word().to_owned()));
        }
        self.text()?;
        self.expect(':')?;
        self.value(depth)
    }

    fn items<T>(&mut self, end: char, item: impl Fn(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        let mut items = Vec::new();
        while !self.skip(end) {
            items.push(item(self)?);
            if !self.skip(',') && self.peek() != Some(end) {
                return Err(self.expected(&format!("`,` or `{end}`")));
            }
        }
        Ok(items)
    }

    pub fn text(&mut self) -> Parsed<String> {
        self.expect('"')?;
        let (line, mut text) = (self.line, String::new());
        loop {
            text += self.take_while(|it| it != '"' && it != '\\');
            let mut next = self.rest.chars();
            match (next.next(), next.next()) {
                (Some('"'), _) => return self.expect('"').map(|()| text),
                (Some(_), Some(escaped)) => {
                    self.advance(1 + escaped.len_utf8());
                    text.push(match escaped {
                        'n' => '\n',
                        't' => '\t',
                        other => other,
                    });
                }
                _ => {
                    self.line = line;
                    return Err("a text starts here, and has no closing `\"`".to_owned());
                }
            }
        }
    }
}

fn number(word: &str) -> Option<f64> {
    if word == "inf_neg" { Some(f64::NEG_INFINITY) } else { word.parse().ok() }
}
