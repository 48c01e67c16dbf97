//! What a server does by itself, besides running its scenes.

use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use tokio::time::sleep;

use crate::base::MARK_INTERVAL;
use crate::http::Certificates;
use crate::operations::{App, assets, edits};
use crate::storage::{Folder, LibraryCopy, Storage};

const TIDY_INTERVAL: Duration = Duration::from_secs(1);
const SWEEP_INTERVAL: Duration = Duration::from_secs(30);
/// How often a node looks for a cluster's work that no other node has done.
const CHORE_INTERVAL: Duration = Duration::from_secs(5);

/// Edits that keep failing rest this many times as long as they take.
const REST: u32 = 20;

/// It never returns.
pub(crate) async fn run(app: &App, certificates: Option<&Certificates>) {
    let tidy = every(TIDY_INTERVAL, || async {
        app.rates.retain_recent();
        app.services.journal.sweep();
        certificates.into_iter().for_each(Certificates::refresh);
    });
    let forget = every(SWEEP_INTERVAL, || async {
        app.library.forget_unused_programs();
        app.scenes.tidy();
        _ = app.access.tidy().await;
    });
    let tend_storage = async {
        match &app.services.storage {
            Storage::Folder(folder, _) => tend_folder(app, folder).await,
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

async fn tend_folder(app: &App, folder: &Folder) {
    let probe = every(TIDY_INTERVAL, || async {
        if app.services.metrics.storage_failing.get() > 0 {
            folder.probe().await;
        }
    });
    let mark_time = every(MARK_INTERVAL, || async {
        if !app.scenes.is_empty() {
            folder.mark_time();
        }
    });
    let edit = every(TIDY_INTERVAL, || async {
        if app.library.owes_edits.load(Ordering::SeqCst) {
            finish_edits(app).await;
        }
    });
    tokio::join!(probe, mark_time, edit, every(SWEEP_INTERVAL, || assets::sweep(app)));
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
            app.scenes.list_names().await?;
            if cluster.sweep().await? { assets::sweep(app).await } else { Ok(()) }
        };
        if let (Err(cause), false) = (sweeping.await, cluster.is_slow()) {
            tracing::warn!(%cause, "the cluster's log could not be trimmed");
        }
        cluster.compilations.sweep(|_| true);
        library_copy.tidy().await;
        // So that nodes which were started together do not keep sweeping together.
        sleep(Duration::from_millis(fastrand::u64(..5000))).await;
    });
    _ = tokio::join!(
        library_copy.keep_up(),
        app.scenes.share_viewers(cluster),
        app.scenes.watch_for_streams(cluster),
        tend_library,
        sweep,
        keep_secrets,
        answer_drains,
        app.last_calls.share(cluster),
        cluster.keep_room()
    );
}

async fn finish_edits(app: &App) {
    let started = Instant::now();
    if let Ok(editor) = app.library.edit().await {
        edits::apply_to_emitters(app, &editor, None).await;
    }
    sleep(started.elapsed().min(TIDY_INTERVAL) * REST).await;
}
