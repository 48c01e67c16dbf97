//! Reads a command from its JSON, and writes its answer.

use serde_json::{Value, json};
use sparkcast_effect::json::{self, Node, Object};
use sparkcast_protocol::Answer;
use sparkcast_scene::{Action, Command, EmitterId, Outcome, Selector, Update};

use super::command_schemas::{self, Verb};
use super::guard::Pass;
use super::problem::{Kind, Problem, ProblemBody, Result};
use super::{App, cues, effects, emitter_bodies};
use crate::access::Grant;
use crate::digest;

/// Where a command comes from, as far as that decides what it may say.
#[derive(Default)]
pub(super) struct Sender {
    player: Option<String>,
    /// Whether it is kept for later, as a cue or a trigger's.
    is_stored: bool,
    /// The connection that its emitter is to be tied to.
    pub tie: Option<(String, u32)>,
}

impl Sender {
    pub fn of(pass: &Pass) -> Sender {
        Sender { player: pass.grant().and_then(Grant::player), ..Sender::default() }
    }

    pub fn stored() -> Sender {
        Sender { is_stored: true, ..Sender::default() }
    }

    /// `more` are the keys that the caller reads itself. A player's command has yet to be confined.
    pub fn read(&self, app: &App, command: &Node, more: &[&str]) -> Result<Command> {
        let (verb, fields) = command_schemas::fields(command, more)?;
        let name = || fields.required("id")?.name().map(str::to_owned);
        let change = |action| Ok(Command::Change(EmitterId(name()?), action));
        let clears = || {
            Ok::<_, Problem>(
                fields.optional("particles", |it| it.choice("value", &[("clear", ())]))?.is_some(),
            )
        };
        match verb {
            Verb::Spawn => self.spawn(
                app,
                fields.optional("id", Node::name)?.map(|id| EmitterId(id.to_owned())),
                &fields,
            ),
            Verb::Move => {
                let bridges_gap = fields.get("glide")?.is_none();
                change(Update { bridges_gap, ..emitter_bodies::update(&fields)? }.into())
            }
            Verb::Update => change(emitter_bodies::update(&fields)?.into()),
            Verb::Burst => change(emitter_bodies::burst(&fields)?),
            Verb::Pause => change(Action::Pause),
            Verb::Resume => change(Action::Resume),
            Verb::Renew => Ok(Command::Renew {
                selector: selector(&fields)?,
                lease: emitter_bodies::lease(&fields)?,
            }),
            Verb::Stop => Ok(Command::Remove { selector: selector(&fields)?, clear: clears()? }),
            Verb::Run | Verb::Cancel if self.player.is_some() => {
                Err(forbidden(&fields.required("type")?, "only an admin may run or cancel a show"))
            }
            Verb::Run => cues::run(app, &fields),
            Verb::Cancel => Ok(Command::Cancel { run: name()?, clear: clears()? }),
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
        let mut spec = emitter_bodies::spec(fields, &app.library)?;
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

fn selector(fields: &Object) -> json::Result<Selector> {
    match (fields.optional("id", Node::name)?, fields.get("labels")?) {
        (Some(id), None) => Ok(Selector::Id(EmitterId(id.to_owned()))),
        (None, Some(node)) => {
            // Leaving one out would widen the choice.
            let pair = |(key, value): (String, Option<String>)| Some(key).zip(value);
            let labels: Option<_> = emitter_bodies::labels(&node)?.into_iter().map(pair).collect();
            labels
                .map(Selector::Labelled)
                .ok_or_else(|| node.error("a label to choose by cannot be null"))
        }
        _ => Err(fields.node().error("give either \"id\" or \"labels\"")),
    }
}

/// Whether a command's answer counts emitters, and names none.
pub(super) fn is_plural(command: &Value) -> bool {
    match command["type"].as_str() {
        Some("renew" | "stop") => command["id"].is_null(),
        kind => kind == Some("cancel"),
    }
}

pub(super) fn answer(app: &App, result: Result<Outcome>, is_plural: bool) -> Answer {
    match result {
        Ok(Outcome { tick, is_new, mut emitters, run, .. }) => Answer {
            status: if is_new { 201 } else { 200 },
            tick: Some(tick),
            count: is_plural.then_some(emitters.len()),
            id: run.map(|run| run.id).or(emitters.pop().filter(|_| !is_plural).map(|it| it.id.0)),
            problem: None,
        },
        Err(problem) => {
            problem.limit.inspect(|name| app.services.metrics.count_refusal(name));
            let problem = ProblemBody::from(problem);
            Answer { status: problem.status, problem: Some(problem), ..Answer::default() }
        }
    }
}
