//! A name for a particle that no other in its scene has.

use std::fmt;

use sparkcast_protocol::{EmitterSerial, Seed, Tick};

use crate::births::Birth;
use crate::life::Candidate;

/// Where a group of root births comes from, and which of their descendants are meant.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Family {
    pub emitter: EmitterSerial,
    pub edits: u32,
    /// The lineage's place in its program.
    pub lineage: usize,
    /// That of a manual burst.
    pub burst: Option<Seed>,
}

impl Family {
    /// `epoch` is its emitter's.
    pub fn id_of(
        self,
        (Birth { tick, series, index, .. }, ordinal): Candidate,
        epoch: Tick,
    ) -> ParticleId {
        ParticleId { family: self, tick: tick - epoch, series, index, ordinal }
    }
}

/// All that a particle's key is a hash of. It prints as its `id`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ParticleId {
    family: Family,
    /// Of its root's birth, on the emitter's own clock.
    tick: i64,
    series: u32,
    index: u32,
    ordinal: u32,
}

impl fmt::Display for ParticleId {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let ParticleId { family, tick, series, index, ordinal } = *self;
        let Family { emitter: EmitterSerial(emitter), edits, lineage, burst } = family;
        let series = burst.map_or(series.to_string(), |Seed(seed)| format!("b{seed:x}"));
        write!(formatter, "{emitter}.{edits}.{lineage}.{tick}.{series}.{index}.{ordinal}")
    }
}
