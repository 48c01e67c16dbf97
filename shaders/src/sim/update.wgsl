// The modules that run each tick. Their numbers are (x, y, z, amount), drawn once.

const UPDATE_GRAVITY: u32 = 1u;
const UPDATE_DRAG: u32 = 2u;
const UPDATE_ATTRACT_TO_EMITTER: u32 = 3u;
const UPDATE_ATTRACT_TO_TARGET: u32 = 4u;
const UPDATE_ATTRACT_TO_POINT: u32 = 5u;
const UPDATE_SPEED_OVER_LIFE: u32 = 6u;
const UPDATE_SPEED_LIMIT: u32 = 7u;
const UPDATE_VORTEX: u32 = 8u;

// A bit for each kind in use. The others are compiled out.
override UPDATE_KINDS: u32 = 0xffffffffu;

// All of a particle that changes.
struct State {
    position: vec3i,
    velocity: vec3i,
}

// The moving places that modules can follow.
struct Aims {
    emitter: Aim,
    goal: Aim,
}

fn uses_update(wanted: u32) -> bool {
    return ((UPDATE_KINDS >> wanted) & 1u) != 0u;
}

fn is_update(kind: u32, wanted: u32) -> bool {
    return uses_update(wanted) && kind == wanted;
}

// The numbers of `speed_over_life`, which comes down to a constant acceleration.
fn speed_ramp(newborn: Launch, end_speed: i32, life: u32) -> vec4i {
    return vec4i(divide(scale(newborn.heading, end_speed) - newborn.velocity, life), 0);
}

fn attract(state: State, aim: Aim, acceleration: i32) -> vec3i {
    let offset = aim.offset - round_shift(state.position, aim.coarseness);
    return state.velocity + toward(offset, acceleration);
}

fn largest(v: vec3i) -> u32 {
    let sizes = vec3u(abs(v));
    return max(sizes.x, max(sizes.y, sizes.z));
}

fn limit_speed(velocity: vec3i, limit: i32) -> vec3i {
    // Both point the same way, so their largest axes compare as their lengths do.
    let limited = toward(velocity, limit);
    return select(velocity, limited, largest(limited) < largest(velocity));
}

// The velocity after one module's tick.
fn accelerate(state: State, kind: u32, numbers: vec4i, aims: Aims) -> vec3i {
    var velocity = state.velocity;
    if is_update(kind, UPDATE_GRAVITY) || is_update(kind, UPDATE_SPEED_OVER_LIFE) {
        velocity += numbers.xyz;
    }
    if is_update(kind, UPDATE_DRAG) {
        velocity -= scale(state.velocity, numbers.w);
    }
    if is_update(kind, UPDATE_ATTRACT_TO_EMITTER) {
        velocity = attract(state, aims.emitter, numbers.w);
    }
    if is_update(kind, UPDATE_ATTRACT_TO_TARGET) {
        velocity = attract(state, aims.goal, numbers.w);
    }
    if is_update(kind, UPDATE_ATTRACT_TO_POINT) {
        velocity = attract(state, Aim(numbers.xyz, 0u), numbers.w);
    }
    if is_update(kind, UPDATE_SPEED_LIMIT) {
        velocity = limit_speed(state.velocity, numbers.w);
    }
    if is_update(kind, UPDATE_VORTEX) {
        velocity += toward(outer(numbers.xyz, state.position), numbers.w);
    }
    return velocity;
}
