//! Finds the particles in a region, a page at a time.

use std::ops::Range;

use rayon::prelude::*;
use sparkcast_protocol::{Layer, Position, Tick, Timeline};

use crate::Sighting;
use crate::life::advance;
use crate::seek::seek;

/// The result of a [`search`].
#[derive(Debug, Default)]
pub struct Found<'a> {
    /// How many there are in all.
    pub count: usize,
    /// Those of the page.
    pub page: Vec<Sighting<'a>>,
}

/// Counts the particles of some layers that are inside a region at a tick, and gives those whose
/// places in the order of [`particles`](crate::particles) are in `page`.
pub fn search<'a>(
    timeline: &'a Timeline,
    tick: Tick,
    is_wanted: impl Fn(&Layer) -> bool,
    is_inside: impl Fn(Position) -> bool + Sync,
    page: Range<usize>,
) -> Found<'a> {
    let mut found = Found::default();
    seek(timeline, tick, is_wanted, |roots| {
        let counts =
            roots.alive(tick, 1).map(|all| all.filter(|it| is_inside(it.0.position)).count());
        // The page's batches are computed again, so that millions need not be kept.
        for (number, count) in counts.collect::<Vec<_>>().into_iter().enumerate() {
            let places = found.count..found.count + count;
            found.count = places.end;
            if places.start.max(page.start) < places.end.min(page.end) {
                let all = advance(roots.source, roots.batch(number, 1), tick);
                let inside = places.zip(all.filter(|it| is_inside(it.0.position)));
                let listed = inside.filter(|(place, _)| page.contains(place));
                found.page.extend(listed.map(|(_, it)| roots.sighting(it, tick)));
            }
        }
    });
    found
}
