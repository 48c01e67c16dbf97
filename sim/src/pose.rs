//! An emitter's rotation and scale, and the frames that particles are simulated in.
//!
//! A particle's state is in its effect's own units, and is scaled on its way into the world. In a
//! world-space layer its axes are the world's, and the rotation is applied once, at birth. In a
//! local one they turn with the emitter.

use std::array;
use std::ops::RangeInclusive;

use sparkcast_protocol::{EmitterHistory, Factor, Position, Rotation, Tick};

use crate::fixed::{ONE, Vector, add, around, inner, round_shift, scale};
use crate::world::{Aim, Samples, aim_at, displace};

/// An emitter on one tick, other than its place.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Pose {
    /// The rows of its rotation.
    pub matrix: [Vector; 3],
    /// Its scale is this, from 1 up to 2, times 2 to the `exponent`.
    pub mantissa: i32,
    /// 1 / `mantissa`.
    pub reciprocal: i32,
    /// See `mantissa`.
    pub exponent: i32,
    /// In 65,536ths.
    pub intensity: i32,
    /// Whether it came to its rotation without passing through those between.
    pub jumped: bool,
}

impl Pose {
    /// Whether it neither turns nor scales anything.
    pub fn is_plain(&self) -> bool {
        self.matrix == UPRIGHT && self.mantissa == ONE && self.exponent == 0
    }

    pub(crate) fn scale(&self) -> f64 {
        f64::from(self.mantissa) * 2f64.powi(self.exponent - 30)
    }
}

const UPRIGHT: [Vector; 3] = [[ONE, 0, 0], [0, ONE, 0], [0, 0, ONE]];

/// An intensity in 65,536ths.
pub(crate) fn coarse_intensity(intensity: Factor) -> i32 {
    (intensity.0.clamp(0, i64::from(intensity.copies()) << 24) >> 8) as i32
}

pub(crate) fn matrix_of(Rotation([x, y, z, w, angle]): Rotation) -> [Vector; 3] {
    let [x, y, z, w] = [x, y, z, w].map(|part| i128::from(part as i32));
    // Dividing by the squared length spares a square root.
    let rows = match x * x + y * y + z * z + w * w {
        0 => UPRIGHT,
        square => [
            [square - 2 * (y * y + z * z), 2 * (x * y - z * w), 2 * (x * z + y * w)],
            [2 * (x * y + z * w), square - 2 * (x * x + z * z), 2 * (y * z - x * w)],
            [2 * (x * z - y * w), 2 * (y * z + x * w), square - 2 * (x * x + y * y)],
        ]
        .map(|row| row.map(|entry| ((entry << 30) / square) as i32)),
    };
    let [cosine, sine, _] = around(angle as u32);
    rows.map(|row| [inner(row, [cosine, sine, 0]), inner(row, [-sine, cosine, 0]), row[2]])
}

impl Samples<Pose> {
    /// Poses that are right for all of `ticks`.
    pub fn poses(history: &EmitterHistory, ticks: RangeInclusive<Tick>) -> Samples<Pose> {
        let EmitterHistory { rotation, scale, intensity, .. } = history;
        Samples::over(history.pose_motion(), ticks, |tick| {
            let size = scale.at(tick).0.clamp(1 << 14, (1 << 34) - 1);
            let mantissa = (i128::from(size) << 30) >> size.ilog2();
            Pose {
                matrix: matrix_of(rotation.at(tick)),
                mantissa: mantissa as i32,
                reciprocal: ((1 << 60) / mantissa) as i32,
                exponent: size.ilog2() as i32 - 24,
                intensity: coarse_intensity(intensity.at(tick)),
                jumped: rotation.jumps_at(tick),
            }
        })
    }

    /// The pose at `tick`, with the rotation of `phase` 256ths of a tick before.
    pub(crate) fn birth_pose(&self, tick: Tick, phase: u8) -> Pose {
        let (now, before) = (self.sample_at(tick), self.sample_at(tick - 1));
        let share = if now.jumped { 0 } else { i32::from(phase) };
        let entry = |row: usize, column: usize| {
            let (now, before) = (now.matrix[row][column], before.matrix[row][column]);
            now.wrapping_add(((before >> 8) - (now >> 8)).wrapping_mul(share))
        };
        Pose { matrix: array::from_fn(|row| array::from_fn(|column| entry(row, column))), ..now }
    }
}

pub(crate) fn rotate(pose: &Pose, v: Vector) -> Vector {
    pose.matrix.map(|row| inner(row, v))
}

pub(crate) fn unrotate(pose: &Pose, v: Vector) -> Vector {
    let [x, y, z] = array::from_fn(|axis| scale(pose.matrix[axis], v[axis]));
    add(add(x, y), z)
}

/// What a particle's position is relative to.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Frame {
    pub origin: Position,
    pub pose: Pose,
    /// Whether its axes are the emitter's and not the world's.
    pub is_local: bool,
}

impl Frame {
    /// A direction that was written for an upright emitter, in this frame's axes.
    pub fn orient(&self, v: Vector) -> Vector {
        if self.is_local { v } else { rotate(&self.pose, v) }
    }

    /// One of this frame's vectors in the world's axes.
    pub fn upright(&self, v: Vector) -> Vector {
        if self.is_local { rotate(&self.pose, v) } else { v }
    }

    /// The world position of an offset with `bits` fractional bits.
    pub fn locate(&self, offset: Vector, bits: u32) -> Position {
        let bits = bits as i32 - self.pose.exponent;
        let kept = bits.clamp(1, 30);
        let scaled = scale(self.upright(offset), self.pose.mantissa);
        let fitted = round_shift(scaled, (bits - kept).max(0) as u32);
        displace(self.origin, fitted.map(|axis| axis << (kept - bits).max(0)), kept as u32)
    }

    /// A place in the world as this frame's particles see it.
    pub fn sight(&self, place: Position, bits: u32) -> Aim {
        let bits = bits as i32 - self.pose.exponent;
        let Aim { offset, coarseness } = aim_at(place, self.origin, bits.max(0) as u32);
        let offset = scale(round_shift(offset, (-bits).max(0) as u32), self.pose.reciprocal);
        // Turning can lengthen an axis, so it is halved first.
        let offset =
            if self.is_local { unrotate(&self.pose, round_shift(offset, 1)) } else { offset };
        Aim { offset, coarseness: (coarseness + u32::from(self.is_local)).min(29) }
    }
}
