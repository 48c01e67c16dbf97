// Where a particle's quad lies on the screen.

const TAU: f32 = 6.2831853;

// A smaller quad would fall between pixel centres and flicker. It is widened and dimmed instead.
const MIN_PIXELS: f32 = 2.0;

// True where nothing turns or stretches a quad.
override IS_UPRIGHT: bool = false;

struct Quad {
    // The particle, in clip space.
    middle: vec4f,
    // In world units. The tail makes it longer to its left.
    size: vec2f,
    tail: f32,
    // The direction of its width.
    right: vec2f,
    light: vec4f,
}

fn to_radians(degrees: f32) -> f32 {
    return fract(degrees / 360.0) * TAU;
}

fn turned(v: vec2f, by: vec2f) -> vec2f {
    return by * v.x + vec2f(-by.y, by.x) * v.y;
}

// The least width, in world units, of what is drawn at a place in clip space.
fn least_size(clip: vec4f) -> f32 {
    return MIN_PIXELS * abs(clip.w) / view.pixels_per_unit;
}

// A vector from a place in clip space as the screen shows it, in world units.
fn on_picture(v: vec3f, middle: vec4f) -> vec2f {
    let ahead = view.clip_from_relative * vec4f(v, 0.0);
    return (ahead.xy - middle.xy * ahead.w / middle.w) / view.clip_per_unit;
}

fn quad_of(seen: Sighting, look: Appearance) -> Quad {
    let middle = view.clip_from_relative * vec4f(seen.relative, 1.0);
    let size = max(look.size, vec2f(least_size(middle)));
    let angle = to_radians(look.rotation);
    var right = vec2f(cos(angle), sin(angle));
    var tail = 0.0;
    if IS_UPRIGHT {
        right = vec2f(1.0, 0.0);
    } else if look.stretch > 0.0 || look.facing == FACING_VELOCITY {
        var travel = on_picture(seen.path.velocity, middle);
        // It reaches no farther back than its birth, or its last bounce.
        tail = length(travel) * min(look.stretch, seen.path.straight);
        if IS_TRACED {
            travel = on_picture(seen.path.heading, middle);
        }
        if length(travel) > 0.0 {
            right = turned(select(right, vec2f(1.0, 0.0), look.stretch > 0.0), travel / length(travel));
        }
    } else if IS_POSED || IS_ANCHORED {
        let up = seen.turn[1].xy;
        right = turned(right, normalize(select(vec2f(1.0, 0.0), vec2f(up.y, -up.x), length(up) > 1e-6)));
    }
    let coverage = look.size.y * (look.size.x + tail) / max(size.y * (size.x + tail), 1e-30);
    return Quad(middle, size, tail, right, look.light * coverage);
}
