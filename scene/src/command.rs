//! What can be asked of a scene, and how it answers.
//!
//! Logs and checkpoints hold these types as JSON, so a field that is added needs a default.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sparkcast_effect::Compiled;
use sparkcast_protocol::{Position, Seed, Stage, Tick, ToneMapping};

use crate::{EmitterView, SceneLimits};

/// An emitter's name in its scene.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
pub struct EmitterId(pub String);

impl fmt::Display for EmitterId {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(formatter)
    }
}

/// The caller's own notes on an emitter.
pub type Labels = BTreeMap<String, String>;

/// The most labels on an emitter.
pub const MAX_LABELS: usize = 32;

/// A command as the log holds it.
#[derive(Clone, Debug)]
pub struct Entry {
    /// When the log took it, in Unix microseconds.
    pub stamp: i64,
    /// What was asked.
    pub command: Command,
}

/// One thing asked of a scene. It holds all the randomness that it needs. `Effect` is how it names
/// what an emitter runs: in a log that is a [`Recipe`](crate::Recipe).
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Command<Effect = Arc<Compiled>> {
    /// Sets the limits for later commands. They are in the log so that reading it again, with
    /// other limits configured, accepts and refuses the same commands.
    Limit(SceneLimits),
    /// A command that may be sent again: if it was accepted before, so is its outcome given again.
    Once(Retry, Box<Command<Effect>>),
    /// Makes the scene, or replaces its settings.
    Open(Settings),
    /// Changes some settings of a scene that exists.
    Adjust(SettingsPatch),
    /// Clears every emitter and removes the scene.
    Close,
    /// Makes an emitter, in place of any with its id that was asked for differently.
    Create(EmitterId, Box<EmitterSpec<Effect>>),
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

impl<Effect> Command<Effect> {
    /// The same command, naming its effect in another way.
    pub fn map_effect<Other, Error>(
        self,
        convert: impl FnOnce(Effect) -> Result<Other, Error>,
    ) -> Result<Command<Other>, Error> {
        Ok(match self {
            Command::Limit(limits) => Command::Limit(limits),
            Command::Once(retry, inner) => Command::Once(retry, inner.map_effect(convert)?.into()),
            Command::Open(settings) => Command::Open(settings),
            Command::Adjust(patch) => Command::Adjust(patch),
            Command::Close => Command::Close,
            Command::Create(id, spec) => {
                let EmitterSpec { compiled, effect, seed, position, target, labels, start, digest } =
                    *spec;
                let compiled = convert(compiled)?;
                Command::Create(
                    id,
                    Box::new(EmitterSpec {
                        compiled,
                        effect,
                        seed,
                        position,
                        target,
                        labels,
                        start,
                        digest,
                    }),
                )
            }
            Command::Change(id, action) => Command::Change(id, action),
            Command::Remove { selector, clear } => Command::Remove { selector, clear },
        })
    }
}

/// What tells a request's repeats from other requests.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Retry {
    /// The caller's name for the request.
    pub key: String,
    /// A digest of what was asked, which a repeat must share.
    pub digest: String,
}

/// A scene's settings.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Settings {
    /// Microseconds from a command to its effect, so that events reach viewers in time.
    pub lead: i64,
    /// The most particles that its emitters together may have alive.
    pub budget: u32,
    /// What viewers draw with.
    pub stage: Stage,
    /// Whether it can be viewed without a token.
    pub public: bool,
}

impl Default for Settings {
    fn default() -> Settings {
        Settings { lead: 50_000, budget: 4_000_000, stage: Stage::default(), public: false }
    }
}

/// New values for some [`Settings`].
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct SettingsPatch {
    /// See [`Settings::lead`].
    pub lead: Option<i64>,
    /// See [`Settings::budget`].
    pub budget: Option<u32>,
    /// See [`Stage::background`].
    pub background: Option<[u8; 4]>,
    /// See [`Stage::bloom`].
    pub bloom: Option<f32>,
    /// See [`Stage::tone_mapping`].
    pub tone_mapping: Option<ToneMapping>,
    /// See [`Settings::public`].
    pub public: Option<bool>,
}

impl SettingsPatch {
    /// The settings after this patch.
    pub fn onto(self, settings: Settings) -> Settings {
        Settings {
            lead: self.lead.unwrap_or(settings.lead),
            budget: self.budget.unwrap_or(settings.budget),
            public: self.public.unwrap_or(settings.public),
            stage: Stage {
                background: self.background.unwrap_or(settings.stage.background),
                bloom: self.bloom.unwrap_or(settings.stage.bloom),
                tone_mapping: self.tone_mapping.unwrap_or(settings.stage.tone_mapping),
            },
        }
    }
}

/// All that a new emitter is made from.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct EmitterSpec<Effect = Arc<Compiled>> {
    /// What it runs.
    pub compiled: Effect,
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
    pub digest: Option<String>,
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
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Start {
    /// This many ticks after the command takes effect.
    In(u32),
    /// At this tick, or when the command takes effect if that is later.
    At(Tick),
}

/// A change to one emitter.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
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
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Selector {
    /// One, which must exist.
    Id(EmitterId),
    /// Those that have all of these labels.
    Labelled(Vec<(String, String)>),
}

/// What an accepted command did.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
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
    /// A retry's key has been used for something else.
    #[error("this Idempotency-Key came with another request before")]
    KeyReused,
    /// The scene would hold more than it may.
    #[error("the scene would need {needed}, and its limit \"{what}\" is {limit}")]
    OverBudget {
        /// The limit's name.
        what: &'static str,
        /// The total with the command.
        needed: u64,
        /// The most allowed.
        limit: u64,
    },
}
