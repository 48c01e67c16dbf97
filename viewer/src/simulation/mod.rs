//! A viewer's particles, in both back ends.
//!
//! The files here are the planner's GPU back end. It writes the planned pages into a small table, and one
//! kernel then brings every slot from wherever it was to the present.

mod buffers;
mod dispatch;
mod kernels;
mod look_rows;
mod material;
mod plan;
mod rings;
mod sheet;
mod table;
mod variant;

use sparkcast_protocol::{Lineage, Program, Rewrite, Tick, Timeline};
use sparkcast_sim::anchor::Anchors;
use sparkcast_sim::division::{LONGEST_STRIDE, Places};
use sparkcast_sim::draw::DrawBatch;
use sparkcast_sim::plan::Planner;
use sparkcast_sim::{CpuSimulation, audit};

pub(crate) use self::buffers::Buffers;
pub(crate) use self::dispatch::MAX_PAGES;
use self::kernels::Kernels;
pub use self::kernels::PendingTally;
pub(crate) use self::material::{Blending, Deposit, Material, Run, Shortcuts, StoredTexture};
use self::plan::{Plan, PlanWriter};
use self::rings::Rings;
pub(crate) use self::table::split;
pub(crate) use self::variant::Occupancy;
use self::variant::Variant;
use crate::{Error, Gpu};

pub(crate) struct Simulation {
    gpu: Gpu,
    kernels: Kernels,
    planner: Planner,
    rings: Rings,
    pub halvings: u32,
    pub cpu: CpuSimulation,
    pub places: Places,
    /// Whether the timeline has changed at or before the present.
    is_stale: bool,
    /// Whether the table must be written again although no particle has moved, as after a new tint.
    looks_differ: bool,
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
            planner: Planner::new(None),
            rings: Rings::default(),
            halvings: 0,
            cpu: CpuSimulation::default(),
            places: Places::default(),
            is_stale: false,
            looks_differ: false,
            anchors: Anchors::default(),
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
        self.planner.reset();
        self.cpu.reset();
        (self.rings, self.plan) = Default::default();
    }

    /// Forgets an emitter's particles if they were computed from what has since changed.
    pub fn rewrite(&mut self, rewrite: Rewrite) {
        if self.planner.rewrite(rewrite) | self.cpu.rewrite(rewrite) {
            self.rings.forget(rewrite.emitter);
            self.is_stale = true;
        }
    }

    /// Keeps one particle in 2 to this power from the next advance on.
    pub fn thin(&mut self, halvings: u32) {
        self.halvings = halvings;
        self.cpu.thin(halvings);
        if self.planner.thin(halvings) {
            self.reset();
        }
    }

    /// Moves emitters between the back ends, as of the next advance.
    pub fn place(&mut self, places: Places) {
        self.looks_differ |= places != self.places;
        self.places = places;
    }

    /// Has the kernels for a program compiled. Gives whether they are, and what it is drawn with.
    pub fn request(
        &mut self,
        program: &Program,
        lineages: &[Lineage],
        [is_posed, is_anchored]: [bool; 2],
    ) -> (bool, Vec<Run>) {
        let (mut is_ready, mut runs) = (true, Vec::new());
        for lineage in lineages {
            let Some(emit) = &program.layers[lineage.root].emit else { continue };
            let is_population = emit.population.is_some() && lineage.links.is_empty();
            let batch = DrawBatch::of_layer(program, lineage.layer());
            for is_population in [false, true].into_iter().take(1 + usize::from(is_population)) {
                let variant = Variant::of(program, lineage, is_population, is_posed);
                is_ready &= self.kernels.request(variant);
                runs.push(Run::of_lineage(
                    (program, lineage),
                    &batch,
                    variant.occupancy,
                    is_anchored,
                ));
            }
        }
        self.looks_differ |= !self.gpu.compiles_aside;
        (is_ready, runs)
    }

    /// Has the next advance write the table again, even on the same tick.
    pub fn refresh(&mut self) {
        self.looks_differ = true;
    }

    /// The tick that the particles are at.
    pub fn present(&self) -> Tick {
        self.planner.present()
    }

    /// Brings the particles to a tick, earlier or later.
    pub fn advance(&mut self, timeline: &Timeline, present: Tick) -> Result<(), Error> {
        let stride = present - self.present();
        let steps = (stride.max(0) as u64).saturating_mul(self.plan.slots);
        if stride == 0 && !self.is_stale && !self.looks_differ && !self.plan.is_behind {
            return Ok(());
        }
        // Where every frame is that slow, joining anew would never end.
        let is_gap = stride > LONGEST_STRIDE.max(self.stride.saturating_mul(4));
        self.stride = if self.present() == Tick::DAWN { 0 } else { stride };
        self.doublings = match self.is_stale {
            true => (self.doublings + u32::from(self.plan.is_behind)).min(16),
            false => 0,
        };
        if stride < 0 || is_gap && steps > self.allowance {
            self.reset();
        }
        (self.is_stale, self.looks_differ) = (false, false);
        self.planner.only = Some(self.places.gpu.clone());
        self.rings.advance(timeline, &self.places.gpu, present);
        let (ticks, allowance) =
            (self.present()..=present, self.allowance.saturating_mul(1 << self.doublings));
        let mut writer = PlanWriter::new(
            timeline,
            ticks,
            allowance,
            &self.rings,
            (&self.anchors, &self.places.cpu),
        );
        self.planner.advance(timeline, present..=present, &mut writer);
        let table;
        (table, self.plan) = writer.finish();

        let (mut encoder, room) = (self.gpu.encoder(), (self.planner.extent(), &self.plan));
        let sent = self.buffers.update(&self.gpu, &mut encoder, room, &mut self.rings, table);
        sent.and_then(|()| self.kernels.advance(encoder, &self.buffers, &self.plan))
            .and_then(|()| self.gpu.check())
            .inspect_err(|_| self.reset())?;
        self.cpu.keep_only(self.places.cpu.clone());
        self.cpu.advance(timeline, present);
        Ok(())
    }

    /// Starts a tally of the present: of every particle, or of an audit's with so many halvings.
    pub fn tally(
        &mut self,
        timeline: &Timeline,
        audit: Option<u32>,
    ) -> Result<PendingTally, Error> {
        let skipped = match audit {
            Some(halvings) => {
                audit::tally_of(timeline, &self.places.skipped, self.present(), halvings)
            }
            None => {
                let mut skipped = CpuSimulation::default();
                skipped.thin(self.halvings);
                skipped.keep_only(self.places.skipped.clone());
                skipped.advance(timeline, self.present());
                skipped.tally(timeline)
            }
        };
        Ok(self.tally_computed(timeline, audit)?.plus(skipped))
    }

    /// Likewise without the emitters that are skipped.
    pub fn tally_computed(
        &mut self,
        timeline: &Timeline,
        audit: Option<u32>,
    ) -> Result<PendingTally, Error> {
        Ok(self
            .kernels
            .tally(&self.buffers, &self.plan, audit)?
            .plus(self.cpu.tally_of(timeline, audit)))
    }
}
