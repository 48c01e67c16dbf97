//! The routes for whoever runs the server, and its manual.

use axum::body::Bytes;
use axum::http::header::{CONTENT_SECURITY_POLICY, CONTENT_TYPE};
use axum::response::{Html, IntoResponse};
use axum::{Extension, Json};
use serde_json::{Map, Value};

use crate::access::Role;
use crate::http::api::{Api, JSON};
use crate::http::request::State;
use crate::operations::Guard;
use crate::operations::status::{self, Health};

const OPEN_METRICS: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";

/// The OpenAPI document, and the page made from it.
#[derive(Clone)]
pub(crate) struct Manual {
    pub document: Bytes,
    pub page: Bytes,
}

pub(super) fn routes(api: &mut Api) {
    api.route("GET /healthz", Guard::Open, async |app: State| Json(status::health(&app)))
        .named("getHealth", "Whether the process is alive")
        .answers::<Health>(200, "It is");
    api.route("GET /readyz", Guard::Open, async |app: State| status::readiness(&app).map(Json))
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

async fn metrics(app: State) -> impl IntoResponse {
    ([(CONTENT_TYPE, OPEN_METRICS)], status::metrics(&app))
}

async fn document(Extension(manual): Extension<Manual>) -> impl IntoResponse {
    ([(CONTENT_TYPE, JSON)], manual.document)
}

async fn docs(Extension(manual): Extension<Manual>) -> impl IntoResponse {
    let policy = "default-src 'none'; style-src 'unsafe-inline'";
    ([(CONTENT_SECURITY_POLICY, policy)], Html(manual.page))
}
