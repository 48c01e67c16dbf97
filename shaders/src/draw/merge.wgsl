// One pass of a merge sort: sorted blocks of `width` entries become half as many, twice as long.
// Each entry finds its own place by a search in the other block, so threads share nothing.

struct Entry {
    run: i32,
    nearness: i32,
    number: i32,
}

struct Merge {
    width: u32,
    entries: u32,
}

@group(0) @binding(0) var<uniform> merge: Merge;
@group(0) @binding(1) var<storage, read> before: array<Entry>;
@group(0) @binding(2) var<storage, read_write> after: array<Entry>;

fn precedes(a: Entry, b: Entry) -> bool {
    let is_farther = select(a.nearness < b.nearness, a.number < b.number, a.nearness == b.nearness);
    return select(a.run < b.run, is_farther, a.run == b.run);
}

@compute @workgroup_size(256)
fn main(@builtin(global_invocation_id) thread: vec3u) {
    if thread.x >= merge.entries {
        return;
    }
    let entry = before[thread.x];
    let own_start = thread.x & ~(merge.width - 1u);
    let other_start = min(own_start ^ merge.width, merge.entries);
    var low = other_start;
    var high = min(other_start + merge.width, merge.entries);
    while low < high {
        let middle = (low + high) >> 1u;
        let is_earlier = precedes(before[middle], entry);
        low = select(low, middle + 1u, is_earlier);
        high = select(middle, high, is_earlier);
    }
    after[(own_start & ~merge.width) + (thread.x - own_start) + (low - other_start)] = entry;
}
