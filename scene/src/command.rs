//! What can be asked of a scene, and how it answers.
//!
//! Logs and checkpoints hold these types as JSON, so a field that is added needs a default.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sparkcast_effect::Compiled;
use sparkcast_protocol::{Factor, Position, Rotation, Seed, Setup, Tick, Tint};

use crate::{EmitterView, SceneLimits, Settings, SettingsPatch};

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
    /// Gives emitters of a stored effect its new definition. Those that it does not fit, and those
    /// that have since been replaced, are left as they are.
    Edit {
        /// The stored effect's name.
        effect: String,
        /// The [`EmitterSpec::overrides`] that it was compiled with.
        overrides: Arc<str>,
        /// What they are to run.
        compiled: Effect,
        /// Which.
        emitters: Vec<EmitterId>,
    },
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
                let EmitterSpec { compiled, effect, overrides, seed, setup, labels, start, digest } =
                    *spec;
                let compiled = convert(compiled)?;
                Command::Create(
                    id,
                    Box::new(EmitterSpec {
                        compiled,
                        effect,
                        overrides,
                        seed,
                        setup,
                        labels,
                        start,
                        digest,
                    }),
                )
            }
            Command::Change(id, action) => Command::Change(id, action),
            Command::Edit { effect, overrides, compiled, emitters } => {
                Command::Edit { effect, overrides, compiled: convert(compiled)?, emitters }
            }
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

/// All that a new emitter is made from.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct EmitterSpec<Effect = Arc<Compiled>> {
    /// What it runs.
    pub compiled: Effect,
    /// The stored effect's name, unless the definition came with the command.
    pub effect: Option<String>,
    /// Its `params` and `schedule` as JSON, if it follows the edits of that effect.
    #[serde(default)]
    pub overrides: Option<Arc<str>>,
    /// The source of its randomness.
    pub seed: Seed,
    /// Where and how it starts, in the API's axes.
    #[serde(flatten)]
    pub setup: Setup,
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
            overrides: None,
            setup: Setup::default(),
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
    /// Changes its tracks and its labels.
    Update(Box<Update>),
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

/// New values for some of an emitter's tracks, and changes to its labels.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Update {
    /// See [`Setup::position`].
    #[serde(skip_serializing_if = "Option::is_none")]
    pub position: Option<Position>,
    /// See [`Setup::target`].
    #[serde(skip_serializing_if = "Option::is_none")]
    pub target: Option<Position>,
    /// See [`Setup::rotation`].
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rotation: Option<Rotation>,
    /// See [`Setup::scale`].
    #[serde(skip_serializing_if = "Option::is_none")]
    pub scale: Option<Factor>,
    /// See [`Setup::intensity`].
    #[serde(skip_serializing_if = "Option::is_none")]
    pub intensity: Option<Factor>,
    /// See [`Setup::tint`].
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tint: Option<Tint>,
    /// Over how many ticks they arrive. Zero is a jump.
    pub glide: u32,
    /// Whether its labels are dropped before `labels` is merged in.
    pub drop_labels: bool,
    /// Labels to set, or with `None` to remove.
    pub labels: BTreeMap<String, Option<String>>,
}

impl From<Update> for Action {
    fn from(update: Update) -> Action {
        Action::Update(Box::new(update))
    }
}

impl Action {
    /// Moves the emitter and changes nothing else.
    pub fn move_to(position: Position, glide: u32) -> Action {
        Update { position: Some(position), glide, ..Update::default() }.into()
    }

    /// As meant with y pointing the other way.
    pub(crate) fn flipped(mut self) -> Action {
        match &mut self {
            Action::Update(update) => {
                update.position = update.position.map(Position::flipped);
                update.target = update.target.map(Position::flipped);
                update.rotation = update.rotation.map(Rotation::flipped);
            }
            Action::Burst { position, .. } => *position = position.map(Position::flipped),
            Action::Pause | Action::Resume => {}
        }
        self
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
