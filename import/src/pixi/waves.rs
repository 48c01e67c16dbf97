//! When Pixi's emitter makes its waves, and what its cap leaves of them.

use serde_json::json;

use crate::Result;
use crate::emission::{Demand, Emission, MAX_TICKS, Opening, Pool};
use crate::fields::Fields;
use crate::written::{Span, TICK, object};

const USUAL_POOL: f64 = 1000.0;
/// Waves that are no more ticks apart than this run together once a cap has thinned them.
const BLURRED_GAP: f64 = 6.0;

/// `wave` is the number of particles in one.
pub(super) fn read(fields: &mut Fields, wave: f64, life: Span) -> Result<Emission> {
    let mut positive = |key| fields.number(key).map(|it| Some(it).filter(|&it| it > 0.0));
    let (interval, chance) = (
        positive("frequency")?.unwrap_or(1.0).max(1e-9),
        positive("spawnChance")?.unwrap_or(1.0).min(1.0),
    );
    let most = positive("maxParticles")?.unwrap_or(USUAL_POOL);
    // The interval is taken off before each wave, and the one that reaches 0 is not made.
    let waves =
        positive("emitterLifetime")?.map(|seconds| (seconds / interval - 1e-9).ceil() - 1.0);
    if waves.is_some_and(|waves| waves < 1.0) {
        fields.warn("emitterLifetime", "is no longer than frequency, so nothing is ever drawn");
        return Ok(Emission::only(json!({ "burst": 0 })));
    }
    let (ticks, each) = ((interval / TICK).round(), (wave * chance).min(most));
    let is_on_ticks = ticks >= 3.0 && (wave > 1.0 || (ticks * TICK / interval - 1.0).abs() < 0.03);
    let pool = Pool { least: 0.0, most };
    let stream = || {
        let demand = Demand { births: wave * chance / interval * TICK, life };
        // Each wave is spread over the gap around it.
        let seconds = waves.map(|waves| (waves - 0.5) * interval);
        pool.steady(Opening::Wave(wave * chance), demand, seconds)
    };
    if !(is_on_ticks || waves == Some(1.0)) || each < 1.0 {
        return Ok(stream());
    }
    // Waves that find the pool full are lost.
    let spanned = |life: f64| (life / interval - 1e-9).ceil().clamp(1.0, waves.unwrap_or(f64::MAX));
    let overlapping = spanned(life.middle());
    if each * overlapping > most {
        // With lives of one length, the pool fills again as it first did.
        let period = (spanned(life.0) == spanned(life.1)).then_some(overlapping * ticks);
        let listed = |length: f64| {
            let demand = |tick: usize| {
                tick.is_multiple_of(ticks as usize).then_some(Demand { births: each, life })
            };
            (length <= MAX_TICKS as f64).then(|| pool.follow(length as usize, demand).bursts())?
        };
        if let Some(emit) = waves.and_then(|waves| listed(waves * ticks)) {
            return Ok(Emission::only(emit));
        } else if let Some((period, emit)) = period.and_then(|it| Some((it, listed(it)?))) {
            let lifetime = waves.map(|waves| waves * ticks * TICK);
            let schedule = json!({ "active": period * TICK, "sleep": 0, "lifetime": lifetime });
            return Ok(Emission { emits: vec![emit], schedule });
        } else if wave == 1.0 || ticks <= BLURRED_GAP {
            return Ok(stream());
        }
    }
    let stride = (each * overlapping / most).max(1.0);
    let (count, stride) = (each * stride.floor() / stride, stride.floor());
    if count < each || stride > 1.0 {
        fields
            .warn("maxParticles", "the waves are made smaller or rarer, all alike, to keep to it");
    }
    let burst = Span::between([
        count.floor().max(1.0),
        if count.fract() < 0.25 { count.floor().max(1.0) } else { count.ceil() },
    ]);
    let cycles = waves.map(|waves| (waves / stride).ceil());
    let schedule = (cycles != Some(1.0))
        .then(|| json!({ "sleep": (ticks * stride - 1.0) * TICK, "cycles": cycles }));
    Ok(Emission { emits: vec![object! { "burst": burst }], schedule: schedule.into() })
}
