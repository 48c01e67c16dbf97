//! Has the scenes that event streams follow make notices, on whichever node they are made.

use std::convert::Infallible;
use std::io;
use std::sync::Arc;
use std::time::Duration;

use futures_util::StreamExt;
use tokio::time::{MissedTickBehavior, interval, sleep};

use super::Scenes;
use super::journal::Reader;
use crate::base::pattern_covers;
use crate::storage::{Beat, Cluster, Topic};

/// How often a node looks for followed scenes whose first entry it did not hear of.
const SEARCH_INTERVAL: Duration = Duration::from_secs(5);
/// How often it looks whether it has event streams.
const POLL: Duration = Duration::from_millis(20);

impl Scenes {
    /// A reader of the scenes with some names or prefixes: from a beat on, or from after an event's id.
    pub async fn follow(
        &self,
        patterns: &[String],
        after: Option<&str>,
        beat: Option<Beat>,
    ) -> io::Result<Reader> {
        let is_meant = |scene: &str| patterns.iter().any(|pattern| pattern_covers(pattern, scene));
        let cluster = self.services.storage.cluster();
        // A node first reads the scenes as they are, so that only what is yet to happen is told.
        let hosts = match (cluster, beat, patterns.iter().any(|it| it.ends_with('*'))) {
            (Some(cluster), _, true) => {
                let (beat, mut names) = (cluster.beat().await?, cluster.scene_names().await?);
                names.retain(|name| is_meant(name));
                self.visit_all(names.into_iter().collect(), beat).await?
            }
            (None, _, true) => {
                self.all().into_iter().filter(|it| is_meant(&it.live.name)).collect()
            }
            (_, Some(beat), false) => self.visit_all(patterns.to_vec(), beat).await?,
            (_, None, false) => patterns.iter().filter_map(|name| self.running(name)).collect(),
        };
        let reader = self.services.journal.read(patterns, after);
        if let Some(cluster) = cluster {
            cluster.last_search().lock().get_or_insert(beat.unwrap_or(cluster.last_beat()));
        }
        for host in hosts {
            // So it learns that it is followed.
            drop(host.live.advance());
            host.live.wake.news.notify_one();
        }
        Ok(reader)
    }

    /// While this node has event streams, runs the scenes that they follow as those are made on other
    /// nodes, and tells them of the viewers there.
    pub async fn watch_for_streams(&self, cluster: &Arc<Cluster>) -> io::Result<Infallible> {
        let journal = &self.services.journal;
        let is_missing = |scene: &str| journal.follows(scene) && self.running(scene).is_none();
        loop {
            while !journal.follows_any() {
                sleep(POLL).await;
            }
            let mut announcements = cluster.announcements(Topic::Scene("*")).await?;
            let mut notices = cluster.viewer_notices().await?;
            let listen = async {
                loop {
                    tokio::select! {
                        Some((scene, _)) = announcements.next() => if is_missing(&scene) {
                            self.host(&scene);
                        },
                        Some((scene, notice)) = notices.next() => journal.publish(&scene, &[notice.into()]),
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
                        names.retain(|scene| {
                            self.running(scene).is_none_or(|it| !it.live.is_loaded())
                        });
                        self.visit_all(names, beat).await.map(|_| beat)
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
}
