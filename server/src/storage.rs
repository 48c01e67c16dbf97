//! Keeps rows and texture files in a data folder or in a cluster, and tells of each change.

use std::io;
use std::sync::Arc;

use tokio::sync::OwnedMutexGuard;

use crate::cluster::{Claim, LibraryCopy};
use crate::library::texture_hash;
use crate::rows::{RETIRED, Row, Table};
use crate::store::{Store, tables};

/// Brings what is held in memory up to date.
pub(crate) type Listener = Arc<dyn Fn(Vec<Row>) + Send + Sync>;

#[derive(Clone)]
pub(crate) enum Storage {
    Folder(Store, Listener),
    Cluster(Arc<LibraryCopy>),
}

/// The sole right to change the library.
pub(crate) enum Pen {
    Folder { storage: Storage, _turn: OwnedMutexGuard<()> },
    Cluster(Claim),
}

/// A texture's hash and its bytes.
pub(crate) type NewFile = (String, Vec<u8>);

impl Storage {
    pub async fn get(&self, table: Table, key: &str) -> io::Result<Option<String>> {
        match self {
            Storage::Folder(store, _) => {
                let key = key.to_owned();
                store.read(move |db| tables::get(db, table, &key)).await
            }
            Storage::Cluster(library_copy) => Ok(library_copy.get(table, key).await),
        }
    }

    /// Stores a secret or a minting, and gives what is then stored: another node may have been first.
    pub async fn offer(&self, table: Table, key: &str, value: String) -> io::Result<String> {
        self.write(vec![Row::put(table, key, &value)], Vec::new()).await?;
        Ok(self.get(table, key).await?.unwrap_or(value))
    }

    /// Makes all of the changes, or none. Those to the library need a [`Pen`].
    pub async fn write(&self, rows: Vec<Row>, files: Vec<NewFile>) -> io::Result<()> {
        match self {
            Storage::Folder(store, listener) => {
                let copies = rows.clone();
                let write = move |db: &_| {
                    copies.iter().try_for_each(|row| {
                        let is_texture =
                            row.table == Table::Textures && !row.key.starts_with(RETIRED);
                        let hash = row
                            .value
                            .as_deref()
                            .filter(|_| is_texture)
                            .map(texture_hash)
                            .transpose()?;
                        let file = files.iter().find(|it| Some(&it.0) == hash.as_ref());
                        tables::write(db, row, file.map(|(_, bytes)| &bytes[..]))
                    })
                };
                store.write(write).await.map(|()| listener(rows))
            }
            Storage::Cluster(library_copy) => library_copy.write(rows).await,
        }
    }

    /// The file with a hash, which is the texture `name` or a retired one.
    pub async fn file(&self, name: String, hash: String) -> io::Result<Option<Vec<u8>>> {
        match self {
            Storage::Folder(store, _) => store.read(move |db| tables::file(db, &name, &hash)).await,
            Storage::Cluster(library_copy) => library_copy.cluster.file(&hash).await,
        }
    }

    /// For the editor whose `turn` it is on this server.
    pub async fn pen(&self, turn: OwnedMutexGuard<()>) -> io::Result<Pen> {
        match self {
            Storage::Folder(..) => Ok(Pen::Folder { storage: self.clone(), _turn: turn }),
            Storage::Cluster(library_copy) => {
                Claim::take(library_copy.clone(), turn).await.map(Pen::Cluster)
            }
        }
    }

    pub fn library_copy(&self) -> Option<&LibraryCopy> {
        match self {
            Storage::Folder(..) => None,
            Storage::Cluster(library_copy) => Some(library_copy),
        }
    }
}

impl Pen {
    pub async fn write(&self, rows: Vec<Row>, files: Vec<NewFile>) -> io::Result<()> {
        match self {
            Pen::Folder { storage, .. } => storage.write(rows, files).await,
            Pen::Cluster(claim) => claim.write(rows, files).await,
        }
    }
}
