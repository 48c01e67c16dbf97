// Follows one tick's move through its contacts with solids. The Rust twin says why each step is so.

// The most straight pieces in a tick's path.
const MAX_LEGS: u32 = 8u;

override HAS_SURFACES: bool = (SOLID | SCENE_SOLIDS) != 0u;

// How a move ended.
struct Passage {
    state: State,
    events: u32,
    // How long before its end the path last turned sharply. Over ONE if it did not.
    straight: i32,
    // That of its last contact.
    normal: vec3i,
}

// The speed at which a particle leaves a solid that forces `press` it against, at a time in a tick.
fn recoil(hit: Hit, press: i32, time: i32) -> i32 {
    let speed = mul(hit.impact, hit.bounce) + mul(mul(press, hit.bounce), time - (ONE - time));
    return select(0, speed, speed > (max(press, 0) >> 1u) + rounding_error(vec3i(hit.impact)));
}

// Friction takes from the sliding in proportion to the impact, whatever the tick's length.
fn rebound(velocity: vec3i, hit: Hit, speed: i32) -> vec3i {
    let across = velocity + scale(hit.normal, hit.impact);
    let grip = mul(hit.impact, hit.friction) + mul(speed, hit.friction);
    return scale(across, ONE - portion(u32(grip), u32(magnitude(across)))) + scale(hit.normal, speed);
}

// Whether a particle that lies against one surface, and has met another, is held between the two.
fn is_wedged(velocity: vec3i, push: vec3i, held: vec3i, normal: vec3i) -> bool {
    let next = inner(held, velocity) + inner(held, flatten(push, normal));
    return next < -rounding_error(velocity) && largest(outer(held, normal)) > 0x200000u;
}

// Bends a move from the wall of a hollow ball so that it ends inside.
fn around_bowl(moved: vec3i, hit: Hit) -> vec3i {
    let end = round_shift(moved, hit.coarseness) - scale(hit.normal, hit.bowl);
    let outward = fine_unit(end);
    return moved - scale(outward, max(inner(outward, end) - hit.bowl, 0) << hit.coarseness);
}

// Ends at the end of the move, or at a contact that kills or is `awaited`. `push` is what the tick's
// forces have added to the velocity.
fn sweep(start: State, whole_move: vec3i, push: vec3i, actors: Actors, moment: Moment, awaited: u32) -> Passage {
    var state = start;
    var events = 0u;
    var straight = ONE + 1;
    var moved = whole_move;
    var time = moment.span.x;
    // The normal of the surface that it lies against, and whether it lies against two.
    var held = vec3i(0);
    var is_in_groove = false;
    var normal = vec3i(0);
    // The velocity of the last moving solid that it has met.
    var ride = vec3i(0);
    let is_exposed = HAS_SCENE_SOLIDS && is_among(kinds_of(actors), SCENE_SOLIDS);
    for (var leg = 1u; leg <= MAX_LEGS; leg++) {
        let is_riding = leg == MAX_LEGS && any(ride != vec3i(0));
        if HAS_SCENE_SOLIDS && is_riding {
            moved = confine(state.position + round_shift(scale(ride, moment.span.y - time), moment.shift)) - state.position;
        }
        var hit = first_hit(state, moved, time, actors, moment);
        if HAS_SCENE_SOLIDS && is_riding && any(hit.carry != vec3i(0)) {
            hit.share = ONE + 1;
        }
        state.position += scale(moved, min(hit.share, ONE));
        if hit.share > ONE {
            break;
        }
        time += mul(moment.span.y - time, hit.share);
        events |= hit.events;
        if !HAS_SURFACES || (hit.events & COLLIDED) == 0u {
            break;
        }
        normal = hit.normal;
        if HAS_SCENE_SOLIDS {
            state.velocity -= hit.carry;
        }
        hit.impact = max(hit.impact, 0);
        let press = max(min(-inner(hit.normal, flatten(push, held)), hit.impact), -hit.impact);
        if (hit.impact >> 1u) > max(press, 0) + rounding_error(state.velocity) {
            straight = moment.span.y - time;
        }
        let speed = recoil(hit, press, time);
        state.position = confine(state.position + scale(hit.normal, hit.lift));
        state.velocity = rebound(state.velocity, hit, speed);
        if is_in_groove && (largest(state.velocity) >> 1u) <= largest(push) {
            state.velocity = vec3i(0);
        } else if speed == 0 && is_wedged(state.velocity, push, held, hit.normal) {
            let groove = fine_unit(outer(held, hit.normal));
            state.velocity = scale(groove, inner(groove, state.velocity));
            is_in_groove = true;
        }
        if HAS_SCENE_SOLIDS && any(hit.carry != vec3i(0)) {
            state.velocity = shorten(state.velocity + hit.carry, hit.limit);
            ride = hit.carry;
        }
        held = select(vec3i(0), hit.normal, speed == 0);
        if (events & (awaited | KILLED)) != 0u || (all(state.velocity == vec3i(0)) && hit.lift == 0 && !is_exposed) {
            break;
        }
        moved = round_shift(scale(state.velocity, moment.span.y - time), moment.shift);
        if HAS_BALL && hit.bowl > 0 && u32(speed) <= (largest(state.velocity) >> 2u) {
            moved = around_bowl(moved, hit);
        }
        moved = confine(state.position + moved) - state.position;
    }
    return Passage(state, events, straight, normal);
}
