// World positions in two words, and the tracks made of them.
// Ticks are counted from the table's present, so they are zero or negative.

const FRACTION_MASK: i32 = 0xffffff;
const NEVER: i32 = 0x40000000;
const RING_MASK: u32 = 0xffffu;

// True where every track has one sample.
override IS_STILL: bool = false;

// whole + fraction / 2^24, with the fraction never negative.
struct Position {
    whole: vec3i,
    fraction: vec3i,
}

// A track's place on each tick from `first` to `last`. Outside them it rests.
struct Samples {
    // That of the last sample, and how many rows lie between two.
    row: u32,
    stride: u32,
    first: i32,
    last: i32,
    // The last sample. A still emitter's particles read no other.
    rest: Position,
}

// A place as a particle sees it: its offset from the particle's origin in the layer's scale,
// shifted right by `coarseness` bits where it is too far away to fit.
struct Aim {
    offset: vec3i,
    coarseness: u32,
}

fn carried(whole: vec3i, fraction: vec3i) -> Position {
    return Position(whole + (fraction >> vec3u(24u)), fraction & vec3i(FRACTION_MASK));
}

fn difference(a: Position, b: Position) -> Position {
    return carried(a.whole - b.whole, a.fraction - b.fraction);
}

// The row of the sample that is `ticks` before the one at `row`. Those that lie side by side with other
// tracks' are in a ring, and wrap around within it.
fn earlier_row(row: u32, stride: u32, ticks: i32) -> u32 {
    let earlier = row - stride * u32(ticks);
    return select(earlier, (row & ~RING_MASK) | (earlier & RING_MASK), stride > 3u);
}

// A sample is two rows: (whole, whether it jumped there) and (fraction, the jumps so far).
fn sample_row(samples: Samples, tick: i32) -> u32 {
    return earlier_row(samples.row, samples.stride, samples.last - clamp(tick, samples.first, samples.last));
}

fn load_position(row: u32) -> Position {
    return Position(fetch(row).xyz, fetch(row + 1u).xyz);
}

// From a row that holds (last sample's row, first tick, last tick, stride).
fn load_samples(row: u32) -> Samples {
    let head = fetch(row);
    return Samples(u32(head.x), u32(head.w), head.y, head.z, load_position(u32(head.x)));
}

fn is_at_rest(samples: Samples, tick: i32) -> bool {
    return IS_STILL || tick >= samples.last || samples.first == samples.last;
}

fn sample_at(samples: Samples, tick: i32) -> Position {
    if is_at_rest(samples, tick) {
        return samples.rest;
    }
    return load_position(sample_row(samples, tick));
}

// The last tick, from `tick` on, with the same sample.
fn rests_until(samples: Samples, tick: i32) -> i32 {
    return select(max(tick, samples.first), NEVER, is_at_rest(samples, tick));
}

// Where the track was `phase` 256ths of a tick before `tick`.
fn birthplace(samples: Samples, tick: i32, phase: u32) -> Position {
    if is_at_rest(samples, tick - 1) {
        return samples.rest;
    }
    let row = sample_row(samples, tick);
    let now = load_position(row);
    let stride = difference(load_position(sample_row(samples, tick - 1)), now);
    let share = select(phase, 0u, fetch(row).w != 0);
    let wholes = stride.whole * i32(share);
    let fraction = ((wholes & vec3i(255)) << vec3u(16u))
        + vec3i((vec3u(stride.fraction) * share) >> vec3u(8u));
    return carried(now.whole + (wholes >> vec3u(8u)), now.fraction + fraction);
}

// The place that is `share` 65,536ths of the way from one to another.
fn between(start: Position, end: Position, share: u32) -> Position {
    let way = difference(end, start);
    let low = (vec3u(way.whole) & vec3u(0xffffu)) * share;
    let parts = vec3u(way.fraction);
    let fine = ((parts >> vec3u(8u)) * share + (((parts & vec3u(255u)) * share) >> vec3u(8u))) >> vec3u(8u);
    let whole = (way.whole >> vec3u(16u)) * i32(share) + vec3i(low >> vec3u(16u));
    return carried(start.whole + whole, start.fraction + vec3i(((low & vec3u(0xffffu)) << vec3u(8u)) + fine));
}

// The world position of an offset with `bits` fractional bits.
fn displace(origin: Position, offset: vec3i, bits: u32) -> Position {
    let fraction = vec3i((vec3u(offset) << vec3u(32u - bits)) >> vec3u(8u));
    return carried(origin.whole + (offset >> vec3u(bits)), origin.fraction + fraction);
}

// An aim's offset in the layer's own scale, or the vector of length `limit` along it if that is shorter.
fn capped(aim: Aim, limit: i32) -> vec3i {
    let limited = toward(aim.offset, limit);
    return select(limited, aim.offset << vec3u(aim.coarseness), largest(aim.offset) <= (largest(limited) >> aim.coarseness));
}

fn aim_at(place: Position, origin: Position, bits: u32) -> Aim {
    let offset = difference(place, origin);
    let sizes = vec3u(offset.whole ^ (offset.whole >> vec3u(31u)));
    let kept = min(bits, 30u - min(bit_length(sizes.x | sizes.y | sizes.z), 30u));
    let fraction = (offset.fraction << vec3u(6u)) >> vec3u(30u - kept);
    return Aim((offset.whole << vec3u(kept)) + fraction, bits - kept);
}
