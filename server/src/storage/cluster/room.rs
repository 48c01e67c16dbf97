//! Gets a JetStream that is full going again.
//!
//! Trimming the log takes writes: beats and checkpoints. So the store holds a reserve, which is given
//! up together with the old beats, and changes are refused until the log has been cut.

use std::io;
use std::sync::Arc;
use std::time::Duration;

use futures_util::{FutureExt, StreamExt};
use tokio::time::sleep;

use super::Cluster;
use super::beats::BEAT;
use super::stream::{Label, Stream, failure};

/// Its label's position is its size.
const RESERVE: &str = "head.reserve";
/// The reserve is a quarter of what is stored, within these.
const LEAST_RESERVE: u64 = 1 << 20;
const MOST_RESERVE: u64 = 64 << 20;
const POLL: Duration = Duration::from_secs(5);
const FULL: &str = "full";

/// Deletes what can go without a write.
pub(super) async fn free(log: &Stream, store: &Stream) -> io::Result<()> {
    // The last tells a node that starts when the log last took a write.
    log.keep_last(BEAT).await?;
    for reserve in store.all(RESERVE).await? {
        store.delete(&reserve).await?;
    }
    Ok(())
}

impl Cluster {
    /// Refuses what would use up the room that trimming needs.
    pub(super) fn check_room(&self) -> io::Result<()> {
        match *self.is_full.borrow() {
            true => Err(failure("it is full, and its log is being trimmed")),
            false => Ok(()),
        }
    }

    pub(super) fn note_if_full(&self, error: &io::Error) {
        if error.kind() == io::ErrorKind::StorageFull {
            self.is_full.send_replace(true);
        }
    }

    /// Keeps the reserve, and uses it when that is needed.
    pub async fn keep_room(self: &Arc<Self>) -> io::Result<()> {
        let (mut alarms, mut is_full) =
            (self.listen::<()>(FULL.to_owned()).await?, self.is_full.subscribe());
        loop {
            if !*is_full.borrow() {
                _ = self.keep_reserve().await;
            }
            tokio::select! {
                biased;
                // The others' commands would take the room at once.
                () = async { _ = is_full.wait_for(|is_full| *is_full).await } => self.tell(FULL, &()),
                Some(_) = alarms.next() => { self.is_full.send_replace(true); }
                () = sleep(POLL) => continue,
            }
            while let Err(cause) = self.make_room().await {
                tracing::warn!(%cause, "NATS is full, and its log could not be trimmed; give it more room, or delete textures and scenes");
                sleep(POLL).await;
            }
            self.is_full.send_replace(false);
            while let Some(Some(_)) = alarms.next().now_or_never() {}
        }
    }

    async fn make_room(self: &Arc<Self>) -> io::Result<()> {
        free(&self.log, &self.store).await?;
        let end = self.beat().await?.sequence;
        self.checkpoint_before(end, &self.store.all("head.>").await?).await?;
        // Readers trust that an entry outlasts its checkpoint by this long.
        sleep(self.sweep_period).await;
        self.log.cut_before(end).await
    }

    async fn keep_reserve(&self) -> io::Result<()> {
        let held = self.store.all(RESERVE).await?;
        let size: u64 = held.iter().map(|it| it.label.position).sum();
        let logged = self.log.bytes().await?;
        // At its very limit, a stream of NATS 2.9 drops old messages to fit an empty one.
        if logged > self.log.max_bytes() / 10 * 9 {
            self.is_full.send_replace(true);
            return Ok(());
        }
        let stored = (logged + self.store.bytes().await?).saturating_sub(size);
        let wanted =
            (stored / 4).clamp(LEAST_RESERVE, MOST_RESERVE).min(self.store.max_bytes() / 4);
        if size < wanted * 3 / 4 {
            let label = Label { position: wanted - size, ..Label::default() };
            self.store.put(RESERVE, label, vec![0; (wanted - size) as usize].into(), 0).await?;
        } else if let Some(spare) = held.last().filter(|it| size - it.label.position >= wanted) {
            self.store.delete(spare).await?;
        }
        Ok(())
    }
}
