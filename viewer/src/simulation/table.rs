//! Writes the table that `sim/table.wgsl` and `draw/look.wgsl` read: rows of four integers that
//! name each other by index. Ticks in it count from the present.

use sparkcast_protocol::{Blend, Layer, Lineage, Module, Position, Program, Row, Tick, Window};
use sparkcast_sim::world::Samples;

use super::pages::Page;
use super::variant::update_list;

/// Further back than any particle's ancestors, with room left for the shaders' arithmetic.
const LONG_AGO: i64 = -(1 << 29);

pub(super) struct Table {
    pub rows: Vec<Row>,
    present: Tick,
}

/// The rows that say where a group's particles come from and what they follow.
#[derive(Clone, Copy)]
pub(super) struct Tracks {
    pub origin: Row,
    pub emitter: Row,
    pub goal: Row,
}

impl Table {
    pub fn new(present: Tick) -> Table {
        Table { rows: Vec::new(), present }
    }

    /// A tick as the shaders count it.
    pub fn relative(&self, tick: Tick) -> i32 {
        (tick - self.present).clamp(LONG_AGO, 0) as i32
    }

    /// Appends rows, and gives the first one's index.
    pub fn push(&mut self, rows: impl IntoIterator<Item = Row>) -> i32 {
        let first = self.rows.len() as i32;
        self.rows.extend(rows);
        first
    }

    /// Writes a program. For each lineage it gives the first row of its sources.
    pub fn program(&mut self, program: &Program, lineages: &[Lineage]) -> Vec<Row> {
        let layer_rows: Vec<_> = program.layers.iter().map(|layer| self.layer(layer)).collect();
        lineages.iter().map(|lineage| self.lineage(program, lineage, &layer_rows)).collect()
    }

    /// Writes a track's samples, and gives the row that names them.
    pub fn samples(&mut self, Samples { first, samples }: &Samples) -> Row {
        let row = self.push(samples.iter().flat_map(|sample| {
            let ([x, y, z], [fx, fy, fz]) = split(sample.position);
            [[x, y, z, sample.jumped.into()], [fx, fy, fz, 0]]
        }));
        let first = self.relative(*first);
        [row, first, first + samples.len() as i32 - 1, 0]
    }

    pub fn source(&mut self, lineage: Row, tracks: Tracks, window: Option<&Window>) -> i32 {
        let window = window.map_or([0; 4], |window| {
            let last = self.present.min(window.until - 1);
            let own_tick = window.own_tick(last);
            let (high, low) = ((own_tick >> 16) as i32, (own_tick & 0xffff) as i32);
            [self.relative(last), high, low, self.relative(window.from)]
        });
        self.push([lineage, tracks.origin, tracks.emitter, tracks.goal, window])
    }

    pub fn page_row(&self, page: &Page, source: i32) -> Row {
        let counts = page.used | page.settled << 7 | page.first_ordinal << 14;
        [page.index as i32, source, self.relative(page.base), counts as i32]
    }

    fn layer(&mut self, layer: &Layer) -> i32 {
        let look = &layer.look;
        let inits = layer.init.iter().flat_map(|module| module_rows(module.kind as i32, module));
        let updates =
            layer.update.iter().flat_map(|module| module_rows(module.kind as i32, module));
        let modules = self.push(inits.chain(updates));
        let key_rows = |at, value| [floats([at, 0.0, 0.0, 0.0]), floats(value)];
        let sizes = self.push(look.size.iter().flat_map(|key| key_rows(key.0, key.1)));
        let colors = self.push(look.color.iter().flat_map(|key| key_rows(key.0, key.1)));

        let counts = (layer.init.len() | layer.update.len() << 8) as i32;
        let [low_kinds, high_kinds] = update_list(layer).map(|word| word as i32);
        let [least, most] = look.spin_acceleration.map(|end| end.to_bits() as i32);
        self.push([
            [layer.life.0, layer.life.1, layer.position_bits, layer.velocity_bits]
                .map(|n| n as i32),
            [modules, counts, low_kinds, high_kinds],
            [sizes, look.size.len() as i32, colors, look.color.len() as i32],
            floats([look.rotation[0], look.rotation[1], look.spin[0], look.spin[1]]),
            [
                least,
                most,
                look.texture as i32 | i32::from(look.blend == Blend::Add) << 16,
                look.stretch.to_bits() as i32,
            ],
        ])
    }

    fn lineage(&mut self, program: &Program, lineage: &Lineage, layer_rows: &[i32]) -> Row {
        let fanout = lineage.fanout() as i32;
        let links = self.push([[layer_rows[lineage.root], 0, fanout, 0], [1, 1, 0, 0]]);
        let (mut parent, mut siblings) = (lineage.root, fanout);
        for link in &lineage.links {
            let (layer, count) = (link.child.layer, link.child.count);
            let bits = |index: usize| program.layers[index].position_bits as i32;
            let [least, most] = link.child.inherit_velocity;
            siblings /= count.high() as i32;
            self.push([
                [layer_rows[layer], link.trigger as i32, siblings, bits(parent) - bits(layer)],
                [count.low() as i32, count.high() as i32, least, most],
            ]);
            parent = layer;
        }
        [layer_rows[lineage.layer()], links, lineage.links.len() as i32, fanout]
    }
}

/// A position as the shaders hold it: whole units, and the fractions above them.
pub(crate) fn split(position: Position) -> ([i32; 3], [i32; 3]) {
    let whole = position.0.map(|axis| (axis >> Position::FRACTION_BITS) as i32);
    (whole, position.0.map(|axis| axis as i32 & ((1 << Position::FRACTION_BITS) - 1)))
}

fn module_rows<Kind>(kind: i32, module: &Module<Kind>) -> [Row; 5] {
    [[kind, 0, 0, 0], module.row(0), module.row(1), module.row(2), module.row(3)]
}

fn floats(numbers: [f32; 4]) -> Row {
    numbers.map(|number| number.to_bits() as i32)
}
