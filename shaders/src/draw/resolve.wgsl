// Adds the splats' sums to the picture, and leaves them at zero for the next.

@group(0) @binding(0) var<storage, read_write> sums: array<u32>;
@group(0) @binding(1) var<uniform> pixels: vec2u;

@fragment
fn fragment(spot: Spot) -> @location(0) vec4f {
    let first = first_word(vec2u(spot.pixel.xy), pixels);
    var sum = vec3f(0.0);
    for (var plane = sums[0]; plane > 0u; plane--) {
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
