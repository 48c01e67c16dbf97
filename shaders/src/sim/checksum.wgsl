// The checksum: a sum of hashes, so that the order of particles does not matter.

fn absorb(halves: vec2u, words: vec3u) -> vec2u {
    let first = hash(halves.x, halves.y ^ words.x);
    let second = hash(halves.y, first ^ words.y);
    return vec2u(second, hash(first, second ^ words.z));
}

// 64 bits, low word first, of a particle's identity, age, world position and velocity.
fn fingerprint(who: Identity, position: Position, velocity: vec3i) -> vec2u {
    var halves = absorb(vec2u(who.key, u32(-who.born)), vec3u(position.whole));
    halves = absorb(halves, vec3u(position.fraction));
    return absorb(absorb(halves, vec3u(velocity)), vec3u(0u));
}

fn add_wide(a: vec2u, b: vec2u) -> vec2u {
    let low = a.x + b.x;
    return vec2u(low, a.y + b.y + select(0u, 1u, low < a.x));
}
