// Which slot each quad shows.

// Each entry of a sorted list is (run, depth, the slot's number in drawing order).
override IS_SORTED: bool = false;
// See `Leftovers` in splat.wgsl.
override IS_LEFT_OVER: bool = false;
const LEFTOVER_COUNT: u32 = 5u;
const FIRST_LEFTOVER: u32 = 64u;

@group(2) @binding(1) var<storage, read> list: array<u32>;

fn listing_at(place: u32) -> Listing {
    var listing = Listing(true, place);
    if IS_SORTED {
        listing.number = list[3u * place + 2u];
    }
    if IS_LEFT_OVER {
        listing = Listing(place < list[LEFTOVER_COUNT], list[FIRST_LEFTOVER + place]);
    }
    return listing;
}
