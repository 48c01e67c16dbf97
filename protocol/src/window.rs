//! The stretches of time in which an emitter makes particles.

use std::ops::{Deref, Range};

use serde::{Deserialize, Serialize};

use crate::{Position, Seed, Tick, is_default};

/// A stretch of ticks in which an emitter is awake.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Window {
    /// The first awake tick.
    pub from: Tick,
    /// The first tick that is not awake, or [`Tick::NEVER`].
    pub until: Tick,
    /// The source of its particles' randomness.
    pub seed: Seed,
    /// How many of its ticks had passed before `from`: not zero where it continues after a pause.
    pub elapsed: i64,
    /// How many more it would have had if it had not been cut short. Zero if it was endless.
    pub unspent: i64,
}

impl Window {
    /// Those of `ticks` that are awake.
    pub fn overlap(&self, ticks: &Range<Tick>) -> Range<Tick> {
        ticks.start.max(self.from)..ticks.end.min(self.until)
    }

    /// Which of the window's own ticks this is, counted from 0.
    pub fn own_tick(&self, tick: Tick) -> u64 {
        (tick - self.from).saturating_add(self.elapsed).max(0) as u64
    }

    /// How many ticks it has in all, if nothing interrupts it.
    pub fn full_length(&self) -> u64 {
        self.own_tick(self.until).saturating_add_signed(self.unspent)
    }
}

/// An emitter's windows, in order and without overlap.
///
/// On the wire each is `[from - the previous from, length or 0 if endless, seed, elapsed]`, and
/// then `unspent` unless that is zero.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(from = "Vec<WireWindow>", into = "Vec<WireWindow>")]
pub struct Windows(pub Vec<Window>);

#[derive(Serialize, Deserialize)]
struct WireWindow(i64, i64, Seed, i64, #[serde(default, skip_serializing_if = "is_default")] i64);

impl Windows {
    /// The windows that share a tick with `ticks`.
    pub fn during(&self, ticks: &Range<Tick>) -> impl Iterator<Item = &Window> + use<'_> {
        let (first, end) = (self.partition_point(|window| window.until <= ticks.start), ticks.end);
        self[first..].iter().take_while(move |window| window.from < end)
    }

    /// Voids everything from `tick` on.
    pub(crate) fn cut(&mut self, tick: Tick) {
        self.0.truncate(self.partition_point(|window| window.from < tick));
        if let Some(last) = self.0.last_mut().filter(|last| last.until > tick) {
            last.unspent += if last.until < Tick::NEVER { last.until - tick } else { 0 };
            last.until = tick;
        }
    }

    /// Drops the windows that are over by `tick`.
    pub(crate) fn trim(&mut self, tick: Tick) {
        self.0.drain(..self.partition_point(|window| window.until <= tick));
    }
}

impl Deref for Windows {
    type Target = [Window];
    fn deref(&self) -> &[Window] {
        &self.0
    }
}

impl From<Vec<WireWindow>> for Windows {
    fn from(wire: Vec<WireWindow>) -> Windows {
        let mut from = Tick(0);
        let decode = |WireWindow(gap, length, seed, elapsed, unspent)| {
            from = from + gap;
            let until = if length == 0 { Tick::NEVER } else { from + length };
            Window { from, until, seed, elapsed, unspent }
        };
        Windows(wire.into_iter().map(decode).collect())
    }
}

impl From<Windows> for Vec<WireWindow> {
    fn from(windows: Windows) -> Vec<WireWindow> {
        let mut previous = Tick(0);
        let encode = |window: &Window| {
            let gap = window.from - std::mem::replace(&mut previous, window.from);
            let length = if window.until == Tick::NEVER { 0 } else { window.until - window.from };
            WireWindow(gap, length, window.seed, window.elapsed, window.unspent)
        };
        windows.iter().map(encode).collect()
    }
}

/// A manual burst: a window of one tick with its own seed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Burst {
    /// When its particles are born.
    pub tick: Tick,
    /// The source of their randomness.
    pub seed: Seed,
    /// How many each layer makes.
    pub count: u32,
    /// The one layer that makes them; without it, each layer that has `emit`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub layer: Option<usize>,
    /// Where; without it, at the emitter.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub position: Option<Position>,
}

impl Burst {
    /// Whether it makes particles in a layer.
    pub fn fires(&self, index: usize, layer: &crate::Layer) -> bool {
        self.layer.map_or(layer.emit.is_some(), |only| only == index)
    }
}
