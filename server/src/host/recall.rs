//! Works out again the particles' events that a viewer has missed.

use axum::body::Bytes;
use sparkcast_protocol::{ParticleEvent, ServerMessage, Tick, Timeline};

use super::reports::particle_events;
use super::{Host, encode};

/// All events that a scene's history has up to a tick. Viewers tend to come back together.
#[derive(Default)]
pub(super) struct Recalled {
    events: Vec<ParticleEvent>,
    through: Tick,
}

impl Host {
    /// The messages that bring a viewer's events from one tick up to another.
    pub async fn recall(&self, after: Tick, through: Tick) -> Vec<Bytes> {
        if after >= through {
            return Vec::new();
        }
        let recalled = &mut *self.recalled.lock().await;
        let first = recalled.through + 1;
        let (earliest, timeline) =
            self.read(|scene| (scene.earliest(), scene.reporters_since(first)));
        let found = particle_events(timeline, first.max(earliest + 1)..=through).await;
        recalled.events.retain(|event| event.tick > earliest);
        recalled.events.extend(found.into_iter().map(|(_, event)| event));
        recalled.through = recalled.through.max(through);

        let is_owed = |event: &&ParticleEvent| after < event.tick && event.tick <= through;
        let events: Vec<_> = recalled.events.iter().filter(is_owed).cloned().collect();
        let found = (!events.is_empty()).then_some(ServerMessage::Particles { events });
        (after < earliest)
            .then_some(ServerMessage::Missed)
            .iter()
            .chain(&found)
            .map(encode)
            .collect()
    }

    pub(super) fn forget_recalled(&self, now: Tick) {
        if let Ok(mut recalled) = self.recalled.try_lock()
            && recalled.through < now - Timeline::HISTORY
        {
            *recalled = Recalled::default();
        }
    }
}
