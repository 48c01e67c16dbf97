//! A layer's `emit`.

use sparkcast_protocol::{Emit, Layer, Population, Program, Rate};

use crate::json::{Node, Result};
use crate::numbers::TICK_RATE;

pub(crate) fn read(node: &Node) -> Result<Emit> {
    let fields = node.object(&["rate", "burst", "per_tick", "population", "first_life"])?;
    let most = f64::from(Program::MAX_PARTICLES);
    let fixed = |key, limit: f64, unit: u64| -> Result<[u64; 2]> {
        let range = fields.optional(key, |range| range.range(0.0..=limit))?.unwrap_or_default();
        Ok([range.low, range.high].map(|end| (end * unit as f64).round() as u64))
    };
    let [least_rate, most_rate] = fixed("rate", most * TICK_RATE, Rate::PER_SECOND)?;
    let slots = fields.optional("population", Node::count)?;
    let first_life = fields.optional("first_life", |life| match slots {
        Some(_) => life.ticks(1..=Layer::MAX_LIFE),
        None => Err(life.error("\"first_life\" needs a \"population\" beside it")),
    })?;
    Ok(Emit {
        rate: Rate(least_rate, most_rate),
        burst: fields.optional("burst", Node::count)?.unwrap_or_default(),
        per_tick: fixed("per_tick", most, 1 << 16)?,
        population: slots.map(|slots| Population { slots, first_life }),
    })
}
