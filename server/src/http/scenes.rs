//! `/v1/scenes`.

use axum::Json;
use axum::http::StatusCode;
use serde_json::{Value, json};
use sparkcast_effect::json::{self, Node};
use sparkcast_protocol::Program;
use sparkcast_scene::{Command, Settings, SettingsPatch};

use super::problem::Result;
use super::request::{Body, Names};
use super::{State, submit};
use crate::host::Host;

/// In seconds. A scene's history is kept for that much beyond its ten seconds.
const MAX_LEAD: f64 = 2.0;

fn view(host: &Host) -> Value {
    host.read(|scene| {
        let Settings { lead, budget, stage } = scene.settings();
        json!({
            "name": host.name(),
            "tick": scene.now(),
            "lead": lead as f64 / 1e6,
            "budget": budget,
            "background": format!("#{:08x}", u32::from_be_bytes(stage.background)),
            "emitters": scene.emitter_count(),
            "reserved_particles": scene.reserved_particles(),
            "viewers": host.viewers(),
        })
    })
}

/// The settings in a body. One that is `null` goes back to its default.
fn settings(body: &Node) -> json::Result<SettingsPatch> {
    let fields = body.object(&["lead", "budget", "background"])?;
    let reset = |key| body.value().get(key).map(|_| Settings::default());
    let lead = fields.optional("lead", |lead| lead.number(0.0..=MAX_LEAD))?;
    let budget = fields.optional("budget", |budget| budget.whole(0..=Program::MAX_PARTICLES))?;
    let color = fields.optional("background", Node::color)?;
    let background = color.map(|color| color.map(|channel| (channel * 255.0).round() as u8));
    Ok(SettingsPatch {
        lead: lead
            .map(|seconds| (seconds * 1e6).round() as i64)
            .or(reset("lead").map(|it| it.lead)),
        budget: budget.or(reset("budget").map(|it| it.budget)),
        background: background.or(reset("background").map(|it| it.stage.background)),
    })
}

pub(super) async fn list(app: State) -> Json<Value> {
    let hosts = app.scenes.all().into_iter().filter(|host| host.read(|scene| scene.exists()));
    Json(json!({ "scenes": hosts.map(|host| view(&host)).collect::<Vec<_>>() }))
}

pub(super) async fn read(app: State, Names([scene]): Names<1>) -> Result<Json<Value>> {
    app.existing(&scene).map(|host| Json(view(&host)))
}

pub(super) async fn put(
    app: State,
    Names([scene]): Names<1>,
    body: Body,
) -> Result<(StatusCode, Json<Value>)> {
    let command = Command::Open(settings(&body.root())?.onto(Settings::default()));
    let host = app.scenes.host(&scene);
    let outcome = submit(host.clone(), command).await.map_err(|it| it.blaming("/budget"))?;
    Ok((if outcome.is_new { StatusCode::CREATED } else { StatusCode::OK }, Json(view(&host))))
}

pub(super) async fn update(
    app: State,
    Names([scene]): Names<1>,
    body: Body,
) -> Result<Json<Value>> {
    let (host, command) = (app.existing(&scene)?, Command::Adjust(settings(&body.root())?));
    submit(host.clone(), command).await.map_err(|it| it.blaming("/budget"))?;
    Ok(Json(view(&host)))
}

pub(super) async fn delete(app: State, Names([scene]): Names<1>) -> Result<Json<Value>> {
    let outcome = submit(app.existing(&scene)?, Command::Close).await?;
    Ok(Json(json!({ "tick": outcome.tick })))
}
