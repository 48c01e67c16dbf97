//! A scene's alerts, which play one at a time.
//!
//! Only an entry moves the queue on, so no alert is played while no server runs. Logs and checkpoints
//! hold these types as JSON, so a field that is added needs a default.

use std::collections::{BTreeSet, VecDeque};
use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use sparkcast_effect::Compiled;
use sparkcast_protocol::{EmitterSerial, Tick};

use crate::Command;

/// One call of a trigger that queues.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Alert {
    /// Its name in the queue.
    pub id: String,
    /// The trigger's name.
    pub trigger: String,
    /// What the call gave the trigger's parameters.
    pub params: Map<String, Value>,
    /// The most seconds for which it keeps the next one waiting.
    pub hold: f64,
    /// When it was accepted, as an RFC 3339 time.
    pub queued_at: String,
}

/// What can be asked of a queue.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum QueueCommand<Effect = Arc<Compiled>> {
    /// Adds an alert, with the command that starts its emitter or its run.
    Add(Arc<Alert>, Box<Command<Effect>>),
    /// Goes on to the next, if the one with this id is still playing. Several nodes may ask at once.
    Next(String),
    /// Ends one at once: that with an id, or else the one that is playing.
    Skip(Option<String>),
    /// Ends them all.
    Clear,
}

impl<Effect> QueueCommand<Effect> {
    pub(crate) fn map_effect<Other, Error>(
        self,
        convert: &mut impl FnMut(Effect) -> Result<Other, Error>,
    ) -> Result<QueueCommand<Other>, Error> {
        Ok(match self {
            Self::Add(alert, it) => QueueCommand::Add(alert, it.map_effect(convert)?.into()),
            Self::Next(id) => QueueCommand::Next(id),
            Self::Skip(id) => QueueCommand::Skip(id),
            Self::Clear => QueueCommand::Clear,
        })
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Playing {
    pub alert: Arc<Alert>,
    /// When its hold ends.
    pub until: Tick,
    pub started: Started,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Started {
    Emitter(EmitterSerial),
    Run(String),
}

/// Some wait only while one is playing.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Queue<Effect = Arc<Compiled>> {
    pub playing: Option<Playing>,
    pub waiting: VecDeque<(Arc<Alert>, Command<Effect>)>,
    /// The runs that have outlasted their holds, and have cues to come.
    pub overrunning: BTreeSet<String>,
}

impl<Effect> Default for Queue<Effect> {
    fn default() -> Self {
        Queue { playing: None, waiting: VecDeque::new(), overrunning: BTreeSet::new() }
    }
}

impl<Effect> Queue<Effect> {
    pub fn map_effect<Other, Error>(
        self,
        convert: &mut impl FnMut(Effect) -> Result<Other, Error>,
    ) -> Result<Queue<Other>, Error> {
        let waiting = self.waiting.into_iter().map(|it| Ok((it.0, it.1.map_effect(convert)?)));
        let waiting = waiting.collect::<Result<_, _>>()?;
        Ok(Queue { playing: self.playing, waiting, overrunning: self.overrunning })
    }

    /// Those of the alerts that wait.
    pub fn commands(&self) -> impl Iterator<Item = &Command<Effect>> {
        self.waiting.iter().map(|it| &it.1)
    }
}
