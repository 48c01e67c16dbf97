//! Changes the library's rows. The catalogue has each change by the time that it is stored.

use std::io;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use sparkcast_effect::{Asset, Assets};
use sparkcast_protocol::AssetKind;

use super::catalogue::{Description, EffectEntry};
use super::{Library, Show, Trigger};
use crate::storage::{LibraryLock, NewFile, RETIRED, Row, SOURCE, StoredFile, Table};

/// The right to change the library, so that what was checked before a change still holds.
pub(crate) struct Editor<'a> {
    pub(super) library: &'a Library,
    pub(super) lock: LibraryLock,
}

/// An asset that has been read, and is to be stored.
pub(crate) struct NewAsset {
    pub asset: Arc<Asset>,
    pub file: (StoredFile, Vec<u8>),
    /// The file that was sent, where that is another.
    pub source: Option<(StoredFile, Vec<u8>)>,
}

impl Editor<'_> {
    /// Stores it with the new textures that it brings, or stores nothing.
    pub async fn put_effect(
        &self,
        name: &str,
        stored: &EffectEntry,
        assets: Vec<NewAsset>,
    ) -> io::Result<()> {
        let (mut rows, files) = self.rows_for(assets)?;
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

    /// Tries the stored effects with another asset under a key, or with none. The error names one that
    /// would no longer compile.
    pub fn try_asset(&self, key: &str, asset: Option<Arc<Asset>>) -> Result<(), String> {
        let (mut assets, name) = (Assets::clone(&self.library.assets()), AssetKind::of_key(key).1);
        assets.0.remove(key);
        assets.0.extend(asset.map(|asset| (key.to_owned(), asset)));
        let effects = self.library.catalogue.read().effects.clone();
        for (effect, stored) in effects.iter().filter(|(_, stored)| stored.mentions(key)) {
            stored.with(&assets).map_err(|cause| {
                format!("effect {effect:?} uses {name:?}, and would fail at {cause}")
            })?;
        }
        Ok(())
    }

    pub async fn put_asset(&self, asset: NewAsset) -> io::Result<()> {
        let (rows, files) = self.rows_for(vec![asset])?;
        self.lock.write(rows, files).await
    }

    /// Also one that is set aside.
    pub async fn remove_asset(&self, key: &str) -> io::Result<()> {
        let source =
            (AssetKind::of_key(key).0 == AssetKind::Mesh).then(|| format!("{key}{SOURCE}"));
        let deletions =
            source.into_iter().chain([key.to_owned()]).map(|it| Row::delete(Table::Assets, it));
        let rows = self.retirement(key)?.into_iter().chain(deletions).collect();
        self.lock.write(rows, Vec::new()).await
    }

    fn rows_for(&self, assets: Vec<NewAsset>) -> io::Result<(Vec<Row>, Vec<NewFile>)> {
        let (mut rows, mut files) = (Vec::new(), Vec::new());
        for NewAsset { asset, file, source } in assets {
            rows.extend(self.retirement(&file.0.key)?);
            // A font is read from its file.
            let asset = Some(asset).filter(|it| it.drawn_as().is_some());
            for ((file, bytes), asset) in
                source.map(|it| (it, None)).into_iter().chain([(file, asset)])
            {
                files.push((file.hash.clone(), bytes));
                rows.push(Row::put(
                    Table::Assets,
                    file.key.clone(),
                    serde_json::to_string(&Description { file, asset })?,
                ));
            }
        }
        Ok((rows, files))
    }

    /// The row that keeps what is under a key for the viewers that may still ask for it.
    fn retirement(&self, key: &str) -> io::Result<Option<Row>> {
        let old = self.library.catalogue.read().files.get(key).cloned();
        old.filter(|_| AssetKind::of_key(key).0 != AssetKind::Font).map(retired_row).transpose()
    }

    /// Stores a file that has no name, and so goes when no scene shows it any more.
    pub async fn put_retired(&self, file: StoredFile, bytes: Vec<u8>) -> io::Result<()> {
        let files = vec![(file.hash.clone(), bytes)];
        self.lock.write(vec![retired_row(file)?], files).await
    }

    /// Deletes the retired files that nothing shows any more.
    pub async fn sweep(&self, is_shown: impl Fn(&str) -> bool) -> io::Result<()> {
        for hash in self.library.long_retired().iter().filter(|hash| !is_shown(hash)) {
            self.remove(Table::Assets, &format!("{RETIRED}{hash}")).await?;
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

    /// Notes that some running emitters have missed a change, so that it is tried again later.
    pub fn note_missed_edits(&self) {
        self.library.owes_edits.store(true, Ordering::SeqCst);
        if let LibraryLock::Cluster(claim) = &self.lock {
            claim.note_missed_edits();
        }
    }

    async fn write(&self, row: Row) -> io::Result<()> {
        self.lock.write(vec![row], Vec::new()).await
    }
}

fn retired_row(file: StoredFile) -> io::Result<Row> {
    let key = format!("{RETIRED}{}", file.hash);
    Ok(Row::put(Table::Assets, key, serde_json::to_string(&Description { file, asset: None })?))
}
