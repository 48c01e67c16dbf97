//! What can be asked of a scene, and how it answers.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use serde::Serialize;
use sparkcast_effect::Compiled;
use sparkcast_protocol::{Position, Seed, Stage, Tick};

use crate::EmitterView;

/// An emitter's name in its scene.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct EmitterId(pub String);

impl fmt::Display for EmitterId {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(formatter)
    }
}

/// The caller's own notes on an emitter.
pub type Labels = BTreeMap<String, String>;

/// A command as the log holds it.
#[derive(Clone, Debug)]
pub struct Entry {
    /// When the log took it, in Unix microseconds.
    pub stamp: i64,
    /// What was asked.
    pub command: Command,
}

/// One thing asked of a scene. It holds all the randomness that it needs.
#[derive(Clone, Debug)]
pub enum Command {
    /// Makes the scene, or replaces its settings.
    Open(Settings),
    /// Changes some settings of a scene that exists.
    Adjust(SettingsPatch),
    /// Clears every emitter and removes the scene.
    Close,
    /// Makes an emitter, in place of any with its id that was asked for differently.
    Create(EmitterId, Box<EmitterSpec>),
    /// Changes one emitter.
    Change(EmitterId, Action),
    /// Removes emitters.
    Remove {
        /// Which.
        selector: Selector,
        /// Whether their particles go at once rather than live out.
        clear: bool,
    },
}

/// A scene's settings.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Settings {
    /// Microseconds from a command to its effect, so that events reach viewers in time.
    pub lead: i64,
    /// The most particles that its emitters together may have alive.
    pub budget: u32,
    /// What viewers draw with.
    pub stage: Stage,
}

impl Default for Settings {
    fn default() -> Settings {
        Settings { lead: 50_000, budget: 4_000_000, stage: Stage::default() }
    }
}

/// New values for some [`Settings`].
#[derive(Clone, Copy, Debug, Default)]
pub struct SettingsPatch {
    /// See [`Settings::lead`].
    pub lead: Option<i64>,
    /// See [`Settings::budget`].
    pub budget: Option<u32>,
    /// See [`Stage::background`].
    pub background: Option<[u8; 4]>,
}

impl SettingsPatch {
    /// The settings after this patch.
    pub fn onto(self, settings: Settings) -> Settings {
        Settings {
            lead: self.lead.unwrap_or(settings.lead),
            budget: self.budget.unwrap_or(settings.budget),
            stage: Stage { background: self.background.unwrap_or(settings.stage.background) },
        }
    }
}

/// All that a new emitter is made from.
#[derive(Clone, Debug)]
pub struct EmitterSpec {
    /// What it runs.
    pub compiled: Arc<Compiled>,
    /// The stored effect's name, unless the definition came with the command.
    pub effect: Option<String>,
    /// The source of its randomness.
    pub seed: Seed,
    /// Where it starts.
    pub position: Position,
    /// Where its target starts.
    pub target: Position,
    /// The caller's notes.
    pub labels: Labels,
    /// When it starts.
    pub start: Start,
    /// A digest of the request. The same one again under the same id changes nothing.
    pub digest: Option<[u8; 32]>,
}

impl EmitterSpec {
    /// An emitter at the origin that starts at once.
    pub fn new(compiled: Arc<Compiled>, seed: Seed) -> EmitterSpec {
        EmitterSpec {
            compiled,
            effect: None,
            seed,
            position: Position::default(),
            target: Position::default(),
            labels: Labels::new(),
            start: Start::In(0),
            digest: None,
        }
    }
}

/// When an emitter starts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Start {
    /// This many ticks after the command takes effect.
    In(u32),
    /// At this tick, or when the command takes effect if that is later.
    At(Tick),
}

/// A change to one emitter.
#[derive(Clone, Debug)]
pub enum Action {
    /// Moves it or its target, and changes its labels.
    Update {
        /// Its new place.
        position: Option<Position>,
        /// Its target's new place.
        target: Option<Position>,
        /// Over how many ticks they arrive. Zero is a jump.
        glide: u32,
        /// Whether its labels are dropped before `labels` is merged in.
        drop_labels: bool,
        /// Labels to set, or with `None` to remove.
        labels: BTreeMap<String, Option<String>>,
    },
    /// Makes particles now.
    Burst {
        /// How many in each layer.
        count: u32,
        /// The one layer, instead of each that has `emit`.
        layer: Option<String>,
        /// Where, instead of at the emitter.
        position: Option<Position>,
    },
    /// Freezes its timers.
    Pause,
    /// Lets its timers go on.
    Resume,
}

impl Action {
    /// Moves the emitter and changes nothing else.
    pub fn move_to(position: Position, glide: u32) -> Action {
        let (position, labels) = (Some(position), BTreeMap::new());
        Action::Update { position, target: None, glide, drop_labels: false, labels }
    }
}

/// Which emitters a command is about.
#[derive(Clone, Debug)]
pub enum Selector {
    /// One, which must exist.
    Id(EmitterId),
    /// Those that have all of these labels.
    Labelled(Vec<(String, String)>),
}

/// What an accepted command did.
#[derive(Clone, Debug, PartialEq)]
pub struct Outcome {
    /// When it takes effect.
    pub tick: Tick,
    /// Whether the scene or emitter that it names is new.
    pub is_new: bool,
    /// The emitters that it was about, as they are after it.
    pub emitters: Vec<EmitterView>,
}

/// Why a command changed nothing.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Refusal {
    /// The scene has not been made.
    #[error("there is no such scene")]
    NoScene,
    /// The emitter has not been made, or has gone.
    #[error("there is no emitter \"{0}\" in this scene")]
    NoEmitter(EmitterId),
    /// The emitter only waits for its last particles.
    #[error("emitter \"{0}\" has expired and can no longer be changed")]
    Expired(EmitterId),
    /// One of the command's fields does not suit the emitter.
    #[error("{message}")]
    Field {
        /// Which.
        field: &'static str,
        /// Why.
        message: String,
    },
    /// The scene would hold more than it may.
    #[error("the scene would need {needed} {what}, and its limit is {limit}")]
    OverBudget {
        /// The limit's name.
        what: &'static str,
        /// The total with the command.
        needed: u64,
        /// The most allowed.
        limit: u64,
    },
}
