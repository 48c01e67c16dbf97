//! `/v1/scenes`.

use axum::response::IntoResponse;
use axum::{Extension, Json};
use schemars::JsonSchema;
use serde::Serialize;

use crate::access::Role;
use crate::http::answers::created_or_ok;
use crate::http::api::Api;
use crate::http::request::{Names, Query, State};
use crate::operations::commands::Body;
use crate::operations::scenes::{self, SceneList, SceneView};
use crate::operations::{Caller, Guard, Result};

#[derive(Serialize, JsonSchema)]
struct Deletion {
    /// When it takes effect.
    tick: i64,
}

pub(super) fn routes(api: &mut Api) {
    let admin = Guard::Scene(Role::Admin);
    api.route("GET /v1/scenes", Guard::AnyToken, list)
        .named("listScenes", "List the scenes that the token covers")
        .limited()
        .answers::<SceneList>(200, "In order of name");
    api.route("GET /v1/scenes/{scene}", Guard::Scene(Role::View), read)
        .named("getScene", "Read a scene's settings and its present tick")
        .answers::<SceneView>(200, "The scene");
    api.route("PUT /v1/scenes/{scene}", admin, put)
        .named("putScene", "Make a scene, or replace its settings")
        .takes(scenes::schema())
        .answers::<SceneView>(201, "It is new")
        .answers::<SceneView>(200, "Its settings were replaced");
    api.route("PATCH /v1/scenes/{scene}", admin, update)
        .named("updateScene", "Change some of a scene's settings")
        .takes(scenes::schema())
        .answers::<SceneView>(200, "The scene");
    api.route("DELETE /v1/scenes/{scene}", admin, delete)
        .named("deleteScene", "Delete a scene with its emitters, particles and triggers")
        .answers::<Deletion>(200, "It is gone");
}

async fn list(app: State, caller: Extension<Caller>, query: Query) -> Result<Json<SceneList>> {
    scenes::list(&app, &caller, &query.page()?).await.map(Json)
}

async fn read(
    app: State,
    caller: Extension<Caller>,
    Names([scene]): Names<1>,
) -> Result<Json<SceneView>> {
    scenes::read(&app, &caller, &scene).map(Json)
}

async fn put(app: State, Names([scene]): Names<1>, body: Body) -> Result<impl IntoResponse> {
    let (scene, is_new) = scenes::put(&app, &scene, &body.root()).await?;
    Ok((created_or_ok(is_new), Json(scene)))
}

async fn update(app: State, Names([scene]): Names<1>, body: Body) -> Result<Json<SceneView>> {
    scenes::update(&app, &scene, &body.root()).await.map(Json)
}

async fn delete(app: State, Names([scene]): Names<1>) -> Result<Json<Deletion>> {
    Ok(Json(Deletion { tick: scenes::delete(&app, &scene).await?.0 }))
}
