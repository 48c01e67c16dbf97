// Size, rotation and colour, derived when drawing. They use floats and never feed back.

const TICK: f32 = 1.0 / 60.0;

struct Appearance {
    // Full width, in world units.
    size: f32,
    // Degrees anticlockwise.
    rotation: f32,
    // sRGB and straight alpha.
    color: vec4f,
    texture_layer: u32,
    is_additive: bool,
    // In ticks of motion.
    stretch: f32,
}

fn fetch_floats(row: u32) -> vec4f {
    return bitcast<vec4f>(fetch(row));
}

fn chance(key: u32, stream: u32) -> f32 {
    return f32(hash(key, stream) >> 8u) / 16777216.0;
}

// A curve's four numbers at a fraction of the life. A key is two rows: its fraction, its numbers.
fn curve_at(row: u32, keys: u32, progress: f32) -> vec4f {
    var next = min(1u, keys - 1u);
    while next + 1u < keys && fetch_floats(row + 2u * next).x < progress {
        next++;
    }
    let start_row = row + 2u * (max(next, 1u) - 1u);
    let start = fetch_floats(start_row).x;
    let end = fetch_floats(row + 2u * next).x;
    let share = saturate((progress - start) / max(end - start, 1e-6));
    return mix(fetch_floats(start_row + 1u), fetch_floats(row + 2u * next + 1u), share);
}

// `age` is in ticks and need not be whole.
fn appearance(layer_row: u32, who: Identity, age: f32) -> Appearance {
    let curves = vec4u(fetch(layer_row + 2u));
    let turning = fetch_floats(layer_row + 3u);
    let rest = fetch(layer_row + 4u);
    let progress = age / f32(who.life);

    let sizes = curve_at(curves.x, curves.y, progress);
    let low = mix(sizes.x, sizes.y, chance(who.key, STREAM_SIZE));
    let high = mix(sizes.z, sizes.w, chance(who.key, STREAM_SIZE + 1u));

    let spin_draw = chance(who.key, STREAM_SPIN);
    let acceleration = mix(bitcast<f32>(rest.x), bitcast<f32>(rest.y), spin_draw);
    // The spin grows after each tick's turn, so the first tick turns by the spin alone.
    let growth = acceleration * max(age - 1.0, 0.0) * TICK / 2.0;
    let mean_spin = mix(turning.z, turning.w, spin_draw) + growth;
    return Appearance(
        mix(low, high, chance(who.key, STREAM_SIZE + 2u)),
        mix(turning.x, turning.y, chance(who.key, STREAM_ROTATION)) + mean_spin * age * TICK,
        curve_at(curves.z, curves.w, progress),
        u32(rest.z) & 0xffffu,
        (rest.z >> 16u) != 0,
        bitcast<f32>(rest.w) / TICK,
    );
}
