//! Lists the births in a timeline that matter to one tick, with no state kept.

use std::cell::OnceCell;

use rayon::prelude::*;
use sparkcast_protocol::{Edition, EmitterHistory, Layer, Look, Standing, Tick, Timeline};

use crate::Particle;
use crate::births::{Birth, Births, Slot, manual};
use crate::id::{Family, ParticleId};
use crate::level::LevelRows;
use crate::life::{Candidate, Source, Tracks, advance};
use crate::subset::{Subset, crowd};
use crate::world::Samples;

/// How many candidates a thread takes at a time.
const BATCH: usize = 512;

/// Which particles are looked for.
#[derive(Clone, Copy)]
pub(crate) struct Scope {
    pub tick: Tick,
    /// See [`Subset`].
    pub halvings: u32,
    /// Of a prediction's two emitters, the one to leave out.
    pub left_out: Standing,
}

impl From<Tick> for Scope {
    fn from(tick: Tick) -> Scope {
        Scope { tick, halvings: 0, left_out: Standing::Early }
    }
}

/// Root births that may have descendants in a scope.
pub(crate) struct Roots<'a, 'b> {
    pub history: &'a EmitterHistory,
    /// Of those descendants.
    pub layer: &'a Layer,
    /// That layer's, on the scope's tick.
    pub look: &'b Look,
    pub source: &'b Source<'b>,
    pub births: &'b [Birth],
    pub subset: Subset,
    family: Family,
}

impl Roots<'_, '_> {
    pub fn candidate_count(&self) -> usize {
        self.births.len() * self.source.lineage.fanout() as usize
    }

    pub fn id_of(&self, candidate: Candidate) -> ParticleId {
        self.family.id_of(candidate, self.history.epoch)
    }

    /// How many batches every `stride`th candidate makes.
    pub fn batches(&self, stride: usize) -> usize {
        self.candidate_count().div_ceil(BATCH * stride)
    }

    /// One of those batches.
    pub fn batch(&self, number: usize, stride: usize) -> impl Iterator<Item = Candidate> {
        let fanout = self.source.lineage.fanout() as usize;
        let numbers = (number * BATCH * stride..self.candidate_count()).step_by(stride).take(BATCH);
        numbers.map(move |n| (self.births[n / fanout], (n % fanout) as u32))
    }

    /// Every `stride`th candidate that is alive, in batches.
    pub fn alive(
        &self,
        tick: Tick,
        stride: usize,
    ) -> impl IndexedParallelIterator<Item = impl Iterator<Item = (Particle, Candidate)>> {
        let numbers = (0..self.batches(stride)).into_par_iter();
        numbers.map(move |number| advance(self.source, self.batch(number, stride), tick))
    }
}

/// Visits the roots of the layers that are wanted, emitter by emitter and layer by layer.
pub(crate) fn seek<'a>(
    timeline: &'a Timeline,
    scope: impl Into<Scope>,
    is_wanted: impl Fn(&Layer) -> bool,
    mut visit: impl FnMut(Roots<'a, '_>),
) {
    let scope @ Scope { tick, .. } = scope.into();
    let is_present = |history: &&EmitterHistory| {
        history.standing != scope.left_out
            && !history.is_cleared(tick)
            && history.editions().any(|edition| timeline.last_death(edition) > tick)
    };
    let (rows, ticks) = (OnceCell::new(), || tick - timeline.level_reach() - 1..=tick);
    let level = || rows.get_or_init(|| LevelRows::of(timeline.level(), ticks(), 0));
    for history in timeline.emitters().filter(is_present) {
        let tracks = Tracks::of(history, tick - timeline.reach(history)..=tick);
        for edition in history.editions() {
            let Some((program, lineages)) = timeline.program(edition) else { continue };
            let lineages = lineages.iter().enumerate();
            for (place, lineage) in lineages.filter(|it| is_wanted(&program.layers[it.1.layer()])) {
                let layer = &program.layers[lineage.layer()];
                let (emitter, edits) = (history.serial, edition.edits);
                let family = Family { emitter, edits, lineage: place, burst: None };
                let source = tracks.source(program, lineage, timeline.values(history, edition));
                let level = if lineage.is_in_level(program) { level() } else { source.level };
                let source = Source { level, floor: edition.level_floor(), ..source };
                each_origin((history, edition, layer), (source, family), scope, &mut visit);
            }
        }
    }
}

fn each_origin<'a>(
    (history, edition, layer): (&'a EmitterHistory, &Edition, &'a Layer),
    (source, family): (Source, Family),
    Scope { tick, halvings, .. }: Scope,
    visit: &mut impl FnMut(Roots<'a, '_>),
) {
    let Source { program, lineage, .. } = source;
    let ticks = tick - lineage.reach(program) + 1..tick - lineage.gestation(program) + 1;
    let (root, afterlife) = (&program.layers[lineage.root], lineage.afterlife(program));
    let look = &*source.values.look(&layer.look, tick);
    let subset = Subset::new(halvings, crowd(root), program, lineage);
    let (has_children, mut found) = (!lineage.links.is_empty(), Vec::new());
    let windows = Births::during(history, edition, (lineage.root, root), &ticks);
    for births in windows.filter(|_| edition.first_shown(tick) == tick) {
        let mut keep = |birth: Birth, is_chosen: bool| {
            if birth.tick + i64::from(birth.life) + afterlife > tick && is_chosen {
                found.push(birth);
            }
        };
        births.scheduled(&ticks, |birth| keep(birth, subset.keeps(birth.key)));
        let is_kept = |slot: &Slot| has_children || subset.keeps(slot.key);
        births.reborn_in(is_kept, &ticks, |it| keep(it, !has_children || subset.keeps(it.key)));
    }
    visit(Roots { history, layer, look, source: &source, births: &found, subset, family });

    for burst in &edition.bursts {
        if ticks.contains(&burst.tick) && burst.fires(lineage.root, root) {
            let own = burst.position.map(Samples::still);
            let source = &Source {
                origin: own.as_ref().unwrap_or(source.origin),
                floor: Tick::DAWN,
                ..source
            };
            let subset = Subset::new(halvings, burst.count.into(), program, lineage);
            let births = manual(burst, lineage.root, root).filter(|it| subset.keeps(it.key));
            let births = &births.collect::<Vec<_>>();
            let family = Family { burst: Some(burst.seed), ..family };
            visit(Roots { history, layer, look, source, births, subset, family });
        }
    }
}
