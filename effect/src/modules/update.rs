//! The modules of `update`.

use sparkcast_protocol::UpdateKind;

use super::{Draft, Entry, NO_AMOUNT, NO_VECTOR};
use crate::json::{Node, Object, Result};
use crate::numbers::{Range, SIGNED, TICK_RATE, UNSIGNED, magnitude};
use crate::scales::{Bounds, factor, rows};

type Update = Result<Draft<UpdateKind>>;

pub(crate) const CATALOGUE: &[Entry<UpdateKind>] = &[
    ("gravity", (&["acceleration"], gravity)),
    ("drag", (&["per_second"], drag)),
    ("attract", (&["to", "acceleration"], attract)),
    ("speed_over_life", (&["to"], speed_over_life)),
    ("speed_limit", (&["speed"], speed_limit)),
    ("vortex", (&["axis", "acceleration"], vortex)),
];

fn gravity(fields: &Object, bounds: &mut Bounds) -> Update {
    let pull = fields.required("acceleration")?.ranges(SIGNED)?;
    bounds.acceleration += magnitude(pull);
    Ok(Draft::new(UpdateKind::Gravity, move |scales| {
        rows(pull.map(|axis| scales.acceleration(axis)), NO_AMOUNT)
    }))
}

fn drag(fields: &Object, bounds: &mut Bounds) -> Update {
    let rate = fields.required("per_second")?.range(0.0..=10_000.0)?;
    bounds.drag += rate.low;
    let lost_in_a_tick = |rate: f64| -libm::expm1(-rate / TICK_RATE);
    let loss = factor(Range::between(lost_in_a_tick(rate.low), lost_in_a_tick(rate.high)));
    Ok(Draft::new(UpdateKind::Drag, move |_| rows(NO_VECTOR, loss)))
}

fn attract(fields: &Object, bounds: &mut Bounds) -> Update {
    const PLACES: [(&str, UpdateKind); 2] =
        [("emitter", UpdateKind::AttractToEmitter), ("target", UpdateKind::AttractToTarget)];
    let (kind, point) = match fields.get("to")? {
        None => (UpdateKind::AttractToEmitter, NO_VECTOR),
        Some(to) if to.value().is_string() => (to.choice("place", &PLACES)?, NO_VECTOR),
        Some(to) => (UpdateKind::AttractToPoint, to.ranges(SIGNED)?),
    };
    let pull = fields.required("acceleration")?.range(SIGNED)?;
    bounds.acceleration += (-pull.low).max(0.0);
    bounds.attraction += pull.high.max(0.0);
    bounds.largest_length = bounds.largest_length.max(magnitude(point));
    Ok(Draft::new(kind, move |scales| {
        rows(point.map(|axis| scales.length(axis)), scales.acceleration(pull))
    }))
}

fn speed_over_life(fields: &Object, bounds: &mut Bounds) -> Update {
    let end = fields.required("to")?.range(SIGNED)?;
    bounds.speed_change += bounds.speed + end.magnitude();
    Ok(Draft::new(UpdateKind::SpeedOverLife, move |scales| rows(NO_VECTOR, scales.speed(end))))
}

fn speed_limit(fields: &Object, bounds: &mut Bounds) -> Update {
    let limit = fields.required("speed")?.range(UNSIGNED)?;
    bounds.largest_speed = bounds.largest_speed.max(limit.high);
    Ok(Draft::new(UpdateKind::SpeedLimit, move |scales| rows(NO_VECTOR, scales.speed(limit))))
}

fn vortex(fields: &Object, bounds: &mut Bounds) -> Update {
    let axis = fields.optional("axis", Node::axis)?.unwrap_or([0.0, 0.0, 1.0]);
    let push = fields.required("acceleration")?.range(SIGNED)?;
    bounds.acceleration += push.magnitude();
    Ok(Draft::new(UpdateKind::Vortex, move |scales| {
        rows(axis.map(Range::exactly).map(factor), scales.acceleration(push))
    }))
}
