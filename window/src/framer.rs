//! Keeps the scene in view, steadily.

use std::collections::VecDeque;
use std::thread::JoinHandle;

use sparkcast_protocol::{TICKS_PER_SECOND, Tick, Timeline};
use sparkcast_sim::Bounds;

use sparkcast_viewer::{Camera, Size};

const SURVEY_TICKS: i64 = TICKS_PER_SECOND / 2;
/// The view holds what this many surveys found, so that it does not pump with a pulsing effect.
const REMEMBERED: usize = 40;
/// The time in which the camera goes most of the way, in seconds.
const EASING: f64 = 0.6;

#[derive(Default)]
pub(crate) struct Framer {
    /// On another thread: listing a million births takes longer than a frame.
    survey: Option<JoinHandle<Option<Bounds>>>,
    surveyed: Tick,
    found: VecDeque<Bounds>,
    has_framed: bool,
}

impl Framer {
    /// Moves the camera on by a frame that took `seconds`.
    pub fn steer(
        &mut self,
        camera: &mut Camera,
        size: Size,
        seconds: f64,
        timeline: &Timeline,
        now: Tick,
    ) {
        if let Some(survey) = self.survey.take_if(|survey| survey.is_finished()) {
            self.found.extend(survey.join().ok().flatten());
            self.found.drain(..self.found.len().saturating_sub(REMEMBERED));
        }
        if self.survey.is_none() && (now - self.surveyed).abs() >= SURVEY_TICKS {
            let timeline = timeline.clone();
            // Windows are announced ahead, so the camera can make room before it is needed.
            let bounds = move || {
                let found = [now, now + TICKS_PER_SECOND].map(|tick| Bounds::of(&timeline, tick));
                found.into_iter().flatten().reduce(Bounds::union)
            };
            (self.survey, self.surveyed) = (Some(std::thread::spawn(bounds)), now);
        }
        let Some(bounds) = self.found.iter().copied().reduce(Bounds::union) else { return };
        let wanted = Camera::framing(Some(bounds), size);
        let is_first = !std::mem::replace(&mut self.has_framed, true);
        let share = if is_first { 1.0 } else { 1.0 - (-seconds / EASING).exp() };
        camera.center = camera.center.lerp(wanted.center, share);
        camera.height *= (wanted.height / camera.height).powf(share);
    }
}
