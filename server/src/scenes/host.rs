//! One running scene, with the parts that each do one job for it.

use std::sync::Arc;

use sparkcast_scene::{EmitterId, Refusal, Scene};

use super::alerts;
use super::audits::Auditor;
use super::checksums::Checksums;
use super::live::LiveScene;
use super::pace::{Certainty, Pace};
use super::replicator::Replicator;
use super::reports::Reports;
use super::roster::Roster;
use super::services::Services;
use super::writer::Writer;
use crate::storage::Storage;

pub(crate) struct Host {
    pub live: Arc<LiveScene>,
    pub(super) log: Log,
    pub reports: Reports,
    pub auditor: Auditor,
    pub checksums: Checksums,
    pub roster: Roster,
    /// Held while new settings are on their way, so that only other nodes can outdate a camera.
    pub configuring: tokio::sync::Mutex<()>,
}

pub(super) enum Log {
    Own(Writer),
    Shared(Replicator),
}

impl Host {
    /// A scene that was `recovered` comes with the number of entries after its checkpoint.
    pub(super) fn new(
        name: &str,
        services: &Arc<Services>,
        recovered: Option<(Scene, usize)>,
    ) -> Host {
        let (scene, entries) = recovered.unzip();
        let start = |pace| LiveScene::new(name, services.clone(), scene.unwrap_or_default(), pace);
        let (log, live) = match &services.storage {
            Storage::Folder(folder, _) => {
                let live = start(Pace::Own { held: None });
                (Log::Own(Writer::new(live.clone(), folder.clone(), entries)), live)
            }
            Storage::Cluster(copy) => {
                let live = start(Pace::Shared(Certainty::new()));
                (Log::Shared(Replicator::new(live.clone(), copy.cluster.clone())), live)
            }
        };
        Host {
            log,
            reports: Reports::new(live.clone()),
            auditor: Auditor::new(live.clone()),
            checksums: Checksums::new(live.clone()),
            roster: Roster::new(live.clone()),
            configuring: Default::default(),
            live,
        }
    }

    /// Refuses a new emitter that there is no room for whatever it runs, unless a command that is
    /// on its way may make room.
    pub fn check_room(&self, id: Option<&EmitterId>, player: Option<&str>) -> Result<(), Refusal> {
        let state = self.live.advance();
        let is_writing =
            state.pace.is_held() || matches!(&self.log, Log::Shared(it) if it.is_writing());
        let is_calm = state.intake.is_empty() && !is_writing;
        if is_calm && state.scene.limits() == self.live.services.limits.of_scene() {
            return state.scene.check_room(id, player);
        }
        Ok(())
    }

    /// Whether nothing would be lost if this host were dropped.
    pub(super) fn is_vacant(&self) -> bool {
        match &self.log {
            Log::Own(writer) => writer.is_gone(),
            Log::Shared(replicator) => replicator.is_unused(),
        }
    }

    /// Runs the scene. It returns when the host is vacant, though viewers may be waiting in it.
    pub(super) async fn run_until_vacant(&self) {
        let logging = async {
            match &self.log {
                Log::Own(writer) => writer.run_until_gone().await,
                // Its future is large, and a server without a cluster has many scenes.
                Log::Shared(replicator) => Box::pin(replicator.run_until_unused()).await,
            }
        };
        tokio::select! {
            () = logging => {}
            () = self.live.keep_time() => {}
            () = self.reports.run() => {}
            () = self.auditor.run() => {}
            () = alerts::run(&self.live) => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use std::sync::mpsc;
    use std::time::Duration;

    use futures_util::FutureExt;
    use sparkcast_protocol::{Clearance, ServerMessage, Stage};
    use sparkcast_scene::{Command, Settings};

    use super::*;
    use crate::base::{Metrics, Options};
    use crate::scenes::fanout::Frame;
    use crate::storage::{Folder, Opened};

    async fn running_host() -> (Arc<Host>, Folder) {
        let (options, metrics) = (Options::default(), Arc::new(Metrics::new()));
        let opened = Opened::open(&options, Arc::new(|_, _| ()), metrics.clone()).await.unwrap();
        let services = Services::new(&opened, options.limits, metrics, Default::default()).unwrap();
        let Storage::Folder(folder, _) = opened.storage else { unreachable!() };
        let host = Arc::new(Host::new("test", &Arc::new(services), None));
        let running = host.clone();
        tokio::spawn(async move { running.run_until_vacant().await });
        (host, folder)
    }

    #[tokio::test]
    async fn nothing_is_applied_or_settled_past_a_command_until_the_log_has_it() {
        let ((host, folder), (release, blocked)) = (running_host().await, mpsc::channel());
        // The folder's thread commits nothing until this read ends.
        folder.read(move |_| Ok(blocked.recv()?)).now_or_never();
        let live = &host.live;
        let (reply, settled) =
            tokio::join!(live.submit(Command::Open(Settings::default())), async {
                while !live.lock().pace.is_held() {
                    tokio::task::yield_now().await;
                }
                let settled = live.sent().0;
                tokio::time::sleep(Duration::from_millis(100)).await;
                assert_eq!((live.sent().0, live.read(|scene| scene.exists())), (settled, false));
                release.send(()).unwrap();
                settled
            });
        let outcome = reply.unwrap().unwrap();
        assert!(settled < outcome.tick && outcome.is_new && live.read(|scene| scene.exists()));
    }

    #[tokio::test]
    async fn a_command_that_the_log_refuses_changes_nothing_and_time_goes_on() {
        let (host, folder) = running_host().await;
        folder.close().await;
        assert!(host.live.submit(Command::Open(Settings::default())).await.is_err());
        assert!(host.is_vacant());
        host.live.settle(host.live.sent().0 + 2).await;
    }

    #[test]
    fn what_is_decided_while_a_snapshot_is_encoded_follows_it_as_frames() {
        let open = |bloom| {
            Command::Open(Settings {
                stage: Stage::default().with_bloom(bloom),
                ..Settings::default()
            })
        };
        let read = |Frame { bytes, .. }| {
            let header = if bytes[1] < 126 { 2 } else { 4 };
            serde_json::from_slice::<ServerMessage>(&bytes[header..]).unwrap()
        };
        let mut runtime = tokio::runtime::Builder::new_current_thread();
        runtime.enable_all().max_blocking_threads(1).build().unwrap().block_on(async {
            let ((host, _), (release, blocked)) = (running_host().await, mpsc::channel());
            let live = &host.live;
            live.submit(open(0.25)).await.unwrap().unwrap();
            // No snapshot is encoded until this ends.
            tokio::task::spawn_blocking(move || blocked.recv());
            let mut joining = std::pin::pin!(live.subscribe(Clearance::All, false));
            while live.fanout.count() == 0 {
                assert!(joining.as_mut().now_or_never().is_none());
                tokio::task::yield_now().await;
            }
            let tick = live.submit(open(0.5)).await.unwrap().unwrap().tick;
            while live.sent().0 < tick {
                tokio::time::sleep(Duration::from_millis(5)).await;
            }
            assert!(joining.as_mut().now_or_never().is_none());
            release.send(()).unwrap();

            let mut joined = joining.await.unwrap();
            let ServerMessage::Snapshot(mut snapshot) = read(joined.snapshot) else { panic!() };
            assert!(snapshot.settled < tick && snapshot.timeline.stage().bloom == 0.25);
            let ServerMessage::Frame { events } = read(joined.frames.try_recv().unwrap()) else {
                panic!()
            };
            events.into_iter().for_each(|event| _ = snapshot.timeline.apply(event));
            assert!(snapshot.timeline.stage().bloom == 0.5 && joined.frames.is_empty());
            // The next viewer does not wait for good.
            assert!(live.subscribe(Clearance::All, false).await.is_some());
        });
    }
}
