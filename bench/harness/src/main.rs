//! Measures the Sparkcast binary beside its peers, and prints the tables of `docs/performance.md`.
//! `scripts/bench` builds all of them and runs this from the repository's root.

mod cluster;
mod cpu;
mod crowd;
mod fan_out;
mod games;
mod level;
mod links;
mod params;
mod process;
mod scenes;
mod server;
mod soak;
mod solids;
mod table;
mod viewer;

use std::path::PathBuf;

use anyhow::Result;
use clap::{Parser, ValueEnum};

#[derive(Parser)]
struct Setup {
    /// What to measure
    part: Part,
    /// How many runs each median is taken from
    #[arg(long, default_value_t = 3, value_parser = clap::value_parser!(u8).range(1..))]
    rounds: u8,
    /// The folder that holds the builds, and the servers' data while they run
    #[arg(long, env = "CARGO_TARGET_DIR", default_value = "target")]
    target: PathBuf,
    /// Godot 4
    #[arg(long, env = "SPARKCAST_GODOT", default_value = "godot")]
    godot: PathBuf,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Part {
    /// Simulating and drawing, beside bevy_hanabi
    Viewer,
    /// The CPU back end, beside a seek
    Cpu,
    /// Many small emitters, beside Godot
    Level,
    /// The gallery's effects as they first fire
    Firings,
    /// The Godot plug-in, beside Godot's own particles
    PlugIn,
    /// Lit meshes, beside Godot
    Cubes,
    /// Particles among few solids and among many
    Solids,
    /// One-shot effects that each have a colour
    Params,
    /// Websockets, beside Bun
    FanOut,
    /// Durable writes, idle scenes and a restart
    Scenes,
    /// A frame among eight players, on a clean link and a bad one
    Links,
    /// A game server with 50 busy scenes
    Games,
    /// Latency and commands a second on NATS, beside the embedded store
    Cluster,
    /// Half an hour of viewers and emitters that come and go
    Soak,
    /// The same on NATS
    ClusterSoak,
}

impl Setup {
    fn sparkcast(&self) -> PathBuf {
        self.target.join("release/sparkcast")
    }

    /// Takes all of the figures once in each round, so that a slow spell of the machine falls on
    /// both sides of a comparison. Gives the median of each.
    fn medians<const N: usize>(
        &self,
        mut round: impl FnMut() -> Result<[f64; N]>,
    ) -> Result<[f64; N]> {
        let rounds = (0..self.rounds).map(|_| round()).collect::<Result<Vec<_>>>()?;
        Ok(table::medians(&rounds))
    }
}

fn main() -> Result<()> {
    let setup = Setup::parse();
    rlimit::increase_nofile_limit(u64::MAX)?;
    match setup.part {
        Part::Viewer => viewer::measure(&setup)?,
        Part::Cpu => cpu::measure(),
        Part::Level => level::measure(&setup)?,
        Part::Firings => level::first_firings(&setup)?,
        Part::PlugIn => level::plug_in(&setup)?,
        Part::Cubes => level::cubes(&setup)?,
        Part::Solids => solids::measure(&setup)?,
        Part::Params => params::measure(&setup)?,
        Part::FanOut => fan_out::measure(&setup)?,
        Part::Scenes => scenes::measure(&setup)?,
        Part::Links => links::measure(&setup)?,
        Part::Games => games::measure(&setup)?,
        Part::Cluster => cluster::measure(&setup)?,
        Part::Soak => soak::measure(&setup, false)?,
        Part::ClusterSoak => soak::measure(&setup, true)?,
    }
    Ok(())
}
