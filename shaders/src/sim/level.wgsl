// Reads the scene's level, and says what its wind and its forces do. The Rust twin says how its rows are laid out.

const SAMPLE_ROWS: u32 = 7u;
const FORM_PLANE: i32 = 0;
const FORM_BLOCKS: i32 = 1;
const FORM_VORTEX: i32 = 4;

// Where and when a particle is in the level.
struct Site {
    // The level's first.
    row: u32,
    frame: Frame,
    // Of a position, and how many more a velocity has.
    bits: u32,
    shift: u32,
    tick: i32,
    // Whether that stands in for an earlier tick of a prewarm, in which nothing moves.
    is_frozen: bool,
}

fn coarse(place: Position) -> vec3i {
    return (place.whole << vec3u(8u)) | (place.fraction >> vec3u(16u));
}

fn touches(low: vec3i, high: vec3i, least: vec4i, most: vec4i) -> bool {
    return all((low <= most.xyz) & (least.xyz <= high));
}

// Searches the nodes from one row up to another for the next item whose box touches a box. It gives the row to go
// on from, and the item or 0.
fn next_leaf(start: u32, end: u32, low: vec3i, high: vec3i) -> vec2u {
    var at = start;
    var item = 0;
    while at < end && item == 0 {
        let least = fetch(at);
        let most = fetch(at + 1u);
        let is_touched = touches(low, high, least, most);
        at += u32(select(clamp(least.w, 2, 0x1000000), 2, is_touched));
        item = select(0, most.w, is_touched);
    }
    return vec2u(at, u32(item));
}

// How well a module suits a prop: 2 if it names its group, 1 if it names none, and else 0.
fn suits(actor: Actor, group: i32) -> u32 {
    let groups = vec4i(actor.aim.offset, i32(actor.aim.coarseness));
    return select(select(0u, 2u, group != 0 && any(groups == vec4i(group))), 1u, groups.x == 0);
}

// The first row of a prop's sample, or 0 unless it is there and touches a box.
fn sample_of(site: Site, prop: u32, low: vec3i, high: vec3i) -> u32 {
    let head = fetch(prop);
    let life = fetch(prop + 1u);
    let row = u32(head.x) - SAMPLE_ROWS * u32(head.z - clamp(site.tick, head.y, head.z));
    return select(0u, row, life.x <= site.tick && site.tick < life.y && touches(low, high, fetch(row), fetch(row + 1u)));
}

// A sample's rotation.
fn turn_of(row: u32) -> Pose {
    var turn: Pose;
    turn.x = fetch(row + 4u).xyz;
    turn.y = fetch(row + 5u).xyz;
    turn.z = fetch(row + 6u).xyz;
    return turn;
}

fn wind_at(site: Site, limit: i32) -> vec3i {
    let head = fetch(site.row + 1u);
    let frame = Frame(Position(vec3i(0), vec3i(0)), site.frame.pose);
    return capped(sight(frame, load_position(u32(head.x + 2 * max(site.tick, head.y))), site.bits + site.shift), limit);
}

fn push_of(here: Position, prop: u32, row: u32, site: Site) -> vec3i {
    let form = fetch(prop + 2u);
    let axis = fetch(prop + 3u);
    let amount = fetch(prop + 4u);
    let inward = aim_at(load_position(row + 2u), here, u32(form.y) & 31u).offset;
    let gap = magnitude(inward);
    let share = select(ONE - ratio(u32(gap), u32(form.w)), ONE, axis.w == 0);
    let spare = amount.y + site.frame.pose.exponent - i32(site.bits + site.shift);
    let size = mul(mul(round_shift(amount.xxx, u32(clamp(spare, 0, 31))).x, site.frame.pose.reciprocal), share);
    let way = select(inward, outer(inward, rotate(turn_of(row), axis.xyz)), form.x == FORM_VORTEX);
    return toward(way, select(0, size, gap < form.w));
}

// What the forces add to a velocity at a place.
fn pushes(here: Position, actor: Actor, site: Site) -> vec3i {
    let tree = vec2u(fetch(site.row).zw);
    let place = coarse(here);
    var fine = vec3i(0);
    var rough = vec3i(0);
    var found = vec2u(tree.x, 0u);
    loop {
        found = next_leaf(found.x, tree.y, place, place);
        if found.y == 0u {
            break;
        }
        let row = sample_of(site, found.y, place, place);
        if row != 0u && suits(actor, fetch(found.y + 1u).z) > 0u {
            let push = push_of(here, found.y, row, site);
            fine += push;
            rough += round_shift(push, 12u);
        }
    }
    return select(toward(rough, ONE >> 1u), fine, largest(rough) < 0x20000u);
}

// The velocity after a tick of a module that reads the level.
fn stirred(state: State, actor: Actor, site: Site) -> vec3i {
    var velocity = state.velocity;
    if HAS_WIND && is_among(actor.kind, WIND) {
        velocity += scale(wind_at(site, actor.shape.x) - velocity, actor.numbers.w);
    }
    if HAS_FORCES && is_among(actor.kind, FORCES) {
        velocity += scale(pushes(locate(site.frame, state.position, site.bits), actor, site), actor.numbers.w);
    }
    return shorten(velocity, actor.shape.x);
}
