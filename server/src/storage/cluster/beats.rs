//! Beats: empty messages that a node writes to the log and reads back.
//!
//! All that was acknowledged anywhere before a beat began lies before it, and all that is yet to
//! come will be stamped later. So whoever has read a scene's entries up to a beat has the scene as
//! it was at the beat's stamp. Beats also give the node its time, and tell it when NATS is away.

use std::io;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use backon::Retryable;
use bytes::Bytes;
use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;
use parking_lot::Mutex;
use tokio::sync::{Notify, watch};
use tokio::time::{sleep, timeout};

use super::connection::{ELECTION_PATIENCE, pauses};
use super::stream::{Label, Stream, failure};
use super::{Cluster, room};
use crate::base::{Clock, Reading};

pub(super) const BEAT: &str = "beat";
/// The longest pause between two beats.
pub(super) const RESTING: Duration = Duration::from_secs(1);
/// While none is answered, another is sent this often.
const RETRY: Duration = Duration::from_millis(250);
/// They are counted and not timed, so that a pause of this process is not taken for one of NATS.
const RETRIES_UNTIL_SLOW: u32 = 2;
const RETRIES_UNTIL_AWAY: u32 = 12;
/// The clock starts from the quickest of so many beats.
const FIRST_BEATS: usize = 5;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Beat {
    pub sequence: u64,
    pub stamp: i64,
    began: Instant,
}

#[derive(Clone, Copy, PartialEq)]
enum Health {
    Good,
    Slow,
    Away,
}

pub(super) struct Beats {
    last: watch::Sender<Beat>,
    health: watch::Sender<Health>,
    wanted: Notify,
    /// The highest sequence number that this node has been given.
    end: AtomicU64,
    /// Counts the times that the log has turned out to be shorter than it was.
    era: AtomicU64,
    /// See [`Cluster::last_search`].
    last_search: Mutex<Option<Beat>>,
}

impl Beats {
    /// Also says whether NATS was full.
    pub async fn start(log: &Stream, store: &Stream) -> io::Result<(Beats, Clock, bool)> {
        let (earlier, is_full) =
            (with_retries(|| log.last(BEAT)).await?, watch::Sender::new(false));
        let mut beats = Vec::new();
        while beats.len() < FIRST_BEATS {
            beats.push(with_retries(|| beat(log, store, &is_full)).await?);
        }
        let (last, _) = beats[FIRST_BEATS - 1];
        let state = Beats {
            last: watch::Sender::new(last),
            health: watch::Sender::new(Health::Good),
            wanted: Notify::new(),
            end: AtomicU64::new(last.sequence),
            era: AtomicU64::new(1),
            last_search: Mutex::default(),
        };
        let clock = Clock::of_cluster(beats.into_iter().map(|(_, reading)| reading));
        // No node may have been able to write since the earlier one.
        earlier.iter().map(|it| it.stamp).chain([last.stamp]).for_each(|it| clock.note_beat(it));
        Ok((state, clock, *is_full.borrow()))
    }
}

/// Tries again for as long as a node that is starting waits for an election.
pub(crate) async fn with_retries<T, Attempt: Future<Output = io::Result<T>>>(
    attempt: impl Fn() -> Attempt,
) -> io::Result<T> {
    attempt.retry(pauses(ELECTION_PATIENCE)).await
}

async fn beat(
    log: &Stream,
    store: &Stream,
    is_full: &watch::Sender<bool>,
) -> io::Result<(Beat, Reading)> {
    let began = Instant::now();
    let sent = log.publish(BEAT, &Label::default(), Bytes::new()).await;
    if sent.as_ref().is_err_and(|error| error.kind() == io::ErrorKind::StorageFull) {
        is_full.send_replace(true);
        room::free(log, store).await?;
    }
    let sequence = sent?;
    let answered = Instant::now();
    let stamp = log.at(sequence).await?.ok_or_else(|| failure("it has lost a message"))?.stamp;
    Ok((Beat { sequence, stamp, began }, Reading { asked: began, time: stamp, answered }))
}

impl Cluster {
    /// A beat that begins after this call. All who wait share one.
    pub async fn beat(&self) -> io::Result<Beat> {
        self.beat_within(Duration::ZERO).await
    }

    /// Likewise, or one that began up to this long before.
    pub async fn beat_within(&self, age: Duration) -> io::Result<Beat> {
        let (asked, mut last) = (Instant::now(), self.beats.last.subscribe());
        let is_recent = |beat: &Beat| beat.began + age >= asked;
        if !is_recent(&last.borrow()) {
            self.beats.wanted.notify_one();
        }
        self.unless_away(async { last.wait_for(is_recent).await.map(|it| *it).map_err(failure) })
            .await
    }

    pub fn last_beat(&self) -> Beat {
        *self.beats.last.borrow()
    }

    /// The beat as of which this node runs every scene that its event streams follow, if it has any.
    /// What happened in another scene after that has yet to be told.
    pub fn last_search(&self) -> &Mutex<Option<Beat>> {
        &self.beats.last_search
    }

    /// Whether beats are late, or have stopped.
    pub fn is_slow(&self) -> bool {
        *self.beats.health.borrow() != Health::Good
    }

    pub fn takes_commands(&self) -> bool {
        !self.is_slow() && !*self.is_full.borrow()
    }

    /// Fails while NATS is away.
    pub fn check_reachable(&self) -> io::Result<()> {
        if *self.beats.health.borrow() == Health::Away { Err(away()) } else { Ok(()) }
    }

    pub(super) fn era(&self) -> u64 {
        self.beats.era.load(Ordering::SeqCst)
    }

    /// The highest sequence number that this node has been given.
    pub fn end(&self) -> u64 {
        self.beats.end.load(Ordering::SeqCst)
    }

    /// Notes the sequence number of a message that was sent when [`end`](Self::end) was `before`.
    pub(super) fn note_append(&self, before: u64, sequence: u64) {
        if sequence > before {
            self.beats.end.fetch_max(sequence, Ordering::SeqCst);
        } else {
            tracing::error!("NATS has lost messages that it had acknowledged; reading all again");
            self.beats.end.store(sequence, Ordering::SeqCst);
            self.beats.era.fetch_add(1, Ordering::SeqCst);
        }
    }

    /// Gives up on `work` as soon as NATS is away, and does not begin it if it already is.
    pub async fn unless_away<T>(&self, work: impl Future<Output = io::Result<T>>) -> io::Result<T> {
        let mut health = self.beats.health.subscribe();
        tokio::select! {
            biased;
            () = async { _ = health.wait_for(|health| *health == Health::Away).await } => Err(away()),
            result = work => result,
        }
    }

    pub(super) async fn keep_beating(&self) {
        loop {
            _ = timeout(RESTING, self.beats.wanted.notified()).await;
            let end = self.end();
            let (beat, reading) = self.beat_until_answered().await;
            self.note_append(end, beat.sequence);
            if self.is_slow() && self.is_another_log().await {
                self.beats.era.fetch_add(1, Ordering::SeqCst);
            }
            self.clock.correct(reading);
            self.clock.note_beat(beat.stamp);
            self.set_health(Health::Good, beat);
            self.beats.last.send_replace(beat);
        }
    }

    async fn beat_until_answered(&self) -> (Beat, Reading) {
        let (mut attempts, mut retries) = (FuturesUnordered::new(), 0u32);
        loop {
            attempts.push(beat(&self.log, &self.store, &self.is_full));
            let mut answers = attempts.by_ref().filter_map(|it| std::future::ready(it.ok()));
            tokio::select! {
                biased;
                Some(answer) = answers.next() => return answer,
                () = sleep(RETRY) => retries = retries.saturating_add(1),
            }
            match retries {
                RETRIES_UNTIL_SLOW => self.set_health(Health::Slow, self.last_beat()),
                RETRIES_UNTIL_AWAY => self.set_health(Health::Away, self.last_beat()),
                _ => {}
            }
        }
    }

    /// A log that was made anew may have grown as long as the old one was.
    async fn is_another_log(&self) -> bool {
        let last = self.last_beat();
        self.log
            .at(last.sequence)
            .await
            .is_ok_and(|found| found.is_some_and(|it| it.stamp != last.stamp))
    }

    fn set_health(&self, health: Health, last: Beat) {
        let is_full = *self.is_full.borrow();
        self.clock.set_outage(health != Health::Good || is_full, last.stamp);
        self.beats.health.send_if_modified(|old| std::mem::replace(old, health) != health);
        let is_failing = health == Health::Away || is_full;
        match (is_failing, self.metrics.storage_failing.set(is_failing.into())) {
            (true, 0) if is_full => {
                tracing::error!("NATS is full; changes are refused while its log is trimmed")
            }
            (true, 0) => tracing::error!("NATS takes no writes; changes are refused"),
            (false, 1) => tracing::info!("NATS takes writes again"),
            _ => {}
        }
    }
}

fn away() -> io::Error {
    failure("it cannot be reached, has no leader or is full")
}
