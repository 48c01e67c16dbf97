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
