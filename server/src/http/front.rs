//! What every request passes first and last.

use std::sync::Arc;
use std::time::Instant;

use axum::extract::{MatchedPath, Request};
use axum::http::header::{
    ACCESS_CONTROL_ALLOW_HEADERS, ACCESS_CONTROL_ALLOW_ORIGIN, HeaderValue, X_CONTENT_TYPE_OPTIONS,
};
use axum::http::{Method, StatusCode};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};

use super::State;
use super::origins::check_direct;
use super::pages::{MODULE, PARTS};
use super::problem::{Kind, LimitName, Problem};
use super::triggers::HOOK;
use crate::net::Seat;

const METHODS: [Method; 7] = [
    Method::GET,
    Method::HEAD,
    Method::POST,
    Method::PUT,
    Method::PATCH,
    Method::DELETE,
    Method::OPTIONS,
];

pub(super) async fn receive(app: State, request: Request, next: Next) -> Response {
    let (started, metrics) = (Instant::now(), &app.services.metrics);
    // The route's pattern, never the address: that may hold a token, and has no bound as a label.
    let route =
        request.extensions().get::<MatchedPath>().map_or("other", MatchedPath::as_str).to_owned();
    let method =
        if METHODS.contains(request.method()) { request.method().as_str() } else { "other" }
            .to_owned();
    let admitted = match request.extensions().get::<Arc<Seat>>().and_then(|seat| seat.refusal) {
        Some(limit) => {
            Err(Problem::limited(Kind::Unavailable, "there are too many connections", limit))
        }
        // A hook's secret is all that it needs, so it works through a tunnel and from any page.
        None if route == HOOK => Ok(()),
        None if app.access.is_open()
            && let Err(problem) = check_direct(&request) =>
        {
            Err(problem)
        }
        // A page's scripts cannot bring its pass, and hold nothing that is secret.
        None if route == MODULE || route == PARTS => Ok(()),
        None => app.origins.check(&request, &app.access),
    };
    let mut response = match admitted {
        Ok(()) if route == HOOK && method == "OPTIONS" => StatusCode::NO_CONTENT.into_response(),
        Ok(()) => next.run(request).await,
        Err(problem) => problem.into_response(),
    };
    if route == HOOK || route == MODULE {
        for name in [ACCESS_CONTROL_ALLOW_ORIGIN, ACCESS_CONTROL_ALLOW_HEADERS] {
            response.headers_mut().insert(name, HeaderValue::from_static("*"));
        }
    }
    response.headers_mut().insert(X_CONTENT_TYPE_OPTIONS, HeaderValue::from_static("nosniff"));

    let (status, seconds) = (response.status().as_u16(), started.elapsed().as_secs_f64());
    tracing::debug!(method, route, status, seconds, "request");
    metrics.request_seconds.observe(seconds);
    metrics
        .requests
        .get_or_create(&[("method", method), ("route", route), ("status", status.to_string())])
        .inc();
    if let Some(LimitName(name)) = response.extensions().get() {
        metrics.count_refusal(name);
    }
    response
}
