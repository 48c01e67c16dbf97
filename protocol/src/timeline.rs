//! All that particles are computed from: programs, windows, bursts and tracks.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::{
    Burst, EmitterSerial, Event, Lineage, Program, ProgramError, ProgramHash, Stage, Tick, Track,
    Windows,
};

/// A scene's recent past and announced future.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(from = "WireTimeline", into = "WireTimeline")]
pub struct Timeline {
    earliest: Tick,
    stage: Stage,
    programs: BTreeMap<ProgramHash, Loaded>,
    emitters: BTreeMap<EmitterSerial, EmitterHistory>,
}

#[derive(Clone, Debug, PartialEq)]
struct Loaded {
    program: Arc<Program>,
    lineages: Result<Vec<Lineage>, ProgramError>,
    reach: i64,
    users: usize,
}

/// What a timeline knows of one emitter.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct EmitterHistory {
    /// Its number in the scene.
    pub serial: EmitterSerial,
    /// Its name in the REST API.
    pub id: String,
    /// What it runs.
    pub program: ProgramHash,
    /// Where it is.
    pub position: Track,
    /// Where its target is.
    pub target: Track,
    /// When it is awake.
    pub windows: Windows,
    /// Its manual bursts, in order.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub bursts: Vec<Burst>,
    /// From this tick on it has no particles.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cleared: Option<Tick>,
}

impl EmitterHistory {
    /// Whether its particles have been taken away by this tick.
    pub fn is_cleared(&self, tick: Tick) -> bool {
        self.cleared.is_some_and(|cleared| cleared <= tick)
    }

    /// Moves all of it in time. Its particles do not change.
    pub fn shift(&mut self, ticks: i64) {
        self.position.shift(ticks);
        self.target.shift(ticks);
        let edges = self.windows.0.iter_mut().flat_map(|it| [&mut it.from, &mut it.until]);
        let bursts = self.bursts.iter_mut().map(|burst| &mut burst.tick);
        edges.chain(bursts).chain(&mut self.cleared).for_each(|tick| *tick = tick.shifted(ticks));
    }

    /// The last tick known to have births, which is far ahead in an endless window.
    pub fn last_birth(&self) -> Option<Tick> {
        let in_windows = self.windows.last().map(|window| window.until - 1);
        in_windows.max(self.bursts.last().map(|burst| burst.tick))
    }
}

/// What an event changed: whoever has computed this emitter at or past `from` must do so again.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Rewrite {
    /// The one emitter affected.
    pub emitter: EmitterSerial,
    /// The first tick affected.
    pub from: Tick,
}

impl Default for Timeline {
    fn default() -> Timeline {
        Timeline {
            earliest: Tick::DAWN,
            stage: Stage::default(),
            programs: BTreeMap::new(),
            emitters: BTreeMap::new(),
        }
    }
}

impl Timeline {
    /// How many ticks into the past a scene can be computed: ten seconds, and two for the asking.
    pub const HISTORY: i64 = 12 * crate::TICKS_PER_SECOND;

    /// A timeline from its parts.
    pub fn assemble(
        earliest: Tick,
        stage: Stage,
        programs: BTreeMap<ProgramHash, Arc<Program>>,
        emitters: impl IntoIterator<Item = EmitterHistory>,
    ) -> Timeline {
        let mut timeline = Timeline { earliest, stage, ..Timeline::default() };
        programs.into_iter().for_each(|(hash, program)| timeline.load(hash, program));
        emitters.into_iter().for_each(|history| timeline.add(history));
        timeline
    }

    /// The first tick whose particles can still be computed.
    pub fn earliest(&self) -> Tick {
        self.earliest
    }

    /// The settings to draw with.
    pub fn stage(&self) -> Stage {
        self.stage
    }

    /// Every emitter, oldest first.
    pub fn emitters(&self) -> impl Iterator<Item = &EmitterHistory> {
        self.emitters.values()
    }

    /// One emitter.
    pub fn emitter(&self, serial: EmitterSerial) -> Option<&EmitterHistory> {
        self.emitters.get(&serial)
    }

    /// Whether a program has been sent and is still held.
    pub fn has_program(&self, hash: &ProgramHash) -> bool {
        self.programs.contains_key(hash)
    }

    /// An emitter's program and its lineages, unless this version cannot run it.
    pub fn program(&self, emitter: &EmitterHistory) -> Option<(&Program, &[Lineage])> {
        let loaded = self.programs.get(&emitter.program)?;
        Some((&loaded.program, loaded.lineages.as_deref().ok()?))
    }

    /// Why an emitter is left out, if it is.
    pub fn problem(&self, emitter: &EmitterHistory) -> Option<&ProgramError> {
        self.programs.get(&emitter.program)?.lineages.as_ref().err()
    }

    /// The longest chain of lives in an emitter's program, in ticks.
    pub fn reach(&self, emitter: &EmitterHistory) -> i64 {
        self.programs.get(&emitter.program).map_or(0, |loaded| loaded.reach)
    }

    /// Takes in one event. Events about unknown emitters are ignored.
    pub fn apply(&mut self, event: Event) -> Option<Rewrite> {
        match event {
            Event::Program { hash, program } => self.load(hash, program),
            Event::Created { emitter, id, program, position, target } => self.add(EmitterHistory {
                serial: emitter,
                id,
                program,
                position: Track::still(position),
                target: Track::still(target),
                windows: Windows::default(),
                bursts: Vec::new(),
                cleared: None,
            }),
            Event::Windows { emitter, windows } => {
                let from = windows.first()?.from;
                return self.rewrite(emitter, from, |history| history.windows.0.extend(windows.0));
            }
            Event::Cut { emitter, tick } => {
                return self.rewrite(emitter, tick, |history| history.windows.cut(tick));
            }
            Event::Moved { emitter, key } => {
                return self.rewrite(emitter, key.tick, |history| history.position.push(key));
            }
            Event::Aimed { emitter, key } => {
                return self.rewrite(emitter, key.tick, |history| history.target.push(key));
            }
            Event::Burst { emitter, burst } => {
                return self.rewrite(emitter, burst.tick, |history| history.bursts.push(burst));
            }
            Event::Cleared { emitter, tick } => {
                return self.rewrite(emitter, tick, |history| history.cleared = Some(tick));
            }
            Event::Forgotten { emitter, tick } => self.forget(emitter, tick),
            Event::Staged { stage } => self.stage = stage,
            Event::Unknown => {}
        }
        None
    }

    /// Drops what only ticks before `earliest` depend on.
    pub fn trim(&mut self, earliest: Tick) {
        self.earliest = self.earliest.max(earliest);
        for serial in self.emitters.keys().copied().collect::<Vec<_>>() {
            self.trim_emitter(serial, earliest);
        }
    }

    /// [`trim`](Self::trim) for one emitter.
    pub fn trim_emitter(&mut self, serial: EmitterSerial, earliest: Tick) {
        self.earliest = self.earliest.max(earliest);
        let Some(history) = self.emitters.get_mut(&serial) else { return };
        let reach = self.programs.get(&history.program).map_or(0, |loaded| loaded.reach);
        // A birth looks one tick back, for the path that the emitter came along.
        let needed = earliest - reach - 1;
        history.position.trim(needed);
        history.target.trim(needed);
        history.windows.trim(needed);
        history.bursts.drain(..history.bursts.partition_point(|burst| burst.tick < needed));
    }

    fn load(&mut self, hash: ProgramHash, program: Arc<Program>) {
        self.programs.entry(hash).or_insert_with(|| {
            let lineages = program.lineages();
            let reach = lineages.iter().flatten().map(|lineage| lineage.reach(&program)).max();
            Loaded { program, lineages, reach: reach.unwrap_or(0), users: 0 }
        });
    }

    fn add(&mut self, history: EmitterHistory) {
        if let Some(loaded) = self.programs.get_mut(&history.program) {
            loaded.users += 1;
        }
        self.emitters.insert(history.serial, history);
    }

    fn forget(&mut self, serial: EmitterSerial, gone: Tick) {
        self.earliest = self.earliest.max(gone);
        let Some(history) = self.emitters.remove(&serial) else { return };
        let Some(loaded) = self.programs.get_mut(&history.program) else { return };
        loaded.users = loaded.users.saturating_sub(1);
        if loaded.users == 0 {
            self.programs.remove(&history.program);
        }
    }

    fn rewrite(
        &mut self,
        emitter: EmitterSerial,
        from: Tick,
        change: impl FnOnce(&mut EmitterHistory),
    ) -> Option<Rewrite> {
        change(self.emitters.get_mut(&emitter)?);
        Some(Rewrite { emitter, from })
    }
}

#[derive(Serialize, Deserialize)]
struct WireTimeline {
    earliest: Tick,
    stage: Stage,
    programs: BTreeMap<ProgramHash, Arc<Program>>,
    emitters: Vec<EmitterHistory>,
}

impl From<WireTimeline> for Timeline {
    fn from(wire: WireTimeline) -> Timeline {
        Timeline::assemble(wire.earliest, wire.stage, wire.programs, wire.emitters)
    }
}

impl From<Timeline> for WireTimeline {
    fn from(timeline: Timeline) -> WireTimeline {
        let programs = timeline.programs.into_iter().map(|(hash, loaded)| (hash, loaded.program));
        WireTimeline {
            earliest: timeline.earliest,
            stage: timeline.stage,
            programs: programs.collect(),
            emitters: timeline.emitters.into_values().collect(),
        }
    }
}
