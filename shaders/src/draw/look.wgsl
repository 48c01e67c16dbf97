// Size, rotation and colour, derived when drawing. They use floats and never feed back.

const TICK: f32 = 1.0 / 60.0;

// False where a look has only a size, a colour, a spin and a stretch.
override IS_ELABORATE: bool = false;

const FACING_VELOCITY: u32 = 1u;
// It and those after it, 3 for a fixed one and 4 along a shape's or a contact's normal, do not face the camera.
const FACING_TUMBLE: u32 = 2u;

// Bits beside the texture's layer.
const COVERS_NOTHING: u32 = 1u << 16u;
const IS_PREMULTIPLIED: u32 = 1u << 17u;

struct Appearance {
    // Full width and height, in world units.
    size: vec2f,
    // Degrees anticlockwise.
    rotation: f32,
    // Linear and premultiplied.
    light: vec4f,
    texture_layer: u32,
    // The part of the texture that it shows: a corner, and the way to the opposite one.
    cell: vec4f,
    // In ticks of motion.
    stretch: f32,
    facing: u32,
    normal: vec3f,
    // A mesh's size along its z.
    depth: f32,
    pivot: vec3f,
    is_lit: bool,
    is_mirrored: bool,
    // See `Corner`.
    detail: vec4f,
}

// The rows that all of a source's particles are drawn from.
struct Style {
    source: Source,
    // Size, colour, the other colour and the palette.
    curves: vec4u,
    // The ranges of the rotation and the spin.
    turning: vec4f,
    // The range of the spin's acceleration, the flags and the stretch.
    rest: vec4i,
    tint: vec4f,
    // The distance at which it has faded out, or 0 for none.
    visible_within: f32,
}

fn fetch_floats(row: u32) -> vec4f {
    return bitcast<vec4f>(fetch(row));
}

fn load_curves(layer_row: u32) -> vec4u {
    return vec4u(fetch(layer_row + 2u));
}

fn load_style(source_row: u32) -> Style {
    let source = load_source(source_row);
    let row = source.layer_row;
    let visible_within = bitcast<f32>(fetch(source_row + 8u).w);
    return Style(source, load_curves(row), fetch_floats(row + 3u), fetch(row + 4u), fetch_floats(source_row + 7u), visible_within);
}

fn chance(key: u32, stream: u32) -> f32 {
    return f32(hash(key, stream) >> 8u) / 16777216.0;
}

// A curve's four numbers at a fraction of the life. A curve is (its first row << 9 | its keys), and
// a key is two rows: its fraction and the curve's mark, its numbers.
fn curve_at(curve: u32, progress: f32) -> vec4f {
    let row = curve >> 9u;
    var low = 0u;
    var high = (curve & 511u) - 1u;
    while high - low > 1u {
        let middle = (low + high) >> 1u;
        let is_before = fetch_floats(row + 2u * middle).x < progress;
        low = select(low, middle, is_before);
        high = select(middle, high, is_before);
    }
    let start = fetch_floats(row + 2u * low).x;
    let share = saturate((progress - start) / max(fetch_floats(row + 2u * high).x - start, 1e-6));
    return mix(fetch_floats(row + 2u * low + 1u), fetch_floats(row + 2u * high + 1u), share);
}

fn has_keys(curve: u32) -> bool {
    return (curve & 511u) != 0u;
}

// A marked curve of numbers adds its two draws, and a marked other colour is a variance.
fn is_marked(curve: u32) -> bool {
    return fetch(curve >> 9u).y != 0;
}

fn number_at(curve: u32, progress: f32, key: u32, stream: u32) -> f32 {
    let ends = curve_at(curve, progress);
    let low = mix(ends.x, ends.y, chance(key, stream));
    let high = mix(ends.z, ends.w, chance(key, stream + 1u));
    if IS_ELABORATE && is_marked(curve) {
        return low + high;
    }
    return mix(low, high, chance(key, stream + 2u));
}

fn number_or(absent: f32, curve: u32, progress: f32, key: u32, stream: u32) -> f32 {
    if has_keys(curve) {
        return number_at(curve, progress, key, stream);
    }
    return absent;
}

// How far a particle's own colour is from the usual one, at the start or the end of its life.
fn deviation(curves: vec4u, key: u32, end: u32) -> vec4f {
    let stream = STREAM_VARIANCE + 4u * end;
    let draws = vec4f(chance(key, stream), chance(key, stream + 1u), chance(key, stream + 2u), chance(key, stream + 3u));
    let usual = curve_at(curves.y, f32(end));
    return saturate(usual + curve_at(curves.z, f32(end)) * (draws * 2.0 - 1.0)) - usual;
}

fn color_at(curves: vec4u, key: u32, progress: f32) -> vec4f {
    var color = curve_at(curves.y, progress);
    if IS_ELABORATE && has_keys(curves.z) {
        if is_marked(curves.z) {
            color = saturate(color + mix(deviation(curves, key, 0u), deviation(curves, key, 1u), progress));
        } else {
            color = mix(color, curve_at(curves.z, progress), chance(key, STREAM_COLOR));
        }
    }
    if IS_ELABORATE && has_keys(curves.w) {
        color *= fetch_floats((curves.w >> 9u) + mul_high(curves.w & 511u, hash(key, STREAM_PALETTE)));
    }
    return color;
}

// What a particle's own colour is multiplied by for its ancestors' sake.
fn inherited_color(source: Source, who: Occupant) -> vec3f {
    var inherited = vec3f(1.0);
    var parent = who.root;
    for (var generation = 1u; generation <= source.ancestors; generation++) {
        let link = load_link(source, generation);
        let own = color_at(load_curves(load_link(source, generation - 1u).layer_row), parent.key, 0.0).rgb;
        inherited = select(vec3f(1.0), inherited * own, link.inherits_color);
        parent = descend(parent, link, who.ordinal);
    }
    return inherited;
}

// The row is (columns, rows, frames | random start << 16 | skip << 17, frames a second or -1). This gives how many frames
// have been played. One that plays once has nothing to fade its last into.
fn played(flipbook: vec4i, age: f32, progress: f32) -> f32 {
    let frames = f32(flipbook.z & 0xffff);
    let fps = bitcast<f32>(flipbook.w);
    return select(age * TICK * fps, min(progress * frames, frames - 1.0), fps < 0.0) + 1e-4;
}

fn cell_at(flipbook: vec4i, key: u32, age: f32, progress: f32) -> vec4f {
    let grid = vec2u(flipbook.xy);
    let frames = u32(flipbook.z) & 0xffffu;
    let first = select(0u, mul_high(frames, hash(key, STREAM_FRAME)), (flipbook.z >> 16u) != 0);
    let frame = (first + u32(played(flipbook, age, progress)) * (1u + u32(flipbook.z >> 17u))) % frames;
    return vec4f(vec2f(vec2u(frame % grid.x, frame / grid.x)), 1.0, 1.0) / vec2f(grid).xyxy;
}

// The share of a particle that its distance from the camera leaves.
fn nearness(relative: vec3f, visible_within: f32) -> f32 {
    if visible_within == 0.0 {
        return 1.0;
    }
    let way = relative - view.eye;
    let seen = way - view.backward * (dot(way, view.backward) * view.flatness);
    return 1.0 - smoothstep(0.75, 1.0, length(seen) / visible_within);
}

fn appearance(seen: Sighting, style: Style) -> Appearance {
    let source = style.source;
    let row = source.layer_row;
    let key = seen.who.particle.key;
    let age = max(seen.since_due, 0.0);
    let spinning = max(seen.path.moving, 0.0);
    let progress = age / f32(seen.who.particle.life);
    let turning = style.turning;
    let rest = style.rest;
    let flags = u32(rest.z);

    let spin_draw = chance(key, STREAM_SPIN);
    let acceleration = mix(bitcast<f32>(rest.x), bitcast<f32>(rest.y), spin_draw);
    // The spin grows after each tick's turn, so the first tick turns by the spin alone.
    let mean_spin = mix(turning.z, turning.w, spin_draw) + acceleration * max(spinning - 1.0, 0.0) * TICK / 2.0;
    var look: Appearance;
    look.size = vec2f(number_at(style.curves.x, progress, key, STREAM_SIZE));
    look.rotation = mix(turning.x, turning.y, chance(key, STREAM_ROTATION)) + mean_spin * spinning * TICK;
    look.texture_layer = flags & 0xffffu;
    look.cell = vec4f(0.0, 0.0, 1.0, 1.0);
    look.stretch = bitcast<f32>(rest.w) / TICK;

    var color = color_at(style.curves, key, progress) * vec4f(style.tint.rgb, 1.0);
    var fade = vec4f(style.tint.a * nearness(seen.relative, style.visible_within));
    if IS_ELABORATE {
        // Height, alpha, brightness and turning.
        let curves = vec4u(fetch(row + 5u));
        let facing = fetch(row + 7u);
        look.size.y = number_or(look.size.x, curves.x, progress, key, STREAM_SIZE);
        look.rotation += number_or(0.0, curves.w, progress, key, STREAM_TURNING);
        look.cell = cell_at(fetch(row + 6u), key, age, progress);
        look.facing = u32(facing.w);
        look.normal = bitcast<vec3f>(facing.xyz);
        color *= vec4f(inherited_color(source, seen.who), 1.0);
        fade *= number_or(1.0, curves.y, progress, key, STREAM_ALPHA);
        fade *= vec4f(vec3f(number_or(1.0, curves.z, progress, key, STREAM_BRIGHTNESS)), 1.0);
    }
    if IS_EXTENDED {
        // The pivot and two flags, and then the curves of the depth and the dissolve.
        let placing = fetch(row + 8u);
        let curves = vec2u(fetch(row + 9u).xy);
        look.depth = number_or(look.size.x, curves.x, progress, key, STREAM_SIZE) * seen.scale;
        look.pivot = bitcast<vec3f>(placing.xyz);
        look.is_lit = (placing.w & 1) != 0;
        look.is_mirrored = (placing.w & 2) != 0 && dot(seen.turn[2], view.backward) < 0.0;
        look.rotation *= select(1.0, -1.0, look.is_mirrored);
        let dissolved = number_or(0.0, curves.y, progress, key, STREAM_DISSOLVE);
        let part = f32(hash(key, STREAM_DISSOLVE + 3u) >> 24u);
        look.detail = vec4f(age * TICK, dissolved, color.a * fade.a, part + 0.005 + 0.99 * fract(played(fetch(row + 6u), age, progress)));
    }
    look.size *= seen.scale;
    let weight = select(color.a, 1.0, (flags & IS_PREMULTIPLIED) != 0u);
    look.light = vec4f(select(to_linear(color.rgb), color.rgb, IS_SRGB) * weight, select(color.a, 0.0, (flags & COVERS_NOTHING) != 0u)) * fade;
    return look;
}
