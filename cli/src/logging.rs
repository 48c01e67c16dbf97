//! Logs, on stderr.

use std::fmt;
use std::io::{self, IsTerminal};

use tracing::{Event, Level, Subscriber};
use tracing_subscriber::filter::{EnvFilter, filter_fn};
use tracing_subscriber::fmt::format::Writer;
use tracing_subscriber::fmt::{FmtContext, FormatEvent, FormatFields};
use tracing_subscriber::prelude::*;
use tracing_subscriber::registry::LookupSpan;

pub enum Style {
    /// For whoever has just typed a command.
    Plain,
    /// For a server's log, which is read later.
    Timed,
    Json,
}

/// A message alone, or after `warning:` and the like.
struct PlainLine;

impl<S, N> FormatEvent<S, N> for PlainLine
where
    S: Subscriber + for<'a> LookupSpan<'a>,
    N: for<'a> FormatFields<'a> + 'static,
{
    fn format_event(
        &self,
        context: &FmtContext<S, N>,
        mut line: Writer,
        event: &Event,
    ) -> fmt::Result {
        line.write_str(match *event.metadata().level() {
            Level::ERROR => "error: ",
            Level::WARN => "warning: ",
            Level::INFO => "",
            _ => "debug: ",
        })?;
        context.format_fields(line.by_ref(), event)?;
        writeln!(line)
    }
}

pub fn start(style: Style) {
    let chosen = EnvFilter::try_from_default_env().unwrap_or_else(|_| "sparkcast=info".into());
    // Below this, HTTP and websocket libraries print headers and messages, and so tokens.
    let safe =
        filter_fn(|event| *event.level() <= Level::INFO || event.target().starts_with("sparkcast"));
    // A log on a full disk must not become a panic.
    let lines = tracing_subscriber::fmt::layer().with_writer(io::stderr).log_internal_errors(false);
    let lines = match style {
        Style::Plain => lines.with_ansi(false).event_format(PlainLine).boxed(),
        Style::Json => lines.json().flatten_event(true).boxed(),
        Style::Timed => lines.with_target(false).with_ansi(io::stderr().is_terminal()).boxed(),
    };
    tracing_subscriber::registry().with(chosen).with(safe).with(lines).init();
}
