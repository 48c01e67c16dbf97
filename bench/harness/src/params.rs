//! What it costs to give each one-shot effect a colour of its own.

use std::time::{Duration, Instant};

use anyhow::Result;
use serde_json::json;
use tokio_tungstenite::tungstenite;

use crate::{Setup, server, table};

const HITS: u32 = 2000;
const A_SECOND: u32 = 200;

pub fn measure(setup: &Setup) -> Result<()> {
    let [plain_bytes, plain_cpu, bytes, cpu] = setup
        .medians(|| Ok([fire(setup, false)?, fire(setup, true)?].as_flattened().try_into()?))?;
    table::head(&["200 `hit`s a second", "No `params`", "A new colour each", "Times as much"]);
    table::compared("Sent to a viewer", " kB/s", [plain_bytes, bytes]);
    table::compared("The server's CPU for each", " µs", [plain_cpu, cpu]);
    Ok(())
}

fn fire(setup: &Setup, has_colors: bool) -> Result<[f64; 2]> {
    let (_data, server) = server::fresh(setup, &[])?;
    let caller = server.caller();
    caller.call("PUT /v1/scenes/arena", &json!({}))?;
    let url = format!(
        "ws://{}/v1/scenes/arena/stream?simulation={}",
        server.address,
        sparkcast_protocol::SIMULATION
    );
    let mut socket = tungstenite::connect(url)?.0.into_inner();
    let viewer = std::thread::spawn(move || std::io::copy(&mut socket, &mut std::io::sink()));
    let (before, started) = (server.process().cpu()?, Instant::now());
    for number in 0..HITS {
        let due = started + Duration::from_secs(1) * number / A_SECOND;
        std::thread::sleep(due.saturating_duration_since(Instant::now()));
        let params =
            has_colors.then(|| json!({ "color": format!("#{:06x}", fastrand::u32(..1 << 24)) }));
        caller.call(
            "POST /v1/scenes/arena/emitters",
            &json!({ "effect": "hit", "params": params }),
        )?;
    }
    let cpu = server.process().cpu()? - before;
    drop(server);
    let bytes = viewer.join().expect("the viewer panicked")? as f64;
    Ok([bytes / 1e3 / f64::from(HITS / A_SECOND), cpu.as_secs_f64() * 1e6 / f64::from(HITS)])
}
