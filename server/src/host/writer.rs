//! Takes a scene's commands through a log that is the server's own, and keeps that log short.

use std::time::Duration;

use sparkcast_protocol::Tick;
use sparkcast_scene::Command;
use tokio::time::{Instant, timeout};

use super::admission::Batch;
use super::queue::{Answer, Pending, answer_all};
use super::{Host, Logs};
use crate::log::Log;

/// How often a scene without commands looks at its log: if it is gone or the disk failed, and if not.
const HOUSEKEEPING: Duration = Duration::from_secs(5);
const CALM_HOUSEKEEPING: Duration = Duration::from_secs(20);
/// A log is trimmed when it is as large as its checkpoint, and has at least this many entries.
const FEWEST_TRIMMED: usize = 1000;
const BYTES_PER_ENTRY: usize = 150;
/// A shorter one is trimmed after this long, and so is a checkpoint whose emitters are mostly gone.
const LONGEST_UNTRIMMED: Duration = Duration::from_secs(60);

/// What the log holds of a scene.
pub(super) struct Logged {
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
    pub fn new(is_stored: bool, entries: usize) -> Logged {
        // A recovered checkpoint counts as outdated: its emitters may have expired since.
        let checkpoint_emitters = if is_stored { usize::MAX } else { 0 };
        Logged {
            is_stored,
            entries,
            tick: Tick(0),
            checkpoint_bytes: 0,
            checkpoint_emitters,
            tried: (Instant::now(), false),
        }
    }

    fn is_outdated(&self, emitters: usize) -> bool {
        self.entries > 0 || emitters * 2 < self.checkpoint_emitters
    }

    fn is_due(&self, emitters: usize) -> bool {
        let (since, failed) = (self.tried.0.elapsed(), self.tried.1);
        is_long(self.entries, self.checkpoint_bytes) && (!failed || since >= HOUSEKEEPING)
            || self.is_outdated(emitters) && since >= LONGEST_UNTRIMMED
    }
}

pub(super) fn is_long(entries: usize, checkpoint_bytes: usize) -> bool {
    entries >= FEWEST_TRIMMED.max(checkpoint_bytes / BYTES_PER_ENTRY)
}

impl Host {
    /// Has commands logged and applied in this order, on one tick, with the others that are waiting.
    pub fn enqueue(&self, commands: impl IntoIterator<Item = Command>) -> Vec<Pending> {
        let waiting = &mut self.state.lock().waiting;
        self.commands_wait.notify_one();
        commands.into_iter().map(|command| waiting.push(command)).collect()
    }

    /// Likewise one. It has its place before the answer is awaited.
    pub fn submit(&self, command: Command) -> impl Future<Output = Answer> + use<> {
        let pending = self.state.lock().waiting.push(command);
        self.commands_wait.notify_one();
        pending.answer()
    }

    /// Replaces the log with a checkpoint, if it has anything that the last one lacks.
    pub async fn trim_log(&self) {
        let Logs::Own(log) = &self.services.logs else { return };
        let logged = &mut *self.logged.lock().await;
        self.commit(&**log, logged).await;
        if logged.is_outdated(self.read(|scene| scene.remembered_emitters())) {
            self.checkpoint(&**log, logged).await;
        }
    }

    /// Returns once the scene is gone, from the log too.
    pub(super) async fn write_until_vacant(&self, log: &dyn Log) {
        let mut period = HOUSEKEEPING;
        loop {
            let is_quiet = timeout(period, self.commands_wait.notified()).await.is_err();
            let logged = &mut *self.logged.lock().await;
            self.gather_moves(logged.tick).await;
            self.commit(log, logged).await;
            let is_over = is_quiet && self.state.lock().is_vacant();
            if is_over && logged.is_stored && log.compact(&self.name, None).await.is_ok() {
                *logged = Logged::new(false, 0);
            }
            if is_over && !logged.is_stored {
                return;
            } else if logged.is_due(self.read(|scene| scene.remembered_emitters())) {
                self.checkpoint(log, logged).await;
            }
            let is_calm = self.state.lock().scene.exists() && !logged.tried.1;
            period = if is_calm { CALM_HOUSEKEEPING } else { HOUSEKEEPING };
        }
    }

    /// Whether the scene is gone, from the log too.
    pub(super) fn is_gone(&self) -> bool {
        self.logged.try_lock().is_ok_and(|logged| !logged.is_stored)
            && self.state.lock().is_vacant()
    }

    async fn commit(&self, log: &dyn Log, logged: &mut Logged) {
        let Some(mut batch) = self.take_waiting(logged) else { return };
        let appended = log.append(&self.name, std::mem::take(&mut batch.commands)).await;
        let mut state = self.state.lock();
        state.held = None;
        let outcomes = appended.map(|entries| {
            (logged.is_stored, logged.entries) = (true, logged.entries + entries.len());
            self.services.metrics.commands.inc_by(batch.callers.len() as u64);
            let outcomes = entries.into_iter().map(|entry| state.scene.apply(entry)).collect();
            logged.tick = state.scene.settled() + 1;
            state.note_refusals(&batch, &outcomes);
            outcomes
        });
        answer_all(batch.callers, outcomes);
        self.news_waits.notify_one();
    }

    /// Holds moves back while they would land on the tick of the last entry, so that a scene's moves
    /// take one entry a tick.
    pub(super) async fn gather_moves(&self, last: Tick) {
        loop {
            let due = match &*self.state.lock() {
                it if it.waiting.has_only_moves() => (last + 1).micros() - it.scene.settings().lead,
                _ => return,
            };
            // After the lead has been lowered, that could be long.
            let left = due.saturating_sub(self.services.clock.now()).min(Tick(1).micros());
            let Ok(left @ 1..) = u64::try_from(left) else { return };
            if timeout(Duration::from_micros(left), self.commands_wait.notified()).await.is_err() {
                return;
            }
        }
    }

    /// The commands to append. Time stands still from here.
    fn take_waiting(&self, logged: &Logged) -> Option<Batch> {
        let mut state = self.present();
        // A restart has to find the leases that an outage has extended.
        let owes_entry = state.scene.is_excusing();
        if state.waiting.is_empty() && !owes_entry {
            return None;
        }
        let mut batch = state.take_batch(self.services.limits.of_scene(), !logged.is_stored);
        state.sift(&mut batch);
        if batch.callers.is_empty() && !owes_entry {
            return None;
        }
        // The clock is read under the lock, so that no reader has passed this time.
        state.held = Some(self.services.clock.now());
        Some(batch)
    }

    async fn checkpoint(&self, log: &dyn Log, logged: &mut Logged) {
        let (checkpoint, emitters) =
            self.read(|scene| (scene.checkpoint(), scene.remembered_emitters()));
        let written = log.compact(&self.name, Some(checkpoint)).await;
        logged.tried = (Instant::now(), written.is_err());
        if let Ok(bytes) = written {
            (logged.entries, logged.checkpoint_bytes, logged.checkpoint_emitters) =
                (0, bytes, emitters);
            self.services.metrics.checkpoints.inc();
        }
    }
}

#[cfg(test)]
mod tests {
    use std::io;
    use std::sync::Arc;

    use futures_util::future::BoxFuture;
    use sparkcast_scene::{Checkpoint, Entry, Settings};
    use tokio::sync::Semaphore;

    use super::*;
    use crate::clock::{Clock, wall};
    use crate::host::Services;

    /// Stamps at once, and finishes only when let through.
    struct SlowLog(Arc<Clock>, Semaphore);

    impl Log for SlowLog {
        fn append(&self, _: &str, commands: Vec<Command>) -> BoxFuture<'_, io::Result<Vec<Entry>>> {
            let stamp = self.0.now();
            Box::pin(async move {
                self.1.acquire().await.map_err(io::Error::other)?.forget();
                Ok(commands.into_iter().map(|command| Entry { stamp, command }).collect())
            })
        }

        fn compact(&self, _: &str, _: Option<Checkpoint>) -> BoxFuture<'_, io::Result<usize>> {
            Box::pin(async { Ok(0) })
        }
    }

    fn slow_host() -> (Arc<Host>, Arc<SlowLog>) {
        let clock = Arc::new(Clock::start_at(wall()));
        let log = Arc::new(SlowLog(clock.clone(), Semaphore::new(0)));
        let metrics = Arc::new(crate::metrics::Metrics::new());
        let services = Services::new(
            clock,
            Logs::Own(log.clone()),
            Default::default(),
            metrics,
            Default::default(),
        )
        .unwrap();
        let host = Arc::new(Host::new("test", Arc::new(services)));
        let running = host.clone();
        tokio::spawn(async move { running.serve_until_vacant().await });
        (host, log)
    }

    #[tokio::test]
    async fn nothing_is_applied_or_settled_past_a_command_until_the_log_has_it() {
        let (host, log) = slow_host();
        let (answer, settled) =
            tokio::join!(host.submit(Command::Open(Settings::default())), async {
                while host.state.lock().held.is_none() {
                    tokio::task::yield_now().await;
                }
                let settled = host.sent().0;
                tokio::time::sleep(Duration::from_millis(100)).await;
                assert_eq!((host.sent().0, host.read(|scene| scene.exists())), (settled, false));
                log.1.add_permits(1);
                settled
            });
        let outcome = answer.unwrap().unwrap();
        assert!(settled < outcome.tick && outcome.is_new && host.read(|scene| scene.exists()));
    }

    #[tokio::test]
    async fn a_command_that_the_log_refuses_changes_nothing_and_time_goes_on() {
        let (host, log) = slow_host();
        log.1.close();
        assert!(host.submit(Command::Open(Settings::default())).await.is_err());
        assert!(host.is_vacant());
        host.settle(host.sent().0 + 2).await;
    }
}
