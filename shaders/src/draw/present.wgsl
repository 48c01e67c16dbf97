// Adds its glow to the linear HDR light of the background and the particles, and encodes that for
// the screen.

const TONE_CLIP: u32 = 1u;
const TONE_FILMIC: u32 = 2u;

struct Stage {
    // Linear and premultiplied.
    background: vec4f,
    bloom: f32,
    tone_mapping: u32,
    // Added to a pixel of the target, gives its texel of the light.
    shift: vec2i,
    // The target's corner in the glow, and its size there, from 0 to 1.
    glow_part: vec4f,
}

@group(0) @binding(0) var<uniform> stage: Stage;
@group(0) @binding(1) var light: texture_2d<f32>;
@group(0) @binding(2) var glow: texture_2d<f32>;
@group(0) @binding(3) var linear_sampler: sampler;

// False where the target does the encoding itself.
override ENCODE_SRGB: bool = true;
// Straight for files, premultiplied for a desktop's compositor, or for blending over a game's picture.
const ALPHA_STRAIGHT: u32 = 0u;
const ALPHA_OVER: u32 = 2u;
override ALPHA: u32 = 0u;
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
    var scene = clamp(textureLoad(light, vec2i(spot.pixel.xy) + stage.shift, 0), vec4f(0.0), vec4f(6e4));
    if HAS_BLOOM {
        // The background does not glow.
        let uv = stage.glow_part.xy + spot.uv * stage.glow_part.zw;
        let blurred = textureSampleLevel(glow, linear_sampler, uv, 0.0).rgb;
        scene += vec4f(max(blurred - stage.background.rgb, vec3f(0.0)) * stage.bloom, 0.0);
    }
    let color = tone_map(scene.rgb);
    // Added light has no alpha of its own, and needs some to show on a transparent background.
    if ALPHA != ALPHA_STRAIGHT {
        let encoded = select(color, to_srgb(color), ENCODE_SRGB);
        return vec4f(encoded, saturate(max(scene.a, select(brightest(encoded), 0.0, ALPHA == ALPHA_OVER))));
    }
    let alpha = saturate(max(scene.a, brightest(color)));
    let straight = color / max(alpha, 1e-6);
    return vec4f(select(straight, to_srgb(straight), ENCODE_SRGB), alpha);
}
