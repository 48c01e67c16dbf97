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
    /// Seconds of its motion that it is drawn out along. Above 0 it does not spin.
    pub stretch: f32,
    /// How the quad stands.
    #[serde(default, skip_serializing_if = "is_default")]
    pub facing: Facing,
    /// What the quad shows.
    pub texture: Texture,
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
    /// The numbers that follow [values](crate::Values). Only their being zero or not is of use until then.
    #[serde(default, skip_serializing_if = "<[_]>::is_empty")]
    pub bindings: Arc<[Binding]>,
}

impl Look {
    /// The most keys that a curve has, once its easings have been cut into straight pieces.
    pub const MAX_KEYS: usize = 256;

    pub(crate) fn key_counts(&self) -> [usize; 8] {
        let ranges = [&self.size, &self.height, &self.alpha, &self.brightness, &self.turning];
        let [size, height, alpha, brightness, turning] = ranges.map(Vec::len);
        let colors = [
            self.color.len(),
            self.other_color.len().max(self.color_variance.len()),
            self.palette.len(),
        ];
        [size, colors[0], colors[1], colors[2], height, alpha, brightness, turning]
    }

    pub(crate) fn is_drawable(&self) -> bool {
        let is_senseless =
            self.size.is_empty() || self.color.is_empty() || self.is_srgb && self.is_sorted;
        !is_senseless && self.key_counts().iter().all(|&count| count <= Self::MAX_KEYS)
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
    /// It is one piece of a band through the particles in order of birth.
    Ribbon,
    /// Toward the camera. It also stands in for a facing from a newer server.
    #[default]
    #[serde(other)]
    Camera,
}

/// A stored texture's name, made from its content.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct TextureHash(pub String);

impl TextureHash {
    /// The name of a file with these bytes.
    pub fn of(bytes: &[u8]) -> TextureHash {
        TextureHash(content_name(bytes, 16))
    }
}

/// What a quad shows.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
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
    /// A picture that viewers fetch.
    Stored(TextureHash),
    /// A soft disc. It also stands in for a built-in texture from a newer server.
    #[serde(other)]
    Dot,
}

impl Texture {
    /// Each by its name, in the order of the viewer's texture array.
    pub const BUILT_IN: [(&str, Texture); 6] = [
        ("dot", Texture::Dot),
        ("star", Texture::Star),
        ("disc", Texture::Disc),
        ("ring", Texture::Ring),
        ("square", Texture::Square),
        ("puff", Texture::Puff),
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
