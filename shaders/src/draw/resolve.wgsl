// Adds the splats' sums to the picture, and leaves them at zero for the next.

struct Used {
    planes: u32,
    right: u32,
    bottom: u32,
    from_right: u32,
    from_bottom: u32,
}

@group(0) @binding(0) var<storage, read_write> sums: array<u32>;
@group(0) @binding(1) var<uniform> pixels: vec2u;
// A copy of the first words, which a vertex shader can read.
@group(0) @binding(2) var<uniform> used: Used;

// Two triangles over the pixels that were touched.
@vertex
fn resolve_vertex(@builtin(vertex_index) vertex: u32) -> @builtin(position) vec4f {
    let index = vertex % 3u + vertex / 3u;
    let end = vec2u(used.right, used.bottom);
    let first = min(pixels - vec2u(used.from_right, used.from_bottom), end);
    let corner = select(first, end, vec2(index % 2u == 1u, index >= 2u));
    return vec4f((vec2f(corner) / vec2f(pixels) * 2.0 - 1.0) * vec2f(1.0, -1.0), 0.0, 1.0);
}

@fragment
fn resolve_fragment(@builtin(position) pixel: vec4f) -> @location(0) vec4f {
    let first = first_word(vec2u(pixel.xy), pixels);
    var sum = vec3f(0.0);
    for (var plane = used.planes; plane > 0u; plane--) {
        let place = first + (plane - 1u) * plane_words(pixels);
        let word = sums[place];
        if word != 0u {
            sums[place] = 0u;
        }
        sum = total(word, sum);
    }
    // More would overflow half floats.
    return vec4f(clamp(sum * QUANTUM, vec3f(0.0), vec3f(6e4)), 0.0);
}
