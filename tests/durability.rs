//! Nothing that was acknowledged is lost.

use std::collections::BTreeSet;
use std::process::Command;
use std::thread;
use std::time::Duration;

use serde_json::{Value, json};

use crate::support::{Backend, Caller, Home, Server, eventually, rendered, tally, viewer};

const WRITERS: usize = 6;

/// Sends commands until the server dies. Gives the last number that was acknowledged.
fn write_until_killed(caller: &Caller, round: u64, writer: usize) -> Option<u64> {
    let scene = format!("/v1/scenes/{}", ["s", "t"][writer % 2]);
    let request = |number: u64| match number % 4 {
        0 => (
            format!("PUT {scene}/emitters/{round}-{writer}-{number}"),
            json!({ "effect": "beacon", "start_in": 1e6 }),
        ),
        1 => (
            format!("PUT /v1/effects/w{writer}"),
            json!({ "layers": [{ "name": format!("{round}-{number}"), "life": 1 }] }),
        ),
        _ => (
            format!("PATCH {scene}/emitters/w{writer}"),
            json!({ "position": [round, number], "glide": 0.1 }),
        ),
    };
    let acknowledged = (0..).map(request).map_while(|(request, body)| {
        let response = caller.attempt(&request, body.to_string().as_bytes()).ok()?;
        assert!(response.status().is_success(), "{request}: {response:?}");
        Some(())
    });
    (acknowledged.count() as u64).checked_sub(1)
}

fn ids(server: &Server, scene: &str) -> BTreeSet<String> {
    let (mut ids, mut after) = (BTreeSet::new(), json!(""));
    while let Some(id) = after.as_str() {
        let mut page = server.get(&format!("/v1/scenes/{scene}/emitters?limit=1000&after={id}"));
        ids.extend(
            page["emitters"]
                .as_array()
                .unwrap()
                .iter()
                .map(|it| it["id"].as_str().unwrap().to_owned()),
        );
        after = page["next"].take();
    }
    ids
}

/// Every command up to `last` is there. The one after it may be, too.
fn assert_kept(server: &Server, round: u64, writer: usize, last: u64) {
    let scene = ["s", "t"][writer % 2];
    let ids = ids(server, scene);
    assert!(
        (0..=last).step_by(4).all(|number| ids.contains(&format!("{round}-{writer}-{number}")))
    );
    let latest = |kinds: &[u64]| (0..=last).rev().find(|number| kinds.contains(&(number % 4)));
    if let Some(number) = latest(&[1]) {
        let name = server.get(&format!("/v1/effects/w{writer}"))["layers"][0]["name"].take();
        assert!(
            [number, last + 1].iter().any(|it| name == format!("{round}-{it}")),
            "{name} after {last}"
        );
    }
    if let Some(number) = latest(&[2, 3]) {
        let place =
            server.get(&format!("/v1/scenes/{scene}/emitters/w{writer}"))["position"].take();
        assert!(
            [number, last + 1].iter().any(|&it| place == json!([round as f64, it as f64, 0.0])),
            "{place} after {last}"
        );
    }
}

#[test]
fn kill_9_during_concurrent_writes_loses_no_acknowledged_command() {
    let rounds = std::env::var("SPARKCAST_KILL_ROUNDS").map_or(5, |rounds| rounds.parse().unwrap());
    let (mut server, mut commands) = (Server::start(), 0);
    for round in 0..rounds {
        for (scene, writer) in ["s", "t"].into_iter().cycle().zip(0..WRITERS) {
            let body = json!({ "effect": "embers", "seed": round });
            assert!(
                server
                    .raw(&format!("PUT /v1/scenes/{scene}/emitters/w{writer}"), body.to_string())
                    .status()
                    .is_success()
            );
        }
        let caller = (*server).clone();
        let (lasts, before, restarted) = thread::scope(|scope| {
            let caller = &caller;
            let writers: Vec<_> = (0..WRITERS)
                .map(|it| scope.spawn(move || write_until_killed(caller, round, it)))
                .collect();
            thread::sleep(Duration::from_millis(50 + round * 389 % 700));
            let (before, home) = (server.get("checksum"), server.home.clone());
            drop(server);
            let lasts: Vec<_> = writers.into_iter().map(|it| it.join().unwrap()).collect();
            (lasts, before, home.start(&mut home.serve(&[])))
        });
        server = restarted;
        assert_eq!(server.checksum(before["tick"].as_i64().unwrap()), before, "round {round}");
        for (writer, last) in
            lasts.into_iter().enumerate().filter_map(|(it, last)| Some((it, last?)))
        {
            assert_kept(&server, round, writer, last);
            commands += last + 1;
        }
        for scene in ["s", "t"] {
            server.expect(
                200,
                &format!("DELETE /v1/scenes/{scene}/emitters?particles=clear"),
                Value::Null,
            );
        }
    }
    println!("{commands} acknowledged commands in {rounds} rounds");
    assert!(commands > rounds * WRITERS as u64);
}

#[test]
fn timers_go_on_through_a_crash_and_a_connected_viewer_agrees_again_by_itself() {
    let server = Server::start();
    let start = server.expect(201, "PUT emitters/f", json!({ "effect": "fireworks", "seed": 9 }))["start_tick"].as_i64().unwrap();
    let (before_burst, end) = (start + 150, start + 420);
    let watching = viewer(&server.address, Backend::Lavapipe, end, &[]);
    eventually("the viewer joins", || (server.scene()["viewers"] == 1).then_some(()));
    let server = server.crash(&[]);
    assert_eq!(tally(&server.checksum(before_burst)), rendered("fireworks", 9, 150));
    server.expect(201, "POST emitters", json!({ "effect": "swarm" }));
    let server = server.crash(&[]);
    let expected = tally(&server.checksum(end));
    assert_eq!(tally(&watching.json()), expected);
}

#[test]
fn the_log_is_trimmed_while_serving_and_a_deleted_scene_leaves_nothing() {
    let server = Server::start();
    let rows = |table: &str| -> u32 {
        server
            .home
            .database()
            .query_row(&format!("SELECT count(*) FROM {table}"), [], |row| row.get(0))
            .unwrap()
    };
    server.expect(201, "PUT emitters/e", json!({ "effect": "fountain" }));
    thread::scope(|scope| {
        for caller in vec![(*server).clone(); 8] {
            scope.spawn(move || {
                (0..400).for_each(|x| {
                    _ = caller.expect(200, "PATCH emitters/e", json!({ "position": [x, 0] }))
                })
            });
        }
    });
    eventually("the log is short", || {
        (rows("entries") < 1000 && rows("checkpoints") == 1).then_some(())
    });
    server.expect(200, "DELETE /v1/scenes/s", Value::Null);
    eventually("nothing is left", || {
        (["entries", "checkpoints", "programs"].map(rows) == [0; 3]).then_some(())
    });
}

#[test]
fn what_was_accepted_under_a_higher_limit_survives_a_lower_one() {
    let server = Server::with(&["--limit", "emitters=3"]);
    let statuses = |server: &Server| {
        ["a", "b", "c", "d"].map(|id| {
            server.raw(&format!("PUT emitters/{id}"), r#"{"effect": "swarm"}"#).status().as_u16()
        })
    };
    assert_eq!(statuses(&server), [201, 201, 201, 409]);
    let server = server.crash(&["--limit", "emitters=1"]);
    assert_eq!(statuses(&server), [200, 200, 200, 409]);
    let server = server.crash(&[]);
    assert_eq!(statuses(&server), [200, 200, 200, 201]);
}

#[test]
fn a_full_disk_refuses_writes_while_viewers_go_on_until_there_is_room() {
    // A limit on the size of files fails the same writes that a full disk does.
    let home = Home::new();
    let mut command = Command::new("bash");
    command.args([
        "-c",
        r#"trap '' XFSZ; exec "$0" serve --listen 127.0.0.1:0 --data "$1""#,
        env!("CARGO_BIN_EXE_sparkcast"),
    ]);
    let server = home.start(command.arg(home.path("data")).stdout(std::process::Stdio::piped()));
    let allow = |bytes: &str| {
        let pid = server.process.0.id().to_string();
        assert!(
            Command::new("prlimit")
                .args(["--pid", &pid, &format!("--fsize={bytes}:")])
                .status()
                .unwrap()
                .success()
        );
    };
    let start = server.expect(201, "PUT emitters/f", json!({ "effect": "fireworks", "seed": 2 }))["start_tick"].as_i64().unwrap();
    allow("4096");
    let refused = server.raw("POST emitters", r#"{"effect": "swarm"}"#);
    assert!(refused.status() == 503 && refused.headers().contains_key("retry-after"));
    server.expect(503, "PUT /v1/effects/e", json!({ "layers": [{ "life": 1 }] }));
    server.expect(404, "GET /v1/effects/e", Value::Null);
    assert_eq!(server.get("/readyz")["status"], "read-only");
    assert_eq!(
        tally(&viewer(&server.address, Backend::Lavapipe, start + 200, &[]).json()),
        rendered("fireworks", 2, 200)
    );

    allow("unlimited");
    eventually("it notices the room", || (server.get("/healthz")["status"] == "ok").then_some(()));
    server.expect(201, "PUT emitters/later", json!({ "effect": "swarm" }));
    assert_eq!(ids(&server.crash(&[]), "s"), ["f", "later"].map(String::from).into());
}
