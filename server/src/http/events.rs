//! `/v1/scenes/{scene}/events`: server-sent events.

use std::convert::Infallible;

use axum::Extension;
use axum::body::{Body, Bytes};
use axum::http::header::{CACHE_CONTROL, CONTENT_TYPE};
use axum::response::IntoResponse;
use futures_util::{StreamExt, stream};
use serde_json::json;
use tokio::sync::broadcast::error::RecvError;
use tokio::time::timeout;

use super::State;
use super::api::Api;
use super::guard::{Guard, Pass};
use super::request::Names;
use crate::access::Role;
use crate::host::{as_event, pieces};

/// How soon a browser comes back when the stream ends. Some clients and proxies also report the
/// response only once its body has begun.
const OPENING: &str = "retry: 1000\n\n";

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
    // Writing is also how a peer that has vanished is found.
    let quiet = app.services.limits.idle() / 2;
    let batches = stream::unfold((host.follow(), host), move |(mut notices, host)| async move {
        let batch = match timeout(quiet, notices.recv()).await {
            Ok(Ok(batch)) => batch,
            Ok(Err(RecvError::Lagged(_))) => {
                as_event(&json!({ "type": "missed", "tick": host.read(|scene| scene.now()) }))
                    .into()
            }
            Ok(Err(RecvError::Closed)) => return None,
            Err(_) => Bytes::from_static(b":\n\n"),
        };
        Some((stream::iter(pieces(batch)), (notices, host)))
    });
    let end = async move { drop(app.stopping.run_until_cancelled(pass.lapse(&app)).await) };
    let body = stream::iter([Bytes::from(OPENING)])
        .chain(batches.take_until(end).flatten())
        .map(Ok::<_, Infallible>);
    ([(CONTENT_TYPE, "text/event-stream"), (CACHE_CONTROL, "no-cache")], Body::from_stream(body))
}
