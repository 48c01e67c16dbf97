// Draws each particle as a quad, into linear HDR.
//
// An instance is a page, and each four vertices are a slot. Where slots are listed, an instance is
// as many entries of the list.

// Up to this size, setting up a triangle costs more than shading its pixels.
const SPECK_PIXELS: f32 = 4.001;

// What the wrapper's `listing_at` gives: the slot that a quad shows, by its number in drawing order.
struct Listing {
    is_listed: bool,
    number: u32,
}

struct Corner {
    @builtin(position) clip: vec4f,
    @location(0) uv: vec3f,
    @location(1) @interpolate(flat, either) light: vec4f,
    @location(2) @interpolate(flat, either) cell: vec4f,
}

fn any_axis(key: u32, stream: u32) -> vec3f {
    let z = chance(key, stream) * 2.0 - 1.0;
    let angle = chance(key, stream + 1u) * TAU;
    return vec3f(vec2f(cos(angle), sin(angle)) * sqrt(1.0 - z * z), z);
}

fn turned_about(v: vec3f, axis: vec3f, angle: f32) -> vec3f {
    let across = cross(axis, v);
    return v + across * sin(angle) + cross(axis, across) * (1.0 - cos(angle));
}

// The right, the up and the normal of a quad that does not face the camera.
fn stance(seen: Sighting, look: Appearance) -> mat3x3f {
    let is_tumbling = look.facing == FACING_TUMBLE;
    let normal = select(look.normal, any_axis(seen.who.particle.key, STREAM_TUMBLE), is_tumbling);
    let axis = select(look.normal, any_axis(seen.who.particle.key, STREAM_TUMBLE + 2u), is_tumbling);
    let level = normalize(select(vec3f(normal.z, 0.0, -normal.x), vec3f(1.0, 0.0, 0.0), abs(normal.y) > 0.999));
    let up = normalize(cross(normal, level));
    let angle = to_radians(look.rotation);
    let turned_up = turned_about(up, axis, angle);
    let turned_normal = turned_about(normal, axis, angle);
    return seen.turn * mat3x3f(cross(turned_up, turned_normal), turned_up, turned_normal);
}

@vertex
fn sprites_vertex(@builtin(vertex_index) vertex: u32, @builtin(instance_index) instance: u32) -> Corner {
    let listing = listing_at(instance * PAGE_SLOTS + (vertex >> 2u));
    let seen = observe(listing.number / PAGE_SLOTS, listing.number % PAGE_SLOTS);
    if !listing.is_listed || !seen.is_alive || seen.since_due < 0.0 {
        return Corner(NOWHERE, vec3f(0.0), vec4f(0.0), vec4f(0.0));
    }
    let look = appearance(seen, load_style(seen.source_row));
    let quad = quad_of(seen, look);
    var light = quad.light;

    var corner = vec2f(f32(vertex & 1u), f32((vertex >> 1u) & 1u));
    if max(quad.size.x + quad.tail, quad.size.y) <= least_size(quad.middle) * SPECK_PIXELS / MIN_PIXELS {
        // The first triangle grows to hold the whole quad, and the second has no area.
        corner = 2.0 * vec2f(corner.x, corner.y * (1.0 - corner.x));
    }
    let reach = vec2f((corner.x - 0.5) * quad.size.x + (corner.x - 1.0) * quad.tail, (0.5 - corner.y) * quad.size.y);
    var clip = quad.middle + vec4f(turned(reach, quad.right) * view.clip_per_unit, 0.0, 0.0);
    if IS_ELABORATE && look.facing >= FACING_TUMBLE {
        let axes = stance(seen, look);
        clip = quad.middle + view.clip_from_relative * vec4f(axes * vec3f(reach, 0.0), 0.0);
        let lit = select(1.0, mix(0.3, 1.0, abs(dot(axes[2], view.backward))), look.facing == FACING_TUMBLE);
        light *= vec4f(vec3f(lit), 1.0);
    }
    return Corner(clip, vec3f(corner, f32(look.texture_layer) + 0.5), light, look.cell);
}

@fragment
fn sprites_fragment(corner: Corner) -> @location(0) vec4f {
    return shade(select(vec4f(0.0), corner.light, all(corner.uv.xy <= vec2f(1.0))), corner.uv, corner.cell);
}
