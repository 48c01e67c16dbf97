// Tallies a page in each thread. The host adds up the pages.

@fragment
fn tally_fragment(tile: Tile) -> @location(0) vec4i {
    if thread_of(tile) >= dispatch.threads {
        return vec4i(0);
    }
    return vec4i(count_page(dispatch.first_page_row + thread_of(tile)));
}
