//! World positions: 64 bits here, two words in the shaders.

use std::array;
use std::ops::RangeInclusive;

use sparkcast_protocol::{Position, Row, Tick, Track};

use crate::fixed::{Vector, bit_length, largest, toward};

const FRACTION_BITS: u32 = Position::FRACTION_BITS;

/// Where a track is on one tick.
#[derive(Clone, Copy, Debug)]
pub struct Sample {
    /// The place.
    pub position: Position,
    /// Whether it came without passing through the places between.
    pub jumped: bool,
}

/// A track worked out for each tick on which it moves, so that a particle finds its place with
/// no search and no division. Before the first sample and after the last it rests.
#[derive(Clone, Debug)]
pub struct Samples<T = Sample> {
    /// The first sample's tick.
    pub first: Tick,
    /// One a tick, and never none.
    pub samples: Vec<T>,
}

/// Those of `ticks` that need a sample each, for what rests outside `motion`. There is always one.
pub fn sampled_ticks(
    motion: Option<RangeInclusive<Tick>>,
    ticks: RangeInclusive<Tick>,
) -> RangeInclusive<Tick> {
    let (start, end) = ticks.into_inner();
    let (first, last) = motion.map_or((end, end), RangeInclusive::into_inner);
    let first = first.min(end).max(start);
    first..=last.min(end).max(first)
}

impl<T: Copy> Samples<T> {
    /// Samples that are right for all of `ticks`, of what rests outside `motion`.
    pub(crate) fn over(
        motion: Option<RangeInclusive<Tick>>,
        ticks: RangeInclusive<Tick>,
        sample: impl Fn(Tick) -> T,
    ) -> Samples<T> {
        let (first, last) = sampled_ticks(motion, ticks).into_inner();
        Samples { first, samples: (first.0..=last.0).map(Tick).map(sample).collect() }
    }

    pub(crate) fn sample_at(&self, tick: Tick) -> T {
        self.samples[(tick - self.first).clamp(0, self.samples.len() as i64 - 1) as usize]
    }

    /// The last tick, from `tick` on, with the same sample.
    pub(crate) fn rests_until(&self, tick: Tick) -> Tick {
        let last = self.first + (self.samples.len() as i64 - 1);
        if tick >= last || last == self.first { Tick::NEVER } else { tick.max(self.first) }
    }
}

impl Samples {
    /// Samples that are right for all of `ticks`.
    pub fn of(track: &Track, ticks: RangeInclusive<Tick>) -> Samples {
        let sample = |tick| Sample { position: track.at(tick), jumped: track.jumps_at(tick) };
        Samples::over(track.motion(), ticks, sample)
    }

    /// Of what never moves.
    pub fn still(position: Position) -> Samples {
        Samples { first: Tick::DAWN, samples: vec![Sample { position, jumped: false }] }
    }

    /// Where the track was `phase` 256ths of a tick before `tick`.
    pub(crate) fn birthplace(&self, tick: Tick, phase: u8) -> Position {
        let now = self.sample_at(tick);
        if now.jumped {
            return now.position;
        }
        let before = self.sample_at(tick - 1).position;
        Position(array::from_fn(|axis| {
            let stride = before.0[axis].wrapping_sub(now.position.0[axis]);
            now.position.0[axis].wrapping_add(stride.wrapping_mul(phase.into()) >> 8)
        }))
    }
}

/// The inverse of [`Position::rows`].
pub(crate) fn position_from_rows(whole: Row, fraction: Row) -> Position {
    Position([0, 1, 2].map(|i| (i64::from(whole[i]) << FRACTION_BITS) + i64::from(fraction[i])))
}

/// The place that is `share` 65,536ths of the way from one to another.
pub(crate) fn between(start: Position, end: Position, share: u32) -> Position {
    Position(array::from_fn(|axis| {
        let way = i128::from(end.0[axis].wrapping_sub(start.0[axis]));
        start.0[axis].wrapping_add(((way * i128::from(share)) >> 16) as i64)
    }))
}

/// The world position of an offset with `bits` fractional bits.
pub(crate) fn displace(origin: Position, offset: Vector, bits: u32) -> Position {
    Position(array::from_fn(|axis| {
        origin.0[axis].wrapping_add((i64::from(offset[axis]) << FRACTION_BITS) >> bits)
    }))
}

/// A place as a particle sees it: its offset from the particle's origin in the layer's scale,
/// shifted right by `coarseness` bits where it is too far away to fit.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Aim {
    pub offset: Vector,
    pub coarseness: u32,
}

/// An aim's offset in the layer's own scale, or the vector of length `limit` along it if that is shorter.
pub(crate) fn capped(Aim { offset, coarseness }: Aim, limit: i32) -> Vector {
    let limited = toward(offset, limit);
    let fits = largest(offset) <= largest(limited) >> coarseness;
    if fits { offset.map(|axis| axis << coarseness) } else { limited }
}

pub(crate) fn aim_at(place: Position, origin: Position, bits: u32) -> Aim {
    let offset: [i64; 3] = array::from_fn(|axis| place.0[axis].wrapping_sub(origin.0[axis]));
    let sizes = offset.map(|axis| ((axis ^ (axis >> 63)) >> FRACTION_BITS) as u32);
    let kept = bits.min(30 - bit_length(sizes[0] | sizes[1] | sizes[2]).min(30));
    Aim {
        offset: offset.map(|axis| ((axis << kept) >> FRACTION_BITS) as i32),
        coarseness: bits - kept,
    }
}
