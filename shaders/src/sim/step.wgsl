// Steps one particle through a stretch of its life.

const MAX_MODULES: u32 = 8u;

// The longest update list in the lineage. Loops up to a constant are unrolled, which keeps the
// modules' numbers in registers. Past the end of a shorter list the kind is 0, which does nothing.
override MOST_UPDATES: u32 = 8u;

// A layer with the rows that its update modules draw from at hand.
struct Motion {
    layer: Layer,
    low: array<vec4i, MAX_MODULES>,
    high: array<vec4i, MAX_MODULES>,
}

// Where a run stopped.
struct Outcome {
    state: State,
    // The last tick that it stepped.
    tick: i32,
    // Those of the awaited events that happened on it.
    events: u32,
}

fn update_row(layer: Layer, index: u32) -> u32 {
    return layer.modules_row + (layer.init_count + min(index, layer.update_count)) * MODULE_ROWS;
}

fn load_motion(layer: Layer) -> Motion {
    var motion: Motion;
    motion.layer = layer;
    for (var index = 0u; index < MOST_UPDATES; index++) {
        motion.low[index] = fetch(update_row(layer, index) + 1u);
        motion.high[index] = fetch(update_row(layer, index) + 2u);
    }
    return motion;
}

fn update_kind(layer: Layer, index: u32) -> u32 {
    let word = select(layer.update_kinds.x, layer.update_kinds.y, index >= 4u);
    return (word >> (8u * (index & 3u))) & 255u;
}

fn prepare(layer: Layer, index: u32, drawn: vec4i, who: Identity, frame: Frame) -> Actor {
    let kind = update_kind(layer, index);
    let row = update_row(layer, index);
    var actor = Actor(drawn, vec4i(0), Aim(vec3i(0), 0u), vec2u(0u));
    if is_among(kind, SPEED_OVER_LIFE) {
        actor.numbers = speed_ramp(launch(layer, who.key), drawn.w, who.life);
    }
    if is_among(kind, SPEED_OVER_LIFE | TO_POINT | VORTEX | ORBIT) {
        actor.numbers = vec4i(orient(frame, actor.numbers.xyz), actor.numbers.w);
    }
    if is_among(kind, HOMING | SOLIDS | TURBULENCE) {
        actor.shape = fetch(row + 3u);
        actor.list = vec2u(fetch(row).yz);
    }
    if is_among(kind, TO_POINT) {
        actor.aim.offset = actor.numbers.xyz;
    }
    if is_among(kind, SOLIDS) {
        // A solid is at its fourth row, unless its table holds a place in the world.
        actor.aim.offset = fetch(row + 4u).xyz;
        if actor.list.y != 0u {
            actor.aim = sight(frame, load_position(actor.list.x), layer.position_bits);
        }
    }
    if is_among(kind, ORBIT) {
        actor.shape = orbit_turn(drawn.w);
    }
    return actor;
}

// Steps a particle through the ticks of its life after ticks.x, up to ticks.y or until one of the
// `awaited` events. A state from before its birth is taken to be a newborn's.
fn run(
    before: State,
    source: Source,
    motion: Motion,
    who: Identity,
    first_frame: Frame,
    ticks: vec2i,
    awaited: u32,
) -> Outcome {
    let layer = motion.layer;
    let shift = layer.velocity_bits - layer.position_bits;
    var state = before;
    var actors: array<Actor, MAX_MODULES>;
    for (var index = 0u; index < MOST_UPDATES; index++) {
        let first = STREAM_UPDATE + index * STREAMS_PER_MODULE;
        let drawn = draw_row(motion.low[index], motion.high[index], who.key, first);
        actors[index] = prepare(layer, index, drawn, who, first_frame);
        // A stored velocity is the whole motion. An orbit's part follows from the position, so it
        // can be taken off exactly.
        if is_among(update_kind(layer, index), ORBIT) && ticks.x >= who.born {
            state.velocity -= carried_to(state.position, actors[index]) << vec3u(shift);
        }
    }
    var frame = first_frame;
    var events = 0u;
    var tick = max(ticks.x, who.born) + 1;
    // Each round of the outer loop is a stretch in which nothing that is followed moves.
    while tick <= ticks.y && events == 0u {
        var last = ticks.y;
        if IS_LOCAL {
            last = min(last, min(rests_until(source.origin, tick), pose_rests_until(source.poses, tick)));
            frame = local_frame(source, tick);
        }
        for (var index = 0u; index < MOST_UPDATES; index++) {
            if is_among(update_kind(layer, index), TO_EMITTER) {
                last = min(last, rests_until(source.emitter, tick));
                actors[index].aim = sight(frame, sample_at(source.emitter, tick), layer.position_bits);
            }
            if is_among(update_kind(layer, index), TO_TARGET) {
                last = min(last, rests_until(source.goal, tick));
                actors[index].aim = sight(frame, sample_at(source.goal, tick), layer.position_bits);
            }
        }
        for (; tick <= last && events == 0u; tick++) {
            let clock = source.clock + u32(tick);
            for (var index = 0u; index < MOST_UPDATES; index++) {
                state.velocity = accelerate(state, update_kind(layer, index), actors[index], clock, frame.pose);
            }
            let moved = round_shift(state.velocity, shift);
            state.position = confine(state.position + moved);
            for (var index = 0u; index < MOST_UPDATES; index++) {
                let incident = constrain(state, moved, update_kind(layer, index), actors[index]);
                state = incident.state;
                if IS_FATED {
                    events |= incident.events & awaited;
                }
            }
        }
    }
    for (var index = 0u; index < MOST_UPDATES; index++) {
        if is_among(update_kind(layer, index), ORBIT) && who.born <= ticks.y {
            state.velocity += carried_to(state.position, actors[index]) << vec3u(shift);
        }
    }
    return Outcome(state, tick - 1, events);
}
