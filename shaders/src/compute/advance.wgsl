// Brings every particle that is alive at the table's present up to the end of this round.

override THREADS_PER_PAGE: u32 = 64u;

fn store_vector(slot: u32, first_layer: u32, v: vec3i) {
    textureStore(states, texel_of(slot), first_layer, vec4i(v.x));
    textureStore(states, texel_of(slot), first_layer + 1u, vec4i(v.y));
    textureStore(states, texel_of(slot), first_layer + 2u, vec4i(v.z));
}

@compute @workgroup_size(WORKGROUP_SIZE)
fn main(@builtin(global_invocation_id) thread: vec3u) {
    let page_index = thread.x / THREADS_PER_PAGE;
    if page_index >= dispatch.page_count {
        return;
    }
    let page = load_page(dispatch.first_page_row + page_index);
    let source = load_source(page.source_row);
    let motion = Motion(load_layer(source.layer_row), false);

    for (var slot = thread.x % THREADS_PER_PAGE; slot < page.used; slot += THREADS_PER_PAGE) {
        let index = page.first_slot + slot;
        let who = occupant(page, source, slot, load_record(index));
        let after = resumes_after(page, slot, who);
        if is_stepped(who, after) {
            var progress: Progress;
            progress.state = State(load_vector(index, POSITION), load_vector(index, VELOCITY), 0u);
            if IS_TRACED {
                progress.state.trace = traces[index];
            }
            if IS_FATED {
                progress.fate = unpack_fate(fates[index], who);
            }
            progress = advance(progress, source, motion, who, vec2i(after, dispatch.until));
            store_vector(index, POSITION, progress.state.position);
            store_vector(index, VELOCITY, progress.state.velocity);
            if IS_TRACED {
                traces[index] = progress.state.trace;
            }
            if IS_FATED {
                fates[index] = pack_fate(progress.fate, who);
            }
        }
    }
}
