//! What a scene is told from outside its log: particles' events, which its host computes, and desyncs.

use sparkcast_protocol::{Audience, EmitterSerial, Incident, ParticleEvent, Tick, Timeline};

use super::Scene;
use crate::{About, Notice, NoticeKind};

impl Scene {
    /// Whether any emitter that it remembers has had a layer with `events`.
    pub fn has_reporters(&self) -> bool {
        !self.reporters.is_empty()
    }

    /// A timeline of those emitters, without the ones whose particles were all gone before a tick.
    pub fn reporters_since(&self, tick: Tick) -> Timeline {
        let timeline = &self.stream.timeline;
        let is_alive = |serial: &EmitterSerial| {
            let mut editions = timeline.emitter(*serial).into_iter().flat_map(|it| it.editions());
            editions.any(|edition| timeline.last_death(edition) >= tick)
        };
        timeline.excerpt(self.reporters.iter().copied().filter(is_alive))
    }

    /// Tells its event streams of a particle's event, when the tick has come.
    pub fn report(&mut self, (serial, audience): (EmitterSerial, Audience), event: ParticleEvent) {
        let ParticleEvent {
            incident, tick, emitter, layer, id, particle, position, contact, ..
        } = event;
        let kind = if incident == Incident::Died { NoticeKind::Died } else { NoticeKind::Collided };
        let labels = self.emitters.get(&serial).map(|it| it.0.labels.clone()).unwrap_or_default();
        let about = About::Particle { emitter, labels, layer, id, particle, position, contact };
        self.notify(Notice { kind, tick, about, audience });
    }

    /// Tells its event streams of anything else, when the tick has come.
    pub fn notify(&mut self, notice: Notice) {
        self.stream.notify(notice);
    }
}
