//! An emitter's timers, in ticks.

use serde::{Deserialize, Serialize};
use sparkcast_protocol::{Layer, Program, Span};

use crate::json::{Node, Result};
use crate::numbers::{ReadNumbers, TICK_RATE};

/// The longest timer: a year.
pub(crate) const MAX_TICKS: u32 = 365 * 86_400 * 60;

/// When an emitter is awake. Its timers stand still while it is paused.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Schedule {
    /// Asleep this long after its start.
    pub delay: Span,
    /// The length of a window; endless if absent.
    pub active: Option<Span>,
    /// Between two windows; without it there is one.
    pub sleep: Option<Span>,
    /// Expires this long after its start.
    pub lifetime: Option<Span>,
    /// Expires when this many windows have ended.
    pub cycles: Option<Span>,
    /// How long its timers have already run at its start. `lifetime` includes it.
    pub prewarm: u32,
}

impl Schedule {
    /// Reads the timers as written, and fills in what follows from the program.
    pub(crate) fn read(node: Option<Node>, program: &Program, is_manual: bool) -> Result<Schedule> {
        let mut schedule = node.as_ref().map(Self::as_written).transpose()?.unwrap_or_default();
        let emits = || program.layers.iter().filter_map(|layer| layer.emit.as_ref());
        let ends = emits().map(|emit| emit.end().unwrap_or(emit.delay + 1));
        let long_enough = Span::exactly(ends.max().unwrap_or(1).min(MAX_TICKS));
        if schedule.sleep.is_some() {
            schedule.active.get_or_insert(long_enough);
        } else if !is_manual {
            // With no layer that waits for manual bursts, nothing is left after the one window.
            schedule.cycles = Some(Span::exactly(1));
            if emits().all(|emit| emit.end().is_some()) {
                schedule.active.get_or_insert(long_enough);
            }
        }
        Ok(schedule)
    }

    fn as_written(node: &Node) -> Result<Schedule> {
        let fields = node.object(&["delay", "active", "sleep", "lifetime", "cycles", "prewarm"])?;
        let timer = |key, least| fields.optional(key, |timer| timer.ticks(least..=MAX_TICKS));
        let longest = f64::from(Layer::MAX_LIFE) / TICK_RATE;
        let prewarm = fields.optional("prewarm", |seconds| seconds.number(0.0..=longest))?;
        let prewarm = (prewarm.unwrap_or(0.0) * TICK_RATE).round() as u32;
        Ok(Schedule {
            delay: timer("delay", 0)?.unwrap_or_default(),
            active: timer("active", 1)?,
            sleep: timer("sleep", 0)?,
            lifetime: timer("lifetime", 1)?.map(|it| Span(it.0 + prewarm, it.1 + prewarm)),
            cycles: fields.optional("cycles", |cycles| cycles.wholes(1..=1_000_000_000))?,
            prewarm,
        })
    }

    /// The most windows that begin within any stretch of this many ticks.
    pub(crate) fn starts_within(&self, ticks: u64) -> u64 {
        let (Some(active), Some(sleep)) = (self.active, self.sleep) else { return 1 };
        let ticks = self.lifetime.map_or(ticks, |lifetime| ticks.min(lifetime.high().into()));
        let starts = ticks.div_ceil(u64::from(active.low()) + u64::from(sleep.low()));
        self.cycles.map_or(starts, |cycles| starts.min(cycles.high().into()))
    }

    /// The most windows that share a tick with any stretch of this many ticks.
    pub fn windows_within(&self, ticks: u64) -> u64 {
        let longest = self.active.map_or(1, Span::high);
        self.starts_within(ticks + u64::from(longest) - 1).min(self.starts_within(ticks) + 1)
    }

    /// The most awake ticks in any stretch of this many.
    pub(crate) fn awake_within(&self, ticks: u64) -> u64 {
        let in_windows = self.active.map(|it| self.windows_within(ticks) * u64::from(it.high()));
        let in_life = self.lifetime.map(|lifetime| lifetime.high().into());
        in_windows.into_iter().chain(in_life).fold(ticks, u64::min)
    }
}
