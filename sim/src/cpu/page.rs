//! The particles of one page.
//!
//! A newborn is run from its birth to the present, as a seek would run it, and then keeps its slot's
//! lane. A slot whose particle is yet to be born of another holds that ancestor meanwhile.

use std::ops::RangeInclusive;

use glam::{DVec3, Vec3};
use sparkcast_protocol::{EmitterHistory, Tick, Window};

use crate::Particle;
use crate::births::{Slot, is_made};
use crate::lanes::{LANES, each_of};
use crate::life::{Candidate, Identity, Source};
use crate::look::inherited_color;
use crate::pages::PAGE_SLOTS;
use crate::plan::Occupants;
use crate::population::births_before;
use crate::step::{Block, Runner};
use crate::subset::Subset;
use crate::update::State;

const _: () = assert!(PAGE_SLOTS as usize == LANES);

#[derive(Default)]
pub(crate) struct PageState {
    /// How many slots have been given out.
    pub used: usize,
    /// In a population: each slot, and when it is next born.
    population: Vec<(Slot, Tick)>,
    /// Those that are still to be run, each with its slot.
    due: Vec<(Candidate, u8)>,
    /// For each generation, the slots that are in it.
    generations: Vec<Option<Box<Generation>>>,
    /// By slot, as each took its lane.
    pub runners: Vec<Runner>,
    /// Likewise, for the last generation.
    pub occupants: Vec<Occupant>,
    /// Whether any of those has been turned or scaled by its emitter.
    pub is_posed: bool,
}

/// The little of a runner that drawing reads for every particle.
#[derive(Clone, Copy)]
pub(crate) struct Occupant {
    pub who: Identity,
    /// Its frame's, in world units.
    pub origin: DVec3,
    pub inherited_color: Vec3,
}

struct Generation {
    block: Block,
    /// When each lane's generation ends.
    ends: [Tick; LANES],
    /// No later than any of those that are live.
    first_end: Tick,
}

impl PageState {
    /// Makes it ready for other particles.
    pub(super) fn clear(&mut self) {
        self.population.clear();
        self.due.clear();
        self.generations.clear();
        (self.used, self.is_posed) = (0, false);
    }

    pub(super) fn enrol(&mut self, occupants: Occupants) {
        match occupants {
            Occupants::Descendants(birth, ordinals) => {
                let slots = self.used as u8..;
                self.used += ordinals.len();
                self.due.extend(ordinals.map(|ordinal| (birth, ordinal)).zip(slots));
            }
            Occupants::Population(slot) => {
                self.used += 1;
                self.population.push((slot, Tick::DAWN));
            }
        }
    }

    /// Lists a population's births after `last` that are alive on any of `ticks`.
    pub(super) fn repopulate(
        &mut self,
        (history, window, places): (&EmitterHistory, Window, u32),
        last: Tick,
        ticks: RangeInclusive<Tick>,
    ) {
        let (first, present) = ticks.into_inner();
        for (number, (slot, next)) in (0..).zip(&mut self.population).filter(|it| it.1.1 <= present)
        {
            let unlisted = if *next == Tick::DAWN { Tick::DAWN } else { last + 1 };
            let births = births_before(*slot, window, present + 1, places);
            let mut births = births
                .take_while(|it| it.tick >= unlisted && Identity::from(*it).end() > first)
                .peekable();
            *next = births.peek().map_or(present + 1, |it| Identity::from(*it).end());
            self.due.extend(births.filter(|it| is_made(it, history)).map(|it| ((it, 0), number)));
        }
    }

    /// The first tick whose samples the next advance reads.
    pub(super) fn earliest_need(&self, last: Tick) -> Tick {
        let resumed = if self.generations.is_empty() { Tick::NEVER } else { last + 1 };
        self.due.iter().map(|((birth, _), _)| birth.tick).fold(resumed, Tick::min)
    }

    /// Comes from `last` to the end of `ticks`. `runners` is left with the particles that have died or
    /// met an `awaited` event on the way, which are at least those after the first of `ticks`.
    pub(super) fn advance(
        &mut self,
        source: &Source,
        (last, ticks): (Tick, RangeInclusive<Tick>),
        awaited: u32,
        runners: &mut Vec<Runner>,
    ) {
        let ((first, present), count) = (ticks.into_inner(), source.lineage.links.len() + 1);
        self.generations.resize_with(count, || None);
        runners.clear();
        let due =
            self.due.drain(..).filter(|it| source.foresee(it.0).is_some_and(|it| it.end() > first));
        runners.extend(due.map(|(candidate, slot)| source.begin(candidate, slot)));

        for generation in 0..count {
            source.run_to(generation, runners, present, awaited);
            let newborns = runners.len();
            self.step(source, generation, last + 1..=present, runners);
            // Only now are the lanes free in which a population has been reborn.
            let mut index = 0;
            runners.retain(|runner| {
                index += 1;
                index > newborns || !self.keep(source, generation, runner, awaited)
            });
            if generation + 1 < count {
                runners.retain_mut(|runner| source.bear(generation, runner));
                self.generations[generation].take_if(|it| it.block.lanes.live == 0);
            }
        }
    }

    /// Steps a generation's lanes, and adds those that stop to `stopped`.
    fn step(
        &mut self,
        source: &Source,
        generation: usize,
        ticks: RangeInclusive<Tick>,
        stopped: &mut Vec<Runner>,
    ) {
        let Some(Generation { block, ends, first_end }) =
            self.generations[generation].as_deref_mut()
        else {
            return;
        };
        let (layer, mut aimed_until) = (source.layer(generation), Tick::DAWN);
        for tick in (ticks.start().0..=ticks.end().0).map(Tick) {
            let live = block.lanes.live;
            if live == 0 {
                return;
            }
            // The lanes all follow the same things, so one tells whether any of those has moved.
            let mut follow =
                |lane: usize, tick| block.follow(lane, &self.runners[lane], (source, layer), tick);
            if aimed_until == Tick::DAWN {
                aimed_until = follow(live.trailing_zeros() as usize, tick - 1);
            }
            if tick > aimed_until {
                each_of(live).for_each(|lane| aimed_until = follow(lane, tick));
            }
            let mut ending = 0;
            if tick >= *first_end {
                *first_end = Tick::NEVER;
                for lane in each_of(live) {
                    if ends[lane] <= tick {
                        block.shorten(lane, self.runners[lane].early);
                        ending |= 1 << lane;
                    } else {
                        *first_end = ends[lane].min(*first_end);
                    }
                }
            }
            for lane in each_of(block.tick(false, ending, source)) {
                block.stop(lane, stopped.push_mut(self.runners[lane]), tick);
            }
        }
    }

    /// Gives a runner its lane, unless its generation has ended.
    fn keep(&mut self, source: &Source, generation: usize, runner: &Runner, awaited: u32) -> bool {
        let (end, early) = source.end_of(generation, runner);
        if runner.events != 0 || runner.tick >= end {
            return false;
        }
        let (lane, layer) = (usize::from(runner.slot), source.layer(generation));
        let kept = self.generations[generation].get_or_insert_with(|| {
            let block = Block::new(layer, source.awaited(generation, awaited));
            Box::new(Generation { block, ends: [Tick::NEVER; LANES], first_end: Tick::NEVER })
        });
        kept.block.resume(lane, runner, source, layer);
        (kept.ends[lane], kept.first_end) = (end, kept.first_end.min(end));
        put(&mut self.runners, lane, Runner { early, ..*runner });
        if generation == source.lineage.links.len() {
            let (origin, inherited_color) = (
                runner.frame.origin.to_units().into(),
                inherited_color(source, runner.candidate, runner.tick),
            );
            put(&mut self.occupants, lane, Occupant { who: runner.who, origin, inherited_color });
            self.is_posed |= !runner.frame.pose.is_plain();
        }
        true
    }

    /// The slots whose particles are alive, in order, and their states.
    #[inline(always)]
    pub fn alive(&self) -> impl Iterator<Item = (usize, State)> {
        let block = self.generations.last().and_then(|it| it.as_deref()).map(|it| &it.block);
        each_of(block.map_or(0, |it| it.lanes.live))
            .map_while(move |lane| Some((lane, block?.state(lane))))
    }

    /// Those that are alive and wanted, which is decided by the slot and the key.
    pub(super) fn particles(
        &self,
        source: &Source,
        tick: Tick,
        is_wanted: impl Fn(&PageState, usize, u32) -> bool,
    ) -> impl Iterator<Item = Particle> {
        let wanted =
            self.alive().filter(move |it| is_wanted(self, it.0, self.occupants[it.0].who.key));
        wanted.map(move |(lane, state)| {
            source.particle(&Runner { state, tick, ..self.runners[lane] })
        })
    }

    /// Whether a subset has a slot's particle.
    pub(super) fn is_in(&self, subset: Subset, slot: usize) -> bool {
        let (root, ordinal) = self.runners[slot].candidate;
        let key = self.population.get(slot).map_or(root.key, |it| it.0.key);
        subset.keeps(key) && subset.keeps_descendant(root.key, ordinal)
    }
}

/// Slots that are passed over get copies, which nothing reads.
fn put<T: Copy>(slots: &mut Vec<T>, slot: usize, value: T) {
    slots.resize(slots.len().max(slot + 1), value);
    slots[slot] = value;
}
