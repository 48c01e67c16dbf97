//! How a layer is drawn. None of it feeds back into the simulation, so it may use floats.

use serde::{Deserialize, Serialize};

/// A layer's appearance.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Look {
    /// Full width over the life, in world units.
    pub size: Vec<SizeKey>,
    /// Colour over the life.
    pub color: Vec<ColorKey>,
    /// The range of the first angle, in degrees.
    pub rotation: [f32; 2],
    /// The range of the spin, in degrees a second.
    pub spin: [f32; 2],
    /// The range of the spin's growth, in degrees a second squared. It shares the spin's draw.
    pub spin_acceleration: [f32; 2],
    /// Seconds of its motion that it is drawn out along. Above 0 it does not spin.
    #[serde(default)]
    pub stretch: f32,
    /// What the quad shows.
    pub texture: Texture,
    /// How it combines with what is behind it.
    pub blend: Blend,
}

impl Look {
    /// The most keys that a curve has.
    pub const MAX_KEYS: usize = 16;
}

/// A fraction of the life, and the size there: a draw between a draw from the first two numbers
/// and a draw from the last two.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct SizeKey(pub f32, pub [f32; 4]);

/// A fraction of the life, and the colour there: sRGB and straight alpha, from 0 to 1.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct ColorKey(pub f32, pub [f32; 4]);

/// A built-in texture. The number is its layer in the viewer's texture array.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Texture {
    /// A four-pointed sparkle.
    Star = 1,
    /// A soft disc. It also stands in for a texture from a newer server.
    #[serde(other)]
    Dot = 0,
}

/// How a particle combines with what is behind it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Blend {
    /// Adds light.
    Add,
    /// Covers by its alpha. It also stands in for a mode from a newer server.
    #[serde(other)]
    Alpha,
}
