//! Where a move meets a [collider](sparkcast_protocol::Collider): a mesh, or a heightmap.

use sparkcast_protocol::Row;

use super::convex::{FACE, triangle, ways_of};
use super::{Aabb, leaves, row_of};
use crate::fixed::{
    ONE, Vector, add, fine_unit, inner, largest, mul, mul_high, outer, portion, ratio, round_shift,
    scale, subtract, xyz,
};
use crate::solids::{Hit, MISS, Ray, SKIN, earlier, facet};

/// A long move is searched in so many pieces at most, each for the triangles near it.
const MAX_PIECES: u32 = 256;
/// A move that comes near to more triangles stops before them.
const MAX_TRIANGLES: u32 = 512;
/// More than [`ratio`] can be off.
const RATIO_ERROR: i32 = 1 << 16;

fn word(rows: &[Row], index: u32) -> i32 {
    row_of(rows, 1 + (index >> 2) as i32)[index as usize & 3]
}

/// `size` is `shrink` bits finer than the ray, which starts from the collider's lowest corner.
pub(super) fn ground(ray: &Ray, rows: &[Row], size: Vector, (shrink, radius): (u32, i32)) -> Hit {
    let [columns, lines, depth, cell_bits] = row_of(rows, 0).map(|it| it as u32);
    let (is_mesh, extent) = (depth != 0, round_shift(size, shrink).map(|it| it.max(1) as u32));
    let (cell, way) = match is_mesh {
        true => (extent[0] >> (30 - cell_bits), ray.stride),
        false => (
            (extent[0] / (columns - 1)).min(extent[2] / (lines - 1)),
            [ray.stride[0], 0, ray.stride[2]],
        ),
    };
    let pieces = ((largest(way) >> 1) / cell.max(1) + 1).min(MAX_PIECES);
    let wide = if is_mesh { radius } else { radius.min((cell << 2) as i32) };
    let pad = [wide, radius, wide].map(|it| it.wrapping_add(FACE + 2 * SKIN));
    let sized = |corner: Vector| [0, 1, 2].map(|axis| mul(corner[axis], size[axis]));

    let (mut hit, mut tried, mut passed) = (MISS, 0, 0);
    for piece in 1..=pieces {
        let reached = portion(piece, pieces);
        let [start, end] = [passed, reached].map(|share| add(ray.point, scale(ray.stride, share)));
        let low = subtract([0, 1, 2].map(|axis| start[axis].min(end[axis])), pad);
        let high = add([0, 1, 2].map(|axis| start[axis].max(end[axis])), pad);
        if (0..3).all(|axis| low[axis] <= extent[axis] as i32) && high[0].min(high[2]) >= 0 {
            let baked = |point: Vector, more: i32| {
                [0, 1, 2]
                    .map(|i| (ratio(point[i].max(0) as u32, extent[i]) + more).clamp(0, ONE - 1))
            };
            let aabb = [baked(low, -RATIO_ERROR), baked(high, RATIO_ERROR)];
            let room = (MAX_TRIANGLES - tried) as usize;
            let mut keep = |found| (hit, tried) = (earlier(hit, found), tried + 1);
            if is_mesh {
                for item in leaves(rows, nodes_near(rows, aabb), aabb).take(room) {
                    let corners = [0, 1, 2].map(|it| row_of(rows, item.wrapping_add(it)));
                    keep(triangle(
                        ray,
                        corners.map(xyz).map(sized),
                        corners.map(|it| it[3]),
                        (shrink, radius),
                    ));
                }
            } else {
                heightmap_triangles_near(rows, aabb)
                    .take(room)
                    .for_each(|it| keep(heightmap_triangle(ray, it.map(sized), (shrink, radius))));
            }
        }
        if tried == MAX_TRIANGLES && hit.share > passed && ray.stride != [0; 3] {
            let normal = subtract([0; 3], fine_unit(ray.stride));
            hit = Hit {
                share: passed,
                normal,
                impact: inner(normal, ray.velocity).wrapping_neg(),
                ..MISS
            };
        }
        if hit.share <= reached {
            break;
        }
        passed = reached;
    }
    hit
}

/// The rows from the first cell of a mesh's grid that a box touches to the end of the last.
fn nodes_near(rows: &[Row], aabb: Aabb) -> [i32; 2] {
    let head @ [columns, lines, _, bits] = row_of(rows, 0).map(|it| it as u32);
    let [first, last] = aabb.map(|corner| {
        let [x, y, z] = [0, 1, 2].map(|axis| (corner[axis] as u32 >> bits).min(head[axis] - 1));
        x + columns * (y + lines * z)
    });
    [word(rows, first), word(rows, last + 1)]
}

/// A heightmap's triangles under a box that reach up to it. Each has its right angle first, and then goes along z.
fn heightmap_triangles_near(rows: &[Row], aabb: Aabb) -> impl Iterator<Item = [Vector; 3]> {
    let [columns, lines, ..] = row_of(rows, 0).map(|it| it as u32);
    let [[left, back], [right, front]] = aabb.map(|[x, _, z]| {
        [mul_high((x as u32) << 2, columns - 1), mul_high((z as u32) << 2, lines - 1)]
    });
    let (across, steps) =
        (right.saturating_sub(left) + 1, [columns, lines].map(|it| ONE as u32 / (it - 1)));
    let corner = move |x: u32, z: u32| {
        let index = x + z * columns;
        let height = word(rows, index >> 1) as u32 >> (16 * (index & 1)) & 0xffff;
        [x * steps[0], height << 14 | height >> 2, z * steps[1]].map(|it| it as i32)
    };
    let triangles = (0..2 * across * (front.saturating_sub(back) + 1)).map(move |number| {
        let (x, z, half) =
            (left + (number >> 1) % across, back + (number >> 1) / across, number & 1);
        [corner(x + half, z + half), corner(x + half, z + 1 - half), corner(x + 1 - half, z + half)]
    });
    triangles.filter(move |corners| corners.iter().any(|it| it[1] >= aabb[0][1]))
}

/// Meets one of those from above. A particle that is under it is put out.
fn heightmap_triangle(ray: &Ray, fine: [Vector; 3], (shrink, radius): (u32, i32)) -> Hit {
    let ([first, _, last], [corner, along_z, along_x]) =
        (ways_of(fine), fine.map(|it| round_shift(it, shrink)));
    let (normal, offset) = (fine_unit(outer(last, first)), subtract(ray.point, corner));
    let height = inner(normal, offset);
    if height >= 0 {
        return triangle(ray, fine, normal, (shrink, radius));
    }
    let part = |axis: usize, end: Vector| {
        let side = end[axis].wrapping_sub(corner[axis]);
        let gone = if side < 0 { offset[axis].wrapping_neg() } else { offset[axis] };
        if gone < 0 {
            ONE as u32 + (1 << 21)
        } else {
            portion(gone as u32, side.unsigned_abs()) as u32
        }
    };
    match part(0, along_x) + part(2, along_z) <= ONE as u32 + (1 << 20) {
        true => facet(ray, normal, height.wrapping_sub(radius).wrapping_sub(FACE)),
        false => MISS,
    }
}
