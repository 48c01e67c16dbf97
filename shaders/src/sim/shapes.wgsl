// Uniform points in shapes. The Rust twin says what each one's numbers mean.

fn fraction_of(dice: u32, stream: u32) -> i32 {
    return i32(hash(dice, stream) >> 2u);
}

// The direction with this z and this distance from the z axis, at a random angle about it.
fn on_ring(z: i32, radius: i32, dice: u32) -> vec3i {
    return polish(vec3i(scale(around(hash(dice, 0u)), radius).xy, z));
}

fn any_direction(dice: u32) -> vec3i {
    let z = draw_signed(hash(dice, 1u));
    return on_ring(z, square_root(ONE - mul(z, z)), dice);
}

fn on_line(start: vec3i, along: vec3i, dice: u32) -> vec3i {
    return start + scale(along, fraction_of(dice, 0u));
}

fn in_circle(numbers: vec4i, first: vec3i, second: vec3i, dice: u32) -> vec3i {
    let reach = mul(numbers.w, square_root(draw(numbers.y, ONE, hash(dice, 0u))));
    let point = scale(around(u32(numbers.x) << 8u), reach);
    return scale(first, point.x) + scale(second, point.y);
}

fn in_box(half_size: vec3i, dice: u32) -> vec3i {
    return vec3i(
        mul(half_size.x, draw_signed(hash(dice, 0u))),
        mul(half_size.y, draw_signed(hash(dice, 1u))),
        mul(half_size.z, draw_signed(hash(dice, 2u))),
    );
}

fn on_box(half_size: vec3i, faces: vec4i, dice: u32) -> vec3i {
    let point = in_box(half_size, dice);
    let choice = fraction_of(dice, 3u);
    let face = u32(choice >= faces.x) + u32(choice >= faces.y);
    let on_face = select(half_size, -half_size, point < vec3i(0));
    return select(point, on_face, vec3u(0u, 1u, 2u) == vec3u(face));
}

fn in_sphere(numbers: vec4i, dice: u32) -> vec3i {
    let depth = max(max(fraction_of(dice, 2u), fraction_of(dice, 3u)), fraction_of(dice, 4u));
    let point = scale(any_direction(dice), mul(numbers.w, max(depth, numbers.x)));
    return vec3i(point.x, select(abs(point.y), point.y, numbers.y == 0), point.z);
}

fn in_solid_cone(numbers: vec4i, dice: u32) -> vec3i {
    let third = select(0, fraction_of(dice, 3u), numbers.x == 0);
    let level = max(max(fraction_of(dice, 1u), fraction_of(dice, 2u)), third);
    let outward = max(max(fraction_of(dice, 4u), fraction_of(dice, 5u)), numbers.x);
    let point = scale(around(hash(dice, 0u)), mul(mul(numbers.w, level), outward));
    return vec3i(point.x, mul(numbers.y, level), point.y);
}

fn in_torus(numbers: vec4i, dice: u32) -> vec3i {
    let depth = max(max(fraction_of(dice, 2u), fraction_of(dice, 3u)), numbers.x);
    let in_tube = scale(around(hash(dice, 1u)), mul(numbers.y, depth));
    // Of a point and its mirror image in the tube, each is as likely as its circle is long.
    let outward = select(-in_tube.x, in_tube.x, draw_signed(hash(dice, 4u)) < in_tube.x);
    let point = scale(around(hash(dice, 0u)), numbers.w + mul(numbers.w, outward));
    return vec3i(point.x, mul(numbers.w, in_tube.y), point.y);
}

// `list` is the first row of a module's table, and how many it has.
fn on_segments(list: vec2u, half_size: vec3i, dice: u32) -> vec3i {
    let row = weighted_row(list, 2u, dice);
    return on_line(fetch(row).xyz, fetch(row + 1u).xyz, hash(dice, 4u)) + in_box(half_size, dice);
}

struct OnPatch {
    point: vec3i,
    normal: vec3i,
}

fn on_patches(list: vec2u, dice: u32) -> OnPatch {
    let row = weighted_row(list, 3u, dice);
    let corner = fetch(row).xyz * (ONE >> 16u);
    let first = fetch(row + 1u).xyz * (ONE >> 16u);
    let second = fetch(row + 2u).xyz * (ONE >> 16u);
    var shares = vec2i(fraction_of(dice, 1u), fraction_of(dice, 2u));
    // The far half of the parallelogram is the triangle turned round.
    if fetch(row + 1u).w != 0 && shares.x > ONE - shares.y {
        shares = vec2i(ONE) - shares;
    }
    return OnPatch(corner + scale(first, shares.x) + scale(second, shares.y), outer(unit(first), unit(second)));
}

fn weighted_row(list: vec2u, rows: u32, dice: u32) -> u32 {
    let choice = fraction_of(dice, 3u);
    var low = 0u;
    var high = list.y / rows;
    while high - low > 1u {
        let middle = (low + high) >> 1u;
        let is_before = fetch(list.x + rows * middle).w <= choice;
        low = select(low, middle, is_before);
        high = select(middle, high, is_before);
    }
    return list.x + rows * low;
}

fn in_turn(list: vec2u, key: u32) -> vec3i {
    return fetch(list.x + key % max(list.y, 1u)).xyz;
}
