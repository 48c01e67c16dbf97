//! Godot's collision shapes as a scene's solids.

use std::f32::consts::TAU;
use std::fmt::Write;

use glam::DVec3;
use godot::classes::{
    BoxShape3D, CapsuleShape2D, CapsuleShape3D, CircleShape2D, ConcavePolygonShape3D,
    ConvexPolygonShape2D, ConvexPolygonShape3D, CylinderShape3D, HeightMapShape3D,
    RectangleShape2D, SegmentShape2D, SphereShape3D, WorldBoundaryShape2D, WorldBoundaryShape3D,
};
use godot::prelude::*;
use quickhull::ConvexTriangleMesh;
use serde_json::json;
use sparkcast_protocol::AssetHash;

use crate::axes::{Axes, Command, wide};

const CYLINDER_SIDES: u32 = 24;
/// A segment becomes a polygon that is so many pixels thick.
const SEGMENT_PIXELS: f32 = 0.5;

#[derive(Clone, Default)]
pub struct Form {
    /// The solid's `shape`, and that shape's fields.
    pub fields: Command,
    /// From its node's place, in its node's axes.
    pub offset: DVec3,
    /// The name and the OBJ file of a mesh that the scene needs first.
    pub mesh: Option<(String, Vec<u8>)>,
}

impl From<Command> for Form {
    fn from(fields: Command) -> Form {
        Form { fields, ..Form::default() }
    }
}

fn shape(name: &str) -> Command {
    Command::default().with("shape", name)
}

/// `scale` is its node's, and `axes` say what a pixel is.
pub fn form_of(resource: Gd<Resource>, scale: DVec3, axes: Axes) -> Result<Form, String> {
    let (flat, class) = (scale / axes.pixels_per_unit, resource.get_class());
    let capsule = |radius: f32, height: f32, scale: DVec3| {
        let radius = f64::from(radius) * scale.x;
        Form::from(
            shape("capsule")
                .with("radius", radius)
                .with("height", (f64::from(height) * scale.y).max(2.0 * radius)),
        )
    };
    let plane = |normal: DVec3, distance: f64| Form {
        offset: normal * distance * scale,
        ..shape("plane").placing("normal", json!((normal / scale).to_array())).into()
    };
    Ok(match_class! { resource,
        it @ SphereShape3D => shape("sphere").with("radius", f64::from(it.get_radius()) * scale.max_element()).into(),
        it @ CircleShape2D => shape("sphere").with("radius", f64::from(it.get_radius()) * flat.max_element()).into(),
        it @ BoxShape3D => shape("box").with("size", json!((wide(it.get_size()) * scale).to_array())).into(),
        it @ RectangleShape2D => {
            let size = (axes.point_2d(it.get_size()) * scale).abs();
            shape("box").with("size", json!([size.x, size.y])).into()
        },
        it @ CapsuleShape3D => capsule(it.get_radius(), it.get_height(), scale),
        it @ CapsuleShape2D => capsule(it.get_radius(), it.get_height(), flat),
        it @ WorldBoundaryShape3D => plane(wide(it.get_plane().normal), it.get_plane().d.into()),
        it @ WorldBoundaryShape2D => {
            plane(axes.point_2d(it.get_normal()).normalize_or_zero(), f64::from(it.get_distance()) / axes.pixels_per_unit)
        },
        it @ ConvexPolygonShape2D => polygon(it.get_points().as_slice(), scale, axes),
        it @ SegmentShape2D => {
            let (from, to) = (it.get_a(), it.get_b());
            let side = (to - from).orthogonal().normalized_or_zero() * SEGMENT_PIXELS / 2.0;
            polygon(&[from - side, to - side, to + side, from + side], scale, axes)
        },
        it @ CylinderShape3D => {
            let rim = (0..CYLINDER_SIDES).map(|side| Vector2::from_angle(side as f32 * TAU / CYLINDER_SIDES as f32) * it.get_radius());
            hull(rim.flat_map(|at| [-0.5, 0.5].map(|end| Vector3::new(at.x, end * it.get_height(), at.y))), scale)?
        },
        it @ ConvexPolygonShape3D => hull(it.get_points().as_slice().iter().copied(), scale)?,
        it @ ConcavePolygonShape3D => {
            let corners = it.get_faces();
            let triangles = (0..corners.len() as u32 / 3).map(|it| [3 * it, 3 * it + 1, 3 * it + 2]);
            mesh(corners.as_slice().iter().copied(), triangles, scale)
        },
        it @ HeightMapShape3D => ground(&it, scale),
        _ => return Err(format!("a {class} cannot be a solid")),
    })
}

pub fn polygon(points: &[Vector2], scale: DVec3, axes: Axes) -> Form {
    let points = points.iter().map(|&it| (axes.point_2d(it) * scale).truncate().to_array());
    shape("polygon").placing("points", json!(Vec::from_iter(points))).into()
}

fn hull(points: impl Iterator<Item = Vector3>, scale: DVec3) -> Result<Form, String> {
    let hull = ConvexTriangleMesh::try_from_points(
        &Vec::from_iter(points.map(|it| it.to_array().into())),
        None,
    );
    let (points, triangles) =
        hull.map_err(|cause| format!("its points have no hull: {cause}"))?.into_parts();
    Ok(mesh(
        points.into_iter().map(|it| Vector3::from_array(it.into())),
        triangles.into_iter(),
        scale,
    ))
}

fn ground(map: &Gd<HeightMapShape3D>, scale: DVec3) -> Form {
    let ([width, depth], heights) =
        ([map.get_map_width(), map.get_map_depth()].map(|it| it as u32), map.get_map_data());
    let place = |index: u32, count: u32| index as f32 - (count - 1) as f32 / 2.0;
    let points = (0..)
        .zip(heights.as_slice())
        .map(|(at, &y)| Vector3::new(place(at % width, width), y, place(at / width, depth)));
    let cells = (0..width * (depth - 1)).filter(|at| at % width < width - 1);
    let triangles =
        cells.flat_map(|at| [[at, at + width, at + 1], [at + 1, at + width, at + width + 1]]);
    // A height that is not a number is a hole.
    let is_there =
        |it: &[u32; 3]| it.iter().all(|&at| heights.get(at as usize).is_some_and(f32::is_finite));
    mesh(points, triangles.filter(is_there), scale)
}

fn mesh(
    points: impl Iterator<Item = Vector3>,
    triangles: impl Iterator<Item = [u32; 3]>,
    scale: DVec3,
) -> Form {
    let mut file = String::new();
    for [x, y, z] in points
        .map(|it| (wide(it) * scale).as_vec3())
        .map(|it| if it.is_finite() { it.into() } else { [0.0; 3] })
    {
        _ = writeln!(file, "v {x} {y} {z}");
    }
    for [a, b, c] in triangles.map(|it| it.map(|index| index + 1)) {
        _ = writeln!(file, "f {a} {b} {c}");
    }
    let name = format!("godot-{}", AssetHash::of(file.as_bytes()).0);
    Form {
        mesh: Some((name.clone(), file.into_bytes())),
        ..shape("mesh").with("mesh", name).into()
    }
}
