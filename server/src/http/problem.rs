//! Errors as `application/problem+json` (RFC 9457).

use axum::Json;
use axum::http::StatusCode;
use axum::http::header::CONTENT_TYPE;
use axum::response::{IntoResponse, Response};
use serde_json::json;
use sparkcast_effect::FieldError;
use sparkcast_scene::Refusal;

pub(super) type Result<T> = std::result::Result<T, Problem>;

#[derive(Clone, Copy, Debug)]
pub(super) enum Kind {
    BadJson,
    BadRequest,
    NotFound,
    MethodNotAllowed,
    Expired,
    InUse,
    OverBudget,
    TooOld,
    TooLarge,
    InvalidField,
    Unavailable,
}

impl Kind {
    /// The status, the end of `type`, and `title`. Programs rely on the first two.
    fn describe(self) -> (StatusCode, &'static str, &'static str) {
        use StatusCode as Status;
        match self {
            Kind::BadJson => (Status::BAD_REQUEST, "bad-json", "The body is not JSON"),
            Kind::BadRequest => (Status::BAD_REQUEST, "bad-request", "The request is malformed"),
            Kind::NotFound => (Status::NOT_FOUND, "not-found", "There is no such thing"),
            Kind::MethodNotAllowed => (Status::METHOD_NOT_ALLOWED, "bad-method", "Wrong method"),
            Kind::Expired => (Status::CONFLICT, "expired", "The emitter has expired"),
            Kind::InUse => (Status::CONFLICT, "in-use", "The effect cannot be deleted"),
            Kind::OverBudget => (Status::CONFLICT, "over-budget", "The scene cannot hold it"),
            Kind::TooOld => (Status::GONE, "too-old", "The tick is no longer remembered"),
            Kind::TooLarge => (Status::PAYLOAD_TOO_LARGE, "too-large", "The body is too large"),
            Kind::InvalidField => {
                (Status::UNPROCESSABLE_ENTITY, "invalid-field", "A field is wrong")
            }
            Kind::Unavailable => (Status::SERVICE_UNAVAILABLE, "unavailable", "Try again later"),
        }
    }
}

#[derive(Debug)]
pub(super) struct Problem {
    kind: Kind,
    detail: String,
    /// The place in the body. Empty for the whole request.
    pointer: String,
}

impl Problem {
    pub fn new(kind: Kind, detail: impl Into<String>) -> Problem {
        Problem { kind, detail: detail.into(), pointer: String::new() }
    }

    /// Blames a field, if the scene's budget is what refused the command.
    pub fn blaming(self, pointer: &str) -> Problem {
        match self.kind {
            Kind::OverBudget => Problem { pointer: pointer.to_owned(), ..self },
            _ => self,
        }
    }
}

impl From<FieldError> for Problem {
    fn from(error: FieldError) -> Problem {
        Problem { kind: Kind::InvalidField, detail: error.to_string(), pointer: error.pointer }
    }
}

impl From<Refusal> for Problem {
    fn from(refusal: Refusal) -> Problem {
        let kind = match &refusal {
            Refusal::NoScene | Refusal::NoEmitter(_) => Kind::NotFound,
            Refusal::Expired(_) => Kind::Expired,
            Refusal::OverBudget { .. } => Kind::OverBudget,
            Refusal::Field { field, message } => {
                return FieldError::new(format!("/{field}"), message).into();
            }
        };
        Problem::new(kind, refusal.to_string())
    }
}

impl IntoResponse for Problem {
    fn into_response(self) -> Response {
        let (status, name, title) = self.kind.describe();
        let body = json!({
            "type": format!("urn:sparkcast:{name}"),
            "title": title,
            "status": status.as_u16(),
            "detail": self.detail,
            "pointer": self.pointer,
        });
        (status, [(CONTENT_TYPE, "application/problem+json")], Json(body)).into_response()
    }
}
