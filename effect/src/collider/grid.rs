//! Sorts a mesh's triangles into the cells of a grid.
//!
//! A triangle is listed in each cell that its plane crosses, with its box cut to that cell. Each cell's list is a
//! tree, for where detail is crowded. So is the list of cells, for moves that span several.

use glam::{DVec3, IVec3, Vec3};
use sparkcast_protocol::{Leaf, Row};

use crate::Geometry;

const BITS: u32 = 30;
const ONE: f64 = (1 << BITS) as f64;

/// The most cells, and the most entries in all of them, for so many triangles.
fn room(triangles: usize) -> [usize; 2] {
    [triangles + 1, 2 * triangles + 64]
}

/// A tree has fewer nodes that hold others than entries.
pub(super) fn most_rows(triangles: usize) -> usize {
    let [cells, entries] = room(triangles);
    2 + cells / 4 + 3 * triangles + 4 * entries
}

struct Triangle {
    corners: [IVec3; 3],
    normal: DVec3,
}

struct Grid {
    counts: IVec3,
    bits: u32,
    /// By their cells' numbers. An item is a triangle's index, counted from 1.
    entries: Vec<(i32, Leaf)>,
}

pub(super) fn rows(geometry: &Geometry) -> Vec<Row> {
    let [low, high] = geometry.corners().map(DVec3::from);
    let place =
        |point: DVec3| ((point - low) * ONE).round().min(DVec3::splat(ONE - 1.0)).as_ivec3();
    let triangle = |indices: &[u32; 3]| {
        let corners @ [a, b, c] =
            indices.map(|it| place(Vec3::from(geometry.vertices[it as usize].position).into()));
        let [first, second] = [b - a, c - a].map(|it| it.as_i64vec3());
        Some(Triangle { corners, normal: first.cross(second).as_dvec3().try_normalize()? })
    };
    let triangles = Vec::from_iter(geometry.indices.as_chunks().0.iter().filter_map(triangle));
    let grid = (20..=BITS).find_map(|bits| Grid::of(&triangles, place(high), bits));
    grid.expect("one cell has room for each triangle once").write(&triangles)
}

impl Grid {
    /// Unless cells of this size would take too much room.
    fn of(triangles: &[Triangle], high: IVec3, bits: u32) -> Option<Grid> {
        let (counts, [most_cells, most_entries]) = ((high >> bits) + 1, room(triangles.len()));
        (counts.as_usizevec3().element_product() <= most_cells).then_some(())?;
        let (mut entries, mut work_left, side) = (Vec::new(), 32 * most_entries, 1 << bits);
        for (item, Triangle { corners: [a, b, c], normal }) in (1..).zip(triangles) {
            let (low, high) = (a.min(*b).min(*c), a.max(*b).max(*c));
            let (first, span) = (low >> bits, (high >> bits) - (low >> bits) + 1);
            work_left = work_left.checked_sub(span.as_usizevec3().element_product())?;
            for number in 0..span.element_product() {
                let cell = first
                    + IVec3::new(
                        number % span.x,
                        number / span.x % span.y,
                        number / (span.x * span.y),
                    );
                let (low, high) = (low.max(cell * side), high.min(cell * side + (side - 1)));
                let (middle, half) =
                    (low.as_dvec3().midpoint(high.as_dvec3()), (high - low).as_dvec3() / 2.0);
                if normal.dot(middle - a.as_dvec3()).abs() <= normal.abs().dot(half) + 4.0 {
                    let leaf = Leaf { low: low.into(), high: high.into(), item };
                    entries.push((cell.x + counts.x * (cell.y + counts.y * cell.z), leaf));
                }
            }
            (entries.len() <= most_entries).then_some(())?;
        }
        entries.sort_by_key(|it| it.0);
        Some(Grid { counts, bits, entries })
    }

    fn write(mut self, triangles: &[Triangle]) -> Vec<Row> {
        let words = self.counts.element_product() as usize + 1;
        let mut rows = vec![self.counts.extend(self.bits as i32).into(); 1 + words.div_ceil(4)];
        let first = rows.len() as i32;
        for Triangle { corners, normal } in triangles {
            let normal = (normal * ONE).round().as_ivec3();
            rows.extend([0, 1, 2].map(|it| corners[it].extend(normal[it]).to_array()));
        }
        self.entries.iter_mut().for_each(|it| it.1.item = first + 3 * (it.1.item - 1));
        let (cells, mut starts) =
            (Vec::from_iter(self.entries.chunk_by(|a, b| a.0 == b.0)), Vec::new());
        write_cells(&cells, &mut rows, &mut starts);
        starts.resize(words.next_multiple_of(4), rows.len() as i32);
        rows[1..first as usize].copy_from_slice(starts.as_chunks().0);
        rows
    }
}

/// `starts` gets the row of each cell up to the last of these. An empty one has the next one's.
fn write_cells(cells: &[&[(i32, Leaf)]], rows: &mut Vec<Row>, starts: &mut Vec<i32>) {
    let leaves = cells.iter().copied().flatten().map(|it| it.1);
    match cells {
        [] => {}
        [cell] => {
            starts.resize(cell[0].0 as usize + 1, rows.len() as i32);
            Leaf::write_tree(&mut Vec::from_iter(leaves), rows);
        }
        _ => Leaf::around(leaves).write(rows, |rows| {
            cells.chunks(cells.len().div_ceil(4)).for_each(|part| write_cells(part, rows, starts));
        }),
    }
}
