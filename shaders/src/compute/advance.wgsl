// Brings every particle that is alive at the table's present up to the end of this round.

// The update list of the layer being advanced. As constants, they leave no branch in a step.
override UPDATE_KINDS_LOW: u32 = 0u;
override UPDATE_KINDS_HIGH: u32 = 0u;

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
    var layer = load_layer(source.layer_row);
    layer.update_kinds = vec2u(UPDATE_KINDS_LOW, UPDATE_KINDS_HIGH);
    let motion = load_motion(layer);

    for (var slot = thread.x % THREADS_PER_PAGE; slot < page.used; slot += THREADS_PER_PAGE) {
        let index = page.first_slot + slot;
        let who = occupant(page, source, slot, records[index]);
        let is_settled = slot < page.settled && who.particle.born <= dispatch.settled_tick;
        let after = select(dispatch.after, max(dispatch.after, dispatch.settled_tick), is_settled);
        if is_alive(who.particle) && max(after + 1, who.root.born) <= dispatch.until {
            var state = State(unpack_triple(positions[index]), unpack_triple(velocities[index]));
            state = advance(state, source, motion, who, vec2i(after, dispatch.until));
            positions[index] = Triple(state.position.x, state.position.y, state.position.z);
            velocities[index] = Triple(state.velocity.x, state.velocity.y, state.velocity.z);
        }
    }
}
