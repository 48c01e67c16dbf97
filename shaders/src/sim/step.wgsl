// Steps one particle through a stretch of its life.

// Where a run stopped.
struct Outcome {
    state: State,
    // The last tick that it stepped.
    tick: i32,
    // Those of the awaited events that happened on it.
    events: u32,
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
    let actors = prepare_all(motion, who, first_frame);
    let kinds = kinds_of(actors);
    var state = before;
    // A stored velocity is the whole motion. An orbit's part follows from the position, so it can be
    // taken off exactly.
    if HAS_ORBIT && ticks.x >= who.born {
        state.velocity -= carried_by_all(state.position, actors) << vec3u(shift);
    }
    var events = 0u;
    var tick = max(ticks.x, who.born) + 1;
    // Each round of the outer loop is a stretch in which nothing that is followed moves.
    while tick <= ticks.y && events == 0u {
        var last = ticks.y;
        var frame = first_frame;
        if IS_LOCAL {
            last = min(last, min(rests_until(source.origin, tick), pose_rests_until(source.poses, tick)));
            frame = local_frame(source, tick);
        }
        var moment: Moment;
        moment.pose = frame.pose;
        if HAS_PURSUIT && is_among(kinds, TO_EMITTER) {
            last = min(last, rests_until(source.emitter, tick));
            moment.emitter = sight(frame, sample_at(source.emitter, tick), layer.position_bits);
        }
        if HAS_PURSUIT && is_among(kinds, TO_TARGET) {
            last = min(last, rests_until(source.goal, tick));
            moment.goal = sight(frame, sample_at(source.goal, tick), layer.position_bits);
        }
        for (; tick <= last && events == 0u; tick++) {
            moment.clock = source.clock + u32(tick);
            moment.tick = tick;
            state.velocity = accelerate_all(state, actors, moment);
            let moved = round_shift(state.velocity, shift);
            state.position = confine(state.position + moved);
            let incident = constrain_all(state, moved, actors, moment);
            state = incident.state;
            if IS_FATED {
                events = incident.events & awaited;
            }
        }
    }
    if HAS_ORBIT && who.born <= ticks.y {
        state.velocity += carried_by_all(state.position, actors) << vec3u(shift);
    }
    return Outcome(state, tick - 1, events);
}
