// One triangle that covers the target.

struct Spot {
    @builtin(position) pixel: vec4f,
    @location(0) uv: vec2f,
}

@vertex
fn screen_vertex(@builtin(vertex_index) vertex: u32) -> Spot {
    let uv = vec2f(f32(vertex & 1u), f32(vertex >> 1u)) * 2.0;
    return Spot(vec4f(uv.x * 2.0 - 1.0, 1.0 - uv.y * 2.0, 0.0, 1.0), uv);
}
