//! The modules of `update`.

use sparkcast_protocol::{Module, UpdateKind, falloff};

use super::{Context, Draft, Entry, NO_AMOUNT, NO_VECTOR, course, solids, turbulence};
use crate::json::{Node, Object, Result};
use crate::numbers::{Range, ReadNumbers, SIGNED, TICK_RATE, UNSIGNED, magnitude};
use crate::scales::{angle, factor, rows};

pub(super) type Update = Result<Draft<UpdateKind>>;

#[rustfmt::skip]
pub(crate) const CATALOGUE: &[Entry<UpdateKind>] = &[
    ("gravity", (&["acceleration"], gravity)),
    ("drag", (&["per_second"], drag)),
    ("attract", (&["to", "acceleration", "falloff", "radius", "kill_radius"], attract)),
    ("radial", (&["acceleration"], radial)),
    ("tangential", (&["axis", "acceleration"], vortex)),
    ("vortex", (&["axis", "acceleration"], vortex)),
    ("orbit", (&["axis", "speed"], orbit)),
    ("turbulence", (&["acceleration", "size", "drift", "flat"], turbulence::turbulence)),
    ("speed_over_life", (&["to"], speed_over_life)),
    ("velocity_over_life", (&["speed", "turn", "x", "y"], course::velocity_over_life)),
    ("radius_over_life", (&["to"], course::radius_over_life)),
    ("speed_limit", (&["speed"], speed_limit)),
    ("collide", (&[
        "shape", "position", "normal", "radius", "size", "inverted", "relative_to",
        "bounce", "friction", "particle_radius", "kill",
    ], solids::collide)),
    ("kill", (&["shape", "position", "normal", "radius", "size", "inverted", "relative_to"], solids::kill)),
];

fn gravity(fields: &Object, layer: &mut Context) -> Update {
    let pull = fields.required("acceleration")?.ranges(SIGNED)?;
    layer.bounds.acceleration += magnitude(pull);
    Ok(Draft::new(UpdateKind::Gravity, move |scales| {
        rows(pull.map(|axis| scales.acceleration(axis)), NO_AMOUNT)
    }))
}

fn drag(fields: &Object, layer: &mut Context) -> Update {
    let rate = fields.required("per_second")?.range(0.0..=10_000.0)?;
    layer.bounds.drag += rate.low;
    let drag = Module::drag([rate.low, rate.high].map(|rate| rate / TICK_RATE));
    Ok(Draft::new(drag.kind, move |_| drag.rows.clone()))
}

fn attract(fields: &Object, layer: &mut Context) -> Update {
    use UpdateKind::*;
    // Each has a plain kind, and one that also works out the distance.
    const PLACES: [(&str, [UpdateKind; 2]); 2] = [
        ("emitter", [AttractToEmitter, HomeOnEmitter]),
        ("target", [AttractToTarget, HomeOnTarget]),
    ];
    const LAWS: [(&str, i32); 3] = [
        ("none", falloff::NONE),
        ("linear", falloff::LINEAR),
        ("inverse_square", falloff::INVERSE_SQUARE),
    ];
    let ([plain, homing], point) = match fields.get("to")? {
        None => (PLACES[0].1, NO_VECTOR),
        Some(to) if to.value().is_string() => (to.choice("place", &PLACES)?, NO_VECTOR),
        Some(to) => ([AttractToPoint, HomeOnPoint], to.ranges(SIGNED)?),
    };
    let pull = fields.required("acceleration")?.range(SIGNED)?;
    let law =
        fields.optional("falloff", |law| law.choice("falloff", &LAWS))?.unwrap_or(falloff::NONE);
    let radius = match (law, fields.get("radius")?) {
        (falloff::NONE, None) => 0.0,
        (falloff::NONE, Some(radius)) => {
            return Err(radius.error("\"radius\" needs a \"falloff\" beside it"));
        }
        _ => fields.required("radius")?.number(1e-6..=*UNSIGNED.end())?,
    };
    let kill_radius =
        fields.optional("kill_radius", |radius| radius.number(UNSIGNED))?.unwrap_or(0.0);
    layer.bounds.hold(magnitude(point).max(radius).max(kill_radius));
    note_pull(layer, pull);
    let is_plain = law == falloff::NONE && kill_radius == 0.0;
    Ok(Draft::new(if is_plain { plain } else { homing }, move |scales| {
        let mut rows = rows(point.map(|axis| scales.length(axis)), scales.acceleration(pull));
        let [radius, kill_radius, ..] = scales.point([radius, kill_radius, 0.0], 0);
        rows.extend((!is_plain).then_some([law, radius, kill_radius, 0]));
        rows
    }))
}

fn note_pull(layer: &mut Context, pull: Range) {
    layer.bounds.acceleration += (-pull.low).max(0.0);
    layer.bounds.attraction += pull.high.max(0.0);
}

fn radial(fields: &Object, layer: &mut Context) -> Update {
    let pull = fields.required("acceleration")?.range(SIGNED)?.times(-1.0);
    note_pull(layer, pull);
    Ok(Draft::new(UpdateKind::AttractToPoint, move |scales| {
        rows(NO_VECTOR, scales.acceleration(pull))
    }))
}

fn axis(fields: &Object) -> Result<[Range; 3]> {
    Ok(fields
        .optional("axis", Node::axis)?
        .unwrap_or([0.0, 0.0, 1.0])
        .map(Range::exactly)
        .map(factor))
}

fn orbit(fields: &Object, layer: &mut Context) -> Update {
    let (axis, degrees) = (axis(fields)?, fields.required("speed")?.range(-3600.0..=3600.0)?);
    layer.bounds.orbit += degrees.magnitude().to_radians();
    // Half of a tick's angle, with 32 bits to a turn.
    let half_angle = angle(degrees).times(128.0 / TICK_RATE);
    Ok(Draft::new(UpdateKind::Orbit, move |_| rows(axis, half_angle)))
}

fn speed_over_life(fields: &Object, layer: &mut Context) -> Update {
    let end = fields.required("to")?.range(SIGNED)?;
    layer.bounds.speed_change += layer.bounds.speed + end.magnitude();
    Ok(Draft::new(UpdateKind::SpeedOverLife, move |scales| rows(NO_VECTOR, scales.speed(end))))
}

fn speed_limit(fields: &Object, layer: &mut Context) -> Update {
    let limit = fields.required("speed")?.range(UNSIGNED)?;
    layer.bounds.largest_speed = layer.bounds.largest_speed.max(limit.high);
    Ok(Draft::new(UpdateKind::SpeedLimit, move |scales| rows(NO_VECTOR, scales.speed(limit))))
}

fn vortex(fields: &Object, layer: &mut Context) -> Update {
    let axis = axis(fields)?;
    let push = fields.required("acceleration")?.range(SIGNED)?;
    layer.bounds.acceleration += push.magnitude();
    Ok(Draft::new(UpdateKind::Vortex, move |scales| rows(axis, scales.acceleration(push))))
}
