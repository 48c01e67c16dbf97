//! Lays a band through particles in order of birth.

use std::ops::Range;

use glam::{Vec2, Vec4};
use sparkcast_protocol::{Texture, Tick};

use super::observe::{Observer, Seen};
use crate::cpu::page::PageState;
use crate::life::Candidate;

/// Where a ribbon passes through a particle.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Edge {
    /// At the top of the texture and at its bottom, from the view's centre.
    pub ends: [[f32; 3]; 2],
    /// How far across the texture it is, from 0 at the left to 1.
    pub u: f32,
    /// As a [sprite's](super::Sprite::color).
    pub color: [f32; 4],
    /// That of the piece from here to the next edge.
    pub frame: u32,
}

/// Adds the strips of one group's pages.
pub(super) fn add(
    observer: &Observer,
    pages: &[&PageState],
    strips: &mut Vec<Range<usize>>,
    edges: &mut Vec<Edge>,
) {
    let (mut knots, mut older) = (Vec::new(), None);
    let mut finish = |knots: &mut Vec<_>| {
        let first = edges.len();
        add_edges(observer, knots, edges);
        strips.extend((edges.len() > first).then_some(first..edges.len()));
        knots.clear();
    };
    let mut first_slot = 0;
    for page in pages {
        for (slot, state) in page.alive() {
            let (number, candidate) = (first_slot + slot, page.runners[slot].candidate);
            let before = older.replace((number, candidate));
            if !before.is_some_and(|it| it.0 + 1 == number && are_joined(observer, it.1, candidate))
            {
                finish(&mut knots);
            }
            let seen = observer.observe(page, slot, state);
            let wanted = seen.age.size(&observer.look).x * seen.scale;
            let width = wanted.max(observer.view.least_size(seen.position));
            let color = observer.color((page, slot), &seen, wanted / width.max(1e-30));
            knots.push(((color, width), seen));
        }
        first_slot += page.used;
    }
    finish(&mut knots);
}

/// Children are joined to their siblings, and other particles unless their emitter jumped between them.
fn are_joined(
    observer: &Observer,
    (older, first): Candidate,
    (younger, second): Candidate,
) -> bool {
    if let Some(link) = observer.source.lineage.links.last() {
        let siblings = link.child.count.high();
        return older == younger && first / siblings == second / siblings;
    }
    let mut between = (older.tick.0 + 1..=younger.tick.0).map(Tick);
    observer.local.is_some()
        || !between.any(|tick| observer.history.position.jumps_at(tick))
            && observer.anchor.is_none_or(|it| it.jumps(older.tick) == it.jumps(younger.tick))
}

fn add_edges(observer: &Observer, knots: &[((Vec4, f32), Seen)], edges: &mut Vec<Edge>) {
    let (look, view) = (&*observer.look, observer.view);
    let born = knots.iter().take_while(|it| it.1.since_due >= 0.0).count();
    if born == 0 || knots.len() < 2 {
        return;
    }
    let way = |from: usize| match knots.get(from..).and_then(|it| it.first_chunk()) {
        Some([(_, from), (_, to)]) => {
            view.on_picture(to.position - from.position, from.position).normalize_or_zero()
        }
        None => Vec2::ZERO,
    };
    for (index, ((color, width), seen)) in knots.iter().enumerate().take(born + 1) {
        let mut middle = seen.position;
        if index == born {
            // The head is between two ticks, and so between two particles.
            let older = &knots[index - 1].1;
            middle =
                older.position.lerp(middle, older.since_due / (older.since_due - seen.since_due));
        }
        let along = (way(index.wrapping_sub(1)) + way(index)).normalize_or_zero();
        let half = view.in_world(along.perp()) * (width / 2.0);
        edges.push(Edge {
            ends: [middle + half, middle - half].map(Into::into),
            u: if matches!(look.texture, Texture::Stored(_)) {
                seen.age.progress.min(1.0)
            } else {
                0.5
            },
            color: (*color).into(),
            frame: look.flipbook.map_or(0, |it| seen.age.frame(it)),
        });
    }
}
