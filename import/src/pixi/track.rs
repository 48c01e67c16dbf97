//! Pixi's values over the life.

use std::array;

use serde_json::Value;

use crate::Result;
use crate::fields::Fields;
use crate::written::{self, in_order, value_at};

/// The straight pieces that an eased track is cut into.
const PIECES: u32 = 24;

/// Equal spans of the life, each a quadratic Bézier curve: its start, its control and its end.
#[derive(Clone, Default)]
pub(super) struct Ease(Vec<[f64; 3]>);

pub(super) struct Track<const N: usize> {
    /// Each channel's keys, at the same times.
    channels: [Vec<(f64, f64)>; N],
    is_stepped: bool,
    ease: Ease,
}

pub(super) trait Reading<const N: usize> {
    fn value(fields: &mut Fields, key: &str) -> Result<[f64; N]>;
}

impl Reading<1> for Track<1> {
    fn value(fields: &mut Fields, key: &str) -> Result<[f64; 1]> {
        fields.numbers([key])
    }
}

/// Six hex digits, after `#` or `0x` or nothing. Two more before them are an alpha that is not used.
impl Reading<3> for Track<3> {
    fn value(fields: &mut Fields, key: &str) -> Result<[f64; 3]> {
        let text = fields.text(key)?.unwrap_or_else(|| "ffffff".to_owned()).to_lowercase();
        let digits = text.trim_start_matches('#').trim_start_matches("0x");
        let number =
            u32::from_str_radix(digits, 16).ok().filter(|_| [6, 8].contains(&digits.len()));
        let [_, channels @ ..] =
            number.ok_or_else(|| fields.error(key, "expected six hex digits"))?.to_be_bytes();
        Ok(channels.map(|byte| f64::from(byte) / 255.0))
    }
}

impl Ease {
    pub fn read(fields: &mut Fields) -> Result<Ease> {
        fields
            .objects("ease")?
            .iter_mut()
            .map(|span| span.numbers(["s", "cp", "e"]))
            .collect::<Result<_>>()
            .map(Ease)
    }

    fn at(&self, time: f64) -> f64 {
        let place = time.clamp(0.0, 1.0) * self.0.len() as f64;
        let index = (place as usize).min(self.0.len().saturating_sub(1));
        let (Some([start, control, end]), t) = (self.0.get(index), place - index as f64) else {
            return time;
        };
        start + t * (2.0 * (1.0 - t) * (control - start) + t * (end - start))
    }
}

impl<const N: usize> Track<N> {
    pub fn through(keys: Vec<(f64, [f64; N])>) -> Track<N> {
        let keys = in_order(keys);
        let channels = array::from_fn(|channel| {
            keys.iter().map(|(at, value)| (*at, value[channel])).collect()
        });
        Track { channels, is_stepped: false, ease: Ease::default() }
    }

    /// `{start, end}` or `{list}`, unless it has neither or an empty list.
    pub fn read(fields: &mut Fields) -> Result<Option<Track<N>>>
    where
        Self: Reading<N>,
    {
        let mut keys = Vec::new();
        if fields.has("start") {
            keys.push((0.0, Self::value(fields, "start")?));
            keys.extend(
                fields
                    .has("end")
                    .then(|| Self::value(fields, "end"))
                    .transpose()?
                    .map(|end| (1.0, end)),
            );
        }
        for mut key in fields.objects("list")? {
            keys.push((key.number("time")?, Self::value(&mut key, "value")?));
        }
        // Two keys that span the life are always blended.
        let is_stepped =
            fields.flag("isStepped")? && keys.get(1).is_some_and(|second| second.0 < 1.0);
        let ease = Ease::read(fields)?;
        Ok((!keys.is_empty()).then(|| Track { is_stepped, ease, ..Track::through(keys) }))
    }

    /// At a share of the life, which the emitter's own ease comes before.
    pub fn at(&self, emitter_ease: &Ease, time: f64) -> [f64; N] {
        let (time, keys) = (self.ease.at(emitter_ease.at(time)), &self.channels[0]);
        let held = || keys[keys.partition_point(|key| key.0 <= time).saturating_sub(1)].0;
        let time = if self.is_stepped { held() } else { time };
        self.channels.each_ref().map(|keys| value_at(keys, time))
    }

    pub fn curve(&self, emitter_ease: &Ease, write: impl Fn([f64; N]) -> Value) -> Value {
        if emitter_ease.0.is_empty() && self.ease.0.is_empty() {
            let key = |(index, &(at, _)): (usize, _)| {
                (at, write(self.channels.each_ref().map(|keys| keys[index].1)))
            };
            return written::curve(self.channels[0].iter().enumerate().map(key), self.is_stepped);
        }
        let times = (0..=PIECES).map(|piece| f64::from(piece) / f64::from(PIECES));
        written::curve(
            times.map(|time| (time, write(self.at(emitter_ease, time)))),
            self.is_stepped,
        )
    }
}

impl Track<1> {
    /// The same, with a key wherever it passes 0, so that it can be cut off there key by key.
    pub fn with_zero_crossings(&self) -> Track<1> {
        let mut keys = Vec::<(f64, f64)>::new();
        for &(end, to) in &self.channels[0] {
            if let Some(&(start, from)) =
                keys.last().filter(|last| last.1 * to < 0.0 && !self.is_stepped)
            {
                keys.push((start + (end - start) * from / (from - to), 0.0));
            }
            keys.push((end, to));
        }
        Track { channels: [keys], is_stepped: self.is_stepped, ease: self.ease.clone() }
    }
}
