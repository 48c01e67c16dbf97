//! How a server answers one command, on a websocket or in a bulk request.

use serde::{Deserialize, Serialize};

use crate::Tick;

/// What became of a command.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Answer {
    /// The HTTP status that the same command would get on its own route.
    pub status: u16,
    /// When it takes effect, if it was accepted.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[cfg_attr(feature = "schema", schemars(with = "Option<i64>"))]
    pub tick: Option<Tick>,
    /// The emitter, the solid, the force or the run that it was about.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub id: Option<String>,
    /// How many it was about, if it chose them by label.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub count: Option<usize>,
    /// Why it was refused.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub problem: Option<Problem>,
}

#[doc(hidden)]
impl Answer {
    pub fn accepted(status: u16, tick: Tick, id: Option<String>, count: Option<usize>) -> Answer {
        Answer { status, tick: Some(tick), id, count, problem: None }
    }

    pub fn refused(problem: Problem) -> Answer {
        Answer { status: problem.status, problem: Some(problem), ..Answer::default() }
    }
}

/// Why a request was refused (RFC 9457).
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Problem {
    /// The kind of problem. It never changes.
    #[serde(rename = "type")]
    pub kind: String,
    /// That kind in words.
    pub title: String,
    /// The HTTP status.
    pub status: u16,
    /// The cause.
    pub detail: String,
    /// The place in the body, or empty.
    pub pointer: String,
    /// The name of the limit that refused it, if one did.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub limit: Option<String>,
}

#[doc(hidden)]
impl Problem {
    pub fn new(
        (status, name, title): (u16, &str, &str),
        detail: String,
        pointer: String,
        limit: Option<&str>,
    ) -> Problem {
        let (kind, limit) = (format!("urn:sparkcast:{name}"), limit.map(str::to_owned));
        Problem { kind, title: title.to_owned(), status, detail, pointer, limit }
    }
}
