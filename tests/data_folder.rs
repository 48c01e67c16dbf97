//! The data folder: who may open it, its backup, and its format.

use std::fs;
use std::sync::atomic::{AtomicBool, Ordering};

use serde_json::{Value, json};

use crate::support::{
    FIXTURES, Home, Running, Server, assert_fails, contains, png_file, rendered, sparkcast, tally,
    wall_tick, with_clock_moved,
};

#[test]
fn a_second_server_a_newer_format_and_a_foreign_file_are_refused_untouched() {
    let server = Server::start();
    assert_fails(&mut server.home.serve(&[]), 1, "another server is using");
    let home = server.stop();
    let assert_refused = |cause| {
        let before = fs::read(home.path("data/sparkcast.db")).unwrap();
        assert_fails(&mut home.serve(&[]), 1, cause);
        assert!(fs::read(home.path("data/sparkcast.db")).unwrap() == before);
    };
    home.database().execute_batch("PRAGMA user_version = 99").unwrap();
    assert_refused("has data format 99");
    home.database().execute_batch("PRAGMA application_id = 1").unwrap();
    assert_refused("not Sparkcast's database");
    fs::write(home.path("data/sparkcast.db"), "some notes\n".repeat(999)).unwrap();
    assert_refused("not a database");
}

#[test]
fn the_default_is_the_users_data_folder() {
    let home = Home::new();
    let mut command = home.serve(&[]);
    let _server =
        home.start(command.env_remove("SPARKCAST_DATA").env("XDG_DATA_HOME", home.path("share")));
    assert!(home.path("share/sparkcast/sparkcast.db").exists());
}

#[test]
fn a_backup_taken_during_writes_can_be_served() {
    let (server, copy, is_done) = (Server::start(), Home::new(), AtomicBool::new(false));
    let start =
        server.expect(201, "PUT emitters/f", json!({ "effect": "swarm", "seed": 3 }))["start_tick"]
            .as_i64()
            .unwrap();
    server.raw("PUT /v1/textures/t", png_file(2, 2));
    let backup = || {
        let mut command = sparkcast(&["backup", "--data"]);
        command.arg(server.home.path("data")).arg(copy.path("data"));
        command
    };
    let caller = (*server).clone();
    std::thread::scope(|scope| {
        scope.spawn(|| {
            while !is_done.load(Ordering::SeqCst) {
                caller.expect(
                    200,
                    "PATCH emitters/f",
                    json!({ "labels": { "at": wall_tick().to_string() } }),
                );
            }
        });
        let output = Running::start(&mut backup()).output();
        is_done.store(true, Ordering::SeqCst);
        assert!(output.status.success(), "{output:?}");
    });
    assert_fails(&mut backup(), 1, "already holds");
    assert_fails(
        sparkcast(&["backup", "anywhere", "--data"]).arg(copy.path("nothing")),
        1,
        "cannot use",
    );

    let restored = copy.server(&[]);
    let now = restored.now() + 3;
    assert_eq!(tally(&restored.checksum(now)), rendered("swarm", 3, now - start));
    assert_eq!(restored.get("/v1/textures"), server.get("/v1/textures"));
}

#[test]
fn a_data_folder_of_format_2_opens_whole() {
    assert_opens_whole("format-2");
}

#[test]
fn a_data_folder_of_format_3_opens_whole() {
    assert_opens_whole("format-3");
}

fn assert_opens_whole(format: &str) {
    let (expected, home) = (expected_of(format), Home::new());
    fs::create_dir(home.path("data")).unwrap();
    fs::copy(format!("{FIXTURES}/{format}/sparkcast.db"), home.path("data/sparkcast.db")).unwrap();
    let then = (expected["tick"].as_i64().unwrap() - wall_tick()) / 60;
    let server = home.start(with_clock_moved(&mut home.serve(&["--token", "fixture"]), then));
    assert_answers(&server, &expected);
}

/// What the server that wrote a fixture answered, less the fields that change from tick to tick.
pub fn expected_of(fixture: &str) -> Value {
    serde_json::from_slice(&fs::read(format!("{FIXTURES}/{fixture}/expected.json")).unwrap())
        .unwrap()
}

/// Answers may gain fields.
pub fn assert_answers(server: &Server, expected: &Value) {
    for call in expected["calls"].as_array().unwrap() {
        let headers = call["headers"].as_object().unwrap().iter();
        let caller = headers
            .fold((**server).clone(), |it, (name, value)| it.header(name, value.as_str().unwrap()));
        let answer = caller.expect(
            call["status"].as_u64().unwrap() as u16,
            call["request"].as_str().unwrap(),
            call["body"].clone(),
        );
        assert!(contains(&answer, &call["answer"]), "{answer} for {call}");
    }
    let texture = server
        .bearing("fixture")
        .raw("GET /v1/textures/spark", "")
        .body_mut()
        .read_to_vec()
        .unwrap();
    assert_eq!(texture.len(), expected["texture_bytes"]);
}
