// Reads the table of rows that holds pages, sources and programs. The wrapper supplies `fetch`.

const PAGE_SLOTS: u32 = 64u;
// A row for (kind, its table's first row, its table's length, its place in a sample of values), and four for numbers.
const MODULE_ROWS: u32 = 5u;

// How a page's slots come by their particles. At 0 the CPU lists each.
const SLOTS_DESCENDED: u32 = 1u;
const SLOTS_RECURRING: u32 = 2u;
override SLOTS: u32 = 0u;
// Whether only the simulation can tell when the particles live. Each slot then has a `Fate`.
override IS_FATED: bool = false;
// Whether a layer in the lineage has evenly spaced modules.
override IS_SPACED: bool = false;
// Whether any module in the lineage reads values.
override IS_BOUND: bool = false;

const WHEN_DEATH: u32 = 0u;
const WHEN_COLLISION: u32 = 1u;
const WHEN_PATH: u32 = 2u;

struct Page {
    first_slot: u32,
    source_row: u32,
    // Its slots' birth ticks count from here.
    base_tick: i32,
    used: u32,
    // The slots that were already there at the last advance.
    settled: u32,
    // Which of its root's descendants the first slot holds.
    first_ordinal: u32,
}

// What the pages of one emitter and lineage share.
struct Source {
    // The layer at the lineage's end.
    layer_row: u32,
    // Three rows for each generation, the root's first.
    links_row: u32,
    ancestors: u32,
    fanout: u32,
    // Where the particles are born.
    origin: Samples,
    emitter: Samples,
    // The emitter's target.
    goal: Samples,
    window: Window,
    poses: Poses,
    // The emitter's own count of the present tick.
    clock: u32,
    row: u32,
}

// A population's window, as of its last awake tick up to the present.
struct Window {
    last_tick: i32,
    // The ticks from its first to that one: their upper 32 bits and their lower 16.
    ticks: vec2u,
    // How many of its own ticks had passed before a pause or an edit.
    elapsed: u32,
    // Which copy of the population it is, and its layer's places.
    copy: i32,
    places: u32,
}

// One generation of a lineage.
struct ChildLink {
    layer_row: u32,
    trigger: u32,
    // How many slots in a row share each particle of this generation.
    siblings: u32,
    // How many fewer fractional bits its positions have than its parent's.
    bits_lost: u32,
    count: vec2u,
    inherit_velocity: vec2i,
    when: u32,
    inherits_color: bool,
    is_aligned: bool,
    // Between children along a path, with 12 fractional bits.
    interval: u32,
    places: u32,
}

struct Layer {
    position_bits: u32,
    velocity_bits: u32,
    // The init modules, then the update modules.
    modules_row: u32,
    init_count: u32,
    update_count: u32,
    // A byte for each update module.
    update_kinds: vec2u,
}

fn load_page(row: u32) -> Page {
    let page = fetch(row);
    let counts = u32(page.w);
    return Page(
        u32(page.x) * PAGE_SLOTS,
        u32(page.y),
        page.z,
        counts & 127u,
        (counts >> 7u) & 127u,
        counts >> 14u,
    );
}

fn load_source(row: u32) -> Source {
    let head = vec4u(fetch(row));
    let window = fetch(row + 4u);
    let poses = fetch(row + 5u);
    let rest = fetch(row + 6u);
    return Source(
        head.x,
        head.y,
        select(0u, head.z, SLOTS == SLOTS_DESCENDED),
        head.w,
        load_samples(row + 1u),
        load_samples(row + 2u),
        load_samples(row + 3u),
        Window(window.x, vec2u(window.yz), u32(window.w), rest.y, u32(rest.z)),
        Poses(u32(poses.x), u32(poses.w), poses.y, poses.z),
        u32(rest.x),
        row,
    );
}

// A sample of values has the four rows of each module that reads any. The row before a source holds (the
// last sample's row, the first one's tick, the last one's, the rows in one). This gives the row before a
// tick's sample, and the last tick from that on with the same.
fn values_at(source: Source, tick: i32) -> vec2i {
    if !IS_BOUND {
        return vec2i(0, NEVER);
    }
    let head = fetch(source.row - 1u);
    let sampled = clamp(tick, head.y, head.z);
    return vec2i(head.x - head.w * (head.z - sampled) - 1, select(sampled, NEVER, sampled == head.z));
}

// The first of a module's four rows of numbers.
fn numbers_row(row: u32, values: i32) -> u32 {
    if IS_BOUND && fetch(row).w != 0 {
        return u32(values + fetch(row).w);
    }
    return row + 1u;
}

fn load_link(source: Source, generation: u32) -> ChildLink {
    let row = source.links_row + 3u * generation;
    let head = vec4u(fetch(row));
    let ranges = fetch(row + 1u);
    let rest = vec4u(fetch(row + 2u));
    return ChildLink(
        head.x,
        head.y,
        head.z,
        head.w,
        vec2u(ranges.xy),
        ranges.zw,
        rest.x & 255u,
        (rest.x & 256u) != 0u,
        (rest.x & 512u) != 0u,
        rest.y,
        rest.z,
    );
}

fn load_life(layer_row: u32) -> vec2u {
    return vec2u(fetch(layer_row).xy);
}

fn load_layer(row: u32) -> Layer {
    let bits = vec2u(fetch(row).zw);
    let modules = vec4u(fetch(row + 1u));
    return Layer(bits.x, bits.y, modules.x, modules.y & 255u, modules.y >> 8u, modules.zw);
}
