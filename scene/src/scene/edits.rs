//! Emitters that follow a stored effect.

use std::sync::Arc;

use sparkcast_effect::Compiled;

use super::Scene;
use super::level::check_reader;
use crate::{EmitterId, EmitterView, Refusal};

/// A running emitter that takes on its stored effect's edits.
#[derive(Clone, Copy, Debug)]
pub struct Subscriber<'a> {
    /// Its name in the scene.
    pub id: &'a EmitterId,
    /// The effect's name.
    pub effect: &'a str,
    /// See [`EmitterSpec::overrides`](crate::EmitterSpec::overrides).
    pub overrides: &'a Arc<str>,
    /// What it runs now.
    pub compiled: &'a Arc<Compiled>,
}

impl Scene {
    /// Every emitter that an edit could change.
    pub fn subscribers(&self) -> impl Iterator<Item = Subscriber<'_>> {
        self.listed.keys().filter_map(|id| self.subscriber(id))
    }

    fn subscriber(&self, id: &EmitterId) -> Option<Subscriber<'_>> {
        let (emitter, _) = self.emitters.get(self.listed.get(id)?)?;
        let (effect, overrides) = (emitter.effect.as_deref()?, emitter.overrides.as_ref()?);
        let subscriber =
            Subscriber { id: &emitter.id, effect, overrides, compiled: &emitter.compiled };
        emitter.can_change(self.open).then_some(subscriber)
    }

    /// Gives those that were changed. It refuses only if that is none of those that could be.
    pub(super) fn edit(
        &mut self,
        effect: &str,
        overrides: &Arc<str>,
        compiled: &Arc<Compiled>,
        ids: &[EmitterId],
    ) -> Result<Vec<EmitterView>, Refusal> {
        let (mut changed, mut refusal) = (Vec::new(), None);
        for id in ids {
            if self.subscriber(id).is_none_or(|it| (it.effect, it.overrides) != (effect, overrides))
            {
                continue;
            }
            let serial = self.serial_of(id)?;
            let fits = check_reader(
                compiled,
                self.is_anchored(serial),
                &self.props.past,
                &self.ledger.limits,
            );
            let Some((emitter, _)) = self.emitters.get_mut(&serial) else { continue };
            let room = (&mut self.ledger, self.settings.budget);
            match fits
                .and_then(|()| emitter.edit(compiled.clone(), self.open, &mut self.stream, room))
            {
                Ok(()) => {
                    self.note_program(serial);
                    self.update_emitter(serial);
                    changed.push(self.view(serial));
                }
                Err(refused) => refusal = Some(refused),
            }
        }
        refusal.filter(|_| changed.is_empty()).map_or(Ok(changed), Err)
    }
}
