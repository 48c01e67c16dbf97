//! What can be set on a running emitter.

use std::slice;

use serde::{Deserialize, Serialize};

use crate::{Glides, Position, is_default};

/// One value of each of an emitter's tracks.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Setup {
    /// Where it is.
    pub position: Position,
    /// Where its target is.
    pub target: Position,
    /// How it is turned.
    #[serde(skip_serializing_if = "is_default")]
    pub rotation: Rotation,
    /// What all of its effect's lengths are multiplied by.
    #[serde(skip_serializing_if = "is_default")]
    pub scale: Factor,
    /// What its windows' births are multiplied by.
    #[serde(skip_serializing_if = "is_default")]
    pub intensity: Factor,
    /// What its particles' colours are multiplied by.
    #[serde(skip_serializing_if = "is_default")]
    pub tint: Tint,
}

impl Setup {
    /// The least and the most `scale`.
    pub const SCALES: std::ops::RangeInclusive<f64> = 0.001..=1000.0;
    /// The most `intensity`.
    pub const MAX_INTENSITY: u32 = 10;

    /// Whether it is turned or scaled.
    pub fn has_pose(self) -> bool {
        (self.rotation, self.scale) != Default::default()
    }

    /// As seen with y pointing the other way.
    pub fn flipped(self) -> Setup {
        let (position, target) = (self.position.flipped(), self.target.flipped());
        Setup { position, target, rotation: self.rotation.flipped(), ..self }
    }
}

/// A turn about z, and then a quaternion's: `[x, y, z, w, angle]`. The quaternion has 30 fractional
/// bits and any length, and the angle 32 bits to a turn. Kept apart, an angle can glide through
/// many turns.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Rotation(pub [i64; 5]);

impl Rotation {
    const ONE: f64 = (1 << 30) as f64;
    const TURN: f64 = (1u64 << 32) as f64;

    /// Anticlockwise about z.
    pub fn from_degrees(degrees: f64) -> Rotation {
        Rotation([0, 0, 0, 1 << 30, (degrees / 360.0 * Self::TURN).round() as i64])
    }

    /// From `[x, y, z, w]` of length 1.
    pub fn from_quaternion(quaternion: [f64; 4]) -> Rotation {
        let [x, y, z, w] = quaternion.map(|part| (part * Self::ONE).round() as i64);
        Rotation([x, y, z, w, 0])
    }

    /// The degrees that it was made from, or else the quaternion.
    pub fn as_given(self) -> Result<f64, [f64; 4]> {
        match self.0 {
            [0, 0, 0, _, angle] => Ok((angle as f64 / Self::TURN * 360e6).round() / 1e6),
            [x, y, z, w, _] => {
                Err([x, y, z, w].map(|it| (it as f64 / Self::ONE * 1e8).round() / 1e8))
            }
        }
    }

    /// As seen with y pointing the other way.
    pub fn flipped(self) -> Rotation {
        let [x, y, z, w, angle] = self.0;
        Rotation([-x, y, -z, w, -angle])
    }

    /// The same rotation, written so that a glide to it from `other` takes the short way. Degrees
    /// keep their turns.
    pub fn near(self, other: Rotation) -> Rotation {
        let alignment: i128 = (0..4).map(|i| i128::from(self.0[i]) * i128::from(other.0[i])).sum();
        let [x, y, z, w, _] = self.0.map(|part| if alignment < 0 { -part } else { part });
        let whole_turns = (other.0[4] + (1 << 31)) >> 32 << 32;
        Rotation([x, y, z, w, if self.as_given().is_ok() { self.0[4] } else { whole_turns }])
    }
}

impl Default for Rotation {
    fn default() -> Rotation {
        Rotation::from_degrees(0.0)
    }
}

/// A multiplier with 24 fractional bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Factor(pub i64);

impl Factor {
    /// The one that changes nothing.
    pub const ONE: Factor = Factor(1 << 24);

    /// The nearest to a number.
    pub fn from_number(number: f64) -> Factor {
        Factor((number * Self::ONE.0 as f64).round() as i64)
    }

    /// As a number, to six places.
    pub fn to_number(self) -> f64 {
        (self.0 as f64 / Self::ONE.0 as f64 * 1e6).round() / 1e6
    }

    /// How many times over an emitter with this intensity runs its windows, the last in part.
    pub fn copies(self) -> u32 {
        ((self.0.clamp(1, Self::ONE.0 * i64::from(Setup::MAX_INTENSITY)) - 1) >> 24) as u32 + 1
    }
}

impl Default for Factor {
    fn default() -> Factor {
        Factor::ONE
    }
}

/// sRGB and straight alpha, each from 0 to 65,535.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Tint(pub [i64; 4]);

impl Tint {
    /// The keyword `transparent`, which glides with the colour of its neighbour. It looks like clear
    /// black, but no CSS colour is read as these numbers.
    pub const TRANSPARENT: Tint = Tint([1, 1, 1, 0]);

    /// From channels that go from 0 to 1.
    pub fn from_channels(channels: [f32; 4]) -> Tint {
        Tint(channels.map(|channel| (channel * 65_535.0).round() as i64))
    }

    /// Each channel from 0 to 1.
    pub fn to_channels(self) -> [f32; 4] {
        self.0.map(|channel| channel as f32 / 65_535.0)
    }
}

impl Default for Tint {
    fn default() -> Tint {
        Tint([65_535; 4])
    }
}

impl Glides for Rotation {
    fn numbers(&mut self) -> &mut [i64] {
        &mut self.0
    }
}

impl Glides for Factor {
    fn numbers(&mut self) -> &mut [i64] {
        slice::from_mut(&mut self.0)
    }
}

impl Glides for Tint {
    fn numbers(&mut self) -> &mut [i64] {
        &mut self.0
    }
}
