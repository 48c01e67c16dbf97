//! What each event does to a timeline.

use std::sync::Arc;

use super::Timeline;
use crate::{
    EmitterHistory, EmitterSerial, Event, Glides, Key, PropHistory, PropSerial, Tick, Track,
};

/// What an event changed: whoever has computed this emitter at or past `from` must do so again.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Rewrite {
    /// The one emitter affected, or [`LEVEL`](Self::LEVEL).
    pub emitter: EmitterSerial,
    /// The first tick affected.
    pub from: Tick,
}

impl Rewrite {
    /// Stands for every emitter that reads the level. No emitter has this number.
    pub const LEVEL: EmitterSerial = EmitterSerial(0);
}

#[doc(hidden)]
impl Timeline {
    /// Takes in one event. Events about unknown emitters are ignored.
    pub fn apply(&mut self, event: Event) -> Option<Rewrite> {
        match event {
            Event::Program { hash, program } => self.load(hash, program),
            Event::Created { emitter, id, program, epoch, anchor, audience, setup, tuning } => {
                let history = EmitterHistory::new(emitter, id, (program, tuning), epoch, *setup);
                self.add(EmitterHistory { anchor, audience, ..history });
            }
            Event::Edited { emitter, tick, program, tuning } => {
                let audience = self.emitters.get(&emitter)?.audience.clone();
                self.count_user(&audience, &program, &tuning.steps, 1);
                return self.rewrite(emitter, |it| it.edit(tick, program, tuning));
            }
            Event::Outlived { emitter, edits, tick } => {
                self.earliest = self.earliest.max(tick);
                let edition = self.emitters.get_mut(&emitter)?.outlive(edits)?;
                self.count_user(&self.audience_of(emitter), &edition.program, &edition.steps, -1);
            }
            Event::Veiled { emitter, until } => {
                let edition = &mut self.emitters.get_mut(&emitter)?.current;
                edition.veiled_until = Some(until);
            }
            Event::Handover { emitter, handover } => {
                self.emitters.get_mut(&emitter)?.current.handovers.push(handover);
            }
            Event::Windows { emitter, windows } => {
                let from = windows.first()?.from;
                return self.rewrite(emitter, |it| {
                    it.current.windows.0.extend(windows.0);
                    it.current.first_shown(from)
                });
            }
            Event::Cut { emitter, tick } => {
                return self.rewrite(emitter, |it| it.current.cut(tick));
            }
            Event::Moved { emitter, key } => {
                return self.steer(emitter, key, |it| &mut it.position);
            }
            Event::Aimed { emitter, key } => return self.steer(emitter, key, |it| &mut it.target),
            Event::Turned { emitter, key } => {
                return self.steer(emitter, key, |it| &mut it.rotation);
            }
            Event::Scaled { emitter, key } => return self.steer(emitter, key, |it| &mut it.scale),
            Event::Throttled { emitter, key } => {
                return self.steer(emitter, key, |it| &mut it.intensity);
            }
            // It is only drawn with, so nothing has to be computed again.
            Event::Tinted { emitter, key } => self.emitters.get_mut(&emitter)?.tint.push(key),
            Event::Tuned { emitter, index, key } => {
                let history = self.emitters.get_mut(&emitter)?;
                let runnable = &self.programs.get(&history.current.program)?.plain;
                history.track_mut(index, *runnable.program.values.get(index)?).push(key);
                return (index < runnable.row_values)
                    .then_some(Rewrite { emitter, from: key.tick });
            }
            Event::Faded { emitter, visible_within } => {
                self.emitters.get_mut(&emitter)?.visible_within = visible_within;
            }
            Event::Burst { emitter, burst } => {
                return self.rewrite(emitter, |it| it.current.bursts.push_mut(burst).tick);
            }
            Event::Cleared { emitter, tick } => {
                return self.rewrite(emitter, |it| *it.cleared.insert(tick));
            }
            Event::Forgotten { emitter, tick } => {
                self.earliest = self.earliest.max(tick);
                let history = self.emitters.remove(&emitter)?;
                history
                    .editions()
                    .for_each(|it| self.count_user(&history.audience, &it.program, &it.steps, -1));
            }
            Event::Recast { emitter, standing } => {
                self.emitters.get_mut(&emitter)?.standing = standing
            }
            Event::Placed { prop } => {
                let from = prop.from;
                Arc::make_mut(&mut self.level).place(prop);
                return Some(Rewrite { emitter: Rewrite::LEVEL, from });
            }
            Event::PropMoved { prop, key } => {
                return self.change_prop(prop, key.tick, |it| it.position.push(key));
            }
            Event::PropTurned { prop, key } => {
                return self.change_prop(prop, key.tick, |it| it.rotation.push(key));
            }
            Event::PropEnded { prop, tick } => {
                return self.change_prop(prop, tick, |it| it.until = Some(tick));
            }
            Event::Blown { wind } => {
                Arc::make_mut(&mut self.level).blow(wind);
                return Some(Rewrite { emitter: Rewrite::LEVEL, from: wind.tick });
            }
            Event::Staged { stage } => self.stage = stage,
            Event::Preloaded { effect, program: Some(program) } => {
                _ = self.preload.insert(effect, program)
            }
            Event::Preloaded { effect, program: None } => _ = self.preload.remove(&effect),
            Event::Unknown => {}
        }
        None
    }

    /// `change` gives the first tick that it affects.
    fn rewrite(
        &mut self,
        emitter: EmitterSerial,
        change: impl FnOnce(&mut EmitterHistory) -> Tick,
    ) -> Option<Rewrite> {
        Some(Rewrite { emitter, from: change(self.emitters.get_mut(&emitter)?) })
    }

    fn change_prop(
        &mut self,
        prop: PropSerial,
        from: Tick,
        change: impl FnOnce(&mut PropHistory),
    ) -> Option<Rewrite> {
        change(Arc::make_mut(&mut self.level).prop_mut(prop)?);
        Some(Rewrite { emitter: Rewrite::LEVEL, from })
    }

    fn steer<V: Glides>(
        &mut self,
        emitter: EmitterSerial,
        key: Key<V>,
        track: fn(&mut EmitterHistory) -> &mut Track<V>,
    ) -> Option<Rewrite> {
        track(self.emitters.get_mut(&emitter)?).push(key);
        Some(Rewrite { emitter, from: key.tick })
    }
}
