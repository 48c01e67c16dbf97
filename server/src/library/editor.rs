//! Changes the library, on the disk and then in memory.

use std::io;
use std::sync::Arc;
use std::time::Duration;

use rusqlite::Connection;
use sparkcast_effect::{Image, Textures, gallery};
use tokio::sync::MutexGuard;
use tokio::time::Instant;

use super::catalogue::{Description, RETIRED};
use super::{Catalogue, Library, Stored, Texture};

/// A request that was compiled with a texture has long reached its scene after this.
const RETIRED_GRACE: Duration = Duration::from_secs(60);

/// The right to change the library, so that what was checked before a change still holds.
pub(crate) struct Editor<'a> {
    pub(super) library: &'a Library,
    _turn: MutexGuard<'a, ()>,
}

/// The library as it would be with one texture stored or deleted.
pub(crate) struct TextureChange {
    name: String,
    images: Textures,
    /// Those that name it, compiled again.
    effects: Vec<(String, Stored)>,
}

impl<'a> Editor<'a> {
    pub(super) fn new(library: &'a Library, turn: MutexGuard<'a, ()>) -> Editor<'a> {
        Editor { library, _turn: turn }
    }

    pub async fn put_effect(&self, name: String, stored: Stored) -> io::Result<()> {
        let row = (name.clone(), stored.effect.definition().to_string());
        self.execute("INSERT OR REPLACE INTO effects VALUES (?1, ?2)", row).await?;
        self.revise(|catalogue| _ = catalogue.effects.insert(name, stored));
        Ok(())
    }

    pub async fn remove_effect(&self, name: String) -> io::Result<()> {
        self.execute("DELETE FROM effects WHERE name = ?1", [name.clone()]).await?;
        self.revise(|Catalogue { effects, images, .. }| {
            effects.remove(&name);
            effects.extend(
                gallery::get(&name).map(|effect| (name, Stored::of_gallery(effect, images))),
            );
        });
        Ok(())
    }

    /// Tries the stored effects with another picture under a name, or with none. The error names
    /// one that would no longer compile.
    pub fn try_texture(&self, name: &str, image: Option<Image>) -> Result<TextureChange, String> {
        let mut images = Textures::clone(&self.library.images());
        images.0.remove(name);
        images.0.extend(image.map(|image| (name.to_owned(), Arc::new(image))));
        let mut effects = self.library.catalogue.read().effects.clone();
        effects.retain(|_, stored| stored.mentions(name));
        let again = |(effect, stored): (String, Stored)| match stored.with(&images) {
            Ok(stored) => Ok((effect, stored)),
            Err(cause) => {
                Err(format!("effect {effect:?} uses {name:?}, and would fail at {cause}"))
            }
        };
        let effects = effects.into_iter().map(again).collect::<Result<_, _>>()?;
        Ok(TextureChange { name: name.to_owned(), images, effects })
    }

    /// Stores the change's texture, or without a `file` deletes it.
    pub async fn change_texture(
        &self,
        change: TextureChange,
        file: Option<(Texture, Vec<u8>)>,
    ) -> io::Result<()> {
        let TextureChange { name, images, effects } = change;
        let old = self.library.catalogue.read().textures.get(&name).map(|it| it.hash.clone());
        let (texture, bytes) = file.unzip();
        let image = images.0.get(&name).cloned();
        let description = texture.clone().map(|texture| Description { texture, image });
        let (own_name, retired_name) =
            (name.clone(), old.as_ref().map(|hash| format!("{RETIRED}{hash}")));
        let write = move |db: &Connection| {
            db.execute(
                "UPDATE OR REPLACE textures SET name = ?2 WHERE name = ?1",
                (&own_name, retired_name),
            )?;
            if let Some(description) = description {
                let row = (own_name, serde_json::to_string(&description)?, bytes);
                db.execute("INSERT INTO textures VALUES (?1, ?2, ?3)", row)?;
            }
            Ok(())
        };
        self.library.store.write(write).await?;
        self.revise(|catalogue| {
            catalogue.retired.extend(old.map(|hash| (hash, Instant::now())));
            catalogue.textures.remove(&name);
            catalogue.textures.extend(texture.map(|texture| (name, texture)));
            catalogue.effects.extend(effects);
            catalogue.images = Arc::new(images);
        });
        Ok(())
    }

    /// Deletes the retired textures that nothing shows any more.
    pub async fn sweep(&self, is_shown: impl Fn(&str) -> bool) -> io::Result<()> {
        let retired = self.library.catalogue.read().retired.clone();
        for (hash, when) in retired {
            if when.elapsed() >= RETIRED_GRACE && !is_shown(&hash) {
                self.execute("DELETE FROM textures WHERE name = ?1", [format!("{RETIRED}{hash}")])
                    .await?;
                self.library.catalogue.write().retired.remove(&hash);
            }
        }
        Ok(())
    }

    fn revise(&self, change: impl FnOnce(&mut Catalogue)) {
        let catalogue = &mut *self.library.catalogue.write();
        catalogue.revision += 1;
        change(catalogue);
    }

    pub(super) async fn execute(
        &self,
        sql: &'static str,
        values: impl rusqlite::Params + Send + 'static,
    ) -> io::Result<()> {
        self.library.store.write(move |db| Ok(db.execute(sql, values).map(drop)?)).await
    }
}
