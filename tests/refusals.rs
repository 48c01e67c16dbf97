//! Bad requests get a problem that names the cause, and change nothing.

use serde_json::{Value, json};

use crate::support::{ADMIN, Server, rendered, tally};

/// Checks the status, `pointer` and a part of `detail`.
#[track_caller]
fn assert_refused(server: &Server, request: &str, body: &str, expected: (u16, &str, &str)) {
    let mut response = server.raw(request, body);
    assert_eq!(response.headers()["content-type"], "application/problem+json", "{request}");
    let problem: Value = response.body_mut().read_json().unwrap();
    let (status, pointer, cause) = expected;
    assert!(
        response.status() == status
            && problem["status"] == status
            && problem["pointer"] == pointer
            && problem["type"].as_str().unwrap().starts_with("urn:sparkcast:")
            && problem["detail"].as_str().unwrap().contains(cause),
        "{request}: {problem}"
    );
}

#[test]
fn a_bad_effect_is_refused_whether_stored_or_inline() {
    let (server, good) = (Server::start(), json!({ "layers": [{ "life": 1 }] }));
    server.expect(201, "PUT /v1/effects/mine", good.clone());
    let child = |name, layer| json!({ "name": name, "life": 1, "on_death": [{ "layer": layer }] });
    let cases = [
        (json!([{ "life": 1, "emitt": {} }]), "/layers/0/emitt", "did you mean \"emit\""),
        (json!([{ "life": -2 }]), "/layers/0/life", "found -2"),
        (json!([{ "life": 1, "emit": { "burst": 1e30 } }]), "/layers/0/emit/burst", "to 10500000"),
        (json!([{ "life": 1, "emit": { "rate": 1e30 } }]), "/layers/0/emit/rate", "found 1e"),
        (json!([child("a", "b"), child("b", "a")]), "/layers/1/on_death/0/layer", "a → b → a"),
        (json!([child("a", "nobody")]), "/layers/0/on_death/0/layer", "unknown layer \"nobody\""),
    ];
    for (layers, pointer, cause) in cases {
        let effect = json!({ "layers": layers });
        assert_refused(&server, "PUT /v1/effects/mine", &effect.to_string(), (422, pointer, cause));
        let inline = json!({ "effect": effect }).to_string();
        assert_refused(
            &server,
            "POST emitters",
            &inline,
            (422, &format!("/effect{pointer}"), cause),
        );
    }
    assert_refused(
        &server,
        "PUT /v1/effects/mine",
        "{\"layers\": [",
        (400, "", "line 1 column 12"),
    );
    assert_refused(&server, "PUT /v1/effects/mine", &"[".repeat(100_000), (400, "", "\"nesting\""));
    assert_eq!(server.get("/v1/effects/mine"), good);
    assert_eq!(server.get("/v1/scenes"), json!({ "scenes": [], "next": null }));
}

#[test]
fn a_bad_command_leaves_the_scene_as_it_was() {
    let server = Server::start();
    server.expect(201, "PUT /v1/scenes/s", json!({ "budget": 15_000 }));
    let created = server.expect(201, "PUT emitters/e", json!({ "effect": "swarm", "seed": 1 }));
    #[rustfmt::skip]
    let cases = [
        ("POST emitters", "", (422, "/effect", "required")),
        ("POST emitters", r#"{"effect": "fountian"}"#, (422, "/effect", "did you mean \"fountain\"")),
        ("POST emitters", r#"{"effect": "beacon", "positon": [0, 0]}"#, (422, "/positon", "\"position\"")),
        ("POST emitters", r#"{"effect": "beacon", "seed": -1}"#, (422, "/seed", "4294967295")),
        ("POST emitters", r#"{"effect": "beacon", "labels": {"a": 1}}"#, (422, "/labels/a", "string")),
        ("POST emitters", r#"{"effect": "beacon", "schedule": {"sleep": -1}}"#, (422, "/schedule/sleep", "-1")),
        ("POST emitters", r#"{"effect": "beacon", "start_at": "noon"}"#, (422, "/start_at", "RFC 3339")),
        ("POST emitters", r#"{"effect": "halo", "params": {"color": "x"}}"#, (422, "/params/color", "CSS")),
        ("PUT emitters/e", r#"{"effect": "fountain"}"#, (409, "/effect", "15000")),
        ("PUT emitters/a.b", r#"{"effect": "beacon"}"#, (400, "", "not a name")),
        ("PATCH emitters/e", r#"{"position": [1e30, 0]}"#, (422, "/position/0", "4000000")),
        ("PATCH emitters/nobody", "{}", (404, "", "\"nobody\"")),
        ("POST emitters/e/burst", r#"{"count": 1e30}"#, (422, "/count", "10500000")),
        ("POST emitters/e/burst", r#"{"count": 6000}"#, (409, "/count", "16000")),
        ("POST emitters/e/burst", r#"{"count": 1, "layer": "star"}"#, (422, "/layer", "\"stars\"")),
        ("DELETE emitters?lable=a:b", "", (400, "", "\"label\"")),
        ("DELETE emitters/e?particles=yes", "", (400, "", "clear")),
        ("GET emitters?limit=1001", "", (400, "", "1 to 1000")),
        ("PATCH /v1/scenes/s", r#"{"budget": 5}"#, (409, "/budget", "10000")),
        ("GET checksum?tick=soon", "", (400, "", "whole number")),
        ("GET checksum?tick=9223372036854775807", "", (422, "", "ahead")),
        ("GET checksum?tick=-9223372036854775808", "", (410, "", "history")),
        ("GET stream", "", (400, "", "websocket")),
        ("GET /v1/scenes/elsewhere/emitters", "", (404, "", "\"elsewhere\"")),
        ("GET /v2", "", (404, "", "/v2")),
        ("POST /v1/effects", "", (405, "", "POST")),
    ];
    for (request, body, expected) in cases {
        assert_refused(&server, request, body, expected);
    }
    assert_refused(&server, "POST emitters", &" ".repeat((1 << 20) + 1), (413, "", "1048576"));

    let (start, tick) = (created["start_tick"].as_i64().unwrap(), server.now() + 3);
    assert_eq!(tally(&server.checksum(tick)), rendered("swarm", 1, tick - start));
}

#[test]
fn a_key_in_the_wrong_place_and_a_token_for_another_scene_are_explained() {
    let server = Server::with(&["--token", ADMIN]);
    let player = server.bearing(&server.bearing(ADMIN).token("play", "p"));
    for (key, advice) in [("tied", "give it a \"lease\""), ("lifetime", "belongs in \"schedule\"")]
    {
        let problem = player.expect(422, "POST emitters", json!({ "effect": "wand", key: 1 }));
        assert!(problem["detail"].as_str().unwrap().contains(advice), "{problem}");
    }
    let problem = player.expect(403, "GET /v1/scenes/other", Value::Null);
    assert!(problem["detail"].as_str().unwrap().starts_with("the token has the role `play` in s."));
}
