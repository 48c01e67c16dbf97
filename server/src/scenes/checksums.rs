//! A scene's checksums: computed once for each tick however many ask, and within the limits.

use std::collections::BTreeMap;
use std::sync::Arc;

use parking_lot::Mutex;
use sparkcast_protocol::{Clearance, Layer, Tick, Timeline};
use sparkcast_sim::Tally;
use tokio::sync::watch;

use super::live::LiveScene;
use super::services::Services;
use crate::base::Limit;

/// How many ticks' results a scene keeps.
const CACHED: usize = 256;

#[derive(Clone, Copy, Debug)]
pub(crate) enum Failure {
    /// The history starts at this tick.
    TooOld(Tick),
    /// It would take this many steps.
    TooCostly(u64, Limit),
    Busy(Limit),
    /// A solid's file cannot be read.
    NoCollider,
}

/// Refuses a tick that the timeline no longer has.
pub(crate) fn check_history(timeline: &Timeline, tick: Tick) -> Result<(), Failure> {
    if tick < timeline.earliest() { Err(Failure::TooOld(timeline.earliest())) } else { Ok(()) }
}

/// Refuses a tick whose wanted layers would take too many steps to compute.
pub(crate) fn check_steps(
    timeline: &Timeline,
    tick: Tick,
    is_wanted: impl Fn(&Layer) -> bool,
    limit: Limit,
) -> Result<(), Failure> {
    let steps = sparkcast_sim::steps(timeline, tick, is_wanted);
    limit.allows(steps).map_err(|limit| Failure::TooCostly(steps, limit))
}

type Slot = Option<Result<Tally, Failure>>;

pub(crate) struct Checksums {
    live: Arc<LiveScene>,
    cache: Arc<Mutex<Cache>>,
}

/// The results, finished or not. A settled tick never changes, unless the scene is loaded again.
#[derive(Default)]
struct Cache {
    loads: u64,
    slots: BTreeMap<(Tick, Clearance), watch::Sender<Slot>>,
}

impl Checksums {
    pub(super) fn new(live: Arc<LiveScene>) -> Checksums {
        Checksums { live, cache: Arc::default() }
    }

    /// The tally of a tick, once it is settled.
    pub async fn at(&self, tick: Tick, clearance: &Clearance) -> Result<Tally, Failure> {
        self.live.settle(tick).await;
        let mut result = loop {
            self.live.read_with_colliders(|_| {}).await.map_err(|_| Failure::NoCollider)?;
            if let Some(result) = self.join_or_start(tick, clearance)? {
                break result;
            }
        };
        let finished = result.wait_for(Option::is_some).await.ok().and_then(|result| *result);
        finished.unwrap_or(Err(Failure::Busy(self.live.services.limits.checksum_queue)))
    }

    /// Gives `None` if the scene has just come to lack a collider.
    fn join_or_start(
        &self,
        tick: Tick,
        clearance: &Clearance,
    ) -> Result<Option<watch::Receiver<Slot>>, Failure> {
        let (cache, services) = (&mut *self.cache.lock(), self.live.services.clone());
        let (loads, key) = (self.live.lock().loads, (tick, clearance.clone()));
        if cache.loads != loads {
            *cache = Cache { loads, slots: BTreeMap::new() };
        } else if let Some(slot) = cache.slots.get(&key) {
            return Ok(Some(slot.subscribe()));
        }
        let place = services.workers.place().map_err(Failure::Busy)?;
        let timeline = self.live.read(|scene| {
            let timeline = scene.timeline();
            check_history(timeline, tick).map(|()| timeline.seen_with(clearance))
        })?;
        if timeline.awaits_colliders() {
            return Ok(None);
        } else if cache.slots.len() >= CACHED {
            cache.slots.pop_first();
        }
        let ((slot, result), shared) = (watch::channel(None), self.cache.clone());
        cache.slots.insert(key.clone(), slot.clone());
        self.live.services.workers.threads.spawn_fifo(move || {
            let mut cache = shared.lock();
            if slot.is_closed() {
                // Everyone who asked has gone.
                return drop(cache.slots.remove(&key));
            }
            drop(cache);
            let result = compute(&services, &timeline, tick);
            drop(place);
            slot.send_replace(Some(result));
        });
        Ok(Some(result))
    }
}

fn compute(services: &Services, timeline: &Timeline, tick: Tick) -> Result<Tally, Failure> {
    check_steps(timeline, tick, |_| true, services.limits.checksum_steps)?;
    services.metrics.checksums.inc();
    Ok(sparkcast_sim::tally(timeline, tick))
}
