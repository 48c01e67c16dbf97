// Who is in a slot. It takes hashes only, and no state.

struct Identity {
    key: u32,
    born: i32,
    // Zero for a particle that never comes to be.
    life: u32,
}

// A slot's particle, and the root particle that it descends from, which may be itself.
struct Occupant {
    particle: Identity,
    root: Identity,
    // How many 256ths of a tick before its birth tick the root was due.
    phase: u32,
    // Which of the root's descendants it is.
    ordinal: u32,
}

// A population slot's last birth. Its record is (key, first life | period << 16).
fn latest_birth(slot: vec2u, window: Window) -> Occupant {
    let first_life = slot.y & 0xffffu;
    let period = max(slot.y >> 16u, 1u);
    let is_first = window.own_tick.x == 0u && window.own_tick.y < first_life;
    let within_period = (((window.own_tick.x % period) << 16u) | window.own_tick.y) % period;
    let later_age = (within_period + period - first_life % period) % period;
    let age = select(later_age, window.own_tick.y, is_first);
    let key = hash(slot.x, ((window.own_tick.x << 16u) | window.own_tick.y) - age);
    let born = window.last_tick - i32(age);
    let life = select(select(period, first_life, is_first), 0u, born < window.first_tick);
    let who = Identity(key, born, life);
    return Occupant(who, who, select(hash(key, STREAM_PHASE) & 255u, 0u, is_first), 0u);
}

// The child of `parent` that leads to its root's `ordinal`th descendant.
fn descend(parent: Identity, link: Link, ordinal: u32) -> Identity {
    let own_ordinal = (ordinal / link.siblings) % link.count.y;
    let family = hash(parent.key, STREAM_CHILDREN + link.trigger);
    let count = draw_whole(link.count, hash(~family, STREAM_CHILD_COUNT));
    let key = hash(family, own_ordinal);
    let life = draw_whole(load_life(link.layer_row), hash(key, STREAM_LIFE));
    let exists = own_ordinal < count && parent.life != 0u;
    return Identity(key, parent.born + i32(parent.life), select(0u, life, exists));
}

// A listed slot's record is its root's (key, tick in the page | phase << 8 | life << 16).
fn occupant(page: Page, source: Source, slot: u32, record: vec2u) -> Occupant {
    if SLOTS == SLOTS_RECURRING {
        return latest_birth(record, source.window);
    }
    let root = Identity(record.x, page.base_tick + i32(record.y & 255u), record.y >> 16u);
    var found = Occupant(root, root, (record.y >> 8u) & 255u, 0u);
    if SLOTS == SLOTS_DESCENDED {
        found.ordinal = (page.first_ordinal + slot) % source.fanout;
        for (var generation = 1u; generation <= source.ancestors; generation++) {
            found.particle = descend(found.particle, load_link(source, generation), found.ordinal);
        }
    }
    return found;
}

// Whether it is alive at the table's present.
fn is_alive(who: Identity) -> bool {
    return who.born <= 0 && u32(-who.born) < who.life;
}

fn origin_of(source: Source, who: Occupant) -> Position {
    return birthplace(source.origin, who.root.born, who.phase);
}
