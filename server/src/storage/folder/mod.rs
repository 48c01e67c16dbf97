//! A data folder: SQLite, on a thread of its own. All writes that are waiting share one commit and one sync.

pub(crate) mod commit_count;
pub(crate) mod database;
mod private;
pub(crate) mod recovery;
pub(crate) mod scene_log;
pub(crate) mod settings;
pub(crate) mod tables;

use std::io;
use std::sync::{Arc, mpsc};
use std::time::Instant;

use rusqlite::{Connection, TransactionBehavior};
use tokio::sync::oneshot;

use self::commit_count::CommitCount;
pub(crate) use self::database::Database;
pub(crate) use self::private::private_file;
pub(crate) use self::recovery::Recovered;
use crate::base::{Cause, Clock, Metrics};

/// The most writes in one commit.
const MAX_BATCH: usize = 1024;
const PROBE_BYTES: usize = 256 << 10;

type Change = Box<dyn FnOnce(&Connection) -> Result<(), Cause> + Send>;
type Write = (Change, oneshot::Sender<io::Result<()>>);

enum Job {
    Read(Box<dyn FnOnce(&Connection) + Send>),
    Write(Write),
    Mark,
    Close(oneshot::Sender<()>),
}

#[derive(Clone)]
pub(crate) struct Folder {
    jobs: mpsc::Sender<Job>,
    clock: Arc<Clock>,
}

struct Committer {
    database: Database,
    clock: Arc<Clock>,
    metrics: Arc<Metrics>,
}

impl Folder {
    pub fn start(
        database: Database,
        clock: Arc<Clock>,
        metrics: Arc<Metrics>,
    ) -> io::Result<Folder> {
        let (jobs, inbox) = mpsc::channel();
        let committer = Committer { database, clock: clock.clone(), metrics };
        std::thread::Builder::new()
            .name("store".to_owned())
            .spawn(move || committer.run(&inbox))?;
        Ok(Folder { jobs, clock })
    }

    /// Makes a change, and returns once it is on the disk.
    pub async fn write(
        &self,
        change: impl FnOnce(&Connection) -> Result<(), Cause> + Send + 'static,
    ) -> io::Result<()> {
        let (done, answer) = oneshot::channel();
        _ = self.jobs.send(Job::Write((Box::new(change), done)));
        answer.await.map_err(|_| closed())?
    }

    pub async fn read<T: Send + 'static>(
        &self,
        query: impl FnOnce(&Connection) -> Result<T, Cause> + Send + 'static,
    ) -> io::Result<T> {
        let (done, answer) = oneshot::channel();
        _ = self.jobs.send(Job::Read(Box::new(|connection| _ = done.send(query(connection)))));
        answer.await.map_err(|_| closed())?.map_err(io::Error::other)
    }

    /// Stores the clock's reading. That alone is not synced: it only has to outlast the process,
    /// since a machine takes longer to come back than what it loses.
    pub fn mark_time(&self) {
        _ = self.jobs.send(Job::Mark);
    }

    /// Tries a write of some size, to find out whether a disk that was full has room again.
    pub async fn probe(&self) {
        let filler = " ".repeat(PROBE_BYTES);
        if self.write(move |db| settings::put(db, "probe", &filler)).await.is_ok() {
            let delete = "DELETE FROM settings WHERE name = 'probe'";
            _ = self.write(|db| Ok(db.execute_batch(delete)?)).await;
        }
    }

    /// Finishes the writes that are waiting, and lets go of the data folder.
    pub async fn close(&self) {
        let (done, closed) = oneshot::channel();
        _ = self.jobs.send(Job::Close(done));
        _ = closed.await;
    }
}

fn closed() -> io::Error {
    io::Error::other("the server is stopping")
}

impl Committer {
    fn run(mut self, inbox: &mpsc::Receiver<Job>) {
        let mut closing = None;
        while closing.is_none()
            && let Ok(first) = inbox.recv()
        {
            let (mut writes, mut is_marking) = (Vec::new(), false);
            for job in [first].into_iter().chain(inbox.try_iter()).take(MAX_BATCH) {
                match job {
                    Job::Read(query) => query(&self.database.connection),
                    Job::Write(write) => writes.push(write),
                    Job::Mark => is_marking = true,
                    Job::Close(done) => closing = Some(done),
                }
            }
            if !writes.is_empty() {
                self.answer(writes);
            } else if (is_marking || closing.is_some())
                && let Err(cause) = self.commit(Vec::new())
            {
                self.report(&Err(cause.to_string()));
            }
        }
        drop(self);
        closing.map(|done| done.send(()));
    }

    fn answer(&mut self, writes: Vec<Write>) {
        let (changes, callers): (Vec<_>, Vec<_>) = writes.into_iter().unzip();
        let started = Instant::now();
        let outcome = self.commit(changes).map_err(|cause| cause.to_string());
        self.metrics.commit_seconds.observe(started.elapsed().as_secs_f64());
        self.report(&outcome);
        callers.into_iter().for_each(|it| _ = it.send(outcome.clone().map_err(io::Error::other)));
    }

    fn report(&self, outcome: &Result<(), String>) {
        self.clock.set_outage_now(outcome.is_err());
        match (outcome, self.metrics.storage_failing.set(outcome.is_err().into())) {
            (Err(cause), 0) => {
                tracing::error!(cause, "cannot write to the data folder; writes are refused")
            }
            (Ok(()), 1) => tracing::info!("the data folder can be written to again"),
            _ => {}
        }
        if outcome.is_err() {
            // Emptying the write-ahead log may leave room for the writes that free more.
            _ = self.database.connection.execute_batch("PRAGMA wal_checkpoint(PASSIVE)");
        }
    }

    fn commit(&mut self, changes: Vec<Change>) -> Result<(), Cause> {
        let Database { connection, commit_count, .. } = &mut self.database;
        let commit_count = commit_count.as_mut().filter(|_| !changes.is_empty());
        let sync = if changes.is_empty() { "NORMAL" } else { "FULL" };
        connection.pragma_update(None, "synchronous", sync)?;
        let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
        changes.into_iter().try_for_each(|change| change(&transaction))?;
        // No earlier than any stamp in this commit.
        settings::put(&transaction, settings::CLOCK, &self.clock.mark())?;
        commit_count.as_ref().map(|it| it.count(&transaction)).transpose()?;
        transaction.commit()?;
        commit_count.into_iter().for_each(CommitCount::confirm);
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use futures_util::future::join_all;

    use super::*;

    #[tokio::test]
    async fn writes_that_wait_together_share_a_commit() {
        let (clock, metrics) = (Arc::new(Clock::start_at(0)), Arc::new(Metrics::new()));
        let folder =
            Folder::start(Database::open(None, false).unwrap(), clock, metrics.clone()).unwrap();
        let (release, held) = mpsc::channel();
        let blocked = folder.read(move |_| Ok(held.recv()?));
        let writes =
            (0..100).map(|n| folder.write(move |db| settings::put(db, &n.to_string(), &n)));
        let writes = join_all(writes.map(tokio::task::unconstrained));
        let (_, outcomes, _) = tokio::join!(biased; blocked, writes, async {
            tokio::task::yield_now().await;
            release.send(())
        });
        assert!(outcomes.iter().all(Result::is_ok));
        assert!(metrics.encode().contains("commit_seconds_count 1\n"));
        assert_eq!(folder.read(|db| settings::get(db, "99")).await.unwrap(), Some(99));
    }
}
