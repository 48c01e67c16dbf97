//! The conformance vectors, replayed to the Rust client over a websocket.

use std::fs;
use std::net::TcpListener;
use std::path::Path;

use serde_json::{Value, json};
use sparkcast_client::Client;
use sparkcast_protocol::{Tick, Timeline};
use sparkcast_sim::births::{Birth, Births, manual};
use tokio_tungstenite::tungstenite::{self, Message};

use crate::support::{eventually, tally};

const FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../protocol/vectors");
const EVENTS: &str = "program created edited outlived veiled windows cut moved aimed turned scaled \
                      throttled tinted burst cleared forgotten staged handover tuned faded";

/// The `births` of an `expect` line.
fn births(timeline: &Timeline, ticks: std::ops::Range<Tick>) -> Value {
    let mut rows = Vec::new();
    for history in timeline.emitters() {
        for edition in history.editions() {
            let (program, _) = timeline.program(edition).unwrap();
            for (index, layer) in program.layers.iter().enumerate() {
                let mut note = |it: Birth| {
                    let row = (history.serial, index, it.tick, it.key, it.life, it.phase);
                    rows.extend((!history.is_cleared(it.tick)).then_some(row));
                };
                for births in Births::during(history, edition, (index, layer), &ticks) {
                    births.scheduled(&ticks, &mut note);
                    births.reborn(&ticks, &mut note);
                }
                let due = edition.bursts.iter().filter(|burst| ticks.contains(&burst.tick));
                let fired = due.filter(|burst| burst.fires(index, layer));
                fired.flat_map(|burst| manual(burst, index, layer)).for_each(note);
            }
        }
    }
    rows.sort();
    json!(rows)
}

fn check(timeline: &Timeline, expected: &Value, name: &str) {
    let [from, tick] = ["from", "tick"].map(|key| Tick(expected[key].as_i64().unwrap()));
    assert_eq!(births(timeline, from..tick + 1), expected["births"], "{name} at {tick}");
    let found = sparkcast_sim::tally(timeline, tick);
    assert_eq!((found.particles, found.checksum.to_string()), tally(expected), "{name} at {tick}");
}

fn replay(name: &str, text: &str) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}/view/s", listener.local_addr().unwrap());
    let (mut client, mut timeline) = (Client::connect(&url.parse().unwrap()), Timeline::default());
    let mut socket = tungstenite::accept(listener.accept().unwrap().0).unwrap();
    for line in text.lines() {
        let message: Value = serde_json::from_str(line).unwrap();
        if message["type"] != "expect" {
            socket.send(Message::text(line)).unwrap();
            continue;
        }
        // A client that has heard this has heard all that came before.
        let tick = Tick(message["tick"].as_i64().unwrap());
        let clock = json!({ "type": "clock", "sent": 0, "time": tick.micros(), "settled": tick });
        socket.send(Message::text(clock.to_string())).unwrap();
        eventually("the client hears it", || {
            client.update(&mut timeline, drop);
            (client.settled() == Some(tick)).then_some(())
        });
        check(&timeline, &message, name);
    }
}

#[test]
fn the_client_passes_the_vectors_and_they_have_every_event() {
    let mut all = String::new();
    for name in ["emission", "children", "events", "late-join", "params", "params-late-join"] {
        let text = fs::read_to_string(Path::new(FOLDER).join(format!("{name}.jsonl"))).unwrap();
        assert!(text.contains(r#""type":"expect""#), "{name}");
        replay(name, &text);
        all += &text;
    }
    for event in EVENTS.split(' ') {
        assert!(all.contains(&format!(r#""type":"{event}""#)), "{event}");
    }
}
