//! `/v1/shows`, and `/v1/scenes/{scene}/runs`: shows under way.

use axum::http::StatusCode;
use axum::response::{IntoResponse, NoContent, Response};
use axum::{Extension, Json};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::{Map, Value, json};
use sparkcast_scene::requests::schema::object;
use sparkcast_scene::requests::shows::MAX_CUES;
use sparkcast_scene::requests::verbs::RUN;
use sparkcast_scene::{Command, RunView};

use super::emitters;
use super::emitters::EmitterList;
use crate::access::Role;
use crate::http::answers::Preconditions;
use crate::http::api::Api;
use crate::http::request::{Names, Query, State};
use crate::operations::commands::{Body, InScene};
use crate::operations::shows::{self, ShowList, ShowSummary};
use crate::operations::{Caller, Guard, Problem, Result, Saved};

#[derive(Serialize, JsonSchema)]
struct RunList {
    runs: Vec<RunView>,
}

pub(super) fn routes(api: &mut Api) {
    let admin = Guard::Server(Role::Admin);
    let fields = json!({
        "params": { "type": "object", "description": "As in an effect. `{\"param\": name}` stands for one anywhere in a cue" },
        "cues": {
            "type": "array", "items": { "type": "object" }, "minItems": 1, "maxItems": MAX_CUES,
            "description": "Commands, each with `at`: its seconds from the start",
        },
    });
    let example = json!({ "cues": [
        { "at": 0, "type": "spawn", "id": "fire", "effect": "campfire" },
        { "at": 5, "type": "stop", "id": "fire" },
    ] });
    api.route("GET /v1/shows", Guard::AnyToken, list)
        .named("listShows", "List the stored and the built-in shows")
        .answers::<ShowList>(200, "All of them");
    api.route("GET /v1/shows/{name}", Guard::AnyToken, read)
        .named("getShow", "Read a show")
        .conditional_read()
        .answers::<Map<String, Value>>(200, "Its definition, with an ETag");
    api.route("PUT /v1/shows/{name}", admin, put)
        .named("putShow", "Store a show")
        .conditional_change()
        .takes(object(fields, &["cues"], example))
        .answers::<ShowSummary>(201, "It is new")
        .answers::<ShowSummary>(200, "It replaced one. Runs that are under way go on as they were");
    api.route("DELETE /v1/shows/{name}", admin, delete)
        .named("deleteShow", "Delete a show that no trigger uses")
        .conditional_change()
        .answers_in(204, "It is gone", &[]);

    let admin = Guard::Scene(Role::Admin);
    api.route("POST /v1/scenes/{scene}/runs", admin, begin)
        .named("runShow", "Run a show now, at a time, or again and again")
        .retriable()
        .takes(RUN.clone())
        .answers::<RunView>(201, "The run");
    api.route("GET /v1/scenes/{scene}/runs", Guard::Scene(Role::View), list_runs)
        .named("listRuns", "List the runs that have cues to come")
        .answers::<RunList>(200, "All of them");
    api.route("DELETE /v1/scenes/{scene}/runs/{id}", admin, cancel)
        .named("cancelRun", "Drop a run's cues, and stop its emitters")
        .clearing()
        .query(
            "schedule",
            "With `keep`, a run that repeats comes again at its next time",
            json!({ "type": "string", "enum": ["keep"] }),
        )
        .answers::<EmitterList>(200, "Those that were stopped");
}

async fn list(app: State) -> Json<ShowList> {
    Json(shows::list(&app))
}

async fn read(
    app: State,
    caller: Extension<Caller>,
    Names([name]): Names<1>,
    conditions: Preconditions,
) -> Result<Response> {
    let show = app.library.show(&name).map_err(Problem::not_found)?;
    Ok(conditions.answer(&show.hash, Json(shows::seen_with(&show, &caller.clearance()))))
}

async fn put(
    app: State,
    Names([name]): Names<1>,
    conditions: Preconditions,
    body: Body,
) -> Result<Saved<ShowSummary>> {
    shows::put(&app, &name, body.value, &conditions).await
}

async fn delete(app: State, Names([name]): Names<1>, given: Preconditions) -> Result<NoContent> {
    shows::delete(&app, &name, &given).await.map(|()| NoContent)
}

async fn begin(within: InScene, body: Body) -> Result<impl IntoResponse> {
    Ok((StatusCode::CREATED, Json(within.run_show(&body).await?.run)))
}

async fn list_runs(InScene { app, caller, scene }: InScene) -> Result<Json<RunList>> {
    app.read(&scene, |scene| Json(RunList { runs: scene.runs(&caller.clearance()).collect() }))
}

async fn cancel(
    within: InScene,
    Names([_, run]): Names<2>,
    query: Query,
) -> Result<impl IntoResponse> {
    query.only(&["particles", "schedule"])?;
    let keeps_schedule =
        query.one("schedule", "keep", |how| (how == "keep").then_some(()))?.is_some();
    within
        .send(Command::Cancel { run, clear: query.clears()?, keeps_schedule }, None)
        .await
        .map(emitters::all)
}
