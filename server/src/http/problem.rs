//! Errors as `application/problem+json` (RFC 9457).

use std::fmt::Display;

use axum::Json;
use axum::http::header::{CONTENT_TYPE, RETRY_AFTER, WWW_AUTHENTICATE};
use axum::http::{HeaderValue, StatusCode};
use axum::response::{IntoResponse, Response};
use sparkcast_effect::FieldError;
pub(super) use sparkcast_protocol::Problem as ProblemBody;
use sparkcast_protocol::TICKS_PER_SECOND;
use sparkcast_scene::Refusal;

use crate::limits::Limit;

pub(super) const PROBLEM_JSON: &str = "application/problem+json";

pub(super) type Result<T> = std::result::Result<T, Problem>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    BadJson,
    BadRequest,
    Unauthorized,
    Forbidden,
    NotFound,
    MethodNotAllowed,
    Timeout,
    Expired,
    InUse,
    OverBudget,
    TooOld,
    Changed,
    TooLarge,
    InvalidField,
    KeyReused,
    NotApplied,
    TooFast,
    Unavailable,
}

impl Kind {
    /// The status, the end of `type`, and `title`. Programs rely on the first two.
    fn describe(self) -> (u16, &'static str, &'static str) {
        match self {
            Kind::BadJson => (400, "bad-json", "The body is not JSON"),
            Kind::BadRequest => (400, "bad-request", "The request is malformed"),
            Kind::Unauthorized => (401, "unauthorized", "A valid token is needed"),
            Kind::Forbidden => (403, "forbidden", "This is not allowed"),
            Kind::NotFound => (404, "not-found", "There is no such thing"),
            Kind::MethodNotAllowed => (405, "bad-method", "Wrong method"),
            Kind::Timeout => (408, "timeout", "The body came too slowly"),
            Kind::Expired => (409, "expired", "The emitter has expired"),
            Kind::InUse => (409, "in-use", "Something still uses it"),
            Kind::OverBudget => (409, "over-budget", "There is no room for it"),
            Kind::TooOld => (410, "too-old", "The tick is no longer remembered"),
            Kind::Changed => (412, "changed", "It is not as the request expects"),
            Kind::TooLarge => (413, "too-large", "The body is too large"),
            Kind::InvalidField => (422, "invalid-field", "A field is wrong"),
            Kind::KeyReused => (422, "key-reused", "The key belongs to another request"),
            Kind::NotApplied => (424, "not-applied", "A command that came with it was refused"),
            Kind::TooFast => (429, "too-fast", "Slow down"),
            Kind::Unavailable => (503, "unavailable", "Try again later"),
        }
    }
}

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
        let (kind, limit) = match &refusal {
            Refusal::NoScene | Refusal::NoEmitter(_) | Refusal::NoRun(_) => (Kind::NotFound, None),
            Refusal::Expired(_) => (Kind::Expired, None),
            Refusal::KeyReused => (Kind::KeyReused, None),
            Refusal::NotOwned(_) => (Kind::Forbidden, None),
            Refusal::Running(_) => (Kind::InUse, None),
            Refusal::Cooling(ticks) => {
                let retry_after = ticks.unsigned_abs().div_ceil(TICKS_PER_SECOND as u64);
                return Problem { retry_after, ..Problem::new(Kind::TooFast, refusal.to_string()) };
            }
            Refusal::Part(_, refusal) => return Refusal::clone(refusal).into(),
            Refusal::OverBudget { what, .. } | Refusal::OverQuota { what, .. } => {
                (Kind::OverBudget, Some(*what))
            }
            Refusal::Field { field, message } => {
                return FieldError::new(format!("/{field}"), message).into();
            }
        };
        Problem { limit, ..Problem::new(kind, refusal.to_string()) }
    }
}

impl From<Problem> for ProblemBody {
    fn from(Problem { kind, detail, pointer, limit, .. }: Problem) -> ProblemBody {
        let ((status, name, title), limit) = (kind.describe(), limit.map(str::to_owned));
        ProblemBody {
            kind: format!("urn:sparkcast:{name}"),
            title: title.to_owned(),
            status,
            detail,
            pointer,
            limit,
        }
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
