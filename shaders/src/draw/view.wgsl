// The camera and the light of one picture.

struct View {
    // From a position relative to `center` to clip space.
    clip_from_relative: mat4x4f,
    // Subtracted as integers, so that floats stay small anywhere in the world.
    center_whole: vec3i,
    // How far the picture is behind the table's present, from 0 to 1 tick.
    behind: f32,
    center_fraction: vec3i,
    // The row of the first page in drawing order.
    first_page_row: u32,
    // The direction out of the screen.
    backward: vec3f,
    // Pixels in one world unit, at w = 1.
    pixels_per_unit: f32,
    // Clip space in one world unit across and up the screen, at w = 1.
    clip_per_unit: vec2f,
    // The picture's size.
    pixels: vec2u,
    // What distances are measured from: the eye, or with no perspective the middle of the whole picture.
    eye: vec3f,
    // 1 with no perspective, where depth is no part of a distance.
    flatness: f32,
    // The picture's other two directions.
    right: vec3f,
    // The distance from the eye at which things are cut off.
    near: f32,
    up: vec3f,
    // 1 where there is a copy of a depth buffer to fade into.
    has_depth: f32,
    // In clip space: z at the eye and its growth with distance, and the same of w.
    depth_terms: vec4f,
    // The way to the sun, its light, and the ambient light.
    sunward: vec3f,
    sun: vec3f,
    ambient: vec3f,
}

@group(1) @binding(0) var<uniform> view: View;

// How far in front of the eye something with this depth is.
fn distance_at(depth: f32) -> f32 {
    let divisor = depth * view.depth_terms.w - view.depth_terms.y;
    return select((view.depth_terms.x - depth * view.depth_terms.z) / select(divisor, 1.0, divisor == 0.0), 1e30, divisor == 0.0);
}

// The light on a surface.
fn shine(normal: vec3f) -> vec3f {
    return view.ambient + view.sun * saturate(dot(normal, view.sunward));
}

// The light on a card that stands for a ball of smoke, at an offset of up to 1 along each of its sides. It wraps
// all the way round, so it changes evenly across the card and its corners are enough to work out.
fn shine_rounded(offset: vec3f) -> vec3f {
    return view.ambient + view.sun * (0.5 + 0.5 * dot(offset * 0.65 + view.backward * 0.39, view.sunward));
}

// A direction of the picture in the world.
fn in_world(way: vec2f) -> vec3f {
    return view.right * way.x + view.up * way.y;
}
