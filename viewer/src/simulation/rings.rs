//! The samples of moving tracks, which stay at the start of the table from one frame to the next.
//!
//! A ring holds many tracks side by side, each in a lane, with a stretch of rows for each tick. So a
//! frame works out one sample for each track, and sends a few lines for them all. The level's colliders come before
//! the rings, one after another.

use std::collections::{BTreeMap, HashMap};
use std::ops::RangeInclusive;

use sparkcast_protocol::{Collider, EmitterHistory, EmitterSerial, Row, Tick, Timeline};
use sparkcast_sim::world::{Samples, sampled_ticks};

use super::table::{TABLE_WIDTH, place_rows, pose_rows};

/// `RING_MASK` in `sim/world.wgsl` is one less.
const RING_ROWS: usize = 1 << 16;
const WIDEST_STRIDE: usize = 8192;
/// Longer lives would leave a ring too few lanes, so their tracks are written anew on each frame.
const LONGEST_REACH: i64 = 4095;
/// With more rings than this beyond those that the lanes need, all are packed again.
const SPARE_RINGS: usize = 4;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Kind {
    Position,
    Target,
    Pose,
}

/// The rows of a tick in a ring, and of a lane within those.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Format {
    stride: usize,
    width: usize,
}

pub(super) struct Lane {
    format: Format,
    /// Its ring's first row, and its place within a tick.
    start: usize,
    /// Those that it has samples for.
    ticks: RangeInclusive<Tick>,
    jumps: i32,
    /// The last tick whose pose is turned or scaled.
    posed: Tick,
}

#[derive(Default)]
pub(super) struct Rings {
    pub rows: Vec<Row>,
    /// For each line of the table, whether it has changed since it was sent.
    pub changed: Vec<bool>,
    lanes: HashMap<(EmitterSerial, Kind), Lane>,
    /// The starts of the lanes that are not in use.
    free: BTreeMap<Format, Vec<usize>>,
    colliders: Vec<Collider>,
    /// The rings' worth of rows that those take.
    collider_rings: usize,
}

impl Rings {
    fn after(colliders: Vec<Collider>) -> Rings {
        let mut rows = Vec::from_iter(colliders.iter().flat_map(|it| it.rows.iter().copied()));
        let collider_rings = rows.len().div_ceil(RING_ROWS);
        rows.resize(collider_rings * RING_ROWS, Row::default());
        Rings {
            changed: vec![true; rows.len() / TABLE_WIDTH],
            rows,
            colliders,
            collider_rings,
            ..Rings::default()
        }
    }

    pub fn lane(&self, emitter: EmitterSerial, kind: Kind) -> Option<&Lane> {
        self.lanes.get(&(emitter, kind))
    }

    /// For an emitter whose past has changed.
    pub fn forget(&mut self, emitter: EmitterSerial) {
        for kind in Kind::ALL {
            if let Some(lane) = self.lanes.remove(&(emitter, kind)) {
                self.free.entry(lane.format).or_default().push(lane.start);
            }
        }
    }

    /// Gives each moving track a lane, with samples up to the present.
    pub fn advance(&mut self, timeline: &Timeline, emitters: &[EmitterSerial], present: Tick) {
        let mut moving = Vec::new();
        for history in emitters
            .iter()
            .filter_map(|&it| timeline.emitter(it))
            .filter(|it| !it.is_cleared(present))
        {
            for (kind, motion) in
                Kind::ALL.into_iter().filter_map(|it| Some((it, it.motion(history)?)))
            {
                let reach = timeline.reach(history);
                let ticks = sampled_ticks(Some(motion), present - reach..=present);
                if ticks.start() < ticks.end() && reach <= LONGEST_REACH {
                    moving.push((history, kind, Format::of(kind, reach), ticks));
                }
            }
        }
        let mut old = std::mem::take(&mut self.lanes);
        let mut counts = BTreeMap::<_, usize>::new();
        for &(history, kind, format, _) in &moving {
            *counts.entry(format).or_default() += 1;
            let key = (history.serial, kind);
            if old.get(&key).is_some_and(|lane| lane.format == format) {
                self.lanes.extend(old.remove_entry(&key));
            }
        }
        old.into_values()
            .for_each(|lane| self.free.entry(lane.format).or_default().push(lane.start));
        let needed: usize =
            counts.iter().map(|(it, count)| count.div_ceil(it.stride / it.width)).sum();
        let is_sparse = self.rows.len() / RING_ROWS > self.collider_rings + needed + SPARE_RINGS;
        if is_sparse || !timeline.level().colliders().eq(&self.colliders) && !emitters.is_empty() {
            *self = Rings::after(timeline.level().colliders().cloned().collect());
        }
        for (history, kind, format, ticks) in moving {
            let mut lane =
                self.lanes.remove(&(history.serial, kind)).unwrap_or_else(|| self.open(format));
            self.fill(&mut lane, history, kind, ticks);
            self.lanes.insert((history.serial, kind), lane);
        }
    }

    fn open(&mut self, format: Format) -> Lane {
        let free = self.free.entry(format).or_default();
        let start = free.pop().unwrap_or_else(|| {
            let ring = self.rows.len();
            self.rows.resize(ring + RING_ROWS, Row::default());
            self.changed.resize(self.rows.len() / TABLE_WIDTH, false);
            free.extend(
                (1..format.stride / format.width).rev().map(|lane| ring + lane * format.width),
            );
            ring
        });
        Lane { format, start, ticks: Tick::DAWN..=Tick::DAWN, jumps: 0, posed: Tick::DAWN }
    }

    fn fill(
        &mut self,
        lane: &mut Lane,
        history: &EmitterHistory,
        kind: Kind,
        ticks: RangeInclusive<Tick>,
    ) {
        let new = (*lane.ticks.end() + 1).max(*ticks.start())..=*ticks.end();
        lane.ticks = ticks;
        if new.is_empty() {
            return;
        }
        let numbered = (new.start().0..).map(Tick);
        if kind == Kind::Pose {
            for (tick, pose) in numbered.zip(Samples::poses(history, new).samples) {
                lane.posed = if pose.is_plain() { lane.posed } else { tick };
                self.write(lane.row_of(tick), &pose_rows(&pose));
            }
        } else {
            let track = if kind == Kind::Position { &history.position } else { &history.target };
            for (tick, sample) in numbered.zip(Samples::of(track, new).samples) {
                self.write(lane.row_of(tick), &place_rows(&sample, &mut lane.jumps));
            }
        }
    }

    fn write(&mut self, first: usize, rows: &[Row]) {
        self.rows[first..first + rows.len()].copy_from_slice(rows);
        self.changed[first / TABLE_WIDTH] = true;
    }
}

impl Kind {
    const ALL: [Kind; 3] = [Kind::Position, Kind::Target, Kind::Pose];

    fn motion(self, history: &EmitterHistory) -> Option<RangeInclusive<Tick>> {
        match self {
            Kind::Position => history.position.motion(),
            Kind::Target => history.target.motion(),
            Kind::Pose => history.pose_motion(),
        }
    }
}

impl Format {
    /// A lane's width divides a ring's length, so that no sample wraps around.
    fn of(kind: Kind, reach: i64) -> Format {
        let widest = (RING_ROWS / (reach as usize + 1)).min(WIDEST_STRIDE);
        // With only three significant bits, lives of nearly one length share rings.
        let step = 1 << (widest.ilog2() - 2);
        Format { stride: widest / step * step, width: if kind == Kind::Pose { 4 } else { 2 } }
    }
}

impl Lane {
    /// The row that names its samples.
    pub fn head(&self, present: Tick) -> Row {
        let [first, last] = [*self.ticks.start(), *self.ticks.end()];
        [
            self.row_of(last) as i32,
            (first - present) as i32,
            (last - present) as i32,
            self.format.stride as i32,
        ]
    }

    pub fn is_turned_or_scaled(&self) -> bool {
        self.posed >= *self.ticks.start()
    }

    fn row_of(&self, tick: Tick) -> usize {
        let turned = tick.0.rem_euclid(RING_ROWS as i64) as usize * self.format.stride;
        self.start / RING_ROWS * RING_ROWS + (self.start + turned) % RING_ROWS
    }
}

#[cfg(test)]
mod tests {
    use sparkcast_effect::gallery;
    use sparkcast_protocol::{Position, Rotation, Seed};
    use sparkcast_scene::{Command, EmitterId, EmitterSpec, LocalScene, Update};

    use super::*;

    #[test]
    fn a_frame_sends_a_small_part_of_what_moves_and_rest_frees_it_all() {
        let (mut scene, mut rings) = (LocalScene::default(), Rings::default());
        let embers = gallery::get("embers").unwrap().compiled();
        for id in (0..2000).map(|number| EmitterId(number.to_string())) {
            scene
                .submit(Command::Create(
                    id.clone(),
                    EmitterSpec::new(embers.clone(), Seed(1)).into(),
                ))
                .unwrap();
            let (position, rotation) =
                (Some(Position([9, 9, 9])), Some(Rotation::from_degrees(90.0)));
            let glide = Update { position, rotation, glide: 300, ..Update::default() };
            scene.submit(Command::Change(id, glide.into())).unwrap();
        }
        let mut changed_lines = |tick| {
            rings.changed.fill(false);
            let timeline = scene.seek(Tick(tick));
            rings.advance(
                timeline,
                &Vec::from_iter(timeline.emitters().map(|it| it.serial)),
                Tick(tick),
            );
            (rings.changed.iter().filter(|&&it| it).count(), rings.changed.len())
        };
        let ((at_first, _), (later, all)) = (changed_lines(200), changed_lines(201));
        assert!(at_first > all / 2 && later < all / 10, "{at_first}, then {later} of {all}");
        assert_eq!(changed_lines(1000), (0, 0));
    }
}
