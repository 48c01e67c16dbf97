//! A compiled effect: integers only, for all that is simulated.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::version::StoredProgram;
use crate::{
    AssetHash, AssetKind, Child, ChildLink, Emit, Facing, Incident, InitKind, KindSet, Lineage,
    Look, Mesh, Module, Origin, Population, SIMULATION, Span, Texture, Trait, Trigger, UpdateKind,
    Value, content_name, is_default, solid,
};

/// A compiled effect.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(from = "StoredProgram")]
pub struct Program {
    /// The [`SIMULATION`] that it is for. One for an earlier version is converted as it is read.
    pub simulation: u32,
    /// Its layers, in drawing order.
    pub layers: Vec<Layer>,
    /// The [values](crate::Values) of an emitter that gives no parameters.
    #[serde(skip_serializing_if = "is_default")]
    pub values: Vec<Value>,
    /// If its effect has parameters, or there is something to warn of.
    #[serde(skip_serializing_if = "is_default")]
    pub origin: Option<Arc<Origin>>,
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
    /// The farthest that a particle gets from its origin, where the compiler can tell. It counts in
    /// 1,024ths of the 2^30 that a position can reach.
    #[serde(default, skip_serializing_if = "is_default")]
    pub radius: Option<u32>,
    /// Applied once, in order.
    pub init: Vec<Module<InitKind>>,
    /// Applied each tick, in order. See [`Module::arranged`].
    pub update: Vec<Module<UpdateKind>>,
    /// Born of its particles.
    pub children: Vec<Child>,
    /// Whether its particles, and so their children, move with the emitter.
    #[serde(default, skip_serializing_if = "is_default")]
    pub is_local: bool,
    /// How many places its evenly spaced modules have, or 0. A particle's is its key's remainder.
    #[serde(default, skip_serializing_if = "is_default")]
    pub places: u32,
    /// What the server reports of each of its particles.
    #[serde(default, skip_serializing_if = "is_default")]
    pub events: Vec<Incident>,
    /// The [group](crate::group_number) whose first contact is the one that it reports, or 0 for any.
    #[serde(default, skip_serializing_if = "is_default")]
    pub report_group: i32,
    /// How it is drawn.
    pub look: Look,
}

impl Layer {
    /// The longest life, in ticks. Shaders keep a life in 16 bits.
    pub const MAX_LIFE: u32 = 36_000;
    /// The most modules in `init`, and in `update`.
    pub const MAX_MODULES: usize = 8;

    /// The most places that its evenly spaced modules take in turn.
    pub const MAX_PLACES: u32 = 4096;
    /// The most rows in an update module's table, where all of it is read on every tick.
    pub const MAX_UPDATE_TABLE: usize = 24;

    /// Its population, if it has one.
    pub fn population(&self) -> Option<Population> {
        self.emit.as_ref()?.population
    }

    /// The lives that its particles can have, first generations included.
    pub fn lives(&self) -> Span {
        let first = self.population().and_then(|slots| slots.first_life).unwrap_or(self.life);
        Span(self.life.low().min(first.low()), self.life.high().max(first.high()))
    }

    /// Whether its particles are placed along the line from the emitter to its target.
    pub fn is_tethered(&self) -> bool {
        self.init.iter().any(|it| it.kind == InitKind::Tether)
    }

    /// Whether it reads the scene's solids, forces or wind.
    pub fn is_in_level(&self) -> bool {
        self.update.iter().any(|it| it.kind.is(Trait::InLevel))
    }

    /// Whether its trace holds the normal of the contact that bore it, and nothing else.
    pub fn keeps_normal(&self) -> bool {
        self.look.facing == Facing::Contact
    }

    /// Whether its particles can die before their time.
    pub(crate) fn is_mortal(&self) -> bool {
        self.update.iter().any(Module::kills)
    }

    /// Whether anything can stand in its particles' way, so that their paths must be swept.
    pub fn has_solids(&self) -> bool {
        self.update.iter().any(|it| it.kills() || it.is_solid(solid::COLLIDES))
    }

    /// Whether drawing needs more of a particle's path than its position and velocity: where it
    /// bounced, how long it has rested, or which way it was going when it stopped.
    pub fn is_traced(&self) -> bool {
        let has_heading = self.look.facing == Facing::Velocity || self.look.stretch > 0.0;
        self.keeps_normal()
            || self.update.iter().any(|it| has_heading || it.is_solid(solid::COLLIDES))
    }

    fn is_runnable(&self, layers: &[Layer]) -> bool {
        let has_its_table = |module: &Module<InitKind>| match module.kind {
            InitKind::Points | InitKind::Headings => {
                self.places > 0 && module.table.len() == self.places as usize
            }
            InitKind::Segments => module.table.len() >= 2,
            InitKind::Patches => module.table.len() >= 3,
            kind => kind != InitKind::Unknown,
        };
        is_life(self.life)
            && self.emit.as_ref().is_none_or(Emit::is_runnable)
            && (1..=30).contains(&self.position_bits)
            && (self.position_bits..=self.position_bits + 30).contains(&self.velocity_bits)
            && self.places <= Self::MAX_PLACES
            && self.init.len().max(self.update.len()) <= Self::MAX_MODULES
            && self.init.iter().all(has_its_table)
            && self.update.iter().all(Module::is_runnable)
            && self.look.is_drawable()
            && self.children.iter().all(|child| {
                let layer = layers.get(child.layer);
                is_count(child.count)
                    && !matches!(child.when, Trigger::Unknown | Trigger::Path { interval: 0 })
                    && layer.is_some_and(|layer| layer.position_bits <= self.position_bits)
            })
    }
}

pub(crate) fn is_life(life: Span) -> bool {
    1 <= life.0 && life.0 <= life.1 && life.1 <= Layer::MAX_LIFE
}

pub(crate) fn is_count(count: Span) -> bool {
    count.0 <= count.1 && count.1 <= Program::MAX_PARTICLES
}

/// Why a program cannot be run.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ProgramError {
    /// A later release compiled it.
    #[error("it is for version {0} of the simulation, and this is version {SIMULATION}")]
    Simulation(u32),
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
    const MAX_GENERATIONS: usize = 8;
    /// The largest [`Lineage::fanout`].
    const MAX_FANOUT: u32 = 1 << 18;
    /// The most lineages in a program.
    const MAX_LINEAGES: usize = 256;
    /// The most kinds of update module in a lineage. Its shader has a bit for each.
    const MAX_KINDS: usize = 31;

    /// Checks the program and lists its lineages in drawing order. Every layer is a root, since
    /// a manual burst may name any.
    pub fn lineages(&self) -> Result<Vec<Lineage>, ProgramError> {
        if self.simulation != SIMULATION {
            return Err(ProgramError::Simulation(self.simulation));
        }
        if let Some(index) = self.layers.iter().position(|layer| !layer.is_runnable(&self.layers)) {
            return Err(ProgramError::Layer(index));
        }
        let mut found = Vec::new();
        let roots = (0..self.layers.len()).rev();
        let mut pending: Vec<_> = roots.map(|root| Lineage { root, links: Vec::new() }).collect();
        while let Some(lineage) = pending.pop() {
            let kinds = lineage.layers(self).flat_map(|layer| &layer.update).map(|it| it.kind);
            if KindSet::from_iter(kinds).iter().count() > Self::MAX_KINDS {
                return Err(ProgramError::Layer(lineage.layer()));
            } else if lineage.links.len() >= Self::MAX_GENERATIONS {
                return Err(ProgramError::TooDeep(lineage));
            } else if lineage.fanout() > Self::MAX_FANOUT {
                return Err(ProgramError::TooWide(lineage));
            } else if found.len() >= Self::MAX_LINEAGES {
                return Err(ProgramError::TooBranched(lineage));
            }
            let children = self.layers[lineage.layer()].children.iter().enumerate().rev();
            for (trigger, &child) in children.filter(|(_, child)| child.count.high() > 0) {
                let mut longer = lineage.clone();
                longer.links.push(ChildLink { trigger: trigger as u32, child });
                pending.push(longer);
            }
            found.push(lineage);
        }
        found.sort_by_key(Lineage::layer);
        Ok(found)
    }

    /// The longest chain of lives, in ticks, among those of its lineages that read the level.
    pub fn level_reach(&self, lineages: &[Lineage]) -> i64 {
        let readers = lineages.iter().filter(|it| it.is_in_level(self));
        readers.map(|it| it.reach(self)).max().unwrap_or(0)
    }

    /// The name of this content.
    pub fn hash(&self) -> ProgramHash {
        let json = serde_json::to_vec(self).expect("a program has no map with non-string keys");
        ProgramHash(content_name(&json, 12))
    }

    /// The stored textures and meshes that it draws with.
    pub fn assets(&self) -> impl Iterator<Item = (AssetKind, &AssetHash)> {
        self.layers.iter().flat_map(|Layer { look, .. }| {
            let overlays = look.overlays().into_iter().flatten().map(|it| &it.texture);
            let textures = overlays.chain([&look.texture]).filter_map(Texture::hash);
            let mesh = match &look.mesh {
                Some(Mesh::Stored(hash)) => Some((AssetKind::Mesh, hash)),
                _ => None,
            };
            textures.map(|hash| (AssetKind::Texture, hash)).chain(mesh)
        })
    }

    /// The rows of its modules' tables and its curves' keys, which are most of a large program.
    pub fn bulk(&self) -> usize {
        let layer = |layer: &Layer| {
            let (inits, updates) = (layer.init.iter(), layer.update.iter());
            let tables = inits.map(|it| it.table.len()).chain(updates.map(|it| it.table.len()));
            let rates = layer.emit.as_ref().map_or(0, |emit| emit.rate_curve.len());
            let keys = layer.look.key_counts().sum::<usize>() + layer.look.bindings.len() / 4;
            tables.sum::<usize>() + keys + rates
        };
        self.layers.iter().map(layer).sum()
    }

    /// Whether any layer has [`events`](Layer::events).
    pub fn reports(&self) -> bool {
        self.layers.iter().any(|layer| !layer.events.is_empty())
    }

    /// Whether the emitter's target makes any difference to it.
    pub fn has_target(&self) -> bool {
        self.uses(Trait::ToTarget) || self.layers.iter().any(Layer::is_tethered)
    }

    /// Whether any layer has an update module with this trait.
    pub fn uses(&self, wanted: Trait) -> bool {
        self.layers.iter().flat_map(|layer| &layer.update).any(|module| module.kind.is(wanted))
    }
}

/// A program's name, made from its content.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct ProgramHash(pub String);
