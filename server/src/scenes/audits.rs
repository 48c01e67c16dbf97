//! Has a scene's viewers check a sample of their particles against the server's.

use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use sparkcast_protocol::{ServerMessage, TICKS_PER_SECOND, Tick};
use sparkcast_sim::audit::{MAX_PARTICLES, tallies};
use tokio::time::{Instant, sleep};

use super::audience::{Frame, encode};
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

    /// Sends a message to all viewers, after the events up to a settled tick.
    fn tell_viewers(&self, after: Tick, message: &ServerMessage) {
        let frame = Frame { bytes: encode(message), ..Frame::default() };
        self.live.lock().outbox.send_after(after, frame);
        self.live.wake.news.notify_one();
    }

    pub(super) async fn run(&self) {
        let mut halvings = 0;
        loop {
            self.live.wake.viewer_joined.notified().await;
            let mut last = Instant::now();
            while self.live.audience.count() > 0 {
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
        let tick = self.live.read(|scene| scene.now()) + NOTICE.as_secs() as i64 * TICKS_PER_SECOND;
        self.tell_viewers(Tick::DAWN, &ServerMessage::Audit { tick, halvings: halvings as u32 });
        self.live.settle(tick).await;
        let timeline = self.live.read_whole(|scene| scene.timeline().clone()).await.ok()?;
        let compute = move || {
            let started = std::time::Instant::now();
            (timeline.earliest() <= tick).then(|| (tallies(&timeline, tick), started.elapsed()))
        };
        let (tallies, spent) = self.live.services.workers.run(compute).await??;
        let (particles, checksum) =
            (tallies[halvings].particles, tallies[halvings].checksum.to_string());
        if particles <= MAX_PARTICLES {
            *self.last.lock() = tick;
            self.live.services.metrics.audits.inc();
            self.tell_viewers(tick, &ServerMessage::Checksum { tick, particles, checksum });
        }
        sleep(spent * REST).await;
        tallies.iter().position(|tally| tally.particles <= MAX_PARTICLES * 3 / 4)
    }
}
