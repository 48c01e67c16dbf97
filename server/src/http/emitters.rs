//! `/v1/scenes/{scene}/emitters`.

use axum::http::StatusCode;
use axum::http::header::LOCATION;
use axum::response::{IntoResponse, Response};
use axum::{Extension, Json};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::json;
use sparkcast_scene::{Action, Command, EmitterId, EmitterSpec, EmitterView, Outcome, Selector};

use super::api::{Api, Route};
use super::edits::Edits;
use super::emitter_bodies::{self, BURST, SPEC, UPDATE};
use super::guard::{Guard, Pass};
use super::problem::{Kind, Problem, Result};
use super::request::{Body, Names, Query};
use super::{State, effects, submit};
use crate::access::Role;

const DEFAULT_PAGE: usize = 100;
const MAX_PAGE: usize = 1000;

/// The one emitter that a command was about.
type Answer = Result<Json<Option<EmitterView>>>;

#[derive(Serialize, JsonSchema)]
struct EmitterList {
    emitters: Vec<EmitterView>,
    /// Pass it as `?after=` for the next page. It is null on the last.
    next: Option<EmitterId>,
    /// The present, or when a deletion takes effect.
    tick: i64,
}

pub(super) fn routes(api: &mut Api) {
    let [view, play, admin] = [Role::View, Role::Play, Role::Admin].map(Guard::Scene);
    const CHANGED: &str = "The emitter, and the `tick` at which the change takes effect";
    api.route("POST /v1/scenes/{scene}/emitters", play, create)
        .named("createEmitter", "Start an effect")
        .retriable()
        .takes(SPEC.clone())
        .answers::<EmitterView>(201, "The new emitter");
    api.route("GET /v1/scenes/{scene}/emitters", view, list)
        .named("listEmitters", "List emitters in order of id")
        .query("limit", "The size of a page", json!({ "type": "integer", "minimum": 1, "maximum": MAX_PAGE, "default": DEFAULT_PAGE }))
        .query("after", "The last page's `next`", json!({ "type": "string" }))
        .by_label()
        .answers::<EmitterList>(200, "One page");
    api.route("DELETE /v1/scenes/{scene}/emitters", admin, delete_all)
        .named("deleteEmitters", "Stop all emitters, or those with some labels")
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
        .named("updateEmitter", "Move, turn, scale, tint, throttle or relabel an emitter")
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
}

impl Route {
    fn by_label(&mut self) -> &mut Route {
        let filters = json!({ "type": "array", "items": { "type": "string", "pattern": ":" } });
        self.query("label", "`key:value`. All must match", filters)
    }

    fn clearing(&mut self) -> &mut Route {
        self.query(
            "particles",
            "With `clear` they go at once, and do not live out",
            json!({ "type": "string", "enum": ["clear"] }),
        )
    }
}

fn only(mut outcome: Outcome) -> Json<Option<EmitterView>> {
    Json(outcome.emitters.pop())
}

fn label_filter(query: &Query) -> Result<Vec<(String, String)>> {
    let pair = |(key, value): (&str, &str)| (key.to_owned(), value.to_owned());
    query.each("label", "key:value", |filter| filter.split_once(':').map(pair))
}

fn clears(query: &Query) -> Result<bool> {
    Ok(query.one("particles", "clear", |how| (how == "clear").then_some(()))?.is_some())
}

async fn list(app: State, Names([scene]): Names<1>, query: Query) -> Result<Json<EmitterList>> {
    query.only(&["limit", "after", "label"])?;
    let page_size = |text: &str| text.parse().ok().filter(|size| (1..=MAX_PAGE).contains(size));
    let limit = query.one("limit", &format!("1 to {MAX_PAGE}"), page_size)?.unwrap_or(DEFAULT_PAGE);
    let after = query.one("after", "an id", |id| Some(EmitterId(id.to_owned())))?;
    let (labels, host) = (label_filter(&query)?, app.existing(&scene)?);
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
    if let Some(outcome) = first_outcome(&app, &scene, &body)? {
        return Ok(started(&scene, outcome));
    }
    // The time comes first, so that a list in order of id is in order of creation.
    let id = format!("{:014x}{:08x}", app.services.clock.now(), fastrand::u32(..));
    start(&app, &pass, &scene, &body, |spec| {
        body.once(Command::Create(EmitterId(id), Box::new(spec)))
    })
    .await
}

async fn put(
    app: State,
    pass: Extension<Pass>,
    Names([scene, id]): Names<2>,
    body: Body,
) -> Result<Response> {
    // Keys are written in sorted order, so neither their order nor spacing enters the digest.
    let (id, digest) = (EmitterId(id), crate::digest(body.value.to_string()));
    let command = |spec| {
        Command::Create(id.clone(), Box::new(EmitterSpec { digest: Some(digest.clone()), ..spec }))
    };
    start(&app, &pass, &scene, &body, command).await.or_else(|problem| {
        // A texture that it names may have gone since it was made.
        let repeated =
            app.scenes.find(&scene).and_then(|host| host.read(|it| it.repetition(&id, &digest)));
        repeated.map(|outcome| started(&scene, outcome)).ok_or(problem)
    })
}

fn checked_spec(app: &State, pass: &Pass, body: &Body) -> Result<EmitterSpec> {
    if body.value["effect"].is_object() && pass.grant().is_none_or(|grant| grant.role < Role::Admin)
    {
        let detail = "only an admin may send a definition; name a stored effect";
        return Err(Problem::new(Kind::Forbidden, detail).at("/effect"));
    }
    let spec = emitter_bodies::spec(&body.root(), &app.library)?;
    effects::check_limits(&spec.compiled, &app.services.limits, "/effect").map(|()| spec)
}

async fn start(
    app: &State,
    pass: &Pass,
    scene: &str,
    body: &Body,
    command: impl FnOnce(EmitterSpec) -> Command,
) -> Result<Response> {
    let revision = app.library.revision();
    let command = command(checked_spec(app, pass, body)?);
    let outcome =
        submit(&*app.with_room(scene)?, command).await.map_err(|it| it.blaming("/effect"))?;
    // An edit in the meantime has missed this emitter.
    if let Some(name) = body.value["effect"].as_str().filter(|_| app.library.revision() != revision)
    {
        Edits::spread(app, &app.library.edit().await, Some(name)).await;
    }
    Ok(started(scene, outcome))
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

/// A retry is answered before it is checked again: its effect or its scene may have gone since.
fn first_outcome(app: &State, scene: &str, body: &Body) -> Result<Option<Outcome>> {
    let asked = body.retry.as_ref().zip(app.scenes.running(scene));
    Ok(asked.and_then(|(retry, host)| host.read(|scene| scene.receipt(retry))).transpose()?)
}

async fn change(app: State, Names([scene, id]): Names<2>, body: &Body, action: Action) -> Answer {
    if let Some(outcome) = first_outcome(&app, &scene, body)? {
        return Ok(only(outcome));
    }
    submit(&*app.existing(&scene)?, body.once(Command::Change(EmitterId(id), action)))
        .await
        .map(only)
}

async fn update(app: State, names: Names<2>, body: Body) -> Answer {
    let action = emitter_bodies::update(&body.root())?;
    change(app, names, &body, action).await
}

async fn burst(app: State, names: Names<2>, body: Body) -> Answer {
    let action = emitter_bodies::burst(&body.root())?;
    change(app, names, &body, action).await.map_err(|it| it.blaming("/count"))
}

async fn pause(app: State, names: Names<2>, body: Body) -> Answer {
    body.root().object(&[])?;
    change(app, names, &body, Action::Pause).await
}

async fn resume(app: State, names: Names<2>, body: Body) -> Answer {
    body.root().object(&[])?;
    change(app, names, &body, Action::Resume).await
}

async fn delete(app: State, Names([scene, id]): Names<2>, query: Query) -> Answer {
    query.only(&["particles"])?;
    let command = Command::Remove { selector: Selector::Id(EmitterId(id)), clear: clears(&query)? };
    submit(&*app.existing(&scene)?, command).await.map(only)
}

async fn delete_all(
    app: State,
    Names([scene]): Names<1>,
    query: Query,
) -> Result<Json<EmitterList>> {
    query.only(&["label", "particles"])?;
    let (selector, clear) = (Selector::Labelled(label_filter(&query)?), clears(&query)?);
    let outcome = submit(&*app.existing(&scene)?, Command::Remove { selector, clear }).await?;
    Ok(Json(EmitterList { emitters: outcome.emitters, next: None, tick: outcome.tick.0 }))
}
