// Tallies each page. The host adds up the pages.

@group(2) @binding(0) var<storage, read_write> tallies: array<vec4u>;

@compute @workgroup_size(WORKGROUP_SIZE)
fn main(@builtin(global_invocation_id) thread: vec3u) {
    if thread.x >= dispatch.page_count {
        return;
    }
    tallies[dispatch.first_tally + thread.x] = count_page(dispatch.first_page_row + thread.x);
}
