//! What a scene can hold. It refuses a command that would pass a limit, so that no viewer ever
//! has to drop a particle and a snapshot stays bounded.

use std::collections::BTreeMap;
use std::iter::Sum;
use std::ops::{Add, Sub};

use sparkcast_effect::Compiled;
use sparkcast_protocol::{Burst, Lineage, Tick, Timeline};
use sparkcast_sim::pages::{MAX_SLOTS, PAGE_SLOTS, PAGE_TICKS};

use crate::Refusal;
use crate::emitter::ANNOUNCED_AHEAD;

/// The most windows and bursts in a snapshot.
const MAX_WINDOWS: u64 = 4_000_000;
/// The most ticks of moving tracks that a viewer works out and uploads.
const MAX_TRACK_TICKS: u64 = 1_000_000;
/// The most layers and chains of children over all emitters, which bounds a viewer's tables.
const MAX_LINEAGES: u64 = 200_000;

/// Upper bounds on what something takes up.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Cost {
    particles: u64,
    /// The particles and the unused slots in their pages.
    slots: u64,
    windows: u64,
    track_ticks: u64,
    lineages: u64,
}

impl Cost {
    /// An emitter at rest, without manual bursts.
    pub fn of_emitter(compiled: &Compiled) -> Cost {
        let lineage = |lineage: &Lineage| {
            let span = compiled.span_of(lineage);
            // A page closes when its births span too long, the oldest and newest are partly
            // empty, and each window of a population has pages of its own.
            let mut partial_pages = span / PAGE_TICKS as u64 + 2;
            if compiled.program.layers[lineage.root].population().is_some() {
                partial_pages += compiled.schedule.windows_within(span);
            }
            Cost::in_pages(compiled.peak_of(lineage), partial_pages)
        };
        let windows = compiled.schedule.windows_within(remembered(compiled));
        let lineages = compiled.lineages.len() as u64;
        compiled.lineages.iter().map(lineage).sum::<Cost>()
            + Cost { windows, lineages, ..Cost::default() }
    }

    /// A manual burst's particles and all their descendants.
    pub fn of_burst(compiled: &Compiled, burst: &Burst) -> Cost {
        let fires = |it: &&Lineage| burst.fires(it.root, &compiled.program.layers[it.root]);
        let cost =
            |it: &Lineage| Cost::in_pages(u64::from(burst.count) * u64::from(it.fanout()), 1);
        compiled.lineages.iter().filter(fires).map(cost).sum::<Cost>() + Cost::WINDOW
    }

    /// A window that goes on after a pause. Its population takes new slots while the old ones
    /// still hold particles.
    pub fn of_resuming(compiled: &Compiled) -> Cost {
        let populations = compiled.program.layers.iter().filter_map(|layer| layer.population());
        let slots = populations.map(|it| u64::from(it.slots.high() + PAGE_SLOTS)).sum();
        Cost { slots, ..Cost::WINDOW }
    }

    /// One of an emitter's tracks, once it has moved.
    pub fn of_moving(compiled: &Compiled) -> Cost {
        Cost { track_ticks: remembered(compiled), ..Cost::default() }
    }

    const WINDOW: Cost = Cost { particles: 0, slots: 0, windows: 1, track_ticks: 0, lineages: 0 };

    fn in_pages(particles: u64, partial_pages: u64) -> Cost {
        let unused = partial_pages.min(particles) * u64::from(PAGE_SLOTS);
        Cost { particles, slots: particles + unused, ..Cost::default() }
    }

    fn combine(self, other: Cost, operation: fn(u64, u64) -> u64) -> Cost {
        Cost {
            particles: operation(self.particles, other.particles),
            slots: operation(self.slots, other.slots),
            windows: operation(self.windows, other.windows),
            track_ticks: operation(self.track_ticks, other.track_ticks),
            lineages: operation(self.lineages, other.lineages),
        }
    }
}

/// How many ticks of an emitter a timeline holds.
fn remembered(compiled: &Compiled) -> u64 {
    (compiled.reach() + Timeline::HISTORY + ANNOUNCED_AHEAD) as u64
}

impl Add for Cost {
    type Output = Cost;
    fn add(self, other: Cost) -> Cost {
        self.combine(other, u64::saturating_add)
    }
}

impl Sub for Cost {
    type Output = Cost;
    fn sub(self, other: Cost) -> Cost {
        self.combine(other, u64::saturating_sub)
    }
}

impl Sum for Cost {
    fn sum<I: Iterator<Item = Cost>>(costs: I) -> Cost {
        costs.fold(Cost::default(), Cost::add)
    }
}

/// What a scene's emitters take up together.
#[derive(Debug, Default)]
pub(crate) struct Ledger {
    total: Cost,
}

impl Ledger {
    /// The particles set aside so far.
    pub fn particles(&self) -> u64 {
        self.total.particles
    }

    /// Sets `cost` aside, or refuses and changes nothing.
    pub fn reserve(&mut self, cost: Cost, budget: u32) -> Result<(), Refusal> {
        let total = self.total + cost;
        let limits = [
            ("particles of its budget", total.particles, budget.into()),
            ("slots of viewer memory", total.slots, MAX_SLOTS.into()),
            ("remembered windows", total.windows, MAX_WINDOWS),
            ("ticks of moving tracks", total.track_ticks, MAX_TRACK_TICKS),
            ("running layers", total.lineages, MAX_LINEAGES),
        ];
        if let Some(&(what, needed, limit)) =
            limits.iter().find(|(_, needed, limit)| needed > limit)
        {
            return Err(Refusal::OverBudget { what, needed, limit });
        }
        self.total = total;
        Ok(())
    }

    pub fn release(&mut self, cost: Cost) {
        self.total = self.total - cost;
    }
}

/// What one emitter has set aside.
#[derive(Debug, Default)]
pub(crate) struct Holdings {
    /// By the tick from which each is no longer needed.
    until: BTreeMap<Tick, Cost>,
}

impl Holdings {
    pub fn hold(&mut self, cost: Cost, until: Tick) {
        let held = self.until.entry(until).or_default();
        *held = *held + cost;
    }

    /// Gives up what is not needed from `tick` on.
    pub fn lapse(&mut self, tick: Tick) -> Cost {
        let kept = self.until.split_off(&(tick + 1));
        std::mem::replace(&mut self.until, kept).into_values().sum()
    }

    /// When something is next given up.
    pub fn next_lapse(&self) -> Tick {
        self.until.keys().next().copied().unwrap_or(Tick::NEVER)
    }
}
