//! Which root particles are born when. No tick's births depend on walking earlier ticks.

use std::ops::Range;

use sparkcast_protocol::{Burst, Emit, Layer, Rate, Seed, Tick, Window};

use crate::population::latest_birth;
use crate::random::{draw_whole, hash, stream};

/// The birth of a particle that has no parent.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Birth {
    /// The tick on which it has age 0.
    pub tick: Tick,
    /// The hash of its identity: window seed, layer, tick within the window, and index.
    pub key: u32,
    /// In ticks.
    pub life: u16,
    /// How many 256ths of a tick before `tick` it was due.
    pub phase: u8,
}

/// A place in a population.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Slot {
    /// Hashed with the tick within the window, it gives an occupant's key.
    pub key: u32,
    /// The life of its first occupant, in ticks.
    pub first_life: u16,
    /// The life of each later one.
    pub period: u16,
}

/// The streams that a layer's key is hashed with.
#[derive(Clone, Copy)]
enum Cause {
    Particles,
    Burst,
    PerTick,
    Rate,
    Rounding,
    Slots,
    SlotCount,
}

/// A layer's births in one window or burst.
#[derive(Clone, Copy)]
pub struct Births<'a> {
    layer: &'a Layer,
    key: u32,
}

impl<'a> Births<'a> {
    /// For the layer at `index` in its program, with a window's or a burst's seed.
    pub fn new(seed: Seed, index: usize, layer: &'a Layer) -> Births<'a> {
        Births { layer, key: hash(seed.0, index as u32) }
    }

    /// What a manual burst makes.
    pub fn manual(self, burst: &Burst) -> impl Iterator<Item = Birth> + use<'a> {
        let (tick, tick_key) = (burst.tick, self.random(Cause::Particles, 0));
        (0..burst.count).map(move |index| self.birth(tick, tick_key, index, 0))
    }

    /// What `burst`, `per_tick` and `rate` make during `ticks`, in order.
    pub fn scheduled(self, window: &Window, ticks: &Range<Tick>, mut born: impl FnMut(Birth)) {
        let Some(emit) = self.layer.emit else { return };
        let Range { start, mut end } = window.overlap(ticks);
        if emit.rate.1 == 0 && emit.per_tick[1] == 0 {
            end = end.min(window.from + 1);
        }
        for tick in (start.0..end.0).map(Tick) {
            let own_tick = window.own_tick(tick);
            let tick_key = self.random(Cause::Particles, own_tick);
            let at_once = self.at_once(&emit, own_tick);
            (0..at_once).for_each(|index| born(self.birth(tick, tick_key, index, 0)));
            let Spread { count, first, gap } = self.spread(emit.rate, own_tick);
            for n in 0..count {
                let phase = (first.saturating_sub(u64::from(n) * gap) >> 24) as u8;
                born(self.birth(tick, tick_key, at_once + n, phase));
            }
        }
    }

    /// The population's slots; none if the layer has no population.
    pub fn slots(self) -> impl ExactSizeIterator<Item = Slot> + use<'a> {
        let population = self.layer.population();
        let count = population.map(|it| draw_whole(it.slots, self.random(Cause::SlotCount, 0)));
        let slots_key = self.random(Cause::Slots, 0);
        (0..count.unwrap_or(0)).map(move |index| {
            let key = hash(slots_key, index);
            // Not `key` itself, whose streams are the keys of its occupants.
            let draw = |span, stream| draw_whole(span, hash(!key, stream)) as u16;
            let period = draw(self.layer.life, stream::LIFE);
            let first = population.and_then(|it| it.first_life);
            Slot {
                key,
                first_life: first.map_or(period, |it| draw(it, stream::FIRST_LIFE)),
                period,
            }
        })
    }

    /// The population's births during `ticks`, slot by slot.
    pub fn reborn(self, window: &Window, ticks: &Range<Tick>, mut born: impl FnMut(Birth)) {
        let Range { start, end } = window.overlap(ticks);
        if start >= end {
            return;
        }
        for slot in self.slots() {
            let mut before = end;
            while before > start
                && let Some(birth) = latest_birth(slot, window, before - 1)
                && birth.tick >= start
            {
                born(birth);
                before = birth.tick;
            }
        }
    }

    fn random(self, cause: Cause, own_tick: u64) -> u32 {
        hash(hash(self.key, cause as u32), own_tick as u32)
    }

    fn birth(self, tick: Tick, tick_key: u32, index: u32, phase: u8) -> Birth {
        let key = hash(tick_key, index);
        Birth {
            tick,
            key,
            life: draw_whole(self.layer.life, hash(key, stream::LIFE)) as u16,
            phase,
        }
    }

    /// The births that fall exactly on a tick.
    fn at_once(self, emit: &Emit, own_tick: u64) -> u32 {
        let [low, high] = emit.per_tick;
        let each_tick = (draw_wide(low, high, self.random(Cause::PerTick, own_tick)) >> 16) as u32;
        match own_tick {
            0 => each_tick + draw_whole(emit.burst, self.random(Cause::Burst, 0)),
            _ => each_tick,
        }
    }

    /// The births that a rate spreads over a tick.
    fn spread(self, Rate(low, high): Rate, own_tick: u64) -> Spread {
        let one = u128::from(Rate::PER_TICK);
        let rate = u128::from(draw_wide(low, high, self.random(Cause::Rate, own_tick)));
        // The fraction of a birth left over from earlier ticks. A window cannot know what the last
        // one left, nor a varying rate what the last tick did. They draw it, which keeps the mean.
        let drawn =
            |tick| u128::from(draw_wide(0, Rate::PER_TICK, self.random(Cause::Rounding, tick)));
        let owed = if low == high {
            (drawn(0) + u128::from(own_tick) * rate) % one
        } else {
            drawn(own_tick)
        };
        match ((owed + rate) / one) as u32 {
            0 => Spread::default(),
            count => Spread {
                count,
                first: (((owed + rate - one) << 32) / rate) as u64,
                gap: ((one << 32) / rate) as u64,
            },
        }
    }
}

/// Evenly spaced births in a tick. Times have 32 fractional bits.
#[derive(Default)]
struct Spread {
    count: u32,
    /// How long before the tick the first was due.
    first: u64,
    gap: u64,
}

fn draw_wide(low: u64, high: u64, random: u32) -> u64 {
    low + ((u128::from(high - low) * u128::from(random)) >> 32) as u64
}
