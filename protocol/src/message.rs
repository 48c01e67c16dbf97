//! The websocket's text frames.

use serde::{Deserialize, Serialize};

use crate::{Event, Tick, Timeline};

/// From the server to a viewer.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum ServerMessage {
    /// Replaces all that the viewer knows. It comes first, and again if the viewer falls behind.
    Snapshot(Snapshot),
    /// What has been decided since the last frame or snapshot.
    Frame { events: Vec<Event> },
    /// The answer to a probe.
    Clock {
        /// The probe's own number.
        sent: i64,
        /// The server's clock, in Unix microseconds.
        time: i64,
        /// Every event up to and including this tick came before this message.
        settled: Tick,
    },
    /// The answer to a renewal that was accepted.
    Renewed {
        /// When the socket will now end, in Unix seconds, if it will.
        expires: Option<u64>,
    },
    /// From a newer server.
    #[serde(other)]
    Unknown,
}

/// A whole scene, as a viewer needs it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Snapshot {
    /// The server's clock, in Unix microseconds.
    pub time: i64,
    /// Every event up to and including this tick is in it.
    pub settled: Tick,
    /// The scene's recent past and announced future.
    pub timeline: Timeline,
}

/// From a viewer to the server.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum ClientMessage {
    /// Asks for the server's clock.
    Probe {
        /// Comes back in the answer; usually the viewer's own clock.
        sent: i64,
    },
    /// Replaces the socket's token, so that it outlasts the one that it came with.
    Renew {
        /// The new one.
        token: String,
    },
    /// From a newer viewer.
    #[serde(other)]
    Unknown,
}
