// Which way a mesh stands, or a quad that does not face the camera.

// Whether it lies across the normal of the shape that bore it, which takes its `init` list to find.
override FACES_NORMAL: bool = false;

fn any_axis(key: u32, stream: u32) -> vec3f {
    let z = chance(key, stream) * 2.0 - 1.0;
    let angle = chance(key, stream + 1u) * TAU;
    return vec3f(vec2f(cos(angle), sin(angle)) * sqrt(1.0 - z * z), z);
}

fn turned_about(v: vec3f, axis: vec3f, angle: f32) -> vec3f {
    let across = cross(axis, v);
    return v + across * sin(angle) + cross(axis, across) * (1.0 - cos(angle));
}

fn direction_or(v: vec3f, otherwise: vec3f) -> vec3f {
    return normalize(select(otherwise, v, dot(v, v) > 1e-30));
}

// Its right, its up and its normal.
fn stance(seen: Sighting, look: Appearance) -> mat3x3f {
    let who = seen.who.particle;
    var given = look.normal;
    if FACES_NORMAL {
        let source = load_source(seen.source_row);
        let newborn = launch(load_layer(source.layer_row), who.key, values_at(source, who.born).x);
        given = direction_or(vec3f(newborn.normal), vec3f(0.0, 0.0, 1.0));
    }
    if KEEPS_NORMAL {
        let way = load_trace(seen.slot);
        given = select(along_way(way), vec3f(0.0, 0.0, 1.0), way == 0u);
    }
    let is_tumbling = look.facing == FACING_TUMBLE;
    let normal = select(given, any_axis(who.key, STREAM_TUMBLE), is_tumbling);
    let axis = select(given, any_axis(who.key, STREAM_TUMBLE + 2u), is_tumbling);
    let level = normalize(select(vec3f(normal.z, 0.0, -normal.x), vec3f(1.0, 0.0, 0.0), abs(normal.y) > 0.999));
    let up = normalize(cross(normal, level));
    let angle = to_radians(look.rotation);
    let turned_up = turned_about(up, axis, angle);
    let turned_normal = turned_about(normal, axis, angle);
    return seen.turn * mat3x3f(cross(turned_up, turned_normal), turned_up, turned_normal);
}
