//! Computes a whole timeline's particles at one tick, from nothing.

use rayon::prelude::*;
use sparkcast_protocol::{Edition, EmitterHistory, Layer, TICKS_PER_SECOND, Tick, Timeline, Track};

use crate::births::{Birth, Births, manual};
use crate::life::{Candidate, Source, advance};
use crate::look::{appearance, dye};
use crate::world::Samples;
use crate::{Appearance, Particle, Tally};

/// How many candidates a thread takes at a time.
const BATCH: usize = 512;

/// A live particle, and what follows from its layer and its emitter.
#[derive(Clone, Copy, Debug)]
pub struct Sighting<'a> {
    /// The layer that it belongs to.
    pub layer: &'a Layer,
    /// The particle.
    pub particle: Particle,
    /// In world units a second. In a local layer it is relative to the emitter.
    pub velocity: [f64; 3],
    /// How it is drawn.
    pub appearance: Appearance,
}

/// Root births that may have descendants alive.
struct Group<'a, 'b> {
    history: &'a EmitterHistory,
    /// Of those descendants.
    layer: &'a Layer,
    source: &'b Source<'b>,
    births: &'b [Birth],
}

impl<'a> Group<'a, '_> {
    /// Every `stride`th candidate that is alive, in batches.
    fn alive(
        &self,
        tick: Tick,
        stride: usize,
    ) -> impl ParallelIterator<Item = impl Iterator<Item = (Particle, Candidate)>> {
        let fanout = self.source.lineage.fanout() as usize;
        let end = self.births.len() * fanout;
        let firsts = (0..end).into_par_iter().step_by(BATCH * stride);
        firsts.map(move |first| {
            let numbers = (first..end).step_by(stride).take(BATCH);
            advance(
                self.source,
                numbers.map(move |n| (self.births[n / fanout], (n % fanout) as u32)),
                tick,
            )
        })
    }

    fn sighting(
        &self,
        (particle, (root, ordinal)): (Particle, Candidate),
        tick: Tick,
    ) -> Sighting<'a> {
        let (layer, frame) = (self.layer, self.source.frame_of(root, tick));
        let scale = frame.pose.scale();
        let unit = (1u64 << layer.velocity_bits) as f64 / TICKS_PER_SECOND as f64;
        let velocity = frame.upright(particle.velocity).map(|axis| f64::from(axis) / unit * scale);
        let dye = dye(self.source, root, ordinal, self.history.tint.at(tick));
        let appearance = appearance(&layer.look, &particle, &frame.pose, dye);
        Sighting { layer, particle, velocity, appearance }
    }
}

/// The count and checksum of the particles alive at a tick.
pub fn tally(timeline: &Timeline, tick: Tick) -> Tally {
    let mut total = Tally::default();
    each_group(timeline, tick, |group| {
        let batches = group.alive(tick, 1).map(|batch| batch.map(|it| it.0).collect::<Vec<_>>());
        total = total + batches.map(|particles| Tally::of(&particles)).sum();
    });
    total
}

/// The most steps that computing a tick takes, found at a small part of their cost.
pub fn steps(timeline: &Timeline, tick: Tick) -> u64 {
    let mut total = 0;
    each_group(timeline, tick, |Group { source, births, .. }| {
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
    each_group(timeline, tick, |Group { source, births, .. }| {
        candidates += births.len() * source.lineage.fanout() as usize;
    });
    every_nth(timeline, tick, candidates.div_ceil(most.max(1)).max(1))
}

fn every_nth(timeline: &Timeline, tick: Tick, stride: usize) -> Vec<Sighting<'_>> {
    let mut found = Vec::new();
    each_group(timeline, tick, |group| {
        found.par_extend(
            group.alive(tick, stride).flatten_iter().map(|it| group.sighting(it, tick)),
        );
    });
    found
}

fn each_group<'a>(timeline: &'a Timeline, tick: Tick, mut visit: impl FnMut(Group<'a, '_>)) {
    for history in timeline.emitters().filter(|history| !history.is_cleared(tick)) {
        let ticks = tick - timeline.reach(history)..=tick;
        let [emitter, goal] =
            &[&history.position, &history.target].map(|it| Samples::of(it, ticks.clone()));
        let (poses, epoch) = (&Samples::poses(history, ticks), history.epoch);
        for edition in history.editions() {
            let Some((program, lineages)) = timeline.program(edition) else { continue };
            for lineage in lineages {
                let (layer, is_fated) =
                    (&program.layers[lineage.layer()], lineage.is_fated(program));
                let source = Source {
                    program,
                    lineage,
                    is_fated,
                    origin: emitter,
                    emitter,
                    goal,
                    poses,
                    epoch,
                };
                each_origin(history, edition, source, tick, |source, births| {
                    visit(Group { history, layer, source, births });
                });
            }
        }
    }
}

fn each_origin(
    history: &EmitterHistory,
    edition: &Edition,
    source: Source,
    tick: Tick,
    mut visit: impl FnMut(&Source, &[Birth]),
) {
    let Source { program, lineage, .. } = source;
    let ticks = tick - lineage.reach(program) + 1..tick - lineage.gestation(program) + 1;
    let root = &program.layers[lineage.root];
    let afterlife = lineage.afterlife(program);
    let mut found = Vec::new();
    let windows = Births::during(history, edition, (lineage.root, root), &ticks);
    for births in windows.filter(|_| edition.first_shown(tick) == tick) {
        let mut keep = |birth: Birth| {
            if birth.tick + i64::from(birth.life) + afterlife > tick {
                found.push(birth);
            }
        };
        births.scheduled(&ticks, &mut keep);
        births.reborn(&ticks, &mut keep);
    }
    visit(&source, &found);

    for burst in &edition.bursts {
        if ticks.contains(&burst.tick) && burst.fires(lineage.root, root) {
            let own = burst.position.map(|place| Samples::of(&Track::still(place), tick..=tick));
            let source = Source { origin: own.as_ref().unwrap_or(source.origin), ..source };
            visit(&source, &manual(burst, lineage.root, root).collect::<Vec<_>>());
        }
    }
}
