//! Moves all data between a data folder and a cluster.

use std::path::Path;
use std::sync::Arc;

use rusqlite::Connection as Sqlite;

use crate::clock::Mark;
use crate::cluster::{Cluster, Connection};
use crate::error::{Cause, in_file};
use crate::library::texture_hash;
use crate::metrics::Metrics;
use crate::recovery::{self, Recovered};
use crate::rows::Table;
use crate::store::{Database, check_unused, scene_log, settings, tables};
use crate::{Error, Nats, backup};

/// A folder's scenes may be this many microseconds ahead of the cluster's clock.
const TOLERATED_LEAD: i64 = 2_000_000;

/// Copies a cluster's data into a new data folder, also while its nodes are serving.
pub async fn backup_cluster(nats: &Nats, to: &Path) -> Result<(), Error> {
    check_unused(to)?;
    let cluster = join(Connection::open_existing(nats).await?).await?;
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
    let cluster = join(connection).await?;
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

async fn join(connection: Connection) -> Result<Arc<Cluster>, Error> {
    Cluster::join(connection, Arc::new(Metrics::new())).await.map_err(Error::nats)
}

async fn download(cluster: &Arc<Cluster>, db: &Sqlite) -> Result<(), Cause> {
    cluster.check_whole().await?;
    let (beat, transaction) = (cluster.beat().await?, db.unchecked_transaction()?);
    for row in cluster.rows_at(beat).await?.all() {
        let file = match row.value.as_ref().filter(|_| row.table == Table::Textures) {
            Some(texture) => {
                let absent = || format!("texture {:?} has no file", row.key);
                Some(cluster.file(&texture_hash(texture)?).await?.ok_or_else(absent)?)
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
    for (key, texture) in rows.of(Table::Textures) {
        cluster.put_file(&texture_hash(texture)?, tables::file_named(db, key)?).await?;
    }
    for Recovered { name, mut scene, .. } in scenes {
        cluster.put_scene(&name, &scene.checkpoint()).await?;
    }
    Ok(cluster.finish_restore(rows).await?)
}
