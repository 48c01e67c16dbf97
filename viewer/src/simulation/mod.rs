//! The particles on the GPU.
//!
//! The CPU lists births into pages and writes a small table; one kernel then brings every slot
//! from wherever it was to the present. An ordinary frame, a late join and the repair after a late
//! event differ only in how many slots are new.

mod buffers;
mod dispatch;
mod groups;
mod kernels;
mod pages;
mod plan;
mod table;
mod variant;

use std::collections::BTreeMap;

use sparkcast_protocol::{EmitterSerial, Rewrite, Tick, Timeline};

use self::buffers::Buffers;
use self::groups::{Ancestry, Groups};
use self::kernels::Kernels;
pub(crate) use self::kernels::PendingTally;
use self::pages::Pool;
use self::plan::{Plan, Planner};
pub(crate) use self::table::split;
pub(crate) use self::variant::Slots;
use crate::{Error, Gpu};

pub(crate) struct Simulation {
    gpu: Gpu,
    kernels: Kernels,
    pool: Pool,
    /// The groups of each lineage of each emitter that has been computed up to `present`.
    emitters: BTreeMap<EmitterSerial, Vec<Groups>>,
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
            emitters: BTreeMap::new(),
            present: Tick::DAWN,
            is_stale: false,
            buffers: Buffers::new(gpu),
            plan: Plan::default(),
        }
    }

    /// Forgets every particle.
    pub fn reset(&mut self) {
        (self.pool, self.emitters, self.plan) = Default::default();
        self.present = Tick::DAWN;
    }

    /// Forgets an emitter's particles if they were computed from what has since changed.
    pub fn rewrite(&mut self, Rewrite { emitter, from }: Rewrite) {
        if from <= self.present {
            let mut lineages = self.emitters.remove(&emitter).unwrap_or_default();
            lineages.iter_mut().for_each(|groups| groups.release_all(&mut self.pool));
            self.is_stale = true;
        }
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
        let sent =
            self.buffers.update(&self.gpu, &mut encoder, self.pool.extent(), &table, &upload);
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
        self.emitters.retain(|&serial, groups| {
            let history = timeline.emitter(serial).filter(|history| !history.is_cleared(present));
            let Some((history, (program, lineages))) =
                history.and_then(|history| Some((history, timeline.program(history)?)))
            else {
                groups.iter_mut().for_each(|groups| groups.release_all(pool));
                return false;
            };
            for (lineage, groups) in lineages.iter().zip(groups) {
                groups.release_dead(Ancestry { history, program, lineage }, present, pool);
            }
            true
        });
    }

    fn admit<'a>(&mut self, timeline: &'a Timeline, last: Tick) -> Planner<'a> {
        let present = self.present;
        let mut planner = Planner::new(last, present);
        for history in timeline.emitters().filter(|history| !history.is_cleared(present)) {
            let Some((program, lineages)) = timeline.program(history) else { continue };
            let groups = self.emitters.entry(history.serial).or_default();
            let last = if groups.is_empty() { Tick::DAWN } else { last };
            groups.resize_with(lineages.len(), Groups::default);
            for (lineage, groups) in lineages.iter().zip(groups.iter_mut()) {
                groups.admit(Ancestry { history, program, lineage }, last, present, &mut self.pool);
            }
            planner.add(history, (program, lineages), timeline.reach(history), groups);
        }
        planner
    }
}
