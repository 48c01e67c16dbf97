//! Many commands in one request, and many scenes in one event stream.

use serde_json::{Value, json};

use crate::support::{ADMIN, Caller, Server};

fn spawn(scene: &str, id: &str) -> Value {
    json!({ "scene": scene, "type": "spawn", "id": id, "effect": "embers" })
}

fn send(caller: &Caller, body: Value) -> Vec<Value> {
    caller.expect(200, "POST /v1/commands", body)["answers"].as_array().unwrap().clone()
}

fn statuses(answers: &[Value]) -> Vec<u64> {
    answers.iter().map(|it| it["status"].as_u64().unwrap()).collect()
}

#[test]
fn each_command_is_answered_and_those_for_one_scene_share_a_tick() {
    let server = Server::with(&["--token", ADMIN, "--limit", "bulk_commands=9"]);
    let asked = json!({ "scenes": ["m*"], "role": "admin" });
    let token = server.bearing(ADMIN).expect(201, "POST /v1/tokens", asked)["token"].take();
    let game = server.bearing(token.as_str().unwrap());
    let commands = json!([
        spawn("m1", "a"),
        spawn("other", "a"),
        { "scene": "m1", "type": "burst", "id": "a", "count": 1, "layer": "nothing" },
        { "scene": "m2", "type": "pause", "id": "a" },
        { "type": "pause", "id": "a" },
        { "scene": "m1", "type": "spawn", "effect": "embrs" },
        { "scene": "m1", "type": "move", "id": "a", "position": [3, 0] },
        spawn("m3", "a"),
        { "scene": "m3", "type": "stop", "labels": {} },
    ]);
    let answers = send(&game, json!({ "commands": commands }));
    assert_eq!(statuses(&answers), [201, 403, 422, 404, 422, 422, 200, 201, 200]);
    let pointers = [1, 2, 3, 4, 5].map(|it| answers[it]["problem"]["pointer"].as_str().unwrap());
    assert_eq!(
        pointers,
        [
            "/commands/1",
            "/commands/2/layer",
            "/commands/3",
            "/commands/4/scene",
            "/commands/5/effect"
        ]
    );
    assert!(answers[0]["tick"] == answers[6]["tick"] && answers[8]["count"] == 1);
    assert_eq!(game.get("/v1/scenes/m1/emitters/a")["position"][0], 3.0);
    let many = json!({ "commands": vec![spawn("m1", "a"); 10] });
    assert_eq!(game.expect(413, "POST /v1/commands", many)["limit"], "bulk_commands");
}

#[test]
fn on_request_a_scenes_commands_apply_together_or_not_at_all_also_after_a_crash() {
    let options = ["--limit", "emitters=2"];
    let server = Server::with(&options);
    server.expect(201, "PUT emitters/kept", json!({ "effect": "embers" }));
    let commands = json!([
        { "scene": "s", "type": "stop", "id": "kept" },
        spawn("s", "a"), spawn("t", "a"), spawn("s", "b"), spawn("s", "c"),
        { "scene": "t", "type": "pause", "id": "a" },
        spawn("u", "a"), { "scene": "u", "type": "burst", "id": "a" },
    ]);
    let answers = send(&server, json!({ "atomic": true, "commands": commands }));
    assert_eq!(statuses(&answers), [424, 424, 201, 424, 409, 200, 424, 422]);
    assert!(answers[0]["problem"]["detail"].as_str().unwrap().contains("/commands/4"));
    server.expect(
        422,
        "POST /v1/commands",
        json!({ "atomic": true, "commands": [spawn("u", "a"), {}] }),
    );

    let server = server.crash(&options);
    assert_eq!(
        (server.get("emitters/kept")["id"].take(), server.scene()["emitters"].take()),
        (json!("kept"), json!(1))
    );
    assert_eq!(server.get("/v1/scenes/t/emitters/a")["state"], "paused");
    server.expect(404, "GET /v1/scenes/u", Value::Null);
}

#[test]
fn a_refused_move_takes_no_other_with_it() {
    let server = Server::with(&["--limit", "particles=15000"]);
    server.expect(201, "PUT emitters/e", json!({ "effect": "swarm" }));
    let moves = [("position", json!([5, 5])), ("intensity", json!(0.5)), ("intensity", json!(10))];
    let commands =
        moves.map(|(key, value)| json!({ "scene": "s", "type": "move", "id": "e", key: value }));
    assert_eq!(statuses(&send(&server, json!({ "commands": commands }))), [200, 200, 409]);
}

#[test]
fn a_retry_repeats_no_command_and_every_command_counts_toward_the_rate() {
    let server = Server::with(&["--limit", "commands_per_second=50"]);
    let one_shot = json!({ "scene": "s", "type": "spawn", "effect": "embers" });
    for atomic in [false, true] {
        let caller = server.header("idempotency-key", &atomic.to_string());
        let [first, again] = [(); 2]
            .map(|()| send(&caller, json!({ "atomic": atomic, "commands": [one_shot, one_shot] })));
        assert!(first == again && first[0]["id"] != first[1]["id"], "{first:?} {again:?}");
    }
    let other = json!({ "commands": vec![&one_shot; 3] });
    assert_eq!(statuses(&send(&server.header("idempotency-key", "false"), other)), [422; 3]);
    assert_eq!(server.scene()["emitters"], 4);
    server.expect(429, "POST /v1/commands", json!({ "commands": vec![one_shot; 60] }));
}

#[test]
fn a_stream_of_many_scenes_goes_on_after_a_break_or_says_that_it_cannot() {
    let options = ["--token", ADMIN, "--limit", "event_backlog=40"];
    let server = Server::with(&options);
    let (admin, path) =
        (server.bearing(ADMIN), "/v1/events?scene=m*,lobby&type=created&type=paused");
    let make = |admin: &Caller, names: &[(&str, &str)]| {
        let commands: Vec<_> = names.iter().map(|(scene, id)| spawn(scene, id)).collect();
        send(admin, json!({ "commands": commands }));
    };
    let told = |event: Value| {
        ["type", "scene", "emitter"]
            .map(|key| event[key].as_str().unwrap_or("-").to_owned())
            .join(" ")
    };
    let mut events = admin.events(path);
    let resume = |admin: &Caller, id: &str| admin.header("last-event-id", id).events(path);
    make(&admin, &[("other", "a"), ("m1", "a")]);
    assert_eq!(told(events.receive()), "created m1 a");
    let id = events.id.clone();
    drop(events);

    let mut witness = admin.events("/v1/events?scene=lobby&type=created");
    make(&admin, &[("lobby", "b"), ("lobby", "c")]);
    assert_eq!(
        [witness.receive(), witness.receive()].map(told),
        ["created lobby b", "created lobby c"]
    );
    let mut events = resume(&admin, &id);
    assert_eq!(
        [events.receive(), events.receive()].map(told),
        ["created lobby b", "created lobby c"]
    );

    let ids: Vec<_> = (0..41).map(|it| it.to_string()).collect();
    make(&admin, &Vec::from_iter(ids.iter().map(|id| ("lobby", id.as_str()))));
    assert_eq!(witness.receive()["type"], "missed");
    assert_eq!(resume(&admin, &events.id).receive()["type"], "missed");
    let server = server.crash(&options);
    assert_eq!(resume(&server.bearing(ADMIN), &witness.id).receive()["type"], "missed");
}

#[test]
fn a_stream_has_only_the_scenes_that_its_token_covers() {
    let server = Server::with(&["--token", ADMIN]);
    let admin = server.bearing(ADMIN);
    let viewer = server.bearing(&admin.token("view", "v"));
    for (status, query) in [
        (403, "scene=t"),
        (403, "scene=s*"),
        (403, "scene=*"),
        (400, "scene=a.b"),
        (400, "type=dead"),
    ] {
        viewer.expect(status, &format!("GET /v1/events?{query}"), Value::Null);
    }
    let mut events = viewer.events("/v1/events");
    let first = send(&admin, json!({ "commands": [spawn("s2", "a")] }));
    admin.get(&format!("/v1/scenes/s2/checksum?tick={}", first[0]["tick"].as_i64().unwrap() + 6));
    send(&admin, json!({ "commands": [spawn("s", "a")] }));
    assert_eq!(events.receive()["scene"], "s");
}

#[test]
fn two_thousand_emitters_can_move_and_turn() {
    let server = Server::start();
    let effect = json!({ "layers": [{ "emit": { "rate": 10 }, "life": 3 }] });
    server.expect(201, "PUT /v1/effects/small", effect);
    let moved = json!({ "scene": "s", "type": "move", "position": [1, 2], "rotation": 30 });
    for command in [json!({ "scene": "s", "type": "spawn", "effect": "small" }), moved] {
        for ids in [0..1000, 1000..2000] {
            let mut commands = vec![command.clone(); 1000];
            ids.zip(&mut commands).for_each(|(id, command)| command["id"] = json!(id.to_string()));
            let answers = server.expect(200, "POST /v1/commands", json!({ "commands": commands }))
                ["answers"]
                .take();
            assert!(answers.as_array().unwrap().iter().all(|it| it["problem"].is_null()));
        }
    }
}
