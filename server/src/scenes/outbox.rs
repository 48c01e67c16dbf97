//! Decides what a scene's viewers are sent and in which order, and knows how far they have got.

use std::cell::LazyCell;
use std::collections::VecDeque;

use sparkcast_protocol::{ServerMessage, Snapshot, Tick};
use sparkcast_scene::Scene;
use tokio::sync::{broadcast, oneshot};

use super::audience::{Audience, Frame, PIECE_BYTES, encode, encode_gzip, encode_text, to_json};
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
    delayed: VecDeque<(Tick, Frame)>,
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
    viewers: Vec<(Joiner, broadcast::Receiver<Frame>)>,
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
    pub fn send_after(&mut self, tick: Tick, frame: Frame) {
        self.delayed.push_back((tick, frame));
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
    pub fn start_over(&mut self, computed: &Computed, audience: &Audience) {
        self.delayed.clear();
        self.reported = computed.through;
        audience.send(Frame::default());
    }

    /// Sends what is waiting: a frame at most once a tick. Gives the time at which to call again.
    pub fn flush(
        &mut self,
        scene: &mut Scene,
        (time, settled): (i64, Tick),
        audience: &Audience,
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
            let (events, reported) = (scene.take_events(), self.reported);
            (self.flushed, self.sent) = (tick, settled);
            if !events.is_empty() && audience.count() > 0 {
                audience.send(Frame { bytes: encode(&ServerMessage::Frame { events }), reported });
            }
            if can_join {
                let snapshot =
                    Snapshot { time, settled, reported, timeline: scene.timeline().clone() };
                let viewers = self.joiners.drain(..).map(|it| (it, audience.subscribe())).collect();
                (joining, self.rested) = (Some(Joining { snapshot, viewers }), i64::MAX);
            }
        }
        while let Some((_, frame)) = self.delayed.pop_front_if(|it| it.0 <= self.sent) {
            self.reported = self.reported.max(frame.reported);
            audience.send(frame);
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
        let (began, reported) = (clock.now(), self.snapshot.reported);
        let text = to_json(&ServerMessage::Snapshot(self.snapshot));
        let (plain, packed) =
            (LazyCell::new(|| encode_text(&text)), LazyCell::new(|| encode_gzip(&text)));
        for (Joiner { reply, takes_gzip }, frames) in self.viewers {
            let bytes = if takes_gzip && text.len() > PIECE_BYTES { &*packed } else { &*plain };
            _ = reply
                .send(Subscription { snapshot: Frame { bytes: bytes.clone(), reported }, frames });
        }
        let finished = clock.now();
        finished + ((finished - began) * SNAPSHOT_REST).min(LONGEST_SNAPSHOT_REST)
    }
}
