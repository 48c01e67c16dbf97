//! How a population goes on after a pause or an edit: each slot is next born when its last occupant
//! dies, or at once if that has died already.

use serde::{Deserialize, Serialize};

use crate::program::is_life;
use crate::{Layer, Population, Seed, Span, Tick, Window};

/// What a layer's population did before the window that continues it. Without one, it is taken to
/// have run as it does now, and without a break.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Handover {
    /// The window's first tick.
    pub from: Tick,
    /// The layer's index.
    pub layer: usize,
    /// Oldest first.
    pub stints: Vec<Stint>,
}

impl Handover {
    /// Each slot is followed through all of them.
    pub const MAX_STINTS: usize = 8;
}

/// A stretch in which a population ran unchanged, and all that its slots' lives were drawn from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Stint {
    /// Its window's.
    pub seed: Seed,
    /// Its layer's index then.
    pub layer: usize,
    /// See [`Layer::places`].
    pub places: u32,
    /// See [`Layer::life`].
    pub life: Span,
    /// Its slots.
    pub population: Population,
    /// How long it ran.
    pub ticks: i64,
    /// How long nothing ran after it.
    pub idle: i64,
}

impl Stint {
    /// That of a layer's part of a window up to its first tick, if the layer has a population.
    pub fn before(part: &Window, index: usize, layer: &Layer) -> Option<Stint> {
        let (places, life, population) = (layer.places, layer.life, layer.population()?);
        Some(Stint {
            seed: part.seed,
            layer: index,
            places,
            life,
            population,
            ticks: part.elapsed,
            idle: 0,
        })
    }

    /// Whether its numbers can be drawn from.
    pub(crate) fn is_runnable(&self) -> bool {
        is_life(self.life) && self.population.is_runnable()
    }

    /// The longest life in it.
    pub fn longest(&self) -> i64 {
        self.population.first_life.map_or(0, Span::high).max(self.life.high()).into()
    }
}
