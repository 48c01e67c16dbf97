// A particle's life: step^age(spawn(identity)), through each of its ancestors in turn.
// A frame, a late join and the repair after a late event are all `advance`.

// False where every slot's particle was born before the first tick to step.
override HAS_BIRTHS: bool = true;
// Whether any child in the lineage is turned to the normal of a contact.
override IS_ALIGNED: bool = false;

// All that a slot stores.
struct Progress {
    state: State,
    fate: Fate,
}

// The emitter's velocity on a tick, up to `limit`.
fn emitter_velocity(source: Source, frame: Frame, tick: i32, bits: u32, limit: i32) -> vec3i {
    let jumped = fetch(sample_row(source.origin, tick)).w != 0;
    let before = Frame(sample_at(source.origin, select(tick - 1, tick, jumped)), frame.pose);
    return capped(sight(before, sample_at(source.origin, tick), bits), limit);
}

// A particle at the moment when it is due. `contact` is the normal of the one that bore it, or zero.
fn spawn(source: Source, layer: Layer, who: Identity, frame: Frame, contact: vec3i, is_aligned: bool) -> State {
    var newborn = launch(layer, who.key, values_at(source, who.born).x);
    var normal = contact;
    if IS_POSED && !IS_LOCAL && (IS_ALIGNED || KEEPS_NORMAL) {
        normal = unrotate(frame.pose, contact);
    }
    if IS_ALIGNED && is_aligned {
        newborn.position = align(newborn.position, normal);
        newborn.velocity = align(newborn.velocity, normal);
    }
    var velocity = orient(frame, newborn.velocity);
    if HAS_INIT_INHERIT_VELOCITY && newborn.carry.y > 0 {
        let whole = emitter_velocity(source, frame, who.born, layer.velocity_bits, newborn.carry.y);
        velocity += scale(whole, newborn.carry.x);
    }
    var state = State(orient(frame, newborn.position), velocity, 0u);
    if HAS_INIT_SCATTER && newborn.is_scattered {
        state = State(state.position + orient(frame, newborn.scatter), vec3i(0), 0u);
    }
    if IS_TRACED {
        state.trace = way_of(select(orient(frame, newborn.heading), normal, KEEPS_NORMAL));
    }
    return state;
}

// Puts a newborn child where its parent is.
fn inherit(child: State, who: Identity, link: ChildLink, parent: State) -> State {
    let share = draw(link.inherit_velocity.x, link.inherit_velocity.y, hash(who.key, STREAM_INHERIT));
    let position = child.position + round_shift(parent.position, link.bits_lost);
    return State(position, child.velocity + scale(parent.velocity, share), child.trace);
}

// Whether a run that was to end by `due` ended in the child's birth.
fn bears(when: u32, outcome: Outcome, due: i32) -> bool {
    let has_borne = select(outcome.tick >= due, when == WHEN_DEATH, outcome.events != 0u);
    return select(has_borne, (outcome.events & COLLIDED) != 0u, when == WHEN_COLLISION);
}

// The progress at ticks.y, given that at ticks.x. Until the occupant is born, the state is that of
// whichever ancestor is alive; before the root is born, it is not read.
fn advance(stored: Progress, source: Source, motion: Motion, who: Occupant, ticks: vec2i) -> Progress {
    let frame = frame_of(source, who);
    var state = stored.state;
    var fate = stored.fate;
    if HAS_BIRTHS && (IS_FATED || who.particle.born > ticks.x) {
        var current = who.root;
        var is_due = ticks.x < current.born;
        var contact = vec3i(0);
        if is_due {
            fate = Fate(0u, current.born);
        }
        for (var generation = 0u; generation <= source.ancestors; generation++) {
            let link = load_link(source, generation);
            let layer = load_layer(link.layer_row);
            if is_due {
                let parent = state;
                state = spawn(source, layer, current, frame, contact, link.is_aligned);
                if SLOTS == SLOTS_DESCENDED && generation > 0u {
                    state = inherit(state, current, link, parent);
                }
            }
            if SLOTS == SLOTS_DESCENDED && generation < source.ancestors {
                current.born = select(current.born, fate.born, IS_FATED);
                let next = load_link(source, generation + 1u);
                var child = descend(current, next, who.ordinal);
                is_due = !IS_FATED && ticks.x < child.born && child.born <= ticks.y;
                if !IS_FATED || fate.generation == generation {
                    let awaited = select(KILLED, KILLED | COLLIDED, next.when == WHEN_COLLISION);
                    // It stops at the very moment when the child is due.
                    let stay = vec3i(ticks.x, min(ticks.y, child.born), select(0, i32(child.phase), child.born <= ticks.y));
                    let outcome = run(state, source, Motion(layer, true), current, who.root.key, frame, stay, awaited);
                    state = outcome.state;
                    contact = select(vec3i(0), outcome.normal, next.when == WHEN_COLLISION);
                    if IS_FATED && (outcome.events != 0u || outcome.tick >= child.born) {
                        is_due = bears(next.when, outcome, child.born);
                        child.born = min(child.born, outcome.tick);
                        fate = Fate(select(GONE, generation + 1u, is_due), child.born);
                    }
                }
                current = child;
            }
        }
    }
    if !IS_FATED || fate.generation == source.ancestors {
        var particle = who.particle;
        particle.born = select(particle.born, fate.born, IS_FATED);
        let end = min(ticks.y, particle.born + i32(particle.life));
        let outcome = run(state, source, motion, particle, who.root.key, frame, vec3i(ticks.x, end, 0), KILLED);
        state = outcome.state;
        fate.generation = select(fate.generation, GONE, outcome.events != 0u);
    }
    return Progress(state, fate);
}
