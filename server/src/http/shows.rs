//! `/v1/shows`.

use axum::Json;
use axum::http::StatusCode;
use axum::response::Response;
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::{Map, Value, json};
use sparkcast_protocol::Seed;

use super::api::{Api, object};
use super::guard::Guard;
use super::preconditions::{Preconditions, tagged};
use super::problem::{Kind, Problem, Result};
use super::request::{Body, Names};
use super::{State, cues};
use crate::access::Role;
use crate::library::Show;
use crate::rows::Table;

#[derive(Serialize, JsonSchema)]
struct ShowSummary {
    name: String,
    /// Whether it comes with the server.
    built_in: bool,
    cues: usize,
}

#[derive(Serialize, JsonSchema)]
struct ShowList {
    shows: Vec<ShowSummary>,
}

pub(super) fn routes(api: &mut Api) {
    let admin = Guard::Server(Role::Admin);
    let fields = json!({
        "params": { "type": "object", "description": "As in an effect. `{\"param\": name}` stands for one anywhere in a cue" },
        "cues": {
            "type": "array", "items": { "type": "object" }, "minItems": 1, "maxItems": cues::MAX_CUES,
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
}

fn summary(name: &str, show: &Show) -> ShowSummary {
    ShowSummary { name: name.to_owned(), built_in: show.is_built_in, cues: show.cues().len() }
}

fn absent(detail: String) -> Problem {
    Problem::new(Kind::NotFound, detail)
}

async fn list(app: State) -> Json<ShowList> {
    let shows = &app.library.catalogue.read().shows_and_triggers.shows;
    Json(ShowList { shows: shows.iter().map(|(name, show)| summary(name, show)).collect() })
}

async fn read(app: State, Names([name]): Names<1>, conditions: Preconditions) -> Result<Response> {
    let show = app.library.show(&name).map_err(absent)?;
    Ok(conditions.answer(&show.hash, Json(&show.definition)))
}

async fn put(
    app: State,
    Names([name]): Names<1>,
    conditions: Preconditions,
    body: Body,
) -> Result<Response> {
    let editor = app.library.edit().await?;
    cues::read(&app, &body.root(), None, "", Seed(0))?;
    let old = app.library.show(&name).ok();
    conditions.allow_change(old.as_ref().map(|old| old.hash.as_str()))?;
    let is_new = old.is_none_or(|old| old.is_built_in);
    if is_new {
        let own = app
            .library
            .catalogue
            .read()
            .shows_and_triggers
            .shows
            .values()
            .filter(|it| !it.is_built_in)
            .count();
        app.services.limits.shows.allows(own as u64 + 1).map_err(Problem::too_many)?;
    }
    let show = Show::new(body.value, false);
    editor.put_show(&name, &show).await?;
    let status = if is_new { StatusCode::CREATED } else { StatusCode::OK };
    Ok(tagged(&show.hash, (status, Json(summary(&name, &show)))))
}

async fn delete(
    app: State,
    Names([name]): Names<1>,
    conditions: Preconditions,
) -> Result<StatusCode> {
    let editor = app.library.edit().await?;
    if editor.discard(Table::Shows, &name).await? {
        return Ok(StatusCode::NO_CONTENT);
    }
    let show = app.library.show(&name).map_err(absent)?;
    conditions.allow_change(Some(&show.hash))?;
    if show.is_built_in {
        return Err(Problem::new(Kind::InUse, format!("{name:?} comes with the server")));
    } else if let Some(user) =
        app.library.catalogue.read().shows_and_triggers.user_of("show", &name)
    {
        return Err(Problem::new(Kind::InUse, format!("{user} uses {name:?}")));
    }
    editor.remove_show(&name).await?;
    Ok(StatusCode::NO_CONTENT)
}
