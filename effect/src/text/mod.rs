//! Turns a text into the rows of ink that particles are born on.
//!
//! Only basic arithmetic on a font's whole numbers goes into it, so every platform gets the same rows.

mod fill;
mod font;
mod layout;

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use serde_json::Value;

pub use self::font::Font;
use crate::image::Silhouette;
use crate::json::{Node, Result};

/// The most characters in a text.
pub const MAX_CHARACTERS: usize = 128;
/// A silhouette's columns in the size of its font.
const UNITS: f64 = 1024.0;

/// One text in one font.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Lettering {
    /// It spans the ink and no more.
    pub(crate) silhouette: Silhouette,
    /// In the width of its columns.
    height: u32,
    /// What no font has.
    pub(crate) missing: BTreeSet<char>,
}

impl Lettering {
    /// In a font, and in the default ones where that has no glyph.
    pub(crate) fn of(text: &str, font: Option<&Font>) -> Lettering {
        let (edges, missing) =
            layout::outline(text, &Vec::from_iter(font.into_iter().chain(Font::defaults())));
        let (silhouette, height) = fill::fill(&edges);
        Lettering { silhouette, height, missing }
    }

    /// Its width and its height, where the size of its font is 1.
    pub(crate) fn size(&self) -> [f64; 2] {
        [self.silhouette.columns, self.height].map(|it| f64::from(it) / UNITS)
    }
}

/// A string, or a number such as a score.
pub(crate) fn read(node: &Node) -> Result<String> {
    let text = match node.value() {
        Value::Number(number) => number.as_f64().unwrap_or_default().to_string(),
        _ => node.text()?.to_owned(),
    };
    match text.chars().count() {
        ..=MAX_CHARACTERS => Ok(text),
        count => {
            Err(node
                .error(format!("it has {count} characters, and a text may have {MAX_CHARACTERS}")))
        }
    }
}

pub(crate) fn warning(missing: &BTreeSet<char>) -> Option<String> {
    let all = Vec::from_iter(missing.iter().map(|&it| format!("{it:?} (U+{:04X})", u32::from(it))));
    (!all.is_empty())
        .then(|| format!("left out of the text, since no font has a glyph: {}", all.join(", ")))
}
