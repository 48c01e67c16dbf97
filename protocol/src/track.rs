//! What something is over time: its place, its rotation or another few integers.

use std::ops::RangeInclusive;

use serde::{Deserialize, Serialize};

use crate::{Position, Tick, is_default};

/// A track's distance wraps within this, so that JavaScript can hold it.
pub const ODOMETER_MASK: i64 = (1 << 52) - 1;

/// A value that glides by moving each of its numbers evenly.
pub trait Glides: Copy + Default + PartialEq {
    /// Whether its numbers are rounded down on the way, which keeps any two in order. Otherwise they are
    /// rounded toward their start.
    const ROUNDS_DOWN: bool = false;

    /// Its numbers.
    fn numbers(&mut self) -> &mut [i64];

    /// How far it is to another, for the kinds that have a distance.
    fn distance(self, _: Self) -> i64 {
        0
    }
}

impl Glides for Position {
    fn numbers(&mut self) -> &mut [i64] {
        &mut self.0
    }

    fn distance(self, other: Position) -> i64 {
        let square = |axis: usize| u128::from(self.0[axis].abs_diff(other.0[axis])).pow(2);
        (0..3).map(square).fold(0, u128::saturating_add).isqrt() as i64 & ODOMETER_MASK
    }
}

/// The ticks outside which several things all rest.
pub(crate) fn hull(
    motions: impl IntoIterator<Item = Option<RangeInclusive<Tick>>>,
) -> Option<RangeInclusive<Tick>> {
    motions.into_iter().flatten().reduce(|a, b| *a.start().min(b.start())..=*a.end().max(b.end()))
}

fn combine<V: Glides>(mut a: V, mut b: V, operation: impl Fn(i64, i64) -> i64) -> V {
    a.numbers().iter_mut().zip(b.numbers()).for_each(|(a, b)| *a = operation(*a, *b));
    a
}

/// A change, forward from its tick.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Key<V = Position> {
    /// The first tick that it changes.
    pub tick: Tick,
    /// Over how many ticks it arrives, leaving a trail. Zero is a jump.
    pub glide: u32,
    /// Where it ends.
    pub to: V,
}

/// A value and the keys that change it.
///
/// On the wire it is `{"start", "travelled", "keys"}`, each key `[ticks, glide, numbers...]` with
/// the tick and the numbers as differences from the key before.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(from = "WireTrack<V>", into = "WireTrack<V>")]
#[serde(bound(serialize = "V: Glides + Serialize", deserialize = "V: Glides + Deserialize<'de>"))]
pub struct Track<V = Position> {
    start: V,
    /// The distance that keys which have been trimmed away covered.
    travelled: i64,
    legs: Vec<Leg<V>>,
}

/// A key with the value that it leaves, which may be partway along the key before.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Leg<V> {
    from: V,
    travelled: i64,
    key: Key<V>,
}

impl<V: Glides> Leg<V> {
    /// The part of a change that its glide has made by a tick.
    fn part(&self, change: i128, tick: Tick) -> i128 {
        let (done, glide) = (i128::from(tick - self.key.tick) + 1, self.key.glide.into());
        match done >= glide {
            true => change,
            false if V::ROUNDS_DOWN => (change * done).div_euclid(glide),
            false => change * done / glide,
        }
    }
}

impl<V: Glides> Track<V> {
    /// A track that keeps one value.
    pub fn still(start: V) -> Track<V> {
        Track { start, travelled: 0, legs: Vec::new() }
    }

    /// The value at a tick.
    pub fn at(&self, tick: Tick) -> V {
        let Some(leg) = self.leg(tick) else { return self.start };
        combine(leg.from, leg.key.to, |from, to| {
            (i128::from(from) + leg.part(i128::from(to) - i128::from(from), tick)) as i64
        })
    }

    /// The distance that it has glided by a tick, within [`ODOMETER_MASK`]. A jump adds none.
    pub fn travelled(&self, tick: Tick) -> i64 {
        let Some(leg) = self.leg(tick) else { return self.travelled };
        let length = if leg.key.glide == 0 { 0 } else { leg.from.distance(leg.key.to) };
        leg.travelled.wrapping_add(leg.part(length.into(), tick) as i64) & ODOMETER_MASK
    }

    /// Whether it reached its value at this tick without passing through those between.
    pub fn jumps_at(&self, tick: Tick) -> bool {
        self.leg(tick).is_some_and(|leg| leg.key.tick == tick && leg.key.glide == 0)
    }

    /// The tick of its last key before `tick`.
    pub fn last_key_before(&self, tick: Tick) -> Option<Tick> {
        self.leg(tick - 1).map(|leg| leg.key.tick)
    }

    /// Where it comes to rest.
    pub fn destination(&self) -> V {
        self.legs.last().map_or(self.start, |leg| leg.key.to)
    }

    /// Its start, and the end of each key before `until`. It stays within their hull till then.
    pub fn corners(&self, until: Tick) -> impl Iterator<Item = V> {
        let begun = self.legs.iter().take_while(move |leg| leg.key.tick < until);
        [self.start].into_iter().chain(begun.map(|leg| leg.key.to))
    }

    /// Values within whose hull it stays from a tick on.
    pub fn corners_from(&self, tick: Tick) -> impl Iterator<Item = V> {
        let begun = self.legs.partition_point(|leg| leg.key.tick <= tick);
        let later = self.legs[begun.saturating_sub(1)..].iter().map(|leg| leg.key.to);
        [self.at(tick)].into_iter().chain(later)
    }

    /// How many of its keys are at or after a tick.
    pub fn keys_from(&self, tick: Tick) -> usize {
        self.legs.len() - self.legs.partition_point(|leg| leg.key.tick < tick)
    }

    /// The ticks outside which it rests, or nothing if it never moves.
    pub fn motion(&self) -> Option<RangeInclusive<Tick>> {
        let (first, last) = (self.legs.first()?.key, self.legs.last()?.key);
        Some(first.tick - 1..=last.tick + i64::from(last.glide.max(1)))
    }

    /// Adds a key, in place of any at or after its tick.
    pub fn push(&mut self, key: Key<V>) {
        self.legs.truncate(self.legs.partition_point(|leg| leg.key.tick < key.tick));
        let before = key.tick - 1;
        self.legs.push(Leg { from: self.at(before), travelled: self.travelled(before), key });
    }

    /// A track that has the same values from a tick on, and at most one key.
    pub fn onward(&self, tick: Tick) -> Track<V> {
        match self.legs.last().filter(|it| it.key.tick + i64::from(it.key.glide) > tick) {
            Some(&leg) => {
                Track { legs: vec![Leg { travelled: 0, ..leg }], ..Track::still(leg.from) }
            }
            None => Track::still(self.destination()),
        }
    }

    pub(crate) fn shift(&mut self, ticks: i64) {
        self.legs.iter_mut().for_each(|leg| leg.key.tick = leg.key.tick.shifted(ticks));
    }

    /// Drops the keys that no tick from `tick` on depends on.
    pub(crate) fn trim(&mut self, tick: Tick) {
        let begun = self.legs.partition_point(|leg| leg.key.tick < tick);
        let Some(last) = begun.checked_sub(1) else { return };
        let Leg { from, travelled, key } = self.legs[last];
        let has_arrived = key.tick + i64::from(key.glide) < tick;
        (self.start, self.travelled) =
            if has_arrived { (key.to, self.travelled(tick - 1)) } else { (from, travelled) };
        self.legs.drain(..if has_arrived { begun } else { last });
    }

    fn leg(&self, tick: Tick) -> Option<&Leg<V>> {
        let begun = self.legs.partition_point(|leg| leg.key.tick <= tick);
        Some(&self.legs[begun.checked_sub(1)?])
    }
}

#[derive(Serialize, Deserialize)]
struct WireTrack<V> {
    start: V,
    #[serde(default, skip_serializing_if = "is_default")]
    travelled: i64,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    keys: Vec<Vec<i64>>,
}

impl<V: Glides> From<WireTrack<V>> for Track<V> {
    fn from(wire: WireTrack<V>) -> Track<V> {
        let mut track = Track { travelled: wire.travelled, ..Track::still(wire.start) };
        let (mut tick, mut to) = (Tick(0), wire.start);
        for key in &wire.keys {
            let [ticks, glide, ref changes @ ..] = key[..] else { continue };
            tick = tick + ticks;
            to.numbers().iter_mut().zip(changes).for_each(|(it, by)| *it = it.wrapping_add(*by));
            track.push(Key { tick, glide: glide as u32, to });
        }
        track
    }
}

impl<V: Glides> From<Track<V>> for WireTrack<V> {
    fn from(Track { start, travelled, legs }: Track<V>) -> WireTrack<V> {
        let mut previous = Key { tick: Tick(0), glide: 0, to: start };
        let encode = |Leg { key, .. }: &Leg<V>| {
            let before = std::mem::replace(&mut previous, *key);
            let mut changes = combine(key.to, before.to, i64::wrapping_sub);
            [&[key.tick - before.tick, key.glide.into()], &*changes.numbers()].concat()
        };
        WireTrack { start, travelled, keys: legs.iter().map(encode).collect() }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn winding() -> Track {
        let mut track = Track::default();
        for (tick, glide, x) in [(10, 4, 400), (12, 10, -800), (30, 0, 7), (30, 0, 50), (40, 1, 9)]
        {
            track.push(Key { tick: Tick(tick), glide, to: Position([x, 0, 0]) });
        }
        track
    }

    #[test]
    fn a_key_leaves_from_wherever_the_one_before_had_reached() {
        let xs = [9, 10, 11, 12, 21, 29, 30, 40].map(|tick| winding().at(Tick(tick)).0[0]);
        assert_eq!(xs, [0, 100, 200, 100, -800, -800, 50, 9]);
        assert_eq!(winding().travelled(Tick(40)), 200 + 1000 + 41);
        assert!(winding().jumps_at(Tick(30)) && !winding().jumps_at(Tick(40)));
    }

    #[test]
    fn trimming_and_the_wire_change_no_later_tick() {
        for cut in 0..50 {
            let mut trimmed = winding();
            trimmed.trim(Tick(cut));
            let json = serde_json::to_string(&trimmed).unwrap();
            let received: Track = serde_json::from_str(&json).unwrap();
            for tick in (cut..60).map(Tick) {
                assert_eq!(received.at(tick), winding().at(tick), "cut {cut}, tick {tick}");
                assert_eq!(received.jumps_at(tick), winding().jumps_at(tick));
                assert_eq!(received.travelled(tick), winding().travelled(tick));
            }
            assert_eq!(trimmed.motion().is_none(), cut > 41);
        }
    }
}
