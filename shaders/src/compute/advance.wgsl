// Brings every particle that is alive at the table's present up to the end of this round.

// A GPU likes a thread for each slot. On a software adapter reading the tables costs more than a
// step, so a thread reads them once for many slots.
override THREADS_PER_PAGE: u32 = 64u;

@compute @workgroup_size(WORKGROUP_SIZE)
fn main(@builtin(global_invocation_id) thread: vec3u) {
    let page_index = thread.x / THREADS_PER_PAGE;
    if page_index >= dispatch.page_count {
        return;
    }
    let page = load_page(dispatch.first_page_row + page_index);
    let source = load_source(page.source_row);
    let motion = load_motion(load_layer(source.layer_row), false);

    for (var slot = thread.x % THREADS_PER_PAGE; slot < page.used; slot += THREADS_PER_PAGE) {
        let index = page.first_slot + slot;
        let who = occupant(page, source, slot, records[index]);
        // Without a fate, the ancestors of a particle that is yet to be born are left until then.
        let first = select(who.particle.born, who.root.born, IS_FATED);
        let is_settled = slot < page.settled && first <= dispatch.settled_tick;
        let after = select(dispatch.after, max(dispatch.after, dispatch.settled_tick), is_settled);
        let may_live = first <= 0 && who.particle.life != 0u && who.particle.born + i32(who.particle.life) > 0;
        if may_live && max(after + 1, who.root.born) <= dispatch.until {
            var progress: Progress;
            progress.state = State(unpack_triple(positions[index]), unpack_triple(velocities[index]));
            if IS_FATED {
                progress.fate = unpack_fate(fates[index], who);
            }
            progress = advance(progress, source, motion, who, vec2i(after, dispatch.until));
            let state = progress.state;
            positions[index] = Triple(state.position.x, state.position.y, state.position.z);
            velocities[index] = Triple(state.velocity.x, state.velocity.y, state.velocity.z);
            if IS_FATED {
                fates[index] = pack_fate(progress.fate, who);
            }
        }
    }
}
