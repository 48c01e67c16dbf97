//! Changes a running emitter's parameters.
//!
//! The scene compiles them itself, onto those that the emitter has by then. So changes from several
//! callers and cues add up in the order of the log.

use std::sync::Arc;

use serde_json::{Map, Value, json};
use sparkcast_effect::{Compiled, Overrides};
use sparkcast_json::FieldError;
use sparkcast_protocol::{Event, Key, Tick, Track};

use super::Emitter;
use super::steering::key;
use crate::spec::overrides_text;
use crate::stream::Stream;
use crate::{FontUser, Refusal, Update};

/// What an emitter is to run, and the overrides that give it.
pub(crate) struct Retuned {
    pub compiled: Arc<Compiled>,
    pub overrides: Arc<str>,
}

impl Emitter {
    fn given(&self) -> Value {
        self.overrides.as_ref().and_then(|it| it.parse().ok()).unwrap_or_else(|| json!({}))
    }

    /// The value of each parameter.
    pub(super) fn params(&self) -> Map<String, Value> {
        let Some(origin) = &self.compiled.template.origin else { return Map::new() };
        let (given, declared) = (self.given(), origin.definition["params"].as_object());
        let value = |(name, declaration): (&String, &Value)| {
            let own = Some(&given["params"][name]).filter(|it| !it.is_null());
            (name.clone(), own.unwrap_or(&declaration["default"]).clone())
        };
        declared.into_iter().flatten().map(value).collect()
    }

    pub fn font_user(&self) -> Option<FontUser> {
        Some(FontUser {
            origin: self.compiled.template.origin.clone()?,
            params: Some(self.params()),
        })
    }

    /// Compiles its effect again with an update's parameters.
    pub fn retuned(&self, update: &Update) -> Result<Retuned, Refusal> {
        let (before, mut assets) = (self.given(), self.compiled.assets());
        assets.0.extend(update.assets.clone());
        let (old, mut after) = (before["params"].as_object(), before.clone());
        let old = old.filter(|_| !update.drop_params).cloned().unwrap_or_default();
        after["params"] = old.into_iter().chain(update.params.clone()).collect();
        let [before, after] = [&before, &after].map(Overrides::of);
        let retuned = overrides_text(&after, "/params").and_then(|overrides| {
            let compiled = self.compiled.retune(&before, &after, &assets, "")?.into();
            Ok(Retuned { compiled, overrides })
        });
        retuned.map_err(|error| match error.pointer.starts_with("/params") {
            true => Refusal::Invalid(error),
            false => {
                Refusal::Invalid(FieldError::new("/params", format!("in the effect, {error}")))
            }
        })
    }

    /// The indices of the values that differ in what it is to run. A range's ends glide together, which
    /// keeps them in order.
    pub(super) fn changed_values(&self, next: &Compiled) -> Vec<usize> {
        let rows = next.template.row_values();
        let differs = |index| self.compiled.value(index) != next.value(index);
        let all = (0..next.template.values.len()).filter(|_| next.hash == self.compiled.hash);
        all.filter(|&index| differs(index) || index < rows && differs(index ^ 1)).collect()
    }

    /// Adds a key to the track of each of these values.
    pub(super) fn tune(&self, indices: &[usize], update: &Update, tick: Tick, stream: &mut Stream) {
        let (emitter, unchanged) = (self.serial, Track::default());
        for &index in indices {
            let tracks =
                stream.timeline.emitter(emitter).map(|it| it.tracks_for(&self.compiled.hash));
            let track = tracks.into_iter().flatten().find(|it| it.0 == index);
            let to = Some(self.compiled.value(index));
            let key: Option<Key<_>> = key(track.map_or(&unchanged, |it| &it.1), to, tick, update);
            key.into_iter().for_each(|key| stream.publish(Event::Tuned { emitter, index, key }));
        }
    }
}
