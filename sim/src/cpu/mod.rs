//! The back end that keeps its particles in memory, and steps them on the calling thread.

mod events;
pub(crate) mod page;

use std::ops::RangeInclusive;

use sparkcast_protocol::{EmitterSerial, Incident, Rewrite, Standing, Tick, Timeline};

pub use self::events::Reporter;
use self::page::PageState;
use crate::Tally;
use crate::audit::survived;
use crate::id::Family;
use crate::level::LevelRows;
use crate::life::{Source, Tracks};
use crate::plan::{Backend, Enrolment, Group, Groups, Planner, Running};
use crate::step::Runner;
use crate::subset::{MAX_HALVINGS, Subset, crowd};
use crate::update::{KILLED, REPORTED};
use crate::world::Samples;

/// A scene's particles on the CPU. Going on by a tick costs one step for each.
pub struct CpuSimulation {
    planner: Planner,
    /// By their index.
    pages: Vec<PageState>,
    /// The events at which a particle stops.
    awaited: u32,
}

/// Particles of one group that have stopped.
struct Stopped<'a> {
    running: Running<'a>,
    source: &'a Source<'a>,
    family: Family,
    runners: &'a [Runner],
}

impl Default for CpuSimulation {
    fn default() -> CpuSimulation {
        CpuSimulation::new(None)
    }
}

impl CpuSimulation {
    /// With `watched`, it has only the layers that report that, and each particle only until then.
    fn new(watched: Option<Incident>) -> CpuSimulation {
        let awaited = if watched == Some(Incident::Collided) { KILLED | REPORTED } else { KILLED };
        CpuSimulation { planner: Planner::new(watched), pages: Vec::new(), awaited }
    }

    /// The tick that the particles are at.
    pub fn present(&self) -> Tick {
        self.planner.present()
    }

    /// Forgets every particle, as for another timeline.
    pub fn reset(&mut self) {
        self.planner.reset();
        self.pages = Vec::new();
    }

    /// Is told what an event has changed in the timeline. Says whether it has to compute that again.
    pub fn rewrite(&mut self, rewrite: Rewrite) -> bool {
        self.planner.rewrite(rewrite)
    }

    /// Keeps one particle in 2 to this power from the next advance on.
    pub fn thin(&mut self, halvings: u32) {
        self.planner.thin(halvings);
    }

    /// Keeps only some emitters, in order, from the next advance on.
    pub fn keep_only(&mut self, emitters: Vec<EmitterSerial>) {
        self.planner.only = Some(emitters);
    }

    /// Brings the particles to a tick, earlier or later.
    pub fn advance(&mut self, timeline: &Timeline, present: Tick) {
        self.pass(timeline, present..=present, &mut |_| {});
    }

    /// The count and checksum of the particles as of the last advance.
    pub fn tally(&self, timeline: &Timeline) -> Tally {
        self.tally_of(timeline, None)
    }

    /// Likewise, of all or of those in an [audit](crate::audit) with so many halvings.
    pub fn tally_of(&self, timeline: &Timeline, audit: Option<u32>) -> Tally {
        let mut total = Tally::default();
        self.each_group(
            timeline,
            |running, source @ Source { program, lineage, .. }, group, pages| {
                if running.history.standing == Standing::Early {
                    return;
                }
                let roots =
                    group.burst.map_or_else(|| crowd(source.layer(0)), |it| it.count.into());
                let deepest = Subset::new(MAX_HALVINGS, roots, program, lineage);
                let is_counted = |page: &PageState, slot, key| {
                    audit.is_none_or(|halvings| {
                        survived(key) >= halvings && page.is_in(deepest, slot)
                    })
                };
                let particles = pages
                    .iter()
                    .flat_map(|page| page.particles(source, self.present(), is_counted));
                total = total + Tally::of(&Vec::from_iter(particles));
            },
        );
        total
    }

    /// Visits the pages of each group in drawing order. A source has the last tick's samples only.
    pub(crate) fn each_group(
        &self,
        timeline: &Timeline,
        mut visit: impl FnMut(Running, &Source, &Group, &[&PageState]),
    ) {
        let mut pages = Vec::new();
        for (running, groups) in self.planner.editions(timeline) {
            let ticks = self.present() - 1..=self.present();
            each_source(running, groups, (ticks, LevelRows::NONE), |source, _, group| {
                pages.clear();
                pages.extend(group.pages.iter().map(|page| &self.pages[page.index as usize]));
                visit(running, source, group, &pages);
            });
        }
    }

    /// Comes to the last of `ticks`, and tells of all that stop after the first, and perhaps of more.
    fn pass(
        &mut self,
        timeline: &Timeline,
        ticks: RangeInclusive<Tick>,
        tell: &mut dyn FnMut(Stopped),
    ) {
        if *ticks.end() < self.present() {
            self.reset();
        }
        let (last, (first, present)) = (self.present(), ticks.clone().into_inner());
        let mut stepper = Stepper {
            pages: &mut self.pages,
            last,
            first,
            present,
            awaited: self.awaited,
            tell,
            timeline,
            level: None,
        };
        self.planner.advance(timeline, ticks, &mut stepper);
    }
}

/// Visits an edition's groups that have pages, each with a source that is right for `ticks`.
fn each_source(
    running: Running,
    groups: &[Groups],
    (ticks, level): (RangeInclusive<Tick>, &LevelRows),
    mut visit: impl FnMut(&Source, Family, &Group),
) {
    let (Running { history, edition, program, lineages, values }, mut tracks) = (running, None);
    for (lineage, groups) in groups.iter().enumerate() {
        for group in groups.iter().filter(|group| !group.pages.is_empty()) {
            let tracks = tracks.get_or_insert_with(|| Tracks::of(history, ticks.clone()));
            let (source, origin) = (
                tracks.source(program, &lineages[lineage], values),
                group.origin().map(Samples::still),
            );
            let burst = group.burst.map(|it| it.seed);
            let family = Family { emitter: history.serial, edits: edition.edits, lineage, burst };
            visit(
                &Source {
                    origin: origin.as_ref().unwrap_or(source.origin),
                    level,
                    floor: group.level_floor(edition),
                    ..source
                },
                family,
                group,
            );
        }
    }
}

/// One advance.
struct Stepper<'a> {
    pages: &'a mut Vec<PageState>,
    /// The tick that the pages were left at.
    last: Tick,
    /// Particles are wanted that are alive on any tick from this to the present.
    first: Tick,
    present: Tick,
    awaited: u32,
    tell: &'a mut dyn FnMut(Stopped),
    timeline: &'a Timeline,
    /// Once an edition has needed it.
    level: Option<LevelRows>,
}

impl<'a> Backend<'a> for Stepper<'_> {
    fn enrol(&mut self, Enrolment { page, occupants }: Enrolment) {
        let index = page.index as usize;
        if index >= self.pages.len() {
            self.pages.resize_with(index + 1, PageState::default);
        } else if page.used == 0 {
            self.pages[index].clear();
        }
        self.pages[index].enrol(occupants);
    }

    fn step(&mut self, running: Running<'a>, groups: &mut [Groups]) {
        let Stepper { last, first, present, awaited, .. } = *self;
        let mut earliest = present;
        for (lineage, groups) in running.lineages.iter().zip(&*groups) {
            let places = running.program.layers[lineage.root].places;
            for group in groups.iter() {
                for page in &group.pages {
                    let page = &mut self.pages[page.index as usize];
                    if let Some((window, _)) = group.population {
                        page.repopulate((running.history, window, places), last, first..=present);
                    }
                    earliest = earliest.min(page.earliest_need(last));
                }
            }
        }
        let mut stopped = Vec::new();
        if running.is_in_level()
            && self.level.as_ref().is_none_or(|it| earliest <= *it.ticks.start())
        {
            // A join of many emitters would else write it again for each.
            let oldest = earliest.min(first - self.timeline.level_reach());
            let first = if self.level.is_some() && earliest <= last { oldest } else { earliest };
            self.level = Some(LevelRows::of(self.timeline.level(), first - 1..=present, 0));
        }
        let level = self.level.as_ref().unwrap_or(LevelRows::NONE);
        // A birth looks one tick back, for the path that the emitter came along.
        each_source(running, groups, (earliest - 1..=present, level), |source, family, group| {
            for page in &group.pages {
                self.pages[page.index as usize].advance(
                    source,
                    (last, first..=present),
                    awaited,
                    &mut stopped,
                );
                (self.tell)(Stopped { running, source, family, runners: &stopped });
            }
        });
    }
}
