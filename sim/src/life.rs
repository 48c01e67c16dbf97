//! A particle's life: `step^age(spawn(identity))`, through each of its ancestors in turn.

use sparkcast_protocol::{ChildLink, Layer, Lineage, Position, Program, Tick, Trigger};

use crate::births::Birth;
use crate::fixed::{Vector, add, largest, round_shift, scale, toward};
use crate::init::launch;
use crate::pose::{Frame, Pose};
use crate::random::{draw, draw_whole, hash, spaced, stream};
use crate::step::{Runner, run};
use crate::trace::{rested, way_of};
use crate::update::{COLLIDED, KILLED, State};
use crate::world::{Aim, Samples};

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

/// Where a group of particles comes from.
#[derive(Clone, Copy)]
pub(crate) struct Source<'a> {
    pub program: &'a Program,
    pub lineage: &'a Lineage,
    pub is_fated: bool,
    /// Where they are born.
    pub origin: &'a Samples,
    pub emitter: &'a Samples,
    /// The emitter's target; `target` is a reserved word in WGSL.
    pub goal: &'a Samples,
    pub poses: &'a Samples<Pose>,
    pub epoch: Tick,
}

impl Source<'_> {
    pub fn local_frame(&self, tick: Tick) -> Frame {
        let origin = self.origin.sample_at(tick).position;
        Frame { origin, pose: self.poses.sample_at(tick), is_local: true }
    }

    /// The frame that a root and its descendants are in at a tick.
    pub fn frame_of(&self, root: Birth, tick: Tick) -> Frame {
        if self.program.layers[self.lineage.root].is_local {
            return self.local_frame(tick);
        }
        let origin = self.origin.birthplace(root.tick, root.phase);
        Frame { origin, pose: self.poses.birth_pose(root.tick, root.phase), is_local: false }
    }

    /// Where in the world a run stopped.
    pub fn place_of(&self, runner: &Runner, layer: &Layer) -> Position {
        let frame =
            if runner.frame.is_local { self.local_frame(runner.tick) } else { runner.frame };
        frame.locate(runner.state.position, layer.position_bits)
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
    let Aim { offset, coarseness } = Frame { origin, ..*frame }.sight(now.position, bits);
    let limited = toward(offset, limit);
    let fits = largest(offset) <= largest(limited) >> coarseness;
    if fits { offset.map(|axis| axis << coarseness) } else { limited }
}

/// A particle at the moment when it is due.
fn spawn(source: &Source, layer: &Layer, who: Identity, frame: &Frame) -> State {
    let newborn = launch(layer, who.key);
    let mut velocity = frame.orient(newborn.velocity);
    if let [share, limit @ (1..)] = newborn.carry {
        let carried = emitter_velocity(source, frame, who.born, layer.velocity_bits, limit);
        velocity = add(velocity, scale(carried, share));
    }
    let trace = if layer.is_traced() { way_of(frame.orient(newborn.heading)) } else { 0 };
    State { position: frame.orient(newborn.position), velocity, trace }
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

/// The candidates that are born by the tick `to`, each as a newborn, and their layer.
/// `is_wanted` is asked about the latest that each can end.
pub(crate) fn newborns<'a>(
    source: &Source<'a>,
    candidates: impl Iterator<Item = Candidate>,
    is_wanted: impl Fn(Tick) -> bool,
    to: Tick,
) -> (Vec<(Runner, Candidate)>, &'a Layer) {
    let may_live = |&(birth, ordinal): &Candidate| {
        source.line(ordinal).try_fold(birth.into(), descend).is_some_and(|latest| {
            is_wanted(latest.born + i64::from(latest.life))
                && (latest.born <= to || source.is_fated)
        })
    };
    let mut layer = &source.program.layers[source.lineage.root];
    let begin = |candidate @ (birth, _): Candidate| {
        let (who, frame) = (birth.into(), source.frame_of(birth, birth.tick));
        let state = spawn(source, layer, who, &frame);
        (Runner { who, frame, state, tick: to, early: 0, events: 0 }, candidate)
    };
    let mut lines = Vec::with_capacity(candidates.size_hint().0);
    lines.extend(candidates.filter(may_live).map(begin));

    for (generation, link) in source.lineage.links.iter().enumerate() {
        let child_layer = &source.program.layers[link.child.layer];
        let child_of = |who, ordinal| descend(who, source.line(ordinal).nth(generation)?);
        for (runner, (_, ordinal)) in &mut lines {
            // It stops at the very moment when the child is due.
            let child = child_of(runner.who, *ordinal).filter(|child| child.born <= to);
            (runner.tick, runner.early) = child.map_or((to, 0), |child| (child.born, child.phase));
        }
        let awaited =
            if link.child.when == Trigger::Collision { KILLED | COLLIDED } else { KILLED };
        run(lines.iter_mut().map(|line| &mut line.0), source, layer, awaited);
        lines.retain_mut(|(parent, (_, ordinal))| {
            let child = child_of(parent.who, *ordinal);
            let Some(child) = child.filter(|it| bears(link.child.when, parent, it.born)) else {
                return false;
            };
            let (who, frame) = (Identity { born: parent.tick, ..child }, parent.frame);
            let newborn = spawn(source, child_layer, who, &frame);
            let bits_lost = layer.position_bits - child_layer.position_bits;
            let state = inherit(newborn, who, link, parent.state, bits_lost);
            *parent = Runner { who, frame, state, tick: to, early: 0, events: 0 };
            true
        });
        layer = child_layer;
    }
    (lines, layer)
}

/// Those of the candidates that are alive at the tick `to`, in order. The shaders' `advance` can
/// also start from a stored state.
pub(crate) fn advance(
    source: &Source,
    candidates: impl Iterator<Item = Candidate>,
    to: Tick,
) -> impl Iterator<Item = (Particle, Candidate)> {
    let (mut lines, layer) = newborns(source, candidates, |end| end > to, to);
    lines.retain(|(Runner { who, .. }, _)| (0..who.life.into()).contains(&(to - who.born)));
    run(lines.iter_mut().map(|line| &mut line.0), source, layer, KILLED);
    lines.into_iter().filter(|(runner, _)| runner.events == 0).map(move |(runner, candidate)| {
        let Runner { who: Identity { key, born, life, phase }, state, .. } = runner;
        let position = source.place_of(&runner, layer);
        let (age, rested) = ((to - born) as u32, rested(state.trace));
        (Particle { key, age, phase, life, rested, position, velocity: state.velocity }, candidate)
    })
}
