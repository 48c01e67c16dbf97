//! How a layer is drawn. None of it feeds back into the simulation, so it may use floats.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::{Binding, content_name, is_default};

/// A layer's appearance. A curve with no keys is not in use.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Look {
    /// Full width over the life, in world units.
    pub size: Vec<RangeKey>,
    /// Full height, where it is not the width. It shares the width's draws.
    #[serde(default, skip_serializing_if = "is_default")]
    pub height: Vec<RangeKey>,
    /// A mesh's size along its z, likewise.
    #[serde(default, skip_serializing_if = "is_default")]
    pub depth: Vec<RangeKey>,
    /// Colour over the life.
    pub color: Vec<ColorKey>,
    /// The far end of the colour's range.
    #[serde(default, skip_serializing_if = "is_default")]
    pub other_color: Vec<ColorKey>,
    /// How far each channel may be from the colour, at birth and at death. It takes the place of
    /// `other_color`.
    #[serde(default, skip_serializing_if = "is_default")]
    pub color_variance: Vec<ColorKey>,
    /// Each particle's colour is multiplied by one of these.
    #[serde(default, skip_serializing_if = "is_default")]
    pub palette: Vec<[f32; 4]>,
    /// What its alpha is multiplied by.
    #[serde(default, skip_serializing_if = "is_default")]
    pub alpha: Vec<RangeKey>,
    /// What its light is multiplied by.
    #[serde(default, skip_serializing_if = "is_default")]
    pub brightness: Vec<RangeKey>,
    /// The range of the first angle, in degrees.
    pub rotation: [f32; 2],
    /// Degrees that are added to the angle over the life.
    #[serde(default, skip_serializing_if = "is_default")]
    pub turning: Vec<RangeKey>,
    /// The range of the spin, in degrees a second.
    pub spin: [f32; 2],
    /// The range of the spin's growth, in degrees a second squared. It shares the spin's draw.
    pub spin_acceleration: [f32; 2],
    /// For a mesh, about x and about y: the range of the first angle, and that of the spin.
    #[serde(default, skip_serializing_if = "is_default")]
    pub tilt: [[f32; 4]; 2],
    /// The point of it that is at the particle, in its own sizes from its middle. For a beam it is where
    /// that starts, in units from the emitter.
    #[serde(default, skip_serializing_if = "is_default")]
    pub pivot: [f32; 3],
    /// Whether it is flipped while its emitter is seen from behind.
    #[serde(default, skip_serializing_if = "is_default")]
    pub is_mirrored: bool,
    /// How a ribbon lies, unless it faces the camera.
    #[serde(default, skip_serializing_if = "is_default")]
    pub band: Option<Band>,
    /// What is drawn in place of a quad.
    #[serde(default, skip_serializing_if = "is_default")]
    pub mesh: Option<Mesh>,
    /// How many that has.
    #[serde(default, skip_serializing_if = "is_default")]
    pub triangles: u32,
    /// Whether the scene's light shades it.
    #[serde(default, skip_serializing_if = "is_default")]
    pub is_lit: bool,
    /// How sharply a mesh fades where it faces the camera, as a power. At 0 it does not.
    #[serde(default, skip_serializing_if = "is_default")]
    pub rim: f32,
    /// The distance over which it fades into what is behind it, and away from the camera.
    #[serde(default, skip_serializing_if = "is_default")]
    pub soft: f32,
    /// Seconds of its motion that it is drawn out along. Above 0 it does not spin.
    pub stretch: f32,
    /// How the quad stands.
    #[serde(default, skip_serializing_if = "is_default")]
    pub facing: Facing,
    /// What the quad shows.
    pub texture: Texture,
    /// How that is laid on it, unless it fills it once.
    #[serde(default, skip_serializing_if = "is_default")]
    pub mapping: Option<Mapping>,
    /// A texture whose brightness multiplies it.
    #[serde(default, skip_serializing_if = "is_default")]
    pub mask: Option<Overlay>,
    /// What eats it away.
    #[serde(default, skip_serializing_if = "is_default")]
    pub dissolve: Option<Dissolve>,
    /// The colour for each brightness of the texture.
    #[serde(default, skip_serializing_if = "is_default")]
    pub ramp: Vec<ColorKey>,
    /// The texture's frames.
    #[serde(default, skip_serializing_if = "is_default")]
    pub flipbook: Option<Flipbook>,
    /// How it combines with what is behind it.
    pub blend: Blend,
    /// Whether the farthest are drawn first.
    #[serde(default, skip_serializing_if = "is_default")]
    pub is_sorted: bool,
    /// Whether it blends as sRGB values in 8 bits, and not as linear light.
    #[serde(default, skip_serializing_if = "is_default")]
    pub is_srgb: bool,
    /// For `size`, `height`, `alpha`, `brightness` and `turning`: whether its two draws are added.
    #[serde(default, skip_serializing_if = "is_default")]
    pub summed: [bool; 5],
    /// The numbers that follow [values](crate::Values). Until those are [applied](Look::bound), the
    /// fields only tell whether such a number is zero.
    #[serde(default, skip_serializing_if = "<[_]>::is_empty")]
    pub bindings: Arc<[Binding]>,
}

impl Look {
    /// The most keys that a curve has, once its easings have been cut into straight pieces.
    pub const MAX_KEYS: usize = 256;

    /// The mask and the dissolve's noise.
    pub fn overlays(&self) -> [Option<&Overlay>; 2] {
        [self.mask.as_ref(), self.dissolve.as_ref().map(|it| &it.noise)]
    }

    /// Whether its pixels need more than a texture and a colour.
    pub fn has_surface(&self) -> bool {
        self.mapping.is_some()
            || self.overlays() != [None; 2]
            || !self.ramp.is_empty()
            || self.soft > 0.0
            || self.flipbook.is_some_and(|it| it.is_blended)
    }

    /// Whether it uses a rare feature, such as a mesh or a pivot. Other layers skip the code for those.
    pub fn is_extended(&self) -> bool {
        let is_placed = self.pivot != [0.0; 3] || self.is_mirrored || self.band.is_some();
        is_placed || self.is_lit || self.mesh.is_some() || self.has_surface()
    }

    pub(crate) fn key_counts(&self) -> impl Iterator<Item = usize> {
        let ranges =
            [&self.size, &self.height, &self.depth, &self.alpha, &self.brightness, &self.turning];
        let colors = [&self.color, &self.other_color, &self.color_variance, &self.ramp];
        let rest = [self.palette.len(), self.dissolve.as_ref().map_or(0, |it| it.amount.len())];
        ranges.map(Vec::len).into_iter().chain(colors.map(Vec::len)).chain(rest)
    }

    pub(crate) fn is_drawable(&self) -> bool {
        let is_senseless =
            self.size.is_empty() || self.color.is_empty() || self.is_srgb && self.is_sorted;
        !is_senseless && self.key_counts().all(|count| count <= Self::MAX_KEYS)
    }
}

/// A fraction of the life, and the number there: a draw between a draw from the first two numbers
/// and a draw from the last two, or else [their sum](Look::summed).
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct RangeKey(pub f32, pub [f32; 4]);

/// A fraction of the life, and the colour there: sRGB and straight alpha, from 0 to 1.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct ColorKey(pub f32, pub [f32; 4]);

/// How a particle's quad stands.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Facing {
    /// Toward the camera, with its right side along its motion.
    Velocity,
    /// It spins about an axis of its own.
    Tumble,
    /// Across a direction of length 1.
    Fixed { normal: [f32; 3] },
    /// Across the normal of the shape that bore it.
    Normal,
    /// Across the normal of the contact that bore it.
    Contact,
    /// It is one piece of a band through the particles in order of birth.
    Ribbon,
    /// Toward the camera. It also stands in for a facing from a newer server.
    #[default]
    #[serde(other)]
    Camera,
}

/// A stored file's name, made from its content.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct AssetHash(pub String);

impl AssetHash {
    /// The name of a file with these bytes.
    pub fn of(bytes: &[u8]) -> AssetHash {
        AssetHash(content_name(bytes, 16))
    }
}

/// What a quad shows.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Texture {
    /// A four-pointed sparkle.
    Star,
    /// A disc with a sharp edge.
    Disc,
    /// A thin, soft circle.
    Ring,
    /// The whole quad.
    Square,
    /// A ragged cloud.
    Puff,
    /// Clouds that repeat without a seam.
    Noise,
    /// A picture that viewers fetch.
    Stored(AssetHash),
    /// A soft disc. It also stands in for a built-in texture from a newer server.
    #[serde(other)]
    Dot,
}

impl Texture {
    /// Each by its name, in the order of the viewer's texture array.
    pub const BUILT_IN: [(&str, Texture); 7] = [
        ("dot", Texture::Dot),
        ("star", Texture::Star),
        ("disc", Texture::Disc),
        ("ring", Texture::Ring),
        ("square", Texture::Square),
        ("puff", Texture::Puff),
        ("noise", Texture::Noise),
    ];

    /// Its place among those. A stored texture is a dot until it has arrived.
    pub fn layer(&self) -> u32 {
        Texture::BUILT_IN.iter().position(|it| it.1 == *self).unwrap_or(0) as u32
    }

    /// That of a stored one.
    pub fn hash(&self) -> Option<&AssetHash> {
        if let Texture::Stored(hash) = self { Some(hash) } else { None }
    }
}

/// How often a texture repeats across and down, and how many repeats a second it moves each way. One
/// that repeats 0 times across shows its middle.
pub type Mapping = [f32; 4];

/// A second texture, of which only the brightness counts.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Overlay {
    /// Which one.
    pub texture: Texture,
    /// How it is laid on the particle.
    pub mapping: Mapping,
}

/// Takes away the parts of a particle where a noise is darker than an amount.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Dissolve {
    /// Each particle has its own part of one that repeats without a seam.
    pub noise: Overlay,
    /// From 0 to 1, over the life.
    pub amount: Vec<RangeKey>,
    /// The share of the noise's range that glows before it goes.
    pub edge: f32,
    /// sRGB and straight alpha.
    pub edge_color: [f32; 4],
    /// What that light is multiplied by.
    pub edge_brightness: f32,
    /// The share of the noise's range over which it fades.
    pub softness: f32,
}

/// How a ribbon lies, in its emitter's axes.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Band {
    /// Across a direction of length 1.
    Plane([f32; 3]),
    /// From one offset to another. Its size is the share of that way which it covers, from the second.
    Span([[f32; 3]; 2]),
}

/// A shape of triangles, whose largest extent is 1.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[expect(missing_docs, reason = "the built-in ones are what they are called")]
pub enum Mesh {
    Sphere,
    Rock,
    Shard,
    Ring,
    Cylinder,
    Cone,
    /// One that viewers fetch.
    Stored(AssetHash),
    /// It also stands in for a built-in mesh from a newer server.
    #[serde(other)]
    Cube,
}

impl Mesh {
    /// Each by its name.
    pub const BUILT_IN: [(&str, Mesh); 7] = [
        ("cube", Mesh::Cube),
        ("sphere", Mesh::Sphere),
        ("rock", Mesh::Rock),
        ("shard", Mesh::Shard),
        ("ring", Mesh::Ring),
        ("cylinder", Mesh::Cylinder),
        ("cone", Mesh::Cone),
    ];
}

/// A texture that is a grid of frames, read from the top left row by row.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Flipbook {
    /// Frames across.
    pub columns: u16,
    /// Frames down.
    pub rows: u16,
    /// How many are in use.
    pub frames: u16,
    /// Frames a second, in a loop. Without it they play once over the life.
    pub fps: Option<f32>,
    /// Whether each particle starts at a frame of its own.
    pub random_start: bool,
    /// Whether each frame fades into the next.
    #[serde(default, skip_serializing_if = "is_default")]
    pub is_blended: bool,
    /// How many frames it passes over at each step. With those of several pictures in turn, and a random
    /// start, each particle plays one picture.
    #[serde(default, skip_serializing_if = "is_default")]
    pub skip: u8,
}

/// How a particle combines with what is behind it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Blend {
    /// Adds light.
    Add,
    /// Adds its colour whatever its alpha, and covers by its alpha.
    Premultiplied,
    /// Adds its colour whatever its alpha, and covers nothing.
    AddColor,
    /// Filters the light behind it.
    Multiply,
    /// Brings the light behind it toward white.
    Screen,
    /// Covers by its alpha. It also stands in for a mode from a newer server.
    #[serde(other)]
    Alpha,
}
