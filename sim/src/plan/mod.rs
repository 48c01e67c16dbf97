//! Decides what there is to simulate, for any back end.
//!
//! Births are listed into pages of slots. A [`Backend`] hears who is in each new slot, and then
//! brings every page to the present. An ordinary frame, a late join and the repair after a late
//! event differ only in how many slots are new.

mod groups;
mod pool;

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use sparkcast_protocol::{
    Edition, EmitterHistory, EmitterSerial, Incident, Lineage, Program, Rewrite, Tick, Timeline,
    Trait, Values,
};

use self::groups::Ancestry;
pub use self::groups::{Group, Groups};
use self::pool::Pool;
pub use self::pool::{Enrolment, Occupants, Page};

/// What steps the particles: a GPU, or the [CPU](crate::CpuSimulation).
pub trait Backend<'a> {
    /// Hears who is in some new slots.
    fn enrol(&mut self, enrolment: Enrolment);

    /// Brings an edition's pages to the present. It has the groups of each lineage in turn.
    fn step(&mut self, running: Running<'a>, groups: &mut [Groups]);
}

/// An edition, with its emitter and its program.
#[derive(Clone, Copy)]
pub struct Running<'a> {
    pub history: &'a EmitterHistory,
    pub edition: &'a Edition,
    pub program: &'a Program,
    pub lineages: &'a [Lineage],
    pub values: Values<'a>,
}

impl<'a> Running<'a> {
    /// Those that can have particles at a tick, in drawing order.
    fn all(
        timeline: &'a Timeline,
        only: Option<&[EmitterSerial]>,
        tick: Tick,
    ) -> impl Iterator<Item = Running<'a>> {
        let all = only.is_none().then(|| timeline.emitters()).into_iter().flatten();
        let some = only.into_iter().flatten().filter_map(|&serial| timeline.emitter(serial));
        let shown = all.chain(some).filter(move |history| !history.is_cleared(tick));
        shown.flat_map(|history| Running::each_of(timeline, history))
    }

    /// Each of an emitter's editions that this version can run.
    pub fn each_of(
        timeline: &'a Timeline,
        history: &'a EmitterHistory,
    ) -> impl Iterator<Item = Running<'a>> {
        history.editions().filter_map(|it| Running::of(timeline, history, it))
    }

    fn of(
        timeline: &'a Timeline,
        history: &'a EmitterHistory,
        edition: &'a Edition,
    ) -> Option<Running<'a>> {
        let (program, lineages) = timeline.program(edition)?;
        Some(Running {
            history,
            edition,
            program,
            lineages,
            values: timeline.values(history, edition),
        })
    }

    /// Whether any of its layers reads the level.
    pub fn is_in_level(self) -> bool {
        self.program.uses(Trait::InLevel)
    }

    fn key(self) -> (EmitterSerial, u32) {
        (self.history.serial, self.edition.edits)
    }
}

/// Which slots hold whom, from one advance to the next.
pub struct Planner {
    pool: Pool,
    /// The groups of each lineage of each edition that has been planned up to `present`, by its
    /// emitter and its number of edits.
    editions: BTreeMap<(EmitterSerial, u32), Vec<Groups>>,
    present: Tick,
    halvings: u32,
    /// If set, only the layers that report it have slots.
    watched: Option<Incident>,
    /// If set, only these emitters have slots from the next advance on. They are in order.
    pub only: Option<Vec<EmitterSerial>>,
}

impl Planner {
    /// With `watched`, it plans only for the layers that report that.
    pub fn new(watched: Option<Incident>) -> Planner {
        let (pool, editions) = Default::default();
        Planner { pool, editions, present: Tick::DAWN, halvings: 0, watched, only: None }
    }

    /// The tick that it has planned up to.
    pub fn present(&self) -> Tick {
        self.present
    }

    /// How many pages a back end must have room for.
    pub fn extent(&self) -> u32 {
        self.pool.extent()
    }

    /// Forgets every particle.
    pub fn reset(&mut self) {
        *self = Planner {
            halvings: self.halvings,
            only: self.only.take(),
            ..Planner::new(self.watched)
        };
    }

    /// Keeps one particle in 2 to this power from the next advance on. Says whether that has reset it.
    pub fn thin(&mut self, halvings: u32) -> bool {
        let differs = std::mem::replace(&mut self.halvings, halvings) != halvings;
        if differs {
            self.reset();
        }
        differs
    }

    /// Forgets an emitter's particles if they were computed from what has since changed, and says so.
    pub fn rewrite(&mut self, Rewrite { emitter, from }: Rewrite) -> bool {
        if from > self.present {
            return false;
        }
        let (is_level, mut is_stale) = (emitter == Rewrite::LEVEL, false);
        let last = if is_level { EmitterSerial(u64::MAX) } else { emitter };
        let is_meant =
            |_: &_, groups: &mut Vec<Groups>| !is_level || groups.iter().any(|it| it.is_in_level);
        for mut groups in
            self.editions.extract_if((emitter, 0)..=(last, u32::MAX), is_meant).flat_map(|it| it.1)
        {
            groups.release_all(&mut self.pool);
            is_stale = true;
        }
        is_stale || !is_level
    }

    /// Has a back end come to the last of `ticks`, with a slot for each particle that is alive on any
    /// of them. That tick must not be before the present.
    pub fn advance<'a>(
        &mut self,
        timeline: &'a Timeline,
        ticks: RangeInclusive<Tick>,
        backend: &mut dyn Backend<'a>,
    ) {
        let (first, present) = ticks.into_inner();
        let (last, halvings) = (std::mem::replace(&mut self.present, present), self.halvings);
        let ancestry = |running, lineage| Ancestry { running, lineage, first, present, halvings };

        let only = self.only.as_deref();
        // This comes before any emitter takes pages, so that the scene's budget bounds the pool.
        self.editions.retain(|&(serial, edits), groups| {
            let is_wanted = only.is_none_or(|it| it.binary_search(&serial).is_ok());
            let history = timeline.emitter(serial).filter(|it| is_wanted && !it.is_cleared(first));
            let found = history.and_then(|history| {
                Running::of(timeline, history, history.editions().find(|it| it.edits == edits)?)
            });
            for (index, groups) in groups.iter_mut().enumerate() {
                match found {
                    Some(it) => {
                        groups.release_dead(ancestry(it, &it.lineages[index]), &mut self.pool)
                    }
                    None => groups.release_all(&mut self.pool),
                }
            }
            found.is_some()
        });

        for running @ Running { program, lineages, .. } in Running::all(timeline, only, first) {
            let groups = self.editions.entry(running.key()).or_default();
            let last = if groups.is_empty() { Tick::DAWN } else { last };
            groups.resize_with(lineages.len(), Groups::default);
            for (lineage, groups) in lineages.iter().zip(groups.iter_mut()) {
                if self
                    .watched
                    .is_none_or(|it| program.layers[lineage.layer()].events.contains(&it))
                {
                    groups.admit(ancestry(running, lineage), last, &mut self.pool);
                }
            }
            self.pool.enrolments.drain(..).for_each(|enrolment| backend.enrol(enrolment));
            backend.step(running, groups);
        }
    }

    /// Each edition with the groups of each of its lineages, in drawing order.
    pub(crate) fn editions<'a>(
        &'a self,
        timeline: &'a Timeline,
    ) -> impl Iterator<Item = (Running<'a>, &'a [Groups])> {
        Running::all(timeline, self.only.as_deref(), self.present)
            .filter_map(|it| Some((it, &self.editions.get(&it.key())?[..])))
    }
}
