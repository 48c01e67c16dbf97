//! A particle's life: `step^age(spawn(identity))`, through each of its ancestors in turn.

use sparkcast_protocol::{Layer, Lineage, Link, Position, Program, Tick, UpdateKind};

use crate::births::Birth;
use crate::fixed::{Vector, add, confine, round_shift, scale};
use crate::init::launch;
use crate::random::{draw, draw_row, draw_whole, hash, stream};
use crate::update::{Aims, State, accelerate, speed_ramp};
use crate::world::{Samples, aim_at, displace};

/// A live particle on one tick.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Particle {
    /// The hash of its identity.
    pub key: u32,
    /// In ticks.
    pub age: u32,
    /// In ticks.
    pub life: u32,
    /// In the world.
    pub position: Position,
    /// In units a tick, with its layer's `velocity_bits`.
    pub velocity: Vector,
}

/// Where a group of particles comes from.
#[derive(Clone, Copy)]
pub(crate) struct Source<'a> {
    pub program: &'a Program,
    pub lineage: &'a Lineage,
    /// Where they are born.
    pub origin: &'a Samples,
    pub emitter: &'a Samples,
    /// The emitter's target; `target` is a reserved word in WGSL.
    pub goal: &'a Samples,
}

/// One generation in a particle's line.
#[derive(Clone, Copy)]
struct Identity {
    key: u32,
    born: Tick,
    life: u32,
}

/// One of `parent`'s children, if it has that many.
fn descend(parent: Identity, link: &Link, layer: &Layer, ordinal: u32) -> Option<Identity> {
    let family = hash(parent.key, stream::CHILDREN + link.trigger);
    let count = draw_whole(link.child.count, hash(!family, stream::CHILD_COUNT));
    let key = hash(family, ordinal);
    let life = draw_whole(layer.life, hash(key, stream::LIFE));
    (ordinal < count).then_some(Identity { key, born: parent.born + i64::from(parent.life), life })
}

/// The generations that lead from `birth` to its `ordinal`th descendant, each `None` if absent.
fn line<'a>(
    source: &Source<'a>,
    birth: Birth,
    ordinal: u32,
) -> impl Iterator<Item = (&'a Link, Option<Identity>)> {
    let (layers, mut siblings) = (&source.program.layers, source.lineage.fanout());
    let mut last = Some(Identity { key: birth.key, born: birth.tick, life: birth.life.into() });
    source.lineage.links.iter().map(move |link| {
        siblings /= link.child.count.high();
        let ordinal = ordinal / siblings % link.child.count.high();
        last = last.and_then(|parent| descend(parent, link, &layers[link.child.layer], ordinal));
        (link, last)
    })
}

/// A root particle at age 0. It was born `phase` 256ths of a tick ago, and has moved since.
fn spawn(layer: &Layer, key: u32, phase: u8) -> State {
    let newborn = launch(layer, key);
    let moved = scale(newborn.velocity, i32::from(phase) << 22);
    let moved = round_shift(moved, layer.velocity_bits - layer.position_bits);
    State { position: add(newborn.position, moved), velocity: newborn.velocity }
}

/// Puts a newborn child where its parent died.
fn inherit(child: State, key: u32, link: &Link, parent: State, bits_lost: u32) -> State {
    let [low, high] = link.child.inherit_velocity;
    let share = draw(low, high, hash(key, stream::INHERIT));
    State {
        position: add(child.position, round_shift(parent.position, bits_lost)),
        velocity: add(child.velocity, scale(parent.velocity, share)),
    }
}

/// Steps a newborn up to and including the tick `to`.
fn run(
    mut state: State,
    source: &Source,
    layer: &Layer,
    who: Identity,
    origin: Position,
    to: Tick,
) -> State {
    let mut modules = [(UpdateKind::Unknown, [0; 4]); Layer::MAX_MODULES];
    for (index, module) in layer.update.iter().enumerate() {
        let first = stream::UPDATE + stream::PER_MODULE * index as u32;
        let mut numbers = draw_row(module.row(0), module.row(1), who.key, first);
        if module.kind == UpdateKind::SpeedOverLife {
            numbers = speed_ramp(launch(layer, who.key), numbers[3], who.life);
        }
        modules[index] = (module.kind, numbers);
    }
    let modules = &modules[..layer.update.len()];
    let follows = |wanted| modules.iter().any(|&(kind, _)| kind == wanted);
    let follows_emitter = follows(UpdateKind::AttractToEmitter);
    let follows_goal = follows(UpdateKind::AttractToTarget);
    let mut aims = Aims::default();
    let mut tick = who.born + 1;
    while tick <= to {
        let mut last = to;
        let mut follow = |samples: &Samples| {
            last = last.min(samples.rests_until(tick));
            aim_at(samples.sample_at(tick).position, origin, layer.position_bits)
        };
        if follows_emitter {
            aims.emitter = follow(source.emitter);
        }
        if follows_goal {
            aims.goal = follow(source.goal);
        }
        for _ in tick.0..=last.0 {
            for &(kind, numbers) in modules {
                state.velocity = accelerate(state, kind, numbers, &aims);
            }
            let moved = round_shift(state.velocity, layer.velocity_bits - layer.position_bits);
            state.position = confine(add(state.position, moved));
        }
        tick = last + 1;
    }
    state
}

/// The `ordinal`th descendant of `birth` at the end of the source's lineage, if it is alive at
/// the tick `to`. The shaders' `advance` can also start from a stored state.
pub(crate) fn advance(source: &Source, birth: Birth, ordinal: u32, to: Tick) -> Option<Particle> {
    let root = Identity { key: birth.key, born: birth.tick, life: birth.life.into() };
    let particle = line(source, birth, ordinal).last().map_or(Some(root), |(_, last)| last)?;
    let age = u32::try_from(to - particle.born).ok().filter(|&age| age < particle.life)?;

    let origin = source.origin.birthplace(birth.tick, birth.phase);
    let (mut who, mut layer) = (root, &source.program.layers[source.lineage.root]);
    let mut state = spawn(layer, who.key, birth.phase);
    for (link, child) in line(source, birth, ordinal) {
        let (child, child_layer) = (child?, &source.program.layers[link.child.layer]);
        let parent = run(state, source, layer, who, origin, child.born);
        let bits_lost = layer.position_bits - child_layer.position_bits;
        state = inherit(spawn(child_layer, child.key, 0), child.key, link, parent, bits_lost);
        (who, layer) = (child, child_layer);
    }
    let State { position, velocity } = run(state, source, layer, who, origin, to);
    let position = displace(origin, position, layer.position_bits);
    Some(Particle { key: who.key, age, life: who.life, position, velocity })
}
