// Products of 64 bits, on a device that has no such integers.

// The upper half of a 64-bit product, from 16-bit pieces.
fn mul_high(a: u32, b: u32) -> u32 {
    let middle = (a >> 16u) * (b & 0xffffu) + (((a & 0xffffu) * (b & 0xffffu)) >> 16u);
    let carried = (a & 0xffffu) * (b >> 16u) + (middle & 0xffffu);
    return (a >> 16u) * (b >> 16u) + (middle >> 16u) + (carried >> 16u);
}

// a × b / ONE.
fn mul(a: i32, b: i32) -> i32 {
    let x = u32(abs(a));
    let y = u32(abs(b));
    let size = i32((mul_high(x, y) << 2u) + ((((x * y) >> 29u) + 1u) >> 1u));
    return select(size, -size, (a ^ b) < 0);
}

// `mul` for each axis. A driver inlines every call, and three of `mul` take it far longer than this.
fn mul_axes(a: vec3i, b: vec3i) -> vec3i {
    let x = vec3u(abs(a));
    let y = vec3u(abs(b));
    let half = vec3u(16u);
    let low = vec3u(0xffffu);
    let middle = (x >> half) * (y & low) + (((x & low) * (y & low)) >> half);
    let high = (x >> half) * (y >> half) + (middle >> half) + (((x & low) * (y >> half) + (middle & low)) >> half);
    let size = vec3i((high << vec3u(2u)) + ((((x * y) >> vec3u(29u)) + vec3u(1u)) >> vec3u(1u)));
    return select(size, -size, (a ^ b) < vec3i(0));
}
