//! The modules that run each tick. Their numbers are `[x, y, z, amount]`, drawn once.

use sparkcast_protocol::{Row, UpdateKind};

use crate::fixed::{Vector, add, divide, outer, round_shift, scale, subtract, toward, xyz};
use crate::init::Launch;
use crate::world::Aim;

/// All of a particle that changes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct State {
    /// Relative to where the emitter was at the birth of the particle or its first ancestor.
    pub position: Vector,
    /// In units a tick.
    pub velocity: Vector,
}

/// The moving places that modules can follow.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Aims {
    pub emitter: Aim,
    pub goal: Aim,
}

/// The numbers of `speed_over_life`, which comes down to a constant acceleration.
pub(crate) fn speed_ramp(newborn: Launch, end_speed: i32, life: u32) -> Row {
    let [x, y, z] = divide(subtract(scale(newborn.heading, end_speed), newborn.velocity), life);
    [x, y, z, 0]
}

fn attract(state: State, aim: Aim, acceleration: i32) -> Vector {
    let offset = subtract(aim.offset, round_shift(state.position, aim.coarseness));
    add(state.velocity, toward(offset, acceleration))
}

fn limit_speed(velocity: Vector, limit: i32) -> Vector {
    // Both point the same way, so their largest axes compare as their lengths do.
    let largest = |v: Vector| v.map(i32::unsigned_abs).into_iter().max();
    let limited = toward(velocity, limit);
    if largest(limited) < largest(velocity) { limited } else { velocity }
}

/// The velocity after one module's tick.
pub(crate) fn accelerate(state: State, kind: UpdateKind, numbers: Row, aims: &Aims) -> Vector {
    let (vector, amount) = (xyz(numbers), numbers[3]);
    match kind {
        UpdateKind::Gravity | UpdateKind::SpeedOverLife => add(state.velocity, vector),
        // The amount is the fraction lost in a tick.
        UpdateKind::Drag => subtract(state.velocity, scale(state.velocity, amount)),
        UpdateKind::AttractToEmitter => attract(state, aims.emitter, amount),
        UpdateKind::AttractToTarget => attract(state, aims.goal, amount),
        UpdateKind::AttractToPoint => attract(state, Aim { offset: vector, coarseness: 0 }, amount),
        UpdateKind::SpeedLimit => limit_speed(state.velocity, amount),
        // The vector is the axis.
        UpdateKind::Vortex => add(state.velocity, toward(outer(vector, state.position), amount)),
        UpdateKind::Unknown => state.velocity,
    }
}
