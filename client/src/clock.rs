//! Estimates the server's clock from probes. All times are microseconds.
//!
//! The server read its clock after a probe left and before the answer came, so each probe bounds
//! the offset between the clocks from above and from below. The tightest bound on each side comes
//! from the lowest delay in that direction, usually on different probes. The estimate is the line,
//! an offset and a drift, that stays farthest from both.

use std::collections::VecDeque;

/// How long a probe is remembered.
const MEMORY: i64 = 120_000_000;
/// Over a shorter time than this, jitter would pass for drift.
const DRIFT_BASELINE: i64 = 30_000_000;
/// Above a crystal's error and the server's own slewing together.
const MAX_DRIFT: f64 = 1e-3;
/// How much faster or slower than real time the clock runs while it is being corrected.
const SLEW: f64 = 0.05;
/// An error beyond this is a suspend or another server, and is not worth slewing.
const JUMP: f64 = 250_000.0;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Probe {
    pub sent: i64,
    pub server: i64,
    pub received: i64,
}

#[derive(Debug, Default)]
pub(crate) struct Clock {
    probes: VecDeque<Probe>,
    estimate: Option<Line>,
    /// When it was last read, and the offset that it then had.
    shown: Option<(i64, f64)>,
}

#[derive(Clone, Copy, Debug)]
struct Line {
    at: i64,
    offset: f64,
    drift: f64,
    /// The room between the bounds. It is negative if no line fits them.
    gap: f64,
}

impl Clock {
    pub fn observe(&mut self, probe: Probe) {
        self.probes.retain(|old| probe.received - old.received < MEMORY);
        self.probes.push_back(probe);
        // Probes that contradict the newest are from before one of the clocks was set.
        while self.estimate.insert(self.fit()).gap < 0.0 && self.probes.len() > 1 {
            self.probes.drain(..self.probes.len().div_ceil(4));
        }
    }

    /// The server's time, once a probe has been answered.
    pub fn read(&mut self, now: i64) -> Option<i64> {
        let line = self.estimate?;
        let wanted = line.offset + line.drift * (now - line.at) as f64;
        let offset = match self.shown {
            Some((then, offset)) if (wanted - offset).abs() < JUMP => {
                let step = (now - then).max(0) as f64 * SLEW;
                wanted.clamp(offset - step, offset + step)
            }
            _ => wanted,
        };
        self.shown = Some((now, offset));
        Some(now.saturating_add(offset as i64))
    }

    /// The last probe's round trip, and the most that the last reading can have been off.
    pub fn quality(&self) -> Option<[i64; 2]> {
        let (line, probe) = (self.estimate?, self.probes.back()?);
        let unslewed = self.shown.map_or(0.0, |(then, offset)| {
            line.offset + line.drift * (then - line.at) as f64 - offset
        });
        Some([
            probe.received.saturating_sub(probe.sent),
            (line.gap.max(0.0) / 2.0 + unslewed.abs()) as i64,
        ])
    }

    fn fit(&self) -> Line {
        let (first, last) = (self.probes[0].received, self.probes[self.probes.len() - 1].received);
        let limit = if last - first < DRIFT_BASELINE { 0.0 } else { MAX_DRIFT };
        // The gap is concave in the drift.
        let (mut low, mut high) = (-limit, limit);
        while high - low > 1e-7 {
            let (left, right) = (low + (high - low) / 3.0, high - (high - low) / 3.0);
            match self.line(last, left).gap < self.line(last, right).gap {
                true => low = left,
                false => high = right,
            }
        }
        self.line(last, low.midpoint(high))
    }

    fn line(&self, at: i64, drift: f64) -> Line {
        let bound = |server: i64, local: i64| {
            server.saturating_sub(local) as f64 + drift * at.saturating_sub(local) as f64
        };
        let most = self.probes.iter().map(|it| bound(it.server, it.sent)).fold(f64::MAX, f64::min);
        let least =
            self.probes.iter().map(|it| bound(it.server, it.received)).fold(f64::MIN, f64::max);
        Line { at, offset: least.midpoint(most), drift, gap: most - least }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const SECOND: i64 = 1_000_000;
    const EPOCH: i64 = 1_800_000_000 * SECOND;

    /// The clock's error after each probe, over a link of 20 ms each way plus a mean of 30 ms.
    fn errors(seed: u64, seconds: i64, server: impl Fn(i64) -> i64) -> Vec<(i64, i64)> {
        let (mut rng, mut clock) = (fastrand::Rng::with_seed(seed), Clock::default());
        let mut delay = || 20_000 - (rng.f64().max(1e-9).ln() * 30_000.0) as i64;
        let sends = (0..40).map(|n| n * SECOND / 20).chain((2..seconds).map(|n| n * SECOND));
        let (mut now, mut errors) = (0, Vec::new());
        for sent in sends {
            let arrived = sent + delay();
            now = (arrived + delay()).max(now);
            clock.observe(Probe { sent, server: server(arrived), received: now });
            errors.push((now, clock.read(now).unwrap() - server(now)));
        }
        errors
    }

    #[test]
    fn it_stays_within_half_a_tick_on_a_jittery_link_to_a_drifting_server() {
        let drifting = |local: i64| EPOCH + local + local / 10_000;
        let runs = (0..10).flat_map(|seed| errors(seed, 300, drifting));
        let settled: Vec<_> = runs.filter(|&(now, _)| now > 3 * SECOND).collect();
        let misses = settled.iter().filter(|(_, error)| error.abs() > SECOND / 120).count();
        assert!(misses * 200 < settled.len(), "{misses} of {}", settled.len());
    }

    #[test]
    fn its_stated_error_holds_when_all_the_delay_is_one_way() {
        let mut clock = Clock::default();
        clock.observe(Probe { sent: 0, server: EPOCH + 80_000, received: 80_000 });
        let error = clock.read(80_000).unwrap() - (EPOCH + 80_000);
        assert_eq!((error, clock.quality()), (40_000, Some([80_000, 40_000])));
    }

    #[test]
    fn it_jumps_after_a_suspend() {
        let suspended =
            |local: i64| EPOCH + local + if local > 50 * SECOND { 3600 * SECOND } else { 0 };
        for (now, error) in errors(1, 100, suspended) {
            assert!(now < 51 * SECOND || error.abs() < SECOND / 10, "{error} at {now}");
        }
    }

    #[test]
    fn a_small_correction_is_slewed_and_never_runs_backward() {
        let mut clock = Clock::default();
        clock.observe(Probe { sent: 0, server: EPOCH + 190_000, received: 200_000 });
        let mut last = clock.read(200_000).unwrap();
        clock.observe(Probe { sent: 200_000, server: EPOCH + 200_000, received: 200_000 });
        for now in (201_000..3 * SECOND).step_by(1000) {
            let step = clock.read(now).unwrap() - last;
            assert!((949..=1001).contains(&step), "{step}");
            last += step;
        }
        assert_eq!(clock.read(3 * SECOND), Some(EPOCH + 3 * SECOND));
    }
}
