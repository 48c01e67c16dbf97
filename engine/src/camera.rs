//! What a picture is seen from.

use glam::{DMat3, DMat4, DVec2, DVec3, DVec4};
use sparkcast_sim::draw::Viewpoint;
use sparkcast_sim::visibility::Frustum;

/// A smaller quad would fall between pixels and flicker.
const MIN_PIXELS: f64 = 2.0;

#[derive(Clone, Copy, Debug)]
pub enum Lens {
    /// With its field from bottom to top, in degrees.
    Perspective(f64),
    /// With how many units high its picture is.
    Flat(f64),
}

#[derive(Clone, Copy, Debug)]
pub struct Camera {
    pub position: DVec3,
    /// Its right, its up and its backward, each of length 1.
    pub axes: DMat3,
    pub lens: Lens,
    pub pixels: DVec2,
    /// What the picture's positions count from.
    pub origin: DVec3,
    /// Whether the picture's colours are sRGB values. Otherwise they are linear light.
    pub is_srgb: bool,
    /// Whether emitters that are out of its view may be left out.
    pub culls: bool,
}

impl Camera {
    /// Its `x` and `y` are the picture's edges at ±`w`.
    fn clip(&self) -> [DVec4; 3] {
        let along = |axis: DVec3| axis.extend(axis.dot(self.origin - self.position));
        let (half_height, w) = match self.lens {
            Lens::Perspective(field) => {
                ((field / 2.0).to_radians().tan(), -along(self.axes.z_axis))
            }
            Lens::Flat(height) => (height / 2.0, DVec4::W),
        };
        let half_width = half_height * self.pixels.x / self.pixels.y;
        [along(self.axes.x_axis) / half_width, along(self.axes.y_axis) / half_height, w]
    }

    pub(crate) fn viewpoint(&self, behind: f32) -> Viewpoint {
        let [_, y, w] = self.clip();
        let finest = w * MIN_PIXELS * 2.0 / (y.truncate().length() * self.pixels.y);
        Viewpoint {
            center: self.origin,
            axes: self.axes.as_mat3().into(),
            eye: (self.position - self.origin).as_vec3a(),
            is_flat: matches!(self.lens, Lens::Flat(_)),
            behind,
            finest: (finest.w as f32, finest.truncate().as_vec3a()),
        }
    }

    pub(crate) fn frustum(&self) -> Frustum {
        let [x, y, w] = if self.culls { self.clip() } else { [DVec4::ZERO, DVec4::ZERO, DVec4::W] };
        // The engine has the near and the far plane.
        let clip = DMat4::from_cols(x, y, DVec4::ZERO, w).transpose();
        Frustum::new(self.viewpoint(0.0), clip, self.pixels)
    }
}
