//! Stands a quad or a mesh at each particle.

use glam::{Mat3A, Vec2, Vec3, Vec3A, Vec4};
use multiversion::multiversion;
use sparkcast_protocol::{Blend, Facing};

use super::Detail;
use super::observe::{Observer, Seen};
use super::stance::{mesh_stance, stance};
use crate::cpu::page::PageState;
use crate::look::{TICK, mix};
use crate::random::{hash, stream};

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
    for (slot, state) in page.alive() {
        let seen = observer.observe(page, slot, state);
        if seen.since_due >= 0.0 {
            sprites.push(card::<false>(observer, (page, slot), &seen));
        }
    }
}

/// Likewise for an [extended](sparkcast_protocol::Look::is_extended) look.
#[multiversion(targets("x86_64+avx2"))]
pub(super) fn add_extended(
    observer: &Observer,
    pages: &[&PageState],
    all: (&mut Vec<Sprite>, &mut Vec<Detail>),
    is_marked: bool,
) {
    let ((sprites, details), look) = (all, &*observer.look);
    let has_details = is_marked || look.mesh.is_some() || look.has_surface();
    if has_details {
        details.resize(sprites.len(), Detail::default());
    }
    for (page, (slot, state)) in
        pages.iter().flat_map(|&page| page.alive().map(move |it| (page, it)))
    {
        let seen @ Seen { age, .. } = observer.observe(page, slot, state);
        if seen.since_due < 0.0 {
            continue;
        }
        let (sprite, out) = match look.mesh {
            Some(_) => mesh(observer, (page, slot), &seen),
            None => (card::<true>(observer, (page, slot), &seen), [0.0; 3]),
        };
        sprites.push(sprite);
        details.extend(has_details.then(|| Detail {
            out,
            seconds: age.ticks * TICK,
            progress: age.progress.min(1.0),
            dissolved: age.dissolved(look),
            noise_seed: (hash(age.key, stream::DISSOLVE + 3) >> 24) as u8,
            next_frame: look.flipbook.map_or(0.0, |it| age.played(it).fract()),
        }));
    }
}

#[inline(always)]
fn card<const IS_EXTENDED: bool>(
    observer: &Observer,
    slot: (&PageState, usize),
    seen: &Seen,
) -> Sprite {
    let (look, view, &Seen { age, path, position, .. }) = (&*observer.look, observer.view, seen);
    let is_from_behind = || seen.turn.map_or(Vec3A::Z, |it| it.z_axis).dot(view.axes.z_axis) < 0.0;
    let flip = if IS_EXTENDED && look.is_mirrored && is_from_behind() { -1.0 } else { 1.0 };
    let (wanted, angle) = (age.size(look) * seen.scale, age.rotation(look).to_radians() * flip);
    let size = wanted.max(Vec2::splat(view.least_size(position)));
    let mut right = if angle == 0.0 { Vec2::X } else { Vec2::from_angle(angle) };
    let (mut tail, mut flips) = (0.0, Vec2::new(flip, 1.0));
    if look.stretch > 0.0 || look.facing == Facing::Velocity {
        // It reaches no farther back than its birth, or its last bounce.
        tail = view.on_picture(path.velocity, position).length()
            * path.straight.min(look.stretch / TICK);
        flips = Vec2::new(1.0, flip);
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
    let (mut color, axes) = (observer.color(slot, seen, coverage), stance(observer, seen, angle));
    if let Some(axes) = axes.filter(|_| look.facing == Facing::Tumble && !look.is_lit) {
        color *= Vec3A::splat(mix(0.3, 1.0, axes.z_axis.dot(view.axes.z_axis).abs())).extend(1.0);
    }
    let (right, up) = match axes {
        Some(axes) => (axes.x_axis, axes.y_axis),
        None => (view.in_world(right), view.in_world(right.perp())),
    };
    let (right, up) = (right * flips.x, up * flips.y);
    let mut center = position - right * (tail / 2.0);
    if IS_EXTENDED {
        center -= right * (look.pivot[0] * size.x) + up * (look.pivot[1] * size.y);
    }
    Sprite {
        center: center.into(),
        right: (right * (size.x + tail)).into(),
        up: (up * size.y).into(),
        color: color.into(),
        frame: look.flipbook.map_or(0, |it| age.frame(it)),
    }
}

/// With its third axis.
#[inline(always)]
fn mesh(observer: &Observer, slot: (&PageState, usize), seen: &Seen) -> (Sprite, [f32; 3]) {
    let look = &*observer.look;
    let size = Vec3::from((seen.age.size(look), seen.age.depth(look))) * seen.scale;
    let axes = mesh_stance(observer, seen) * Mat3A::from_diagonal(size);
    let (center, [right, up, out]) =
        (seen.position - axes * Vec3A::from(look.pivot), axes.to_cols_array_2d());
    (
        Sprite {
            center: center.into(),
            right,
            up,
            color: observer.color(slot, seen, 1.0).into(),
            frame: 0,
        },
        out,
    )
}

/// What turns a batch's colour into premultiplied light.
#[inline]
pub fn premultiplied(blend: Blend) -> impl Fn([f32; 4]) -> Vec4 {
    let is_weighted = !matches!(blend, Blend::Premultiplied | Blend::AddColor);
    let covers = f32::from(!matches!(blend, Blend::Add | Blend::AddColor | Blend::Screen));
    move |color| {
        Vec4::from(color) * Vec3::splat(if is_weighted { color[3] } else { 1.0 }).extend(covers)
    }
}
