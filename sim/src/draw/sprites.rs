//! Stands a quad at each particle.

use std::f32::consts::TAU;

use glam::{Mat3A, Quat, Vec2, Vec3A};
use multiversion::multiversion;
use sparkcast_protocol::Facing;

use super::observe::{Observer, Seen};
use crate::cpu::page::PageState;
use crate::look::{TICK, chance, mix};
use crate::random::stream;

/// A textured quad. Its first three fields are the transform of a unit square about the origin.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Sprite {
    /// From the view's centre.
    pub center: [f32; 3],
    /// From its texture's left edge to the right one.
    pub right: [f32; 3],
    /// From the bottom edge to the top one.
    pub up: [f32; 3],
    /// What its texture is multiplied by. It may be brighter than 1. It has yet to be weighted by its
    /// alpha, unless its blend is `premultiplied` or `add_color`.
    pub color: [f32; 4],
    /// Its cell of the texture's grid, counted from the top left row by row.
    pub frame: u32,
}

#[multiversion(targets("x86_64+avx2"))]
pub(super) fn add(observer: &Observer, page: &PageState, sprites: &mut Vec<Sprite>) {
    let (look, view) = (&*observer.look, observer.view);
    for (slot, state) in page.alive() {
        let seen @ Seen { age, path, position, .. } = observer.observe(page, slot, state);
        if seen.since_due < 0.0 {
            continue;
        }
        let (wanted, angle) = (age.size(look) * seen.scale, age.rotation(look).to_radians());
        let size = wanted.max(Vec2::splat(view.least_size(position)));
        let mut right = if angle == 0.0 { Vec2::X } else { Vec2::from_angle(angle) };
        let mut tail = 0.0;
        if look.stretch > 0.0 || look.facing == Facing::Velocity {
            // It reaches no farther back than its birth, or its last bounce.
            tail = view.on_picture(path.velocity, position).length()
                * path.straight.min(look.stretch / TICK);
            if let Some(way) = view.on_picture(path.heading, position).try_normalize() {
                right = if look.stretch > 0.0 { way } else { way.rotate(right) };
            }
        } else if let Some(way) =
            seen.turn.and_then(|it| (-it.y_axis.truncate().perp()).try_normalize())
        {
            right = way.rotate(right);
        }
        let area = |size: Vec2| size.y * (size.x + tail);
        let coverage = if size == wanted { 1.0 } else { area(wanted) / area(size).max(1e-30) };
        let mut color = observer.color((page, slot), &seen, coverage);
        let (right, up) = match look.facing {
            Facing::Fixed { normal } => {
                let axes = stance(&seen, normal.into(), normal.into(), angle);
                (axes.x_axis, axes.y_axis)
            }
            Facing::Tumble => {
                let [normal, axis] = [0, 2].map(|it| any_axis(age.key, stream::TUMBLE + it));
                let axes = stance(&seen, normal, axis, angle);
                color *= Vec3A::splat(mix(0.3, 1.0, axes.z_axis.dot(view.axes.z_axis).abs()))
                    .extend(1.0);
                (axes.x_axis, axes.y_axis)
            }
            _ => (view.in_world(right), view.in_world(right.perp())),
        };
        sprites.push(Sprite {
            center: (position - right * (tail / 2.0)).into(),
            right: (right * (size.x + tail)).into(),
            up: (up * size.y).into(),
            color: color.into(),
            frame: look.flipbook.map_or(0, |it| age.frame(it)),
        });
    }
}

fn any_axis(key: u32, stream: u32) -> Vec3A {
    let z = chance(key, stream) * 2.0 - 1.0;
    Vec3A::from((Vec2::from_angle(chance(key, stream + 1) * TAU) * (1.0 - z * z).sqrt(), z))
}

/// The right, the up and the normal of a quad that does not face the camera.
#[inline(always)]
fn stance(seen: &Seen, normal: Vec3A, axis: Vec3A, angle: f32) -> Mat3A {
    let level =
        if normal.y.abs() > 0.999 { Vec3A::X } else { Vec3A::new(normal.z, 0.0, -normal.x) };
    let spin = Quat::from_axis_angle(axis.into(), angle);
    let (up, normal) = (spin * normal.cross(level).normalize(), spin * normal);
    let axes = Mat3A::from_cols(up.cross(normal), up, normal);
    seen.turn.map_or(axes, |turn| turn * axes)
}
