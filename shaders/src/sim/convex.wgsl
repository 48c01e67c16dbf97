// Where a move meets a rounded box or a triangle. The Rust twin says why each step is so.

const FACE: i32 = 16;
const EDGE: i32 = 8;
const DEEP: i32 = 12;

// A box with its middle, half of its size and its direction in a, b and c. Or a triangle with those corners.
struct Convex {
    is_triangle: bool,
    a: vec3i,
    b: vec3i,
    c: vec3i,
    // A triangle's, and the directions of its sides.
    normal: vec3i,
    ab: vec3i,
    bc: vec3i,
    ca: vec3i,
    radius: i32,
}

fn across_of(way: vec3i) -> vec3i {
    return vec3i(-way.y, way.x, 0);
}

fn in_block(shape: Convex, point: vec3i) -> vec3i {
    let offset = point - shape.a;
    return vec3i(inner(shape.c, offset), inner(across_of(shape.c), offset), offset.z);
}

// The normal of the plane at an edge or a corner that a point is `offset` from, and in w the gap to it.
fn past_edge(offset: vec3i, radius: i32) -> vec4i {
    let normal = fine_unit(offset);
    return vec4i(normal, inner(normal, offset) - radius - EDGE);
}

fn nearest_of_block(shape: Convex, point: vec3i) -> vec4i {
    let local = in_block(shape, point);
    let beyond = abs(local) - shape.b;
    let signs = select(vec3i(1), vec3i(-1), local < vec3i(0));
    let outside = select(vec3i(0), vec3i(1), beyond > vec3i(0));
    let most = max(beyond.x, max(beyond.y, beyond.z));
    let is_axis = vec3i(0, 1, 2) == vec3i(select(select(0, 2, beyond.z > beyond.x), 1, beyond.y == most));
    let face = vec4i(select(vec3i(0), signs * ONE, is_axis), most - shape.radius - FACE);
    let plane = select(face, past_edge(beyond * outside * signs, shape.radius), outside.x + outside.y + outside.z > 1);
    return vec4i(scale(shape.c, plane.x) + scale(across_of(shape.c), plane.y) + vec3i(0, 0, plane.z), plane.w);
}

fn plane_of(shape: Convex, point: vec3i) -> vec4i {
    let height = inner(shape.normal, point - shape.a);
    return vec4i(select(shape.normal, -shape.normal, height < 0), abs(height) - shape.radius - FACE);
}

// How far a point is beyond each of a triangle's sides.
fn beyond_sides(shape: Convex, point: vec3i) -> vec3i {
    let a = inner(outer(shape.ab, shape.normal), point - shape.a);
    let b = inner(outer(shape.bc, shape.normal), point - shape.b);
    return vec3i(a, b, inner(outer(shape.ca, shape.normal), point - shape.c));
}

fn nearest_of_triangle(shape: Convex, point: vec3i) -> vec4i {
    let beyond = beyond_sides(shape, point);
    let a = beyond.x;
    let b = beyond.y;
    let c = beyond.z;
    let is_first = a >= max(b, c);
    let start = select(select(shape.b, shape.c, c > b), shape.a, is_first);
    let end = select(select(shape.c, shape.a, c > b), shape.b, is_first);
    let way = select(select(shape.bc, shape.ca, c > b), shape.ab, is_first);
    let along = max(min(inner(way, point - start), inner(way, end - start)), 0);
    return select(past_edge(point - start - scale(way, along), shape.radius), plane_of(shape, point), max(a, max(b, c)) <= 0);
}

fn approach(ray: Ray, shape: Convex) -> Hit {
    var gone = vec3i(0);
    var hit = no_hit();
    for (var tries = 0u; tries < 8u; tries++) {
        var plane: vec4i;
        if shape.is_triangle {
            plane = nearest_of_triangle(shape, ray.point + gone);
        } else {
            plane = nearest_of_block(shape, ray.point + gone);
        }
        hit = facet(ray, plane.xyz, plane.w - inner(plane.xyz, gone));
        if tries > 0u && inner(plane.xyz, ray.stride) >= 0 {
            hit = no_hit();
        }
        if hit.share > ONE || plane.w <= 2 * SKIN {
            break;
        }
        gone = scale(ray.stride, hit.share);
    }
    return hit;
}

// Meets a box, a ball or a capsule, or a polygon's edges. One that is inside a polygon leaves by the nearest.
fn blocks(ray: Ray, row: u32, count: i32, shrink: u32, radius: i32) -> Hit {
    let stored = fetch(row).zzz;
    let depth = select(round_shift(stored, shrink).z, ONE, stored.z == 0x7fffffff);
    var hit = no_hit();
    var is_inside = false;
    var exit = vec4i(0);
    var least = 0xffffffffu;
    for (var index = 0; index < min(count, 256); index++) {
        let place = fetch(row + 2u * u32(index) + 1u);
        let way = fetch(row + 2u * u32(index) + 2u);
        var shape: Convex;
        shape.a = round_shift(vec3i(place.xy, 0), shrink);
        shape.b = vec3i(round_shift(place.zww, shrink).xy, depth);
        shape.c = vec3i(way.xy, 0);
        shape.radius = radius;
        let start = in_block(shape, ray.point);
        let end = in_block(shape, ray.point + ray.stride);

        let ends = round_shift(way.zww, shrink);
        is_inside = is_inside != ((ends.x > ray.point.y) != (ends.y > ray.point.y) && (start.y > 0) == (ends.y > ends.x));
        let gap = largest(vec3i(max(abs(start.x) - shape.b.x, 0), start.y, 0));
        exit = select(exit, vec4i(across_of(shape.c), -FACE - abs(start.y) - radius), gap < least);
        least = min(least, gap);
        let reach = shape.b + radius + FACE + SKIN;
        if all((min(start, end) <= reach) & (max(start, end) >= -reach)) {
            hit = earlier(hit, approach(ray, shape));
        }
    }
    if is_inside {
        hit = facet(ray, exit.xyz, exit.w);
    }
    return hit;
}
