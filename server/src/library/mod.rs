//! The stored effects, textures, shows and triggers. One with a built-in name stands in that one's place.

mod catalogue;
mod compilations;
mod editor;
mod repertoire;

use std::collections::HashMap;
use std::io;
use std::sync::{Arc, Weak};

use parking_lot::RwLock;
use rusqlite::Connection;
use sparkcast_effect::json::{self, Object, unknown};
use sparkcast_effect::{Effect, Textures};
use sparkcast_scene::EmitterSpec;
use sparkcast_scene::requests::emitters;

use self::catalogue::RETIRED;
pub(crate) use self::catalogue::{Catalogue, Stored, Texture};
use self::compilations::Compilations;
pub(crate) use self::editor::Editor;
pub(crate) use self::repertoire::{Show, Trigger};
use crate::store::Store;

pub(crate) struct Library {
    store: Store,
    pub catalogue: RwLock<Catalogue>,
    pub compilations: Compilations,
    turn: tokio::sync::Mutex<()>,
    /// The files that are being sent, by hash. Every viewer asks for a new one at once.
    files: tokio::sync::Mutex<HashMap<String, Weak<File>>>,
}

/// A texture as it was stored.
pub(crate) struct File {
    pub media_type: String,
    pub bytes: Vec<u8>,
}

impl Library {
    pub fn new(store: Store, catalogue: Catalogue) -> Library {
        Library {
            store,
            catalogue: RwLock::new(catalogue),
            compilations: Compilations::default(),
            turn: Default::default(),
            files: Default::default(),
        }
    }

    /// An effect, or a message that names the nearest there is.
    pub fn effect(&self, name: &str) -> Result<Stored, String> {
        let effects = &self.catalogue.read().effects;
        let absent = || unknown("effect", name, effects.keys().map(String::as_str));
        effects.get(name).cloned().ok_or_else(absent)
    }

    /// Likewise a show.
    /// The emitter that a body's fields ask for.
    pub fn spec(&self, fields: &Object) -> json::Result<EmitterSpec> {
        let (revision, images) = (self.revision(), self.images());
        emitters::spec(fields, |given, overrides, kept| {
            let compile =
                |effect: &Effect| effect.compile_with(overrides, &images, given.pointer());
            let Some((name, kept)) = given.value().as_str().zip(kept) else {
                return compile(&Effect::read_with(given, &images)?);
            };
            let effect = self.effect(name).map_err(|absent| given.error(absent))?.effect;
            self.compilations.get_or_make((revision, name.to_owned(), kept), || compile(&effect))
        })
    }

    pub fn show(&self, name: &str) -> Result<Arc<Show>, String> {
        let shows = &self.catalogue.read().repertoire.shows;
        shows
            .get(name)
            .cloned()
            .ok_or_else(|| unknown("show", name, shows.keys().map(String::as_str)))
    }

    pub fn images(&self) -> Arc<Textures> {
        self.catalogue.read().images.clone()
    }

    /// It grows with each change.
    pub fn revision(&self) -> u64 {
        self.catalogue.read().revision
    }

    /// The file with this hash, even if it has lately been replaced.
    pub async fn file(&self, hash: &str) -> io::Result<Option<Arc<File>>> {
        let mut files = self.files.lock().await;
        files.retain(|_, file| file.strong_count() > 0);
        if let Some(file) = files.get(hash).and_then(Weak::upgrade) {
            return Ok(Some(file));
        }
        let name = self
            .catalogue
            .read()
            .textures
            .values()
            .find(|it| it.hash == hash)
            .map(|it| it.name.clone());
        let values = (name, format!("{RETIRED}{hash}"), hash.to_owned());
        let read = move |db: &Connection| {
            let query = "SELECT description ->> 'media_type', bytes FROM textures \
                         WHERE name IN (?1, ?2) AND description ->> 'hash' = ?3";
            let file = |row: &rusqlite::Row| {
                Ok(Arc::new(File { media_type: row.get(0)?, bytes: row.get(1)? }))
            };
            Ok(db.prepare(query)?.query_map(values, file)?.next().transpose()?)
        };
        let file = self.store.read(read).await?;
        files.extend(file.as_ref().map(|file| (hash.to_owned(), Arc::downgrade(file))));
        Ok(file)
    }

    pub async fn edit(&self) -> Editor<'_> {
        Editor::new(self, self.turn.lock().await)
    }
}
