//! When particles are born.
//!
//! In each cycle Godot bears `amount` particles at even gaps, and `explosiveness` squeezes them toward
//! the cycle's start. Each emitter has its own cycle, where an effect has one schedule for all its layers.

use serde_json::{Value, json};

use super::emitter::Emitter;
use super::object::Object;
use crate::Result;
use crate::written::{LONGEST_LIFE, TICK};

/// Up to this many births a cycle are seen one by one, so each should come on its own tick.
const COUNTABLE: f64 = 8.0;
/// A cycle that cannot be a window is a steady stream if its births fill this share of it,
const NEARLY_STEADY: f64 = 0.65;
/// and otherwise up to this many populations.
const MAX_WAVES: usize = 4;

pub(super) struct Timing {
    node: Object,
    amount: f64,
    /// In ticks: a cycle, the part of it that has births, and how long it has run at the start.
    period: f64,
    spread: f64,
    head_start: f64,
    /// The most of a gap by which a birth comes late.
    randomness: f64,
    pub is_one_shot: bool,
    /// Births a second, where there is no pause between cycles.
    steady_rate: Option<f64>,
    has_one_life: bool,
}

/// What the emitters of a scene share.
pub(super) struct Schedule {
    /// In ticks. Without a window's length there is one endless window.
    window: Option<f64>,
    prewarm: f64,
}

fn ticks(seconds: f64) -> f64 {
    (seconds / TICK).round()
}

impl Timing {
    pub fn read(emitter: &Emitter) -> Result<Timing> {
        let Emitter { node, period, amount, life, .. } = emitter;
        let (squeeze, is_one_shot) = (node.share("explosiveness", 0.0)?, node.flag("one_shot")?);
        // The CPU's classes bear a particle of a steady stream again as soon as it dies.
        let gap =
            if emitter.is_gpu || squeeze > 0.0 { *period } else { period * life.middle() / life.1 };
        Ok(Timing {
            node: node.clone(),
            amount: *amount,
            period: ticks(*period),
            spread: ticks(period * (1.0 - squeeze)),
            head_start: ticks(
                (node.number("preprocess", 0.0)? / emitter.speed_scale).clamp(0.0, LONGEST_LIFE),
            ),
            randomness: node.share("randomness", 0.0)?,
            is_one_shot,
            steady_rate: (!is_one_shot && squeeze < 0.01).then_some(amount / gap),
            has_one_life: life.width() < TICK,
        })
    }

    /// The `emit` of each layer that it takes, of which there may be `room`.
    pub fn emits(&self, schedule: &Schedule, room: usize) -> Vec<Value> {
        let delay = schedule.prewarm - self.head_start;
        let is_window = schedule.window == Some(self.period);
        let rate = self.amount / (self.period * TICK);
        let mut emits = match self.steady_rate {
            Some(rate) if !(is_window && self.is_countable()) => vec![json!({ "rate": rate })],
            _ if self.is_one_shot || is_window => vec![self.cycle()],
            _ if self.spread >= self.period * NEARLY_STEADY => {
                self.node
                    .warn("explosiveness", "is left out, since other emitters have other cycles");
                vec![json!({ "rate": rate })]
            }
            _ => return self.waves(delay, room),
        };
        let delay = delay * TICK + emits[0]["delay"].as_f64().unwrap_or(0.0);
        emits[0]["delay"] = (delay > 0.0).then_some(delay).into();
        emits
    }

    fn is_countable(&self) -> bool {
        self.amount <= COUNTABLE && self.amount.fract() == 0.0 && self.has_one_life
    }

    fn count(&self) -> f64 {
        self.amount.round().max(1.0)
    }

    fn cycle(&self) -> Value {
        let (count, seconds) = (self.count(), self.spread * TICK);
        if self.spread <= 1.0 || count == 1.0 {
            json!({ "burst": count })
        } else if count <= COUNTABLE {
            let at = |index| {
                let tick = self.spread * (f64::from(index) + self.randomness / 2.0) / count;
                tick.round().min(self.period - 1.0) * TICK
            };
            let bursts = (0..count as u32).map(|index| json!({ "at": at(index), "count": 1 }));
            json!({ "bursts": Vec::from_iter(bursts) })
        } else {
            // A tick's births were due before it, and Godot's first is due at the start.
            let delay = (self.spread < self.period).then_some(TICK);
            json!({ "rate": self.amount / seconds, "duration": seconds, "delay": delay })
        }
    }

    /// A population is reborn by itself, whatever the schedule.
    fn waves(&self, delay: f64, room: usize) -> Vec<Value> {
        let waves =
            (self.spread / 3.0).ceil().min(self.count()).clamp(1.0, room.min(MAX_WAVES) as f64);
        if self.spread > 3.0 * waves && self.count() > waves {
            let what = format_args!(
                "births come in {waves} waves, since other emitters have other cycles"
            );
            self.node.warn("explosiveness", what);
        }
        if !self.has_one_life {
            let what = "later cycles run together, since other emitters have other cycles";
            self.node.warn("lifetime_randomness", what);
        }
        let wave = |index: u32| {
            let [before, after] =
                [index, index + 1].map(|it| (self.count() * f64::from(it) / waves).round());
            let delay = delay + (self.spread * (before + after - 1.0) / 2.0 / self.count()).floor();
            json!({ "population": after - before, "delay": (delay > 0.0).then_some(delay * TICK) })
        };
        (0..waves as u32).map(wave).collect()
    }
}

impl Schedule {
    /// A window is one cycle, if that suits every emitter.
    pub fn of(timings: &[&Timing]) -> Schedule {
        let prewarm = timings.iter().map(|it| it.head_start).fold(0.0, f64::max);
        let pulsing = || timings.iter().filter(|it| it.steady_rate.is_none());
        let first = pulsing().next().or(timings.iter().find(|it| it.is_countable()));
        let window = first.map(|it| it.period).filter(|&period| {
            pulsing().all(|it| it.period == period)
                && timings.iter().all(|it| !it.is_one_shot && it.head_start == prewarm)
        });
        Schedule { window, prewarm }
    }

    pub fn written(&self) -> Value {
        let prewarm = (self.prewarm > 0.0).then_some(self.prewarm * TICK);
        match self.window {
            Some(ticks) => json!({ "active": ticks * TICK, "sleep": 0, "prewarm": prewarm }),
            None => prewarm.map(|it| json!({ "prewarm": it })).into(),
        }
    }
}
