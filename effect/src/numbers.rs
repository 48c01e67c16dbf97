//! The format's numbers: each may be `[low, high]`.

use std::ops::RangeInclusive;

use sparkcast_protocol::{Program, Span, TICKS_PER_SECOND};

use crate::json::{Node, Result};

/// Ticks in a second.
pub(crate) const TICK_RATE: f64 = TICKS_PER_SECOND as f64;
/// The limits of a coordinate, a speed or an acceleration.
pub(crate) const SIGNED: RangeInclusive<f64> = -1e6..=1e6;
/// The limits of a size.
pub(crate) const UNSIGNED: RangeInclusive<f64> = 0.0..=1e6;
/// The limits of an angle: a hundred turns fit 32 bits with 24 to a turn.
pub(crate) const DEGREES: RangeInclusive<f64> = -36_000.0..=36_000.0;

/// A number drawn uniformly.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Range {
    pub low: f64,
    pub high: f64,
}

impl Range {
    pub const fn exactly(value: f64) -> Range {
        Range { low: value, high: value }
    }

    /// The range between two numbers in either order.
    pub fn between(a: f64, b: f64) -> Range {
        Range { low: a.min(b), high: a.max(b) }
    }

    pub fn times(self, factor: f64) -> Range {
        Range::between(self.low * factor, self.high * factor)
    }

    pub fn middle(self) -> f64 {
        self.low.midpoint(self.high)
    }

    /// The largest absolute value.
    pub fn magnitude(self) -> f64 {
        self.low.abs().max(self.high.abs())
    }

    /// Both ends, rounded to integers.
    pub fn rounded(self) -> [i32; 2] {
        [self.low.round() as i32, self.high.round() as i32]
    }
}

/// The longest that a vector of ranges can be.
pub(crate) fn magnitude(vector: [Range; 3]) -> f64 {
    libm::sqrt(vector.iter().map(|axis| axis.magnitude() * axis.magnitude()).sum())
}

/// A vector of plain numbers.
pub(crate) type Point = [f64; 3];

pub(crate) fn plus(a: Point, b: Point) -> Point {
    [a[0] + b[0], a[1] + b[1], a[2] + b[2]]
}

pub(crate) fn times(point: Point, factor: f64) -> Point {
    point.map(|axis| axis * factor)
}

pub(crate) fn length(point: Point) -> f64 {
    magnitude(point.map(Range::exactly))
}

/// Two directions across an axis of length 1. The first is as near to +x as it can be, and the
/// second a quarter turn on, anticlockwise.
pub(crate) fn plane_across([x, y, z]: Point) -> [Point; 2] {
    let across = libm::hypot(y, z);
    let first =
        if across > 1e-9 { [across, -x * y / across, -x * z / across] } else { [0.0, 0.0, -x] };
    [first, [y * first[2] - z * first[1], z * first[0] - x * first[2], x * first[1] - y * first[0]]]
}

/// Reads the format's numbers from a place in the JSON.
pub(crate) trait ReadNumbers {
    fn node(&self) -> &Node<'_>;

    /// One value or `[low, high]`, each read by `end`.
    fn ends<T: Copy + PartialOrd>(&self, end: impl Fn(&Node) -> Result<T>) -> Result<[T; 2]> {
        if !self.node().value().is_array() {
            return end(self.node()).map(|only| [only; 2]);
        }
        let ends = self.node().list(2..=2)?;
        let (low, high) = (end(&ends[0])?, end(&ends[1])?);
        if low > high {
            Err(self.node().expected("[low, high] in that order"))
        } else {
            Ok([low, high])
        }
    }

    fn range(&self, limits: RangeInclusive<f64>) -> Result<Range> {
        self.ends(|end| end.number(limits.clone())).map(|[low, high]| Range { low, high })
    }

    fn ranges(&self, limits: RangeInclusive<f64>) -> Result<[Range; 3]> {
        self.node().vector(|axis| axis.range(limits.clone()))
    }

    /// A direction of plain numbers, brought to length 1.
    fn axis(&self) -> Result<[f64; 3]> {
        let axis = self.node().vector(|part| part.number(SIGNED))?;
        match length(axis) {
            ..1e-30 => Err(self.node().expected("a direction that is not zero")),
            length => Ok(axis.map(|part| part / length)),
        }
    }

    fn wholes(&self, limits: RangeInclusive<u32>) -> Result<Span> {
        self.ends(|end| end.whole(limits.clone())).map(|[low, high]| Span(low, high))
    }

    /// A number of particles.
    fn count(&self) -> Result<Span> {
        self.wholes(0..=Program::MAX_PARTICLES)
    }

    /// Seconds, as the nearest ticks within `limits`. Zero seconds rise to the lower limit.
    fn ticks(&self, limits: RangeInclusive<u32>) -> Result<Span> {
        let seconds = self.range(0.0..=f64::from(*limits.end()) / TICK_RATE)?;
        let ticks = |seconds: f64| ((seconds * TICK_RATE).round() as u32).max(*limits.start());
        Ok(Span(ticks(seconds.low), ticks(seconds.high)))
    }
}

impl ReadNumbers for Node<'_> {
    fn node(&self) -> &Node<'_> {
        self
    }
}
