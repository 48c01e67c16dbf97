//! The REST routes.

use serde_json::{Value, json};

use crate::support::{Server, png_file, tally, wall_tick};

const NONE: Value = Value::Null;

fn tick(answer: &Value) -> i64 {
    answer["tick"].as_i64().unwrap()
}

fn each<'a>(list: &'a Value, key: &str) -> Vec<&'a str> {
    list.as_array().unwrap().iter().map(|item| item[key].as_str().unwrap()).collect()
}

#[test]
fn effects_are_stored_beside_the_gallery_and_kept_while_in_use() {
    let (server, mine) =
        (Server::start(), json!({ "layers": [{ "life": 1, "emit": { "rate": 60 } }] }));
    assert_eq!(server.expect(201, "PUT /v1/effects/mine", mine.clone())["peak_particles"], 60);
    server.expect(200, "PUT /v1/effects/mine", mine.clone());
    assert_eq!(server.get("/v1/effects/mine"), mine);
    let mut names: Vec<_> =
        sparkcast_effect::gallery::all().map(|(name, _)| name).chain(["mine"]).collect();
    names.sort_unstable();
    assert_eq!(each(&server.get("/v1/effects")["effects"], "name"), names);

    server.expect(201, "PUT emitters/user", json!({ "effect": "mine" }));
    assert_eq!(server.expect(409, "DELETE /v1/effects/mine", NONE)["type"], "urn:sparkcast:in-use");
    server.expect(200, "DELETE emitters/user", NONE);
    server.expect(204, "DELETE /v1/effects/mine", NONE);
    server.expect(404, "GET /v1/effects/mine", NONE);

    let original = server.get("/v1/effects/swarm");
    server.expect(409, "DELETE /v1/effects/swarm", NONE);
    server.expect(201, "PUT /v1/effects/swarm", mine);
    server.expect(204, "DELETE /v1/effects/swarm", NONE);
    assert_eq!(server.get("/v1/effects/swarm"), original);
}

#[test]
fn put_replaces_a_scenes_settings_and_patch_merges_them() {
    let server = Server::start();
    let settings = |scene: Value| json!([scene["lead"], scene["budget"], scene["background"]]);
    server.expect(404, "PATCH /v1/scenes/s", json!({}));
    let made = server.expect(201, "PUT /v1/scenes/s", json!({ "lead": 0.2, "background": "navy" }));
    assert_eq!(settings(made), json!([0.2, 4_000_000, "#000080ff"]));
    let merged = server.expect(200, "PATCH /v1/scenes/s", json!({ "budget": 9, "lead": null }));
    assert_eq!(settings(merged), json!([0.05, 9, "#000080ff"]));
    assert_eq!(
        settings(server.expect(200, "PUT /v1/scenes/s", NONE)),
        json!([0.05, 4_000_000, "#000000ff"])
    );

    assert!((server.now() - wall_tick()).abs() < 600);
    assert_eq!(each(&server.get("/v1/scenes")["scenes"], "name"), ["s"]);
    server.expect(200, "DELETE /v1/scenes/s", NONE);
    assert_eq!(server.get("/v1/scenes"), json!({ "scenes": [], "next": null }));
}

#[test]
fn an_emitter_is_created_moved_burst_paused_resumed_and_deleted() {
    let server = Server::start();
    let manual = json!({ "layers": [{ "name": "a", "life": 60, "emit": {} }, { "name": "b", "life": 60, "emit": {} }] });
    let body = json!({ "effect": manual, "seed": 5, "position": [1, 2], "labels": { "a": "1", "b": "<é>\n" } });
    let mut created = server.raw("POST emitters", body.to_string());
    let route = created.headers()["location"].to_str().unwrap().to_owned();
    let emitter: Value = created.body_mut().read_json().unwrap();
    assert!(created.status() == 201 && route.ends_with(emitter["id"].as_str().unwrap()));
    assert_eq!([&emitter["seed"], &emitter["labels"]], [&body["seed"], &body["labels"]]);

    let patch = json!({ "position": [-3.5, 0, 8], "labels": { "b": null, "c": "3" } });
    server.expect(200, &format!("PATCH {route}"), patch);
    let moved = server.get(&route);
    assert_eq!(
        json!([moved["position"], moved["labels"]]),
        json!([[-3.5, 0.0, 8.0], { "a": "1", "c": "3" }])
    );

    let act = |verb: &str, body| server.expect(200, &format!("POST {route}/{verb}"), body);
    let alive = |tick| tally(&server.checksum(tick)).0;
    let both = tick(&act("burst", json!({ "count": 10 })));
    assert_eq!([alive(both - 1), alive(both)], [0, 20]);
    assert_eq!(act("pause", NONE)["state"], "paused");
    assert_eq!(
        alive(tick(&act("burst", json!({ "count": 5, "layer": "b", "position": [9, 9] })))),
        25
    );
    assert_eq!(act("resume", NONE)["state"], "awake");
    assert_eq!(alive(tick(&server.expect(200, &format!("DELETE {route}"), NONE))), 25);
    server.expect(404, &format!("GET {route}"), NONE);
}

#[test]
fn put_again_restarts_nothing_and_an_expired_emitter_can_only_be_steered() {
    let server = Server::start();
    let lone_burst = json!({ "layers": [{ "life": 60, "emit": { "burst": 4 } }] });
    let first = server.expect(201, "PUT emitters/mine", json!({ "effect": lone_burst }));
    server.checksum(tick(&first) + 2);
    let again = server.expect(200, "PUT emitters/mine", json!({ "effect": lone_burst }));
    assert_eq!([&again["seed"], &again["start_tick"]], [&first["seed"], &first["start_tick"]]);
    assert_eq!(
        server.expect(200, "PATCH emitters/mine", json!({ "position": [1, 1] }))["state"],
        "expired"
    );
    let refusal = server.expect(409, "POST emitters/mine/burst", json!({ "count": 1 }));
    assert_eq!(refusal["type"], "urn:sparkcast:expired");
    let cleared = tick(&server.expect(200, "DELETE emitters/mine?particles=clear", NONE));
    assert_eq!([cleared - 1, cleared].map(|tick| tally(&server.checksum(tick)).0), [4, 0]);
}

#[test]
fn an_emitter_can_start_later() {
    let server = Server::start();
    let create = |key: &str, when| {
        server.expect(201, "POST emitters", json!({ "effect": "beacon", key: when }))
    };
    let soon = create("start_in", json!(100));
    assert_eq!(
        (&soon["state"], &soon["start_tick"]),
        (&json!("pending"), &json!(tick(&soon) + 6000))
    );
    assert_eq!(
        create("start_at", json!("2100-01-01T01:00:00.5+01:00"))["start_tick"],
        4_102_444_800_i64 * 60 + 30
    );
    let past = create("start_at", json!("1999-01-01T00:00:00Z"));
    assert_eq!(past["start_tick"], past["tick"]);
}

#[test]
fn emitters_are_listed_in_pages_and_filtered_by_label() {
    let server = Server::start();
    for (id, team) in [("a", "red"), ("b", "blue"), ("c", "red"), ("d", "a:b c"), ("e", "red")] {
        server.expect(
            201,
            &format!("PUT emitters/{id}"),
            json!({ "effect": "fountain", "labels": { "team": team } }),
        );
    }
    let page = |query: &str| {
        let page = server.get(&format!("emitters?{query}"));
        (each(&page["emitters"], "id").concat(), page["next"].clone())
    };
    assert_eq!(page("limit=2&label=team:red"), ("ac".into(), json!("c")));
    assert_eq!(page("limit=2&label=team:red&after=c"), ("e".into(), NONE));
    assert_eq!(page("label=team:a:b%20c"), ("d".into(), NONE));
    server.expect(200, "DELETE emitters?label=team:red", NONE);
    assert_eq!(page("limit=2"), ("bd".into(), NONE));
}

#[test]
fn a_texture_comes_back_as_it_was_stored() {
    let (server, file) = (Server::start(), png_file(3, 2));
    let answer: Value = server.raw("PUT /v1/textures/spark", &file).body_mut().read_json().unwrap();
    let stored = Value::from_iter(
        ["name", "hash", "media_type", "width", "height"].map(|key| (key, answer[key].clone())),
    );
    assert_eq!(
        json!([stored["media_type"], stored["width"], stored["height"]]),
        json!(["image/png", 3, 2])
    );
    for broken in [&file[..file.len() - 20], b"<svg/>"] {
        assert_eq!(server.raw("PUT /v1/textures/spark", broken).status(), 422);
    }
    assert_eq!(server.get("/v1/textures"), json!({ "textures": [stored] }));
    let mut read = server.raw("GET /v1/textures/spark", "");
    assert!(
        read.headers()["content-type"] == "image/png"
            && read.body_mut().read_to_vec().unwrap() == file
    );
    server.expect(204, "DELETE /v1/textures/spark", NONE);
    server.expect(404, "GET /v1/textures/spark", NONE);
}

#[test]
fn a_scenes_light_is_merged_turns_with_its_axis_and_outlasts_a_crash() {
    let server = Server::start();
    let usual = json!({ "direction": null, "color": "#ffffff", "ambient": "#646464" });
    assert_eq!(server.expect(201, "PUT /v1/scenes/s", json!({}))["light"], usual);
    let patch = |status, body| server.expect(status, "PATCH /v1/scenes/s", body);
    patch(200, json!({ "light": { "direction": [0.1, -2], "color": "gold" } }));
    patch(200, json!({ "light": { "ambient": "navy" } }));
    assert_eq!(
        patch(422, json!({ "light": { "direction": [0, 0] } }))["pointer"],
        "/light/direction"
    );
    patch(200, json!({ "y_down": true }));
    let server = server.crash(&[]);
    let expected =
        json!({ "direction": [0.1, 2.0, 0.0], "color": "#ffd700", "ambient": "#000080" });
    assert_eq!(server.scene()["light"], expected);
    assert_eq!(server.expect(200, "PATCH /v1/scenes/s", json!({ "light": null }))["light"], usual);
}
