//! The stored shows and triggers. They are kept as they were written, and read again at each use.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;
use std::time::Instant;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::base::{Cause, digest};
use crate::storage::Row;

const BUILT_IN: [(&str, &str); 1] = [("fireworks", include_str!("../../shows/fireworks.json"))];

pub(crate) struct Show {
    pub definition: Value,
    pub hash: String,
    pub is_built_in: bool,
}

impl Show {
    pub fn new(definition: Value, is_built_in: bool) -> Arc<Show> {
        Arc::new(Show { hash: digest(definition.to_string()), definition, is_built_in })
    }

    fn built_in(name: &str) -> Option<Arc<Show>> {
        let (_, text) = BUILT_IN.iter().find(|it| it.0 == name)?;
        Some(Show::new(serde_json::from_str(text).expect("built-in shows are tested"), true))
    }

    pub fn cues(&self) -> &[Value] {
        self.definition["cues"].as_array().map_or(&[], Vec::as_slice)
    }
}

/// A trigger's row.
#[derive(Serialize, Deserialize)]
pub(crate) struct Trigger {
    pub scene: String,
    pub name: String,
    pub secret: String,
    /// In ticks.
    pub cooldown: u32,
    pub command: Value,
    /// Held while it fires, with when its scene last refused it.
    #[serde(skip)]
    pub turn: tokio::sync::Mutex<Option<Instant>>,
}

impl Trigger {
    pub(super) fn key(&self) -> String {
        format!("{}/{}", self.scene, self.name)
    }
}

pub(crate) struct ShowsAndTriggers {
    pub shows: BTreeMap<String, Arc<Show>>,
    /// By scene and name.
    pub triggers: BTreeMap<(String, String), Arc<Trigger>>,
    /// By a digest of the secret, so that the time that a look-up takes tells nothing of it.
    hooks: HashMap<String, Arc<Trigger>>,
}

impl ShowsAndTriggers {
    pub(super) fn new() -> ShowsAndTriggers {
        let shows = BUILT_IN.iter().filter_map(|it| Some((it.0.to_owned(), Show::built_in(it.0)?)));
        ShowsAndTriggers {
            shows: shows.collect(),
            triggers: BTreeMap::new(),
            hooks: HashMap::new(),
        }
    }

    pub fn hook(&self, secret: &str) -> Option<Arc<Trigger>> {
        self.hooks.get(&digest(secret)).cloned()
    }

    /// A stored show or a trigger that names something under this key, in words.
    pub fn user_of(&self, key: &str, name: &str) -> Option<String> {
        let names = |command: &Value| command[key] == name;
        let mut shows = self.shows.iter().filter(|(_, show)| !show.is_built_in);
        let show = shows.find(|(_, show)| {
            let by_default = |cue: &Value| {
                let param = cue[key]["param"].as_str();
                param.is_some_and(|param| show.definition["params"][param]["default"] == name)
            };
            show.cues().iter().any(|cue| names(cue) || by_default(cue))
        });
        show.map(|(show, _)| format!("show {show:?}")).or_else(|| {
            let trigger = self.triggers.values().find(|trigger| names(&trigger.command))?;
            Some(format!("trigger {:?} in scene {:?}", trigger.name, trigger.scene))
        })
    }

    pub(super) fn take_show(&mut self, Row { key, value, .. }: &Row) -> Result<(), Cause> {
        self.shows.remove(key);
        let own = value.as_deref().map(serde_json::from_str).transpose()?;
        let show = own.map(|it| Show::new(it, false)).or_else(|| Show::built_in(key));
        self.shows.extend(show.map(|show| (key.clone(), show)));
        Ok(())
    }

    pub(super) fn take_trigger(&mut self, Row { key, value, .. }: &Row) -> Result<(), Cause> {
        let (scene, name) = key.split_once('/').unwrap_or_default();
        let key = (scene.to_owned(), name.to_owned());
        if let Some(old) = self.triggers.remove(&key) {
            self.hooks.remove(&digest(&old.secret));
        }
        if let Some(row) = value {
            let trigger: Arc<Trigger> = serde_json::from_str(row)?;
            self.hooks.insert(digest(&trigger.secret), trigger.clone());
            self.triggers.insert(key, trigger);
        }
        Ok(())
    }
}
