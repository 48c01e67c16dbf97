//! `/v1/scenes/{scene}/events`: server-sent events.

use axum::response::IntoResponse;
use axum::response::sse::{Event, KeepAlive, Sse};
use futures_util::{StreamExt, stream};
use serde_json::json;
use tokio::sync::broadcast::error::RecvError;

use super::State;
use super::request::Names;

pub(super) async fn follow(app: State, Names([scene]): Names<1>) -> impl IntoResponse {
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
    let opening = stream::iter([Ok(Event::default().comment("following"))]);
    Sse::new(opening.chain(batches.flatten())).keep_alive(KeepAlive::default())
}
