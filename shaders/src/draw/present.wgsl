// Puts the particles' linear HDR light over the background and encodes it for the screen.
//
// Light up to 1 is left alone, so that an opaque particle has the colour that was written. Beyond
// that it keeps its hue and fades toward white, as an overexposed highlight does.

struct Backdrop {
    // sRGB and straight alpha.
    background: vec4f,
}

@group(0) @binding(0) var<uniform> backdrop: Backdrop;
@group(0) @binding(1) var light: texture_2d<f32>;

// False where the target does the encoding itself.
override ENCODE_SRGB: bool = true;

@vertex
fn vertex(@builtin(vertex_index) vertex: u32) -> @builtin(position) vec4f {
    return vec4f(vec2f(f32(vertex & 1u), f32(vertex >> 1u)) * 4.0 - 1.0, 0.0, 1.0);
}

fn brightest(color: vec3f) -> f32 {
    return max(color.r, max(color.g, color.b));
}

fn tone_map(color: vec3f) -> vec3f {
    let peak = max(brightest(color), 1.0);
    return mix(vec3f(1.0), color / peak, 1.0 / (1.0 + 0.12 * (peak - 1.0)));
}

@fragment
fn fragment(@builtin(position) pixel: vec4f) -> @location(0) vec4f {
    let particles = clamp(textureLoad(light, vec2i(pixel.xy), 0), vec4f(0.0), vec4f(6e4));
    let showing = backdrop.background.a * (1.0 - saturate(particles.a));
    let color = tone_map(particles.rgb + to_linear(backdrop.background.rgb) * showing);
    // Added light has no alpha of its own, and needs some to show on a transparent background.
    let alpha = saturate(max(particles.a + showing, brightest(color)));
    let straight = color / max(alpha, 1e-6);
    return vec4f(select(straight, to_srgb(straight), ENCODE_SRGB), alpha);
}
