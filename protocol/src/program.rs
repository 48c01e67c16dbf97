//! A compiled effect: integers only, for all that is simulated.

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::{InitKind, Look, Module, Span, UpdateKind};

/// A compiled effect.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Program {
    /// Its layers, in drawing order.
    pub layers: Vec<Layer>,
}

/// One kind of particle.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Layer {
    /// The author's name for it.
    pub name: String,
    /// What it makes inside a window. A layer without this is only a child.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub emit: Option<Emit>,
    /// In ticks.
    pub life: Span,
    /// Fractional bits of a position, in world units.
    pub position_bits: u32,
    /// Fractional bits of a velocity, in world units a tick.
    pub velocity_bits: u32,
    /// Applied once, in order.
    pub init: Vec<Module<InitKind>>,
    /// Applied each tick, in order.
    pub update: Vec<Module<UpdateKind>>,
    /// Born where a particle of this layer dies.
    pub on_death: Vec<Child>,
    /// How it is drawn.
    pub look: Look,
}

/// A layer's births inside a window. The kinds add up.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Emit {
    /// Births spread over time.
    pub rate: Rate,
    /// Births on the window's first tick.
    pub burst: Span,
    /// Births on every tick: a draw from this range of 65,536ths, rounded down.
    pub per_tick: [u64; 2],
    /// Slots that are reborn until the window ends.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub population: Option<Population>,
}

/// A range of births a second, in millionths, so that decimal rates are exact.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Rate(pub u64, pub u64);

impl Rate {
    /// The rate of one birth a second.
    pub const PER_SECOND: u64 = 1_000_000;
    /// The rate of one birth a tick.
    pub const PER_TICK: u64 = 60 * Self::PER_SECOND;
}

/// A fixed number of slots.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Population {
    /// How many each window starts.
    pub slots: Span,
    /// The first generation's life in ticks, where it differs from the layer's.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub first_life: Option<Span>,
}

/// Particles born where another dies.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Child {
    /// Their layer's index.
    pub layer: usize,
    /// How many for each parent.
    pub count: Span,
    /// The range of the factor from the parent's velocity to theirs, with 30 fractional bits.
    /// It includes the change of scale.
    pub inherit_velocity: [i32; 2],
}

/// One way for particles to come about: a root layer, and the deaths that lead on from it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Lineage {
    /// The layer whose births start it.
    pub root: usize,
    /// The generations after the root's.
    pub links: Vec<Link>,
}

/// One generation of a [`Lineage`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Link {
    /// The index of `child` in its parent's `on_death`.
    pub trigger: u32,
    /// What is born.
    pub child: Child,
}

impl Lineage {
    /// The layer of the particles at its end.
    pub fn layer(&self) -> usize {
        self.links.last().map_or(self.root, |link| link.child.layer)
    }

    /// The most particles at its end that one root particle leads to.
    pub fn fanout(&self) -> u32 {
        self.links.iter().fold(1, |product, link| product.saturating_mul(link.child.count.high()))
    }

    /// The most ticks from a root particle's death to that of its last descendant here.
    pub fn afterlife(&self, program: &Program) -> i64 {
        let life = |link: &Link| i64::from(program.layers[link.child.layer].life.high());
        self.links.iter().map(life).sum()
    }

    /// The most ticks from a root particle's birth to the death of its last descendant here.
    pub fn reach(&self, program: &Program) -> i64 {
        i64::from(program.layers[self.root].lives().high()) + self.afterlife(program)
    }

    /// The fewest ticks from a root particle's birth to that of a particle at the end.
    pub fn gestation(&self, program: &Program) -> i64 {
        let Some((_, between)) = self.links.split_last() else { return 0 };
        let life = |link: &Link| i64::from(program.layers[link.child.layer].life.low());
        i64::from(program.layers[self.root].lives().low()) + between.iter().map(life).sum::<i64>()
    }
}

impl Layer {
    /// The longest life, in ticks. Shaders keep a life in 16 bits.
    pub const MAX_LIFE: u32 = 36_000;
    /// The most modules in `init`, and in `update`.
    pub const MAX_MODULES: usize = 8;

    /// Its population, if it has one.
    pub fn population(&self) -> Option<Population> {
        self.emit?.population
    }

    /// The lives that its particles can have, first generations included.
    pub fn lives(&self) -> Span {
        let first = self.population().and_then(|slots| slots.first_life).unwrap_or(self.life);
        Span(self.life.low().min(first.low()), self.life.high().max(first.high()))
    }

    fn is_runnable(&self, layers: &[Layer]) -> bool {
        let life_fits = |life: Span| 1 <= life.0 && life.0 <= life.1 && life.1 <= Self::MAX_LIFE;
        let count_fits = |count: Span| count.0 <= count.1 && count.1 <= Program::MAX_PARTICLES;
        let range_fits = |low: u64, high: u64, unit: u64| {
            low <= high && high <= u64::from(Program::MAX_PARTICLES) * unit
        };
        let emit = self.emit.unwrap_or_default();
        let keys = 1..=Look::MAX_KEYS;
        life_fits(self.life)
            && count_fits(emit.burst)
            && range_fits(emit.rate.0, emit.rate.1, Rate::PER_TICK)
            && range_fits(emit.per_tick[0], emit.per_tick[1], 1 << 16)
            && emit.population.is_none_or(|population| {
                count_fits(population.slots) && population.first_life.is_none_or(life_fits)
            })
            && (1..=30).contains(&self.position_bits)
            && (self.position_bits..=self.position_bits + 30).contains(&self.velocity_bits)
            && self.init.len().max(self.update.len()) <= Self::MAX_MODULES
            && self.init.iter().all(|module| module.kind != InitKind::Unknown)
            && self.update.iter().all(|module| module.kind != UpdateKind::Unknown)
            && keys.contains(&self.look.size.len())
            && keys.contains(&self.look.color.len())
            && self.on_death.iter().all(|child| {
                let layer = layers.get(child.layer);
                count_fits(child.count)
                    && layer.is_some_and(|layer| layer.position_bits <= self.position_bits)
            })
    }
}

/// Why a program cannot be run.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ProgramError {
    /// A layer holds something that this version does not know.
    #[error("layer {0} has a module or a number that this version cannot run")]
    Layer(usize),
    /// Children go too deep, which a cycle also does.
    #[error("children may go {} generations deep at most", Program::MAX_GENERATIONS)]
    TooDeep(Lineage),
    /// One particle has too many descendants.
    #[error("one particle may lead to {} particles of a layer at most", Program::MAX_FANOUT)]
    TooWide(Lineage),
    /// The layers and their chains of children are too many.
    #[error("an effect may have {} layers and chains of children in all", Program::MAX_LINEAGES)]
    TooBranched(Lineage),
}

impl Program {
    /// The most particles in a scene, and so in any count.
    pub const MAX_PARTICLES: u32 = 10_500_000;
    /// The most layers in a lineage.
    pub const MAX_GENERATIONS: usize = 8;
    /// The largest [`Lineage::fanout`].
    pub const MAX_FANOUT: u32 = 1 << 18;
    /// The most lineages in a program.
    pub const MAX_LINEAGES: usize = 256;

    /// Checks the program and lists its lineages in drawing order. Every layer is a root, since
    /// a manual burst may name any.
    pub fn lineages(&self) -> Result<Vec<Lineage>, ProgramError> {
        if let Some(index) = self.layers.iter().position(|layer| !layer.is_runnable(&self.layers)) {
            return Err(ProgramError::Layer(index));
        }
        let mut found = Vec::new();
        let roots = (0..self.layers.len()).rev();
        let mut pending: Vec<_> = roots.map(|root| Lineage { root, links: Vec::new() }).collect();
        while let Some(lineage) = pending.pop() {
            if lineage.links.len() >= Self::MAX_GENERATIONS {
                return Err(ProgramError::TooDeep(lineage));
            } else if lineage.fanout() > Self::MAX_FANOUT {
                return Err(ProgramError::TooWide(lineage));
            } else if found.len() >= Self::MAX_LINEAGES {
                return Err(ProgramError::TooBranched(lineage));
            }
            let children = self.layers[lineage.layer()].on_death.iter().enumerate().rev();
            for (trigger, &child) in children.filter(|(_, child)| child.count.high() > 0) {
                let mut longer = lineage.clone();
                longer.links.push(Link { trigger: trigger as u32, child });
                pending.push(longer);
            }
            found.push(lineage);
        }
        found.sort_by_key(Lineage::layer);
        Ok(found)
    }

    /// The name of this content.
    pub fn hash(&self) -> ProgramHash {
        let json = serde_json::to_vec(self).expect("a program has no map with non-string keys");
        ProgramHash(Sha256::digest(json)[..12].iter().map(|byte| format!("{byte:02x}")).collect())
    }

    /// Whether any layer has an update module of this kind.
    pub fn uses(&self, kind: UpdateKind) -> bool {
        self.layers.iter().flat_map(|layer| &layer.update).any(|module| module.kind == kind)
    }
}

/// A program's name, made from its content.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct ProgramHash(pub String);
