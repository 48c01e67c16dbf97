// Draws a mesh for each slot, as an instance.

// The sine and the cosine of its angle about x or y. The row holds the ranges of the first angle and the spin.
fn tilt(row: u32, seen: Sighting, stream: u32) -> vec2f {
    let ranges = fetch_floats(row);
    let key = seen.who.particle.key;
    let spun = mix(ranges.z, ranges.w, chance(key, stream + 1u)) * max(seen.path.moving, 0.0) * TICK;
    let angle = to_radians(mix(ranges.x, ranges.y, chance(key, stream)) + spun);
    return vec2f(sin(angle), cos(angle));
}

fn mesh_stance(seen: Sighting, look: Appearance) -> mat3x3f {
    if look.facing >= FACING_TUMBLE {
        return stance(seen, look);
    }
    var axes = mat3x3f(view.right, view.up, view.backward);
    if look.facing == FACING_VELOCITY {
        let up = direction_or(seen.path.heading, vec3f(0.0, 1.0, 0.0));
        let right = normalize(select(vec3f(up.y, -up.x, 0.0), vec3f(1.0 - up.x * up.x, -up.x * up.yz), abs(up.z) > 0.999));
        axes = mat3x3f(right, up, cross(right, up));
    }
    let angle = to_radians(look.rotation);
    return axes * mat3x3f(cos(angle), sin(angle), 0.0, -sin(angle), cos(angle), 0.0, 0.0, 0.0, 1.0);
}

@vertex
fn meshes_vertex(vertex: MeshVertex, @builtin(instance_index) instance: u32) -> Corner {
    let number = listing_at(instance).number;
    let seen = observe(number / PAGE_SLOTS, number % PAGE_SLOTS);
    if !seen.is_alive || seen.since_due < 0.0 {
        return hidden();
    }
    let style = load_style(seen.source_row);
    let look = appearance(seen, style);
    let row = style.source.layer_row;
    let x = tilt(row + 10u, seen, STREAM_TILT);
    let y = tilt(row + 11u, seen, STREAM_TILT + 2u);
    let turn = mesh_stance(seen, look) * mat3x3f(y.y, 0.0, -y.x, y.x * x.x, x.y, y.y * x.x, y.x * x.y, -x.x, y.y * x.y);
    let axes = mat3x3f(turn[0] * look.size.x, turn[1] * look.size.y, turn[2] * look.depth);
    let rim = fetch_floats(row + 9u).z;
    return mesh_corner(vertex, Instance(seen.relative - axes * look.pivot, axes, look.light, look.detail, look.texture_layer, look.is_lit, rim));
}
