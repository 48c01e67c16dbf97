//! Where a picture is taken from.

use std::fmt;
use std::str::FromStr;

use glam::{DMat3, DMat4, DQuat, DVec2, DVec3, DVec4};
use sparkcast_protocol::{Fit, Position, SceneCamera, Stage};
use sparkcast_sim::draw::Viewpoint;
use sparkcast_sim::visibility::Frustum;

use crate::InputError;
use crate::tile::Rect;

/// The eye's distance from the centre, in heights of the view. It gives a field of about 35°.
pub(crate) const DISTANCE: f64 = 1.6;
/// What is nearer to the eye than this share of that distance is not drawn.
const NEAR: f64 = 0.02;
/// With a depth buffer, a flat view reaches this many of its heights to each side of its centre.
const FLAT_DEPTH: f64 = 256.0;

/// `MIN_PIXELS` in `draw/quad.wgsl`.
const MIN_PIXELS: f64 = 2.0;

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
    type Err = InputError;
    fn from_str(text: &str) -> Result<Size, Self::Err> {
        let side = |side: &str| side.parse().ok().filter(|side| (1..=8192).contains(side));
        let size = |(width, height)| Some(Size { width: side(width)?, height: side(height)? });
        let expected = || "expected WIDTHxHEIGHT, each from 1 to 8192".to_owned().into();
        text.split_once('x').and_then(size).ok_or_else(expected)
    }
}

impl fmt::Display for Size {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}x{}", self.width, self.height)
    }
}

/// A camera that circles a point, or a game's own.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Camera {
    /// What it looks at.
    #[doc(hidden)]
    pub center: DVec3,
    /// How many world units the picture spans from bottom to top, at the centre.
    #[doc(hidden)]
    pub height: f64,
    /// Radians about the y axis. At 0 it looks from +z.
    #[doc(hidden)]
    pub yaw: f64,
    /// Radians above the horizon.
    #[doc(hidden)]
    pub pitch: f64,
    /// From the eye to the centre, in heights. A 2D view has none.
    distance: Option<f64>,
    /// A view and a projection, which stand in for all of the above.
    matrices: Option<[DMat4; 2]>,
}

/// A camera as the shaders need it, for a picture of some size.
#[derive(Clone, Copy)]
pub(crate) struct Projection {
    pub center: DVec3,
    /// From an offset from the centre to clip space.
    pub clip_from_relative: DMat4,
    /// The direction out of the screen.
    pub backward: DVec3,
    /// Clip space in one world unit, across and up, where `w` is 1.
    pub clip_per_unit: DVec2,
    /// From the centre to the eye, or with no perspective to the middle of the uncropped picture.
    pub eye: DVec3,
    /// Whether it has no perspective.
    pub is_flat: bool,
}

impl Camera {
    /// A 2D view of the origin, `height` units high.
    pub fn orthographic(height: f64) -> Camera {
        Camera { center: DVec3::ZERO, height, yaw: 0.0, pitch: 0.0, distance: None, matrices: None }
    }

    /// A view from +z in which the plane of `center` is `height` units high.
    pub fn perspective(center: [f64; 3], height: f64) -> Camera {
        Camera { center: center.into(), distance: Some(DISTANCE), ..Camera::orthographic(height) }
    }

    /// A game's camera: from the axes of the API to the eye's, and from there to wgpu's clip space. Each
    /// matrix is a list of columns, as glam's `to_cols_array_2d` gives.
    pub fn from_matrices<T: Into<f64>>(view: [[T; 4]; 4], projection: [[T; 4]; 4]) -> Camera {
        let widen =
            |columns: [[T; 4]; 4]| DMat4::from_cols_array_2d(&columns.map(|it| it.map(Into::into)));
        Camera { matrices: Some([view, projection].map(widen)), ..Camera::orthographic(1.0) }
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
                    matrices: None,
                })
            }
            SceneCamera::Unknown => None,
        }
    }

    /// Turns the picture's right, up and backward into the world's.
    #[doc(hidden)]
    pub fn orientation(&self) -> DQuat {
        DQuat::from_rotation_y(self.yaw) * DQuat::from_rotation_x(-self.pitch)
    }

    pub(crate) fn project(&self, size: Size, y_down: bool, is_depth_reversed: bool) -> Projection {
        if let Some([view, projection]) = self.matrices {
            let flip = DMat4::from_scale(DVec3::new(1.0, if y_down { -1.0 } else { 1.0 }, 1.0));
            return Projection::of_matrices(view * flip, projection, is_depth_reversed);
        }
        let (turn, scale) =
            (self.orientation(), DVec2::new(1.0 / size.aspect(), 1.0) * 2.0 / self.height);
        let recession = self.distance.map_or(0.0, |distance| -1.0 / (distance * self.height));
        // `w` is 1 at the centre, and `z` only sets the near plane.
        let rows = DMat4::from_cols(
            (turn * DVec3::X * scale.x).extend(0.0),
            (turn * DVec3::Y * scale.y).extend(0.0),
            DVec4::W * NEAR,
            (turn * DVec3::Z * recession).extend(1.0),
        );
        Projection {
            center: self.center,
            clip_from_relative: rows.transpose(),
            backward: turn * DVec3::Z,
            clip_per_unit: scale,
            eye: turn * DVec3::Z * self.distance.unwrap_or(0.0) * self.height,
            is_flat: self.distance.is_none(),
        }
    }
}

impl Projection {
    fn of_matrices(view: DMat4, projection: DMat4, is_depth_reversed: bool) -> Projection {
        let (eye, limit) = (
            view.try_inverse().unwrap_or_default().w_axis.truncate(),
            DVec3::splat(Position::LIMIT),
        );
        let center = if eye.is_finite() { eye.clamp(-limit, limit) } else { DVec3::ZERO };
        let clip_from_relative = projection * view * DMat4::from_translation(center);
        // `w` grows with distance, or without perspective the depth does.
        let [depth, recession] = [2, 3].map(|row| clip_from_relative.row(row).truncate());
        let farther = if is_depth_reversed { -depth } else { depth };
        let per_unit =
            |axis: usize| (projection.col(axis)[axis] * view.row(axis).truncate().length()).abs();
        // A flat projection need not have the eye in the middle of its picture.
        let is_flat = recession == DVec3::ZERO;
        let [across, up] = [0, 1].map(|row| clip_from_relative.row(row));
        let axes = DMat3::from_cols(across.truncate(), up.truncate(), depth).transpose();
        let middle = axes.try_inverse().unwrap_or(DMat3::ZERO) * DVec3::new(-across.w, -up.w, 0.0);
        Projection {
            center,
            clip_from_relative,
            eye: if is_flat { middle } else { DVec3::ZERO },
            is_flat,
            backward: -recession.normalize_or(farther.normalize_or(DVec3::NEG_Z)),
            clip_per_unit: DVec2::new(per_unit(0), per_unit(1)),
        }
    }

    /// As the CPU back end needs it.
    pub fn viewpoint(self, size: Size, behind: f32) -> Viewpoint {
        let [x, y, w] = [0, 1, 3].map(|row| self.clip_from_relative.row(row));
        let across =
            |row: DVec4| row.truncate().reject_from_normalized(self.backward).normalize_or_zero();
        let finest = w * MIN_PIXELS * 2.0 / (self.clip_per_unit.y * f64::from(size.height));
        Viewpoint {
            center: self.center,
            axes: DMat3::from_cols(across(x), across(y), self.backward).as_mat3().into(),
            eye: self.eye.as_vec3a(),
            is_flat: self.is_flat,
            behind,
            finest: (finest.w as f32, finest.truncate().as_vec3a()),
        }
    }

    /// With depths that tell near from far, which a flat camera of our own does not have otherwise.
    pub fn with_depth(self, compare: wgpu::CompareFunction) -> Projection {
        let mut rows = self.clip_from_relative.transpose();
        if self.is_flat && rows.z_axis.truncate() == DVec3::ZERO {
            let slope = self.clip_per_unit.y / (4.0 * FLAT_DEPTH);
            rows.z_axis = (self.backward * slope).extend(0.5);
        }
        let ([z, z_growth, w, w_growth], wanted) =
            (self.terms(rows), compare == wgpu::CompareFunction::GreaterEqual);
        if (z_growth * w < z * w_growth) != wanted {
            rows.z_axis = rows.w_axis - rows.z_axis;
        }
        Projection { clip_from_relative: rows.transpose(), ..self }
    }

    /// In clip space: z at the eye and its growth with distance, and the same of w.
    pub fn depth_terms(self) -> [f64; 4] {
        self.terms(self.clip_from_relative.transpose())
    }

    fn terms(self, rows: DMat4) -> [f64; 4] {
        let (eye, away) = (self.eye.extend(1.0), -self.backward.extend(0.0));
        [rows.z_axis.dot(eye), rows.z_axis.dot(away), rows.w_axis.dot(eye), rows.w_axis.dot(away)]
    }

    pub fn frustum(self, size: Size) -> Frustum {
        let pixels = DVec2::new(size.width.into(), size.height.into());
        Frustum::new(self.viewpoint(size, 0.0), self.clip_from_relative, pixels)
    }

    /// The same view, with one part of its picture filling clip space.
    pub fn crop(self, part: Rect, whole: Size) -> Projection {
        let [x, y, width, height] = part.within(whole);
        let (zoom, middle) = (
            1.0 / DVec2::new(width, height),
            DVec2::new(2.0 * x + width - 1.0, 1.0 - 2.0 * y - height),
        );
        let crop =
            DMat4::from_scale(zoom.extend(1.0)) * DMat4::from_translation(-middle.extend(0.0));
        Projection {
            clip_from_relative: crop * self.clip_from_relative,
            clip_per_unit: self.clip_per_unit * zoom,
            ..self
        }
    }
}
