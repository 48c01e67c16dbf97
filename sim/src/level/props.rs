//! Finds the scene's solids near a move, and brings the move into the frame of each.

use sparkcast_protocol::{Form, Position, UpdateKind};

use super::convex::blocks;
use super::ground::ground;
use super::{SAMPLE_ROWS, Site, coarse, leaves, suits};
use crate::fixed::{ONE, Vector, add, confine, inner, mul, round_shift, scale, subtract, xyz};
use crate::pose::{rotate, unrotate};
use crate::solids::{Hit, MISS, Ray, earlier, events_of, facet};
use crate::update::{Actor, State};
use crate::world::{Aim, aim_at, capped};

/// More than the margins of [`convex`](super::convex), in a layer's units.
const SLACK: i32 = 256;

/// Where a move first meets the scene's solids. It is made between two times in its tick.
pub(crate) fn meet_level<'a>(
    (state, moved, times): (State, Vector, [i32; 2]),
    actors: impl Iterator<Item = Actor<'a>> + Clone,
    site: &Site,
) -> Hit {
    let actors = actors.filter(|it| it.kind == UpdateKind::SceneSolids);
    let Some(radius) = actors.clone().map(|it| it.numbers[2]).max() else { return MISS };
    let (start, end, pad) =
        (state.position, add(state.position, moved), radius.wrapping_add(SLACK));
    let corners = [
        [0, 1, 2].map(|axis| start[axis].min(end[axis]).wrapping_sub(pad)),
        [0, 1, 2].map(|axis| start[axis].max(end[axis]).wrapping_add(pad)),
    ];
    let aabb = corners.map(|it| coarse(site.frame.locate(confine(it), site.bits)));
    let ([first, last, ..], mut hit) = (site.fetch(0), MISS);
    for prop in leaves(&site.level.rows, [first, last], aabb) {
        let group = site.fetch(prop + 1)[2];
        let better = |best: Actor<'a>, it: Actor<'a>| {
            if suits(&it, group) > suits(&best, group) { it } else { best }
        };
        let actor = actors.clone().reduce(better).filter(|it| suits(it, group) > 0);
        if let Some((actor, sample)) = actor.zip(site.sample_of(prop, aabb)) {
            hit = earlier(
                hit,
                Hit { group, ..meet_prop((state, moved, times), &actor, [prop, sample], site) },
            );
        }
    }
    hit
}

fn meet_prop(
    (state, moved, [time, end]): (State, Vector, [i32; 2]),
    actor: &Actor,
    [prop, sample]: [i32; 2],
    site: &Site,
) -> Hit {
    let ([kind, form_bits, count, rounding], pose) = (site.fetch(prop + 2), &site.frame.pose);
    let (here, turn) = (site.frame.locate(state.position, site.bits), site.turn(sample));
    // It is turned with two more bits than the ray keeps. That has the coarser of the layer's and the solid's.
    let layer_bits = site.bits as i32 - pose.exponent;
    let wanted = (layer_bits - 1).min((form_bits & 31) + 2).max(2) as u32;
    let aim = aim_at(here, site.position(sample + 2), wanted);
    let bits = wanted - aim.coarseness;
    let coarseness = (layer_bits + 2 - bits as i32).clamp(3, 29) as u32;
    let point = round_shift(unrotate(&turn, aim.offset), 2);

    let drift = drift(here, point, (sample, bits), site);
    let swept = scale(rotate(&turn, drift), pose.reciprocal);
    let carry = capped(
        Aim { offset: swept, coarseness: (coarseness + site.shift).min(31) },
        actor.shape[0],
    );
    let halved = |v: Vector| scale(round_shift(v, 1), pose.mantissa);
    let velocity = unrotate(&turn, subtract(state.velocity, carry));
    let stride = round_shift(unrotate(&turn, halved(moved)), coarseness - 1);
    let ray = &Ray {
        point: add(point, scale(drift, ONE - time)),
        stride: subtract(stride, scale(drift, end - time)),
        pace: round_shift(halved(velocity), (site.shift + coarseness - 1).min(31)),
        coarseness,
        velocity,
        velocity_error: i32::from(drift != [0; 3]) << (coarseness + site.shift + 2).min(28),
    };

    let shrink = (form_bits + 2 - bits as i32).clamp(0, 31) as u32;
    let own = round_shift(halved([actor.numbers[2]; 3]), coarseness - 1)[0];
    let radius = own.wrapping_add(round_shift([rounding; 3], shrink)[0]);
    let first = xyz(site.fetch(prop + 3));
    let hit = match kind {
        Form::PLANE => {
            facet(ray, first, inner(first, ray.point).wrapping_sub(radius).wrapping_sub(2))
        }
        Form::BLOCKS => blocks(ray, (prop + 3, count), (shrink, radius), site),
        _ => {
            let corner = round_shift(xyz(site.fetch(prop + 4)), shrink);
            let start = site.fetch(prop + 1)[3];
            let collider = site.level.colliders.iter().find(|it| it.0 == start);
            let ray = &Ray { point: subtract(ray.point, corner), ..*ray };
            collider.map_or(MISS, |it| ground(ray, &it.1.rows, first, (shrink, radius)))
        }
    };
    if hit.share > ONE {
        return MISS;
    }
    let ([bounce, friction, ..], [limit, .., flags]) = (actor.numbers, actor.shape);
    let (normal, lift) = (rotate(&turn, hit.normal), mul(hit.lift, pose.reciprocal));
    let solid = site.fetch(prop)[3] as u32;
    Hit { normal, lift, bounce, friction, events: events_of(flags), carry, limit, solid, ..hit }
}

/// How far the solid's point at a place has glided in this tick, in its own axes.
fn drift(here: Position, point: Vector, (sample, bits): (i32, u32), site: &Site) -> Vector {
    if site.is_frozen || site.fetch(sample)[3] == 0 {
        return [0; 3];
    }
    let before = sample - SAMPLE_ROWS;
    match aim_at(here, site.position(before + 2), bits) {
        Aim { offset, coarseness: 0 } => {
            subtract(round_shift(unrotate(&site.turn(before), offset), 2), point)
        }
        _ => [0; 3],
    }
}
