//! Keeps a scene in step with a log that every node of a cluster writes to.

use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use futures_util::{FutureExt, StreamExt};
use sparkcast_protocol::Tick;
use sparkcast_scene::{About, Notice, NoticeKind};
use tokio::sync::Mutex;
use tokio::task::JoinHandle;
use tokio::time::{Instant, sleep, timeout};

use super::intake::Batch;
use super::live::{LiveScene, State};
use super::pace::{Certainty, Pace};
use super::writer::is_long;
use crate::storage::{Beat, Cluster, Cursor, Next, Outcomes, Record, Topic};

/// How long a scene is followed after its last use, and one that does not exist.
const LINGER: Duration = Duration::from_secs(15);
const BRIEF_LINGER: Duration = Duration::from_secs(1);
/// The log is read this often without news of an entry: with viewers, and with event streams alone.
const WATCHED_POLL: Duration = Duration::from_millis(500);
const FOLLOWED_POLL: Duration = Duration::from_secs(5);
/// The pause between two reads that let time pass, and after one that failed.
const PROOF_REST: Duration = Duration::from_millis(5);
const FAILURE_REST: Duration = Duration::from_millis(100);
/// Loading a scene takes a request for each entry after its checkpoint, however large that is.
const MAX_ENTRIES: usize = 5000;

pub(super) struct Replicator {
    live: Arc<LiveScene>,
    cluster: Arc<Cluster>,
    /// Held from an append until it is read back, so that the writer is the one who applies it.
    cursor: Mutex<Cursor>,
    is_writing: AtomicBool,
    last_used: parking_lot::Mutex<Instant>,
}

/// What this node has added to the log since it last had a checkpoint made.
#[derive(Default)]
struct Written {
    commands: usize,
    entries: usize,
    checkpoint_bytes: usize,
    checkpointing: Option<JoinHandle<io::Result<usize>>>,
}

impl Replicator {
    pub fn new(live: Arc<LiveScene>, cluster: Arc<Cluster>) -> Replicator {
        let (cursor, is_writing) = Default::default();
        Replicator { live, cluster, cursor, is_writing, last_used: Instant::now().into() }
    }

    pub fn is_writing(&self) -> bool {
        self.is_writing.load(Ordering::SeqCst)
    }

    pub fn note_use(&self) {
        *self.last_used.lock() = Instant::now();
    }

    pub fn is_unused(&self) -> bool {
        let state = self.live.advance();
        let is_followed = state.interest.is_followed;
        let linger = if is_followed || state.scene.exists() { LINGER } else { BRIEF_LINGER };
        self.live.fanout.count() == 0
            && !state.outbox.has_joiners()
            && state.intake.is_empty()
            && (!is_followed || state.is_vacant())
            && !state.scene.has_alerts()
            && self.last_used.lock().elapsed() >= linger
    }

    pub async fn run_until_unused(&self) {
        tokio::select! {
            () = self.write_until_unused() => {}
            Ok(()) = self.keep_reading() => {}
            () = self.keep_proving() => {}
        }
    }

    async fn write_until_unused(&self) {
        let Replicator { live, cluster, .. } = self;
        let (mut written, mut landed) = (Written::default(), Tick(0));
        loop {
            let is_quiet = timeout(BRIEF_LINGER, live.wake.commands.notified()).await.is_err();
            if is_quiet && self.is_unused() {
                return;
            }
            live.gather_moves(landed).await;
            let owes_entry = live.read(|scene| scene.is_excusing()) && cluster.takes_commands();
            if live.lock().intake.is_empty() && !owes_entry {
                continue;
            }
            self.is_writing.store(true, Ordering::SeqCst);
            let appended = self.append().await;
            self.is_writing.store(false, Ordering::SeqCst);
            if appended > 0 {
                live.services.metrics.commands.inc_by(appended as u64);
                written.add(appended, cluster, &live.name);
                landed = live.lock().scene.settled() + 1;
            }
        }
    }

    /// Answers all that are waiting, and gives how many went into the log.
    async fn append(&self) -> usize {
        let cursor = &mut *self.cursor.lock().await;
        let loaded = match cursor.is_lost(&self.cluster, 0) {
            true => self.load(cursor, None).await.map(drop),
            false => Ok(()),
        };
        let mut batch = {
            let State { scene, intake, .. } = &mut *self.live.advance();
            intake.take(scene, self.live.services.limits.of_scene(), !scene.exists())
        };
        if batch.asked() > 0 {
            self.note_use();
        }
        let outcomes = match loaded {
            Ok(()) => self.write(cursor, &mut batch).await,
            Err(error) => Err(error),
        };
        let appended = outcomes.as_ref().map_or(0, |_| batch.asked());
        self.live.lock().intake.answer(batch, outcomes);
        appended
    }

    async fn write(&self, cursor: &mut Cursor, batch: &mut Batch) -> io::Result<Outcomes> {
        let (Replicator { live, cluster, .. }, asked) = (self, batch.asked());
        let has_refusals = |it: &State| it.intake.refusals_in(&it.scene, batch).is_some();
        // Another node may have made room.
        if has_refusals(&live.advance()) {
            let beat = cluster.beat().await?;
            self.read_log(cursor, (beat, beat.sequence)).await?;
            let State { scene, intake, .. } = &mut *live.advance();
            intake.drop_refused(scene, batch);
        }
        if asked > 0 && batch.asked() == 0 {
            return Ok(Vec::new());
        }
        let (beat, commands) = (cluster.last_beat(), std::mem::take(&mut batch.commands));
        let sequence = cluster.append_commands(&live.name, commands).await?;
        let unconfirmed = || io::Error::other("NATS was too slow to confirm the command");
        self.read_log(cursor, (beat, sequence)).await?.ok_or_else(unconfirmed)
    }

    /// Reads the entries that other nodes tell of.
    async fn keep_reading(&self) -> io::Result<()> {
        let mut announcements = self.cluster.announcements(Topic::Scene(&self.live.name)).await?;
        // One may have come before this began to listen.
        self.live.wake.proof.notify_one();
        while let Some((_, mut sequence)) = announcements.next().await {
            while let Some(Some((_, later))) = announcements.next().now_or_never() {
                sequence = sequence.max(later);
            }
            if self.catch_up(self.cluster.last_beat(), sequence).await.is_err() {
                self.live.wake.proof.notify_one();
            }
        }
        Err(io::ErrorKind::NotConnected.into())
    }

    /// Lets time pass, by finding that there are no more entries.
    async fn keep_proving(&self) {
        loop {
            let poll = if self.live.fanout.count() > 0 { WATCHED_POLL } else { FOLLOWED_POLL };
            let is_wanted = timeout(poll, self.live.wake.proof.notified()).await.is_ok();
            if is_wanted || self.live.advance().interest.is_heard {
                let age = if is_wanted { Duration::ZERO } else { poll / 2 };
                let prove = async { self.catch_up(self.cluster.beat_within(age).await?, 0).await };
                sleep(if prove.await.is_ok() { PROOF_REST } else { FAILURE_REST }).await;
            }
        }
    }

    /// Reads the log up to a beat, or up to a sequence number if that is later.
    pub async fn catch_up(&self, beat: Beat, sequence: u64) -> io::Result<()> {
        let cursor = &mut *self.cursor.lock().await;
        self.read_log(cursor, (beat, sequence.max(beat.sequence))).await.map(drop)
    }

    /// Gives the outcomes of the entry at the target, if it met one.
    async fn read_log(
        &self,
        cursor: &mut Cursor,
        (beat, target): (Beat, u64),
    ) -> io::Result<Option<Outcomes>> {
        let (topic, mut met) = (Topic::Scene(&self.live.name), None);
        loop {
            // The cursor moves only with the scene, so that this can be given up at any wait.
            let mut moved = *cursor;
            let is_in_step = match moved.next(&self.cluster, topic, (beat, target)).await? {
                Next::Record(record) if record.is_void() => true,
                // One that cannot be read has its scene set aside as that is loaded.
                Next::Record(record) => self.apply(&record).is_some_and(|outcomes| {
                    met = met.take().or((record.sequence == target).then_some(outcomes));
                    true
                }),
                Next::Lost => false,
                Next::End => {
                    *cursor = moved;
                    if let Pace::Shared(certainty) = &mut self.live.lock().pace {
                        certainty.prove(beat.stamp);
                    }
                    self.live.wake.news.notify_one();
                    return Ok(met);
                }
            };
            match is_in_step {
                true => *cursor = moved,
                false => met = met.or(self.load(cursor, Some(target)).await?),
            }
        }
    }

    /// Gives nothing if the scene has run past the entry.
    fn apply(&self, record: &Record) -> Option<Outcomes> {
        let entries = self.cluster.entries(record).ok()?;
        let State { scene, pace, interest, .. } = &mut *self.live.lock();
        let Pace::Shared(certainty) = pace else { return None };
        let disagrees = entries.first().is_some_and(|entry| scene.disagrees_with(entry));
        if disagrees || !certainty.fits(record.stamp) {
            return None;
        }
        let was_public = scene.settings().public;
        let outcomes = entries.into_iter().map(|entry| certainty.apply(scene, entry)).collect();
        if was_public && !(scene.settings().public && scene.exists()) {
            self.live.services.recheck.send_replace(());
        }
        if interest.is_followed {
            self.note_use();
        }
        self.live.wake.news.notify_one();
        Some(outcomes)
    }

    /// Reads the scene afresh. Whoever has heard of it as it was is told to start over.
    async fn load(&self, cursor: &mut Cursor, asked: Option<u64>) -> io::Result<Option<Outcomes>> {
        let Replicator { live, cluster, .. } = self;
        let (was_loaded, journal) = (live.is_loaded(), &live.services.journal);
        let is_news = !was_loaded && journal.follows(&live.name);
        let searched = cluster.last_search().lock().filter(|_| is_news);
        let beat = match searched {
            Some(beat) => beat,
            None if was_loaded => cluster.beat().await?,
            None => cluster.last_beat(),
        };
        let restored = cluster.restore_asking(&live.name, beat, asked).await?;
        *cursor = restored.cursor;
        self.note_use();
        {
            let State { scene, pace, loads, outbox, computed, .. } = &mut *live.lock();
            (*scene, *pace) = (restored.scene, Pace::Shared(Certainty::at(beat.stamp)));
            *loads += 1;
            outbox.start_over(computed, &live.fanout);
        }
        if live.advance().interest.is_followed && (was_loaded || cursor.position() > beat.sequence)
        {
            let (kind, tick) = (NoticeKind::Missed, Tick::at_micros(beat.stamp));
            journal.publish(&live.name, &[Notice::open(kind, tick, About::Scene {})]);
        }
        if was_loaded {
            tracing::info!(scene = live.name, "a scene was read again from NATS");
            live.services.recheck.send_replace(());
        }
        Ok(restored.outcomes)
    }
}

impl Written {
    /// Has a checkpoint made in the background when one is due, so that a busy scene loads quickly.
    fn add(&mut self, commands: usize, cluster: &Arc<Cluster>, scene: &str) {
        (self.commands, self.entries) = (self.commands + commands, self.entries + 1);
        if let Some(task) = self.checkpointing.take_if(|task| task.is_finished())
            && let Some(Ok(Ok(bytes))) = tokio::task::unconstrained(task).now_or_never()
        {
            self.checkpoint_bytes = bytes;
        }
        let is_due = self.entries >= MAX_ENTRIES || is_long(self.commands, self.checkpoint_bytes);
        if is_due && self.checkpointing.is_none() {
            let (cluster, scene) = (cluster.clone(), scene.to_owned());
            let checkpoint = async move { cluster.checkpoint_scene(&scene).await };
            (self.commands, self.entries, self.checkpointing) =
                (0, 0, Some(tokio::spawn(checkpoint)));
        }
    }
}
