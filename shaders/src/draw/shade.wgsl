// Turns a particle's light and its texture into what is blended.
//
// The output is premultiplied, and additive particles write no alpha, so one blend state and one
// draw call serve `alpha`, `add` and `premultiplied` in any order.

const BLENDING_MULTIPLY: u32 = 1u;
const BLENDING_SCREEN: u32 = 2u;
const BLENDING_PREMULTIPLIED: u32 = 3u;
override BLENDING: u32 = 0u;
override HAS_PICTURE: bool = false;

// Outside clip space.
const NOWHERE: vec4f = vec4f(2.0, 2.0, 2.0, 1.0);

@group(1) @binding(1) var built_in: texture_2d_array<f32>;
@group(1) @binding(2) var texture_sampler: sampler;
@group(2) @binding(0) var picture: texture_2d<f32>;

fn shade(light: vec4f, uv: vec2f, texture_layer: u32) -> vec4f {
    var texel: vec4f;
    if HAS_PICTURE {
        texel = textureSample(picture, texture_sampler, uv);
    } else {
        texel = textureSample(built_in, texture_sampler, uv, texture_layer);
    }
    if IS_SRGB {
        // A texture holds light, which is multiplied by its alpha unless it came that way.
        let weight = select(max(texel.a, 1e-4), 1.0, BLENDING == BLENDING_PREMULTIPLIED);
        texel = vec4f(to_srgb(saturate(texel.rgb / weight)) * weight, texel.a);
    }
    let color = light * texel;
    if BLENDING == BLENDING_MULTIPLY {
        // Where nothing is behind it, it can only show as the shadow that it would cast.
        let passed = color.rgb + (1.0 - color.a);
        return vec4f(passed, saturate(1.0 - dot(passed, vec3f(0.2126, 0.7152, 0.0722))));
    }
    return select(color, saturate(color), BLENDING == BLENDING_SCREEN);
}
