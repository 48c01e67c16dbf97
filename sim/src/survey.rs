//! Computes a whole timeline's particles at one tick, from nothing.

use rayon::prelude::*;
use sparkcast_protocol::{EmitterHistory, Layer, TICKS_PER_SECOND, Tick, Timeline, Track};

use crate::births::{Birth, Births};
use crate::life::{Source, advance};
use crate::world::Samples;
use crate::{Particle, Tally};

/// A live particle and its layer.
#[derive(Clone, Copy, Debug)]
pub struct Sighting<'a> {
    /// The layer that it belongs to.
    pub layer: &'a Layer,
    /// The particle.
    pub particle: Particle,
}

impl Sighting<'_> {
    /// Its velocity in world units a second.
    pub fn velocity(&self) -> [f64; 3] {
        let unit = (1u64 << self.layer.velocity_bits) as f64 / TICKS_PER_SECOND as f64;
        self.particle.velocity.map(|axis| f64::from(axis) / unit)
    }
}

/// The count and checksum of the particles alive at a tick.
pub fn tally(timeline: &Timeline, tick: Tick) -> Tally {
    let mut total = Tally::default();
    each_group(timeline, tick, |_, source, births| {
        let alive = alive(source, births, tick, 1);
        total = total + alive.map(|particle| Tally::from(&particle)).sum();
    });
    total
}

/// The most steps that computing a tick takes, found at a small part of their cost.
pub fn steps(timeline: &Timeline, tick: Tick) -> u64 {
    let mut total = 0;
    each_group(timeline, tick, |_, source, births| {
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
    each_group(timeline, tick, |_, source, births| {
        candidates += births.len() * source.lineage.fanout() as usize;
    });
    every_nth(timeline, tick, candidates.div_ceil(most.max(1)).max(1))
}

fn every_nth(timeline: &Timeline, tick: Tick, stride: usize) -> Vec<Sighting<'_>> {
    let mut found = Vec::new();
    each_group(timeline, tick, |layer, source, births| {
        let alive = alive(source, births, tick, stride);
        found.par_extend(alive.map(|particle| Sighting { layer, particle }));
    });
    found
}

fn alive(
    source: &Source,
    births: &[Birth],
    tick: Tick,
    stride: usize,
) -> impl ParallelIterator<Item = Particle> {
    let fanout = source.lineage.fanout() as usize;
    let candidates = (0..births.len() * fanout).into_par_iter().step_by(stride);
    candidates
        .with_min_len(1024)
        .filter_map(move |n| advance(source, births[n / fanout], (n % fanout) as u32, tick))
}

/// Calls `visit` with each set of root births that may have descendants alive at `tick`, and
/// with the layer of those descendants.
fn each_group<'a>(
    timeline: &'a Timeline,
    tick: Tick,
    mut visit: impl FnMut(&'a Layer, &Source, &[Birth]),
) {
    for history in timeline.emitters().filter(|history| !history.is_cleared(tick)) {
        let Some((program, lineages)) = timeline.program(history) else { continue };
        let samples = |track: &Track| Samples::of(track, tick - timeline.reach(history)..=tick);
        let (emitter, goal) = (&samples(&history.position), &samples(&history.target));
        for lineage in lineages {
            let source = Source { program, lineage, origin: emitter, emitter, goal };
            let layer = &program.layers[lineage.layer()];
            each_origin(history, source, tick, |source, births| visit(layer, source, births));
        }
    }
}

fn each_origin(
    history: &EmitterHistory,
    source: Source,
    tick: Tick,
    mut visit: impl FnMut(&Source, &[Birth]),
) {
    let Source { program, lineage, .. } = source;
    let ticks = tick - lineage.reach(program) + 1..tick - lineage.gestation(program) + 1;
    let root = &program.layers[lineage.root];
    let afterlife = lineage.afterlife(program);
    let mut found = Vec::new();
    for window in history.windows.during(&ticks) {
        let births = Births::new(window.seed, lineage.root, root);
        let mut keep = |birth: Birth| {
            if birth.tick + i64::from(birth.life) + afterlife > tick {
                found.push(birth);
            }
        };
        births.scheduled(window, &ticks, &mut keep);
        births.reborn(window, &ticks, &mut keep);
    }
    visit(&source, &found);

    for burst in &history.bursts {
        if ticks.contains(&burst.tick) && burst.fires(lineage.root, root) {
            let own = burst.position.map(|place| Samples::of(&Track::still(place), tick..=tick));
            let source = Source { origin: own.as_ref().unwrap_or(source.origin), ..source };
            let births = Births::new(burst.seed, lineage.root, root).manual(burst);
            visit(&source, &births.collect::<Vec<_>>());
        }
    }
}
