//! `backup` and `restore`, between a data folder and a cluster.

use std::fs;
use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};

use super::tick_of;
use crate::assets::{FONT, SQUARE, sign};
use crate::data_folder::{assert_answers, expected_of};
use crate::support::{
    ADMIN, FIXTURES, Home, Nats, Running, Server, assert_fails, contains, grey_png, rendered,
    sparkcast, tally,
};

const OPTIONS: &[&str] = &["--token", ADMIN];

fn transfer(verb: &str, folder: &Home, cluster: &Home) -> Command {
    let mut command = sparkcast(&[verb, "--nats", &cluster.nats().urls()]);
    command.arg(folder.path("data"));
    command
}

#[test]
fn all_data_goes_from_a_folder_to_a_cluster_and_back() {
    let (first, cluster, last) = (Home::new(), Home::on(Nats::start(1)), Home::new());
    let server = first.server(OPTIONS);
    let admin = server.bearing(ADMIN);
    let spawn = |server: &Server| {
        let keyed = server.bearing(ADMIN).header("idempotency-key", "k");
        keyed.expect(201, "POST emitters", json!({ "effect": "fireworks", "seed": 3 }))
    };
    let spawned = spawn(&server);
    for grey in [1, 2] {
        admin.raw("PUT /v1/textures/t", grey_png(2, 2, grey));
    }
    admin.raw("PUT /v1/meshes/t", SQUARE);
    admin.raw("PUT /v1/fonts/mono", FONT);
    admin.expect(201, "PUT /v1/effects/sign", sign());
    admin.expect(201, "PUT /v1/effects/own", json!({ "layers": [{ "life": 1 }] }));
    admin.expect(
        201,
        "PUT /v1/shows/own",
        json!({ "cues": [{ "at": 0, "type": "spawn", "effect": "own" }] }),
    );
    admin.expect(201, "PUT triggers/t", json!({ "command": { "type": "run", "show": "own" } }));
    let token = admin.token("view", "v");
    let revoked = admin.expect(201, "POST /v1/tokens", json!({ "scenes": ["s"], "role": "view" }));
    admin.expect(
        204,
        &format!("DELETE /v1/tokens/{}", revoked["id"].as_str().unwrap()),
        Value::Null,
    );
    let lists = |server: &Server| {
        ["/v1/effects", "/v1/textures", "/v1/meshes", "/v1/fonts", "/v1/shows", "triggers"]
            .map(|it| server.bearing(ADMIN).get(it))
    };
    let expected = lists(&server);
    let assert_whole = |server: &Server| {
        let viewer = server.bearing(&token);
        let tick = viewer.now() + 3;
        assert_eq!(
            tally(&viewer.checksum(tick)),
            rendered("fireworks", 3, tick - tick_of(&spawned))
        );
        assert_eq!((&lists(server), &spawn(server)), (&expected, &spawned));
        let picture = viewer.raw("GET /v1/textures/t", "").body_mut().read_to_vec().unwrap();
        assert_eq!(picture, grey_png(2, 2, 2));
        assert_eq!(viewer.raw("GET /v1/meshes/t", "").body_mut().read_to_string().unwrap(), SQUARE);
        server.bearing(revoked["token"].as_str().unwrap()).expect(401, "GET emitters", Value::Null);
    };

    assert_fails(&mut transfer("backup", &last, &cluster), 1, "no stream");
    // A cluster that has only been tried out takes a backup, once its nodes have stopped.
    let trial = cluster.server(OPTIONS);
    assert_fails(&mut transfer("restore", &first, &cluster), 1, "a node is serving");
    drop(trial);
    Running::start(&mut transfer("restore", &first, &cluster)).text();
    let node = cluster.server(OPTIONS);
    assert_whole(&node);
    node.bearing(ADMIN).expect(201, "PUT /v1/scenes/added", json!({ "budget": 7 }));

    Running::start(&mut transfer("backup", &last, &cluster)).text();
    assert_fails(&mut transfer("backup", &last, &cluster), 1, "already holds");
    drop(node);
    assert_fails(&mut transfer("restore", &first, &cluster), 1, "already holds data");
    let copy = Home::new();
    Running::start(sparkcast(&["restore", "--data"]).arg(copy.path("data")).arg(last.path("data")))
        .text();
    let server = copy.server(OPTIONS);
    assert_whole(&server);
    assert_eq!(server.bearing(ADMIN).get("/v1/scenes/added")["budget"], 7);
}

/// The fixture is JetStream's own files: `format-2` and an emitter restored, and then an effect and an emitter in the log.
/// A cluster keeps NATS's time, which `faketime` cannot move, so only what has no end is looked for.
fn node_on(fixture: &str) -> Server {
    let (fixture, folder) = (Path::new(FIXTURES).join(fixture), tempfile::tempdir().unwrap());
    for stream in ["sparkcast_log", "sparkcast_store"] {
        let copy = folder.path().join("0/jetstream/$G/streams").join(stream);
        fs::create_dir_all(copy.join("msgs")).unwrap();
        for file in ["meta.inf", "meta.sum", "msgs/1.blk", "msgs/1.idx"] {
            fs::copy(fixture.join(stream).join(file), copy.join(file)).unwrap();
        }
    }
    Home::on(Nats::start_in(folder, 1, |_| String::new())).server(&["--token", "fixture"])
}

#[test]
fn a_cluster_of_format_2_opens_whole() {
    assert_answers(&node_on("cluster-2"), &expected_of("cluster-2"));
}

#[test]
fn a_cluster_of_format_1_opens_whole() {
    let node = node_on("cluster-1");
    let admin = node.bearing("fixture");
    for (path, expected) in [
        (
            "scenes/checkpointed/emitters/kept",
            json!({ "start_tick": 107911259750_i64, "seed": 5, "position": [4.0, 0.0, 0.0] }),
        ),
        (
            "scenes/logged/emitters/later",
            json!({ "start_tick": 107911260068_i64, "labels": { "k": "v" } }),
        ),
        (
            "scenes/logged/triggers/t",
            json!({ "url": "/v1/hooks/89862d722b82e07da02e94b13fed86a1df6bdb8e" }),
        ),
        ("shows", json!({ "shows": [{ "name": "drips", "cues": 3 }, {}] })),
        ("effects/later", json!({ "layers": [{ "look": { "texture": "spark" } }] })),
    ] {
        let found = admin.get(&format!("/v1/{path}"));
        assert!(contains(&found, &expected), "{path}: {found}");
    }
    assert_eq!(
        admin.raw("GET /v1/textures/spark", "").body_mut().read_to_vec().unwrap().len(),
        3440
    );
}
