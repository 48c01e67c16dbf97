//! Computes where particles died and collided as soon as their ticks are settled, which is the
//! scene's lead before viewers show them.

use std::ops::RangeInclusive;

use sparkcast_protocol::{EmitterSerial, ParticleEvent, ServerMessage, Tick, Timeline};
use sparkcast_scene::{About, Notice, NoticeKind};
use tokio::task::spawn_blocking;
use tokio::time::{Instant, sleep};

use super::{Frame, Host, encode};

/// A scene rests this many times as long as it computed. A round costs the same however many ticks
/// it covers, so a costly scene's events come later, and none is lost.
const REST: u32 = 3;

impl Host {
    pub(super) async fn keep_reporting(&self) {
        loop {
            self.reports_wait.notified().await;
            while let Some(next) = self.next_to_report() {
                self.settle(next).await;
                let started = Instant::now();
                self.report().await;
                sleep(started.elapsed() * REST).await;
            }
        }
    }

    fn next_to_report(&self) -> Option<Tick> {
        let state = self.present();
        state.is_reporting().then(|| state.reported + 1)
    }

    async fn report(&self) {
        let (timeline, first, last) = {
            let state = &mut *self.present();
            let (first, last) = (state.reported + 1, state.settled());
            let timeline = state.scene.reporters_since(first);
            if first <= timeline.earliest() {
                state.scene.notify(Notice {
                    kind: NoticeKind::Missed,
                    tick: first,
                    about: About::Scene {},
                });
                let missed =
                    Frame { bytes: encode(&ServerMessage::Missed), reported: timeline.earliest() };
                state.delayed_frames.push_back((Tick::DAWN, missed));
            }
            (state.reporting_after, state.reported) = (Some(state.reported), last);
            (timeline, first, last)
        };
        let found = particle_events(timeline, first..=last).await;
        self.services.metrics.particle_events.inc_by(found.len() as u64);
        let events: Vec<_> = found.iter().map(|(_, event)| event.clone()).collect();
        let message = (!events.is_empty()).then(|| encode(&ServerMessage::Particles { events }));

        let state = &mut *self.present();
        found.into_iter().for_each(|(serial, event)| state.scene.report(serial, event));
        state.delayed_frames.extend(message.map(|bytes| (last, Frame { bytes, reported: last })));
        state.reporting_after = None;
        if !state.delayed_frames.is_empty() {
            self.news_waits.notify_one();
        }
    }
}

/// Those of some ticks, as far back as a timeline reaches.
pub(super) async fn particle_events(
    timeline: Timeline,
    ticks: RangeInclusive<Tick>,
) -> Vec<(EmitterSerial, ParticleEvent)> {
    let ticks = (timeline.earliest() + 1).max(*ticks.start())..=*ticks.end();
    if ticks.is_empty() || timeline.emitters().next().is_none() {
        return Vec::new();
    }
    spawn_blocking(move || sparkcast_sim::Reporter::default().events(&timeline, ticks))
        .await
        .unwrap_or_default()
}
