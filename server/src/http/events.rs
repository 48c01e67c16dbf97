//! `/v1/scenes/{scene}/events`: server-sent events.

use std::time::Duration;

use axum::Extension;
use axum::response::IntoResponse;
use axum::response::sse::{Event, KeepAlive, Sse};
use futures_util::{StreamExt, stream};
use serde_json::json;
use tokio::sync::broadcast::error::RecvError;

use super::State;
use super::api::Api;
use super::guard::{Guard, Pass};
use super::request::Names;
use crate::access::Role;

/// How soon a browser comes back when the stream ends.
const RETRY: Duration = Duration::from_secs(1);

pub(super) fn routes(api: &mut Api) {
    api.route("GET /v1/scenes/{scene}/events", Guard::Scene(Role::View), follow)
        .named("followEvents", "Follow a scene's emitters as server-sent events")
        .answers_in(
            200,
            "A stream whose data is {type, tick, emitter, labels}",
            &["text/event-stream"],
        );
}

async fn follow(
    app: State,
    Extension(mut pass): Extension<Pass>,
    Names([scene]): Names<1>,
) -> impl IntoResponse {
    let host = app.scenes.host(&scene);
    let batches = stream::unfold((host.follow(), host), async |(mut notices, host)| {
        let events: Vec<_> = match notices.recv().await {
            Ok(batch) => batch.iter().map(|notice| Event::default().json_data(notice)).collect(),
            Err(RecvError::Lagged(_)) => {
                let tick = host.read(|scene| scene.now());
                vec![Event::default().json_data(json!({ "type": "missed", "tick": tick }))]
            }
            Err(RecvError::Closed) => return None,
        };
        Some((stream::iter(events), (notices, host)))
    });
    // Some clients and proxies report the response only once its body has begun.
    let opening = stream::iter([Ok(Event::default().retry(RETRY))]);
    // Writing is also how a peer that has vanished is found.
    let keep_alive = KeepAlive::new().interval(app.services.limits.idle() / 2);
    let end = async move { drop(app.stopping.run_until_cancelled(pass.lapse(&app)).await) };
    Sse::new(opening.chain(batches.flatten()).take_until(end)).keep_alive(keep_alive)
}
