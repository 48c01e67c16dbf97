//! A layer's `init` and `update`.

use glam::DVec3;
use serde_json::{Value, json};

use super::curves::Curve;
use super::emitter::{Emitter, vector};
use super::project::Project;
use super::{launch, shapes};
use crate::Result;
use crate::written::{Span, TICK, object};

/// In degrees a second.
const FASTEST_ORBIT: f64 = 3600.0;

/// How a layer's particles come about.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Birth {
    /// In their emitter's own shape.
    Own,
    /// Where a parent is, with their own velocity.
    Launched,
    /// Where a parent is, with the parent's velocity.
    Carried,
}

#[derive(Default)]
pub(super) struct Motion {
    pub init: Vec<Value>,
    /// These act first, and any from the emitter's surroundings go with them.
    pub forces: Vec<Value>,
    /// These act on what the forces have made of the velocity.
    pub brakes: Vec<Value>,
}

/// An early push moves a particle for longer than a late one.
fn time_left(at: f64) -> f64 {
    1.0 - at
}

impl Motion {
    pub fn read(emitter: &Emitter, birth: Birth, project: &mut Project) -> Result<Motion> {
        let mut motion = Motion::default();
        let shape =
            if birth == Birth::Own { shapes::read(emitter, project)? } else { Default::default() };
        let launch = if birth == Birth::Carried {
            Vec::new()
        } else {
            launch::read(emitter, &shape.normals)?
        };
        motion.add_gravity_and_radial(emitter, project)?;
        motion.add_tangential_and_orbit(emitter, project)?;
        motion.add_turbulence(emitter)?;
        motion.add_brakes(emitter, project)?;

        let is_still = launch.is_empty() && motion.forces.is_empty();
        let is_point = shape.about_origin.is_empty();
        // The launch comes first, so that its matrix acts on it alone.
        motion.init = [launch, shape.about_origin].concat();
        motion.add_radial_velocity(emitter, (is_still, is_point), project)?;
        motion.init.extend(shape.shift.into_iter().chain(launch::drift(emitter, project)?));
        let share = emitter.process.number("inherit_velocity_ratio", 0.0)?.clamp(-1.0, 1.0);
        if share != 0.0 && !emitter.is_local && birth == Birth::Own {
            motion.init.push(json!({ "type": "inherit_velocity", "share": share }));
        }
        Ok(motion)
    }

    fn add_gravity_and_radial(&mut self, emitter: &Emitter, project: &mut Project) -> Result<()> {
        let gravity =
            emitter.flattening() * emitter.frame * emitter.gravity * emitter.speed_scale.powi(2);
        if gravity != DVec3::ZERO {
            self.forces.push(json!({ "type": "gravity", "acceleration": vector(gravity) }));
        }
        let radial = acceleration(emitter, "radial_accel", project)?;
        self.forces.extend((!radial.is_zero()).then(|| match centre(emitter, DVec3::ZERO) {
            Value::Null => object! { "type": "radial", "acceleration": radial },
            to => object! { "type": "attract", "to": to, "acceleration": radial.times(-1.0) },
        }));
        Ok(())
    }

    fn add_tangential_and_orbit(&mut self, emitter: &Emitter, project: &mut Project) -> Result<()> {
        let Emitter { process, frame, is_flat, .. } = emitter;
        // A mirror turns the sense of a rotation.
        let turned = |frame: glam::DMat3, axis: DVec3| {
            (frame * axis * frame.determinant().signum()).try_normalize()
        };

        // In space it goes round the way that gravity pulls. With none, only the GPU's classes have an axis.
        let upward = (-emitter.gravity).try_normalize().or(emitter.is_gpu.then_some(DVec3::Y));
        let push = acceleration(emitter, "tangential_accel", project)?;
        let axis = if *is_flat { Some(DVec3::Z) } else { upward }.and_then(|it| turned(*frame, it));
        match axis.filter(|_| !push.is_zero()) {
            Some(_) if emitter.is_2d && !is_flat => process.warn(
                "tangential_accel",
                "pushes in depth without particle_flag_disable_z, so it is left out",
            ),
            Some(axis) => self.forces.push(object! {
                "type": "tangential", "axis": vector(axis), "center": centre(emitter, DVec3::ZERO), "acceleration": push,
            }),
            None => {}
        }

        // In space it turns about each axis by a curve of its own, and not at all without them.
        let (key, turns) = ("orbit_velocity_curve", process.range("orbit_velocity", 0.0)?);
        let curves = Curve::axes(process, key, project)?.filter(|_| !turns.is_zero());
        let means =
            curves.map(|it| DVec3::from(it.map(|curve| emitter.mean(key, &curve, |_| 1.0))));
        let (spin, pivot) = match means {
            _ if *is_flat => (DVec3::NEG_Z * means.map_or(1.0, |it| it.z), DVec3::ZERO),
            Some(means) if emitter.is_gpu => {
                (means, process.vector("velocity_pivot", DVec3::ZERO)?)
            }
            _ => return Ok(()),
        };
        let spin = if emitter.is_2d { spin * DVec3::Z } else { spin };
        if let Some(axis) = turned(emitter.place.matrix3, spin).filter(|_| !turns.is_zero()) {
            let speed = turns.times(360.0 * spin.length() * emitter.speed_scale);
            if speed != speed.within(-FASTEST_ORBIT, FASTEST_ORBIT) {
                process.warn("orbit_velocity", "is held to 10 turns a second");
            }
            let speed = speed.within(-FASTEST_ORBIT, FASTEST_ORBIT);
            self.forces.push(object! { "type": "orbit", "axis": vector(axis), "center": centre(emitter, pivot), "speed": speed });
        }
        Ok(())
    }

    /// On each of its steps Godot turns a share of the velocity toward a noise, and keeps the speed. Drag
    /// with a push of the same strength does much the same.
    fn add_turbulence(&mut self, emitter: &Emitter) -> Result<()> {
        let process = &emitter.process;
        if !process.flag("turbulence_enabled")? {
            return Ok(());
        }
        process.warn("turbulence_enabled", "the swirls are Sparkcast's own, and take other paths");
        let steps = Some(emitter.node.number("fixed_fps", 30.0)?).filter(|&it| it > 0.0);
        let share = process.range("turbulence_influence", 0.1)?.within(0.001, 1.0).middle();
        let rate = share * steps.unwrap_or(60.0).min(120.0);
        let launched = process.range("initial_velocity", 0.0)?.middle().abs() * emitter.speed_scale;
        let speed = (launched + emitter.gravity.length() * emitter.speed_scale.powi(2) / rate)
            * emitter.unit;
        // The editor's scale runs from fine at 0 to endless at 10.
        let fineness = 4.0
            * (1.0 - (process.number("turbulence_noise_scale", 9.0)?.max(0.0) / 10.0).powf(0.25));
        let drift = process.vector("turbulence_noise_speed", DVec3::ZERO)?.length()
            + process.number("turbulence_noise_speed_random", 0.2)?.abs();
        self.forces.push(json!({ "type": "drag", "per_second": rate }));
        self.forces.push(json!({
            "type": "turbulence", "acceleration": speed * rate, "size": (emitter.unit / fineness.max(0.01)).max(1e-4),
            "drift": drift.min(20.0), "flat": emitter.is_flat || emitter.is_2d,
        }));
        Ok(())
    }

    fn add_brakes(&mut self, emitter: &Emitter, project: &mut Project) -> Result<()> {
        let process = &emitter.process;
        let mut thrusts = vec![acceleration(emitter, "linear_accel", project)?];
        let damping = emitter.averaged("damping", time_left, project)?.within(0.0, f64::MAX);
        if !process.flag("particle_flag_damping_as_friction")? {
            thrusts.push(damping.times(-emitter.unit * emitter.speed_scale.powi(2)));
        } else if !damping.is_zero() {
            // The loss grows with the square of the speed. This drag leaves the same speed at the end.
            process.warn("particle_flag_damping_as_friction", "is taken as an even drag");
            let speed =
                process.range("initial_velocity", 0.0)?.middle().abs() * emitter.speed_scale;
            let rate =
                |damping: f64| (0.05 * damping * speed * emitter.period).ln_1p() / emitter.period;
            self.brakes.push(
                object! { "type": "drag", "per_second": Span(rate(damping.0), rate(damping.1)) },
            );
        }
        let thrusts = thrusts.into_iter().filter(|it| !it.is_zero());
        self.brakes.extend(thrusts.map(|it| object! { "type": "thrust", "acceleration": it }));

        let key = "velocity_limit_curve";
        if let Some(curve) = Curve::read(process, key, project)? {
            let speed =
                emitter.mean(key, &curve, |_| 1.0).abs() * emitter.unit * emitter.speed_scale;
            self.brakes.push(json!({ "type": "speed_limit", "speed": speed }));
        }
        Ok(())
    }

    /// `radial_velocity`, which carries a particle from the pivot, or to it and no farther.
    fn add_radial_velocity(
        &mut self,
        emitter: &Emitter,
        (is_still, is_point): (bool, bool),
        project: &mut Project,
    ) -> Result<()> {
        let speed = emitter
            .averaged("radial_velocity", |_| 1.0, project)?
            .times(emitter.unit * emitter.speed_scale);
        if speed.is_zero() {
            return Ok(());
        }
        let pivot = emitter.process.vector("velocity_pivot", DVec3::ZERO)?;
        if is_still && speed.1 <= 0.0 {
            let (speed, to) = (
                speed.times(-1.0),
                vector(emitter.flattening() * emitter.place.transform_point3(pivot)),
            );
            self.forces
                .push(json!({ "type": "attract", "to": to, "acceleration": speed.1 / TICK }));
            self.brakes = vec![object! { "type": "speed_limit", "speed": speed }];
            return Ok(());
        }
        if !is_still || pivot != DVec3::ZERO {
            emitter.process.warn(
                "radial_velocity",
                "keeps the direction that it has at birth, from the shape's centre",
            );
        }
        let is_fan = is_point && (emitter.is_flat || emitter.is_2d);
        self.init.push(object! { "type": if is_fan { "velocity_2d" } else { "radial_velocity" }, "speed": speed });
        Ok(())
    }
}

fn acceleration(emitter: &Emitter, name: &str, project: &mut Project) -> Result<Span> {
    Ok(emitter
        .averaged(name, time_left, project)?
        .times(emitter.unit * emitter.speed_scale.powi(2)))
}

/// A point of the node's, unless it is the effect's origin.
fn centre(emitter: &Emitter, point: DVec3) -> Value {
    let point = emitter.flattening() * emitter.place.transform_point3(point);
    (point != DVec3::ZERO).then(|| vector(point)).into()
}
