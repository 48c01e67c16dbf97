//! What a scene tells its engine.

use serde::Serialize;
use sparkcast_client::{Answer, ParticleEvent, Tick};

/// Those that a [client](sparkcast_client::ClientEvent) also has mean the same. A `request` is the caller's own number.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Event {
    Connected,
    /// It is not connected, and keeps trying. Each new reason is told once.
    Disconnected {
        reason: String,
    },
    Answered {
        request: u64,
        #[serde(flatten)]
        answer: Answer,
    },
    Unanswered {
        request: u64,
    },
    Missed,
    InSync {
        tick: Tick,
    },
    Desync {
        tick: Tick,
    },
    /// Preloading has got further, or has more to do.
    Preloaded {
        ready: usize,
        total: usize,
    },
    NotPreloaded {
        effect: String,
        reason: String,
    },
    NotPredicted {
        request: u64,
        reason: String,
    },
    Checksum {
        request: u64,
        tick: Tick,
        particles: u64,
        checksum: String,
    },
    NoChecksum {
        request: u64,
        reason: String,
    },
    /// It has its own `type`.
    #[serde(untagged)]
    Particle(ParticleEvent),
}
