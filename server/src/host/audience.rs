//! Takes each frame round to a scene's viewers.
//!
//! Waking a task for each viewer would cost nearly as much again as the write itself. So one task
//! writes to many sockets in a row, and a viewer's own task hears of a frame only if its socket is
//! full.

use std::sync::{Arc, Weak};

use parking_lot::Mutex;
use slab::Slab;
use tokio::sync::watch;
use tokio::task::coop::unconstrained;
use tokio_util::task::AbortOnDropHandle;

/// How many viewers one task serves. It keeps a thread for about 10 µs each.
const ROUND_SIZE: usize = 256;

pub(crate) trait Listener: Send + Sync {
    /// Passes on the frames that are waiting for it, without blocking.
    fn take_frames(&self);
}

type Listeners = Arc<Mutex<Slab<Arc<dyn Listener>>>>;

#[derive(Default)]
pub(crate) struct Audience {
    rounds: Mutex<Vec<Weak<Round>>>,
    news: watch::Sender<()>,
}

struct Round {
    listeners: Listeners,
    _courier: AbortOnDropHandle<()>,
}

/// A listener is served until this is dropped.
pub(crate) struct Membership {
    round: Arc<Round>,
    key: usize,
}

impl Audience {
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

    /// Tells every listener that a frame is waiting.
    pub fn alert(&self) {
        self.news.send_replace(());
    }
}

impl Round {
    fn start(mut news: watch::Receiver<()>) -> Round {
        let listeners = Listeners::default();
        let served = listeners.clone();
        // Tokio's budget would otherwise make sockets look full part of the way round.
        let courier = tokio::spawn(unconstrained(async move {
            while news.changed().await.is_ok() {
                served.lock().iter().for_each(|(_, listener)| listener.take_frames());
                tokio::task::yield_now().await;
            }
        }));
        Round { listeners, _courier: AbortOnDropHandle::new(courier) }
    }
}

impl Drop for Membership {
    fn drop(&mut self) {
        self.round.listeners.lock().remove(self.key);
    }
}
