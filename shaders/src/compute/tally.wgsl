// Counts each page's live particles and sums their fingerprints. The host adds up the pages.

// (checksum low, checksum high, count, 0) for each page.
@group(2) @binding(0) var<storage, read_write> tallies: array<vec4u>;

@compute @workgroup_size(WORKGROUP_SIZE)
fn main(@builtin(global_invocation_id) thread: vec3u) {
    if thread.x >= dispatch.page_count {
        return;
    }
    let page = load_page(dispatch.first_page_row + thread.x);
    let source = load_source(page.source_row);
    let bits = load_layer(source.layer_row).position_bits;
    var sum = vec2u(0u);
    var count = 0u;
    for (var slot = 0u; slot < page.used; slot++) {
        let index = page.first_slot + slot;
        var who = occupant(page, source, slot, load_record(index));
        if IS_FATED {
            who = with_fate(who, source, fates[index]);
        }
        if is_alive(who.particle) {
            let position = locate(frame_of(source, who), load_vector(index, POSITION), bits);
            sum = add_wide(sum, fingerprint(who.particle, position, load_vector(index, VELOCITY)));
            count++;
        }
    }
    tallies[dispatch.first_tally + thread.x] = vec4u(sum, count, 0u);
}
