//! Logs, on stderr.

use std::io::{self, IsTerminal};

use tracing::Level;
use tracing_subscriber::filter::{EnvFilter, filter_fn};
use tracing_subscriber::prelude::*;

pub fn start(as_json: bool) {
    let chosen = EnvFilter::try_from_default_env().unwrap_or_else(|_| "sparkcast=info".into());
    // Below this, HTTP and websocket libraries print headers and messages, and so tokens.
    let safe =
        filter_fn(|event| *event.level() <= Level::INFO || event.target().starts_with("sparkcast"));
    // A log on a full disk must not become a panic.
    let lines = tracing_subscriber::fmt::layer().with_writer(io::stderr).log_internal_errors(false);
    let lines = match as_json {
        true => lines.json().flatten_event(true).boxed(),
        false => lines.with_target(false).with_ansi(io::stderr().is_terminal()).boxed(),
    };
    tracing_subscriber::registry().with(chosen).with(safe).with(lines).init();
}
