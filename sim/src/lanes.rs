//! Ticks many particles side by side.
//!
//! Each number is a column with a lane for each particle, and each module is one loop over the
//! lanes. The compiler turns those loops into SIMD, so the maths is written only once.

use std::array;

use multiversion::multiversion;
use sparkcast_protocol::{Row, UpdateKind};

use crate::fixed::{add, confine, round_shift, xyz};
use crate::pose::Pose;
use crate::update::{Actor, State, accelerate, constrain};
use crate::world::Aim;

pub(crate) const LANES: usize = 64;

#[derive(Clone, Copy)]
pub(crate) struct Columns<const N: usize>([[i32; LANES]; N]);

impl<const N: usize> Columns<N> {
    pub const ZERO: Columns<N> = Columns([[0; LANES]; N]);

    #[inline(always)]
    pub fn get(&self, lane: usize) -> [i32; N] {
        array::from_fn(|column| self.0[column][lane])
    }

    #[inline(always)]
    pub fn set(&mut self, lane: usize, numbers: [i32; N]) {
        self.0.iter_mut().zip(numbers).for_each(|(column, number)| column[lane] = number);
    }
}

/// One module, as each lane has it.
pub(crate) struct Actors<'a> {
    pub kind: UpdateKind,
    table: &'a [Row],
    numbers: Columns<4>,
    shapes: Columns<4>,
    aims: Columns<4>,
}

impl<'a> Actors<'a> {
    pub fn new(kind: UpdateKind, table: &'a [Row]) -> Actors<'a> {
        Actors { kind, table, numbers: Columns::ZERO, shapes: Columns::ZERO, aims: Columns::ZERO }
    }

    #[inline(always)]
    pub fn get(&self, lane: usize) -> Actor<'a> {
        let aim @ [.., coarseness] = self.aims.get(lane);
        let aim = Aim { offset: xyz(aim), coarseness: coarseness as u32 };
        let (numbers, shape) = (self.numbers.get(lane), self.shapes.get(lane));
        Actor { kind: self.kind, numbers, shape, aim, table: self.table }
    }

    pub fn set(&mut self, lane: usize, actor: Actor) {
        self.numbers.set(lane, actor.numbers);
        self.shapes.set(lane, actor.shape);
        self.aim(lane, actor.aim);
    }

    pub fn aim(&mut self, lane: usize, Aim { offset: [x, y, z], coarseness }: Aim) {
        self.aims.set(lane, [x, y, z, coarseness as i32]);
    }
}

pub(crate) struct Lanes {
    positions: Columns<3>,
    velocities: Columns<3>,
    moved: Columns<3>,
    /// The emitter's own count of the last tick.
    pub clocks: [u32; LANES],
    /// What befell each on it.
    pub events: [u32; LANES],
}

impl Lanes {
    pub const IDLE: Lanes = Lanes {
        positions: Columns::ZERO,
        velocities: Columns::ZERO,
        moved: Columns::ZERO,
        clocks: [0; LANES],
        events: [0; LANES],
    };

    #[inline(always)]
    pub fn get(&self, lane: usize) -> State {
        State { position: self.positions.get(lane), velocity: self.velocities.get(lane) }
    }

    #[inline(always)]
    pub fn set(&mut self, lane: usize, state: State) {
        self.positions.set(lane, state.position);
        self.velocities.set(lane, state.velocity);
    }
}

/// Runs `$body` for each lane, in a loop of its own for each of the kinds, and not for any other.
macro_rules! each_lane {
    ($actors:expr, $count:expr, $($kind:ident)|+, |$lane:ident, $actor:ident| $body:block) => {
        match $actors.kind {
            $(UpdateKind::$kind => for $lane in 0..$count {
                let $actor = &Actor { kind: UpdateKind::$kind, ..$actors.get($lane) };
                $body
            },)+
            _ => {}
        }
    };
}

/// One tick of the first `count` lanes. A local layer has a pose for each.
#[multiversion(targets("x86_64+avx2"))]
pub(crate) fn tick(
    lanes: &mut Lanes,
    count: usize,
    modules: &[Actors],
    poses: &[Pose],
    shift: u32,
) {
    let count = count.min(LANES);
    lanes.events = [0; LANES];
    lanes.clocks.iter_mut().for_each(|clock| *clock = clock.wrapping_add(1));
    for actors in modules {
        if actors.kind == UpdateKind::Gravity && !poses.is_empty() {
            for (lane, pose) in poses.iter().enumerate().take(count) {
                let velocity = accelerate(lanes.get(lane), &actors.get(lane), 0, Some(pose));
                lanes.velocities.set(lane, velocity);
            }
            continue;
        }
        each_lane!(
            actors,
            count,
            Gravity
                | SpeedOverLife
                | VelocityOverLife
                | RadiusOverLife
                | Drag
                | SpeedLimit
                | Vortex
                | Turbulence
                | AttractToEmitter
                | AttractToTarget
                | AttractToPoint
                | HomeOnEmitter
                | HomeOnTarget
                | HomeOnPoint,
            |lane, actor| {
                let velocity = accelerate(lanes.get(lane), actor, lanes.clocks[lane], None);
                lanes.velocities.set(lane, velocity);
            }
        );
    }
    for lane in 0..count {
        let moved = round_shift(lanes.velocities.get(lane), shift);
        lanes.positions.set(lane, confine(add(lanes.positions.get(lane), moved)));
        lanes.moved.set(lane, moved);
    }
    for actors in modules {
        each_lane!(
            actors,
            count,
            HomeOnEmitter | HomeOnTarget | HomeOnPoint | Plane | Ball | Block | Orbit,
            |lane, actor| {
                let (state, events) = constrain(lanes.get(lane), lanes.moved.get(lane), actor);
                lanes.set(lane, state);
                lanes.events[lane] |= events;
            }
        );
    }
}
