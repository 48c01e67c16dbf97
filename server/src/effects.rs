//! The stored effects. One that has a gallery effect's name stands in its place.

use std::collections::BTreeMap;
use std::sync::Arc;

use parking_lot::RwLock;
use sparkcast_effect::json::unknown;
use sparkcast_effect::{Effect, gallery};

#[derive(Clone)]
pub(crate) struct Stored {
    pub effect: Arc<Effect>,
    pub is_built_in: bool,
}

pub(crate) struct Effects(RwLock<BTreeMap<String, Stored>>);

fn built_in(effect: &Effect) -> Stored {
    Stored { effect: Arc::new(effect.clone()), is_built_in: true }
}

impl Effects {
    pub fn with_gallery() -> Effects {
        let effects = gallery::all().map(|(name, effect)| (name.to_owned(), built_in(effect)));
        Effects(RwLock::new(effects.collect()))
    }

    pub fn all(&self) -> BTreeMap<String, Stored> {
        self.0.read().clone()
    }

    /// An effect, or a message that names the nearest there is.
    pub fn get(&self, name: &str) -> Result<Stored, String> {
        let effects = self.0.read();
        let absent = || unknown("effect", name, effects.keys().map(String::as_str));
        effects.get(name).cloned().ok_or_else(absent)
    }

    /// Stores an effect, and says whether the caller had none of that name.
    pub fn put(&self, name: String, effect: Arc<Effect>) -> bool {
        let old = self.0.write().insert(name, Stored { effect, is_built_in: false });
        old.is_none_or(|old| old.is_built_in)
    }

    pub fn remove(&self, name: &str) {
        match gallery::get(name) {
            Some(effect) => self.0.write().insert(name.to_owned(), built_in(effect)),
            None => self.0.write().remove(name),
        };
    }
}
