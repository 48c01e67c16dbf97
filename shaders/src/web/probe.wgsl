// Probes the device in each thread of a tile. The host adds up the words.

@fragment
fn probe_fragment(tile: Tile) -> @location(0) vec4i {
    return vec4i(i32(probe(thread_of(tile))), 0, 0, 0);
}
