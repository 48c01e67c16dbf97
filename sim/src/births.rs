//! Which root particles are born when. No tick's births depend on walking earlier ticks.

use std::ops::Range;

use sparkcast_protocol::{Burst, Edition, Emit, EmitterHistory, Factor, Layer, Tick, Window};

use crate::population::latest_birth;
use crate::pose::coarse_intensity;
use crate::random::{draw_whole, hash, spaced, stream, survives};
use crate::rates::{self, Cause, Dice};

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

/// What a manual burst makes in the layer at `index` in its program.
pub fn manual<'a>(
    burst: &Burst,
    index: usize,
    layer: &'a Layer,
) -> impl Iterator<Item = Birth> + use<'a> {
    let (tick, tick_key) = (burst.tick, Dice::new(burst.seed, index).roll(Cause::Particles, 0));
    (0..burst.count).map(move |index| birth(layer, tick, hash(tick_key, index), index, 0))
}

/// `turn` counts the births that evenly spaced modules place one after another.
fn birth(layer: &Layer, tick: Tick, key: u32, turn: u32, phase: u8) -> Birth {
    let key = spaced(key, turn, layer.places);
    Birth { tick, key, life: draw_whole(layer.life, hash(key, stream::LIFE)) as u16, phase }
}

/// A layer's births in one window.
///
/// An intensity above 1 runs copies of the window with other seeds, and a fraction keeps that
/// share of the last copy's births.
#[derive(Clone, Copy)]
pub struct Births<'a> {
    /// The layer's part of the window.
    pub window: Window,
    history: &'a EmitterHistory,
    layer: &'a Layer,
    emit: &'a Emit,
    dice: Dice,
}

impl<'a> Births<'a> {
    /// For the layer at `index` in an edition's program: each window with a part in `ticks`.
    pub fn during(
        history: &'a EmitterHistory,
        edition: &'a Edition,
        (index, layer): (usize, &'a Layer),
        ticks: &Range<Tick>,
    ) -> impl Iterator<Item = Births<'a>> + use<'a> {
        let ticks = if layer.emit.is_some() { ticks.clone() } else { Tick::DAWN..Tick::DAWN };
        edition.windows.during(&ticks).filter_map(move |whole| {
            let emit = layer.emit.as_ref()?;
            let window = emit.part_of(whole).filter(|part| !part.overlap(&ticks).is_empty())?;
            Some(Births { window, history, layer, emit, dice: Dice::new(window.seed, index) })
        })
    }

    /// All but the population's births during `ticks`, in order.
    pub fn scheduled(self, ticks: &Range<Tick>, mut born: impl FnMut(Birth)) {
        let Births { window, history, layer, emit, .. } = self;
        let Range { start, end } = window.overlap(ticks);
        let end = end.min(window.from - window.elapsed + rates::busy_ticks(emit));
        for tick in (start.0..end.0).map(Tick) {
            let (own_tick, intensity) = (window.own_tick(tick), history.intensity.at(tick));
            for copy in 0..intensity.copies() {
                let (dice, share) = (self.dice.copy(copy), share_of(intensity, copy));
                let (tick_key, mut index) = (dice.roll(Cause::Particles, own_tick), 0u32);
                let spreads = [
                    rates::at_once(emit, dice, own_tick),
                    rates::over_time(emit, dice, &window, own_tick),
                    rates::over_distance(emit, history, tick),
                ];
                for spread in spreads {
                    for n in 0..spread.count {
                        let key = hash(tick_key, index.wrapping_add(n));
                        let birth = birth(layer, tick, key, spread.turn(n), spread.phase(n));
                        if survives(birth.key, share) {
                            born(birth);
                        }
                    }
                    index = index.wrapping_add(spread.count);
                }
            }
        }
    }

    /// How many copies of the population can have births: none if the layer has no population.
    pub fn population_copies(self) -> u32 {
        let most =
            || self.history.intensity.corners(self.window.until).max().unwrap_or_default().copies();
        self.emit.population.map_or(0, |_| most())
    }

    /// The slots of one copy of the population.
    pub fn slots(self, copy: u32) -> impl ExactSizeIterator<Item = Slot> + use<'a> {
        let (population, dice) = (self.emit.population, self.dice.copy(copy));
        let count = population.map(|it| draw_whole(it.slots, dice.roll(Cause::SlotCount, 0)));
        let slots_key = dice.roll(Cause::Slots, 0);
        (0..count.unwrap_or(0)).map(move |index| {
            let key = spaced(hash(slots_key, index), index, self.layer.places);
            // Not `key` itself, whose streams are the keys of its occupants.
            let draw = |span, stream| draw_whole(span, hash(!key, stream)) as u16;
            let period = draw(self.layer.life, stream::LIFE);
            let first = population.and_then(|it| it.first_life);
            let first_life = first.map_or(period, |it| draw(it, stream::FIRST_LIFE));
            Slot { key, first_life, period }
        })
    }

    /// The population's births during `ticks`, slot by slot.
    pub fn reborn(self, ticks: &Range<Tick>, born: impl FnMut(Birth)) {
        self.reborn_in(|_| true, ticks, born);
    }

    /// Likewise in some of its slots.
    pub(crate) fn reborn_in(
        self,
        is_kept: impl Fn(&Slot) -> bool,
        ticks: &Range<Tick>,
        mut born: impl FnMut(Birth),
    ) {
        let Range { start, end } = self.window.overlap(ticks);
        for copy in 0..self.population_copies() {
            for slot in self.slots(copy).filter(&is_kept) {
                let mut before = end;
                while before > start
                    && let Some(birth) =
                        latest_birth(slot, &self.window, before - 1, self.layer.places)
                    && birth.tick >= start
                {
                    if survives(birth.key, share_of(self.history.intensity.at(birth.tick), copy)) {
                        born(birth);
                    }
                    before = birth.tick;
                }
            }
        }
    }
}

/// The 65,536ths of a copy's births that an intensity keeps.
fn share_of(intensity: Factor, copy: u32) -> i32 {
    coarse_intensity(intensity) - ((copy as i32) << 16)
}
