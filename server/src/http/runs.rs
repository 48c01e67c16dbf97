//! `/v1/scenes/{scene}/runs`: shows under way.

use axum::Json;
use axum::http::StatusCode;
use schemars::JsonSchema;
use serde::Serialize;
use sparkcast_scene::requests::verbs::RUN;
use sparkcast_scene::{Command, RunView};

use super::api::Api;
use super::emitters::{EmitterList, all};
use super::guard::Guard;
use super::problem::Result;
use super::request::{Body, Names, Query};
use super::{State, cues, submit};
use crate::access::Role;

#[derive(Serialize, JsonSchema)]
struct RunList {
    runs: Vec<RunView>,
}

pub(super) fn routes(api: &mut Api) {
    let admin = Guard::Scene(Role::Admin);
    api.route("POST /v1/scenes/{scene}/runs", admin, begin)
        .named("runShow", "Run a show, now or at a time")
        .retriable()
        .takes(RUN.clone())
        .answers::<RunView>(201, "The run");
    api.route("GET /v1/scenes/{scene}/runs", Guard::Scene(Role::View), list)
        .named("listRuns", "List the runs that have cues to come")
        .answers::<RunList>(200, "All of them");
    api.route("DELETE /v1/scenes/{scene}/runs/{id}", admin, cancel)
        .named("cancelRun", "Drop a run's cues, and stop its emitters")
        .clearing()
        .answers::<EmitterList>(200, "Those that were stopped");
}

async fn begin(
    app: State,
    Names([scene]): Names<1>,
    body: Body,
) -> Result<(StatusCode, Json<Option<Box<RunView>>>)> {
    let outcome = match app.first_outcome(&scene, body.retry.as_ref())? {
        Some(outcome) => outcome,
        None => {
            let command = body.once(cues::run(&app, &body.fields(&RUN)?)?);
            submit(&*app.with_room(&scene, None)?, command)
                .await
                .map_err(|it| it.blaming("/show"))?
        }
    };
    Ok((StatusCode::CREATED, Json(outcome.run)))
}

async fn list(app: State, Names([scene]): Names<1>) -> Result<Json<RunList>> {
    Ok(Json(RunList { runs: app.existing(&scene)?.read(|scene| scene.runs().collect()) }))
}

async fn cancel(
    app: State,
    Names([scene, run]): Names<2>,
    query: Query,
) -> Result<Json<EmitterList>> {
    query.only(&["particles"])?;
    submit(&*app.existing(&scene)?, Command::Cancel { run, clear: query.clears()? }).await.map(all)
}
