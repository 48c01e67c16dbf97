//! The one place where the server computes particles: on threads of its own, once for each tick
//! however many ask, and within its limits.

use std::collections::BTreeMap;
use std::io;
use std::sync::Arc;

use parking_lot::Mutex;
use sparkcast_protocol::{Tick, Timeline};
use sparkcast_sim::Tally;
use tokio::sync::{Semaphore, watch};

use crate::host::{Host, Services};
use crate::limits::Limit;

/// How many ticks' results a scene keeps.
const CACHED: usize = 256;

#[derive(Clone, Copy, Debug)]
pub(crate) enum Failure {
    /// The history starts at this tick.
    TooOld(Tick),
    /// It would take this many steps.
    TooCostly(u64, Limit),
    Busy(Limit),
}

type Slot = watch::Sender<Option<Result<Tally, Failure>>>;

/// A scene's results, finished or not. A settled tick never changes.
#[derive(Default)]
pub(crate) struct Cache(Mutex<BTreeMap<Tick, Slot>>);

pub(crate) struct Checksums {
    services: Arc<Services>,
    threads: rayon::ThreadPool,
    queue: Arc<Semaphore>,
}

impl Checksums {
    pub fn new(services: Arc<Services>) -> io::Result<Checksums> {
        let limits = services.limits;
        let threads = rayon::ThreadPoolBuilder::new()
            .num_threads(limits.checksum_threads.as_usize())
            .thread_name(|_| "checksum".to_owned())
            .panic_handler(|_| tracing::error!("a checksum failed"))
            .build();
        let queue = Arc::new(Semaphore::new(limits.checksum_queue.as_usize()));
        Ok(Checksums { services, threads: threads.map_err(io::Error::other)?, queue })
    }

    /// The tally of a tick, once it is settled.
    pub async fn at(&self, host: &Arc<Host>, tick: Tick) -> Result<Tally, Failure> {
        host.settle(tick).await;
        let mut result = self.join_or_start(host, tick)?;
        let finished = result.wait_for(Option::is_some).await.ok().and_then(|result| *result);
        finished.unwrap_or(Err(Failure::Busy(self.services.limits.checksum_queue)))
    }

    fn join_or_start(
        &self,
        host: &Arc<Host>,
        tick: Tick,
    ) -> Result<watch::Receiver<Option<Result<Tally, Failure>>>, Failure> {
        let mut cache = host.checksums.0.lock();
        if let Some(slot) = cache.get(&tick) {
            return Ok(slot.subscribe());
        }
        let busy = Failure::Busy(self.services.limits.checksum_queue);
        let place = self.queue.clone().try_acquire_owned().map_err(|_| busy)?;
        let timeline = host.read(|scene| match scene.timeline() {
            timeline if tick < timeline.earliest() => Err(Failure::TooOld(timeline.earliest())),
            timeline => Ok(timeline.clone()),
        })?;
        if cache.len() >= CACHED {
            cache.pop_first();
        }
        let (slot, result) = watch::channel(None);
        cache.insert(tick, slot.clone());
        let (host, services) = (host.clone(), self.services.clone());
        self.threads.spawn_fifo(move || {
            let mut cache = host.checksums.0.lock();
            if slot.is_closed() {
                // Everyone who asked has gone.
                cache.remove(&tick);
                return;
            }
            drop(cache);
            let result = compute(&services, &timeline, tick);
            drop(place);
            slot.send_replace(Some(result));
        });
        Ok(result)
    }
}

fn compute(services: &Services, timeline: &Timeline, tick: Tick) -> Result<Tally, Failure> {
    let steps = sparkcast_sim::steps(timeline, tick);
    services
        .limits
        .checksum_steps
        .allows(steps)
        .map_err(|limit| Failure::TooCostly(steps, limit))?;
    services.metrics.checksums.inc();
    Ok(sparkcast_sim::tally(timeline, tick))
}
