// Brings a page's slots to the end of this round. A texture cannot be both read and written, so every
// slot is carried over to the other pair.

struct Stored {
    @location(0) position: vec4i,
    @location(1) velocity: vec4i,
}

@fragment
fn advance_fragment(tile: Tile) -> Stored {
    let page = load_page(dispatch.first_page_row + tile.number);
    let slot = thread_of(tile) % PAGE_SLOTS;
    let index = page.first_slot + slot;
    let source = load_source(page.source_row);
    let who = occupant(page, source, slot, load_record(index));
    let state = State(load_vector(index, POSITION), load_vector(index, VELOCITY), load_trace(index));
    var progress = Progress(state, unpack_fate(load_fate(index), who));
    let after = resumes_after(page, slot, who);
    if slot < page.used && is_stepped(who, after) {
        let motion = Motion(load_layer(source.layer_row), false);
        progress = advance(progress, source, motion, who, vec2i(after, dispatch.until));
    }
    let fate = i32(pack_fate(progress.fate, who));
    return Stored(vec4i(progress.state.position, fate), vec4i(progress.state.velocity, i32(progress.state.trace)));
}
