//! Turns an emitter's windows and bursts into pages.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::ops::Range;

use sparkcast_protocol::{
    Edition, EmitterHistory, Facing, Lineage, Position, Program, Tick, Window,
};
use sparkcast_sim::births::{Birth, Births, manual};
use sparkcast_sim::subset::{Subset, crowd};

use super::pages::{Page, Pool};

/// Pages that share a source: a lineage, a place of birth and perhaps a window.
#[derive(Debug, Default)]
pub(super) struct Group {
    pub pages: Vec<Page>,
    /// Where a manual burst was, if not at the emitter.
    pub origin: Option<Position>,
    /// How many roots it has, if it is a manual burst.
    pub burst: Option<u32>,
    /// The window in which a population's slots are reborn, and which copy of it they are.
    pub population: Option<(Window, u32)>,
}

/// One lineage of one edition of an emitter.
#[derive(Debug, Default)]
pub(super) struct Groups {
    /// One in all. A ribbon has one for each window, by its first tick, so that it breaks there.
    scheduled: BTreeMap<Tick, Group>,
    /// By the window's first tick, and the copy.
    populations: BTreeMap<(Tick, u32), Group>,
    bursts: Vec<Group>,
}

/// What a lineage's births are computed from.
#[derive(Clone, Copy)]
pub(super) struct Ancestry<'a> {
    pub history: &'a EmitterHistory,
    pub edition: &'a Edition,
    pub program: &'a Program,
    pub lineage: &'a Lineage,
    /// See [`Subset`].
    pub halvings: u32,
}

impl<'a> Ancestry<'a> {
    fn windows(self, ticks: &Range<Tick>) -> impl Iterator<Item = Births<'a>> + use<'a> {
        let root = self.lineage.root;
        Births::during(self.history, self.edition, (root, &self.program.layers[root]), ticks)
    }

    /// The ticks whose root births can have a particle of this lineage alive at `present`.
    fn birth_ticks(self, present: Tick) -> Range<Tick> {
        let Ancestry { program, lineage, .. } = self;
        present - lineage.reach(program) + 1..present - lineage.gestation(program) + 1
    }

    /// Those of them that were still to come at `last`.
    fn new_birth_ticks(self, last: Tick, present: Tick) -> Range<Tick> {
        let alive = self.birth_ticks(present);
        alive.start.max(self.birth_ticks(last).end)..alive.end
    }

    fn subset(self, roots: u64) -> Subset {
        Subset::new(self.halvings, roots, self.program, self.lineage)
    }

    /// What gives a birth its slots, unless all of its descendants are dead by `present`.
    fn lister(self, subset: Subset, present: Tick) -> impl Fn(&mut Pool, &mut Group, Birth) {
        let (fanout, afterlife) = (self.lineage.fanout(), self.lineage.afterlife(self.program));
        move |pool, group, birth| {
            let ends = birth.tick + i64::from(birth.life) + afterlife;
            if ends > present {
                subset.descendants(birth.key, |ordinals| {
                    pool.list(&mut group.pages, birth, (ordinals, fanout), ends)
                });
            }
        }
    }
}

impl Groups {
    /// In drawing order, which does not depend on when the viewer joined.
    pub fn iter_mut(&mut self) -> impl Iterator<Item = &mut Group> {
        self.scheduled.values_mut().chain(self.populations.values_mut()).chain(&mut self.bursts)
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
            let same = |(old, copy): (Window, u32)| {
                let births = ancestry.windows(&ticks).find(|it| it.window.from == old.from);
                births.map(|it| (it.window, copy))
            };
            group.population = group.population.and_then(same);
            if group.population.is_none() {
                let dead = group.pages.extract_if(.., |page| page.ends <= present);
                dead.for_each(|page| pool.release(&page));
            }
        }
        self.scheduled.retain(|_, group| !group.pages.is_empty());
        self.populations.retain(|_, group| group.population.is_some());
        self.bursts.retain(|group| !group.pages.is_empty());
    }

    /// Takes slots for what can have been born after `last`, up to `present`.
    pub fn admit(&mut self, ancestry: Ancestry, last: Tick, present: Tick, pool: &mut Pool) {
        let Ancestry { edition, program, lineage, .. } = ancestry;
        if edition.first_shown(present) == present {
            // A prewarmed emitter's particles all appear at once.
            let last = if edition.first_shown(last) == last { last } else { Tick::DAWN };
            let ticks = ancestry.new_birth_ticks(last, present);
            pool.is_overdue = last == Tick::DAWN;
            for births in ancestry.windows(&ticks) {
                self.admit_window(ancestry, births, &ticks, present, pool);
            }
        }

        let (ticks, root) =
            (ancestry.new_birth_ticks(last, present), &program.layers[lineage.root]);
        pool.is_overdue = last == Tick::DAWN;
        let first = edition.bursts.partition_point(|burst| burst.tick < ticks.start);
        let bursts = edition.bursts[first..].iter().take_while(|burst| burst.tick < ticks.end);
        for burst in bursts.filter(|burst| burst.fires(lineage.root, root)) {
            let list = ancestry.lister(ancestry.subset(burst.count.into()), present);
            let group = self.bursts.push_mut(Group {
                origin: burst.position,
                burst: Some(burst.count),
                ..Group::default()
            });
            manual(burst, lineage.root, root).for_each(|birth| list(pool, group, birth));
        }
    }

    fn admit_window(
        &mut self,
        ancestry: Ancestry,
        births: Births,
        ticks: &Range<Tick>,
        present: Tick,
        pool: &mut Pool,
    ) {
        let (Ancestry { program, lineage, .. }, Births { window, .. }) = (ancestry, births);
        let root = &program.layers[lineage.root];
        let subset = ancestry.subset(crowd(root));
        let list = ancestry.lister(subset, present);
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
