//! The server's clock: it follows the wall clock, and never goes back, also across a restart.
//! A cluster's node follows the stamps of NATS instead, wherever those go.

use std::time::{Duration, Instant, SystemTime};

use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use sparkcast_scene::Outage;

use super::outages::Outages;

/// It corrects by one part in this many, slowly enough for viewers to take it for drift.
const SLEW: f64 = 2000.0;
/// A wall clock this many microseconds ahead has been set, or the machine has slept.
const JUMP: f64 = 1e6;

/// A node's clock is set, and not slewed, when it is this many microseconds from its cluster's.
const CLUSTER_JUMP: i64 = 100_000;
/// A machine's steady clock is taken to be off by at most one part in this many.
const DRIFT: i64 = 5000;

/// While it has scenes, a server stores a [`Mark`] this often.
pub(crate) const MARK_INTERVAL: Duration = Duration::from_millis(250);
/// So no tick that it served lies more microseconds than this beyond its last mark.
const PAST_MARK: i64 = 600_000;

/// A reading that is stored for the next start.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Mark {
    pub time: i64,
    /// How far that was ahead of the wall clock.
    pub ahead: i64,
}

impl Mark {
    /// How many microseconds to wait before [`resume`](Self::resume). Right after the last mark, a
    /// quick restart cannot be told from a wall clock that was set back a little, and to jump ahead
    /// instead would add up over many restarts.
    pub fn wait(self, wall: i64) -> i64 {
        let since = wall + self.ahead.max(0) - self.time;
        if (0..PAST_MARK).contains(&since) { PAST_MARK - since } else { 0 }
    }

    /// Where the clock goes on: at the wall clock, unless the last run may have passed that.
    pub fn resume(self, wall: i64) -> i64 {
        wall.max(self.time + PAST_MARK)
    }
}

/// The cluster's time was `time` at some moment between two others.
pub(crate) struct Reading {
    pub asked: Instant,
    pub time: i64,
    pub answered: Instant,
}

pub(crate) struct Clock {
    started: Instant,
    state: Mutex<(Discipline, Option<Estimate>)>,
    outages: Mutex<Outages>,
}

impl Clock {
    pub fn start_at(time: i64) -> Clock {
        Clock {
            started: Instant::now(),
            state: Mutex::new((Discipline::at(0, time), None)),
            outages: Outages::default().into(),
        }
    }

    pub fn of_cluster(readings: impl IntoIterator<Item = Reading>) -> Clock {
        let clock = Clock::start_at(0);
        readings.into_iter().for_each(|reading| clock.correct(reading));
        if let (discipline, Some(estimate)) = &mut *clock.state.lock() {
            *discipline = Discipline::at(0, estimate.offset);
        }
        clock
    }

    /// Has it follow a cluster's time, of which this is the latest reading.
    pub fn correct(&self, Reading { asked, time, answered }: Reading) {
        let (discipline, estimate) = &mut *self.state.lock();
        let next = Estimate::after(*estimate, self.steady(asked), time, self.steady(answered));
        let steady = self.steady(Instant::now());
        let target = steady + estimate.insert(next).offset;
        if (discipline.read(steady, target) - target).abs() > CLUSTER_JUMP {
            *discipline = Discipline::at(steady, target);
        }
    }

    /// Unix microseconds.
    pub fn now(&self) -> i64 {
        let (discipline, estimate) = &mut *self.state.lock();
        let steady = self.steady(Instant::now());
        let now = discipline.read(steady, estimate.map_or_else(wall, |it| steady + it.offset));
        if estimate.is_none() {
            // While there are scenes it is read for each mark, so a gap is a step or a sleep.
            self.outages.lock().note_life(now);
        }
        now
    }

    /// The recent ones. No earlier reading of this clock lies within one that is not among them.
    pub fn outages(&self) -> Vec<Outage> {
        self.outages.lock().recent()
    }

    /// Says whether the log refuses commands, and since when or until when.
    pub fn set_outage(&self, is_out: bool, time: i64) {
        self.outages.lock().set(is_out, time);
    }

    /// Likewise for a data folder, as of now.
    pub fn set_outage_now(&self, is_out: bool) {
        self.now();
        let outages = &mut *self.outages.lock();
        outages.set(is_out, outages.last_alive());
    }

    /// Notes a time at which a cluster's log took a message.
    pub fn note_beat(&self, stamp: i64) {
        self.outages.lock().note_life(stamp);
    }

    /// The time that a token's holder goes by. Ticks may run ahead of it.
    pub fn civil(&self) -> i64 {
        let is_shared = self.state.lock().1.is_some();
        if is_shared { self.now() } else { wall() }
    }

    fn steady(&self, moment: Instant) -> i64 {
        (moment - self.started).as_micros() as i64 - (self.started - moment).as_micros() as i64
    }

    pub fn mark(&self) -> Mark {
        let time = self.now();
        Mark { time, ahead: time - wall() }
    }
}

/// The system's clock, in Unix microseconds.
pub(crate) fn wall() -> i64 {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_micros() as i64
}

/// From the steady clock to the cluster's, by the quickest of the recent readings.
#[derive(Clone, Copy)]
struct Estimate {
    offset: i64,
    made: i64,
}

impl Estimate {
    fn after(last: Option<Estimate>, asked: i64, time: i64, answered: i64) -> Estimate {
        let aged = last.map_or(i64::MAX, |it| it.offset + (answered - it.made) / DRIFT);
        Estimate { offset: aged.min(time - asked).max(time - answered), made: answered }
    }
}

struct Discipline {
    /// The steady clock at the last reading.
    steady: i64,
    /// From the steady clock to this one, when it was last set.
    offset: i64,
    /// What slewing has added since. Steps are far below a microsecond.
    correction: f64,
}

impl Discipline {
    fn at(steady: i64, wall: i64) -> Discipline {
        Discipline { steady, offset: wall - steady, correction: 0.0 }
    }

    fn read(&mut self, steady: i64, wall: i64) -> i64 {
        let step = (steady - std::mem::replace(&mut self.steady, steady)).max(0) as f64 / SLEW;
        match (wall - steady - self.offset) as f64 - self.correction {
            JUMP.. => *self = Discipline::at(steady, wall),
            error => self.correction += error.clamp(-step, step),
        }
        steady + self.offset + self.correction.floor() as i64
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const EPOCH: i64 = 1_800_000_000_000_000;

    #[test]
    fn a_wall_clock_that_is_set_back_is_caught_up_with_gradually() {
        let (mut discipline, mut last) = (Discipline::at(0, EPOCH), EPOCH);
        for steady in (700..70_000_000).step_by(700) {
            let now = discipline.read(steady, EPOCH + steady - 30_000);
            assert!((699..=701).contains(&(now - last)));
            last = now;
        }
        assert_eq!(discipline.read(70_000_000, EPOCH + 69_970_000), EPOCH + 69_970_000);
    }

    #[test]
    fn a_restart_never_goes_back_and_returns_to_the_wall_clock_when_it_can() {
        const SECOND: i64 = 1_000_000;
        const HOUR: i64 = 3600 * SECOND;
        // The wait, and then the clock.
        let resumed = |ahead, wall| {
            let mark = Mark { time: EPOCH, ahead };
            let wait = mark.wait(EPOCH + wall);
            (wait, mark.resume(EPOCH + wall + wait) - EPOCH)
        };
        assert_eq!(
            [resumed(0, SECOND), resumed(0, 100)],
            [(0, SECOND), (PAST_MARK - 100, PAST_MARK)]
        );
        // Set back an hour while it was down, and while it was running.
        assert_eq!(resumed(0, SECOND - HOUR), (0, PAST_MARK));
        assert_eq!(resumed(HOUR, -HOUR), (PAST_MARK, PAST_MARK));
        // Time spent down uses up the lead.
        assert_eq!([resumed(HOUR, -HOUR / 2), resumed(HOUR, HOUR)], [(0, PAST_MARK), (0, HOUR)]);
    }

    #[test]
    fn a_wall_clock_that_is_set_back_an_hour_does_not_move_ticks_back() {
        let mut discipline = Discipline::at(0, EPOCH);
        assert_eq!(discipline.read(1_000_000, EPOCH - 3_600_000_000), EPOCH + 999_500);
    }

    #[test]
    fn a_slow_reading_hardly_moves_the_estimate_and_a_leader_with_another_clock_does() {
        let quick = Some(Estimate::after(None, 0, EPOCH + 100, 200));
        let offset = |time, answered| Estimate::after(quick, 1000, EPOCH + time, answered).offset;
        assert_eq!(offset(400_000, 500_200) - EPOCH, 200);
        assert_eq!(offset(2_001_100, 1200) - EPOCH, 1_999_900);
        assert_eq!(offset(-1_998_900, 1200) - EPOCH, -1_999_900);
    }

    #[test]
    fn a_wall_clock_far_ahead_is_followed_at_once() {
        let later = EPOCH + 3_600_000_000;
        assert_eq!(Discipline::at(0, EPOCH).read(10, later), later);
    }
}
