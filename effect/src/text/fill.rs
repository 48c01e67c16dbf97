//! Fills outlines with rows of runs. A run ends where its row's middle line crosses an outline.

use glam::DVec2;

use super::UNITS;
use super::layout::Edge;
use crate::image::Silhouette;

/// Rows in the size of the font.
const DENSITY: f64 = 64.0;
/// About the most runs. A busier text gets taller rows.
const MAX_RUNS: f64 = 6000.0;

/// The silhouette and its height. That is in the columns' unit, since rows are taller than columns are wide.
pub(super) fn fill(edges: &[Edge]) -> (Silhouette, u32) {
    let points = || edges.as_flattened().iter().copied();
    let (low, high) =
        (points().fold(DVec2::MAX, DVec2::min), points().fold(DVec2::MIN, DVec2::max));
    if high.cmple(low).any() {
        return Default::default();
    }
    let climb: f64 = edges.iter().map(|[from, to]| (to.y - from.y).abs()).sum();
    let rows = ((high.y - low.y) * DENSITY.min(2.0 * MAX_RUNS / climb)).ceil();
    let pitch = (high.y - low.y) / rows;
    let units = |length: f64| (length * UNITS).round() as u32;

    let mut crossings = Vec::new();
    for [from, to] in edges {
        // In rows, from the middle of the first.
        let [start, end] = [from, to].map(|it| (high.y - it.y) / pitch - 0.5);
        for row in start.min(end).ceil() as u32..start.max(end).ceil() as u32 {
            let x = from.x + (to.x - from.x) * (f64::from(row) - start) / (end - start);
            crossings.push((row, units(x - low.x), if end > start { 1 } else { -1 }));
        }
    }
    crossings.sort_unstable();
    let mut runs = Vec::new();
    for row in crossings.chunk_by(|a, b| a.0 == b.0) {
        let (mut winding, mut start) = (0, 0);
        for &(row, column, turn) in row {
            start = if winding == 0 { column } else { start };
            winding += turn;
            runs.extend((winding == 0 && column > start).then_some([row, start, column - start]));
        }
    }
    (Silhouette { columns: units(high.x - low.x), rows: rows as u32, runs }, units(high.y - low.y))
}
