//! Keeps the scenes' logs, the library's rows and the assets' files, in a data folder (SQLite) or in
//! a cluster (NATS). [`Storage`] is the interface to both.

mod cluster;
pub(crate) mod folder;
mod rows;
mod set_aside;

use std::io;
use std::sync::Arc;

use futures_util::future::OptionFuture;
use tokio::sync::OwnedMutexGuard;

use self::cluster::Claim;
pub(crate) use self::cluster::{
    Beat, Cluster, Connection, Cursor, LibraryCopy, Next, Outcomes, Record, Topic, ViewerNotice,
    ViewerQuery, with_retries,
};
use self::folder::{Database, recovery, tables};
pub(crate) use self::folder::{Folder, Recovered, private_file};
use self::rows::OnChange;
pub(crate) use self::rows::{Minting, NewFile, RETIRED, Row, SOURCE, StoredFile, Table, file_hash};
pub(crate) use self::set_aside::SetAside;
use crate::base::{Cause, Clock, Error, Metrics, Nats, Options, in_file};

#[derive(Clone)]
pub(crate) enum Storage {
    /// No other server writes to it, so this one runs every scene.
    Folder(Folder, OnChange),
    /// A node runs the scenes that are in use on it.
    Cluster(Arc<LibraryCopy>),
}

/// A storage that is ready to be served.
pub(crate) struct Opened {
    pub storage: Storage,
    pub clock: Arc<Clock>,
    pub set_aside: Arc<SetAside>,
    /// A node reads its scenes when they are used, and starts with none.
    pub scenes: Vec<Recovered>,
}

/// The sole right to change the library.
pub(crate) enum LibraryLock {
    Folder { storage: Storage, _turn: OwnedMutexGuard<()> },
    Cluster(Claim),
}

impl Opened {
    /// `on_change` hears of every row that is stored, and from then on of each change.
    pub async fn open(
        options: &Options,
        on_change: OnChange,
        metrics: Arc<Metrics>,
    ) -> Result<Opened, Error> {
        match &options.nats {
            None => Opened::folder(options, on_change, metrics),
            Some(_) if options.reset_clock => {
                Err(Error::Option("--reset-clock is for a data folder".to_owned()))
            }
            Some(nats) => Opened::cluster(nats, on_change, metrics).await,
        }
    }

    fn folder(
        options: &Options,
        on_change: OnChange,
        metrics: Arc<Metrics>,
    ) -> Result<Opened, Error> {
        let mut database = Database::open(options.data.as_deref(), options.accept_loss)?;
        let read = |db: &mut rusqlite::Connection| -> Result<_, Cause> {
            let clock = Arc::new(recovery::clock(db, options.reset_clock, options.trust_clock)?);
            let scenes = recovery::scenes(db, clock.now())?;
            let rows = Vec::from_iter(tables::read_all(db)?.all());
            on_change(&rows, &tables::fonts(db, &rows));
            Ok((clock, scenes))
        };
        let (clock, scenes) = read(&mut database.connection).map_err(in_file(&database.path))?;
        tracing::info!(data = %database.path.display(), scenes = scenes.whole.len(), "started");
        let set_aside = Arc::new(SetAside::default());
        scenes.damaged.iter().for_each(|(name, cause)| _ = set_aside.add(name, cause));
        let storage = Storage::Folder(Folder::start(database, clock.clone(), metrics)?, on_change);
        Ok(Opened { storage, clock, set_aside, scenes: scenes.whole })
    }

    async fn cluster(
        nats: &Nats,
        on_change: OnChange,
        metrics: Arc<Metrics>,
    ) -> Result<Opened, Error> {
        let cluster = Cluster::join(Connection::open(nats).await?, metrics).await?;
        cluster.check_whole().await.map_err(Error::nats)?;
        let copy = Arc::new(LibraryCopy::new(cluster.clone(), on_change));
        with_retries(|| copy.catch_up(cluster.last_beat())).await.map_err(Error::nats)?;
        tracing::info!(cluster = nats.name, "started");
        let (clock, set_aside) = (cluster.clock.clone(), cluster.set_aside.clone());
        Ok(Opened { storage: Storage::Cluster(copy), clock, set_aside, scenes: Vec::new() })
    }
}

impl Storage {
    pub async fn get(&self, table: Table, key: &str) -> io::Result<Option<String>> {
        match self {
            Storage::Folder(folder, _) => {
                let key = key.to_owned();
                folder.read(move |db| tables::get(db, table, &key)).await
            }
            Storage::Cluster(copy) => Ok(copy.get(table, key).await),
        }
    }

    /// Stores a secret or a minting, and gives what is then stored: another node may have been first.
    pub async fn offer(&self, table: Table, key: &str, value: String) -> io::Result<String> {
        self.write(vec![Row::put(table, key, &value)], Vec::new()).await?;
        Ok(self.get(table, key).await?.unwrap_or(value))
    }

    /// Makes all of the changes, or none. Those to the library need a [`LibraryLock`].
    pub async fn write(&self, rows: Vec<Row>, files: Vec<NewFile>) -> io::Result<()> {
        match self {
            Storage::Folder(folder, on_change) => {
                let change = Arc::new((rows, files));
                let copy = change.clone();
                folder.write(move |db| tables::write_all(db, &copy.0, &copy.1)).await?;
                on_change(&change.0, &change.1);
                Ok(())
            }
            Storage::Cluster(copy) => copy.write(rows).await,
        }
    }

    /// The file with a hash, even if it is retired.
    pub async fn file(&self, hash: String) -> io::Result<Option<Vec<u8>>> {
        match self {
            Storage::Folder(folder, _) => folder.read(move |db| tables::file(db, &hash)).await,
            Storage::Cluster(copy) => copy.cluster.file(&hash).await,
        }
    }

    /// For the editor whose `turn` it is on this server.
    pub async fn lock_library(&self, turn: OwnedMutexGuard<()>) -> io::Result<LibraryLock> {
        Ok(match self {
            Storage::Folder(..) => LibraryLock::Folder { storage: self.clone(), _turn: turn },
            Storage::Cluster(copy) => LibraryLock::Cluster(Claim::take(copy.clone(), turn).await?),
        })
    }

    /// Deletes all that is stored of a scene that cannot be read.
    pub async fn discard_scene(&self, name: &str) -> io::Result<()> {
        match self {
            Storage::Folder(folder, _) => folder.compact(name, None).await.map(drop),
            Storage::Cluster(copy) => copy.cluster.discard_scene(name).await,
        }
    }

    /// In a cluster, a beat after all that any node has acknowledged.
    pub async fn beat(&self) -> io::Result<Option<Beat>> {
        OptionFuture::from(self.cluster().map(|it| it.beat())).await.transpose()
    }

    /// Reads the rows that other nodes have changed before a beat.
    pub async fn catch_up(&self, beat: Option<Beat>) -> io::Result<()> {
        let (Storage::Cluster(copy), Some(beat)) = (self, beat) else { return Ok(()) };
        copy.catch_up(beat).await
    }

    /// Likewise before the last entry that this node has written, to any log.
    pub async fn catch_up_with_own_entries(&self) -> io::Result<()> {
        let Storage::Cluster(copy) = self else { return Ok(()) };
        copy.read_to((copy.cluster.last_beat(), copy.cluster.end())).await
    }

    /// Gives up on `work` as soon as NATS is away, and does not begin it if it already is.
    pub async fn unless_away<T>(&self, work: impl Future<Output = T>) -> io::Result<T> {
        match self.cluster() {
            Some(cluster) => cluster.unless_away(async { Ok(work.await) }).await,
            None => Ok(work.await),
        }
    }

    /// For what only a node has to do.
    pub fn cluster(&self) -> Option<&Arc<Cluster>> {
        if let Storage::Cluster(copy) = self { Some(&copy.cluster) } else { None }
    }

    pub async fn close(&self) {
        match self {
            Storage::Folder(folder, _) => folder.close().await,
            Storage::Cluster(copy) => copy.cluster.leave(),
        }
    }
}

impl LibraryLock {
    pub async fn write(&self, rows: Vec<Row>, files: Vec<NewFile>) -> io::Result<()> {
        match self {
            LibraryLock::Folder { storage, .. } => storage.write(rows, files).await,
            LibraryLock::Cluster(claim) => claim.write(rows, files).await,
        }
    }
}
