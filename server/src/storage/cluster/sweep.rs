//! Keeps the streams short. Any node may do it, and two at once do no harm.
//!
//! A sweep leaves a mark in the log. The next one sees to it that checkpoints stand for all entries
//! before that mark, and the one after that cuts them off. So an entry outlasts its checkpoint by a
//! period, which is what lets a reader trust that it has missed nothing.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::sync::Arc;

use super::Cluster;
use super::log::{Topic, best};
use super::stream::{Head, Label};
use crate::storage::rows::{Table, file_hash};

const MARK: &str = "sweep";
/// A file or a part that nothing names is deleted when it is so many periods old.
const STRAY_PERIODS: i64 = 10;

impl Cluster {
    /// Says whether it swept, which it does not if a node has done so lately.
    pub async fn sweep(self: &Arc<Self>) -> io::Result<bool> {
        self.try_sweep().await.inspect_err(|error| self.note_if_full(error))
    }

    async fn try_sweep(self: &Arc<Self>) -> io::Result<bool> {
        self.check_reachable()?;
        let last = self.log.last(MARK).await?;
        let period = self.sweep_period.as_micros() as i64;
        if last.as_ref().is_some_and(|mark| self.last_beat().stamp - mark.stamp < period) {
            return Ok(false);
        }
        // A mark's position is the mark before it.
        let (position, cut) = last.map_or((0, 0), |mark| (mark.sequence, mark.label.position));
        // Before the heads are read: however long this takes, a later value is no stray.
        let strays_before = self.last_beat().stamp - STRAY_PERIODS * period;
        // First, since it takes no write and makes room for those that follow.
        self.log.cut_before(cut).await?;
        let heads = self.store.all("head.>").await?;
        self.delete_strays(&heads, strays_before).await?;
        let changed = self.checkpoint_before(position, &heads).await?;
        self.log.publish(MARK, &Label { position, ..Label::default() }, Default::default()).await?;

        for (subject, held) in &by_subject(&heads) {
            if let Some(name) = subject.strip_prefix("head.scene.")
                && !changed.contains(name)
                && !self.set_aside.contains(name)
            {
                self.review(name, held).await?;
            }
        }
        Ok(true)
    }

    /// Sees to it that checkpoints stand for all entries before a position. Gives the scenes that
    /// have entries.
    pub(super) async fn checkpoint_before(
        self: &Arc<Self>,
        position: u64,
        heads: &[Head],
    ) -> io::Result<BTreeSet<String>> {
        let (by_subject, mut failure) = (by_subject(heads), None);
        let changed: BTreeSet<_> = self.log.names("scene").await?.into_iter().collect();
        for topic in changed.iter().map(|name| Topic::Scene(name)).chain([Topic::Library]) {
            let held =
                by_subject.get(&*topic.checkpoints()).and_then(|it| best(it.iter().copied()));
            let next =
                self.log.next(&topic.subject(), held.map_or(0, |it| it.label.position)).await?;
            let written = match (next.filter(|entry| entry.sequence < position), topic) {
                (None, _) => Ok(()),
                (Some(_), Topic::Scene(name)) => self.checkpoint_scene(name).await.map(drop),
                (Some(_), Topic::Library) => self.checkpoint_library().await,
            };
            // Nothing can be cut then, but the other logs still get their checkpoints.
            let named = |cause: io::Error| {
                io::Error::new(cause.kind(), format!("{}: {cause}", topic.subject()))
            };
            failure = failure.or(written.err().map(named));
        }
        failure.map_or(Ok(changed), Err)
    }

    /// Finds out whether a scene with no entries in the log has gone, and then forgets it.
    async fn review(self: &Arc<Self>, name: &str, held: &[&Head]) -> io::Result<()> {
        match best(held.iter().copied()) {
            Some(head) if !head.is_empty() => {
                if head.label.review.is_some_and(|time| time <= self.last_beat().stamp) {
                    self.checkpoint_scene(name).await?;
                }
            }
            // The one that says so goes last.
            last => {
                let is_outdone = |head: &&Head| last.is_none_or(|it| it.sequence != head.sequence);
                for head in held.iter().copied().filter(is_outdone).chain(last) {
                    self.store.delete(head).await?;
                }
            }
        }
        Ok(())
    }

    /// Deletes the files that no asset has, and the parts of values that were never finished.
    async fn delete_strays(&self, heads: &[Head], before: i64) -> io::Result<()> {
        let library = self.library_at(self.beat().await?).await?;
        let assets = library.rows.of(Table::Assets);
        // Any file may be that of an asset which cannot be read.
        let mut needed: Option<BTreeSet<_>> = assets.map(|(_, it)| file_hash(it).ok()).collect();
        // Of a file that was stored twice, the later is read.
        for head in heads.iter().rev() {
            if let Some((hash, needed)) =
                head.subject.strip_prefix("head.file.").zip(needed.as_mut())
                && !needed.remove(hash)
                && head.stamp < before
            {
                self.store.delete(head).await?;
            }
        }
        let named: BTreeSet<_> =
            heads.iter().filter_map(|it| it.label.parts_name.as_ref()).collect();
        for name in self.store.names("part").await?.iter().filter(|it| !named.contains(*it)) {
            let (subject, mut after) = (format!("part.{name}"), 0);
            while let Some(part) = self.store.next(&subject, after).await?
                && part.stamp < before
            {
                self.store.delete(&part).await?;
                after = part.sequence;
            }
        }
        Ok(())
    }
}

fn by_subject(heads: &[Head]) -> BTreeMap<&str, Vec<&Head>> {
    let mut by_subject = BTreeMap::<_, Vec<_>>::new();
    heads.iter().for_each(|head| by_subject.entry(&*head.subject).or_default().push(head));
    by_subject
}
