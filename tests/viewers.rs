//! Remote viewers: their list, a wall of them, and the library in a program of its own.

use std::path::Path;
use std::process::{Command, Stdio};

use serde_json::{Value, json};

use crate::support::{
    Backend, Running, Server, assert_fails, eventually, read_png, sparkcast, viewer,
};

#[test]
fn viewers_are_listed_with_their_reports_and_their_coming_and_going_is_told() {
    let server = Server::start();
    server.expect(404, "GET viewers", Value::Null);
    let mut events = server.events("events?type=joined,left");
    let mut waiting = server.socket("?name=lobby");
    let joined = events.receive();
    assert_eq!((&joined["type"], &joined["name"]), (&json!("joined"), &json!("lobby")));
    waiting.send(
        json!({ "type": "report", "tick": 5, "clock_error": 1500, "adapter": "é".repeat(500) }),
    );
    let listed = eventually("the report arrives", || {
        Some(server.get("viewers")["viewers"][0].take()).filter(|it| it["frame_tick"] == 5)
    });
    assert!(
        listed["id"] == joined["viewer"]
            && listed["clock_error_ms"] == 1.5
            && listed["frame_rate"].is_null(),
        "{listed}"
    );
    assert_eq!(listed["adapter"], "é".repeat(100));

    server.expect(201, "POST emitters", json!({ "effect": "beacon" }));
    let started = server.now();
    let native =
        viewer(&server.address, Backend::Lavapipe, started + 100_000, &["--name", "wall-1"]);
    assert_eq!(events.receive()["name"], "wall-1");
    let next = server.get("viewers?limit=1")["next"].take();
    let listed = eventually("it has a frame rate", || {
        Some(server.get(&format!("viewers?after={}", next.as_str().unwrap()))["viewers"][0].take())
            .filter(|it| it["frame_rate"].is_number())
    });
    let figure = |key: &str| listed[key].as_f64().unwrap();
    assert!(
        listed["name"] == "wall-1" && Backend::Lavapipe.is_named_by(&listed["adapter"]),
        "{listed}"
    );
    assert!(listed["self_test_passed"] == true && listed["device_problem"].is_null(), "{listed}");
    assert!(
        figure("frame_rate") > 0.0
            && figure("round_trip_ms") > 0.0
            && figure("clock_error_ms") >= 0.0,
        "{listed}"
    );
    assert!(
        (started..=server.now() + 60).contains(&listed["frame_tick"].as_i64().unwrap()),
        "{listed}"
    );

    drop(native);
    let left = events.receive();
    assert_eq!((&left["type"], &left["viewer"]), (&json!("left"), &listed["id"]));
    assert_eq!(server.get("viewers")["viewers"].as_array().unwrap().len(), 1);
    assert_fails(
        &mut sparkcast(&["view", "http://localhost/view/s", "--name", "a b"]),
        2,
        "not a name",
    );
}

#[test]
fn four_viewers_tiles_are_a_fifths_picture_bloom_included() {
    let server = Server::start();
    server.expect(
        201,
        "PUT /v1/scenes/s",
        json!({ "bloom": 1.5, "camera": { "position": [3, 4, 9], "look_at": [0, 2, 0] } }),
    );
    server.expect(201, "POST emitters", json!({ "effect": "fountain" }));
    let tick = server.now() + 240;
    let shots = [
        ("1x1:0,0", "168x98"),
        ("2x2:0,0", "80x45"),
        ("2x2:1,0", "80x45"),
        ("2x2:0,1", "80x45"),
        ("2x2:1,1", "80x45"),
    ];
    let running = shots.map(|(tile, size)| {
        let path = server.home.path(&format!("{}.png", tile.replace([':', ','], "-")));
        let options =
            ["--tile", tile, "--bezel", "8", "--size", size, "--out", path.to_str().unwrap()];
        (viewer(&server.address, Backend::Lavapipe, tick, &options), path)
    });
    let [whole, tiles @ ..] = running.map(|(viewer, path)| (viewer.text(), read_png(&path).2).1);
    assert!(whole.iter().filter(|it| it[2] > 100).count() > 300);
    for (index, tile) in tiles.iter().enumerate() {
        let rows = whole.chunks(168).skip(index / 2 * 53).take(45);
        let pairs = rows
            .flat_map(|row| row[index % 2 * 88..][..80].as_flattened())
            .zip(tile.as_flattened());
        assert!(pairs.into_iter().all(|(a, b)| a.abs_diff(*b) <= 1), "tile {index}");
    }
    assert_fails(&mut sparkcast(&["render", "fountain", "--tile", "2x2:2,0"]), 2, "last is 1,1");
}

#[test]
fn the_example_draws_particles_behind_and_in_front_of_its_cube() {
    assert!(include_str!("../viewer/examples/cube.rs").lines().count() < 150);
    // `cargo test --workspace` builds it.
    let cube = Path::new(env!("CARGO_BIN_EXE_sparkcast")).with_file_name("examples/cube");
    let folder = tempfile::tempdir().unwrap();
    let mut command = Command::new(cube);
    command.arg(folder.path().join("cube.png")).stdout(Stdio::piped()).stderr(Stdio::piped());
    Running::start(Backend::Lavapipe.select(&mut command)).text();
    let (width, _, pixels) = read_png(&folder.path().join("cube.png"));
    let count = |columns: std::ops::Range<usize>, is_wanted: fn([i32; 4]) -> bool| {
        let rows = pixels.chunks(width as usize).flat_map(|row| &row[columns.clone()]);
        rows.filter(|it| is_wanted(it.map(i32::from))).count()
    };
    let [red, green, grey]: [fn([i32; 4]) -> bool; 3] = [
        |[r, g, ..]| r > g + 40,
        |[r, g, ..]| g > r + 40,
        |[r, g, b, _]| r > 30 && r == g && g == b,
    ];
    let (cube, beside) = (270..370, 470..570);
    assert!(count(cube.clone(), grey) > 8000 && count(beside.clone(), grey) == 0);
    assert!(count(beside.clone(), red) > 500 && count(beside, green) > 500);
    assert!(count(cube.clone(), green) > 500);
    assert_eq!(count(cube, red), 0);
}
