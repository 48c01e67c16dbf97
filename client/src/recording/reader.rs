//! Reads a recording, and indexes it for seeking.

use std::collections::BTreeMap;
use std::io::{self, BufRead, BufReader, ErrorKind, Read};
use std::ops::RangeInclusive;

use base64::prelude::{BASE64_STANDARD, Engine};
use flate2::bufread::GzDecoder;
use sparkcast_protocol::{AssetHash, Collider, Event, ParticleEvent, Stage, Tick, Timeline};

use super::{Line, MAX_TEXT_BYTES, Playback, SIGNATURE, VERSION};

/// A seek applies about this many events at most.
const KEYFRAME_EVENTS: usize = if cfg!(test) { 50 } else { 50_000 };
const TICKS: std::ops::Range<Tick> = Tick(0)..Tick(1 << 50);

/// Why a file cannot be played.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum RecordingError {
    /// It does not begin as one does.
    #[error("it is not a Sparkcast recording")]
    NotARecording,
    /// A later release wrote it.
    #[error("it is a recording of version {0}, and this release reads up to version {VERSION}")]
    Version(String),
    /// It was cut off too soon to show anything.
    #[error("the recording ends before its first snapshot")]
    Empty,
    /// Its contents are not what was written.
    #[error("the recording is damaged: {0}")]
    Damaged(String),
}

/// A recording in memory.
pub struct Recording {
    /// Each line's settled tick, and its events other than `staged`.
    pub(super) lines: Vec<(Tick, Vec<Event>)>,
    pub(super) keyframes: Vec<Keyframe>,
    /// A stage has no tick of its own, so each has that at which it came.
    stages: Vec<(Tick, Stage)>,
    textures: Vec<Vec<u8>>,
    meshes: Vec<Vec<u8>>,
    pub(super) colliders: BTreeMap<AssetHash, Collider>,
    /// In order of tick.
    particle_events: Vec<ParticleEvent>,
    has_missed_events: bool,
    first: Tick,
    last: Tick,
    is_cut_off: bool,
}

/// The scene before a line's events.
pub(super) struct Keyframe {
    pub line: usize,
    pub timeline: Timeline,
    /// The line of the snapshot that it is, or follows from.
    pub snapshot: usize,
}

impl Recording {
    /// Whether a file that begins with these bytes, of which 20 are enough, is meant to be one.
    #[doc(hidden)]
    pub fn is_announced_by(start: &[u8]) -> bool {
        start.starts_with(SIGNATURE.as_bytes())
    }

    /// Reads all of a file, or as much as there is of one that was cut off.
    pub fn read(file: impl Read) -> Result<Recording, RecordingError> {
        let mut file = BufReader::new(file);
        read_version(&mut file)?;
        let mut text = BufReader::new(GzDecoder::new(file).take(MAX_TEXT_BYTES + 1));
        let mut recording = Recording {
            lines: Vec::new(),
            keyframes: Vec::new(),
            stages: Vec::new(),
            textures: Vec::new(),
            meshes: Vec::new(),
            colliders: BTreeMap::new(),
            particle_events: Vec::new(),
            has_missed_events: false,
            first: Tick::NEVER,
            last: Tick::DAWN,
            is_cut_off: false,
        };
        let (mut bytes, mut scene) = (Vec::new(), (Timeline::default(), 0));
        loop {
            bytes.clear();
            match text.read_until(b'\n', &mut bytes) {
                Ok(_) if text.get_ref().limit() == 0 => {
                    return Err(damaged("it unpacks to over 1 GiB"));
                }
                Ok(0) => break,
                Ok(_) => {
                    recording.add(serde_json::from_slice(&bytes).map_err(damaged)?, &mut scene)?
                }
                Err(error) if error.kind() == ErrorKind::UnexpectedEof => {
                    recording.is_cut_off = true;
                    break;
                }
                Err(error) => return Err(damaged(error)),
            }
        }
        recording.first = recording.first.min(recording.last);
        recording.particle_events.sort_by_key(|event| event.tick);
        if recording.keyframes.is_empty() { Err(RecordingError::Empty) } else { Ok(recording) }
    }

    /// The tick at which it was begun.
    pub fn first_tick(&self) -> Tick {
        self.first
    }

    /// The last tick that it has every event of.
    pub fn last_tick(&self) -> Tick {
        self.last
    }

    /// The first that can be computed, since its first snapshot reaches a little way back.
    pub fn earliest_tick(&self) -> Tick {
        self.keyframes[0].timeline.earliest().max(self.first - Timeline::HISTORY).min(self.first)
    }

    /// Whether its recorder was stopped without ending the file.
    pub fn is_cut_off(&self) -> bool {
        self.is_cut_off
    }

    /// The files of the stored textures that it draws with.
    pub fn textures(&self) -> impl Iterator<Item = &[u8]> {
        self.textures.iter().map(Vec::as_slice)
    }

    /// Those files, and the stored meshes that it draws with in their baked form.
    pub fn assets(&self) -> impl Iterator<Item = &[u8]> {
        self.textures().chain(self.meshes.iter().map(Vec::as_slice))
    }

    /// The deaths and collisions that the server reported for some ticks, in order.
    pub fn particle_events(&self, ticks: RangeInclusive<Tick>) -> &[ParticleEvent] {
        let from = self.particle_events.partition_point(|event| event.tick < *ticks.start());
        let later = &self.particle_events[from..];
        &later[..later.partition_point(|event| event.tick <= *ticks.end())]
    }

    /// Whether its recorder's link was down for so long that some of those may be missing.
    pub fn has_missed_events(&self) -> bool {
        self.has_missed_events
    }

    /// All that the particles of a tick are computed from.
    pub fn timeline_at(&self, tick: Tick) -> Timeline {
        let mut timeline = Timeline::default();
        Playback::default().seek(self, &mut timeline, tick);
        timeline
    }

    pub(super) fn stage_at(&self, tick: Tick) -> Stage {
        self.stages[self.stages.partition_point(|it| it.0 <= tick).saturating_sub(1)].1
    }

    /// `scene` is as of the line before, with the events since the last keyframe.
    fn add(&mut self, line: Line, scene: &mut (Timeline, usize)) -> Result<(), RecordingError> {
        let (
            Line {
                now,
                settled,
                snapshot,
                mut events,
                textures,
                meshes,
                colliders,
                particles,
                missed,
            },
            number,
        ) = (line, self.lines.len());
        if !TICKS.contains(&now) || settled >= TICKS.end {
            return Err(damaged("a tick is out of range"));
        }
        let now = self.stages.last().map_or(now, |it| now.max(it.0));
        let before = self.lines.last().map_or(Tick::DAWN, |it| it.0);
        match (snapshot, self.keyframes.last()) {
            (Some(timeline), _) => {
                self.stages.push((now, timeline.stage()));
                *scene = (timeline.clone(), 0);
                self.keyframes.push(Keyframe { line: number, timeline, snapshot: number });
            }
            (None, Some(&Keyframe { snapshot, .. })) if scene.1 >= KEYFRAME_EVENTS => {
                scene.0.trim(before - Timeline::HISTORY);
                scene.1 = 0;
                self.keyframes.push(Keyframe { line: number, timeline: scene.0.clone(), snapshot });
            }
            (None, Some(_)) => {}
            (None, None) => return Err(damaged("it does not begin with a snapshot")),
        }
        events.retain(|event| match event {
            Event::Staged { stage } => {
                self.stages.push((now, *stage));
                false
            }
            _ => true,
        });
        events.iter().for_each(|event| _ = scene.0.apply(event.clone()));
        scene.1 += events.len();
        for (files, encoded) in [(&mut self.textures, textures), (&mut self.meshes, meshes)] {
            encoded
                .iter()
                .try_for_each(|it| BASE64_STANDARD.decode(it).map(|file| files.push(file)))
                .map_err(damaged)?;
        }
        for encoded in colliders {
            let collider = Collider::read(&BASE64_STANDARD.decode(encoded).map_err(damaged)?)
                .map_err(damaged)?;
            self.colliders.insert(collider.source.clone(), collider);
        }
        self.particle_events.extend(particles);
        self.has_missed_events |= missed;
        self.lines.push((settled.max(before), events));
        (self.first, self.last) = (self.first.min(now), self.last.max(settled.min(now)));
        Ok(())
    }
}

fn read_version(file: &mut impl BufRead) -> Result<(), RecordingError> {
    let mut line = Vec::new();
    file.take(40).read_until(b'\n', &mut line).map_err(|error: io::Error| damaged(error))?;
    let version = line.strip_prefix(SIGNATURE.as_bytes()).ok_or(RecordingError::NotARecording)?;
    match String::from_utf8_lossy(version) {
        version if (1..=VERSION).any(|known| version == format!("{known}\n")) => Ok(()),
        version if version.ends_with("\r\n") => {
            Err(damaged("its line ends were changed, as if it were text"))
        }
        version if version.ends_with('\n') => {
            Err(RecordingError::Version(version.trim().escape_debug().to_string()))
        }
        _ => Err(RecordingError::Empty),
    }
}

fn damaged(cause: impl ToString) -> RecordingError {
    RecordingError::Damaged(cause.to_string())
}
