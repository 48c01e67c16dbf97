//! How results become responses: problems as `application/problem+json` (RFC 9457), and stored things
//! with their hashes as tags, for `If-Match` and `If-None-Match` (RFC 9110).

use std::convert::Infallible;

use axum::Json;
use axum::extract::{FromRequestParts, Request};
use axum::http::header::{ACCEPT, CONTENT_TYPE, ETAG, RETRY_AFTER, WWW_AUTHENTICATE};
use axum::http::request::Parts;
use axum::http::{HeaderValue, StatusCode};
use axum::response::{Html, IntoResponse, Response};
use headers::{ETag, HeaderMapExt, IfMatch, IfNoneMatch};
use maud::{DOCTYPE, html};
use serde::Serialize;
use serde_json::json;
use sparkcast_protocol::Problem as ProblemBody;
use sparkcast_scene::requests::answers::Kind;

use super::api::Route;
use crate::operations::{Precondition, Problem, Result, Saved};

pub(super) const PROBLEM_JSON: &str = "application/problem+json";

/// Marks an answer as a limit's refusal, for the metrics.
#[derive(Clone, Copy)]
pub(super) struct LimitName(pub &'static str);

impl IntoResponse for Problem {
    fn into_response(self) -> Response {
        let Problem { kind, limit, retry_after, .. } = self;
        let body = ProblemBody::from(self);
        let status = StatusCode::from_u16(body.status).unwrap_or(StatusCode::BAD_REQUEST);
        let mut response = (status, [(CONTENT_TYPE, PROBLEM_JSON)], Json(body)).into_response();
        let advice = match kind {
            Kind::Unauthorized => Some((WWW_AUTHENTICATE, HeaderValue::from_static("Bearer"))),
            Kind::TooFast | Kind::Unavailable => {
                Some((RETRY_AFTER, HeaderValue::from(retry_after)))
            }
            _ => None,
        };
        response.headers_mut().extend(advice.map(|(name, value)| (Some(name), value)));
        limit.map(|name| response.extensions_mut().insert(LimitName(name)));
        response
    }
}

/// A visitor who has opened an address outside the API gets words, and a program the problem.
pub(super) fn for_anyone(request: &Request, problem: Problem) -> Response {
    let accepted = request.headers().get(ACCEPT).and_then(|it| it.to_str().ok());
    if !accepted.is_some_and(|it| it.starts_with("text/html"))
        || request.uri().path().starts_with("/v1/")
    {
        return problem.into_response();
    }
    let words = match problem.kind {
        Kind::NotFound => {
            "There is nothing at this address. A scene's address ends in /view/ and its name."
        }
        Kind::Unavailable => "The server is busy. Try again in a moment.",
        _ => "This server is not set up to be opened at this address. Its host can change that.",
    };
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            meta charset="utf-8";
            meta name="viewport" content="width=device-width, initial-scale=1";
            meta name="color-scheme" content="dark light";
            title { "Sparkcast" }
            p { (words) }
            @if problem.kind != Kind::NotFound { p { small { (problem.detail) } } }
        }
    };
    (problem.into_response().status(), Html(page.into_string())).into_response()
}

pub(super) fn created_or_ok(is_new: bool) -> StatusCode {
    if is_new { StatusCode::CREATED } else { StatusCode::OK }
}

impl<T: Serialize> IntoResponse for Saved<T> {
    fn into_response(self) -> Response {
        let tag = [(ETAG, quoted(&self.hash))];
        (created_or_ok(self.is_new), tag, Json(self.summary)).into_response()
    }
}

fn quoted(hash: &str) -> String {
    format!("\"{hash}\"")
}

pub(super) struct Preconditions(Option<IfMatch>, Option<IfNoneMatch>);

impl<S: Sync> FromRequestParts<S> for Preconditions {
    type Rejection = Infallible;
    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, Infallible> {
        Ok(Preconditions(parts.headers.typed_get(), parts.headers.typed_get()))
    }
}

impl Precondition for Preconditions {
    fn check(&self, hash: Option<&str>) -> Result<()> {
        let tag = hash.and_then(|hash| quoted(hash).parse::<ETag>().ok());
        let detail = match &self.0 {
            Some(wanted) if !tag.is_some_and(|tag| wanted.precondition_passes(&tag)) => {
                "If-Match does not name what is stored now; read it again"
            }
            _ if hash.is_some_and(|hash| self.is_known(hash)) => {
                "If-None-Match names what is stored now"
            }
            _ => return Ok(()),
        };
        Err(Problem::new(Kind::Changed, detail))
    }
}

impl Preconditions {
    /// The answer to a read, or 304 if the caller has it.
    pub fn answer(&self, hash: &str, answer: impl IntoResponse) -> Response {
        match (self.is_known(hash), [(ETAG, quoted(hash))]) {
            (true, tag) => (tag, StatusCode::NOT_MODIFIED).into_response(),
            (false, tag) => (tag, answer).into_response(),
        }
    }

    fn is_known(&self, hash: &str) -> bool {
        let is_among = |known: &IfNoneMatch| {
            quoted(hash).parse().is_ok_and(|tag| !known.precondition_passes(&tag))
        };
        self.1.as_ref().is_some_and(is_among)
    }
}

impl Route {
    pub(super) fn conditional_read(&mut self) -> &mut Route {
        self.header("If-None-Match", "An `ETag` that the caller has", json!({ "type": "string" }))
            .answers_in(304, "The caller has it already", &[])
    }

    pub(super) fn conditional_change(&mut self) -> &mut Route {
        let text = || json!({ "type": "string" });
        self.header("If-Match", "Answers 412 unless this is still its `ETag`", text());
        self.header("If-None-Match", "With `*`, answers 412 if it exists", text())
    }
}
