//! Children, and the chains that they form.

use serde::{Deserialize, Serialize};

use crate::{Layer, Program, Span, is_default};

/// Particles that are born of another.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Child {
    /// Their layer's index.
    pub layer: usize,
    /// When.
    #[serde(default, skip_serializing_if = "is_default")]
    pub when: Trigger,
    /// How many for each parent. Along a path it is as many as the longest life has time for.
    pub count: Span,
    /// The range of the factor from the parent's velocity to theirs, with 30 fractional bits.
    /// It includes the change of scale.
    pub inherit_velocity: [i32; 2],
    /// Whether their colour is multiplied by the one that their parent was born with.
    #[serde(default, skip_serializing_if = "is_default")]
    pub inherit_color: bool,
    /// Whether what their `init` list gives is turned so that up is along the normal of the contact.
    #[serde(default, skip_serializing_if = "is_default")]
    pub is_aligned: bool,
}

/// When a parent has its children.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Trigger {
    /// On the tick of its death.
    #[default]
    Death,
    /// On the tick of its first collision.
    Collision,
    /// One at its birth, and one after each `interval` of its life.
    Path { interval: u32 },
    /// From a newer server.
    #[serde(other)]
    Unknown,
}

impl Trigger {
    /// The fractional bits of a path's interval, in ticks.
    pub const INTERVAL_BITS: u32 = 12;
}

/// One way for particles to come about: a root layer, and the triggers that lead on from it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Lineage {
    /// The layer whose births start it.
    pub root: usize,
    /// The generations after the root's.
    pub links: Vec<ChildLink>,
}

/// One generation of a [`Lineage`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ChildLink {
    /// The index of `child` among its parent's children.
    pub trigger: u32,
    /// What is born.
    pub child: Child,
}

impl Lineage {
    /// The layer of the particles at its end.
    pub fn layer(&self) -> usize {
        self.links.last().map_or(self.root, |link| link.child.layer)
    }

    /// Each generation's layer, the root's first.
    pub fn layers<'a>(&self, program: &'a Program) -> impl Iterator<Item = &'a Layer> + Clone {
        let children = self.links.iter().map(|link| link.child.layer);
        [self.root].into_iter().chain(children).map(|index| &program.layers[index])
    }

    /// Whether any of its generations reads the scene's level.
    pub fn is_in_level(&self, program: &Program) -> bool {
        self.layers(program).any(Layer::is_in_level)
    }

    /// Whether its slots follow their ancestors from the start, so that a frame needs no more of the level than
    /// its own ticks.
    fn follows_ancestors(&self, program: &Program) -> bool {
        !self.links.is_empty() && self.is_in_level(program)
    }

    /// Whether it takes the simulation, and not hashes alone, to tell when its particles live.
    pub fn is_fated(&self, program: &Program) -> bool {
        self.layers(program).any(Layer::is_mortal)
            || self.follows_ancestors(program)
            || self.links.iter().any(|link| link.child.when == Trigger::Collision)
    }

    /// The most particles at its end that one root particle leads to.
    pub fn fanout(&self) -> u32 {
        self.links.iter().fold(1, |product, link| product.saturating_mul(link.child.count.high()))
    }

    /// The most ticks from the end of a root particle's life to that of its last descendant here.
    pub fn afterlife(&self, program: &Program) -> i64 {
        self.layers(program).skip(1).map(|layer| i64::from(layer.life.high())).sum()
    }

    /// The most ticks from a root particle's birth to the death of its last descendant here.
    pub fn reach(&self, program: &Program) -> i64 {
        i64::from(program.layers[self.root].lives().high()) + self.afterlife(program)
    }

    /// The fewest ticks from a root particle's birth to that of a particle at the end.
    pub fn gestation(&self, program: &Program) -> i64 {
        let wait =
            |(generation, (parent, link)): (usize, (&Layer, &ChildLink))| match link.child.when {
                Trigger::Death if parent.is_mortal() || self.follows_ancestors(program) => 0,
                Trigger::Death if generation == 0 => parent.lives().low(),
                Trigger::Death => parent.life.low(),
                _ => 0,
            };
        self.layers(program).zip(&self.links).enumerate().map(wait).map(i64::from).sum()
    }
}
