//! `/v1/commands`: many commands for many scenes in one request.

use std::collections::{BTreeMap, BTreeSet};

use axum::{Extension, Json};
use futures_util::future::join_all;
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::{Value, json};
use sparkcast_effect::json::Node;
use sparkcast_protocol::Answer;
use sparkcast_scene::requests::verbs::any_command;
use sparkcast_scene::{Command, Outcome, Refusal, Retry};

use super::api::{Api, name_schema, object};
use super::commands::{Sender, answer, is_plural};
use super::edits::Edits;
use super::guard::{Guard, Pass};
use super::problem::{Kind, Problem, Result};
use super::request::{Body, once};
use super::{App, State};
use crate::access::Role;
use crate::digest;

#[derive(Serialize, JsonSchema)]
struct Answers {
    /// One for each command, in order.
    answers: Vec<Answer>,
}

/// A command's place in the request, and its JSON.
type Asked<'a> = (usize, Node<'a>);

/// The request, as far as it is about one scene.
struct Request<'a> {
    app: &'a App,
    pass: &'a Pass,
    sender: Sender,
    retry: Option<&'a Retry>,
    scene: &'a str,
    /// Whether the caller may play there.
    permission: Result<()>,
}

pub(super) fn routes(api: &mut Api) {
    let fields = json!({
        "commands": { "type": "array", "items": any_command(&[("scene", name_schema("Where"))]), "description": "Each has a `scene`, a `type` and the fields of that type's route. It needs the role `play` there" },
        "atomic": { "type": "boolean", "description": "Whether those for one scene apply together or not at all" },
    });
    let example: Value = json!({ "commands": [
        { "scene": "hall", "type": "spawn", "id": "torch", "effect": "campfire", "lease": 10 },
        { "scene": "hall", "type": "move", "id": "torch", "position": [2, 0] },
    ] });
    api.route("POST /v1/commands", Guard::AnyToken, perform)
        .named("sendCommands", "Send many commands, for any scenes")
        .retriable()
        .takes(object(fields, &["commands"], example))
        .answers::<Answers>(200, "What became of each");
}

async fn perform(app: State, pass: Extension<Pass>, body: Body) -> Result<Json<Answers>> {
    let fields = body.root().object(&["commands", "atomic"])?;
    let (commands, is_atomic) =
        (fields.required("commands")?.list(0..=usize::MAX)?, fields.flag("atomic")?);
    let too_many = |limit| {
        Problem::limited(Kind::TooLarge, "there are too many commands", limit).at("/commands")
    };
    app.services.limits.bulk_commands.allows(commands.len() as u64).map_err(too_many)?;
    // The request has counted as one.
    app.rate.take(pass.caller(), commands.len().saturating_sub(1))?;

    let (mut by_scene, mut results) = (BTreeMap::<_, Vec<Asked>>::new(), Vec::new());
    for (index, command) in commands.iter().enumerate() {
        match command.any_object().and_then(|fields| fields.required("scene")?.name()) {
            Ok(scene) => by_scene.entry(scene).or_default().push((index, command.clone())),
            // It could have been meant for any of the scenes.
            Err(error) if is_atomic => return Err(error.into()),
            Err(error) => results.push((index, Err(error.into()))),
        }
    }
    let (retry, ticket) = (body.retry.as_ref(), app.library.ticket());
    let each_scene = by_scene.iter().map(async |(scene, asked)| {
        let permission = pass.check_for(&app, Guard::Scene(Role::Play), scene);
        let beat = pass.beat.filter(|_| permission.is_ok());
        let followed = app.read_scene(scene, beat).await;
        let makes_room = asked
            .iter()
            .any(|it| ["stop", "cancel"].iter().any(|verb| it.1.value()["type"] == *verb));
        let sender = Sender::of(&pass).to(app.scenes.running(scene).filter(|_| !makes_room));
        let request = Request { app: &app, pass: &pass, sender, retry, scene, permission };
        let outcomes = match &followed {
            Err(problem) => vec![Err(problem.clone()); asked.len()],
            Ok(_) if is_atomic => request.together(asked).await,
            Ok(_) => request.singly(asked).await,
        };
        asked.iter().map(|it| it.0).zip(outcomes).collect::<Vec<_>>()
    });
    results.extend(join_all(each_scene.collect::<Vec<_>>()).await.into_iter().flatten());
    let effects: BTreeSet<_> =
        commands.iter().filter_map(|it| it.value()["effect"].as_str()).collect();
    Edits::catch_up(&app, ticket, effects).await;
    results.sort_by_key(|it| it.0);
    let answer =
        |(index, result): (usize, _)| answer(&app, result, is_plural(commands[index].value()));
    Ok(Json(Answers { answers: results.into_iter().map(answer).collect() }))
}

impl Request<'_> {
    async fn read(&self, command: &Node<'_>) -> Result<Command> {
        // Compiling a thousand effects must not hold up the thread.
        tokio::task::consume_budget().await;
        self.permission.clone().map_err(|it| it.at(command.pointer()))?;
        self.sender.read(self.app, command, &["scene"])
    }

    /// A key of its own for the command at a place among its scene's.
    fn retry(&self, place: usize) -> Option<Retry> {
        self.retry.map(|it| Retry { key: digest(format!("{} {place}", it.key)), ..it.clone() })
    }

    fn first_outcome(&self, place: usize) -> Option<Result<Outcome>> {
        let retry = self.retry(place).filter(|_| self.permission.is_ok());
        self.app.first_outcome(self.scene, retry.as_ref()).transpose()
    }

    fn wrap(&self, place: usize, command: Command) -> Command {
        once(self.retry(place), self.pass.confine(command))
    }

    async fn singly(&self, asked: &[Asked<'_>]) -> Vec<Result<Outcome>> {
        // Those that are answered without the log.
        let (mut early, mut commands) = (Vec::new(), Vec::new());
        for (place, (_, node)) in asked.iter().enumerate() {
            early.push(match self.first_outcome(place) {
                // The key came with another request, so none of this one is applied.
                Some(Err(problem)) => return vec![Err(problem); asked.len()],
                None => match self.read(node).await {
                    Ok(command) => {
                        commands.push((place, command));
                        None
                    }
                    Err(problem) => Some(Err(problem)),
                },
                repeated => repeated,
            });
        }
        let host = self.app.host_for(
            self.scene,
            self.pass.player().as_deref(),
            commands.iter().map(|it| &it.1),
        );
        let mut pending = host.map(|host| {
            let wrapped: Vec<_> =
                commands.into_iter().map(|(place, it)| self.wrap(place, it)).collect();
            host.enqueue(wrapped).into_iter()
        });
        let mut results = Vec::new();
        for (early, (_, node)) in early.into_iter().zip(asked) {
            let late = async {
                let next = pending.as_mut().map_err(|it| it.clone())?.next();
                Ok::<_, Problem>(next.ok_or_else(Problem::stopping)?.answer().await??)
            };
            results.push(match early {
                Some(result) => result,
                None => late.await.map_err(|it| it.below(node.pointer())),
            });
        }
        results
    }

    async fn together(&self, asked: &[Asked<'_>]) -> Vec<Result<Outcome>> {
        let (culprit, problem) = match self.try_together(asked).await {
            Ok(outcome) => return outcome.parts.into_iter().map(Ok).collect(),
            Err(failure) => failure,
        };
        let result = |(place, (_, node)): (usize, &Asked)| match culprit.filter(|&it| it != place) {
            Some(other) => {
                let detail = format!(
                    "{} was refused, so no command for this scene was applied",
                    asked[other].1.pointer()
                );
                Err(Problem::new(Kind::NotApplied, detail).at(node.pointer()))
            }
            None => Err(problem.clone()),
        };
        asked.iter().enumerate().map(result).collect()
    }

    /// A failure may be that of one of the commands.
    async fn try_together(
        &self,
        asked: &[Asked<'_>],
    ) -> std::result::Result<Outcome, (Option<usize>, Problem)> {
        let mut commands = Vec::new();
        if let Some(repeated) = self.first_outcome(0) {
            return repeated.map_err(|it| (None, it));
        }
        for (place, (_, node)) in asked.iter().enumerate() {
            commands.push(self.read(node).await.map_err(|it| (Some(place), it))?);
        }
        let host = self
            .app
            .host_for(self.scene, self.pass.player().as_deref(), commands.iter())
            .map_err(|it| (None, it))?;
        match host
            .submit(self.wrap(0, Command::Together(commands)))
            .await
            .map_err(|it| (None, it.into()))?
        {
            Err(Refusal::Part(place, refusal)) => {
                Err((Some(place), Problem::from(*refusal).below(asked[place].1.pointer())))
            }
            other => other.map_err(|it| (None, it.into())),
        }
    }
}
