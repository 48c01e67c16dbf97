//! The checksum: a sum of hashes, so that the order of particles does not matter.

use std::fmt;
use std::iter::Sum;
use std::ops::Add;

use multiversion::multiversion;
use sparkcast_protocol::Position;

use crate::Particle;
use crate::random::hash;

const ABREAST: usize = 32;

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
        Tally { particles: 1, checksum: Checksum(fingerprints(&[*particle])[0]) }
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

impl Tally {
    /// The sum of each one's tally, with their hashes side by side.
    pub(crate) fn of(particles: &[Particle]) -> Tally {
        let (chunks, rest) = particles.as_chunks();
        let abreast = chunks
            .iter()
            .map(|chunk| Tally { particles: ABREAST as u64, checksum: sum_abreast(chunk) });
        abreast.chain(rest.iter().map(Tally::from)).sum()
    }
}

#[multiversion(targets("x86_64+avx2"))]
fn sum_abreast(particles: &[Particle; ABREAST]) -> Checksum {
    Checksum(fingerprints(particles).into_iter().fold(0, u64::wrapping_add))
}

/// For each, 64 bits of its identity, age, world position and velocity.
#[inline(always)]
fn fingerprints<const N: usize>(particles: &[Particle; N]) -> [u64; N] {
    let (mut lows, mut highs) =
        (particles.each_ref().map(|it| it.key), particles.each_ref().map(|it| it.age));
    let mut rounds = [[0; N]; 12];
    for (lane, particle) in particles.iter().enumerate() {
        for (axis, place) in particle.position.0.into_iter().enumerate() {
            rounds[axis][lane] = (place >> Position::FRACTION_BITS) as u32;
            rounds[axis + 3][lane] = place as u32 & 0xff_ffff;
            rounds[axis + 6][lane] = particle.velocity[axis] as u32;
        }
    }
    for words in &rounds {
        for ((low, high), word) in lows.iter_mut().zip(&mut highs).zip(words) {
            (*low, *high) = (*high, hash(*low, *high ^ word));
        }
    }
    std::array::from_fn(|lane| u64::from(highs[lane]) << 32 | u64::from(lows[lane]))
}
