//! Computes a whole timeline's particles at one tick, from nothing.

use rayon::prelude::*;
use sparkcast_protocol::{EmitterHistory, Layer, Standing, TICKS_PER_SECOND, Tick, Timeline};

use crate::life::Candidate;
use crate::look::{appearance, inherited_color};
use crate::seek::{Roots, Scope, seek};
use crate::{Appearance, Particle, ParticleId, Tally};

/// A live particle, and what follows from its layer and its emitter.
#[derive(Clone, Copy, Debug)]
pub struct Sighting<'a> {
    /// The emitter that made it.
    pub emitter: &'a EmitterHistory,
    /// The layer that it belongs to.
    pub layer: &'a Layer,
    /// Its name in the scene.
    pub id: ParticleId,
    /// The particle.
    pub particle: Particle,
    /// In world units a second. In a local layer it is relative to the emitter.
    pub velocity: [f64; 3],
    /// How it is drawn.
    pub appearance: Appearance,
}

impl<'a> Roots<'a, '_> {
    pub fn sighting(
        &self,
        (particle, (root, ordinal)): (Particle, Candidate),
        tick: Tick,
    ) -> Sighting<'a> {
        let (layer, frame) = (self.layer, self.source.frame_of(root, tick));
        let scale = frame.pose.scale();
        let unit = (1u64 << layer.velocity_bits) as f64 / TICKS_PER_SECOND as f64;
        let velocity = frame.upright(particle.velocity).map(|axis| f64::from(axis) / unit * scale);
        let dye = (inherited_color(self.source, (root, ordinal), tick), self.history.tint.at(tick));
        let appearance = appearance(self.look, &particle, &frame.pose, dye);
        let id = self.id_of((root, ordinal));
        Sighting { emitter: self.history, layer, id, particle, velocity, appearance }
    }
}

fn any(_: &Layer) -> bool {
    true
}

/// The count and checksum of the particles alive at a tick.
pub fn tally(timeline: &Timeline, tick: Tick) -> Tally {
    let mut total = Tally::default();
    seek(timeline, tick, any, |roots| {
        let batches = roots.alive(tick, 1).map(|batch| batch.map(|it| it.0).collect::<Vec<_>>());
        total = total + batches.map(|particles| Tally::of(&particles)).sum();
    });
    total
}

/// The most steps that computing some layers at a tick takes, found at a small part of their cost.
pub fn steps(timeline: &Timeline, tick: Tick, is_wanted: impl Fn(&Layer) -> bool) -> u64 {
    let mut total = 0;
    seek(timeline, tick, is_wanted, |Roots { source, births, .. }| {
        let ages: u64 = births.iter().map(|birth| (tick - birth.tick) as u64 + 1).sum();
        total += ages * u64::from(source.lineage.fanout());
    });
    total
}

/// Every particle alive at a tick, emitter by emitter and layer by layer.
pub fn particles(timeline: &Timeline, tick: Tick) -> Vec<Sighting<'_>> {
    every_nth(timeline, tick, 1)
}

/// An even sample of the particles alive at a tick: about `most` of them, or fewer.
pub fn sample(timeline: &Timeline, tick: Tick, most: usize) -> Vec<Sighting<'_>> {
    let mut candidates = 0;
    seek(timeline, tick, any, |roots| candidates += roots.candidate_count());
    every_nth(timeline, tick, candidates.div_ceil(most.max(1)).max(1))
}

fn every_nth(timeline: &Timeline, tick: Tick, stride: usize) -> Vec<Sighting<'_>> {
    let mut found = Vec::new();
    seek(timeline, Scope { left_out: Standing::Confirmed, ..tick.into() }, any, |roots| {
        found.par_extend(
            roots.alive(tick, stride).flatten_iter().map(|it| roots.sighting(it, tick)),
        );
    });
    found
}
