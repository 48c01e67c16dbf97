//! What a client needs to show its own spawn before the server has confirmed it.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::{Program, ProgramHash, Tuning, Windows};

/// What a scene would announce of a one-shot effect that started on tick 0.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Forecast {
    /// Its program's.
    pub hash: ProgramHash,
    /// What it runs.
    pub program: Arc<Program>,
    /// What its parameters make of that.
    #[serde(flatten)]
    pub tuning: Tuning,
    /// All of its windows, for each seed that was asked about.
    pub windows: Vec<Windows>,
}

impl Forecast {
    /// The most that can be asked about at once.
    pub const MAX_SEEDS: usize = 32;
}

/// What an emitter is to one viewer.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Standing {
    /// It is drawn, and counts in checksums.
    #[default]
    Shared,
    /// Its own prediction, which is only drawn.
    Early,
    /// What the server made of a prediction, which only counts.
    Confirmed,
}
