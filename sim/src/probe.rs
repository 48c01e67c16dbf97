//! What a device computes to test itself.

use crate::fixed::{Vector, divide, largest, portion, round_shift, scale, sine, subtract, toward};
use crate::random::hash;

/// How many threads a device probes in.
pub const THREADS: u32 = 64;

/// What their words add up to. `web/src/gpu/self-test.js` has it too.
pub const CHECKSUM: u32 = 0xb134_690d;

/// One thread's word.
pub fn probe(thread: u32) -> u32 {
    (0..4 + thread % 3).fold(([0; 3], thread), |trial, _| try_once(trial)).1
}

fn try_once(([x, y, z], word): (Vector, u32)) -> (Vector, u32) {
    let key = hash(word, (x ^ y ^ z) as u32);
    let random = [1, 2, 3].map(|stream| hash(key, stream) as i32 >> (2 + (key & 15)));
    let mixed = subtract(scale(random, sine(key)), toward(random, (key >> 3) as i32));
    let share = portion(key >> 5, largest(random));
    (divide(round_shift(mixed, key >> 29), 1 + key % 1000), key ^ share as u32)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_checksum_is_the_cpus() {
        assert_eq!((0..THREADS).map(probe).fold(0, u32::wrapping_add), CHECKSUM);
    }
}
