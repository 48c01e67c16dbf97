//! What is kept of the library in memory: all but the textures' bytes.

use std::collections::BTreeMap;
use std::sync::Arc;

use rusqlite::Connection;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sparkcast_effect::json::Node;
use sparkcast_effect::{Effect, Image, Textures, gallery};
use tokio::time::Instant;

use super::repertoire::Repertoire;
use crate::digest;
use crate::error::Cause;

/// A texture that was replaced or deleted is stored under this and its hash, for the particles that
/// still show it.
pub(super) const RETIRED: char = '#';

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

    pub(super) fn of_gallery(effect: &Effect, images: &Textures) -> Stored {
        let stored = Stored::new(effect.clone(), true);
        match images.0.keys().any(|name| stored.mentions(name)) {
            true => stored.with(images).unwrap_or(stored),
            false => stored,
        }
    }

    pub(super) fn mentions(&self, texture: &str) -> bool {
        let names = Textures::mentioned_in(self.effect.definition());
        names.into_iter().any(|name| Textures::stem(name) == texture)
    }

    /// As it compiles with other textures.
    pub(super) fn with(&self, images: &Textures) -> Result<Stored, String> {
        let effect = Effect::read_with(&Node::root(self.effect.definition()), images);
        effect
            .map(|effect| Stored::new(effect, self.is_built_in))
            .map_err(|error| error.to_string())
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

/// A texture's `description` column.
#[derive(Serialize, Deserialize)]
pub(super) struct Description {
    #[serde(flatten)]
    pub texture: Texture,
    /// It spares decoding every file at the start.
    pub image: Option<Arc<Image>>,
}

#[derive(Default)]
pub(crate) struct Catalogue {
    pub effects: BTreeMap<String, Stored>,
    pub textures: BTreeMap<String, Texture>,
    /// The same textures, for the compiler.
    pub images: Arc<Textures>,
    /// Counts the changes to all of those.
    pub revision: u64,
    pub repertoire: Repertoire,
    /// When each was, by its hash.
    pub(super) retired: BTreeMap<String, Instant>,
}

impl Catalogue {
    pub fn load(db: &Connection) -> Result<Catalogue, Cause> {
        let (mut catalogue, mut images) = (Catalogue::default(), Textures::default());
        let pair = |row: &rusqlite::Row| <(String, String)>::try_from(row);
        for row in db.prepare("SELECT name, description FROM textures")?.query_map([], pair)? {
            let (name, description) = row?;
            let Description { texture, image } = serde_json::from_str(&description)?;
            if name.starts_with(RETIRED) {
                catalogue.retired.insert(texture.hash, Instant::now());
            } else {
                images.0.insert(name.clone(), image.map_or_else(|| read_image(db, &name), Ok)?);
                catalogue.textures.insert(name, texture);
            }
        }
        for (name, effect) in gallery::all() {
            catalogue.effects.insert(name.to_owned(), Stored::of_gallery(effect, &images));
        }
        for row in db.prepare("SELECT name, definition FROM effects")?.query_map([], pair)? {
            let (name, definition) = row?;
            let effect =
                Effect::read_with(&Node::root(&serde_json::from_str(&definition)?), &images)
                    .map_err(|it| format!("effect {name:?}: {it}"))?;
            catalogue.effects.insert(name, Stored::new(effect, false));
        }
        Ok(Catalogue { images: Arc::new(images), repertoire: Repertoire::load(db)?, ..catalogue })
    }
}

fn read_image(db: &Connection, name: &str) -> Result<Arc<Image>, Cause> {
    let bytes: Vec<u8> =
        db.query_row("SELECT bytes FROM textures WHERE name = ?1", [name], |row| row.get(0))?;
    Ok(Arc::new(Image::read(&bytes).map_err(|it| format!("texture {name:?}: {it}"))?))
}
