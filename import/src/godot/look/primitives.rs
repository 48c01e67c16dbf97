//! The triangles of Godot's primitive meshes, with as few sides as each asks for.

use std::f64::consts::{FRAC_PI_2, PI, TAU};

use glam::{DMat3, DVec2, DVec3, dvec2};

use super::meshes::{Corner, Triangles};
use crate::Result;
use crate::godot::object::Object;
use crate::godot::project::Found;

/// Godot's default of 64 is for things that fill the screen, and each triangle counts against a scene's budget.
const MAX_SIDES: u32 = 16;

/// A radius and a height, with the normal there.
type ProfilePoint = [DVec2; 2];

pub(super) fn read(mesh: &Object) -> Result<Found<Triangles>> {
    let sides = |key| Ok(mesh.whole(key, MAX_SIDES)?.clamp(3, MAX_SIDES));
    let bands = || Ok((mesh.whole("rings", MAX_SIDES)?.saturating_add(1)).clamp(2, MAX_SIDES / 2));
    let mut triangles = Triangles::default();
    match &*mesh.class {
        "SphereMesh" => {
            let (radius, height) = (mesh.number("radius", 0.5)?, mesh.number("height", 1.0)?);
            let (sides, is_half) = (sides("radial_segments")?, mesh.flag("is_hemisphere")?);
            let (top, end) = if is_half { (height, 0.0) } else { (height / 2.0, -FRAC_PI_2) };
            triangles
                .revolve(sides, &arc(DVec2::ZERO, dvec2(radius, top), [FRAC_PI_2, end], bands()?));
            if is_half {
                triangles.revolve(sides, &band(dvec2(radius, 0.0), DVec2::ZERO));
            }
        }
        "CapsuleMesh" => {
            let radius = mesh.number("radius", 0.5)?;
            let (middle, bands) =
                ((mesh.number("height", 2.0)? / 2.0 - radius).max(0.0), bands()?.min(4));
            let cap = |y: f64, ends| arc(dvec2(0.0, y), DVec2::splat(radius), ends, bands);
            let profile = [cap(middle, [FRAC_PI_2, 0.0]), cap(-middle, [0.0, -FRAC_PI_2])].concat();
            triangles.revolve(sides("radial_segments")?, &profile);
        }
        "CylinderMesh" => {
            let (half, sides) = (mesh.number("height", 2.0)? / 2.0, sides("radial_segments")?);
            let top = dvec2(mesh.number("top_radius", 0.5)?, half);
            let bottom = dvec2(mesh.number("bottom_radius", 0.5)?, -half);
            triangles.revolve(sides, &band(top, bottom));
            for (key, from, to) in
                [("cap_top", top.with_x(0.0), top), ("cap_bottom", bottom, bottom.with_x(0.0))]
            {
                if mesh.number(key, 1.0)? != 0.0 {
                    triangles.revolve(sides, &band(from, to));
                }
            }
            mesh.pass_over(&["rings"]);
        }
        "TorusMesh" => {
            let (inner, outer) =
                (mesh.number("inner_radius", 0.5)?, mesh.number("outer_radius", 1.0)?);
            let (middle, tube) =
                (dvec2(inner.midpoint(outer), 0.0), DVec2::splat((outer - inner).abs() / 2.0));
            triangles.revolve(
                sides("rings")?,
                &arc(middle, tube, [PI, -PI], sides("ring_segments")?.min(8)),
            );
        }
        "PrismMesh" => {
            triangles = prism(mesh.vector("size", DVec3::ONE)?, mesh.number("left_to_right", 0.5)?)
        }
        _ => return Ok(Err("a kind of mesh that is not read".to_owned())),
    }
    Ok(Ok(triangles))
}

/// A part of an ellipse, between two angles.
fn arc(middle: DVec2, radii: DVec2, [from, to]: [f64; 2], pieces: u32) -> Vec<ProfilePoint> {
    let point = |index: u32| {
        let way = DVec2::from_angle(from + (to - from) * f64::from(index) / f64::from(pieces));
        [middle + way * radii, (way * dvec2(radii.y, radii.x)).normalize_or(way)]
    };
    (0..=pieces).map(point).collect()
}

fn band(top: DVec2, bottom: DVec2) -> [ProfilePoint; 2] {
    [top, bottom].map(|it| [it, (bottom - top).perp().normalize_or(DVec2::Y)])
}

/// `axes` are its right, its up and its normal.
pub(super) fn rectangle(size: DVec2, axes: DMat3, centre: DVec3) -> Triangles {
    let mut triangles = Triangles::default();
    let corners = [[-0.5, 0.5], [-0.5, -0.5], [0.5, -0.5], [0.5, 0.5]].map(DVec2::from);
    triangles.polygon(&corners.map(|it| centre + axes * (it * size).extend(0.0)));
    triangles
}

/// Its ridge is at the top, along z.
fn prism(size: DVec3, ridge: f64) -> Triangles {
    let end = |z: f64| {
        [[ridge - 0.5, 0.5], [-0.5, -0.5], [0.5, -0.5]].map(|it| DVec2::from(it).extend(z) * size)
    };
    let (front, back, mut triangles) = (end(0.5), end(-0.5), Triangles::default());
    triangles.polygon(&front);
    triangles.polygon(&[back[0], back[2], back[1]]);
    for (one, next) in [(0, 1), (1, 2), (2, 0)] {
        triangles.polygon(&[back[one], back[next], front[next], front[one]]);
    }
    triangles
}

impl Triangles {
    /// Adds a flat face of three or four corners, anticlockwise from a texture's top left.
    fn polygon(&mut self, points: &[DVec3]) {
        let (first, uvs) = (self.corners.len(), [DVec2::ZERO, DVec2::Y, DVec2::ONE, DVec2::X]);
        self.corners.extend(points.iter().zip(uvs).map(|(&position, uv)| Corner {
            position,
            normal: None,
            uv,
        }));
        self.indices.extend((2..points.len()).flat_map(|it| [first, first + it - 1, first + it]));
    }

    /// Adds a profile, from its top down, turned about y.
    fn revolve(&mut self, sides: u32, profile: &[ProfilePoint]) {
        let (first, columns) = (self.corners.len(), sides as usize + 1);
        for (row, point) in profile.iter().enumerate() {
            self.corners.extend((0..=sides).map(|side| {
                let uv = dvec2(
                    f64::from(side) / f64::from(sides),
                    row as f64 / (profile.len() - 1) as f64,
                );
                let [position, normal] = point
                    .map(|it| DMat3::from_rotation_y(uv.x * TAU) * DVec3::new(0.0, it.y, it.x));
                Corner { position, normal: Some(normal), uv }
            }));
        }
        for (row, ends) in profile.windows(2).enumerate() {
            // At a pole, half of each cell has no area.
            let [has_top, has_bottom] = [0, 1].map(|end| ends[end][0].x.abs() > 1e-9);
            for at in (0..columns - 1).map(|side| first + row * columns + side) {
                self.indices.extend([at, at + columns, at + 1].into_iter().filter(|_| has_top));
                self.indices.extend(
                    [at + 1, at + columns, at + columns + 1].into_iter().filter(|_| has_bottom),
                );
            }
        }
    }
}
