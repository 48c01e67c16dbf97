//! Where a move meets a rounded box or a triangle.
//!
//! Each has a plane that touches it nearest to a point, and all of it lies behind that plane. So a move can go up
//! to that plane and ask again, and never passes through.

use sparkcast_protocol::Form;

use super::Site;
use crate::fixed::{
    ONE, Vector, add, fine_unit, inner, largest, outer, portion, round_shift, scale, subtract,
};
use crate::solids::{Hit, MISS, Ray, SKIN, earlier, facet};

/// How thick a face is, in the units of a ray. It is more than rounding can take from a gap.
pub(super) const FACE: i32 = 16;
/// An edge is thinner, so that a particle slides over a seam without touching it.
const EDGE: i32 = 8;
/// So far into a face, a move has met it whatever the edges say.
const DEEP: i32 = 12;
/// A move that only grazes a curve halves its way there each time.
const MAX_APPROACHES: u32 = 8;

/// `nearest` gives the normal of the plane that touches a shape nearest to a point, and the gap to it.
#[inline(always)]
fn approach(ray: &Ray, nearest: impl Fn(Vector) -> (Vector, i32)) -> Hit {
    let (mut gone, mut hit) = ([0; 3], MISS);
    for round in 0..MAX_APPROACHES {
        let (normal, gap) = nearest(add(ray.point, gone));
        if round > 0 && inner(normal, ray.stride) >= 0 {
            return MISS;
        }
        hit = facet(ray, normal, gap.wrapping_sub(inner(normal, gone)));
        if hit.share > ONE || gap <= 2 * SKIN {
            break;
        }
        gone = scale(ray.stride, hit.share);
    }
    hit
}

/// The plane at an edge or a corner that a point is `offset` from.
fn past_edge(offset: Vector, radius: i32) -> (Vector, i32) {
    let normal = fine_unit(offset);
    (normal, inner(normal, offset).wrapping_sub(radius).wrapping_sub(EDGE))
}

/// A box that is turned about z.
#[derive(Clone, Copy)]
struct Block {
    middle: Vector,
    half: Vector,
    way: Vector,
}

impl Block {
    fn across(&self) -> Vector {
        [self.way[1].wrapping_neg(), self.way[0], 0]
    }

    fn local(&self, point: Vector) -> Vector {
        let offset = subtract(point, self.middle);
        [inner(self.way, offset), inner(self.across(), offset), offset[2]]
    }

    fn nearest(&self, point: Vector, radius: i32) -> (Vector, i32) {
        let local = self.local(point);
        let beyond @ [x, y, z] = subtract(local.map(i32::wrapping_abs), self.half);
        let signed =
            |v: Vector| [0, 1, 2].map(|i| if local[i] < 0 { v[i].wrapping_neg() } else { v[i] });
        let ([along, across, out], gap) = if beyond.iter().filter(|&&it| it > 0).count() > 1 {
            past_edge(signed(beyond.map(|it| it.max(0))), radius)
        } else {
            let axis = if y >= x.max(z) { 1 } else { 2 * usize::from(z > x) };
            let normal = signed([0, 1, 2].map(|i| ONE * i32::from(i == axis)));
            (normal, beyond[axis].wrapping_sub(radius).wrapping_sub(FACE))
        };
        (add(add(scale(self.way, along), scale(self.across(), across)), [0, 0, out]), gap)
    }
}

/// Meets a box, a ball or a capsule, or a polygon's edges. One that is inside a polygon leaves by the nearest.
pub(super) fn blocks(
    ray: &Ray,
    (row, count): (i32, i32),
    (shrink, radius): (u32, i32),
    site: &Site,
) -> Hit {
    let depth = match site.fetch(row)[2] {
        Form::ENDLESS => ONE,
        depth => round_shift([depth; 3], shrink)[0],
    };
    let (mut hit, mut is_inside, mut exit) = (MISS, false, ([0; 3], u32::MAX, 0));
    for index in 0..count.min(Form::MAX_EDGES as i32) {
        let [[x, y, length, width], [cosine, sine, start, end]] =
            [1, 2].map(|it| site.fetch(row + 2 * index + it));
        let ([length, width, _], [start, end, _]) =
            (round_shift([length, width, 0], shrink), round_shift([start, end, 0], shrink));
        let middle = round_shift([x, y, 0], shrink);
        let block = Block { middle, half: [length, width, depth], way: [cosine, sine, 0] };
        let [from, to] = [ray.point, add(ray.point, ray.stride)].map(|it| block.local(it));

        let height = ray.point[1];
        is_inside ^= (start > height) != (end > height) && (from[1] > 0) == (end > start);
        let distance = largest([from[0].wrapping_abs().wrapping_sub(length).max(0), from[1], 0]);
        if distance < exit.1 {
            exit = (block.across(), distance, from[1].wrapping_abs());
        }
        let reach = block.half.map(|it| it.wrapping_add(radius).wrapping_add(FACE + SKIN));
        if (0..3).all(|i| {
            from[i].min(to[i]) <= reach[i] && from[i].max(to[i]) >= reach[i].wrapping_neg()
        }) {
            hit = earlier(hit, approach(ray, |point| block.nearest(point, radius)));
        }
    }
    if is_inside {
        facet(ray, exit.0, (-FACE).wrapping_sub(exit.2).wrapping_sub(radius))
    } else {
        hit
    }
}

/// The direction of each side of a triangle.
pub(super) fn ways_of(corners: [Vector; 3]) -> [Vector; 3] {
    [0, 1, 2].map(|side| fine_unit(subtract(corners[(side + 1) % 3], corners[side])))
}

fn facing(normal: Vector, height: i32, radius: i32) -> (Vector, i32) {
    let gap = height.wrapping_abs().wrapping_sub(radius).wrapping_sub(FACE);
    (if height < 0 { subtract([0; 3], normal) } else { normal }, gap)
}

/// Meets either side of a triangle. Its corners go anticlockwise about its normal, and are `shrink` bits finer
/// than the ray.
pub(super) fn triangle(
    ray: &Ray,
    fine: [Vector; 3],
    normal: Vector,
    (shrink, radius): (u32, i32),
) -> Hit {
    let corners = fine.map(|it| round_shift(it, shrink));
    let plane = |point| facing(normal, inner(normal, subtract(point, corners[0])), radius);
    let (front, gap) = plane(ray.point);
    let face = facet(ray, front, gap);
    if face.share > ONE {
        return MISS;
    }
    let ways = ways_of(fine);
    let outward = ways.map(|way| outer(way, normal));
    let beyond = |point| [0, 1, 2].map(|side| inner(outward[side], subtract(point, corners[side])));
    let hit = approach(ray, |point| {
        let beyond @ [a, b, c] = beyond(point);
        let side = if a >= b.max(c) { 0 } else { 1 + usize::from(c > b) };
        if beyond[side] <= 0 {
            return plane(point);
        }
        let (offset, way) = (subtract(point, corners[side]), ways[side]);
        let length = inner(way, subtract(corners[(side + 1) % 3], corners[side]));
        past_edge(subtract(offset, scale(way, inner(way, offset).min(length).max(0))), radius)
    });
    // Close to an edge its plane is rounded by some degrees, so a long move could seem to pass the face by.
    let closing = inner(front, ray.stride).wrapping_neg().max(0);
    let deep = portion(gap.wrapping_add(DEEP).max(0) as u32, closing as u32);
    let is_inside = beyond(add(ray.point, scale(ray.stride, deep))).iter().all(|&it| it <= 0);
    if deep < hit.share.min(ONE) && is_inside { face } else { hit }
}
