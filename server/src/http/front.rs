//! What every request passes first and last.

use std::io;
use std::sync::Arc;
use std::time::Instant;

use axum::extract::rejection::RawPathParamsRejection;
use axum::extract::{MatchedPath, RawPathParams, Request, State};
use axum::http::StatusCode;
use axum::http::header::{
    ACCESS_CONTROL_ALLOW_HEADERS, ACCESS_CONTROL_ALLOW_ORIGIN, HeaderValue, X_CONTENT_TYPE_OPTIONS,
};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use headers::HeaderMapExt;
use headers::authorization::{Authorization, Bearer};
use sparkcast_scene::requests::answers::Kind;

use super::answers::{LimitName, for_anyone};
use super::net::ConnectionPermit;
use super::origins::{Origins, check_direct};
use super::request::{Query, discard};
use super::routes::{HOOK, MESHES, MODULES, PARTS};
use crate::operations::{App, Caller, Guard, Problem, Result};

const METHODS: [&str; 7] = ["GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"];

pub(super) async fn receive(
    State((app, origins)): State<(Arc<App>, Arc<Origins>)>,
    request: Request,
    next: Next,
) -> Response {
    let (started, metrics) = (Instant::now(), &app.services.metrics);
    // The route's pattern, never the address: that may hold a token, and has no bound as a label.
    let route =
        request.extensions().get::<MatchedPath>().map_or("other", MatchedPath::as_str).to_owned();
    let method = METHODS.into_iter().find(|it| request.method() == *it).unwrap_or("other");
    let is_module = MODULES.contains(&&*route);
    let admitted =
        match request.extensions().get::<Arc<ConnectionPermit>>().and_then(|permit| permit.refusal)
        {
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
            None if is_module || [PARTS, MESHES].contains(&&*route) => Ok(()),
            None => origins.check(&request, &app.access),
        };
    let mut response = match admitted {
        Ok(()) if route == HOOK && method == "OPTIONS" => StatusCode::NO_CONTENT.into_response(),
        Ok(()) => next.run(request).await,
        Err(problem) => for_anyone(&request, problem),
    };
    if is_module || [HOOK, MESHES].contains(&&*route) {
        for name in [ACCESS_CONTROL_ALLOW_ORIGIN, ACCESS_CONTROL_ALLOW_HEADERS] {
            response.headers_mut().insert(name, HeaderValue::from_static("*"));
        }
    }
    response.headers_mut().insert(X_CONTENT_TYPE_OPTIONS, HeaderValue::from_static("nosniff"));

    let (status, seconds) = (response.status().as_u16(), started.elapsed().as_secs_f64());
    tracing::debug!(method, route, status, seconds, "request");
    metrics.request_seconds.observe(seconds);
    let labels = [("method", method.into()), ("route", route), ("status", status.to_string())];
    metrics.requests.get_or_create(&labels).inc();
    if let Some(LimitName(name)) = response.extensions().get() {
        metrics.count_refusal(name);
    }
    response
}

/// Lets a request through to its route's handler, with its [`Caller`].
pub(super) async fn admit(
    State((app, guard)): State<(Arc<App>, Guard)>,
    path: Result<RawPathParams, RawPathParamsRejection>,
    mut request: Request,
    next: Next,
) -> Result<Response> {
    if guard == Guard::Open {
        return Ok(next.run(request).await);
    }
    let scene = path.iter().flatten().find(|(key, _)| *key == "scene").map_or("", |it| it.1);
    let (token, is_read) = (token(&request)?, request.method().is_safe());
    match Caller::admit(&app, token.as_deref(), (guard, scene), is_read).await {
        Ok(caller) => _ = request.extensions_mut().insert(caller),
        Err(problem) => {
            discard(request.into_body().into_data_stream());
            return Err(problem);
        }
    }
    if is_read {
        return Ok(next.run(request).await);
    }
    // A change is finished even if its caller hangs up, or memory and the disk could part ways.
    Ok(tokio::spawn(next.run(request)).await.map_err(io::Error::other)?)
}

fn token(request: &Request) -> Result<Option<String>> {
    let rule = "Authorization must be \"Bearer\" and a token";
    match request.headers().typed_try_get::<Authorization<Bearer>>() {
        Ok(Some(header)) => Ok(Some(header.token().to_owned())),
        Ok(None) => Query::of(request.uri())?.text("token"),
        Err(_) => Err(Problem::new(Kind::Unauthorized, rule)),
    }
}
