//! The stored effects that a scene has its viewers get ready for.

use std::collections::BTreeMap;
use std::sync::Arc;

use sparkcast_effect::Compiled;
use sparkcast_protocol::Event;

use super::Scene;
use crate::budget::Cost;
use crate::{Refusal, snapshot_size};

/// Effects by their names.
pub type Preload = BTreeMap<String, Arc<Compiled>>;

impl Scene {
    /// The effects that its viewers get ready for.
    pub fn preloaded(&self) -> &Preload {
        &self.preload
    }

    pub(super) fn preload(&mut self, mut effects: Preload, is_edit: bool) -> Result<(), Refusal> {
        if is_edit {
            let edited =
                |(name, old)| (String::clone(name), Arc::clone(effects.get(name).unwrap_or(old)));
            effects = self.preload.iter().map(edited).collect();
        }
        self.ledger.exchange(cost(&self.preload), cost(&effects), self.settings.budget)?;
        self.announce_preload(effects);
        Ok(())
    }

    /// As [`preload`](Self::preload), whatever the limits are.
    pub(super) fn force_preload(&mut self, effects: Preload) {
        self.ledger.replace(cost(&self.preload), cost(&effects));
        self.announce_preload(effects);
    }

    fn announce_preload(&mut self, effects: Preload) {
        for effect in self.preload.keys().filter(|name| !effects.contains_key(*name)).cloned() {
            self.stream.publish(Event::Preloaded { effect, program: None });
        }
        for (name, new) in &effects {
            if self.preload.get(name).is_none_or(|old| old.hash != new.hash) {
                let program = Some(new.template.with_steps(&[]));
                self.stream.publish(Event::Preloaded { effect: name.clone(), program });
            }
        }
        self.preload = effects;
    }
}

fn cost(effects: &Preload) -> Cost {
    Cost::of_bytes(effects.values().map(|it| snapshot_size::of_program(it)).sum())
}
