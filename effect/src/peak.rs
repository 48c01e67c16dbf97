//! The most particles that an effect can have at once. It depends on no seed, so a scene can
//! refuse an emitter before it starts, and no viewer ever has to drop a particle.

use sparkcast_protocol::{Lineage, Rate, TimedBurst};

use crate::Compiled;

impl Compiled {
    /// The most particles alive at once, without manual bursts.
    pub fn peak(&self) -> u64 {
        self.lineages.iter().map(|lineage| self.peak_of(lineage)).fold(0, u64::saturating_add)
    }

    /// The longest chain of lives, in ticks.
    pub fn reach(&self) -> i64 {
        self.lineages.iter().map(|lineage| lineage.reach(&self.program)).max().unwrap_or(0)
    }

    /// The stretch of ticks whose root births may have a particle alive at a lineage's end.
    pub fn span_of(&self, lineage: &Lineage) -> u64 {
        (lineage.reach(&self.program) - lineage.gestation(&self.program)) as u64
    }

    /// The most particles alive at once at the end of one lineage.
    pub fn peak_of(&self, lineage: &Lineage) -> u64 {
        let root = &self.program.layers[lineage.root];
        let Some(emit) = &root.emit else { return 0 };
        let (schedule, ticks) = (&self.schedule, self.span_of(lineage));
        let (awake, windows) = (schedule.awake_within(ticks), schedule.windows_within(ticks));

        let awake = emit.duration.map_or(awake, |ticks| awake.min(u64::from(ticks) * windows));

        let from_rate = match emit.rate {
            Rate(_, 0) => 0,
            Rate(_, high) => {
                let most = u128::from(high) * u128::from(awake);
                most.div_ceil(Rate::PER_TICK.into()) as u64 + windows - 1
            }
        };
        let generations = match lineage.links.is_empty() {
            true => windows,
            false => awake / u64::from(root.life.low()) + 2 * windows,
        };
        let slots = emit.population.map_or(0, |population| population.slots.high());
        let roots = from_rate
            + ((emit.per_tick[1] >> 16) + emit.per_distance.map_or(0, |it| it.limit.into()))
                * awake
            + busiest(&emit.bursts, ticks).saturating_mul(windows)
            + u64::from(emit.burst.high()) * schedule.starts_within(ticks)
            + u64::from(slots) * generations;
        roots.saturating_mul(lineage.fanout().into())
    }
}

/// The most that one window's timed bursts make within any stretch of this many ticks.
fn busiest(bursts: &[TimedBurst], ticks: u64) -> u64 {
    let from = |first: usize| {
        let near =
            bursts[first..].iter().take_while(|it| u64::from(it.tick - bursts[first].tick) < ticks);
        near.map(|burst| u64::from(burst.count.high())).sum()
    };
    (0..bursts.len()).map(from).max().unwrap_or(0)
}
