//! Prints results.

use std::fmt::Display;
use std::fs;
use std::io::{self, Write};
use std::path::Path;

use anyhow::{Context, Result};
use serde_json::{Value, json};
use sparkcast_protocol::Tick;
use sparkcast_sim::Tally;

#[derive(clap::Args)]
pub struct Output {
    /// Print the result as JSON
    #[arg(long)]
    json: bool,
}

impl Output {
    pub fn print(&self, text: impl Display, json: &Value) -> Result<()> {
        if self.json { line(json) } else { line(text) }
    }

    pub fn print_tally(&self, tick: Tick, tally: Tally, adapter: &str) -> Result<()> {
        let (particles, checksum) = (tally.particles, tally.checksum.to_string());
        self.print(
            format_args!("tick {tick}: {particles} particles, checksum {checksum} ({adapter})"),
            &json!({ "tick": tick, "particles": particles, "checksum": checksum, "adapter": adapter }),
        )
    }
}

/// `println!` would panic on a closed pipe.
pub fn line(text: impl Display) -> Result<()> {
    writeln!(io::stdout(), "{text}").context("cannot write to stdout")
}

/// Makes the folder that a file is about to be written to.
pub fn make_folder_for(file: &Path) -> Result<()> {
    let Some(folder) = file.parent() else { return Ok(()) };
    fs::create_dir_all(folder)
        .with_context(|| format!("cannot make the folder {}", folder.display()))
}
