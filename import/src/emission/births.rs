//! Writes the births on each tick as a layer's `emit`.

use serde_json::{Value, json};

use crate::transform;
use crate::written::{self, TICK};

const CURVE_TOLERANCE: f64 = 0.015;
const MAX_STEPS: usize = written::MAX_KEYS - 1;
const MAX_BURSTS: usize = 64;
/// Births that are this many ticks apart are seen one by one, so each should come on its own tick.
const COUNTABLE_GAP: f64 = 3.0;

/// The expected births on each tick, from tick 0.
pub(crate) struct Births {
    pub counts: Vec<f64>,
    pub most_alive: f64,
}

impl Births {
    /// One layer's `emit`, with the right total on average.
    pub fn exactly(&self) -> Value {
        let Some(first) = self.counts.iter().position(|&count| count > 0.0) else {
            return json!({ "burst": 0 });
        };
        let last = self.counts.iter().rposition(|&count| count > 0.0).unwrap_or(first);
        let (mut counts, mut emit) = (self.counts[first..=last].to_vec(), json!({}));
        let second = counts.get(1).copied().unwrap_or(0.0);
        let stands_out = second < 1.0 || counts[0] >= 4.0 * second;
        let burst = if stands_out { (counts[0] - second).round() } else { 0.0 };
        if burst >= 1.0 {
            emit["burst"] = json!(burst);
            counts[0] = (counts[0] - burst).max(0.0);
        }
        if first > 0 {
            emit["delay"] = json!(first as f64 * TICK);
        }
        if counts.len() > 1 || burst < 1.0 {
            emit["duration"] = json!(counts.len() as f64 * TICK);
            emit["rate"] = rate_curve(&counts, (self.most_alive * CURVE_TOLERANCE).max(0.25));
        }
        emit
    }

    /// Likewise where no fraction of a birth is left for another window, so that a few can be listed.
    pub fn once(&self) -> Value {
        let later = self.counts.iter().skip_while(|&&count| count == 0.0).skip(1);
        let is_countable = later.copied().fold(0.0, f64::max) <= 1.0 / COUNTABLE_GAP;
        is_countable.then(|| self.bursts()).flatten().unwrap_or_else(|| self.exactly())
    }

    /// An `emit` that lists them, unless there are none or too many.
    pub fn bursts(&self) -> Option<Value> {
        let mut rounding = Rounding::default();
        let whole = self.counts.iter().map(|&count| rounding.next(count)).enumerate();
        let bursts: Vec<_> = whole.filter(|it| it.1 > 0.0).take(MAX_BURSTS + 1).collect();
        let &(first, count) = bursts.first().filter(|_| bursts.len() <= MAX_BURSTS)?;
        let timed = |&(tick, count): &(usize, f64)| json!({ "at": (tick - first) as f64 * TICK, "count": count });
        Some(json!({
            "delay": (first > 0).then_some(first as f64 * TICK),
            "burst": count,
            "bursts": Vec::from_iter(bursts[1..].iter().map(timed)),
        }))
    }
}

/// Makes whole numbers of a series, and carries what is left over.
#[derive(Default)]
struct Rounding(f64);

impl Rounding {
    fn next(&mut self, count: f64) -> f64 {
        // A birth that is due on the very tick is not lost to the sum's error.
        let whole = (self.0 + count + 1e-6).round().max(0.0);
        self.0 += count - whole;
        whole
    }
}

/// An `emit` that makes a share of another's births.
pub(crate) fn share_of(emit: &Value, share: f64) -> Value {
    let (mut emit, mut rounding) = (emit.clone(), Rounding::default());
    let is_lone = emit["rate"].is_null() && emit["bursts"].as_array().is_none_or(Vec::is_empty);
    if let Some(count) =
        emit["burst"].as_f64().map(|it| it * share).filter(|it| is_lone && *it < 10.0)
    {
        // A window rounds a rate's total at random, so that even one particle can be shared.
        return json!({ "delay": emit["delay"], "rate": count / TICK, "duration": TICK });
    }
    emit.get_mut("rate").into_iter().for_each(|rate| transform::multiply(rate, share));
    let mut thin =
        |count: &mut Value| *count = json!(count.as_f64().map(|it| rounding.next(it * share)));
    thin(&mut emit["burst"]);
    thin(&mut emit["population"]);
    emit["bursts"].as_array_mut().into_iter().flatten().for_each(|it| thin(&mut it["count"]));
    emit
}

/// Whether an `emit` has its births on ticks, where a rate spreads them between.
pub(crate) fn is_on_ticks(emit: &Value) -> bool {
    emit["burst"].is_number() || emit["population"].is_number()
}

/// As few steps as keep the births so far within a tolerance.
fn rate_curve(counts: &[f64], tolerance: f64) -> Value {
    let sums = counts.iter().scan(0.0, |sum, count| {
        *sum += count;
        Some(*sum)
    });
    let sums: Vec<f64> = [0.0].into_iter().chain(sums).collect();
    let slope = |from: usize, to: usize| (sums[to] - sums[from]) / (to - from) as f64;
    // A pause stays empty: a stray birth there would be the only particle of its age.
    let edges =
        (1..counts.len()).filter(|&tick| (counts[tick - 1] == 0.0) != (counts[tick] == 0.0));
    let mut corners: Vec<_> =
        [0].into_iter().chain(edges.take(MAX_STEPS / 2)).chain([counts.len()]).collect();
    while corners.len() <= MAX_STEPS {
        let errors = corners.array_windows().flat_map(|&[from, to]| {
            let (sums, slope) = (&sums, slope(from, to));
            (from + 1..to).map(move |tick| {
                ((sums[tick] - sums[from] - slope * (tick - from) as f64).abs(), tick)
            })
        });
        let Some((_, tick)) =
            errors.max_by(|a, b| a.0.total_cmp(&b.0)).filter(|it| it.0 > tolerance)
        else {
            break;
        };
        corners.insert(corners.partition_point(|&corner| corner < tick), tick);
    }
    let steps = corners
        .array_windows()
        .map(|&[from, to]| (from as f64 / counts.len() as f64, json!(slope(from, to) / TICK)));
    written::curve(steps, true)
}
