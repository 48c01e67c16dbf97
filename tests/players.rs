//! Players on the websocket: answers, ownership, quotas, ties and leases.

use serde_json::{Value, json};
use sparkcast_client::{Client, Timeline};

use crate::support::{ADMIN, Server, Socket, eventually, with_clock_moved};

fn join(server: &Server, role: &str, subject: &str) -> Socket {
    let mut socket =
        server.socket(&format!("?token={}", server.bearing(ADMIN).token(role, subject)));
    socket.wait_for("snapshot");
    socket
}

#[test]
fn a_player_acts_on_their_own_emitters_under_any_token_with_their_subject() {
    let options = ["--token", ADMIN, "--limit", "player_emitters=2"];
    let server = Server::with(&options);
    let (mut ann, mut bob) = (join(&server, "play", "ann"), join(&server, "play", "bob"));
    let torch = json!({ "type": "spawn", "id": "torch", "effect": "wand", "params": { "color": "red" }, "anchor": "hand" });
    assert_eq!(ann.expect(201, torch.clone())["id"], "torch");
    assert_eq!(bob.wait_for("frame")["events"][1]["anchor"], "hand");
    let own = [
        json!({ "type": "move", "id": "torch", "position": [1, 2] }),
        json!({ "type": "burst", "id": "torch", "count": 5 }),
        torch,
    ];
    for command in own.iter().chain(&[json!({ "type": "stop", "id": "torch" })]) {
        assert_eq!(bob.expect(403, command.clone())["problem"]["type"], "urn:sparkcast:forbidden");
    }
    for (key, command) in [
        ("/effect", json!({ "type": "spawn", "effect": { "layers": [{ "life": 1 }] } })),
        ("/owner", json!({ "type": "spawn", "effect": "wand", "owner": "ann" })),
        ("/type", json!({ "type": "run", "show": "fireworks" })),
    ] {
        assert_eq!(bob.expect(403, command)["problem"]["pointer"], key);
    }
    assert_eq!(bob.expect(200, json!({ "type": "stop", "labels": {} }))["count"], 0);
    join(&server, "view", "ann").expect(403, own[0].clone());
    let admin = server.bearing(ADMIN);
    server.bearing(&admin.token("play", "bob")).expect(403, "DELETE emitters/torch", Value::Null);
    admin.expect(201, "PUT emitters/gift", json!({ "effect": "embers", "owner": "ann" }));

    let server = server.crash(&options);
    let mut ann = join(&server, "play", "ann");
    own.into_iter().for_each(|command| _ = ann.expect(200, command));
    let (more, admin) = (json!({ "type": "spawn", "effect": "embers" }), server.bearing(ADMIN));
    assert_eq!(ann.expect(409, more.clone())["problem"]["limit"], "player_emitters");
    ann.expect(200, json!({ "type": "stop", "id": "gift" }));
    ann.expect(201, more);
    let torch = admin.get("emitters/torch");
    assert_eq!(json!([torch["owner"], torch["position"]]), json!(["ann", [1.0, 2.0, 0.0]]));
}

#[test]
fn a_wrong_command_is_answered_with_its_cause_and_the_socket_goes_on() {
    let server = Server::start();
    let mut socket = server.socket("");
    socket.expect(404, json!({ "type": "stop", "id": "e" }));
    for (command, cause) in [
        (json!(null), "expected an object"),
        (json!({ "type": "spwan" }), "did you mean \"spawn\""),
        (json!({ "type": "move", "id": "e", "postion": [1, 2] }), "did you mean \"position\""),
        (json!({ "type": "stop" }), "either \"id\" or \"labels\""),
        (json!({ "type": "stop", "labels": { "a": null } }), "cannot be null"),
        (
            json!({ "type": "spawn", "effect": "wand", "tied": true, "lease": 1 }),
            "either \"lease\" or \"tied\"",
        ),
    ] {
        let answer = socket.expect(422, command);
        assert!(answer["problem"]["detail"].as_str().unwrap().contains(cause), "{answer}");
    }
    server.expect(404, "GET /v1/scenes/s", Value::Null);
}

#[test]
fn a_flood_of_moves_is_answered_in_order_and_merged_to_one_a_tick() {
    let server = Server::start();
    let mut socket = server.socket("");
    let first = socket.expect(201, json!({ "type": "spawn", "id": "e", "effect": "wand" }))["tick"]
        .as_i64()
        .unwrap();
    for request in 0..900 {
        socket.send(json!({ "type": "command", "request": request, "command": { "type": "move", "id": "e", "position": [request, 0] } }));
    }
    let answers: Vec<_> = (0..900).map(|_| socket.wait_for("answer")).collect();
    assert!(
        answers
            .iter()
            .zip(0..)
            .all(|(it, request)| it["request"] == request && it["status"] == 200)
    );
    let ticks = answers[899]["tick"].as_i64().unwrap() - first;
    assert!(
        server.metric("commands_total") <= ticks as f64 + 2.0,
        "{} in {ticks} ticks",
        server.metric("commands_total")
    );
    assert_eq!(server.get("emitters/e")["position"][0], 899.0);
}

#[test]
fn tied_emitters_end_with_their_connection_or_their_server_and_no_sooner() {
    let server = Server::start();
    let [mut stays, mut leaves] = [(); 2].map(|()| server.socket(""));
    let spawn =
        |id: &str, tied| json!({ "type": "spawn", "id": id, "effect": "wand", "tied": tied });
    let started = stays.expect(201, spawn("stays", true))["tick"].as_i64().unwrap();
    for (id, tied) in [("leaves", true), ("loose", false), ("retaken", true)] {
        leaves.expect(201, spawn(id, tied));
    }
    stays.expect(200, spawn("retaken", true));
    let ids = |server: &Server| {
        let emitters = server.get("emitters")["emitters"].as_array().unwrap().clone();
        emitters.iter().map(|it| it["id"].as_str().unwrap()).collect::<Vec<_>>().join(" ")
    };
    drop(leaves);
    eventually("the tied emitter goes", || (ids(&server) == "loose retaken stays").then_some(()));
    // Past the lease that a tie holds.
    eventually("16 s pass", || {
        stays.send(json!({ "type": "probe", "sent": 0 }));
        (stays.wait_for("clock")["settled"].as_i64() > Some(started + 16 * 60)).then_some(())
    });
    assert_eq!(ids(&server), "loose retaken stays");

    let home = server.home.clone();
    drop(server);
    assert_eq!(ids(&home.start(with_clock_moved(&mut home.serve(&[]), 16))), "loose");
}

#[test]
fn leases_are_renewed_singly_by_label_or_by_the_same_put_and_lapse_otherwise() {
    let server = Server::start();
    let mut events = server.events("events?type=lapsed");
    let body = |team| json!({ "effect": "embers", "lease": 3, "labels": { "team": team } });
    let made = [("a", "red"), ("b", "red"), ("c", "blue"), ("d", "blue"), ("e", "blue")]
        .map(|(id, team)| server.expect(201, &format!("PUT emitters/{id}"), body(team)));
    assert_eq!(made[0]["lease"], 3.0);
    server.checksum(made[4]["tick"].as_i64().unwrap() + 5);
    let reds = server.expect(200, "POST renew?label=team:red", json!({ "lease": 4 }));
    let single = server.expect(200, "POST emitters/c/renew", Value::Null);
    let repeated = server.expect(200, "PUT emitters/d", body("blue"));
    let end = |answer: &Value, seconds: i64| answer["tick"].as_i64().unwrap() + seconds * 60;
    let mut expected = vec![
        ("a", end(&reds, 4)),
        ("b", end(&reds, 4)),
        ("c", end(&single, 3)),
        ("d", end(&repeated, 3)),
        ("e", end(&made[4], 3)),
    ];
    expected.sort_by_key(|it| it.1);
    for (id, tick) in expected {
        let event = events.receive();
        assert_eq!(json!([event["emitter"], event["tick"]]), json!([id, tick]));
    }
    assert_eq!(server.scene()["emitters"], 0);
}

#[test]
fn a_command_that_is_sent_just_before_leaving_arrives() {
    let server = Server::start();
    server.expect(201, "PUT /v1/scenes/s", json!({}));
    let url = format!("http://{}/view/s", server.address).parse().unwrap();
    for number in 0..20 {
        let (mut client, mut timeline) = (Client::connect(&url), Timeline::default());
        eventually("it has joined", || client.update(&mut timeline, drop).and(client.settled()));
        client.spawn("beacon", json!({ "id": format!("last-{number}") }));
    }
    eventually("all have arrived", || (server.ids("s").len() == 20).then_some(()));
}
