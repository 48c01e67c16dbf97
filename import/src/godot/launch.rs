//! The velocity that particles are born with.
//!
//! Godot's spread is no cone: it turns the direction by one even draw sideways, and by another upward.

use glam::{DMat3, DVec2, DVec3};
use serde_json::Value;

use super::curves::Curve;
use super::emitter::{Emitter, vector};
use super::project::Project;
use super::shapes::transform;
use crate::Result;
use crate::written::{Span, object};

struct Spread {
    direction: DVec3,
    /// In degrees.
    sideways: f64,
    upward: f64,
    is_gpu: bool,
}

/// `normals` are those of its shape's points.
pub(super) fn read(emitter: &Emitter, normals: &[DVec3]) -> Result<Vec<Value>> {
    let process = &emitter.process;
    let speed = process.range("initial_velocity", 0.0)?.times(emitter.speed_scale);
    let sideways = process.number("spread", 45.0)?.abs().min(180.0);
    let spread = Spread {
        direction: process.vector("direction", DVec3::X)?,
        sideways,
        upward: sideways * (1.0 - process.share("flatness", 0.0)?),
        is_gpu: emitter.is_gpu,
    };
    let axes = emitter.flattening() * emitter.place.matrix3;
    Ok(if speed.is_zero() {
        Vec::new()
    } else if !normals.is_empty() {
        vec![spread.along_normals(normals, emitter.is_flat, axes, speed)]
    } else if emitter.is_flat {
        let heading = spread.direction.truncate().to_angle();
        spread.fan(axes * DMat3::from_rotation_z(heading), speed)
    } else {
        spread.in_space(axes, speed)
    })
}

/// What `directional_velocity` adds.
pub(super) fn drift(emitter: &Emitter, project: &mut Project) -> Result<Option<Value>> {
    let (process, key) = (&emitter.process, "directional_velocity_curve");
    let Some(curves) = Curve::axes(process, key, project)? else { return Ok(None) };
    let way = DVec3::from(curves.map(|curve| emitter.mean(key, &curve, |_| 1.0)));
    let way = emitter.flattening() * emitter.frame * way * emitter.speed_scale;
    let speed = process.range("directional_velocity", 1.0)?;
    Ok(straight(way, speed))
}

fn straight(way: DVec3, speed: Span) -> Option<Value> {
    let direction = vector(way.try_normalize()?);
    Some(object! { "type": "velocity", "direction": direction, "speed": speed.times(way.length()) })
}

impl Spread {
    /// Sideways, upward and forward.
    fn axes(&self) -> DMat3 {
        let forward = self.direction.normalize_or(DVec3::Z);
        let sideways = Some(DVec3::Y.cross(forward)).filter(|it| it.length() > 1e-4);
        let sideways = sideways.map_or(DVec3::Z, DVec3::normalize);
        DMat3::from_cols(sideways, sideways.cross(forward), forward)
    }

    /// How far forward and how far up a direction goes that is turned upward. The GPU's classes turn less.
    fn raised(&self, degrees: f64) -> DVec2 {
        let DVec2 { x, y } = DVec2::from_angle(degrees.to_radians());
        DVec2::new(if self.is_gpu { x.signum() * x.abs().sqrt() } else { x }, y).normalize()
    }

    /// In the plane of the first two axes, about the first.
    fn fan(&self, axes: DMat3, speed: Span) -> Vec<Value> {
        let (forward, side) = (axes.x_axis, axes.y_axis);
        let length = forward.length();
        let is_turn = forward.z.abs() + side.z.abs() + (side.length() - length).abs()
            <= length * 1e-5
            && forward.dot(side).abs() <= length * length * 1e-5;
        let (heading, unit) =
            if is_turn { (forward.truncate().to_angle(), length) } else { (0.0, 1.0) };
        let angle = Span::around([heading.to_degrees(), self.sideways]).as_heading();
        let module = object! { "type": "velocity_2d", "angle": angle, "speed": speed.times(unit) };
        [module].into_iter().chain((!is_turn).then(|| transform("velocity", axes))).collect()
    }

    fn in_space(&self, axes: DMat3, speed: Span) -> Vec<Value> {
        let axes = axes * self.axes();
        let axes = DMat3::from_cols(axes.z_axis, axes.x_axis, axes.y_axis);
        if self.sideways == 0.0 {
            return Vec::from_iter(straight(axes.x_axis, speed));
        } else if self.upward == 0.0 {
            return self.fan(axes, speed);
        }
        let highest = self.raised(self.upward).to_angle().to_degrees().abs();
        let [angle, elevation] = [self.sideways, highest].map(|it| Span(-it, it));
        let module = object! { "type": "velocity_3d", "angle": angle, "elevation": elevation, "speed": speed };
        vec![module, transform("velocity", axes)]
    }

    /// Each point keeps one direction from the spread, and those of all the points cover it evenly.
    fn along_normals(&self, normals: &[DVec3], is_flat: bool, axes: DMat3, speed: Span) -> Value {
        let direction = |(index, &normal): (usize, &DVec3)| {
            let [first, second] = [0.754_877_666, 0.569_840_291]
                .map(|step| (0.5 + step * index as f64).fract() * 2.0 - 1.0);
            let aside = DVec2::from_angle((first * self.sideways).to_radians());
            let way = if is_flat {
                let own = aside.rotate(self.direction.truncate().normalize_or(DVec2::X));
                (normal.truncate() * own.x - normal.truncate().perp() * own.y).extend(0.0)
            } else {
                let raised = self.raised(second * self.upward);
                let own =
                    self.axes() * DVec3::new(aside.y * raised.x, raised.y, aside.x * raised.x);
                let pole = if normal.z.abs() < 0.999 { DVec3::Z } else { DVec3::Y };
                let across = pole.cross(normal).normalize_or_zero();
                DMat3::from_cols(across, across.cross(normal).normalize_or_zero(), normal) * own
            };
            vector((axes * way).normalize_or_zero())
        };
        let directions = Vec::from_iter(normals.iter().enumerate().map(direction));
        object! { "type": "directions", "directions": directions, "speed": speed.times(axes.x_axis.length()) }
    }
}
