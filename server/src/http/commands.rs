//! Reads a command from its JSON, and writes its answer.

use std::sync::Arc;

use serde_json::{Value, json};
use sparkcast_effect::json::{Node, Object};
use sparkcast_protocol::Answer;
pub(super) use sparkcast_scene::requests::answers::is_plural;
use sparkcast_scene::requests::verbs::{self, Verb};
use sparkcast_scene::requests::{self, Asked, answers};
use sparkcast_scene::{Command, EmitterId, Outcome};

use super::guard::Pass;
use super::problem::{Kind, Problem, Result};
use super::{App, cues, effects};
use crate::digest;
use crate::host::Host;

/// Where a command comes from, as far as that decides what it may say.
#[derive(Default)]
pub(super) struct Sender {
    player: Option<String>,
    /// The only effects that it may start.
    effects: Option<Vec<String>>,
    /// Where it goes, if that may be asked for room before anything is compiled.
    host: Option<Arc<Host>>,
    /// Whether it is kept for later, as a cue or a trigger's.
    is_stored: bool,
    /// The connection that its emitter is to be tied to.
    pub tie: Option<(String, u32)>,
}

impl Sender {
    pub fn of(pass: &Pass) -> Sender {
        let effects = pass.grant().and_then(|grant| grant.effects.clone());
        Sender { player: pass.player(), effects, ..Sender::default() }
    }

    pub fn to(self, host: Option<Arc<Host>>) -> Sender {
        Sender { host, ..self }
    }

    pub fn stored() -> Sender {
        Sender { is_stored: true, ..Sender::default() }
    }

    /// `more` are the keys that the caller reads itself. A player's command has yet to be confined.
    pub fn read(&self, app: &App, command: &Node, more: &[&str]) -> Result<Command> {
        let (verb, fields) = verbs::fields(command, more)?;
        if matches!(verb, Verb::Run | Verb::Cancel) && self.player.is_some() {
            return Err(forbidden(
                &fields.required("type")?,
                "only an admin may run or cancel a show",
            ));
        }
        match requests::read(verb, &fields)? {
            Asked::Spawn(id) => self.spawn(app, id, &fields),
            Asked::Run => cues::run(app, &fields),
            Asked::Ready(command) => Ok(command),
        }
    }

    /// With an id of the caller's own, the same command again restarts nothing.
    pub fn spawn(&self, app: &App, id: Option<EmitterId>, fields: &Object) -> Result<Command> {
        let effect = fields.required("effect")?;
        if effect.value().is_object() && self.player.is_some() {
            return Err(forbidden(
                &effect,
                "only an admin may send a definition; name a stored effect",
            ));
        } else if effect.value().is_object() && self.is_stored {
            return Err(effect.expected("a stored effect's name").into());
        } else if let Some(owner) = fields.get("owner")?.filter(|_| self.player.is_some()) {
            return Err(forbidden(&owner, "only an admin may name an owner"));
        }
        if let Some(names) =
            self.effects.as_ref().filter(|names| !names.iter().any(|it| effect.value() == it))
        {
            return Err(forbidden(
                &effect,
                &format!("the token may start only {}", names.join(", ")),
            ));
        }
        if let Some(host) = &self.host {
            host.check_room(id.as_ref(), self.player.as_deref())?;
        }
        let mut spec = app.library.spec(fields)?;
        if self.player.is_some() {
            spec.custody.textures = app.library.pixels_of(&spec.compiled.program);
        }
        effects::check_limits(&spec.compiled, &app.services.limits, effect.pointer())?;
        if let Some((tie, lease)) = self.tie.clone() {
            if let Some(lease) = fields.get("lease")? {
                return Err(lease.error("give either \"lease\" or \"tied\"").into());
            }
            (spec.custody.tie, spec.custody.lease) = (Some(tie), Some(lease));
        }
        // What is stored is meant to fire each time.
        spec.digest = (id.is_some() && !self.is_stored).then(|| self.digest(fields.node().value()));
        Ok(Command::Create(id.unwrap_or_else(|| EmitterId(new_id(app))), Box::new(spec)))
    }

    /// Keys are written in sorted order, so neither their order nor spacing enters it.
    pub fn digest(&self, spawn: &Value) -> String {
        let mut fields = spawn.as_object().cloned().unwrap_or_default();
        fields.retain(|key, _| !["type", "scene", "id"].contains(&key.as_str()));
        match (&self.player, &self.tie) {
            (None, None) => digest(Value::from(fields).to_string()),
            (player, tie) => digest(json!([fields, player, tie]).to_string()),
        }
    }
}

/// The time comes first, so that a list in order of id is in order of creation.
pub(super) fn new_id(app: &App) -> String {
    format!("{:014x}{:08x}", app.services.clock.now(), fastrand::u32(..))
}

fn forbidden(node: &Node, detail: &str) -> Problem {
    Problem::new(Kind::Forbidden, detail).at(node.pointer())
}

pub(super) fn answer(app: &App, result: Result<Outcome>, is_plural: bool) -> Answer {
    let count =
        |problem: &Problem| problem.limit.inspect(|name| app.services.metrics.count_refusal(name));
    answers::answer(result.inspect_err(|it| _ = count(it)).map_err(Into::into), is_plural)
}
