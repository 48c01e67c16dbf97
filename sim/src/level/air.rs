//! What the wind and the forces do to a velocity.

use sparkcast_protocol::{Form, Position, UpdateKind};

use super::{Site, coarse, leaves, suits};
use crate::fixed::{
    ONE, Vector, add, largest, magnitude, mul, outer, ratio, round_shift, scale, shorten, subtract,
    toward, xyz,
};
use crate::pose::{Frame, rotate};
use crate::update::{Actor, State};
use crate::world::{aim_at, capped};

/// The velocity after a tick of `wind` or `forces`.
pub(crate) fn stirred(
    State { position, velocity, .. }: State,
    actor: &Actor,
    site: &Site,
) -> Vector {
    let (amount, limit) = (actor.numbers[3], actor.shape[0]);
    let change = match actor.kind {
        UpdateKind::Wind => subtract(wind(site, limit), velocity),
        _ => pushes(site.frame.locate(position, site.bits), actor, site),
    };
    shorten(add(velocity, scale(change, amount)), limit)
}

fn wind(site: &Site, limit: i32) -> Vector {
    let ([row, first, ..], frame) =
        (site.fetch(1), Frame { origin: Position::default(), ..*site.frame });
    capped(
        frame.sight(site.position(row + 2 * site.tick.max(first)), site.bits + site.shift),
        limit,
    )
}

/// What the forces add to a velocity at a place.
fn pushes(here: Position, actor: &Actor, site: &Site) -> Vector {
    let ([.., start, end], aabb) = (site.fetch(0), [coarse(here); 2]);
    // The fine sum may wrap, and the rough one tells. Neither depends on the order.
    let (mut fine, mut rough) = ([0; 3], [0; 3]);
    for prop in leaves(&site.level.rows, [start, end], aabb) {
        if let Some(sample) =
            site.sample_of(prop, aabb).filter(|_| suits(actor, site.fetch(prop + 1)[2]) > 0)
        {
            let push = push(here, prop, sample, site);
            (fine, rough) = (add(fine, push), add(rough, round_shift(push, 12)));
        }
    }
    if largest(rough) < 1 << 17 { fine } else { toward(rough, ONE >> 1) }
}

fn push(here: Position, prop: i32, sample: i32, site: &Site) -> Vector {
    let [[kind, bits, _, radius], axis, [amount, amount_bits, ..]] =
        [2, 3, 4].map(|it| site.fetch(prop + it));
    let inward = aim_at(site.position(sample + 2), here, bits as u32 & 31).offset;
    let distance = magnitude(inward);
    if distance >= radius {
        return [0; 3];
    }
    let share = if axis[3] == 0 { ONE } else { ONE - ratio(distance as u32, radius as u32) };
    let pose = &site.frame.pose;
    let spare =
        amount_bits.wrapping_add(pose.exponent).wrapping_sub((site.bits + site.shift) as i32);
    // An amount has 30 bits, so with none to spare it is already more than any layer's highest speed.
    let size =
        mul(mul(round_shift([amount; 3], spare.clamp(0, 31) as u32)[0], pose.reciprocal), share);
    toward(
        if kind == Form::VORTEX {
            outer(inward, rotate(&site.turn(sample), xyz(axis)))
        } else {
            inward
        },
        size,
    )
}
