//! `/v1/scenes/{scene}/triggers`, and the queue that their alerts wait in.

use axum::extract::Request;
use axum::response::{IntoResponse, NoContent, Response};
use axum::{Extension, Json};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::json;
use sparkcast_protocol::TICKS_PER_SECOND;
use sparkcast_scene::requests::answers::Kind;
use sparkcast_scene::{Alert, Command, QueueCommand};

use super::hooks::{HOOK, read_any};
use crate::access::Role;
use crate::http::answers::Preconditions;
use crate::http::api::Api;
use crate::http::request::{self, Names, Query, State};
use crate::library::{Rules, Trigger};
use crate::operations::commands::{Body, InScene};
use crate::operations::triggers::{self, Call, CallMode, Fired, SCHEMA};
use crate::operations::{App, Caller, Guard, LastCall, Problem, Result, Saved};

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "Trigger")]
struct TriggerView {
    scene: String,
    name: String,
    /// A POST to this path on the server fires it. It needs no token, so keep it secret.
    url: String,
    /// Seconds after it fires in which it cannot fire again.
    cooldown: f64,
    #[serde(flatten)]
    rules: Rules,
}

#[derive(Serialize, JsonSchema)]
struct TriggerList {
    triggers: Vec<TriggerView>,
}

#[derive(Serialize, JsonSchema)]
struct LastCallAnswer {
    /// It is null if there has been none since the server started.
    call: Option<LastCall>,
}

#[derive(Serialize, JsonSchema)]
struct Queue {
    playing: Option<Alert>,
    /// The next first.
    waiting: Vec<Alert>,
    /// How many may wait.
    limit: u64,
}

#[derive(Serialize, JsonSchema)]
struct EndedAlerts {
    count: usize,
}

pub(super) fn routes(api: &mut Api) {
    let admin = Guard::Scene(Role::Admin);
    api.route("GET /v1/triggers", Guard::Server(Role::Admin), async |app: State| list(&app, None))
        .named("listAllTriggers", "List the triggers of all scenes, with their secret addresses")
        .answers::<TriggerList>(200, "All of them");
    let in_scene = async |app: State, Names([scene]): Names<1>| list(&app, Some(&scene));
    api.route("GET /v1/scenes/{scene}/triggers", admin, in_scene)
        .named("listTriggers", "List a scene's triggers, with their secret addresses")
        .answers::<TriggerList>(200, "All of them");
    api.route("GET /v1/scenes/{scene}/triggers/{name}", admin, read)
        .named("getTrigger", "Read a trigger")
        .conditional_read()
        .answers::<TriggerView>(200, "The trigger, with an ETag");
    api.route("PUT /v1/scenes/{scene}/triggers/{name}", admin, put)
        .named("putTrigger", "Store a command behind a secret address")
        .conditional_change()
        .takes(SCHEMA.clone())
        .answers::<TriggerView>(201, "It is new")
        .answers::<TriggerView>(200, "It replaced one, and has the same address");
    api.route("DELETE /v1/scenes/{scene}/triggers/{name}", admin, delete)
        .named("deleteTrigger", "Delete a trigger")
        .answers_in(204, "Its address no longer works", &[]);
    api.route("POST /v1/scenes/{scene}/triggers/{name}/revoke", admin, revoke)
        .named("revokeTrigger", "Give a trigger a new address")
        .answers::<TriggerView>(200, "The old one no longer works");
    api.route("POST /v1/scenes/{scene}/triggers/{name}/test", admin, test)
        .named(
            "testTrigger",
            "Fire a trigger with any body, and without its signature or its cooldown",
        )
        .query("dry_run", "With `true` nothing is fired or fetched", json!({ "type": "boolean" }))
        .answers::<Fired>(200, "What became of it, with the values that it took");
    api.route("GET /v1/scenes/{scene}/triggers/{name}/last-call", admin, last_call)
        .named("getLastCall", "Read what a trigger was last sent")
        .answers::<LastCallAnswer>(200, "The call");

    api.route("GET /v1/scenes/{scene}/queue", admin, read_queue)
        .named("getQueue", "List the alerts that are playing and waiting")
        .answers::<Queue>(200, "The queue");
    api.route("POST /v1/scenes/{scene}/queue/skip", admin, async |it: InScene| {
        end(it, QueueCommand::Skip(None)).await
    })
    .named("skipAlert", "End the alert that is playing, and start the next")
    .answers::<EndedAlerts>(200, "Whether there was one");
    let one =
        async |it: InScene, Names([_, id]): Names<2>| end(it, QueueCommand::Skip(Some(id))).await;
    api.route("DELETE /v1/scenes/{scene}/queue/{id}", admin, one)
        .named("deleteAlert", "End one alert, whether it is playing or waiting")
        .answers::<EndedAlerts>(200, "It is gone");
    api.route("DELETE /v1/scenes/{scene}/queue", admin, async |it: InScene| {
        end(it, QueueCommand::Clear).await
    })
    .named("clearQueue", "End all alerts")
    .answers::<EndedAlerts>(200, "How many there were");
}

fn view(trigger: &Trigger) -> TriggerView {
    TriggerView {
        scene: trigger.scene.clone(),
        name: trigger.name.clone(),
        url: HOOK.replace("{secret}", &trigger.secret),
        cooldown: f64::from(trigger.cooldown) / TICKS_PER_SECOND as f64,
        rules: trigger.rules.clone(),
    }
}

fn saved((trigger, is_new): (Trigger, bool)) -> Saved<TriggerView> {
    Saved { summary: view(&trigger), hash: triggers::hash(&trigger), is_new }
}

fn list(app: &App, scene: Option<&str>) -> Json<TriggerList> {
    Json(TriggerList { triggers: triggers::list(app, scene).iter().map(|it| view(it)).collect() })
}

async fn read(app: State, Names(names): Names<2>, conditions: Preconditions) -> Result<Response> {
    let trigger = triggers::read(&app, names)?;
    Ok(conditions.answer(&triggers::hash(&trigger), Json(view(&trigger))))
}

async fn put(
    app: State,
    caller: Extension<Caller>,
    Names(names): Names<2>,
    conditions: Preconditions,
    body: Body,
) -> Result<impl IntoResponse> {
    triggers::put((&app, &caller), names, &body.root(), &conditions).await.map(saved)
}

async fn delete(app: State, Names(names): Names<2>) -> Result<NoContent> {
    triggers::delete(&app, names).await.map(|()| NoContent)
}

async fn revoke(app: State, Names(names): Names<2>) -> Result<impl IntoResponse> {
    triggers::revoke(&app, names).await.map(|trigger| saved((trigger, false)))
}

async fn test(
    app: State,
    Names(names): Names<2>,
    query: Query,
    request: Request,
) -> Result<Json<Fired>> {
    let (parts, body) = request.into_parts();
    let bytes =
        request::bytes(body, app.services.limits.body_bytes, &app, parts.extensions.get()).await?;
    query.only(&["dry_run"])?;
    let is_dry = query.one("dry_run", "true or false", |it| it.parse().ok())?.unwrap_or(false);
    let body = triggers::Body { value: read_any(&parts.headers, &bytes).await?, query: Vec::new() };
    let call = Call {
        body: &body,
        id: None,
        mode: if is_dry { CallMode::DryRun } else { CallMode::Test },
    };
    triggers::fire(&app, &*triggers::read(&app, names)?, call).await.map(Json)
}

async fn last_call(app: State, Names(names): Names<2>) -> Result<Json<LastCallAnswer>> {
    let trigger = triggers::read(&app, names)?;
    let cluster = app.services.storage.cluster().map(|it| &**it);
    Ok(Json(LastCallAnswer { call: app.last_calls.latest(&trigger.secret, cluster).await }))
}

async fn read_queue(InScene { app, scene, .. }: InScene) -> Result<Json<Queue>> {
    let all = app.read(&scene, |it| Vec::from_iter(it.alerts().map(|it| Alert::clone(it))));
    // Its triggers make a scene only when they fire.
    let is_expected =
        |it: &Problem| it.kind == Kind::NotFound && !triggers::list(&app, Some(&scene)).is_empty();
    let all = all.or_else(|absent| is_expected(&absent).then(Vec::new).ok_or(absent))?;
    let (mut all, limit) = (all.into_iter(), app.services.limits.alerts.value);
    Ok(Json(Queue { playing: all.next(), waiting: all.collect(), limit }))
}

async fn end(within: InScene, command: QueueCommand) -> Result<Json<EndedAlerts>> {
    let outcome = within.send(Command::Queue(command), None).await?;
    Ok(Json(EndedAlerts { count: outcome.alerts.len() }))
}
