//! Where a straight move first meets a plane, a ball or a box.
//!
//! Their drawn numbers are `[bounce, friction, the particle's radius]`. The third row holds the
//! normal, the radius or half of the size, and then the flags.
//!
//! Each shape comes down to the plane that touches it where the move comes in, and [`facet`] does
//! the rest.

use std::array;

use sparkcast_protocol::{Trait, UpdateKind, solid};

use crate::fixed::{
    ONE, Vector, add, bit_length, fine_unit, flatten, inner, largest, mul, portion, round_shift,
    scale, square_root, subtract, xyz,
};
use crate::update::{Actor, COLLIDED, KILLED, State};
use crate::world::Aim;

/// How far from a surface a particle stops, in the units of a [`Ray`]. It is more than rounding can
/// take, so that no particle is ever on the wrong side.
pub(crate) const SKIN: i32 = 4;

/// A move as a solid sees it: from its centre, and `coarseness` bits coarser than the layer.
#[derive(Clone, Copy)]
pub(crate) struct Ray {
    pub point: Vector,
    pub stride: Vector,
    /// The stride of a whole tick.
    pub pace: Vector,
    pub coarseness: u32,
    /// In the layer's own scale.
    pub velocity: Vector,
    /// How far that may be off, since the speed of a solid that moves is rounded.
    pub velocity_error: i32,
}

/// Where a move meets a solid.
#[derive(Clone, Copy)]
pub(crate) struct Hit {
    /// How much of the move comes before it. Over [`ONE`] for a miss.
    pub share: i32,
    pub normal: Vector,
    /// The speed into the surface.
    pub impact: i32,
    /// How far the particle must be put out, in the layer's scale.
    pub lift: i32,
    /// The radius that a hollow ball leaves it, `coarseness` bits coarser. Zero for other solids.
    pub bowl: i32,
    pub coarseness: u32,
    pub bounce: i32,
    pub friction: i32,
    pub events: u32,
    /// The velocity of the surface, and the highest speed that the particle can get from it.
    pub carry: Vector,
    pub limit: i32,
    /// The serial of the scene's solid, and its group. Both are 0 for one of the effect's own.
    pub solid: u32,
    pub group: i32,
}

pub(crate) const MISS: Hit = Hit {
    share: ONE + 1,
    normal: [0; 3],
    impact: 0,
    lift: 0,
    bowl: 0,
    coarseness: 0,
    bounce: 0,
    friction: 0,
    events: 0,
    carry: [0; 3],
    limit: 0,
    solid: 0,
    group: 0,
};

/// Of two at one moment the harder counts, and then the older, so that the order of the solids does not.
pub(crate) fn earlier(a: Hit, b: Hit) -> Hit {
    if (b.share, a.impact, b.solid) < (a.share, b.impact, a.solid) { b } else { a }
}

/// What befalls a particle that meets a solid with these flags.
pub(crate) fn events_of(flags: i32) -> u32 {
    let event = |flag, event| if flags & flag != 0 { event } else { 0 };
    event(solid::COLLIDES, COLLIDED) | event(solid::KILLS, KILLED)
}

/// The most speed into a surface that rounding leaves a particle which slides along it.
pub(crate) fn rounding_error(velocity: Vector) -> i32 {
    4 + (largest(velocity) >> 23) as i32
}

/// A position as seen from a place, and how many bits coarser than the layer's that is. Two more
/// than the aim's leave room for its length.
pub(crate) fn seen_from(position: Vector, aim: Aim) -> (Vector, u32) {
    let coarseness = aim.coarseness + 2;
    (subtract(round_shift(position, coarseness), round_shift(aim.offset, 2)), coarseness)
}

/// The point of a plane that is nearest the origin. It fits a finer scale than a far one does.
pub(crate) fn foot_of(aim: Aim, normal: Vector) -> Aim {
    let height = inner(normal, aim.offset);
    let spare = aim.coarseness.min(30 - bit_length(height.unsigned_abs()).min(30));
    Aim { offset: scale(normal, height << spare), coarseness: aim.coarseness - spare }
}

/// Meets a plane that the move starts `gap` in front of.
pub(crate) fn facet(ray: &Ray, normal: Vector, gap: i32) -> Hit {
    let impact = inner(normal, ray.velocity).wrapping_neg();
    let end = gap.wrapping_add(inner(normal, ray.stride));
    let is_closing = impact > rounding_error(ray.velocity) + ray.velocity_error;
    // One that is born just inside, and is on its way out, has met nothing.
    let is_hit = match gap {
        ..0 => gap.wrapping_add(inner(normal, ray.pace)) < 0,
        _ => end < gap.min(SKIN / 2) || is_closing && gap.min(end) <= SKIN,
    };
    if !is_hit {
        return MISS;
    }
    let (room, approach) = (gap.wrapping_sub(SKIN), gap.wrapping_sub(end));
    let share = if room > 0 { portion(room as u32, approach as u32) } else { 0 };
    // One that rests is left a unit of play, or rounding would move it for ever.
    let lift = if room < -i32::from(is_closing) {
        room.wrapping_neg().min(ONE >> ray.coarseness)
    } else {
        0
    };
    Hit { share, normal, impact, lift: lift << ray.coarseness, ..MISS }
}

/// `side` is 1 for a solid ball, and -1 for a hollow one.
fn ball(ray: &Ray, radius: i32, side: i32) -> Hit {
    let Ray { point, stride, velocity, .. } = *ray;
    let reach = |axis: usize| point[axis].wrapping_abs().wrapping_sub(stride[axis].wrapping_abs());
    if side > 0 && (0..3).any(|axis| reach(axis) > radius.wrapping_add(SKIN)) {
        return MISS;
    }
    let tangent = |at: Vector| {
        let outward = if at == [0; 3] { [0, ONE, 0] } else { fine_unit(at) };
        let gap = inner(outward, point).wrapping_sub(radius);
        (outward.map(|axis| axis.wrapping_mul(side)), gap.wrapping_mul(side))
    };
    let (mut normal, mut gap) = tangent(point);
    // A move along the inside of a ball still leaves it.
    let is_touching =
        gap <= SKIN && (side > 0 || inner(normal, velocity) < -rounding_error(velocity));
    if gap >= 0 && !is_touching && stride != [0; 3] {
        let heading = fine_unit(stride);
        let closest = flatten(point, heading);
        let miss = inner(fine_unit(closest), closest);
        let sine = portion(miss as u32, radius as u32);
        let half_chord = mul(radius, square_root(ONE - mul(sine, sine)));
        (normal, gap) = tangent(subtract(closest, scale(heading, half_chord.wrapping_mul(side))));
        if gap < 0 || side > 0 && miss > radius.wrapping_add(SKIN / 2) {
            return MISS;
        }
    }
    let bowl = if side < 0 { radius.wrapping_sub(SKIN).max(0) } else { 0 };
    Hit { bowl, ..facet(ray, normal, gap) }
}

fn along(axis: usize, is_negative: bool) -> Vector {
    array::from_fn(|it| {
        if it != axis {
            0
        } else if is_negative {
            -ONE
        } else {
            ONE
        }
    })
}

/// A move comes into a box by the face whose plane it crosses last.
fn block(ray: &Ray, size: Vector) -> Hit {
    let Ray { point, stride, .. } = *ray;
    let gaps = subtract(point.map(i32::wrapping_abs), size);
    let [x, y, z] = array::from_fn(|i| {
        let approach = if point[i] < 0 { stride[i] } else { stride[i].wrapping_neg() };
        if gaps[i] < 0 { gaps[i] } else { portion(gaps[i] as u32, approach.max(0) as u32) }
    });
    let axis = if x >= y.max(z) { 0 } else { 1 + usize::from(z > y) };
    let hit = facet(ray, along(axis, point[axis] < 0), gaps[axis]);
    let is_over_face = |share: i32| {
        let at = add(point, scale(stride, share.clamp(0, ONE)));
        (0..3).all(|i| i == axis || at[i].wrapping_abs().wrapping_sub(size[i]) <= SKIN / 2)
    };
    // It can be beside the face where it comes to the skin, or where it would cross the plane.
    if is_over_face(hit.share) || is_over_face(x.max(y).max(z)) { hit } else { MISS }
}

/// Of a hollow box's two walls across an axis, the one that the move ends nearer to.
fn wall(ray: &Ray, size: Vector, axis: usize) -> Hit {
    let normal = along(axis, ray.point[axis].wrapping_add(ray.stride[axis]) >= 0);
    facet(ray, normal, size[axis].wrapping_add(inner(normal, ray.point)))
}

/// Where a move meets a module, if that is a solid or has a `kill_radius`.
pub(crate) fn meet(state: State, moved: Vector, actor: &Actor, shift: u32) -> Hit {
    use UpdateKind::*;
    let Actor { kind, numbers: [bounce, friction, particle_radius, _], shape, aim, .. } = *actor;
    let is_homing = kind.is(Trait::Homing) && shape[2] > 0;
    if !is_homing && !kind.is(Trait::Solid) {
        return MISS;
    }
    let ((point, coarseness), velocity) = (seen_from(state.position, aim), state.velocity);
    let stride = subtract(seen_from(add(state.position, moved), aim).0, point);
    let ray = Ray { point, stride, pace: [0; 3], coarseness, velocity, velocity_error: 0 };
    let size = round_shift(xyz(shape), coarseness);
    if is_homing {
        return Hit { events: KILLED, ..ball(&ray, size[2].max(SKIN), 1) };
    }
    let ray = &Ray { pace: round_shift(velocity, (shift + coarseness).min(31)), ..ray };
    let side = if shape[3] & solid::HOLLOW != 0 { -1 } else { 1 };
    // Rounding takes more from the gap to a slanted surface.
    let is_slanted = kind != Block && largest(xyz(shape)) != ONE as u32;
    let margin = round_shift([particle_radius; 3], coarseness)[0] + 2 * i32::from(is_slanted);
    // Even a solid with no thickness has two sides. A flat box is endless at any coarseness.
    let size: Vector = array::from_fn(|i| match shape[i] {
        i32::MAX => ONE,
        _ => size[i].wrapping_add(margin.wrapping_mul(side)).max(SKIN),
    });
    let hit = match kind {
        Plane => {
            let normal = xyz(shape).map(|axis| axis.wrapping_mul(side));
            facet(ray, normal, inner(normal, point).wrapping_sub(margin))
        }
        Ball => ball(ray, size[0], side),
        _ if side > 0 => block(ray, size),
        _ => (0..3).map(|axis| wall(ray, size, axis)).fold(MISS, earlier),
    };
    Hit { coarseness, bounce, friction, events: events_of(shape[3]), ..hit }
}
