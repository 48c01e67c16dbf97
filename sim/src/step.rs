//! Steps particles through a stretch of their lives.

use std::cmp::Reverse;

use sparkcast_protocol::{Layer, Module, Position, Tick, UpdateKind};

use crate::fixed::{ONE, add, mul, xyz};
use crate::init::launch;
use crate::lanes::{ActorColumns, LANES, Lanes, Rules, carried_by_all, tick};
use crate::life::{Identity, Source};
use crate::pose::{Frame, Pose};
use crate::random::{draw, draw_row, hash, stream};
use crate::solids::foot_of;
use crate::update::{Actor, State, orbit_turn, radius_ramp, speed_ramp};
use crate::world::Aim;

/// A newborn as it was when it was due, before a run, and where that stopped after it.
pub(crate) struct Runner {
    pub who: Identity,
    pub frame: Frame,
    pub state: State,
    /// The last tick to step, and then the last that it stepped.
    pub tick: Tick,
    /// How many 256ths of that tick are left out.
    pub early: u8,
    /// Those of the awaited events that happened on it.
    pub events: u32,
}

/// `gain` is the share of a force that the layer's drag leaves. The drag itself, which comes before
/// them all, sets it.
fn prepare<'a>(
    layer: &'a Layer,
    index: usize,
    who: Identity,
    (frame, clock): (&Frame, u32),
    gain: &mut i32,
) -> Actor<'a> {
    use UpdateKind::*;
    let module @ Module { kind, table, .. } = &layer.update[index];
    let first = stream::UPDATE + stream::PER_MODULE * index as u32;
    let mut numbers = draw_row(module.row(0), module.row(1), who.key, first);
    let mut shape = module.row(2);
    match kind {
        Drag => {
            let damping = draw(module.row(0)[0], module.row(1)[0], hash(who.key, first + 3));
            *gain = ONE.wrapping_sub(damping);
        }
        SpeedOverLife => {
            (numbers, shape) = speed_ramp(launch(layer, who.key), numbers[3], who.life, clock);
        }
        RadiusOverLife => {
            let shift = layer.velocity_bits - layer.position_bits;
            numbers = radius_ramp(launch(layer, who.key), numbers[3], who.life, shift);
        }
        VelocityOverLife => {
            shape = [clock as i32, (((table.len() as u32 / 3 - 1) << 24) / who.life) as i32, 0, 0];
        }
        Orbit => shape = orbit_turn(numbers[3]),
        _ => {}
    }
    match kind {
        Gravity | SpeedOverLife => numbers = numbers.map(|number| mul(number, *gain)),
        AttractToEmitter | AttractToTarget | AttractToPoint | HomeOnEmitter | HomeOnTarget
        | HomeOnPoint | Vortex | Turbulence => numbers[3] = mul(numbers[3], *gain),
        _ => {}
    }
    if matches!(kind, SpeedOverLife | AttractToPoint | HomeOnPoint | Vortex | Orbit) {
        let [x, y, z] = frame.orient(xyz(numbers));
        numbers = [x, y, z, numbers[3]];
    }
    let aim = match kind {
        AttractToPoint | HomeOnPoint => Aim { offset: xyz(numbers), coarseness: 0 },
        VelocityOverLife => {
            let heading = Some(launch(layer, who.key).heading).filter(|it| *it != [0; 3]);
            Aim { offset: frame.orient(heading.unwrap_or([ONE, 0, 0])), coarseness: 0 }
        }
        // A solid is at its fourth row, unless its table holds a place in the world.
        Plane | Ball | Block if table.is_empty() => {
            Aim { offset: xyz(module.row(3)), coarseness: 0 }
        }
        Plane | Ball | Block => {
            let axis =
                |i: usize| (i64::from(module.entry(0)[i]) << 24) + i64::from(module.entry(1)[i]);
            let aim = frame.sight(Position([0, 1, 2].map(axis)), layer.position_bits);
            if *kind == Plane { foot_of(aim, xyz(shape)) } else { aim }
        }
        _ => Aim::default(),
    };
    Actor { kind: *kind, numbers, shape, aim, table }
}

/// Steps each newborn up to and including its last tick, or until one of the `awaited` events.
pub(crate) fn run<'a>(
    runners: impl Iterator<Item = &'a mut Runner>,
    source: &Source,
    layer: &Layer,
    awaited: u32,
) {
    let mut runners: Vec<_> = runners.collect();
    runners.sort_by_key(|runner| Reverse(runner.tick - runner.who.born));
    let mut modules: Vec<_> =
        layer.update.iter().map(|it| ActorColumns::new(it.kind, &it.table)).collect();
    for runners in runners.chunks_mut(LANES) {
        run_abreast(runners, source, (layer, &mut modules), awaited);
    }
}

/// The runners are all of one age at each step, and those with the most to go come first.
fn run_abreast(
    runners: &mut [&mut Runner],
    source: &Source,
    (layer, modules): (&Layer, &mut [ActorColumns]),
    awaited: u32,
) {
    let (mut lanes, mut poses) = (Lanes::IDLE, Vec::new());
    for (lane, Runner { who, frame, state, .. }) in runners.iter().map(|it| &**it).enumerate() {
        lanes.set(lane, *state);
        lanes.clocks[lane] = who.born.0.wrapping_sub(source.epoch.0) as u32;
        poses.extend(frame.is_local.then_some(frame.pose));
        let mut gain = ONE;
        for (index, actors) in modules.iter_mut().enumerate() {
            actors.set(lane, prepare(layer, index, *who, (frame, lanes.clocks[lane]), &mut gain));
        }
        lanes.spans[lane][0] = ONE - (i32::from(who.phase) << 22);
    }
    let rules = Rules::of(layer, awaited);
    // The last age at which each lane's aims hold, and the earliest of those.
    let (mut rests, mut first_stir) = ([-1; LANES], -1);
    let last_age = |runner: &Runner| runner.tick - runner.who.born;
    let mut count = runners.partition_point(|runner| last_age(runner) >= 0);
    for age in 0.. {
        if count == 0 {
            return;
        } else if age > first_stir {
            for (lane, runner) in runners[..count].iter().enumerate() {
                if age > rests[lane] {
                    let (born, pose) = (runner.who.born, poses.get_mut(lane));
                    let last = follow(source, (layer, modules), (lane, runner, pose), born + age);
                    rests[lane] = last - born;
                }
            }
            first_stir = rests[..count].iter().copied().fold(i64::MAX, i64::min);
        }
        let ending = runners[..count].iter().rev().take_while(|it| last_age(it) <= age).count();
        for (lane, runner) in runners[..count].iter().enumerate().skip(count - ending) {
            lanes.spans[lane][1] = ONE - (i32::from(runner.early) << 22);
        }
        tick(&mut lanes, count, (modules, &poses), rules, age == 0);
        if age == 0 || ending > 0 {
            lanes.spans = Lanes::IDLE.spans;
        }

        // A lane that an event has stopped goes on ticking, and is not read again.
        let has_events = lanes.events.iter().fold(0, |all, events| all | events) & awaited != 0;
        let first = if has_events { 0 } else { count - ending };
        for (lane, runner) in runners[..count].iter_mut().enumerate().skip(first) {
            let events = lanes.events[lane] & awaited;
            if runner.events == 0 && (events != 0 || lane >= count - ending) {
                // Outside this function the velocity is the whole motion, an orbit's part included.
                let state = lanes.get(lane);
                let carried = carried_by_all(state.position, modules, lane, rules.shift);
                runner.state = State { velocity: add(state.velocity, carried), ..state };
                (runner.tick, runner.events) = (runner.who.born + age, events);
            }
        }
        count -= ending;
    }
}

/// Aims a lane at what it follows on a tick. Gives the last tick on which none of that has moved.
fn follow(
    source: &Source,
    (layer, modules): (&Layer, &mut [ActorColumns]),
    (lane, runner, local_pose): (usize, &Runner, Option<&mut Pose>),
    tick: Tick,
) -> Tick {
    use UpdateKind::*;
    let (mut last, mut frame) = (runner.tick, runner.frame);
    if let Some(pose) = local_pose {
        last = last.min(source.origin.rests_until(tick)).min(source.poses.rests_until(tick));
        frame = source.local_frame(tick);
        *pose = frame.pose;
    }
    for actors in modules {
        let followed = match actors.kind {
            AttractToEmitter | HomeOnEmitter => source.emitter,
            AttractToTarget | HomeOnTarget => source.goal,
            _ => continue,
        };
        last = last.min(followed.rests_until(tick));
        actors.aim(lane, frame.sight(followed.sample_at(tick).position, layer.position_bits));
    }
    last
}
