//! The log of one scene or of the library: its best checkpoint, the entries after that, and how far
//! a node has read them.

use std::io;
use std::time::{Duration, Instant};

use backon::Retryable;

use super::Cluster;
use super::beats::Beat;
use super::stream::{Head, Label, TIMEOUT, failure};

/// Larger values are left out of the store's heads, which a sweep reads all of.
pub(super) const INLINE_BYTES: usize = 4 << 10;
/// A value has this much longer to arrive for each mebibyte, up to a bound that sweeps rely on.
const TIME_PER_MEBIBYTE: Duration = Duration::from_secs(1);
const LONGEST_DEADLINE: Duration = Duration::from_secs(30);
/// A checkpoint can be replaced while it is read.
const LOAD_ATTEMPTS: usize = 4;

#[derive(Clone, Copy, Debug)]
pub(crate) enum Topic<'a> {
    Scene(&'a str),
    Library,
}

impl Topic<'_> {
    pub(super) fn subject(self) -> String {
        match self {
            Topic::Scene(name) => format!("scene.{name}"),
            Topic::Library => "library".to_owned(),
        }
    }

    pub(super) fn checkpoints(self) -> String {
        format!("head.{}", self.subject())
    }
}

/// An entry as it was stored.
pub(crate) struct Record {
    pub sequence: u64,
    pub stamp: i64,
    /// Nothing, if it came after its deadline.
    pub(super) value: Option<Vec<u8>>,
}

impl Record {
    pub fn is_void(&self) -> bool {
        self.value.is_none()
    }
}

/// A log as far as some beat.
pub(super) struct Loaded {
    /// Empty if there is none, or it says that its scene has gone.
    pub checkpoint: Vec<u8>,
    pub records: Vec<Record>,
    pub cursor: Cursor,
    /// All checkpoints that were found.
    pub heads: Vec<Head>,
    /// A time at which nothing had been cut off that it lacks.
    whole_at: i64,
}

/// The checkpoint that stands for the most. Nodes write theirs in any order.
pub(super) fn best<'a>(heads: impl IntoIterator<Item = &'a Head>) -> Option<&'a Head> {
    heads.into_iter().filter(|head| !head.is_void()).max_by_key(|it| it.label.position)
}

/// The default has read nothing, and is lost.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Cursor {
    era: u64,
    /// The last entry that it has read.
    position: u64,
    /// There is no other entry up to this sequence number.
    through: u64,
    /// A time at which no sweep could have cut off an entry that it lacks.
    safe_at: i64,
}

pub(crate) enum Next {
    Record(Record),
    /// It has all entries that were asked for.
    End,
    /// Entries may have been cut off, so the log has to be loaded again.
    Lost,
}

impl Cursor {
    pub(super) fn new(era: u64, position: u64, beat: Beat, safe_at: i64) -> Cursor {
        Cursor { era, position, through: position.max(beat.sequence), safe_at }
    }

    pub fn position(&self) -> u64 {
        self.position
    }

    /// Moves on to the next entry up to `target`, a sequence number that has been acknowledged.
    /// `beat` is one that is no later than that.
    pub async fn next(
        &mut self,
        cluster: &Cluster,
        topic: Topic<'_>,
        (beat, target): (Beat, u64),
    ) -> io::Result<Next> {
        if self.is_lost(cluster, beat.stamp) {
            return Ok(Next::Lost);
        } else if self.through < target {
            // From `position`, so that an entry which a new leader was slow to show is still found.
            let head =
                cluster.unless_away(cluster.log.next(&topic.subject(), self.position)).await?;
            if self.is_lost(cluster, head.as_ref().map_or(0, |head| head.stamp)) {
                return Ok(Next::Lost);
            } else if let Some(head) = head {
                let record = cluster.unless_away(cluster.record(head)).await?;
                (self.position, self.through) =
                    (record.sequence, self.through.max(record.sequence));
                self.safe_at = self.safe_at.max(record.stamp);
                return Ok(Next::Record(record));
            }
            self.through = target;
        }
        self.safe_at = self.safe_at.max(beat.stamp);
        Ok(Next::End)
    }

    /// `seen` is a stamp, since the node's clock may not have noticed a suspend yet.
    pub fn is_lost(&self, cluster: &Cluster, seen: i64) -> bool {
        let safe_for = cluster.sweep_period.as_micros() as i64 / 2;
        self.era != cluster.era() || cluster.clock.now().max(seen) - self.safe_at > safe_for
    }
}

impl Cluster {
    /// Gives its sequence number. After a failure it may still have been stored, but only once, and
    /// only by its deadline.
    pub(super) async fn append(&self, topic: Topic<'_>, value: Vec<u8>) -> io::Result<u64> {
        let label = Label { deadline: Some(self.deadline(&value)), ..Label::default() };
        let (subject, end, started) = (topic.subject(), self.end(), Instant::now());
        let sent = self.unless_away(self.log.put(&subject, label, value.into(), usize::MAX)).await;
        let sequence = sent.inspect_err(|error| self.note_if_full(error))?;
        self.metrics.commit_seconds.observe(started.elapsed().as_secs_f64());
        self.note_append(end, sequence);
        self.announce(topic, sequence);
        Ok(sequence)
    }

    pub(super) async fn record(&self, head: Head) -> io::Result<Record> {
        let value = if head.is_void() { None } else { Some(self.log.value(&head).await?) };
        Ok(Record { sequence: head.sequence, stamp: head.stamp, value })
    }

    /// The checkpoint may be later than the beat.
    pub(super) async fn load(&self, topic: Topic<'_>, beat: Beat) -> io::Result<Loaded> {
        let attempt = || self.unless_away(self.load_once(topic, beat));
        let attempts = attempt.retry(std::iter::repeat_n(Duration::ZERO, LOAD_ATTEMPTS - 1));
        attempts.when(|error| error.kind() == io::ErrorKind::NotFound).await
    }

    async fn load_once(&self, topic: Topic<'_>, beat: Beat) -> io::Result<Loaded> {
        let (era, began) = (self.era(), self.clock.now());
        let heads = self.store.all(&topic.checkpoints()).await?;
        let (checkpoint, mut position) = match best(&heads) {
            Some(head) => (self.store.value(head).await?, head.label.position),
            None => (Vec::new(), 0),
        };
        let (subject, mut records) = (topic.subject(), Vec::new());
        let is_late = || Cursor::new(era, 0, beat, began).is_lost(self, beat.stamp);
        while let Some(head) = self.log.next(&subject, position).await?
            && head.sequence < beat.sequence
        {
            if records.is_empty() && is_late() {
                break;
            }
            position = head.sequence;
            records.push(self.record(head).await?);
        }
        let mut whole_at = began;
        if is_late() {
            // A log is only ever cut from its start. So a long one can still be given a checkpoint.
            whole_at = self.clock.now();
            let first = records.first().filter(|_| era == self.era());
            let slow =
                || io::Error::new(io::ErrorKind::NotFound, "NATS: a log took too long to read");
            self.log.at(first.ok_or_else(slow)?.sequence).await?.ok_or_else(slow)?;
        }
        let cursor = Cursor::new(era, position, beat, began);
        Ok(Loaded { checkpoint, records, cursor, heads, whole_at })
    }

    /// Stores a checkpoint for all that was loaded, and deletes those that it outdoes.
    pub(super) async fn replace_checkpoints(
        &self,
        topic: Topic<'_>,
        loaded: &Loaded,
        review: Option<i64>,
        value: Vec<u8>,
    ) -> io::Result<()> {
        // Any later, its scene could have been deleted and swept away, and it would bring that back.
        let deadline = Some(loaded.whole_at + self.sweep_period.as_micros() as i64);
        let label =
            Label { deadline, position: loaded.cursor.position(), review, ..Label::default() };
        self.put_checkpoint(topic, label, value).await?;
        for head in &loaded.heads {
            self.store.delete(head).await?;
        }
        Ok(())
    }

    pub(super) async fn put_checkpoint(
        &self,
        topic: Topic<'_>,
        mut label: Label,
        value: Vec<u8>,
    ) -> io::Result<()> {
        label.deadline = Some(self.deadline(&value).min(label.deadline.unwrap_or(i64::MAX)));
        let sequence =
            self.store.put(&topic.checkpoints(), label, value.into(), INLINE_BYTES).await?;
        if self.store.at(sequence).await?.is_some_and(|head| head.is_void()) {
            return Err(failure(
                "a checkpoint took too long to write, or its servers' clocks differ",
            ));
        }
        self.metrics.checkpoints.inc();
        Ok(())
    }

    fn deadline(&self, value: &[u8]) -> i64 {
        let allowed = TIMEOUT + TIME_PER_MEBIBYTE * (value.len() >> 20) as u32;
        self.clock.now() + allowed.min(LONGEST_DEADLINE).as_micros() as i64
    }
}
