//! How a scene is shown.

use serde::{Deserialize, Serialize};

use crate::is_default;

/// The settings that all of a scene's viewers draw with.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Stage {
    /// sRGB and straight alpha.
    pub background: [u8; 4],
    /// How much glow is added around light, as a share of that light. At 0 it costs nothing.
    pub bloom: f32,
    /// What becomes of light beyond white.
    pub tone_mapping: ToneMapping,
    /// What shades the layers that are `lit`.
    #[serde(skip_serializing_if = "is_default")]
    pub light: Light,
    /// Where viewers look from. Without it each frames what is there.
    #[doc(hidden)]
    pub camera: Option<SceneCamera>,
    /// Whether y points down in the API's positions and angles, and in `camera`. It points up in
    /// all else that crosses the wire.
    pub y_down: bool,
}

impl Stage {
    /// With this [`background`](Self::background).
    pub fn with_background(self, background: [u8; 4]) -> Stage {
        Stage { background, ..self }
    }

    /// With this [`bloom`](Self::bloom).
    pub fn with_bloom(self, bloom: f32) -> Stage {
        Stage { bloom, ..self }
    }

    /// With this [`tone_mapping`](Self::tone_mapping).
    pub fn with_tone_mapping(self, tone_mapping: ToneMapping) -> Stage {
        Stage { tone_mapping, ..self }
    }

    /// With this [`light`](Self::light).
    pub fn with_light(self, light: Light) -> Stage {
        Stage { light, ..self }
    }

    /// With this [`y_down`](Self::y_down).
    pub fn with_y_down(self, y_down: bool) -> Stage {
        Stage { y_down, ..self }
    }
}

#[doc(hidden)]
impl Stage {
    pub fn with_camera(self, camera: Option<SceneCamera>) -> Stage {
        Stage { camera, ..self }
    }

    /// The most `bloom`.
    pub const MAX_BLOOM: f64 = 10.0;

    /// Turns a point of the API into one of the world, and back.
    pub fn flip(&self, [x, y, z]: [f64; 3]) -> [f64; 3] {
        [x, if self.y_down { 0.0 - y } else { y }, z]
    }
}

/// A sun, and the light that comes from all around. Colours are linear, and may be brighter than 1.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Light {
    /// The way that the sun shines, in the axes of the API. Without one it is high on the front left.
    pub direction: Option<[f32; 3]>,
    /// What a white surface that faces the sun gets from it.
    pub color: [f32; 3],
    /// What every surface gets.
    pub ambient: [f32; 3],
}

impl Default for Light {
    fn default() -> Light {
        Light { direction: None, color: [1.0; 3], ambient: [0.127_437_68; 3] }
    }
}

impl Light {
    /// The way to the sun, with y up and a length of 1.
    #[doc(hidden)]
    pub fn sunward(&self, y_down: bool) -> [f32; 3] {
        let flipped = |[x, y, z]: [f32; 3]| [-x, if y_down { y } else { -y }, -z];
        let way = self.direction.map_or([-0.45, 0.75, 0.5], flipped);
        let length = way.iter().map(|it| it * it).sum::<f32>().sqrt();
        way.map(|it| it / length.max(1e-20))
    }
}

/// The view that a scene's viewers share.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum SceneCamera {
    /// A 2D view of a frame around `center`. Without a `width` the frame is 16 to 9.
    Flat { center: [f64; 3], height: f64, width: Option<f64>, fit: Fit },
    /// A 3D view whose field is `fov` degrees from bottom to top.
    Perspective { position: [f64; 3], look_at: [f64; 3], fov: f64 },
    /// A unit is a CSS pixel, from the top left corner if y points down and else the bottom left.
    Pixels,
    /// From a newer server.
    #[serde(other)]
    Unknown,
}

/// How a flat camera's frame is fitted to a screen of another shape.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Fit {
    /// Its width fills the screen's.
    Width,
    /// All of it shows.
    Contain,
    /// It fills the screen.
    Cover,
    /// Its height fills the screen's. It also stands in for a fit from a newer server.
    #[serde(other)]
    Height,
}

impl Fit {
    /// Each by its name.
    pub const ALL: [(&str, Fit); 4] = [
        ("height", Fit::Height),
        ("width", Fit::Width),
        ("contain", Fit::Contain),
        ("cover", Fit::Cover),
    ];
}

/// How HDR light is brought to the screen. The numbers are the shader's names for them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum ToneMapping {
    /// Each channel stops at 1.
    Clip = 1,
    /// Each channel levels off smoothly, as on film, so orange burns through yellow.
    Filmic = 2,
    /// Light up to white is left alone, and beyond that fades toward white. It
    /// also stands in for a mapping from a newer server.
    #[serde(other)]
    Soft = 0,
}

#[doc(hidden)]
impl ToneMapping {
    /// Each by its name.
    pub const ALL: [(&str, ToneMapping); 3] =
        [("soft", ToneMapping::Soft), ("clip", ToneMapping::Clip), ("filmic", ToneMapping::Filmic)];
}

impl Default for Stage {
    fn default() -> Stage {
        Stage {
            background: [0, 0, 0, 255],
            bloom: 0.0,
            tone_mapping: ToneMapping::Soft,
            light: Light::default(),
            camera: None,
            y_down: false,
        }
    }
}

/// An sRGB channel as linear light, both from 0 to 1.
pub fn to_linear(channel: f64) -> f64 {
    if channel <= 0.04045 { channel / 12.92 } else { libm::pow((channel + 0.055) / 1.055, 2.4) }
}

/// The reverse.
pub fn to_srgb(light: f64) -> f64 {
    if light <= 0.003_130_8 { light * 12.92 } else { 1.055 * libm::pow(light, 1.0 / 2.4) - 0.055 }
}
