//! Turns a runtime's emission into one whose births never depend on deaths.
//!
//! Those runtimes stop emitting while a pool is full. Following the expected number of live particles
//! tick by tick gives the births that they really make, and those are then written as rates.

mod births;

use serde_json::{Value, json};

pub(crate) use self::births::{Births, is_on_ticks, share_of};
use crate::written::{Span, TICK};

/// An hour. What goes on for longer is written as it is at the end of that.
pub(crate) const MAX_TICKS: usize = 216_000;
/// How far the births so far may stray, as a share of the most that are alive.
const STEADY_TOLERANCE: f64 = 0.05;
/// Endless births that are this many ticks apart each take a window, to come on their very ticks.
const SCHEDULED_GAP: f64 = 15.0;

/// The live particles that a runtime keeps to.
#[derive(Clone, Copy)]
pub(crate) struct Pool {
    /// It makes more at once while it has fewer and is emitting.
    pub least: f64,
    pub most: f64,
}

/// What an emitter asks for on one tick.
#[derive(Clone, Copy)]
pub(crate) struct Demand {
    pub births: f64,
    /// In seconds. Those that draw none are never seen.
    pub life: Span,
}

/// How a steady stream begins.
#[derive(Clone, Copy)]
pub(crate) enum Opening {
    /// With one of its waves, which has this many particles.
    Wave(f64),
    /// With the wait for its first particle, as in cocos2d.
    Gap,
}

/// An emission without end, or with one.
#[derive(Default)]
pub(crate) struct Emission {
    /// Each takes a layer of its own.
    pub emits: Vec<Value>,
    pub schedule: Value,
}

impl Demand {
    /// The share that is seen, and the shortest and longest of their lives in ticks.
    fn survivors(self) -> (f64, [usize; 2]) {
        let Span(low, high) = self.life.times(1.0 / TICK);
        let share = if low == high {
            f64::from(low > 0.0)
        } else {
            ((high - 0.5) / (high - low)).clamp(0.0, 1.0)
        };
        (share, [low, high].map(|ticks| ticks.round().max(1.0) as usize))
    }
}

impl Opening {
    /// The particles at time 0, and those in each later wave.
    fn waves(self) -> (f64, f64) {
        match self {
            Opening::Wave(count) => (count, count),
            Opening::Gap => (0.0, 1.0),
        }
    }

    /// What a stream that lasts `ticks` asks for on one. A rate spreads each wave over the gap around
    /// the time when it is due, so it starts half a gap late.
    fn births_on(self, tick: usize, each_tick: f64, ticks: f64) -> f64 {
        let (first, wave) = self.waves();
        let is_dense = each_tick >= wave;
        let so_far = |tick: f64| match tick {
            ..0.0 => 0.0,
            0.0 if is_dense => 0.0,
            _ if is_dense => first / 2.0 + each_tick * tick.min(ticks),
            _ => first + (each_tick * tick.min(ticks) - wave / 2.0).max(0.0),
        };
        so_far(tick as f64) - so_far(tick as f64 - 1.0)
    }
}

impl Pool {
    /// `demand` gives nothing on a tick on which the emitter is off.
    pub fn follow(self, ticks: usize, mut demand: impl FnMut(usize) -> Option<Demand>) -> Births {
        // How the deaths a tick change, at each tick.
        let mut changes = vec![0.0; ticks + 1];
        let (mut counts, mut alive, mut dying, mut most_alive) = (Vec::new(), 0.0, 0.0, 0.0);
        for tick in 0..ticks {
            dying += changes[tick];
            alive = f64::max(alive - dying, 0.0);
            let born = demand(tick).map_or(0.0, |demand| {
                let (share, [shortest, longest]) = demand.survivors();
                let born =
                    demand.births.max(self.least - alive).min(self.most - alive).max(0.0) * share;
                // A life is drawn from a range and not from ticks, so each end has half a tick's share.
                let ends = usize::from(longest > shortest);
                for (first, last) in [(shortest, longest - ends), (shortest + ends, longest)] {
                    let each_tick = born / 2.0 / (last - first + 1) as f64;
                    changes[(tick + first).min(ticks)] += each_tick;
                    changes[(tick + last + 1).min(ticks)] -= each_tick;
                }
                born
            });
            alive += born;
            most_alive = alive.max(most_alive);
            counts.push(if born < 1e-6 { 0.0 } else { born });
        }
        Births { counts, most_alive }
    }

    /// The same demand on every tick, for so many seconds or for ever.
    pub fn steady(self, opening: Opening, demand: Demand, seconds: Option<f64>) -> Emission {
        match seconds.map(|seconds| seconds / TICK) {
            Some(ticks) if ticks <= MAX_TICKS as f64 => {
                let births = self.follow((ticks - 1e-6).ceil() as usize + 1, |tick| {
                    Some(Demand { births: opening.births_on(tick, demand.births, ticks), ..demand })
                });
                Emission::only(births.once())
            }
            _ => {
                let scheduled = self.one_by_one(opening, demand);
                let mut emission = scheduled.unwrap_or_else(|| self.endless(opening, demand));
                if seconds.is_some() {
                    emission.schedule["lifetime"] = json!(seconds);
                }
                emission
            }
        }
    }

    /// The births a tick that are seen, once the pool has settled.
    pub fn usual(self, demand: Demand) -> f64 {
        let (share, [shortest, longest]) = demand.survivors();
        let life = (shortest + longest) as f64 / 2.0;
        let filling = |pool: f64| pool * share / (1.0 + share * (life - 1.0));
        (demand.births * share).max(filling(self.least)).min(filling(self.most))
    }

    /// A slow stream that the pool does not hold back, with each birth on its very tick.
    fn one_by_one(self, opening: Opening, demand: Demand) -> Option<Emission> {
        let ((first, wave), gap) = (opening.waves(), 1.0 / demand.births);
        let fits = wave == 1.0
            && self.least <= first
            && (SCHEDULED_GAP..MAX_TICKS as f64).contains(&gap)
            && (self.usual(demand) * gap.round() - 1.0).abs() < 0.02;
        let delay = (first == 0.0).then(|| (gap.round() + 1.0) * TICK);
        fits.then(|| Emission {
            emits: vec![json!({ "burst": 1 })],
            schedule: json!({ "delay": delay, "sleep": (gap.round() - 1.0) * TICK }),
        })
    }

    /// It sets a schedule only if it pulses.
    pub fn endless(self, opening: Opening, demand: Demand) -> Emission {
        let ((_, [shortest, longest]), usual) = (demand.survivors(), self.usual(demand));
        let half_gap =
            if demand.births > 0.0 { opening.waves().1 / demand.births / 2.0 } else { 0.0 };
        let opened = (half_gap.round() as usize).min(MAX_TICKS) + 1;
        let Births { mut counts, most_alive } = self.follow(opened + 16 * longest, |tick| {
            Some(Demand { births: opening.births_on(tick, demand.births, f64::MAX), ..demand })
        });

        // Going back from the end, the first tick at which the usual rate would have been too far off.
        let (mut excess, tolerance) = (0.0, (most_alive * STEADY_TOLERANCE).max(0.6));
        let unsettled = counts[opened..].iter().rposition(|count| {
            excess += count - usual;
            f64::abs(excess) > tolerance
        });
        let settling = match unsettled {
            Some(tick) if tick > 12 * longest && longest - shortest <= longest / 8 => {
                return pulses(Births { counts, most_alive }, [shortest, longest]);
            }
            Some(tick) => (tick + 1).min(8 * longest),
            None => 0,
        };
        counts.truncate(opened + settling);
        let settled = json!({ "delay": counts.len() as f64 * TICK, "rate": usual / TICK });
        let has_start = counts.iter().sum::<f64>() >= 0.5;
        let start = has_start.then(|| Births { counts, most_alive }.once());
        let emits = start.into_iter().chain((usual > 0.0 || !has_start).then_some(settled));
        Emission { emits: emits.collect(), ..Emission::default() }
    }
}

/// With lives of one length, the pool fills again as it first did, once in each life.
fn pulses(Births { counts, most_alive }: Births, [shortest, longest]: [usize; 2]) -> Emission {
    let first = counts.iter().position(|&count| count > 0.0).unwrap_or(0);
    let counts: Vec<_> = counts.into_iter().skip(first).take(shortest).collect();
    if counts[1..].iter().all(|&count| count == 0.0) {
        return Emission::only(json!({ "population": counts[0].round().max(1.0) }));
    }
    let (delay, period) = (first as f64 * TICK, shortest.midpoint(longest) as f64 * TICK);
    Emission {
        emits: vec![Births { counts, most_alive }.once()],
        schedule: json!({ "delay": (first > 0).then_some(delay), "active": period, "sleep": 0 }),
    }
}

impl Emission {
    pub fn only(emit: Value) -> Emission {
        Emission { emits: vec![emit], ..Emission::default() }
    }

    /// Makes the bursts a tick before the frame that shows them, by which time they have had a step.
    pub fn advance_bursts(&mut self) {
        for emit in self.emits.iter_mut().filter(|emit| is_on_ticks(emit)) {
            let timer = if emit["delay"].is_number() { emit } else { &mut self.schedule };
            if let Some(delay) = timer["delay"].as_f64() {
                timer["delay"] = json!(Some(delay - TICK).filter(|&it| it > TICK / 2.0));
            }
        }
    }

    /// A definition with a copy of the layer for each of its `emit`s.
    pub fn of(self, layer: &Value) -> Value {
        json!({ "layers": self.layers(layer), "schedule": self.schedule })
    }

    pub fn layers(&self, layer: &Value) -> Vec<Value> {
        let copy = |(index, emit): (usize, &Value)| {
            let mut copy = layer.clone();
            if index + 1 < self.emits.len() {
                copy["name"] =
                    json!(format!("{}-start", layer["name"].as_str().unwrap_or_default()));
            }
            copy["emit"] = emit.clone();
            copy
        };
        self.emits.iter().enumerate().map(copy).collect()
    }
}
