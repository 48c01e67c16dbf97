//! All of a cluster's data at once, for backups.

use std::io;
use std::sync::Arc;

use sparkcast_scene::Checkpoint;
use tokio::time::sleep;

use super::Cluster;
use super::beats::{Beat, RESTING, with_retries};
use super::connection::Connection;
use super::library_state::LibraryState;
use super::log::Topic;
use super::stream::Label;
use crate::storage::rows::{Rows, Table};

/// It is in the store from the start of a restore to its end.
const UNFINISHED: &str = "restoring";

impl Connection {
    /// Refuses a cluster that a node is serving.
    pub async fn check_idle(&self) -> io::Result<()> {
        let end = self.log.end().await?;
        if end > 0 {
            sleep(RESTING * 2).await;
        }
        match self.log.end().await? == end {
            true => Ok(()),
            false => Err(io::Error::other("a node is serving it; stop all nodes first")),
        }
    }
}

impl Cluster {
    /// Refuses a cluster that holds half of a backup.
    pub async fn check_whole(&self) -> io::Result<()> {
        match with_retries(|| self.store.last(UNFINISHED)).await? {
            Some(_) => Err(io::Error::other("a restore into it has not finished; run that again")),
            None => Ok(()),
        }
    }

    pub async fn rows_at(&self, beat: Beat) -> io::Result<Rows> {
        Ok(self.library_at(beat).await?.rows)
    }

    /// Empties a cluster that has nothing but its secrets, or what is left of another restore.
    pub async fn begin_restore(self: &Arc<Self>) -> io::Result<()> {
        let beat = self.beat().await?;
        if self.store.last(UNFINISHED).await?.is_none() {
            let rows = self.rows_at(beat).await?;
            let mut has_data = rows.all().any(|row| row.table != Table::Settings);
            for name in self.scene_names().await? {
                has_data = has_data || self.restore(&name, beat).await?.scene.exists();
            }
            if has_data {
                return Err(io::Error::other("it already holds data; choose another --nats-name"));
            }
        }
        let mark = self.store.publish(UNFINISHED, &Label::default(), Default::default()).await?;
        self.store.cut_before(mark).await?;
        self.log.cut_before(beat.sequence).await
    }

    pub async fn put_scene(&self, name: &str, checkpoint: &Checkpoint) -> io::Result<()> {
        let label = Label { review: Some(self.clock.now()), ..Label::default() };
        self.put_checkpoint(Topic::Scene(name), label, serde_json::to_vec(checkpoint)?).await
    }

    pub async fn finish_restore(&self, rows: Rows) -> io::Result<()> {
        let value = serde_json::to_vec(&LibraryState::restored(rows))?;
        self.put_checkpoint(Topic::Library, Label::default(), value).await?;
        for mark in self.store.all(UNFINISHED).await? {
            self.store.delete(&mark).await?;
        }
        Ok(())
    }
}
