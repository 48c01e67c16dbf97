//! `/v1/effects`.

use axum::extract::Request;
use axum::http::StatusCode;
use axum::http::header::CONTENT_TYPE;
use axum::response::{IntoResponse, Response};
use axum::{Extension, Json};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::{Map, Value, json};
use sparkcast_effect::{Compiled, Textures};
use sparkcast_protocol::TICKS_PER_SECOND;
use sparkcast_scene::Scene;

use super::api::{Api, JSON};
use super::edits::Edits;
use super::guard::{Guard, Pass};
use super::imports::{self, Upload};
use super::preconditions::{Preconditions, tagged};
use super::problem::{Kind, Problem, Result};
use super::request::{Names, Query};
use super::uploads::Files;
use super::{State, textures};
use crate::Limits;
use crate::access::Role;
use crate::library::Stored;
use crate::rows::Table;

#[derive(Serialize, JsonSchema)]
struct EffectSummary {
    name: String,
    /// Whether it is the gallery's.
    built_in: bool,
    /// The most that one emitter of it has alive at once.
    peak_particles: u64,
}

#[derive(Serialize, JsonSchema)]
struct StoredEffect {
    #[serde(flatten)]
    summary: EffectSummary,
    #[serde(flatten)]
    edits: Edits,
    /// What could not be reproduced of another tool's file.
    warnings: Vec<String>,
}

#[derive(Serialize, JsonSchema)]
struct EffectList {
    effects: Vec<EffectSummary>,
    /// Pass it as `?after=` for the next page. It is null on the last.
    next: Option<String>,
}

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
}

/// Checks the limits that a server may set below the format's own.
pub(super) fn check_limits(compiled: &Compiled, limits: &Limits, pointer: &str) -> Result<()> {
    let refuse = |place: String, what: &str, limit| {
        Problem::limited(Kind::InvalidField, format_args!("{place}: {what}"), limit)
            .at(place.clone())
    };
    let layers = &compiled.program.layers;
    let few = limits.layers.allows(layers.len() as u64);
    few.map_err(|limit| refuse(format!("{pointer}/layers"), "too many layers", limit))?;
    layers.iter().enumerate().try_for_each(|(index, layer)| {
        let short = limits
            .life_seconds
            .allows(u64::from(layer.lives().high()).div_ceil(TICKS_PER_SECOND as u64));
        short.map_err(|limit| {
            refuse(format!("{pointer}/layers/{index}/life"), "too many seconds", limit)
        })
    })
}

fn summary(name: &str, stored: &Stored) -> EffectSummary {
    let peak_particles = stored.effect.compiled().peak();
    EffectSummary { name: name.to_owned(), built_in: stored.is_built_in, peak_particles }
}

fn find(app: &State, name: &str) -> Result<Stored> {
    app.library.effect(name).map_err(|absent| Problem::new(Kind::NotFound, absent))
}

async fn schema() -> impl IntoResponse {
    ([(CONTENT_TYPE, JSON)], sparkcast_effect::SCHEMA)
}

async fn list(app: State, pass: Extension<Pass>, query: Query) -> Result<Json<EffectList>> {
    let (allowed, catalogue) =
        (pass.grant().and_then(|it| it.effects.as_ref()), app.library.catalogue.read());
    let listed =
        catalogue.effects.iter().filter(|(name, _)| allowed.is_none_or(|it| it.contains(name)));
    let (effects, next) = query.page()?.of(listed.map(|(name, stored)| (name, (name, stored))));
    Ok(Json(EffectList {
        effects: effects.into_iter().map(|it| summary(it.0, it.1)).collect(),
        next,
    }))
}

async fn read(app: State, Names([name]): Names<1>, conditions: Preconditions) -> Result<Response> {
    let Stored { effect, hash, .. } = find(&app, &name)?;
    Ok(conditions.answer(&hash, Json(effect.definition())))
}

async fn put(
    app: State,
    Names([name]): Names<1>,
    (conditions, pass, query): (Preconditions, Extension<Pass>, Query),
    request: Request,
) -> Result<Response> {
    let limits = &app.services.limits;
    let files = Files::of(request, &app, &pass).await?;
    let editor = app.library.edit().await?;
    let (effect, pictures, warnings) = match imports::read(&app, &query, files).await? {
        Upload::Own(effect) => (effect, Vec::new(), Vec::new()),
        Upload::Foreign(imported) => (imported.effect, imported.textures, imported.warnings),
    };
    let stored = Stored::new(effect, false);
    check_limits(stored.effect.compiled(), limits, "")?;
    let old = app.library.catalogue.read().effects.get(&name).cloned();
    conditions.allow_change(old.as_ref().map(|old| old.hash.as_str()))?;
    let is_new = old.is_none_or(|old| old.is_built_in);
    if is_new {
        let own =
            app.library.catalogue.read().effects.values().filter(|it| !it.is_built_in).count();
        limits.effects.allows(own as u64 + 1).map_err(Problem::too_many)?;
    }
    let pixels = limits.texture_pixels;
    let inspect = move |it: sparkcast_import::Texture| {
        let (texture, image) =
            textures::inspect(Textures::stem(&it.name).to_owned(), &it.file, pixels)?;
        Ok((texture, image, it.file))
    };
    let inspecting = tokio::task::spawn_blocking(move || {
        pictures.into_iter().map(inspect).collect::<Result<Vec<_>>>()
    });
    let mut pictures = inspecting.await.map_err(std::io::Error::other)??;
    pictures.retain(|(texture, ..)| !textures::is_stored(&app, texture));
    textures::check_room(&app, pictures.iter().map(|it| &it.0))?;
    editor.put_effect(&name, &stored, pictures).await?;
    let status = if is_new { StatusCode::CREATED } else { StatusCode::OK };
    let edits = Edits::spread(&app, &editor, Some(&name)).await;
    Ok(tagged(
        &stored.hash,
        (status, Json(StoredEffect { summary: summary(&name, &stored), edits, warnings })),
    ))
}

async fn delete(
    app: State,
    Names([name]): Names<1>,
    conditions: Preconditions,
) -> Result<StatusCode> {
    let editor = app.library.edit().await?;
    if editor.discard(Table::Effects, &name).await? {
        return Ok(StatusCode::NO_CONTENT);
    }
    let stored = find(&app, &name)?;
    conditions.allow_change(Some(&stored.hash))?;
    if stored.is_built_in {
        return Err(Problem::new(Kind::InUse, format!("{name:?} belongs to the gallery")));
    }
    if let Some(user) = app.library.catalogue.read().shows_and_triggers.user_of("effect", &name) {
        return Err(Problem::new(Kind::InUse, format!("{user} uses {name:?}")));
    }
    check_unused(&app, &name).await?;
    editor.remove_effect(&name).await?;
    // A spawn that had looked it up may have come meanwhile.
    if let Err(problem) = async {
        app.drain().await?;
        check_unused(&app, &name).await
    }
    .await
    {
        editor.put_effect(&name, &stored, Vec::new()).await?;
        return Err(problem);
    }
    Ok(StatusCode::NO_CONTENT)
}

async fn check_unused(app: &State, name: &str) -> Result<()> {
    let user = |within: &str, scene: &mut Scene| {
        scene.user_of(name).map(|id| format!("emitter \"{id}\" in scene {within:?} uses {name:?}"))
    };
    let found = app.scenes.survey_some(|_| true, user, 1).await?.pop();
    found.map_or(Ok(()), |detail| Err(Problem::new(Kind::InUse, detail)))
}
