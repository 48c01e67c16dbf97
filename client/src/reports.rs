//! Tells a server now and then how a viewer's drawing goes.

use std::time::{Duration, Instant};

use sparkcast_protocol::Report;

use crate::{Client, Connection};

/// Any more often, and an idle viewer would cost over 200 bytes a second.
const INTERVAL: Duration = Duration::from_secs(5);

/// When this connection last had a report, and the viewer's frames by then.
#[derive(Default)]
pub struct Reports(Option<(Instant, u64)>);

impl Reports {
    /// Sends one if it is due, and adds the frame rate to it.
    pub fn update(&mut self, client: &Client, frames: u64, report: impl FnOnce() -> Report) {
        if *client.connection() != Connection::Live {
            self.0 = None;
        } else if frames > 0 && self.0.is_none_or(|it| it.0.elapsed() >= INTERVAL) {
            let rate = |(then, before): (Instant, u64)| {
                frames.saturating_sub(before) as f64 / then.elapsed().as_secs_f64()
            };
            let before = self.0.replace((Instant::now(), frames));
            let frame_rate = before.map(|it| (rate(it) * 10.0).round() / 10.0);
            client.report(Report { frame_rate, ..report() });
        }
    }
}
