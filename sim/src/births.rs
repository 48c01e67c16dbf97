//! Which root particles are born when. No tick's births depend on walking earlier ticks.

use std::ops::Range;

use sparkcast_protocol::{
    Burst, Edition, Emit, EmitterHistory, Factor, Layer, Stint, Tick, Window,
};

pub use crate::population::Slot;
use crate::population::{Roster, births_before};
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
    /// Twice the copy of the window that it is in, and one more in a population.
    pub series: u32,
    /// Its place among the births of its tick and series. Unlike a key, no two share these.
    pub index: u32,
}

/// What a manual burst makes in the layer at `index` in its program.
pub fn manual<'a>(
    burst: &Burst,
    index: usize,
    layer: &'a Layer,
) -> impl Iterator<Item = Birth> + use<'a> {
    let (tick, tick_key) = (burst.tick, Dice::new(burst.seed, index).roll(Cause::Particles, 0));
    (0..burst.count).map(move |index| birth(layer, (tick, tick_key), index, index))
}

/// `turn` counts the births that evenly spaced modules place one after another.
fn birth(layer: &Layer, (tick, tick_key): (Tick, u32), index: u32, turn: u32) -> Birth {
    let key = spaced(hash(tick_key, index), turn, layer.places);
    let life = draw_whole(layer.life, hash(key, stream::LIFE)) as u16;
    Birth { tick, key, life, phase: 0, series: 0, index }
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
    /// Its population, if it has one, up to the window's first tick if nothing had interrupted it.
    unbroken: Option<Stint>,
    /// What it really did, if that is something else.
    stints: Option<&'a [Stint]>,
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
            let (dice, unbroken) =
                (Dice::new(window.seed, index), Stint::before(&window, index, layer));
            let stints = edition.handover(whole.from, index).map(|it| &it.stints[..]);
            Some(Births { window, history, layer, emit, dice, unbroken, stints })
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
                        let birth =
                            birth(layer, (tick, tick_key), index.wrapping_add(n), spread.turn(n));
                        let birth = Birth { phase: spread.phase(n), series: 2 * copy, ..birth };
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
    pub fn slots(self, copy: u32) -> impl Iterator<Item = Slot> + use<'a> {
        self.unbroken.into_iter().flat_map(move |own| {
            let unbroken = (own.ticks > 0).then_some(own);
            let earlier = self.stints.unwrap_or(unbroken.as_slice());
            let earlier: Vec<_> = earlier.iter().map(|&stint| Roster::new(stint, copy)).collect();
            let roster = Roster::new(own, copy);
            (0..roster.count).map(move |index| roster.slot(index).after(&earlier))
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
        for copy in (0..self.population_copies()).filter(|_| start < end) {
            for slot in self.slots(copy).filter(&is_kept) {
                let births = births_before(slot, self.window, end, self.layer.places);
                let births = births.take_while(|birth| birth.tick >= start);
                births.filter(|birth| is_made(birth, self.history)).for_each(&mut born);
            }
        }
    }
}

/// Whether its emitter's intensity lets a population have a birth.
pub(crate) fn is_made(birth: &Birth, history: &EmitterHistory) -> bool {
    survives(birth.key, share_of(history.intensity.at(birth.tick), birth.series / 2))
}

/// The 65,536ths of a copy's births that an intensity keeps.
fn share_of(intensity: Factor, copy: u32) -> i32 {
    coarse_intensity(intensity) - ((copy as i32) << 16)
}
