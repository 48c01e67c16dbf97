//! The particles on the GPU.
//!
//! The CPU lists births into pages and writes a small table; one kernel then brings every slot
//! from wherever it was to the present. An ordinary frame, a late join and the repair after a late
//! event differ only in how many slots are new.

mod brush;
mod buffers;
mod dispatch;
mod groups;
mod kernels;
mod look_rows;
mod pages;
mod plan;
mod table;
mod variant;

use std::collections::BTreeMap;

use sparkcast_protocol::{EmitterSerial, Rewrite, Tick, Timeline};

pub(crate) use self::brush::{Blending, Brush, Paint};
use self::buffers::Buffers;
use self::groups::{Ancestry, Groups};
use self::kernels::Kernels;
pub(crate) use self::kernels::PendingTally;
use self::pages::Pool;
use self::plan::{Plan, Planner};
pub(crate) use self::table::split;
pub(crate) use self::variant::Occupancy;
use crate::{Error, Gpu};

pub(crate) struct Simulation {
    gpu: Gpu,
    kernels: Kernels,
    pool: Pool,
    /// The groups of each lineage of each edition that has been computed up to `present`, by its
    /// emitter and its number of edits.
    editions: BTreeMap<(EmitterSerial, u32), Vec<Groups>>,
    present: Tick,
    /// Whether the timeline has changed at or before `present`.
    is_stale: bool,
    pub buffers: Buffers,
    pub plan: Plan,
}

impl Simulation {
    pub fn new(gpu: &Gpu) -> Simulation {
        Simulation {
            gpu: gpu.clone(),
            kernels: Kernels::new(gpu),
            pool: Pool::default(),
            editions: BTreeMap::new(),
            present: Tick::DAWN,
            is_stale: false,
            buffers: Buffers::new(gpu),
            plan: Plan::default(),
        }
    }

    /// Forgets every particle.
    pub fn reset(&mut self) {
        (self.pool, self.editions, self.plan) = Default::default();
        self.present = Tick::DAWN;
    }

    /// Forgets an emitter's particles if they were computed from what has since changed.
    pub fn rewrite(&mut self, Rewrite { emitter, from }: Rewrite) {
        if from <= self.present {
            let editions =
                self.editions.extract_if((emitter, 0)..=(emitter, u32::MAX), |_, _| true);
            editions.flat_map(|it| it.1).for_each(|mut groups| groups.release_all(&mut self.pool));
            self.is_stale = true;
        }
    }

    /// Has the next advance write the table again, even on the same tick.
    pub fn refresh(&mut self) {
        self.is_stale = true;
    }

    /// Brings the particles to a tick, earlier or later.
    pub fn advance(&mut self, timeline: &Timeline, present: Tick) -> Result<(), Error> {
        if present == self.present && !self.is_stale {
            return Ok(());
        } else if present < self.present {
            self.reset();
        }
        let last = std::mem::replace(&mut self.present, present);
        self.is_stale = false;
        self.release_dead(timeline);
        let (table, plan) = self.admit(timeline, last).finish();
        self.plan = plan;

        let (mut encoder, upload) = (self.gpu.encoder(), self.pool.take_upload());
        let room = (self.pool.extent(), self.plan.is_fated());
        let sent = self.buffers.update(&self.gpu, &mut encoder, room, &table, &upload);
        sent.and_then(|()| self.kernels.advance(encoder, &self.buffers, &self.plan))
            .and_then(|()| self.gpu.check())
            .inspect_err(|_| self.reset())
    }

    /// Starts a tally of the present.
    pub fn tally(&mut self) -> Result<PendingTally, Error> {
        self.kernels.tally(&self.buffers, &self.plan)
    }

    /// Comes before any emitter takes pages, so that the scene's budget bounds the pool.
    fn release_dead(&mut self, timeline: &Timeline) {
        let (present, pool) = (self.present, &mut self.pool);
        self.editions.retain(|&(serial, edits), groups| {
            let history = timeline.emitter(serial).filter(|history| !history.is_cleared(present));
            let found = history.and_then(|history| {
                let edition = history.editions().find(|edition| edition.edits == edits)?;
                Some((history, edition, timeline.program(edition)?))
            });
            let Some((history, edition, (program, lineages))) = found else {
                groups.iter_mut().for_each(|groups| groups.release_all(pool));
                return false;
            };
            for (lineage, groups) in lineages.iter().zip(groups) {
                groups.release_dead(Ancestry { history, edition, program, lineage }, present, pool);
            }
            true
        });
    }

    fn admit<'a>(&mut self, timeline: &'a Timeline, last: Tick) -> Planner<'a> {
        let present = self.present;
        let mut planner = Planner::new(last, present);
        let shown = timeline.emitters().filter(|history| !history.is_cleared(present));
        for (history, edition) in
            shown.flat_map(|it| it.editions().map(move |edition| (it, edition)))
        {
            let Some((program, lineages)) = timeline.program(edition) else { continue };
            let groups = self.editions.entry((history.serial, edition.edits)).or_default();
            let last = if groups.is_empty() { Tick::DAWN } else { last };
            groups.resize_with(lineages.len(), Groups::default);
            for (lineage, groups) in lineages.iter().zip(groups.iter_mut()) {
                groups.admit(
                    Ancestry { history, edition, program, lineage },
                    last,
                    present,
                    &mut self.pool,
                );
            }
            planner.add(
                (history, edition),
                (program, lineages),
                timeline.reach_of(edition),
                groups,
            );
        }
        planner
    }
}
