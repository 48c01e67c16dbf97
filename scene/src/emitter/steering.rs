//! Adds keys to an emitter's tracks.

use sparkcast_protocol::{Event, Glides, Key, Tick, Track};

use super::Emitter;
use super::actions::Reserve;
use crate::budget::Cost;
use crate::stream::Stream;
use crate::{Refusal, Update};

fn key<V: Glides>(track: &Track<V>, to: Option<V>, tick: Tick, glide: u32) -> Option<Key<V>> {
    // A glide would replace a jump on the same tick, and leave a trail along all of it.
    let is_after_jump = glide > 0 && track.jumps_at(tick);
    to.map(|to| Key { tick: tick + i64::from(is_after_jump), glide, to })
}

impl Emitter {
    pub(super) fn steer(
        &mut self,
        update: &Update,
        tick: Tick,
        stream: &mut Stream,
        reserve: Reserve,
    ) -> Result<(), Refusal> {
        let usage = self.usage.after(update);
        if usage != self.usage {
            let cost = Cost::of_emitter(&self.compiled, usage)
                - Cost::of_emitter(&self.compiled, self.usage);
            reserve(cost)?;
            self.holdings.hold(cost, Tick::NEVER);
            self.usage = usage;
        }
        let (emitter, glide) = (self.serial, update.glide);
        let Some(history) = stream.timeline.emitter(emitter) else { return Ok(()) };
        let rotation = update.rotation.map(|to| to.near(history.rotation.at(tick)));
        let events = [
            key(&history.position, update.position, tick, glide)
                .map(|key| Event::Moved { emitter, key }),
            key(&history.target, update.target, tick, glide)
                .map(|key| Event::Aimed { emitter, key }),
            key(&history.rotation, rotation, tick, glide).map(|key| Event::Turned { emitter, key }),
            key(&history.scale, update.scale, tick, glide)
                .map(|key| Event::Scaled { emitter, key }),
            key(&history.intensity, update.intensity, tick, glide)
                .map(|key| Event::Throttled { emitter, key }),
            key(&history.tint, update.tint, tick, glide).map(|key| Event::Tinted { emitter, key }),
        ];
        events.into_iter().flatten().for_each(|event| stream.publish(event));
        Ok(())
    }
}
