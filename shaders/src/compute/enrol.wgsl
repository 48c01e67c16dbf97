// Writes who is in the new slots. One dispatch does what would be a copy for each emitter.
//
// Here the dispatch's rows are not pages: each is (first slot, slots, and their record's two words).

@compute @workgroup_size(WORKGROUP_SIZE)
fn main(@builtin(global_invocation_id) thread: vec3u) {
    if thread.x >= dispatch.page_count {
        return;
    }
    let entry = fetch(dispatch.first_page_row + thread.x);
    for (var slot = u32(entry.x); slot < u32(entry.x + entry.y); slot++) {
        textureStore(states, texel_of(slot), RECORD, vec4i(entry.z));
        textureStore(states, texel_of(slot), RECORD + 1u, vec4i(entry.w));
    }
}
