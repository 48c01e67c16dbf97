// A particle's life: step^age(spawn(identity)), through each of its ancestors in turn.
// A frame, a late join and the repair after a late event are all `advance`.

const MAX_MODULES: u32 = 8u;

// The longest update list in the lineage. Loops up to a constant are unrolled, which keeps the
// modules' numbers in registers. Past the end of a shorter list the kind is 0, which does nothing.
override MOST_UPDATES: u32 = 8u;

// A layer with its update modules' rows at hand, so that stepping reads no memory.
struct Motion {
    layer: Layer,
    low: array<vec4i, MAX_MODULES>,
    high: array<vec4i, MAX_MODULES>,
}

fn load_motion(layer: Layer) -> Motion {
    var motion: Motion;
    motion.layer = layer;
    for (var index = 0u; index < MOST_UPDATES; index++) {
        let row = layer.modules_row + (layer.init_count + min(index, layer.update_count)) * MODULE_ROWS;
        motion.low[index] = fetch(row + 1u);
        motion.high[index] = fetch(row + 2u);
    }
    return motion;
}

fn update_kind(layer: Layer, index: u32) -> u32 {
    let word = select(layer.update_kinds.x, layer.update_kinds.y, index >= 4u);
    return (word >> (8u * (index & 3u))) & 255u;
}

// A particle at age 0. It was born `phase` 256ths of a tick ago, and has moved since.
fn spawn(layer: Layer, key: u32, phase: u32) -> State {
    let newborn = launch(layer, key);
    let moved = scale(newborn.velocity, i32(phase << 22u));
    let shift = layer.velocity_bits - layer.position_bits;
    return State(newborn.position + round_shift(moved, shift), newborn.velocity);
}

// Puts a newborn child where its parent died.
fn inherit(child: State, key: u32, link: Link, parent: State) -> State {
    let share = draw(link.inherit_velocity.x, link.inherit_velocity.y, hash(key, STREAM_INHERIT));
    return State(
        child.position + round_shift(parent.position, link.bits_lost),
        child.velocity + scale(parent.velocity, share),
    );
}

// Steps a particle through those ticks after ticks.x, up to ticks.y, on which it is alive.
fn run(
    before: State,
    source: Source,
    motion: Motion,
    who: Identity,
    origin: Position,
    ticks: vec2i,
) -> State {
    let layer = motion.layer;
    var numbers: array<vec4i, MAX_MODULES>;
    for (var index = 0u; index < MOST_UPDATES; index++) {
        let first = STREAM_UPDATE + index * STREAMS_PER_MODULE;
        numbers[index] = draw_row(motion.low[index], motion.high[index], who.key, first);
        if is_update(update_kind(layer, index), UPDATE_SPEED_OVER_LIFE) {
            numbers[index] = speed_ramp(launch(layer, who.key), numbers[index].w, who.life);
        }
    }
    var state = before;
    var aims: Aims;
    var tick = max(ticks.x, who.born) + 1;
    let end = min(ticks.y, who.born + i32(who.life));
    // Each round of the outer loop is a stretch in which nothing that is followed moves.
    while tick <= end {
        var last = end;
        if uses_update(UPDATE_ATTRACT_TO_EMITTER) {
            last = min(last, rests_until(source.emitter, tick));
            aims.emitter = aim_at(sample_at(source.emitter, tick), origin, layer.position_bits);
        }
        if uses_update(UPDATE_ATTRACT_TO_TARGET) {
            last = min(last, rests_until(source.goal, tick));
            aims.goal = aim_at(sample_at(source.goal, tick), origin, layer.position_bits);
        }
        for (; tick <= last; tick++) {
            for (var index = 0u; index < MOST_UPDATES; index++) {
                state.velocity = accelerate(state, update_kind(layer, index), numbers[index], aims);
            }
            let moved = round_shift(state.velocity, layer.velocity_bits - layer.position_bits);
            state.position = confine(state.position + moved);
        }
    }
    return state;
}

// The state at ticks.y, given the state at ticks.x. Until the occupant is born, that is the state
// of whichever ancestor is alive; before the root is born, it is not read.
fn advance(stored: State, source: Source, motion: Motion, who: Occupant, ticks: vec2i) -> State {
    let origin = origin_of(source, who);
    var state = stored;
    if who.particle.born > ticks.x {
        var current = who.root;
        for (var generation = 0u; generation <= source.ancestors; generation++) {
            let link = load_link(source, generation);
            let layer = load_layer(link.layer_row);
            if generation > 0u {
                current = descend(current, link, who.ordinal);
            }
            if ticks.x < current.born && current.born <= ticks.y {
                let parent = state;
                state = spawn(layer, current.key, select(0u, who.phase, generation == 0u));
                if generation > 0u {
                    state = inherit(state, current.key, link, parent);
                }
            }
            if generation < source.ancestors {
                state = run(state, source, load_motion(layer), current, origin, ticks);
            }
        }
    }
    return run(state, source, motion, who.particle, origin, ticks);
}
