//! A node's copy of the library, and the assets' files beside it.

use std::io;
use std::sync::Arc;

use futures_util::StreamExt;
use tokio::sync::Mutex;
use tokio::time::timeout;

use super::Cluster;
use super::beats::{Beat, RESTING};
use super::library_state::{LibraryEntry, LibraryState};
use super::log::{Cursor, INLINE_BYTES, Loaded, Next, Record, Topic};
use super::stream::{Label, failure};
use crate::storage::rows::{OnChange, Row, Table};

pub(crate) struct LibraryCopy {
    pub cluster: Arc<Cluster>,
    /// With the changes that `on_change` has yet to hear of.
    copy: Mutex<(Cursor, LibraryState, Vec<Row>)>,
    /// Hears of every change, in the log's order.
    on_change: OnChange,
}

impl LibraryCopy {
    pub fn new(cluster: Arc<Cluster>, on_change: OnChange) -> LibraryCopy {
        LibraryCopy { cluster, copy: Mutex::default(), on_change }
    }

    pub async fn catch_up(&self, beat: Beat) -> io::Result<()> {
        self.read_to((beat, beat.sequence)).await
    }

    pub async fn read_to(&self, target: (Beat, u64)) -> io::Result<()> {
        self.read(&mut *self.copy.lock().await, target).await.map(drop)
    }

    /// Keeps it current between requests, for the streams that are open.
    pub async fn keep_up(&self) -> io::Result<()> {
        let mut announcements = self.cluster.announcements(Topic::Library).await?;
        loop {
            let announced = timeout(RESTING, announcements.next()).await.ok().flatten();
            let beat = self.cluster.last_beat();
            let target = announced.map_or(0, |it| it.1).max(beat.sequence);
            _ = self.read_to((beat, target)).await;
        }
    }

    pub async fn get(&self, table: Table, key: &str) -> Option<String> {
        self.copy.lock().await.1.rows.get(table, key).map(str::to_owned)
    }

    /// Changes tables that need no claim.
    pub async fn write(&self, rows: Vec<Row>) -> io::Result<()> {
        self.append(LibraryEntry::Change { editor: None, rows }).await.map(drop)
    }

    /// Whether an editor's node died, or lost NATS, before all emitters had its change.
    pub async fn has_abandoned_edits(&self) -> bool {
        self.look(|library| library.owes_edits && !library.is_claimed(self.cluster.clock.now()))
            .await
    }

    pub async fn tidy(&self) {
        self.copy.lock().await.1.tidy(self.cluster.last_sweepable_time());
    }

    pub(super) async fn look<T>(&self, look: impl FnOnce(&LibraryState) -> T) -> T {
        look(&self.copy.lock().await.1)
    }

    /// Says whether it was accepted.
    pub(super) async fn append(&self, entry: LibraryEntry) -> io::Result<bool> {
        let (copy, beat) = (&mut *self.copy.lock().await, self.cluster.last_beat());
        let sequence = self.cluster.append(Topic::Library, serde_json::to_vec(&entry)?).await?;
        self.read(copy, (beat, sequence))
            .await?
            .ok_or_else(|| failure("a change was not confirmed"))
    }

    /// Says whether the entry at the target was accepted, if it met one.
    async fn read(
        &self,
        (cursor, library, untold): &mut (Cursor, LibraryState, Vec<Row>),
        target: (Beat, u64),
    ) -> io::Result<Option<bool>> {
        let mut accepted = None;
        loop {
            self.tell(untold).await?;
            match cursor.next(&self.cluster, Topic::Library, target).await? {
                Next::End => return Ok(accepted),
                Next::Record(record) => {
                    let rows =
                        apply(library, &record).inspect_err(|_| *cursor = Cursor::default())?;
                    if record.sequence == target.1 && record.value.is_some() {
                        accepted = Some(rows.is_some());
                    }
                    *untold = rows.unwrap_or_default();
                }
                Next::Lost => {
                    let loaded = self.cluster.load(Topic::Library, target.0).await?;
                    let old = std::mem::replace(library, replay(&loaded)?);
                    *cursor = loaded.cursor;
                    *untold = library.rows.changes_since(&old.rows);
                }
            }
        }
    }

    /// They stay in the list if their fonts cannot be fetched, or if the caller gives up meanwhile.
    async fn tell(&self, rows: &mut Vec<Row>) -> io::Result<()> {
        let mut fonts = Vec::new();
        for hash in Vec::from_iter(rows.iter().filter_map(Row::font_hash)) {
            fonts.extend(self.cluster.file(&hash).await?.map(|file| (hash, file)));
        }
        if !rows.is_empty() {
            (self.on_change)(&std::mem::take(rows), &fonts);
        }
        Ok(())
    }
}

impl Cluster {
    /// It is swept away unless an asset names it within minutes.
    pub async fn put_file(&self, hash: &str, bytes: Vec<u8>) -> io::Result<()> {
        self.check_room()?;
        let (subject, label) = (file_subject(hash), Label::default());
        self.unless_away(self.store.put(&subject, label, bytes.into(), INLINE_BYTES))
            .await
            .map(drop)
    }

    pub async fn file(&self, hash: &str) -> io::Result<Option<Vec<u8>>> {
        self.unless_away(async {
            let Some(head) = self.store.last(&file_subject(hash)).await? else { return Ok(None) };
            self.store.value(&head).await.map(Some)
        })
        .await
    }

    pub(super) async fn library_at(&self, beat: Beat) -> io::Result<LibraryState> {
        replay(&self.load(Topic::Library, beat).await?)
    }

    pub(super) async fn checkpoint_library(&self) -> io::Result<()> {
        let loaded = self.load(Topic::Library, self.beat().await?).await?;
        let mut library = replay(&loaded)?;
        library.tidy(self.last_sweepable_time());
        self.replace_checkpoints(Topic::Library, &loaded, None, serde_json::to_vec(&library)?).await
    }

    /// No entry that is yet to be read has an earlier stamp than this.
    fn last_sweepable_time(&self) -> i64 {
        self.last_beat().stamp - self.sweep_period.as_micros() as i64
    }
}

fn file_subject(hash: &str) -> String {
    format!("head.file.{hash}")
}

fn apply(library: &mut LibraryState, record: &Record) -> io::Result<Option<Vec<Row>>> {
    let entry = record.value.as_deref().map(serde_json::from_slice).transpose()?;
    Ok(entry.and_then(|entry| library.apply(record.stamp, entry)))
}

fn replay(loaded: &Loaded) -> io::Result<LibraryState> {
    let state = Some(&loaded.checkpoint[..]).filter(|state| !state.is_empty());
    let mut library = state.map(serde_json::from_slice).transpose()?.unwrap_or_default();
    loaded.records.iter().try_for_each(|record| apply(&mut library, record).map(drop))?;
    Ok(library)
}
