// Adds its glow to the linear HDR light of the background and the particles, and encodes that for
// the screen.

const TONE_CLIP: u32 = 1u;
const TONE_FILMIC: u32 = 2u;

struct Stage {
    // Linear and premultiplied.
    background: vec4f,
    bloom: f32,
    tone_mapping: u32,
}

@group(0) @binding(0) var<uniform> stage: Stage;
@group(0) @binding(1) var light: texture_2d<f32>;
@group(0) @binding(2) var glow: texture_2d<f32>;
@group(0) @binding(3) var linear_sampler: sampler;

// False where the target does the encoding itself.
override ENCODE_SRGB: bool = true;
override HAS_BLOOM: bool = false;

fn brightest(color: vec3f) -> f32 {
    return max(color.r, max(color.g, color.b));
}

fn tone_map(color: vec3f) -> vec3f {
    if stage.tone_mapping == TONE_CLIP {
        return saturate(color);
    }
    if stage.tone_mapping == TONE_FILMIC {
        return 1.0 - exp(-1.4 * color);
    }
    // Light up to 1 is left alone, so that an opaque particle has the colour that was written.
    // Beyond that it fades toward white. Keeping all of its hue on the way would turn fire pink.
    let peak = max(brightest(color), 1.0);
    return mix(vec3f(1.0), mix(color / peak, saturate(color), 0.7), 1.0 / (1.0 + 0.12 * (peak - 1.0)));
}

@fragment
fn fragment(spot: Spot) -> @location(0) vec4f {
    var scene = clamp(textureLoad(light, vec2i(spot.pixel.xy), 0), vec4f(0.0), vec4f(6e4));
    if HAS_BLOOM {
        // The background does not glow.
        let blurred = textureSampleLevel(glow, linear_sampler, spot.uv, 0.0).rgb;
        scene += vec4f(max(blurred - stage.background.rgb, vec3f(0.0)) * stage.bloom, 0.0);
    }
    let color = tone_map(scene.rgb);
    // Added light has no alpha of its own, and needs some to show on a transparent background.
    let alpha = saturate(max(scene.a, brightest(color)));
    let straight = color / max(alpha, 1e-6);
    return vec4f(select(straight, to_srgb(straight), ENCODE_SRGB), alpha);
}
