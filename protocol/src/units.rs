//! The units that everything else is counted in.

use std::fmt;
use std::ops::{Add, Sub};

use serde::{Deserialize, Serialize};

use crate::Row;

/// The simulation's fixed rate.
pub const TICKS_PER_SECOND: i64 = 60;

const MICROS_PER_SECOND: i128 = 1_000_000;

/// A moment: `floor(Unix seconds × 60)`.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
pub struct Tick(pub i64);

impl Tick {
    /// Before every real tick, with room for arithmetic.
    #[doc(hidden)]
    pub const DAWN: Tick = Tick(-(1 << 52));
    /// After every real tick, with room for arithmetic.
    #[doc(hidden)]
    pub const NEVER: Tick = Tick(1 << 52);

    /// The tick that holds a Unix time in microseconds.
    pub fn at_micros(micros: i64) -> Tick {
        Tick((i128::from(micros) * i128::from(TICKS_PER_SECOND)).div_euclid(MICROS_PER_SECOND)
            as i64)
    }

    /// This tick in a scene whose clock has been moved. Dawn and never stay where they are.
    #[doc(hidden)]
    pub fn shifted(self, ticks: i64) -> Tick {
        if Tick::DAWN < self && self < Tick::NEVER { self + ticks } else { self }
    }

    /// The first microsecond of this tick.
    pub fn micros(self) -> i64 {
        let micros = -(-i128::from(self.0) * MICROS_PER_SECOND).div_euclid(TICKS_PER_SECOND.into());
        micros.clamp(i64::MIN.into(), i64::MAX.into()) as i64
    }
}

impl Add<i64> for Tick {
    type Output = Tick;
    fn add(self, ticks: i64) -> Tick {
        Tick(self.0.saturating_add(ticks))
    }
}

impl Sub<i64> for Tick {
    type Output = Tick;
    fn sub(self, ticks: i64) -> Tick {
        Tick(self.0.saturating_sub(ticks))
    }
}

impl Sub for Tick {
    type Output = i64;
    fn sub(self, earlier: Tick) -> i64 {
        self.0.saturating_sub(earlier.0)
    }
}

impl fmt::Display for Tick {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(formatter)
    }
}

/// Where all of an emitter's or a window's randomness comes from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Seed(pub u32);

/// An emitter's number in its scene. Unlike its id, it is never used again.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct EmitterSerial(pub u64);

/// A place in the world, with 24 fractional bits.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Position(pub [i64; 3]);

impl Position {
    /// How many of a coordinate's bits lie below one world unit.
    pub const FRACTION_BITS: u32 = 24;
    /// How far from the origin an emitter or its target may be on each axis, in world units.
    /// Shaders multiply the difference of two such places by 255 in 32 bits.
    pub const LIMIT: f64 = 4_000_000.0;

    const UNIT: f64 = (1u32 << Self::FRACTION_BITS) as f64;

    /// The nearest position to a point in world units.
    pub fn from_units(units: [f64; 3]) -> Position {
        Position(units.map(|axis| (axis * Self::UNIT).round() as i64))
    }

    /// As seen with y pointing the other way.
    pub fn flipped(self) -> Position {
        Position([self.0[0], -self.0[1], self.0[2]])
    }

    /// As the shaders hold it: a row of whole units, and one of the fractions above them.
    pub fn rows(self) -> [Row; 2] {
        let [x, y, z] = self.0;
        let mask = (1 << Self::FRACTION_BITS) - 1;
        let row = |part: &dyn Fn(i64) -> i64| [x, y, z, 0].map(|axis| part(axis) as i32);
        [row(&|axis| axis >> Self::FRACTION_BITS), row(&|axis| axis & mask)]
    }

    /// This position in world units.
    pub fn to_units(self) -> [f64; 3] {
        self.0.map(|axis| axis as f64 / Self::UNIT)
    }
}

/// The whole numbers from the first to the second, both included.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Span(pub u32, pub u32);

impl Span {
    /// The span that holds one number.
    pub const fn exactly(value: u32) -> Span {
        Span(value, value)
    }

    /// The smallest number in it.
    pub const fn low(self) -> u32 {
        self.0
    }

    /// The largest number in it.
    pub const fn high(self) -> u32 {
        self.1
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_tick_starts_at_its_first_microsecond() {
        for tick in (0..200).chain(107_890_000_000..107_890_000_200).map(Tick) {
            assert_eq!(Tick::at_micros(tick.micros()), tick);
            assert_eq!(Tick::at_micros(tick.micros() - 1), tick - 1);
        }
    }
}
