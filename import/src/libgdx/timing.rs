//! When a libGDX emitter makes particles, and how long those live.

use serde_json::{Value, json};

use super::scaled::Scaled;
use crate::Result;
use crate::emission::{Births, Demand, MAX_TICKS, Opening, Pool};
use crate::fields::{Fields, Warnings};
use crate::written::{Span, TICK};

const MILLISECOND: f64 = 1e-3;
/// A life or a shape that changes over the cycle is cut into this many layers.
const BANDS: usize = 3;
/// An emitter makes one particle on its first update, whatever its rate.
const OPENING: Opening = Opening::Wave(1.0);

pub(super) struct Timing {
    name: String,
    /// In ticks.
    delay: usize,
    duration: usize,
    is_continuous: bool,
    pool: Pool,
    emission: Scaled,
    life: Scaled,
    /// The life or the size of the shape, if one changes over the cycle.
    changing: Option<Scaled>,
}

/// Births that are alike enough for one layer.
pub(super) struct Slice {
    pub emit: Value,
    pub life: Span,
    /// Their mean share of the emitter's duration.
    pub time: f64,
}

impl Timing {
    pub fn read(
        blocks: &mut Fields,
        name: &str,
        is_continuous: bool,
        size: Option<&Scaled>,
    ) -> Result<Timing> {
        let mut ticks = |key| {
            let span = Scaled::read(blocks, key)?.unwrap_or_default().low.times(MILLISECOND / TICK);
            if span.width() >= 1.0 || span.0 > MAX_TICKS as f64 {
                blocks.warn(key, "is taken as the middle of its range, and an hour at most");
            }
            Ok((span.middle().round() as usize).min(MAX_TICKS))
        };
        let (delay, duration) = (ticks("Delay")?, ticks("Duration")?.max(1));
        let [least, most] = blocks.object("Count")?.numbers(["min", "max"])?;
        let mut emission = Scaled::read(blocks, "Emission")?.unwrap_or_default();
        [emission.low, emission.high] =
            [emission.low, emission.high].map(|it| Span(it.0.trunc(), it.1.trunc()));
        let life = Scaled::read(blocks, "Life")?.unwrap_or_default();
        if emission.at(0.5).width() > 0.0 {
            blocks.warn(
                "Emission",
                "is taken as the middle of its range, and not drawn for each cycle",
            );
        }
        if life.at(0.0).width() > 0.0 && !life.is_independent {
            blocks.warn(
                "Life.independent",
                "each particle draws its own life, where those of a cycle share one",
            );
        }
        if Scaled::read(blocks, "Life Offset")?.is_some_and(|it| !it.is_zero()) {
            blocks.warn("Life Offset", "particles start at age 0");
        }
        let changing = Some(&life).filter(|it| it.varies()).or(size).cloned();
        let pool = Pool { least: least.min(most), most };
        Ok(Timing {
            name: name.to_owned(),
            delay,
            duration,
            is_continuous,
            pool,
            emission,
            life,
            changing,
        })
    }

    /// The ticks after which it does the same again, unless it ends or is the same throughout.
    pub fn period(&self) -> Option<usize> {
        let is_even = self.delay == 0 && !self.emission.varies() && self.changing.is_none();
        (self.is_continuous && !is_even).then_some(self.delay + self.duration)
    }

    /// At most `room` of them. All emitters share the effect's `period`. One that is alone may set the `schedule`.
    pub fn slices(
        &self,
        period: Option<usize>,
        room: usize,
        schedule: Option<&mut Value>,
        warnings: &Warnings,
    ) -> Vec<Slice> {
        let warn = |key, what| warnings.add(&format!("{}.{key}", self.name), what);
        let life_at = |time| self.life.at(time).times(MILLISECOND).as_life("Life", warnings);
        let demand = |time| Demand {
            births: self.emission.at(time).middle().max(0.0) * TICK,
            life: life_at(time),
        };
        if self.is_continuous && period.is_none() {
            let mut emission = match schedule {
                Some(_) => self.pool.steady(OPENING, demand(0.0), None),
                None => self.pool.endless(OPENING, demand(0.0)),
            };
            match schedule {
                Some(schedule) => *schedule = emission.schedule,
                None if emission.schedule.is_null() && emission.emits.len() <= room => {}
                None => {
                    warn(
                        "Count",
                        "is kept to by an even rate, without its first burst or its pulses",
                    );
                    emission.emits = vec![json!({ "rate": self.pool.usual(demand(0.0)) / TICK })];
                }
            }
            return emission
                .emits
                .into_iter()
                .map(|emit| Slice { emit, life: life_at(0.0), time: 0.0 })
                .collect();
        }

        let own = (self.delay + self.duration) as f64;
        let window = period.unwrap_or(own as usize);
        let cycle = if self.is_continuous {
            window as f64 / (window as f64 / own).round().max(1.0)
        } else {
            own
        };
        if self.period().is_some() && (cycle / own - 1.0).abs() > 0.05 {
            warn("Duration", "is stretched to fit the cycle of the effect's longest emitter");
        } else if !self.is_continuous && period.is_some() {
            warn("continuous", "it repeats with the effect's other emitters");
        }
        let time_at = |tick: usize| {
            let place = tick as f64 + 0.5;
            let place = if self.is_continuous { place % cycle / cycle * own } else { place };
            Some((place - self.delay as f64) / self.duration as f64)
                .filter(|time| (0.0..1.0).contains(time))
        };
        // One that repeats is written as it is once its pool has settled.
        let settling = if self.is_continuous {
            ((3.0 * life_at(0.0).1.max(life_at(1.0).1) / TICK) as usize).next_multiple_of(window)
        } else {
            0
        };
        // It makes a particle only once a whole one is due, which is half a particle later than a rate.
        let mut owed = 0.5;
        let Births { mut counts, most_alive } = self.pool.follow(settling + window, |tick| {
            let demand = demand(time_at(tick)?);
            let paid = demand.births.min(owed);
            owed -= paid;
            Some(Demand { births: demand.births - paid + f64::from(tick == self.delay), ..demand })
        });
        if self.is_continuous {
            let opened = (0..window).position(|tick| time_at(tick).is_some()).unwrap_or(0);
            bring_first_forward(&mut counts[settling + opened..]);
        }
        let timed = || {
            counts[settling..]
                .iter()
                .enumerate()
                .map(|(tick, &count)| (time_at(tick).unwrap_or(0.0), count))
        };

        let level = |time| self.changing.as_ref().map_or(0.0, |it| it.at(time).middle());
        let levels = timed().filter(|it| it.1 > 0.0).map(|it| level(it.0));
        let Span(low, high) =
            levels.fold(Span(f64::MAX, f64::MIN), |span, it| Span(span.0.min(it), span.1.max(it)));
        let bands = if high - low > 0.1 * high.abs() { BANDS.min(room) } else { 1 };
        let slice = |band| {
            let is_inside = |time| {
                (((high - level(time)) / (high - low) * bands as f64) as usize).min(bands - 1)
                    == band
            };
            let counts: Vec<_> =
                timed().map(|(time, count)| if is_inside(time) { count } else { 0.0 }).collect();
            let total: f64 = counts.iter().sum();
            let time =
                timed().zip(&counts).map(|(it, count)| it.0 * count).sum::<f64>() / total.max(1e-9);
            let births = Births { counts, most_alive };
            let emit = if self.is_continuous { births.exactly() } else { births.once() };
            (total > 0.0 || band == 0).then(|| Slice { emit, life: life_at(time), time })
        };
        if bands > 1 {
            warn(
                if self.life.varies() { "Life" } else { "Spawn Shape" },
                "changes over the cycle in steps, with a layer for each",
            );
        }
        (0..bands).filter_map(slice).collect()
    }
}

/// All cycles are written alike, so the first particle cannot be one more. A cycle that emits from its
/// start has its first birth on that tick instead.
fn bring_first_forward(counts: &mut [f64]) {
    let total: f64 = counts.iter().sum();
    let [first, rest @ ..] = counts else { return };
    if 0.0 < *first && *first < 1.0 && total > 1.0 - 1e-6 {
        let mut lacking = 1.0 - std::mem::replace(first, 1.0);
        for count in rest {
            let taken = if *count < lacking + 1e-6 { *count } else { lacking };
            (*count, lacking) = (*count - taken, (lacking - taken).max(0.0));
        }
    }
}
