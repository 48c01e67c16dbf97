// Stands in for a compute dispatch: each instance is a tile, and each of its 64 fragments a thread.

struct Dispatch {
    first_page_row: u32,
    // How many of its threads have work.
    threads: u32,
    // The tile of its first instance.
    first_tile: u32,
    // For an audit's tally, one more than its halvings.
    audit: u32,
    // The tick that settled slots were left at.
    settled_tick: i32,
    // This round does the ticks after `after`, up to `until`.
    after: i32,
    until: i32,
    // The target's, in texels.
    height: u32,
    // The entries in a merge's sorted blocks, the slots between a survey's, or how much smaller a mipmap is.
    span: u32,
}

@group(0) @binding(4) var<uniform> dispatch: Dispatch;

// Whether each instance is a page, and goes to that page's own tile.
override IS_IN_PLACE: bool = false;

struct Tile {
    @builtin(position) pixel: vec4f,
    @location(0) @interpolate(flat, either) number: u32,
}

@vertex
fn tiles_vertex(@builtin(vertex_index) vertex: u32, @builtin(instance_index) instance: u32) -> Tile {
    var first = (dispatch.first_tile + instance) * PAGE_SLOTS;
    if IS_IN_PLACE {
        first = load_page(dispatch.first_page_row + instance).first_slot;
    }
    let corner = vec2f(in_tiles(first) + vec2u(vertex % 2u, vertex / 2u) * 8u);
    let place = corner / vec2f(vec2u(SHEET_WIDTH, dispatch.height)) * 2.0 - 1.0;
    return Tile(vec4f(place.x, -place.y, 0.0, 1.0), instance);
}

fn thread_of(tile: Tile) -> u32 {
    let within = vec2u(tile.pixel.xy) % 8u;
    return tile.number * 64u + within.y / 2u * 16u + within.x * 2u + within.y % 2u;
}
