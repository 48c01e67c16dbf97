//! The server's clock: it follows the wall clock, and never goes back.

use std::time::{Instant, SystemTime};

use parking_lot::Mutex;

/// It corrects by one part in this many, slowly enough for viewers to take it for drift.
const SLEW: f64 = 2000.0;
/// A wall clock this many microseconds ahead has been set, or the machine has slept.
const JUMP: f64 = 1e6;

pub(crate) struct Clock {
    started: Instant,
    follower: Mutex<Follower>,
}

impl Clock {
    pub fn start() -> Clock {
        Clock { started: Instant::now(), follower: Mutex::new(Follower::at(0, wall())) }
    }

    /// Unix microseconds.
    pub fn now(&self) -> i64 {
        let mut follower = self.follower.lock();
        follower.read(self.started.elapsed().as_micros() as i64, wall())
    }
}

fn wall() -> i64 {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_micros() as i64
}

struct Follower {
    /// The steady clock at the last reading.
    steady: i64,
    /// From the steady clock to this one, when it was last set.
    offset: i64,
    /// What slewing has added since. Steps are far below a microsecond.
    correction: f64,
}

impl Follower {
    fn at(steady: i64, wall: i64) -> Follower {
        Follower { steady, offset: wall - steady, correction: 0.0 }
    }

    fn read(&mut self, steady: i64, wall: i64) -> i64 {
        let step = (steady - std::mem::replace(&mut self.steady, steady)).max(0) as f64 / SLEW;
        match (wall - steady - self.offset) as f64 - self.correction {
            JUMP.. => *self = Follower::at(steady, wall),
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
        let (mut follower, mut last) = (Follower::at(0, EPOCH), EPOCH);
        for steady in (700..70_000_000).step_by(700) {
            let now = follower.read(steady, EPOCH + steady - 30_000);
            assert!((699..=701).contains(&(now - last)));
            last = now;
        }
        assert_eq!(follower.read(70_000_000, EPOCH + 69_970_000), EPOCH + 69_970_000);
    }

    #[test]
    fn a_wall_clock_far_ahead_is_followed_at_once() {
        let later = EPOCH + 3_600_000_000;
        assert_eq!(Follower::at(0, EPOCH).read(10, later), later);
    }
}
