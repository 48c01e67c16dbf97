// What a device computes to test itself: the simulation's arithmetic, passed through a struct and a loop.

struct Trial {
    vector: vec3i,
    word: u32,
}

fn try_once(before: Trial) -> Trial {
    let key = hash(before.word, u32(before.vector.x ^ before.vector.y ^ before.vector.z));
    let random = vec3i(vec3u(hash(key, 1u), hash(key, 2u), hash(key, 3u))) >> vec3u(2u + (key & 15u));
    let mixed = scale(random, sine(key)) - toward(random, i32(key >> 3u));
    let share = portion(key >> 5u, largest(random));
    return Trial(divide(round_shift(mixed, key >> 29u), 1u + key % 1000u), key ^ u32(share));
}

fn probe(thread: u32) -> u32 {
    var trial = Trial(vec3i(0), thread);
    for (var round = 0u; round < 4u + thread % 3u; round++) {
        trial = try_once(trial);
    }
    return trial.word;
}
