//! The table of the kinds of module that the simulation runs.
//!
//! Each has a number for the shaders and a name for the wire, and both stay for good. The shaders'
//! constants and the browser's table are made from this one.
//!
//! This crate is internal, and may change in any release. Use `sparkcast-client` or `sparkcast-viewer`.

mod facts;
mod set;

use serde::{Deserialize, Serialize};

pub use self::facts::{Facts, Trait, UpdateStage};
pub use self::set::KindSet;
use self::{Trait::*, UpdateStage::*};

/// What [`InitKind`] and [`UpdateKind`] have in common.
pub trait Kind: Copy + 'static {
    /// Those that this version knows, by number from 1.
    const ALL: &[Self];

    /// Its number in the shaders.
    fn number(self) -> u32;

    /// Its name on the wire.
    fn name(self) -> &'static str;
}

macro_rules! kinds {
    ($(#[$about:meta])* $list:ident {
        $($(#[$help:meta])* $kind:ident = $number:literal, $name:literal;)*
    }) => {
        $(#[$about])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        pub enum $list {
            $($(#[$help])* #[serde(rename = $name)] $kind = $number,)*
            /// From a newer server.
            #[serde(other, rename = "unknown")]
            Unknown = 0,
        }

        impl Kind for $list {
            const ALL: &[$list] = &[$($list::$kind),*];

            fn number(self) -> u32 {
                self as u32
            }

            fn name(self) -> &'static str {
                ["unknown", $($name),*][self as usize]
            }
        }

        const _: () = { $(assert!($list::ALL[$number - 1] as u32 == $number, "out of order");)* };
    };
    ($(#[$about:meta])* $list:ident {
        $($(#[$help:meta])* $kind:ident = $number:literal, $name:literal { $($fact:ident: $value:expr),* };)*
    }) => {
        kinds! { $(#[$about])* $list { $($(#[$help])* $kind = $number, $name;)* } }

        impl $list {
            /// What the code around its twins has to know of it.
            #[inline(always)]
            #[allow(clippy::needless_update, reason = "a kind may give every fact")]
            pub const fn facts(self) -> Facts {
                match self {
                    $($list::$kind => Facts { $($fact: $value,)* ..Facts::USUAL },)*
                    $list::Unknown => Facts::USUAL,
                }
            }

            /// Calls `run` with this kind as a constant, so that each kind gets its own copy of it.
            #[inline(always)]
            pub fn specialize(self, mut run: impl FnMut($list)) {
                match self {
                    $($list::$kind => run($list::$kind),)*
                    $list::Unknown => {}
                }
            }
        }
    };
}

kinds! {
    /// What can happen to a particle at birth.
    InitKind {
        /// Adds a point in or on a ball, or its upper half, to the position.
        Sphere = 1, "sphere";
        /// Adds a point in a box to the position.
        Box = 2, "box";
        /// Adds a velocity in a cone.
        Velocity = 3, "velocity";
        /// Adds a velocity in the xy plane.
        Velocity2d = 4, "velocity_2d";
        /// Adds a velocity away from the place of birth.
        RadialVelocity = 5, "radial_velocity";
        /// Sets the position.
        ConstantPosition = 6, "constant_position";
        /// Sets the velocity.
        ConstantVelocity = 7, "constant_velocity";
        /// Multiplies the position by a matrix.
        TransformPosition = 8, "transform_position";
        /// Multiplies the velocity by a matrix.
        TransformVelocity = 9, "transform_velocity";
        /// Adds a point on a line to the position.
        Line = 10, "line";
        /// Adds a point in a disc, a ring or an arc of one to the position.
        Circle = 11, "circle";
        /// Adds a point in a cone to the position.
        Cone = 12, "cone";
        /// Adds a point in a torus to the position.
        Torus = 13, "torus";
        /// Adds a point on a box's faces to the position.
        BoxSurface = 14, "box_surface";
        /// Adds a point along the table's segments to the position.
        Segments = 15, "segments";
        /// Adds the table's next point to the position.
        Points = 16, "points";
        /// Adds a velocity in the table's next direction.
        Headings = 17, "headings";
        /// Adds a share of the emitter's velocity.
        InheritVelocity = 18, "inherit_velocity";
        /// Starts the line from a point to the emitter's target, along which particles have their origins.
        Tether = 19, "tether";
        /// Adds the offset that `Assemble` takes away again, and holds the velocity back until then.
        Scatter = 20, "scatter";
        /// Adds a point on the table's triangles and parallelograms to the position.
        Patches = 21, "patches";
        /// Adds a velocity at an angle about z, and an angle out of the xy plane.
        Velocity3d = 22, "velocity_3d";
    }
}

kinds! {
    /// What can happen to a particle each tick.
    UpdateKind {
        /// A constant acceleration.
        Gravity = 1, "gravity" { traits: &[DampedVector], cost: 0 };
        /// Loses a fraction of the velocity.
        Drag = 2, "drag" { stage: Drag };
        /// Accelerates toward the emitter.
        AttractToEmitter = 3, "attract_to_emitter" { traits: &[DampedAmount, ToEmitter] };
        /// Accelerates toward the emitter's target.
        AttractToTarget = 4, "attract_to_target" { traits: &[DampedAmount, ToTarget] };
        /// Accelerates toward a point.
        AttractToPoint = 5, "attract_to_point" { traits: &[DampedAmount, ToPoint, Turned] };
        /// Changes its speed evenly, by as much as takes it from that at birth to another at death.
        SpeedOverLife = 6, "speed_over_life" { stage: Ramp, traits: &[DampedVector, Turned, RecallsBirth] };
        /// Shortens a velocity that is too long.
        SpeedLimit = 7, "speed_limit" { stage: Limit };
        /// Accelerates around an axis.
        Vortex = 8, "vortex" { traits: &[DampedAmount, Turned] };
        /// Is attracted to the emitter with a falloff, or dies near it.
        HomeOnEmitter = 9, "home_on_emitter" { traits: &[DampedAmount, ToEmitter, Homing, Shaped], cost: 200 };
        /// Likewise the emitter's target.
        HomeOnTarget = 10, "home_on_target" { traits: &[DampedAmount, ToTarget, Homing, Shaped], cost: 200 };
        /// Likewise a point.
        HomeOnPoint = 11, "home_on_point" { traits: &[DampedAmount, ToPoint, Turned, Homing, Shaped], cost: 200 };
        /// Meets a plane.
        Plane = 12, "plane" { stage: Move, traits: &[Solid, Shaped], cost: 64 };
        /// Meets a ball.
        Ball = 13, "ball" { stage: Move, traits: &[Solid, Shaped], cost: 200 };
        /// Meets a box.
        Block = 14, "block" { stage: Move, traits: &[Solid, Shaped], cost: 64 };
        /// Is carried around an axis.
        Orbit = 15, "orbit" { stage: Move, traits: &[Turned] };
        /// Is pushed by a swirling field.
        Turbulence = 16, "turbulence" { traits: &[DampedAmount, Shaped], cost: 40, iterations: 13 };
        /// Sets the velocity from curves over the life.
        VelocityOverLife = 17, "velocity_over_life" { stage: Set, traits: &[Shaped, RecallsBirth] };
        /// Goes evenly from its distance from the origin at birth to another at death.
        RadiusOverLife = 18, "radius_over_life" { stage: Set, traits: &[RecallsBirth] };
        /// Flies in from where it was scattered to.
        Assemble = 19, "assemble" { stage: Overrule, traits: &[RecallsBirth], cost: 12 };
        /// Loses a fraction of its velocity through the scene's air.
        Wind = 20, "wind" { stage: Wind, traits: &[InLevel, Shaped], cost: 12 };
        /// Is pushed by the scene's forces.
        Forces = 21, "forces" { traits: &[DampedAmount, InLevel, Shaped], cost: 100, iterations: 1000 };
        /// Meets the scene's solids, and keeps to its highest speed.
        SceneSolids = 22, "scene_solids" { stage: Limit, traits: &[InLevel, Shaped], cost: 800, iterations: 8000 };
        /// Accelerates along its motion, or brakes until it stands.
        Thrust = 23, "thrust" { traits: &[DampedAmount] };
    }
}
