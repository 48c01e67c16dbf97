//! A mesh as it is sent to viewers, who need no parser for it.
//!
//! A [`Header`] is followed by the vertices, the indices and the picture's file, all little-endian.

use bytemuck::{Pod, Zeroable, bytes_of, cast_slice, pod_collect_to_vec, pod_read_unaligned};

use super::{Geometry, Vertex};

const SIGNATURE: [u8; 4] = *b"SPCM";
const CLOSED: u32 = 1;
const SEE_THROUGH: u32 = 2;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Header {
    signature: [u8; 4],
    flags: u32,
    vertices: u32,
    indices: u32,
    picture_bytes: u32,
}

impl Geometry {
    /// The media type of a baked mesh.
    pub const MEDIA_TYPE: &str = "application/vnd.sparkcast.mesh";

    /// Whether a file is meant to be a baked mesh.
    pub fn is_baked(file: &[u8]) -> bool {
        file.starts_with(&SIGNATURE)
    }

    /// The bytes that viewers are sent.
    pub fn baked(&self) -> Vec<u8> {
        let picture = self.picture.as_deref().unwrap_or_default();
        let header = Header {
            signature: SIGNATURE,
            flags: u32::from(self.is_closed()) * CLOSED + u32::from(self.has_holes()) * SEE_THROUGH,
            vertices: self.vertices.len() as u32,
            indices: self.indices.len() as u32,
            picture_bytes: picture.len() as u32,
        };
        [bytes_of(&header), cast_slice(&self.vertices), cast_slice(&self.indices), picture].concat()
    }

    /// Whether its own colours or its picture can let light through.
    pub fn has_holes(&self) -> bool {
        let picture = self.picture.as_ref().and_then(|file| crate::Image::decode(file).ok());
        self.vertices.iter().any(|it| it.color[3] < 255)
            || picture.is_some_and(|it| it.pixels().any(|pixel| pixel[3] < 255))
    }
}

/// A baked mesh that has been read again, with what is slow to find out about it.
#[derive(Clone, Debug)]
pub struct Baked {
    /// Its triangles.
    pub geometry: Geometry,
    /// See [`Geometry::is_closed`].
    pub is_closed: bool,
    /// See [`Geometry::has_holes`].
    pub has_holes: bool,
}

impl Baked {
    /// Reads what [`Geometry::baked`] wrote.
    pub fn read(file: &[u8]) -> Result<Baked, String> {
        let read = || {
            let (header, rest) = file.split_at_checked(size_of::<Header>())?;
            let header: Header = pod_read_unaligned(header);
            let bytes = |count: u32, each: usize| (count as usize).checked_mul(each);
            let (vertices, rest) =
                rest.split_at_checked(bytes(header.vertices, size_of::<Vertex>())?)?;
            let (indices, picture) = rest.split_at_checked(bytes(header.indices, 4)?)?;
            let geometry = Geometry {
                vertices: pod_collect_to_vec(vertices),
                indices: pod_collect_to_vec(indices),
                picture: (!picture.is_empty()).then(|| picture.to_vec()),
            };
            let is_whole = header.signature == SIGNATURE
                && picture.len() == header.picture_bytes as usize
                && header.indices > 0
                && header.indices.is_multiple_of(3)
                && geometry.indices.iter().all(|&it| it < header.vertices);
            let [is_closed, has_holes] = [CLOSED, SEE_THROUGH].map(|it| header.flags & it != 0);
            is_whole.then_some(Baked { geometry, is_closed, has_holes })
        };
        read().ok_or_else(|| "not a whole baked mesh".to_owned())
    }
}
