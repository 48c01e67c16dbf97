//! Where a picture is taken from.

use std::fmt;
use std::str::FromStr;

use glam::{DMat4, DQuat, DVec2, DVec3, DVec4};
use sparkcast_protocol::{Fit, SceneCamera, Stage};

/// The eye's distance from the centre, in heights of the view. It gives a field of about 35°.
pub(crate) const DISTANCE: f64 = 1.6;
/// What is nearer to the eye than this share of that distance is not drawn.
const NEAR: f64 = 0.02;

/// A picture's size in pixels.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Size {
    /// Across.
    pub width: u32,
    /// Down.
    pub height: u32,
}

impl Size {
    pub(crate) fn aspect(self) -> f64 {
        f64::from(self.width) / f64::from(self.height)
    }
}

impl FromStr for Size {
    type Err = &'static str;
    fn from_str(text: &str) -> Result<Size, Self::Err> {
        let side = |side: &str| side.parse().ok().filter(|side| (1..=8192).contains(side));
        let size = |(width, height)| Some(Size { width: side(width)?, height: side(height)? });
        text.split_once('x').and_then(size).ok_or("expected WIDTHxHEIGHT, each from 1 to 8192")
    }
}

impl fmt::Display for Size {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}x{}", self.width, self.height)
    }
}

/// A camera that circles a point.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Camera {
    /// What it looks at.
    pub(crate) center: DVec3,
    /// How many world units the picture spans from bottom to top, at the centre.
    pub(crate) height: f64,
    /// Radians about the y axis. At 0 it looks from +z.
    pub(crate) yaw: f64,
    /// Radians above the horizon.
    pub(crate) pitch: f64,
    /// From the eye to the centre, in heights. A 2D view has none.
    distance: Option<f64>,
}

impl Camera {
    /// A 2D view of the origin, `height` units high.
    pub fn orthographic(height: f64) -> Camera {
        Camera { center: DVec3::ZERO, height, yaw: 0.0, pitch: 0.0, distance: None }
    }

    /// A view from +z in which the plane of `center` is `height` units high.
    pub fn perspective(center: [f64; 3], height: f64) -> Camera {
        Camera { center: center.into(), distance: Some(DISTANCE), ..Camera::orthographic(height) }
    }

    /// A scene's own camera, if it has one, on a screen with `pixel_ratio` pixels to a CSS pixel.
    pub fn of_scene(stage: Stage, size: Size, pixel_ratio: f64) -> Option<Camera> {
        let flat = |center, height| Camera {
            center: stage.flip(center).into(),
            ..Camera::orthographic(height)
        };
        match stage.camera? {
            SceneCamera::Flat { center, height, width, fit } => {
                let for_width = width.unwrap_or(height * 16.0 / 9.0) / size.aspect();
                let height = match fit {
                    Fit::Height => height,
                    Fit::Width => for_width,
                    Fit::Contain => height.max(for_width),
                    Fit::Cover => height.min(for_width),
                };
                Some(flat(center, height))
            }
            SceneCamera::Pixels => {
                let [width, height] =
                    [size.width, size.height].map(|side| f64::from(side) / pixel_ratio);
                Some(flat([width / 2.0, height / 2.0, 0.0], height))
            }
            SceneCamera::Perspective { position, look_at, fov } => {
                let [eye, center] = [position, look_at].map(|point| DVec3::from(stage.flip(point)));
                let (backward, distance) = (eye - center, 0.5 / (fov / 2.0).to_radians().tan());
                Some(Camera {
                    center,
                    height: backward.length() / distance,
                    yaw: backward.x.atan2(backward.z),
                    pitch: backward.y.atan2(backward.x.hypot(backward.z)),
                    distance: Some(distance),
                })
            }
            SceneCamera::Unknown => None,
        }
    }

    /// Turns the picture's right, up and backward into the world's.
    pub(crate) fn orientation(&self) -> DQuat {
        DQuat::from_rotation_y(self.yaw) * DQuat::from_rotation_x(-self.pitch)
    }

    /// Clip space in one world unit, across and up, at the centre.
    pub(crate) fn clip_per_unit(&self, size: Size) -> DVec2 {
        DVec2::new(1.0 / size.aspect(), 1.0) * 2.0 / self.height
    }

    /// From an offset from the centre to clip space. `w` is 1 at the centre. Nothing is tested
    /// for depth, so `z` only sets the near plane.
    pub(crate) fn clip_from_relative(&self, size: Size) -> DMat4 {
        let (turn, scale) = (self.orientation(), self.clip_per_unit(size));
        let recession = self.distance.map_or(0.0, |distance| -1.0 / (distance * self.height));
        DMat4::from_cols(
            (turn * DVec3::X * scale.x).extend(0.0),
            (turn * DVec3::Y * scale.y).extend(0.0),
            DVec4::W * NEAR,
            (turn * DVec3::Z * recession).extend(1.0),
        )
        .transpose()
    }
}
