// Lists a run's slots for sorting, each as (run, depth, its number in drawing order).

struct Run {
    first_entry: u32,
    entries: u32,
    first_page: u32,
}

// A vec3i without padding, which lets ten million fit in WebGPU's default binding size.
struct Triple {
    x: i32,
    y: i32,
    z: i32,
}

@group(2) @binding(0) var<uniform> run: Run;
@group(2) @binding(1) var<storage, read_write> order: array<Triple>;

@compute @workgroup_size(256)
fn main(@builtin(global_invocation_id) thread: vec3u) {
    if thread.x >= run.entries {
        return;
    }
    let number = run.first_page * PAGE_SLOTS + thread.x;
    let seen = observe(number / PAGE_SLOTS, number % PAGE_SLOTS);
    // A float's bits, with those of a negative one turned over, are in the float's own order.
    let bits = bitcast<i32>(dot(seen.relative, view.backward));
    let nearness = bits ^ ((bits >> 31u) & 0x7fffffff);
    order[run.first_entry + thread.x] = Triple(i32(run.first_entry), nearness, i32(number));
}
