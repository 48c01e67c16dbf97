//! The threads that compute checksums, queries and audits, apart from those that serve.

use std::io;
use std::sync::Arc;

use tokio::sync::{OwnedSemaphorePermit, Semaphore, oneshot};

use crate::Limits;
use crate::limits::Limit;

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
            .build();
        let queue = Arc::new(Semaphore::new(limits.checksum_queue.as_usize()));
        Ok(Workers {
            threads: threads.map_err(io::Error::other)?,
            queue,
            limit: limits.checksum_queue,
        })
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
