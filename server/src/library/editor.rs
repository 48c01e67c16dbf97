//! Changes the library's rows. The catalogue has each change by the time that it is stored.

use std::io;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use sparkcast_effect::{Image, Textures};

use super::Library;
use super::catalogue::{Description, EffectEntry};
use super::shows_and_triggers::{Show, Trigger};
use crate::storage::{LibraryLock, RETIRED, Row, Table, Texture};

/// The right to change the library, so that what was checked before a change still holds.
pub(crate) struct Editor<'a> {
    pub(super) library: &'a Library,
    pub(super) lock: LibraryLock,
}

/// A texture to store or delete, which the stored effects have been tried with.
pub(crate) struct TextureChange {
    name: String,
    image: Option<Arc<Image>>,
}

impl Editor<'_> {
    /// Stores it with the new textures that it brings, or stores nothing.
    pub async fn put_effect(
        &self,
        name: &str,
        stored: &EffectEntry,
        textures: Vec<(Texture, Image, Vec<u8>)>,
    ) -> io::Result<()> {
        let (mut rows, mut files) = (Vec::new(), Vec::new());
        for (texture, image, bytes) in textures {
            files.push((texture.hash.clone(), bytes));
            let change = TextureChange { name: texture.name.clone(), image: Some(image.into()) };
            rows.extend(self.rows_for(change, Some(texture))?);
        }
        rows.push(Row::put(Table::Effects, name, stored.effect.definition()));
        self.lock.write(rows, files).await
    }

    pub async fn put_show(&self, name: &str, show: &Show) -> io::Result<()> {
        self.write(Row::put(Table::Shows, name, &show.definition)).await
    }

    pub async fn put_trigger(&self, trigger: &Trigger) -> io::Result<()> {
        self.write(Row::put(Table::Triggers, trigger.key(), serde_json::to_string(trigger)?)).await
    }

    pub async fn remove(&self, table: Table, key: &str) -> io::Result<()> {
        self.write(Row::delete(table, key)).await
    }

    pub async fn remove_triggers(&self, scene: &str) -> io::Result<()> {
        let keys = self.library.catalogue.read().triggers_of(scene);
        let rows = keys.into_iter().map(|key| Row::delete(Table::Triggers, key));
        self.lock.write(rows.collect(), Vec::new()).await
    }

    /// Deletes a row if it is set aside, and says whether it was.
    pub async fn discard(&self, table: Table, key: &str) -> io::Result<bool> {
        if self.library.catalogue.read().check_readable(table, key).is_ok() {
            return Ok(false);
        }
        self.remove(table, key).await.map(|()| true)
    }

    /// Tries the stored effects with another picture under a name, or with none. The error names
    /// one that would no longer compile.
    pub fn try_texture(&self, name: &str, image: Option<Image>) -> Result<TextureChange, String> {
        let (mut images, image) = (Textures::clone(&self.library.images()), image.map(Arc::new));
        images.0.remove(name);
        images.0.extend(image.clone().map(|image| (name.to_owned(), image)));
        let effects = self.library.catalogue.read().effects.clone();
        for (effect, stored) in effects.iter().filter(|(_, stored)| stored.mentions(name)) {
            stored.with(&images).map_err(|cause| {
                format!("effect {effect:?} uses {name:?}, and would fail at {cause}")
            })?;
        }
        Ok(TextureChange { name: name.to_owned(), image })
    }

    /// Stores the change's texture, or without a `file` deletes it.
    pub async fn change_texture(
        &self,
        change: TextureChange,
        file: Option<(Texture, Vec<u8>)>,
    ) -> io::Result<()> {
        let rows = self.rows_for(change, file.as_ref().map(|it| it.0.clone()))?;
        self.lock
            .write(rows, Vec::from_iter(file.map(|(texture, bytes)| (texture.hash, bytes))))
            .await
    }

    fn rows_for(
        &self,
        TextureChange { name, image }: TextureChange,
        new: Option<Texture>,
    ) -> io::Result<Vec<Row>> {
        let describe = |texture, image| serde_json::to_string(&Description { texture, image });
        let mut rows = Vec::new();
        if let Some(old) = self.library.catalogue.read().textures.get(&name).cloned() {
            let key = format!("{RETIRED}{}", old.hash);
            rows.push(Row::put(Table::Textures, key, describe(old, None)?));
        }
        let value = new.map(|texture| describe(texture, image)).transpose()?;
        rows.push(Row { table: Table::Textures, key: name, value });
        Ok(rows)
    }

    /// Deletes the retired textures that nothing shows any more.
    pub async fn sweep(&self, is_shown: impl Fn(&str) -> bool) -> io::Result<()> {
        for hash in self.library.long_retired().iter().filter(|hash| !is_shown(hash)) {
            self.remove(Table::Textures, &format!("{RETIRED}{hash}")).await?;
        }
        Ok(())
    }

    /// Notes that running emitters have been given its own changes, or all that there have been.
    pub fn note_edits(&self, are_all: bool) {
        self.library.owes_edits.fetch_and(!are_all, Ordering::SeqCst);
        if let LibraryLock::Cluster(claim) = &self.lock {
            claim.note_edits(are_all);
        }
    }

    /// Notes that some have not, and may be able to later.
    pub fn note_debt(&self) {
        self.library.owes_edits.store(true, Ordering::SeqCst);
        if let LibraryLock::Cluster(claim) = &self.lock {
            claim.note_debt();
        }
    }

    async fn write(&self, row: Row) -> io::Result<()> {
        self.lock.write(vec![row], Vec::new()).await
    }
}
