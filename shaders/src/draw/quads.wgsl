// Draws the quads that the CPU has worked out. One pipeline serves most effects, so none has to be compiled
// when an effect first appears.

@vertex
fn quads_vertex(@location(0) clip: vec4f, @location(1) light: vec4f, @location(2) uv: vec2f, @location(3) cell: u32, @location(4) detail: vec4f) -> Corner {
    var part = vec4f(0.0);
    if HAS_FLIPBOOK {
        let grid = (vec2u(cell) >> vec2u(3u, 10u)) & vec2u(127u);
        part = vec4f(vec2f(vec2u((cell >> 17u) % grid.x, (cell >> 17u) / grid.x)), 1.0, 1.0) / vec2f(grid).xyxy;
    }
    return Corner(clip, vec4f(uv, f32(cell & 7u) + 0.5, UNCUT), light, part, select(vec4f(0.0), detail, HAS_SURFACE));
}
