//! `/v1/effects`.

use std::sync::Arc;

use axum::Json;
use axum::http::StatusCode;
use serde_json::{Value, json};
use sparkcast_effect::Effect;

use super::State;
use super::problem::{Kind, Problem, Result};
use super::request::{Body, Names};
use crate::effects::Stored;

fn summary(name: &str, Stored { effect, is_built_in }: &Stored) -> Value {
    json!({ "name": name, "built_in": is_built_in, "peak_particles": effect.compiled().peak() })
}

fn find(app: &State, name: &str) -> Result<Stored> {
    app.effects.get(name).map_err(|absent| Problem::new(Kind::NotFound, absent))
}

pub(super) async fn list(app: State) -> Json<Value> {
    let effects: Vec<_> = app.effects.all().iter().map(|(name, it)| summary(name, it)).collect();
    Json(json!({ "effects": effects }))
}

pub(super) async fn read(app: State, Names([name]): Names<1>) -> Result<Json<Value>> {
    Ok(Json(find(&app, &name)?.effect.definition().clone()))
}

pub(super) async fn put(
    app: State,
    Names([name]): Names<1>,
    body: Body,
) -> Result<(StatusCode, Json<Value>)> {
    let effect = Arc::new(Effect::read(&body.root())?);
    let answer = summary(&name, &Stored { effect: effect.clone(), is_built_in: false });
    let status = if app.effects.put(name, effect) { StatusCode::CREATED } else { StatusCode::OK };
    Ok((status, Json(answer)))
}

pub(super) async fn delete(app: State, Names([name]): Names<1>) -> Result<StatusCode> {
    if find(&app, &name)?.is_built_in {
        return Err(Problem::new(Kind::InUse, format!("{name:?} belongs to the gallery")));
    }
    for host in app.scenes.all() {
        if let Some(id) = host.read(|scene| scene.user_of(&name).cloned()) {
            let detail = format!("emitter \"{id}\" in scene {:?} uses {name:?}", host.name());
            return Err(Problem::new(Kind::InUse, detail));
        }
    }
    app.effects.remove(&name);
    Ok(StatusCode::NO_CONTENT)
}
