//! A scene's `preload`, and a client's own.

use serde_json::{Value, json};
use sparkcast_viewer::{ClientEvent, Follower, Gpu, Local, Viewer};

use crate::support::{ADMIN, Caller, Server, eventually, grey_png};

const NONE: Value = Value::Null;

fn store(admin: &Caller, name: &str, grey: u8) -> Value {
    let mut texture = admin.raw(&format!("PUT /v1/textures/{name}"), grey_png(2, 2, grey));
    let effect =
        json!({ "layers": [{ "emit": { "rate": 1 }, "life": 1, "look": { "texture": name } }] });
    assert!(
        admin.raw(&format!("PUT /v1/effects/{name}"), effect.to_string()).status().is_success()
    );
    texture.body_mut().read_json::<Value>().unwrap()["hash"].take()
}

#[test]
fn a_scenes_preload_is_checked_sent_edited_and_kept() {
    let server = Server::start();
    let hash = store(&server, "rune", 1);
    let refusal = server.expect(422, "PUT /v1/scenes/s", json!({ "preload": ["hit", "rume"] }));
    assert_eq!(refusal["pointer"], "/preload/1");
    server.expect(404, "GET /v1/scenes/s", NONE);
    let scene = server.expect(201, "PUT /v1/scenes/s", json!({ "preload": ["rune", "hit"] }));
    assert_eq!(scene["preload"], json!(["hit", "rune"]));
    let texture = |program: &Value| program["layers"][0]["look"]["texture"]["stored"].clone();
    let mut socket = server.socket("");
    assert_eq!(texture(&socket.receive()["timeline"]["preload"]["rune"]), hash);

    // A viewer that knows nothing of preloading is still sent each program that is run.
    server.expect(201, "POST emitters", json!({ "effect": "hit" }));
    assert_eq!(socket.wait_for("frame")["events"][0]["type"], "program");
    let hash = store(&server, "rune", 2);
    let events = std::iter::repeat_with(|| socket.wait_for("frame")["events"].take());
    let edit =
        events.flat_map(|it| it.as_array().unwrap().clone()).find(|it| it["type"] == "preloaded");
    assert_eq!(texture(&edit.unwrap()["program"]), hash);

    let server = server.crash(&["--limit", "snapshot_bytes=2000"]);
    assert_eq!(texture(&server.socket("").receive()["timeline"]["preload"]["rune"]), hash);
    server.expect(409, "DELETE /v1/effects/rune", NONE);
    let more = json!({ "bloom": 1, "preload": ["rune", "hit", "fireworks"] });
    let refusal = server.expect(409, "PATCH /v1/scenes/s", more);
    assert!(refusal["limit"] == "snapshot_bytes" && refusal["pointer"] == "/preload", "{refusal}");
    let scene = server.expect(200, "PATCH /v1/scenes/s", json!({ "audit": 0 }));
    assert!(scene["bloom"] == 0.0 && scene["preload"] == json!(["hit", "rune"]), "{scene}");
    assert_eq!(server.expect(200, "PUT /v1/scenes/s", json!({}))["preload"], json!([]));
    server.expect(204, "DELETE /v1/effects/rune", NONE);
}

#[test]
fn only_what_a_token_may_start_can_be_preloaded() {
    let server = Server::with(&["--token", ADMIN]);
    let admin = server.bearing(ADMIN);
    let [shown, hidden] =
        [("rune", 1), ("secret", 2)].map(|(name, grey)| store(&admin, name, grey));
    admin.expect(201, "PUT /v1/scenes/s", json!({ "public": true, "preload": ["rune"] }));
    let fetch = |hash: &Value| {
        server.raw(&format!("GET textures/{}", hash.as_str().unwrap()), "").status().as_u16()
    };
    assert_eq!([fetch(&shown), fetch(&hidden)], [200, 404]);
    server.expect(401, "GET /v1/effects/rune/program", NONE);
    let grant = json!({ "scenes": ["s"], "role": "play", "effects": ["hit"] });
    let token = admin.expect(201, "POST /v1/tokens", grant)["token"].take();
    let player = server.bearing(token.as_str().unwrap());
    for (status, name) in [(200, "hit"), (403, "secret"), (403, "absent")] {
        player.expect(status, &format!("GET /v1/effects/{name}/program"), NONE);
    }
}

/// Gives how many effects became ready, and those that were refused.
fn preload(mut follower: Follower, names: &[&str]) -> (usize, Vec<String>) {
    let (mut viewer, mut refused) = (Viewer::new(&Gpu::headless().unwrap()), Vec::new());
    follower.client.preload(names.iter().copied());
    assert!(!follower.preloaded(&viewer).is_done());
    let progress = eventually("all is ready", || {
        let moment = follower.update(&mut viewer, |event| {
            if let ClientEvent::NotPreloaded { effect, .. } = event {
                refused.push(effect);
            }
        });
        viewer.advance(moment?).unwrap();
        Some(follower.preloaded(&viewer)).filter(|it| it.is_done())
    });
    assert!(!follower.is_fetching());
    (progress.ready, refused)
}

#[test]
fn a_viewer_gets_ready_for_its_scenes_effects_and_its_clients() {
    let server = Server::start();
    store(&server, "rune", 1);
    store(&server, "own", 2);
    server.expect(201, "PUT /v1/scenes/s", json!({ "preload": ["rune"] }));
    let url = format!("http://{}/view/s", server.address).parse().unwrap();
    let remote = preload(Follower::connect(&url), &["own", "rune", "absent", "a b"]);
    assert_eq!(remote, (2, vec!["absent".into(), "a b".into()]));
    let local = preload(Follower::local(Local::default()).unwrap(), &["hit", "own"]);
    assert_eq!(local, (1, vec!["own".into()]));
}
