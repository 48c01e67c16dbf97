//! What a command's sender is told.

use serde_json::Value;
use sparkcast_json::FieldError;
use sparkcast_protocol::{Answer, Problem, TICKS_PER_SECOND};

use crate::{Outcome, Refusal};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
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

/// Why a request is refused.
pub struct Reason {
    pub kind: Kind,
    pub detail: String,
    pub pointer: String,
    pub limit: Option<&'static str>,
}

impl From<FieldError> for Reason {
    fn from(error: FieldError) -> Reason {
        Reason {
            kind: Kind::InvalidField,
            detail: error.to_string(),
            pointer: error.pointer,
            limit: None,
        }
    }
}

impl From<&Refusal> for Reason {
    fn from(refusal: &Refusal) -> Reason {
        let (kind, limit) = match refusal {
            Refusal::NoScene
            | Refusal::NoEmitter(_)
            | Refusal::NoProp(..)
            | Refusal::NoRun(_)
            | Refusal::NoAlert(_) => (Kind::NotFound, None),
            Refusal::Expired(_) => (Kind::Expired, None),
            Refusal::KeyReused => (Kind::KeyReused, None),
            Refusal::NotOwned(_) | Refusal::PropNotOwned(..) => (Kind::Forbidden, None),
            Refusal::Running(_) => (Kind::InUse, None),
            Refusal::Cooling(_) | Refusal::Resting(_) => (Kind::TooFast, None),
            Refusal::Outdated => (Kind::Unavailable, None),
            Refusal::Part(_, refusal) => return refusal.as_ref().into(),
            Refusal::OverBudget { what, .. } | Refusal::OverQuota { what, .. } => {
                (Kind::OverBudget, Some(*what))
            }
            Refusal::Invalid(error) => return error.clone().into(),
        };
        Reason { kind, detail: refusal.to_string(), pointer: String::new(), limit }
    }
}

impl From<Reason> for Problem {
    fn from(Reason { kind, detail, pointer, limit }: Reason) -> Problem {
        Problem::new(kind.describe(), detail, pointer, limit)
    }
}

impl Refusal {
    /// The seconds after which it is worth asking again.
    pub fn retry_after(&self) -> u64 {
        match self {
            Refusal::Cooling(ticks) | Refusal::Resting(ticks) => {
                ticks.unsigned_abs().div_ceil(TICKS_PER_SECOND as u64)
            }
            Refusal::Part(_, refusal) => refusal.retry_after(),
            _ => 1,
        }
    }
}

/// Whether a command's answer counts what it was about, and names none.
pub fn is_plural(command: &Value) -> bool {
    match command["type"].as_str() {
        Some("renew" | "stop" | "remove_solid" | "remove_force") => command["id"].is_null(),
        kind => matches!(kind, Some("cancel" | "skip" | "clear_queue")),
    }
}

pub fn answer(result: Result<Outcome, Problem>, is_plural: bool) -> Answer {
    match result {
        Ok(Outcome { tick, is_new, mut emitters, mut props, run, mut alerts, .. }) => {
            let count = is_plural.then_some(emitters.len() + props.len() + alerts.len());
            let only = emitters
                .pop()
                .map(|it| it.id.0)
                .or(props.pop().map(|it| it.id))
                .or(alerts.pop())
                .filter(|_| !is_plural);
            Answer::accepted(
                if is_new { 201 } else { 200 },
                tick,
                run.map(|run| run.id).or(only),
                count,
            )
        }
        Err(problem) => Answer::refused(problem),
    }
}
