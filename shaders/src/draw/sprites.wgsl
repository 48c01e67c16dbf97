// Draws each particle as a quad that faces the camera, into linear HDR.
//
// An instance is a page, and each four vertices are a slot, read straight from the simulation's
// buffers. The output is premultiplied, and additive particles write no alpha, so one blend state
// and one draw call serve both modes in any order.

struct View {
    // From a position relative to `center` to clip space.
    clip_from_relative: mat4x4f,
    // Subtracted as integers, so that floats stay small anywhere in the world.
    center_whole: vec3i,
    // How far the picture is behind the table's present, from 0 to 1 tick.
    behind: f32,
    center_fraction: vec3i,
    // The row of instance 0's page.
    first_page_row: u32,
    // Clip space in one world unit across and up the screen, at w = 1.
    clip_per_unit: vec2f,
    // Pixels in one world unit, at w = 1.
    pixels_per_unit: f32,
}

struct Triple {
    x: i32,
    y: i32,
    z: i32,
}

@group(0) @binding(0) var<storage, read> table: array<vec4i>;
@group(0) @binding(1) var<storage, read> records: array<vec2u>;
@group(0) @binding(2) var<storage, read> positions: array<Triple>;
@group(0) @binding(3) var<storage, read> velocities: array<Triple>;
@group(1) @binding(0) var<uniform> view: View;
@group(1) @binding(1) var textures: texture_2d_array<f32>;
@group(1) @binding(2) var texture_sampler: sampler;

// A smaller quad would fall between pixel centres and flicker. It is widened and dimmed instead.
const MIN_PIXELS: f32 = 2.0;

fn fetch(row: u32) -> vec4i {
    return table[row];
}

struct Corner {
    @builtin(position) clip: vec4f,
    @location(0) uv: vec2f,
    @location(1) @interpolate(flat, either) light: vec4f,
    @location(2) @interpolate(flat, either) texture_layer: u32,
}

fn to_units(triple: Triple, bits: u32) -> vec3f {
    return vec3f(vec3i(triple.x, triple.y, triple.z)) * exp2(-f32(bits));
}

@vertex
fn vertex(@builtin(vertex_index) vertex: u32, @builtin(instance_index) instance: u32) -> Corner {
    let hidden = Corner(vec4f(2.0, 2.0, 2.0, 1.0), vec2f(0.0), vec4f(0.0), 0u);
    let page = load_page(view.first_page_row + instance);
    let slot = vertex >> 2u;
    if slot >= page.used {
        return hidden;
    }
    let index = page.first_slot + slot;
    let source = load_source(page.source_row);
    let who = occupant(page, source, slot, records[index]);
    let head_start = select(f32(who.phase) / 256.0, 0.0, SLOTS == SLOTS_DESCENDED);
    let age = f32(-who.particle.born) - view.behind;
    if !is_alive(who.particle) || age + head_start < 0.0 {
        return hidden;
    }

    // The last step added the velocity, so going back along it lands between two true positions.
    let layer = load_layer(source.layer_row);
    let origin = difference(origin_of(source, who), Position(view.center_whole, view.center_fraction));
    let velocity = to_units(velocities[index], layer.velocity_bits);
    let relative = vec3f(origin.whole) + vec3f(origin.fraction) / 16777216.0
        + to_units(positions[index], layer.position_bits)
        - velocity * view.behind;
    let middle = view.clip_from_relative * vec4f(relative, 1.0);

    let look = appearance(source.layer_row, who.particle, max(age, 0.0));
    let size = max(look.size, MIN_PIXELS * abs(middle.w) / view.pixels_per_unit);
    let angle = fract(look.rotation / 360.0) * 6.2831853;
    var right = vec2f(cos(angle), sin(angle));
    var tail = 0.0;
    if look.stretch > 0.0 {
        // The way it came as the screen shows it, in world units, and no farther back than its birth.
        let came = view.clip_from_relative * vec4f(velocity * min(look.stretch, age + head_start), 0.0);
        let travel = (came.xy - middle.xy * came.w / middle.w) / view.clip_per_unit;
        tail = length(travel);
        right = select(right, travel / tail, tail > 0.0);
    }
    let coverage = look.size * (look.size + tail) / max(size * (size + tail), 1e-30);
    let alpha = look.color.a * coverage;
    let light = vec4f(to_linear(look.color.rgb) * alpha, select(alpha, 0.0, look.is_additive));

    let uv = vec2f(f32(vertex & 1u), f32((vertex >> 1u) & 1u));
    let along = (uv.x - 0.5) * size + (uv.x - 1.0) * tail;
    let offset = right * along + vec2f(-right.y, right.x) * (0.5 - uv.y) * size;
    return Corner(middle + vec4f(offset * view.clip_per_unit, 0.0, 0.0), uv, light, look.texture_layer);
}

@fragment
fn fragment(corner: Corner) -> @location(0) vec4f {
    return corner.light * textureSample(textures, texture_sampler, corner.uv, corner.texture_layer);
}
