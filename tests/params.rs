//! An emitter's parameters, from the request to the particles.

use serde_json::{Value, json};

use crate::support::{
    Backend, Home, Running, Server, assert_fails, eventually, png_file, sparkcast, tally, viewer,
};

pub fn jet() -> Value {
    json!({
        "params": {
            "push": { "default": 0, "min": -10, "max": 10 }, "rate": { "default": 60, "min": 0, "max": 9e6 },
            "life": { "default": 1, "min": 0.1, "max": 9 }, "color": { "default": "red" }, "texture": { "default": "dot" },
        },
        "layers": [{
            "emit": { "rate": { "param": "rate" } }, "life": { "param": "life" },
            "init": [{ "type": "velocity", "speed": 2, "spread": 20 }],
            "update": [{ "type": "gravity", "acceleration": [{ "param": "push" }, 0] }, { "type": "attract", "to": "target", "acceleration": 1 }],
            "look": { "color": { "param": "color" }, "texture": { "param": "texture" } },
        }],
    })
}

#[test]
fn requests_moves_and_cues_add_up_and_a_late_viewer_and_a_restart_agree() {
    let server = Server::start();
    server.expect(201, "PUT /v1/effects/jet", jet());
    server.raw("PUT /v1/textures/rune", png_file(2, 2));
    let cues = json!([
        { "at": 0, "type": "spawn", "id": "e", "effect": "jet", "params": { "rate": 90 } },
        { "at": 0.2, "type": "update", "id": "e", "params": { "color": "blue", "texture": "rune" }, "glide": 0.1 },
    ]);
    server.expect(201, "PUT /v1/shows/jets", json!({ "cues": cues }));
    server.expect(201, "POST runs", json!({ "show": "jets", "id": "r" }));
    let mut socket = server.socket("");
    server.expect(
        200,
        "PATCH emitters/r-e",
        json!({ "params": { "life": 2 }, "visible_within": 40 }),
    );
    for push in 1..=5 {
        socket.expect(200, json!({ "type": "move", "id": "r-e", "params": { "push": push } }));
    }
    let expected = json!({ "push": 5, "rate": 90, "life": 2, "color": "blue", "texture": "rune" });
    eventually("the cue", || (server.get("emitters/r-e")["params"] == expected).then_some(()));
    let tick = server.expect(
        200,
        "PATCH emitters/r-e",
        json!({ "params": { "push": -3 }, "glide": 1 }),
    )["tick"]
        .as_i64()
        .unwrap()
        + 20;
    let before = tally(&server.checksum(tick));
    assert_eq!(tally(&viewer(&server.address, Backend::Lavapipe, tick, &[]).json()), before);

    let server = server.crash(&[]);
    assert_eq!(tally(&server.checksum(tick)), before);
    assert_eq!(server.get("emitters/r-e")["visible_within"], 40.0);
    // It runs just what its effect now compiles to, so it has nothing to take on.
    assert_eq!(server.expect(200, "PUT /v1/effects/jet", jet())["edited_emitters"], 0);
    let mut edited = jet();
    edited["layers"][0]["look"]["size"] = json!(1);
    assert_eq!(server.expect(200, "PUT /v1/effects/jet", edited)["edited_emitters"], 1);
    assert_eq!(server.get("emitters/r-e")["params"]["push"], -3);
}

#[test]
fn a_change_that_cannot_be_made_says_why_and_changes_nothing() {
    let server = Server::with(&["--limit=life_seconds=5"]);
    let before = server.expect(201, "PUT emitters/e", json!({ "effect": jet() }))["params"].take();
    let patch =
        |status, params| server.expect(status, "PATCH emitters/e", json!({ "params": params }));
    assert_eq!(patch(422, json!({ "push": 11 }))["pointer"], "/params/push");
    assert!(
        patch(422, json!({ "colour": "red" }))["detail"].as_str().unwrap().contains("\"color\"?")
    );
    assert_eq!(patch(422, json!([1]))["pointer"], "/params");
    assert_eq!(patch(409, json!({ "push": 1, "life": 6 }))["limit"], "life_seconds");
    assert_eq!(patch(409, json!({ "push": 1, "rate": 9e6 }))["limit"], "budget");
    assert_eq!(server.get("emitters/e")["params"], before);
    assert_eq!(patch(200, json!({ "push": 1 }))["params"]["push"], 1);
    server.expect(201, "PUT emitters/plain", json!({ "effect": "fountain" }));
    server.expect(422, "PATCH emitters/plain", json!({ "params": { "push": 1 } }));
}

#[test]
fn render_gives_the_particles_that_a_server_makes_of_the_same_values() {
    let (server, home) = (Server::start(), Home::new());
    let file = home.path("jet.json");
    std::fs::write(&file, jet().to_string()).unwrap();
    let body = json!({ "effect": jet(), "seed": 0, "params": { "push": 4, "rate": 200 }, "target": [-3, 1, 2] });
    let start = server.expect(201, "POST emitters", body)["start_tick"].as_i64().unwrap();
    let render = |flags: &[&str]| {
        sparkcast(&[&["render", file.to_str().unwrap(), "--time=0.5", "--json"], flags].concat())
    };
    let given = ["--param", "push=4", "--param=rate=200", "--target", "-3,1,2"];
    assert_eq!(
        tally(&Running::start(&mut render(&given)).json()),
        tally(&server.checksum(start + 30))
    );
    assert_fails(&mut render(&["--param=push=40"]), 1, "/params/push: expected -10 to 10");
}
