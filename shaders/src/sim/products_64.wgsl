// What stands in for products.wgsl on a device that has integers of 64 bits.

fn mul_high(a: u32, b: u32) -> u32 {
    return u32((u64(a) * u64(b)) >> 32u);
}

fn mul(a: i32, b: i32) -> i32 {
    let product = i64(a) * i64(b);
    return i32((product + i64((1 << 29u) + ((a ^ b) >> 31u))) >> 30u);
}

fn mul_axes(a: vec3i, b: vec3i) -> vec3i {
    let product = vec3<i64>(a) * vec3<i64>(b);
    return vec3i((product + vec3<i64>((1 << 29u) + ((a ^ b) >> vec3u(31u)))) >> vec3u(30u));
}
