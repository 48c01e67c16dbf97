//! The checksum: a sum of hashes, so that the order of particles does not matter.

use std::fmt;
use std::iter::Sum;
use std::ops::Add;

use sparkcast_protocol::Position;

use crate::Particle;
use crate::random::hash;

/// The wrapping sum of the live particles' fingerprints. It prints as 16 hex digits.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Checksum(pub u64);

impl fmt::Display for Checksum {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{:016x}", self.0)
    }
}

/// A count of particles and their checksum.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Tally {
    /// How many are alive.
    pub particles: u64,
    /// Their checksum.
    pub checksum: Checksum,
}

impl From<&Particle> for Tally {
    fn from(particle: &Particle) -> Tally {
        Tally { particles: 1, checksum: Checksum(fingerprint(particle)) }
    }
}

impl Add for Tally {
    type Output = Tally;
    fn add(self, other: Tally) -> Tally {
        Tally {
            particles: self.particles + other.particles,
            checksum: Checksum(self.checksum.0.wrapping_add(other.checksum.0)),
        }
    }
}

impl Sum for Tally {
    fn sum<I: Iterator<Item = Tally>>(tallies: I) -> Tally {
        tallies.fold(Tally::default(), Tally::add)
    }
}

fn absorb([low, high]: [u32; 2], words: [u32; 3]) -> [u32; 2] {
    words.into_iter().fold([low, high], |[low, high], word| [high, hash(low, high ^ word)])
}

/// 64 bits of a particle's identity, age, world position and velocity.
fn fingerprint(particle: &Particle) -> u64 {
    let whole = particle.position.0.map(|axis| (axis >> Position::FRACTION_BITS) as u32);
    let fraction = particle.position.0.map(|axis| axis as u32 & 0xff_ffff);
    let words = [whole, fraction, particle.velocity.map(|axis| axis as u32), [0; 3]];
    let [low, high] = words.into_iter().fold([particle.key, particle.age], absorb);
    u64::from(high) << 32 | u64::from(low)
}
