// Where a move meets a collider: a mesh, or a heightmap. The Rust twin says why each step is so.

const MAX_TRIANGLES: u32 = 512u;

// One of the words that follow a collider's first row.
fn word_of(collider: u32, index: u32) -> u32 {
    let row = vec4u(fetch(collider + 1u + (index >> 2u)));
    let pair = select(row.xy, row.zw, (index & 2u) != 0u);
    return select(pair.x, pair.y, (index & 1u) != 0u);
}

fn baked_place(point: vec3i, extent: vec3u, more: i32) -> vec3i {
    let part = vec3u(max(point, vec3i(0)));
    return clamp(vec3i(ratio(part.x, extent.x), ratio(part.y, extent.y), ratio(part.z, extent.z)) + more, vec3i(0), vec3i(ONE - 1));
}

// The number of the cell of a mesh's grid that holds a place.
fn cell_of(head: vec4u, place: vec3i) -> u32 {
    let cell = min(vec3u(place) >> head.www, head.xyz - 1u);
    return cell.x + head.x * (cell.y + head.y * cell.z);
}

fn square_of(head: vec4u, place: vec3i) -> vec2u {
    return vec2u(mul_high(u32(place.x) << 2u, head.x - 1u), mul_high(u32(place.z) << 2u, head.y - 1u));
}

fn heightmap_corner(collider: u32, columns: u32, steps: vec2u, place: vec2u) -> vec3i {
    let index = place.x + place.y * columns;
    let height = (word_of(collider, index >> 1u) >> (16u * (index & 1u))) & 0xffffu;
    return vec3i(vec3u(place.x * steps.x, (height << 14u) | (height >> 2u), place.y * steps.y));
}

// How far along one side of a heightmap's triangle a point is.
fn part_of(offset: i32, side: i32) -> u32 {
    let gone = select(offset, -offset, side < 0);
    return select(u32(portion(u32(gone), u32(abs(side)))), u32(ONE) + 0x200000u, gone < 0);
}

// Meets either side of a mesh's triangle, or the top of a heightmap's. Its corners are `shrink` bits finer than the ray.
fn triangle(ray: Ray, fine: Convex, is_mesh: bool, shrink: u32) -> Hit {
    let ab = fine_unit(fine.b - fine.a);
    let ca = fine_unit(fine.a - fine.c);
    let normal = select(fine_unit(outer(ca, ab)), fine.normal, is_mesh);
    let a = round_shift(fine.a, shrink);
    let shape = Convex(true, a, round_shift(fine.b, shrink), round_shift(fine.c, shrink), normal, ab, fine_unit(fine.c - fine.b), ca, fine.radius);
    let offset = ray.point - a;
    let height = inner(normal, offset);
    let is_under = !is_mesh && height < 0;
    let plane = select(plane_of(shape, ray.point), vec4i(normal, height - fine.radius - FACE), is_under);
    var hit = facet(ray, plane.xyz, plane.w);
    if is_under {
        if part_of(offset.x, shape.c.x - a.x) + part_of(offset.z, shape.b.z - a.z) > u32(ONE) + 0x100000u {
            hit = no_hit();
        }
    } else if hit.share <= ONE {
        let found = approach(ray, shape);
        let deep = portion(u32(max(plane.w + DEEP, 0)), u32(max(-inner(plane.xyz, ray.stride), 0)));
        if deep >= min(found.share, ONE) || any(beyond_sides(shape, ray.point + scale(ray.stride, deep)) > vec3i(0)) {
            hit = found;
        }
    }
    return hit;
}

// `size` is `shrink` bits finer than the ray, which starts from the collider's lowest corner.
fn ground(ray: Ray, collider: u32, size: vec3i, shrink: u32, radius: i32) -> Hit {
    let head = vec4u(fetch(collider));
    let is_mesh = head.z != 0u;
    let extent = vec3u(max(round_shift(size, shrink), vec3i(1)));
    let squares = max(head.xy, vec2u(2u)) - 1u;
    let sides = extent.xz / squares;
    let steps = u32(ONE) / squares;
    let cell = select(min(sides.x, sides.y), extent.x >> ((30u - head.w) & 31u), is_mesh);
    let pieces = min((largest(ray.stride * vec3i(1, i32(is_mesh), 1)) >> 1u) / max(cell, 1u) + 1u, 256u);
    let wide = select(min(radius, i32(cell << 2u)), radius, is_mesh);
    let pad = vec3i(wide, radius, wide) + FACE + 2 * SKIN;

    var hit = no_hit();
    var tried = 0u;
    var passed = 0;
    for (var piece = 1u; piece <= pieces; piece++) {
        let reached = portion(piece, pieces);
        let start = ray.point + scale(ray.stride, passed);
        let finish = ray.point + scale(ray.stride, reached);
        let least = min(start, finish) - pad;
        let most = max(start, finish) + pad;
        let low = baked_place(least, extent, -0x10000);
        let high = baked_place(most, extent, 0x10000);
        let first = square_of(head, low);
        let counts = max(square_of(head, high), first) - first + 1u;
        // Through a mesh's nodes, or through the halves of a heightmap's squares.
        var at = 0u;
        var end = 2u * counts.x * counts.y;
        if is_mesh {
            at = collider + word_of(collider, cell_of(head, low));
            end = collider + word_of(collider, cell_of(head, high) + 1u);
        }
        end = select(0u, end, all(least <= vec3i(extent)) && min(most.x, most.z) >= 0);
        while at < end && tried < MAX_TRIANGLES {
            var corners: Convex;
            var is_found = false;
            if is_mesh {
                let found = next_leaf(at, end, low, high);
                let a = fetch(collider + found.y);
                let b = fetch(collider + found.y + 1u);
                let c = fetch(collider + found.y + 2u);
                corners.a = a.xyz;
                corners.b = b.xyz;
                corners.c = c.xyz;
                corners.normal = vec3i(a.w, b.w, c.w);
                at = found.x;
                is_found = found.y != 0u;
            } else {
                for (; at < end && !is_found; at++) {
                    let square = first + vec2u((at >> 1u) % counts.x, (at >> 1u) / counts.x);
                    let odd = at & 1u;
                    corners.a = heightmap_corner(collider, head.x, steps, square + odd);
                    corners.b = heightmap_corner(collider, head.x, steps, square + vec2u(odd, 1u - odd));
                    corners.c = heightmap_corner(collider, head.x, steps, square + vec2u(1u - odd, odd));
                    is_found = max(corners.a.y, max(corners.b.y, corners.c.y)) >= low.y;
                }
            }
            if !is_found {
                break;
            }
            corners.a = mul_axes(corners.a, size);
            corners.b = mul_axes(corners.b, size);
            corners.c = mul_axes(corners.c, size);
            corners.radius = radius;
            hit = earlier(hit, triangle(ray, corners, is_mesh, shrink));
            tried++;
        }
        if tried == MAX_TRIANGLES && hit.share > passed && any(ray.stride != vec3i(0)) {
            hit = no_hit();
            hit.share = passed;
            hit.normal = -fine_unit(ray.stride);
            hit.impact = -inner(hit.normal, ray.velocity);
        }
        if hit.share <= reached {
            break;
        }
        passed = reached;
    }
    return hit;
}
