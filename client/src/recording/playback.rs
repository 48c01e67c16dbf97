//! Brings a replica to any tick of a recording.

use sparkcast_protocol::{Event, Stage, TICKS_PER_SECOND, Tick};

use super::Recording;
use super::reader::Keyframe;
use crate::Replica;
use crate::replica::supply_from;

/// How far one replica has been brought in one recording.
#[derive(Default)]
pub struct Playback(Option<Place>);

struct Place {
    tick: Tick,
    /// The line of the snapshot that it follows from, and the next to apply.
    snapshot: usize,
    next: usize,
    stage: Stage,
    /// Events that drop what `tick` still depends on.
    postponed: Vec<Event>,
}

impl Playback {
    /// Hands the replica what it needs for a tick. A step forward costs only its own events.
    pub fn seek(&mut self, recording: &Recording, replica: &mut impl Replica, tick: Tick) {
        let Recording { lines, keyframes, .. } = recording;
        let needed = lines.partition_point(|it| it.0 < tick).min(lines.len() - 1);
        // A snapshot after a break in the link may not reach back to the tick.
        let reaches = |it: &Keyframe| it.line <= needed && it.timeline.earliest() <= tick;
        let index = keyframes.iter().rposition(reaches).unwrap_or(0);
        let Keyframe { line, timeline, snapshot } = &keyframes[index];
        let replaced = keyframes[index..].iter().find(|it| it.snapshot != *snapshot);
        let end = replaced.map_or(needed + 1, |it| it.line.min(needed + 1));

        let leads_there = |it: &Place| {
            it.snapshot == *snapshot
                && it.tick <= tick
                && (it.next >= *line || tick - it.tick <= TICKS_PER_SECOND)
        };
        let place = self.0.take().filter(leads_there).unwrap_or_else(|| {
            replica.load(timeline.clone());
            Place {
                tick,
                snapshot: *snapshot,
                next: *line,
                stage: timeline.stage(),
                postponed: Vec::new(),
            }
        });
        let Place { stage, postponed, next, .. } = place;
        let staged = Some(recording.stage_at(tick)).filter(|it| *it != stage);
        let due = lines[next..end.max(next)].iter().flat_map(|it| it.1.iter().cloned());
        let mut later = Vec::new();
        for event in
            postponed.into_iter().chain(due).chain(staged.map(|stage| Event::Staged { stage }))
        {
            match event {
                Event::Forgotten { tick: gone, .. } | Event::Outlived { tick: gone, .. }
                    if gone > tick =>
                {
                    later.push(event)
                }
                event => _ = replica.apply(event),
            }
        }
        supply_from(&recording.colliders, replica);
        self.0 = Some(Place {
            tick,
            snapshot: *snapshot,
            next: end.max(next),
            stage: staged.unwrap_or(stage),
            postponed: later,
        });
    }
}
