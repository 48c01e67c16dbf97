//! `/v1/scenes/{scene}/emitters`.

use axum::Json;
use axum::http::StatusCode;
use axum::http::header::LOCATION;
use axum::response::{IntoResponse, Response};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use sparkcast_scene::{Action, Command, EmitterId, EmitterSpec, EmitterView, Outcome, Selector};

use super::problem::Result;
use super::request::{Body, Names, Query};
use super::{State, emitter_bodies, submit};

const DEFAULT_PAGE: usize = 100;
const MAX_PAGE: usize = 1000;

/// The one emitter that a command was about.
type Answer = Result<Json<Option<EmitterView>>>;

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

pub(super) async fn list(
    app: State,
    Names([scene]): Names<1>,
    query: Query,
) -> Result<Json<Value>> {
    query.only(&["limit", "after", "label"])?;
    let page_size = |text: &str| text.parse().ok().filter(|size| (1..=MAX_PAGE).contains(size));
    let limit = query.one("limit", &format!("1 to {MAX_PAGE}"), page_size)?.unwrap_or(DEFAULT_PAGE);
    let after = query.one("after", "an id", |id| Some(EmitterId(id.to_owned())))?;
    let (labels, host) = (label_filter(&query)?, app.existing(&scene)?);
    let mut page: Vec<_> =
        host.read(|scene| scene.emitters(&labels, after.as_ref()).take(limit + 1).collect());
    let next = page.get(limit).map(|_| page[limit - 1].id.clone());
    page.truncate(limit);
    Ok(Json(json!({ "emitters": page, "next": next })))
}

pub(super) async fn read(app: State, Names([scene, id]): Names<2>) -> Result<Json<EmitterView>> {
    Ok(Json(app.existing(&scene)?.read(|scene| scene.emitter(&EmitterId(id)))?))
}

pub(super) async fn create(app: State, Names([scene]): Names<1>, body: Body) -> Result<Response> {
    let spec = emitter_bodies::spec(&body.root(), &app.effects)?;
    // The time comes first, so that a list in order of id is in order of creation.
    let id = format!("{:014x}{:08x}", app.scenes.clock().now(), fastrand::u32(..));
    start(&app, &scene, id, spec).await
}

pub(super) async fn put(app: State, Names([scene, id]): Names<2>, body: Body) -> Result<Response> {
    let spec = emitter_bodies::spec(&body.root(), &app.effects)?;
    // Keys are written in sorted order, so neither their order nor spacing enters the digest.
    let digest = Some(Sha256::digest(body.0.to_string()).into());
    start(&app, &scene, id, EmitterSpec { digest, ..spec }).await
}

async fn start(app: &State, scene: &str, id: String, spec: EmitterSpec) -> Result<Response> {
    let location = [(LOCATION, format!("/v1/scenes/{scene}/emitters/{id}"))];
    let command = Command::Create(EmitterId(id), Box::new(spec));
    let outcome =
        submit(app.scenes.host(scene), command).await.map_err(|it| it.blaming("/effect"))?;
    Ok(match outcome.is_new {
        true => (StatusCode::CREATED, location, only(outcome)).into_response(),
        false => only(outcome).into_response(),
    })
}

async fn change(app: State, Names([scene, id]): Names<2>, action: Action) -> Answer {
    submit(app.existing(&scene)?, Command::Change(EmitterId(id), action)).await.map(only)
}

pub(super) async fn update(app: State, names: Names<2>, body: Body) -> Answer {
    change(app, names, emitter_bodies::update(&body.root())?).await
}

pub(super) async fn burst(app: State, names: Names<2>, body: Body) -> Answer {
    change(app, names, emitter_bodies::burst(&body.root())?)
        .await
        .map_err(|it| it.blaming("/count"))
}

pub(super) async fn pause(app: State, names: Names<2>, body: Body) -> Answer {
    body.root().object(&[])?;
    change(app, names, Action::Pause).await
}

pub(super) async fn resume(app: State, names: Names<2>, body: Body) -> Answer {
    body.root().object(&[])?;
    change(app, names, Action::Resume).await
}

pub(super) async fn delete(app: State, Names([scene, id]): Names<2>, query: Query) -> Answer {
    query.only(&["particles"])?;
    let command = Command::Remove { selector: Selector::Id(EmitterId(id)), clear: clears(&query)? };
    submit(app.existing(&scene)?, command).await.map(only)
}

pub(super) async fn delete_all(
    app: State,
    Names([scene]): Names<1>,
    query: Query,
) -> Result<Json<Value>> {
    query.only(&["label", "particles"])?;
    let (selector, clear) = (Selector::Labelled(label_filter(&query)?), clears(&query)?);
    let outcome = submit(app.existing(&scene)?, Command::Remove { selector, clear }).await?;
    Ok(Json(json!({ "emitters": outcome.emitters, "next": null, "tick": outcome.tick })))
}
