//! What a scene can hold. It refuses a command that would pass a limit, so that no viewer ever
//! has to drop a particle and a snapshot stays bounded.

use std::collections::BTreeMap;
use std::iter::Sum;
use std::mem;
use std::ops::{Add, Sub};

use serde::{Deserialize, Serialize};
use sparkcast_effect::Compiled;
use sparkcast_protocol::{
    Burst, Facing, Lineage, ProgramHash, Span, TICKS_PER_SECOND, Tick, Timeline,
};
use sparkcast_sim::pages::{MAX_SLOTS, PAGE_SLOTS, PAGE_TICKS};

use crate::Refusal;
use crate::scheduler::ANNOUNCED_AHEAD;
use crate::snapshot_size::{self, SharedPrograms};
use crate::usage::Usage;

/// The most that a scene holds, beside its own budget. The server's limits say what each means.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct SceneLimits {
    /// Particles alive at once.
    pub particles: u64,
    /// A particle's life, where a change of parameters lengthens it.
    pub life_seconds: u64,
    /// Steps that a viewer takes to join.
    pub replay_steps: u64,
    /// Emitters that the API shows.
    pub emitters: u64,
    /// Windows and bursts in a snapshot.
    pub windows: u64,
    /// Samples and keys of moving tracks that a viewer holds.
    pub track_ticks: u64,
    /// Layers and chains of children over all emitters, which bounds a viewer's tables.
    pub running_layers: u64,
    /// The bytes of a snapshot's JSON.
    pub snapshot_bytes: u64,
    /// Outcomes kept for retries. Beyond it the oldest are dropped.
    pub idempotency_keys: u64,
    /// Particles that report events: those alive at once, or born in a second if that is more.
    pub reporting_particles: u64,
    /// Cues that are still to come, over all runs.
    pub cues: u64,
    /// Alerts that wait in its queue.
    pub alerts: u64,
    /// Solids that the API shows.
    pub solids: u64,
    /// Likewise forces.
    pub forces: u64,
    /// Moves, turns, winds and props that have gone, in the level's history.
    pub level_changes: u64,
    /// The props that have moved in it, times the longest chain of lives that reads it.
    pub level_ticks: u64,
    /// The colliders that a viewer holds.
    pub collider_bytes: u64,
    /// One player's solids and forces.
    pub player_props: u64,
    /// One player's emitters that the API shows.
    pub player_emitters: u64,
    /// One player's particles alive at once.
    pub player_particles: u64,
    /// The same, each times the square of its emitter's scale where that is over 1.
    pub player_area: u64,
    /// The different effects that one player has showing.
    pub player_effects: u64,
    /// The pixels of the stored textures that one player's emitters draw with.
    pub player_texture_pixels: u64,
    /// One player's share of each of the scene's other limits.
    pub player_percent: u64,
}

/// No limits but those of a viewer's buffers.
impl Default for SceneLimits {
    fn default() -> SceneLimits {
        SceneLimits {
            particles: u64::MAX,
            life_seconds: u64::MAX,
            replay_steps: u64::MAX,
            emitters: u64::MAX,
            windows: u64::MAX,
            track_ticks: u64::MAX,
            running_layers: u64::MAX,
            snapshot_bytes: u64::MAX,
            idempotency_keys: u64::MAX,
            reporting_particles: u64::MAX,
            cues: u64::MAX,
            alerts: u64::MAX,
            solids: u64::MAX,
            forces: u64::MAX,
            level_changes: u64::MAX,
            level_ticks: u64::MAX,
            collider_bytes: u64::MAX,
            player_props: u64::MAX,
            player_emitters: u64::MAX,
            player_particles: u64::MAX,
            player_area: u64::MAX,
            player_effects: u64::MAX,
            player_texture_pixels: u64::MAX,
            player_percent: 100,
        }
    }
}

/// So many rows of a program's tables and curves count as one lineage.
const BULK_PER_LINEAGE: usize = 64;

/// Upper bounds on what something takes up.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Cost {
    particles: u64,
    /// Each particle's ticks since its first ancestor's birth.
    steps: u64,
    /// The particles and the unused slots in their pages.
    slots: u64,
    windows: u64,
    #[serde(default, skip_serializing_if = "is_zero")]
    track_ticks: u64,
    lineages: u64,
    #[serde(default, skip_serializing_if = "is_zero")]
    reports: u64,
    /// Each particle's [`Usage::area`].
    #[serde(default, skip_serializing_if = "is_zero")]
    area: u64,
    /// In a snapshot.
    #[serde(default, skip_serializing_if = "is_zero")]
    bytes: u64,
}

fn is_zero(amount: &u64) -> bool {
    *amount == 0
}

impl Cost {
    pub fn of_bytes(bytes: u64) -> Cost {
        Cost::default().with_bytes(bytes)
    }

    pub fn with_bytes(self, bytes: u64) -> Cost {
        Cost { bytes, ..self }
    }

    /// An emitter, without its tracks and its manual bursts.
    pub fn of_emitter(compiled: &Compiled, usage: Usage) -> Cost {
        let lineage = |lineage: &Lineage| {
            let (span, layers) = (compiled.span_of(lineage), &compiled.program.layers);
            // A page closes when its births span too long, the oldest and newest are partly
            // empty, and each window of a population or a ribbon has pages of its own.
            let mut partial_pages = span / PAGE_TICKS as u64 + 2;
            let root = &layers[lineage.root];
            if root.population().is_some() || root.look.facing == Facing::Ribbon {
                partial_pages += compiled.schedule.windows_within(span);
            }
            let one = Cost::in_pages(compiled.peak_of(lineage), (compiled, lineage), partial_pages);
            let paged =
                if root.population().is_some() { usage.paged_copies() } else { usage.copies() };
            Cost { slots: one.slots.saturating_mul(paged), ..one.times(usage.copies()) }
        };
        let rest = Cost {
            windows: compiled.schedule.windows_within(remembered(compiled)),
            lineages: (compiled.lineages.len() + compiled.program.bulk() / BULK_PER_LINEAGE) as u64,
            ..Cost::default()
        };
        compiled.lineages.iter().map(lineage).sum::<Cost>().at_scale(usage) + rest
    }

    /// The cost of the particles that are left over when a program is replaced after running for
    /// `ticks`.
    pub fn of_leftovers(compiled: &Compiled, usage: Usage, ticks: i64) -> Cost {
        let mut brief = compiled.clone();
        // It may have taken over a window that was under way.
        let taken_over = brief.schedule.sleep.and(brief.schedule.active).map_or(0, Span::high);
        let ticks = u32::try_from(ticks.max(1)).unwrap_or(u32::MAX).saturating_add(taken_over);
        let ticks = brief.schedule.lifetime.map_or(ticks, |lifetime| ticks.min(lifetime.high()));
        brief.schedule.lifetime = Some(Span::exactly(ticks));
        Cost::of_emitter(&brief, usage)
    }

    pub fn with_tracks(self, usage: Usage, reach: i64) -> Cost {
        Cost { track_ticks: usage.track_ticks(reach), ..self }
    }

    fn at_scale(self, usage: Usage) -> Cost {
        Cost { area: self.particles.saturating_mul(usage.area()), ..self }
    }

    /// A manual burst's particles and all their descendants.
    pub fn of_burst(compiled: &Compiled, usage: Usage, burst: &Burst) -> Cost {
        let fires = |it: &&Lineage| burst.fires(it.root, &compiled.program.layers[it.root]);
        let cost = |it: &Lineage| {
            Cost::in_pages(u64::from(burst.count) * u64::from(it.fanout()), (compiled, it), 1)
        };
        compiled.lineages.iter().filter(fires).map(cost).sum::<Cost>().at_scale(usage)
            + Cost::WINDOW
    }

    /// A window that goes on after a pause. Its population takes new slots while the old ones
    /// still hold particles.
    pub fn of_resuming(compiled: &Compiled, usage: Usage) -> Cost {
        let populations = compiled.program.layers.iter().filter_map(|layer| layer.population());
        let slots =
            populations.map(|it| u64::from(it.slots.high() + PAGE_SLOTS) * usage.copies()).sum();
        Cost { slots, ..Cost::WINDOW }
    }

    const WINDOW: Cost = Cost {
        particles: 0,
        steps: 0,
        slots: 0,
        windows: 1,
        track_ticks: 0,
        lineages: 0,
        reports: 0,
        area: 0,
        bytes: 0,
    };

    fn in_pages(
        particles: u64,
        (compiled, lineage): (&Compiled, &Lineage),
        partial_pages: u64,
    ) -> Cost {
        let reach = lineage.reach(&compiled.program) as u64;
        let unused = partial_pages.min(particles) * u64::from(PAGE_SLOTS);
        let steps = particles.saturating_mul(reach);
        let turnover = (TICKS_PER_SECOND as u64).div_ceil(compiled.span_of(lineage));
        let is_reporting = !compiled.program.layers[lineage.layer()].events.is_empty();
        let reports = if is_reporting { particles.saturating_mul(turnover) } else { 0 };
        // A mesh counts as the cards that would have as many triangles.
        let cards = compiled.program.layers[lineage.layer()].look.triangles.div_ceil(2).max(1);
        let (slots, particles) = (particles + unused, particles.saturating_mul(cards.into()));
        Cost { particles, steps, slots, reports, ..Cost::default() }
    }

    /// The part that lasts as long as the history does, and not just the particles.
    fn remembered(self) -> Cost {
        Cost { windows: self.windows, lineages: self.lineages, ..Cost::of_bytes(self.bytes) }
    }

    fn times(self, copies: u64) -> Cost {
        (0..copies).map(|_| self).sum()
    }

    fn combine(self, other: Cost, operation: fn(u64, u64) -> u64) -> Cost {
        Cost {
            particles: operation(self.particles, other.particles),
            steps: operation(self.steps, other.steps),
            slots: operation(self.slots, other.slots),
            windows: operation(self.windows, other.windows),
            track_ticks: operation(self.track_ticks, other.track_ticks),
            lineages: operation(self.lineages, other.lineages),
            reports: operation(self.reports, other.reports),
            area: operation(self.area, other.area),
            bytes: operation(self.bytes, other.bytes),
        }
    }

    pub fn particles(self) -> u64 {
        self.particles
    }

    pub fn area(self) -> u64 {
        self.area
    }

    /// Each of its other parts, with the name and the value of the limit on it.
    pub fn parts(self, limits: &SceneLimits) -> [(&'static str, u64, u64); 7] {
        [
            ("slots", self.slots, MAX_SLOTS.into()),
            ("replay_steps", self.steps, limits.replay_steps),
            ("windows", self.windows, limits.windows),
            ("track_ticks", self.track_ticks, limits.track_ticks),
            ("running_layers", self.lineages, limits.running_layers),
            ("reporting_particles", self.reports, limits.reporting_particles),
            ("snapshot_bytes", self.bytes, limits.snapshot_bytes),
        ]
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

pub(crate) fn within(what: &'static str, needed: u64, limit: u64) -> Result<(), Refusal> {
    if needed > limit { Err(Refusal::OverBudget { what, needed, limit }) } else { Ok(()) }
}

/// What a scene's emitters take up together.
#[derive(Clone, Debug, Default)]
pub(crate) struct Ledger {
    total: Cost,
    pub programs: SharedPrograms,
    pub limits: SceneLimits,
}

impl Ledger {
    pub fn holding(total: Cost, programs: SharedPrograms, limits: SceneLimits) -> Ledger {
        Ledger { total, programs, limits }
    }

    /// A copy for commands that bring no programs but these.
    pub fn only(&self, programs: &[ProgramHash]) -> Ledger {
        Ledger::holding(self.total, self.programs.only(programs), self.limits)
    }

    /// The particles set aside so far.
    pub fn particles(&self) -> u64 {
        self.total.particles
    }

    pub fn snapshot_bytes(&self) -> u64 {
        snapshot_size::HEAD + self.programs.bytes() + self.total.bytes
    }

    /// Sets `cost` aside, or refuses and changes nothing.
    pub fn reserve(&mut self, cost: Cost, budget: u32) -> Result<(), Refusal> {
        let (total, limits) = (self.total + cost, self.limits);
        // A scene that is over a lowered limit can still do all that does not add to it.
        if cost.particles > 0 {
            within("particles", total.particles, limits.particles)?;
            within("budget", total.particles, budget.into())?;
        }
        let parts = total
            .with_bytes(self.snapshot_bytes() + cost.bytes)
            .parts(&limits)
            .into_iter()
            .zip(cost.parts(&limits));
        for ((what, needed, limit), _) in parts.filter(|&(_, (_, added, _))| added > 0) {
            within(what, needed, limit)?;
        }
        self.total = total;
        Ok(())
    }

    /// Sets `new` aside in place of `old`, or refuses and changes nothing.
    pub fn exchange(&mut self, old: Cost, new: Cost, budget: u32) -> Result<(), Refusal> {
        self.reserve(new - old, budget).map(|()| self.release(old - new))
    }

    /// Likewise, for an emitter that takes on a program of so many bytes.
    pub fn exchange_with_program(
        &mut self,
        old: Cost,
        new: Cost,
        (hash, bytes): (&ProgramHash, u64),
        budget: u32,
    ) -> Result<(), Refusal> {
        let program = Cost::of_bytes(if self.programs.holds(hash) { 0 } else { bytes });
        self.exchange(old, new + program, budget)?;
        self.release(program);
        self.programs.add(hash, bytes);
        Ok(())
    }

    /// Sets `new` aside in place of `old`, whatever the limits are.
    pub fn replace(&mut self, old: Cost, new: Cost) {
        self.total = self.total + new - old;
    }

    pub fn release(&mut self, cost: Cost) {
        self.total = self.total - cost;
    }
}

/// What one emitter has set aside.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(transparent)]
pub(crate) struct Holdings {
    /// By the tick from which each is no longer needed.
    until: BTreeMap<Tick, Cost>,
}

impl Holdings {
    /// Holds a cost whose particles are gone by `until`.
    pub fn hold(&mut self, cost: Cost, until: Tick) {
        let forgotten = (until + Timeline::HISTORY).min(Tick::NEVER);
        for (part, until) in [(cost - cost.remembered(), until), (cost.remembered(), forgotten)] {
            if part != Cost::default() {
                let held = self.until.entry(until).or_default();
                *held = *held + part;
            }
        }
    }

    /// What it holds for as long as it runs.
    pub fn ongoing(&self) -> Cost {
        self.until.get(&Tick::NEVER).copied().unwrap_or_default()
    }

    /// Replaces [`ongoing`](Self::ongoing).
    pub fn set_ongoing(&mut self, cost: Cost) {
        self.until.insert(Tick::NEVER, cost);
    }

    /// What its temporary holdings, such as those of bursts, would add at a larger scale, and until
    /// when.
    pub fn growth(&self, usage: Usage) -> Vec<(Tick, Cost)> {
        let passing = self.until.range(..Tick::NEVER);
        passing.map(|(&until, &cost)| (until, cost.at_scale(usage) - cost)).collect()
    }

    /// Keeps its temporary snapshot bytes for `ticks` longer, since a longer life lengthens the
    /// history.
    pub fn prolong_bytes(&mut self, ticks: i64) {
        let passing = self.until.range_mut(..Tick::NEVER).filter(|(_, cost)| cost.bytes > 0);
        let passing: Vec<_> =
            passing.map(|(&until, cost)| (until, mem::take(&mut cost.bytes))).collect();
        for (until, bytes) in passing {
            self.until.entry(until + ticks).or_default().bytes += bytes;
        }
    }

    /// Gives up all that only particles needed.
    pub fn lapse_particles(&mut self) -> Cost {
        let before = self.total();
        self.until.values_mut().for_each(|cost| *cost = cost.remembered());
        before - self.total()
    }

    pub fn total(&self) -> Cost {
        self.until.values().copied().sum()
    }

    pub fn shift(&mut self, ticks: i64) {
        self.until = self.until.iter().map(|(until, &cost)| (until.shifted(ticks), cost)).collect();
    }

    /// Gives up what is not needed from `tick` on.
    pub fn lapse(&mut self, tick: Tick) -> Cost {
        let kept = self.until.split_off(&(tick + 1));
        mem::replace(&mut self.until, kept).into_values().sum()
    }

    /// When something is next given up.
    pub fn next_lapse(&self) -> Tick {
        self.until.keys().next().copied().unwrap_or(Tick::NEVER)
    }
}
