//! The `sparkcast` binary. Results go to stdout, and all else to stderr.

mod backup;
mod check;
mod client;
mod dump;
mod effect_file;
mod emitter_flags;
mod import;
mod import_flags;
mod logging;
mod output;
mod place;
mod playable;
mod record;
mod recording_file;
mod render;
mod serve;
mod show_file;
mod signals;
#[cfg(feature = "viewer")]
mod viewing;

use std::io::{self, Write};
use std::process::ExitCode;

use clap::{CommandFactory, Parser};

use self::logging::Style;

/// A networked particle service: every viewer computes the same particles, bit for bit.
#[derive(Parser)]
#[command(name = "sparkcast", version)]
enum Command {
    /// Run the server
    Serve(serve::Serve),
    /// Run a server, a show and a viewer in one
    #[cfg(feature = "viewer")]
    Demo(viewing::Demo),
    /// Watch a scene, play a recording, or preview an effect as it is edited
    #[cfg(feature = "viewer")]
    View(viewing::View),
    /// Save a scene to a file, to play or render later
    Record(record::Record),
    /// Compute or draw an effect, a show or a recording, with no server
    Render(render::Render),
    /// Check an effect or a recording
    Check(check::Check),
    /// Turn another tool's particle file into an effect
    Import(import::Import),
    /// Time an effect on this GPU
    #[cfg(feature = "viewer")]
    Bench(viewing::Bench),
    /// Test this GPU against known checksums
    #[cfg(feature = "viewer")]
    Doctor(viewing::Doctor),
    /// Store an effect, a show, a texture, a mesh or a font on a server
    Push(client::Push),
    /// Start an effect in a scene
    Spawn(client::Spawn),
    /// List a server's scenes, a scene's emitters, or the effects
    Ls(client::List),
    /// Stop emitters
    Stop(client::Stop),
    /// Print a scene's events as they happen
    Watch(client::Watch),
    /// Play a scene by OSC messages
    Osc(client::Osc),
    /// Mint or revoke a token
    Token(client::Token),
    /// Ask whether a server is ready
    Health(client::Health),
    /// Copy a data folder or a cluster to a folder, also while it is being served
    Backup(backup::Backup),
    /// Copy a backup into a new data folder or cluster
    Restore(backup::Restore),
    /// Print a shell's completion script
    Completions { shell: clap_complete::Shell },
}

fn main() -> ExitCode {
    let command = Command::parse();
    logging::start(match &command {
        Command::Serve(serve) if serve.log_json => Style::Json,
        Command::Serve(_) => Style::Timed,
        _ => Style::Plain,
    });
    let outcome = match command {
        Command::Serve(serve) => serve.run(),
        Command::Record(record) => record.run(),
        Command::Render(render) => render.run(),
        Command::Check(check) => check.run(),
        Command::Import(import) => import.run(),
        Command::Push(push) => push.run(),
        Command::Spawn(spawn) => spawn.run(),
        Command::Ls(list) => list.run(),
        Command::Stop(stop) => stop.run(),
        Command::Watch(watch) => watch.run(),
        Command::Osc(osc) => osc.run(),
        Command::Token(token) => token.run(),
        Command::Health(health) => health.run(),
        Command::Backup(backup) => backup.run(),
        Command::Restore(restore) => restore.run(),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Command::command(), "sparkcast", &mut script);
            output::line(String::from_utf8_lossy(&script))
        }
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
