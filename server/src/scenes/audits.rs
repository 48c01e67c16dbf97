//! Has a scene's viewers check a sample of their particles against the server's.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use sparkcast_protocol::{Audience, ServerMessage, TICKS_PER_SECOND, Tick, Timeline};
use sparkcast_sim::Tally;
use sparkcast_sim::audit::{MAX_PARTICLES, tallies};
use tokio::time::{Instant, sleep};

use super::bulletin::Bulletin;
use super::live::LiveScene;

/// A viewer has to know of an audit before it passes the tick.
const NOTICE: Duration = Duration::from_secs(1);
/// How often the scene's setting is looked at.
const POLL: Duration = Duration::from_millis(500);
/// A scene rests this many times as long as its audit took to compute.
const REST: u32 = 20;

pub(crate) struct Auditor {
    live: Arc<LiveScene>,
    last: Mutex<Tick>,
}

impl Auditor {
    pub(super) fn new(live: Arc<LiveScene>) -> Auditor {
        Auditor { live, last: Mutex::default() }
    }

    /// The tick of the last audit whose checksum was sent.
    pub fn last(&self) -> Tick {
        *self.last.lock()
    }

    /// Sends it after the events up to a settled tick.
    fn tell_viewers(&self, after: Tick, bulletin: Bulletin) {
        self.live.lock().outbox.send_after(after, bulletin);
        self.live.wake.news.notify_one();
    }

    pub(super) async fn run(&self) {
        let mut halvings = 0;
        loop {
            self.live.wake.viewer_joined.notified().await;
            let mut last = Instant::now();
            while self.live.fanout.count() > 0 {
                sleep(POLL).await;
                let (period, has_emitters) =
                    self.live.read(|it| (it.settings().audit, it.remembered_emitters() > 0));
                if period > 0
                    && has_emitters
                    && last.elapsed() + NOTICE >= Duration::from_micros(period as u64)
                {
                    // Its future is large, and most scenes never have a viewer.
                    halvings = Box::pin(self.audit(halvings)).await.unwrap_or(halvings);
                    last = Instant::now();
                }
            }
        }
    }

    /// Gives the halvings for the next audit. One whose sample has grown too large ends without a
    /// checksum.
    async fn audit(&self, halvings: usize) -> Option<usize> {
        let (now, audiences) = self.live.read(|scene| (scene.now(), scene.audiences()));
        let tick = now + NOTICE.as_secs() as i64 * TICKS_PER_SECOND;
        let (parts, audit) = (
            audiences.into_iter().map(|it| (it, ())).collect(),
            ServerMessage::Audit { tick, halvings: halvings as u32 },
        );
        self.tell_viewers(Tick::DAWN, Bulletin::of(parts, Tick::default(), move |_| audit.clone()));
        self.live.settle(tick).await;
        let timeline =
            self.live.read_with_colliders(|scene| scene.timeline().clone()).await.ok()?;
        let compute = move || {
            let started = std::time::Instant::now();
            (timeline.earliest() <= tick).then(|| (samples(&timeline, tick), started.elapsed()))
        };
        let (samples, spent) = self.live.services.workers.run(compute).await??;
        let size = |halvings: usize| samples.iter().map(|it| it.1[halvings].particles).sum::<u64>();
        if size(halvings) <= MAX_PARTICLES {
            *self.last.lock() = tick;
            self.live.services.metrics.audits.inc();
            let parts =
                samples.iter().map(|(audience, it)| (audience.clone(), it[halvings])).collect();
            let join = move |seen: Vec<Tally>| {
                let Tally { particles, checksum, .. } =
                    seen.into_iter().fold(Tally::default(), |sum, it| sum + it);
                ServerMessage::Checksum { tick, particles, checksum: checksum.to_string() }
            };
            self.tell_viewers(tick, Bulletin::of(parts, Tick::default(), join));
        }
        sleep(spent * REST).await;
        (0..32).find(|&halvings| size(halvings) <= MAX_PARTICLES * 3 / 4)
    }
}

/// Each audience's own, after each number of halvings. A viewer's is the sum of those that it sees.
fn samples(timeline: &Timeline, tick: Tick) -> Vec<(Audience, [Tally; 32])> {
    let mut emitters = BTreeMap::<_, Vec<_>>::new();
    timeline
        .emitters()
        .for_each(|it| emitters.entry(it.audience.clone()).or_default().push(it.serial));
    emitters
        .into_iter()
        .map(|(audience, own)| (audience, tallies(&timeline.excerpt(own), tick)))
        .collect()
}
