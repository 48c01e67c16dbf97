//! Lets only viewers with the server's own simulation in, since any other would show other particles.

use axum::http::HeaderMap;
use axum::http::header::ORIGIN;
use sparkcast_protocol::SIMULATION;

use super::problem::{Kind, Problem, Result};
use super::request::Query;

/// Why a socket is to be closed as soon as it is open, if it is. That is the only way to tell a
/// browser, which cannot read the answer to its handshake.
pub(super) fn check_simulation(query: &Query, headers: &HeaderMap) -> Result<Option<String>> {
    let read = |text: &str| if text == "none" { Some(SIMULATION) } else { text.parse().ok() };
    let viewer = match query.one("simulation", "a version's number, or none", read)? {
        Some(SIMULATION) => return Ok(None),
        Some(own) if own > SIMULATION => format!("has {own}: upgrade the server"),
        Some(own) => format!("has {own}: upgrade the viewer"),
        None => "is older: upgrade it, or reload its page".to_owned(),
    };
    let reason =
        format!("the server has version {SIMULATION} of the simulation, and this viewer {viewer}");
    if query.has("simulation") || headers.contains_key(ORIGIN) {
        return Ok(Some(reason));
    }
    let advice = format!(
        "Your own client must say ?simulation={SIMULATION}, or none if it computes no particles"
    );
    Err(Problem::new(Kind::Forbidden, format!("{reason}. {advice}")))
}
