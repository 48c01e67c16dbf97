//! What drawing needs of a particle's path beyond its position and velocity, in one word. It never
//! reaches the motion or the checksum, and only [traced](sparkcast_protocol::Layer::is_traced)
//! layers keep it.
//!
//! The word is `low + WAYS × high`.
//!
//! | When | `low` | `high` |
//! |---|---|---|
//! | It turned sharply in the last tick, and has never rested | The way that it came in | [`BENT`] + how long since × [`LENGTHS`] + how far it came |
//! | Or else it is slow | The way that it last went | The ticks that it has rested |
//! | Or else | How long since it last turned | The same |

use crate::fixed::{
    ONE, Vector, bit_length, largest, magnitude, ratio, round_shift, scale, subtract,
};
use crate::sweep::Passage;
use crate::update::{COLLIDED, State};

/// A way is a point of a 243 by 243 map of an octahedron, counted from 1. Zero is no way.
pub(crate) const WAYS: u32 = 243 * 243 + 1;
/// More than the ticks of any life.
pub(crate) const BENT: u32 = 36_001;
pub(crate) const LENGTHS: u32 = 1024;
/// Times are in these parts of a tick.
pub(crate) const MOMENTS: u32 = 32;

/// Rounding decides the direction of a velocity this small, as drag brings it to a stop.
pub(crate) fn is_slow(velocity: Vector) -> bool {
    largest(velocity) < 1 << 13
}

pub(crate) fn way_of(v: Vector) -> u32 {
    let sizes = v.map(i32::unsigned_abs);
    let sum = sizes[0].wrapping_add(sizes[1]).wrapping_add(sizes[2]);
    let [x, y] = [0, 1].map(|i| ((ratio(sizes[i], sum) as u32 >> 15) * 121 + (1 << 14)) >> 15);
    let folded = if v[2] < 0 { [121 - y, 121 - x] } else { [x, y] };
    let [x, y] = [0, 1].map(|i| if v[i] < 0 { 121 - folded[i] } else { 121 + folded[i] });
    if sum == 0 { 0 } else { 1 + x * 243 + y }
}

/// A length as a float with 5 bits after its first.
fn length_code(length: u32) -> u32 {
    let exponent = bit_length(length | 32) - 6;
    exponent * 32 + (length >> exponent)
}

/// The ticks that a particle has lain still against a solid.
pub(crate) fn rested(trace: u32) -> u32 {
    if trace / WAYS < BENT { trace / WAYS } else { 0 }
}

/// The trace after a tick.
pub(crate) fn retrace(before: State, passage: &Passage, shift: u32) -> u32 {
    let (Passage { state: after, events, straight, .. }, rested) = (*passage, rested(before.trace));
    let (low, high) = (before.trace % WAYS, before.trace / WAYS);
    let moments = straight as u32 >> 25;
    if moments < MOMENTS && rested == 0 {
        let since = round_shift(scale(after.velocity, (moments << 25) as i32), shift);
        let came = subtract(subtract(after.position, since), before.position);
        let way = way_of(if largest(came) < 64 { before.velocity } else { came });
        return way + WAYS * (BENT + moments * LENGTHS + length_code(magnitude(came) as u32));
    }
    if is_slow(after.velocity) {
        let was_resting = before.velocity == [0; 3] && high > 0;
        let is_resting = after.velocity == [0; 3] && (events & COLLIDED != 0 || was_resting);
        let way = if is_slow(before.velocity) { low } else { way_of(before.velocity) };
        return way + WAYS * (rested + u32::from(is_resting)).min(BENT - 1);
    }
    let earlier = match high {
        BENT.. => (high - BENT) / LENGTHS,
        _ if is_slow(before.velocity) => 0,
        _ => low,
    };
    (if straight > ONE { (earlier + MOMENTS).min(WAYS - 1) } else { moments }) + WAYS * rested
}
