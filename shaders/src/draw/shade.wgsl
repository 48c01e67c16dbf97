// Turns a particle's light and its texture into what is blended.
//
// The output is premultiplied, and additive particles write no alpha, so one blend state and one
// draw call serve `alpha`, `add` and `premultiplied` in any order.

const BLENDING_MULTIPLY: u32 = 1u;
const BLENDING_SCREEN: u32 = 2u;
const BLENDING_PREMULTIPLIED: u32 = 3u;
override BLENDING: u32 = 0u;
override HAS_PICTURE: bool = false;
override HAS_FLIPBOOK: bool = false;

// Outside clip space.
const NOWHERE: vec4f = vec4f(2.0, 2.0, 2.0, 1.0);

@group(1) @binding(1) var built_in: texture_2d_array<f32>;
@group(1) @binding(2) var texture_sampler: sampler;
@group(2) @binding(0) var picture: texture_2d<f32>;

// One mipmap of a flipbook, filtered from only those texels that lie wholly within the cell. `size` and
// `cell` are in the first level's texels. A level's texel covers `span` of those, and its last the rest.
fn sample_level(uv: vec3f, cell: vec4f, size: vec2f, level: f32) -> vec4f {
    let span = f32(1u << u32(level));
    // All that a cell has, if it is too small to hold a whole texel.
    let middle = floor((cell.xy + cell.zw / 2.0) / span) + 0.5;
    // The odd hundredths keep rounding errors on the inside.
    let first = ceil(ceil(cell.xy - 0.01) / span) + 0.51;
    let last = floor(floor(cell.xy + cell.zw + 0.01) / span) - 0.51;
    let place = clamp((cell.xy + uv.xy * cell.zw) / span, min(first, middle), max(last, middle)) / floor(size / span);
    if HAS_PICTURE {
        return textureSampleLevel(picture, texture_sampler, place, level);
    }
    return textureSampleLevel(built_in, texture_sampler, place, u32(uv.z), level).rrrr;
}

// A sampler would mix in the cells around, so the levels are chosen and blended here.
fn sample_cell(uv: vec3f, part: vec4f) -> vec4f {
    var size = vec2f(textureDimensions(built_in));
    if HAS_PICTURE {
        size = vec2f(textureDimensions(picture));
    }
    let cell = part * size.xyxy;
    let texels = max(length(dpdx(uv.xy) * cell.zw), length(dpdy(uv.xy) * cell.zw));
    // With under four texels a side, too little of the cell would be left.
    let level = max(min(log2(max(texels, 1.0)), floor(log2(min(cell.z, cell.w))) - 2.0), 0.0);
    return mix(sample_level(uv, cell, size, floor(level)), sample_level(uv, cell, size, ceil(level)), fract(level));
}

// `uv` is a place within `cell`, and the middle of a built-in texture's layer.
fn shade(light: vec4f, uv: vec3f, cell: vec4f) -> vec4f {
    var texel: vec4f;
    if HAS_FLIPBOOK {
        texel = sample_cell(uv, cell);
    } else if HAS_PICTURE {
        texel = textureSample(picture, texture_sampler, uv.xy);
    } else {
        texel = textureSample(built_in, texture_sampler, uv.xy, u32(uv.z)).rrrr;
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
