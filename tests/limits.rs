//! Each limit refuses by its name.

use std::io::{Read, Write};

use serde_json::{Value, json};

use crate::support::{Caller, Server, eventually, png_file};

fn limited(limits: &str) -> Server {
    Server::with(&["--limit", limits])
}

#[track_caller]
fn assert_limited(
    caller: &Caller,
    request: &str,
    body: impl AsRef<[u8]>,
    status: u16,
    limit: &str,
) {
    let problem: Value = caller.raw(request, body).body_mut().read_json().unwrap();
    let is_named = problem["limit"] == limit && problem["detail"].as_str().unwrap().contains(limit);
    assert!(is_named && problem["status"] == status, "{problem}");
}

#[test]
fn the_manual_states_every_limit_and_its_default() {
    let manual = include_str!("../docs/limits.md").replace(',', "");
    for (name, value) in sparkcast_server::Limits::default().all() {
        assert!(manual.contains(&format!("| `{name}` | {value} |")), "{name}");
    }
}

#[test]
fn bodies_and_effects_are_bounded() {
    let server = limited("body_bytes=2000,nesting=5,layers=2,life_seconds=3,effects=1");
    assert_limited(&server, "PUT /v1/effects/e", vec![b' '; 20 << 20], 413, "body_bytes");
    assert_limited(&server, "PUT /v1/effects/e", "[[[[[[1]]]]]]", 400, "nesting");
    let effect =
        |layers, life: f64| json!({ "layers": vec![json!({ "life": life }); layers] }).to_string();
    assert_limited(&server, "PUT /v1/effects/e", effect(3, 1.0), 422, "layers");
    assert_limited(&server, "PUT /v1/effects/e", effect(1, 3.1), 422, "life_seconds");
    assert_limited(&server, "POST emitters", r#"{"effect": "swarm"}"#, 422, "life_seconds");
    assert_eq!(
        [(); 2].map(|()| server.raw("PUT /v1/effects/e", effect(2, 3.0)).status().as_u16()),
        [201, 200]
    );
    assert_limited(&server, "PUT /v1/effects/f", effect(1, 1.0), 409, "effects");
    assert_eq!(server.metric(r#"limit_refusals_total{limit="life_seconds"}"#), 2.0);
}

#[test]
fn a_textures_pixels_are_counted_from_its_header() {
    let server = limited("texture_pixels=10000,texture_bytes=5000,textures=1");
    // The pixels are cut off, so decoding would give another error.
    assert_limited(&server, "PUT /v1/textures/t", &png_file(101, 100)[..60], 413, "texture_pixels");
    assert_limited(&server, "PUT /v1/textures/t", [0; 5001], 413, "texture_bytes");
    assert_eq!(server.raw("PUT /v1/textures/t", png_file(100, 100)).status(), 201);
    assert_limited(&server, "PUT /v1/textures/u", png_file(1, 1), 409, "textures");
}

#[test]
fn a_scene_is_bounded() {
    let swarm = r#"{"effect": "swarm"}"#;
    for limit in [
        "particles=15000",
        "replay_steps=5000000",
        "emitters=1",
        "windows=1",
        "running_layers=1",
        "snapshot_bytes=6000",
    ] {
        let server = limited(limit);
        assert_eq!(server.raw("POST emitters", swarm).status(), 201, "{limit}");
        assert_limited(&server, "POST emitters", swarm, 409, limit.split_once('=').unwrap().0);
    }
    let server = limited("track_ticks=100,scenes=1,idempotency_keys=1");
    let ids = ["a", "b", "a"].map(|key| {
        server.header("idempotency-key", key).expect(
            201,
            "POST emitters",
            json!({ "effect": "swarm" }),
        )["id"]
            .take()
    });
    assert_ne!(ids[0], ids[2]);
    assert_limited(
        &server,
        &format!("PATCH emitters/{}", ids[0].as_str().unwrap()),
        r#"{"position": [1, 1]}"#,
        409,
        "track_ticks",
    );
    assert_limited(&server, "PUT /v1/scenes/t", "", 409, "scenes");
    server.expect(200, "DELETE /v1/scenes/s", Value::Null);
    server.expect(201, "PUT /v1/scenes/t", Value::Null);
}

#[test]
fn one_callers_flood_does_not_use_up_anothers_rate() {
    let server = limited("commands_per_second=3,messages_per_second=5");
    let token = server.expect(201, "POST /v1/tokens", json!({ "scenes": ["s"], "role": "admin" }))
        ["token"]
        .take();
    let mut refused = (0..1000)
        .map(|_| server.raw("PUT /v1/scenes/s", ""))
        .find(|it| it.status() == 429)
        .unwrap();
    assert!(refused.headers().contains_key("retry-after"));
    assert_eq!(refused.body_mut().read_json::<Value>().unwrap()["limit"], "commands_per_second");
    server.bearing(token.as_str().unwrap()).expect(200, "PUT /v1/scenes/s", Value::Null);

    let mut socket = server.socket("");
    (0..12).for_each(|sent| socket.send(json!({ "type": "probe", "sent": sent })));
    assert!(socket.farewell().1.contains("messages_per_second"));
}

#[test]
fn connections_are_counted_until_they_close() {
    let server = limited("connections=2");
    let sockets = [(); 2].map(|()| server.socket(""));
    assert_limited(&server, "GET /healthz", "", 503, "connections");
    drop(sockets);
    eventually("there is room", || (server.raw("GET /healthz", "").status() == 200).then_some(()));
}

#[test]
fn silent_and_half_open_connections_time_out_and_a_live_one_does_not() {
    let server = limited("idle_seconds=2");
    let starts = [
        "",
        "GET /healthz HTTP/1.1\r\n",
        "GET /healthz HTTP/1.1\r\n\r\n",
        "PUT /v1/effects/e HTTP/1.1\r\ncontent-length: 9\r\n\r\n{",
    ];
    let stalled = starts.map(|start| {
        let mut stream = server.tcp();
        stream.write_all(start.as_bytes()).unwrap();
        stream
    });
    let (mut deaf, mut listening) = (server.socket(""), server.socket(""));
    // Reading is what answers a ping.
    for _ in 0..5 {
        while !listening.0.read().unwrap().is_ping() {}
    }
    let answers = stalled.map(|mut stream| {
        let mut answer = String::new();
        stream.read_to_string(&mut answer).unwrap();
        answer
    });
    assert!(answers[3].starts_with("HTTP/1.1 408") && answers[3].contains("idle_seconds"));
    let mut unread = Vec::new();
    deaf.0.get_mut().read_to_end(&mut unread).unwrap();
    assert!(String::from_utf8_lossy(&unread).contains("idle_seconds"));
}

#[test]
fn a_checksum_is_computed_once_for_all_who_ask_and_within_its_limits() {
    let server = limited("checksum_steps=30000000,checksum_queue=1");
    let layer = json!({ "emit": { "burst": 400_000 }, "life": 60, "update": [{ "type": "attract", "acceleration": 1 }] });
    let start =
        server.expect(201, "POST emitters", json!({ "effect": { "layers": [layer] } }))["tick"]
            .as_i64()
            .unwrap();
    let caller = &*server;
    let at_once = |ticks: [i64; 6]| {
        std::thread::scope(|scope| {
            let ask = |tick| {
                scope.spawn(move || {
                    caller
                        .raw(&format!("GET checksum?tick={}", start + tick), "")
                        .body_mut()
                        .read_json::<Value>()
                        .unwrap()
                })
            };
            ticks.map(ask).map(|asker| asker.join().unwrap())
        })
    };
    let answers = at_once([60; 6]);
    assert!(
        answers
            .iter()
            .all(|answer| answer["particles"] == 400_000 && *answer == server.checksum(start + 60))
    );
    assert_eq!(server.metric("checksums_total"), 1.0);
    assert!(
        at_once([54, 55, 56, 57, 58, 59]).iter().any(|answer| answer["limit"] == "checksum_queue")
    );
    assert_limited(
        &server,
        &format!("GET checksum?tick={}", start + 80),
        "",
        409,
        "checksum_steps",
    );
}
