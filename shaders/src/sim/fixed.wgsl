// Fixed-point arithmetic. Drivers may round, fuse and reorder floats, so the simulation has none.
// It also avoids signed `%` and `/`, and `countLeadingZeros`, which some back ends get wrong.
// Everything rounds to nearest, halves away from zero, so that left mirrors right.

// 1 with 30 fractional bits, the scale of factors and directions.
const ONE: i32 = 1073741824;

// Stops a position at the edge of its scale, where it would otherwise go on to wrap.
fn confine(v: vec3i) -> vec3i {
    return clamp(v, vec3i(1 - ONE), vec3i(ONE - 1));
}

fn with_sign(magnitudes: vec3u, signs: vec3i) -> vec3i {
    return select(vec3i(magnitudes), -vec3i(magnitudes), signs < vec3i(0));
}

fn scale(v: vec3i, factor: i32) -> vec3i {
    return mul_axes(v, vec3i(factor));
}

fn inner(a: vec3i, b: vec3i) -> i32 {
    let products = mul_axes(a, b);
    return products.x + products.y + products.z;
}

// The cross product.
fn outer(a: vec3i, b: vec3i) -> vec3i {
    return mul_axes(a.yzx, b.zxy) - mul_axes(a.zxy, b.yzx);
}

fn round_shift(v: vec3i, bits: u32) -> vec3i {
    return with_sign((vec3u(abs(v)) + ((1u << bits) >> 1u)) >> vec3u(bits), v);
}

fn divide(v: vec3i, divisor: u32) -> vec3i {
    return with_sign((vec3u(abs(v)) + (divisor >> 1u)) / divisor, v);
}

// How many bits it takes to write x.
fn bit_length(x: u32) -> u32 {
    var bits = select(0u, 16u, x > 0xffffu);
    bits += select(0u, 8u, (x >> bits) > 0xffu);
    bits += select(0u, 4u, (x >> bits) > 0xfu);
    bits += select(0u, 2u, (x >> bits) > 3u);
    return bits + min(x >> bits, 2u);
}

fn newton_step(x: u32, y: u32) -> u32 {
    let root = (x * y + 0x4000u) >> 15u;
    let error = i32(0x80000000u - root * y);
    return y + u32((i32(y) * ((error + 0x2000) >> 14u) + 0x20000) >> 18u);
}

// 1 / √x with 15 fractional bits, for x from ¼ to 1 with 16.
fn inverse_sqrt(x: u32) -> u32 {
    // A parabola within 2.4%, which two Newton steps bring down to the last bit.
    let guess = 87517u - ((x * (107654u - ((x * 53691u) >> 16u))) >> 16u);
    return newton_step(x, newton_step(x, guess));
}

// √x for x from 0 to ONE, to 15 significant bits.
fn square_root(x: i32) -> i32 {
    let positive = u32(max(x, 1));
    let doublings = (32u - bit_length(positive)) >> 1u;
    let brief = (((positive << (2u * doublings)) >> 15u) + 1u) >> 1u;
    return select(i32((brief * inverse_sqrt(brief)) >> doublings), 0, x <= 0);
}

// The vector of the given length along v, to 15 significant bits. Zero if v is.
fn toward(v: vec3i, size: i32) -> vec3i {
    let sizes = vec3u(abs(v));
    let top = bit_length(sizes.x | sizes.y | sizes.z | 1u);
    // All axes shift together until the largest has 15 bits, so the squares sum within 32.
    let brief = (((sizes << vec3u(32u - top)) >> vec3u(16u)) + 1u) >> vec3u(1u);
    let square = max(brief.x * brief.x + brief.y * brief.y + brief.z * brief.z, 0x10000000u);
    let halvings = select(0u, 1u, square >= 0x40000000u);
    let reciprocal = inverse_sqrt(((square >> (13u + 2u * halvings)) + 1u) >> 1u);
    let cosines = (((brief * reciprocal) >> vec3u(13u + halvings)) + 1u) >> vec3u(1u);
    let high = u32(abs(size)) >> 15u;
    let low = u32(abs(size)) & 0x7fffu;
    let doubled = cosines * high + ((cosines * low) >> vec3u(15u));
    return with_sign((doubled + 1u) >> vec3u(1u), v ^ vec3i(size));
}

fn largest(v: vec3i) -> u32 {
    let sizes = vec3u(abs(v));
    return max(sizes.x, max(sizes.y, sizes.z));
}

// v, or the vector of length `limit` along it if that is shorter.
fn shorten(v: vec3i, limit: i32) -> vec3i {
    // Both point the same way, so their largest axes compare as their lengths do.
    let limited = toward(v, limit);
    return select(v, limited, largest(limited) < largest(v));
}

fn magnitude(v: vec3i) -> i32 {
    return inner(toward(v, ONE), v);
}

// part / whole as a factor, to 15 bits and at most ONE.
fn ratio(part: u32, whole: u32) -> i32 {
    let shift = max(bit_length(whole), 16u) - 16u;
    return i32((((min(part, whole) >> shift) << 15u) / max(whole >> shift, 1u)) << 15u);
}

// part / whole as a factor, to 28 bits, rounded down and at most ONE.
fn portion(part: u32, whole: u32) -> i32 {
    // Long division with two digits of 15 bits, by a divisor that is rounded up.
    let both = (vec2u(part, whole) << vec2u(32u - bit_length(whole | 1u))) >> vec2u(1u);
    let divisor = (both.y >> 15u) + 1u;
    let high = (both.x / divisor) << 15u;
    let left = both.x - u32(mul(i32(both.y), i32(high)));
    return select(i32(high + (((left << 14u) / divisor) << 1u)), ONE, part >= whole);
}

// Brings a vector whose length is nearly ONE to that length, by one Newton step.
fn polish(v: vec3i) -> vec3i {
    return v + scale(v, (ONE - inner(v, v)) >> 1u);
}

fn unit(v: vec3i) -> vec3i {
    return polish(toward(v, ONE));
}

// As `unit`, to 27 bits where that has 15.
fn fine_unit(v: vec3i) -> vec3i {
    var wide = with_sign((vec3u(abs(v)) << vec3u(32u - bit_length(largest(v) | 1u))) >> vec3u(3u), v);
    wide <<= vec3u(select(0u, 1u, inner(wide, wide) < (ONE >> 2u)));
    // One factor for all axes keeps the direction, whatever its own error.
    let factor = inverse_sqrt(max(u32(inner(wide, wide)) >> 14u, 0x4000u)) << 14u;
    return polish(scale(wide, i32(factor)) << vec3u(1u));
}

// v without its part along a direction.
fn flatten(v: vec3i, normal: vec3i) -> vec3i {
    return v - scale(normal, inner(normal, v));
}

// The sine of an angle in which 2^32 is a whole turn.
fn sine(angle: u32) -> i32 {
    let within_half = angle & 0x7fffffffu;
    let x = i32(min(within_half, 0x80000000u - within_half));
    let square = mul(x, x);
    // An odd polynomial for a quarter turn. The terms sum to ONE, so right angles are exact.
    var sum = mul(162655, square) - 5018418;
    sum = mul(sum, square) + 85566142;
    sum = mul(sum, square) - 693598253;
    sum = mul(sum, square) + 1686629698;
    let size = min(mul(sum, x), ONE);
    return select(size, -size, angle >= 0x80000000u);
}

// The direction at an angle, anticlockwise from +x.
fn around(angle: u32) -> vec3i {
    return vec3i(sine(angle + 0x40000000u), sine(angle), 0);
}
