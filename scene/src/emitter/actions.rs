//! What commands do to an emitter. Each checks all that could refuse it before changing anything.

use std::sync::Arc;

use sparkcast_json::{FieldError, unknown};
use sparkcast_protocol::{Burst, Event, Position, Tick};

use super::params::Retuned;
use super::{Emitter, Ending};
use crate::budget::Cost;
use crate::stream::Stream;
use crate::{Action, Labels, MAX_LABELS, NoticeKind, Refusal, snapshot_size};

/// Sets a cost aside in the scene's budget in place of another, or refuses.
pub(super) type Reserve<'a> = &'a mut dyn FnMut(Cost, Cost) -> Result<(), Refusal>;

impl Emitter {
    pub fn check_labels(labels: &Labels) -> Result<(), Refusal> {
        match labels.len() {
            ..=MAX_LABELS => Ok(()),
            count => Err(Refusal::Invalid(FieldError::new(
                "/labels",
                format!("an emitter may have {MAX_LABELS} labels, not {count}"),
            ))),
        }
    }

    pub fn act(
        &mut self,
        (action, retuned): (Action, Option<Retuned>),
        tick: Tick,
        stream: &mut Stream,
        reserve: Reserve,
    ) -> Result<(), Refusal> {
        // Its particles still follow it, for as long as the API shows it.
        let is_steering = matches!(action, Action::Update(_)) && self.removed().is_none();
        if !self.can_change(tick) && !is_steering {
            return Err(Refusal::Expired(self.id.clone()));
        }
        let tuned = retuned.as_ref().map_or(0, |it| self.changed_values(&it.compiled).len());
        let bytes = Cost::of_bytes(snapshot_size::of_action(&action, tuned, &self.compiled));
        // An action that changes nothing reserves nothing.
        let mut added = Cost::default();
        let reserve: Reserve =
            &mut |new, old| reserve(new + bytes, old).map(|()| added = added + bytes);
        match action {
            Action::Update(update) => {
                let labels = update.relabels().then(|| update.relabelled(&self.labels));
                labels.as_ref().map(Self::check_labels).transpose()?;
                self.steer(&update, retuned, tick, stream, reserve)?;
                self.labels = labels.map_or_else(|| self.labels.clone(), Arc::new);
                self.custody.is_shared = update.shared.unwrap_or(self.custody.is_shared);
            }
            Action::Burst { count, layer, position } => {
                self.burst(count, layer.as_deref(), position, tick, stream, reserve)?;
            }
            Action::Pause => self.pause(tick, stream),
            Action::Resume => self.resume(tick, stream, reserve)?,
        }
        self.holdings.hold(added, snapshot_size::last_needed(tick, self.longest_reach));
        self.changed = tick;
        Ok(())
    }

    /// Takes it out of the API. Its particles live out, unless `clear`.
    pub fn remove(&mut self, tick: Tick, clear: bool, stream: &mut Stream) {
        if self.ending.is_none() {
            stream.publish(Event::Cut { emitter: self.serial, tick });
        }
        if self.removed().is_none() {
            self.notify(NoticeKind::Removed, tick, stream);
        }
        let mut gone = self.ending.map_or_else(|| self.last_death(tick, stream), |it| it.gone);
        if clear && tick < gone {
            stream.publish(Event::Cleared { emitter: self.serial, tick });
            gone = tick;
        }
        self.ending = Some(Ending { gone, delisted: tick, removed: self.removed().or(Some(tick)) });
        self.changed = tick;
    }

    fn burst(
        &mut self,
        count: u32,
        layer: Option<&str>,
        position: Option<Position>,
        tick: Tick,
        stream: &mut Stream,
        reserve: Reserve,
    ) -> Result<(), Refusal> {
        let names = || self.compiled.program.layers.iter().map(|layer| layer.name.as_str());
        let find = |name| {
            let absent =
                || Refusal::Invalid(FieldError::new("/layer", unknown("layer", name, names())));
            names().position(|known| known == name).ok_or_else(absent)
        };
        let layer = layer.map(find).transpose()?;
        let burst =
            Burst { tick, seed: self.scheduler.burst_seed(self.bursts), count, layer, position };
        let cost = Cost::of_burst(&self.compiled, self.usage, &burst);
        reserve(cost, Cost::default())?;
        self.holdings.hold(cost, tick + self.compiled.reach());
        self.bursts = self.bursts.wrapping_add(1);
        stream.publish(Event::Burst { emitter: self.serial, burst });
        self.notify(NoticeKind::Burst, tick, stream);
        Ok(())
    }

    fn pause(&mut self, tick: Tick, stream: &mut Stream) {
        if self.paused_at.is_none() {
            self.paused_at = Some(tick);
            stream.publish(Event::Cut { emitter: self.serial, tick });
            self.notify(NoticeKind::Paused, tick, stream);
        }
    }

    fn resume(&mut self, tick: Tick, stream: &mut Stream, reserve: Reserve) -> Result<(), Refusal> {
        let Some(paused_at) = self.paused_at else { return Ok(()) };
        let cost = Cost::of_resuming(&self.compiled, self.usage);
        reserve(cost, Cost::default())?;
        self.holdings.hold(cost, tick + self.compiled.reach());
        self.paused_at = None;
        self.zero = self.zero + (tick - paused_at);
        if paused_at <= self.start {
            self.start = self.start + (tick - paused_at);
        }
        self.run_from(tick, stream);
        self.notify(NoticeKind::Resumed, tick, stream);
        Ok(())
    }
}
