// What drawing needs of a particle's path beyond its position and velocity, in one word. The Rust twin
// says how it is laid out.

// Whether the layer at the lineage's end keeps one.
override IS_TRACED: bool = false;
// Whether that is only the normal of the contact that bore it.
override KEEPS_NORMAL: bool = false;

const WAYS: u32 = 59050u;
const BENT: u32 = 36001u;
const LENGTHS: u32 = 1024u;
const MOMENTS: u32 = 32u;

// Rounding decides the direction of a velocity this small, as drag brings it to a stop.
fn is_slow(velocity: vec3i) -> bool {
    return largest(velocity) < 0x2000u;
}

fn way_of(v: vec3i) -> u32 {
    let sizes = vec3u(abs(v));
    let sum = sizes.x + sizes.y + sizes.z;
    let shares = vec2u(vec2i(ratio(sizes.x, sum), ratio(sizes.y, sum)));
    let level = ((shares >> vec2u(15u)) * 121u + 0x4000u) >> vec2u(15u);
    let folded = select(level, 121u - level.yx, v.z < 0);
    let place = select(121u + folded, 121u - folded, v.xy < vec2i(0));
    return select(1u + place.x * 243u + place.y, 0u, sum == 0u);
}

// A length as a float with 5 bits after its first.
fn length_code(size: u32) -> u32 {
    let exponent = bit_length(size | 32u) - 6u;
    return exponent * 32u + (size >> exponent);
}

// The ticks that a particle has lain still against a solid.
fn rested(trace: u32) -> u32 {
    return select(0u, trace / WAYS, trace / WAYS < BENT);
}
