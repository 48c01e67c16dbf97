//! Steps particles through a stretch of their lives.

use std::cmp::Reverse;

use sparkcast_protocol::{Layer, Module, Position, Tick, UpdateKind};

use crate::fixed::{ONE, Vector, add, mul, subtract, xyz};
use crate::init::launch;
use crate::lanes::{ActorColumns, LANES, Lanes, Rules, carried_by_all, each_of, tick};
use crate::life::{Candidate, Identity, Source};
use crate::pose::{Frame, Pose};
use crate::random::{draw, draw_row, hash, stream};
use crate::solids::foot_of;
use crate::update::{Actor, State, orbit_turn, radius_ramp, speed_ramp};
use crate::world::Aim;

/// One generation of a candidate's line: as it was when it was due, and after a run where that stopped.
#[derive(Clone, Copy)]
pub(crate) struct Runner {
    pub candidate: Candidate,
    /// Its place in its page, if it has one.
    pub slot: u8,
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

/// Particles of one layer that are stepped side by side.
pub(crate) struct Block {
    pub lanes: Lanes,
    modules: Vec<ActorColumns>,
    /// One for each lane, in a local layer.
    poses: Vec<Pose>,
    rules: Rules,
    has_orbits: bool,
}

impl Block {
    /// Its particles stop at the `awaited` events.
    pub fn new(layer: &Layer, awaited: u32) -> Block {
        Block {
            lanes: Lanes::IDLE,
            modules: layer.update.iter().map(ActorColumns::new).collect(),
            poses: Vec::new(),
            rules: Rules::of(layer, awaited),
            has_orbits: layer.update.iter().any(|it| it.kind == UpdateKind::Orbit),
        }
    }

    /// Gives a lane to a newborn.
    fn seat(&mut self, lane: usize, runner: &Runner, source: &Source, layer: &Layer) {
        let (Runner { who, frame, state, .. }, mut gain) = (runner, ONE);
        let clock = who.born.0.wrapping_sub(source.epoch.0) as u32;
        self.lanes.set(lane, *state);
        (self.lanes.clocks[lane], self.lanes.live) = (clock, self.lanes.live | 1 << lane);
        if frame.is_local {
            self.poses.resize(LANES, frame.pose);
        }
        for (index, actors) in self.modules.iter_mut().enumerate() {
            actors.set(lane, prepare(layer, index, *who, (frame, clock), &mut gain));
        }
    }

    /// Gives a lane to a particle, which goes on from where a run left it.
    pub fn resume(&mut self, lane: usize, runner: &Runner, source: &Source, layer: &Layer) {
        self.seat(lane, runner, source, layer);
        let velocity = subtract(runner.state.velocity, self.carried(lane));
        self.lanes.set(lane, State { velocity, ..runner.state });
        self.lanes.clocks[lane] = runner.tick.0.wrapping_sub(source.epoch.0) as u32;
        self.follow(lane, &runner.frame, (source, layer), runner.tick);
    }

    /// A lane's state, with the whole of its motion as its velocity.
    #[inline(always)]
    pub fn state(&self, lane: usize) -> State {
        let state = self.lanes.get(lane);
        if self.has_orbits {
            State { velocity: add(state.velocity, self.carried(lane)), ..state }
        } else {
            state
        }
    }

    fn carried(&self, lane: usize) -> Vector {
        carried_by_all(self.lanes.get(lane).position, &self.modules, lane, self.rules.shift)
    }

    /// Has a lane leave out some 256ths of the next tick.
    pub fn shorten(&mut self, lane: usize, early: u8) {
        self.lanes.spans[lane][1] = ONE - (i32::from(early) << 22);
    }

    /// One tick. Gives the lanes that stop on it: those that are `ending`, and those with an awaited event.
    pub fn tick(&mut self, is_birth: bool, ending: u64) -> u64 {
        tick(&mut self.lanes, (&self.modules, &self.poses), self.rules, is_birth);
        if is_birth || ending != 0 {
            self.lanes.spans = Lanes::IDLE.spans;
        }
        let mut stopped = ending;
        if self.lanes.events.iter().fold(0, |all, events| all | events) & self.rules.awaited != 0 {
            let befallen = each_of(self.lanes.live).filter(|&lane| self.events(lane) != 0);
            stopped = befallen.fold(stopped, |all, lane| all | 1 << lane);
        }
        stopped &= self.lanes.live;
        self.lanes.live &= !stopped;
        stopped
    }

    /// Records in a runner where its lane has stopped.
    pub fn stop(&self, lane: usize, runner: &mut Runner, tick: Tick) {
        (runner.state, runner.tick, runner.events) = (self.state(lane), tick, self.events(lane));
    }

    fn events(&self, lane: usize) -> u32 {
        self.lanes.events[lane] & self.rules.awaited
    }

    /// Aims a lane at what it follows on a tick. Gives the last tick on which none of that has moved.
    pub fn follow(
        &mut self,
        lane: usize,
        frame: &Frame,
        (source, layer): (&Source, &Layer),
        tick: Tick,
    ) -> Tick {
        let (mut last, mut frame) = (Tick::NEVER, *frame);
        if let Some(pose) = self.poses.get_mut(lane) {
            last = source.origin.rests_until(tick).min(source.poses.rests_until(tick));
            frame = source.local_frame(tick);
            *pose = frame.pose;
        }
        for actors in &mut self.modules {
            let followed = match actors.kind {
                UpdateKind::AttractToEmitter | UpdateKind::HomeOnEmitter => source.emitter,
                UpdateKind::AttractToTarget | UpdateKind::HomeOnTarget => source.goal,
                _ => continue,
            };
            last = last.min(followed.rests_until(tick));
            actors.aim(lane, frame.sight(followed.sample_at(tick).position, layer.position_bits));
        }
        last
    }
}

/// Steps each newborn up to and including its last tick, or until one of the `awaited` events.
pub(crate) fn run(runners: &mut [Runner], source: &Source, layer: &Layer, awaited: u32) {
    let mut runners: Vec<_> = runners.iter_mut().filter(|it| it.tick >= it.who.born).collect();
    if runners.is_empty() {
        return;
    }
    runners.sort_by_key(|runner| Reverse(runner.tick - runner.who.born));
    let mut block = Block::new(layer, awaited);
    for runners in runners.chunks_mut(LANES) {
        run_abreast(runners, source, layer, &mut block);
    }
}

/// The runners are all of one age at each step, and those with the most to go come first.
fn run_abreast(runners: &mut [&mut Runner], source: &Source, layer: &Layer, block: &mut Block) {
    for (lane, runner) in runners.iter().enumerate() {
        block.seat(lane, runner, source, layer);
        block.lanes.spans[lane][0] = ONE - (i32::from(runner.who.phase) << 22);
    }
    // The last age at which each lane's aims hold, and the earliest of those.
    let (mut rests, mut first_stir) = ([-1; LANES], -1);
    let (mut age, mut count) = (0, runners.len());
    while block.lanes.live != 0 {
        if age > first_stir {
            for (lane, Runner { who, frame, .. }) in
                runners[..count].iter().map(|it| &**it).enumerate()
            {
                if age > rests[lane] {
                    rests[lane] =
                        block.follow(lane, frame, (source, layer), who.born + age) - who.born;
                }
            }
            first_stir = rests[..count].iter().copied().fold(i64::MAX, i64::min);
        }
        let mut ending = 0;
        while let Some(last) = runners[..count].last().filter(|it| it.tick - it.who.born <= age) {
            count -= 1;
            block.shorten(count, last.early);
            ending |= 1 << count;
        }
        for lane in each_of(block.tick(age == 0, ending)) {
            let tick = runners[lane].who.born + age;
            block.stop(lane, runners[lane], tick);
        }
        age += 1;
    }
}
