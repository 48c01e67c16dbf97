//! What a timeline knows of one emitter.

use std::mem;
use std::ops::RangeInclusive;

use serde::{Deserialize, Serialize};

use crate::track::hull;
use crate::{
    Audience, Burst, EmitterSerial, Factor, Handover, ProgramHash, Rotation, Setup, Standing, Step,
    Stint, Tick, Tint, Track, Tuning, Value, Windows, is_default,
};

type ValueTracks = Vec<(usize, Track<Value>)>;

/// One emitter's recent past and announced future.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct EmitterHistory {
    /// Its number in the scene.
    pub serial: EmitterSerial,
    /// Its name in the REST API.
    pub id: String,
    /// What its own clock counts from. Turbulence drifts by that clock, so that the absolute tick
    /// reaches no particle.
    pub epoch: Tick,
    /// The name of a place that each viewer draws it relative to. The simulation never sees it.
    #[serde(default, skip_serializing_if = "is_default")]
    pub anchor: Option<String>,
    /// Who is told of it.
    #[serde(default, skip_serializing_if = "is_default")]
    pub audience: Audience,
    /// Only a viewer that predicts has any other than the default.
    #[serde(skip)]
    pub standing: Standing,
    /// What it runs now.
    #[serde(flatten)]
    pub current: Edition,
    /// What it ran before its effect was edited, oldest first.
    #[serde(default, skip_serializing_if = "is_default")]
    pub replaced: Vec<Edition>,
    /// Where it is.
    pub position: Track,
    /// Where its target is.
    pub target: Track,
    /// See [`Setup::rotation`].
    #[serde(default, skip_serializing_if = "is_default")]
    pub rotation: Track<Rotation>,
    /// See [`Setup::scale`].
    #[serde(default, skip_serializing_if = "is_default")]
    pub scale: Track<Factor>,
    /// See [`Setup::intensity`].
    #[serde(default, skip_serializing_if = "is_default")]
    pub intensity: Track<Factor>,
    /// See [`Setup::tint`].
    #[serde(default, skip_serializing_if = "is_default")]
    pub tint: Track<Tint>,
    /// For each program that it runs, the [values](crate::Values) that it has changed.
    #[serde(default, skip_serializing_if = "is_default")]
    pub values: Vec<(ProgramHash, ValueTracks)>,
    /// The distance from a camera at which its particles have faded out.
    #[serde(default, skip_serializing_if = "is_default")]
    pub visible_within: Option<f32>,
    /// From this tick on it has no particles.
    #[serde(default, skip_serializing_if = "is_default")]
    pub cleared: Option<Tick>,
}

/// A program, and the births that an emitter has with it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Edition {
    /// How many edits came before it.
    #[serde(default, skip_serializing_if = "is_default")]
    pub edits: u32,
    /// What it runs.
    pub program: ProgramHash,
    /// What it has in place of parts of that.
    #[serde(default, skip_serializing_if = "is_default")]
    pub steps: Vec<Step>,
    /// When it is awake.
    pub windows: Windows,
    /// Its manual bursts, in order.
    #[serde(default, skip_serializing_if = "is_default")]
    pub bursts: Vec<Burst>,
    /// For the populations in its windows that continue others, in order.
    #[serde(default, skip_serializing_if = "is_default")]
    pub handovers: Vec<Handover>,
    /// Before this tick the particles of its windows do not exist.
    #[serde(default, skip_serializing_if = "is_default")]
    pub veiled_until: Option<Tick>,
}

impl Edition {
    fn new(edits: u32, program: ProgramHash, steps: Vec<Step>) -> Edition {
        let (windows, bursts, handovers) = Default::default();
        Edition { edits, program, steps, windows, bursts, handovers, veiled_until: None }
    }

    /// What a layer's population did before the window that begins on a tick.
    pub fn handover(&self, from: Tick, layer: usize) -> Option<&Handover> {
        let first = self.handovers.partition_point(|it| it.from < from);
        let mut found = self.handovers[first..].iter().take_while(|it| it.from == from);
        found.find(|it| it.layer == layer && it.stints.iter().all(Stint::is_runnable))
    }

    /// The first tick, from `tick` on, at which the particles of its windows exist.
    pub fn first_shown(&self, tick: Tick) -> Tick {
        self.veiled_until.map_or(tick, |until| tick.max(until))
    }

    /// The tick whose level stands in for all earlier ones, for the particles of its windows. So a prewarm needs
    /// none of the level's history.
    pub fn level_floor(&self) -> Tick {
        self.first_shown(Tick::DAWN)
    }

    /// The last tick known to have births, which is far ahead in an endless window.
    pub fn last_birth(&self) -> Option<Tick> {
        let in_windows = self.windows.last().map(|window| window.until - 1);
        in_windows.max(self.bursts.last().map(|burst| burst.tick))
    }

    /// Voids its windows from `tick` on, and all of them if they have yet to show. Gives the first
    /// tick that this changes.
    pub(crate) fn cut(&mut self, tick: Tick) -> Tick {
        let has_shown = self.veiled_until.is_none_or(|until| until < tick);
        self.windows.cut(if has_shown { tick } else { Tick::DAWN });
        self.handovers.retain(|it| it.from < tick);
        tick
    }
}

impl EmitterHistory {
    pub(crate) fn new(
        serial: EmitterSerial,
        id: String,
        (program, Tuning { steps, values }): (ProgramHash, Tuning),
        epoch: Tick,
        setup: Setup,
    ) -> EmitterHistory {
        EmitterHistory {
            values: Vec::from_iter(still(&program, values)),
            visible_within: None,
            serial,
            id,
            epoch,
            anchor: None,
            audience: Audience::default(),
            standing: Standing::Shared,
            current: Edition::new(0, program, steps),
            replaced: Vec::new(),
            position: Track::still(setup.position),
            target: Track::still(setup.target),
            rotation: Track::still(setup.rotation),
            scale: Track::still(setup.scale),
            intensity: Track::still(setup.intensity),
            tint: Track::still(setup.tint),
            cleared: None,
        }
    }

    /// Oldest first.
    pub fn editions(&self) -> impl Iterator<Item = &Edition> {
        self.replaced.iter().chain([&self.current])
    }

    /// Where its tracks come to rest.
    pub fn destination(&self) -> Setup {
        Setup {
            position: self.position.destination(),
            target: self.target.destination(),
            rotation: self.rotation.destination(),
            scale: self.scale.destination(),
            intensity: self.intensity.destination(),
            tint: self.tint.destination(),
        }
    }

    /// The ticks outside which its rotation, scale and intensity all rest.
    pub fn pose_motion(&self) -> Option<RangeInclusive<Tick>> {
        hull([self.rotation.motion(), self.scale.motion(), self.intensity.motion()])
    }

    /// The tracks of its values for a program.
    pub fn tracks_for(&self, program: &ProgramHash) -> &[(usize, Track<Value>)] {
        self.values.iter().find(|it| it.0 == *program).map_or(&[], |it| &it.1)
    }

    /// The track of a value of its present program, which starts as `usual` if it has never been changed.
    pub(crate) fn track_mut(&mut self, index: usize, usual: Value) -> &mut Track<Value> {
        fn entry<K: PartialEq, V>(all: &mut Vec<(K, V)>, key: K, new: V) -> &mut V {
            let place = all.iter().position(|it| it.0 == key).unwrap_or(all.len());
            all.extend((place == all.len()).then_some((key, new)));
            &mut all[place].1
        }
        let tracks = entry(&mut self.values, self.current.program.clone(), Vec::new());
        entry(tracks, index, Track::still(usual))
    }

    fn value_tracks_mut(&mut self) -> impl Iterator<Item = &mut Track<Value>> {
        self.values.iter_mut().flat_map(|it| &mut it.1).map(|it| &mut it.1)
    }

    /// Whether its particles have been taken away by this tick.
    pub fn is_cleared(&self, tick: Tick) -> bool {
        self.cleared.is_some_and(|cleared| cleared <= tick)
    }

    /// Moves all of it in time. Its particles do not change.
    pub fn shift(&mut self, ticks: i64) {
        [&mut self.position, &mut self.target].into_iter().for_each(|track| track.shift(ticks));
        [&mut self.scale, &mut self.intensity].into_iter().for_each(|track| track.shift(ticks));
        self.rotation.shift(ticks);
        self.tint.shift(ticks);
        self.value_tracks_mut().for_each(|track| track.shift(ticks));
        let editions = self.replaced.iter_mut().chain([&mut self.current]).flat_map(|edition| {
            let edges = edition.windows.0.iter_mut().flat_map(|it| [&mut it.from, &mut it.until]);
            let bursts = edition.bursts.iter_mut().map(|burst| &mut burst.tick);
            let handovers = edition.handovers.iter_mut().map(|it| &mut it.from);
            edges.chain(bursts).chain(handovers).chain(&mut edition.veiled_until)
        });
        let all = editions.chain(&mut self.cleared).chain([&mut self.epoch]);
        all.for_each(|tick| *tick = tick.shifted(ticks));
    }

    pub(crate) fn edit(&mut self, tick: Tick, program: ProgramHash, tuning: Tuning) -> Tick {
        self.values.extend(still(&program, tuning.values));
        let next = Edition::new(self.current.edits.wrapping_add(1), program, tuning.steps);
        self.replaced.push_mut(mem::replace(&mut self.current, next)).cut(tick)
    }

    /// Takes out an edition, and the values that only it had.
    pub(crate) fn outlive(&mut self, edits: u32) -> Option<Edition> {
        let edition = self.replaced.remove(self.replaced.iter().position(|it| it.edits == edits)?);
        if self.editions().all(|it| it.program != edition.program) {
            self.values.retain(|it| it.0 != edition.program);
        }
        Some(edition)
    }

    /// Drops what no tick from `tick` on depends on.
    pub(crate) fn trim(&mut self, tick: Tick) {
        [&mut self.position, &mut self.target].into_iter().for_each(|track| track.trim(tick));
        [&mut self.scale, &mut self.intensity].into_iter().for_each(|track| track.trim(tick));
        self.rotation.trim(tick);
        self.tint.trim(tick);
        self.value_tracks_mut().for_each(|track| track.trim(tick));
        for edition in self.replaced.iter_mut().chain([&mut self.current]) {
            edition.windows.trim(tick);
            let first = edition.windows.first().map_or(tick, |window| window.from.min(tick));
            edition.handovers.retain(|it| it.from >= first);
            edition.bursts.drain(..edition.bursts.partition_point(|burst| burst.tick < tick));
        }
    }
}

fn still(program: &ProgramHash, values: Vec<(usize, Value)>) -> Option<(ProgramHash, ValueTracks)> {
    let tracks = Vec::from_iter(values.into_iter().map(|(index, it)| (index, Track::still(it))));
    (!tracks.is_empty()).then(|| (program.clone(), tracks))
}
