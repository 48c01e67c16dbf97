//! Fixed-point arithmetic. Everything rounds to nearest, halves away from zero, so that left
//! mirrors right.
//!
//! The compiler picks scales at which nothing overflows. The arithmetic wraps all the same, as
//! WGSL's does, so that no program can panic.

use std::array;

/// Three fixed-point numbers with one scale.
pub(crate) type Vector = [i32; 3];

/// 1 with 30 fractional bits, the scale of factors and directions.
pub(crate) const ONE: i32 = 1 << 30;

pub(crate) fn add(a: Vector, b: Vector) -> Vector {
    array::from_fn(|axis| a[axis].wrapping_add(b[axis]))
}

pub(crate) fn subtract(a: Vector, b: Vector) -> Vector {
    array::from_fn(|axis| a[axis].wrapping_sub(b[axis]))
}

pub(crate) fn xyz([x, y, z, _]: [i32; 4]) -> Vector {
    [x, y, z]
}

/// Stops a position at the edge of its scale, where it would otherwise go on to wrap.
pub(crate) fn confine(v: Vector) -> Vector {
    v.map(|axis| axis.clamp(1 - ONE, ONE - 1))
}

fn with_sign(magnitude: u32, sign: i32) -> i32 {
    if sign < 0 { (magnitude as i32).wrapping_neg() } else { magnitude as i32 }
}

/// The upper half of a 64-bit product.
pub(crate) fn mul_high(a: u32, b: u32) -> u32 {
    ((u64::from(a) * u64::from(b)) >> 32) as u32
}

/// `a × b / ONE`.
pub(crate) fn mul(a: i32, b: i32) -> i32 {
    let product = u64::from(a.unsigned_abs()) * u64::from(b.unsigned_abs());
    with_sign(((product + (1 << 29)) >> 30) as u32, a ^ b)
}

/// `v × factor / ONE`.
pub(crate) fn scale(v: Vector, factor: i32) -> Vector {
    v.map(|axis| mul(axis, factor))
}

/// `a · b / ONE`.
pub(crate) fn inner(a: Vector, b: Vector) -> i32 {
    mul(a[0], b[0]).wrapping_add(mul(a[1], b[1])).wrapping_add(mul(a[2], b[2]))
}

/// `a × b / ONE`, the cross product.
pub(crate) fn outer(a: Vector, b: Vector) -> Vector {
    [(1, 2), (2, 0), (0, 1)].map(|(i, j)| mul(a[i], b[j]).wrapping_sub(mul(a[j], b[i])))
}

/// `v / 2^bits`, for `bits` below 32.
pub(crate) fn round_shift(v: Vector, bits: u32) -> Vector {
    v.map(|axis| with_sign((axis.unsigned_abs() + ((1 << bits) >> 1)) >> bits, axis))
}

/// `v / divisor`, for a divisor from 1 to 65,535.
pub(crate) fn divide(v: Vector, divisor: u32) -> Vector {
    v.map(|axis| with_sign((axis.unsigned_abs() + (divisor >> 1)) / divisor, axis))
}

/// How many bits it takes to write `x`.
pub(crate) fn bit_length(x: u32) -> u32 {
    32 - x.leading_zeros()
}

/// `1 / √x` with 15 fractional bits, for `x` from ¼ to 1 with 16.
#[inline(always)]
pub(crate) fn inverse_sqrt(x: u32) -> u32 {
    // A parabola within 2.4%, which two Newton steps bring down to the last bit.
    let mut y = 87_517 - ((x * (107_654 - ((x * 53_691) >> 16))) >> 16);
    for _ in 0..2 {
        let root = (x * y + (1 << 14)) >> 15;
        let error = (1u32 << 31).wrapping_sub(root * y) as i32;
        y = y.wrapping_add_signed((y as i32 * ((error + (1 << 13)) >> 14) + (1 << 17)) >> 18);
    }
    y
}

/// `√x` for `x` from 0 to [`ONE`], to 15 significant bits.
pub(crate) fn square_root(x: i32) -> i32 {
    if x <= 0 {
        return 0;
    }
    let doublings = (32 - bit_length(x as u32)) >> 1;
    let short = ((((x as u32) << (2 * doublings)) >> 15) + 1) >> 1;
    ((short * inverse_sqrt(short)) >> doublings) as i32
}

/// The vector of the given length along `v`, to 15 significant bits. Zero if `v` is.
#[inline(always)]
pub(crate) fn toward(v: Vector, length: i32) -> Vector {
    let sizes = v.map(i32::unsigned_abs);
    let top = bit_length(sizes[0] | sizes[1] | sizes[2] | 1);
    // All axes shift together until the largest has 15 bits, so the squares sum within 32.
    let short = sizes.map(|size| (((size << (32 - top)) >> 16) + 1) >> 1);
    let square = (short[0] * short[0] + short[1] * short[1] + short[2] * short[2]).max(1 << 28);
    let halvings = u32::from(square >= 1 << 30);
    let inverse = inverse_sqrt(((square >> (13 + 2 * halvings)) + 1) >> 1);
    let (high, low) = (length.unsigned_abs() >> 15, length.unsigned_abs() & 0x7fff);
    array::from_fn(|axis| {
        let cosine = (((short[axis] * inverse) >> (13 + halvings)) + 1) >> 1;
        let size = high.wrapping_mul(cosine).wrapping_add(((low * cosine) >> 15) + 1) >> 1;
        with_sign(size, v[axis] ^ length)
    })
}

/// The size of its largest axis.
pub(crate) fn largest(v: Vector) -> u32 {
    v.into_iter().map(i32::unsigned_abs).fold(0, u32::max)
}

/// `v`, or the vector of length `limit` along it if that is shorter.
#[inline(always)]
pub(crate) fn shorten(v: Vector, limit: i32) -> Vector {
    // Both point the same way, so their largest axes compare as their lengths do.
    let limited = toward(v, limit);
    if largest(limited) < largest(v) { limited } else { v }
}

/// The length of `v`, to 14 significant bits.
pub(crate) fn magnitude(v: Vector) -> i32 {
    inner(toward(v, ONE), v)
}

/// `part / whole` as a factor, to 15 bits and at most [`ONE`].
pub(crate) fn ratio(part: u32, whole: u32) -> i32 {
    let shift = bit_length(whole).max(16) - 16;
    ((((part.min(whole) >> shift) << 15) / (whole >> shift).max(1)) << 15) as i32
}

/// `part / whole` as a factor, to 28 bits, rounded down and at most [`ONE`].
pub(crate) fn portion(part: u32, whole: u32) -> i32 {
    if part >= whole {
        return ONE;
    }
    // Long division with two digits of 15 bits, by a divisor that is rounded up.
    let [part, whole] = [part, whole].map(|it| (it << (32 - bit_length(whole))) >> 1);
    let divisor = (whole >> 15) + 1;
    let high = part / divisor;
    let left = part - mul(whole as i32, (high << 15) as i32) as u32;
    ((high << 15) + (((left << 14) / divisor) << 1)) as i32
}

/// Brings a vector whose length is nearly [`ONE`] to that length, by one Newton step.
pub(crate) fn polish(v: Vector) -> Vector {
    add(v, scale(v, ONE.wrapping_sub(inner(v, v)) >> 1))
}

/// The direction of `v`, or zero.
pub(crate) fn unit(v: Vector) -> Vector {
    polish(toward(v, ONE))
}

/// As [`unit`], to 27 bits where that has 15.
pub(crate) fn fine_unit(v: Vector) -> Vector {
    let top = bit_length(largest(v) | 1);
    let long = v.map(|axis| with_sign((axis.unsigned_abs() << (32 - top)) >> 3, axis));
    let doublings = u32::from(inner(long, long) < ONE >> 2);
    let long = long.map(|axis| axis << doublings);
    // One factor for all axes keeps the direction, whatever its own error.
    let factor = inverse_sqrt((inner(long, long) as u32 >> 14).max(1 << 14)) << 14;
    polish(scale(long, factor as i32).map(|axis| axis << 1))
}

/// `v` without its part along a direction.
pub(crate) fn flatten(v: Vector, normal: Vector) -> Vector {
    subtract(v, scale(normal, inner(normal, v)))
}

/// The sine of an angle in which 2^32 is a whole turn.
pub(crate) fn sine(angle: u32) -> i32 {
    let within_half = angle & 0x7fff_ffff;
    let x = within_half.min((1 << 31) - within_half) as i32;
    let square = mul(x, x);
    // An odd polynomial for a quarter turn. The terms sum to ONE, so right angles are exact.
    let mut sum = 162_655;
    for term in [-5_018_418, 85_566_142, -693_598_253, 1_686_629_698] {
        sum = term + mul(sum, square);
    }
    with_sign(mul(sum, x).min(ONE) as u32, angle as i32)
}

/// The direction at an angle, anticlockwise from +x.
pub(crate) fn around(angle: u32) -> Vector {
    [sine(angle.wrapping_add(1 << 30)), sine(angle), 0]
}

#[cfg(test)]
mod tests {
    use super::*;

    fn real(x: i32) -> f64 {
        f64::from(x) / f64::from(ONE)
    }

    #[test]
    fn inverse_sqrt_is_within_two_units_everywhere() {
        for x in 1 << 14..=1 << 16 {
            let exact = 32_768.0 / (f64::from(x) / 65_536.0).sqrt();
            assert!((f64::from(inverse_sqrt(x)) - exact).abs() < 2.0, "{x}");
        }
    }

    #[test]
    fn sine_is_exact_at_right_angles_and_close_between() {
        assert_eq!([0, 1, 2, 3].map(|quarter| sine(quarter << 30)), [0, ONE, 0, -ONE]);
        for angle in (0..u32::MAX).step_by(99_991) {
            let exact = (f64::from(angle) / 2f64.powi(32) * std::f64::consts::TAU).sin();
            assert!((real(sine(angle)) - exact).abs() < 5e-8, "{angle}");
        }
    }

    #[test]
    fn square_root_keeps_its_precision_at_every_size() {
        let mut rng = fastrand::Rng::with_seed(1);
        for x in (0..50_000).map(|_| rng.i32(1..=ONE) >> rng.u32(0..30)).chain([0, ONE]) {
            assert!((real(square_root(x)) - real(x).sqrt()).abs() <= 5e-5 * real(x).sqrt(), "{x}");
        }
    }

    #[test]
    fn portion_and_fine_unit_are_fine_at_every_size() {
        let mut rng = fastrand::Rng::with_seed(3);
        for _ in 0..50_000 {
            let shift = rng.u32(0..29);
            let whole = rng.u32(1 << 29..) >> shift;
            let part = rng.u32(0..=whole);
            let error = f64::from(part) / f64::from(whole) - real(portion(part, whole));
            assert!((-2e-9..1e-8).contains(&error), "{part} of {whole}: {error}");

            let v = [(); 3].map(|()| rng.i32(-i32::MAX..=i32::MAX) >> shift);
            let length = v.iter().map(|&axis| f64::from(axis).powi(2)).sum::<f64>().sqrt();
            for (found, axis) in fine_unit(v).into_iter().zip(v) {
                assert!((real(found) - f64::from(axis) / length.max(1.0)).abs() < 3e-8, "{v:?}");
            }
        }
    }

    #[test]
    fn toward_is_accurate_and_mirrors_at_every_size() {
        let mut rng = fastrand::Rng::with_seed(2);
        for _ in 0..50_000 {
            let shift = rng.u32(0..29);
            let v = [(); 3].map(|()| rng.i32(-i32::MAX..=i32::MAX) >> shift);
            let length = v.iter().map(|&axis| f64::from(axis).powi(2)).sum::<f64>().sqrt();
            let along = toward(v, ONE);
            for axis in 0..3 {
                let exact = f64::from(v[axis]) / length.max(1.0);
                assert!((real(along[axis]) - exact).abs() < 1e-4, "{v:?}");
            }
            assert_eq!(toward(v.map(|axis| -axis), ONE), along.map(|axis| -axis));
        }
    }
}
