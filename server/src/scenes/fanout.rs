//! Takes each frame round to a scene's viewers.
//!
//! Waking a task for each viewer would cost nearly as much again as the write itself. So one task
//! writes to many sockets in a row, and a viewer's own task hears of a frame only if its socket is
//! full.

use std::collections::BTreeMap;
use std::sync::{Arc, Weak};

use bytes::Bytes;
use parking_lot::Mutex;
use slab::Slab;
use sparkcast_protocol::{Clearance, Tick};
use tokio::sync::{broadcast, watch};
use tokio::task::coop::unconstrained;
use tokio_util::task::AbortOnDropHandle;

use super::bulletin::Bulletin;

/// How many frames a viewer may fall behind. They are shared, so a slow viewer adds nothing to them.
const BACKLOG: usize = 256;
/// How many viewers one task serves. It keeps a thread for about 10 µs each.
const ROUND_SIZE: usize = 256;

/// A message for the viewers with one clearance. After an empty one, each needs another snapshot.
#[derive(Clone, Default)]
pub(crate) struct Frame {
    pub bytes: Bytes,
    /// With it they have all particles' events up to and including this tick.
    pub reported: Tick,
}

pub(crate) trait Listener: Send + Sync {
    /// Passes on the frames that are waiting for it, without blocking.
    fn take_frames(&self);
}

type Listeners = Arc<Mutex<Slab<Arc<dyn Listener>>>>;

#[derive(Default)]
pub(crate) struct Fanout {
    /// Each is made for its first receiver, since its backlog is most of an idle scene's memory.
    channels: Mutex<BTreeMap<Clearance, broadcast::Sender<Frame>>>,
    rounds: Mutex<Vec<Weak<Round>>>,
    news: watch::Sender<()>,
}

struct Round {
    listeners: Listeners,
    _task: AbortOnDropHandle<()>,
}

/// A listener is served until this is dropped.
pub(crate) struct Membership {
    round: Arc<Round>,
    key: usize,
}

impl Fanout {
    pub fn admit(&self, listener: Arc<dyn Listener>) -> Membership {
        let mut rounds = self.rounds.lock();
        rounds.retain(|round| round.strong_count() > 0);
        // A round that is under way is passed over, and not waited for.
        let has_room =
            |it: &Arc<Round>| it.listeners.try_lock().is_some_and(|it| it.len() < ROUND_SIZE);
        let open = rounds.iter().rev().filter_map(Weak::upgrade).find(has_room);
        let round = open.unwrap_or_else(|| {
            let round = Arc::new(Round::start(self.news.subscribe()));
            rounds.push(Arc::downgrade(&round));
            round
        });
        let key = round.listeners.lock().insert(listener);
        Membership { round, key }
    }

    pub fn count(&self) -> usize {
        self.channels.lock().values().map(broadcast::Sender::receiver_count).sum()
    }

    pub(super) fn subscribe(&self, clearance: &Clearance) -> broadcast::Receiver<Frame> {
        let mut channels = self.channels.lock();
        channels
            .entry(clearance.clone())
            .or_insert_with(|| broadcast::Sender::new(BACKLOG))
            .subscribe()
    }

    /// Drops the channels that nobody reads any more.
    pub(super) fn tidy(&self) {
        self.channels.lock().retain(|_, it| it.receiver_count() > 0);
    }

    pub(super) fn send(&self, mut bulletin: Bulletin) {
        let reported = bulletin.reported;
        self.channels.lock().retain(|clearance, channel| {
            let send = |bytes| channel.send(Frame { bytes, reported }).is_ok();
            channel.receiver_count() > 0 && bulletin.bytes_for(clearance).is_none_or(send)
        });
        self.news.send_replace(());
    }
}

impl Round {
    fn start(mut news: watch::Receiver<()>) -> Round {
        let listeners = Listeners::default();
        let served = listeners.clone();
        // Tokio's budget would otherwise make sockets look full part of the way round.
        let task = tokio::spawn(unconstrained(async move {
            while news.changed().await.is_ok() {
                served.lock().iter().for_each(|(_, listener)| listener.take_frames());
                tokio::task::yield_now().await;
            }
        }));
        Round { listeners, _task: AbortOnDropHandle::new(task) }
    }
}

impl Drop for Membership {
    fn drop(&mut self) {
        self.round.listeners.lock().remove(self.key);
    }
}
