//! Compiled modules: a kind that chooses the code, and rows of numbers for it to read.

use serde::{Deserialize, Serialize};

use crate::{Trait, UpdateKind};

/// Four integers, the unit in which shaders read data.
pub type Row = [i32; 4];

/// One step of a layer's `init` or `update` list.
///
/// Most kinds have two rows, the low and the high ends of four numbers that each particle draws
/// once. The twins in `sparkcast-sim` say what each kind's numbers mean.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Module<Kind> {
    /// Which code runs.
    pub kind: Kind,
    /// Its numbers, in the layer's scales. No kind reads more than four rows.
    pub rows: Vec<Row>,
    /// More of them, for the kinds that have a list: points, segments or waves.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub table: Vec<Row>,
    /// The pairs of rows that are [values](crate::Values): each pair's first row and first value.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub bound: Vec<(usize, usize)>,
}

impl<Kind> Module<Kind> {
    /// One that reads no values.
    pub fn new(kind: Kind, rows: Vec<Row>, table: Vec<Row>) -> Module<Kind> {
        Module { kind, rows, table, bound: Vec::new() }
    }

    /// A row, or zeros past the last one.
    pub fn row(&self, index: usize) -> Row {
        self.rows.get(index).copied().unwrap_or_default()
    }

    /// A row of its table, or zeros past the last one.
    pub fn entry(&self, index: usize) -> Row {
        self.table.get(index).copied().unwrap_or_default()
    }
}

/// The flags in the last number of a solid's third row.
pub mod solid {
    /// The solid is all but the shape, so it keeps particles inside.
    pub const HOLLOW: i32 = 1;
    /// Particles bounce off it. Without this they pass into it.
    pub const COLLIDES: i32 = 2;
    /// Particles that meet it die.
    pub const KILLS: i32 = 4;
}

/// How an attraction weakens, as the first number of its third row. A radius follows, and then
/// the radius within which particles die.
pub mod falloff {
    /// It does not.
    pub const NONE: i32 = 0;
    /// Evenly, to nothing at the radius.
    pub const LINEAR: i32 = 1;
    /// With the square of the distance, beyond the radius.
    pub const INVERSE_SQUARE: i32 = 2;
}

impl Module<UpdateKind> {
    /// The most straight pieces in the curves of `velocity_over_life`.
    pub const MAX_PIECES: usize = 64;

    pub(crate) fn is_runnable(&self) -> bool {
        match self.kind {
            UpdateKind::Unknown => false,
            UpdateKind::VelocityOverLife => {
                (2..=Self::MAX_PIECES + 1).contains(&(self.table.len() / 3))
            }
            _ => self.table.len() <= crate::Layer::MAX_UPDATE_TABLE,
        }
    }

    /// Whether it can end a life early.
    pub(crate) fn kills(&self) -> bool {
        self.kind.is(Trait::Homing) && self.row(2)[2] > 0 || self.is_solid(solid::KILLS)
    }

    /// Whether it is a solid with this flag.
    pub(crate) fn is_solid(&self, flag: i32) -> bool {
        (self.kind.is(Trait::Solid) || self.kind == UpdateKind::SceneSolids)
            && self.row(2)[3] & flag != 0
    }
}
