// The modules that run each tick. Their numbers are (x, y, z, amount), drawn once.

// Each kind and each trait of `sparkcast-kinds` is a constant of bits, with a flag that says whether the
// lineage has any. A branch on such a flag is cut out before a driver sees it.
override PULLS: u32 = ATTRACT_TO_EMITTER | ATTRACT_TO_TARGET | ATTRACT_TO_POINT | HOME_ON_EMITTER | HOME_ON_TARGET | HOME_ON_POINT;
override HAS_PULLS: bool = PULLS != 0u;
override HAS_PURSUIT: bool = (TO_EMITTER | TO_TARGET) != 0u;
override DAMPERS: u32 = DRAG | WIND;
override HAS_DAMPERS: bool = DAMPERS != 0u;
override CIRCLERS: u32 = VORTEX | ORBIT;
override HAS_CIRCLERS: bool = CIRCLERS != 0u;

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
    // The fixed place that it acts about, or the four groups that it chooses.
    aim: Aim,
    // Its table's first row and length.
    list: vec2u,
    // The share of a force that the layer's drag and wind leave. They come before them all.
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
    site: Site,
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

// A layer's module for a newborn. `gain` is that of the module before.
fn prepare(layer: Layer, values: i32, index: u32, kind: Kind, who: Identity, newborn: Launch, frame: Frame, gain: i32) -> Actor {
    let row = layer.modules_row + (layer.init_count + min(index, layer.update_count)) * MODULE_ROWS;
    let rows = numbers_row(row, values);
    let first = STREAM_UPDATE + index * STREAMS_PER_MODULE;
    let drawn = draw_row(fetch(rows), fetch(rows + 1u), who.key, first);
    var actor = Actor(kind, drawn, vec4i(0), Aim(vec3i(0), 0u), vec2u(0u), gain);
    if HAS_SPEED_OVER_LIFE && is_among(kind, SPEED_OVER_LIFE) {
        actor = speed_ramp(actor, newborn, who);
    }
    if HAS_DAMPERS {
        if is_among(kind, DAMPERS) {
            actor.gain = mul(gain, ONE - draw(fetch(rows).x, fetch(rows + 1u).x, hash(who.key, first + 3u)));
        }
        if is_among(kind, DAMPED_VECTOR) {
            actor.numbers = scale_each(actor.numbers, vec4u(u32(gain)));
        }
        if is_among(kind, DAMPED_AMOUNT) {
            actor.numbers.w = mul(drawn.w, gain);
        }
    }
    if IS_POSED && is_among(kind, TURNED) {
        actor.numbers = vec4i(orient(frame, actor.numbers.xyz), actor.numbers.w);
    }
    if is_among(kind, SHAPED) {
        actor.shape = fetch(rows + 2u);
        actor.list = vec2u(fetch(row).yz);
    }
    if HAS_VELOCITY_OVER_LIFE && is_among(kind, VELOCITY_OVER_LIFE) {
        actor.shape.y = i32(((actor.list.y / 3u - 1u) << 24u) / who.life);
        actor.shape.x = who.born;
        actor.aim.offset = select(newborn.heading, vec3i(ONE, 0, 0), all(newborn.heading == vec3i(0)));
        if IS_POSED {
            actor.aim.offset = orient(frame, actor.aim.offset);
        }
    }
    if HAS_RADIUS_OVER_LIFE && is_among(kind, RADIUS_OVER_LIFE) {
        actor.numbers = radius_ramp(newborn, drawn.w, who.life, layer.velocity_bits - layer.position_bits);
    }
    if HAS_ASSEMBLE && is_among(kind, ASSEMBLE) {
        let ticks = ticks_of(who.life, drawn.w);
        actor.numbers = vec4i(orient(frame, newborn.scatter), 0);
        actor.aim.offset = orient(frame, newborn.velocity);
        actor.shape = vec4i(who.born, vec3i(vec3u(ticks, u32(ONE) / ticks, layer.velocity_bits - layer.position_bits)));
    }
    if is_among(kind, TO_POINT) {
        actor.aim.offset = actor.numbers.xyz;
    }
    if HAS_SOLID && is_among(kind, SOLID) {
        // A solid is at its fourth row, unless its table holds a place in the world.
        actor.aim.offset = fetch(rows + 3u).xyz;
        if actor.list.y != 0u {
            actor.aim = sight(frame, load_position(actor.list.x), layer.position_bits);
            if HAS_PLANE && is_among(kind, PLANE) {
                actor.aim = foot_of(actor.aim, actor.shape.xyz);
            }
        }
    }
    if HAS_IN_LEVEL && is_among(kind, IN_LEVEL) {
        actor.aim = Aim(fetch(rows + 3u).xyz, u32(fetch(rows + 3u).w));
    }
    if HAS_CIRCLERS && is_among(kind, CIRCLERS) {
        // The third row is a point of the axis.
        actor.aim.offset = fetch(rows + 2u).xyz;
        if IS_POSED {
            actor.aim.offset = orient(frame, actor.aim.offset);
        }
    }
    if HAS_ORBIT && is_among(kind, ORBIT) {
        actor.shape = orbit_turn(drawn.w);
    }
    return actor;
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
    return select(thrust(velocity, gain), velocity + actor.numbers.xyz, abs(speed) <= actor.shape.w);
}

// Lengthens or shortens a velocity, and never turns it back.
fn thrust(velocity: vec3i, gain: i32) -> vec3i {
    let along = toward(velocity, gain);
    return select(velocity + along, vec3i(0), gain < 0 && largest(along) >= largest(velocity));
}

// The numbers of `radius_over_life`, which comes down to a constant speed away from the origin.
fn radius_ramp(newborn: Launch, end: i32, life: u32, shift: u32) -> vec4i {
    return vec4i(divide(vec3i(end - magnitude(newborn.position)), life).x << shift);
}

fn scale_each(v: vec4i, factors: vec4u) -> vec4i {
    let by = vec4i(factors);
    return vec4i(mul_axes(v.xyz, by.xyz), mul(v.w, by.w));
}

// A particle's own speed, turn, x and y at one end of a piece of its curves. Each of `draws` holds two.
fn curve_point(row: u32, draws: vec4u) -> vec4i {
    let first = scale_each(fetch(row + 1u), (draws & vec4u(0xffffu)) << vec4u(14u));
    return fetch(row) + first + scale_each(fetch(row + 2u), (draws >> vec4u(16u)) << vec4u(14u));
}

// The velocity of `velocity_over_life`. The Rust twin says what its numbers mean.
fn velocity_over_life(actor: Actor, tick: i32) -> vec3i {
    let stride = u32(actor.shape.y);
    let place = u32(tick - actor.shape.x) * stride - (stride >> 1u);
    let row = actor.list.x + 3u * (place >> 24u);
    let before = curve_point(row, vec4u(actor.numbers));
    let now = before + scale_each(curve_point(row + 3u, vec4u(actor.numbers)) - before, vec4u((place & 0xffffffu) << 6u));
    let heading = actor.aim.offset;
    let turn = around(u32(now.y) << 8u);
    let flat_part = scale(vec3i(heading.xy, 0), turn.x) + scale(vec3i(-heading.y, heading.x, 0), turn.y);
    return scale(vec3i(flat_part.xy, heading.z), now.x) + vec3i(now.zw, 0);
}

// A share of a life, rounded down, and at least one.
fn ticks_of(life: u32, share: i32) -> u32 {
    return max(min((((u32(share) >> 14u) + 1u) * life) >> 16u, life), 1u);
}

// What is left of the scatter with so many ticks to go.
fn scatter_left(actor: Actor, left: i32) -> vec3i {
    let share = select(left * actor.shape.z, ONE, left == actor.shape.y);
    return scale(actor.numbers.xyz, mul(share, share));
}

// The velocity of `assemble`. The Rust twin says what its numbers mean.
fn assemble(velocity: vec3i, actor: Actor, tick: i32) -> vec3i {
    let left = actor.shape.y - (tick - actor.shape.x);
    let stride = (scatter_left(actor, left) - scatter_left(actor, left + 1)) << vec3u(u32(actor.shape.w));
    return select(select(velocity, actor.aim.offset, left == -1), stride, left >= 0);
}

fn attract(state: State, aim: Aim, acceleration: i32) -> vec3i {
    let offset = aim.offset - round_shift(state.position, aim.coarseness);
    return state.velocity + toward(offset, acceleration);
}

// The share of an attraction that reaches a position.
fn falloff_share(position: vec3i, aim: Aim, shape: vec4i) -> i32 {
    let gap = u32(magnitude(seen_from(position, aim)));
    let radius = u32(shape.y) >> (aim.coarseness + 2u);
    let is_linear = shape.x == FALLOFF_LINEAR;
    let share = ratio(select(radius, gap, is_linear), select(gap, radius, is_linear));
    return select(select(ONE, mul(share, share), shape.x == FALLOFF_INVERSE_SQUARE), ONE - share, is_linear);
}

// A sum of waves that each push at right angles to the way that they travel: curl noise.
fn curl_noise(position: vec3i, clock: u32, waves: vec2u) -> vec3i {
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

// Turns a vector the shortest way that takes up to a normal.
fn align(v: vec3i, normal: vec3i) -> vec3i {
    let across = vec3i(normal.z, 0, -normal.x);
    let axis = select(fine_unit(across), vec3i(0, 0, ONE), all(across == vec3i(0)));
    return v + swing(v, axis, inner(axis, across), ONE - clamp(normal.y, 1 - ONE, ONE));
}

// How far an orbit carried a particle on its way to `position`.
fn carried_to(position: vec3i, actor: Actor) -> vec3i {
    if !is_among(actor.kind, ORBIT) {
        return vec3i(0);
    }
    return -swing(position - actor.aim.offset, actor.numbers.xyz, -actor.shape.x, actor.shape.y);
}

// The velocity after one module's tick.
fn accelerate(state: State, actor: Actor, moment: Moment) -> vec3i {
    let kind = actor.kind;
    let numbers = actor.numbers;
    var velocity = state.velocity;
    if HAS_SPEED_OVER_LIFE && is_among(kind, SPEED_OVER_LIFE) {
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
    if HAS_PULLS && is_among(kind, PULLS) {
        let aim = aim_of(actor, moment);
        var pull = numbers.w;
        if HAS_HOMING && is_among(kind, HOMING) {
            pull = mul(pull, falloff_share(state.position, aim, actor.shape));
        }
        velocity = attract(state, aim, pull);
    }
    if HAS_SPEED_LIMIT && is_among(kind, SPEED_LIMIT) {
        velocity = shorten(state.velocity, numbers.w);
    }
    if HAS_IN_LEVEL && is_among(kind, IN_LEVEL) {
        velocity = stirred(state, actor, moment.site);
    }
    if HAS_VELOCITY_OVER_LIFE && is_among(kind, VELOCITY_OVER_LIFE) {
        velocity = velocity_over_life(actor, moment.tick);
    }
    if HAS_RADIUS_OVER_LIFE && is_among(kind, RADIUS_OVER_LIFE) {
        velocity = toward(state.position, numbers.w);
    }
    if HAS_ASSEMBLE && is_among(kind, ASSEMBLE) {
        velocity = assemble(state.velocity, actor, moment.tick);
    }
    if HAS_VORTEX && is_among(kind, VORTEX) {
        velocity += toward(outer(numbers.xyz, state.position - actor.aim.offset), numbers.w);
    }
    if HAS_THRUST && is_among(kind, THRUST) {
        velocity = thrust(state.velocity, numbers.w);
    }
    if HAS_TURBULENCE && is_among(kind, TURBULENCE) {
        let position = state.position >> vec3u(u32(actor.shape.x) & 31u);
        velocity += scale(curl_noise(position, moment.clock, actor.list), numbers.w);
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
    return confine(position + swing(position - actor.aim.offset, actor.numbers.xyz, turn.x, turn.y));
}
