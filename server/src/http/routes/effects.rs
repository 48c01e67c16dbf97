//! `/v1/effects` and `/v1/imports`.

use axum::http::header::CONTENT_TYPE;
use axum::response::{IntoResponse, NoContent, Response};
use axum::{Extension, Json};
use serde_json::{Map, Value, json};
use sparkcast_import::Options;

use crate::access::Role;
use crate::http::answers::Preconditions;
use crate::http::api::{Api, JSON, Route};
use crate::http::request::{Names, Query, State};
use crate::operations::effects::{self, EffectList, StoredEffect};
use crate::operations::imports::{self, Conversion, Upload};
use crate::operations::{Caller, Guard, Problem, Result, Saved};

pub(super) fn routes(api: &mut Api) {
    let admin = Guard::Server(Role::Admin);
    let layer = json!({ "emit": { "rate": 100 }, "life": 1, "init": [{ "type": "velocity_2d", "speed": 3 }] });
    api.route("GET /v1/effects", Guard::AnyToken, list)
        .named("listEffects", "List the stored effects and the gallery's")
        .limited()
        .answers::<EffectList>(200, "Those that the token may start, in order of name");
    api.route("GET /v1/effects/{name}", Guard::AnyToken, read)
        .named("getEffect", "Read an effect")
        .conditional_read()
        .answers::<Map<String, Value>>(200, "Its definition, with an ETag");
    api.route("GET /v1/effects/{name}/program", Guard::AnyToken, program)
        .named(
            "getProgram",
            "Read the program of an effect that the token may start, to preload it",
        )
        .answers::<Map<String, Value>>(200, "As the websocket carries it");
    api.route("PUT /v1/effects/{name}", admin, put)
        .named("putEffect", "Store an effect or another tool's file, and edit its running emitters")
        .conditional_change()
        .takes(json!({ "type": "object", "description": "An effect's definition", "examples": [{ "layers": [layer] }] }))
        .importing()
        .answers::<StoredEffect>(201, "It is new")
        .answers::<StoredEffect>(200, "It replaced one");
    api.route("DELETE /v1/effects/{name}", admin, delete)
        .named("deleteEffect", "Delete an effect that nothing uses")
        .conditional_change()
        .answers_in(204, "It is gone", &[]);
    api.route("GET /effect.schema.json", Guard::Open, schema)
        .named("getEffectSchema", "Read the JSON Schema of an effect, for editors")
        .answers_in(200, "The schema", &[JSON]);
    api.route("POST /v1/imports", Guard::Server(Role::Admin), convert)
        .named("importEffect", "Convert another tool's file, sent as the body, and store nothing")
        .importing()
        .answers::<Conversion>(200, "The effect, its textures and its meshes");
}

impl Route {
    fn importing(&mut self) -> &mut Route {
        let scale = json!({ "type": "number", "minimum": Options::SCALES.start(), "maximum": Options::SCALES.end() });
        let textures = json!({ "type": "array", "items": { "type": "string" } });
        let file = json!({ "type": "string", "format": "binary" });
        let about = "The scenes, resources and models that a Godot scene names, each under the end of its path";
        let resources = json!({ "type": "array", "items": file, "description": about });
        let parts = json!({ "file": file, "picture": { "type": "array", "items": file }, "resource": resources });
        let form = json!({ "type": "object", "properties": parts, "required": ["file"] });
        self.body.extend([("application/octet-stream", file), ("multipart/form-data", form)]);
        self.query("flip_y", "Mirrors an imported file's motion", json!({ "type": "boolean" }))
            .query("scale", "Multiplies its lengths", scale)
            .query("emitter", "One emitter of a Godot scene by its node path, or of an SDL XML file by its name", json!({ "type": "string" }))
            .query("texture", "`FILE:NAME` has a stored texture stand for a picture. They also serve a Pixi file that names none", textures)
    }
}

async fn schema() -> impl IntoResponse {
    ([(CONTENT_TYPE, JSON)], sparkcast_effect::SCHEMA)
}

async fn list(app: State, caller: Extension<Caller>, query: Query) -> Result<Json<EffectList>> {
    Ok(Json(effects::list(&app, &caller, &query.page()?)))
}

async fn read(app: State, Names([name]): Names<1>, conditions: Preconditions) -> Result<Response> {
    let stored = app.library.effect(&name).map_err(Problem::not_found)?;
    Ok(conditions.answer(&stored.hash, Json(stored.effect.definition())))
}

async fn program(
    app: State,
    caller: Extension<Caller>,
    Names([name]): Names<1>,
) -> Result<impl IntoResponse> {
    effects::program(&app, &caller, &name).map(Json)
}

async fn put(
    app: State,
    Names([name]): Names<1>,
    conditions: Preconditions,
    upload: Upload,
) -> Result<Saved<StoredEffect>> {
    effects::put(&app, &name, upload, &conditions).await
}

async fn delete(app: State, Names([name]): Names<1>, given: Preconditions) -> Result<NoContent> {
    effects::delete(&app, &name, &given).await.map(|()| NoContent)
}

async fn convert(app: State, upload: Upload) -> Result<Json<Conversion>> {
    imports::convert(&app, upload).await.map(Json)
}
