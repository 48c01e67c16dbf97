// Draws the quads that the CPU has worked out. One pipeline serves most effects, so none has to be compiled
// when an effect first appears.

struct Corner {
    @builtin(position) clip: vec4f,
    @location(0) uv: vec3f,
    @location(1) light: vec4f,
    @location(2) @interpolate(flat, either) cell: vec4f,
}

@vertex
fn quads_vertex(@location(0) clip: vec4f, @location(1) light: vec4f, @location(2) uv: vec2f, @location(3) cell: u32) -> Corner {
    var part = vec4f(0.0);
    if HAS_FLIPBOOK {
        let grid = (vec2u(cell) >> vec2u(3u, 10u)) & vec2u(127u);
        part = vec4f(vec2f(vec2u((cell >> 17u) % grid.x, (cell >> 17u) / grid.x)), 1.0, 1.0) / vec2f(grid).xyxy;
    }
    return Corner(clip, vec3f(uv, f32(cell & 7u) + 0.5), light, part);
}

@fragment
fn quads_fragment(corner: Corner) -> @location(0) vec4f {
    return shade(corner.light, corner.uv, corner.cell);
}
