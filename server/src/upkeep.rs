//! What a server does by itself, besides running its scenes.

use std::collections::BTreeSet;
use std::convert::Infallible;
use std::io;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use futures_util::StreamExt;
use sparkcast_scene::Scene;
use tokio::time::{MissedTickBehavior, interval, sleep};

use crate::clock::MARK_INTERVAL;
use crate::cluster::{Cluster, LibraryCopy, Topic};
use crate::http::{App, Edits};
use crate::net::Certificates;
use crate::storage::Storage;
use crate::store::Store;

const TIDY_INTERVAL: Duration = Duration::from_secs(1);
const SWEEP_INTERVAL: Duration = Duration::from_secs(30);
/// How often a node looks for a cluster's work that no other node has done.
const CHORE_INTERVAL: Duration = Duration::from_secs(5);
/// How often it looks for followed scenes whose first entry it did not hear of.
const SEARCH_INTERVAL: Duration = Duration::from_secs(5);
/// How often it looks whether it has event streams.
const GLANCE: Duration = Duration::from_millis(20);

/// Edits that keep failing rest this many times as long as they take.
const REST: u32 = 20;

/// It never returns.
pub(crate) async fn run(app: &App, certificates: Option<&Certificates>) {
    let tidy = every(TIDY_INTERVAL, || async {
        app.rate.forget_idle_callers();
        app.services.journal.sweep();
        certificates.into_iter().for_each(Certificates::refresh);
    });
    let forget = every(SWEEP_INTERVAL, || async {
        app.library.compilations.sweep(app.library.revision());
        app.scenes.tidy();
        _ = app.access.tidy().await;
    });
    let tend_storage = async {
        match &app.library.storage {
            Storage::Folder(store, _) => tend_folder(app, store).await,
            Storage::Cluster(library_copy) => tend_cluster(app, library_copy).await,
        }
    };
    tokio::join!(tidy, forget, tend_storage);
}

async fn every<Chore: Future>(pause: Duration, chore: impl Fn() -> Chore) {
    loop {
        chore().await;
        sleep(pause).await;
    }
}

async fn tend_folder(app: &App, store: &Store) {
    let probe = every(TIDY_INTERVAL, || async {
        if app.services.metrics.storage_failing.get() > 0 {
            store.probe().await;
        }
    });
    let mark_time = every(MARK_INTERVAL, || async {
        if !app.scenes.is_empty() {
            store.mark_time();
        }
    });
    let edit = every(TIDY_INTERVAL, || async {
        if app.library.owes_edits.load(Ordering::SeqCst) {
            finish_edits(app).await;
        }
    });
    tokio::join!(probe, mark_time, edit, every(SWEEP_INTERVAL, || sweep_textures(app)));
}

async fn tend_cluster(app: &App, library_copy: &LibraryCopy) {
    let cluster = &library_copy.cluster;
    let tend_library = every(CHORE_INTERVAL, || async {
        if library_copy.has_abandoned_edits().await {
            finish_edits(app).await;
        }
    });
    // NATS may have come back with an empty store.
    let keep_secrets = every(TIDY_INTERVAL, || async {
        if let Ok(Some((_, true))) = app.access.provide_secrets().await {
            tracing::error!(
                "the admin token is lost, and a new one was made; restart the nodes with --token"
            );
        }
    });
    let answer_drains = cluster.answer_drains(|| async {
        library_copy.catch_up(cluster.beat().await?).await?;
        app.library.drain().await
    });
    let sweep = every(SWEEP_INTERVAL / 2, || async {
        let sweeping = async {
            app.scenes.note_names(cluster.scene_names().await?);
            if cluster.sweep().await? { sweep_textures(app).await } else { Ok(()) }
        };
        if let (Err(cause), false) = (sweeping.await, cluster.is_slow()) {
            tracing::warn!(%cause, "the cluster's log could not be trimmed");
        }
        cluster.forget_unused_programs();
        library_copy.tidy().await;
        // So that nodes which were started together do not keep sweeping together.
        sleep(Duration::from_millis(fastrand::u64(..5000))).await;
    });
    _ = tokio::join!(
        library_copy.keep_up(),
        cluster.keep_company(&app.scenes),
        watch_for_streams(app, cluster),
        tend_library,
        sweep,
        keep_secrets,
        answer_drains,
        cluster.keep_room()
    );
}

async fn finish_edits(app: &App) {
    let started = Instant::now();
    if let Ok(editor) = app.library.edit().await {
        Edits::spread(app, &editor, None).await;
    }
    sleep(started.elapsed().min(TIDY_INTERVAL) * REST).await;
}

async fn sweep_textures(app: &App) -> io::Result<()> {
    if app.library.long_retired().is_empty() {
        return Ok(());
    }
    let editor = app.library.edit().await?;
    let hashes =
        |_: &str, it: &mut Scene| Some(BTreeSet::from_iter(it.textures().map(|it| it.0.clone())));
    let shown = app.scenes.survey(|_| true, hashes).await?;
    let shown: BTreeSet<_> = shown.into_iter().flatten().collect();
    editor.sweep(|hash| shown.contains(hash)).await
}

/// While this node has event streams, runs the scenes that they follow as those are made on other
/// nodes, and tells them of the viewers there.
async fn watch_for_streams(app: &App, cluster: &Arc<Cluster>) -> io::Result<Infallible> {
    let journal = &app.services.journal;
    let is_missing = |scene: &str| journal.follows(scene) && app.scenes.running(scene).is_none();
    loop {
        while !journal.follows_any() {
            sleep(GLANCE).await;
        }
        let mut announcements = cluster.announcements(Topic::Scene("*")).await?;
        let mut visits = cluster.visits().await?;
        let listen = async {
            loop {
                tokio::select! {
                    Some((scene, _)) = announcements.next() => if is_missing(&scene) {
                        app.scenes.host(&scene);
                    },
                    Some((scene, visit)) = visits.next() => journal.publish(&scene, &[visit.into()]),
                    else => std::future::pending().await,
                }
            }
        };
        let search = async {
            let mut searches = interval(SEARCH_INTERVAL);
            searches.set_missed_tick_behavior(MissedTickBehavior::Delay);
            while journal.follows_any() {
                let found = async {
                    let beat = cluster.beat().await?;
                    let mut names = cluster.lately_changed_scenes().await?;
                    names.retain(|scene| journal.follows(scene));
                    names
                        .retain(|scene| app.scenes.running(scene).is_none_or(|it| !it.is_loaded()));
                    app.scenes.visit_all(names, beat).await.map(|_| beat)
                };
                if let Ok(beat) = found.await {
                    *cluster.last_search().lock() = Some(beat);
                }
                searches.tick().await;
            }
            *cluster.last_search().lock() = None;
        };
        tokio::select! {
            () = listen => {}
            () = search => {}
        }
    }
}
