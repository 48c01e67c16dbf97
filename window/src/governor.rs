//! Decides how far to thin the particles so that the window keeps its frame rate.
//!
//! It is told the time that frames keep the CPU and GPU busy, in seconds, and not the time between
//! them, which the display and the compositor also decide.

use sparkcast_sim::subset::MAX_HALVINGS;

/// 30 frames a second.
const BUDGET: f64 = 1.0 / 30.0;
/// A frame that catches up has more to do, and is let off with this.
const CATCH_UP_BUDGET: f64 = 0.25;
/// A verdict needs this many frames, so that a slow one or two, as when a shader is compiled, thin
/// nothing.
const FEWEST_FRAMES: u32 = 4;
/// And this much of their time. A change joins the scene anew, so it should be rare.
const SHORTEST_WATCH: f64 = 0.25;
/// The fewest frames with room to spare that bring particles back. Each time that proves too soon, it
/// takes twice as many.
const EASY_FRAMES: u32 = 120;
/// Frames that only just keep up count for this many times less. The cause may have passed.
const TIGHT_DISCOUNT: u32 = 5;
const MAX_REGRETS: u32 = 8;
/// Fewer slots than this are not worth thinning.
const FEWEST_SLOTS: u64 = 512;

pub(crate) struct Frame {
    pub busy: f64,
    pub slots: u64,
    pub is_catching_up: bool,
}

#[derive(Default)]
pub(crate) struct Governor {
    pub halvings: u32,
    watch: Watch,
    /// The halvings and the frame time before the last thinning, until its effect is known.
    trial: Option<(u32, f64)>,
    /// The slots that were shown at that point.
    settled_slots: u64,
    /// A frame time that thinning did not improve, because the picture itself costs that much.
    stubborn: f64,
    /// Whether the last change brought particles back, and how often that has had to be undone.
    was_hopeful: bool,
    regrets: u32,
}

/// The frames since the last verdict, which have all been too slow or all kept up.
#[derive(Default)]
struct Watch {
    is_slow: bool,
    frames: u32,
    time: f64,
    fastest: f64,
    credit: u32,
}

impl Governor {
    /// Whether it needs to hear of the next frame, given the time since the last.
    pub fn is_watching(&self, interval: f64) -> bool {
        self.halvings > 0 || interval > BUDGET
    }

    /// For a frame that it did not need to hear of: all particles keep up.
    pub fn rest(&mut self) {
        *self = Governor::default();
    }

    fn watch_anew(&mut self) {
        self.watch = Watch::default();
    }

    pub fn observe(&mut self, Frame { busy, slots, is_catching_up }: Frame) {
        let budget = if is_catching_up { CATCH_UP_BUDGET } else { BUDGET };
        let is_slow = busy > budget.max(self.stubborn * 1.5) && slots >= FEWEST_SLOTS;
        if is_catching_up && !is_slow {
            return self.watch_anew();
        }
        if busy < BUDGET {
            self.stubborn = 0.0;
        }
        if self.trial.is_some() && !is_catching_up {
            return self.judge_trial(busy, slots);
        }
        if is_slow != self.watch.is_slow {
            self.watch = Watch { is_slow, ..Watch::default() };
        }
        // Twice the particles take at most twice the time.
        let has_room = busy < BUDGET * 0.4 || slots * 2 <= self.settled_slots;
        self.watch.credit += if has_room { TIGHT_DISCOUNT } else { 1 };
        let Watch { frames, time, fastest, credit, .. } = *self.watch.add(busy);
        if is_slow && frames >= FEWEST_FRAMES && time >= SHORTEST_WATCH {
            // Part of the time is not the particles', so this falls short sooner than it overshoots.
            let more = (fastest / BUDGET).log2().floor().max(1.0) as u32;
            // A catch-up's frames cost the same however few are kept, so they would prove nothing.
            self.trial = (!is_catching_up).then_some((self.halvings, fastest));
            self.regrets = (self.regrets + u32::from(self.was_hopeful)).min(MAX_REGRETS);
            self.change((self.halvings + more).min(MAX_HALVINGS));
        } else if !is_slow && credit >= (EASY_FRAMES * TIGHT_DISCOUNT) << self.regrets {
            self.change(self.halvings.saturating_sub(1));
        }
    }

    /// Undoes the last thinning if it has not paid.
    fn judge_trial(&mut self, busy: f64, slots: u64) {
        let Watch { frames, fastest, .. } = *self.watch.add(busy);
        let Some((halvings, before)) = self.trial.take_if(|_| frames >= FEWEST_FRAMES) else {
            return;
        };
        if fastest > BUDGET.max(before * 0.8) {
            self.stubborn = before;
            self.settled_slots = slots << (self.halvings - halvings);
            self.change(halvings);
            self.was_hopeful = false;
        } else {
            self.settled_slots = slots;
            self.watch_anew();
        }
    }

    fn change(&mut self, halvings: u32) {
        self.was_hopeful = halvings < self.halvings;
        self.halvings = halvings;
        self.watch_anew();
    }
}

impl Watch {
    fn add(&mut self, busy: f64) -> &Watch {
        self.fastest = if self.frames == 0 { busy } else { self.fastest.min(busy) };
        (self.frames, self.time) = (self.frames + 1, self.time + busy);
        self
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Runs frames that take `fixed` seconds and a microsecond a particle. Gives how often the
    /// halvings changed.
    fn run(governor: &mut Governor, frames: usize, fixed: f64, particles: u64) -> usize {
        let changes = |_: &usize| {
            let (before, slots) = (governor.halvings, particles >> governor.halvings);
            governor.observe(Frame {
                busy: fixed + slots as f64 / 1e6,
                slots,
                is_catching_up: false,
            });
            governor.halvings != before
        };
        (0..frames).filter(changes).count()
    }

    #[test]
    fn a_heavy_scene_is_thinned_just_enough_and_seldom_retried_until_it_is_lighter() {
        let mut governor = Governor::default();
        assert!(run(&mut governor, 30, 0.004, 1_000_000) <= 3);
        assert_eq!(governor.halvings, 6);
        assert!(run(&mut governor, 60_000, 0.004, 1_000_000) <= 12);
        assert_eq!(governor.halvings, 6);
        run(&mut governor, 60_000, 0.004, 6000);
        assert_eq!(governor.halvings, 0);
    }

    #[test]
    fn particles_come_back_after_a_passing_stall_even_with_little_room_to_spare() {
        let mut governor = Governor::default();
        run(&mut governor, 4, 0.1, 5000);
        assert!(governor.halvings > 0);
        run(&mut governor, 700, 0.02, 5000);
        assert_eq!(governor.halvings, 0);
    }

    #[test]
    fn a_few_slow_frames_thin_nothing() {
        let mut governor = Governor::default();
        for _ in 0..100 {
            assert_eq!(run(&mut governor, 3, 2.0, 9000) + run(&mut governor, 1, 0.004, 9000), 0);
        }
    }

    #[test]
    fn thinning_that_does_not_help_is_undone_and_not_tried_again() {
        let mut governor = Governor::default();
        assert_eq!((run(&mut governor, 5000, 0.08, 9000), governor.halvings), (2, 0));
        run(&mut governor, 100, 0.08, 1_000_000);
        assert!((4..=6).contains(&governor.halvings), "{}", governor.halvings);
        assert!(run(&mut governor, 5000, 0.08, 1_000_000) <= 8);
        run(&mut governor, 20_000, 0.08, 9000);
        assert_eq!(governor.halvings, 0);
    }

    #[test]
    fn catching_up_counts_only_when_it_is_very_slow() {
        let mut governor = Governor::default();
        for (busy, is_thinned) in [(0.1, false), (0.6, true)] {
            (0..4).for_each(|_| {
                governor.observe(Frame { busy, slots: 1 << 20, is_catching_up: true })
            });
            assert_eq!(governor.halvings > 0, is_thinned);
        }
        (0..8).for_each(|_| {
            governor.observe(Frame { busy: 0.6, slots: 1 << 20, is_catching_up: true })
        });
        assert_eq!(governor.stubborn, 0.0);
    }
}
