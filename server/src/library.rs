//! The stored effects and textures. An effect with a gallery effect's name stands in its place.

use std::collections::BTreeMap;
use std::io;
use std::sync::Arc;

use parking_lot::RwLock;
use rusqlite::{Connection, OptionalExtension};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sparkcast_effect::json::unknown;
use sparkcast_effect::{Effect, gallery};

use crate::digest;
use crate::error::Cause;
use crate::store::Store;

#[derive(Clone)]
pub(crate) struct Stored {
    pub effect: Arc<Effect>,
    /// Of its definition.
    pub hash: String,
    pub is_built_in: bool,
}

impl Stored {
    pub fn new(effect: Effect, is_built_in: bool) -> Stored {
        Stored {
            hash: digest(effect.definition().to_string()),
            effect: Arc::new(effect),
            is_built_in,
        }
    }
}

/// A stored picture.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Texture {
    pub name: String,
    /// Names its content.
    pub hash: String,
    pub media_type: String,
    pub width: u32,
    pub height: u32,
}

/// What is kept in memory: all but the textures' bytes.
#[derive(Default)]
pub(crate) struct Catalogue {
    pub effects: BTreeMap<String, Stored>,
    pub textures: BTreeMap<String, Texture>,
}

impl Catalogue {
    pub fn load(db: &Connection) -> Result<Catalogue, Cause> {
        let mut catalogue = Catalogue::default();
        for (name, effect) in gallery::all() {
            catalogue.effects.insert(name.to_owned(), Stored::new(effect.clone(), true));
        }
        let pair = |row: &rusqlite::Row| <(String, String)>::try_from(row);
        for row in db.prepare("SELECT name, definition FROM effects")?.query_map([], pair)? {
            let (name, definition) = row?;
            let effect = Effect::parse(definition.as_bytes())
                .map_err(|it| format!("effect {name:?}: {it}"))?;
            catalogue.effects.insert(name, Stored::new(effect, false));
        }
        for row in db.prepare("SELECT name, description FROM textures")?.query_map([], pair)? {
            let (name, description) = row?;
            catalogue.textures.insert(name, serde_json::from_str(&description)?);
        }
        Ok(catalogue)
    }
}

pub(crate) struct Library {
    store: Store,
    pub catalogue: RwLock<Catalogue>,
    turn: tokio::sync::Mutex<()>,
}

/// The right to change the library, so that what was checked before a change still holds.
pub(crate) struct Editor<'a> {
    library: &'a Library,
    _turn: tokio::sync::MutexGuard<'a, ()>,
}

impl Library {
    pub fn new(store: Store, catalogue: Catalogue) -> Library {
        Library { store, catalogue: RwLock::new(catalogue), turn: Default::default() }
    }

    /// An effect, or a message that names the nearest there is.
    pub fn effect(&self, name: &str) -> Result<Stored, String> {
        let effects = &self.catalogue.read().effects;
        let absent = || unknown("effect", name, effects.keys().map(String::as_str));
        effects.get(name).cloned().ok_or_else(absent)
    }

    pub async fn texture(&self, name: String) -> io::Result<Option<(Texture, Vec<u8>)>> {
        let query = "SELECT description, bytes FROM textures WHERE name = ?1";
        let read = move |db: &Connection| {
            let row =
                db.query_row(query, [name], |row| <(String, Vec<u8>)>::try_from(row)).optional()?;
            row.map(|(description, bytes)| Ok((serde_json::from_str(&description)?, bytes)))
                .transpose()
        };
        self.store.read(read).await
    }

    pub async fn edit(&self) -> Editor<'_> {
        Editor { library: self, _turn: self.turn.lock().await }
    }
}

impl Editor<'_> {
    pub async fn put_effect(&self, name: String, stored: Stored) -> io::Result<()> {
        let row = (name.clone(), stored.effect.definition().to_string());
        self.execute("INSERT OR REPLACE INTO effects VALUES (?1, ?2)", row).await?;
        self.library.catalogue.write().effects.insert(name, stored);
        Ok(())
    }

    pub async fn remove_effect(&self, name: String) -> io::Result<()> {
        self.execute("DELETE FROM effects WHERE name = ?1", [name.clone()]).await?;
        let effects = &mut self.library.catalogue.write().effects;
        match gallery::get(&name) {
            Some(effect) => effects.insert(name, Stored::new(effect.clone(), true)),
            None => effects.remove(&name),
        };
        Ok(())
    }

    pub async fn put_texture(&self, texture: Texture, bytes: Vec<u8>) -> io::Result<()> {
        let row = (texture.name.clone(), serde_json::to_string(&texture)?, bytes);
        self.execute("INSERT OR REPLACE INTO textures VALUES (?1, ?2, ?3)", row).await?;
        self.library.catalogue.write().textures.insert(texture.name.clone(), texture);
        Ok(())
    }

    pub async fn remove_texture(&self, name: String) -> io::Result<()> {
        self.execute("DELETE FROM textures WHERE name = ?1", [name.clone()]).await?;
        self.library.catalogue.write().textures.remove(&name);
        Ok(())
    }

    async fn execute(
        &self,
        sql: &'static str,
        values: impl rusqlite::Params + Send + 'static,
    ) -> io::Result<()> {
        self.library.store.write(move |db| Ok(db.execute(sql, values).map(drop)?)).await
    }
}
