//! Opens a recording, and says what is in it.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use anyhow::{Context, Result};
use serde_json::json;
use sparkcast_client::Recording;
use sparkcast_protocol::TICKS_PER_SECOND;

use crate::output::Output;

/// Whether a file is meant to be one. A pipe could not be read again.
pub fn is_at(path: &Path) -> bool {
    let mut start = Vec::new();
    path.is_file()
        && File::open(path).and_then(|file| file.take(64).read_to_end(&mut start)).is_ok()
        && Recording::is_announced_by(&start)
}

pub fn load(path: &Path) -> Result<Recording> {
    let read = || anyhow::Ok(Recording::read(File::open(path)?)?);
    let recording = read().with_context(|| format!("cannot play {}", path.display()))?;
    if recording.is_cut_off() {
        tracing::info!("{} was cut off after {:.2} s", path.display(), seconds(&recording));
    }
    Ok(recording)
}

pub fn seconds(recording: &Recording) -> f64 {
    (recording.last_tick() - recording.first_tick()) as f64 / TICKS_PER_SECOND as f64
}

pub fn describe(path: &Path, output: &Output) -> Result<()> {
    let (recording, bytes) = (load(path)?, path.metadata()?.len());
    let (first, last, seconds) =
        (recording.first_tick(), recording.last_tick(), seconds(&recording));
    output.print(
        format_args!("{} holds {seconds:.2} s in {bytes} bytes: ticks {first} to {last}", path.display()),
        &json!({ "first_tick": first, "last_tick": last, "seconds": seconds, "bytes": bytes, "cut_off": recording.is_cut_off(), "particle_events": recording.particle_events(first..=last).len(), "missed_events": recording.has_missed_events() }),
    )
}
