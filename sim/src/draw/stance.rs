//! Which way a mesh stands, or a quad that does not face the camera.

use std::f32::consts::TAU;

use glam::{Mat3A, Quat, Vec2, Vec3A};
use sparkcast_protocol::Facing;

use super::observe::{Observer, Seen};
use super::path::{along_way, to_units};
use crate::init::launch;
use crate::look::chance;
use crate::random::stream;

fn any_axis(key: u32, stream: u32) -> Vec3A {
    let z = chance(key, stream) * 2.0 - 1.0;
    Vec3A::from((Vec2::from_angle(chance(key, stream + 1) * TAU) * (1.0 - z * z).sqrt(), z))
}

/// Its right, its up and its normal, unless it faces the camera or its velocity.
#[inline(always)]
pub(super) fn stance(observer: &Observer, seen: &Seen, angle: f32) -> Option<Mat3A> {
    let [normal, axis] = match observer.look.facing {
        Facing::Fixed { normal } => [normal.into(); 2],
        Facing::Tumble => [0, 2].map(|it| any_axis(seen.age.key, stream::TUMBLE + it)),
        Facing::Normal => [shape_normal(observer, seen); 2],
        Facing::Contact => [if seen.trace == 0 { Vec3A::Z } else { along_way(seen.trace) }; 2],
        Facing::Camera | Facing::Velocity | Facing::Ribbon => return None,
    };
    let level =
        if normal.y.abs() > 0.999 { Vec3A::X } else { Vec3A::new(normal.z, 0.0, -normal.x) };
    let spin = Quat::from_axis_angle(axis.into(), angle);
    let (up, normal) = (spin * normal.cross(level).normalize(), spin * normal);
    let axes = Mat3A::from_cols(up.cross(normal), up, normal);
    Some(seen.turn.map_or(axes, |turn| turn * axes))
}

#[inline(never)]
fn shape_normal(Observer { source, .. }: &Observer, seen: &Seen) -> Vec3A {
    let newborn = launch(source.last_layer(), seen.age.key, (source.values, seen.born));
    to_units(newborn.normal, 1.0).normalize_or(Vec3A::Z)
}

/// A mesh's axes, each of length 1.
pub(super) fn mesh_stance(observer: &Observer, seen: &Seen) -> Mat3A {
    let look = &*observer.look;
    let (angle, [pitch, yaw]) = (seen.age.rotation(look).to_radians(), seen.age.tilt(look));
    let rolled = stance(observer, seen, angle).unwrap_or_else(|| {
        let up = seen.path.heading.normalize_or(Vec3A::Y);
        let right =
            if up.z.abs() > 0.999 { Vec3A::X - up * up.x } else { up.cross(Vec3A::Z) }.normalize();
        let along = Mat3A::from_cols(right, up, right.cross(up));
        Mat3A::mul_mat3(
            if look.facing == Facing::Velocity { &along } else { &observer.view.axes },
            &Mat3A::from_rotation_z(angle),
        )
    });
    match [pitch, yaw] {
        [0.0, 0.0] => rolled,
        _ => {
            rolled
                * Mat3A::from_rotation_y(yaw.to_radians())
                * Mat3A::from_rotation_x(pitch.to_radians())
        }
    }
}
