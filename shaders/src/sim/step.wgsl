// Steps one particle through a stretch of its life.

// Whether anything can stand in the way of a particle in the lineage.
override IS_SWEPT: bool = false;

// Where a run stopped.
struct Outcome {
    state: State,
    // The last tick that it stepped.
    tick: i32,
    // Those of the awaited events that happened on it.
    events: u32,
    // That of the contact, if one of those was.
    normal: vec3i,
}

// The trace after a tick.
fn retrace(before: State, passage: Passage, shift: u32) -> u32 {
    let after = passage.state;
    let low = before.trace % WAYS;
    let high = before.trace / WAYS;
    let still = rested(before.trace);
    let moments = u32(passage.straight) >> 25u;
    if moments < MOMENTS && still == 0u {
        let came = after.position - round_shift(scale(after.velocity, i32(moments << 25u)), shift) - before.position;
        let way = way_of(select(came, before.velocity, largest(came) < 64u));
        return way + WAYS * (BENT + moments * LENGTHS + length_code(u32(magnitude(came))));
    }
    let was_slow = is_slow(before.velocity);
    if is_slow(after.velocity) {
        let was_resting = all(before.velocity == vec3i(0)) && high > 0u;
        let is_resting = all(after.velocity == vec3i(0)) && ((passage.events & COLLIDED) != 0u || was_resting);
        return select(way_of(before.velocity), low, was_slow) + WAYS * min(still + u32(is_resting), BENT - 1u);
    }
    let so_far = select(select(low, 0u, was_slow), (high - BENT) / LENGTHS, high >= BENT);
    return select(moments, min(so_far + MOMENTS, WAYS - 1u), passage.straight > ONE) + WAYS * still;
}

// A state with the whole motion for its velocity, or with `way` -1 without what orbits add to that.
fn with_orbits(state: State, actors: Actors, shift: u32, way: i32) -> State {
    var changed = state;
    if HAS_ORBIT {
        changed.velocity += carried_by_all(state.position, actors, shift) * way;
    }
    return changed;
}

// One tick. No force acts on that of a particle's birth.
fn take_step(before: State, actors: Actors, moment: Moment, is_birth: bool, is_ancestor: bool, awaited: u32) -> Passage {
    let shift = moment.shift;
    let share = moment.span.y - moment.span.x;
    var state = before;
    if !is_birth {
        state.velocity = accelerate_all(before, actors, moment);
    }
    var moved = state.velocity;
    if HAS_BIRTHS && share != ONE {
        moved = scale(moved, share);
    }
    state.position = confine(before.position + round_shift(moved, shift));
    if HAS_ORBIT {
        state.position = swung_by_all(state.position, actors, share);
    }
    var passage = Passage(state, 0u, ONE + 1, vec3i(0));
    if IS_SWEPT || IS_TRACED {
        passage.state = with_orbits(state, actors, shift, 1);
        if IS_SWEPT {
            let start = State(before.position, passage.state.velocity, before.trace);
            passage = sweep(start, state.position - before.position, state.velocity - before.velocity, actors, moment, awaited);
        }
        if IS_TRACED && !KEEPS_NORMAL && !is_ancestor {
            passage.state.trace = retrace(with_orbits(before, actors, shift, 1), passage, shift);
        }
        passage.state = with_orbits(passage.state, actors, shift, -1);
    }
    return passage;
}

// Steps a particle through the ticks of its life after ticks.x, up to ticks.y or until one of the
// `awaited` events. It leaves out ticks.z 256ths of the last. A state from before its birth is taken to be
// that of the moment when it was due.
fn run(
    before: State,
    source: Source,
    motion: Motion,
    who: Identity,
    root_key: u32,
    first_frame: Frame,
    ticks: vec3i,
    awaited: u32,
) -> Outcome {
    let layer = motion.layer;
    let shift = layer.velocity_bits - layer.position_bits;
    var newborn: Launch;
    if HAS_RECALLS_BIRTH {
        newborn = launch(layer, who.key, values_at(source, who.born).x);
    }
    var state = before;
    var events = 0u;
    var normal = vec3i(0);
    // The level's row, and the tick that stands in for all before it.
    var level = vec2i(0);
    if HAS_IN_LEVEL {
        level = fetch(source.row + 9u).xy;
    }
    var tick = max(ticks.x + 1, who.born);
    var prepared = max(ticks.x, who.born);
    // Each round is a stretch in which no value changes. Where none is read, there is one.
    loop {
        let values = values_at(source, prepared);
        let end = min(ticks.y, values.y);
        let actors = prepare_all(motion, values.x, who, newborn, first_frame);
        let kinds = kinds_of(actors);
        // A stored velocity is the whole motion. An orbit's part follows from the position, so it can be
        // taken off exactly.
        if HAS_ORBIT && prepared == ticks.x {
            state = with_orbits(state, actors, shift, -1);
        }
        // Each round of this loop is a stretch in which nothing that is followed moves.
        while tick <= end && events == 0u {
            var last = end;
            var frame = first_frame;
            if IS_LOCAL {
                last = min(last, min(rests_until(source.origin, tick), pose_rests_until(source.poses, tick)));
                if IS_TETHERED {
                    last = min(last, rests_until(source.goal, tick));
                }
                frame = local_frame(source, root_key, tick);
            }
            var moment: Moment;
            moment.shift = shift;
            moment.pose = frame.pose;
            if HAS_PURSUIT && is_among(kinds, TO_EMITTER) {
                last = min(last, rests_until(source.emitter, tick));
                moment.emitter = sight(frame, sample_at(source.emitter, tick), layer.position_bits);
            }
            if HAS_PURSUIT && is_among(kinds, TO_TARGET) {
                last = min(last, rests_until(source.goal, tick));
                moment.goal = sight(frame, sample_at(source.goal, tick), layer.position_bits);
            }
            // Threads that wait out each other's stretches would each pay for every sweep.
            if IS_SWEPT && (IS_LOCAL || HAS_PURSUIT) && !IS_STILL {
                last = tick;
            }
            for (; tick <= last && events == 0u; tick++) {
                moment.clock = source.clock + u32(tick);
                moment.tick = tick;
                if HAS_IN_LEVEL {
                    moment.site = Site(u32(level.x), frame, layer.position_bits, shift, max(tick, level.y), tick < level.y);
                }
                let is_birth = HAS_BIRTHS && tick == who.born;
                let unspent = vec2i(select(256, i32(who.phase), is_birth), select(0, ticks.z, tick == ticks.y));
                moment.span = ONE - (unspent << vec2u(22u));
                let passage = take_step(state, actors, moment, is_birth, motion.is_ancestor, awaited);
                state = passage.state;
                if IS_FATED {
                    events = passage.events & awaited;
                    normal = passage.normal;
                }
            }
        }
        if !IS_BOUND || tick > ticks.y || events != 0u {
            if HAS_ORBIT && who.born <= ticks.y {
                state = with_orbits(state, actors, shift, 1);
            }
            break;
        }
        prepared = tick;
    }
    return Outcome(state, tick - 1, events, normal);
}
