// Moves a particle to where its emitter's anchor was at its birth, or is now if it is local. This is
// drawing alone: nothing here reaches the simulation.

override IS_ANCHORED: bool = false;

struct Anchorage {
    // From the camera's centre.
    relative: vec3f,
    turn: mat3x3f,
    scale: f32,
}

// A placement is three rows: (whole, its jumps so far), (fraction, scale) and a quaternion. A source's ninth row
// begins with (the first one's row, its tick, the last one's tick).
fn placement_row(source_row: u32, tick: i32) -> u32 {
    let head = fetch(source_row + 8u);
    return u32(head.x + 3 * (clamp(tick, head.y, head.z) - head.y));
}

fn in_units(position: Position) -> vec3f {
    return vec3f(position.whole) + vec3f(position.fraction) / 16777216.0;
}

fn turn_by(q: vec4f, v: vec3f) -> vec3f {
    return v + 2.0 * cross(q.xyz, cross(q.xyz, v) + q.w * v);
}

// As of `phase` 256ths of a tick before `tick`.
fn anchorage(source_row: u32, tick: i32, phase: u32, center: Position) -> Anchorage {
    let row = placement_row(source_row, tick);
    let before = placement_row(source_row, tick - 1);
    let share = select(0.0, f32(phase) / 256.0, fetch(row).w == fetch(before).w);
    let place = load_position(row);
    let relative = in_units(difference(place, center)) + in_units(difference(load_position(before), place)) * share;
    let now = bitcast<vec4f>(fetch(row + 2u));
    let then = bitcast<vec4f>(fetch(before + 2u));
    let q = normalize(mix(now, select(then, -then, dot(now, then) < 0.0), share));
    let turn = mat3x3f(turn_by(q, vec3f(1.0, 0.0, 0.0)), turn_by(q, vec3f(0.0, 1.0, 0.0)), turn_by(q, vec3f(0.0, 0.0, 1.0)));
    return Anchorage(relative, turn, bitcast<f32>(fetch(row + 1u).w));
}
