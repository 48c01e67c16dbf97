//! Meshes as viewers draw them, and the files that they are read from.

mod baked;
mod built_in;
mod files;
mod patches;

use std::collections::HashSet;

use bytemuck::{Pod, Zeroable};
use glam::Vec3;
use serde::{Deserialize, Serialize};
use sparkcast_protocol::AssetHash;

pub use self::baked::Baked;
pub use self::files::pack_mesh;
pub(crate) use self::files::{media_type, read};
pub(crate) use self::patches::{Patch, patches};
use crate::Image;

type Corners = [[f64; 3]; 2];

/// What the compiler needs of a stored mesh.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Model {
    /// The name of its baked file's content.
    pub hash: AssetHash,
    /// How many it has.
    pub triangles: u32,
    /// Those of its picture, and one for each four bytes of the rest.
    pub(crate) pixels: u64,
    pub(crate) patches: Vec<Patch>,
    /// Its lowest and its highest, in its file's units.
    pub corners: Corners,
}

impl Model {
    /// With its baked file.
    pub(crate) fn of((geometry, corners): &(Geometry, Corners)) -> (Model, Vec<u8>) {
        let (baked, picture) = (geometry.baked(), geometry.picture.as_deref().unwrap_or_default());
        let [width, height] = Image::dimensions(picture).unwrap_or_default().map(u64::from);
        let pixels = width * height + (baked.len() - picture.len()) as u64 / 4;
        let (hash, triangles) = (AssetHash::of(&baked), geometry.triangles());
        (Model { hash, triangles, pixels, patches: patches(geometry), corners: *corners }, baked)
    }
}

/// Triangles about the origin, whose largest extent is 1.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Geometry {
    /// Their corners.
    pub vertices: Vec<Vertex>,
    /// Three for each, anticlockwise as seen from outside.
    pub indices: Vec<u32>,
    /// A PNG, JPEG or WebP file, for layers that name no texture of their own.
    pub picture: Option<Vec<u8>>,
}

/// A corner, as a vertex buffer holds it.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Vertex {
    /// From -0.5 to 0.5.
    pub position: [f32; 3],
    /// In 32,767ths. The fourth is 32,767 where the mesh's own picture applies, and else 0.
    pub normal: [i16; 4],
    /// From a texture's top left corner.
    pub uv: [f32; 2],
    /// sRGB and straight alpha.
    pub color: [u8; 4],
}

impl Vertex {
    fn new(position: Vec3, normal: Vec3, uv: [f32; 2]) -> Vertex {
        let normal = (normal.normalize_or(Vec3::Y).extend(1.0) * 32_767.0).round();
        let normal = normal.to_array().map(|it| it as i16);
        Vertex { position: position.into(), normal, uv, color: [255; 4] }
    }
}

impl Geometry {
    /// How many it has.
    pub fn triangles(&self) -> u32 {
        self.indices.len() as u32 / 3
    }

    /// Whether it has an inside that cannot be seen, so that the backs of its faces need not be drawn.
    pub fn is_closed(&self) -> bool {
        // Corners at a seam are apart by their rounding.
        let place = |index: u32| {
            self.vertices[index as usize].position.map(|it| (it * 65_536.0).round() as i32)
        };
        let triangles = self.indices.as_chunks().0.iter().map(|it: &[u32; 3]| it.map(place));
        let edges =
            HashSet::<_>::from_iter(triangles.flat_map(|[a, b, c]| [(a, b), (b, c), (c, a)]));
        edges.iter().all(|&(from, to)| edges.contains(&(to, from)))
    }

    /// The lowest and the highest of its box.
    pub(crate) fn corners(&self) -> Corners {
        let points = self.vertices.iter().map(|it| Vec3::from(it.position));
        [points.clone().fold(Vec3::MAX, Vec3::min), points.fold(Vec3::MIN, Vec3::max)]
            .map(|it| it.as_dvec3().into())
    }

    /// Moved and scaled so that its box is about the origin, with a longest side of 1.
    fn fitted(mut self) -> Geometry {
        let [low, high] = self.corners().map(|it| Vec3::from(it.map(|axis| axis as f32)));
        let (middle, extent) = (low.midpoint(high), (high - low).max_element());
        for Vertex { position, .. } in &mut self.vertices {
            *position = ((Vec3::from(*position) - middle) / extent).into();
        }
        self
    }
}
