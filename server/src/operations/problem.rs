//! Why an operation was refused.

use std::fmt::Display;

use sparkcast_json::FieldError;
use sparkcast_scene::Refusal;
use sparkcast_scene::requests::answers::{Kind, Reason};

use crate::base::Limit;
use crate::scenes::Failure;

pub(crate) type Result<T, E = Problem> = std::result::Result<T, E>;

#[derive(Clone, Debug)]
pub(crate) struct Problem {
    pub kind: Kind,
    pub detail: String,
    pointer: String,
    pub limit: Option<&'static str>,
    /// In seconds.
    pub retry_after: u64,
}

impl Problem {
    pub fn new(kind: Kind, detail: impl Into<String>) -> Problem {
        Problem { kind, detail: detail.into(), pointer: String::new(), limit: None, retry_after: 1 }
    }

    pub fn limited(kind: Kind, what: impl Display, limit: Limit) -> Problem {
        Problem { limit: Some(limit.name), ..Problem::new(kind, format!("{what}: {limit}")) }
    }

    pub fn not_found(detail: impl Into<String>) -> Problem {
        Problem::new(Kind::NotFound, detail)
    }

    pub fn in_use(detail: String) -> Problem {
        Problem::new(Kind::InUse, detail)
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

impl From<Problem> for sparkcast_protocol::Problem {
    fn from(Problem { kind, detail, pointer, limit, .. }: Problem) -> Self {
        Reason { kind, detail, pointer, limit }.into()
    }
}

impl From<Failure> for Problem {
    fn from(failure: Failure) -> Problem {
        match failure {
            Failure::NoCollider => Problem::new(
                Kind::Unavailable,
                "the mesh or the picture of one of the scene's solids cannot be read",
            ),
            Failure::TooOld(earliest) => Problem::new(
                Kind::TooOld,
                format!("?tick= is before {earliest}, where the history starts"),
            ),
            Failure::TooCostly(steps, limit) => Problem::limited(
                Kind::OverBudget,
                format_args!("it would take {steps} steps"),
                limit,
            ),
            Failure::Busy(limit) => {
                Problem::limited(Kind::TooFast, "too many checksums and queries are waiting", limit)
            }
        }
    }
}
