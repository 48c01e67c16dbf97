//! Stored meshes and fonts, and text.

use std::fs;

pub use epaint_default_fonts::HACK_REGULAR as FONT;
use serde_json::{Value, json};
use sparkcast_effect::Baked;
use sparkcast_protocol::AssetHash;

use crate::support::{
    ADMIN, Backend, Caller, Home, Running, Server, eventually, grey_png, picture, read_png,
    sparkcast, tally,
};

pub const SQUARE: &str = "v 0 0 0\nv 1 0 0\nv 1 1 0\nv 0 1 0\nvt 0 0\nf 1/1 2/1 3/1 4/1\n";

/// It needs the font "mono".
pub fn sign() -> Value {
    let init = json!([{ "type": "text", "text": { "param": "name" }, "font": "mono" }]);
    json!({ "params": { "name": { "default": "Ada" } }, "layers": [{ "emit": { "rate": 60 }, "life": 0.1, "init": init }] })
}

#[track_caller]
fn store(caller: &Caller, status: u16, path: &str, file: impl AsRef<[u8]>) -> Value {
    let mut answer = caller.raw(&format!("PUT /v1/{path}"), file);
    let body = answer.body_mut().read_json().unwrap();
    assert_eq!(answer.status(), status, "{body}");
    body
}

fn file(caller: &Caller, path: &str) -> Vec<u8> {
    caller.raw(&format!("GET {path}"), "").body_mut().read_to_vec().unwrap()
}

#[test]
fn a_mesh_is_kept_as_it_was_sent_and_viewers_get_it_baked() {
    let options = ["--token", ADMIN, "--limit", "mesh_triangles=4", "--limit", "meshes=1"];
    let server = Server::with(&options);
    let admin = server.bearing(ADMIN);
    let stored = store(&admin, 201, "meshes/tile", SQUARE);
    assert_eq!((&stored["triangles"], &stored["media_type"]), (&json!(2), &json!("model/obj")));
    assert_eq!(store(&admin, 413, "meshes/tile", SQUARE.repeat(3))["limit"], "mesh_triangles");
    assert_eq!(store(&admin, 409, "meshes/other", SQUARE)["limit"], "meshes");
    store(&admin, 422, "meshes/tile", grey_png(1, 1, 0));
    store(&admin, 201, "textures/tile", grey_png(1, 1, 0));

    admin.expect(201, "PUT /v1/scenes/s", json!({ "public": true }));
    let hash = stored["hash"].as_str().unwrap();
    let by_hash = format!("/v1/scenes/s/meshes/{hash}");
    assert_eq!(AssetHash::of(&file(&admin, &by_hash)).0, hash);
    server.expect(404, &format!("GET {by_hash}"), Value::Null);
    let layer = json!({ "emit": { "rate": 1 }, "life": 60, "look": { "mesh": "tile" } });
    admin.expect(201, "PUT /v1/effects/tiles", json!({ "layers": [layer] }));
    let emitter = admin.expect(201, "PUT emitters/e", json!({ "effect": "tiles" }));
    // An edit on its first tick would leave it nothing of the old mesh.
    admin.checksum(emitter["start_tick"].as_i64().unwrap());
    admin.expect(409, "DELETE /v1/meshes/tile", Value::Null);
    let halved = SQUARE.replace(" 4/1", "");
    assert_eq!(store(&admin, 200, "meshes/tile", &halved)["edited_emitters"], 1);

    let server = server.crash(&options);
    assert_eq!(file(&admin, "/v1/meshes/tile"), halved.as_bytes());
    assert_eq!(admin.get("/v1/meshes")["meshes"].as_array().unwrap().len(), 1);
    // Its particles still show the one that was replaced.
    assert_eq!(Baked::read(&file(&server, &by_hash)).unwrap().geometry.triangles(), 2);
    assert!(Baked::read(&file(&server, "/meshes/cube")).unwrap().is_closed);
}

#[test]
fn a_mesh_beside_an_effect_is_rendered_pushed_fetched_and_recorded_with_its_picture() {
    let server = Server::start();
    let (home, url) = (server.home.clone(), format!("http://{}", server.address));
    let path = |name: &str| home.path(name).to_str().unwrap().to_owned();
    let look = json!({ "mesh": { "param": "mesh" }, "size": 4 });
    let effect = json!({ "params": { "mesh": { "default": "cube" } }, "layers": [{ "emit": { "burst": 1 }, "life": 500, "look": look }] });
    fs::write(path("block.json"), effect.to_string()).unwrap();
    fs::write(path("tile.obj"), format!("mtllib tile.mtl\nusemtl grey\n{SQUARE}")).unwrap();
    fs::write(path("tile.mtl"), "newmtl grey\nmap_Kd grey.png").unwrap();
    fs::write(path("grey.png"), grey_png(2, 2, 90)).unwrap();
    let render = |file: &str, more: &[&str]| {
        let mut command =
            sparkcast(&["render", &path(file), "--size", "100x100", "--out", &path("out.png")]);
        Running::start(Backend::Lavapipe.select(command.args(more))).text();
        read_png(&home.path("out.png")).2[5050]
    };
    assert_eq!(render("block.json", &["--param", "mesh=tile.obj"]), [90, 90, 90, 255]);

    for file in ["tile.obj", "block.json"] {
        Running::start(&mut sparkcast(&["push", &path(file), "--server", &url])).text();
    }
    let spawned = server.expect(
        201,
        "PUT emitters/e",
        json!({ "effect": "block", "params": { "mesh": "tile" } }),
    );
    assert_eq!(
        picture(
            &server,
            Backend::Lavapipe,
            spawned["tick"].as_i64().unwrap().max(server.now()) + 30
        )[5050],
        [90, 90, 90, 255]
    );
    Running::start(&mut sparkcast(&[
        "record",
        &format!("{url}/view/s"),
        &path("a.spark"),
        "--duration",
        "0.1",
    ]))
    .text();
    drop(server);
    assert_eq!(render("a.spark", &[]), [90, 90, 90, 255]);
}

#[test]
fn a_text_in_a_stored_font_changes_without_the_font_entering_the_log() {
    let server = Server::start();
    assert!(
        store(&server, 422, "fonts/mono", &FONT[..9000])["detail"]
            .as_str()
            .unwrap()
            .contains("cut off")
    );
    server.expect(422, "PUT /v1/effects/sign", sign());
    assert_eq!(store(&server, 201, "fonts/mono", FONT)["media_type"], "font/ttf");
    server.expect(201, "PUT /v1/effects/sign", sign());
    server.expect(409, "DELETE /v1/fonts/mono", Value::Null);
    server.expect(201, "PUT emitters/e", json!({ "effect": "sign" }));
    let changed = server.expect(200, "PATCH emitters/e", json!({ "params": { "name": "Zoë星" } }));
    assert!(changed["warnings"][0].as_str().unwrap().contains("U+661F"), "{changed}");
    // It runs what it would if it were made now.
    assert_eq!(store(&server, 200, "fonts/mono", FONT)["edited_emitters"], 0);

    let cues = json!([
        { "at": 0, "type": "spawn", "id": "e", "effect": "sign" },
        { "at": 0.1, "type": "update", "id": "e", "params": { "name": "Bo" } },
    ]);
    server.expect(201, "PUT /v1/shows/signs", json!({ "cues": cues }));
    server.expect(201, "POST /v1/scenes/t/runs", json!({ "show": "signs", "id": "r" }));
    eventually("the cue has changed the text", || {
        (server.emitters("t").first()?["params"]["name"] == "Bo").then_some(())
    });

    let tick = server.now() + 10;
    let before = tally(&server.checksum(tick));
    let server = server.crash(&[]);
    assert_eq!(
        (tally(&server.checksum(tick)), file(&server, "/v1/fonts/mono")),
        (before, FONT.to_vec())
    );
    let other = epaint_default_fonts::UBUNTU_LIGHT;
    assert_eq!(store(&server, 200, "fonts/mono", other)["edited_emitters"], 2);
    let sql = "SELECT max(length(state)) FROM checkpoints";
    assert!(
        server.stop().database().query_row(sql, [], |row| row.get::<_, u32>(0)).unwrap()
            < FONT.len() as u32 / 2
    );
}

/// `SPARKCAST_NAMES=10000` takes some minutes in a debug build.
#[test]
fn names_leave_nothing_behind() {
    let count = std::env::var("SPARKCAST_NAMES").map_or(100, |it| it.parse().unwrap());
    let server = Home::new().server(&[]);
    store(&server, 201, "fonts/mono", FONT);
    server.expect(201, "PUT /v1/effects/sign", sign());
    server.expect(201, "PUT /v1/scenes/s", json!({}));
    for number in 0..count {
        let (params, schedule) =
            (json!({ "name": format!("P{number}") }), json!({ "lifetime": 0.1 }));
        server.expect(
            201,
            "POST emitters",
            json!({ "effect": "sign", "params": params, "schedule": schedule }),
        );
    }
    eventually("viewers are sent none of them", || {
        std::thread::sleep(std::time::Duration::from_secs(1));
        (server.socket("").wait_for("snapshot").to_string().len() < 2000).then_some(())
    });
    let sql = "SELECT (SELECT count(*) FROM programs) + (SELECT count(*) FROM entries), (SELECT sum(length(state)) FROM checkpoints)";
    let found = server
        .stop()
        .database()
        .query_row(sql, [], |row| Ok([row.get::<_, u32>(0)?, row.get(1)?]))
        .unwrap();
    assert!(found[0] == 0 && found[1] < 4000, "{found:?}");
}
