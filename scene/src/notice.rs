//! What a scene tells the programs that follow it, as it happens.

use std::sync::Arc;

use serde::Serialize;
use sparkcast_protocol::Tick;

use crate::{EmitterId, Labels};

/// An event in an emitter's life, as the server-sent event stream carries it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Notice {
    /// What happened.
    #[serde(rename = "type")]
    pub kind: NoticeKind,
    /// When.
    pub tick: Tick,
    /// To which emitter.
    pub emitter: EmitterId,
    /// Its labels at the time.
    pub labels: Arc<Labels>,
}

/// What can happen to an emitter.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum NoticeKind {
    /// It was made.
    Created,
    /// The first tick of a window.
    Woke,
    /// The first tick after a window.
    Slept,
    /// Its timers froze.
    Paused,
    /// Its timers went on.
    Resumed,
    /// It took on its effect's new definition.
    Edited,
    /// A manual burst.
    Burst,
    /// The first tick on which it will never emit again.
    Expired,
    /// It was deleted, or it had expired and its last particle is gone.
    Removed,
}
