//! A layer's `emit`.

use sparkcast_protocol::{
    Emit, Layer, PerDistance, Population, Program, Rate, RateKey, Span, TimedBurst,
};

use crate::curve;
use crate::json::{Node, Object, Result};
use crate::numbers::{ReadNumbers, TICK_RATE};
use crate::schedule::MAX_TICKS;

#[rustfmt::skip]
pub(crate) const KEYS: &[&str] = &[
    "rate", "burst", "bursts", "per_tick", "per_distance", "max_rate", "population", "first_life",
    "delay", "duration",
];
const MAX_BURSTS: usize = 64;
const MAX_RATE: f64 = Program::MAX_PARTICLES as f64 * TICK_RATE;
/// An emitter can glide at any speed, and its scene must know the most that it makes.
const DEFAULT_MAX_RATE: f64 = 3000.0;

pub(crate) fn read(node: &Node) -> Result<Emit> {
    let fields = node.object(KEYS)?;
    let per_tick =
        fields.optional("per_tick", |it| it.range(0.0..=Program::MAX_PARTICLES.into()))?;
    let per_tick = per_tick.unwrap_or_default();
    let (rate, rate_curve) = fields.optional("rate", rate)?.unwrap_or_default();
    let slots = fields.optional("population", Node::count)?;
    let first_life = fields.optional("first_life", |life| match slots {
        Some(_) => life.ticks(1..=Layer::MAX_LIFE),
        None => Err(life.error("\"first_life\" needs a \"population\" beside it")),
    })?;
    Ok(Emit {
        rate,
        rate_curve,
        burst: fields.optional("burst", Node::count)?.unwrap_or_default(),
        bursts: bursts(&fields)?,
        per_tick: [per_tick.low, per_tick.high].map(|end| (end * 65_536.0).round() as u64),
        per_distance: per_distance(&fields)?,
        population: slots.map(|slots| Population { slots, first_life }),
        delay: fields.optional("delay", moment)?.unwrap_or(0),
        duration: fields.optional("duration", moment)?.map(|ticks| ticks.max(1)),
    })
}

/// A number of seconds, as ticks.
fn moment(node: &Node) -> Result<u32> {
    Ok((node.number(0.0..=f64::from(MAX_TICKS) / TICK_RATE)? * TICK_RATE).round() as u32)
}

fn millionths(number: f64) -> u64 {
    (number * Rate::PER_SECOND as f64).round() as u64
}

fn rate(node: &Node) -> Result<(Rate, Vec<RateKey>)> {
    if !node.value().is_object() {
        let range = node.range(0.0..=MAX_RATE)?;
        return Ok((Rate(millionths(range.low), millionths(range.high)), Vec::new()));
    }
    let keys = curve::read(node, |rate| rate.number(0.0..=MAX_RATE).map(|rate| [rate]))?;
    let most = keys.iter().fold(0.0, |most, (_, [rate])| rate.max(most)).min(MAX_RATE);
    let share = |share: f64| (share.clamp(0.0, 1.0) * f64::from(RateKey::ONE)).round() as u32;
    let keys = keys.iter().map(|&(at, [rate])| RateKey(share(at), share(rate / most.max(1e-30))));
    Ok((Rate(millionths(most), millionths(most)), keys.collect()))
}

/// In order, with those on one tick added up.
fn bursts(fields: &Object) -> Result<Vec<TimedBurst>> {
    let mut bursts = fields.each("bursts", MAX_BURSTS, |burst| {
        let fields = burst.object(&["at", "count"])?;
        Ok(TimedBurst {
            tick: moment(&fields.required("at")?)?,
            count: fields.required("count")?.count()?,
        })
    })?;
    bursts.sort_by_key(|burst| burst.tick);
    let sum = |a: u32, b: u32| (a + b).min(Program::MAX_PARTICLES);
    bursts.dedup_by(|next, kept| {
        if next.tick == kept.tick {
            kept.count = Span(sum(kept.count.0, next.count.0), sum(kept.count.1, next.count.1));
        }
        next.tick == kept.tick
    });
    Ok(bursts)
}

fn per_distance(fields: &Object) -> Result<Option<PerDistance>> {
    let births =
        fields.optional("per_distance", |it| it.number(0.0..=Emit::MAX_PER_DISTANCE as f64))?;
    let max_rate = fields.optional("max_rate", |rate| match births {
        Some(_) => rate.number(1.0..=MAX_RATE),
        None => Err(rate.error("\"max_rate\" needs a \"per_distance\" beside it")),
    })?;
    let limit = (max_rate.unwrap_or(DEFAULT_MAX_RATE) / TICK_RATE).ceil() as u32;
    Ok(births.map(|births| PerDistance { births: millionths(births), limit }))
}
