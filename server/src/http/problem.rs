//! Errors as `application/problem+json` (RFC 9457).

use std::fmt::Display;

use axum::Json;
use axum::http::header::{CONTENT_TYPE, RETRY_AFTER, WWW_AUTHENTICATE};
use axum::http::{HeaderValue, StatusCode};
use axum::response::{IntoResponse, Response};
use sparkcast_effect::FieldError;
pub(super) use sparkcast_protocol::Problem as ProblemBody;
use sparkcast_scene::Refusal;
pub(super) use sparkcast_scene::requests::answers::Kind;
use sparkcast_scene::requests::answers::Reason;

use crate::limits::Limit;

pub(super) const PROBLEM_JSON: &str = "application/problem+json";

pub(super) type Result<T> = std::result::Result<T, Problem>;

#[derive(Clone, Debug)]
pub(super) struct Problem {
    kind: Kind,
    pub detail: String,
    pointer: String,
    pub limit: Option<&'static str>,
    /// In seconds.
    retry_after: u64,
}

/// Marks an answer as a limit's refusal, for the metrics.
#[derive(Clone, Copy)]
pub(super) struct LimitName(pub &'static str);

impl Problem {
    pub fn new(kind: Kind, detail: impl Into<String>) -> Problem {
        Problem { kind, detail: detail.into(), pointer: String::new(), limit: None, retry_after: 1 }
    }

    pub fn limited(kind: Kind, what: impl Display, limit: Limit) -> Problem {
        Problem { limit: Some(limit.name), ..Problem::new(kind, format!("{what}: {limit}")) }
    }

    /// For a limit on a count, which is named after what it counts.
    pub fn too_many(limit: Limit) -> Problem {
        Problem::limited(Kind::OverBudget, format_args!("there are too many {}", limit.name), limit)
    }

    pub fn stopping() -> Problem {
        Problem::new(Kind::Unavailable, "the server is stopping")
    }

    pub fn at(self, pointer: impl Into<String>) -> Problem {
        Problem { pointer: pointer.into(), ..self }
    }

    /// For what a scene says of a command that stands at `pointer` in a larger body.
    pub fn below(self, pointer: &str) -> Problem {
        Problem { pointer: format!("{pointer}{}", self.pointer), ..self }
    }

    /// Blames a field, if the scene's budget is what refused the command.
    pub fn blaming(self, pointer: &str) -> Problem {
        if self.kind == Kind::OverBudget { self.at(pointer) } else { self }
    }
}

impl From<FieldError> for Problem {
    fn from(error: FieldError) -> Problem {
        Problem::new(Kind::InvalidField, error.to_string()).at(error.pointer)
    }
}

impl From<std::io::Error> for Problem {
    fn from(error: std::io::Error) -> Problem {
        Problem::new(Kind::Unavailable, format!("the server's storage failed: {error}"))
    }
}

impl From<Refusal> for Problem {
    fn from(refusal: Refusal) -> Problem {
        let (Reason { kind, detail, pointer, limit }, retry_after) =
            (Reason::from(&refusal), refusal.retry_after());
        Problem { kind, detail, pointer, limit, retry_after }
    }
}

impl From<Problem> for ProblemBody {
    fn from(Problem { kind, detail, pointer, limit, .. }: Problem) -> ProblemBody {
        Reason { kind, detail, pointer, limit }.into()
    }
}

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
