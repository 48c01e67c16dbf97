//! Turns an emitter's windows and bursts into pages.

use std::ops::Range;

use sparkcast_protocol::{EmitterHistory, Lineage, Position, Program, Tick, Window};
use sparkcast_sim::births::{Birth, Births};

use super::pages::{Page, Pool};

/// Pages that share a source: a lineage, a place of birth and perhaps a window.
#[derive(Debug, Default)]
pub(super) struct Group {
    pub pages: Vec<Page>,
    /// Where a manual burst was, if not at the emitter.
    pub origin: Option<Position>,
    /// The window in which a population's slots are reborn.
    pub window: Option<Window>,
}

/// One lineage of one emitter.
#[derive(Debug, Default)]
pub(super) struct Groups {
    scheduled: Group,
    populations: Vec<Group>,
    bursts: Vec<Group>,
}

/// What a lineage's births are computed from.
#[derive(Clone, Copy)]
pub(super) struct Ancestry<'a> {
    pub history: &'a EmitterHistory,
    pub program: &'a Program,
    pub lineage: &'a Lineage,
}

impl<'a> Ancestry<'a> {
    fn births(self, seed: sparkcast_protocol::Seed) -> Births<'a> {
        Births::new(seed, self.lineage.root, &self.program.layers[self.lineage.root])
    }

    /// The ticks whose root births can have a particle of this lineage alive at `present`.
    fn birth_ticks(self, present: Tick) -> Range<Tick> {
        let Ancestry { program, lineage, .. } = self;
        present - lineage.reach(program) + 1..present - lineage.gestation(program) + 1
    }
}

impl Groups {
    /// In drawing order, which does not depend on when the viewer joined.
    pub fn iter_mut(&mut self) -> impl Iterator<Item = &mut Group> {
        [&mut self.scheduled].into_iter().chain(&mut self.populations).chain(&mut self.bursts)
    }

    pub fn release_all(&mut self, pool: &mut Pool) {
        self.iter_mut()
            .flat_map(|group| group.pages.drain(..))
            .for_each(|page| pool.release(&page));
    }

    /// Gives back the pages that hold nothing from `present` on.
    pub fn release_dead(&mut self, ancestry: Ancestry, present: Tick, pool: &mut Pool) {
        let ticks = ancestry.birth_ticks(present);
        for group in self.iter_mut() {
            // A pause may have ended the window since.
            let same = |old: Window| {
                ancestry.history.windows.during(&ticks).find(|window| window.from == old.from)
            };
            group.window = group.window.and_then(same).copied();
            if group.window.is_none() {
                let dead = group.pages.extract_if(.., |page| page.ends <= present);
                dead.for_each(|page| pool.release(&page));
            }
        }
        self.populations.retain(|group| group.window.is_some());
        self.bursts.retain(|group| !group.pages.is_empty());
    }

    /// Takes slots for what can have been born after `last`, up to `present`.
    pub fn admit(&mut self, ancestry: Ancestry, last: Tick, present: Tick, pool: &mut Pool) {
        let Ancestry { history, program, lineage } = ancestry;
        let alive = ancestry.birth_ticks(present);
        let ticks = alive.start.max(ancestry.birth_ticks(last).end)..alive.end;
        let root = &program.layers[lineage.root];
        let (fanout, afterlife) = (lineage.fanout(), lineage.afterlife(program));
        let list = |pool: &mut Pool, group: &mut Group, birth: Birth| {
            let ends = birth.tick + i64::from(birth.life) + afterlife;
            if ends > present {
                pool.list(&mut group.pages, birth, fanout, ends);
            }
        };

        for window in history.windows.during(&ticks).filter(|_| root.emit.is_some()) {
            let births = ancestry.births(window.seed);
            if root.population().is_some() && !lineage.links.is_empty() {
                // A child outlives its parent's stay in the slot, so each parent is listed.
                let mut parents = Vec::new();
                births.scheduled(window, &ticks, |birth| parents.push(birth));
                births.reborn(window, &ticks, |birth| parents.push(birth));
                parents.sort_by_key(|birth| birth.tick);
                parents.into_iter().for_each(|birth| list(pool, &mut self.scheduled, birth));
                continue;
            }
            births.scheduled(window, &ticks, |birth| list(pool, &mut self.scheduled, birth));
            let newest = self.populations.last().and_then(|group| group.window);
            if root.population().is_some() && newest.is_none_or(|it| it.from < window.from) {
                let mut group = Group { window: Some(*window), ..Group::default() };
                births.slots().for_each(|slot| pool.settle(&mut group.pages, slot, window.from));
                self.populations.push(group);
            }
        }

        let first = history.bursts.partition_point(|burst| burst.tick < ticks.start);
        let bursts = history.bursts[first..].iter().take_while(|burst| burst.tick < ticks.end);
        for burst in bursts.filter(|burst| burst.fires(lineage.root, root)) {
            let mut group = Group { origin: burst.position, ..Group::default() };
            ancestry.births(burst.seed).manual(burst).for_each(|it| list(pool, &mut group, it));
            self.bursts.push(group);
        }
    }
}
