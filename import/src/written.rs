//! Writes numbers, ranges, colours and curves as an effect has them.

use serde_json::{Value, json};
use sparkcast_protocol::{Layer, TICKS_PER_SECOND};

use crate::fields::Warnings;

pub(crate) const TICK: f64 = 1.0 / TICKS_PER_SECOND as f64;
pub(crate) const LONGEST_LIFE: f64 = Layer::MAX_LIFE as f64 * TICK;
// These limits repeat those of the crate `effect`, which refuses a definition that passes them.
pub(crate) const MAX_LAYERS: usize = 32;
pub(crate) const MAX_KEYS: usize = 128;
pub(crate) const MAX_FRAMES_A_SIDE: u32 = 64;
/// The entries in each of `on_death`, `on_collision` and `on_path`.
pub(crate) const MAX_CHILD_ENTRIES: usize = 8;
/// The births a second of an entry in `on_path`.
pub(crate) const MIN_PATH_RATE: f64 = 0.01;
pub(crate) const MAX_PATH_RATE: f64 = 6000.0;

/// The ends of a uniform draw, the lower first.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Span(pub f64, pub f64);

impl Span {
    pub fn between([a, b]: [f64; 2]) -> Span {
        Span(a.min(b), a.max(b))
    }

    pub fn exactly(value: f64) -> Span {
        Span(value, value)
    }

    pub fn around([middle, variance]: [f64; 2]) -> Span {
        Span::between([middle - variance, middle + variance])
    }

    pub fn times(self, factor: f64) -> Span {
        Span::between([self.0 * factor, self.1 * factor])
    }

    pub fn plus(self, other: Span) -> Span {
        Span(self.0 + other.0, self.1 + other.1)
    }

    pub fn within(self, least: f64, most: f64) -> Span {
        Span(self.0.clamp(least, most), self.1.clamp(least, most))
    }

    pub fn middle(self) -> f64 {
        self.0.midpoint(self.1)
    }

    pub fn width(self) -> f64 {
        self.1 - self.0
    }

    pub fn is_zero(self) -> bool {
        self == Span::default()
    }

    /// The same directions, within a turn of 0.
    pub fn as_heading(self) -> Span {
        match self.width() {
            360.0.. => Span(0.0, 360.0),
            _ => self.plus(Span::exactly(-360.0 * (self.middle() / 360.0).trunc())),
        }
    }

    /// Seconds that an effect's particle can live. Those that die at once are for the emission to leave out.
    pub fn as_life(self, key: &str, warnings: &Warnings) -> Span {
        if self.1 > LONGEST_LIFE {
            warnings.add(key, format_args!("a life is cut to {LONGEST_LIFE} s"));
        }
        Span(self.0.min(LONGEST_LIFE), self.1.min(LONGEST_LIFE))
    }
}

impl From<Span> for Value {
    fn from(Span(low, high): Span) -> Value {
        if rounded(low) == rounded(high) { json!(low) } else { json!([low, high]) }
    }
}

/// A JSON object of any values that convert.
macro_rules! object {
    ($($key:literal: $value:expr),* $(,)?) => {
        serde_json::Value::from_iter([$(($key, serde_json::Value::from($value))),*])
    };
}
pub(crate) use object;

/// Red, green, blue and alpha from 0 to 1.
pub(crate) fn color(channels: [f64; 4]) -> Value {
    let [red, green, blue, alpha] = channels.map(|it| (it.clamp(0.0, 1.0) * 255.0).round() as u8);
    let alpha = if alpha == 255 { String::new() } else { format!("{alpha:02x}") };
    format!("#{red:02x}{green:02x}{blue:02x}{alpha}").into()
}

/// The shortest way to write a curve through keys, whose times are put in order.
pub(crate) fn curve(keys: impl IntoIterator<Item = (f64, Value)>, is_stepped: bool) -> Value {
    let keys = in_order(keys);
    let mut curve = match &keys[..] {
        [] => return Value::Null,
        [(_, only), rest @ ..] if rest.iter().all(|it| it.1 == *only) => return only.clone(),
        [(0.0, from), (1.0, to)] => json!({ "from": from, "to": to }),
        _ => json!({ "keys": keys }),
    };
    if is_stepped {
        curve["ease"] = json!("step");
    }
    curve
}

/// From 0 to 1, never going back, and no more than a curve may have.
pub(crate) fn in_order<T: Clone>(keys: impl IntoIterator<Item = (f64, T)>) -> Vec<(f64, T)> {
    let mut latest = 0.0;
    let ordered = |(at, value): (f64, T)| {
        latest = at.clamp(latest, 1.0);
        (latest, value)
    };
    let keys: Vec<_> = keys.into_iter().map(ordered).collect();
    let count = keys.len().min(MAX_KEYS);
    (0..count).map(|index| keys[index * (keys.len() - 1) / (count - 1).max(1)].clone()).collect()
}

/// The number at a time, on straight lines through keys that are in order. It holds its ends.
pub(crate) fn value_at(keys: &[(f64, f64)], at: f64) -> f64 {
    let next = keys.partition_point(|key| key.0 <= at);
    match (keys.get(next.wrapping_sub(1)), keys.get(next)) {
        (Some(from), Some(to)) => from.1 + (to.1 - from.1) * (at - from.0) / (to.0 - from.0),
        (before, after) => before.or(after).map_or(0.0, |key| key.1),
    }
}

/// From one draw at birth to another at death.
pub(crate) fn independent(from: Span, to: Span) -> Value {
    match from.width() > 0.0 && to.width() > 0.0 {
        true => object! { "from": from, "to": to, "independent": true },
        false => curve([(0.0, from.into()), (1.0, to.into())], false),
    }
}

/// To six significant digits, which also drops what single precision left in the file.
fn rounded(number: f64) -> f64 {
    format!("{number:.5e}").parse().unwrap_or(number)
}

/// Rounds every number, and drops the fields that are `null` or an empty list.
pub(crate) fn tidy(value: &mut Value) {
    match value {
        Value::Number(number) if number.is_f64() => {
            let number = rounded(number.as_f64().unwrap_or_default());
            let number = if number.abs() < 1e-12 { 0.0 } else { number };
            *value = if number.fract() == 0.0 && number.abs() < 1e15 {
                json!(number as i64)
            } else {
                json!(number)
            };
        }
        Value::Array(items) => items.iter_mut().for_each(tidy),
        Value::Object(fields) => {
            fields.retain(|_, field| {
                !field.is_null() && field.as_array().is_none_or(|it| !it.is_empty())
            });
            fields.values_mut().for_each(tidy);
        }
        _ => {}
    }
}
