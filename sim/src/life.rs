//! A particle's life: `step^age(spawn(identity))`, through each of its ancestors in turn.

use std::ops::RangeInclusive;

use sparkcast_protocol::{
    ChildLink, EmitterHistory, Layer, Lineage, Position, Program, Tick, Trigger, Values,
};

use crate::births::Birth;
use crate::fixed::{Vector, add, round_shift, scale};
use crate::init::launch;
use crate::level::LevelRows;
use crate::pose::{Frame, Pose, unrotate};
use crate::random::{draw, draw_whole, hash, spaced, stream, way_along};
use crate::step::{Runner, run};
use crate::sweep::Touch;
use crate::trace::{rested, way_of};
use crate::update::{COLLIDED, KILLED, State, align};
use crate::world::{Samples, between, capped};

/// A live particle on one tick.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Particle {
    /// The hash of its identity.
    pub key: u32,
    /// In ticks.
    pub age: u32,
    /// How many 256ths of a tick before its birth tick it was due.
    pub phase: u8,
    /// In ticks.
    pub life: u32,
    /// How many ticks it has lain still against a solid.
    pub rested: u32,
    /// In the world.
    pub position: Position,
    /// In its frame's units a tick, with its layer's `velocity_bits`.
    pub velocity: Vector,
}

/// What an emitter's particles follow, over some ticks.
pub(crate) struct Tracks {
    emitter: Samples,
    goal: Samples,
    poses: Samples<Pose>,
    epoch: Tick,
}

impl Tracks {
    pub fn of(history: &EmitterHistory, ticks: RangeInclusive<Tick>) -> Tracks {
        let [emitter, goal] =
            [&history.position, &history.target].map(|it| Samples::of(it, ticks.clone()));
        Tracks { emitter, goal, poses: Samples::poses(history, ticks), epoch: history.epoch }
    }

    /// For a lineage's particles that are born at the emitter.
    pub fn source<'a>(
        &'a self,
        program: &'a Program,
        lineage: &'a Lineage,
        values: Values<'a>,
    ) -> Source<'a> {
        let Tracks { emitter, goal, poses, epoch } = self;
        let is_fated = lineage.is_fated(program);
        let tuning = values.motion().map(RangeInclusive::into_inner);
        Source {
            program,
            lineage,
            is_fated,
            is_tethered: program.layers[lineage.root].is_tethered(),
            values,
            tuning,
            origin: emitter,
            emitter,
            goal,
            poses,
            epoch: *epoch,
            level: LevelRows::NONE,
            floor: Tick::DAWN,
        }
    }
}

/// Where a group of particles comes from.
#[derive(Clone, Copy)]
pub(crate) struct Source<'a> {
    pub program: &'a Program,
    pub lineage: &'a Lineage,
    pub is_fated: bool,
    pub is_tethered: bool,
    pub values: Values<'a>,
    /// The ticks outside which the values that modules read all rest.
    pub tuning: Option<(Tick, Tick)>,
    /// Where they are born.
    pub origin: &'a Samples,
    pub emitter: &'a Samples,
    /// The emitter's target; `target` is a reserved word in WGSL.
    pub goal: &'a Samples,
    pub poses: &'a Samples<Pose>,
    pub epoch: Tick,
    pub level: &'a LevelRows,
    /// See [`Edition::level_floor`](sparkcast_protocol::Edition::level_floor).
    pub floor: Tick,
}

impl<'a> Source<'a> {
    /// That of a generation, counted from the root's.
    pub fn layer(&self, generation: usize) -> &'a Layer {
        let link = generation.checked_sub(1).map(|parent| self.lineage.links[parent]);
        &self.program.layers[link.map_or(self.lineage.root, |it| it.child.layer)]
    }

    /// That of the particles at the lineage's end.
    pub fn last_layer(&self) -> &'a Layer {
        self.layer(self.lineage.links.len())
    }

    /// How far along the line to the target a root is, if its layer has one.
    pub fn way_along(&self, root: Birth) -> Option<u32> {
        self.is_tethered.then(|| way_along(root.key, self.layer(0).places))
    }

    /// That of a root and its descendants, as of `phase` 256ths of a tick before `tick`.
    fn origin_of(&self, root: Birth, tick: Tick, phase: u8) -> Position {
        let start = self.origin.birthplace(tick, phase);
        self.way_along(root)
            .map_or(start, |it| between(start, self.goal.birthplace(tick, phase), it))
    }

    pub fn local_frame(&self, root: Birth, tick: Tick) -> Frame {
        let origin = self.origin_of(root, tick, 0);
        Frame { origin, pose: self.poses.sample_at(tick), is_local: true }
    }

    /// The frame that a root and its descendants are in at a tick.
    pub fn frame_of(&self, root: Birth, tick: Tick) -> Frame {
        if self.program.layers[self.lineage.root].is_local {
            return self.local_frame(root, tick);
        }
        let origin = self.origin_of(root, root.tick, root.phase);
        Frame { origin, pose: self.poses.birth_pose(root.tick, root.phase), is_local: false }
    }

    /// The frame that a runner is in where its run stopped. Its birth may be before the samples.
    pub fn frame_at_stop(&self, Runner { candidate, tick, frame, .. }: &Runner) -> Frame {
        if frame.is_local { self.local_frame(candidate.0, *tick) } else { *frame }
    }

    /// A particle of the last generation, where its run stopped.
    pub fn particle(&self, runner: &Runner) -> Particle {
        let Runner { who: Identity { key, born, life, phase }, state, tick, .. } = *runner;
        let frame = self.frame_at_stop(runner);
        let position = frame.locate(state.position, self.last_layer().position_bits);
        let (age, rested) = ((tick - born) as u32, rested(state.trace));
        Particle { key, age, phase, life, rested, position, velocity: state.velocity }
    }

    /// Each link, its layer, and which of its parent's children leads to the root's `ordinal`th
    /// descendant.
    pub fn line(&self, ordinal: u32) -> impl Iterator<Item = (&ChildLink, &Layer, u32)> {
        let mut siblings = self.lineage.fanout();
        self.lineage.links.iter().map(move |link| {
            let (layer, most) = (&self.program.layers[link.child.layer], link.child.count.high());
            siblings /= most;
            (link, layer, ordinal / siblings % most)
        })
    }
}

/// One generation in a particle's line.
#[derive(Clone, Copy)]
pub(crate) struct Identity {
    pub key: u32,
    pub born: Tick,
    pub life: u32,
    /// How many 256ths of a tick before `born` it was due.
    pub phase: u8,
}

impl Identity {
    /// The first tick on which it is not alive, unless it is killed before.
    pub fn end(self) -> Tick {
        self.born + i64::from(self.life)
    }
}

impl From<Birth> for Identity {
    fn from(birth: Birth) -> Identity {
        Identity { key: birth.key, born: birth.tick, life: birth.life.into(), phase: birth.phase }
    }
}

/// One of `parent`'s children, if it has that many. Its birth tick is the latest that it can be.
pub(crate) fn descend(
    parent: Identity,
    (link, layer, ordinal): (&ChildLink, &Layer, u32),
) -> Option<Identity> {
    const BITS: u32 = Trigger::INTERVAL_BITS;
    let family = hash(parent.key, stream::CHILDREN + link.trigger);
    let count = draw_whole(link.child.count, hash(!family, stream::CHILD_COUNT));
    let key = spaced(hash(family, ordinal), ordinal, layer.places);
    let life = draw_whole(layer.life, hash(key, stream::LIFE));
    let (due, is_in_time) = match link.child.when {
        Trigger::Path { interval } => {
            let due = ordinal.wrapping_mul(interval);
            (due, due < parent.life << BITS)
        }
        _ => (parent.life << BITS, true),
    };
    let born = parent.born + i64::from(due.div_ceil(1 << BITS));
    let phase = (due.wrapping_neg() >> (BITS - 8)) as u8;
    (ordinal < count && is_in_time).then_some(Identity { key, born, life, phase })
}

/// The emitter's velocity on a tick, up to `limit`.
fn emitter_velocity(source: &Source, frame: &Frame, tick: Tick, bits: u32, limit: i32) -> Vector {
    let now = source.origin.sample_at(tick);
    let origin = if now.jumped { now } else { source.origin.sample_at(tick - 1) }.position;
    capped(Frame { origin, ..*frame }.sight(now.position, bits), limit)
}

/// A particle at the moment when it is due. `normal` is that of the contact that bore it, or zero.
fn spawn(
    source: &Source,
    layer: &Layer,
    who: Identity,
    frame: &Frame,
    (normal, is_aligned): (Vector, bool),
) -> State {
    let mut newborn = launch(layer, who.key, (source.values, who.born));
    // In the emitter's axes, as all that `init` gives.
    let normal =
        if frame.is_local || normal == [0; 3] { normal } else { unrotate(&frame.pose, normal) };
    if is_aligned {
        [newborn.position, newborn.velocity] =
            [newborn.position, newborn.velocity].map(|it| align(it, normal));
    }
    let mut velocity = frame.orient(newborn.velocity);
    if let [share, limit @ (1..)] = newborn.carry {
        let carried = emitter_velocity(source, frame, who.born, layer.velocity_bits, limit);
        velocity = add(velocity, scale(carried, share));
    }
    let way = || if layer.keeps_normal() { normal } else { frame.orient(newborn.heading) };
    let trace = if layer.is_traced() { way_of(way()) } else { 0 };
    let position = frame.orient(newborn.position);
    match newborn.scatter {
        Some(scatter) => {
            State { position: add(position, frame.orient(scatter)), velocity: [0; 3], trace }
        }
        None => State { position, velocity, trace },
    }
}

/// Puts a newborn child where its parent is.
fn inherit(child: State, who: Identity, link: &ChildLink, parent: State, bits_lost: u32) -> State {
    let [low, high] = link.child.inherit_velocity;
    let inherited = scale(parent.velocity, draw(low, high, hash(who.key, stream::INHERIT)));
    let position = add(child.position, round_shift(parent.position, bits_lost));
    State { position, velocity: add(child.velocity, inherited), ..child }
}

/// Whether a run that was to end by `due` ended in the child's birth.
fn bears(when: Trigger, outcome: &Runner, due: Tick) -> bool {
    match when {
        Trigger::Death => outcome.events != 0 || outcome.tick >= due,
        Trigger::Collision => outcome.events & COLLIDED != 0,
        _ => outcome.events == 0 && outcome.tick >= due,
    }
}

/// A root's birth, and which of its descendants at the end of the source's lineage is meant.
pub(crate) type Candidate = (Birth, u32);

impl Source<'_> {
    /// Who a candidate is if it comes to be, with the latest birth tick that it can have.
    pub fn foresee(&self, (birth, ordinal): Candidate) -> Option<Identity> {
        self.line(ordinal).try_fold(birth.into(), descend)
    }

    /// A candidate's root, as a newborn.
    pub fn begin(&self, candidate @ (birth, _): Candidate, slot: u8) -> Runner {
        let (who, frame) = (birth.into(), self.frame_of(birth, birth.tick));
        let state = spawn(self, self.layer(0), who, &frame, Default::default());
        Runner {
            candidate,
            slot,
            who,
            frame,
            state,
            tick: birth.tick,
            early: 0,
            events: 0,
            touch: Touch::default(),
        }
    }

    /// An ancestor's child in its line.
    fn child_of(&self, generation: usize, parent: &Runner) -> Option<Identity> {
        descend(parent.who, self.line(parent.candidate.1).nth(generation)?)
    }

    /// When a runner's generation ends: at the very moment when its child is due, or with its life.
    pub fn end_of(&self, generation: usize, runner: &Runner) -> (Tick, u8) {
        self.child_of(generation, runner).map_or((runner.who.end(), 0), |it| (it.born, it.phase))
    }

    /// The events that end a generation before that. `last` are those of the last generation.
    pub fn awaited(&self, generation: usize, last: u32) -> u32 {
        let awaits = |link: &ChildLink| {
            if link.child.when == Trigger::Collision { KILLED | COLLIDED } else { KILLED }
        };
        self.lineage.links.get(generation).map_or(last, awaits)
    }

    /// Runs the newborns of a generation until it ends, but not past the tick `to`.
    pub fn run_to(&self, generation: usize, runners: &mut [Runner], to: Tick, last: u32) {
        for runner in &mut *runners {
            let end = self.end_of(generation, runner);
            (runner.tick, runner.early) = if end.0 <= to { end } else { (to, 0) };
        }
        run(runners, self, self.layer(generation), self.awaited(generation, last));
    }

    /// Puts its newborn child in an ancestor's place, if its run ended in that birth.
    pub fn bear(&self, generation: usize, parent: &mut Runner) -> bool {
        let (link, layer) = (&self.lineage.links[generation], self.layer(generation + 1));
        let child = self.child_of(generation, parent);
        let Some(child) = child.filter(|it| bears(link.child.when, parent, it.born)) else {
            return false;
        };
        let who = Identity { born: parent.tick, ..child };
        let bits_lost = self.layer(generation).position_bits - layer.position_bits;
        let normal =
            if link.child.when == Trigger::Collision { parent.touch.normal } else { [0; 3] };
        let newborn = spawn(self, layer, who, &parent.frame, (normal, link.child.is_aligned));
        let state = inherit(newborn, who, link, parent.state, bits_lost);
        *parent = Runner { who, state, events: 0, ..*parent };
        true
    }
}

/// Those of the candidates that are alive at the tick `to`, in order. The shaders' `advance` can
/// also start from a stored state.
pub(crate) fn advance(
    source: &Source,
    candidates: impl Iterator<Item = Candidate>,
    to: Tick,
) -> impl Iterator<Item = (Particle, Candidate)> {
    let may_live = |&candidate: &Candidate| {
        source
            .foresee(candidate)
            .is_some_and(|it| it.end() > to && (it.born <= to || source.is_fated))
    };
    let mut runners = Vec::with_capacity(candidates.size_hint().0);
    runners.extend(candidates.filter(may_live).map(|it| source.begin(it, 0)));
    let last = source.lineage.links.len();
    for generation in 0..last {
        source.run_to(generation, &mut runners, to, KILLED);
        runners.retain_mut(|runner| source.bear(generation, runner));
    }
    runners.retain(|Runner { who, .. }| (who.born..who.end()).contains(&to));
    source.run_to(last, &mut runners, to, KILLED);
    runners.into_iter().filter(|it| it.events == 0).map(|it| (source.particle(&it), it.candidate))
}
