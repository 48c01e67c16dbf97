//! Reads commands from their JSON, and shows into the cues of a run.

use std::collections::BTreeSet;
use std::sync::Arc;

use futures_util::future::BoxFuture;
use serde_json::{Value, json};
use sparkcast_effect::params;
use sparkcast_json::{self as json, Node, Object};
use sparkcast_protocol::{Audience, Seed};
use sparkcast_scene::requests::answers::Kind;
use sparkcast_scene::requests::emitters::{audience, seed, start, ticks};
use sparkcast_scene::requests::verbs::{self, Verb};
use sparkcast_scene::requests::{self, Asked};
use sparkcast_scene::{
    Action, Command, Cue, Custody, EmitterId, MAX_LABELS, PropCommand, RUN_LABEL, Selector, Update,
};
use sparkcast_sim::random::hash;

use super::app::{App, check_limits};
use super::callers::Caller;
use super::problem::{Problem, Result};
use super::{assets, edits};
use crate::base::digest;
use crate::scenes::Host;

pub(crate) const MAX_CUES: usize = 2000;
/// In seconds.
const MAX_AT: f64 = 7.0 * 86_400.0;
/// An emitter's id is its run's, a hyphen, and its own in the show.
const MAX_ID_BYTES: usize = 31;

/// Knows where a command comes from, as far as that decides what it may say.
#[derive(Clone)]
pub(super) struct CommandReader {
    player: Option<String>,
    /// The only effects that it may start.
    effects: Option<Vec<String>>,
    /// A player's: the only ones that they may address.
    groups: Vec<String>,
    /// Where it goes, if that may be asked for room before anything is compiled.
    pub host: Option<Arc<Host>>,
    /// Whether it is kept for later, as a cue or a trigger's.
    is_stored: bool,
    /// The connection that its emitter is to be tied to.
    pub tie: Option<(String, u32)>,
}

const STORED: CommandReader = CommandReader {
    player: None,
    effects: None,
    groups: Vec::new(),
    host: None,
    is_stored: true,
    tie: None,
};

/// The only way to get a reader. `send` reads the commands that were `asked`, by a caller or by a
/// trigger, and its future ends when their scenes have them. An edit of the library in between would
/// miss their emitters, so this then edits those.
pub(super) fn with_reader<'a, 'json, Sending: Future<Output: Send> + Send + 'a>(
    app: &Arc<App>,
    caller: Option<&Caller>,
    asked: impl IntoIterator<Item = &'json Value>,
    send: impl FnOnce(CommandReader) -> Result<Sending>,
) -> Result<BoxFuture<'a, Sending::Output>> {
    let named = asked.into_iter().filter_map(|it| it["effect"].as_str().map(str::to_owned));
    let named = BTreeSet::from_iter(named);
    let ticket = (!named.is_empty()).then(|| (app.clone(), app.library.ticket()));
    let effects = caller.and_then(|it| it.grant()?.effects.clone());
    let (player, is_stored) = (caller.and_then(Caller::player), caller.is_none());
    let groups = caller.and_then(Caller::grant).map(|it| it.groups.clone()).unwrap_or_default();
    let sending = send(CommandReader { player, effects, groups, is_stored, ..STORED })?;
    Ok(Box::pin(async move {
        let sent = sending.await;
        if let Some((app, ticket)) = ticket {
            // Its future is large, and most commands are moves.
            Box::pin(edits::catch_up(&app, ticket, &named)).await;
        }
        sent
    }))
}

/// Checks a command that is to be stored.
pub(super) fn check_stored(app: &App, command: &Node) -> Result<()> {
    STORED.read(app, command, &[]).map(drop)
}

impl CommandReader {
    /// `more` are the keys that the caller reads itself. A player's command has yet to be confined.
    pub fn read(&self, app: &App, command: &Node, more: &[&str]) -> Result<Command> {
        let (verb, fields) = verbs::fields(command, more)?;
        if matches!(verb, Verb::Run | Verb::Cancel) && self.player.is_some() {
            return forbid(&fields.required("type")?, "only an admin may run or cancel a show");
        } else if verb == Verb::Wind && self.player.is_some() {
            return forbid(&fields.required("type")?, "only an admin may change the wind");
        }
        self.read_as(app, verb, &fields)
    }

    /// Likewise, once its keys have been checked.
    pub fn read_as(&self, app: &App, verb: Verb, fields: &Object) -> Result<Command> {
        let command = match requests::read(verb, fields, &app.library.assets())? {
            Asked::Put(kind, id, mut spec) => {
                self.take_custody(&mut spec.custody, fields)?;
                Command::Prop(kind, PropCommand::Put(id.unwrap_or_else(|| app.new_id()), spec))
            }
            Asked::Spawn(id) => self.spawn(app, id, fields)?,
            Asked::Run => read_run(app, fields)?,
            Asked::Ready(command) => assets::attach(app, self.host.as_deref(), command),
        };
        if let Command::Prop(kind, command) = &command
            && let Some(definition) = command.definition().filter(|_| self.player.is_some())
        {
            if let Some(mould) = &definition.mould {
                return forbid(
                    &fields.required(mould.kind.noun())?,
                    "only an admin may make a solid of a mesh or a picture",
                );
            } else if self.effects.is_some() {
                return forbid(
                    fields.node(),
                    &format!(
                        "a token that lists its effects may only move a {} that it is given",
                        kind.noun()
                    ),
                );
            }
        }
        Ok(command)
    }

    /// Checks a new emitter's or prop's `owner`, and ties it.
    fn take_custody(&self, custody: &mut Custody, fields: &Object) -> Result<()> {
        if let Some(owner) = fields.get("owner")?.filter(|_| self.player.is_some()) {
            return forbid(&owner, "only an admin may name an owner");
        } else if let Some((tie, lease)) = self.tie.clone() {
            if let Some(lease) = fields.get("lease")? {
                return Err(lease.error("give either \"lease\" or \"tied\"").into());
            }
            (custody.tie, custody.lease) = (Some(tie), Some(lease));
        }
        Ok(())
    }

    /// With an id of the caller's own, the same command again restarts nothing.
    pub fn spawn(&self, app: &App, id: Option<EmitterId>, fields: &Object) -> Result<Command> {
        let effect = fields.required("effect")?;
        if effect.value().is_object() && self.player.is_some() {
            return forbid(&effect, "only an admin may send a definition; name a stored effect");
        } else if effect.value().is_object() && self.is_stored {
            return Err(effect.expected("a stored effect's name").into());
        } else if let Some(names) = &self.effects
            && !names.iter().any(|it| effect.value() == it)
        {
            return forbid(&effect, &format!("the token may start only {}", names.join(", ")));
        }
        let audience = audience(fields)?;
        if let Some(other) =
            audience.groups().iter().find(|it| self.player.is_some() && !self.groups.contains(it))
        {
            return forbid(
                &fields.required("audience")?,
                &format!("the token is not in the group {other:?}"),
            );
        }
        if let Some(host) = &self.host {
            host.check_room(id.as_ref(), self.player.as_deref())?;
        }
        let mut spec = app.library.spec(fields)?;
        if self.player.is_some() {
            spec.custody.textures = app.library.assets().pixels_in(&spec.compiled.program);
        }
        check_limits(&spec.compiled, &app.services.limits, effect.pointer())?;
        self.take_custody(&mut spec.custody, fields)?;
        // What is stored is meant to fire each time.
        let sign = || spawn_digest(fields.node().value(), &self.player, &self.tie);
        spec.digest = (id.is_some() && !self.is_stored).then(sign);
        Ok(Command::Create(id.unwrap_or_else(|| EmitterId(app.new_id())), Box::new(spec)))
    }
}

/// Keys are written in sorted order, so neither their order nor spacing enters it.
pub(super) fn spawn_digest(
    spawn: &Value,
    player: &Option<String>,
    tie: &Option<(String, u32)>,
) -> String {
    let mut fields = spawn.as_object().cloned().unwrap_or_default();
    fields.retain(|key, _| !["type", "scene", "id"].contains(&key.as_str()));
    match (player, tie) {
        (None, None) => digest(Value::from(fields).to_string()),
        (player, tie) => digest(json!([fields, player, tie]).to_string()),
    }
}

fn forbid<T>(node: &Node, detail: &str) -> Result<T> {
    Err(Problem::new(Kind::Forbidden, detail).at(node.pointer()))
}

/// The command that runs a stored show.
pub(super) fn read_run(app: &App, fields: &Object) -> Result<Command> {
    let name = fields.required("show")?;
    let show = app.library.show(name.text()?).map_err(|absent| name.error(absent))?;
    let id = fields.optional("id", short_id)?.map_or_else(|| app.new_id(), str::to_owned);
    let (given, definition) = (fields.get("params")?, Node::at(&show.definition, name.pointer()));
    let audience = audience(fields)?;
    let cues = read_cues(app, &definition, given.as_ref(), (&id, &audience), seed(fields)?)?;
    Ok(Command::Run { id, show: name.text()?.to_owned(), start: start(fields)?, audience, cues })
}

/// A show's cues in order of time, and in their own order where that is the same.
pub(super) fn read_cues<'a>(
    app: &App,
    show: &Node<'a>,
    given: Option<&Node<'a>>,
    (run, audience): (&str, &Audience),
    seed: Seed,
) -> Result<Vec<Cue>> {
    let fields = show.object(&["params", "cues"])?;
    let (params, mut cues) = (params::resolve(fields.get("params")?, given)?, Vec::new());
    for (index, written) in (0..).zip(fields.required("cues")?.list(1..=MAX_CUES)?) {
        let filled = fill(&written.clone().with_params(&params))?;
        let node = Node::at(&filled, written.pointer());
        let fields = node.any_object()?;
        if let Some(time) = fields.get("start_at")? {
            return Err(time.error("a cue has its time in \"at\"").into());
        } else if ["run", "cancel"].iter().any(|verb| filled["type"] == *verb) {
            return Err(fields.required("type")?.error("a show cannot run or cancel shows").into());
        }
        let id = match fields.optional("id", own_id)? {
            Some(id) => EmitterId(format!("{run}-{id}")),
            None => EmitterId(format!("{run}-{index}")),
        };
        let mut command = STORED.read(app, &node, &["at"])?;
        let labels = match &mut command {
            Command::Create(_, spec) => {
                spec.seed = fields.get("seed")?.map_or(Seed(hash(seed.0, index)), |_| spec.seed);
                if spec.audience.is_open() {
                    spec.audience = audience.clone();
                }
                Some(&mut spec.labels)
            }
            Command::Prop(_, PropCommand::Put(_, spec)) => Some(&mut spec.labels),
            _ => None,
        };
        if let Some(labels) = labels {
            if labels.len() >= MAX_LABELS {
                let rule = format!("a cue may have {} labels", MAX_LABELS - 1);
                return Err(fields.required("labels")?.error(rule).into());
            }
            labels.insert(RUN_LABEL.to_owned(), run.to_owned());
        }
        confine(&mut command, id, run);
        cues.push(Cue { at: ticks(&fields.required("at")?, MAX_AT)?, command });
    }
    cues.sort_by_key(|cue| cue.at);
    Ok(cues)
}

fn short_id<'a>(node: &Node<'a>) -> json::Result<&'a str> {
    let rule = || format!("an id in a show, or a run's, may have {MAX_ID_BYTES} characters");
    Some(node.name()?).filter(|id| id.len() <= MAX_ID_BYTES).ok_or_else(|| node.error(rule()))
}

/// No two runs' emitters, with or without one, can then have the same id.
fn own_id<'a>(node: &Node<'a>) -> json::Result<&'a str> {
    match short_id(node)? {
        id if id.starts_with(char::is_alphabetic) && !id.contains('-') => Ok(id),
        _ => Err(node.error("an id in a show starts with a letter, and has no hyphen")),
    }
}

/// The JSON as the node reads it, with its parameters' values in place.
fn fill(node: &Node) -> json::Result<Value> {
    match node.value() {
        Value::Object(_) => {
            let entries = node.any_object()?.entries()?.into_iter();
            entries.map(|(key, value)| Ok((key, fill(&value)?))).collect()
        }
        Value::Array(_) => node.list(0..=usize::MAX)?.iter().map(fill).collect(),
        plain => Ok(plain.clone()),
    }
}

/// Keeps a cue to its own run's emitters and props, and them in it.
fn confine(command: &mut Command, id: EmitterId, run: &str) {
    let keep_label = |update: &mut Update| {
        if update.drop_labels || !update.labels.is_empty() {
            update.labels.insert(RUN_LABEL.to_owned(), Some(run.to_owned()));
        }
    };
    match command {
        Command::Create(own, _) => *own = id,
        Command::Prop(_, PropCommand::Put(own, _)) => *own = id.0,
        Command::Change(own, action) => {
            *own = id;
            if let Action::Update(update) = action {
                keep_label(update);
            }
        }
        Command::Prop(_, PropCommand::Change(own, change)) => {
            *own = id.0;
            keep_label(&mut change.update);
        }
        Command::Renew { selector, .. }
        | Command::Remove { selector, .. }
        | Command::Prop(_, PropCommand::Remove(selector)) => match selector {
            Selector::Labelled(labels) => labels.push((RUN_LABEL.to_owned(), run.to_owned())),
            _ => *selector = Selector::Id(id),
        },
        _ => {}
    }
}
