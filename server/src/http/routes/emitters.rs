//! `/v1/scenes/{scene}/emitters`, and `/v1/commands`.

use axum::http::StatusCode;
use axum::http::header::LOCATION;
use axum::response::{IntoResponse, Response};
use axum::{Extension, Json};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::{Value, json};
use sparkcast_protocol::Answer;
use sparkcast_scene::requests::emitters::{self, BURST, RENEWAL, SPEC, UPDATE};
use sparkcast_scene::requests::schema::{name_schema, object};
use sparkcast_scene::requests::verbs::any_command;
use sparkcast_scene::{Action, Command, EmitterId, EmitterView, Outcome, Selector};

use crate::access::Role;
use crate::http::api::Api;
use crate::http::request::{Names, Query, State};
use crate::operations::commands::{self, Body, InScene};
use crate::operations::{Caller, Guard, Result};

/// The one emitter that a command was about.
type One = Result<Json<Option<EmitterView>>>;

#[derive(Serialize, JsonSchema)]
pub(super) struct EmitterList {
    emitters: Vec<EmitterView>,
    /// Pass it as `?after=` for the next page. It is null on the last.
    next: Option<EmitterId>,
    /// The present, or when a change to them takes effect.
    tick: i64,
}

#[derive(Serialize, JsonSchema)]
struct Answers {
    /// One for each command, in order.
    answers: Vec<Answer>,
}

pub(super) fn routes(api: &mut Api) {
    let [view, play] = [Role::View, Role::Play].map(Guard::Scene);
    const CHANGED: &str = "The emitter, and the `tick` at which the change takes effect";
    api.route("POST /v1/scenes/{scene}/emitters", play, create)
        .named("createEmitter", "Start an effect")
        .retriable()
        .takes(SPEC.clone())
        .answers::<EmitterView>(201, "The new emitter");
    api.route("GET /v1/scenes/{scene}/emitters", view, list)
        .named("listEmitters", "List emitters in order of id")
        .paged(1)
        .query("after", "The last page's `next`", json!({ "type": "string" }))
        .by_label()
        .answers::<EmitterList>(200, "One page");
    api.route("DELETE /v1/scenes/{scene}/emitters", play, delete_all)
        .named(
            "deleteEmitters",
            "Stop all emitters that the token may change, or those with some labels",
        )
        .by_label()
        .clearing()
        .answers::<EmitterList>(200, "Those that were stopped");
    api.route("GET /v1/scenes/{scene}/emitters/{id}", view, read)
        .named("getEmitter", "Read an emitter")
        .answers::<EmitterView>(200, "The emitter");
    api.route("PUT /v1/scenes/{scene}/emitters/{id}", play, put)
        .named("putEmitter", "Start an effect under an id of your own")
        .takes(SPEC.clone())
        .answers::<EmitterView>(201, "The new emitter")
        .answers::<EmitterView>(200, "It was replaced, or with the same body left alone");
    api.route("PATCH /v1/scenes/{scene}/emitters/{id}", play, update)
        .named("updateEmitter", "Move, turn, scale, tint, throttle, relabel or share an emitter")
        .takes(UPDATE.clone())
        .answers::<EmitterView>(200, CHANGED);
    api.route("DELETE /v1/scenes/{scene}/emitters/{id}", play, delete)
        .named("deleteEmitter", "Stop an emitter")
        .clearing()
        .answers::<EmitterView>(200, CHANGED);
    api.route("POST /v1/scenes/{scene}/emitters/{id}/burst", play, burst)
        .named("burstEmitter", "Make particles now")
        .retriable()
        .takes(BURST.clone())
        .answers::<EmitterView>(200, CHANGED);
    api.route("POST /v1/scenes/{scene}/emitters/{id}/pause", play, pause)
        .named("pauseEmitter", "Freeze its timers")
        .retriable()
        .answers::<EmitterView>(200, CHANGED);
    api.route("POST /v1/scenes/{scene}/emitters/{id}/resume", play, resume)
        .named("resumeEmitter", "Let its timers go on")
        .retriable()
        .answers::<EmitterView>(200, CHANGED);
    api.route("POST /v1/scenes/{scene}/emitters/{id}/renew", play, renew)
        .named("renewEmitter", "Start its lease again")
        .takes(RENEWAL.clone())
        .answers::<EmitterView>(200, CHANGED);
    api.route("POST /v1/scenes/{scene}/renew", play, renew_all)
        .named("renewEmitters", "Start all leases again, or those of emitters with some labels")
        .by_label()
        .takes(RENEWAL.clone())
        .answers::<EmitterList>(200, "Those that were renewed");

    let fields = json!({
        "commands": { "type": "array", "items": any_command(&[("scene", name_schema("Where"))]), "description": "Each has a `scene`, a `type` and the fields of that type's route. It needs the role `play` there" },
        "atomic": { "type": "boolean", "description": "Whether those for one scene apply together or not at all" },
    });
    let example: Value = json!({ "commands": [
        { "scene": "hall", "type": "spawn", "id": "torch", "effect": "campfire", "lease": 10 },
        { "scene": "hall", "type": "move", "id": "torch", "position": [2, 0] },
    ] });
    api.route("POST /v1/commands", Guard::AnyToken, send_many)
        .named("sendCommands", "Send many commands, for any scenes")
        .retriable()
        .takes(object(fields, &["commands"], example))
        .answers::<Answers>(200, "What became of each");
}

pub(super) fn all(outcome: Outcome) -> Json<EmitterList> {
    Json(EmitterList { emitters: outcome.emitters, next: None, tick: outcome.tick.0 })
}

fn only(mut outcome: Outcome) -> Json<Option<EmitterView>> {
    Json(outcome.emitters.pop())
}

async fn list(InScene { app, caller, scene }: InScene, query: Query) -> Result<Json<EmitterList>> {
    query.only(&["limit", "after", "label"])?;
    let (limit, after) = (query.page_size(1)?, query.text("after")?.map(EmitterId));
    let (labels, clearance) = (query.labels()?, caller.clearance());
    app.read(&scene, |scene| {
        let mut emitters =
            Vec::from_iter(scene.emitters(&labels, after.as_ref(), &clearance).take(limit + 1));
        let next = emitters.get(limit).map(|_| emitters[limit - 1].id.clone());
        emitters.truncate(limit);
        Json(EmitterList { emitters, next, tick: scene.now().0 })
    })
}

async fn read(
    InScene { app, caller, scene }: InScene,
    Names([_, id]): Names<2>,
) -> Result<Json<EmitterView>> {
    Ok(Json(app.read(&scene, |scene| scene.emitter_for(&EmitterId(id), &caller.clearance()))??))
}

async fn create(within: InScene, body: Body) -> Result<Response> {
    Ok(started(&within.scene, within.spawn(None, &body).await?))
}

async fn put(within: InScene, Names([_, id]): Names<2>, body: Body) -> Result<Response> {
    Ok(started(&within.scene, within.spawn(Some(EmitterId(id)), &body).await?))
}

fn started(scene: &str, outcome: Outcome) -> Response {
    let created = outcome.emitters.first().filter(|_| outcome.is_new);
    match created.map(|emitter| format!("/v1/scenes/{scene}/emitters/{}", emitter.id)) {
        Some(location) => {
            (StatusCode::CREATED, [(LOCATION, location)], only(outcome)).into_response()
        }
        None => only(outcome).into_response(),
    }
}

async fn change(within: InScene, Names([_, id]): Names<2>, body: Body, action: Action) -> One {
    within.send(Command::Change(EmitterId(id), action), body.retry).await.map(only)
}

async fn update(within: InScene, names: Names<2>, body: Body) -> One {
    let update = emitters::update(&body.fields(&UPDATE)?)?;
    change(within, names, body, update.into()).await
}

async fn burst(within: InScene, names: Names<2>, body: Body) -> One {
    let action = emitters::burst(&body.fields(&BURST)?)?;
    change(within, names, body, action).await.map_err(|it| it.blaming("/count"))
}

async fn pause(within: InScene, names: Names<2>, body: Body) -> One {
    body.root().object(&[])?;
    change(within, names, body, Action::Pause).await
}

async fn resume(within: InScene, names: Names<2>, body: Body) -> One {
    body.root().object(&[])?;
    change(within, names, body, Action::Resume).await
}

async fn renew(within: InScene, Names([_, id]): Names<2>, body: Body) -> One {
    let (selector, lease) =
        (Selector::Id(EmitterId(id)), emitters::lease(&body.fields(&RENEWAL)?)?);
    within.send(Command::Renew { selector, lease }, body.retry).await.map(only)
}

async fn renew_all(within: InScene, query: Query, body: Body) -> Result<Json<EmitterList>> {
    query.only(&["label"])?;
    let (selector, lease) =
        (Selector::Labelled(query.labels()?), emitters::lease(&body.fields(&RENEWAL)?)?);
    within.send(Command::Renew { selector, lease }, None).await.map(all)
}

async fn delete(within: InScene, Names([_, id]): Names<2>, query: Query) -> One {
    query.only(&["particles"])?;
    let (selector, clear) = (Selector::Id(EmitterId(id)), query.clears()?);
    within.send(Command::Remove { selector, clear }, None).await.map(only)
}

async fn delete_all(within: InScene, query: Query) -> Result<Json<EmitterList>> {
    query.only(&["label", "particles"])?;
    let (selector, clear) = (Selector::Labelled(query.labels()?), query.clears()?);
    within.send(Command::Remove { selector, clear }, None).await.map(all)
}

async fn send_many(app: State, caller: Extension<Caller>, body: Body) -> Result<Json<Answers>> {
    Ok(Json(Answers { answers: commands::send_many(&app, &caller, &body).await? }))
}
