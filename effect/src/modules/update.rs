//! The modules of `update`.

use sparkcast_protocol::{Module, Row, UpdateKind, falloff};

use super::description::{Description, Form, Key, flag, key};
use super::level::{GROUP, MAX_SPEED};
use super::{Context, Draft, Fields, NO_AMOUNT, NO_VECTOR, course, level, solids, turbulence};
use crate::json::Result;
use crate::numbers::{Range, ReadNumbers, SIGNED, TICK_RATE, UNSIGNED, length, magnitude};
use crate::scales::{Scales, angle, factor, rows};

pub(super) type Update = Result<Draft<UpdateKind>>;

const PUSH: Key = key("acceleration", Form::Range(SIGNED), "Units a second squared.");
const AXIS: Key =
    key("axis", Form::Vector(SIGNED), "The direction of the axis. Not zero.").or("[0, 0, 1]");
const CENTER: Key =
    key("center", Form::Vector(SIGNED), "A point of the axis, in units from the origin.")
        .or("[0, 0]");
const SHAPE: Key =
    key("shape", Form::Choice("shape", &["plane", "sphere", "box"]), "The form of the solid.")
        .or(r#""plane""#);
const WITH: Key = key(
    "with",
    Form::Choice("solids", &["scene"]),
    "Takes the scene's solids in place of one of its own.",
)
.optional();
const POSITION: Key =
    key("position", Form::Vector(SIGNED), "Its centre, or a point of the plane, in units.")
        .or("[0, 0]");
const NORMAL: Key = key(
    "normal",
    Form::Vector(SIGNED),
    "The direction that a plane faces. The solid is behind it. Not zero.",
)
.or("[0, 1]");
const RADIUS: Key =
    key("radius", Form::Number(UNSIGNED), "A sphere's radius, in units.").optional();
const SIZE: Key = key(
    "size",
    Form::Vector(UNSIGNED),
    "A box's full size, in units. With no depth it is endless along z.",
)
.optional();
const INVERTED: Key = flag("inverted", "Makes everything but the shape solid.");
const RELATIVE_TO: Key = key("relative_to", Form::Choice("place", &["emitter", "world"]), "Whether position is from the origin or a fixed place in the world. Local space cannot use world.").or(r#""emitter""#);

#[rustfmt::skip]
pub(crate) const CATALOGUE: &[Description<UpdateKind>] = &[
    Description("gravity", gravity, "Accelerates by a vector.", &[
        key("acceleration", Form::Ranges(SIGNED), "A vector, in units a second squared."),
    ]),
    Description("drag", drag, "Slows a particle in proportion to its speed.", &[
        key("per_second", Form::Range(0.0..=10_000.0), "The speed falls as e^(-per_second × seconds). Up to 10,000."),
    ]),
    Description("attract", attract, "Accelerates toward a place.", &[
        key("to", Form::Other("attractor"), "The emitter, its target, or a point in units from the origin.").or(r#""emitter""#),
        key("acceleration", Form::Range(SIGNED), "Units a second squared. Below 0 it repels."),
        key("falloff", Form::Choice("falloff", &["none", "linear", "inverse_square"]), "How the pull weakens with distance: linear falls to zero at radius, and inverse_square has full strength within radius.").or(r#""none""#),
        key("radius", Form::Number(1e-6..=1e6), "The distance of the falloff, in units. Required with a falloff, and not allowed without one.").optional(),
        key("kill_radius", Form::Number(UNSIGNED), "A particle dies when its path comes within this many units.").or("0"),
    ]),
    Description("radial", radial, "Accelerates away from the origin.", &[PUSH]),
    Description("tangential", vortex, "Accelerates anticlockwise around an axis. The same as vortex.", &[AXIS, CENTER, PUSH]),
    Description("vortex", vortex, "Accelerates anticlockwise around an axis. The same as tangential.", &[AXIS, CENTER, PUSH]),
    Description("orbit", orbit, "Carries a particle around an axis, on top of its other motion.", &[
        AXIS, CENTER,
        key("speed", Form::Range(-3600.0..=3600.0), "Degrees a second, within ±3,600."),
    ]),
    Description("thrust", thrust, "Accelerates along the way that a particle is going.", &[
        key("acceleration", Form::Range(SIGNED), "Units a second squared. Below 0 it brakes, and holds a particle that has stopped."),
    ]),
    Description("turbulence", turbulence::turbulence, "Pushes with swirling curl noise.", &[
        key("acceleration", Form::Range(UNSIGNED), "The usual strength of the push, in units a second squared."),
        key("size", Form::Number(0.0001..=1e6), "About how wide a swirl is, in units.").or("1"),
        key("drift", Form::Number(0.0..=20.0), "How many times a second the swirls change, up to 20.").or("0.3"),
        flag("flat", "Keeps the push in the xy plane."),
    ]),
    Description("speed_over_life", speed_over_life, "Changes the speed linearly from its starting value to another, and keeps the direction.", &[
        key("to", Form::Range(SIGNED), "The speed at the end of the life, in units a second."),
    ]),
    Description("velocity_over_life", course::velocity_over_life, "Sets the velocity from curves over the life.", &[
        key("speed", Form::Other("speed_curve"), "Units a second along the direction that init gave, or else along +x.").or("0"),
        key("turn", Form::Other("speed_curve"), "Degrees anticlockwise about z by which that direction is turned.").or("0"),
        key("x", Form::Other("speed_curve"), "Units a second that are added along x.").or("0"),
        key("y", Form::Other("speed_curve"), "Units a second that are added along y.").or("0"),
    ]),
    Description("radius_over_life", course::radius_over_life, "Changes the distance from the origin linearly from its starting value to another.", &[
        key("to", Form::Range(UNSIGNED), "The distance at the end of the life."),
    ]),
    Description("assemble", course::assemble, "Starts a particle scattered, and flies it to the place that init gave. Its velocity and the other modules wait until then.", &[
        key("from_radius", Form::Range(UNSIGNED), "How far from that place it starts, in units."),
        key("by", Form::Range(0.0..=1.0), "The share of its life by which it is there, from 0 to 1.").or("0.5"),
    ]),
    Description("speed_limit", speed_limit, "Shortens a velocity that is too long.", &[
        key("speed", Form::Range(UNSIGNED), "The highest speed, in units a second."),
    ]),
    Description("collide", solids::collide, "A solid that particles bounce off.", &[
        SHAPE, POSITION, NORMAL, RADIUS, SIZE, INVERTED, RELATIVE_TO, WITH, GROUP, MAX_SPEED,
        key("bounce", Form::Range(0.0..=1.0), "The share of the speed into the surface that comes back, from 0 to 1.").or("0.5"),
        key("friction", Form::Range(0.0..=1.0), "The coefficient of friction, from 0 to 1.").or("0"),
        key("particle_radius", Form::Range(UNSIGNED), "How far a particle's centre stays from the solid, in units.").or("0"),
        flag("kill", "Kills a particle on contact."),
    ]),
    Description("kill", solids::kill, "A solid in which particles die.", &[SHAPE, POSITION, NORMAL, RADIUS, SIZE, INVERTED, RELATIVE_TO, WITH, GROUP, MAX_SPEED]),
    Description("wind", level::wind, "Pulls the velocity toward the scene's wind, as drag does toward rest.", &[
        key("per_second", Form::Range(0.0..=10_000.0), "The difference falls as e^(-per_second × seconds). Up to 10,000.").or("1"),
        MAX_SPEED,
    ]),
    Description("forces", level::forces, "Lets the scene's forces push a particle.", &[
        key("share", Form::Range(0.0..=1.0), "How much of them it feels, from 0 to 1.").or("1"),
        GROUP, MAX_SPEED,
    ]),
];

fn gravity(fields: &Fields, layer: &mut Context) -> Update {
    let pull = fields.ranges("acceleration")?;
    layer.bounds.acceleration += magnitude(pull);
    Ok(Draft::new(UpdateKind::Gravity, move |scales| {
        rows(pull.map(|axis| scales.acceleration(axis)), NO_AMOUNT)
    }))
}

fn drag(fields: &Fields, layer: &mut Context) -> Update {
    let rate = fields.range("per_second")?;
    layer.bounds.drag += rate.low;
    let drag = Module::drag([rate.low, rate.high].map(|rate| rate / TICK_RATE));
    Ok(Draft::new(drag.kind, move |_| drag.rows.clone()))
}

fn attract(fields: &Fields, layer: &mut Context) -> Update {
    use UpdateKind::*;
    // Each has a plain kind, and one that also works out the distance.
    const PLACES: [(&str, [UpdateKind; 2]); 2] = [
        ("emitter", [AttractToEmitter, HomeOnEmitter]),
        ("target", [AttractToTarget, HomeOnTarget]),
    ];
    let ([plain, homing], point) = fields.read("to", |to| match to.value().is_string() {
        true => Ok((to.choice("place", &PLACES)?, NO_VECTOR)),
        false => Ok(([AttractToPoint, HomeOnPoint], to.ranges(SIGNED)?)),
    })?;
    let pull = fields.range("acceleration")?;
    let law =
        fields.choice("falloff", &[falloff::NONE, falloff::LINEAR, falloff::INVERSE_SQUARE])?;
    let radius = match (law, fields.given.get("radius")?) {
        (falloff::NONE, None) => 0.0,
        (falloff::NONE, Some(radius)) => {
            return Err(radius.error("\"radius\" needs a \"falloff\" beside it"));
        }
        _ => fields.number("radius")?,
    };
    let kill_radius = fields.number("kill_radius")?;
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

fn radial(fields: &Fields, layer: &mut Context) -> Update {
    let pull = fields.range("acceleration")?.times(-1.0);
    note_pull(layer, pull);
    Ok(Draft::new(UpdateKind::AttractToPoint, move |scales| {
        rows(NO_VECTOR, scales.acceleration(pull))
    }))
}

fn axis(fields: &Fields) -> Result<[Range; 3]> {
    Ok(fields.axis("axis")?.map(Range::exactly).map(factor))
}

/// The row of a point of the axis, unless that is the origin.
fn center(fields: &Fields, layer: &mut Context) -> Result<impl Fn(Scales) -> Option<Row> + use<>> {
    let center = fields.vector("center")?;
    // Half a turn takes a particle from the origin to the far side.
    layer.bounds.pushed += 2.0 * length(center);
    Ok(move |scales: Scales| (center != [0.0; 3]).then(|| scales.point(center, 0)))
}

fn orbit(fields: &Fields, layer: &mut Context) -> Update {
    let (axis, degrees) = (axis(fields)?, fields.range("speed")?);
    layer.bounds.orbit += degrees.magnitude().to_radians();
    // Half of a tick's angle, with 32 bits to a turn.
    let half_angle = angle(degrees).times(128.0 / TICK_RATE);
    let center = center(fields, layer)?;
    Ok(Draft::new(UpdateKind::Orbit, move |scales| {
        rows(axis, half_angle).into_iter().chain(center(scales)).collect()
    }))
}

fn speed_over_life(fields: &Fields, layer: &mut Context) -> Update {
    let end = fields.range("to")?;
    layer.bounds.speed_change += layer.bounds.speed + end.magnitude();
    Ok(Draft::new(UpdateKind::SpeedOverLife, move |scales| rows(NO_VECTOR, scales.speed(end))))
}

fn speed_limit(fields: &Fields, layer: &mut Context) -> Update {
    let limit = fields.range("speed")?;
    layer.bounds.largest_speed = layer.bounds.largest_speed.max(limit.high);
    Ok(Draft::new(UpdateKind::SpeedLimit, move |scales| rows(NO_VECTOR, scales.speed(limit))))
}

fn vortex(fields: &Fields, layer: &mut Context) -> Update {
    let axis = axis(fields)?;
    let push = fields.range("acceleration")?;
    layer.bounds.acceleration += push.magnitude();
    let center = center(fields, layer)?;
    Ok(Draft::new(UpdateKind::Vortex, move |scales| {
        rows(axis, scales.acceleration(push)).into_iter().chain(center(scales)).collect()
    }))
}

fn thrust(fields: &Fields, layer: &mut Context) -> Update {
    let (push, bounds) = (fields.range("acceleration")?, &mut layer.bounds);
    bounds.acceleration += push.high.max(0.0);
    // A brake may take more in a tick than there is.
    bounds.largest_speed = bounds.largest_speed.max(push.magnitude() / TICK_RATE);
    Ok(Draft::new(UpdateKind::Thrust, move |scales| rows(NO_VECTOR, scales.acceleration(push))))
}
