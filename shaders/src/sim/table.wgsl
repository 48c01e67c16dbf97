// Reads the table of rows that holds pages, sources and programs. The wrapper supplies `fetch`.

const PAGE_SLOTS: u32 = 64u;
// A row for the kind and four for numbers.
const MODULE_ROWS: u32 = 5u;

// How a page's slots come by their particles.
const SLOTS_LISTED: u32 = 0u;
const SLOTS_DESCENDED: u32 = 1u;
const SLOTS_RECURRING: u32 = 2u;
override SLOTS: u32 = 0u;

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
    // Two rows for each generation, the root's first.
    links_row: u32,
    ancestors: u32,
    fanout: u32,
    // Where the particles are born.
    origin: Samples,
    emitter: Samples,
    // The emitter's target.
    goal: Samples,
    window: Window,
}

// A population's window, as of its last awake tick up to the present.
struct Window {
    last_tick: i32,
    // The window's own count of that tick: its upper 32 bits and its lower 16.
    own_tick: vec2u,
    first_tick: i32,
}

// One generation of a lineage.
struct Link {
    layer_row: u32,
    trigger: u32,
    // How many slots in a row share each particle of this generation.
    siblings: u32,
    // How many fewer fractional bits its positions have than its parent's.
    bits_lost: u32,
    count: vec2u,
    inherit_velocity: vec2i,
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
    return Source(
        head.x,
        head.y,
        select(0u, head.z, SLOTS == SLOTS_DESCENDED),
        head.w,
        load_samples(row + 1u),
        load_samples(row + 2u),
        load_samples(row + 3u),
        Window(window.x, vec2u(window.yz), window.w),
    );
}

fn load_link(source: Source, generation: u32) -> Link {
    let head = vec4u(fetch(source.links_row + 2u * generation));
    let ranges = fetch(source.links_row + 2u * generation + 1u);
    return Link(head.x, head.y, head.z, head.w, vec2u(ranges.xy), ranges.zw);
}

fn load_life(layer_row: u32) -> vec2u {
    return vec2u(fetch(layer_row).xy);
}

fn load_layer(row: u32) -> Layer {
    let bits = vec2u(fetch(row).zw);
    let modules = vec4u(fetch(row + 1u));
    return Layer(bits.x, bits.y, modules.x, modules.y & 255u, modules.y >> 8u, modules.zw);
}
