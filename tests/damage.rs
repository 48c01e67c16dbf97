//! Data folders that have lost writes, or have rows that cannot be read.

use std::fs::{self, File};
use std::process::Command;

use serde_json::{Value, json};

use crate::support::{Home, Server, assert_fails, grey_png, sparkcast};

const NONE: Value = Value::Null;

fn backup(home: &Home) -> Command {
    let mut command = sparkcast(&["backup", "--data"]);
    command.arg(home.path("data")).arg(home.path("copy"));
    command
}

/// The folder of a server that was killed after making so many emitters.
fn killed_with(emitters: usize) -> Home {
    let server = Server::start();
    (0..emitters)
        .for_each(|_| _ = server.expect(201, "POST emitters", json!({ "effect": "wand" })));
    server.home.clone()
}

fn cut(home: &Home, file: &str, length: impl FnOnce(u64) -> u64) {
    let file = File::options().write(true).open(home.path(file)).unwrap();
    file.set_len(length(file.metadata().unwrap().len())).unwrap();
}

#[test]
fn a_database_that_was_cut_or_removed_is_refused_and_its_log_is_kept() {
    for length in [Some(0), Some(1), None] {
        let home = killed_with(1);
        match length {
            Some(length) => cut(&home, "data/sparkcast.db", |_| length),
            None => fs::remove_file(home.path("data/sparkcast.db")).unwrap(),
        }
        let log = fs::read(home.path("data/sparkcast.db-wal")).unwrap();
        assert_fails(&mut home.serve(&[]), 1, "has lost data");
        assert_fails(&mut backup(&home), 1, "has lost data");
        assert_eq!(home.server(&["--accept-loss"]).get("/v1/scenes")["scenes"], json!([]));
        assert!(fs::read(home.path("data/sparkcast.db-wal.lost")).unwrap() == log);
    }
}

#[test]
fn a_log_that_was_cut_is_noticed_until_its_loss_is_accepted() {
    for (share, least) in [(2, 1), (u64::MAX, 0)] {
        let home = killed_with(20);
        cut(&home, "data/sparkcast.db-wal", |length| length / share);
        assert_fails(&mut backup(&home), 1, "lacks the last");
        for _ in 0..2 {
            assert_fails(&mut home.serve(&[]), 1, "--accept-loss");
        }
        drop(home.server(&["--accept-loss"]));
        let scenes = home.server(&[]).get("/v1/scenes");
        let left = scenes["scenes"][0]["emitters"].as_u64().unwrap_or(0);
        assert!((least..20).contains(&left), "{left}");
    }
}

#[test]
fn a_backup_may_be_put_in_the_databases_place() {
    let server = killed_with(1).server(&[]);
    crate::support::Running::start(&mut backup(&server.home)).text();
    server.expect(201, "POST emitters", json!({ "effect": "wand" }));
    let home = server.stop();
    fs::copy(home.path("copy/sparkcast.db"), home.path("data/sparkcast.db")).unwrap();
    assert_eq!(home.server(&[]).ids("s").len(), 1);
}

#[test]
fn bad_rows_are_set_aside_and_the_rest_is_served() {
    let server = Server::start();
    server.raw("PUT /v1/textures/t", grey_png(2, 2, 9));
    for (name, look) in
        [("swarm", json!({})), ("drawn", json!({ "texture": "t" })), ("good", json!({}))]
    {
        let effect = json!({ "layers": [{ "emit": { "rate": 1 }, "life": 1, "look": look }] });
        server.expect(201, &format!("PUT /v1/effects/{name}"), effect);
    }
    server.expect(
        201,
        "PUT /v1/shows/w",
        json!({ "cues": [{ "at": 0, "type": "spawn", "effect": "good" }] }),
    );
    server.expect(
        201,
        "PUT triggers/h",
        json!({ "command": { "type": "spawn", "effect": "good" } }),
    );
    for scene in ["s", "bad"] {
        server.expect(
            201,
            &format!("PUT /v1/scenes/{scene}/emitters/e"),
            json!({ "effect": "swarm" }),
        );
    }
    let home = server.stop();
    let spoil = "UPDATE checkpoints SET state = substr(state, 1, 99) WHERE scene = 'bad';
        UPDATE effects SET definition = CAST(x'ff' AS TEXT) WHERE name = 'swarm';
        UPDATE textures SET description = '{'; UPDATE shows SET definition = ''; UPDATE triggers SET description = '7'";
    home.database().execute_batch(spoil).unwrap();
    assert_fails(
        &mut backup(&home),
        1,
        r#"scene "bad", texture "t", effect "drawn", effect "swarm""#,
    );
    assert!(home.path("copy/sparkcast.db").exists());

    let server = home.server(&[]);
    let health = server.get("/healthz");
    let names: Vec<_> =
        health["set_aside"].as_array().unwrap().iter().map(|it| &it["name"]).collect();
    assert!(
        health["status"] == "damaged" && names == ["bad", "t", "drawn", "swarm", "w", "s/h"],
        "{health}"
    );
    assert_eq!((home.log().matches("is set aside").count(), server.metric("set_aside")), (6, 6.0));
    server.expect(201, "POST emitters", json!({ "effect": "good" }));
    assert_eq!(server.scene()["reserved_particles"], 2);
    let refusal = server.expect(422, "POST emitters", json!({ "effect": "swarm" }));
    assert!(refusal["detail"].as_str().unwrap().contains("damaged"), "{refusal}");
    server.expect(503, "POST /v1/scenes/bad/emitters", json!({ "effect": "good" }));

    server.raw("PUT /v1/textures/t", grey_png(2, 2, 9));
    server.get("/v1/effects/drawn");
    server.expect(200, "DELETE /v1/scenes/bad", NONE);
    for path in ["/v1/effects/swarm", "/v1/shows/w", "triggers/h"] {
        server.expect(204, &format!("DELETE {path}"), NONE);
    }
    server.expect(201, "POST /v1/scenes/bad/emitters", json!({ "effect": "good" }));
    assert_eq!(server.crash(&[]).get("/healthz"), json!({ "status": "ok" }));
}
