// Sorts slots by depth. An entry of the list is (its run's first tile, its depth, its slot's number in the run).

override IS_SORTED: bool = false;

@group(0) @binding(5) var list: texture_2d<i32>;

fn entry_at(place: u32) -> vec4i {
    return textureLoad(list, in_tiles(place), 0);
}

fn listing_at(place: u32) -> Listing {
    if IS_SORTED {
        return Listing(true, u32(entry_at(dispatch.first_tile * PAGE_SLOTS + place).z));
    }
    return Listing(true, place);
}

@fragment
fn sort_depths(tile: Tile) -> @location(0) vec4i {
    let seen = observe(tile.number, thread_of(tile) % PAGE_SLOTS);
    return vec4i(i32(dispatch.first_tile), bitcast<i32>(dot(seen.relative, view.backward)), i32(thread_of(tile)), 0);
}

// Of two equal entries the earlier stays first.
fn follows(earlier: vec4i, later: vec4i) -> bool {
    return earlier.x == later.x && bitcast<f32>(earlier.y) > bitcast<f32>(later.y);
}

// One pass of a merge sort. A fragment cannot choose its place, so it searches for how many of the entries
// before it come from the first block, and takes the next one of either.
@fragment
fn sort_merge(tile: Tile) -> @location(0) vec4i {
    let place = thread_of(tile);
    let first = place & ~(2u * dispatch.span - 1u);
    let second = min(first + dispatch.span, dispatch.threads);
    let end = min(second + dispatch.span, dispatch.threads);
    var low = max(first + end, place + second) - end;
    var high = min(place, second);
    while low < high {
        let middle = (low + high) / 2u;
        let is_enough = follows(entry_at(middle), entry_at(second + place - middle - 1u));
        low = select(middle + 1u, low, is_enough);
        high = select(high, middle, is_enough);
    }
    let other = second + place - low;
    let takes_other = low >= second || (other < end && follows(entry_at(low), entry_at(other)));
    return entry_at(select(low, other, takes_other));
}
