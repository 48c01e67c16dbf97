//! The websocket's text frames.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{Answer, Event, Forecast, ParticleEvent, Seed, Tick, Timeline};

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
        /// Likewise every particle's event.
        #[serde(default)]
        reported: Tick,
    },
    /// The answer to a renewal that was accepted.
    Renewed {
        /// When the socket will now end, in Unix seconds, if it will.
        expires: Option<u64>,
    },
    /// The answer to a command. Answers come in the order of their commands.
    Answer {
        /// The command's own number.
        request: u64,
        #[serde(flatten)]
        answer: Box<Answer>,
    },
    /// The answer to a request for one. It keeps its place among the answers to commands.
    Forecast {
        /// The request's own number.
        request: u64,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        forecast: Option<Box<Forecast>>,
        /// Why there is none.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        reason: Option<String>,
    },
    /// What has befallen the particles of layers that report it, in order of tick.
    Particles { events: Vec<ParticleEvent> },
    /// Some of those were too long ago to be sent.
    Missed,
    /// Asks viewers to keep the checksum of a sample of their particles as they pass a tick.
    Audit {
        /// About a second ahead.
        tick: Tick,
        /// How often the particles that are in every subset are halved again to give the sample.
        halvings: u32,
    },
    /// The server's own result for that audit. Every event up to its tick came before this message.
    Checksum {
        tick: Tick,
        /// How many the sample has.
        particles: u64,
        /// 16 hex digits.
        checksum: String,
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
    /// Particles' events after this tick will follow.
    #[serde(default)]
    pub reported: Tick,
    /// The scene's recent past and announced future.
    pub timeline: Timeline,
}

impl Snapshot {
    /// The most JSON that a server can be set to send as one, and that a client takes.
    pub const MAX_BYTES: usize = 256 << 20;
}

/// From a viewer to the server.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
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
    /// Asks something of the scene.
    Command {
        /// Comes back in the answer.
        #[serde(default)]
        request: u64,
        /// As `POST /v1/commands` takes it, without a `scene`.
        #[serde(default)]
        command: Value,
    },
    /// Asks what a spawn would come to with each of some seeds.
    Forecast {
        /// Comes back in the answer.
        request: u64,
        /// Its `effect`, and any `params` and `schedule`.
        spawn: Value,
        seeds: Vec<Seed>,
    },
    /// Says that the last audit's checksum is not the viewer's, and asks for a snapshot.
    Desync {
        /// The audit's.
        tick: Tick,
    },
    /// Says how its drawing goes, for whoever runs the scene.
    Report(Report),
    /// From a newer viewer.
    #[serde(other)]
    Unknown,
}

/// How a viewer is doing. It leaves out what it does not know.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Report {
    /// The last one that it showed.
    pub tick: Option<Tick>,
    /// Frames a second since its last report.
    pub frame_rate: Option<f64>,
    /// The most that its clock can be off, in microseconds.
    pub clock_error: Option<f64>,
    /// Of its last probe, in microseconds.
    pub round_trip: Option<f64>,
    /// How many it showed.
    pub particles: Option<u64>,
    /// The name of its GPU and back end.
    pub adapter: Option<String>,
    /// Whether that computed a known checksum when it started.
    pub self_test_passed: Option<bool>,
    /// What is wrong with it, or with those that were passed over for it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub device_problem: Option<String>,
}
