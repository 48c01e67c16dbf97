//! `ETag`, `If-Match` and `If-None-Match` (RFC 9110), with a content's hash as its tag.

use axum::extract::FromRequestParts;
use axum::http::header::{ETAG, IF_MATCH, IF_NONE_MATCH};
use axum::http::request::Parts;
use axum::http::{HeaderName, StatusCode};
use axum::response::{IntoResponse, Response};
use serde_json::json;

use super::api::Route;
use super::problem::{Kind, Problem, Result};

pub(super) struct Preconditions {
    if_match: Option<Vec<String>>,
    if_none_match: Option<Vec<String>>,
}

impl<S: Sync> FromRequestParts<S> for Preconditions {
    type Rejection = std::convert::Infallible;
    async fn from_request_parts(
        parts: &mut Parts,
        _: &S,
    ) -> std::result::Result<Self, Self::Rejection> {
        let tags = |name: HeaderName| {
            let lists =
                parts.headers.get_all(&name).iter().map(|it| it.to_str().unwrap_or_default());
            let tags = lists.flat_map(|list| list.split(',')).map(|tag| tag.trim().to_owned());
            parts.headers.contains_key(&name).then(|| tags.collect())
        };
        Ok(Preconditions { if_match: tags(IF_MATCH), if_none_match: tags(IF_NONE_MATCH) })
    }
}

fn quoted(hash: &str) -> String {
    format!("\"{hash}\"")
}

pub(super) fn tagged(hash: &str, answer: impl IntoResponse) -> Response {
    ([(ETAG, quoted(hash))], answer).into_response()
}

impl Preconditions {
    /// Checks a change to what now has this hash, or does not exist.
    pub fn allow_change(&self, hash: Option<&str>) -> Result<()> {
        let is_named = |tag: &String| hash.is_some_and(|hash| tag == "*" || *tag == quoted(hash));
        if self.if_match.as_ref().is_some_and(|tags| !tags.iter().any(is_named)) {
            Err(Problem::new(
                Kind::Changed,
                "If-Match does not name what is stored now; read it again",
            ))
        } else if hash.is_some_and(|hash| self.is_known(hash)) {
            Err(Problem::new(Kind::Changed, "If-None-Match names what is stored now"))
        } else {
            Ok(())
        }
    }

    /// The answer to a read, or 304 if the caller has it.
    pub fn answer(&self, hash: &str, answer: impl IntoResponse) -> Response {
        if self.is_known(hash) {
            tagged(hash, StatusCode::NOT_MODIFIED)
        } else {
            tagged(hash, answer)
        }
    }

    fn is_known(&self, hash: &str) -> bool {
        self.if_none_match
            .iter()
            .flatten()
            .any(|tag| tag == "*" || tag.trim_start_matches("W/") == quoted(hash))
    }
}

impl Route {
    pub(super) fn conditional_read(&mut self) -> &mut Route {
        self.header("If-None-Match", "An `ETag` that the caller has", json!({ "type": "string" }))
            .answers_in(304, "The caller has it already", &[])
    }

    pub(super) fn conditional_change(&mut self) -> &mut Route {
        self.header(
            "If-Match",
            "Answers 412 unless this is still its `ETag`",
            json!({ "type": "string" }),
        )
        .header(
            "If-None-Match",
            "With `*`, answers 412 if it exists",
            json!({ "type": "string" }),
        )
    }
}
