//! `/v1/scenes/{scene}/triggers`, and the secret addresses that fire them.

use axum::Json;
use axum::response::{IntoResponse, NoContent};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::{Value, json};
use sparkcast_protocol::{Answer, TICKS_PER_SECOND};
use sparkcast_scene::requests::emitters::seconds_schema;
use sparkcast_scene::requests::schema::object;
use sparkcast_scene::requests::verbs::any_command;

use crate::access::Role;
use crate::http::answers::created_or_ok;
use crate::http::api::Api;
use crate::http::request::{self, Names, Query, State};
use crate::library::Trigger;
use crate::operations::commands::Body;
use crate::operations::triggers::{self, MAX_COOLDOWN};
use crate::operations::{Guard, Result};

pub(crate) const HOOK: &str = "/v1/hooks/{secret}";

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "Trigger")]
struct TriggerView {
    name: String,
    /// A POST to this path on the server fires it. It needs no token, so keep it secret.
    url: String,
    /// Seconds after it fires in which it cannot fire again.
    cooldown: f64,
    command: Value,
}

#[derive(Serialize, JsonSchema)]
struct TriggerList {
    triggers: Vec<TriggerView>,
}

pub(super) fn routes(api: &mut Api) {
    let admin = Guard::Scene(Role::Admin);
    let mut fields = json!({
        "command": any_command(&[]),
        "cooldown": seconds_schema("Seconds after it fires in which it cannot fire again. Default: 1", MAX_COOLDOWN),
    });
    fields["command"]["description"] = json!("What it fires");
    let example = json!({ "command": { "type": "spawn", "effect": "confetti", "schedule": { "cycles": 1 } }, "cooldown": 5 });
    api.route("GET /v1/scenes/{scene}/triggers", admin, list)
        .named("listTriggers", "List a scene's triggers, with their secret addresses")
        .answers::<TriggerList>(200, "All of them");
    api.route("GET /v1/scenes/{scene}/triggers/{name}", admin, read)
        .named("getTrigger", "Read a trigger")
        .answers::<TriggerView>(200, "The trigger");
    api.route("PUT /v1/scenes/{scene}/triggers/{name}", admin, put)
        .named("putTrigger", "Store a command behind a secret address")
        .takes(object(fields, &["command"], example))
        .answers::<TriggerView>(201, "It is new")
        .answers::<TriggerView>(200, "It replaced one, and has the same address");
    api.route("DELETE /v1/scenes/{scene}/triggers/{name}", admin, delete)
        .named("deleteTrigger", "Revoke a trigger")
        .answers_in(204, "Its address no longer works", &[]);
    api.route("POST /v1/hooks/{secret}", Guard::Open, fire)
        .named("fireTrigger", "Fire a trigger. The query fills parameters, and any body is ignored")
        .answers::<Answer>(200, "It fired");
}

fn view(trigger: &Trigger) -> TriggerView {
    TriggerView {
        name: trigger.name.clone(),
        url: HOOK.replace("{secret}", &trigger.secret),
        cooldown: f64::from(trigger.cooldown) / TICKS_PER_SECOND as f64,
        command: trigger.command.clone(),
    }
}

async fn list(app: State, Names([scene]): Names<1>) -> Json<TriggerList> {
    Json(TriggerList { triggers: triggers::list(&app, &scene).iter().map(|it| view(it)).collect() })
}

async fn read(app: State, Names(names): Names<2>) -> Result<Json<TriggerView>> {
    triggers::read(&app, names).map(|trigger| Json(view(&trigger)))
}

async fn put(app: State, Names(names): Names<2>, body: Body) -> Result<impl IntoResponse> {
    let (trigger, is_new) = triggers::put(&app, names, &body.root()).await?;
    Ok((created_or_ok(is_new), Json(view(&trigger))))
}

async fn delete(app: State, Names(names): Names<2>) -> Result<NoContent> {
    triggers::delete(&app, names).await.map(|()| NoContent)
}

async fn fire(
    app: State,
    Names([secret]): Names<1>,
    query: Query,
    body: axum::body::Body,
) -> Result<Json<Answer>> {
    // It is read only so that its sender hears the answer.
    _ = request::bytes(body, app.services.limits.body_bytes, &app, None).await;
    triggers::fire(&app, &secret, query.pairs()).await.map(Json)
}
