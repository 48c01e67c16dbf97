//! `/v1/scenes/{scene}/triggers`, and the secret addresses that fire them.

use std::sync::Arc;
use std::time::{Duration, Instant};

use axum::Json;
use axum::http::StatusCode;
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::{Value, json};
use sparkcast_effect::json::Node;
use sparkcast_protocol::{Answer, TICKS_PER_SECOND};
use sparkcast_scene::Command;
use sparkcast_scene::requests::emitters::{seconds_schema, ticks};
use sparkcast_scene::requests::verbs::any_command;

use super::api::{Api, object};
use super::commands::{Sender, answer, is_plural};
use super::edits::Edits;
use super::guard::Guard;
use super::problem::{Kind, Problem, Result};
use super::request::{self, Body, Names, Query};
use super::{App, State, submit};
use crate::access::{Role, random_hex};
use crate::digest;
use crate::library::Trigger;
use crate::rows::Table;

pub(super) const HOOK: &str = "/v1/hooks/{secret}";
/// In seconds.
const MAX_COOLDOWN: f64 = 86_400.0;
const REST_AFTER_REFUSAL: Duration = Duration::from_secs(1);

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

fn find(app: &App, [scene, name]: [String; 2]) -> Result<Arc<Trigger>> {
    let absent =
        Problem::new(Kind::NotFound, format!("there is no trigger {name:?} in this scene"));
    app.library
        .catalogue
        .read()
        .shows_and_triggers
        .triggers
        .get(&(scene, name))
        .cloned()
        .ok_or(absent)
}

async fn list(app: State, Names([scene]): Names<1>) -> Json<TriggerList> {
    let triggers = &app.library.catalogue.read().shows_and_triggers.triggers;
    Json(TriggerList {
        triggers: triggers.values().filter(|it| it.scene == scene).map(|it| view(it)).collect(),
    })
}

async fn read(app: State, Names(names): Names<2>) -> Result<Json<TriggerView>> {
    find(&app, names).map(|trigger| Json(view(&trigger)))
}

async fn put(
    app: State,
    Names(names): Names<2>,
    body: Body,
) -> Result<(StatusCode, Json<TriggerView>)> {
    let (editor, fields) =
        (app.library.edit().await?, body.root().object(&["command", "cooldown"])?);
    let (command, cooldown) =
        (fields.required("command")?, fields.optional("cooldown", |it| ticks(it, MAX_COOLDOWN))?);
    Sender::stored().read(&app, &command, &[])?;
    let (status, secret) = match find(&app, names.clone()) {
        Ok(old) => (StatusCode::OK, old.secret.clone()),
        Err(_) => {
            let count = app.library.catalogue.read().shows_and_triggers.triggers.len();
            app.services.limits.triggers.allows(count as u64 + 1).map_err(Problem::too_many)?;
            (StatusCode::CREATED, random_hex::<20>()?)
        }
    };
    let ([scene, name], cooldown) = (names, cooldown.unwrap_or(TICKS_PER_SECOND as u32));
    let trigger = Trigger {
        scene,
        name,
        secret,
        cooldown,
        command: command.value().clone(),
        turn: Default::default(),
    };
    editor.put_trigger(&trigger).await?;
    Ok((status, Json(view(&trigger))))
}

async fn delete(app: State, Names(names): Names<2>) -> Result<StatusCode> {
    let editor = app.library.edit().await?;
    if !editor.discard(Table::Triggers, &names.join("/")).await? {
        editor.remove_trigger(&*find(&app, names)?).await?;
    }
    Ok(StatusCode::NO_CONTENT)
}

async fn fire(
    app: State,
    Names([secret]): Names<1>,
    query: Query,
    body: axum::body::Body,
) -> Result<Json<Answer>> {
    // It is read only so that its sender hears the answer.
    _ = request::bytes(body, app.services.limits.body_bytes, &app, None).await;
    let beat = app.beat().await?;
    app.read_library(beat).await?;
    let ticket = app.library.ticket();
    let trigger = app.library.catalogue.read().shows_and_triggers.hook(&secret);
    let trigger =
        trigger.ok_or_else(|| Problem::new(Kind::NotFound, "no trigger has this address"))?;
    let Trigger { scene, name, cooldown, .. } = &*trigger;
    app.rate.take(format!("trigger {scene} {name}"), 1)?;
    let _followed = app.read_scene(scene, beat).await?;
    // A flood is turned away before it costs a compilation or a write.
    let (mut refused, key) = (trigger.turn.lock().await, digest(format!("{secret} {cooldown}")));
    app.scenes
        .running(scene)
        .and_then(|host| host.read(|it| it.cooling(&key)))
        .map_or(Ok(()), Err)?;
    if refused.is_some_and(|when| when.elapsed() < REST_AFTER_REFUSAL) {
        return Err(Problem::new(
            Kind::TooFast,
            "the scene has just refused this trigger's command",
        ));
    }
    let filled = with_params(&app, &trigger.command, &query);
    let command = Sender::stored().read(&app, &Node::root(&filled), &[])?;
    let host = app.host_for(scene, None, [&command].into_iter())?;
    let cooled = Command::Cooled { trigger: key, ticks: *cooldown, command: Box::new(command) };
    let outcome = submit(&host, cooled).await.inspect_err(|_| *refused = Some(Instant::now()))?;
    drop(refused);
    Edits::catch_up(&app, ticket, filled["effect"].as_str()).await;
    Ok(Json(answer(&app, Ok(outcome), is_plural(&filled))))
}

/// The command with the query's values among its `params`, each of the kind of its default.
fn with_params(app: &App, command: &Value, query: &Query) -> Value {
    let effect = command["effect"].as_str().and_then(|name| app.library.effect(name).ok());
    let show = command["show"].as_str().and_then(|name| app.library.show(name).ok());
    let definition =
        effect.as_ref().map(|it| it.effect.definition()).or(show.as_ref().map(|it| &it.definition));
    let mut command = command.clone();
    for (name, text) in query.pairs() {
        let is_text = definition.is_some_and(|it| it["params"][name]["default"].is_string());
        let number = text.parse().ok().and_then(serde_json::Number::from_f64).filter(|_| !is_text);
        command["params"][name] = number.map_or_else(|| json!(text), Value::Number);
    }
    command
}
