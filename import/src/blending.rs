//! OpenGL's blend factors, as blend modes.

use crate::Result;
use crate::fields::{Fields, parse_number};

const ZERO: u32 = 0;
const ONE: u32 = 1;
const SOURCE_COLOR: u32 = 768;
const ONE_MINUS_SOURCE_COLOR: u32 = 769;
const SOURCE_ALPHA: u32 = 770;
const ONE_MINUS_SOURCE_ALPHA: u32 = 771;
const DESTINATION_ALPHA: u32 = 772;
const ONE_MINUS_DESTINATION_ALPHA: u32 = 773;
const DESTINATION_COLOR: u32 = 774;
const ONE_MINUS_DESTINATION_COLOR: u32 = 775;

/// The names of 768 and those after it, as one dialect writes them.
#[rustfmt::skip]
const NAMES: [&str; 8] = [
    "SOURCE_COLOR", "ONE_MINUS_SOURCE_COLOR", "SOURCE_ALPHA", "ONE_MINUS_SOURCE_ALPHA",
    "DESTINATION_ALPHA", "ONE_MINUS_DESTINATION_ALPHA", "DESTINATION_COLOR", "ONE_MINUS_DESTINATION_COLOR",
];

/// The mode for `blendFuncSource` and `blendFuncDestination`, on an opaque screen.
pub(crate) fn read(fields: &mut Fields) -> Result<&'static str> {
    let source = factor(fields, "blendFuncSource")?.unwrap_or(ONE);
    let destination = factor(fields, "blendFuncDestination")?.unwrap_or(ONE_MINUS_SOURCE_ALPHA);
    let opaque = |factor| match factor {
        DESTINATION_ALPHA => ONE,
        ONE_MINUS_DESTINATION_ALPHA => ZERO,
        other => other,
    };
    Ok(match (opaque(source), opaque(destination)) {
        // The runtimes multiply the tint by its alpha for this one pair.
        (ONE, ONE_MINUS_SOURCE_ALPHA) if source == ONE => "alpha",
        (ONE, ONE_MINUS_SOURCE_ALPHA) => "premultiplied",
        (SOURCE_ALPHA, ONE_MINUS_SOURCE_ALPHA) => "alpha",
        (SOURCE_ALPHA, ONE) => "add",
        (ONE, ONE) => "add_color",
        (DESTINATION_COLOR, ZERO | ONE_MINUS_SOURCE_ALPHA) | (ZERO, SOURCE_COLOR) => "multiply",
        (ONE, ONE_MINUS_SOURCE_COLOR) | (ONE_MINUS_DESTINATION_COLOR, ONE) => "screen",
        (_, kept) => {
            let nearest = if [ONE, DESTINATION_COLOR].contains(&kept) { "add" } else { "alpha" };
            fields.warn(
                "blendFuncSource",
                format_args!(
                    "{source} with blendFuncDestination {destination} is drawn as \"{nearest}\""
                ),
            );
            nearest
        }
    })
}

fn factor(fields: &mut Fields, key: &str) -> Result<Option<u32>> {
    let Some(value) = fields.take(key) else { return Ok(None) };
    let text = value.as_str().map_or_else(|| value.to_string(), |text| text.trim().to_uppercase());
    let mut named = (SOURCE_COLOR..).zip(NAMES).chain([(ZERO, "ZERO"), (ONE, "ONE")]);
    let found = parse_number(&text)
        .map(|number| number as u32)
        .or(named.find(|it| it.1 == text).map(|it| it.0));
    found.map(Some).ok_or_else(|| {
        fields.error(key, "expected an OpenGL blend factor, such as 770 or SOURCE_ALPHA")
    })
}
