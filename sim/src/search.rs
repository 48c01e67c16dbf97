//! Finds the particles in a region, a page at a time.

use std::ops::Range;

use rayon::prelude::*;
use sparkcast_protocol::{Layer, Position, Tick, Timeline};

use crate::Sighting;
use crate::groups::each_group;
use crate::life::advance;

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
    each_group(timeline, tick, is_wanted, |group| {
        let counts =
            group.alive(tick, 1).map(|all| all.filter(|it| is_inside(it.0.position)).count());
        // The page's batches are computed again, so that millions need not be kept.
        for (number, count) in counts.collect::<Vec<_>>().into_iter().enumerate() {
            let places = found.count..found.count + count;
            found.count = places.end;
            if places.start.max(page.start) < places.end.min(page.end) {
                let all = advance(group.source, group.batch(number, 1), tick);
                let inside = places.zip(all.filter(|it| is_inside(it.0.position)));
                let listed = inside.filter(|(place, _)| page.contains(place));
                found.page.extend(listed.map(|(_, it)| group.sighting(it, tick)));
            }
        }
    });
    found
}
