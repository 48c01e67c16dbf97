//! A recording, which plays round and round until it is paused.

use std::time::Instant;

use sparkcast_protocol::Tick;

use crate::feed::{Feed, FeedState, Progress, Wish};
use sparkcast_viewer::{Asset, Moment, Playback, Recording, Viewer};

pub(crate) struct Replay {
    name: String,
    recording: Recording,
    /// Until the viewer has them.
    assets: Vec<Asset>,
    playback: Playback,
    /// Where it is paused, or was at `resumed`.
    place: Tick,
    resumed: Option<Instant>,
}

impl Replay {
    pub fn new(name: String, recording: Recording, assets: Vec<Asset>) -> Replay {
        let (place, resumed) = (recording.first_tick(), Some(Instant::now()));
        Replay { name, recording, assets, playback: Playback::default(), place, resumed }
    }

    fn moment(&self) -> Moment {
        let [first, last] = [self.recording.first_tick(), self.recording.last_tick()];
        let played = self.resumed.map_or(0, |when| when.elapsed().as_micros() as i64);
        let Moment { tick, behind } = Moment::at_micros(played);
        Moment { tick: first + (self.place - first + tick.0) % (last - first + 1), behind }
    }

    fn go(&mut self, to: Tick, is_playing: bool) {
        self.place = to.clamp(self.recording.first_tick(), self.recording.last_tick());
        self.resumed = is_playing.then(Instant::now);
    }
}

impl Feed for Replay {
    fn update(&mut self, viewer: &mut Viewer) -> Option<Moment> {
        let moment = self.moment();
        self.playback.seek(&self.recording, viewer, moment.tick);
        self.assets.drain(..).for_each(|asset| viewer.keep_asset(asset));
        Some(moment)
    }

    fn grant(&mut self, wish: Wish) {
        let (now, is_playing) = (self.moment().tick, self.resumed.is_some());
        match wish {
            Wish::PlayOrPause => self.go(now, !is_playing),
            Wish::Seek(tick) => self.go(tick, false),
            Wish::Skip(ticks) => self.go(now + ticks, is_playing && ticks.abs() > 1),
            _ => {}
        }
    }

    fn feed_state(&self) -> FeedState<'_> {
        let (first, last, is_playing) =
            (self.recording.first_tick(), self.recording.last_tick(), self.resumed.is_some());
        FeedState {
            name: &self.name,
            state: if is_playing { "playing" } else { "paused" },
            is_well: true,
            progress: Some(Progress { first, now: self.moment().tick, last, is_playing }),
            ..FeedState::default()
        }
    }
}
