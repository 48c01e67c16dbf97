// The buffers and the dispatch that the compute kernels share.

// A vec3i without padding, which lets ten million fit in WebGPU's default binding size.
struct Triple {
    x: i32,
    y: i32,
    z: i32,
}

struct Dispatch {
    // The rows of the pages to work on.
    first_page_row: u32,
    page_count: u32,
    // The tick that settled slots were left at.
    settled_tick: i32,
    // Long advances are cut into rounds. This one does the ticks after `after`, up to `until`.
    after: i32,
    until: i32,
    // Where the first page's tally goes.
    first_tally: u32,
}

const WORKGROUP_SIZE: u32 = 64u;

@group(0) @binding(0) var<storage, read> table: array<vec4i>;
@group(0) @binding(1) var<storage, read> records: array<vec2u>;
@group(0) @binding(2) var<storage, read_write> positions: array<Triple>;
@group(0) @binding(3) var<storage, read_write> velocities: array<Triple>;
@group(0) @binding(4) var<storage, read_write> fates: array<u32>;
@group(1) @binding(0) var<uniform> dispatch: Dispatch;

fn fetch(row: u32) -> vec4i {
    return table[row];
}

fn unpack_triple(triple: Triple) -> vec3i {
    return vec3i(triple.x, triple.y, triple.z);
}
