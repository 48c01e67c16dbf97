//! What is done on one node holds on the others.

use std::thread;

use serde_json::{Value, json};

use super::{nodes, tick_of};
use crate::assets::{FONT, sign};
use crate::support::{
    ADMIN, Caller, eventually, grey_png, rendered, tally, wall_tick, with_clock_moved,
};

#[test]
fn a_client_reads_its_own_writes_on_any_node_and_a_node_follows_only_what_is_used_on_it() {
    let [a, b, idle] = nodes(&[]);
    for round in 0..20 {
        let [writer, reader] = if round % 2 == 0 { [&a, &b] } else { [&b, &a] };
        let (scene, effect) = (format!("/v1/scenes/s{}", round % 3), format!("e{round}"));
        writer.expect(
            201,
            &format!("PUT /v1/effects/{effect}"),
            json!({ "layers": [{ "emit": {}, "life": 1 }] }),
        );
        reader.expect(201, &format!("PUT {scene}/emitters/{round}"), json!({ "effect": effect }));
        assert_eq!(writer.get(&format!("{scene}/emitters/{round}"))["effect"], effect);
        writer.expect(409, &format!("DELETE /v1/effects/{effect}"), Value::Null);
    }
    assert_eq!(idle.get("/v1/scenes")["scenes"].as_array().unwrap().len(), 3);
    idle.expect(201, "PUT /v1/effects/unused", json!({ "layers": [{ "life": 1 }] }));
    idle.expect(409, "DELETE /v1/effects/e0", Value::Null);
    assert_eq!(idle.metric("scenes"), 0.0);
    assert_eq!(idle.emitters("s1").len(), 7);
    assert_eq!(idle.metric("scenes"), 1.0);
    eventually("it lets go of them", || (idle.metric("scenes") == 0.0).then_some(()));
}

#[test]
fn tokens_quotas_keys_and_cooldowns_hold_across_nodes() {
    let servers: [_; 2] = nodes(&["--token", ADMIN, "--limit", "player_emitters=3"]);
    let [a, b] = servers.each_ref().map(|it| it.bearing(ADMIN));
    let race = |call: &(dyn Fn(&Caller) -> Value + Sync)| -> Vec<Value> {
        thread::scope(|scope| {
            let calls =
                [0, 1, 0, 1, 0, 1].map(|it| &*servers[it]).map(|it| scope.spawn(|| call(it)));
            calls.into_iter().map(|it| it.join().unwrap()).collect()
        })
    };
    let once = |request: &str, body: Value| {
        let answers = race(&|node| {
            node.bearing(ADMIN).header("idempotency-key", "k").expect(201, request, body.clone())
        });
        assert!(answers.iter().all(|it| *it == answers[0]), "{answers:?}");
        answers[0].clone()
    };
    once("POST emitters", json!({ "effect": "beacon" }));
    let minted =
        once("POST /v1/tokens", json!({ "scenes": ["s"], "role": "play", "subject": "p" }));
    let token = minted["token"].as_str().unwrap();
    let accepted = |answers: Vec<Value>| answers.iter().filter(|it| **it == true).count();
    let post = |node: &Caller, path: &str| {
        json!(node.raw(&format!("POST {path}"), r#"{"effect": "beacon"}"#).status().is_success())
    };
    assert_eq!(accepted(race(&|node| post(&node.bearing(token), "emitters"))), 3);
    let trigger = json!({ "command": { "type": "spawn", "effect": "beacon" }, "cooldown": 1000 });
    let hook = a.expect(201, "PUT triggers/t", trigger)["url"].take();
    assert_eq!(accepted(race(&|node| post(node, hook.as_str().unwrap()))), 1);
    assert_eq!(b.ids("s").len(), 5);

    a.expect(200, "PATCH /v1/scenes/s", json!({ "public": true }));
    let [mut player, mut stranger] =
        [servers[1].socket(&format!("?token={token}")), servers[1].socket("")];
    a.expect(204, &format!("DELETE /v1/tokens/{}", minted["id"].as_str().unwrap()), Value::Null);
    servers[1].bearing(token).expect(401, "GET emitters", Value::Null);
    assert!(player.farewell().1.contains("revoked"));
    a.expect(200, "PATCH /v1/scenes/s", json!({ "public": false }));
    assert!(stranger.farewell().1.contains("needs a token"));
}

#[test]
fn an_edit_reaches_emitters_that_were_made_on_other_nodes_and_one_of_two_racing_edits_wins() {
    let [a, b] = nodes(&[]);
    let effect = |rate: u32| json!({ "layers": [{ "emit": { "rate": rate }, "life": 1 }] });
    let stored = a.raw("PUT /v1/effects/e", effect(1).to_string());
    b.socket("").expect(201, json!({ "type": "spawn", "effect": "e" }));
    let tag = stored.headers()["etag"].to_str().unwrap();
    let mut answers = thread::scope(|scope| {
        let edit = |(node, rate): (&Caller, u32)| {
            let (node, body) = (node.header("if-match", tag), effect(rate).to_string());
            scope.spawn(move || node.raw("PUT /v1/effects/e", body))
        };
        [(&*a, 2), (&*b, 3)].map(edit).map(|it| it.join().unwrap())
    });
    answers.sort_by_key(|it| it.status());
    assert_eq!(answers.each_ref().map(|it| it.status().as_u16()), [200, 412]);
    assert_eq!(answers[0].body_mut().read_json::<Value>().unwrap()["edited_emitters"], 1);

    for (writer, reader, picture) in [(&a, &b, grey_png(2, 2, 1)), (&b, &a, grey_png(2, 2, 2))] {
        assert!(writer.raw("PUT /v1/textures/t", &picture).status().is_success());
        assert_eq!(reader.raw("GET /v1/textures/t", "").body_mut().read_to_vec().unwrap(), picture);
    }
}

#[test]
fn what_a_scene_preloads_follows_an_edit_on_another_node() {
    let [a, b] = nodes(&[]);
    let effect = |life: u32| json!({ "layers": [{ "emit": { "rate": 1 }, "life": life }] });
    a.expect(201, "PUT /v1/effects/e", effect(1));
    a.expect(201, "PUT /v1/scenes/s", json!({ "preload": ["e"] }));
    b.expect(200, "PUT /v1/effects/e", effect(2));
    let program = a.socket("").receive()["timeline"]["preload"]["e"].take();
    assert_eq!(program["layers"][0]["life"], json!([120, 120]));
    assert_eq!(program, b.get("/v1/effects/e/program"));
    b.expect(409, "DELETE /v1/effects/e", Value::Null);
}

#[test]
fn event_streams_and_the_list_of_viewers_tell_of_what_happens_on_other_nodes() {
    let [a, b] = nodes(&[]);
    a.expect(201, "PUT /v1/scenes/s-old/emitters/old", json!({ "effect": "beacon" }));
    a.get(&format!("/v1/scenes/s-old/checksum?tick={}", wall_tick() + 30));
    let mut events = b.events("/v1/events?scene=s*&type=created,removed,joined");
    let mut assert_told = |kind: &str, scene: &str| {
        let event = events.receive();
        assert!(event["type"] == kind && event["scene"] == scene, "{event}");
    };
    a.expect(201, "PUT /v1/scenes/other/emitters/e", json!({ "effect": "beacon" }));
    a.expect(200, "DELETE /v1/scenes/s-old/emitters/old", Value::Null);
    assert_told("removed", "s-old");
    a.expect(
        201,
        "PUT emitters/new",
        json!({ "effect": "beacon", "schedule": { "lifetime": 0.5 } }),
    );
    assert_told("created", "s");
    assert_told("removed", "s");
    let _sockets = [(&a, "left"), (&b, "right")].map(|(node, name)| {
        let socket = node.socket(&format!("?name={name}"));
        assert_told("joined", "s");
        socket
    });
    for node in [&a, &b] {
        eventually("it counts both", || (node.scene()["viewers"] == 2).then_some(()));
        let viewers = node.get("viewers")["viewers"].take();
        assert_eq!([&viewers[0]["name"], &viewers[1]["name"]], ["left", "right"]);
    }
}

#[test]
fn a_tied_emitter_ends_when_its_node_dies() {
    let [a, b] = nodes(&[]);
    let mut sockets = [a.socket(""), b.socket("")];
    for (socket, id) in sockets.iter_mut().zip(["orphan", "kept"]) {
        socket.expect(201, json!({ "type": "spawn", "id": id, "effect": "wand", "tied": true }));
    }
    let mut events = b.events("events?type=removed");
    drop(a);
    assert_eq!(events.receive()["emitter"], "orphan");
    assert_eq!(b.ids("s"), ["kept".to_owned()].into());
}

#[test]
fn nodes_whose_clocks_are_hours_off_share_one_time() {
    let [right] = nodes(&["--token", ADMIN]);
    let admin = right.bearing(ADMIN);
    for hours in [-5, 5] {
        let mut serve = right.home.serve(&["--token", ADMIN]);
        let server = right.home.start(with_clock_moved(&mut serve, hours * 3600));
        let (wrong, before) = (server.bearing(ADMIN), wall_tick());
        let made = wrong.expect(201, "PUT emitters/f", json!({ "effect": "swarm", "seed": 1 }));
        let mut socket = server.socket(&format!("?token={ADMIN}"));
        let told = socket.wait_for("snapshot")["time"].as_i64().unwrap() * 6 / 100_000;
        for tick in [tick_of(&made), wrong.now(), told] {
            assert!((before - 60..wall_tick() + 60).contains(&tick));
        }
        for node in [&admin, &wrong] {
            assert_eq!(tally(&node.checksum(tick_of(&made) + 30)), rendered("swarm", 1, 30));
        }
        for (minter, checker) in [(&wrong, &right), (&admin, &server)] {
            let asked = json!({ "scenes": ["s"], "role": "view", "expires_in": 3600 });
            let minted = minter.expect(201, "POST /v1/tokens", asked);
            checker.bearing(minted["token"].as_str().unwrap()).scene();
        }
        assert!((wrong.metric("clock_ahead_seconds") / 3600.0 + hours as f64).abs() < 0.01);
        admin.expect(200, "DELETE emitters/f?particles=clear", Value::Null);
    }
}

#[test]
fn commands_for_scenes_that_do_not_exist_take_no_room_from_those_that_do() {
    let [a] = nodes(&["--limit", "scenes=2"]);
    let moves = (0..5).map(
        |it| json!({ "scene": format!("absent-{it}"), "type": "burst", "id": "e", "count": 1 }),
    );
    let answer = a.expect(200, "POST /v1/commands", json!({ "commands": Vec::from_iter(moves) }));
    assert_eq!(answer["answers"][4]["status"], 404);
    a.expect(201, "PUT /v1/scenes/one", json!({}));
    let b = a.home.server(&["--limit", "scenes=2"]);
    b.expect(201, "PUT /v1/scenes/two", json!({}));
    b.expect(409, "PUT /v1/scenes/three", json!({}));
}

#[test]
fn parameters_that_change_on_either_node_give_both_the_same_particles() {
    let nodes: [_; 2] = nodes(&[]);
    let spawn = json!({ "effect": crate::params::jet(), "seed": 0 });
    let mut tick = tick_of(&nodes[0].expect(201, "PUT emitters/e", spawn));
    for (node, params) in [(1, json!({ "push": 5 })), (0, json!({ "rate": 200, "color": "blue" }))]
    {
        let change = json!({ "params": params, "glide": 0.2 });
        tick = tick_of(&nodes[node].expect(200, "PATCH emitters/e", change)) + 20;
    }
    let [first, second] = nodes.each_ref().map(|it| tally(&it.checksum(tick)));
    assert_eq!(first, second);
    assert!(first.0 > 60, "at the old rate there would be 60 at most: {first:?}");
    assert_eq!(nodes[0].get("emitters/e")["params"]["push"], 5);
}

#[test]
fn a_font_that_one_node_stored_sets_text_on_another() {
    let [a, b] = nodes(&[]);
    assert_eq!(a.raw("PUT /v1/fonts/mono", FONT).status(), 201);
    b.expect(201, "PUT /v1/effects/sign", sign());
    a.expect(201, "PUT emitters/e", json!({ "effect": "sign" }));
    let tick =
        tick_of(&b.expect(200, "PATCH emitters/e", json!({ "params": { "name": "Zoë" } }))) + 20;
    assert_eq!(tally(&a.checksum(tick)), tally(&b.checksum(tick)));
    assert_eq!(a.get("emitters/e")["params"]["name"], "Zoë");
}

#[test]
fn a_show_that_repeats_is_played_once_by_all_nodes() {
    let [a, b] = nodes(&[]);
    let cue = json!({ "at": 0, "type": "spawn", "effect": "dot", "seed": 1 });
    a.expect(
        201,
        "PUT /v1/effects/dot",
        json!({ "layers": [{ "emit": { "burst": 1 }, "life": 600 }] }),
    );
    a.expect(201, "PUT /v1/shows/dots", json!({ "cues": [cue] }));
    let start = a.expect(201, "POST runs", json!({ "show": "dots", "repeat": "* * * * * *" }))["start_tick"].as_i64().unwrap();
    let tick = start + 150;
    let [on_a, on_b] = thread::scope(|scope| {
        [&*a, &*b]
            .map(|it| scope.spawn(move || tally(&it.checksum(tick))))
            .map(|it| it.join().unwrap())
    });
    assert_eq!((on_a.0, &on_a), (3, &on_b));
}
