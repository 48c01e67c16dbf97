//! Where something is over time.

use std::array;
use std::ops::RangeInclusive;

use serde::{Deserialize, Serialize};

use crate::{Position, Tick};

/// A change of place, forward from its tick.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Key {
    /// The first tick that it changes.
    pub tick: Tick,
    /// Over how many ticks it arrives, leaving a trail. Zero is a jump.
    pub glide: u32,
    /// Where it ends.
    pub to: Position,
}

/// A place and the keys that move it.
///
/// On the wire it is `{"start", "keys"}`, each key `[ticks, glide, x, y, z]` with the tick and
/// the place as differences from the key before.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(from = "WireTrack", into = "WireTrack")]
pub struct Track {
    start: Position,
    legs: Vec<Leg>,
}

/// A key with the place that it leaves, which may be partway along the key before.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Leg {
    from: Position,
    key: Key,
}

impl Track {
    /// A track that stays in one place.
    pub fn still(start: Position) -> Track {
        Track { start, legs: Vec::new() }
    }

    /// The place at a tick.
    pub fn at(&self, tick: Tick) -> Position {
        let Some(Leg { from, key }) = self.leg(tick) else { return self.start };
        let done = i128::from(tick - key.tick) + 1;
        if done >= key.glide.into() {
            return key.to;
        }
        Position(array::from_fn(|axis| {
            let (from, to) = (i128::from(from.0[axis]), i128::from(key.to.0[axis]));
            (from + (to - from) * done / i128::from(key.glide)) as i64
        }))
    }

    /// Whether it reached its place at this tick without passing through those between.
    pub fn jumps_at(&self, tick: Tick) -> bool {
        self.leg(tick).is_some_and(|leg| leg.key.tick == tick && leg.key.glide == 0)
    }

    /// Where it comes to rest.
    pub fn destination(&self) -> Position {
        self.legs.last().map_or(self.start, |leg| leg.key.to)
    }

    /// The ticks outside which it rests, or nothing if it never moves.
    pub fn motion(&self) -> Option<RangeInclusive<Tick>> {
        let (first, last) = (self.legs.first()?.key, self.legs.last()?.key);
        Some(first.tick - 1..=last.tick + i64::from(last.glide.max(1)))
    }

    /// Adds a key, in place of any at or after its tick.
    pub fn push(&mut self, key: Key) {
        self.legs.truncate(self.legs.partition_point(|leg| leg.key.tick < key.tick));
        self.legs.push(Leg { from: self.at(key.tick - 1), key });
    }

    pub(crate) fn shift(&mut self, ticks: i64) {
        self.legs.iter_mut().for_each(|leg| leg.key.tick = leg.key.tick.shifted(ticks));
    }

    /// Drops the keys that no tick from `tick` on depends on.
    pub(crate) fn trim(&mut self, tick: Tick) {
        let begun = self.legs.partition_point(|leg| leg.key.tick < tick);
        let Some(last) = begun.checked_sub(1) else { return };
        let Leg { from, key } = self.legs[last];
        let has_arrived = key.tick + i64::from(key.glide) < tick;
        self.start = if has_arrived { key.to } else { from };
        self.legs.drain(..if has_arrived { begun } else { last });
    }

    fn leg(&self, tick: Tick) -> Option<Leg> {
        let begun = self.legs.partition_point(|leg| leg.key.tick <= tick);
        Some(self.legs[begun.checked_sub(1)?])
    }
}

#[derive(Serialize, Deserialize)]
struct WireTrack {
    start: Position,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    keys: Vec<(i64, u32, i64, i64, i64)>,
}

impl From<WireTrack> for Track {
    fn from(wire: WireTrack) -> Track {
        let mut track = Track::still(wire.start);
        let (mut tick, mut to) = (Tick(0), wire.start);
        for (ticks, glide, x, y, z) in wire.keys {
            tick = tick + ticks;
            to = Position(array::from_fn(|axis| to.0[axis].wrapping_add([x, y, z][axis])));
            track.push(Key { tick, glide, to });
        }
        track
    }
}

impl From<Track> for WireTrack {
    fn from(track: Track) -> WireTrack {
        let mut previous = Key { tick: Tick(0), glide: 0, to: track.start };
        let encode = |Leg { key, .. }: &Leg| {
            let before = std::mem::replace(&mut previous, *key);
            let [x, y, z] = array::from_fn(|axis| key.to.0[axis].wrapping_sub(before.to.0[axis]));
            (key.tick - before.tick, key.glide, x, y, z)
        };
        WireTrack { start: track.start, keys: track.legs.iter().map(encode).collect() }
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
            }
            assert_eq!(trimmed.motion().is_none(), cut > 41);
        }
    }
}
