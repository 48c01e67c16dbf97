// Draws each particle as a quad, into linear HDR.
//
// An instance is a page, and each four vertices are a slot. Where particles are sorted, an instance
// is as many entries of the sorted list.

const TAU: f32 = 6.2831853;

override IS_SORTED: bool = false;

// Each is (run, depth, the slot's number in drawing order).
@group(2) @binding(1) var<storage, read> order: array<Triple>;

struct Corner {
    @builtin(position) clip: vec4f,
    @location(0) uv: vec2f,
    @location(1) @interpolate(flat, either) light: vec4f,
    @location(2) @interpolate(flat, either) texture_layer: u32,
}

fn to_radians(degrees: f32) -> f32 {
    return fract(degrees / 360.0) * TAU;
}

fn turned(v: vec2f, by: vec2f) -> vec2f {
    return by * v.x + vec2f(-by.y, by.x) * v.y;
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
    let level = select(normalize(vec3f(normal.z, 0.0, -normal.x)), vec3f(1.0, 0.0, 0.0), abs(normal.y) > 0.999);
    let up = normalize(cross(normal, level));
    let angle = to_radians(look.rotation);
    let turned_up = turned_about(up, axis, angle);
    let turned_normal = turned_about(normal, axis, angle);
    return seen.turn * mat3x3f(cross(turned_up, turned_normal), turned_up, turned_normal);
}

@vertex
fn vertex(@builtin(vertex_index) vertex: u32, @builtin(instance_index) instance: u32) -> Corner {
    var number = instance * PAGE_SLOTS + (vertex >> 2u);
    if IS_SORTED {
        number = u32(order[number].z);
    }
    let seen = observe(number / PAGE_SLOTS, number % PAGE_SLOTS);
    if !seen.is_alive || seen.since_due < 0.0 {
        return Corner(NOWHERE, vec2f(0.0), vec4f(0.0), 0u);
    }
    let middle = view.clip_from_relative * vec4f(seen.relative, 1.0);
    let look = appearance(seen);
    let size = max(look.size, vec2f(least_size(middle)));
    let angle = to_radians(look.rotation);
    var right = vec2f(cos(angle), sin(angle));
    var tail = 0.0;
    if look.stretch > 0.0 || look.facing == FACING_VELOCITY {
        // The way it goes as the screen shows it, in world units a tick.
        let ahead = view.clip_from_relative * vec4f(seen.velocity, 0.0);
        let travel = (ahead.xy - middle.xy * ahead.w / middle.w) / view.clip_per_unit;
        let speed = length(travel);
        // It reaches no farther back than its birth.
        tail = speed * min(look.stretch, seen.since_due);
        right = select(right, turned(select(right, vec2f(1.0, 0.0), look.stretch > 0.0), travel / speed), speed > 0.0);
    } else if IS_POSED {
        let up = seen.turn[1].xy;
        right = select(right, turned(right, vec2f(up.y, -up.x) / length(up)), length(up) > 1e-6);
    }
    let coverage = look.size.y * (look.size.x + tail) / max(size.y * (size.x + tail), 1e-30);
    var light = look.light * coverage;

    let corner = vec2f(f32(vertex & 1u), f32((vertex >> 1u) & 1u));
    let reach = vec2f((corner.x - 0.5) * size.x + (corner.x - 1.0) * tail, (0.5 - corner.y) * size.y);
    var clip = middle + vec4f(turned(reach, right) * view.clip_per_unit, 0.0, 0.0);
    if IS_ELABORATE && look.facing >= FACING_TUMBLE {
        let axes = stance(seen, look);
        clip = middle + view.clip_from_relative * vec4f(axes * vec3f(reach, 0.0), 0.0);
        let lit = select(1.0, mix(0.3, 1.0, abs(dot(axes[2], view.backward))), look.facing == FACING_TUMBLE);
        light *= vec4f(vec3f(lit), 1.0);
    }
    return Corner(clip, look.cell.xy + corner * look.cell.zw, light, look.texture_layer);
}

@fragment
fn fragment(corner: Corner) -> @location(0) vec4f {
    return shade(corner.light, corner.uv, corner.texture_layer);
}
