// The buffers and the dispatch that the compute kernels share.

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
    // For an audit's tally, one more than its halvings. Zero counts every particle.
    audit: u32,
}

const WORKGROUP_SIZE: u32 = 64u;

@group(0) @binding(1) var states: texture_storage_2d_array<r32sint, read_write>;
@group(0) @binding(2) var<storage, read_write> fates: array<u32>;
@group(0) @binding(3) var<storage, read_write> traces: array<u32>;
@group(1) @binding(0) var<uniform> dispatch: Dispatch;
