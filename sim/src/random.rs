//! All randomness: a hash of who is asking and what for.

use std::array;

use sparkcast_protocol::{Row, Span};

use crate::fixed::mul_high;

/// The streams that a particle's key is hashed with, so that no two draws are related.
pub(crate) mod stream {
    pub const LIFE: u32 = 0;
    pub const INHERIT: u32 = 1;
    pub const CHILD_COUNT: u32 = 2;
    pub const PHASE: u32 = 3;
    pub const FIRST_LIFE: u32 = 4;
    pub const ROTATION: u32 = 5;
    pub const SPIN: u32 = 6;
    pub const THINNING: u32 = 7;
    /// Three streams from here, and likewise from `ALPHA`, `BRIGHTNESS` and `TURNING`.
    pub const SIZE: u32 = 8;
    pub const COLOR: u32 = 11;
    pub const PALETTE: u32 = 12;
    pub const ALPHA: u32 = 13;
    pub const BRIGHTNESS: u32 = 16;
    pub const TURNING: u32 = 19;
    pub const FRAME: u32 = 22;
    /// Four streams from here.
    pub const TUMBLE: u32 = 23;
    pub const TETHER: u32 = 27;
    /// Two streams for each of two axes from here.
    pub const TILT: u32 = 28;
    pub const SUBSET: u32 = 32;
    pub const AUDIT: u32 = 33;
    /// Eight streams from here.
    pub const VARIANCE: u32 = 40;
    /// Three streams from here, and then the part of the noise.
    pub const DISSOLVE: u32 = 48;
    /// [`PER_MODULE`] streams for each init module from here.
    pub const INIT: u32 = 256;
    /// [`PER_MODULE`] streams for each update module from here.
    pub const UPDATE: u32 = 512;
    /// One stream for each trigger from here.
    pub const CHILDREN: u32 = 1024;
    pub const PER_MODULE: u32 = 16;
}

/// A bijection in which every input bit flips about half of the output's. The constants are those
/// of the `lowbias32` function from Chris Wellons's hash prospector.
fn scramble(mut x: u32) -> u32 {
    x = (x ^ (x >> 16)).wrapping_mul(0x7feb_352d);
    x = (x ^ (x >> 15)).wrapping_mul(0x846c_a68b);
    x ^ (x >> 16)
}

/// The `n`th random word of a key. Different `n` give different words.
pub fn hash(key: u32, n: u32) -> u32 {
    scramble(key ^ scramble(n.wrapping_add(0x9e37_79b9)))
}

/// A key like `key` whose remainder by `places` is that of `turn`. Evenly spaced modules find a
/// particle's place in its key, so a slot need not store one.
pub(crate) fn spaced(key: u32, turn: u32, places: u32) -> u32 {
    (key >> 1).checked_div(places).map_or(key, |rounds| rounds * places + turn % places)
}

/// Whether a birth is kept where `share` 65,536ths of them are.
pub(crate) fn survives(key: u32, share: i32) -> bool {
    share >= 1 << 16 || ((hash(key, stream::THINNING) >> 16) as i32) < share
}

/// Whether a key is among those that are left after this many halvings.
pub fn is_in_subset(key: u32, halvings: u32) -> bool {
    halvings == 0 || hash(key, stream::SUBSET).leading_zeros() >= halvings
}

/// A uniform whole number in a span.
pub fn draw_whole(span: Span, random: u32) -> u32 {
    span.low() + mul_high(span.high() - span.low() + 1, random)
}

/// A uniform fixed-point number from `low` up to `high`.
pub(crate) fn draw(low: i32, high: i32, random: u32) -> i32 {
    low.wrapping_add_unsigned(mul_high(high.wrapping_sub(low) as u32, random))
}

/// A module's four numbers, drawn from the four streams that start at `first`.
pub(crate) fn draw_row(low: Row, high: Row, key: u32, first: u32) -> Row {
    array::from_fn(|i| draw(low[i], high[i], hash(key, first + i as u32)))
}

/// A uniform factor between -1 and 1, with 30 fractional bits.
pub(crate) fn draw_signed(random: u32) -> i32 {
    (random as i32 >> 1) | 1
}

/// How far along the line to the target a root particle is, in 65,536ths. A single place is the target.
pub(crate) fn way_along(key: u32, places: u32) -> u32 {
    match places {
        0 => hash(key, stream::TETHER) >> 16,
        1 => 1 << 16,
        _ => ((key % places) << 16) / (places - 1),
    }
}
