//! The lines of a libGDX `.p` file: emitters, each of blocks, each of labelled values.

use serde_json::{Map, Value};

use crate::fields::{Fields, Warnings, quoted};
use crate::{Error, Result};

const MAX_EMITTERS: usize = 32;
const MAX_LINES: usize = 100_000;

pub(super) struct Emitter {
    pub name: String,
    /// Each block is an object of texts.
    pub blocks: Fields,
    pub images: Vec<String>,
}

/// An emitter begins with the line before its `- Delay -`, which is its name.
pub(super) fn read(text: &str, warnings: &Warnings) -> Result<Vec<Emitter>> {
    let text = text.replace("\r\n", "\n");
    let lines: Vec<_> =
        text.split(['\n', '\r']).map(str::trim).enumerate().take(MAX_LINES + 1).collect();
    let starts: Vec<_> = lines
        .iter()
        .filter(|it| header(it.1).is_some_and(|name| name.eq_ignore_ascii_case("delay")))
        .map(|it| it.0)
        .collect();
    if starts.len() > MAX_EMITTERS || lines.len() > MAX_LINES {
        return Err(Error(format!("it may have {MAX_EMITTERS} emitters and {MAX_LINES} lines")));
    }
    let ends = starts.iter().skip(1).map(|next| next - 1).chain([lines.len()]);
    let emitter = |(&start, end): (&usize, usize)| {
        let name = start.checked_sub(1).map_or("", |line| lines[line].1);
        emitter(name, &lines[start..end], warnings)
    };
    let emitters = starts.iter().zip(ends).map(emitter).collect::<Result<Vec<_>>>()?;
    if emitters.is_empty() {
        Err(Error("it has no line \"- Delay -\"".to_owned()))
    } else {
        Ok(emitters)
    }
}

fn header(line: &str) -> Option<&str> {
    Some(line.strip_prefix('-')?.strip_suffix('-')?.trim())
}

fn emitter(name: &str, lines: &[(usize, &str)], warnings: &Warnings) -> Result<Emitter> {
    let (mut blocks, mut images, mut block) = (Map::new(), Vec::new(), "");
    for &(index, line) in lines.iter().filter(|it| !it.1.is_empty()) {
        match (header(line), line.split_once(':')) {
            _ if block.to_lowercase().starts_with("image path") => images.push(line.to_owned()),
            (Some(next), _) => block = next,
            (_, Some((label, value))) => {
                blocks.entry(block).or_insert(Value::Null)[label.trim()] = value.trim().into()
            }
            _ => {
                return Err(Error(format!(
                    "line {}: expected \"label: value\", found {:?}",
                    index + 1,
                    quoted(line)
                )));
            }
        }
    }
    let blocks = Fields::root(Map::new().into(), warnings)?.below(&quoted(name), blocks.into())?;
    match ["Duration", "Count", "Emission", "Life", "Options"]
        .into_iter()
        .find(|it| !blocks.has(it))
    {
        Some(missing) => Err(blocks.error(missing, "this block is missing; is the file cut off?")),
        None => Ok(Emitter { name: name.to_owned(), blocks, images }),
    }
}
