//! The textures and meshes that a scene is drawn with, decoded.

use std::collections::{HashMap, HashSet};
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, LazyLock};

use image::{Rgba, RgbaImage};
use sparkcast_client::http::Failure;
use sparkcast_effect::{Baked, Geometry, Image, Vertex};
use sparkcast_protocol::{AssetHash, Mesh, Texture, to_linear, to_srgb};
use sparkcast_sim::draw::textures::{SIDE, coverage};

/// Up to this many bytes, they are kept after their last use: a short effect comes again.
const KEPT_BYTES: usize = 256 << 20;

static TEXTURES: LazyLock<[Arc<Bitmap>; Texture::BUILT_IN.len()]> = LazyLock::new(|| {
    Texture::BUILT_IN.map(|(_, texture)| {
        let mut pixels = RgbaImage::new(SIDE, SIDE);
        for (pixel, share) in pixels.pixels_mut().zip(coverage(texture.layer())) {
            *pixel = Rgba([255, 255, 255, (share * 255.0).round() as u8]);
        }
        Bitmap::new(pixels)
    })
});

static MESHES: LazyLock<HashMap<Mesh, Vec<Arc<MeshPart>>>> = LazyLock::new(|| {
    let parts = |mesh: Mesh| {
        let geometry = Geometry::built_in(&mesh)?.clone();
        let baked = Baked { is_closed: geometry.is_closed(), has_holes: false, geometry };
        Some((mesh, MeshPart::all_of(baked, None)))
    };
    Mesh::BUILT_IN.into_iter().filter_map(|it| parts(it.1)).collect()
});

/// An id that no other bitmap or mesh part of the process has. It is never 0.
fn new_id() -> u32 {
    static LAST: AtomicU32 = AtomicU32::new(0);
    LAST.fetch_add(1, Ordering::Relaxed) + 1
}

/// A texture, as sRGB and alpha.
#[derive(Debug)]
pub struct Bitmap {
    pub id: u32,
    pub pixels: RgbaImage,
}

impl PartialEq for Bitmap {
    fn eq(&self, other: &Bitmap) -> bool {
        self.id == other.id
    }
}

impl Bitmap {
    pub fn new(pixels: RgbaImage) -> Arc<Bitmap> {
        Arc::new(Bitmap { id: new_id(), pixels })
    }

    /// Whether it is one of the built-in ones, which are white.
    pub fn is_built_in(&self) -> bool {
        TEXTURES.iter().any(|it| it.id == self.id)
    }

    /// Its pixels with their colours multiplied by their alpha, as they are or in linear light. Filtering then
    /// takes no colour from those that are clear.
    pub fn premultiplied(&self, is_linear: bool) -> RgbaImage {
        static IN_LIGHT: LazyLock<Vec<u8>> = LazyLock::new(|| {
            let product = |pair: u16| {
                let [alpha, channel] = pair.to_be_bytes().map(|it| f64::from(it) / 255.0);
                (to_srgb(to_linear(channel) * alpha) * 255.0).round() as u8
            };
            (0..=u16::MAX).map(product).collect()
        });
        let mut pixels = self.pixels.clone();
        for Rgba([color @ .., alpha]) in pixels.pixels_mut() {
            *color = color.map(|it| match is_linear {
                true => IN_LIGHT[usize::from(u16::from_be_bytes([*alpha, it]))],
                false => ((u16::from(it) * u16::from(*alpha) + 127) / 255) as u8,
            });
        }
        pixels
    }
}

/// Those of a mesh's triangles that show its own picture, or those that do not.
#[derive(Debug)]
pub struct MeshPart {
    pub id: u32,
    pub vertices: Vec<Vertex>,
    /// Anticlockwise as seen from outside.
    pub triangles: Vec<[u32; 3]>,
    pub picture: Option<Arc<Bitmap>>,
    /// These two are of the whole mesh, as in [`Baked`].
    pub is_closed: bool,
    pub has_holes: bool,
}

impl PartialEq for MeshPart {
    fn eq(&self, other: &MeshPart) -> bool {
        self.id == other.id
    }
}

impl MeshPart {
    fn all_of(mesh: Baked, picture: Option<Arc<Bitmap>>) -> Vec<Arc<MeshPart>> {
        let Baked { geometry: Geometry { vertices, indices, .. }, is_closed, has_holes } = mesh;
        let is_pictured =
            |it: &&[u32; 3]| picture.is_some() && vertices[it[0] as usize].normal[3] != 0;
        let (pictured, bare): (Vec<_>, Vec<_>) =
            indices.as_chunks().0.iter().partition(is_pictured);
        let part = |(triangles, picture)| {
            let vertices = vertices.clone();
            Arc::new(MeshPart { id: new_id(), vertices, triangles, picture, is_closed, has_holes })
        };
        [(pictured, picture), (bare, None)]
            .into_iter()
            .filter(|it| !it.0.is_empty())
            .map(part)
            .collect()
    }
}

pub(crate) enum Asset {
    Texture(Arc<Bitmap>),
    Mesh(Vec<Arc<MeshPart>>),
}

impl Asset {
    /// Reads a picture's file or a baked mesh.
    pub fn decode(file: &[u8]) -> Result<Asset, Failure> {
        let bitmap = |file: &[u8]| Image::decode(file).map(Bitmap::new);
        if !Geometry::is_baked(file) {
            return Ok(Asset::Texture(bitmap(file)?));
        }
        let mesh = Baked::read(file)?;
        let picture = mesh.geometry.picture.as_deref().map(bitmap).transpose()?;
        Ok(Asset::Mesh(MeshPart::all_of(mesh, picture)))
    }

    fn bytes(&self) -> usize {
        let of_part = |it: &Arc<MeshPart>| {
            let picture = it.picture.as_ref().map_or(0, |it| it.pixels.len());
            picture + size_of_val(&it.vertices[..]) + size_of_val(&it.triangles[..])
        };
        match self {
            Asset::Texture(bitmap) => bitmap.pixels.len(),
            Asset::Mesh(parts) => parts.iter().map(of_part).sum(),
        }
    }
}

#[derive(Default)]
pub(crate) struct Assets(pub HashMap<AssetHash, Asset>);

impl Assets {
    /// Drops those that are not in use, if there are too many.
    pub fn evict<'a>(&mut self, used: impl Iterator<Item = &'a AssetHash>) {
        if self.0.values().map(Asset::bytes).sum::<usize>() > KEPT_BYTES {
            let used = HashSet::<_>::from_iter(used);
            self.0.retain(|hash, _| used.contains(hash));
        }
    }

    /// A built-in one stands in for a stored one until that has arrived.
    pub fn texture(&self, texture: &Texture, stand_in: Texture) -> Arc<Bitmap> {
        match texture.hash().map(|hash| self.0.get(hash)) {
            Some(Some(Asset::Texture(bitmap))) => bitmap.clone(),
            Some(_) => TEXTURES[stand_in.layer() as usize].clone(),
            None => TEXTURES[texture.layer() as usize].clone(),
        }
    }

    /// A stored one has none until it has arrived.
    pub fn parts(&self, mesh: &Mesh) -> &[Arc<MeshPart>] {
        match mesh {
            Mesh::Stored(hash) => match self.0.get(hash) {
                Some(Asset::Mesh(parts)) => parts,
                _ => &[],
            },
            built_in => &MESHES[built_in],
        }
    }
}
