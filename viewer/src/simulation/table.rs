//! Writes the table that `sim/table.wgsl` reads: rows of four integers that
//! name each other by index. Ticks in it count from the present.

use sparkcast_protocol::{
    EmitterHistory, Kind, Layer, Level, Lineage, Module, Position, Program, Row, Tick, Trigger,
    Values, Window,
};
use sparkcast_sim::LevelRows;
use sparkcast_sim::anchor::Path;
use sparkcast_sim::plan::{Page, Running};
use sparkcast_sim::pose::Pose;
use sparkcast_sim::subset::Subset;
use sparkcast_sim::world::{Sample, Samples, sampled_ticks};

use super::look_rows::{floats, look_rows};
use super::variant::{packed, update_list};

/// In rows.
pub(super) const TABLE_WIDTH: usize = 2048;
/// Further back than any particle's ancestors, with room left for the shaders' arithmetic.
const LONG_AGO: i64 = -(1 << 29);

pub(super) struct Table {
    /// They follow the rings.
    pub rows: Vec<Row>,
    ring_rows: usize,
    present: Tick,
}

/// The rows that say where a group's particles come from and what they follow.
#[derive(Clone, Copy)]
pub(super) struct Tracks {
    pub origin: Row,
    pub emitter: Row,
    pub goal: Row,
    pub poses: Row,
    /// If it has one that has been placed.
    pub anchor: Option<Row>,
}

impl Tracks {
    /// Whether each place has one sample.
    pub fn is_still(&self) -> bool {
        [self.origin, self.emitter, self.goal].iter().all(|[_, first, last, _]| first == last)
    }
}

impl Table {
    pub fn new(present: Tick, ring_rows: usize) -> Table {
        Table { rows: Vec::new(), ring_rows, present }
    }

    /// The index of the next row.
    pub fn end(&self) -> i32 {
        (self.ring_rows + self.rows.len()) as i32
    }

    /// A tick as the shaders count it.
    pub fn relative(&self, tick: Tick) -> i32 {
        (tick - self.present).clamp(LONG_AGO, 0) as i32
    }

    /// Appends rows, and gives the first one's index.
    pub fn push(&mut self, rows: impl IntoIterator<Item = Row>) -> i32 {
        let first = self.end();
        self.rows.extend(rows);
        first
    }

    /// Writes the modules of a program's layers, and gives where each layer's begin.
    pub fn modules(&mut self, program: &Program) -> Vec<i32> {
        let mut bound = 0;
        let mut write = |layer: &Layer| {
            let mut rows = Vec::new();
            rows.extend(layer.init.iter().flat_map(|it| self.module(it, &mut bound)));
            rows.extend(layer.update.iter().flat_map(|it| self.module(it, &mut bound)));
            self.push(rows)
        };
        program.layers.iter().map(&mut write).collect()
    }

    /// Writes the rest of it, with an emitter's looks. For each lineage it gives the first row of its sources.
    pub fn program(
        &mut self,
        Running { program, lineages, values, .. }: Running,
        modules: &[i32],
    ) -> Vec<Row> {
        let layers = program.layers.iter().zip(modules);
        let rows: Vec<_> =
            layers.map(|(layer, &modules)| self.layer(layer, modules, values)).collect();
        lineages.iter().map(|lineage| self.lineage(program, lineage, &rows)).collect()
    }

    /// Writes the rows that an edition's values give its modules, and gives the row that names them.
    pub fn values(&mut self, Running { program, values, .. }: Running, reach: i64) -> Row {
        let ticks = sampled_ticks(values.motion(), self.present - reach..=self.present);
        let (first, last, mut stride) = (*ticks.start(), *ticks.end(), 0);
        for tick in (first.0..=last.0).map(Tick) {
            let start = self.end();
            for Layer { init, update, .. } in &program.layers {
                self.push(
                    init.iter()
                        .filter(|it| !it.bound.is_empty())
                        .flat_map(|it| values.rows_of(it, tick)),
                );
                self.push(
                    update
                        .iter()
                        .filter(|it| !it.bound.is_empty())
                        .flat_map(|it| values.rows_of(it, tick)),
                );
            }
            stride = self.end() - start;
        }
        [self.end() - stride, self.relative(first), self.relative(last), stride]
    }

    /// Writes a track's samples, and gives the row that names them.
    pub fn samples(&mut self, track: &Samples) -> Row {
        let mut jumps = 0;
        self.sampled(track, |sample| place_rows(sample, &mut jumps))
    }

    /// Likewise an emitter's poses.
    pub fn poses(&mut self, poses: &Samples<Pose>) -> Row {
        self.sampled(poses, pose_rows)
    }

    fn sampled<T, const N: usize>(
        &mut self,
        Samples { first, samples }: &Samples<T>,
        rows: impl FnMut(&T) -> [Row; N],
    ) -> Row {
        self.push(samples.iter().flat_map(rows));
        let (first, stride) = (self.relative(*first), N as i32);
        [self.end() - stride, first, first + samples.len() as i32 - 1, stride]
    }

    /// Likewise an anchor's placements.
    pub fn anchor(&mut self, path: &Path, y_down: bool) -> Row {
        let (rows, first) = (path.rows(y_down), (path.first - self.present).max(LONG_AGO) as i32);
        let last = first + rows.len() as i32 - 1;
        [self.push(rows.flatten()), first, last, 0]
    }

    /// `places` are those of the lineage's root, and `deepest` is the subset that audits look at.
    pub fn source(
        &mut self,
        lineage: Row,
        tracks: Tracks,
        history: &EmitterHistory,
        population: Option<(Window, u32)>,
        (places, deepest): (u32, Subset),
    ) -> i32 {
        let window = population.map_or([0; 4], |(window, _)| {
            let last = self.present.min(window.until - 1);
            let ticks = (last - window.from).max(0);
            let (high, low) = ((ticks >> 16) as i32, (ticks & 0xffff) as i32);
            [self.relative(last), high, low, window.elapsed as i32]
        });
        let copy = population.map_or(0, |(_, copy)| copy as i32);
        let deepest = deepest.of_roots | deepest.of_families << 8;
        let rest = [(self.present - history.epoch) as i32, copy, places as i32, deepest as i32];
        let tint = floats(history.tint.at(self.present).to_channels());
        let Tracks { origin, emitter, goal, poses, anchor } = tracks;
        let mut placing = anchor.unwrap_or_default();
        placing[3] = history.visible_within.unwrap_or(0.0).to_bits() as i32;
        self.push([lineage, origin, emitter, goal, window, poses, rest, tint, placing])
    }

    /// Writes the level, and has the rows that follow some sources name it.
    pub fn level(&mut self, level: &Level, first: Tick, readers: &[i32]) {
        let rows = LevelRows::of(level, first..=self.present, self.end() as usize).rows;
        let start = self.push(rows);
        readers.iter().for_each(|&row| self.rows[row as usize - self.ring_rows][0] = start);
    }

    pub fn page_row(&self, page: &Page, source: i32) -> Row {
        let counts = page.used | page.settled << 7 | page.first_ordinal << 14;
        [page.index as i32, source, self.relative(page.base), counts as i32]
    }

    fn layer(&mut self, layer: &Layer, modules: i32, values: Values) -> i32 {
        let look = look_rows(self, &values.look(&layer.look, self.present));
        let counts = (layer.init.len() | layer.update.len() << 8) as i32;
        let [low_kinds, high_kinds] = packed(update_list(layer)).map(|word| word as i32);
        let scales = [layer.life.0, layer.life.1, layer.position_bits, layer.velocity_bits];
        let head = [scales.map(|n| n as i32), [modules, counts, low_kinds, high_kinds]];
        self.push(head.into_iter().chain(look))
    }

    /// Writes a module's own table, and gives its other rows. `bound` counts those that read values.
    fn module(&mut self, module: &Module<impl Kind>, bound: &mut i32) -> [Row; 5] {
        let (kind, table) = (module.kind.number() as i32, self.push(module.table.iter().copied()));
        let place = if module.bound.is_empty() { 0 } else { 4 * *bound + 1 };
        *bound += place.signum();
        let head = [kind, table, module.table.len() as i32, place];
        [head, module.row(0), module.row(1), module.row(2), module.row(3)]
    }

    fn lineage(&mut self, program: &Program, lineage: &Lineage, layer_rows: &[i32]) -> Row {
        let fanout = lineage.fanout() as i32;
        let links = self.push([[layer_rows[lineage.root], 0, fanout, 0], [1, 1, 0, 0], [0; 4]]);
        let mut siblings = fanout;
        for (parent, link) in lineage.layers(program).zip(&lineage.links) {
            let (child, layer) = (link.child, &program.layers[link.child.layer]);
            let [least, most] = child.inherit_velocity;
            let (when, interval) = match child.when {
                Trigger::Death | Trigger::Unknown => (0, 0),
                Trigger::Collision => (1, 0),
                Trigger::Path { interval } => (2, interval),
            };
            let bits_lost = (parent.position_bits - layer.position_bits) as i32;
            siblings /= child.count.high() as i32;
            self.push([
                [layer_rows[child.layer], link.trigger as i32, siblings, bits_lost],
                [child.count.low() as i32, child.count.high() as i32, least, most],
                [
                    when | u32::from(child.inherit_color) << 8 | u32::from(child.is_aligned) << 9,
                    interval,
                    layer.places,
                    0,
                ]
                .map(|n| n as i32),
            ]);
        }
        [layer_rows[lineage.layer()], links, lineage.links.len() as i32, fanout]
    }
}

/// `jumps` counts those of its track so far.
pub(super) fn place_rows(sample: &Sample, jumps: &mut i32) -> [Row; 2] {
    let ([x, y, z], [fx, fy, fz]) = split(sample.position);
    *jumps = jumps.wrapping_add(sample.jumped.into());
    [[x, y, z, sample.jumped.into()], [fx, fy, fz, *jumps]]
}

pub(super) fn pose_rows(pose: &Pose) -> [Row; 3] {
    let rest = (pose.exponent + 32) | i32::from(pose.jumped) << 7 | pose.intensity << 8;
    let ends = [pose.mantissa, pose.reciprocal, rest];
    [0, 1, 2].map(|row| [pose.matrix[row][0], pose.matrix[row][1], pose.matrix[row][2], ends[row]])
}

/// A position as the shaders hold it: whole units, and the fractions above them.
pub(crate) fn split(position: Position) -> ([i32; 3], [i32; 3]) {
    let whole = position.0.map(|axis| (axis >> Position::FRACTION_BITS) as i32);
    (whole, position.0.map(|axis| axis as i32 & ((1 << Position::FRACTION_BITS) - 1)))
}
