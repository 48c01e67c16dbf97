//! Decides what a scene's viewers are sent and in which order, and knows how far they have got.

use std::collections::VecDeque;

use bytes::Bytes;
use sparkcast_protocol::{Clearance, ServerMessage, Snapshot, Tick};
use sparkcast_scene::Scene;
use tokio::sync::{broadcast, oneshot};

use super::bulletin::{Bulletin, Versions};
use super::encoding::{PIECE_BYTES, encode_gzip, encode_text, to_json};
use super::fanout::{Fanout, Frame};
use crate::base::Clock;

/// The next snapshot waits this many times as long as the last took to encode, so that viewers
/// who keep joining a large scene cannot keep a core busy.
const SNAPSHOT_REST: i64 = 4;
const LONGEST_SNAPSHOT_REST: i64 = 5_000_000;

#[derive(Default)]
pub(super) struct Outbox {
    /// The tick in which the last frame or snapshot was sent.
    flushed: Tick,
    /// Every event up to and including this tick has been sent.
    sent: Tick,
    /// Likewise every particle's event.
    reported: Tick,
    /// Messages that wait until the events up to their ticks have been sent.
    delayed: VecDeque<(Tick, Bulletin)>,
    joiners: Vec<Joiner>,
    /// When the next snapshot may be made.
    rested: i64,
}

/// How far particles' events have been computed.
#[derive(Default)]
pub(super) struct Computed {
    /// Those up to and including this tick are ready to be sent, or are not wanted.
    pub through: Tick,
    /// Whether later ones are being computed.
    pub is_under_way: bool,
}

/// A viewer that waits for a snapshot.
pub(super) struct Joiner {
    pub reply: oneshot::Sender<Subscription>,
    pub takes_gzip: bool,
    pub clearance: Clearance,
}

/// A snapshot, and the frames that follow it.
pub(crate) struct Subscription {
    pub snapshot: Frame,
    pub frames: broadcast::Receiver<Frame>,
}

/// A snapshot that is yet to be encoded. Its viewers already hold their places among the frames, so
/// the scene can go on meanwhile.
pub(super) struct Joining {
    snapshot: Snapshot,
    viewers: Vec<(broadcast::Receiver<Frame>, Joiner)>,
}

impl Outbox {
    /// The last tick whose events have all been put into frames, and the last whose particles' events have.
    pub fn sent(&self) -> (Tick, Tick) {
        (self.sent, self.reported)
    }

    pub fn has_joiners(&self) -> bool {
        !self.joiners.is_empty()
    }

    pub fn has_delayed(&self) -> bool {
        !self.delayed.is_empty()
    }

    pub fn join(&mut self, joiner: Joiner) {
        self.joiners.push(joiner);
    }

    /// Sends a message after the events up to a settled tick.
    pub fn send_after(&mut self, tick: Tick, bulletin: Bulletin) {
        self.delayed.push_back((tick, bulletin));
    }

    /// Counts the ticks that have nothing to send as sent.
    pub fn skip_silence(&mut self, scene: &Scene, settled: Tick, computed: &Computed) {
        if !computed.is_under_way && self.delayed.is_empty() {
            self.reported = computed.through;
        }
        if !scene.has_events() {
            self.sent = settled;
        }
    }

    /// For a scene that has been replaced. Each viewer needs another snapshot.
    pub fn start_over(&mut self, computed: &Computed, fanout: &Fanout) {
        self.delayed.clear();
        self.reported = computed.through;
        fanout.send(Bulletin::open(Bytes::new(), Tick::default()));
    }

    /// Sends what is waiting: a frame at most once a tick. Gives the time at which to call again.
    pub fn flush(
        &mut self,
        scene: &mut Scene,
        (time, settled): (i64, Tick),
        fanout: &Fanout,
    ) -> (i64, Option<Joining>) {
        let (tick, mut due, mut joining) = (Tick::at_micros(time), i64::MAX, None);
        self.joiners.retain(|joiner| !joiner.reply.is_closed());
        let can_join = self.has_joiners() && time >= self.rested;
        if self.has_joiners() && !can_join {
            due = self.rested;
        }
        let has_news = scene.has_events() || can_join;
        if has_news && tick == self.flushed {
            due = due.min((tick + 1).micros());
        } else if has_news {
            let (events, reported) = (scene.take_addressed_events(), self.reported);
            (self.flushed, self.sent) = (tick, settled);
            if !events.is_empty() && fanout.count() > 0 {
                fanout
                    .send(Bulletin::of(events, reported, |events| ServerMessage::Frame { events }));
            }
            if can_join {
                let snapshot =
                    Snapshot { time, settled, reported, timeline: scene.timeline().clone() };
                fanout.tidy();
                let viewers = self
                    .joiners
                    .drain(..)
                    .map(|it| (fanout.subscribe(&it.clearance), it))
                    .collect();
                (joining, self.rested) = (Some(Joining { snapshot, viewers }), i64::MAX);
            }
        }
        while let Some((_, bulletin)) = self.delayed.pop_front_if(|it| it.0 <= self.sent) {
            self.reported = self.reported.max(bulletin.reported);
            fanout.send(bulletin);
        }
        (due, joining)
    }

    /// Lets the next snapshot be made, after the time that [`Joining::finish`] gave.
    pub fn rest_until(&mut self, time: i64) {
        self.rested = time;
    }
}

impl Joining {
    /// Encodes the snapshot and hands it out. Gives the time at which the next may be made.
    pub fn finish(self, clock: &Clock) -> i64 {
        let (began, Snapshot { time, settled, reported, timeline }) = (clock.now(), self.snapshot);
        let mut versions = Versions::among(timeline.audiences());
        for (frames, Joiner { reply, takes_gzip, clearance }) in self.viewers {
            let (text, plain, packed) = versions.get(&clearance, || {
                let timeline = timeline.seen_with(&clearance);
                (
                    to_json(&ServerMessage::Snapshot(Snapshot {
                        time,
                        settled,
                        reported,
                        timeline,
                    })),
                    None,
                    None,
                )
            });
            let bytes = match takes_gzip && text.len() > PIECE_BYTES {
                true => packed.get_or_insert_with(|| encode_gzip(text)),
                false => plain.get_or_insert_with(|| encode_text(text)),
            };
            _ = reply
                .send(Subscription { snapshot: Frame { bytes: bytes.clone(), reported }, frames });
        }
        let finished = clock.now();
        finished + ((finished - began) * SNAPSHOT_REST).min(LONGEST_SNAPSHOT_REST)
    }
}
