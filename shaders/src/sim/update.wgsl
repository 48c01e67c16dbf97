// The modules that run each tick. Their numbers are (x, y, z, amount), drawn once.

// A bit for each kind, by its number.
const GRAVITY: u32 = 1u << 1u;
const DRAG: u32 = 1u << 2u;
const ATTRACT_TO_EMITTER: u32 = 1u << 3u;
const ATTRACT_TO_TARGET: u32 = 1u << 4u;
const ATTRACT_TO_POINT: u32 = 1u << 5u;
const SPEED_OVER_LIFE: u32 = 1u << 6u;
const SPEED_LIMIT: u32 = 1u << 7u;
const VORTEX: u32 = 1u << 8u;
const HOME_ON_EMITTER: u32 = 1u << 9u;
const HOME_ON_TARGET: u32 = 1u << 10u;
const HOME_ON_POINT: u32 = 1u << 11u;
const PLANE: u32 = 1u << 12u;
const BALL: u32 = 1u << 13u;
const BLOCK: u32 = 1u << 14u;
const ORBIT: u32 = 1u << 15u;
const TURBULENCE: u32 = 1u << 16u;
const VELOCITY_OVER_LIFE: u32 = 1u << 17u;
const RADIUS_OVER_LIFE: u32 = 1u << 18u;

const TO_EMITTER: u32 = ATTRACT_TO_EMITTER | HOME_ON_EMITTER;
const TO_TARGET: u32 = ATTRACT_TO_TARGET | HOME_ON_TARGET;
const TO_POINT: u32 = ATTRACT_TO_POINT | HOME_ON_POINT;
const HOMING: u32 = HOME_ON_EMITTER | HOME_ON_TARGET | HOME_ON_POINT;
const SOLIDS: u32 = PLANE | BALL | BLOCK;

// The kinds anywhere in the lineage. A branch on one of these flags is cut out before a driver sees it.
override UPDATE_KINDS: u32 = 0u;
override HAS_DRAG: bool = (UPDATE_KINDS & DRAG) != 0u;
override HAS_RAMP: bool = (UPDATE_KINDS & SPEED_OVER_LIFE) != 0u;
override HAS_COURSE: bool = (UPDATE_KINDS & (VELOCITY_OVER_LIFE | RADIUS_OVER_LIFE)) != 0u;
override HAS_PULL: bool = (UPDATE_KINDS & (TO_EMITTER | TO_TARGET | TO_POINT)) != 0u;
override HAS_PURSUIT: bool = (UPDATE_KINDS & (TO_EMITTER | TO_TARGET)) != 0u;
override HAS_HOMING: bool = (UPDATE_KINDS & HOMING) != 0u;
override HAS_LIMIT: bool = (UPDATE_KINDS & SPEED_LIMIT) != 0u;
override HAS_VORTEX: bool = (UPDATE_KINDS & VORTEX) != 0u;
override HAS_TURBULENCE: bool = (UPDATE_KINDS & TURBULENCE) != 0u;
override HAS_SOLID: bool = (UPDATE_KINDS & SOLIDS) != 0u;
override HAS_PLANE: bool = (UPDATE_KINDS & PLANE) != 0u;
override HAS_BALL: bool = (UPDATE_KINDS & BALL) != 0u;
override HAS_BLOCK: bool = (UPDATE_KINDS & BLOCK) != 0u;
override HAS_ORBIT: bool = (UPDATE_KINDS & ORBIT) != 0u;

const FALLOFF_LINEAR: i32 = 1;
const FALLOFF_INVERSE_SQUARE: i32 = 2;

// What can befall a particle, as bits.
const KILLED: u32 = 1u;
const COLLIDED: u32 = 2u;

// All of a particle that changes.
struct State {
    position: vec3i,
    velocity: vec3i,
    trace: u32,
}

// A module's kind as a bit, and the bits that it can be as far as the compiler knows.
struct Kind {
    bit: u32,
    possible: u32,
}

// A module as one particle has it.
struct Actor {
    kind: Kind,
    numbers: vec4i,
    // Its third row, or what is worked out from its numbers.
    shape: vec4i,
    // The fixed place that it acts about.
    aim: Aim,
    // Its table's first row and length.
    list: vec2u,
    // The share of a force that the layer's drag leaves. The drag comes before them all.
    gain: i32,
}

// What the modules are told of a tick.
struct Moment {
    // The emitter's own count of it.
    clock: u32,
    tick: i32,
    // When in it the particle starts and stops moving.
    span: vec2i,
    // How many more fractional bits a velocity has than a position.
    shift: u32,
    pose: Pose,
    emitter: Aim,
    goal: Aim,
}

fn is_among(kind: Kind, kinds: u32) -> bool {
    return (kind.possible & kinds) != 0u && (kind.bit & kinds) != 0u;
}

fn aim_of(actor: Actor, moment: Moment) -> Aim {
    if HAS_PURSUIT && is_among(actor.kind, TO_EMITTER) {
        return moment.emitter;
    }
    if HAS_PURSUIT && is_among(actor.kind, TO_TARGET) {
        return moment.goal;
    }
    return actor.aim;
}

// Works out the numbers and the shape of `speed_over_life`. The Rust twin says what they mean.
fn speed_ramp(drawn: Actor, newborn: Launch, who: Identity) -> Actor {
    let start = inner(newborn.heading, newborn.velocity);
    let end = drawn.numbers.w;
    let change = divide(vec3i(end - start), who.life).x;
    let sets_off = end != 0 && ((start ^ end) < 0 || u32(abs(end)) > u32(abs(start)));
    var actor = drawn;
    actor.numbers = vec4i(scale(newborn.heading, change), change);
    actor.shape = vec4i(who.born, start, change, select(-1, abs(change) * 2 + (abs(start) >> 12u), sets_off));
    return actor;
}

// The velocity of `speed_over_life`. Slowing never turns a particle back.
fn ramp(velocity: vec3i, actor: Actor, tick: i32) -> vec3i {
    let speed = actor.shape.y + actor.shape.z * (tick - actor.shape.x - 1);
    let gain = select(actor.numbers.w, -actor.numbers.w, speed < 0);
    let along = toward(velocity, gain);
    let changed = select(velocity + along, vec3i(0), gain < 0 && largest(along) >= largest(velocity));
    return select(changed, velocity + actor.numbers.xyz, abs(speed) <= actor.shape.w);
}

// The numbers of `radius_over_life`, which comes down to a constant speed away from the origin.
fn radius_ramp(newborn: Launch, end: i32, life: u32, shift: u32) -> vec4i {
    return vec4i(divide(vec3i(end - magnitude(newborn.position)), life).x << shift);
}

fn scale_each(v: vec4i, factors: vec4u) -> vec4i {
    let by = vec4i(factors);
    return vec4i(mul_axes(v.xyz, by.xyz), mul(v.w, by.w));
}

// A particle's own speed, turn, x and y at one end of a piece of its course. Each of `draws` holds two.
fn course_point(row: u32, draws: vec4u) -> vec4i {
    let first = scale_each(fetch(row + 1u), (draws & vec4u(0xffffu)) << vec4u(14u));
    return fetch(row) + first + scale_each(fetch(row + 2u), (draws >> vec4u(16u)) << vec4u(14u));
}

// The velocity of `velocity_over_life`. The Rust twin says what its numbers mean.
fn course(actor: Actor, tick: i32) -> vec3i {
    let stride = u32(actor.shape.y);
    let place = u32(tick - actor.shape.x) * stride - (stride >> 1u);
    let row = actor.list.x + 3u * (place >> 24u);
    let before = course_point(row, vec4u(actor.numbers));
    let now = before + scale_each(course_point(row + 3u, vec4u(actor.numbers)) - before, vec4u((place & 0xffffffu) << 6u));
    let heading = actor.aim.offset;
    let turn = around(u32(now.y) << 8u);
    let flat_part = scale(vec3i(heading.xy, 0), turn.x) + scale(vec3i(-heading.y, heading.x, 0), turn.y);
    return scale(vec3i(flat_part.xy, heading.z), now.x) + vec3i(now.zw, 0);
}

fn attract(state: State, aim: Aim, acceleration: i32) -> vec3i {
    let offset = aim.offset - round_shift(state.position, aim.coarseness);
    return state.velocity + toward(offset, acceleration);
}

// The share of an attraction that reaches a position.
fn weakening(position: vec3i, aim: Aim, shape: vec4i) -> i32 {
    let gap = u32(magnitude(seen_from(position, aim)));
    let radius = u32(shape.y) >> (aim.coarseness + 2u);
    let is_linear = shape.x == FALLOFF_LINEAR;
    let share = ratio(select(radius, gap, is_linear), select(gap, radius, is_linear));
    return select(select(ONE, mul(share, share), shape.x == FALLOFF_INVERSE_SQUARE), ONE - share, is_linear);
}

// A sum of waves that each push at right angles to the way that they travel: curl noise.
fn swirl(position: vec3i, clock: u32, waves: vec2u) -> vec3i {
    var sum = vec3i(0);
    for (var row = 0u; row + 1u < waves.y; row += 2u) {
        let terms = fetch(waves.x + row) * vec4i(position, i32(clock));
        let push = fetch(waves.x + row + 1u);
        let phase = (push.w + terms.x + terms.y + terms.z + terms.w) >> 16u;
        // Two parabolas stand in for a sine.
        sum += push.xyz * ((phase * (32768 - abs(phase))) >> 14u);
    }
    return sum;
}

// The sine and the versine of a tick's turn in an orbit, from half of its angle.
fn orbit_turn(half_angle: i32) -> vec4i {
    let half_sine = sine(u32(half_angle));
    return vec4i(sine(u32(half_angle) << 1u), mul(half_sine, half_sine) * 2, 0, 0);
}

// How far a turn about an axis moves a position.
fn swing(position: vec3i, axis: vec3i, turn_sine: i32, versine: i32) -> vec3i {
    let across = outer(axis, position);
    return scale(across, turn_sine) + scale(outer(axis, across), versine);
}

// How far an orbit carried a particle on its way to `position`.
fn carried_to(position: vec3i, actor: Actor) -> vec3i {
    if !is_among(actor.kind, ORBIT) {
        return vec3i(0);
    }
    return -swing(position, actor.numbers.xyz, -actor.shape.x, actor.shape.y);
}

// The velocity after one module's tick.
fn accelerate(state: State, actor: Actor, moment: Moment) -> vec3i {
    let kind = actor.kind;
    let numbers = actor.numbers;
    var velocity = state.velocity;
    if HAS_RAMP && is_among(kind, SPEED_OVER_LIFE) {
        velocity = ramp(state.velocity, actor, moment.tick);
    }
    if is_among(kind, GRAVITY) {
        var pull = numbers.xyz;
        if IS_LOCAL && IS_POSED {
            pull = unrotate(moment.pose, pull);
        }
        velocity += pull;
    }
    if HAS_DRAG && is_among(kind, DRAG) {
        velocity -= scale(state.velocity, numbers.w);
    }
    if HAS_PULL && is_among(kind, TO_EMITTER | TO_TARGET | TO_POINT) {
        let aim = aim_of(actor, moment);
        var pull = numbers.w;
        if HAS_HOMING && is_among(kind, HOMING) {
            pull = mul(pull, weakening(state.position, aim, actor.shape));
        }
        velocity = attract(state, aim, pull);
    }
    if HAS_LIMIT && is_among(kind, SPEED_LIMIT) {
        velocity = shorten(state.velocity, numbers.w);
    }
    if HAS_COURSE && is_among(kind, VELOCITY_OVER_LIFE) {
        velocity = course(actor, moment.tick);
    }
    if HAS_COURSE && is_among(kind, RADIUS_OVER_LIFE) {
        velocity = toward(state.position, numbers.w);
    }
    if HAS_VORTEX && is_among(kind, VORTEX) {
        velocity += toward(outer(numbers.xyz, state.position), numbers.w);
    }
    if HAS_TURBULENCE && is_among(kind, TURBULENCE) {
        let position = state.position >> vec3u(u32(actor.shape.x) & 31u);
        velocity += scale(swirl(position, moment.clock, actor.list), numbers.w);
    }
    return velocity;
}

// Where a module takes a position in a share of a tick, if it is an orbit.
fn swung(position: vec3i, actor: Actor, share: i32) -> vec3i {
    if !is_among(actor.kind, ORBIT) {
        return position;
    }
    var turn = actor.shape;
    if HAS_BIRTHS && share != ONE {
        turn = orbit_turn(mul(actor.numbers.w, share));
    }
    return confine(position + swing(position, actor.numbers.xyz, turn.x, turn.y));
}
