//! The particle count and the frame rate, measured twice a second.

use std::time::{Duration, Instant};

use sparkcast_viewer::PendingTally;
use sparkcast_viewer::{Error, Viewer};

const INTERVAL: Duration = Duration::from_millis(500);

pub(crate) struct Gauges {
    pub frames_per_second: f64,
    since: Instant,
    frames: u32,
    tally: Option<PendingTally>,
}

impl Gauges {
    pub fn new() -> Gauges {
        Gauges { frames_per_second: 0.0, since: Instant::now(), frames: 0, tally: None }
    }

    /// Counts a frame, without waiting for the GPU. Says whether the figures are new.
    pub fn count_frame(&mut self, viewer: &mut Viewer) -> Result<bool, Error> {
        self.frames += 1;
        if self.tally.is_none() && self.since.elapsed() >= INTERVAL {
            let since = std::mem::replace(&mut self.since, Instant::now());
            let frames = std::mem::take(&mut self.frames);
            self.frames_per_second = f64::from(frames) / since.elapsed().as_secs_f64();
            self.tally = Some(viewer.start_tally()?);
        }
        let Some(tally) = self.tally.take_if(|tally| tally.is_ready()) else { return Ok(false) };
        viewer.counted = Some(tally.wait()?.particles);
        Ok(true)
    }
}
