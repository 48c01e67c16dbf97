//! Uniform points in shapes, with no rejection, so that each takes the same few steps.
//!
//! The larger of two uniform draws is distributed as the square root of one, and the largest of
//! three as its cube root. A `surface` number is 0 for the volume and [`ONE`] for the surface.

use sparkcast_protocol::{InitKind, Module, Row};

use crate::fixed::{ONE, Vector, add, around, mul, outer, polish, scale, square_root, unit, xyz};
use crate::random::{draw, draw_signed, hash};

/// A uniform factor from 0 to 1.
fn fraction_of(dice: u32, stream: u32) -> i32 {
    (hash(dice, stream) >> 2) as i32
}

/// The direction with this z and this distance from the z axis, at a random angle about it.
pub(crate) fn on_ring(z: i32, radius: i32, dice: u32) -> Vector {
    let [x, y, _] = scale(around(hash(dice, 0)), radius);
    polish([x, y, z])
}

pub(crate) fn any_direction(dice: u32) -> Vector {
    let z = draw_signed(hash(dice, 1));
    on_ring(z, square_root(ONE - mul(z, z)), dice)
}

pub(crate) fn on_line(start: Vector, along: Vector, dice: u32) -> Vector {
    add(start, scale(along, fraction_of(dice, 0)))
}

/// `hole` is the share of the area that is left empty. The plane is that of `first` and `second`.
pub(crate) fn in_circle(
    [angle, hole, _, radius]: Row,
    first: Vector,
    second: Vector,
    dice: u32,
) -> Vector {
    let distance = mul(radius, square_root(draw(hole, ONE, hash(dice, 0))));
    let [x, y, _] = scale(around((angle as u32) << 8), distance);
    add(scale(first, x), scale(second, y))
}

pub(crate) fn in_box(half_size: Vector, dice: u32) -> Vector {
    [0, 1, 2].map(|axis| mul(half_size[axis], draw_signed(hash(dice, axis as u32))))
}

/// `faces` holds the share of the area that faces along x, and then along x or y.
pub(crate) fn on_box(half_size: Vector, faces: Row, dice: u32) -> Vector {
    let (mut point, choice) = (in_box(half_size, dice), fraction_of(dice, 3));
    let face = usize::from(choice >= faces[0]) + usize::from(choice >= faces[1]);
    point[face] = if point[face] < 0 { half_size[face].wrapping_neg() } else { half_size[face] };
    point
}

pub(crate) fn in_sphere([surface, is_half, _, radius]: Row, dice: u32) -> Vector {
    let depth =
        fraction_of(dice, 2).max(fraction_of(dice, 3)).max(fraction_of(dice, 4)).max(surface);
    let [x, y, z] = scale(any_direction(dice), mul(radius, depth));
    [x, if is_half == 0 { y } else { y.wrapping_abs() }, z]
}

/// Its tip is at the origin, and it opens along y.
pub(crate) fn in_solid_cone([surface, height, _, radius]: Row, dice: u32) -> Vector {
    let third = if surface == 0 { fraction_of(dice, 3) } else { 0 };
    let level = fraction_of(dice, 1).max(fraction_of(dice, 2)).max(third);
    let outward = fraction_of(dice, 4).max(fraction_of(dice, 5)).max(surface);
    let [x, z, _] = scale(around(hash(dice, 0)), mul(mul(radius, level), outward));
    [x, mul(height, level), z]
}

/// It lies around y. `tube` is the tube's radius as a share of `radius`.
pub(crate) fn in_torus([surface, tube, _, radius]: Row, dice: u32) -> Vector {
    let depth = fraction_of(dice, 2).max(fraction_of(dice, 3)).max(surface);
    let [outward, y, _] = scale(around(hash(dice, 1)), mul(tube, depth));
    // Of a point and its mirror image in the tube, each is as likely as its circle is long.
    let outward =
        if draw_signed(hash(dice, 4)) < outward { outward } else { outward.wrapping_neg() };
    let [x, z, _] = scale(around(hash(dice, 0)), radius.wrapping_add(mul(radius, outward)));
    [x, mul(radius, y), z]
}

/// A segment is two rows: its start with the share of the length before it, and the way to its end.
/// The point is moved within a box of `half_size`.
pub(crate) fn on_segments(module: &Module<InitKind>, half_size: Vector, dice: u32) -> Vector {
    let row = weighted_row(module, 2, dice);
    let (start, along) = (xyz(module.entry(row)), xyz(module.entry(row + 1)));
    add(on_line(start, along, hash(dice, 4)), in_box(half_size, dice))
}

/// A point of a shape of size [`ONE`], and the normal there. Each patch has three rows, in 65,536ths: a
/// corner, and the two edges from it. The first edge ends in 1 for a triangle, and in 0 for a parallelogram.
pub(crate) fn on_patches(module: &Module<InitKind>, dice: u32) -> [Vector; 2] {
    let row = weighted_row(module, 3, dice);
    let [corner, first, second] =
        [0, 1, 2].map(|it| xyz(module.entry(row + it)).map(|axis| axis.wrapping_mul(ONE >> 16)));
    let mut shares = [fraction_of(dice, 1), fraction_of(dice, 2)];
    // The far half of the parallelogram is the triangle turned round.
    if module.entry(row + 1)[3] != 0 && shares[0] > ONE - shares[1] {
        shares = shares.map(|it| ONE - it);
    }
    let point = add(corner, add(scale(first, shares[0]), scale(second, shares[1])));
    [point, outer(unit(first), unit(second))]
}

/// Draws one of the table's groups of so many rows. Each one's first row ends in the share of the draws
/// that go to those before it.
fn weighted_row(module: &Module<InitKind>, rows: usize, dice: u32) -> usize {
    let (choice, mut low, mut high) = (fraction_of(dice, 3), 0, module.table.len() / rows);
    while high - low > 1 {
        let middle = (low + high) / 2;
        if module.entry(rows * middle)[3] <= choice { low = middle } else { high = middle }
    }
    rows * low
}

/// The row of the table that is a particle's turn.
pub(crate) fn in_turn(module: &Module<InitKind>, key: u32) -> Vector {
    xyz(module.table[key as usize % module.table.len()])
}
