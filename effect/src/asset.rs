//! Reads a file that effects can name into what the compiler needs of it.

use serde::{Deserialize, Serialize};
use sparkcast_protocol::{AssetHash, AssetKind};

use crate::Image;
use crate::image::Silhouette;
use crate::mesh::{self, Model};
use crate::text::{Font, Lettering};

/// What the compiler needs of a stored file. It is stored without a tag, as pictures were when there
/// were no other kinds.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Asset {
    /// A picture.
    Texture(Image),
    /// A mesh.
    Mesh(Model),
    /// One text in one font. It stands in for that font in a program's origin, and in a log.
    Text(Lettering),
    /// A whole font, which is never written out.
    #[serde(skip)]
    Font(Font),
}

/// How large an asset may turn out to be.
#[derive(Clone, Copy, Debug)]
pub struct AssetLimits {
    /// Of a picture, also one in a mesh.
    pub pixels: u64,
    /// Of a mesh.
    pub triangles: u64,
}

impl AssetLimits {
    /// The most that a server can be set to allow.
    pub const WIDEST: AssetLimits = AssetLimits { pixels: 8192 * 8192, triangles: 250_000 };

    /// Gives the number of a picture's pixels, before any is decoded.
    pub(crate) fn check_picture(self, file: &[u8]) -> Result<u64, AssetError> {
        let [width, height] = Image::dimensions(file)?;
        let pixels = u64::from(width) * u64::from(height);
        (pixels <= self.pixels).then_some(pixels).ok_or(AssetError::Pixels(width, height))
    }

    pub(crate) fn check_triangles(self, count: u64) -> Result<(), AssetError> {
        (count <= self.triangles).then_some(()).ok_or(AssetError::Triangles(self.triangles))
    }
}

/// Why a file cannot be used. Each message follows "the file is".
#[derive(Debug, thiserror::Error)]
pub enum AssetError {
    /// It is damaged, or has something that is not supported.
    #[error("{0}")]
    Unreadable(String),
    /// With the picture's width and height.
    #[error("too large: the picture is {0}x{1}")]
    Pixels(u32, u32),
    /// With the limit.
    #[error("too large: the mesh has over {0} triangles")]
    Triangles(u64),
}

impl<Text: Into<String>> From<Text> for AssetError {
    fn from(cause: Text) -> AssetError {
        AssetError::Unreadable(cause.into())
    }
}

impl Asset {
    /// Also gives the file that viewers draw it from: a picture as it is, or a baked mesh.
    pub fn read(
        kind: AssetKind,
        file: &[u8],
        limits: AssetLimits,
    ) -> Result<(Asset, Option<Vec<u8>>), AssetError> {
        Ok(match kind {
            AssetKind::Texture => {
                limits.check_picture(file)?;
                (Asset::Texture(Image::read(file)?), Some(file.to_vec()))
            }
            AssetKind::Mesh => {
                let (model, baked) = Model::of(&mesh::read(file, limits)?);
                (Asset::Mesh(model), Some(baked))
            }
            AssetKind::Font => (Asset::Font(Font::read(file)?), None),
        })
    }

    /// The media type of a file that was accepted as this kind, or of a baked mesh.
    pub fn media_type(kind: AssetKind, file: &[u8]) -> &'static str {
        match kind {
            AssetKind::Texture => {
                image::guess_format(file).map_or("image/*", |it| it.to_mime_type())
            }
            AssetKind::Mesh => mesh::media_type(file),
            AssetKind::Font if file.starts_with(b"OTTO") => "font/otf",
            AssetKind::Font => "font/ttf",
        }
    }

    /// How viewers ask for it, if they draw it.
    pub fn drawn_as(&self) -> Option<(AssetKind, &AssetHash)> {
        match self {
            Asset::Texture(image) => Some((AssetKind::Texture, &image.hash)),
            Asset::Mesh(model) => Some((AssetKind::Mesh, &model.hash)),
            Asset::Text(_) | Asset::Font(_) => None,
        }
    }

    /// The memory that it takes in a viewer, in pixels.
    pub(crate) fn pixels(&self) -> u64 {
        match self {
            Asset::Texture(image) => u64::from(image.width) * u64::from(image.height),
            Asset::Mesh(model) => model.pixels,
            Asset::Text(_) | Asset::Font(_) => 0,
        }
    }

    /// A copy to draw with. It lacks the outline or the surface that particles are born on.
    pub(crate) fn without_shape(&self) -> Asset {
        match self {
            Asset::Texture(it) => Asset::Texture(Image {
                silhouette: Silhouette::default(),
                hash: it.hash.clone(),
                ..*it
            }),
            Asset::Mesh(it) => {
                Asset::Mesh(Model { patches: Vec::new(), hash: it.hash.clone(), ..*it })
            }
            other => other.clone(),
        }
    }
}
