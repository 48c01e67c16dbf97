//! The stored shows and triggers. They are kept as they were written, and read again at each use.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use serde_json::Value;
use sparkcast_json::unknown;

use super::Trigger;
use crate::base::{Cause, digest};
use crate::storage::Row;

const BUILT_IN: [(&str, &str); 1] = [("fireworks", include_str!("../../shows/fireworks.json"))];

/// The definition of a show that comes with the server, or a message that names those which do.
pub fn built_in_show(name: &str) -> Result<Value, String> {
    let absent = || unknown("built-in show", name, BUILT_IN.map(|it| it.0));
    let (_, text) = BUILT_IN.iter().find(|it| it.0 == name).ok_or_else(absent)?;
    Ok(serde_json::from_str(text).expect("built-in shows are tested"))
}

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
        built_in_show(name).ok().map(|it| Show::new(it, true))
    }

    pub fn cues(&self) -> &[Value] {
        self.definition["cues"].as_array().map_or(&[], Vec::as_slice)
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
            let trigger = self.triggers.values().find(|trigger| names(&trigger.rules.command))?;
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
