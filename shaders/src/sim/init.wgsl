// The modules that run once, at birth. The Rust twin says what each one's numbers mean.

// A newborn, relative to its place of birth.
struct Launch {
    position: vec3i,
    velocity: vec3i,
    // The velocity's direction, which a speed of zero does not lose.
    heading: vec3i,
    // The share of the emitter's velocity that it gets, and the most of that which counts.
    carry: vec2i,
    // How far from that position it starts, if it assembles.
    is_scattered: bool,
    scatter: vec3i,
    // That of the last shape which has one, of any length. Only drawing reads it.
    normal: vec3i,
}

fn offset_by(before: Launch, by: vec3i, normal: vec3i) -> Launch {
    var newborn = before;
    newborn.position += by;
    newborn.normal = normal;
    return newborn;
}

fn outward(newborn: Launch, by: vec3i) -> Launch {
    return offset_by(newborn, by, by);
}

fn propel(before: Launch, heading: vec3i, speed: i32) -> Launch {
    var newborn = redirect(before, before.velocity + scale(heading, speed));
    newborn.heading = select(newborn.heading, heading, all(before.velocity == vec3i(0)));
    return newborn;
}

fn redirect(before: Launch, velocity: vec3i) -> Launch {
    var newborn = before;
    newborn.velocity = velocity;
    newborn.heading = unit(velocity);
    return newborn;
}

fn in_cone(axis: vec3i, half_spread: u32, dice: u32) -> vec3i {
    // Area grows with the squared sine of half the angle from the axis, and the larger of two
    // uniform draws is distributed as the square root of one.
    let half_sine = mul(sine(half_spread), i32(max(hash(dice, 1u), hash(dice, 2u)) >> 2u));
    let square = mul(half_sine, half_sine);
    let radius = mul(half_sine, square_root(ONE - square)) * 2;
    let local = on_ring(ONE - square - square, radius, dice);
    let is_near_x = abs(axis.x) > ONE >> 1u;
    let side = unit(outer(axis, select(vec3i(ONE, 0, 0), vec3i(0, ONE, 0), is_near_x)));
    return polish(scale(side, local.x) + scale(outer(axis, side), local.y) + scale(axis, local.z));
}

fn transform(v: vec3i, rows: u32) -> vec3i {
    let x = fetch(rows);
    let y = fetch(rows + 1u);
    let z = fetch(rows + 2u);
    let product = vec3i(inner(x.xyz, v), inner(y.xyz, v), inner(z.xyz, v));
    return (product << vec3u(u32(fetch(rows + 3u).x))) + vec3i(x.w, y.w, z.w);
}

fn initialize(before: Launch, row: u32, values: i32, key: u32, first: u32) -> Launch {
    let head = vec3u(fetch(row).xyz);
    let kind = head.x;
    let rows = numbers_row(row, values);
    let numbers = draw_row(fetch(rows), fetch(rows + 1u), key, first);
    let dice = hash(key, first + 4u);
    var newborn = before;
    if HAS_INIT_SPHERE && kind == INIT_SPHERE {
        newborn = outward(before, in_sphere(numbers, dice));
    }
    if HAS_INIT_BOX && kind == INIT_BOX {
        newborn = outward(before, in_box(numbers.xyz, dice));
    }
    if HAS_INIT_BOX_SURFACE && kind == INIT_BOX_SURFACE {
        let point = on_box(numbers.xyz, fetch(rows + 2u), dice);
        newborn = offset_by(before, point, select(vec3i(0), point, abs(point) == numbers.xyz));
    }
    if HAS_INIT_LINE && kind == INIT_LINE {
        let along = draw_row(fetch(rows + 2u), fetch(rows + 3u), key, first + 5u).xyz;
        newborn.position += on_line(numbers.xyz, along, dice);
    }
    if HAS_INIT_TETHER && kind == INIT_TETHER {
        newborn.position += scale(numbers.xyz, ONE - i32(way_along(key, u32(fetch(rows + 2u).x)) << 14u));
    }
    if HAS_INIT_SCATTER && kind == INIT_SCATTER {
        newborn.is_scattered = true;
        newborn.scatter = scale(any_direction(dice), numbers.w);
    }
    if HAS_INIT_CIRCLE && kind == INIT_CIRCLE {
        let across = fetch(rows + 2u).xyz;
        let up = fetch(rows + 3u).xyz;
        let point = in_circle(numbers, across, up, dice);
        newborn = offset_by(before, point, select(outer(across, up), point, numbers.y == ONE));
    }
    if HAS_INIT_CONE && kind == INIT_CONE {
        let point = in_solid_cone(numbers, dice);
        newborn = offset_by(before, point, flatten(vec3i(0, select(-ONE, ONE, numbers.y < 0), 0), unit(point)));
    }
    if HAS_INIT_TORUS && kind == INIT_TORUS {
        let point = in_torus(numbers, dice);
        newborn = offset_by(before, point, point - toward(vec3i(point.x, 0, point.z), numbers.w));
    }
    if HAS_INIT_SEGMENTS && kind == INIT_SEGMENTS {
        newborn.position += on_segments(head.yz, numbers.xyz, dice);
    }
    if HAS_INIT_PATCHES && kind == INIT_PATCHES {
        let found = on_patches(head.yz, dice);
        newborn = offset_by(before, scale(found.point, numbers.w), scale(found.normal, numbers.w));
    }
    if HAS_INIT_POINTS && kind == INIT_POINTS {
        newborn = outward(before, scale(in_turn(head.yz, key), numbers.w));
    }
    if HAS_INIT_HEADINGS && kind == INIT_HEADINGS {
        newborn = propel(before, in_turn(head.yz, key), numbers.w);
    }
    if HAS_INIT_INHERIT_VELOCITY && kind == INIT_INHERIT_VELOCITY {
        newborn.carry = numbers.xw;
    }
    if HAS_INIT_VELOCITY && kind == INIT_VELOCITY {
        let spreads = fetch(rows + 2u);
        let half_spread = u32(draw(spreads.x, spreads.y, hash(key, first + 5u))) << 8u;
        newborn = propel(before, in_cone(unit(numbers.xyz), half_spread, dice), numbers.w);
    }
    if HAS_INIT_VELOCITY_2D && kind == INIT_VELOCITY_2D {
        newborn = propel(before, around(u32(numbers.x) << 8u), numbers.w);
    }
    if HAS_INIT_VELOCITY_3D && kind == INIT_VELOCITY_3D {
        let raised = around(u32(numbers.y) << 8u);
        newborn = propel(before, scale(around(u32(numbers.x) << 8u), raised.x) + vec3i(0, 0, raised.y), numbers.w);
    }
    if HAS_INIT_RADIAL_VELOCITY && kind == INIT_RADIAL_VELOCITY {
        var heading = unit(before.position);
        if all(before.position == vec3i(0)) {
            heading = any_direction(dice);
        }
        newborn = propel(before, heading, numbers.w);
    }
    if HAS_INIT_CONSTANT_POSITION && kind == INIT_CONSTANT_POSITION {
        newborn.position = numbers.xyz;
    }
    if HAS_INIT_CONSTANT_VELOCITY && kind == INIT_CONSTANT_VELOCITY {
        newborn = redirect(before, numbers.xyz);
    }
    if HAS_INIT_TRANSFORM_POSITION && kind == INIT_TRANSFORM_POSITION {
        newborn.position = transform(before.position, rows);
        newborn.normal = transform(before.normal, rows) - transform(vec3i(0), rows);
    }
    if HAS_INIT_TRANSFORM_VELOCITY && kind == INIT_TRANSFORM_VELOCITY {
        newborn = redirect(before, transform(before.velocity, rows));
    }
    return newborn;
}

// Runs a layer's `init` list.
fn launch(layer: Layer, key: u32, values: i32) -> Launch {
    var newborn: Launch;
    for (var index = 0u; index < layer.init_count; index++) {
        let row = layer.modules_row + index * MODULE_ROWS;
        newborn = initialize(newborn, row, values, key, STREAM_INIT + index * STREAMS_PER_MODULE);
    }
    return newborn;
}
