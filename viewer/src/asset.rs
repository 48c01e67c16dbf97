//! Makes a stored texture or mesh ready for the GPU.

use sparkcast_effect::{Baked, Geometry};
use sparkcast_protocol::AssetHash;

use crate::{Bitmap, Error};

/// A stored texture or mesh, decoded.
#[derive(Clone)]
pub struct Asset {
    pub(crate) hash: AssetHash,
    pub(crate) mesh: Option<Baked>,
    /// The texture, or the mesh's own picture.
    pub(crate) bitmap: Option<Bitmap>,
}

impl Asset {
    /// Reads a picture's file or a baked mesh, as a server or a recording gives them. A large one takes
    /// longer than a frame.
    pub fn decode(file: &[u8]) -> Result<Asset, Error> {
        if !Geometry::is_baked(file) {
            return Bitmap::decode(file).map(Asset::from);
        }
        let mut mesh = Baked::read(file).map_err(Error::Mesh)?;
        let bitmap = mesh.geometry.picture.take().map(|it| Bitmap::decode(&it)).transpose()?;
        Ok(Asset { hash: AssetHash::of(file), mesh: Some(mesh), bitmap })
    }

    pub(crate) fn bytes(&self) -> usize {
        let of_mesh = |Baked { geometry, .. }: &Baked| {
            size_of_val(&geometry.vertices[..]) + size_of_val(&geometry.indices[..])
        };
        self.bitmap.as_ref().map_or(0, Bitmap::bytes) + self.mesh.as_ref().map_or(0, of_mesh)
    }
}

impl From<Bitmap> for Asset {
    fn from(bitmap: Bitmap) -> Asset {
        Asset { hash: bitmap.hash.clone(), mesh: None, bitmap: Some(bitmap) }
    }
}
