//! The routes.

mod checksum;
mod effects;
mod emitter_bodies;
mod emitters;
mod events;
mod problem;
mod request;
mod scenes;
mod stream;

use std::sync::Arc;

use axum::extract::DefaultBodyLimit;
use axum::http::{Method, Uri};
use axum::routing::{get, post};
use axum::{Json, Router};
use serde_json::json;
use sparkcast_scene::{Command, Outcome};
use tokio::sync::Semaphore;

use self::problem::{Kind, Problem, Result};
use self::request::{MAX_BODY_BYTES, Names};
use crate::effects::Effects;
use crate::host::Host;
use crate::scenes::Scenes;

type State = axum::extract::State<Arc<App>>;

struct App {
    scenes: Scenes,
    effects: Effects,
    /// Each checksum uses every core, so they take turns.
    checksum_turn: Arc<Semaphore>,
}

impl App {
    fn existing(&self, scene: &str) -> Result<Arc<Host>> {
        let absent = || Problem::new(Kind::NotFound, format!("there is no scene {scene:?}"));
        self.scenes.find(scene).ok_or_else(absent)
    }
}

async fn submit(host: Arc<Host>, command: Command) -> Result<Outcome> {
    let unlogged = |error| Problem::new(Kind::Unavailable, format!("the log failed: {error}"));
    Ok(host.submit(command).await.map_err(unlogged)??)
}

pub(crate) fn router(scenes: Scenes) -> Router {
    let effects = Effects::with_gallery();
    let app = App { scenes, effects, checksum_turn: Arc::new(Semaphore::new(1)) };
    let emitter = get(emitters::read).put(emitters::put).patch(emitters::update);
    let scene = get(scenes::read).put(scenes::put).patch(scenes::update);
    Router::new()
        .route("/healthz", get(async || Json(json!({ "status": "ok" }))))
        .route("/view/{scene}", get(scene_page))
        .route("/v1/effects", get(effects::list))
        .route("/v1/effects/{name}", get(effects::read).put(effects::put).delete(effects::delete))
        .route("/v1/scenes", get(scenes::list))
        .route("/v1/scenes/{scene}", scene.delete(scenes::delete))
        .route("/v1/scenes/{scene}/checksum", get(checksum::read))
        .route("/v1/scenes/{scene}/events", get(events::follow))
        .route("/v1/scenes/{scene}/stream", get(stream::connect))
        .route(
            "/v1/scenes/{scene}/emitters",
            get(emitters::list).post(emitters::create).delete(emitters::delete_all),
        )
        .route("/v1/scenes/{scene}/emitters/{id}", emitter.delete(emitters::delete))
        .route("/v1/scenes/{scene}/emitters/{id}/burst", post(emitters::burst))
        .route("/v1/scenes/{scene}/emitters/{id}/pause", post(emitters::pause))
        .route("/v1/scenes/{scene}/emitters/{id}/resume", post(emitters::resume))
        .fallback(async |uri: Uri| {
            Problem::new(Kind::NotFound, format!("there is no route {}", uri.path()))
        })
        .method_not_allowed_fallback(async |method: Method| {
            Problem::new(Kind::MethodNotAllowed, format!("this route does not take {method}"))
        })
        .layer(DefaultBodyLimit::max(MAX_BODY_BYTES))
        .with_state(Arc::new(app))
}

async fn scene_page(Names([scene]): Names<1>) -> String {
    format!(
        "This is the Sparkcast scene \"{scene}\". To watch it, give this address to `sparkcast view`.\n"
    )
}
