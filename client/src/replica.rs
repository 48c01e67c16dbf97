//! What a client keeps up to date.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::task::Poll;

use sparkcast_protocol::{
    AssetHash, Collider, Event, ParticleEvent, Program, Rewrite, Tick, Timeline,
};
use sparkcast_sim::Tally;

/// The count and checksum of the particles that an audit looks at.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Sample {
    /// How many.
    pub particles: u64,
    /// 16 hex digits.
    pub checksum: String,
}

#[doc(hidden)]
impl From<Tally> for Sample {
    fn from(tally: Tally) -> Sample {
        Sample { particles: tally.particles, checksum: tally.checksum.to_string() }
    }
}

/// A copy of a scene: a [`Timeline`], or a viewer. Only Sparkcast implements it.
pub trait Replica {
    /// Replaces all that it knows.
    #[doc(hidden)]
    fn load(&mut self, timeline: Timeline);

    /// Takes in an event, and says what it changed.
    #[doc(hidden)]
    fn apply(&mut self, event: Event) -> Option<Rewrite>;

    /// Drops what only earlier ticks depend on.
    #[doc(hidden)]
    fn trim(&mut self, earliest: Tick);

    /// What it knows.
    #[doc(hidden)]
    fn timeline(&self) -> &Timeline;

    /// Takes what a solid is made of.
    #[doc(hidden)]
    fn supply(&mut self, collider: Collider);

    /// Is told of particles' events as they arrive, or with nothing that some were missed.
    #[doc(hidden)]
    fn hear(&mut self, _events: Option<&[ParticleEvent]>) {}

    /// Has it get ready for an effect, if it draws.
    #[doc(hidden)]
    fn preload(&mut self, _effect: String, _program: Arc<Program>) {}

    /// Has it take a sample of its particles as they pass a tick, if it keeps any.
    #[doc(hidden)]
    fn expect_audit(&mut self, _tick: Tick, _halvings: u32) {}

    /// That sample, or nothing if it could not take one.
    #[doc(hidden)]
    fn sample(&mut self, _tick: Tick) -> Poll<Option<Sample>> {
        Poll::Ready(None)
    }
}

impl Replica for Timeline {
    fn load(&mut self, timeline: Timeline) {
        *self = timeline;
    }

    fn apply(&mut self, event: Event) -> Option<Rewrite> {
        Timeline::apply(self, event)
    }

    fn trim(&mut self, earliest: Tick) {
        Timeline::trim(self, earliest);
    }

    fn timeline(&self) -> &Timeline {
        self
    }

    fn supply(&mut self, collider: Collider) {
        Timeline::supply(self, collider);
    }
}

/// Gives a replica those of some colliders that it lacks.
pub(crate) fn supply_from(colliders: &BTreeMap<AssetHash, Collider>, replica: &mut impl Replica) {
    let lacking =
        Vec::from_iter(replica.timeline().level().lacking().filter_map(|it| colliders.get(it.1)));
    lacking.into_iter().for_each(|it| replica.supply(it.clone()));
}
