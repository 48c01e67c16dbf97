//! Lays the pages out for one tick: by shader for the kernels, and in order for drawing.

use std::borrow::Cow;
use std::collections::{BTreeMap, HashMap};
use std::ops::{Range, RangeInclusive};
use std::rc::Rc;

use sparkcast_protocol::{
    EmitterHistory, EmitterSerial, Factor, Lineage, Program, ProgramHash, Row, Tick, Timeline,
    Track,
};
use sparkcast_sim::anchor::Anchors;
use sparkcast_sim::draw::DrawBatch;
use sparkcast_sim::pages::PAGE_SLOTS;
use sparkcast_sim::plan::{Backend, Enrolment, Group, Groups, Occupants, Page, Running};
use sparkcast_sim::pose::Pose;
use sparkcast_sim::subset::{MAX_HALVINGS, Subset, crowd};
use sparkcast_sim::world::Samples;

use super::material::{Run, Shortcuts};
use super::rings::{Kind, Rings};
use super::table::{Table, Tracks};
use super::variant::{Occupancy, Slots, Variant};

/// With fewer coasting pages than this, a shader of their own is not worth compiling.
const FEWEST_COASTING: usize = 128;

/// Pages that one pipeline advances together, whichever emitters they belong to.
#[derive(Clone, Debug)]
pub(super) struct Batch {
    pub variant: Variant,
    /// A faster one that can stand in for it.
    pub coasting: Option<Variant>,
    pub rows: Range<u32>,
    /// No slot needs this tick or an earlier one computed.
    pub after: i32,
    /// The longest lineage, in layers.
    pub generations: u32,
}

#[derive(Debug, Default)]
pub(crate) struct Plan {
    /// The rows for `compute/enrol.wgsl`.
    pub(super) enrolments: Range<u32>,
    pub(super) batches: Vec<Batch>,
    /// The tick that settled slots were left at.
    pub(super) settled_tick: i32,
    pub runs: Vec<Run>,
    pub first_drawn_row: u32,
    /// A page with no slots, for warm-up draws. It counts from `first_drawn_row`.
    pub empty_page: u32,
    /// How many slots are in use.
    pub slots: u64,
    /// Whether pages were left for a later advance.
    pub is_behind: bool,
}

impl Plan {
    /// Those of all its slots.
    pub(super) fn occupancies(&self) -> impl Iterator<Item = Occupancy> {
        self.batches.iter().map(|batch| batch.variant.occupancy)
    }
}

/// Software adapters run every branch for every slot, so pages with less to do are kept apart.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Progress {
    /// Computed from its first birth.
    Fresh,
    Going,
    /// All of its particles have been born.
    Coasting {
        is_still: bool,
    },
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

pub(super) struct PlanWriter<'a> {
    timeline: &'a Timeline,
    enrolments: Vec<Row>,
    table: Table,
    present: Tick,
    last: Tick,
    allowance: u64,
    modules: HashMap<&'a ProgramHash, Vec<i32>>,
    /// The rows of the programs that editions can share, by the programs' addresses.
    programs: HashMap<*const Program, Rc<[Row]>>,
    rings: &'a Rings,
    anchors: &'a Anchors,
    /// The CPU's emitters. No run reaches across one.
    breaks: &'a [EmitterSerial],
    /// The anchors that are already in the table, by their names.
    placed: HashMap<&'a str, Row>,
    batches: BTreeMap<(Variant, Progress), Gathered>,
    drawn: Vec<Row>,
    /// The rows that are to name the level, and the last tick that none of their particles needs computed.
    level_readers: (Vec<i32>, i32),
    plan: Plan,
}

impl<'a> Backend<'a> for PlanWriter<'a> {
    /// The shaders work out a slot's occupant from its record.
    fn enrol(&mut self, Enrolment { page, occupants }: Enrolment) {
        let (count, record) = match occupants {
            Occupants::Descendants(birth, ordinals) => {
                let when = (birth.tick - page.base) as u32 | u32::from(birth.phase) << 8;
                (ordinals.len() as u32, [birth.key, when | u32::from(birth.life) << 16])
            }
            Occupants::Population(slot) => (1, slot.record()),
        };
        let first = page.index * PAGE_SLOTS + page.used;
        self.enrolments.push([first, count, record[0], record[1]].map(|word| word as i32));
    }

    /// Adds the pages to the plan. They count as settled from then on.
    fn step(
        &mut self,
        running @ Running { history, edition, program, lineages, .. }: Running<'a>,
        groups: &mut [Groups],
    ) {
        let reach = self.timeline.reach_of(edition);
        let mut shared = None;
        for (index, (lineage, groups)) in lineages.iter().zip(groups).enumerate() {
            for group in groups.iter_mut().filter(|group| !group.pages.is_empty()) {
                let ((mut tracks, Posing { is_turned_or_scaled, is_throttled }), ref heads, values) =
                    *shared.get_or_insert_with(|| {
                        let values =
                            (running.values.rows > 0).then(|| self.table.values(running, reach));
                        (self.tracks(history, reach), self.program(running), values)
                    });
                if let Some(place) = group.origin() {
                    tracks.origin = self.track(&Track::still(place), 0);
                }
                let root = &program.layers[lineage.root];
                let roots = group.burst.map_or_else(|| crowd(root), |it| it.count.into());
                let deepest = Subset::new(MAX_HALVINGS, roots, program, lineage);
                self.table.push(values);
                let source = self.table.source(
                    heads[index],
                    tracks,
                    history,
                    group.population,
                    (root.places, deepest),
                );
                // Only a population's births are thinned out in the shader.
                let is_thinned = group.population.is_some_and(|(_, copy)| is_throttled || copy > 0);
                let is_posed = is_turned_or_scaled || is_thinned;
                let variant = Variant::of(program, lineage, group.population.is_some(), is_posed);
                if variant.is_in_level {
                    let floor = self.table.relative(group.level_floor(edition));
                    self.level_readers.0.push(self.table.push([[0, floor, 0, 0]]));
                }
                self.add_pages((running, lineage), variant, group, (source, &tracks));
            }
        }
    }
}

impl<'a> PlanWriter<'a> {
    /// `ticks` go from the last advance to this one.
    pub fn new(
        timeline: &'a Timeline,
        ticks: RangeInclusive<Tick>,
        allowance: u64,
        rings: &'a Rings,
        (anchors, breaks): (&'a Anchors, &'a [EmitterSerial]),
    ) -> PlanWriter<'a> {
        let (last, present) = ticks.into_inner();
        let table = Table::new(present, rings.rows.len());
        PlanWriter {
            plan: Plan { settled_tick: table.relative(last), ..Plan::default() },
            timeline,
            enrolments: Vec::new(),
            table,
            present,
            last,
            allowance,
            modules: HashMap::new(),
            programs: HashMap::new(),
            rings,
            anchors,
            breaks,
            placed: HashMap::new(),
            batches: BTreeMap::new(),
            drawn: Vec::new(),
            level_readers: (Vec::new(), 0),
        }
    }

    pub fn finish(mut self) -> (Vec<Row>, Plan) {
        if let (readers @ [_, ..], after) = (&self.level_readers.0[..], self.level_readers.1) {
            self.table.level(self.timeline.level(), self.present + i64::from(after), readers);
        }
        let mut place = |rows: Vec<Row>| {
            let first = self.table.push(rows) as u32;
            first..self.table.end() as u32
        };
        let enrolments = place(self.enrolments);
        let batch = |((variant, progress), Gathered { rows, after, generations })| {
            let coasting = match progress {
                Progress::Coasting { is_still } if rows.len() >= FEWEST_COASTING => {
                    Some(Variant::coasting(variant, is_still))
                }
                _ => None,
            };
            Batch { variant, coasting, rows: place(rows), after, generations }
        };
        let batches =
            self.batches.into_iter().filter(|(_, it)| !it.rows.is_empty()).map(batch).collect();
        // A ribbon looks at the page before its own, and at the two after it.
        place(vec![Row::default()]);
        let first_drawn_row = place(self.drawn).start;
        let empty_page = place(vec![Row::default(); 3]).start - first_drawn_row;
        (self.table.rows, Plan { enrolments, batches, first_drawn_row, empty_page, ..self.plan })
    }

    /// The first row of the sources of each of an edition's lineages.
    fn program(
        &mut self,
        running @ Running { edition, program, values, .. }: Running<'a>,
    ) -> Rc<[Row]> {
        let modules =
            self.modules.entry(&edition.program).or_insert_with(|| self.table.modules(program));
        let mut write = || self.table.program(running, modules).into();
        match values.tracks.iter().any(|it| it.0 >= values.rows) {
            true => write(),
            false => self.programs.entry(program).or_insert_with(write).clone(),
        }
    }

    fn track(&mut self, track: &Track, reach: i64) -> Row {
        self.table.samples(&Samples::of(track, self.present - reach..=self.present))
    }

    fn tracks(&mut self, history: &'a EmitterHistory, reach: i64) -> (Tracks, Posing) {
        let (present, rings) = (self.present, self.rings);
        let lane = |kind| rings.lane(history.serial, kind);
        let (poses, is_turned_or_scaled) = match lane(Kind::Pose) {
            Some(lane) => (lane.head(present), lane.is_turned_or_scaled()),
            None => {
                let poses = Samples::poses(history, present - reach..=present);
                (self.table.poses(&poses), !poses.samples.iter().all(Pose::is_plain))
            }
        };
        let is_throttled = history.intensity.corners(present + 1).any(|it| it != Factor::ONE);
        let posing = Posing { is_turned_or_scaled, is_throttled };
        let places = [(Kind::Position, &history.position), (Kind::Target, &history.target)];
        let [emitter, goal] = places.map(|(kind, track)| {
            lane(kind).map_or_else(|| self.track(track, reach), |it| it.head(present))
        });
        let anchor = history.anchor.as_deref().and_then(|name| {
            let path = self.anchors.path(name)?;
            Some(
                *self
                    .placed
                    .entry(name)
                    .or_insert_with(|| self.table.anchor(path, self.timeline.stage().y_down)),
            )
        });
        (Tracks { origin: emitter, emitter, goal, poses, anchor }, posing)
    }

    fn add_pages(
        &mut self,
        (Running { history, program, values, .. }, lineage): (Running, &Lineage),
        variant: Variant,
        group: &mut Group,
        (source, tracks): (i32, &Tracks),
    ) {
        let is_still = tracks.is_still();
        let (occupancy, first) = (variant.occupancy, self.drawn.len() as u32);
        let oldest = -lineage.reach(program) as i32;
        let last_life = i64::from(program.layers[lineage.layer()].life.high());
        let last = self.last;
        let progress = |page: &Page| {
            let is_settled = page.settled == page.used;
            match occupancy.slots {
                _ if page.settled == 0 => Progress::Fresh,
                Slots::Listed if is_settled => Progress::Coasting { is_still },
                Slots::Descended if is_settled && page.ends - last_life <= last => {
                    Progress::Coasting { is_still }
                }
                // A child that is born now replays its ancestors, unless its slot follows them.
                Slots::Descended if !(is_settled && occupancy.is_fated) => Progress::Fresh,
                _ => Progress::Going,
            }
        };
        for pages in group.pages.chunk_by_mut(|a, b| progress(a) == progress(b)) {
            let progress = progress(&pages[0]);
            let batch = self.batches.entry((variant, progress)).or_default();
            batch.generations = batch.generations.max(lineage.links.len() as u32 + 1);
            for page in pages {
                let after = oldest.max(match progress {
                    Progress::Fresh => self.table.relative(page.base - 1),
                    _ => self.plan.settled_tick,
                });
                if page.is_overdue && page.settled == 0 {
                    if self.allowance == 0 {
                        self.plan.is_behind = true;
                        // An empty page keeps a ribbon from bridging the gap.
                        if self.drawn.len() as u32 > first
                            && self.drawn.last() != Some(&Row::default())
                        {
                            self.drawn.push(Row::default());
                        }
                        continue;
                    }
                    self.allowance =
                        self.allowance.saturating_sub(u64::from(page.used * after.unsigned_abs()));
                }
                batch.after = batch.after.min(after);
                if variant.is_in_level {
                    let needed =
                        if page.settled == 0 { after } else { after.max(self.plan.settled_tick) };
                    self.level_readers.1 = self.level_readers.1.min(needed);
                }
                let row = self.table.page_row(page, source);
                batch.rows.push(row);
                self.drawn.push(row);
                self.plan.slots += u64::from(page.used);
                page.settled = page.used;
            }
        }
        let (look, end) = (&program.layers[lineage.layer()].look, self.drawn.len() as u32);
        // Of a look's values, only a surface's are not in the table.
        let look = if look.has_surface() || look.mesh.is_some() {
            &values.look(look, self.present)
        } else {
            &Cow::Borrowed(look)
        };
        let batch = DrawBatch::of(look, Some((history, self.present)));
        let new = Run::of_lineage((program, lineage), &batch, occupancy, tracks.anchor.is_some());
        let shortcuts = Shortcuts::of(look, new.material, is_still);
        let stretch = |run: &Run| self.breaks.partition_point(|&it| it < run.emitter);
        match self.plan.runs.last_mut() {
            Some(run)
                if run.is_drawn_like(&new)
                    && (run.deposit, stretch(run)) == (new.deposit, stretch(&new)) =>
            {
                (run.pages.end, run.shortcuts) = (end, run.shortcuts.shared_with(shortcuts))
            }
            _ if first == end => {}
            _ => self.plan.runs.push(Run { shortcuts, pages: first..end, ..new }),
        }
    }
}
