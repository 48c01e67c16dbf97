//! Keeps emitters from the players who are not in their audiences.

use std::collections::BTreeSet;

use sparkcast_protocol::{Audience, Clearance};

use super::Scene;
use crate::{Command, EmitterId, EmitterView, Outcome, Refusal, Selector};

impl Scene {
    /// Those of the emitters that it remembers.
    pub fn audiences(&self) -> BTreeSet<Audience> {
        self.stream.timeline.audiences()
    }

    /// One emitter, unless it is hidden from the one who asks.
    pub fn emitter_for(
        &self,
        id: &EmitterId,
        clearance: &Clearance,
    ) -> Result<EmitterView, Refusal> {
        self.check_seen(id, clearance).and_then(|()| self.emitter(id))
    }

    /// How many emitters the API shows to someone, and how much of the budget those take.
    pub fn load_seen_with(&self, clearance: &Clearance) -> (usize, u64) {
        let all =
            (*clearance != Clearance::All).then(|| self.emitters.values()).into_iter().flatten();
        let hidden = all.map(|it| &it.0).filter(|it| !clearance.admits(&it.audience));
        hidden.fold((self.emitter_count(), self.reserved_particles()), |(count, particles), it| {
            (
                count - usize::from(it.removed().is_none()),
                particles.saturating_sub(it.cost().particles()),
            )
        })
    }

    pub(super) fn perform_as(
        &mut self,
        player: &str,
        command: Command,
        clearance: &Clearance,
    ) -> Result<Outcome, Refusal> {
        self.check_named(&command, clearance)?;
        let mut outcome = self.perform(command, Some(player))?;
        let parts = outcome.parts.iter_mut().map(|it| &mut it.emitters);
        for emitters in parts.chain([&mut outcome.emitters]) {
            emitters
                .retain(|it| clearance.admits_groups(it.audience.as_deref().unwrap_or_default()));
        }
        Ok(outcome)
    }

    /// Even an emitter that is shared, or was given to them, is not there for those who cannot see it.
    fn check_named(&self, command: &Command, clearance: &Clearance) -> Result<(), Refusal> {
        match command {
            Command::Change(id, _)
            | Command::Renew { selector: Selector::Id(id), .. }
            | Command::Remove { selector: Selector::Id(id), .. } => self.check_seen(id, clearance),
            Command::Together(commands) => {
                commands.iter().enumerate().try_for_each(|(index, it)| {
                    self.check_named(it, clearance)
                        .map_err(|refusal| Refusal::Part(index, refusal.into()))
                })
            }
            _ => Ok(()),
        }
    }

    fn check_seen(&self, id: &EmitterId, clearance: &Clearance) -> Result<(), Refusal> {
        match self.listed.get(id).map(|serial| &self.emitters[serial].0.audience) {
            Some(audience) if !clearance.admits(audience) => Err(Refusal::NoEmitter(id.clone())),
            _ => Ok(()),
        }
    }
}
