//! Planes, balls and boxes, which act after a particle has moved.
//!
//! Their drawn numbers are `[bounce, friction]`. The third row holds the normal, the radius or
//! half of the size, and then the flags.

use std::array;

use sparkcast_protocol::{Row, UpdateKind, solid};

use crate::fixed::{
    ONE, Vector, add, confine, inner, mul, round_shift, scale, shorten, subtract, unit, xyz,
};
use crate::update::{COLLIDED, KILLED, State};
use crate::world::Aim;

/// A position as seen from a place, and how many bits coarser than the layer's that is. Two more
/// than the aim's leave room for its length.
pub(crate) fn seen_from(position: Vector, aim: Aim) -> (Vector, u32) {
    let coarseness = aim.coarseness + 2;
    (subtract(round_shift(position, coarseness), round_shift(aim.offset, 2)), coarseness)
}

/// The way out of a shape, and how far that is. Outside it the depth is negative.
fn contact(kind: UpdateKind, shape: Vector, point: Vector, coarseness: u32) -> (Vector, i32) {
    let size = round_shift(shape, coarseness);
    match kind {
        UpdateKind::Plane => (shape, inner(shape, point).wrapping_neg()),
        UpdateKind::Ball => {
            let normal = if point == [0; 3] { [0, ONE, 0] } else { unit(point) };
            (normal, size[0].wrapping_sub(inner(normal, point)))
        }
        _ => {
            let [x, y, z] = subtract(size, point.map(i32::wrapping_abs));
            let nearest = if x <= y.min(z) { 0 } else { 1 + usize::from(z < y) };
            let side = if point[nearest] < 0 { -ONE } else { ONE };
            (array::from_fn(|axis| if axis == nearest { side } else { 0 }), x.min(y).min(z))
        }
    }
}

/// Friction takes from the sliding in proportion to the impact, whatever the tick's length.
fn rebound(velocity: Vector, normal: Vector, [bounce, friction, ..]: Row) -> Vector {
    let impact = inner(normal, velocity).wrapping_neg().max(0);
    let (across, returned) = (add(velocity, scale(normal, impact)), mul(impact, bounce));
    let grip = mul(impact, friction).wrapping_add(mul(returned, friction));
    add(subtract(across, shorten(across, grip)), scale(normal, returned))
}

/// The state after meeting a solid at `center`, and what befell the particle.
pub(crate) fn meet(
    state: State,
    kind: UpdateKind,
    numbers: Row,
    shape: Row,
    center: Aim,
) -> (State, u32) {
    let has = |flag: i32| shape[3] & flag != 0;
    let (point, coarseness) = seen_from(state.position, center);
    let (mut normal, mut depth) = contact(kind, xyz(shape), point, coarseness);
    if has(solid::HOLLOW) {
        (normal, depth) = (normal.map(i32::wrapping_neg), depth.wrapping_neg());
    }
    let killed = if has(solid::KILLS) { KILLED } else { 0 };
    if depth <= 0 {
        return (state, 0);
    } else if !has(solid::COLLIDES) {
        return (state, killed);
    }
    let mut push = scale(normal, depth);
    if kind == UpdateKind::Block && has(solid::HOLLOW) {
        // In a corner it is through more than one wall.
        let size = round_shift(xyz(shape), coarseness);
        let inside = array::from_fn(|i| point[i].min(size[i]).max(size[i].wrapping_neg()));
        push = subtract(inside, point);
    }
    let most = ONE >> coarseness;
    let position =
        confine(add(state.position, push.map(|axis| axis.clamp(-most, most) << coarseness)));
    (State { position, velocity: rebound(state.velocity, normal, numbers) }, COLLIDED | killed)
}
