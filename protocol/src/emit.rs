//! What a layer makes inside a window.

use serde::{Deserialize, Serialize};

use crate::program::{is_count, is_life};
use crate::{Program, Span, Tick, Window, is_default};

/// A layer's births inside a window. The kinds add up.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(default)]
pub struct Emit {
    /// Births spread over time.
    pub rate: Rate,
    /// How the rate goes over the layer's time, as shares of `rate`.
    #[serde(skip_serializing_if = "is_default")]
    pub rate_curve: Vec<RateKey>,
    /// Births on the layer's first tick.
    pub burst: Span,
    /// Births on later ticks, in order.
    #[serde(skip_serializing_if = "is_default")]
    pub bursts: Vec<TimedBurst>,
    /// Births on every tick: a draw from this range of 65,536ths, rounded down.
    pub per_tick: [u64; 2],
    /// Births along the emitter's path.
    #[serde(skip_serializing_if = "is_default")]
    pub per_distance: Option<PerDistance>,
    /// Slots that are reborn until the layer's time ends.
    #[serde(skip_serializing_if = "is_default")]
    pub population: Option<Population>,
    /// How many of a window's ticks pass before the layer's first.
    #[serde(skip_serializing_if = "is_default")]
    pub delay: u32,
    /// The most ticks that the layer has in a window.
    #[serde(skip_serializing_if = "is_default")]
    pub duration: Option<u32>,
}

/// A range of births a second, in millionths, so that decimal rates are exact.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Rate(pub u64, pub u64);

impl Rate {
    /// The rate of one birth a second.
    pub const PER_SECOND: u64 = 1_000_000;
    /// The rate of one birth a tick.
    pub const PER_TICK: u64 = 60 * Self::PER_SECOND;
}

/// A fraction of the layer's time, and the share of its rate there.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct RateKey(pub u32, pub u32);

impl RateKey {
    /// Either number's 1.
    pub const ONE: u32 = 1 << 24;
}

/// Births on one of the layer's ticks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct TimedBurst {
    /// Counted from the layer's first.
    pub tick: u32,
    /// How many.
    pub count: Span,
}

/// Births for the distance that the emitter glides.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct PerDistance {
    /// In a world unit, in millionths.
    pub births: u64,
    /// The most in one tick.
    pub limit: u32,
}

/// A fixed number of slots.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Population {
    /// How many each window starts.
    pub slots: Span,
    /// The first generation's life in ticks, where it differs from the layer's.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub first_life: Option<Span>,
}

impl Population {
    pub(crate) fn is_runnable(&self) -> bool {
        is_count(self.slots) && self.first_life.is_none_or(is_life)
    }
}

impl Emit {
    /// The most `per_distance` births in a world unit.
    pub const MAX_PER_DISTANCE: u64 = 1_000_000;

    /// Whether it makes particles on more than a few set ticks.
    fn is_continuous(&self) -> bool {
        self.rate.1 > 0
            || self.per_tick[1] > 0
            || self.per_distance.is_some()
            || self.population.is_some()
    }

    /// How long a window must be for it to finish, unless it never does.
    pub fn end(&self) -> Option<u32> {
        let last_burst = self.bursts.last().map_or(0, |burst| burst.tick);
        let length =
            self.duration.or((!self.is_continuous()).then(|| last_burst.saturating_add(1)));
        length.map(|length| self.delay.saturating_add(length))
    }

    /// The layer's part of a window, as a window of its own, unless it has none.
    pub fn part_of(&self, window: &Window) -> Option<Window> {
        let first = window.from - window.elapsed + i64::from(self.delay);
        let planned_end = (window.until + window.unspent).min(Tick::NEVER);
        let end = self.duration.map_or(planned_end, |ticks| first + i64::from(ticks));
        let (from, until) = (window.from.max(first), window.until.min(end));
        let part = Window { from, until, elapsed: from - first, unspent: end - until, ..*window };
        (from < until).then_some(part)
    }

    pub(crate) fn is_runnable(&self) -> bool {
        let fits = |low: u64, high: u64, unit: u64| {
            low <= high && high <= u64::from(Program::MAX_PARTICLES) * unit
        };
        is_count(self.burst)
            && self.bursts.iter().all(|burst| is_count(burst.count))
            && self.bursts.is_sorted_by(|a, b| a.tick < b.tick)
            && fits(self.rate.0, self.rate.1, Rate::PER_TICK)
            && self.rate_curve.iter().all(|key| key.0.max(key.1) <= RateKey::ONE)
            && self.rate_curve.is_sorted_by_key(|key| key.0)
            && fits(self.per_tick[0], self.per_tick[1], 1 << 16)
            && self.per_distance.is_none_or(|it| {
                it.births <= Self::MAX_PER_DISTANCE * Rate::PER_SECOND
                    && it.limit <= Program::MAX_PARTICLES
            })
            && self.population.is_none_or(|it| it.is_runnable())
    }
}
