//! Steps one particle through a stretch of its life.

use sparkcast_protocol::{Layer, Module, Position, Tick, UpdateKind};

use crate::fixed::{add, confine, round_shift, xyz};
use crate::init::launch;
use crate::life::{Identity, Source};
use crate::pose::Frame;
use crate::random::{draw_row, stream};
use crate::update::{Actor, State, accelerate, carried_to, constrain, orbit_turn, speed_ramp};
use crate::world::{Aim, Samples};

/// Where a run stopped.
pub(crate) struct Outcome {
    pub state: State,
    /// The last tick that it stepped.
    pub tick: Tick,
    /// Those of the awaited events that happened on it.
    pub events: u32,
}

fn prepare<'a>(layer: &'a Layer, index: usize, who: Identity, frame: &Frame) -> Actor<'a> {
    use UpdateKind::*;
    let module @ Module { kind, table, .. } = &layer.update[index];
    let first = stream::UPDATE + stream::PER_MODULE * index as u32;
    let mut numbers = draw_row(module.row(0), module.row(1), who.key, first);
    if *kind == SpeedOverLife {
        numbers = speed_ramp(launch(layer, who.key), numbers[3], who.life);
    }
    if matches!(kind, SpeedOverLife | AttractToPoint | HomeOnPoint | Vortex | Orbit) {
        let [x, y, z] = frame.orient(xyz(numbers));
        numbers = [x, y, z, numbers[3]];
    }
    let aim = match kind {
        AttractToPoint | HomeOnPoint => Aim { offset: xyz(numbers), coarseness: 0 },
        // A solid is at its fourth row, unless its table holds a place in the world.
        Plane | Ball | Block if table.is_empty() => {
            Aim { offset: xyz(module.row(3)), coarseness: 0 }
        }
        Plane | Ball | Block => {
            let axis =
                |i: usize| (i64::from(module.entry(0)[i]) << 24) + i64::from(module.entry(1)[i]);
            frame.sight(Position([0, 1, 2].map(axis)), layer.position_bits)
        }
        _ => Aim::default(),
    };
    let shape = if *kind == Orbit { orbit_turn(numbers[3]) } else { module.row(2) };
    Actor { kind: *kind, numbers, shape, aim, table }
}

/// Steps a newborn up to and including the tick `end`, or until one of the `awaited` events.
pub(crate) fn run(
    mut state: State,
    source: &Source,
    (layer, who): (&Layer, Identity),
    mut frame: Frame,
    end: Tick,
    awaited: u32,
) -> Outcome {
    use UpdateKind::*;
    let idle =
        Actor { kind: Unknown, numbers: [0; 4], shape: [0; 4], aim: Aim::default(), table: &[] };
    let mut actors = [idle; Layer::MAX_MODULES];
    let actors = &mut actors[..layer.update.len()];
    actors.iter_mut().enumerate().for_each(|(index, it)| *it = prepare(layer, index, who, &frame));
    let constrains = actors.iter().any(|actor| {
        matches!(
            actor.kind,
            HomeOnEmitter | HomeOnTarget | HomeOnPoint | Plane | Ball | Block | Orbit
        )
    });
    let shift = layer.velocity_bits - layer.position_bits;
    let (mut tick, mut events) = (who.born + 1, 0);
    // Each round of the outer loop is a stretch in which nothing that is followed moves.
    while tick <= end && events == 0 {
        let mut last = end;
        if frame.is_local {
            last = last.min(source.origin.rests_until(tick)).min(source.poses.rests_until(tick));
            frame = source.local_frame(tick);
        }
        for actor in &mut *actors {
            let followed: &Samples = match actor.kind {
                AttractToEmitter | HomeOnEmitter => source.emitter,
                AttractToTarget | HomeOnTarget => source.goal,
                _ => continue,
            };
            last = last.min(followed.rests_until(tick));
            actor.aim = frame.sight(followed.sample_at(tick).position, layer.position_bits);
        }
        let turned = frame.is_local.then_some(&frame.pose);
        while tick <= last && events == 0 {
            let clock = tick.0.wrapping_sub(source.epoch.0) as u32;
            for actor in &*actors {
                state.velocity = accelerate(state, actor, clock, turned);
            }
            let moved = round_shift(state.velocity, shift);
            state.position = confine(add(state.position, moved));
            for actor in actors.iter().take_while(|_| constrains) {
                let happened;
                (state, happened) = constrain(state, moved, actor);
                events |= happened & awaited;
            }
            tick.0 += 1;
        }
    }
    // Outside this function the velocity is the whole motion, an orbit's part included.
    for actor in actors.iter().take_while(|_| constrains) {
        let carried = carried_to(state.position, actor).map(|axis| axis << shift);
        state.velocity = add(state.velocity, carried);
    }
    Outcome { state, tick: tick - 1, events }
}
