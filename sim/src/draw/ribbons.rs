//! Lays a band through particles in order of birth.

use std::ops::Range;

use glam::{Vec3A, Vec4};
use sparkcast_protocol::{Band, Tick};

use super::observe::{Observer, Seen};
use crate::cpu::page::PageState;
use crate::life::Candidate;
use crate::look::TICK;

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
    /// How long its textures have scrolled.
    pub seconds: f32,
    /// The share of its life that has passed, or how far along its beam it is.
    pub progress: f32,
    /// The dissolve's amount.
    pub dissolved: f32,
}

/// A texture scrolls by the emitter's clock, which starts again after this many ticks to stay precise.
const SCROLL_TICKS: u32 = 6000;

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
            let is_span = matches!(observer.look.band, Some(Band::Span(_)));
            let width =
                wanted.max(if is_span { 0.0 } else { observer.view.least_size(seen.position) });
            let color = observer.color((page, slot), &seen, wanted / width.max(1e-30));
            knots.push(((color, width), seen));
        }
        first_slot += page.used;
    }
    finish(&mut knots);
}

/// Children are joined to their siblings, and other particles unless their emitter jumped between
/// them. A beam ends at its target.
fn are_joined(
    observer: &Observer,
    (older, first): Candidate,
    (younger, second): Candidate,
) -> bool {
    if let Some(link) = observer.source.lineage.links.last() {
        let siblings = link.child.count.high();
        return older == younger && first / siblings == second / siblings;
    }
    if observer
        .source
        .way_along(older)
        .zip(observer.source.way_along(younger))
        .is_some_and(|it| it.0 >= it.1)
    {
        return false;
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
    let way = |from: usize| match (knots.get(from..).and_then(|it| it.first_chunk()), look.band) {
        (Some([(_, from), (_, to)]), Some(_)) => (to.position - from.position).normalize_or_zero(),
        (Some([(_, from), (_, to)]), None) => view.in_world(
            view.on_picture(to.position - from.position, from.position).normalize_or_zero(),
        ),
        (None, _) => Vec3A::ZERO,
    };
    let clock = (observer.present - observer.source.epoch) as u32 % SCROLL_TICKS;
    for (index, ((color, width), seen)) in knots.iter().enumerate().take(born + 1) {
        let mut middle = seen.position;
        if index == born {
            // The head is between two ticks, and so between two particles.
            let older = &knots[index - 1].1;
            middle =
                older.position.lerp(middle, older.since_due / (older.since_due - seen.since_due));
        }
        let (along, turn) =
            (way(index.wrapping_sub(1)) + way(index), seen.turn.unwrap_or_default());
        let about = |half: Vec3A| [1.0, -1.0].map(|it| half.normalize_or_zero() * it * width / 2.0);
        let ends = match look.band {
            None => about(view.in_world(view.axes.transpose_mul_vec3a(along).truncate().perp())),
            Some(Band::Plane(normal)) => about((turn * Vec3A::from(normal)).cross(along)),
            Some(Band::Span(ends)) => {
                let [hilt, tip] = ends.map(|it| turn * Vec3A::from(it));
                [tip * seen.scale, tip * seen.scale - (tip - hilt) * width]
            }
        };
        let progress = if observer.is_beam { seen.along } else { seen.age.progress.min(1.0) };
        edges.push(Edge {
            ends: ends.map(|it| (middle + it).into()),
            u: if look.texture.hash().is_some() || look.has_surface() { progress } else { 0.5 },
            seconds: (clock as f32 - view.behind) * TICK,
            progress,
            dissolved: seen.age.dissolved(look),
            color: (*color).into(),
            frame: look.flipbook.map_or(0, |it| seen.age.frame(it)),
        });
    }
}
