//! Copies all data from a data folder or a cluster to another, and finds out whether the copy can be served.

use std::fs;
use std::path::Path;
use std::sync::Arc;

use parking_lot::RwLock;
use rusqlite::Connection as Sqlite;
use sparkcast_protocol::AssetHash;

use crate::base::{Cause, Error, Mark, Metrics, Nats, in_file};
use crate::library::Catalogue;
use crate::storage::folder::database::{
    DATABASE, Database, check_file, migrations_from, read_only,
};
use crate::storage::folder::recovery::{self, Recovered};
use crate::storage::folder::{commit_count, scene_log, settings, tables};
use crate::storage::{Cluster, Connection, Table, file_hash, private_file};

/// A folder's scenes may be this many microseconds ahead of the cluster's clock.
const TOLERATED_LEAD: i64 = 2_000_000;

/// Copies a data folder into a new one. The copy is of one moment, even while a server is writing.
/// If some rows are damaged it is still made, and the error names them.
pub fn backup(data: &Path, to: &Path) -> Result<(), Error> {
    let (source, target) = (data.join(DATABASE), to.join(DATABASE));
    check_file(data)?;
    fs::metadata(&source).map_err(in_file(&source))?;
    check_unused(to)?;
    let (in_count_file, (connection, format)) = (commit_count::read(data), read_only(&source)?);
    if format == 0 {
        return Err(Error::lost(data, "its database is empty"));
    }
    commit_count::check(&connection, in_count_file, data)?;
    // Under another name until it is whole, so that a cut-off backup is never taken for one.
    let partial = target.with_extension("partial");
    let copy = || -> Result<_, Cause> {
        fs::create_dir_all(to)?;
        let file = private_file(&partial)?;
        file.set_len(0)?;
        connection.execute("VACUUM INTO ?1", [partial.to_str().ok_or("its name is not UTF-8")?])?;
        let damage = inspect(&mut Sqlite::open(&partial)?, format)?;
        file.sync_all()?;
        fs::rename(&partial, &target)?;
        // So that the new name outlasts a power cut. Windows cannot open a folder.
        #[cfg(unix)]
        fs::File::open(to)?.sync_all()?;
        Ok(damage)
    };
    let failed = |cause| in_file(data)(format!("copying it to {} failed: {cause}", to.display()));
    match copy().inspect_err(|_| _ = fs::remove_file(&partial)).map_err(failed)? {
        damage if damage.is_empty() => Ok(()),
        damage => Err(Error::Damaged { copy: to.to_owned(), damage }),
    }
}

/// Refuses a folder that a copy would overwrite.
fn check_unused(folder: &Path) -> Result<(), Error> {
    match folder.join(DATABASE).exists() {
        true => Err(in_file(folder)("it already holds Sparkcast's data; name a new folder")),
        false => Ok(()),
    }
}

/// What a server could not read of a copy.
fn inspect(db: &mut Sqlite, format: usize) -> Result<Vec<String>, Cause> {
    commit_count::forget(db)?;
    // It is never committed, so the release that wrote the copy can still open it.
    let migrated = db.transaction()?;
    migrations_from(format).iter().try_for_each(|step| migrated.execute_batch(step))?;
    let (scenes, catalogue) = (recovery::scenes(&migrated, 0)?, RwLock::new(Catalogue::new()));
    let rows = Vec::from_iter(tables::read_all(&migrated)?.all());
    Catalogue::apply(&catalogue, &rows, &tables::fonts(&migrated, &rows));
    let Catalogue { set_aside, files, .. } = &catalogue.into_inner();

    let scenes = scenes.damaged.iter().map(|(name, _)| ("scene", &**name));
    let items = set_aside.keys().map(|(table, key)| table.describe(key));
    let is_whole = |key: &str, hash: &str| {
        tables::file_named(&migrated, key).is_ok_and(|file| AssetHash::of(&file).0 == hash)
    };
    let files = files.iter().filter(|(key, file)| !is_whole(key, &file.hash));
    let all = scenes.chain(items).chain(files.map(|(key, _)| Table::Assets.describe(key)));
    Ok(all.map(|(kind, name)| format!("{kind} {name:?}")).collect())
}

/// Copies a cluster's data into a new data folder, also while its nodes are serving.
pub async fn backup_cluster(nats: &Nats, to: &Path) -> Result<(), Error> {
    check_unused(to)?;
    let cluster =
        Cluster::join(Connection::open_existing(nats).await?, Metrics::new().into()).await?;
    let scratch = tempfile::tempdir()?;
    let database = Database::open(Some(scratch.path()), false)?;
    let copied = download(&cluster, &database.connection).await;
    cluster.leave();
    copied.map_err(Error::nats).and_then(|()| backup(scratch.path(), to))?;
    match cluster.set_aside.names() {
        left_out if left_out.is_empty() => Ok(()),
        left_out => Err(Error::nats(format!(
            "{} was made without these damaged scenes: {}",
            to.display(),
            left_out.join(", ")
        ))),
    }
}

/// Copies a data folder into a cluster that has no data and no running node.
pub async fn restore_cluster(from: &Path, nats: &Nats) -> Result<(), Error> {
    // Opening a folder of an earlier format would change it.
    let scratch = tempfile::tempdir()?;
    backup(from, scratch.path())?;
    let db = &Database::open(Some(scratch.path()), false)?.connection;
    let time =
        settings::get::<Mark>(db, settings::CLOCK).map_err(in_file(from))?.map_or(0, |it| it.time);
    let scenes = recovery::scenes(db, time).map_err(in_file(from))?.whole;

    let connection = Connection::open(nats).await?;
    connection.check_idle().await.map_err(Error::nats)?;
    let cluster = Cluster::join(connection, Metrics::new().into()).await?;
    let copied = match time - cluster.clock.now() {
        ..=TOLERATED_LEAD => upload(&cluster, db, scenes).await.map_err(Error::nats),
        lead => Err(in_file(from)(format!(
            "its scenes are {} s ahead of the clock of NATS; if that is right, serve the folder \
             once with --reset-clock",
            lead / 1_000_000
        ))),
    };
    cluster.leave();
    copied
}

async fn download(cluster: &Arc<Cluster>, db: &Sqlite) -> Result<(), Cause> {
    cluster.check_whole().await?;
    let (beat, transaction) = (cluster.beat().await?, db.unchecked_transaction()?);
    for row in cluster.rows_at(beat).await?.all() {
        let file = match row.value.as_ref().filter(|_| row.table == Table::Assets) {
            Some(asset) => {
                let (kind, name) = row.table.describe(&row.key);
                let absent = || format!("{kind} {name:?} has no file");
                Some(cluster.file(&file_hash(asset)?).await?.ok_or_else(absent)?)
            }
            None => None,
        };
        tables::write(db, &row, file.as_deref())?;
    }
    for name in cluster.scene_names().await? {
        let checkpoint = match cluster.restore(&name, beat).await {
            Err(_) if cluster.set_aside.contains(&name) => continue,
            restored => restored?.scene.checkpoint(),
        };
        scene_log::replace(db, &name, Some(&serde_json::to_string(&checkpoint)?))?;
    }
    settings::put(db, settings::CLOCK, &Mark { time: cluster.clock.now(), ahead: 0 })?;
    Ok(transaction.commit()?)
}

async fn upload(cluster: &Arc<Cluster>, db: &Sqlite, scenes: Vec<Recovered>) -> Result<(), Cause> {
    let rows = tables::read_all(db)?;
    cluster.begin_restore().await?;
    for (key, asset) in rows.of(Table::Assets) {
        cluster.put_file(&file_hash(asset)?, tables::file_named(db, key)?).await?;
    }
    for Recovered { name, mut scene, .. } in scenes {
        cluster.put_scene(&name, &scene.checkpoint()).await?;
    }
    Ok(cluster.finish_restore(rows).await?)
}
