//! Compiled modules: a kind that chooses the code, and rows of numbers for it to read.

use serde::{Deserialize, Serialize};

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
}

impl<Kind> Module<Kind> {
    /// A row, or zeros past the last one.
    pub fn row(&self, index: usize) -> Row {
        self.rows.get(index).copied().unwrap_or_default()
    }

    /// A row of its table, or zeros past the last one.
    pub fn entry(&self, index: usize) -> Row {
        self.table.get(index).copied().unwrap_or_default()
    }
}

/// What can happen to a particle at birth. The numbers are the shaders' names for them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum InitKind {
    /// Adds a point in or on a ball, or its upper half, to the position.
    Sphere = 1,
    /// Adds a point in a box to the position.
    Box = 2,
    /// Adds a velocity in a cone.
    Velocity = 3,
    /// Adds a velocity in the xy plane.
    #[serde(rename = "velocity_2d")]
    Velocity2d = 4,
    /// Adds a velocity away from the place of birth.
    RadialVelocity = 5,
    /// Sets the position.
    ConstantPosition = 6,
    /// Sets the velocity.
    ConstantVelocity = 7,
    /// Multiplies the position by a matrix.
    TransformPosition = 8,
    /// Multiplies the velocity by a matrix.
    TransformVelocity = 9,
    /// Adds a point on a line to the position.
    Line = 10,
    /// Adds a point in a disc, a ring or an arc of one to the position.
    Circle = 11,
    /// Adds a point in a cone to the position.
    Cone = 12,
    /// Adds a point in a torus to the position.
    Torus = 13,
    /// Adds a point on a box's faces to the position.
    BoxSurface = 14,
    /// Adds a point along the table's segments to the position.
    Segments = 15,
    /// Adds the table's next point to the position.
    Points = 16,
    /// Adds a velocity in the table's next direction.
    Headings = 17,
    /// Adds a share of the emitter's velocity.
    InheritVelocity = 18,
    /// From a newer server.
    #[serde(other)]
    Unknown = 0,
}

/// What can happen to a particle each tick. The numbers are the shaders' names for them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum UpdateKind {
    /// A constant acceleration.
    Gravity = 1,
    /// Loses a fraction of the velocity. See [`Module::drag`].
    Drag = 2,
    /// Accelerates toward the emitter.
    AttractToEmitter = 3,
    /// Accelerates toward the emitter's target.
    AttractToTarget = 4,
    /// Accelerates toward a point.
    AttractToPoint = 5,
    /// Changes its speed evenly, by as much as takes it from that at birth to another at death.
    SpeedOverLife = 6,
    /// Shortens a velocity that is too long.
    SpeedLimit = 7,
    /// Accelerates around an axis.
    Vortex = 8,
    /// Is attracted to the emitter with a [`falloff`], or dies near it.
    HomeOnEmitter = 9,
    /// Likewise the emitter's target.
    HomeOnTarget = 10,
    /// Likewise a point.
    HomeOnPoint = 11,
    /// Meets a plane. It and the next two have the flags of a [`solid`].
    Plane = 12,
    /// Meets a ball.
    Ball = 13,
    /// Meets a box.
    Block = 14,
    /// Is carried around an axis.
    Orbit = 15,
    /// Is pushed by a swirling field.
    Turbulence = 16,
    /// Sets the velocity from curves over the life.
    VelocityOverLife = 17,
    /// Goes evenly from its distance from the origin at birth to another at death.
    RadiusOverLife = 18,
    /// From a newer server.
    #[serde(other)]
    Unknown = 0,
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
        use UpdateKind::*;
        match self.kind {
            HomeOnEmitter | HomeOnTarget | HomeOnPoint => self.row(2)[2] > 0,
            _ => self.is_solid(solid::KILLS),
        }
    }

    /// Whether it is a plane, a ball or a box with this flag.
    pub(crate) fn is_solid(&self, flag: i32) -> bool {
        use UpdateKind::*;
        matches!(self.kind, Plane | Ball | Block) && self.row(2)[3] & flag != 0
    }
}
