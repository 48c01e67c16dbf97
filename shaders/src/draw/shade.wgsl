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
override BLENDS_FRAMES: bool = false;
// For meshes: whether there is no texture, and whether the picture is the mesh's own.
override IS_BARE: bool = false;
override HAS_OWN_PICTURE: bool = false;
// A mesh's opaque pixels are drawn before all else, with their depth, and the rest in their turn.
override IS_OPAQUE_PASS: bool = false;
override IS_PARTLY_OPAQUE: bool = false;

const OPAQUE: f32 = 0.99;
const UNCUT: f32 = 1e9;

struct Corner {
    @builtin(position) clip: vec4f,
    // A place within `cell`, the middle of a built-in texture's layer, and the place beyond which nothing is drawn.
    @location(0) uv: vec4f,
    @location(1) light: vec4f,
    @location(2) @interpolate(flat, either) cell: vec4f,
    // Only a surface reads these: the seconds of scrolling, the dissolve's amount, the opacity, and the particle's
    // part of the noise plus the share of the next frame.
    @location(3) detail: vec4f,
}

// Outside clip space.
fn hidden() -> Corner {
    return Corner(vec4f(2.0, 2.0, 2.0, 1.0), vec4f(0.0), vec4f(0.0), vec4f(0.0), vec4f(0.0));
}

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

fn texture_size() -> vec2u {
    if HAS_PICTURE {
        return textureDimensions(picture);
    }
    return textureDimensions(built_in);
}

// A sampler would mix in the cells around, so the levels are chosen and blended here.
fn sample_cell(uv: vec3f, part: vec4f) -> vec4f {
    let size = vec2f(texture_size());
    let cell = part * size.xyxy;
    let texels = max(length(dpdx(uv.xy) * cell.zw), length(dpdy(uv.xy) * cell.zw));
    // With under four texels a side, too little of the cell would be left.
    let level = max(min(log2(max(texels, 1.0)), floor(log2(min(cell.z, cell.w))) - 2.0), 0.0);
    return mix(sample_level(uv, cell, size, floor(level)), sample_level(uv, cell, size, ceil(level)), fract(level));
}

fn next_cell(cell: vec4f) -> vec4f {
    let place = round(vec3f(cell.xy, 1.0) / cell.zwz);
    let columns = u32(place.z);
    let frame = (u32(place.x) + u32(place.y) * columns + 1u) % u32(surface.frames);
    return vec4f(vec2f(vec2u(frame % columns, frame / columns)) * cell.zw, cell.zw);
}

fn sample_texture(corner: Corner) -> vec4f {
    if IS_BARE {
        return vec4f(1.0);
    }
    if BLENDS_FRAMES {
        return mix(sample_cell(corner.uv.xyz, corner.cell), sample_cell(corner.uv.xyz, next_cell(corner.cell)), fract(corner.detail.w));
    }
    if HAS_FLIPBOOK {
        return sample_cell(corner.uv.xyz, corner.cell);
    }
    var place = corner.uv.xy;
    if HAS_SURFACE {
        place = mapped(place, surface.mapping, corner.detail.x, texture_size());
    }
    if HAS_PICTURE {
        return select(textureSample(picture, texture_sampler, place), vec4f(1.0), HAS_OWN_PICTURE && corner.uv.z < 0.5);
    }
    return textureSample(built_in, texture_sampler, place, u32(corner.uv.z)).rrrr;
}

@fragment
fn particles_fragment(corner: Corner) -> @location(0) vec4f {
    var texel = painted(sample_texture(corner), corner.uv.xy, corner.detail.x);
    if IS_SRGB {
        // A texture holds light, which is multiplied by its alpha unless it came that way.
        let weight = select(max(texel.a, 1e-4), 1.0, BLENDING == BLENDING_PREMULTIPLIED);
        texel = vec4f(to_srgb(saturate(texel.rgb / weight)) * weight, texel.a);
    }
    var color = corner.light * texel;
    if HAS_DISSOLVE {
        color = dissolved(color, texel.a, corner);
    }
    if IS_SOFT {
        color *= softened(corner.clip.xyz);
    }
    color = select(vec4f(0.0), color, all(corner.uv.xy <= corner.uv.ww));
    if IS_PARTLY_OPAQUE && (color.a >= OPAQUE) != IS_OPAQUE_PASS {
        discard;
    }
    if BLENDING == BLENDING_MULTIPLY {
        // Where nothing is behind it, it can only show as the shadow that it would cast.
        let passed = color.rgb + (1.0 - color.a);
        return vec4f(passed, saturate(1.0 - dot(passed, vec3f(0.2126, 0.7152, 0.0722))));
    }
    return select(color, saturate(color), BLENDING == BLENDING_SCREEN);
}
