//! `sparkcast record`, and what plays its files.

use std::path::Path;

use serde_json::{Value, json};

use crate::support::{
    Backend, Running, Server, assert_fails, eventually, grey_png, read_png, sparkcast, tally,
    viewer,
};

pub const FIXTURE: &str =
    concat!(env!("CARGO_MANIFEST_DIR"), "/../tests/fixtures/recording-1.spark");

/// Its particles and checksum at four ticks.
pub fn fixture_tallies() -> Value {
    serde_json::from_str(include_str!("fixtures/recording-1.json")).unwrap()
}

fn run(arguments: &[&str]) -> Value {
    Running::start(Backend::Lavapipe.select(sparkcast(arguments).arg("--json"))).json()
}

/// Its last tick, once it has one.
fn reach(file: &str) -> Option<i64> {
    let printed = Running::start(&mut sparkcast(&["check", file, "--json"])).output().stdout;
    serde_json::from_slice::<Value>(&printed).ok()?["last_tick"].as_i64()
}

#[test]
fn a_recording_gives_the_live_checksums_and_picture_with_its_server_gone() {
    let server = Server::start();
    let (home, url) = (server.home.clone(), format!("http://{}/view/s", server.address));
    let [file, killed, live, replayed, frames] =
        ["a.spark", "killed.spark", "live.png", "replayed.png", "f%d.png"]
            .map(|name| home.path(name).to_str().unwrap().to_owned());
    server.expect(201, "PUT /v1/scenes/s", json!({ "camera": { "center": [0, 0], "height": 10 } }));
    let [recorder, doomed] = [&file, &killed]
        .map(|file| Running::start(&mut sparkcast(&["record", &url, file, "--json"])));
    eventually("they record", || reach(&file).zip(reach(&killed)));

    assert_eq!(server.raw("PUT /v1/textures/tile", grey_png(4, 4, 90)).status(), 201);
    let layer = json!({ "emit": { "rate": 40 }, "life": 3, "init": [{ "type": "velocity_2d", "speed": 2 }], "look": { "size": 1, "texture": "tile" } });
    let mut ticks = Vec::new();
    let mut ask = |server: &Server, status, request, body| {
        let tick = server.expect(status, request, body)["tick"].as_i64().unwrap() + 7;
        ticks.push((tick, tally(&server.checksum(tick))));
    };
    ask(&server, 201, "PUT emitters/a", json!({ "effect": { "layers": [layer] } }));
    ask(&server, 200, "PATCH emitters/a", json!({ "position": [3, 1], "glide": 0.5 }));
    ask(&server, 201, "PUT emitters/b", json!({ "effect": crate::params::jet() }));
    ask(&server, 200, "PATCH emitters/b", json!({ "params": { "push": 9 }, "glide": 0.5 }));
    ask(&server, 200, "PATCH emitters/b", json!({ "params": { "rate": 20, "color": "lime" } }));
    let server = server.crash(&[]);
    ask(&server, 200, "POST emitters/a/burst", json!({ "count": 30 }));
    ask(&server, 200, "PATCH /v1/scenes/s", json!({ "background": "navy" }));
    let last = server.now() + 150;
    let seen =
        viewer(&server.address, Backend::Lavapipe, last, &["--size", "64x64", "--out", &live])
            .json();
    ticks.push((last, tally(&seen)));
    eventually("they have it all", || {
        (reach(&file).min(reach(&killed)) >= Some(last)).then_some(())
    });
    drop(doomed);
    recorder.signal("-INT");
    let summary = recorder.json();
    drop(server);
    assert!(
        summary["cut_off"] == false && summary["bytes"].as_u64().unwrap() < 10_000,
        "{summary}"
    );
    assert_eq!(run(&["check", &killed])["cut_off"], true);

    let first = summary["first_tick"].as_i64().unwrap();
    for (tick, expected) in ticks {
        let time = ((tick - first) as f64 / 60.0).to_string();
        assert!(expected.0 > 0);
        assert_eq!(
            tally(&run(&["view", &killed, "--headless", "--tick", &tick.to_string()])),
            expected
        );
        assert_eq!(tally(&run(&["render", &file, "--cpu", "--time", &time])), expected);
    }
    run(&[
        "view",
        &file,
        "--headless",
        "--tick",
        &last.to_string(),
        "--size",
        "64x64",
        "--out",
        &replayed,
    ]);
    let picture = read_png(Path::new(&live));
    assert!(picture.2.contains(&[90, 90, 90, 255]) && picture.2.contains(&[0, 0, 128, 255]));
    assert!(read_png(Path::new(&replayed)) == picture);
    let time = ((last - 30 - first) as f64 / 60.0).to_string();
    run(&[
        "render",
        &file,
        "--time",
        &time,
        "--fps",
        "10",
        "--size",
        "64x64",
        "--duration",
        "0.5",
        "--out",
        &frames,
    ]);
    assert!(home.path("f4.png").exists() && !home.path("f5.png").exists());

    assert_fails(&mut sparkcast(&["record", &url, &file]), 1, "--force");
    assert_fails(
        &mut sparkcast(&["view", &file, "--headless", "--tick", "5"]),
        1,
        "not in the recording",
    );
    assert_fails(&mut sparkcast(&["render", &file, "--time", "9999"]), 1, "s long");
}

#[test]
fn a_recording_of_each_released_format_still_plays() {
    let second = serde_json::from_str(include_str!("fixtures/recording-2.json")).unwrap();
    for (file, expected) in [
        (FIXTURE, fixture_tallies()),
        (&format!("{}/recording-2.spark", crate::support::FIXTURES), second),
    ] {
        for checksum in expected.as_array().unwrap() {
            let tick = checksum["tick"].to_string();
            assert_eq!(
                tally(&run(&["view", file, "--headless", "--tick", &tick])),
                tally(checksum)
            );
        }
    }
}
