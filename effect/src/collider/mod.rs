//! Bakes the meshes and the pictures that a scene's solids are made of.

mod grid;

use serde::{Deserialize, Serialize};
use sparkcast_protocol::{AssetHash, AssetKind, Collider, Mesh, Row};

use crate::json::{Node, Result};
use crate::{Asset, Assets, Baked, Geometry, Image};

/// What a scene has to know of a solid's mesh or picture.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Mould {
    /// Which of the two.
    pub kind: AssetKind,
    /// That of the file which viewers would draw it from. A built-in mesh has its name.
    pub hash: AssetHash,
    /// A mesh's lowest and highest corners, in its file's units.
    pub corners: [[f64; 3]; 2],
    /// The most that its collider takes.
    pub bytes: u64,
}

impl Assets {
    /// The mesh or the picture that a solid names.
    pub fn mould(&self, kind: AssetKind, node: &Node) -> Result<Mould> {
        if kind == AssetKind::Texture {
            let Image { hash, width, height, .. } = self.image(node)?;
            let bytes = 2 * u64::from(*width) * u64::from(*height);
            return match width.min(height) {
                2.. => Ok(Mould { kind, hash: hash.clone(), corners: Default::default(), bytes }),
                _ => Err(node.error("a heightmap needs at least 2 by 2 pixels")),
            };
        }
        let (hash, corners, triangles) = match self.get(kind, node.text()?) {
            Some(Asset::Mesh(model)) => (model.hash.clone(), model.corners, model.triangles),
            _ => {
                let (_, geometry) = self.built_in_mesh(node)?;
                (AssetHash(node.text()?.to_owned()), geometry.corners(), geometry.triangles())
            }
        };
        Ok(Mould {
            kind,
            hash,
            corners,
            bytes: (grid::most_rows(triangles as usize) * size_of::<Row>()) as u64,
        })
    }
}

/// The collider of a built-in mesh, if that is what a mould's hash names.
pub fn built_in_collider(source: &AssetHash) -> Option<Collider> {
    let (_, mesh) = Mesh::BUILT_IN.into_iter().find(|it| it.0 == source.0)?;
    Some(Collider { source: source.clone(), rows: grid::rows(Geometry::built_in(&mesh)?).into() })
}

/// The collider of a picture's file, or of a mesh as it is baked for drawing. A large one takes a second.
pub fn bake_collider(file: &[u8]) -> std::result::Result<Collider, String> {
    let rows = match Geometry::is_baked(file) {
        true => grid::rows(&Baked::read(file)?.geometry),
        false => heights(file)?,
    };
    Ok(Collider { source: AssetHash::of(file), rows: rows.into() })
}

fn heights(file: &[u8]) -> std::result::Result<Vec<Row>, String> {
    let picture = Image::decode_deep(file)?.into_luma16();
    let row = |heights: &[u16]| {
        let height = |index| i32::from(heights.get(index).copied().unwrap_or(0u16));
        [0, 2, 4, 6].map(|first: usize| height(first) | height(first + 1) << 16)
    };
    let head = [picture.width() as i32, picture.height() as i32, 0, 0];
    Ok([head].into_iter().chain(picture.as_raw().chunks(8).map(row)).collect())
}
