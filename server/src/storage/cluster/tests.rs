//! Sweeps, on a real NATS server and with a short period.

use std::sync::Arc;
use std::time::Duration;

use futures_util::{StreamExt, TryStreamExt};
use sparkcast_harness::Nats as Servers;
use sparkcast_scene::{Command, Settings};

use super::Cluster;
use super::Next;
use super::beats::with_retries;
use super::connection::Connection;
use super::library_copy::LibraryCopy;
use super::log::Topic;
use super::stream::Label;
use crate::base::{Metrics, Nats};
use crate::storage::rows::{Row, Table};

const PERIOD: Duration = Duration::from_millis(600);

fn options(servers: &Servers) -> Nats {
    Nats { accept_loss: true, ..Nats::new(vec![servers.urls()]) }
}

async fn join(servers: &Servers) -> Arc<Cluster> {
    let connection = Connection::open(&options(servers)).await.unwrap();
    Cluster::join_sweeping(connection, Arc::new(Metrics::new()), PERIOD).await.unwrap()
}

async fn sweep_until(cluster: &Arc<Cluster>, is_done: impl AsyncFn() -> bool) {
    for _ in 0..200 {
        tokio::time::sleep(PERIOD / 2).await;
        // On a busy machine, reading a log can take longer than so short a period allows.
        _ = cluster.beat().await.and(cluster.sweep().await);
        if is_done().await {
            return;
        }
    }
    panic!("the sweeps did not get there: {:?}", cluster.sweep().await);
}

fn open(budget: u32) -> Command {
    Command::Open(Settings { budget, ..Settings::default() })
}

#[tokio::test]
async fn sweeps_empty_the_log_keep_what_exists_and_forget_what_has_gone() {
    let servers = Servers::start(1);
    let cluster = join(&servers).await;
    let mut behind =
        with_retries(|| cluster.restore("kept", cluster.last_beat())).await.unwrap().cursor;
    for (scene, command) in
        [("kept", open(1)), ("gone", open(2)), ("kept", open(3)), ("gone", Command::Close)]
    {
        cluster.append_commands(scene, vec![command]).await.unwrap();
    }
    let library_copy = LibraryCopy::new(cluster.clone(), Arc::new(|_, _| ()));
    with_retries(|| library_copy.write(vec![Row::put(Table::Revocations, "id", "")]))
        .await
        .unwrap();
    cluster.put_file("unnamed", vec![7; 600_000]).await.unwrap();
    cluster.store.publish("part.unfinished", &Label::default(), "x".into()).await.unwrap();

    let is_tidy = async || {
        let stored = cluster.store.all(">").await.unwrap();
        let mut subjects: Vec<_> = stored.into_iter().map(|head| head.subject).collect();
        subjects.sort();
        let logged = cluster.log.all(">").await.unwrap();
        subjects == ["head.library", "head.scene.kept"]
            && logged.iter().all(|head| ["beat", "sweep"].contains(&&*head.subject))
    };
    sweep_until(&cluster, is_tidy).await;
    let beat = cluster.beat().await.unwrap();
    assert_eq!(
        with_retries(|| cluster.restore("kept", beat)).await.unwrap().scene.settings().budget,
        3
    );
    assert!(
        with_retries(|| cluster.rows_at(beat))
            .await
            .unwrap()
            .get(Table::Revocations, "id")
            .is_some()
    );
    let next = behind.next(&cluster, Topic::Scene("kept"), (beat, beat.sequence)).await;
    assert!(matches!(next, Ok(Next::Lost)));
}

#[tokio::test]
async fn a_checkpoint_that_comes_late_does_not_undo_a_better_one() {
    let servers = Servers::start(1);
    let cluster = join(&servers).await;
    let first = cluster.append_commands("s", vec![open(1)]).await.unwrap();
    let beat = cluster.beat().await.unwrap();
    let outdated = with_retries(|| cluster.restore("s", beat)).await.unwrap().scene.checkpoint();
    cluster.append_commands("s", vec![open(2)]).await.unwrap();
    sweep_until(&cluster, async || cluster.lately_changed_scenes().await.unwrap().is_empty()).await;
    let value = serde_json::to_vec(&outdated).unwrap();
    let label = Label { position: first, ..Label::default() };
    cluster.put_checkpoint(Topic::Scene("s"), label, value).await.unwrap();
    let restored = with_retries(|| cluster.restore("s", cluster.last_beat())).await.unwrap();
    assert_eq!(restored.scene.settings().budget, 2);
}

#[tokio::test]
async fn a_node_that_slept_over_a_checkpoint_does_not_bring_a_deleted_scene_back() {
    let servers = Servers::start(1);
    let (cluster, topic) = (join(&servers).await, Topic::Scene("s"));
    cluster.append_commands("s", vec![open(1)]).await.unwrap();
    let beat = cluster.beat().await.unwrap();
    let loaded = with_retries(|| cluster.load(topic, beat)).await.unwrap();
    let outdated = with_retries(|| cluster.restore("s", beat)).await.unwrap().scene.checkpoint();
    cluster.append_commands("s", vec![Command::Close]).await.unwrap();
    sweep_until(&cluster, async || cluster.scene_names().await.unwrap().is_empty()).await;
    let value = serde_json::to_vec(&outdated).unwrap();
    assert!(cluster.replace_checkpoints(topic, &loaded, None, value).await.is_err());
    assert!(
        !with_retries(|| cluster.restore("s", cluster.last_beat())).await.unwrap().scene.exists()
    );
}

#[tokio::test]
async fn a_log_that_takes_longer_to_read_than_a_reader_can_trust_is_still_loaded() {
    let servers = Servers::start(1);
    let cluster = join(&servers).await;
    let appends = (0..3000).map(|_| cluster.append_commands("s", vec![open(1)]));
    futures_util::stream::iter(appends).buffered(16).try_collect::<Vec<_>>().await.unwrap();
    let connection = Connection::open(&options(&servers)).await.unwrap();
    let period = Duration::from_millis(100);
    let hasty = Cluster::join_sweeping(connection, Arc::new(Metrics::new()), period).await.unwrap();
    let load = async || hasty.load(Topic::Scene("s"), hasty.beat().await?).await;
    assert_eq!(with_retries(load).await.unwrap().records.len(), 3000);
}
