// A layer's update list as one particle has it, and what is done for each module in it.
//
// The loops over the list are written out. Drivers leave a long loop rolled, and the modules'
// numbers then stay in memory and their kinds unknown: on lavapipe a step took five times as long.

const MAX_MODULES: u32 = 8u;

// The longest update list in the lineage. Past the end of a shorter one the kind is 0, which does
// nothing.
override MAX_UPDATES: u32 = 0u;

// A byte for the kind of each module of the lineage's last layer.
override UPDATE_LIST_LOW: u32 = 0u;
override UPDATE_LIST_HIGH: u32 = 0u;
// For each place in the list, a bit for each kind that any of its ancestors has there.
override ANCESTOR_KINDS_0: u32 = 0u;
override ANCESTOR_KINDS_1: u32 = 0u;
override ANCESTOR_KINDS_2: u32 = 0u;
override ANCESTOR_KINDS_3: u32 = 0u;
override ANCESTOR_KINDS_4: u32 = 0u;
override ANCESTOR_KINDS_5: u32 = 0u;
override ANCESTOR_KINDS_6: u32 = 0u;
override ANCESTOR_KINDS_7: u32 = 0u;

alias Actors = array<Actor, MAX_MODULES>;

// A layer, and where it stands in its lineage.
struct Motion {
    layer: Layer,
    is_ancestor: bool,
}

// Scalars only: SwiftShader does not fold an index into a vector, and would compile every kind at
// every place.
fn update_kind(motion: Motion, index: u32, ancestor_kinds: u32) -> Kind {
    let own = select(UPDATE_LIST_LOW, UPDATE_LIST_HIGH, index >= 4u);
    let stored = select(motion.layer.update_kinds.x, motion.layer.update_kinds.y, index >= 4u);
    let bit = update_bit((select(own, stored, motion.is_ancestor) >> (8u * (index & 3u))) & 255u);
    return Kind(bit, select(bit, ancestor_kinds, motion.is_ancestor));
}

fn prepare_at(motion: Motion, values: i32, index: u32, ancestor_kinds: u32, who: Identity, newborn: Launch, frame: Frame, gain: i32) -> Actor {
    return prepare(motion.layer, values, index, update_kind(motion, index, ancestor_kinds), who, newborn, frame, gain);
}

fn prepare_all(motion: Motion, values: i32, who: Identity, newborn: Launch, frame: Frame) -> Actors {
    var actors: Actors;
    if MAX_UPDATES > 0u { actors[0] = prepare_at(motion, values, 0u, ANCESTOR_KINDS_0, who, newborn, frame, ONE); }
    if MAX_UPDATES > 1u { actors[1] = prepare_at(motion, values, 1u, ANCESTOR_KINDS_1, who, newborn, frame, actors[0].gain); }
    if MAX_UPDATES > 2u { actors[2] = prepare_at(motion, values, 2u, ANCESTOR_KINDS_2, who, newborn, frame, actors[1].gain); }
    if MAX_UPDATES > 3u { actors[3] = prepare_at(motion, values, 3u, ANCESTOR_KINDS_3, who, newborn, frame, actors[2].gain); }
    if MAX_UPDATES > 4u { actors[4] = prepare_at(motion, values, 4u, ANCESTOR_KINDS_4, who, newborn, frame, actors[3].gain); }
    if MAX_UPDATES > 5u { actors[5] = prepare_at(motion, values, 5u, ANCESTOR_KINDS_5, who, newborn, frame, actors[4].gain); }
    if MAX_UPDATES > 6u { actors[6] = prepare_at(motion, values, 6u, ANCESTOR_KINDS_6, who, newborn, frame, actors[5].gain); }
    if MAX_UPDATES > 7u { actors[7] = prepare_at(motion, values, 7u, ANCESTOR_KINDS_7, who, newborn, frame, actors[6].gain); }
    return actors;
}

fn either(a: Kind, b: Kind) -> Kind {
    return Kind(a.bit | b.bit, a.possible | b.possible);
}

// A bit for each kind in the list.
fn kinds_of(actors: Actors) -> Kind {
    let low = either(either(actors[0].kind, actors[1].kind), either(actors[2].kind, actors[3].kind));
    let high = either(either(actors[4].kind, actors[5].kind), either(actors[6].kind, actors[7].kind));
    return either(low, high);
}

// The velocity with which orbits carried a particle to `position`.
fn carried_by_all(position: vec3i, actors: Actors, shift: u32) -> vec3i {
    var sum = vec3i(0);
    if MAX_UPDATES > 0u { sum += carried_to(position, actors[0]); }
    if MAX_UPDATES > 1u { sum += carried_to(position, actors[1]); }
    if MAX_UPDATES > 2u { sum += carried_to(position, actors[2]); }
    if MAX_UPDATES > 3u { sum += carried_to(position, actors[3]); }
    if MAX_UPDATES > 4u { sum += carried_to(position, actors[4]); }
    if MAX_UPDATES > 5u { sum += carried_to(position, actors[5]); }
    if MAX_UPDATES > 6u { sum += carried_to(position, actors[6]); }
    if MAX_UPDATES > 7u { sum += carried_to(position, actors[7]); }
    return sum << vec3u(shift);
}

fn accelerate_all(before: State, actors: Actors, moment: Moment) -> vec3i {
    var state = before;
    if MAX_UPDATES > 0u { state.velocity = accelerate(state, actors[0], moment); }
    if MAX_UPDATES > 1u { state.velocity = accelerate(state, actors[1], moment); }
    if MAX_UPDATES > 2u { state.velocity = accelerate(state, actors[2], moment); }
    if MAX_UPDATES > 3u { state.velocity = accelerate(state, actors[3], moment); }
    if MAX_UPDATES > 4u { state.velocity = accelerate(state, actors[4], moment); }
    if MAX_UPDATES > 5u { state.velocity = accelerate(state, actors[5], moment); }
    if MAX_UPDATES > 6u { state.velocity = accelerate(state, actors[6], moment); }
    if MAX_UPDATES > 7u { state.velocity = accelerate(state, actors[7], moment); }
    return state.velocity;
}

fn swung_by_all(start: vec3i, actors: Actors, share: i32) -> vec3i {
    var position = start;
    if MAX_UPDATES > 0u { position = swung(position, actors[0], share); }
    if MAX_UPDATES > 1u { position = swung(position, actors[1], share); }
    if MAX_UPDATES > 2u { position = swung(position, actors[2], share); }
    if MAX_UPDATES > 3u { position = swung(position, actors[3], share); }
    if MAX_UPDATES > 4u { position = swung(position, actors[4], share); }
    if MAX_UPDATES > 5u { position = swung(position, actors[5], share); }
    if MAX_UPDATES > 6u { position = swung(position, actors[6], share); }
    if MAX_UPDATES > 7u { position = swung(position, actors[7], share); }
    return position;
}

fn wider(radius: i32, actor: Actor) -> i32 {
    return select(radius, max(radius, actor.numbers.z), is_among(actor.kind, SCENE_SOLIDS));
}

// The largest radius with which a particle meets the scene's solids.
fn widest_of(actors: Actors) -> i32 {
    var radius = 0;
    if MAX_UPDATES > 0u { radius = wider(radius, actors[0]); }
    if MAX_UPDATES > 1u { radius = wider(radius, actors[1]); }
    if MAX_UPDATES > 2u { radius = wider(radius, actors[2]); }
    if MAX_UPDATES > 3u { radius = wider(radius, actors[3]); }
    if MAX_UPDATES > 4u { radius = wider(radius, actors[4]); }
    if MAX_UPDATES > 5u { radius = wider(radius, actors[5]); }
    if MAX_UPDATES > 6u { radius = wider(radius, actors[6]); }
    if MAX_UPDATES > 7u { radius = wider(radius, actors[7]); }
    return radius;
}

// Its gain is how well it suits.
fn better(best: Actor, other: Actor, group: i32) -> Actor {
    var chosen = best;
    if is_among(other.kind, SCENE_SOLIDS) && i32(suits(other, group)) > best.gain {
        chosen = other;
        chosen.gain = i32(suits(other, group));
    }
    return chosen;
}

// The first of the modules that best suit one of the scene's solids.
fn best_for(actors: Actors, group: i32) -> Actor {
    var best: Actor;
    if MAX_UPDATES > 0u { best = better(best, actors[0], group); }
    if MAX_UPDATES > 1u { best = better(best, actors[1], group); }
    if MAX_UPDATES > 2u { best = better(best, actors[2], group); }
    if MAX_UPDATES > 3u { best = better(best, actors[3], group); }
    if MAX_UPDATES > 4u { best = better(best, actors[4], group); }
    if MAX_UPDATES > 5u { best = better(best, actors[5], group); }
    if MAX_UPDATES > 6u { best = better(best, actors[6], group); }
    if MAX_UPDATES > 7u { best = better(best, actors[7], group); }
    return best;
}

// `time` is when in the tick the move starts.
fn first_hit(state: State, moved: vec3i, time: i32, actors: Actors, moment: Moment) -> Hit {
    var hit = no_hit();
    if MAX_UPDATES > 0u { hit = earlier(hit, meet(state, moved, actors[0], moment)); }
    if MAX_UPDATES > 1u { hit = earlier(hit, meet(state, moved, actors[1], moment)); }
    if MAX_UPDATES > 2u { hit = earlier(hit, meet(state, moved, actors[2], moment)); }
    if MAX_UPDATES > 3u { hit = earlier(hit, meet(state, moved, actors[3], moment)); }
    if MAX_UPDATES > 4u { hit = earlier(hit, meet(state, moved, actors[4], moment)); }
    if MAX_UPDATES > 5u { hit = earlier(hit, meet(state, moved, actors[5], moment)); }
    if MAX_UPDATES > 6u { hit = earlier(hit, meet(state, moved, actors[6], moment)); }
    if MAX_UPDATES > 7u { hit = earlier(hit, meet(state, moved, actors[7], moment)); }
    if HAS_SCENE_SOLIDS && is_among(kinds_of(actors), SCENE_SOLIDS) {
        hit = earlier(hit, meet_level(state, moved, vec2i(time, moment.span.y), actors, moment.site));
    }
    return hit;
}
