//! What all scenes share.

use std::io;
use std::sync::Arc;

use tokio::sync::{OwnedSemaphorePermit, Semaphore, oneshot, watch};
use tokio::time::Instant;

use super::colliders::Colliders;
use super::journal::Journal;
use crate::base::{Clock, Limit, Limits, Metrics};
use crate::storage::{Opened, SetAside, Storage};

pub(crate) struct Services {
    pub storage: Storage,
    pub clock: Arc<Clock>,
    pub started: Instant,
    pub set_aside: Arc<SetAside>,
    pub limits: Limits,
    pub metrics: Arc<Metrics>,
    pub journal: Arc<Journal>,
    pub workers: Workers,
    pub colliders: Colliders,
    /// Tells open streams to check again whether they are allowed.
    pub recheck: watch::Sender<()>,
}

impl Services {
    pub fn new(
        opened: &Opened,
        limits: Limits,
        metrics: Arc<Metrics>,
        recheck: watch::Sender<()>,
    ) -> io::Result<Services> {
        Ok(Services {
            storage: opened.storage.clone(),
            clock: opened.clock.clone(),
            started: Instant::now(),
            set_aside: opened.set_aside.clone(),
            limits,
            metrics,
            journal: Arc::new(Journal::new(limits.event_backlog.as_usize())),
            workers: Workers::new(&limits)?,
            colliders: Colliders::new(opened.storage.clone()),
            recheck,
        })
    }
}

/// The threads that compute checksums, queries and audits, apart from those that serve.
pub(crate) struct Workers {
    pub threads: rayon::ThreadPool,
    queue: Arc<Semaphore>,
    limit: Limit,
}

impl Workers {
    pub fn new(limits: &Limits) -> io::Result<Workers> {
        let threads = rayon::ThreadPoolBuilder::new()
            .num_threads(limits.checksum_threads.as_usize())
            .thread_name(|_| "checksum".to_owned())
            .panic_handler(|_| tracing::error!("computing particles failed"))
            .build()
            .map_err(io::Error::other)?;
        let limit = limits.checksum_queue;
        Ok(Workers { threads, queue: Arc::new(Semaphore::new(limit.as_usize())), limit })
    }

    /// A place in the queue, for a caller's job to hold until it is done.
    pub fn place(&self) -> Result<OwnedSemaphorePermit, Limit> {
        self.queue.clone().try_acquire_owned().map_err(|_| self.limit)
    }

    /// Runs a job in its turn, unless its caller has gone by then.
    pub async fn run<T: Send + 'static>(
        &self,
        job: impl FnOnce() -> T + Send + 'static,
    ) -> Option<T> {
        let (done, result) = oneshot::channel();
        self.threads.spawn_fifo(move || {
            if !done.is_closed() {
                _ = done.send(job());
            }
        });
        result.await.ok()
    }
}
