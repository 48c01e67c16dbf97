//! Particle Designer's two modes of motion.
//!
//! cocos2d gives a newborn a whole step in the frame of its birth. A burst is simply made a tick
//! earlier. A stream would then have a tick's births too many, so its particles start a step along.

use serde_json::Value;

use super::{Runtime, UNCHANGED, varied};
use crate::Result;
use crate::fields::Fields;
use crate::written::{Span, TICK, object};

/// A particle on the very centre would have no direction to leave it by.
const LEAST_RADIUS: f64 = 0.01;
const FASTEST_ORBIT: f64 = 3600.0;

/// How a share of the particles move.
pub(super) struct Motion {
    pub share: f64,
    pub modules: Modules,
    /// In their place, for a particle that has had its first step.
    pub stepped: Modules,
}

pub(super) struct Modules {
    pub init: Vec<Value>,
    pub update: Vec<Value>,
}

/// Also gives the degrees anticlockwise at which particles set out.
pub(super) fn linear(fields: &mut Fields, is_turned: bool) -> Result<(Motion, Span)> {
    let (sign, turn) = if is_turned { (-1.0, 180.0) } else { (1.0, 0.0) };
    let (heading, speed) =
        (varied(fields, "angle")?.plus(Span::exactly(turn)).as_heading(), varied(fields, "speed")?);
    let size = fields
        .numbers(["sourcePositionVariancex", "sourcePositionVariancey"])?
        .map(|half| 2.0 * half.abs());
    let gravity = fields.numbers(["gravityx", "gravityy"])?.map(|axis| axis * sign);
    let radial = Span::around(fields.numbers(["radialAcceleration", "radialAccelVariance"])?);
    let tangential =
        Span::around(fields.numbers(["tangentialAcceleration", "tangentialAccelVariance"])?);
    let place = (size != [0.0; 2]).then(|| object! { "type": "box", "size": size });
    let launch = (!speed.is_zero())
        .then(|| object! { "type": "velocity_2d", "angle": heading, "speed": speed });
    let mut stepped = half_step(heading, speed).map_or(Vec::from_iter(launch.clone()), Vec::from);
    stepped.extend(place.clone());
    // What the first step adds to the velocity. On the centre itself there is no radial force.
    if place.is_some() && !radial.is_zero() {
        stepped.push(object! { "type": "radial_velocity", "speed": radial.times(TICK) });
    }
    if let [x, y] = gravity
        && gravity != [0.0; 2]
    {
        let (angle, speed) = (y.atan2(x).to_degrees(), x.hypot(y) * TICK);
        stepped.push(object! { "type": "velocity_2d", "angle": angle, "speed": speed });
    }
    let update = [
        (gravity != [0.0; 2]).then(|| object! { "type": "gravity", "acceleration": gravity }),
        (!radial.is_zero()).then(|| object! { "type": "radial", "acceleration": radial }),
        (!tangential.is_zero())
            .then(|| object! { "type": "tangential", "acceleration": tangential }),
    ];
    let update: Vec<_> = update.into_iter().flatten().collect();
    let stepped = Modules { init: stepped, update: update.clone() };
    let modules = Modules { init: place.into_iter().chain(launch).collect(), update };
    Ok((Motion { share: 1.0, modules, stepped }, heading))
}

/// A launch from half a step along its own heading. A rate's birth, which is due inside its tick, has
/// had the other half.
fn half_step(heading: Span, speed: Span) -> Option<[Value; 2]> {
    let (turn, speed) =
        if speed.middle() < 0.0 { (180.0, speed.times(-1.0)) } else { (0.0, speed) };
    let (radius, arc) = (speed.middle() * TICK / 2.0, heading.plus(Span::exactly(turn)));
    (radius >= LEAST_RADIUS).then(|| {
        [
            object! { "type": "circle", "radius": radius, "arc": arc, "surface": true },
            object! { "type": "radial_velocity", "speed": speed },
        ]
    })
}

/// Gives the motion once the angle and the mean life are known. A particle is at minus its cosine and
/// minus its sine, or across the centre from there if its radius is below 0.
pub(super) fn radial(
    fields: &mut Fields,
    runtime: Runtime,
    is_truncated: bool,
) -> Result<impl FnOnce(Span, f64, &Fields) -> Vec<Motion> + use<>> {
    let mut read = |key: &str| {
        let [usual, variance] = fields.numbers([key, &format!("{key}Variance")])?;
        Ok([if is_truncated { usual.trunc() } else { usual }, variance])
    };
    let (start, end, spin) = (
        Span::around(read("maxRadius")?),
        read("minRadius")?,
        Span::around(read("rotatePerSecond")?),
    );
    Ok(move |angle: Span, life: f64, fields: &Fields| {
        let is_constant = end[0] == UNCHANGED && runtime == Runtime::Cocos;
        let (end, speed) = (Span::around(end), spin.within(-FASTEST_ORBIT, FASTEST_ORBIT));
        if !is_constant && (start.0 < 0.0 && end.1 > 0.0 || end.0 < 0.0 && start.1 > 0.0) {
            let key = if start.0 < 0.0 { "maxRadius" } else { "minRadius" };
            fields
                .warn(key, "a particle whose radius would pass 0 stays on its side of the centre");
        }
        if speed != spin {
            fields.warn("rotatePerSecond", format_args!("is held to {FASTEST_ORBIT}"));
        }
        let end = distances(end);
        let side = |(share, start, turn): (f64, Span, f64)| {
            let after = |seconds: f64| {
                let gain = if is_constant { 0.0 } else { end.middle() - start.middle() };
                let ahead = Span::exactly(gain * seconds / life.max(TICK));
                let radius = start.plus(ahead).within(LEAST_RADIUS, f64::MAX);
                // An orbit has had half of that step, since a rate's birth is due inside its tick.
                let arc =
                    angle.plus(Span::exactly(turn + speed.middle() * seconds / 2.0)).as_heading();
                let to = end.plus(ahead).within(0.0, f64::MAX);
                let update = [
                    (!is_constant).then(|| object! { "type": "radius_over_life", "to": to }),
                    (!speed.is_zero()).then(|| object! { "type": "orbit", "speed": speed }),
                ];
                Modules {
                    init: vec![
                        object! { "type": "circle", "radius": radius, "arc": arc, "surface": true },
                    ],
                    update: update.into_iter().flatten().collect(),
                }
            };
            Motion { share, modules: after(0.0), stepped: after(TICK) }
        };
        let sides = match start {
            Span(0.0.., _) => vec![(1.0, start, 180.0)],
            Span(_, ..=0.0) => vec![(1.0, start.times(-1.0), 0.0)],
            Span(low, high) => vec![
                (high / start.width(), Span(0.0, high), 180.0),
                (-low / start.width(), Span(0.0, -low), 0.0),
            ],
        };
        sides.into_iter().map(side).collect()
    })
}

/// Distances from 0 with the mean square of these radii.
fn distances(radii: Span) -> Span {
    match radii {
        Span(0.0.., _) => radii,
        Span(_, ..=0.0) => radii.times(-1.0),
        Span(low, high) => Span(0.0, (low * low + low * high + high * high).sqrt()),
    }
}
