//! `/v1/scenes/{scene}/emitters`.

use axum::http::StatusCode;
use axum::http::header::LOCATION;
use axum::response::{IntoResponse, Response};
use axum::{Extension, Json};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::json;
use sparkcast_scene::requests::emitters::{self, BURST, RENEWAL, SPEC, UPDATE};
use sparkcast_scene::{Action, Command, EmitterId, EmitterView, Outcome, Selector};

use super::api::Api;
use super::commands::Sender;
use super::edits::Edits;
use super::guard::{Guard, Pass};
use super::problem::Result;
use super::request::{Body, Names, Query};
use super::{State, submit};
use crate::access::Role;

/// The one emitter that a command was about.
type Answer = Result<Json<Option<EmitterView>>>;

#[derive(Serialize, JsonSchema)]
pub(super) struct EmitterList {
    emitters: Vec<EmitterView>,
    /// Pass it as `?after=` for the next page. It is null on the last.
    next: Option<EmitterId>,
    /// The present, or when a change to them takes effect.
    tick: i64,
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
}

pub(super) fn all(outcome: Outcome) -> Json<EmitterList> {
    Json(EmitterList { emitters: outcome.emitters, next: None, tick: outcome.tick.0 })
}

fn only(mut outcome: Outcome) -> Json<Option<EmitterView>> {
    Json(outcome.emitters.pop())
}

async fn list(app: State, Names([scene]): Names<1>, query: Query) -> Result<Json<EmitterList>> {
    query.only(&["limit", "after", "label"])?;
    let limit = query.page_size(1)?;
    let after = query.one("after", "an id", |id| Some(EmitterId(id.to_owned())))?;
    let (labels, host) = (query.labels()?, app.existing(&scene)?);
    Ok(Json(host.read(|scene| {
        let mut emitters: Vec<_> =
            scene.emitters(&labels, after.as_ref()).take(limit + 1).collect();
        let next = emitters.get(limit).map(|_| emitters[limit - 1].id.clone());
        emitters.truncate(limit);
        EmitterList { emitters, next, tick: scene.now().0 }
    })))
}

async fn read(app: State, Names([scene, id]): Names<2>) -> Result<Json<EmitterView>> {
    Ok(Json(app.existing(&scene)?.read(|scene| scene.emitter(&EmitterId(id)))?))
}

async fn create(
    app: State,
    pass: Extension<Pass>,
    Names([scene]): Names<1>,
    body: Body,
) -> Result<Response> {
    let outcome = match app.first_outcome(&scene, body.retry.as_ref())? {
        Some(outcome) => outcome,
        None => start(&app, &pass, &scene, None, &body).await?,
    };
    Ok(started(&scene, outcome))
}

async fn put(
    app: State,
    pass: Extension<Pass>,
    Names([scene, id]): Names<2>,
    body: Body,
) -> Result<Response> {
    let id = EmitterId(id);
    let outcome = start(&app, &pass, &scene, Some(id.clone()), &body).await.or_else(|problem| {
        // A texture that it names may have gone since it was made. Nothing would renew a lease.
        let digest = Sender::of(&pass).digest(&body.value);
        let host = app.scenes.find(&scene).filter(|_| body.value["lease"].is_null());
        host.and_then(|host| host.read(|it| it.repetition(&id, &digest))).ok_or(problem)
    })?;
    Ok(started(&scene, outcome))
}

async fn start(
    app: &State,
    pass: &Pass,
    scene: &str,
    id: Option<EmitterId>,
    body: &Body,
) -> Result<Outcome> {
    let (ticket, sender) = (app.library.ticket(), Sender::of(pass).to(app.scenes.running(scene)));
    let command =
        sender.spawn(app, id, &body.fields(&SPEC)?).map_err(|it| it.blaming("/effect"))?;
    let host = app.with_room(scene, pass.player().as_deref())?;
    let outcome = submit(&host, body.once(pass.confine(command))).await;
    Edits::catch_up(app, ticket, body.value["effect"].as_str()).await;
    outcome.map_err(|it| it.blaming("/effect"))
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

async fn perform(
    app: &State,
    pass: &Pass,
    scene: &str,
    body: &Body,
    command: Command,
) -> Result<Outcome> {
    match app.first_outcome(scene, body.retry.as_ref())? {
        Some(outcome) => Ok(outcome),
        None => submit(&*app.existing(scene)?, body.once(pass.confine(command))).await,
    }
}

async fn change(
    app: State,
    pass: &Pass,
    Names([scene, id]): Names<2>,
    body: &Body,
    action: Action,
) -> Answer {
    perform(&app, pass, &scene, body, Command::Change(EmitterId(id), action)).await.map(only)
}

async fn update(app: State, pass: Extension<Pass>, names: Names<2>, body: Body) -> Answer {
    let update = emitters::update(&body.fields(&UPDATE)?)?;
    change(app, &pass, names, &body, update.into()).await
}

async fn burst(app: State, pass: Extension<Pass>, names: Names<2>, body: Body) -> Answer {
    let action = emitters::burst(&body.fields(&BURST)?)?;
    change(app, &pass, names, &body, action).await.map_err(|it| it.blaming("/count"))
}

async fn pause(app: State, pass: Extension<Pass>, names: Names<2>, body: Body) -> Answer {
    body.root().object(&[])?;
    change(app, &pass, names, &body, Action::Pause).await
}

async fn resume(app: State, pass: Extension<Pass>, names: Names<2>, body: Body) -> Answer {
    body.root().object(&[])?;
    change(app, &pass, names, &body, Action::Resume).await
}

async fn renew(
    app: State,
    pass: Extension<Pass>,
    Names([scene, id]): Names<2>,
    body: Body,
) -> Answer {
    let (selector, lease) =
        (Selector::Id(EmitterId(id)), emitters::lease(&body.fields(&RENEWAL)?)?);
    perform(&app, &pass, &scene, &body, Command::Renew { selector, lease }).await.map(only)
}

async fn renew_all(
    app: State,
    pass: Extension<Pass>,
    Names([scene]): Names<1>,
    query: Query,
    body: Body,
) -> Result<Json<EmitterList>> {
    query.only(&["label"])?;
    let (selector, lease) =
        (Selector::Labelled(query.labels()?), emitters::lease(&body.fields(&RENEWAL)?)?);
    submit(&*app.existing(&scene)?, pass.confine(Command::Renew { selector, lease })).await.map(all)
}

async fn delete(
    app: State,
    pass: Extension<Pass>,
    Names([scene, id]): Names<2>,
    query: Query,
) -> Answer {
    query.only(&["particles"])?;
    let command = Command::Remove { selector: Selector::Id(EmitterId(id)), clear: query.clears()? };
    submit(&*app.existing(&scene)?, pass.confine(command)).await.map(only)
}

async fn delete_all(
    app: State,
    pass: Extension<Pass>,
    Names([scene]): Names<1>,
    query: Query,
) -> Result<Json<EmitterList>> {
    query.only(&["label", "particles"])?;
    let (selector, clear) = (Selector::Labelled(query.labels()?), query.clears()?);
    submit(&*app.existing(&scene)?, pass.confine(Command::Remove { selector, clear }))
        .await
        .map(all)
}
