// Who is in a slot. It takes hashes only, and no state but a fate.

struct Identity {
    key: u32,
    born: i32,
    // Zero for a particle that never comes to be.
    life: u32,
    // How many 256ths of a tick before its birth tick it was due.
    phase: u32,
}

// A slot's particle, and the root particle that it descends from, which may be itself.
struct Occupant {
    particle: Identity,
    root: Identity,
    // Which of the root's descendants it is.
    ordinal: u32,
}

// Which generation a slot's state belongs to, and when that one was born.
struct Fate {
    generation: u32,
    born: i32,
}

// The generation of a line that has ended.
const GONE: u32 = 15u;
const INTERVAL_BITS: u32 = 12u;

// A first life from this on stands for a wait of that much more, in which the slot is empty.
const WAITING: u32 = 36001u;

// A population slot's last birth. Its record is (key, first life | period << 16).
fn latest_birth(slot: vec2u, source: Source) -> Occupant {
    let window = source.window;
    let waits = (slot.y & 0xffffu) >= WAITING;
    let first_life = (slot.y & 0xffffu) - select(0u, WAITING, waits);
    let period = max(slot.y >> 16u, 1u);
    let is_first = window.ticks.x == 0u && window.ticks.y < first_life;
    let within_period = (((window.ticks.x % period) << 16u) | window.ticks.y) % period;
    let later_age = (within_period + period - first_life % period) % period;
    let age = select(later_age, window.ticks.y, is_first);
    var key = hash(slot.x, window.elapsed + ((window.ticks.x << 16u) | window.ticks.y) - age);
    if IS_SPACED {
        key = spaced(key, slot.x, window.places);
    }
    let born = window.last_tick - i32(age);
    var exists = !(is_first && waits);
    if IS_POSED {
        exists = exists && survives(key, pose_at(source.poses, born).intensity - (window.copy << 16u));
    }
    let life = select(0u, select(period, first_life, is_first), exists);
    let who = Identity(key, born, life, select(hash(key, STREAM_PHASE) & 255u, 0u, is_first));
    return Occupant(who, who, 0u);
}

// The child of `parent` that leads to its root's `ordinal`th descendant. Its birth tick is the
// latest that it can be.
fn descend(parent: Identity, link: ChildLink, ordinal: u32) -> Identity {
    let own_ordinal = (ordinal / link.siblings) % link.count.y;
    let family = hash(parent.key, STREAM_CHILDREN + link.trigger);
    let count = draw_whole(link.count, hash(~family, STREAM_CHILD_COUNT));
    var key = hash(family, own_ordinal);
    if IS_SPACED {
        key = spaced(key, own_ordinal, link.places);
    }
    let life = draw_whole(load_life(link.layer_row), hash(key, STREAM_LIFE));
    let end = parent.life << INTERVAL_BITS;
    let due = select(end, own_ordinal * link.interval, link.when == WHEN_PATH);
    let exists = own_ordinal < count && select(end != 0u, due < end, link.when == WHEN_PATH);
    let born = parent.born + i32((due + (1u << INTERVAL_BITS) - 1u) >> INTERVAL_BITS);
    return Identity(key, born, select(0u, life, exists), ((0u - due) >> (INTERVAL_BITS - 8u)) & 255u);
}

// A listed slot's record is its root's (key, tick in the page | phase << 8 | life << 16).
fn occupant(page: Page, source: Source, slot: u32, record: vec2u) -> Occupant {
    if SLOTS == SLOTS_RECURRING {
        return latest_birth(record, source);
    }
    let born = page.base_tick + i32(record.y & 255u);
    let root = Identity(record.x, born, record.y >> 16u, (record.y >> 8u) & 255u);
    var found = Occupant(root, root, 0u);
    if SLOTS == SLOTS_DESCENDED {
        found.ordinal = (page.first_ordinal + slot) % source.fanout;
        for (var generation = 1u; generation <= source.ancestors; generation++) {
            found.particle = descend(found.particle, load_link(source, generation), found.ordinal);
        }
    }
    return found;
}

// A fate is stored as (ticks from the root's birth << 4 | generation).
fn pack_fate(fate: Fate, who: Occupant) -> u32 {
    return (u32(fate.born - who.root.born) << 4u) | fate.generation;
}

fn unpack_fate(word: u32, who: Occupant) -> Fate {
    return Fate(word & 15u, who.root.born + i32(word >> 4u));
}

// An occupant with its true birth tick, or with no life if it is not the one that is alive.
fn with_fate(hashed: Occupant, source: Source, word: u32) -> Occupant {
    let fate = unpack_fate(word, hashed);
    var who = hashed;
    // A slot that was too old ever to be advanced holds another's fate.
    who.particle.born = min(fate.born, hashed.particle.born);
    who.particle.life = select(0u, hashed.particle.life, fate.generation == source.ancestors);
    return who;
}

// Whether it is alive at the table's present.
fn is_alive(who: Identity) -> bool {
    return who.born <= 0 && u32(-who.born) < who.life;
}

// Whether origins lie along the line from the emitter to its target.
override IS_TETHERED: bool = false;

// The origin of the root with a key, and of its descendants, as of `phase` 256ths of a tick before `tick`.
fn origin_of(source: Source, key: u32, tick: i32, phase: u32) -> Position {
    let start = birthplace(source.origin, tick, phase);
    if IS_TETHERED {
        return between(start, birthplace(source.goal, tick, phase), way_along(key, source.window.places));
    }
    return start;
}

fn local_frame(source: Source, key: u32, tick: i32) -> Frame {
    if IS_TETHERED {
        return Frame(origin_of(source, key, tick, 0u), pose_at(source.poses, tick));
    }
    return Frame(sample_at(source.origin, tick), pose_at(source.poses, tick));
}

// The frame that a root and its descendants are in at the table's present.
fn frame_of(source: Source, who: Occupant) -> Frame {
    let root = who.root;
    if IS_LOCAL {
        return local_frame(source, root.key, 0);
    }
    return Frame(origin_of(source, root.key, root.born, root.phase), birth_pose(source.poses, root.born, root.phase));
}
