//! Joins a file's loose triangles into one mesh with one picture.

use std::collections::{BTreeMap, HashMap};
use std::io::Cursor;

use glam::{DVec3, Vec2, Vec3, Vec4};
use image::{ImageFormat, RgbaImage};
use sparkcast_protocol::{to_linear, to_srgb};

use super::{Placed, Result};
use crate::{AssetError, AssetLimits, Geometry, Image, Vertex};

/// A mesh's pictures together may have so many times the pixels of one.
const FULL_PICTURES: u64 = 4;

#[derive(Clone, Copy)]
pub(super) struct Corner {
    pub position: DVec3,
    pub normal: Option<Vec3>,
    pub uv: Option<Vec2>,
    /// In linear light, with its material's.
    pub color: Vec4,
}

pub(super) struct Face {
    /// Anticlockwise from outside.
    pub corners: [Corner; 3],
    /// Its number in the file.
    pub picture: Option<usize>,
    /// Whether its alpha is to be ignored.
    pub is_opaque: bool,
}

impl Face {
    /// Along its normal, and twice as long as its area is.
    fn across(&self) -> DVec3 {
        let [a, b, c] = self.corners.map(|it| it.position);
        (b - a).cross(c - a)
    }
}

/// The picture that covers most is kept, and the others are sampled at their corners.
pub(super) fn join(
    mut faces: Vec<Face>,
    picture_file: impl Fn(usize) -> Result<Vec<u8>>,
    limits: AssetLimits,
) -> Result<Placed> {
    let corners = fit(&mut faces)?;
    let mut users = BTreeMap::<usize, (f64, Vec<&mut Face>)>::new();
    for face in &mut faces {
        face.picture.take_if(|_| face.corners[0].uv.is_none());
        if let Some(number) = face.picture {
            let (area, faces) = users.entry(number).or_default();
            *area += face.across().length();
            faces.push(face);
        }
    }
    let largest = users.iter().max_by(|a, b| a.1.0.total_cmp(&b.1.0)).map(|it| *it.0);
    let (mut geometry, mut room) = (Geometry::default(), FULL_PICTURES * limits.pixels);
    for (number, (_, faces)) in users {
        let file = picture_file(number)?;
        let pixels = limits.check_picture(&file).map_err(in_picture)?;
        let crowded = || {
            format!(
                "a mesh whose pictures have over {} pixels in all",
                FULL_PICTURES * limits.pixels
            )
        };
        // Many tiny ones take their time too.
        room = room.checked_sub(pixels.max(file.len() as u64 / 4)).ok_or_else(crowded)?;
        let pixels = Image::decode(&file).map_err(|cause| in_picture(cause.into()))?;
        if Some(number) != largest {
            faces.into_iter().for_each(|face| paint(face, &pixels));
        } else if faces.iter().all(|it| it.is_opaque) && pixels.pixels().any(|it| it[3] < 255) {
            geometry.picture = Some(without_alpha(pixels)?);
        } else {
            geometry.picture = Some(file);
        }
    }
    let mut known = HashMap::<[u32; 8], u32>::new();
    for face in &faces {
        for vertex in face.corners.map(|corner| vertex(corner, face)) {
            let index = known.entry(bytemuck::cast(vertex)).or_insert_with(|| {
                geometry.vertices.push(vertex);
                geometry.vertices.len() as u32 - 1
            });
            geometry.indices.push(*index);
        }
    }
    Ok((geometry, corners))
}

fn in_picture(error: AssetError) -> AssetError {
    match error {
        AssetError::Unreadable(cause) => format!("a mesh with a picture that is {cause}").into(),
        large => large,
    }
}

/// Brings them into a box of size 1 about the origin, and drops those with no area. Gives the corners of the box
/// that they were in.
fn fit(faces: &mut Vec<Face>) -> Result<[[f64; 3]; 2]> {
    let is_number = |it: &Corner| {
        it.position.abs().cmplt(DVec3::splat(1e50)).all() && it.uv.is_none_or(Vec2::is_finite)
    };
    if !faces.iter().flat_map(|it| &it.corners).all(is_number) {
        return Err("a mesh with a coordinate that is not a number".into());
    }
    faces.retain(|it| it.across() != DVec3::ZERO);
    let points = || faces.iter().flat_map(|it| it.corners).map(|it| it.position);
    let (low, high) =
        (points().fold(DVec3::MAX, DVec3::min), points().fold(DVec3::MIN, DVec3::max));
    let (middle, extent) = (low.midpoint(high), (high - low).max_element());
    for Corner { position, .. } in faces.iter_mut().flat_map(|it| &mut it.corners) {
        *position = ((*position - middle) / extent).as_vec3().as_dvec3();
    }
    faces.retain(|it| it.across().length() > 0.0);
    match faces.is_empty() {
        true => Err("a mesh without triangles; points and lines are not supported".into()),
        false => Ok([low.into(), high.into()]),
    }
}

/// Turns a face's picture into the colours of its corners.
fn paint(face: &mut Face, pixels: &RgbaImage) {
    let middle = face.corners.iter().filter_map(|it| it.uv).sum::<Vec2>() / 3.0;
    for Corner { uv, color, .. } in &mut face.corners {
        // A little way in, since a corner often lies on the picture's edge.
        let place = uv.unwrap_or_default().lerp(middle, 0.01).rem_euclid(Vec2::ONE);
        let texel = |share: f32, side: u32| ((share * side as f32) as u32).min(side - 1);
        let pixel = pixels[(texel(place.x, pixels.width()), texel(place.y, pixels.height()))];
        let [red, green, blue, alpha] = pixel.0.map(|it| f64::from(it) / 255.0);
        *color *= Vec4::from(
            [to_linear(red), to_linear(green), to_linear(blue), alpha].map(|it| it as f32),
        );
    }
    face.picture = None;
}

fn without_alpha(pixels: RgbaImage) -> Result<Vec<u8>> {
    let mut file = Cursor::new(Vec::new());
    let written =
        image::DynamicImage::from(pixels).into_rgb8().write_to(&mut file, ImageFormat::Png);
    written.map_err(|error| in_picture(error.to_string().into())).map(|()| file.into_inner())
}

fn vertex(Corner { position, normal, uv, color }: Corner, face: &Face) -> Vertex {
    let (position, flat) = (position.as_vec3(), face.across().normalize_or_zero().as_vec3());
    // With none of its own it is mapped as a box is, so that masks and dissolves work on it.
    let projected = || {
        let [across, up] =
            [[2, 1], [0, 2], [0, 1]][flat.abs().max_position()].map(|it| position[it]);
        Vec2::new(0.5 + across, 0.5 - up)
    };
    let normal = normal.and_then(Vec3::try_normalize).unwrap_or(flat);
    let mut vertex = Vertex::new(position, normal, uv.unwrap_or_else(projected).into());
    vertex.normal[3] *= i16::from(face.picture.is_some());
    let [red, green, blue, alpha] = color.clamp(Vec4::ZERO, Vec4::ONE).to_array().map(f64::from);
    let alpha = if face.is_opaque { 1.0 } else { alpha };
    vertex.color =
        [to_srgb(red), to_srgb(green), to_srgb(blue), alpha].map(|it| (it * 255.0).round() as u8);
    vertex
}
