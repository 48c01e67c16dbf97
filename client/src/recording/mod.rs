//! A scene's messages in a file, from which any of its ticks can be computed again.
//!
//! The file is one line of text that gives the format's version, and then gzip of JSON lines. The gzip
//! stream is flushed as it goes, so a file that was cut off is whole up to its last full line.

mod playback;
mod reader;
#[cfg(test)]
mod tests;
mod writer;

use serde::{Deserialize, Serialize};
use sparkcast_protocol::{Event, ParticleEvent, Tick, Timeline};

pub use self::playback::Playback;
pub use self::reader::{Recording, RecordingError};
pub use self::writer::Recorder;

const SIGNATURE: &str = "sparkcast recording ";
/// Version 1 has no particles' events, and its programs are converted as they are read.
const VERSION: u32 = 2;
/// Of JSON. A recording is read into memory.
const MAX_TEXT_BYTES: u64 = 1 << 30;

/// What the recorder learnt at one time, in the order in which it applies.
#[derive(Default, Serialize, Deserialize)]
struct Line {
    now: Tick,
    /// Every event up to and including this tick is in this line or an earlier one.
    settled: Tick,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    snapshot: Option<Timeline>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    events: Vec<Event>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    particles: Vec<ParticleEvent>,
    /// Whether some before those are missing.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    missed: bool,
    /// Their files, in base64.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    textures: Vec<String>,
    /// Baked, in base64.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    meshes: Vec<String>,
    /// Likewise.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    colliders: Vec<String>,
}
