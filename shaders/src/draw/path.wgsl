// Goes back along a particle's last tick to the picture's moment.

// In its layer's units, and in ticks.
struct Path {
    // From there to where it is at the table's present.
    remainder: vec3f,
    velocity: vec3f,
    // Along its velocity, or the way that it last went if it has stopped. It may have any length.
    heading: vec3f,
    // How long it has gone straight, and how long it has moved at all.
    straight: f32,
    moving: f32,
}

fn to_units(v: vec3i, bits: u32) -> vec3f {
    return vec3f(v) * exp2(-f32(bits));
}

// The inverse of `way_of`.
fn along_way(way: u32) -> vec3f {
    let place = vec2f(vec2u((way - 1u) / 243u, (way - 1u) % 243u)) / 121.0 - 1.0;
    let z = 1.0 - abs(place.x) - abs(place.y);
    return normalize(vec3f(place + sign(place) * min(z, 0.0), z));
}

// `lived` is the time from when it was due to the table's present.
fn path_of(index: u32, layer: Layer, lived: f32, behind: f32) -> Path {
    let stored = load_vector(index, VELOCITY);
    let velocity = to_units(stored, layer.velocity_bits);
    // The last step added the velocity, so going back along it lands between two true positions.
    var path = Path(velocity * behind, velocity, velocity, lived - behind, lived - behind);
    if IS_TRACED && !KEEPS_NORMAL {
        let trace = load_trace(index);
        let low = trace % WAYS;
        let high = trace / WAYS;
        let is_bent = high >= BENT;
        let moments = select(low, (high - BENT) / LENGTHS, is_bent);
        var straight = lived;
        if is_bent || !is_slow(stored) {
            straight = min(f32(moments) / f32(MOMENTS), lived);
        }
        path.remainder = velocity * min(behind, straight);
        path.straight = max(straight - behind, 0.0);
        let is_before_bend = is_bent && behind > straight;
        if low != 0u && (is_before_bend || is_slow(stored)) {
            path.heading = along_way(low);
            if is_before_bend {
                let code = (high - BENT) % LENGTHS;
                let exponent = max(code / 32u, 1u) - 1u;
                let came = (f32(code - exponent * 32u) + 0.5) * exp2(f32(exponent) - f32(layer.position_bits));
                path.velocity = path.heading * came / max(min(lived, 1.0) - straight, 1e-3);
                path.remainder += path.velocity * (behind - straight);
                path.straight = lived - behind;
            }
        }
        // One that has come to rest stays as it was at the end of that tick.
        let has_rested = rested(trace) != 0u && all(stored == vec3i(0));
        path.moving = select(path.moving, lived, has_rested) - f32(rested(trace));
    }
    return path;
}

fn turned_path(path: Path, turn: mat3x3f) -> Path {
    return Path(path.remainder, turn * path.velocity, turn * path.heading, path.straight, path.moving);
}
