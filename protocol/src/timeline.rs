//! All that particles are computed from: programs, windows, bursts and tracks.

mod events;
mod programs;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

pub use self::events::Rewrite;
use self::programs::{Loaded, Runnable};
use crate::{
    AssetHash, AssetKind, Audience, Clearance, Collider, Edition, EmitterHistory, EmitterSerial,
    Level, Lineage, Program, ProgramError, ProgramHash, Stage, Standing, Tick, Values,
};

/// A scene's recent past and announced future.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(from = "WireTimeline", into = "WireTimeline")]
pub struct Timeline {
    earliest: Tick,
    stage: Stage,
    programs: BTreeMap<ProgramHash, Loaded>,
    emitters: BTreeMap<EmitterSerial, EmitterHistory>,
    /// By their effects' names.
    preload: BTreeMap<String, Arc<Program>>,
    level: Arc<Level>,
}

impl Default for Timeline {
    fn default() -> Timeline {
        Timeline {
            earliest: Tick::DAWN,
            stage: Stage::default(),
            programs: BTreeMap::new(),
            emitters: BTreeMap::new(),
            preload: BTreeMap::new(),
            level: Arc::default(),
        }
    }
}

impl Timeline {
    /// The first tick whose particles can still be computed.
    pub fn earliest(&self) -> Tick {
        self.earliest
    }

    /// The settings to draw with.
    pub fn stage(&self) -> Stage {
        self.stage
    }

    /// Where an emitter is at a tick, in the axes of the API.
    pub fn position_of(&self, id: &str, tick: Tick) -> Option<[f64; 3]> {
        Some(self.stage.flip(self.newest(id)?.position.at(tick).to_units()))
    }

    /// Whether an emitter is awake at a tick.
    pub fn is_awake(&self, id: &str, tick: Tick) -> bool {
        let mut editions = self.newest(id).into_iter().flat_map(EmitterHistory::editions);
        editions.any(|edition| edition.windows.during(&(tick..tick + 1)).next().is_some())
    }

    /// An id may have been used before, by an emitter whose particles are still alive.
    fn newest(&self, id: &str) -> Option<&EmitterHistory> {
        self.emitters.values().rev().find(|it| it.id == id && it.standing != Standing::Early)
    }
}

#[doc(hidden)]
impl Timeline {
    /// How many ticks into the past a scene can be computed: ten seconds, and two for the asking.
    pub const HISTORY: i64 = 12 * crate::TICKS_PER_SECOND;

    /// A timeline from its parts.
    pub fn assemble(
        earliest: Tick,
        stage: Stage,
        programs: BTreeMap<ProgramHash, Arc<Program>>,
        emitters: impl IntoIterator<Item = EmitterHistory>,
        level: Arc<Level>,
    ) -> Timeline {
        let mut timeline = Timeline { earliest, stage, level, ..Timeline::default() };
        programs.into_iter().for_each(|(hash, program)| timeline.load(hash, program));
        emitters.into_iter().for_each(|history| timeline.add(history));
        timeline
    }

    /// A copy with only some emitters. It costs nothing for the others.
    pub fn excerpt(&self, serials: impl IntoIterator<Item = EmitterSerial>) -> Timeline {
        let mut excerpt = Timeline {
            earliest: self.earliest,
            stage: self.stage,
            level: self.level.clone(),
            ..Timeline::default()
        };
        for history in serials.into_iter().filter_map(|serial| self.emitter(serial)) {
            let used = history.editions().filter_map(|it| self.programs.get_key_value(&it.program));
            for (hash, loaded) in used {
                let unused = || Loaded::unused(loaded.plain.clone());
                excerpt.programs.entry(hash.clone()).or_insert_with(unused);
            }
            excerpt.add(history.clone());
        }
        excerpt
    }

    /// What is left of it for someone.
    pub fn seen_with(&self, clearance: &Clearance) -> Timeline {
        if self.audiences().iter().all(|it| clearance.admits(it)) {
            return self.clone();
        }
        let seen = self.emitters().filter(|it| clearance.admits(&it.audience));
        Timeline { preload: self.preload.clone(), ..self.excerpt(seen.map(|it| it.serial)) }
    }

    /// Those of its emitters.
    pub fn audiences(&self) -> BTreeSet<Audience> {
        self.programs.values().flat_map(|it| it.users.keys()).cloned().collect()
    }

    /// That of an emitter.
    pub fn audience_of(&self, emitter: EmitterSerial) -> Audience {
        self.emitter(emitter).map(|it| it.audience.clone()).unwrap_or_default()
    }

    /// Whether all of an audience hold a program.
    pub fn is_known_to(&self, audience: &Audience, hash: &ProgramHash) -> bool {
        let has_user =
            |audience| self.programs.get(hash).is_some_and(|it| it.users.contains_key(audience));
        has_user(audience) || has_user(&Audience::default())
    }

    /// Its solids, its forces and its wind.
    pub fn level(&self) -> &Arc<Level> {
        &self.level
    }

    /// Gives it what a solid is made of. While it [lacks](Level::lacking) any, it runs no program that reads the level.
    pub fn supply(&mut self, collider: Collider) {
        Arc::make_mut(&mut self.level).supply(collider);
    }

    /// Whether an emitter is left out until a collider has come.
    pub fn awaits_colliders(&self) -> bool {
        self.level.lacking().next().is_some() && self.level_reach() > 0
    }

    /// The longest chain of lives that reads the level, in ticks.
    pub fn level_reach(&self) -> i64 {
        let all = self
            .programs
            .values()
            .flat_map(|it| it.stepped.values().map(|it| &it.0).chain([&it.plain]));
        all.map(|it| it.level_reach).max().unwrap_or(0)
    }

    /// Every emitter, oldest first.
    pub fn emitters(&self) -> impl Iterator<Item = &EmitterHistory> {
        self.emitters.values()
    }

    /// One emitter.
    pub fn emitter(&self, serial: EmitterSerial) -> Option<&EmitterHistory> {
        self.emitters.get(&serial)
    }

    /// A program that has been sent and is still held.
    pub fn held(&self, hash: &ProgramHash) -> Option<&Arc<Program>> {
        self.programs.get(hash).map(|loaded| &loaded.plain.program)
    }

    /// The programs that its scene wants viewers to get ready for.
    pub fn preloaded(&self) -> impl Iterator<Item = &Arc<Program>> {
        self.preload.values()
    }

    /// The names of their effects.
    pub fn preloaded_effects(&self) -> impl Iterator<Item = &String> {
        self.preload.keys()
    }

    /// The stored textures and meshes that its programs draw with, the preloaded ones too.
    pub fn assets(&self) -> impl Iterator<Item = (AssetKind, &AssetHash)> {
        self.assets_for(&Clearance::All)
    }

    /// Likewise, as far as someone may see them.
    pub fn assets_for<'a>(
        &'a self,
        clearance: &'a Clearance,
    ) -> impl Iterator<Item = (AssetKind, &'a AssetHash)> {
        let held =
            self.programs.values().filter(|it| it.users.keys().any(|it| clearance.admits(it)));
        held.map(|it| &it.plain.program)
            .chain(self.preloaded())
            .flat_map(|program| program.assets())
    }

    /// An edition's program and its lineages, unless this version cannot run it or it waits for a collider.
    pub fn program(&self, edition: &Edition) -> Option<(&Program, &[Lineage])> {
        let has_level =
            |it: &&Runnable| it.level_reach == 0 || self.level.lacking().next().is_none();
        let runnable = self.runnable(edition).filter(has_level)?;
        Some((&runnable.program, runnable.lineages.as_deref().ok()?))
    }

    /// The values that an edition's program reads.
    pub fn values<'a>(&'a self, history: &'a EmitterHistory, edition: &Edition) -> Values<'a> {
        let found = self.programs.get(&edition.program).map(|it| &it.plain);
        let (usual, rows) =
            found.map(|it| (&it.program.values[..], it.row_values)).unwrap_or_default();
        Values { usual, tracks: history.tracks_for(&edition.program), rows }
    }

    /// Why an edition is left out, if it is.
    pub fn problem(&self, edition: &Edition) -> Option<&ProgramError> {
        self.runnable(edition)?.lineages.as_ref().err()
    }

    /// The longest chain of lives in an edition's program, in ticks.
    pub fn reach_of(&self, edition: &Edition) -> i64 {
        self.runnable(edition).map_or(0, |it| it.reach)
    }

    /// The longest in any of an emitter's editions.
    pub fn reach(&self, emitter: &EmitterHistory) -> i64 {
        emitter.editions().map(|edition| self.reach_of(edition)).max().unwrap_or(0)
    }

    /// The first tick on which none of an edition's particles can be alive, as far as is known.
    pub fn last_death(&self, edition: &Edition) -> Tick {
        edition.last_birth().map_or(Tick::DAWN, |birth| birth + self.reach_of(edition))
    }

    /// Drops what only ticks before `earliest` depend on.
    pub fn trim(&mut self, earliest: Tick) {
        self.earliest = self.earliest.max(earliest);
        for serial in self.emitters.keys().copied().collect::<Vec<_>>() {
            self.trim_emitter(serial, earliest);
        }
        self.trim_level(earliest);
    }

    /// [`trim`](Self::trim) for the level.
    pub fn trim_level(&mut self, earliest: Tick) {
        self.earliest = self.earliest.max(earliest);
        // A birth looks one tick back, and a solid's move on that tick one more.
        let tick = earliest - self.level_reach() - 2;
        Arc::make_mut(&mut self.level).trim(tick);
    }

    /// [`trim`](Self::trim) for one emitter.
    pub fn trim_emitter(&mut self, serial: EmitterSerial, earliest: Tick) {
        self.earliest = self.earliest.max(earliest);
        let Some(reach) = self.emitters.get(&serial).map(|it| self.reach(it)) else { return };
        // A birth looks one tick back, for the path that the emitter came along.
        self.emitters.entry(serial).and_modify(|history| history.trim(earliest - reach - 1));
    }

    fn add(&mut self, history: EmitterHistory) {
        history
            .editions()
            .for_each(|it| self.count_user(&history.audience, &it.program, &it.steps, 1));
        self.emitters.insert(history.serial, history);
    }
}

#[derive(Serialize, Deserialize)]
struct WireTimeline {
    earliest: Tick,
    stage: Stage,
    programs: BTreeMap<ProgramHash, Arc<Program>>,
    emitters: Vec<EmitterHistory>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    preload: BTreeMap<String, Arc<Program>>,
    #[serde(default, skip_serializing_if = "crate::is_default")]
    level: Arc<Level>,
}

impl From<WireTimeline> for Timeline {
    fn from(wire: WireTimeline) -> Timeline {
        let timeline =
            Timeline::assemble(wire.earliest, wire.stage, wire.programs, wire.emitters, wire.level);
        Timeline { preload: wire.preload, ..timeline }
    }
}

impl From<Timeline> for WireTimeline {
    fn from(timeline: Timeline) -> WireTimeline {
        let programs = timeline
            .programs
            .into_iter()
            .map(|(hash, loaded)| (hash, loaded.plain.program.clone()));
        WireTimeline {
            earliest: timeline.earliest,
            stage: timeline.stage,
            programs: programs.collect(),
            emitters: timeline.emitters.into_values().collect(),
            preload: timeline.preload,
            level: timeline.level,
        }
    }
}
