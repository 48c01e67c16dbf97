//! The `sparkcast` binary. Results go to stdout, and all else to stderr.

mod check;
mod dump;
mod effect_file;
mod output;
mod render;
mod serve;
#[cfg(feature = "viewer")]
mod viewing;

use std::io::{self, IsTerminal, Write};
use std::process::ExitCode;

use clap::Parser;
use tracing_subscriber::EnvFilter;

/// A networked particle service: every viewer computes the same particles, bit for bit.
#[derive(Parser)]
#[command(name = "sparkcast", version)]
enum Command {
    /// Run the server
    Serve(serve::Serve),
    /// Run a server, a show and a viewer in one
    #[cfg(feature = "viewer")]
    Demo(viewing::Demo),
    /// Watch a scene
    #[cfg(feature = "viewer")]
    View(viewing::View),
    /// Compute an effect at one moment, with no server
    Render(render::Render),
    /// Check an effect
    Check(check::Check),
    /// Time an effect on this GPU
    #[cfg(feature = "viewer")]
    Bench(viewing::Bench),
    /// Test this GPU against known checksums
    #[cfg(feature = "viewer")]
    Doctor(viewing::Doctor),
}

fn main() -> ExitCode {
    let command = Command::parse();
    let filter = EnvFilter::try_from_default_env().unwrap_or_else(|_| "sparkcast=info".into());
    let log = tracing_subscriber::fmt().with_env_filter(filter).with_target(false);
    log.with_writer(io::stderr).with_ansi(io::stderr().is_terminal()).init();
    let outcome = match command {
        Command::Serve(serve) => serve.run(),
        Command::Render(render) => render.run(),
        Command::Check(check) => check.run(),
        #[cfg(feature = "viewer")]
        Command::Demo(demo) => demo.run(),
        #[cfg(feature = "viewer")]
        Command::View(view) => view.run(),
        #[cfg(feature = "viewer")]
        Command::Bench(bench) => bench.run(),
        #[cfg(feature = "viewer")]
        Command::Doctor(doctor) => doctor.run(),
    };
    let Err(error) = outcome else { return ExitCode::SUCCESS };
    _ = writeln!(io::stderr(), "error: {error:#}");
    ExitCode::FAILURE
}
