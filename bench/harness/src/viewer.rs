//! Simulating and drawing, beside bevy_hanabi on the same adapter.

use std::ffi::OsStr;
use std::fs;
use std::process::{Command, Stdio};
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};
use tempfile::NamedTempFile;

use crate::{Setup, table};

const MILLION: &str = "bench/million.json";
const SPRITES: &str = "bench/sprites.json";
const SPRITE_COUNT: &str = "10000";
/// The peer can only join by stepping through a life.
const LIFE_TICKS: f64 = 120.0;

pub fn measure(setup: &Setup) -> Result<()> {
    let adapter = report(setup.sparkcast(), &["render", "fountain", "--json"])?["adapter"].take();
    println!("\nAdapter: {}", adapter.as_str().context("no adapter")?);
    let million = beside_the_peer(setup)?;
    against_itself(setup, million)
}

/// Gives our frame, simulation and join for a million particles.
fn beside_the_peer(setup: &Setup) -> Result<[f64; 3]> {
    let peer = |arguments: &[&str]| {
        let [median] = numbers(
            report(setup.target.join("hanabi/release/hanabi-bench"), arguments)?,
            ["median_ms"],
        )?;
        anyhow::Ok(median)
    };
    let [frame, sim, join, peer_frame, peer_sim, quads, sprites, peer_sprites] =
        setup.medians(|| {
            let [frame, sim, join] = bench(setup, MILLION.as_ref(), &[])?;
            let (peer_frame, peer_sim) =
                (peer(&["sparks", "1000000"])?, peer(&["unseen", "1000000"])?);
            let [quads, ..] = bench(setup, MILLION.as_ref(), &["--splats=never"])?;
            let [sprites, ..] = bench(setup, SPRITES.as_ref(), &[])?;
            Ok([
                frame,
                sim,
                join,
                peer_frame,
                peer_sim,
                quads,
                sprites,
                peer(&["sprites", SPRITE_COUNT])?,
            ])
        })?;
    table::head(&["1280x720", "Sparkcast", "bevy_hanabi", "Times as fast"]);
    let as_quads = "A million particles as quads, which hardware GPUs draw: whole frame";
    table::compared(as_quads, " ms", [quads, peer_frame]);
    let as_splats = "The same as [splats](#splats), which only software adapters draw";
    table::compared(as_splats, " ms", [frame, peer_frame]);
    table::compared("Simulation alone", " ms", [sim, peer_sim]);
    table::compared(
        "Joining the running effect (bevy_hanabi's is extrapolated)",
        " ms",
        [join, peer_sim * LIFE_TICKS],
    );
    table::compared(
        "10,000 textured 32-pixel alpha sprites: whole frame",
        " ms",
        [sprites, peer_sprites],
    );
    Ok([frame, sim, join])
}

fn against_itself(setup: &Setup, million: [f64; 3]) -> Result<()> {
    let resized = |particles: u32, emitters: u32| {
        let mut effect: Value = serde_json::from_slice(&fs::read(MILLION)?)?;
        effect["layers"][0]["emit"]["rate"] = json!(particles / 2);
        let file = NamedTempFile::with_suffix(".json")?;
        fs::write(&file, effect.to_string())?;
        bench(setup, file.path().as_os_str(), &[&format!("--emitters={emitters}")])
    };
    let figures: [f64; 10] = setup.medians(|| {
        let benched = [resized(100_000, 1)?, resized(100, 1000)?, resized(10_000_000, 1)?];
        let started = Instant::now();
        report(setup.sparkcast(), &["render", MILLION, "--time=2", "--cpu", "--json"])?;
        let twin = started.elapsed().as_secs_f64() * 1e3;
        Ok([benched.as_flattened(), &[twin]].concat().as_slice().try_into()?)
    })?;
    table::head(&["The same effect", "Whole frame", "Simulation", "Join"]);
    table::row("100,000 particles", " ms", &figures[..3]);
    table::row("1,000 emitters of 100", " ms", &figures[3..6]);
    table::row("A million", " ms", &million);
    table::row("10 million", " ms", &figures[6..9]);
    table::row("A million on the CPU twin, with its checksum | |", " ms", &figures[9..]);
    Ok(())
}

fn bench(setup: &Setup, effect: &OsStr, options: &[&str]) -> Result<[f64; 3]> {
    let arguments = ["bench", &effect.to_string_lossy(), "--ortho=720", "--json"];
    let report = report(setup.sparkcast(), &[&arguments, options].concat())?;
    numbers(report, ["frame_ms", "sim_ms", "join_ms"])
}

pub fn report(program: impl AsRef<OsStr>, arguments: &[&str]) -> Result<Value> {
    let mut command = Command::new(program);
    let output = command.args(arguments).stderr(Stdio::inherit()).output();
    let output = output.with_context(|| format!("cannot run {command:?}"))?;
    ensure!(output.status.success(), "{command:?} failed");
    // Godot greets before it reports.
    let start = output.stdout.iter().position(|&byte| byte == b'{').unwrap_or(0);
    Ok(serde_json::from_slice(&output.stdout[start..])?)
}

pub fn numbers<const N: usize>(report: Value, keys: [&str; N]) -> Result<[f64; N]> {
    let found = keys.iter().map(|key| report[key].as_f64()).collect::<Option<Vec<_>>>();
    Ok(found.with_context(|| format!("expected {keys:?} in {report}"))?.as_slice().try_into()?)
}
