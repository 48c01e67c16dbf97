//! The sample of particles by which viewers check themselves against the server.
//!
//! It is taken from the deepest [subset](crate::subset), so every viewer has all of it, and halved
//! again by identity until it is small enough.

use sparkcast_protocol::{EmitterSerial, Tick, Timeline};

use crate::Tally;
use crate::life::advance;
use crate::random::{hash, stream};
use crate::seek::{Scope, seek};
use crate::subset::MAX_HALVINGS;

/// The most particles in an audit.
pub const MAX_PARTICLES: u64 = 4096;

/// How many halvings of the sample keep a particle.
pub(crate) fn survived(key: u32) -> u32 {
    hash(key, stream::AUDIT).leading_zeros()
}

/// The sample's tally at a tick after no further halving, after one, and so on.
pub fn tallies(timeline: &Timeline, tick: Tick) -> [Tally; 32] {
    let mut tallies = [Tally::default(); 32];
    let scope = Scope { halvings: MAX_HALVINGS, ..tick.into() };
    seek(
        timeline,
        scope,
        |_| true,
        |roots| {
            for number in 0..roots.batches(1) {
                let batch = roots.batch(number, 1);
                let kept = batch
                    .filter(|&(root, ordinal)| roots.subset.keeps_descendant(root.key, ordinal));
                for (particle, _) in advance(roots.source, kept, tick) {
                    let survived = survived(particle.key) as usize;
                    let own = Tally::from(&particle);
                    tallies.iter_mut().take(survived + 1).for_each(|tally| *tally = *tally + own);
                }
            }
        },
    );
    tallies
}

/// The tally of some emitters' part of the sample, after so many further halvings.
pub fn tally_of(
    timeline: &Timeline,
    emitters: &[EmitterSerial],
    tick: Tick,
    halvings: u32,
) -> Tally {
    tallies(&timeline.excerpt(emitters.iter().copied()), tick)[halvings.min(31) as usize]
}
