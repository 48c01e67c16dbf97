//! What can be asked of a scene.
//!
//! Logs and checkpoints hold these types as JSON, so a field that is added needs a default.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use sparkcast_effect::{Assets, Compiled};
use sparkcast_protocol::Audience;

use crate::{
    Action, Cue, EmitterSpec, Outage, PropCommand, PropKind, QueueCommand, Repeat, SceneLimits,
    Settings, SettingsPatch, Start,
};

/// An emitter's name in its scene.
#[derive(
    Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema,
)]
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
    /// Starts the leases that were running when these began again, from when they ended.
    Outages(Vec<Outage>),
    /// A command that may be sent again: if it was accepted before, so is its outcome given again.
    Once(Retry, Box<Command<Effect>>),
    /// A player's command: it reaches only their own emitters, and has to fit their quota. Last come their groups.
    As(String, Box<Command<Effect>>, #[serde(default)] Vec<String>),
    /// A trigger's command, which is refused if the trigger fired too lately.
    Cooled {
        /// What tells the trigger from others.
        trigger: String,
        /// How long it then rests.
        ticks: u32,
        /// What it fires.
        command: Box<Command<Effect>>,
    },
    /// Commands that are all applied, in order, or none.
    Together(Vec<Command<Effect>>),
    /// Makes the scene, or replaces its settings.
    Open(Settings),
    /// Changes some settings of a scene that exists.
    Adjust(Box<SettingsPatch>),
    /// Sets the stored effects that viewers get ready for.
    Preload {
        /// By their names.
        effects: BTreeMap<String, Effect>,
        /// Whether it only gives new definitions to those that are still preloaded.
        is_edit: bool,
    },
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
    /// Is about solids or forces.
    Prop(PropKind, PropCommand),
    /// Starts leases again: those of props too, unless it names an emitter.
    Renew {
        /// Which.
        selector: Selector,
        /// In ticks, in place of the lease that each has.
        lease: Option<u32>,
    },
    /// Removes emitters, and for a tie its props.
    Remove {
        /// Which.
        selector: Selector,
        /// Whether their particles go at once rather than live out.
        clear: bool,
    },
    /// Is about the queue of alerts.
    Queue(QueueCommand<Effect>),
    /// Runs a show.
    Run {
        /// The run's name in the scene.
        id: String,
        /// The show's.
        show: String,
        /// The values that it was given for the show's parameters.
        #[serde(default, skip_serializing_if = "Map::is_empty")]
        params: Map<String, Value>,
        /// What the cues count from.
        start: Start,
        /// Who is told of the run. Each cue has its own.
        #[serde(default, skip_serializing_if = "Audience::is_open")]
        audience: Audience,
        /// In order of time.
        cues: Vec<Cue<Effect>>,
        /// When it starts from then on, again and again.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        repeat: Option<Repeat>,
    },
    /// Drops a run's cues, and removes the emitters that it has made.
    Cancel {
        /// Which.
        run: String,
        /// Whether one that repeats comes again at its next time.
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        keeps_schedule: bool,
        /// Whether their particles go at once rather than live out.
        clear: bool,
    },
}

impl<Effect> Command<Effect> {
    /// What it asks, whoever asks and however often.
    pub fn inner(&self) -> &Command<Effect> {
        match self {
            Command::Once(_, command)
            | Command::As(_, command, _)
            | Command::Cooled { command, .. } => command.inner(),
            command => command,
        }
    }

    /// Whether it makes its scene, if that does not exist.
    pub fn implies_scene(&self) -> bool {
        matches!(
            self.inner(),
            Command::Create(..)
                | Command::Run { .. }
                | Command::Prop(_, PropCommand::Put(..))
                | Command::Queue(QueueCommand::Add(..))
        )
    }

    /// Those of the run that it begins, if it does.
    pub(crate) fn cues(&self) -> &[Cue<Effect>] {
        if let Command::Run { cues, .. } = self { cues } else { &[] }
    }

    /// See [`Update::attach`](crate::Update::attach). `users` is asked only where fonts may matter.
    pub fn with_assets(
        mut self,
        assets: &Assets,
        users: impl FnOnce(&EmitterId) -> Vec<crate::FontUser>,
    ) -> Command<Effect> {
        if let Command::Change(id, Action::Update(update)) = &mut self
            && !update.params.is_empty()
        {
            update.attach(assets, &if assets.has_fonts() { users(id) } else { Vec::new() });
        }
        self
    }

    /// The same command, naming its effects in another way.
    pub fn map_effect<Other, Error>(
        self,
        convert: &mut impl FnMut(Effect) -> Result<Other, Error>,
    ) -> Result<Command<Other>, Error> {
        let mut inner = |command: Command<Effect>| command.map_effect(convert);
        Ok(match self {
            Command::Limit(limits) => Command::Limit(limits),
            Command::Outages(outages) => Command::Outages(outages),
            Command::Once(retry, command) => Command::Once(retry, inner(*command)?.into()),
            Command::As(player, command, groups) => {
                Command::As(player, inner(*command)?.into(), groups)
            }
            Command::Cooled { trigger, ticks, command } => {
                Command::Cooled { trigger, ticks, command: inner(*command)?.into() }
            }
            Command::Together(commands) => {
                Command::Together(commands.into_iter().map(inner).collect::<Result<_, _>>()?)
            }
            Command::Open(settings) => Command::Open(settings),
            Command::Adjust(patch) => Command::Adjust(patch),
            Command::Preload { effects, is_edit } => {
                let effects = effects.into_iter().map(|(name, it)| Ok((name, convert(it)?)));
                Command::Preload { effects: effects.collect::<Result<_, _>>()?, is_edit }
            }
            Command::Close => Command::Close,
            Command::Create(id, spec) => Command::Create(id, spec.map_effect(convert)?.into()),
            Command::Change(id, action) => Command::Change(id, action),
            Command::Prop(kind, command) => Command::Prop(kind, command),
            Command::Edit { effect, overrides, compiled, emitters } => {
                Command::Edit { effect, overrides, compiled: convert(compiled)?, emitters }
            }
            Command::Renew { selector, lease } => Command::Renew { selector, lease },
            Command::Remove { selector, clear } => Command::Remove { selector, clear },
            Command::Queue(command) => Command::Queue(command.map_effect(convert)?),
            Command::Run { id, show, params, start, audience, cues, repeat } => Command::Run {
                id,
                show,
                params,
                start,
                audience,
                cues: Cue::map_effects(cues, convert)?,
                repeat,
            },
            Command::Cancel { run, clear, keeps_schedule } => {
                Command::Cancel { run, clear, keeps_schedule }
            }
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
    /// Who asked, if that is a player.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub player: Option<String>,
}

/// Which emitters a command is about.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Selector {
    /// One, which must exist.
    Id(EmitterId),
    /// Those that have all of these labels.
    Labelled(Vec<(String, String)>),
    /// Those that are tied to this connection.
    Tied(String),
}
