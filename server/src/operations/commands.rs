//! Sends a caller's commands to scenes: one, or many for many scenes.

use std::collections::BTreeMap;
use std::sync::Arc;

use futures_util::future::join_all;
use serde_json::Value;
use sparkcast_effect::Assets;
use sparkcast_json::{Node, Object};
use sparkcast_protocol::Answer;
use sparkcast_scene::requests::answers::{self, Kind, is_plural};
use sparkcast_scene::requests::emitters::SPEC;
use sparkcast_scene::requests::schema::{keys, only};
use sparkcast_scene::requests::verbs::{RUN, Verb};
use sparkcast_scene::{Command, EmitterId, Outcome, Refusal, Retry};

use super::app::{App, submit};
use super::callers::{Caller, Guard};
use super::problem::{Problem, Result};
use super::reader::{CommandReader, read_run, spawn_digest, with_reader};
use crate::access::Role;
use crate::base::digest;
use crate::scenes::Host;

/// A request's JSON.
pub(crate) struct Body {
    pub value: Value,
    /// If it has a key under which it is to be applied once.
    pub retry: Option<Retry>,
}

impl Body {
    pub fn root(&self) -> Node<'_> {
        Node::root(&self.value)
    }

    /// Its fields, which must be among a schema's.
    pub fn fields(&self, schema: &Value) -> Result<Object<'_>> {
        Ok(only(&self.root(), &keys(schema))?)
    }
}

/// A caller's request, as far as it is about one scene.
pub(crate) struct InScene {
    pub app: Arc<App>,
    pub caller: Caller,
    pub scene: String,
}

/// A command's place in a request, and its JSON.
type Asked<'a> = (usize, Node<'a>);

impl InScene {
    /// Sends a command to a scene that exists.
    pub async fn send(&self, command: Command, retry: Option<Retry>) -> Result<Outcome> {
        let command = super::assets::attach(
            &self.app,
            self.app.scenes.running(&self.scene).as_deref(),
            command,
            &Assets::default(),
        );
        match self.first_outcome(retry.as_ref()) {
            Some(outcome) => outcome,
            None => submit(self.app.existing(&self.scene)?, self.wrap(retry, command)).await,
        }
    }

    /// Starts an effect, under an id of the caller's or a new one.
    pub async fn spawn(&self, id: Option<EmitterId>, body: &Body) -> Result<Outcome> {
        let (InScene { app, caller, scene }, player) = (self, self.caller.player());
        if let Some(outcome) = self.first_outcome(body.retry.as_ref()) {
            return outcome;
        }
        let blame = |problem: Problem| problem.blaming("/effect");
        let sending = with_reader(app, Some(caller), [&body.value], |mut reader| {
            reader.host = app.scenes.running(scene);
            let command = reader.spawn(app, id.clone(), &body.fields(&SPEC)?).map_err(blame)?;
            let host = app.with_room(scene, player.as_deref())?;
            Ok(submit(host, self.wrap(body.retry.clone(), command)))
        });
        async { sending?.await.map_err(blame) }.await.or_else(|problem| {
            // An asset that it names may have gone since it was made. Nothing would renew a lease.
            let id = id.filter(|_| body.value["lease"].is_null());
            let digest = || spawn_digest(&body.value, &player, &None);
            let repeat = |id| app.scenes.find(scene)?.live.read(|it| it.repetition(&id, &digest()));
            id.and_then(repeat).ok_or(problem)
        })
    }

    /// Makes or changes a solid or a force. The body has the fields of a schema, and the id is apart.
    pub async fn send_for_prop(
        &self,
        verb: Verb,
        id: Option<String>,
        schema: &Value,
        body: Body,
    ) -> Result<Outcome> {
        let InScene { app, caller, scene } = self;
        if let Some(outcome) = self.first_outcome(body.retry.as_ref()) {
            return outcome;
        }
        body.fields(schema)?;
        let Body { mut value, retry } = body;
        value["id"] = id.into();
        let sending = with_reader(app, Some(caller), [], |reader| {
            let command = reader.read_as(app, verb, &Node::root(&value).any_object()?)?;
            let host =
                app.host_for(scene, caller.player().as_deref(), std::slice::from_ref(&command))?;
            Ok(submit(host, self.wrap(retry, command)))
        });
        sending?.await
    }

    pub async fn run_show(&self, body: &Body) -> Result<Outcome> {
        if let Some(outcome) = self.first_outcome(body.retry.as_ref()) {
            return outcome;
        }
        let run = read_run(&self.app, &body.fields(&RUN)?, &Assets::default())?;
        let command = self.wrap(body.retry.clone(), run);
        let outcome = submit(self.app.with_room(&self.scene, None)?, command).await;
        outcome.map_err(|it| it.blaming("/show"))
    }

    /// A retry is answered before it is checked again: its effect or its scene may have gone since.
    fn first_outcome(&self, retry: Option<&Retry>) -> Option<Result<Outcome>> {
        let (retry, host) = (retry?, self.app.scenes.running(&self.scene)?);
        Some(host.live.read(|it| it.receipt(retry))?.map_err(Into::into))
    }

    /// The command, confined if it is a player's, and applied once for a key if there is one.
    fn wrap(&self, retry: Option<Retry>, command: Command) -> Command {
        match (retry, self.caller.confine(command)) {
            (Some(retry), command) => Command::Once(retry, Box::new(command)),
            (None, command) => command,
        }
    }
}

pub(super) fn answer(app: &App, result: Result<Outcome>, is_plural: bool) -> Answer {
    if let Err(Problem { limit: Some(name), .. }) = result {
        app.services.metrics.count_refusal(name);
    }
    answers::answer(result.map_err(Into::into), is_plural)
}

/// Sends commands for any scenes, and gives an answer for each.
pub(crate) async fn send_many(app: &Arc<App>, caller: &Caller, body: &Body) -> Result<Vec<Answer>> {
    let fields = body.root().object(&["commands", "atomic"])?;
    let commands = fields.required("commands")?.list(0..=usize::MAX)?;
    let is_atomic = fields.flag("atomic")?;
    let too_many = |limit| Problem::limited(Kind::TooLarge, "there are too many commands", limit);
    let few = app.services.limits.bulk_commands.allows(commands.len() as u64);
    few.map_err(|limit| too_many(limit).at("/commands"))?;
    // The request has counted as one.
    app.check_rate(caller.key(), commands.len().saturating_sub(1))?;

    let (mut by_scene, mut results) = (BTreeMap::<_, Vec<Asked>>::new(), Vec::new());
    for (index, command) in commands.iter().enumerate() {
        match command.any_object().and_then(|fields| fields.required("scene")?.name()) {
            Ok(scene) => by_scene.entry(scene).or_default().push((index, command.clone())),
            // It could have been meant for any of the scenes.
            Err(error) if is_atomic => return Err(error.into()),
            Err(error) => results.push((index, Err(error.into()))),
        }
    }
    let sending = with_reader(app, Some(caller), commands.iter().map(Node::value), |reader| {
        Ok(join_all(by_scene.iter().map(|(scene, asked)| {
            let permission = caller.check_for(app, Guard::Scene(Role::Play), scene);
            let (app, caller, scene) = (app.clone(), caller.clone(), scene.to_string());
            let (within, retry) = (InScene { app, caller, scene }, body.retry.as_ref());
            Part { within, asked, reader: reader.clone(), retry, permission }.send(is_atomic)
        })))
    });
    let places = by_scene.values().flatten().map(|it| it.0).collect::<Vec<_>>();
    let outcomes = sending?.await.into_iter().flatten();
    results.extend(places.into_iter().zip(outcomes));
    results.sort_by_key(|it| it.0);
    let reply = |(index, it): (usize, _)| answer(app, it, is_plural(commands[index].value()));
    Ok(results.into_iter().map(reply).collect())
}

/// One scene's commands, of a request with many.
struct Part<'a> {
    within: InScene,
    asked: &'a [Asked<'a>],
    reader: CommandReader,
    retry: Option<&'a Retry>,
    /// Whether the caller may play there.
    permission: Result<()>,
}

impl Part<'_> {
    async fn send(mut self, is_atomic: bool) -> Vec<Result<Outcome>> {
        let InScene { app, caller, scene } = &self.within;
        let visited = app.visit(scene, caller.beat.filter(|_| self.permission.is_ok())).await;
        let makes_room = |it: &Asked| {
            matches!(
                it.1.value()["type"].as_str(),
                Some("stop" | "cancel" | "skip" | "clear_queue")
            )
        };
        self.reader.host = app.scenes.running(scene).filter(|_| !self.asked.iter().any(makes_room));
        match visited {
            Err(error) => vec![Err(error.into()); self.asked.len()],
            Ok(_held) if is_atomic => self.together().await,
            Ok(_held) => self.singly().await,
        }
    }

    async fn read(&self, command: &Node<'_>) -> Result<Command> {
        // Compiling a thousand effects must not hold up the thread.
        tokio::task::consume_budget().await;
        self.permission.clone().map_err(|it| it.at(command.pointer()))?;
        self.reader.read(&self.within.app, command, &["scene"])
    }

    /// A key of its own for the command at a place among its scene's.
    fn retry(&self, place: usize) -> Option<Retry> {
        self.retry.map(|it| Retry { key: digest(format!("{} {place}", it.key)), ..it.clone() })
    }

    fn first_outcome(&self, place: usize) -> Option<Result<Outcome>> {
        self.within.first_outcome(self.retry(place).filter(|_| self.permission.is_ok()).as_ref())
    }

    fn host(&self, commands: &[Command]) -> Result<Arc<Host>> {
        let InScene { app, caller, scene } = &self.within;
        app.host_for(scene, caller.player().as_deref(), commands)
    }

    async fn singly(&self) -> Vec<Result<Outcome>> {
        // Those that are answered without the log.
        let (mut early, mut commands) = (Vec::new(), Vec::new());
        for (place, (_, node)) in self.asked.iter().enumerate() {
            early.push(match self.first_outcome(place) {
                // The key came with another request, so none of this one is applied.
                Some(Err(problem)) => return vec![Err(problem); self.asked.len()],
                None => self.read(node).await.map(|command| commands.push(command)).err().map(Err),
                repeated => repeated,
            });
        }
        let mut replies = self.host(&commands).map(|host| {
            let places = (0..early.len()).filter(|&place| early[place].is_none());
            let wrap = |(place, command)| self.within.wrap(self.retry(place), command);
            host.live.submit_all(places.zip(commands).map(wrap).collect()).into_iter()
        });
        let mut results = Vec::new();
        for (early, (_, node)) in early.into_iter().zip(self.asked) {
            let late = async {
                let next = replies.as_mut().map_err(|it| it.clone())?.next();
                Ok::<_, Problem>(next.ok_or_else(Problem::stopping)?.await??)
            };
            results.push(match early {
                Some(result) => result,
                None => late.await.map_err(|it| it.below(node.pointer())),
            });
        }
        results
    }

    async fn together(&self) -> Vec<Result<Outcome>> {
        let (culprit, problem) = match self.try_together().await {
            Ok(outcome) => return outcome.parts.into_iter().map(Ok).collect(),
            Err(failure) => failure,
        };
        let result = |(place, (_, node)): (usize, &Asked)| {
            let other = culprit.filter(|&it| it != place).ok_or_else(|| problem.clone())?;
            let other = self.asked[other].1.pointer();
            let detail = format!("{other} was refused, so no command for this scene was applied");
            Err(Problem::new(Kind::NotApplied, detail).at(node.pointer()))
        };
        self.asked.iter().enumerate().map(result).collect()
    }

    /// A failure may be that of one of the commands.
    async fn try_together(&self) -> Result<Outcome, (Option<usize>, Problem)> {
        let mut commands = Vec::new();
        if let Some(repeated) = self.first_outcome(0) {
            return repeated.map_err(|it| (None, it));
        }
        for (place, (_, node)) in self.asked.iter().enumerate() {
            commands.push(self.read(node).await.map_err(|it| (Some(place), it))?);
        }
        let host = self.host(&commands).map_err(|it| (None, it))?;
        let command = self.within.wrap(self.retry(0), Command::Together(commands));
        match host.live.submit(command).await.map_err(|it| (None, it.into()))? {
            Err(Refusal::Part(place, refusal)) => {
                Err((Some(place), Problem::from(*refusal).below(self.asked[place].1.pointer())))
            }
            other => other.map_err(|it| (None, it.into())),
        }
    }
}
