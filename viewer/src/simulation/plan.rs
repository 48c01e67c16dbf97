//! Lays the pages out for one tick: by shader for the kernels, and in order for drawing.

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;

use sparkcast_protocol::{EmitterHistory, Lineage, Program, ProgramHash, Row, Tick, Track};
use sparkcast_sim::world::Samples;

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
    pub slots: Slots,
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

#[derive(Default)]
struct Gathered {
    rows: Vec<Row>,
    after: i32,
    generations: u32,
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

    /// Adds an emitter's pages, which count as settled from then on.
    pub fn add(
        &mut self,
        history: &'a EmitterHistory,
        (program, lineages): (&Program, &[Lineage]),
        reach: i64,
        groups: &mut [Groups],
    ) {
        let mut tracks = None;
        for (index, (lineage, groups)) in lineages.iter().zip(groups).enumerate() {
            for group in groups.iter_mut().filter(|group| !group.pages.is_empty()) {
                let mut tracks = *tracks.get_or_insert_with(|| {
                    let emitter = self.track(&history.position, reach);
                    Tracks { origin: emitter, emitter, goal: self.track(&history.target, reach) }
                });
                if let Some(place) = group.origin {
                    tracks.origin = self.track(&Track::still(place), 0);
                }
                let heads = self.programs.entry(&history.program);
                let head = heads.or_insert_with(|| self.table.program(program, lineages))[index];
                let source = self.table.source(head, tracks, group.window.as_ref());
                self.add_pages(program, lineage, group, source);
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
        let first_drawn_row = place(self.drawn).start;
        let plan =
            Plan { batches, settled_tick: self.settled_tick, runs: self.runs, first_drawn_row };
        (self.table.rows, plan)
    }

    fn track(&mut self, track: &Track, reach: i64) -> Row {
        self.table.samples(&Samples::of(track, self.present - reach..=self.present))
    }

    fn add_pages(&mut self, program: &Program, lineage: &Lineage, group: &mut Group, source: i32) {
        let variant = Variant::of(program, lineage, group.window.is_some());
        let batch = self.batches.entry(variant).or_default();
        batch.generations = batch.generations.max(lineage.links.len() as u32 + 1);
        let (first, oldest) = (self.drawn.len() as u32, -lineage.reach(program) as i32);
        for page in &mut group.pages {
            // A child that is born now replays its ancestors, however settled its page is.
            let goes_on = page.settled > 0 && variant.slots != Slots::Descended;
            let after =
                if goes_on { self.settled_tick } else { self.table.relative(page.base - 1) };
            batch.after = batch.after.min(after.max(oldest));
            let row = self.table.page_row(page, source);
            batch.rows.push(row);
            self.drawn.push(row);
            page.settled = page.used;
        }
        let end = self.drawn.len() as u32;
        match self.runs.last_mut() {
            Some(run) if run.slots == variant.slots => run.pages.end = end,
            _ => self.runs.push(Run { slots: variant.slots, pages: first..end }),
        }
    }
}
