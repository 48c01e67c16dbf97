//! A game server that drives 50 scenes through the bulk route, under the default limits.

use std::io::{BufRead, BufReader};
use std::thread::{scope, sleep};
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use serde_json::json;
use tokio_tungstenite::tungstenite;

use crate::server::{Server, fresh};
use crate::{Setup, table};

const SCENES: usize = 50;
const CALLERS: usize = 5;
/// Each sends so many requests a second. In each, each of its scenes has so many moves.
const RATE: u32 = 20;
const MOVERS: usize = 8;
/// In all, in a second.
const ONE_SHOTS: usize = 1500;
const MINUTES: u32 = 3;

pub fn measure(setup: &Setup) -> Result<()> {
    let (_data, server) = fresh(setup, &[])?;
    let spawn = |(scene, mover)| json!({ "scene": format!("match-{scene}"), "type": "spawn", "id": format!("m{mover}"), "effect": "wand" });
    let movers = (0..SCENES).flat_map(|scene| (0..MOVERS).map(move |mover| (scene, mover)));
    server.caller().command(movers.map(spawn).collect())?;
    (0..SCENES).try_for_each(|scene| watch(&server, scene))?;
    let events = server.caller().stream("/v1/events?scene=match-*&type=removed")?;
    let ended = std::thread::spawn(|| {
        let lines = BufReader::new(events).lines().map_while(Result::ok);
        lines
            .take_while(|line| !line.contains("missed"))
            .filter(|line| line.contains("removed"))
            .count()
    });

    let (started, before, mut memory) = (Instant::now(), server.process().cpu()?, Vec::new());
    let mut waits = scope(|scope| {
        let server = &server;
        let callers: Vec<_> =
            (0..CALLERS).map(|it| scope.spawn(move || drive(server, it, started))).collect();
        for minute in 1..=MINUTES {
            sleep(
                (started + Duration::from_secs(60) * minute)
                    .saturating_duration_since(Instant::now()),
            );
            memory.push(server.process().kibibytes()? / 1024.0);
        }
        callers
            .into_iter()
            .map(|it| it.join().expect("a caller panicked"))
            .collect::<Result<Vec<_>>>()
    })?
    .concat();
    let (seconds, cpu) = (started.elapsed().as_secs_f64(), server.process().cpu()? - before);
    sleep(Duration::from_secs(2));
    drop(server);
    let one_shots = ONE_SHOTS * 60 * MINUTES as usize;
    ensure!(
        ended.join().ok() == Some(one_shots),
        "the event stream missed some of the one-shots' ends"
    );

    waits.sort_by(f64::total_cmp);
    table::head(&["50 scenes for three minutes", ""]);
    table::row("One-shot effects", "/s", &[one_shots as f64 / seconds]);
    table::row("Moves", "/s", &[(waits.len() * SCENES / CALLERS * MOVERS) as f64 / seconds]);
    table::row("A request's answer: median", " ms", &[waits[waits.len() / 2]]);
    table::row("The slowest in a hundred", " ms", &[waits[waits.len() * 99 / 100]]);
    table::row("The server's share of a core", "%", &[cpu.as_secs_f64() / seconds * 100.0]);
    for (minute, memory) in (1..).zip(memory) {
        table::row(&format!("Its memory after minute {minute}"), " MiB", &[memory]);
    }
    Ok(())
}

/// A viewer that reads every frame until the server goes.
fn watch(server: &Server, scene: usize) -> Result<()> {
    let (mut socket, _) = tungstenite::connect(format!(
        "ws://{}/v1/scenes/match-{scene}/stream?simulation=none",
        server.address
    ))?;
    std::thread::spawn(move || while socket.read().is_ok() {});
    Ok(())
}

/// Sends one caller's requests on time, and gives the milliseconds that each took.
fn drive(server: &Server, number: usize, started: Instant) -> Result<Vec<f64>> {
    let (caller, period) = (server.caller(), Duration::from_secs(1) / RATE);
    let scenes: Vec<_> =
        (number..SCENES).step_by(CALLERS).map(|it| format!("match-{it}")).collect();
    let (mut rng, mut waits) = (fastrand::Rng::with_seed(number as u64), Vec::new());
    for round in 0..RATE * 60 * MINUTES {
        sleep(
            (started + period * round + period * number as u32 / CALLERS as u32)
                .saturating_duration_since(Instant::now()),
        );
        let mut commands = Vec::new();
        for (scene, mover) in scenes.iter().flat_map(|scene| (0..MOVERS).map(move |it| (scene, it)))
        {
            let (y, x) = (f64::from(round) / 15.0 + mover as f64).sin_cos();
            commands.push(json!({ "scene": scene, "type": "move", "id": format!("m{mover}"), "position": [x * 8.0, y * 4.0] }));
        }
        for _ in 0..ONE_SHOTS / CALLERS / RATE as usize {
            commands.push(json!({
                "scene": rng.choice(&scenes), "type": "spawn", "effect": "hit", "position": [rng.i8(..), rng.i8(..)],
                "params": { "count": rng.u32(20..28) }, "schedule": { "cycles": 1 },
            }));
        }
        let sent = Instant::now();
        caller.command(commands)?;
        waits.push(sent.elapsed().as_secs_f64() * 1e3);
    }
    Ok(waits)
}
