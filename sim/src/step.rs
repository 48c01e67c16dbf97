//! Steps particles through a stretch of their lives.

use std::cmp::Reverse;

use sparkcast_protocol::{Layer, Tick, Trait, UpdateKind};

use crate::fixed::{ONE, Vector, add, subtract};
use crate::lanes::{ActorColumns, LANES, Lanes, Rules, Sites, carried_by_all, each_of, tick};
use crate::life::{Candidate, Identity, Source};
use crate::pose::{Frame, Pose};
use crate::sweep::Touch;
use crate::update::{Bearer, State, prepare};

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
    /// The contact, if one of those was.
    pub touch: Touch,
}

/// Particles of one layer that are stepped side by side.
pub(crate) struct Block {
    pub lanes: Lanes,
    modules: Vec<ActorColumns>,
    /// One for each lane, in a local layer.
    poses: Vec<Pose>,
    /// Likewise in one that reads the level.
    frames: Vec<Frame>,
    is_in_level: bool,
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
            frames: Vec::new(),
            is_in_level: layer.is_in_level(),
            rules: Rules::of(layer, awaited),
            has_orbits: layer.update.iter().any(|it| it.kind == UpdateKind::Orbit),
        }
    }

    /// Gives a lane to a particle as it is on a tick, and works out its modules.
    fn seat(
        &mut self,
        lane: usize,
        runner: &Runner,
        (source, layer): (&Source, &Layer),
        tick: Tick,
    ) {
        self.lanes.set(lane, runner.state);
        self.lanes.clocks[lane] = tick.0.wrapping_sub(source.epoch.0) as u32;
        self.lanes.live |= 1 << lane;
        if runner.frame.is_local {
            self.poses.resize(LANES, runner.frame.pose);
        }
        if self.is_in_level {
            self.frames.resize(LANES, runner.frame);
            self.frames[lane] = runner.frame;
        }
        self.prepare(lane, runner, (source, layer), tick);
    }

    fn prepare(
        &mut self,
        lane: usize,
        runner: &Runner,
        (source, layer): (&Source, &Layer),
        tick: Tick,
    ) {
        let (Runner { who: Identity { key, born, life, .. }, ref frame, .. }, mut gain) =
            (*runner, ONE);
        let clock = born.0.wrapping_sub(source.epoch.0) as u32;
        let bearer = Bearer { key, life, born, clock, frame, values: source.values };
        for (index, actors) in self.modules.iter_mut().enumerate() {
            actors.set(lane, prepare(layer, index, &bearer, tick, &mut gain));
        }
    }

    /// Gives a lane to a particle, which goes on from where a run left it.
    pub fn resume(&mut self, lane: usize, runner: &Runner, source: &Source, layer: &Layer) {
        self.seat(lane, runner, (source, layer), runner.tick);
        let velocity = subtract(runner.state.velocity, self.carried(lane));
        self.lanes.set(lane, State { velocity, ..runner.state });
        self.follow(lane, runner, (source, layer), runner.tick);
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
    pub fn tick(&mut self, is_birth: bool, ending: u64, source: &Source) -> u64 {
        let (level, frames) = (source.level, &self.frames[..]);
        let clock = level.ticks.end().0.wrapping_sub(source.epoch.0) as u32;
        let sites = Sites { level, frames, clock, floor: level.relative(source.floor) };
        tick(&mut self.lanes, (&self.modules, &self.poses, sites), self.rules, is_birth);
        if is_birth || ending != 0 {
            self.lanes.spans.fill([0, ONE]);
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
        runner.touch = self.lanes.touches.get(lane).copied().unwrap_or_default();
    }

    fn events(&self, lane: usize) -> u32 {
        self.lanes.events[lane] & self.rules.awaited
    }

    /// Aims a lane at what it follows on a tick. Gives the last tick on which none of that has moved.
    pub fn follow(
        &mut self,
        lane: usize,
        runner: &Runner,
        (source, layer): (&Source, &Layer),
        tick: Tick,
    ) -> Tick {
        let (mut last, mut frame) = (Tick::NEVER, runner.frame);
        if let Some((first, _)) = source.tuning.filter(|it| tick <= it.1) {
            last = tick.max(first);
            if tick > first {
                self.prepare(lane, runner, (source, layer), tick);
            }
        }
        if let Some(pose) = self.poses.get_mut(lane) {
            last = last.min(source.origin.rests_until(tick)).min(source.poses.rests_until(tick));
            if source.is_tethered {
                last = last.min(source.goal.rests_until(tick));
            }
            frame = source.local_frame(runner.candidate.0, tick);
            *pose = frame.pose;
        }
        for actors in &mut self.modules {
            let followed = match actors.kind {
                kind if kind.is(Trait::ToEmitter) => source.emitter,
                kind if kind.is(Trait::ToTarget) => source.goal,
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
        run_in_lanes(runners, source, layer, &mut block);
    }
}

/// The runners are all of one age at each step, and those with the most to go come first.
fn run_in_lanes(runners: &mut [&mut Runner], source: &Source, layer: &Layer, block: &mut Block) {
    for (lane, runner) in runners.iter().enumerate() {
        block.seat(lane, runner, (source, layer), runner.who.born);
        block.lanes.spans[lane][0] = ONE - (i32::from(runner.who.phase) << 22);
    }
    // The last age at which each lane's aims hold, and the earliest of those.
    let (mut rests, mut first_move) = ([-1; LANES], -1);
    let (mut age, mut count) = (0, runners.len());
    while block.lanes.live != 0 {
        if age > first_move {
            for (lane, runner @ Runner { who, .. }) in
                runners[..count].iter().map(|it| &**it).enumerate()
            {
                if age > rests[lane] {
                    rests[lane] =
                        block.follow(lane, runner, (source, layer), who.born + age) - who.born;
                }
            }
            first_move = rests[..count].iter().copied().fold(i64::MAX, i64::min);
        }
        let mut ending = 0;
        while let Some(last) = runners[..count].last().filter(|it| it.tick - it.who.born <= age) {
            count -= 1;
            block.shorten(count, last.early);
            ending |= 1 << count;
        }
        for lane in each_of(block.tick(age == 0, ending, source)) {
            let tick = runners[lane].who.born + age;
            block.stop(lane, runners[lane], tick);
        }
        age += 1;
    }
}
