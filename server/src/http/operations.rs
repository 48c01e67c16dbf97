//! The routes for whoever runs the server, and its manual.

use axum::body::Bytes;
use axum::http::header::{CONTENT_SECURITY_POLICY, CONTENT_TYPE};
use axum::response::{Html, IntoResponse};
use axum::{Extension, Json};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::{Map, Value};

use super::State;
use super::api::{Api, JSON};
use super::guard::Guard;
use super::problem::{Problem, Result};
use crate::access::Role;

const OPEN_METRICS: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";

/// The OpenAPI document, and the page made from it.
#[derive(Clone)]
pub(super) struct Manual {
    pub document: Bytes,
    pub page: Bytes,
}

#[derive(Serialize, JsonSchema)]
struct Health {
    /// `ok`, `read-only` while the data folder or NATS refuses writes, or `damaged` while anything
    /// is set aside.
    status: &'static str,
    /// What cannot be read. The log says why.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    set_aside: Vec<Damaged>,
}

#[derive(Serialize, JsonSchema)]
struct Damaged {
    /// `scene`, `effect`, `texture`, `show` or `trigger`.
    kind: &'static str,
    name: String,
}

pub(super) fn routes(api: &mut Api) {
    api.route("GET /healthz", Guard::Open, health)
        .named("getHealth", "Whether the process is alive")
        .answers::<Health>(200, "It is");
    api.route("GET /readyz", Guard::Open, readiness)
        .named("getReadiness", "Whether to send it viewers")
        .answers::<Health>(200, "It has its scenes or its cluster, and is not stopping");
    api.route("GET /metrics", Guard::Server(Role::View), metrics)
        .named("getMetrics", "Metrics for Prometheus")
        .answers_in(200, "OpenMetrics text", &["application/openmetrics-text"]);
    api.route("GET /openapi.json", Guard::Open, document)
        .named("getOpenApi", "This API as an OpenAPI document")
        .answers::<Map<String, Value>>(200, "The document");
    api.route("GET /docs", Guard::Open, docs).named("getDocs", "This API as a page").answers_in(
        200,
        "The page",
        &["text/html"],
    );
}

async fn health(app: State) -> Json<Health> {
    let (scenes, catalogue) = (app.services.set_aside.names(), app.library.catalogue.read());
    let items = catalogue.set_aside.keys().map(|(table, name)| (table.noun(), name.clone()));
    let all = scenes.into_iter().map(|name| ("scene", name)).chain(items);
    let set_aside: Vec<_> = all.map(|(kind, name)| Damaged { kind, name }).collect();
    let status = match app.services.metrics.storage_failing.get() {
        0 if set_aside.is_empty() => "ok",
        0 => "damaged",
        _ => "read-only",
    };
    Json(Health { status, set_aside })
}

/// A full disk leaves it ready: its viewers can go on, and must not be sent away. A node without NATS
/// is not, since others may still have it.
async fn readiness(app: State) -> Result<Json<Health>> {
    app.services.cluster().map(|cluster| cluster.check_touch()).transpose()?;
    if app.stopping.is_cancelled() { Err(Problem::stopping()) } else { Ok(health(app).await) }
}

async fn metrics(app: State) -> impl IntoResponse {
    let (mut scenes, mut emitters, mut particles) = (0, 0, 0);
    for host in app.scenes.all() {
        host.read(|scene| {
            scenes += i64::from(scene.exists());
            emitters += scene.emitter_count() as i64;
            particles += scene.reserved_particles() as i64;
        });
    }
    let metrics = &app.services.metrics;
    metrics.scenes.set(scenes);
    let damaged =
        app.services.set_aside.names().len() + app.library.catalogue.read().set_aside.len();
    metrics.set_aside.set(damaged as i64);
    metrics.emitters.set(emitters);
    metrics.reserved_particles.set(particles);
    metrics.clock_ahead_seconds.set(app.services.clock.mark().ahead as f64 / 1e6);
    ([(CONTENT_TYPE, OPEN_METRICS)], metrics.encode())
}

async fn document(Extension(manual): Extension<Manual>) -> impl IntoResponse {
    ([(CONTENT_TYPE, JSON)], manual.document)
}

async fn docs(Extension(manual): Extension<Manual>) -> impl IntoResponse {
    (
        [(CONTENT_SECURITY_POLICY, "default-src 'none'; style-src 'unsafe-inline'")],
        Html(manual.page),
    )
}
