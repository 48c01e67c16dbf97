//! A timeline and its particles, on the CPU.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::task::Poll;

use sparkcast_client::{Replica, Sample};
use sparkcast_protocol::{Collider, Event, Program, Rewrite, Tick, Timeline};
use sparkcast_sim::anchor::Anchors;
use sparkcast_sim::auditor::Auditor;
use sparkcast_sim::division::{Division, Places, Shares};
use sparkcast_sim::subset::MAX_HALVINGS;
use sparkcast_sim::visibility::Frustum;
use sparkcast_sim::{CpuSimulation, Tally, audit};

/// About how many steps a frame spends on catching up. Further emitters wait for the next one.
const CATCH_UP_STEPS: u64 = 1 << 20;

#[derive(Default)]
pub(crate) struct Particles {
    pub timeline: Timeline,
    pub simulation: CpuSimulation,
    pub anchors: Anchors,
    /// The client's own preloads, by their effects' names.
    pub asked: BTreeMap<String, Arc<Program>>,
    /// Beyond about so many, it keeps only a subset.
    pub most: u64,
    division: Division,
    places: Places,
    halvings: u32,
    auditor: Auditor<Tally>,
}

impl Particles {
    pub fn at_most(most: u64) -> Particles {
        Particles { most, ..Particles::default() }
    }

    pub fn advance(&mut self, present: Tick) {
        let last = self.simulation.present();
        self.anchors.advance(&self.timeline, last, present);
        if present < last {
            self.division.reset();
        }
        for (tick, halvings) in self.auditor.due(&self.timeline, last, present) {
            self.simulate(tick);
            if !self.places.is_behind && !self.timeline.awaits_colliders() {
                let skipped = audit::tally_of(&self.timeline, &self.places.skipped, tick, halvings);
                let stepped = self.simulation.tally_of(&self.timeline, Some(halvings));
                self.auditor.keep(tick, stepped + skipped);
            }
        }
        self.simulate(present);
    }

    /// Catches up on any skipped emitters that a camera sees in a frame.
    pub fn look(&mut self, camera: Frustum, frame: u64) {
        let present = self.simulation.present();
        if self.division.look(&self.timeline, &self.anchors, camera, (present, frame)) {
            self.simulate(present);
        }
    }

    fn simulate(&mut self, tick: Tick) {
        let limits = (&self.anchors, Shares::ALL, CATCH_UP_STEPS << self.halvings);
        self.places = self.division.divide((&self.timeline, tick), limits, |_| false);
        let needed =
            |most: u64| self.places.cpu_particles.div_ceil(most.max(1)).next_power_of_two().ilog2();
        // A change is a join, so it waits for room to spare before it keeps more.
        let [fewest, ample] = [self.most, self.most / 4 * 3].map(|it| needed(it).min(MAX_HALVINGS));
        self.halvings = self.halvings.clamp(fewest, ample);
        self.simulation.thin(self.halvings);
        self.simulation.keep_only(self.places.cpu.clone());
        self.simulation.advance(&self.timeline, tick);
    }

    fn change_timeline<T>(&mut self, change: impl FnOnce(&mut Timeline) -> T) -> T {
        self.division.change_timeline(&mut self.timeline, change).0
    }
}

impl Replica for Particles {
    fn load(&mut self, timeline: Timeline) {
        (self.timeline, self.auditor) = (timeline, Auditor::default());
        self.simulation.reset();
        self.division.reset();
    }

    fn apply(&mut self, event: Event) -> Option<Rewrite> {
        self.division.hear(&event);
        self.change_timeline(|it| it.apply(event)).inspect(|&rewrite| {
            self.simulation.rewrite(rewrite);
            self.division.outdate(rewrite.emitter);
            self.auditor.rewrite(rewrite.from);
        })
    }

    fn trim(&mut self, earliest: Tick) {
        self.change_timeline(|it| it.trim(earliest));
    }

    fn timeline(&self) -> &Timeline {
        &self.timeline
    }

    fn supply(&mut self, collider: Collider) {
        self.change_timeline(|it| it.supply(collider));
    }

    fn preload(&mut self, effect: String, program: Arc<Program>) {
        self.asked.insert(effect, program);
    }

    fn expect_audit(&mut self, tick: Tick, halvings: u32) {
        self.auditor.expect(tick, halvings);
    }

    fn sample(&mut self, tick: Tick) -> Poll<Option<Sample>> {
        self.auditor.take(tick, |_| true).map(|it| it.map(Sample::from))
    }
}
