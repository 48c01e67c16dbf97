//! The stored shows and triggers. They are kept as they were written, and read again at each use.

use std::collections::{BTreeMap, HashMap};
use std::io;
use std::sync::Arc;
use std::time::Instant;

use rusqlite::Connection;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::Editor;
use crate::digest;
use crate::error::Cause;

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

/// A trigger's `description` column.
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

#[derive(Default)]
pub(crate) struct Repertoire {
    pub shows: BTreeMap<String, Arc<Show>>,
    /// By scene and name.
    pub triggers: BTreeMap<(String, String), Arc<Trigger>>,
    /// By a digest of the secret, so that the time that a look-up takes tells nothing of it.
    hooks: HashMap<String, Arc<Trigger>>,
}

impl Repertoire {
    pub fn load(db: &Connection) -> Result<Repertoire, Cause> {
        let mut repertoire = Repertoire::default();
        for (name, _) in BUILT_IN {
            repertoire.shows.extend(Show::built_in(name).map(|show| (name.to_owned(), show)));
        }
        let pair = |row: &rusqlite::Row| <(String, String)>::try_from(row);
        for row in db.prepare("SELECT name, definition FROM shows")?.query_map([], pair)? {
            let (name, definition) = row?;
            repertoire.shows.insert(name, Show::new(serde_json::from_str(&definition)?, false));
        }
        for row in db.prepare("SELECT name, description FROM triggers")?.query_map([], pair)? {
            repertoire.add_trigger(serde_json::from_str(&row?.1)?);
        }
        Ok(repertoire)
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

    fn add_trigger(&mut self, trigger: Arc<Trigger>) {
        self.hooks.insert(digest(&trigger.secret), trigger.clone());
        self.triggers.insert((trigger.scene.clone(), trigger.name.clone()), trigger);
    }
}

impl Editor<'_> {
    pub async fn put_show(&self, name: String, show: Arc<Show>) -> io::Result<()> {
        let row = (name.clone(), show.definition.to_string());
        self.execute("INSERT OR REPLACE INTO shows VALUES (?1, ?2)", row).await?;
        self.library.catalogue.write().repertoire.shows.insert(name, show);
        Ok(())
    }

    pub async fn remove_show(&self, name: String) -> io::Result<()> {
        self.execute("DELETE FROM shows WHERE name = ?1", [name.clone()]).await?;
        let shows = &mut self.library.catalogue.write().repertoire.shows;
        shows.remove(&name);
        shows.extend(Show::built_in(&name).map(|show| (name, show)));
        Ok(())
    }

    /// One that it replaces must have the same secret.
    pub async fn put_trigger(&self, trigger: Arc<Trigger>) -> io::Result<()> {
        let row = (trigger.scene.clone(), trigger.name.clone(), serde_json::to_string(&trigger)?);
        self.execute("INSERT OR REPLACE INTO triggers VALUES (?1, ?2, ?3)", row).await?;
        self.library.catalogue.write().repertoire.add_trigger(trigger);
        Ok(())
    }

    pub async fn remove_trigger(&self, trigger: &Trigger) -> io::Result<()> {
        let key = (trigger.scene.clone(), trigger.name.clone());
        self.execute("DELETE FROM triggers WHERE scene = ?1 AND name = ?2", key.clone()).await?;
        let repertoire = &mut self.library.catalogue.write().repertoire;
        repertoire.triggers.remove(&key);
        repertoire.hooks.remove(&digest(&trigger.secret));
        Ok(())
    }
}
