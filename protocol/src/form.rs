//! A solid's shape or a force's field, compiled. A viewer copies its rows and need not know what they mean.

use serde::{Deserialize, Serialize};

use crate::{AssetHash, AssetKind, Row};

/// A prop about its own origin. Its first row is `[kind, fractional bits of its lengths, count, radius]`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Form {
    /// What the twins read.
    pub rows: Vec<Row>,
    /// How far it reaches along each of its axes, with [`COARSE_BITS`](Self::COARSE_BITS).
    pub reach: [i32; 3],
    /// The mesh or the picture whose [collider](crate::Collider) it needs.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub source: Option<(AssetKind, AssetHash)>,
}

impl Form {
    /// Its second row is its normal.
    pub const PLANE: i32 = 0;
    /// Boxes that are rounded by the radius: one, or a polygon's edges, clockwise. Its second row has half of
    /// their depth. Each then has a row `[x, y, half of its length, half of its width]`, and one with its
    /// direction and the y of each of its ends.
    pub const BLOCKS: i32 = 1;
    /// A collider. Its other rows are its size and its lowest corner.
    pub const GROUND: i32 = 2;
    /// Its second row has an axis, and whether it weakens. Its third has what it adds to a velocity in a tick,
    /// and that number's fractional bits.
    pub const ATTRACTOR: i32 = 3;
    /// Likewise.
    pub const VORTEX: i32 = 4;

    /// The fractional bits of the boxes that props are found by.
    pub const COARSE_BITS: u32 = 8;
    /// A reach or a depth that has no end.
    pub const ENDLESS: i32 = i32::MAX;
    /// The most in a polygon.
    pub const MAX_EDGES: usize = 256;

    /// Whether it is a force's.
    pub fn is_force(&self) -> bool {
        self.rows.first().is_some_and(|it| it[0] >= Form::ATTRACTOR)
    }
}
