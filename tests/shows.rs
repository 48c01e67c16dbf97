//! Stored shows, and their runs.

use serde_json::{Value, json};

use crate::support::{
    Running, Server, assert_fails, rendered, sparkcast, tally, wall_tick, with_clock_moved,
};

#[test]
fn a_show_runs_at_a_clock_time_through_a_crash_and_is_cancelled_as_a_whole() {
    let server = Server::start();
    let show = json!({
        "params": { "x": { "default": 9, "min": 0, "max": 9 } },
        "cues": [
            { "at": 3600, "type": "spawn", "effect": "embers" },
            { "at": 0.5, "type": "spawn", "id": "jet", "effect": "fountain", "seed": 4, "position": [{ "param": "x" }, 0] },
            { "at": 0.5, "type": "update", "id": "jet", "labels": null },
        ],
    });
    assert_eq!(server.expect(201, "PUT /v1/shows/jets", show.clone())["cues"], 3);
    assert_eq!(
        server.expect(422, "POST runs", json!({ "show": "jets", "params": { "x": 10 } }))["pointer"],
        "/params/x"
    );
    let asked = json!({ "show": "jets", "id": "r", "params": { "x": 0 }, "start_at": "2100-01-01T00:00:00Z" });
    let (keyed, start) = (server.header("idempotency-key", "k"), 4_102_444_800i64 * 60);
    let run = keyed.expect(201, "POST runs", asked.clone());
    assert_eq!(
        run,
        json!({
            "id": "r", "show": "jets", "params": { "x": 0 }, "start_tick": start, "end_tick": start + 216_000, "cues_left": 3, "audience": null,
            "start_at": "2100-01-01T00:00:00Z", "end_at": "2100-01-01T01:00:00Z", "repeat": null, "zone": null, "next": null,
        })
    );
    assert_eq!(keyed.expect(201, "POST runs", asked.clone()), run);
    server.expect(409, "POST runs", asked);

    let home = server.home.clone();
    let ahead = (start - server.now()) / 60 + 3;
    drop(server);
    let server = home.start(with_clock_moved(&mut home.serve(&["--trust-clock"]), ahead));
    let now = server.now();
    assert_eq!(tally(&server.checksum(now)), rendered("fountain", 4, now - start - 30));
    assert_eq!(
        (server.get("/v1/shows/jets"), server.get("runs")["runs"][0]["cues_left"].take()),
        (show, json!(1))
    );

    server.expect(201, "PUT emitters/other", json!({ "effect": "embers" }));
    let mut events = server.events("events?type=run_cancelled");
    assert_eq!(server.expect(200, "DELETE runs/r", Value::Null)["emitters"][0]["id"], "r-jet");
    assert_eq!(events.receive()["run"], "r");
    assert_eq!(json!([server.get("runs")["runs"], server.scene()["emitters"]]), json!([[], 1]));
}

#[test]
fn a_wrong_show_is_refused_at_its_place_and_a_stored_one_keeps_its_effects() {
    let server = Server::with(&["--limit", "shows=1"]);
    for (cue, pointer) in [
        (json!({ "type": "spawn", "effect": "embers" }), "/cues/0/at"),
        (json!({ "at": 0, "type": "spawn", "effect": "nothing" }), "/cues/0/effect"),
        (
            json!({ "at": 0, "type": "spawn", "effect": { "layers": [{ "life": 1 }] } }),
            "/cues/0/effect",
        ),
        (json!({ "at": 0, "type": "run", "show": "fireworks" }), "/cues/0/type"),
        (json!({ "at": 0, "type": "stop", "id": "b-c" }), "/cues/0/id"),
        (json!({ "at": { "param": "when" }, "type": "stop", "id": "a" }), "/cues/0/at/param"),
    ] {
        assert_eq!(
            server.expect(422, "PUT /v1/shows/x", json!({ "cues": [cue] }))["pointer"],
            pointer
        );
    }
    server.expect(201, "PUT /v1/effects/own", json!({ "layers": [{ "life": 1 }] }));
    let show = json!({ "params": { "fx": { "default": "own" } }, "cues": [{ "at": 0, "type": "spawn", "effect": { "param": "fx" } }] });
    server.expect(201, "PUT /v1/shows/x", show.clone());
    assert_eq!(server.expect(409, "PUT /v1/shows/y", show)["limit"], "shows");
    for (status, path) in
        [(409, "effects/own"), (409, "shows/fireworks"), (204, "shows/x"), (204, "effects/own")]
    {
        server.expect(status, &format!("DELETE /v1/{path}"), Value::Null);
    }
}

#[test]
fn the_fireworks_show_fills_a_minute_fits_the_default_limits_and_leaves_nothing_burning() {
    let server = Server::start();
    server.expect(201, "PUT /v1/scenes/s", json!({}));
    let run = server.expect(201, "POST runs", json!({ "show": "fireworks", "seed": 1 }));
    let (start, home) = (run["start_tick"].as_i64().unwrap(), server.stop());
    let later = |seconds| home.start(with_clock_moved(&mut home.serve(&[]), seconds));
    let spawns = later(0).get("/v1/shows/fireworks")["cues"]
        .as_array()
        .unwrap()
        .iter()
        .filter(|it| it["type"] == "spawn")
        .count();
    for seconds in [10, 20, 30, 40, 50, 58] {
        let server = later(seconds - (wall_tick() - start) / 60);
        assert!(
            tally(&server.checksum(start + seconds * 60)).0 > 300,
            "the sky is empty at {seconds} s"
        );
    }
    let server = later(66);
    assert_eq!(json!([server.scene()["emitters"], server.get("runs")["runs"]]), json!([0, []]));
    // Serials count the emitters that were made, so no cue was refused.
    let mut socket = server.socket("");
    socket.receive();
    server.expect(201, "POST emitters", json!({ "effect": "beacon" }));
    let mut events =
        std::iter::repeat_with(|| socket.wait_for("frame")["events"].as_array().unwrap().clone())
            .flatten();
    assert_eq!(events.find(|it| it["type"] == "created").unwrap()["emitter"], spawns + 1);
}

#[test]
fn push_stores_a_show_from_a_file_with_comments() {
    let server = Server::start();
    let path = server.home.path("opening.json");
    let show = |effect: &str| {
        format!(r#"{{"cues": [{{"at": 1, "type": "spawn", "effect": "{effect}"}},]}} // The end."#)
    };
    let push = || {
        let mut command = sparkcast(&["push", "--server", &server.address]);
        command.arg(&path);
        command
    };
    std::fs::write(&path, show("sparks")).unwrap();
    assert_eq!(Running::start(&mut push()).text(), "stored show opening\n");
    assert_eq!(
        server.get("/v1/shows/opening"),
        json!({ "cues": [{ "at": 1, "type": "spawn", "effect": "sparks" }] })
    );
    assert_fails(sparkcast(&["check"]).arg(&path), 1, "is a show");
    std::fs::write(&path, show("sprks")).unwrap();
    assert_fails(&mut push(), 1, "/cues/0/effect: unknown effect");
}

#[test]
fn a_daily_show_comes_at_its_local_time_after_a_crash_and_days_down() {
    let server = Server::start();
    let cues = json!([{ "at": 0, "type": "spawn", "id": "jet", "effect": "fountain", "seed": 4 }, { "at": 3600, "type": "stop", "id": "jet" }]);
    server.expect(201, "PUT /v1/shows/jets", json!({ "cues": cues }));
    let daily = json!({ "show": "jets", "id": "r", "repeat": "0 20 * * *", "zone": "Europe/Berlin", "start_at": "2100-03-26T00:00:00Z" });
    for (key, wrong) in [("repeat", "at eight"), ("repeat", "0 20 30 2 *"), ("zone", "Berlin")] {
        let mut asked = daily.clone();
        asked[key] = wrong.into();
        assert_eq!(server.expect(422, "POST runs", asked)["pointer"], format!("/{key}"));
    }
    let run = server.expect(201, "POST runs", daily);
    assert_eq!(run["next"], "2100-03-26T19:00:00Z");

    // Summer time begins on the 28th.
    let start = run["start_tick"].as_i64().unwrap() + (3 * 24 - 1) * 216_000;
    let (home, ahead) = (server.home.clone(), (start - server.now()) / 60 + 3);
    drop(server);
    let server = home.start(with_clock_moved(&mut home.serve(&["--trust-clock"]), ahead));
    let (now, run) = (server.now(), server.get("runs")["runs"][0].take());
    assert_eq!(tally(&server.checksum(now)), rendered("fountain", 4, now - start));
    assert_eq!([&run["start_at"], &run["next"]], ["2100-03-29T18:00:00Z", "2100-03-30T18:00:00Z"]);

    assert_eq!(
        server.expect(200, "DELETE runs/r?schedule=keep", Value::Null)["emitters"][0]["id"],
        "r-jet"
    );
    let run = server.get("runs")["runs"][0].take();
    assert_eq!(json!([run["start_at"], run["cues_left"]]), json!(["2100-03-30T18:00:00Z", 2]));
    server.expect(200, "DELETE runs/r", Value::Null);
    assert_eq!(server.get("runs")["runs"], json!([]));
}
