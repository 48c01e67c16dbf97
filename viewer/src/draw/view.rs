//! The uniform of `draw/view.wgsl`.

use bytemuck::{Pod, Zeroable};
use glam::Vec3;
use sparkcast_protocol::{Position, Stage};

use super::Subject;
use crate::Size;
use crate::camera::Projection;
use crate::simulation::split;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct View {
    clip_from_relative: [f32; 16],
    center_whole: [i32; 3],
    behind: f32,
    center_fraction: [i32; 3],
    first_page_row: u32,
    backward: [f32; 3],
    pixels_per_unit: f32,
    clip_per_unit: [f32; 2],
    pixels: [u32; 2],
    eye: [f32; 3],
    flatness: f32,
    right: [f32; 3],
    near: f32,
    up: [f32; 3],
    has_depth: f32,
    depth_terms: [f32; 4],
    /// The way to the sun, its light and the ambient light, each with padding.
    lights: [[f32; 4]; 3],
}

const _: () = assert!(size_of::<View>() == 240);

impl View {
    /// `has_depth` says whether soft particles have a depth buffer to fade into.
    pub fn of(subject: &Subject, projection: Projection, size: Size, has_depth: bool) -> View {
        let Projection { center, clip_from_relative, clip_per_unit, eye, is_flat, .. } = projection;
        let (center_whole, center_fraction) = split(Position::from_units(center.into()));
        let (axes, Stage { light, y_down, .. }) =
            (projection.viewpoint(size, 0.0).axes, subject.stage);
        let terms @ [z, z_growth, w, w_growth] = projection.depth_terms();
        let distance_at = |depth: f64| ((z - depth * w) / (depth * w_growth - z_growth)).abs();
        View {
            clip_from_relative: clip_from_relative.as_mat4().to_cols_array(),
            center_whole,
            behind: subject.behind,
            center_fraction,
            first_page_row: subject.simulation.plan.first_drawn_row,
            backward: axes.z_axis.into(),
            pixels_per_unit: (clip_per_unit.y * f64::from(size.height) / 2.0) as f32,
            clip_per_unit: clip_per_unit.as_vec2().into(),
            pixels: [size.width, size.height],
            eye: eye.as_vec3().into(),
            flatness: is_flat.into(),
            right: axes.x_axis.into(),
            near: if is_flat { 0.0 } else { distance_at(0.0).min(distance_at(1.0)) as f32 },
            up: axes.y_axis.into(),
            has_depth: has_depth.into(),
            depth_terms: terms.map(|it| it as f32),
            lights: [light.sunward(y_down), light.color, light.ambient]
                .map(|[x, y, z]| [x, y, z, 0.0]),
        }
    }

    pub fn clip(&self) -> glam::Mat4 {
        glam::Mat4::from_cols_array(&self.clip_from_relative)
    }

    /// Whether its picture is a mirror image, so that triangles wind the other way.
    pub fn is_mirrored(&self) -> bool {
        Vec3::from(self.right).cross(self.up.into()).dot(self.backward.into()) < 0.0
    }

    /// The light on the side of a flat card that the camera sees.
    pub fn shine(&self, normal: Vec3) -> Vec3 {
        self.lit(|sunward| {
            (normal * normal.dot(self.backward.into()).signum()).dot(sunward).max(0.0)
        })
    }

    /// As its twin in the shader.
    pub fn shine_rounded(&self, offset: Vec3) -> Vec3 {
        self.lit(|sunward| {
            0.5 + 0.5 * (offset * 0.65 + Vec3::from(self.backward) * 0.39).dot(sunward)
        })
    }

    fn lit(&self, share: impl Fn(Vec3) -> f32) -> Vec3 {
        let [sunward, sun, ambient] = self.lights.map(|it| Vec3::from_slice(&it));
        ambient + sun * share(sunward)
    }
}
