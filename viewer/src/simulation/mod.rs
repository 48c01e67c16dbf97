//! The particles on the GPU.
//!
//! The CPU lists births into pages and writes a small table; one kernel then brings every slot
//! from wherever it was to the present. An ordinary frame, a late join and the repair after a late
//! event differ only in how many slots are new.

mod buffers;
mod dispatch;
mod groups;
mod kernels;
mod look_rows;
mod material;
mod pages;
mod plan;
mod rings;
mod sheet;
mod table;
mod variant;

use std::collections::BTreeMap;

use sparkcast_protocol::{EmitterSerial, Rewrite, Row, Tick, Timeline};

pub(crate) use self::buffers::Buffers;
pub(crate) use self::dispatch::MAX_PAGES;
use self::groups::{Ancestry, Groups};
use self::kernels::Kernels;
pub use self::kernels::PendingTally;
pub(crate) use self::material::{Blending, Deposit, Material, Shortcuts, StoredTexture};
use self::pages::Pool;
pub(crate) use self::plan::Run;
use self::plan::{Plan, Planner};
use self::rings::Rings;
pub(crate) use self::table::split;
pub(crate) use self::variant::Occupancy;
use crate::anchor::Anchors;
use crate::{Error, Gpu};

/// After a longer gap between frames, particles that are costly to bring up are joined anew.
pub(crate) const LONGEST_STRIDE: i64 = 30;

pub(crate) struct Simulation {
    gpu: Gpu,
    kernels: Kernels,
    pool: Pool,
    rings: Rings,
    /// The groups of each lineage of each edition that has been computed up to `present`, by its
    /// emitter and its number of edits.
    editions: BTreeMap<(EmitterSerial, u32), Vec<Groups>>,
    present: Tick,
    /// Whether the timeline has changed at or before `present`.
    is_stale: bool,
    /// Whether what is only drawn with has changed.
    looks_differ: bool,
    halvings: u32,
    /// The most steps that one advance spends on catching up.
    pub allowance: u64,
    /// How often that has been doubled, because replays kept undoing a catch-up.
    doublings: u32,
    /// The ticks that the last advance went on by.
    stride: i64,
    pub anchors: Anchors,
    pub buffers: Buffers,
    pub plan: Plan,
}

impl Simulation {
    pub fn new(gpu: &Gpu) -> Simulation {
        Simulation {
            gpu: gpu.clone(),
            kernels: Kernels::new(gpu),
            pool: Pool::default(),
            rings: Rings::default(),
            editions: BTreeMap::new(),
            present: Tick::DAWN,
            is_stale: false,
            looks_differ: false,
            anchors: Anchors::default(),
            halvings: 0,
            allowance: u64::MAX,
            doublings: 0,
            stride: 0,
            buffers: Buffers::new(gpu),
            plan: Plan::default(),
        }
    }

    /// Starts again on another device.
    pub fn move_to(&mut self, gpu: &Gpu) {
        (self.gpu, self.kernels, self.buffers) =
            (gpu.clone(), Kernels::new(gpu), Buffers::new(gpu));
        self.reset();
    }

    /// Forgets every particle.
    pub fn reset(&mut self) {
        (self.pool, self.rings, self.editions, self.plan) = Default::default();
        self.present = Tick::DAWN;
    }

    /// Forgets an emitter's particles if they were computed from what has since changed.
    pub fn rewrite(&mut self, Rewrite { emitter, from }: Rewrite) {
        if from <= self.present {
            let editions =
                self.editions.extract_if((emitter, 0)..=(emitter, u32::MAX), |_, _| true);
            editions.flat_map(|it| it.1).for_each(|mut groups| groups.release_all(&mut self.pool));
            self.rings.forget(emitter);
            self.is_stale = true;
        }
    }

    /// Keeps one particle in 2 to this power from the next advance on.
    pub fn thin(&mut self, halvings: u32) {
        if std::mem::replace(&mut self.halvings, halvings) != halvings {
            self.reset();
        }
    }

    /// Has the next advance write the table again, even on the same tick.
    pub fn refresh(&mut self) {
        self.looks_differ = true;
    }

    /// The tick that the particles are at.
    pub fn present(&self) -> Tick {
        self.present
    }

    /// Brings the particles to a tick, earlier or later.
    pub fn advance(&mut self, timeline: &Timeline, present: Tick) -> Result<(), Error> {
        let stride = present - self.present;
        let steps = (stride.max(0) as u64).saturating_mul(self.plan.slots);
        if stride == 0 && !self.is_stale && !self.looks_differ && !self.plan.is_behind {
            return Ok(());
        }
        // Where every frame is that slow, joining anew would never end.
        let is_gap = stride > LONGEST_STRIDE.max(self.stride.saturating_mul(4));
        self.stride = if self.present == Tick::DAWN { 0 } else { stride };
        self.doublings = match self.is_stale {
            true => (self.doublings + u32::from(self.plan.is_behind)).min(16),
            false => 0,
        };
        if stride < 0 || is_gap && steps > self.allowance {
            self.reset();
        }
        let last = std::mem::replace(&mut self.present, present);
        (self.is_stale, self.looks_differ) = (false, false);
        self.release_dead(timeline);
        self.rings.advance(timeline, present);
        let (table, plan) = self.admit(timeline, last);
        self.plan = plan;

        let (mut encoder, room) = (self.gpu.encoder(), (self.pool.extent(), &self.plan));
        let sent = self.buffers.update(&self.gpu, &mut encoder, room, &mut self.rings, table);
        sent.and_then(|()| self.kernels.advance(encoder, &self.buffers, &self.plan))
            .and_then(|()| self.gpu.check())
            .inspect_err(|_| self.reset())
    }

    /// Starts a tally of the present: of every particle, or of an audit's with so many halvings.
    pub fn tally(&mut self, audit: Option<u32>) -> Result<PendingTally, Error> {
        self.kernels.tally(&self.buffers, &self.plan, audit)
    }

    /// Comes before any emitter takes pages, so that the scene's budget bounds the pool.
    fn release_dead(&mut self, timeline: &Timeline) {
        let (present, halvings, pool) = (self.present, self.halvings, &mut self.pool);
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
                groups.release_dead(
                    Ancestry { history, edition, program, lineage, halvings },
                    present,
                    pool,
                );
            }
            true
        });
    }

    fn admit(&mut self, timeline: &Timeline, last: Tick) -> (Vec<Row>, Plan) {
        let (present, halvings) = (self.present, self.halvings);
        let allowance = self.allowance.saturating_mul(1 << self.doublings);
        let mut planner = Planner::new(
            last,
            present,
            allowance,
            &self.rings,
            (&self.anchors, timeline.stage().y_down),
        );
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
                    Ancestry { history, edition, program, lineage, halvings },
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
        planner.finish(self.pool.take_enrolments())
    }
}
