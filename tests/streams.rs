//! The websocket and the server-sent events.

use std::io::{BufRead, BufReader};
use std::thread::sleep;
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use crate::support::{MILLION, Proxy, Running, Server, eventually, sparkcast};

#[test]
fn the_event_stream_tells_the_beacons_story() {
    let server = Server::start();
    let response = server.raw("GET events", "");
    assert_eq!(response.headers()["content-type"], "text/event-stream");
    let created = server.expect(
        201,
        "PUT emitters/b",
        json!({ "effect": "beacon", "labels": { "a": "x\ny" } }),
    );
    let lines = BufReader::new(response.into_body().into_reader()).lines().map(Result::unwrap);
    let mut story = Vec::new();
    for data in lines.filter_map(|line| line.strip_prefix("data: ").map(str::to_owned)).take(13) {
        let event: Value = serde_json::from_str(&data).unwrap();
        assert_eq!(json!([event["emitter"], event["labels"]]), json!(["b", { "a": "x\ny" }]));
        let tick = event["tick"].as_i64().unwrap();
        assert!(tick <= server.now(), "{event} came early");
        story.push(format!(
            "{}@{}",
            event["type"].as_str().unwrap(),
            tick - created["start_tick"].as_i64().unwrap()
        ));
    }
    assert_eq!(
        story.join(" "),
        "created@0 woke@0 slept@15 woke@60 slept@75 woke@120 slept@135 woke@180 slept@195 \
         woke@240 slept@255 expired@270 removed@296"
    );
}

#[test]
fn a_snapshot_comes_unasked_and_no_event_lands_on_a_settled_tick() {
    let server = Server::with(&["--limit", "messages_per_second=1000000"]);
    let mut socket = server.socket("");
    let snapshot = socket.receive();
    assert_eq!(
        json!([snapshot["type"], snapshot["timeline"]["emitters"]]),
        json!(["snapshot", []])
    );
    server.expect(404, "GET /v1/scenes/s", Value::Null);
    server.expect(201, "PUT emitters/e", json!({ "effect": "fountain" }));
    socket.send(r#"{"type": "from a newer viewer"}"#);

    let (mut settled, mut frames, mut moves, first) =
        (snapshot["settled"].as_i64(), 0, 0, server.now());
    for probe in 0.. {
        if probe < 300 {
            server.expect(200, "PATCH emitters/e", json!({ "position": [probe, 0] }));
        } else if moves == 300 {
            break;
        }
        socket.send(json!({ "type": "probe", "sent": probe }));
        let clock = loop {
            let message = socket.receive();
            let Some(events) = message["events"].as_array() else { break message };
            let ticks: Vec<_> =
                events.iter().filter_map(|event| event["key"]["tick"].as_i64()).collect();
            assert!(ticks.iter().all(|&tick| Some(tick) > settled), "{message} after {settled:?}");
            (frames, moves) = (frames + 1, moves + ticks.len());
        };
        assert!(clock["sent"] == probe && clock["settled"].as_i64() >= settled, "{clock}");
        settled = clock["settled"].as_i64();
    }
    assert!(frames <= server.now() - first + 2, "more than one frame a tick");
}

#[test]
fn nonsense_ends_one_socket_and_no_other() {
    let server = Server::start();
    let [mut garbled, mut oversized, mut polite] = [(); 3].map(|()| server.socket(""));
    for socket in [&mut garbled, &mut oversized, &mut polite] {
        socket.receive();
    }
    garbled.send("hello");
    assert!(matches!(garbled.farewell(), (1007, reason) if reason.contains("JSON")));
    oversized.send(" ".repeat(17_000));
    assert!(matches!(oversized.farewell(), (1009, reason) if reason.contains("\"message_bytes\"")));
    polite.send(r#"{"type": "probe", "sent": 1}"#);
    assert_eq!(polite.receive()["type"], "clock");
}

#[test]
fn a_viewer_that_falls_behind_holds_up_nobody_and_gets_a_fresh_snapshot() {
    let server = Server::with(&["--limit", "idle_seconds=600"]);
    let mut stalled = server.socket("");
    stalled.receive();
    // Large frames fill the sockets' buffers, and small ones then pass the server's backlog.
    let colors: Vec<_> = (0..16).map(|key| json!([f64::from(key) / 17.0, "#123457"])).collect();
    for number in 0..400 {
        let layer = json!({ "life": 1.0 + f64::from(number) / 60.0, "look": { "color": { "keys": colors } } });
        server.expect(201, "POST emitters", json!({ "effect": { "layers": vec![layer; 32] } }));
    }
    let created = server.expect(201, "PUT emitters/last", json!({ "effect": "fountain" }));
    let (mut tick, mut frames) = (created["tick"].clone(), 0);
    while frames < 300 {
        let landed = server.expect(200, "PATCH emitters/last", json!({ "position": [frames, 0] }))
            ["tick"]
            .take();
        frames += i32::from(landed != std::mem::replace(&mut tick, landed.clone()));
        sleep(Duration::from_millis(10));
    }
    let mut other = server.socket("");
    other.receive();
    other.send(json!({ "type": "probe", "sent": 1 }));
    eventually("another viewer is answered", || (other.receive()["type"] == "clock").then_some(()));
    let snapshot = eventually("a snapshot comes", || {
        Some(stalled.receive()).filter(|it| it["type"] == "snapshot")
    });
    assert!(
        snapshot["timeline"]["emitters"].as_array().unwrap().iter().any(|it| it["id"] == "last")
    );
}

#[test]
fn an_untouched_million_particles_cost_a_viewer_under_200_bytes_a_second() {
    let server = Server::start();
    let proxy = Proxy::to(&server.address);
    let million: Value = serde_json::from_slice(&std::fs::read(MILLION).unwrap()).unwrap();
    server.expect(201, "POST emitters", json!({ "effect": million }));
    let (url, tick) =
        (format!("http://{}/view/s", proxy.address), (server.now() + 36_000).to_string());
    let _viewer = Running::start(&mut sparkcast(&["view", &url, "--headless", "--tick", &tick]));
    // The snapshot and the first 40 probes are the join.
    eventually("the viewer has joined", || (proxy.bytes() > 5500).then_some(()));
    sleep(Duration::from_secs(2));
    let (started, joined) = (Instant::now(), proxy.bytes());
    sleep(Duration::from_secs(5));
    let per_second = (proxy.bytes() - joined) as f64 / started.elapsed().as_secs_f64();
    assert!(
        joined < 8000 && (50.0..200.0).contains(&per_second),
        "{joined} to join, then {per_second}"
    );
}
