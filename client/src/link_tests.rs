//! The clock and the playhead together, over simulated links, in virtual time.

use std::collections::VecDeque;
use std::ops::RangeInclusive;

use sparkcast_protocol::Tick;

use crate::clock::{Clock, Probe};
use crate::playhead::Playhead;
use crate::socket::probe_interval;

const MILLISECOND: i64 = 1000;
const SECOND: i64 = 1_000_000;
const FRAME: i64 = 7 * MILLISECOND;

/// Its times are the viewer's.
struct Link {
    rng: fastrand::Rng,
    delay: RangeInclusive<i64>,
    /// When each stall begins and ends.
    stalls: Vec<(i64, i64)>,
    /// When the last message arrived in each direction. Like TCP, it keeps their order.
    last: [i64; 2],
}

impl Link {
    fn carry(&mut self, direction: usize, sent: i64) -> i64 {
        let due = sent + self.rng.i64(self.delay.clone());
        let stall = self.stalls.iter().find(|(from, until)| (*from..*until).contains(&due));
        self.last[direction] = self.last[direction].max(stall.map_or(due, |it| it.1));
        self.last[direction]
    }
}

/// The clock's error on each frame after the first five seconds of five minutes. No frame may show an
/// earlier moment than the one before.
fn errors(seed: u64, delay: RangeInclusive<i64>, is_rough: bool) -> Vec<i64> {
    let mut rng = fastrand::Rng::with_seed(seed);
    let (apart, drift) = (rng.i64(-600 * SECOND..600 * SECOND), [-100, 100][rng.usize(..2)]);
    let server = |local: i64| 1_800_000_000 * SECOND + apart + local + local * drift / SECOND;
    // The first stall meets the very first probe.
    let starts = (0..300).step_by(15).filter(|_| is_rough).map(|it| it * SECOND);
    let stalls = starts.map(|from| (from, from + rng.i64(200..1500) * MILLISECOND)).collect();
    let mut link = Link { rng, delay, stalls, last: [0; 2] };

    let (mut clock, mut playhead) = (Clock::default(), Playhead::default());
    let (mut probes, mut next_probe, mut answers) = (0, 0, VecDeque::new());
    let (mut errors, mut shown) = (Vec::new(), (Tick::DAWN, 0.0));
    for now in (0..300 * SECOND).step_by(FRAME as usize) {
        if is_rough && now > 0 && now % (40 * SECOND) < FRAME {
            (probes, next_probe) = (0, now + 2 * SECOND);
            answers.clear();
        }
        if now >= next_probe {
            let arrived = link.carry(0, now);
            answers.push_back(Probe {
                sent: now,
                server: server(arrived),
                received: link.carry(1, arrived),
            });
            probes += 1;
            next_probe = now + probe_interval(probes).as_micros() as i64;
        }
        while let Some(probe) = answers.pop_front_if(|it| it.received <= now) {
            clock.observe(probe);
            // An event that left with the answer, 50 ms ahead of its tick.
            playhead.observe(server(probe.received), Tick::at_micros(probe.server) + 3);
        }
        let Some(estimate) = clock.read(now) else { continue };
        let moment = playhead.moment(estimate);
        assert!((moment.tick, -moment.behind) >= shown, "seed {seed}: time ran backwards at {now}");
        shown = (moment.tick, -moment.behind);
        errors.extend((now >= 5 * SECOND).then(|| (estimate - server(now)).abs()));
    }
    errors
}

#[test]
fn on_a_lan_the_clock_is_always_within_two_milliseconds() {
    let worst = (0..10).flat_map(|seed| errors(seed, 100..=2 * MILLISECOND, false)).max();
    assert!(worst.is_some_and(|worst| worst <= 2 * MILLISECOND), "{worst:?}");
}

#[test]
fn on_a_slow_link_with_stalls_and_cuts_it_is_within_half_a_tick_99_times_in_100() {
    for is_rough in [false, true] {
        let runs =
            (0..20).map(|seed| errors(seed, 110 * MILLISECOND..=190 * MILLISECOND, is_rough));
        let all: Vec<_> = runs.flatten().collect();
        let misses = all.iter().filter(|&&error| error > SECOND / 120).count();
        assert!(misses * 100 < all.len(), "{misses} of {}", all.len());
    }
}
