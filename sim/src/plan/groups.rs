//! Turns an emitter's windows and bursts into pages.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::ops::Range;

use sparkcast_protocol::{Burst, Edition, Facing, Lineage, Position, Tick, Window};

use crate::births::{Birth, Births, manual};
use crate::subset::{Subset, crowd};

use super::Running;
use super::pool::{Page, Pool};

/// Pages that share a source: a lineage, a place of birth and perhaps a window.
#[derive(Debug, Default)]
pub struct Group {
    pub pages: Vec<Page>,
    /// The manual burst that they are of.
    pub burst: Option<Burst>,
    /// The window in which a population's slots are reborn, and which copy of it they are.
    pub population: Option<(Window, u32)>,
}

impl Group {
    /// Where they are born, if not at the emitter.
    pub fn origin(&self) -> Option<Position> {
        self.burst?.position
    }

    /// See [`Edition::level_floor`].
    pub fn level_floor(&self, edition: &Edition) -> Tick {
        if self.burst.is_some() { Tick::DAWN } else { edition.level_floor() }
    }
}

/// One lineage of one edition of an emitter.
#[derive(Debug, Default)]
pub struct Groups {
    /// One in all. A ribbon has one for each window, by its first tick, so that it breaks there.
    scheduled: BTreeMap<Tick, Group>,
    /// By the window's first tick, and the copy.
    populations: BTreeMap<(Tick, u32), Group>,
    bursts: Vec<Group>,
    pub(super) is_in_level: bool,
}

/// What a lineage's births are computed from.
#[derive(Clone, Copy)]
pub(super) struct Ancestry<'a> {
    pub running: Running<'a>,
    pub lineage: &'a Lineage,
    /// Particles are wanted that are alive on any tick from this to the present.
    pub first: Tick,
    pub present: Tick,
    /// See [`Subset`].
    pub halvings: u32,
}

impl<'a> Ancestry<'a> {
    fn windows(self, ticks: &Range<Tick>) -> impl Iterator<Item = Births<'a>> + use<'a> {
        let (Running { history, edition, program, .. }, root) = (self.running, self.lineage.root);
        Births::during(history, edition, (root, &program.layers[root]), ticks)
    }

    /// The ticks whose root births can lead to a particle that is wanted, and were still to come at `last`.
    fn birth_ticks(self, last: Tick) -> Range<Tick> {
        let program = self.running.program;
        let (reach, gestation) = (self.lineage.reach(program), self.lineage.gestation(program));
        (self.first - reach).max(last - gestation) + 1..self.present - gestation + 1
    }

    fn subset(self, roots: u64) -> Subset {
        Subset::new(self.halvings, roots, self.running.program, self.lineage)
    }

    /// What gives a birth its slots, unless none of its descendants is wanted.
    fn lister(self, subset: Subset) -> impl Fn(&mut Pool, &mut Group, Birth) {
        let (fanout, afterlife) =
            (self.lineage.fanout(), self.lineage.afterlife(self.running.program));
        move |pool, group, birth| {
            let ends = birth.tick + i64::from(birth.life) + afterlife;
            if ends > self.first {
                subset.descendants(birth.key, |ordinals| {
                    pool.list(&mut group.pages, birth, (ordinals, fanout), ends)
                });
            }
        }
    }
}

impl Groups {
    /// In drawing order, which does not depend on when the viewer joined.
    pub fn iter(&self) -> impl Iterator<Item = &Group> {
        self.scheduled.values().chain(self.populations.values()).chain(&self.bursts)
    }

    /// Likewise.
    pub fn iter_mut(&mut self) -> impl Iterator<Item = &mut Group> {
        self.scheduled.values_mut().chain(self.populations.values_mut()).chain(&mut self.bursts)
    }

    pub(super) fn release_all(&mut self, pool: &mut Pool) {
        self.iter_mut()
            .flat_map(|group| group.pages.drain(..))
            .for_each(|page| pool.release(&page));
    }

    /// Gives back the pages that hold nothing that is wanted.
    pub(super) fn release_dead(&mut self, ancestry: Ancestry, pool: &mut Pool) {
        let ticks = ancestry.birth_ticks(Tick::DAWN);
        for group in self.iter_mut() {
            // A pause may have ended the window since.
            let same = |(old, copy): (Window, u32)| {
                let births = ancestry.windows(&ticks).find(|it| it.window.from == old.from);
                births.map(|it| (it.window, copy))
            };
            group.population = group.population.and_then(same);
            if group.population.is_none() {
                let dead = group.pages.extract_if(.., |page| page.ends <= ancestry.first);
                dead.for_each(|page| pool.release(&page));
            }
        }
        self.scheduled.retain(|_, group| !group.pages.is_empty());
        self.populations.retain(|_, group| group.population.is_some());
        self.bursts.retain(|group| !group.pages.is_empty());
    }

    /// Takes slots for what can have been born after `last`.
    pub(super) fn admit(&mut self, ancestry: Ancestry, last: Tick, pool: &mut Pool) {
        let Ancestry { running: Running { edition, program, .. }, lineage, present, .. } = ancestry;
        self.is_in_level = lineage.is_in_level(program);
        if edition.first_shown(present) == present {
            // A prewarmed emitter's particles all appear at once.
            let last = if edition.first_shown(last) == last { last } else { Tick::DAWN };
            let ticks = ancestry.birth_ticks(last);
            pool.is_overdue = last == Tick::DAWN;
            for births in ancestry.windows(&ticks) {
                self.admit_window(ancestry, births, &ticks, pool);
            }
        }

        let (ticks, root) = (ancestry.birth_ticks(last), &program.layers[lineage.root]);
        pool.is_overdue = last == Tick::DAWN;
        let first = edition.bursts.partition_point(|burst| burst.tick < ticks.start);
        let bursts = edition.bursts[first..].iter().take_while(|burst| burst.tick < ticks.end);
        for burst in bursts.filter(|burst| burst.fires(lineage.root, root)) {
            let list = ancestry.lister(ancestry.subset(burst.count.into()));
            let group = self.bursts.push_mut(Group { burst: Some(*burst), ..Group::default() });
            manual(burst, lineage.root, root).for_each(|birth| list(pool, group, birth));
        }
    }

    fn admit_window(
        &mut self,
        ancestry: Ancestry,
        births: Births,
        ticks: &Range<Tick>,
        pool: &mut Pool,
    ) {
        let (lineage, window) = (ancestry.lineage, births.window);
        let root = &ancestry.running.program.layers[lineage.root];
        let subset = ancestry.subset(crowd(root));
        let list = ancestry.lister(subset);
        let has_children = !lineage.links.is_empty();
        let is_ribbon = !has_children && root.look.facing == Facing::Ribbon;
        let group =
            self.scheduled.entry(if is_ribbon { window.from } else { Tick::DAWN }).or_default();
        // A child outlives its parent's stay in a population's slot, so each parent is listed.
        if is_ribbon || (has_children && root.population().is_some()) {
            let mut found = Vec::new();
            births.scheduled(ticks, |birth| found.push(birth));
            births.reborn(ticks, |birth| found.push(birth));
            found.sort_by_key(|birth| (birth.tick, Reverse(birth.phase)));
            return found.into_iter().for_each(|birth| list(pool, group, birth));
        }
        births.scheduled(ticks, |birth| list(pool, group, birth));
        for copy in 0..births.population_copies() {
            self.populations.entry((window.from, copy)).or_insert_with(|| {
                let mut group = Group { population: Some((window, copy)), ..Group::default() };
                births
                    .slots(copy)
                    .filter(|slot| subset.keeps(slot.key))
                    .for_each(|slot| pool.settle(&mut group.pages, slot, window.from));
                group
            });
        }
    }
}
