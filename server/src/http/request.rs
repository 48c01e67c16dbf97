//! The parts of a request, each checked, and refused with a problem.

use axum::body::Bytes;
use axum::extract::{self, FromRequest, FromRequestParts, Request};
use axum::http::StatusCode;
use axum::http::request::Parts;
use serde_json::{Value, json};
use sparkcast_effect::json::{self, Node, check_name, unknown};

use super::problem::{Kind, Problem, Result};

pub(super) const MAX_BODY_BYTES: usize = 1 << 20;

fn malformed(detail: impl Into<String>) -> Problem {
    Problem::new(Kind::BadRequest, detail)
}

/// The names in the path, in order.
pub(super) struct Names<const N: usize>(pub [String; N]);

impl<S: Send + Sync, const N: usize> FromRequestParts<S> for Names<N> {
    type Rejection = Problem;
    async fn from_request_parts(parts: &mut Parts, state: &S) -> Result<Self> {
        let path = extract::Path::<Vec<String>>::from_request_parts(parts, state).await;
        let names = path.map_err(|rejection| malformed(rejection.body_text()))?.0;
        names.iter().try_for_each(|name| check_name(name)).map_err(malformed)?;
        names.try_into().map(Names).map_err(|_| malformed("the path lacks a name"))
    }
}

/// A JSON body, whatever its content type says. An empty one is an empty object.
pub(super) struct Body(pub Value);

impl Body {
    pub fn root(&self) -> Node<'_> {
        Node::root(&self.0)
    }
}

impl<S: Send + Sync> FromRequest<S> for Body {
    type Rejection = Problem;
    async fn from_request(request: Request, state: &S) -> Result<Body> {
        let bytes =
            Bytes::from_request(request, state).await.map_err(|error| match error.status() {
                StatusCode::PAYLOAD_TOO_LARGE => {
                    Problem::new(Kind::TooLarge, format!("a body may have {MAX_BODY_BYTES} bytes"))
                }
                _ => malformed(error.body_text()),
            })?;
        let value = if bytes.is_empty() { Ok(json!({})) } else { json::parse(&bytes) };
        value.map(Body).map_err(|error| Problem::new(Kind::BadJson, error.message))
    }
}

/// The query string.
pub(super) struct Query(Vec<(String, String)>);

impl<S: Send + Sync> FromRequestParts<S> for Query {
    type Rejection = Problem;
    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Query> {
        let pairs = extract::Query::try_from_uri(&parts.uri);
        pairs.map(|pairs| Query(pairs.0)).map_err(|rejection| malformed(rejection.body_text()))
    }
}

impl Query {
    /// Refuses any other parameter: a misspelt filter on a DELETE would remove everything.
    pub fn only(&self, known: &[&str]) -> Result<()> {
        match self.0.iter().find(|(key, _)| key != "token" && !known.contains(&key.as_str())) {
            Some((key, _)) => Err(malformed(unknown("parameter", key, known.iter().copied()))),
            None => Ok(()),
        }
    }

    /// Each value of a parameter, read by `read`, which gives `None` for what is not `expected`.
    pub fn each<T>(
        &self,
        key: &str,
        expected: &str,
        read: impl Fn(&str) -> Option<T>,
    ) -> Result<Vec<T>> {
        let wrong = || malformed(format!("?{key}= must be {expected}"));
        let values = self.0.iter().filter(|(name, _)| name == key);
        values.map(|(_, value)| read(value).ok_or_else(wrong)).collect()
    }

    /// The last of [`each`](Self::each).
    pub fn one<T>(
        &self,
        key: &str,
        expected: &str,
        read: impl Fn(&str) -> Option<T>,
    ) -> Result<Option<T>> {
        self.each(key, expected, read).map(|mut values| values.pop())
    }
}
