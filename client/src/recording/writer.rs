//! Writes a recording.

use std::collections::HashSet;
use std::io::{self, Write};

use base64::prelude::{BASE64_STANDARD, Engine};
use flate2::Compression;
use flate2::write::GzEncoder;
use sparkcast_effect::Geometry;
use sparkcast_protocol::{
    AssetHash, AssetKind, Collider, Event, ParticleEvent, Rewrite, Tick, Timeline,
};

use super::{Line, MAX_TEXT_BYTES, SIGNATURE, VERSION};
use crate::Replica;

/// A replica that keeps what it is handed until it is told to [`write`](Self::write) it.
#[derive(Default)]
pub struct Recorder {
    timeline: Timeline,
    /// A snapshot begins a new line. The last is still being filled.
    unwritten: Vec<Line>,
    assets: HashSet<AssetHash>,
    colliders: HashSet<AssetHash>,
    file: Option<GzEncoder<Box<dyn Write>>>,
    settled: Tick,
    text_bytes: u64,
}

impl Recorder {
    /// The stored textures and meshes that the scene draws with, and that it has not been given.
    pub fn missing_assets(&self) -> impl Iterator<Item = (AssetKind, &AssetHash)> {
        self.timeline.assets().filter(|it| !self.assets.contains(it.1))
    }

    /// Gives it a texture's file, or a baked mesh.
    pub fn add_asset(&mut self, file: &[u8]) {
        if self.assets.insert(AssetHash::of(file)) {
            let Line { meshes, textures, .. } = self.line();
            if Geometry::is_baked(file) { meshes } else { textures }
                .push(BASE64_STANDARD.encode(file));
        }
    }

    /// Writes out what is new, as of a client's present and settled ticks. It calls `open` the first
    /// time.
    pub fn write(
        &mut self,
        now: Tick,
        settled: Tick,
        open: impl FnOnce() -> io::Result<Box<dyn Write>>,
    ) -> io::Result<()> {
        if self.unwritten.is_empty() && settled == self.settled {
            return Ok(());
        }
        self.line().settled = settled;
        self.settled = settled;
        let file = match &mut self.file {
            Some(file) => file,
            unopened => {
                let mut file = open()?;
                writeln!(file, "{SIGNATURE}{VERSION}")?;
                unopened.insert(GzEncoder::new(file, Compression::best()))
            }
        };
        for line in self.unwritten.drain(..) {
            let mut text = serde_json::to_vec(&Line { now, ..line })?;
            text.push(b'\n');
            self.text_bytes += text.len() as u64;
            if self.text_bytes > MAX_TEXT_BYTES {
                return Err(io::Error::other("it is full: a recording holds 1 GiB of messages"));
            }
            file.write_all(&text)?;
        }
        file.flush()
    }

    /// Ends the file with a checksum of all that was written.
    pub fn finish(self) -> io::Result<()> {
        self.file.map_or(Ok(()), |file| file.finish()?.flush())
    }

    fn line(&mut self) -> &mut Line {
        if self.unwritten.is_empty() {
            self.unwritten.push(Line { settled: self.settled, ..Line::default() });
        }
        self.unwritten.last_mut().expect("there is a line now")
    }
}

impl Replica for Recorder {
    fn load(&mut self, timeline: Timeline) {
        self.timeline = timeline.clone();
        self.unwritten.push(Line {
            settled: self.settled,
            snapshot: Some(timeline),
            ..Line::default()
        });
    }

    fn apply(&mut self, event: Event) -> Option<Rewrite> {
        self.line().events.push(event.clone());
        self.timeline.apply(event);
        // Nothing has been computed from it, so a late event is no reason to fall behind.
        None
    }

    fn hear(&mut self, events: Option<&[ParticleEvent]>) {
        match events {
            Some(events) => self.line().particles.extend_from_slice(events),
            None => self.line().missed = true,
        }
    }

    fn trim(&mut self, earliest: Tick) {
        self.timeline.trim(earliest);
    }

    fn timeline(&self) -> &Timeline {
        &self.timeline
    }

    fn supply(&mut self, collider: Collider) {
        self.timeline.supply(collider.clone());
        if self.colliders.insert(collider.source.clone()) {
            self.line()
                .colliders
                .push(BASE64_STANDARD.encode(Vec::from_iter(collider.file().flatten())));
        }
    }
}
