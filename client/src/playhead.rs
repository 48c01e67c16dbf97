//! Chooses the moment to show. All times are the server's, in microseconds.
//!
//! That is the present, unless events keep arriving after their ticks. Each of those replays its
//! emitter, so the playhead then falls back until they are in time again.

use std::collections::VecDeque;

use sparkcast_protocol::Tick;

/// How long a late frame is remembered.
const MEMORY: i64 = 5_000_000;
/// This many late frames are put down to chance.
const TOLERATED: usize = 3;
const MAX_DELAY: i64 = 1_000_000;
/// The delay grows by at most a quarter of the time that passes, and shrinks by a fiftieth.
const GROWTH: i64 = 4;
const DECAY: i64 = 50;
/// If the clock is set back by less than this, the picture waits for it. More is another server.
const LONGEST_HOLD: i64 = 10_000_000;

/// A time that need not be a whole tick.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Moment {
    /// The first whole tick at or after it.
    pub tick: Tick,
    /// How far before that tick it is, from 0 to 1.
    pub behind: f32,
}

impl Moment {
    /// The moment at a Unix time in microseconds.
    pub fn at_micros(micros: i64) -> Moment {
        let tick = Tick::at_micros(micros.saturating_sub(1)) + 1;
        let behind = (tick.micros() - micros) as f32 / Tick(1).micros() as f32;
        Moment { tick, behind }
    }
}

impl From<Tick> for Moment {
    fn from(tick: Tick) -> Moment {
        Moment { tick, behind: 0.0 }
    }
}

#[derive(Debug, Default)]
pub(crate) struct Playhead {
    /// When each late frame came, and the delay at which it would have been in time.
    late: VecDeque<(i64, i64)>,
    delay: i64,
    read: i64,
    shown: i64,
}

impl Playhead {
    /// Notes that a frame came at `now` and changed everything from `tick` on.
    pub fn observe(&mut self, now: i64, tick: Tick) {
        // A tick is computed as soon as the one before it has been shown.
        let needed = now.saturating_sub((tick - 1).micros());
        if needed > 0 {
            self.late.push_back((now, needed));
        }
    }

    pub fn moment(&mut self, now: i64) -> Moment {
        self.late.retain(|&(when, _)| (0..MEMORY).contains(&(now - when)));
        let mut needs: Vec<_> = self.late.iter().map(|&(_, needed)| needed).collect();
        needs.sort_unstable();
        let wanted = needs.into_iter().nth_back(TOLERATED).unwrap_or(0).min(MAX_DELAY);
        let passed = now.saturating_sub(std::mem::replace(&mut self.read, now)).max(0);
        self.delay = wanted.clamp(self.delay - passed / DECAY, self.delay + passed / GROWTH);
        let due = now.saturating_sub(self.delay);
        if !(0..LONGEST_HOLD).contains(&self.shown.saturating_sub(due)) {
            self.shown = due;
        }
        Moment::at_micros(self.shown)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Shows each of `ticks`, and gives how many frames came for a tick that was already computed.
    fn replays(
        playhead: &mut Playhead,
        ticks: std::ops::Range<i64>,
        lateness: Option<i64>,
    ) -> usize {
        let is_replay = |now: &Tick| {
            let shown = playhead.moment(now.micros()).tick;
            lateness.is_some_and(|lateness| {
                playhead.observe(now.micros(), *now - lateness);
                *now - lateness <= shown
            })
        };
        ticks.map(Tick).filter(is_replay).count()
    }

    #[test]
    fn events_that_are_always_late_stop_causing_replays_until_the_link_recovers() {
        let mut playhead = Playhead::default();
        assert!(replays(&mut playhead, 0..60, Some(6)) > 0);
        assert_eq!(replays(&mut playhead, 60..600, Some(6)), 0);
        assert!(playhead.moment(Tick(600).micros()).tick >= Tick(592));
        replays(&mut playhead, 601..1400, None);
        assert_eq!(playhead.moment(Tick(1400).micros()), Tick(1400).into());
    }

    #[test]
    fn one_late_event_delays_nothing() {
        let mut playhead = Playhead::default();
        replays(&mut playhead, 0..1, Some(30));
        replays(&mut playhead, 1..60, None);
        assert_eq!(playhead.moment(Tick(60).micros()), Tick(60).into());
    }

    #[test]
    fn a_moment_between_ticks_lies_behind_the_later_one() {
        let moment = Moment::at_micros(Tick(600).micros() + 12_500);
        assert_eq!(moment.tick, Tick(601));
        assert!((moment.behind - 0.25).abs() < 1e-3);
    }
}
