// Counts a page's live particles and sums their fingerprints. The wrapper declares `dispatch`.

fn is_left(key: u32, stream: u32, halvings: u32) -> bool {
    return (hash(key, stream) & ~(0xffffffffu >> halvings)) == 0u;
}

// `deepest` has the halvings of the deepest subset's roots, and above them those of their families.
fn is_audited(who: Occupant, record: vec2u, deepest: u32) -> bool {
    let family = hash(record.x, who.ordinal - who.ordinal % PAGE_SLOTS);
    return is_left(record.x, STREAM_SUBSET, deepest & 255u)
        && is_left(family, STREAM_SUBSET, deepest >> 8u)
        && is_left(who.particle.key, STREAM_AUDIT, dispatch.audit - 1u);
}

// (checksum low, checksum high, count, 0).
fn count_page(row: u32) -> vec4u {
    let page = load_page(row);
    let source = load_source(page.source_row);
    let bits = load_layer(source.layer_row).position_bits;
    let deepest = u32(fetch(page.source_row + 6u).w);
    var sum = vec2u(0u);
    var count = 0u;
    for (var slot = 0u; slot < page.used; slot++) {
        let index = page.first_slot + slot;
        let record = load_record(index);
        var who = occupant(page, source, slot, record);
        if IS_FATED {
            who = with_fate(who, source, load_fate(index));
        }
        if is_alive(who.particle) && (dispatch.audit == 0u || is_audited(who, record, deepest)) {
            let position = locate(frame_of(source, who), load_vector(index, POSITION), bits);
            sum = add_wide(sum, fingerprint(who.particle, position, load_vector(index, VELOCITY)));
            count++;
        }
    }
    return vec4u(sum, count, 0u);
}
