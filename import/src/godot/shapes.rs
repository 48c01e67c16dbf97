//! Where particles are born.

use glam::{DMat3, DVec3};
use serde_json::{Value, json};

use super::emitter::{Emitter, vector};
use super::project::Project;
use super::raster::Raster;
use crate::Result;
use crate::written::{Span, object};

/// What a `points` module takes.
const MAX_POINTS: usize = 1024;

// Godot's `emission_shape`.
const POINT: u32 = 0;
const SPHERE: u32 = 1;
const SPHERE_SURFACE: u32 = 2;
const BOX: u32 = 3;
const POINTS: u32 = 4;
const DIRECTED_POINTS: u32 = 5;
const RING: u32 = 6;

#[derive(Default)]
pub(super) struct Shape {
    /// The modules that draw a point about the origin,
    pub about_origin: Vec<Value>,
    /// and the one that takes it to the emitter's place.
    pub shift: Option<Value>,
    /// One for each of its points, if it is a list of directed ones.
    pub normals: Vec<DVec3>,
}

pub(super) fn read(emitter: &Emitter, project: &mut Project) -> Result<Shape> {
    let (process, flat) = (&emitter.process, emitter.flattening());
    let stretch = DMat3::from_diagonal(process.vector("emission_shape_scale", DVec3::ONE)?);
    let mut axes = flat * emitter.place.matrix3 * stretch;
    let offset = process.vector("emission_shape_offset", DVec3::ZERO)?;
    let centre = flat * emitter.place.transform_point3(offset);
    let shift =
        (centre != DVec3::ZERO).then(|| json!({ "type": "point", "position": vector(centre) }));

    let (form, is_canvas) = (process.whole("emission_shape", 0)?, emitter.is_2d && !emitter.is_gpu);
    let is_solid = match form {
        SPHERE => !is_canvas,
        SPHERE_SURFACE => true,
        RING => {
            !is_canvas
                && process.vector("emission_ring_axis", DVec3::Z)?.truncate() != glam::DVec2::ZERO
        }
        _ => false,
    };
    let has_depth = flat.z_axis != DVec3::ZERO;
    if !is_solid && !has_depth && axes.z_axis == DVec3::ZERO {
        axes.z_axis = DVec3::Z * axes.x_axis.length();
    }
    // The shapes are symmetrical, so a mirror changes nothing, and an even scale goes into their sizes.
    let length = axes.x_axis.length();
    let is_plain = axes.abs().abs_diff_eq(DMat3::IDENTITY * length, length * 1e-5)
        && !(form == RING && is_solid && axes.y_axis.y < 0.0);
    let unit = if is_plain { length } else { 1.0 };

    let radius = process.number("emission_sphere_radius", 1.0)?.abs() * unit;
    let mut about_origin = match form {
        POINT => Vec::new(),
        // Godot draws the distance from the centre evenly, so particles crowd there.
        SPHERE => {
            let kind = if is_canvas { "circle" } else { "sphere" };
            vec![object! { "type": kind, "radius": Span(0.0, radius), "surface": true }]
        }
        SPHERE_SURFACE => vec![json!({ "type": "sphere", "radius": radius, "surface": true })],
        BOX => {
            let key = if is_canvas { "emission_rect_extents" } else { "emission_box_extents" };
            let size = process.vector(key, DVec3::ONE)?.abs() * 2.0 * unit;
            vec![json!({ "type": "box", "size": vector(flat * size) })]
        }
        POINTS | DIRECTED_POINTS => {
            return listed(emitter, (axes, centre), form == DIRECTED_POINTS, project);
        }
        RING => ring(emitter, unit, is_solid || has_depth)?,
        other => {
            process.warn("emission_shape", format_args!("{other} is not known, so it is a point"));
            Vec::new()
        }
    };
    if !is_plain && !about_origin.is_empty() {
        about_origin.push(transform("position", axes));
    }
    Ok(Shape { about_origin, shift, normals: Vec::new() })
}

pub(super) fn transform(of: &str, axes: DMat3) -> Value {
    let least = axes.to_cols_array().into_iter().fold(0.0, |most, it| it.abs().max(most)) * 1e-6;
    let rows = [0, 1, 2]
        .map(|row| axes.row(row).to_array().map(|it| if it.abs() < least { 0.0 } else { it }));
    json!({ "type": "transform", "of": of, "matrix": rows })
}

fn ring(Emitter { process, .. }: &Emitter, unit: f64, has_height: bool) -> Result<Vec<Value>> {
    let axis = process.vector("emission_ring_axis", DVec3::Z)?.normalize_or(DVec3::Z);
    let radius = process.number("emission_ring_radius", 1.0)?.max(0.001);
    let inner = process.number("emission_ring_inner_radius", 0.0)?.abs();
    let height = process.number("emission_ring_height", 1.0)?;
    let slant = (90.0 - process.number("emission_ring_cone_angle", 90.0)?).to_radians().tan();
    let narrowing = (slant * height / radius).clamp(0.0, 1.0);
    if narrowing > 0.01 {
        process.warn("emission_ring_cone_angle", "the cone is taken as a cylinder");
    }
    // Most of a cone lies near its base.
    let [inner, radius] =
        [inner.min(radius), inner.max(radius)].map(|it| it * unit * (1.0 - narrowing / 4.0));
    let mut modules = vec![json!({
        "type": "circle", "radius": radius, "inner_radius": (inner > 0.0).then_some(inner),
        "axis": (axis != DVec3::Z).then(|| vector(axis)),
    })];
    if has_height && height != 0.0 {
        let [from, to] =
            [-0.5, 0.5 - narrowing / 3.0].map(|end| vector(axis * height * unit * end));
        modules.push(json!({ "type": "line", "from": from, "to": to }));
    }
    Ok(modules)
}

fn listed(
    emitter: &Emitter,
    (axes, centre): (DMat3, DVec3),
    is_directed: bool,
    project: &mut Project,
) -> Result<Shape> {
    let process = &emitter.process;
    let points = vectors(emitter, ["emission_point_texture", "emission_points"], project)?;
    let mut normals = match is_directed {
        true => vectors(emitter, ["emission_normal_texture", "emission_normals"], project)?,
        false => Vec::new(),
    };
    normals.truncate(if normals.len() < points.len() { 0 } else { points.len() });
    for key in ["emission_color_texture", "emission_colors"] {
        if process.get(key).is_some_and(|it| it.value.numbers() != Some(&[])) {
            process.warn(key, "not used");
        }
    }
    let placed =
        thinned(&points).into_iter().map(|it| vector(emitter.flattening() * (axes * it) + centre));
    let module = match points.is_empty() {
        true => json!({ "type": "point", "position": vector(centre) }),
        false => json!({ "type": "points", "points": Vec::from_iter(placed) }),
    };
    Ok(Shape { about_origin: Vec::new(), shift: Some(module), normals: thinned(&normals) })
}

/// From a texture for the GPU's classes, and from a list for the CPU's.
fn vectors(
    emitter: &Emitter,
    [texture, list]: [&str; 2],
    project: &mut Project,
) -> Result<Vec<DVec3>> {
    let process = &emitter.process;
    if !emitter.is_gpu {
        let vector = |it: &[f64]| DVec3::new(it[0], it[1], it.get(2).copied().unwrap_or(0.0));
        let numbers = process.numbers(list)?.chunks_exact(if emitter.is_2d { 2 } else { 3 });
        return Ok(numbers.map(vector).collect());
    }
    let Some(source) = project.resource(process, texture)? else { return Ok(Vec::new()) };
    let count = process.whole("emission_point_count", 1)? as usize;
    match Raster::of(&source, project)? {
        Ok(raster) => Ok(raster.pixels().take(count).map(|it| it.truncate()).collect()),
        Err(cause) => {
            process.warn(texture, format_args!("{} is {cause}, so it is left out", source.name()));
            Ok(Vec::new())
        }
    }
}

/// As many as a module takes. Particles take them in turn, so points that come row by row are mixed, by the
/// golden ratio.
fn thinned(all: &[DVec3]) -> Vec<DVec3> {
    let mut order = Vec::from_iter(0..all.len());
    order.sort_by_cached_key(|&index| (index as u32).wrapping_mul(0x9e37_79b9));
    order.truncate(MAX_POINTS);
    // A list has two at least.
    order.extend((order.len() == 1).then_some(0));
    order.into_iter().map(|index| all[index]).collect()
}
