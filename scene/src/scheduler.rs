//! Turns an emitter's timers into windows.
//!
//! Everything here is in *timer ticks*: ticks since the emitter's start, less its pauses. It is a
//! pure function of the schedule and the seed, so windows are never stored.
//!
//! Random durations are drawn in blocks of 64 cycles: 32 draws and their mirror images in the
//! range, shuffled. Every block is then equally long, and any moment is found with one division.
//! An emitter starts at a random cycle of its first block; otherwise all that started together
//! would wake together at each block's start.

use std::iter;

use sparkcast_effect::Schedule;
use sparkcast_protocol::{Seed, Span, TICKS_PER_SECOND, Tick};
use sparkcast_sim::random::{draw_whole, hash};

/// How far ahead windows are announced. A new batch goes out when half of that is left.
pub(crate) const ANNOUNCED_AHEAD: i64 = 2 * TICKS_PER_SECOND;
const BLOCK: usize = 64;
const FOREVER: i64 = Tick::NEVER.0;

/// The streams that an emitter's seed is hashed with.
#[derive(Clone, Copy)]
enum Purpose {
    Delay,
    Active,
    Sleep,
    Lifetime,
    Cycles,
    Window,
    Burst,
    FirstCycle,
}

/// One window, in timer ticks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Cycle {
    pub wakes: i64,
    pub sleeps: i64,
    pub seed: Seed,
}

#[derive(Clone, Debug)]
pub(crate) struct Scheduler {
    seed: Seed,
    delay: i64,
    /// Where block 0 starts, which is before the first window.
    origin: i64,
    active: Option<Span>,
    sleep: Option<Span>,
    expiry: i64,
}

impl Scheduler {
    pub fn new(schedule: &Schedule, seed: Seed) -> Scheduler {
        let draw =
            |span, purpose: Purpose| i64::from(draw_whole(span, hash(seed.0, purpose as u32)));
        let Schedule { active, sleep, .. } = *schedule;
        let delay = draw(schedule.delay, Purpose::Delay);
        let mut scheduler =
            Scheduler { seed, delay, origin: delay, active, sleep, expiry: FOREVER };
        let first = sleep.map_or(0, |_| draw(Span(0, BLOCK as u32 - 1), Purpose::FirstCycle));
        scheduler.origin -= scheduler.block(0)[first as usize].wakes - delay;
        let by_cycles = schedule.cycles.map(|cycles| {
            let last = if sleep.is_some() { first + draw(cycles, Purpose::Cycles) - 1 } else { 0 };
            scheduler.block(last / BLOCK as i64)[last as usize % BLOCK].sleeps
        });
        let by_lifetime = schedule.lifetime.map(|lifetime| draw(lifetime, Purpose::Lifetime));
        scheduler.expiry = by_cycles.into_iter().chain(by_lifetime).fold(FOREVER, i64::min);
        scheduler
    }

    /// The first timer tick on which the emitter has expired, if it ever does.
    pub fn expiry(&self) -> Option<i64> {
        (self.expiry < FOREVER).then_some(self.expiry)
    }

    /// The windows that are not over by this timer tick, in order.
    pub fn cycles_from(&self, timer: i64) -> impl Iterator<Item = Cycle> + use<'_> {
        let timer = timer.max(self.delay);
        let first = self.block_length().map_or(0, |length| (timer - self.origin) / length);
        let blocks = iter::successors(Some(first), |block| self.sleep.map(|_| block + 1));
        blocks
            .flat_map(|block| self.block(block))
            .take_while(|cycle| cycle.wakes < self.expiry)
            .map(|cycle| Cycle { sleeps: cycle.sleeps.min(self.expiry), ..cycle })
            .skip_while(move |cycle| cycle.sleeps <= timer)
    }

    /// The seed of the emitter's `number`th manual burst.
    pub fn burst_seed(&self, number: u32) -> Seed {
        Seed(hash(self.key(Purpose::Burst), number))
    }

    fn key(&self, purpose: Purpose) -> u32 {
        hash(self.seed.0, purpose as u32)
    }

    fn block_length(&self) -> Option<i64> {
        let pair = |span: Span| i64::from(span.low()) + i64::from(span.high());
        Some((pair(self.active?) + pair(self.sleep?)) * BLOCK as i64 / 2)
    }

    fn block(&self, block: i64) -> Vec<Cycle> {
        let first = (block * BLOCK as i64) as u32;
        let seed = |n: usize| Seed(hash(self.key(Purpose::Window), first.wrapping_add(n as u32)));
        let (Some(active), Some(sleep), Some(length)) =
            (self.active, self.sleep, self.block_length())
        else {
            let length = self.active.map(|span| draw_whole(span, self.key(Purpose::Active)));
            let sleeps = length.map_or(FOREVER, |length| self.delay + i64::from(length));
            return vec![Cycle { wakes: self.delay, sleeps, seed: seed(0) }];
        };
        let awake = durations(active, hash(self.key(Purpose::Active), block as u32));
        let asleep = durations(sleep, hash(self.key(Purpose::Sleep), block as u32));
        let mut next = self.origin + block * length;
        let cycle = |n| {
            let (wakes, sleeps) = (next, next + i64::from(awake[n]));
            next = sleeps + i64::from(asleep[n]);
            Cycle { wakes, sleeps, seed: seed(n) }
        };
        (0..BLOCK).map(cycle).collect()
    }
}

fn durations(span: Span, key: u32) -> [u32; BLOCK] {
    let mut durations = [span.low(); BLOCK];
    if span.low() < span.high() {
        for (n, pair) in durations.chunks_exact_mut(2).enumerate() {
            pair[0] = draw_whole(span, hash(key, n as u32));
            pair[1] = span.low() + (span.high() - pair[0]);
        }
        for last in (1..BLOCK).rev() {
            let other = draw_whole(Span(0, last as u32), hash(key, (BLOCK + last) as u32));
            durations.swap(last, other as usize);
        }
    }
    durations
}

#[cfg(test)]
mod tests {
    use super::*;

    fn restless() -> Scheduler {
        let (active, sleep) = (Some(Span(1, 4)), Some(Span(2, 9)));
        Scheduler::new(
            &Schedule { delay: Span(0, 30), active, sleep, ..Default::default() },
            Seed(5),
        )
    }

    #[test]
    fn seeking_finds_the_windows_that_walking_does() {
        let scheduler = restless();
        let walked: Vec<_> = scheduler.cycles_from(0).take(1000).collect();
        for timer in 0..walked[990].wakes {
            let expected = walked.iter().find(|cycle| cycle.sleeps > timer).copied();
            assert_eq!(scheduler.cycles_from(timer).next(), expected);
        }
    }

    #[test]
    fn random_durations_are_uniform_over_their_range_even_years_on() {
        let cycles: Vec<_> = restless().cycles_from(10_000_000_000).take(16_001).collect();
        let mut seen = [0; 10];
        for pair in cycles.windows(2) {
            assert!((1..=4).contains(&(pair[0].sleeps - pair[0].wakes)));
            assert_ne!(pair[0].seed, pair[1].seed);
            seen[(pair[1].wakes - pair[0].sleeps) as usize] += 1;
        }
        assert_eq!(seen[..2], [0, 0]);
        assert!(seen[2..].iter().all(|count| (1850..2150).contains(count)), "{seen:?}");
    }
}
