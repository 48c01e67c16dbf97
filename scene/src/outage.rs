//! Times in which no lease could be renewed.

use serde::{Deserialize, Serialize};
use sparkcast_protocol::Tick;

/// A time in which the log took no commands, or that the clock skipped.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Outage {
    /// When it began.
    pub from: Tick,
    /// When it ended, or [`Tick::NEVER`] while it lasts.
    pub until: Tick,
}

impl Outage {
    /// When a lease began, if it begins again after each outage that it was running at the start of.
    pub(crate) fn outlast(outages: &[Outage], renewed: Tick, lease: Option<u32>) -> Tick {
        let outlast = |began: Tick, outage: &Outage| match lease {
            Some(ticks) if began + i64::from(ticks) > outage.from => began.max(outage.until),
            _ => began,
        };
        outages.iter().fold(renewed, outlast)
    }
}
