//! Keeps a scene in step with a log that every node of a cluster writes to.

use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use futures_util::{FutureExt, StreamExt};
use sparkcast_protocol::Tick;
use sparkcast_scene::{About, Notice, NoticeKind};
use tokio::sync::{Mutex, Notify};
use tokio::task::JoinHandle;
use tokio::time::{Instant, sleep, timeout};

use super::admission::Batch;
use super::certainty::Certainty;
use super::queue::answer_all;
use super::writer::is_long;
use super::{Frame, Host, State};
use crate::cluster::{Beat, Cluster, Cursor, Next, Outcomes, Record, Restored, Topic};

/// How long a scene is followed after its last use, and one that does not exist.
const LINGER: Duration = Duration::from_secs(15);
const BRIEF_LINGER: Duration = Duration::from_secs(1);
/// The log is read this often without news of an entry: with viewers, and with event streams alone.
const WATCHED_POLL: Duration = Duration::from_millis(500);
const FOLLOWED_POLL: Duration = Duration::from_secs(5);
/// Between two proofs, and after one that failed.
const PROOF_REST: Duration = Duration::from_millis(5);
const FAILURE_REST: Duration = Duration::from_millis(100);
/// Loading a scene takes a request for each entry after its checkpoint, however large that is.
const MAX_ENTRIES: usize = 5000;

#[derive(Default)]
pub(super) struct Replication {
    /// Held from an append until it is read back, so that the writer is the one who applies it.
    cursor: Mutex<Cursor>,
    is_writing: AtomicBool,
    /// Asks for time to pass.
    pub proof_wanted: Notify,
}

impl Replication {
    pub fn is_idle(&self) -> bool {
        !self.is_writing.load(Ordering::SeqCst)
    }
}

/// What this node has added to the log since it last had a checkpoint made.
#[derive(Default)]
struct Written {
    commands: usize,
    entries: usize,
    checkpoint_bytes: usize,
    checkpointing: Option<JoinHandle<io::Result<usize>>>,
}

impl Host {
    /// Brings the scene up to a beat, for someone who is about to use it.
    pub async fn visit(&self, cluster: &Arc<Cluster>, beat: Beat) -> io::Result<()> {
        self.note_use();
        self.catch_up(cluster, (beat, beat.sequence)).await
    }

    /// Whether the scene has been read from the log.
    pub fn is_loaded(&self) -> bool {
        self.state.lock().certainty.as_ref().is_none_or(Certainty::is_loaded)
    }

    pub(super) fn is_unused(&self) -> bool {
        let state = self.present();
        let linger = if state.is_followed || state.scene.exists() { LINGER } else { BRIEF_LINGER };
        self.viewers() + state.joiners.len() == 0
            && state.waiting.is_empty()
            && (!state.is_followed || state.is_vacant())
            && state.certainty.as_ref().is_none_or(|it| it.used.elapsed() >= linger)
    }

    pub(super) async fn follow_until_unused(&self, cluster: &Arc<Cluster>) {
        tokio::select! {
            () = self.write_until_unused(cluster) => {}
            Ok(()) = self.keep_reading(cluster) => {}
            () = self.keep_proving(cluster) => {}
        }
    }

    async fn write_until_unused(&self, cluster: &Arc<Cluster>) {
        let (mut written, mut landed) = (Written::default(), Tick(0));
        loop {
            let is_quiet = timeout(BRIEF_LINGER, self.commands_wait.notified()).await.is_err();
            if is_quiet && self.is_unused() {
                return;
            }
            self.gather_moves(landed).await;
            let owes_entry = self.read(|scene| scene.is_excusing()) && cluster.takes_commands();
            if self.state.lock().waiting.is_empty() && !owes_entry {
                continue;
            }
            self.replication.is_writing.store(true, Ordering::SeqCst);
            let appended = self.append(cluster).await;
            self.replication.is_writing.store(false, Ordering::SeqCst);
            if appended > 0 {
                self.services.metrics.commands.inc_by(appended as u64);
                written.add(appended, cluster, &self.name);
                landed = self.state.lock().scene.settled() + 1;
            }
        }
    }

    /// Answers all that are waiting, and gives how many went into the log.
    async fn append(&self, cluster: &Arc<Cluster>) -> usize {
        let cursor = &mut *self.replication.cursor.lock().await;
        let loaded = match cursor.is_lost(cluster, 0) {
            true => self.load(cluster, cursor, None).await.map(drop),
            false => Ok(()),
        };
        let mut batch = {
            let state = &mut *self.present();
            state.take_batch(self.services.limits.of_scene(), !state.scene.exists())
        };
        let is_asked = !batch.callers.is_empty();
        if is_asked {
            self.note_use();
        }
        let outcomes = async {
            loaded?;
            // Another node may have made room.
            if self.present().foresee(&batch).is_some() {
                let beat = cluster.beat().await?;
                self.read_log(cluster, cursor, (beat, beat.sequence)).await?;
                self.present().sift(&mut batch);
            }
            match is_asked && batch.callers.is_empty() {
                true => Ok(Vec::new()),
                false => self.write(cluster, cursor, &mut batch).await,
            }
        };
        let outcomes = outcomes.await;
        let appended = outcomes.as_ref().map_or(0, |_| batch.callers.len());
        answer_all(batch.callers, outcomes);
        appended
    }

    async fn write(
        &self,
        cluster: &Arc<Cluster>,
        cursor: &mut Cursor,
        batch: &mut Batch,
    ) -> io::Result<Outcomes> {
        let beat = cluster.last_beat();
        let sequence =
            cluster.append_commands(&self.name, std::mem::take(&mut batch.commands)).await?;
        let unconfirmed = || io::Error::other("NATS was too slow to confirm the command");
        let outcomes =
            self.read_log(cluster, cursor, (beat, sequence)).await?.ok_or_else(unconfirmed)?;
        self.state.lock().note_refusals(batch, &outcomes);
        Ok(outcomes)
    }

    /// Reads the entries that other nodes tell of.
    async fn keep_reading(&self, cluster: &Arc<Cluster>) -> io::Result<()> {
        let mut announcements = cluster.announcements(Topic::Scene(&self.name)).await?;
        // One may have come before this began to listen.
        self.replication.proof_wanted.notify_one();
        while let Some((_, mut sequence)) = announcements.next().await {
            while let Some(Some((_, later))) = announcements.next().now_or_never() {
                sequence = sequence.max(later);
            }
            let beat = cluster.last_beat();
            if self.catch_up(cluster, (beat, sequence.max(beat.sequence))).await.is_err() {
                self.replication.proof_wanted.notify_one();
            }
        }
        Err(io::ErrorKind::NotConnected.into())
    }

    /// Lets time pass, by finding that there are no more entries.
    async fn keep_proving(&self, cluster: &Arc<Cluster>) {
        loop {
            let poll = if self.viewers() > 0 { WATCHED_POLL } else { FOLLOWED_POLL };
            let is_wanted = timeout(poll, self.replication.proof_wanted.notified()).await.is_ok();
            if is_wanted || self.present().is_heard {
                let age = if is_wanted { Duration::ZERO } else { poll / 2 };
                let prove = async {
                    let beat = cluster.beat_within(age).await?;
                    self.catch_up(cluster, (beat, beat.sequence)).await
                };
                sleep(if prove.await.is_ok() { PROOF_REST } else { FAILURE_REST }).await;
            }
        }
    }

    pub async fn catch_up(&self, cluster: &Arc<Cluster>, target: (Beat, u64)) -> io::Result<()> {
        self.read_log(cluster, &mut *self.replication.cursor.lock().await, target).await.map(drop)
    }

    /// Gives the outcomes of the entry at the target, if it met one.
    async fn read_log(
        &self,
        cluster: &Arc<Cluster>,
        cursor: &mut Cursor,
        (beat, target): (Beat, u64),
    ) -> io::Result<Option<Outcomes>> {
        let mut met = None;
        loop {
            // The cursor moves only with the scene, so that this can be given up at any wait.
            let mut moved = *cursor;
            let is_in_step =
                match moved.next(cluster, Topic::Scene(&self.name), (beat, target)).await? {
                    Next::Record(record) if record.is_void() => true,
                    // One that cannot be read has its scene set aside as that is loaded.
                    Next::Record(record) => self.apply(cluster, &record).is_some_and(|outcomes| {
                        met = met.take().or((record.sequence == target).then_some(outcomes));
                        true
                    }),
                    Next::Lost => false,
                    Next::End => {
                        *cursor = moved;
                        self.state.lock().certainty.iter_mut().for_each(|it| it.prove(beat.stamp));
                        self.news_waits.notify_one();
                        return Ok(met);
                    }
                };
            match is_in_step {
                true => *cursor = moved,
                false => met = met.or(self.load(cluster, cursor, Some(target)).await?),
            }
        }
    }

    /// Gives nothing if the scene has run past the entry.
    fn apply(&self, cluster: &Cluster, record: &Record) -> Option<Outcomes> {
        let entries = cluster.entries(record).ok()?;
        let State { scene, certainty, is_followed, .. } = &mut *self.state.lock();
        let agrees = entries.first().is_none_or(|entry| !scene.disagrees_with(entry));
        let certainty = certainty.as_mut().filter(|it| agrees && it.fits(record.stamp))?;
        let was_public = scene.settings().public;
        let outcomes = entries.into_iter().map(|entry| certainty.apply(scene, entry)).collect();
        if was_public && !(scene.settings().public && scene.exists()) {
            self.services.recheck.send_replace(());
        }
        if *is_followed {
            certainty.used = Instant::now();
        }
        self.news_waits.notify_one();
        Some(outcomes)
    }

    /// Reads the scene afresh. Whoever has heard of it as it was is told to start over.
    async fn load(
        &self,
        cluster: &Arc<Cluster>,
        cursor: &mut Cursor,
        asked: Option<u64>,
    ) -> io::Result<Option<Outcomes>> {
        let was_loaded = self.is_loaded();
        let is_news = !was_loaded && self.services.journal.follows(&self.name);
        let searched = cluster.last_search().lock().filter(|_| is_news);
        let beat = match searched {
            Some(beat) => beat,
            None if was_loaded => cluster.beat().await?,
            None => cluster.last_beat(),
        };
        let Restored { scene, cursor: loaded, outcomes } =
            cluster.restore_asking(&self.name, beat, asked).await?;
        *cursor = loaded;
        {
            let state = &mut *self.state.lock();
            (state.scene, state.certainty) = (scene, Some(Certainty::at(beat.stamp)));
            state.delayed_frames.clear();
            state.told = state.reporting_after.unwrap_or(state.reported);
            self.frames.send(Frame::default());
        }
        self.checksums.clear();
        *self.recalled.lock().await = Default::default();
        self.audience.alert();
        if self.present().is_followed && (was_loaded || loaded.position() > beat.sequence) {
            let (kind, tick) = (NoticeKind::Missed, Tick::at_micros(beat.stamp));
            self.services
                .journal
                .publish(&self.name, &[Notice { kind, tick, about: About::Scene {} }]);
        }
        if was_loaded {
            tracing::info!(scene = self.name, "a scene was read again from NATS");
            self.services.recheck.send_replace(());
        }
        Ok(outcomes)
    }

    fn note_use(&self) {
        self.state.lock().certainty.iter_mut().for_each(|it| it.used = Instant::now());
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
