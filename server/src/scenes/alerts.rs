//! Moves a scene's queue on when an alert is over.

use std::time::Duration;

use tokio::time::{sleep, sleep_until};

use super::live::LiveScene;

const POLL: Duration = Duration::from_millis(100);
const AFTER_FAILURE: Duration = Duration::from_secs(1);
/// Viewers have connected again by this long after a restart.
const RECONNECTING: Duration = Duration::from_secs(3);

pub(super) async fn run(live: &LiveScene) {
    loop {
        live.wake.alerts.notified().await;
        sleep_until(live.services.started + RECONNECTING).await;
        while live.read(|scene| scene.has_alerts()) {
            live.wake.proof.notify_one();
            let pause = match live.read(|scene| scene.next_alert()) {
                Some(next) => live.submit(next).await.map_or(AFTER_FAILURE, |_| POLL),
                None => POLL,
            };
            sleep(pause).await;
        }
    }
}
