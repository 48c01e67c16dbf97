//! How a scene answers. Receipts hold outcomes as JSON, so a field that is added needs a default.

use serde::{Deserialize, Serialize};
use sparkcast_json::FieldError;
use sparkcast_protocol::{TICKS_PER_SECOND, Tick};

use crate::{EmitterId, EmitterView, PropKind, PropView, RunView};

/// What an accepted command did.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Outcome {
    /// When it takes effect.
    pub tick: Tick,
    /// Whether the scene or emitter that it names is new.
    pub is_new: bool,
    /// The emitters that it was about, as they are after it.
    pub emitters: Vec<EmitterView>,
    /// Likewise the solids or the forces.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub props: Vec<PropView>,
    /// The run that it began.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub run: Option<Box<RunView>>,
    /// The ids of the alerts that it queued or ended.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub alerts: Vec<String>,
    /// The outcomes of commands that were applied together.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub parts: Vec<Outcome>,
}

impl Outcome {
    pub(crate) fn new(tick: Tick, is_new: bool, emitters: Vec<EmitterView>) -> Outcome {
        let (props, run, alerts, parts) = Default::default();
        Outcome { tick, is_new, emitters, props, run, alerts, parts }
    }

    pub(crate) fn shift(&mut self, ticks: i64) {
        let views = self.emitters.iter_mut().flat_map(|it| [&mut it.tick, &mut it.start_tick]);
        let runs = self.run.iter_mut().flat_map(|it| [&mut it.start_tick, &mut it.end_tick]);
        views
            .chain(runs)
            .chain(self.props.iter_mut().map(|it| &mut it.tick))
            .chain([&mut self.tick])
            .for_each(|tick| *tick = tick.shifted(ticks));
        self.parts.iter_mut().for_each(|part| part.shift(ticks));
    }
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
    /// A player asked about an emitter that is not theirs.
    #[error("emitter \"{0}\" belongs to someone else")]
    NotOwned(EmitterId),
    /// The solid or the force has not been made, or has gone.
    #[error("there is no {} {:?} in this scene", .0.noun(), .1)]
    NoProp(PropKind, String),
    /// A player asked about one that is not theirs.
    #[error("{} {:?} belongs to someone else", .0.noun(), .1)]
    PropNotOwned(PropKind, String),
    /// Nothing is left of the run.
    #[error("there is no run {0:?} in this scene")]
    NoRun(String),
    /// The alert has been played, or was never queued.
    #[error("there is no alert {0:?} in this scene's queue")]
    NoAlert(String),
    /// A run with this id still has cues to come.
    #[error("run {0:?} is under way; cancel it first, or use another id")]
    Running(String),
    /// A trigger may fire again after so many ticks.
    #[error("the trigger can fire again in {:.2} s", *.0 as f64 / TICKS_PER_SECOND as f64)]
    Cooling(i64),
    /// A player may change parameters again after so many ticks.
    #[error("this effect is slow to compile; change parameters again in {:.2} s", *.0 as f64 / TICKS_PER_SECOND as f64)]
    Resting(i64),
    /// The command at this index kept those that came together with it from being applied.
    #[error("{1}")]
    Part(usize, Box<Refusal>),
    /// One of the command's fields does not suit the emitter.
    #[error("{}", .0.message)]
    Invalid(FieldError),
    /// Another command changed the camera first.
    #[error("the camera keeps being changed by others")]
    Outdated,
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
    /// A player would hold more than one may.
    #[error("the player would need {needed}, and the limit \"{what}\" allows {limit}")]
    OverQuota {
        /// The limit's name.
        what: &'static str,
        /// The player's total with the command.
        needed: u64,
        /// The most allowed.
        limit: u64,
    },
}
