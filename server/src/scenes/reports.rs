//! Computes where particles died and collided as soon as their ticks are settled, which is the
//! scene's lead before viewers show them, and again for a viewer that has missed them.

use std::io;
use std::ops::RangeInclusive;
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use sparkcast_protocol::{
    Audience, Clearance, EmitterSerial, ParticleEvent, ServerMessage, Tick, Timeline,
};
use sparkcast_scene::{About, Notice, NoticeKind};
use sparkcast_sim::Reporter;
use tokio::task::spawn_blocking;
use tokio::time::{Instant, sleep};

use super::bulletin::Bulletin;
use super::encoding::encode;
use super::live::{LiveScene, State};
use super::outbox::Computed;

/// A scene rests this many times as long as it computed. One that falls behind covers more ticks in
/// a round, which costs less for each. So its events come later, and none is lost.
const REST: u32 = 3;
const RETRY: Duration = Duration::from_secs(1);

pub(crate) struct Reports {
    live: Arc<LiveScene>,
    recalled: tokio::sync::Mutex<Recalled>,
}

/// All events that a scene's history has up to a tick. Viewers tend to come back together.
#[derive(Default)]
struct Recalled {
    events: Vec<(Audience, ParticleEvent)>,
    through: Tick,
    /// The scene's, when they were computed.
    loads: u64,
}

impl Reports {
    pub(super) fn new(live: Arc<LiveScene>) -> Reports {
        Reports { live, recalled: Default::default() }
    }

    pub(super) async fn run(&self) {
        loop {
            self.live.wake.reports.notified().await;
            let mut kept = None;
            while let Some(next) = self.next_to_report() {
                self.live.settle(next).await;
                let started = Instant::now();
                kept = self.report(kept).await.inspect_err(|cause| tracing::error!(scene = self.live.name, %cause, "particles' events have to wait")).ok();
                sleep(if kept.is_some() { started.elapsed() * REST } else { RETRY }).await;
            }
        }
    }

    fn next_to_report(&self) -> Option<Tick> {
        let state = self.live.advance();
        state.is_reporting().then(|| state.computed.through + 1)
    }

    /// One round. It goes on with the last one's particles, unless the scene was read afresh since.
    async fn report(&self, kept: Option<(Reporter, u64)>) -> io::Result<(Reporter, u64)> {
        let begin = |state: &mut State| {
            let (first, last) = (state.computed.through + 1, state.settled());
            let timeline = state.scene.reporters_since(first);
            if first <= timeline.earliest() {
                let (kind, about) = (NoticeKind::Missed, About::Scene {});
                state.scene.notify(Notice::open(kind, first, about));
                let (bytes, reported) = (encode(&ServerMessage::Missed), timeline.earliest());
                state.outbox.send_after(Tick::DAWN, Bulletin::open(bytes, reported));
            }
            state.computed.is_under_way = true;
            (timeline, first, last, state.loads)
        };
        let (timeline, first, last, loads) = self.live.with_colliders(begin).await?;
        let reporter = kept.filter(|it| it.1 == loads).unwrap_or_default().0;
        let (reporter, found) = particle_events(reporter, timeline, first..=last).await;
        self.live.services.metrics.particle_events.inc_by(found.len() as u64);
        let events: Vec<_> =
            found.iter().map(|((_, audience), event)| (audience.clone(), event.clone())).collect();
        let bulletin = (!events.is_empty())
            .then(|| Bulletin::of(events, last, |events| ServerMessage::Particles { events }));

        let State { scene, outbox, computed, .. } = &mut *self.live.advance();
        found.into_iter().for_each(|(emitter, event)| scene.report(emitter, event));
        if let Some(bulletin) = bulletin {
            outbox.send_after(last, bulletin);
        }
        *computed = Computed { through: last, is_under_way: false };
        if outbox.has_delayed() {
            self.live.wake.news.notify_one();
        }
        Ok((reporter, loads))
    }

    /// The messages that bring a viewer's events from one tick up to another.
    pub async fn recall(&self, after: Tick, through: Tick, clearance: &Clearance) -> Vec<Bytes> {
        if after >= through {
            return Vec::new();
        }
        let (recalled, loads) = (&mut *self.recalled.lock().await, self.live.lock().loads);
        if recalled.loads != loads {
            *recalled = Recalled { loads, ..Recalled::default() };
        }
        let first = recalled.through + 1;
        let Ok((earliest, timeline)) =
            self.live.read_with_colliders(|it| (it.earliest(), it.reporters_since(first))).await
        else {
            return vec![encode(&ServerMessage::Missed)];
        };
        let (_, found) = particle_events(Reporter::default(), timeline, first..=through).await;
        recalled.events.retain(|(_, event)| event.tick > earliest);
        recalled.events.extend(found.into_iter().map(|((_, audience), event)| (audience, event)));
        recalled.through = recalled.through.max(through);

        let is_owed = |event: &&ParticleEvent| after < event.tick && event.tick <= through;
        let seen = recalled.events.iter().filter(|it| clearance.admits(&it.0)).map(|it| &it.1);
        let events: Vec<_> = seen.filter(is_owed).cloned().collect();
        let missed = (after < earliest).then_some(ServerMessage::Missed);
        let found = (!events.is_empty()).then_some(ServerMessage::Particles { events });
        missed.iter().chain(&found).map(encode).collect()
    }

    /// Frees the recalled events once the history no longer has any of them.
    pub(super) fn tidy(&self, now: Tick) {
        if let Ok(mut recalled) = self.recalled.try_lock()
            && recalled.through < now - Timeline::HISTORY
        {
            *recalled = Recalled::default();
        }
    }
}

/// Those of some ticks, as far back as a timeline reaches.
async fn particle_events(
    mut reporter: Reporter,
    timeline: Timeline,
    ticks: RangeInclusive<Tick>,
) -> (Reporter, Vec<((EmitterSerial, Audience), ParticleEvent)>) {
    if ticks.is_empty() || timeline.emitters().next().is_none() {
        return (reporter, Vec::new());
    }
    let compute = move || {
        let found = reporter.events(&timeline, ticks).into_iter();
        (
            reporter,
            found.map(|(serial, event)| ((serial, timeline.audience_of(serial)), event)).collect(),
        )
    };
    spawn_blocking(compute).await.unwrap_or_default()
}
