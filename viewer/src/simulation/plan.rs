//! Lays the pages out for one tick: by shader for the kernels, and in order for drawing.

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;

use sparkcast_protocol::{
    Edition, EmitterHistory, Factor, Lineage, Program, ProgramHash, Row, Tick, Track,
};
use sparkcast_sim::pose::Pose;
use sparkcast_sim::world::Samples;

use super::brush::{Brush, Paint};
use super::groups::{Group, Groups};
use super::table::{Table, Tracks};
use super::variant::{Slots, Variant};

/// Pages that one pipeline advances together, whichever emitters they belong to.
#[derive(Clone, Debug)]
pub(super) struct Batch {
    pub variant: Variant,
    pub rows: Range<u32>,
    /// No slot needs this tick or an earlier one computed.
    pub after: i32,
    /// The longest lineage, in layers.
    pub generations: u32,
}

/// Pages that follow each other in drawing order and are drawn by one pipeline.
#[derive(Clone, Debug)]
pub(crate) struct Run {
    pub brush: Brush,
    pub paint: Option<Paint>,
    /// Counted from [`Plan::first_drawn_row`].
    pub pages: Range<u32>,
}

#[derive(Debug, Default)]
pub(crate) struct Plan {
    pub(super) batches: Vec<Batch>,
    /// The tick that settled slots were left at.
    pub(super) settled_tick: i32,
    pub runs: Vec<Run>,
    pub first_drawn_row: u32,
}

impl Plan {
    /// Whether any slot has a fate.
    pub(super) fn is_fated(&self) -> bool {
        self.batches.iter().any(|batch| batch.variant.occupancy.is_fated)
    }
}

#[derive(Default)]
struct Gathered {
    rows: Vec<Row>,
    after: i32,
    generations: u32,
}

/// What the shaders have to read an emitter's poses for.
#[derive(Clone, Copy)]
struct Posing {
    is_turned_or_scaled: bool,
    is_throttled: bool,
}

pub(super) struct Planner<'a> {
    table: Table,
    present: Tick,
    settled_tick: i32,
    programs: HashMap<&'a ProgramHash, Vec<Row>>,
    batches: BTreeMap<Variant, Gathered>,
    drawn: Vec<Row>,
    runs: Vec<Run>,
}

impl<'a> Planner<'a> {
    pub fn new(last: Tick, present: Tick) -> Planner<'a> {
        let table = Table::new(present);
        Planner {
            settled_tick: table.relative(last),
            table,
            present,
            programs: HashMap::new(),
            batches: BTreeMap::new(),
            drawn: Vec::new(),
            runs: Vec::new(),
        }
    }

    /// Adds an edition's pages, which count as settled from then on.
    pub fn add(
        &mut self,
        (history, edition): (&EmitterHistory, &'a Edition),
        (program, lineages): (&Program, &[Lineage]),
        reach: i64,
        groups: &mut [Groups],
    ) {
        let mut shared = None;
        for (index, (lineage, groups)) in lineages.iter().zip(groups).enumerate() {
            for group in groups.iter_mut().filter(|group| !group.pages.is_empty()) {
                let (mut tracks, Posing { is_turned_or_scaled, is_throttled }) =
                    *shared.get_or_insert_with(|| self.tracks(history, reach));
                if let Some(place) = group.origin {
                    tracks.origin = self.track(&Track::still(place), 0);
                }
                let heads = self.programs.entry(&edition.program);
                let head = heads.or_insert_with(|| self.table.program(program, lineages))[index];
                let places = program.layers[lineage.root].places;
                let source = self.table.source(head, tracks, history, group.population, places);
                // Only a population's births are thinned out in the shader.
                let is_thinned = group.population.is_some_and(|(_, copy)| is_throttled || copy > 0);
                let is_posed = is_turned_or_scaled || is_thinned;
                let variant = Variant::of(program, lineage, group.population.is_some(), is_posed);
                self.add_pages((program, lineage), variant, group, source);
            }
        }
    }

    pub fn finish(mut self) -> (Vec<Row>, Plan) {
        let mut place = |rows: Vec<Row>| {
            let first = self.table.push(rows) as u32;
            first..self.table.rows.len() as u32
        };
        let batch = |(variant, Gathered { rows, after, generations })| Batch {
            variant,
            rows: place(rows),
            after,
            generations,
        };
        let batches = self.batches.into_iter().map(batch).collect();
        // A ribbon looks at the pages on either side of its own.
        place(vec![Row::default()]);
        let first_drawn_row = place(self.drawn).start;
        place(vec![Row::default()]);
        let plan =
            Plan { batches, settled_tick: self.settled_tick, runs: self.runs, first_drawn_row };
        (self.table.rows, plan)
    }

    fn track(&mut self, track: &Track, reach: i64) -> Row {
        self.table.samples(&Samples::of(track, self.present - reach..=self.present))
    }

    fn tracks(&mut self, history: &EmitterHistory, reach: i64) -> (Tracks, Posing) {
        let poses = Samples::poses(history, self.present - reach..=self.present);
        let posing = Posing {
            is_turned_or_scaled: !poses.samples.iter().all(Pose::is_plain),
            is_throttled: history.intensity.corners(self.present + 1).any(|it| it != Factor::ONE),
        };
        let [emitter, goal] = [&history.position, &history.target].map(|it| self.track(it, reach));
        (Tracks { origin: emitter, emitter, goal, poses: self.table.poses(&poses) }, posing)
    }

    fn add_pages(
        &mut self,
        (program, lineage): (&Program, &Lineage),
        variant: Variant,
        group: &mut Group,
        source: i32,
    ) {
        let (batch, occupancy) = (self.batches.entry(variant).or_default(), variant.occupancy);
        batch.generations = batch.generations.max(lineage.links.len() as u32 + 1);
        let (first, oldest) = (self.drawn.len() as u32, -lineage.reach(program) as i32);
        for page in &mut group.pages {
            let goes_on = match occupancy.slots {
                // A child that is born now replays its ancestors, unless its slot follows them.
                Slots::Descended => occupancy.is_fated && page.settled == page.used,
                Slots::Listed | Slots::Recurring => page.settled > 0,
            };
            let after =
                if goes_on { self.settled_tick } else { self.table.relative(page.base - 1) };
            batch.after = batch.after.min(after.max(oldest));
            let row = self.table.page_row(page, source);
            batch.rows.push(row);
            self.drawn.push(row);
            page.settled = page.used;
        }
        let ((brush, paint), end) =
            (Brush::of(program, lineage, occupancy), self.drawn.len() as u32);
        match self.runs.last_mut() {
            Some(run) if (run.brush, &run.paint) == (brush, &paint) => run.pages.end = end,
            _ => self.runs.push(Run { brush, paint, pages: first..end }),
        }
    }
}
