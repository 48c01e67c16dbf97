// What a layer can do to each pixel beyond a texture and a colour. Its textures repeat.

override HAS_SURFACE: bool = false;
override HAS_MASK: bool = false;
override HAS_RAMP: bool = false;
override HAS_DISSOLVE: bool = false;
override IS_SOFT: bool = false;
override IS_MESH: bool = false;

struct Surface {
    // How the texture, the mask and the noise repeat, and how many repeats a second they move.
    mapping: vec4f,
    mask_mapping: vec4f,
    noise_mapping: vec4f,
    // The dissolve's edge.
    edge_light: vec3f,
    edge: f32,
    softness: f32,
    soft: f32,
    // Of a flipbook.
    frames: f32,
    // 32 evenly spaced colours, as sRGB and straight alpha in a byte each.
    ramp: array<vec4u, 8>,
}

@group(2) @binding(2) var<uniform> surface: Surface;
@group(2) @binding(3) var mask: texture_2d<f32>;
@group(2) @binding(4) var noise_picture: texture_2d<f32>;
@group(2) @binding(5) var scene_depth: texture_2d<f32>;

// Where a texture of some size is sampled.
fn mapped(uv: vec2f, mapping: vec4f, seconds: f32, size: vec2u) -> vec2f {
    var place = uv * mapping.xy - mapping.zw * seconds;
    if !IS_MESH {
        // One that fills a card once must not wrap round at its edges.
        let margin = min(max(0.5 / vec2f(size), fwidth(uv)), vec2f(0.5));
        place = select(place, clamp(uv, margin, 1.0 - margin), abs(mapping.xy - 1.0) + abs(mapping.zw) == vec2f(0.0));
    }
    return select(place, vec2f(0.5), mapping.xy == vec2f(0.0));
}

// As a painter would see it over black, so a grey of 128 is a half and so is an alpha of 128.
fn brightness_of(texel: vec4f) -> f32 {
    return to_srgb(vec3f(saturate(dot(texel.rgb, vec3f(0.2126, 0.7152, 0.0722)) / max(texel.a, 1e-4)))).x * texel.a;
}

fn ramp_color(index: u32) -> vec4f {
    return vec4f((vec4u(surface.ramp[index / 4u][index % 4u]) >> vec4u(0u, 8u, 16u, 24u)) & vec4u(255u)) / 255.0;
}

// A texel after the ramp and the mask.
fn painted(given: vec4f, uv: vec2f, seconds: f32) -> vec4f {
    var texel = given;
    if HAS_RAMP {
        let place = saturate(brightness_of(texel)) * 30.999;
        let color = mix(ramp_color(u32(place)), ramp_color(u32(place) + 1u), fract(place));
        texel = vec4f(to_linear(color.rgb), 1.0) * color.a * texel.a;
    }
    if HAS_MASK {
        texel *= brightness_of(textureSample(mask, texture_sampler, mapped(uv, surface.mask_mapping, seconds, textureDimensions(mask))));
    }
    return texel;
}

// A colour after the dissolve. `coverage` is its texel's alpha.
fn dissolved(color: vec4f, coverage: f32, corner: Corner) -> vec4f {
    let mapping = surface.noise_mapping;
    let part = fract(floor(corner.detail.w) * vec2f(0.7548777, 0.5698403));
    let level = brightness_of(textureSample(noise_picture, texture_sampler, corner.uv.xy * mapping.xy - mapping.zw * corner.detail.x + part));
    // Nothing has begun to glow or fade at an amount of 0, and at 1 nothing is left.
    let fade = max(max(surface.softness, fwidth(level)), 1e-3);
    let lead = max(surface.edge, fade);
    let height = level + lead - corner.detail.y * (1.0 + lead);
    let glow = saturate(1.0 - height / max(surface.edge, 1e-6)) * f32(surface.edge > 0.0);
    return vec4f(mix(color.rgb, surface.edge_light * coverage * corner.detail.z, glow), color.a) * saturate(height / fade);
}

// The share that is left of a pixel near what is behind it, and near the camera.
fn softened(pixel: vec3f) -> f32 {
    let own = distance_at(pixel.z);
    let behind = distance_at(textureLoad(scene_depth, min(vec2u(pixel.xy), textureDimensions(scene_depth) - 1u), 0).x);
    let gaps = saturate(vec2f(behind - own, own - view.near) / surface.soft);
    return select(1.0, gaps.x, view.has_depth != 0.0) * select(gaps.y, 1.0, view.flatness != 0.0);
}
