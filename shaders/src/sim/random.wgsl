// All randomness: a hash of who is asking and what for.

// The streams that a particle's key is hashed with, so that no two draws are related. Only the CPU
// draws from 4.
const STREAM_LIFE: u32 = 0u;
const STREAM_INHERIT: u32 = 1u;
const STREAM_CHILD_COUNT: u32 = 2u;
const STREAM_PHASE: u32 = 3u;
const STREAM_ROTATION: u32 = 5u;
const STREAM_SPIN: u32 = 6u;
const STREAM_THINNING: u32 = 7u;
const STREAM_SIZE: u32 = 8u;
const STREAM_COLOR: u32 = 11u;
const STREAM_PALETTE: u32 = 12u;
const STREAM_ALPHA: u32 = 13u;
const STREAM_BRIGHTNESS: u32 = 16u;
const STREAM_TURNING: u32 = 19u;
const STREAM_FRAME: u32 = 22u;
const STREAM_TUMBLE: u32 = 23u;
const STREAM_TETHER: u32 = 27u;
const STREAM_TILT: u32 = 28u;
const STREAM_SUBSET: u32 = 32u;
const STREAM_AUDIT: u32 = 33u;
const STREAM_VARIANCE: u32 = 40u;
const STREAM_DISSOLVE: u32 = 48u;
const STREAM_INIT: u32 = 256u;
const STREAM_UPDATE: u32 = 512u;
const STREAM_CHILDREN: u32 = 1024u;
const STREAMS_PER_MODULE: u32 = 16u;

fn scramble(word: u32) -> u32 {
    var x = (word ^ (word >> 16u)) * 0x7feb352du;
    x = (x ^ (x >> 15u)) * 0x846ca68bu;
    return x ^ (x >> 16u);
}

fn hash(key: u32, n: u32) -> u32 {
    return scramble(key ^ scramble(n + 0x9e3779b9u));
}

// A key like `key` whose remainder by `places` is that of `turn`.
fn spaced(key: u32, turn: u32, places: u32) -> u32 {
    let divisor = max(places, 1u);
    return select((key >> 1u) / divisor * divisor + turn % divisor, key, places == 0u);
}

// Whether a birth is kept where `share` 65,536ths of them are.
fn survives(key: u32, share: i32) -> bool {
    return i32(hash(key, STREAM_THINNING) >> 16u) < share;
}

// A uniform whole number from span.x to span.y, both included.
fn draw_whole(span: vec2u, random: u32) -> u32 {
    return span.x + mul_high(span.y - span.x + 1u, random);
}

fn draw(low: i32, high: i32, random: u32) -> i32 {
    return i32(u32(low) + mul_high(u32(high) - u32(low), random));
}

// A module's four numbers, drawn from the four streams that start at `first`.
fn draw_row(low: vec4i, high: vec4i, key: u32, first: u32) -> vec4i {
    return vec4i(
        draw(low.x, high.x, hash(key, first)),
        draw(low.y, high.y, hash(key, first + 1u)),
        draw(low.z, high.z, hash(key, first + 2u)),
        draw(low.w, high.w, hash(key, first + 3u)),
    );
}

// A uniform factor between -1 and 1.
fn draw_signed(random: u32) -> i32 {
    return (i32(random) >> 1u) | 1;
}

// How far along the line to the target a root particle is, in 65,536ths. A single place is the target.
fn way_along(key: u32, places: u32) -> u32 {
    let in_turn = select(1u << 16u, ((key % max(places, 1u)) << 16u) / (max(places, 2u) - 1u), places > 1u);
    return select(in_turn, hash(key, STREAM_TETHER) >> 16u, places == 0u);
}
