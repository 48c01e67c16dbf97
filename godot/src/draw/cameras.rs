//! Godot's cameras as a scene takes them.

use glam::{DMat3, DVec2, DVec3};
use godot::classes::camera_3d::ProjectionType;
use godot::classes::{Camera3D, EditorInterface, Engine, Viewport};
use godot::prelude::*;
use sparkcast_engine::{Camera, Lens};

use crate::axes::{Axes, wide};

fn pixels(viewport: &Gd<Viewport>, size: Vector2) -> Option<DVec2> {
    let size = size * viewport.get_stretch_transform().a.length();
    Some(DVec2::new(size.x.into(), size.y.into()))
        .filter(|it| it.is_finite() && it.min_element() > 0.0)
}

/// A viewport's, or in the editor that of its first 3D view.
pub fn current(viewport: &Gd<Viewport>) -> Option<Gd<Camera3D>> {
    match Engine::singleton().is_editor_hint() {
        true => EditorInterface::singleton().get_editor_viewport_3d()?.get_camera_3d(),
        false => viewport.get_camera_3d(),
    }
}

pub fn spatial(camera: Option<Gd<Camera3D>>) -> Option<Camera> {
    let camera = camera.filter(|it| it.is_inside_tree())?;
    let (viewport, Transform3D { basis, origin }) =
        (camera.get_viewport()?, camera.get_camera_transform());
    let [x, y, z] = basis.to_cols().map(|it| wide(it).try_normalize());
    // The matrix has taken `keep_aspect` into account.
    let half_height = 1.0 / f64::from(camera.get_camera_projection().cols[1].y);
    Some(Camera {
        position: wide(origin),
        axes: DMat3::from_cols(x?, y?, z?),
        lens: match camera.get_projection() {
            ProjectionType::ORTHOGONAL => Lens::Flat(2.0 * half_height),
            _ => Lens::Perspective(2.0 * half_height.atan().to_degrees()),
        },
        pixels: pixels(&viewport, viewport.get_visible_rect().size)?,
        origin: DVec3::ZERO,
        is_srgb: false,
        // These see to one side of where they point, and the editor has more views than one.
        culls: camera.get_projection() != ProjectionType::FRUSTUM
            && !viewport.is_using_xr()
            && !Engine::singleton().is_editor_hint(),
    })
}

/// It stays upright when Godot's turns, so that particles turn with the world.
pub fn flat(viewport: &Gd<Viewport>, canvas: Transform2D, axes: Axes) -> Option<Camera> {
    let to_screen = Some(viewport.get_global_canvas_transform() * canvas)
        .filter(|it| it.determinant().is_normal())?;
    let seen = to_screen.affine_inverse() * viewport.get_visible_rect();
    Some(Camera {
        position: axes.point_2d(seen.center()),
        axes: DMat3::IDENTITY,
        lens: Lens::Flat(f64::from(seen.size.y) / axes.pixels_per_unit),
        pixels: pixels(viewport, seen.size * to_screen.a.length())?,
        origin: DVec3::ZERO,
        is_srgb: false,
        culls: true,
    })
}
