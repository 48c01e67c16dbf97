//! The level as a whole: its wind, who reads it, its limits, and what time does to it.

use std::sync::Arc;

use sparkcast_effect::Compiled;
use sparkcast_json::FieldError;
use sparkcast_protocol::{
    Collider, EmitterSerial, Event, Level, Position, PropSerial, TICKS_PER_SECOND, Tick, Timeline,
    Wind,
};

use super::Scene;
use super::commands::Player;
use crate::budget::{Cost, within};
use crate::level::Past;
use crate::{Refusal, SceneLimits, Settings, Update, snapshot_size};

/// Refuses a program that reads the level, if its emitter is anchored or it needs too long a
/// history.
pub(super) fn check_reader(
    compiled: &Compiled,
    is_anchored: bool,
    past: &Past,
    limits: &SceneLimits,
) -> Result<(), Refusal> {
    match compiled.program.level_reach(&compiled.lineages) {
        0 => Ok(()),
        _ if is_anchored => Err(Refusal::Invalid(FieldError::new(
            "/anchor",
            "each viewer draws an anchored emitter at a place of its own, so it cannot use the scene's solids, forces or wind",
        ))),
        reach if reach > past.reach() => {
            within("level_ticks", past.ticks(reach, None), limits.level_ticks)
        }
        _ => Ok(()),
    }
}

/// The wind's velocity and its gusts, as viewers get them.
fn wind_of(settings: &Settings) -> (Position, i32) {
    let velocity = settings.stage.flip(settings.wind).map(|it| it / TICKS_PER_SECOND as f64);
    (Position::from_units(velocity), (settings.gusts * f64::from(1 << 14)).round() as i32)
}

impl Scene {
    /// Its solids, forces and wind, as viewers have them.
    pub fn level(&self) -> &Level {
        self.stream.timeline.level()
    }

    /// See [`Timeline::awaits_colliders`]. The scene itself needs none.
    pub fn awaits_colliders(&self) -> bool {
        self.stream.timeline.awaits_colliders()
    }

    /// See [`Timeline::supply`].
    pub fn supply(&mut self, collider: Collider) {
        self.stream.timeline.supply(collider);
    }

    pub(super) fn is_anchored(&self, emitter: EmitterSerial) -> bool {
        self.stream.timeline.emitter(emitter).is_some_and(|it| it.anchor.is_some())
    }

    /// Notes whether an emitter's new program reports events or reads the level.
    pub(super) fn note_program(&mut self, serial: EmitterSerial) {
        let Compiled { program, lineages, .. } = &*self.emitters[&serial].0.compiled;
        self.reporters.extend(program.reports().then_some(serial));
        if let reach @ 1.. = program.level_reach(lineages) {
            Arc::make_mut(&mut self.props).past.add_reader(serial, reach);
        }
    }

    /// Sets room aside for an update's keys, and for so many bytes of something new.
    pub(super) fn reserve_changes(
        &mut self,
        player: Player,
        prop: Option<PropSerial>,
        update: &Update,
        bytes: u64,
    ) -> Result<(), Refusal> {
        let (past, limits) = (&self.props.past, self.ledger.limits);
        let keys = u64::from(update.position.is_some()) + u64::from(update.rotation.is_some());
        let count = keys + u64::from(bytes > 0);
        if count == 0 {
            return Ok(());
        } else if keys > 0 && past.ticks(0, prop) > past.ticks(0, None) {
            within("level_ticks", past.ticks(past.reach(), prop), limits.level_ticks)?;
        }
        let (needed, limit) = (
            past.changes(player) + count,
            limits.level_changes.saturating_mul(limits.player_percent) / 100,
        );
        if player.is_some() && needed > limit {
            return Err(Refusal::OverQuota { what: "player_percent", needed, limit });
        }
        within("level_changes", past.changes(None) + count, limits.level_changes)?;
        self.ledger.reserve(Cost::of_bytes(bytes + keys * snapshot_size::KEY), self.settings.budget)
    }

    /// Takes on the wind of new settings. A scene that closes is not refused.
    pub(super) fn set_wind(&mut self, settings: &Settings, is_forced: bool) -> Result<(), Refusal> {
        let (velocity, gusts) = wind_of(settings);
        if (velocity, gusts) == wind_of(&self.settings) {
            return Ok(());
        } else if is_forced {
            self.ledger.replace(Cost::default(), Cost::of_bytes(snapshot_size::WIND));
        } else {
            self.reserve_changes(None, None, &Update::default(), snapshot_size::WIND)?;
        }
        Arc::make_mut(&mut self.props).past.note(self.open, None, [1, snapshot_size::WIND]);
        let gusty = self.level().winds().last().filter(|it| it.gusts != 0);
        let wind = Wind {
            tick: self.open,
            velocity,
            gusts,
            epoch: gusty.map_or(self.open, |it| it.epoch),
        };
        self.stream.publish(Event::Blown { wind });
        Ok(())
    }

    /// Removes the props whose time is up, and forgets the history that nothing needs.
    pub(super) fn update_level(&mut self) {
        if self.props_due <= self.open {
            let outages = Scene::with_lead(&self.outages, &self.settings);
            let ends = self.props.all().map(|(kind, id, it)| {
                (it.until.min(it.lease_end(&outages)), kind, id.clone(), it.until)
            });
            let (mut over, rest): (Vec<_>, Vec<_>) =
                ends.filter(|it| it.0 < Tick::NEVER).partition(|it| it.0 <= self.open);
            self.props_due = rest.iter().map(|it| it.0).fold(Tick::NEVER, Tick::min);
            over.sort();
            for (end, kind, id, until) in over {
                self.stream.has_lapses |= end < until;
                self.end_prop(kind, &id, end);
            }
            self.is_excusing |= self.props.all().any(|it| it.2.excused(&outages) > it.2.renewed);
        }
        if let Some(tick) = self.props.past.spent(self.open) {
            self.ledger.release(Cost::of_bytes(Arc::make_mut(&mut self.props).past.forget(tick)));
            self.stream.timeline.trim_level(self.now - Timeline::HISTORY);
        }
    }
}
