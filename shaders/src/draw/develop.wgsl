// Adds its glow to the linear HDR light of the background and the particles, and tone-maps that.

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

// Linear, from 0 to 1, with how much it covers.
fn develop(spot: Spot) -> vec4f {
    var scene = clamp(textureLoad(light, vec2i(spot.pixel.xy) + stage.shift, 0), vec4f(0.0), vec4f(6e4));
    if HAS_BLOOM {
        // The background does not glow.
        let uv = stage.glow_part.xy + spot.uv * stage.glow_part.zw;
        let blurred = textureSampleLevel(glow, linear_sampler, uv, 0.0).rgb;
        scene += vec4f(max(blurred - stage.background.rgb, vec3f(0.0)) * stage.bloom, 0.0);
    }
    return vec4f(tone_map(scene.rgb), saturate(scene.a));
}
