//! Reads commands from their JSON.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use futures_util::future::BoxFuture;
use serde_json::{Value, json};
use sparkcast_effect::Assets;
use sparkcast_json::{Node, Object};
use sparkcast_protocol::Seed;
use sparkcast_scene::requests::answers::Kind;
use sparkcast_scene::requests::emitters::{audience, seed, start};
use sparkcast_scene::requests::verbs::{self, Verb};
use sparkcast_scene::requests::{self, Asked, shows};
use sparkcast_scene::{Command, Custody, EmitterId, PropCommand, Repeat};

use super::app::{App, check_limits};
use super::callers::Caller;
use super::problem::{Problem, Result};
use super::{assets, edits};
use crate::base::digest;
use crate::scenes::Host;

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
    /// The atlases that a trigger's call has brought.
    pub fetched: Assets,
}

const STORED: CommandReader = CommandReader {
    player: None,
    effects: None,
    groups: Vec::new(),
    host: None,
    is_stored: true,
    tie: None,
    fetched: Assets(BTreeMap::new()),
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
pub(super) fn check_stored(app: &App, command: &Node) -> Result<Command> {
    STORED.read(app, command, &[])
}

impl CommandReader {
    /// `more` are the keys that the caller reads itself. A player's command has yet to be confined.
    pub fn read(&self, app: &App, command: &Node, more: &[&str]) -> Result<Command> {
        let (verb, fields) = verbs::fields(command, more)?;
        if matches!(verb, Verb::Run | Verb::Cancel) && self.player.is_some() {
            return forbid(&fields.required("type")?, "only an admin may run or cancel a show");
        } else if verb == Verb::Wind && self.player.is_some() {
            return forbid(&fields.required("type")?, "only an admin may change the wind");
        } else if matches!(verb, Verb::Skip | Verb::ClearQueue) && self.player.is_some() {
            return forbid(&fields.required("type")?, "only an admin may change the queue");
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
            Asked::Run => read_run(app, fields, &self.fetched)?,
            Asked::Ready(command) => {
                assets::attach(app, self.host.as_deref(), command, &self.fetched)
            }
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
        let mut spec = app.library.spec(fields, &self.fetched)?;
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

/// The command that plays a show by itself.
pub(super) fn read_show<'a>(
    app: &App,
    show: &Node<'a>,
    given: Option<&Node<'a>>,
    seed: Seed,
) -> Result<Command> {
    shows::run_alone(show, given, seed, |command, more| STORED.read(app, command, more))
}

fn forbid<T>(node: &Node, detail: &str) -> Result<T> {
    Err(Problem::new(Kind::Forbidden, detail).at(node.pointer()))
}

/// The command that runs a stored show.
pub(super) fn read_run(app: &App, fields: &Object, fetched: &Assets) -> Result<Command> {
    let name = fields.required("show")?;
    let show = app.library.show(name.text()?).map_err(|absent| name.error(absent))?;
    let id = fields.optional("id", shows::short_id)?.map_or_else(|| app.new_id(), str::to_owned);
    let (given, definition) = (fields.get("params")?, Node::at(&show.definition, name.pointer()));
    let audience = audience(fields)?;
    let reader = CommandReader { fetched: fetched.clone(), ..STORED };
    let read = |command: &Node, more: &[&str]| reader.read(app, command, more);
    let cues = shows::cues(&definition, given.as_ref(), (&id, &audience), seed(fields)?, read)?;
    Ok(Command::Run {
        id,
        show: name.text()?.to_owned(),
        params: given.and_then(|it| it.value().as_object().cloned()).unwrap_or_default(),
        start: start(fields)?,
        audience,
        cues,
        repeat: Repeat::read(fields)?,
    })
}
