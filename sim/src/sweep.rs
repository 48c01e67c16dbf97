//! Follows one tick's move through its contacts with solids.

use crate::fixed::{
    ONE, Vector, add, confine, fine_unit, flatten, inner, largest, magnitude, mul, outer, portion,
    round_shift, scale, shorten, subtract,
};
use crate::solids::{Hit, MISS, rounding_error};
use crate::update::{COLLIDED, KILLED, State};

/// The most straight pieces in a tick's path. After that many contacts it waits for the next tick.
pub const MAX_LEGS: u32 = 8;

/// A tick's move, before any solid.
pub(crate) struct Move {
    pub moved: Vector,
    /// What the tick's forces have added to the velocity.
    pub push: Vector,
    /// When in the tick it starts and ends.
    pub span: [i32; 2],
    /// How many more fractional bits a velocity has than a position.
    pub shift: u32,
    /// Whether it is among the scene's solids, which may come to a particle that rests.
    pub is_exposed: bool,
}

/// How a move ended.
#[derive(Clone, Copy)]
pub(crate) struct Passage {
    pub state: State,
    pub events: u32,
    /// How long before its end the path last turned sharply. Over [`ONE`] if it did not.
    pub straight: i32,
    /// Its last contact.
    pub touch: Touch,
}

/// How a particle met a solid, in its frame.
#[derive(Clone, Copy, Default)]
pub(crate) struct Touch {
    pub normal: Vector,
    /// As it came in.
    pub velocity: Vector,
    /// See [`Hit::solid`].
    pub solid: u32,
}

impl Passage {
    pub fn clear(state: State) -> Passage {
        Passage { state, events: 0, straight: ONE + 1, touch: Touch::default() }
    }
}

/// The speed at which a particle leaves a solid that forces `press` it against, at a time in a tick.
///
/// A velocity is that of the middle of its tick. Allowing for that keeps the energy of a bounce, and
/// leaves nothing of a contact that the forces alone have made.
fn recoil(hit: &Hit, press: i32, time: i32) -> i32 {
    let speed =
        mul(hit.impact, hit.bounce).wrapping_add(mul(mul(press, hit.bounce), time - (ONE - time)));
    if speed > (press.max(0) >> 1) + rounding_error([hit.impact; 3]) { speed } else { 0 }
}

/// Friction takes from the sliding in proportion to the impact, whatever the tick's length.
fn rebound(velocity: Vector, hit: &Hit, recoil: i32) -> Vector {
    let across = add(velocity, scale(hit.normal, hit.impact));
    let grip = mul(hit.impact, hit.friction).wrapping_add(mul(recoil, hit.friction));
    let kept = ONE - portion(grip as u32, magnitude(across) as u32);
    add(scale(across, kept), scale(hit.normal, recoil))
}

/// Whether a particle that lies against one surface, and has met another, is held between the two.
fn is_wedged(velocity: Vector, push: Vector, held: Vector, normal: Vector) -> bool {
    let next = inner(held, velocity).wrapping_add(inner(held, flatten(push, normal)));
    next < -rounding_error(velocity) && largest(outer(held, normal)) > 1 << 21
}

/// Bends a move from the wall of a hollow ball so that it ends inside.
fn around_bowl(moved: Vector, hit: &Hit) -> Vector {
    let end = subtract(round_shift(moved, hit.coarseness), scale(hit.normal, hit.bowl));
    let outward = fine_unit(end);
    let excess = inner(outward, end).wrapping_sub(hit.bowl).max(0);
    subtract(moved, scale(outward, excess.wrapping_shl(hit.coarseness)))
}

/// Ends at the end of the move, or at a contact that kills or is `awaited`. `first_hit` is also told when the
/// rest of the move starts and ends.
pub(crate) fn sweep(
    start: State,
    Move { mut moved, push, span: [mut time, end], shift, is_exposed }: Move,
    awaited: u32,
    first_hit: impl Fn(State, Vector, [i32; 2]) -> Hit,
) -> Passage {
    let mut passage = Passage::clear(start);
    // The normal of the surface that it lies against, and whether it lies against two.
    let (mut held, mut is_in_groove) = ([0; 3], false);
    // The velocity of the last moving solid that it has met.
    let mut ride = [0; 3];
    for leg in 1..=MAX_LEGS {
        let State { position, velocity, .. } = &mut passage.state;
        // If it waited for the next tick, that solid would pass through it.
        let is_riding = leg == MAX_LEGS && ride != [0; 3];
        if is_riding {
            moved = subtract(
                confine(add(*position, round_shift(scale(ride, end - time), shift))),
                *position,
            );
        }
        let hit = first_hit(
            State { position: *position, velocity: *velocity, ..start },
            moved,
            [time, end],
        );
        let hit = if is_riding && hit.carry != [0; 3] { MISS } else { hit };
        *position = add(*position, scale(moved, hit.share.min(ONE)));
        if hit.share > ONE {
            break;
        }
        time += mul(end - time, hit.share);
        passage.events |= hit.events;
        if hit.events & COLLIDED == 0 {
            break;
        }
        passage.touch = Touch { normal: hit.normal, velocity: *velocity, solid: hit.solid };
        *velocity = subtract(*velocity, hit.carry);
        let hit = &Hit { impact: hit.impact.max(0), ..hit };
        let press = inner(hit.normal, flatten(push, held)).wrapping_neg();
        let press = press.min(hit.impact).max(-hit.impact);
        if hit.impact >> 1 > press.max(0).wrapping_add(rounding_error(*velocity)) {
            passage.straight = end - time;
        }
        let recoil = recoil(hit, press, time);
        *position = confine(add(*position, scale(hit.normal, hit.lift)));
        *velocity = rebound(*velocity, hit, recoil);
        if is_in_groove && largest(*velocity) >> 1 <= largest(push) {
            *velocity = [0; 3];
        } else if recoil == 0 && is_wedged(*velocity, push, held, hit.normal) {
            let groove = fine_unit(outer(held, hit.normal));
            (*velocity, is_in_groove) = (scale(groove, inner(groove, *velocity)), true);
        }
        if hit.carry != [0; 3] {
            (*velocity, ride) = (shorten(add(*velocity, hit.carry), hit.limit), hit.carry);
        }
        held = if recoil == 0 { hit.normal } else { [0; 3] };
        let is_at_rest = *velocity == [0; 3] && hit.lift == 0 && !is_exposed;
        if passage.events & (awaited | KILLED) != 0 || is_at_rest {
            break;
        }
        moved = round_shift(scale(*velocity, end - time), shift);
        if hit.bowl > 0 && recoil as u32 <= largest(*velocity) >> 2 {
            moved = around_bowl(moved, hit);
        }
        moved = subtract(confine(add(*position, moved)), *position);
    }
    passage
}
