//! What the table can say of an update module.

use crate::UpdateKind;

/// All that planners, viewers and the code around its twins know of an update module.
#[derive(Clone, Copy, Debug)]
pub struct Facts {
    /// When in a tick it acts.
    pub stage: UpdateStage,
    /// What it has in common with other kinds, which shared code handles.
    pub traits: &'static [Trait],
    /// The most that it adds to a step on a GPU, where 1 is four multiplications. That of a solid
    /// allows for the eight legs of a sweep.
    pub cost: u32,
    /// The most turns of a loop that it takes in a tick.
    pub iterations: u32,
}

impl Facts {
    pub(crate) const USUAL: Facts =
        Facts { stage: UpdateStage::Force, traits: &[], cost: 4, iterations: 0 };
}

/// The order in which update modules act, which is not the author's to choose.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum UpdateStage {
    /// Sets the velocity.
    Set,
    /// Comes before the forces, since it also takes from what they add during the tick.
    Drag,
    /// Likewise.
    Wind,
    /// Changes the speed.
    Ramp,
    /// Adds to the velocity.
    Force,
    /// Shortens it.
    Limit,
    /// Sets it for a while, whatever the others have made of it.
    Overrule,
    /// Acts on the move, and leaves the velocity to others.
    Move,
}

/// What some update modules have in common. Their numbers are a vector and an amount.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Trait {
    /// Its aim follows the emitter,
    ToEmitter,
    /// or the emitter's target,
    ToTarget,
    /// or is its vector.
    ToPoint,
    /// Its third row has a falloff, a radius, and the radius within which particles die.
    Homing,
    /// Particles meet it. Its third row is its extent and its flags, and its fourth is its place.
    Solid,
    /// Its vector turns with the emitter.
    Turned,
    /// Drag takes from its vector and its amount,
    DampedVector,
    /// or from its amount alone.
    DampedAmount,
    /// It reads its third row or its table.
    Shaped,
    /// It reads what the layer's `init` list gave the particle.
    RecallsBirth,
    /// It reads the scene's level. Its third row has its highest speed and its flags, and its fourth its groups.
    InLevel,
}

impl UpdateKind {
    /// Whether it has a trait.
    #[inline(always)]
    pub fn is(self, wanted: Trait) -> bool {
        self.facts().traits.contains(&wanted)
    }
}
