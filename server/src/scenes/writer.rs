//! Takes a scene's commands through its log in a data folder, and keeps that log short.

use std::sync::Arc;
use std::time::Duration;

use sparkcast_protocol::Tick;
use sparkcast_scene::Scene;
use tokio::time::{Instant, timeout};

use super::intake::Batch;
use super::live::{LiveScene, State};
use super::pace::Pace;
use crate::storage::Folder;

/// How often a scene without commands looks at its log: if it is gone or the disk failed, and if not.
const HOUSEKEEPING: Duration = Duration::from_secs(5);
const CALM_HOUSEKEEPING: Duration = Duration::from_secs(20);
/// A log is trimmed when it is as large as its checkpoint, and has at least this many entries.
const FEWEST_TRIMMED: usize = 1000;
const BYTES_PER_ENTRY: usize = 150;
/// A shorter one is trimmed after this long, and so is a checkpoint whose emitters are mostly gone.
const LONGEST_UNTRIMMED: Duration = Duration::from_secs(60);
/// A restart plays the repeats since the checkpoint again, so a scene with any gets one this often.
const LONGEST_REPEATING: Duration = Duration::from_secs(3600);

pub(super) struct Writer {
    live: Arc<LiveScene>,
    folder: Folder,
    /// Held from an append to its apply, and over a checkpoint, so that all happen in one order.
    logged: tokio::sync::Mutex<Logged>,
}

/// What the log holds of a scene.
struct Logged {
    /// Whether it holds anything.
    is_stored: bool,
    entries: usize,
    /// On which the last of them landed.
    tick: Tick,
    checkpoint_bytes: usize,
    checkpoint_emitters: usize,
    /// When trimming was last tried, and whether that failed.
    tried: (Instant, bool),
}

impl Logged {
    fn new(entries: Option<usize>) -> Logged {
        // A recovered checkpoint counts as outdated: its emitters may have expired since.
        let checkpoint_emitters = entries.map_or(0, |_| usize::MAX);
        Logged {
            is_stored: entries.is_some(),
            entries: entries.unwrap_or(0),
            tick: Tick(0),
            checkpoint_bytes: 0,
            checkpoint_emitters,
            tried: (Instant::now(), false),
        }
    }

    fn is_outdated(&self, scene: &Scene) -> bool {
        self.entries > 0
            || scene.remembered_emitters() * 2 < self.checkpoint_emitters
            || self.tried.0.elapsed() >= LONGEST_REPEATING && scene.has_repeats()
    }

    fn is_due(&self, scene: &Scene) -> bool {
        let (since, failed) = (self.tried.0.elapsed(), self.tried.1);
        is_long(self.entries, self.checkpoint_bytes) && (!failed || since >= HOUSEKEEPING)
            || self.is_outdated(scene) && since >= LONGEST_UNTRIMMED
    }
}

pub(super) fn is_long(entries: usize, checkpoint_bytes: usize) -> bool {
    entries >= FEWEST_TRIMMED.max(checkpoint_bytes / BYTES_PER_ENTRY)
}

impl Writer {
    /// A scene that is stored has some number of `entries` after its checkpoint.
    pub fn new(live: Arc<LiveScene>, folder: Folder, entries: Option<usize>) -> Writer {
        Writer { live, folder, logged: Logged::new(entries).into() }
    }

    /// Replaces the log with a checkpoint, if it has anything that the last one lacks.
    pub async fn trim(&self) {
        let logged = &mut *self.logged.lock().await;
        self.commit(logged).await;
        if self.live.read(|scene| logged.is_outdated(scene)) {
            self.checkpoint(logged).await;
        }
    }

    pub async fn run_until_gone(&self) {
        let (Writer { live, folder, .. }, mut period) = (self, HOUSEKEEPING);
        loop {
            let is_quiet = timeout(period, live.wake.commands.notified()).await.is_err();
            let logged = &mut *self.logged.lock().await;
            live.gather_moves(logged.tick).await;
            self.commit(logged).await;
            let is_over = is_quiet && live.lock().is_vacant();
            if is_over && logged.is_stored && folder.compact(&live.name, None).await.is_ok() {
                *logged = Logged::new(None);
            }
            if is_over && !logged.is_stored {
                return;
            } else if live.read(|scene| logged.is_due(scene)) {
                self.checkpoint(logged).await;
            }
            let is_calm = live.lock().scene.exists() && !logged.tried.1;
            period = if is_calm { CALM_HOUSEKEEPING } else { HOUSEKEEPING };
        }
    }

    /// Whether the scene is gone, from the log too.
    pub fn is_gone(&self) -> bool {
        self.logged.try_lock().is_ok_and(|it| !it.is_stored) && self.live.lock().is_vacant()
    }

    async fn commit(&self, logged: &mut Logged) {
        let Some(mut batch) = self.take_waiting(logged) else { return };
        let appended =
            self.folder.append(&self.live.name, std::mem::take(&mut batch.commands)).await;
        let State { scene, intake, pace, .. } = &mut *self.live.lock();
        *pace = Pace::Own { held: None };
        let outcomes = appended.map(|entries| {
            (logged.is_stored, logged.entries) = (true, logged.entries + entries.len());
            self.live.services.metrics.commands.inc_by(batch.asked() as u64);
            let outcomes = entries.into_iter().map(|entry| scene.apply(entry)).collect();
            logged.tick = scene.settled() + 1;
            outcomes
        });
        intake.answer(batch, outcomes);
        self.live.wake.news.notify_one();
    }

    /// The commands to append. Time stands still from here.
    fn take_waiting(&self, logged: &Logged) -> Option<Batch> {
        let State { scene, intake, pace, .. } = &mut *self.live.advance();
        // A restart has to find the leases that an outage has extended.
        let owes_entry = scene.is_excusing();
        if intake.is_empty() && !owes_entry {
            return None;
        }
        let mut batch = intake.take(scene, self.live.services.limits.of_scene(), !logged.is_stored);
        intake.drop_refused(scene, &mut batch);
        if batch.asked() == 0 && !owes_entry {
            return None;
        }
        // The clock is read under the lock, so that no reader has passed this time.
        *pace = Pace::Own { held: Some(self.live.services.clock.now()) };
        Some(batch)
    }

    async fn checkpoint(&self, logged: &mut Logged) {
        let (checkpoint, emitters) =
            self.live.read(|it| (it.checkpoint(), it.remembered_emitters()));
        let written = self.folder.compact(&self.live.name, Some(checkpoint)).await;
        logged.tried = (Instant::now(), written.is_err());
        if let Ok(bytes) = written {
            (logged.entries, logged.checkpoint_bytes, logged.checkpoint_emitters) =
                (0, bytes, emitters);
            self.live.services.metrics.checkpoints.inc();
        }
    }
}
