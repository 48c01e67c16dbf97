//! One node and three on NATS, beside the embedded store.

use std::sync::mpsc;
use std::thread::sleep;
use std::time::{Duration, Instant};

use anyhow::Result;
use serde_json::{Value, json};
use sparkcast_harness::Nats;
use tempfile::TempDir;
use tokio_tungstenite::tungstenite;

use crate::server::{Caller, Server, UNTHROTTLED, call_many, fresh, sparkcast};
use crate::{Setup, table};

const CALLERS: usize = 64;
const CALLS: usize = 10_000;
const BULK: usize = 100;
const TIMED_COMMANDS: usize = 300;

const LABELS: [(&str, &str); 8] = [
    ("From a command to its viewer: median", " ms"),
    ("The slowest in a hundred", " ms"),
    ("The command's answer: median", " ms"),
    ("Creates, one caller", "/s"),
    ("Creates, 64 callers in one scene", "/s"),
    ("Creates, 64 callers over 50 scenes", "/s"),
    ("Creates in bulk requests of 100, 6 callers", "/s"),
    ("Reads, 64 callers", "/s"),
];

type Figures = [f64; LABELS.len()];

pub fn measure(setup: &Setup) -> Result<()> {
    let figures: [f64; 3 * LABELS.len()] = setup.medians(|| {
        let embedded = figures_of(&[&fresh(setup, UNTHROTTLED)?.1])?;
        Ok([embedded, on_nats(setup, 1)?, on_nats(setup, 3)?].as_flattened().try_into()?)
    })?;
    let syncing = if Nats::syncs() { "syncing each write" } else { "not syncing" };
    let title = format!("{}, {syncing}", Nats::version());
    table::head(&[&title, "Embedded", "One node, one NATS", "Three nodes, three NATS"]);
    for (index, (label, unit)) in LABELS.into_iter().enumerate() {
        table::row(label, unit, &[0, 1, 2].map(|column| figures[column * LABELS.len() + index]));
    }
    Ok(())
}

fn on_nats(setup: &Setup, size: usize) -> Result<Figures> {
    let nats = Nats::start_in(TempDir::new_in(&setup.target)?, size, |_| String::new());
    let start = |_| {
        Server::start(sparkcast(setup, &setup.target).args(UNTHROTTLED).args([
            "--nats-accept-loss",
            "--nats",
            &nats.urls(),
        ]))
    };
    let nodes = (0..size).map(start).collect::<Result<Vec<_>>>()?;
    figures_of(&Vec::from_iter(&nodes))
}

fn figures_of(nodes: &[&Server]) -> Result<Figures> {
    let effect =
        json!({ "layers": [{ "emit": { "burst": 1 }, "life": 1 }], "schedule": { "sleep": 60 } });
    nodes[0].caller().call("PUT /v1/effects/spark", &effect)?;
    let [median, slowest, answer] = latency(nodes[0], nodes[nodes.len() - 1])?;
    let alone = call_many(nodes, 1, CALLS / 10, |caller, _| create(caller, "alone"))?;
    let together = call_many(nodes, CALLERS, CALLS, |caller, _| create(caller, "together"))?;
    let apart =
        call_many(nodes, CALLERS, CALLS, |caller, it| create(caller, &format!("s{}", it % 50)))?;
    let spawn = json!({ "scene": "bulk", "type": "spawn", "effect": "spark" });
    let bulk =
        call_many(nodes, 6, CALLS / BULK, |caller, _| caller.command(vec![spawn.clone(); BULK]))?;
    let reads = call_many(nodes, CALLERS, CALLS, |caller, _| {
        caller.call("GET /v1/scenes/timed", &Value::Null)
    })?;
    Ok([median, slowest, answer, alone, together, apart, bulk * BULK as f64, reads])
}

fn create(caller: &Caller, scene: &str) -> Result<Value> {
    caller.call(&format!("POST /v1/scenes/{scene}/emitters"), &json!({ "effect": "spark" }))
}

/// In milliseconds from sending a request: its event's median and 99th percentile, and its answer's
/// median.
fn latency(writer: &Server, watched: &Server) -> Result<[f64; 3]> {
    let (caller, mut rng) = (writer.caller(), fastrand::Rng::with_seed(1));
    create(&caller, "timed")?;
    let (mut socket, _) = tungstenite::connect(format!(
        "ws://{}/v1/scenes/timed/stream?simulation=none",
        watched.address
    ))?;
    socket.read()?;
    let (arrivals, arrived) = mpsc::channel();
    std::thread::spawn(move || {
        let messages = std::iter::from_fn(|| socket.read().ok());
        let creations =
            messages.filter(|it| it.to_text().is_ok_and(|it| it.contains(r#""created""#)));
        creations.for_each(|_| _ = arrivals.send(Instant::now()));
    });
    let (mut events, mut answers) = (Vec::new(), Vec::new());
    for _ in 0..TIMED_COMMANDS {
        // At any phase of a tick.
        sleep(Duration::from_micros(rng.u64(20_000..40_000)));
        let sent = Instant::now();
        create(&caller, "timed")?;
        answers.push(sent.elapsed());
        events.push(arrived.recv_timeout(Duration::from_secs(10))? - sent);
    }
    events.sort();
    answers.sort();
    let percentile =
        |times: &[Duration], it: usize| times[times.len() * it / 100].as_secs_f64() * 1e3;
    Ok([percentile(&events, 50), percentile(&events, 99), percentile(&answers, 50)])
}
