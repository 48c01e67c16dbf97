//! An emitter with an audience reaches nobody else, by any route.

use serde_json::{Value, json};
use sparkcast_client::{Client, ClientEvent, Tick, Timeline};

use crate::support::{ADMIN, Caller, Home, Nats, Server, Socket, eventually, grey_png};

const NONE: Value = Value::Null;

fn token(admin: &Caller, scene: &str, group: &str) -> String {
    let asked = json!({ "scenes": [scene], "role": "play", "subject": group, "groups": [group] });
    admin.expect(201, "POST /v1/tokens", asked)["token"].as_str().unwrap().to_owned()
}

fn effect(name: &str, texture: &str) -> Value {
    json!({ "layers": [{ "name": name, "emit": { "rate": 60 }, "life": 0.2, "events": ["died"], "look": { "texture": texture } }] })
}

/// All that a socket is sent up to the checksum of an audit.
fn transcript(socket: &mut Socket) -> String {
    let mut text = String::new();
    while !text.contains(r#""type":"checksum""#) {
        text += &socket.receive().to_string();
    }
    text
}

#[test]
fn others_get_nothing_of_it_by_any_route() {
    let server = Server::with(&["--token", ADMIN]);
    let admin = server.bearing(ADMIN);
    let hash = admin
        .raw("PUT /v1/textures/badge", grey_png(2, 2, 9))
        .body_mut()
        .read_json::<Value>()
        .unwrap()["hash"]
        .take();
    let hash = hash.as_str().unwrap();
    admin.expect(201, "PUT /v1/scenes/s", json!({ "public": true, "audit": 1 }));
    admin.expect(201, "PUT emitters/lamp", json!({ "effect": effect("open", "dot") }));
    let tokens =
        [token(&admin, "s", "blue"), token(&admin, "elsewhere", "red"), token(&admin, "s", "red")];
    let callers = [
        server.bearing(&tokens[0]),
        server.bearing(&tokens[1]),
        (*server).clone(),
        server.bearing(&tokens[2]),
        admin.clone(),
    ];
    let queries = [&tokens[0], &tokens[1], "", &tokens[2], ADMIN]
        .map(|it| if it.is_empty() { String::new() } else { format!("?token={it}") });
    let mut sockets = queries.each_ref().map(|it| server.socket(it));
    let mut streams = callers.each_ref().map(|it| it.events("events"));
    let (before, since) = (callers[0].scene(), admin.now());

    let secret = json!({ "effect": effect("secret", "badge"), "audience": ["red", "green"], "shared": true, "position": [7, 7] });
    assert_eq!(
        admin.expect(201, "PUT emitters/secret", secret)["audience"],
        json!(["green", "red"])
    );
    let tick = admin.expect(200, "PATCH emitters/secret", json!({ "position": [8, 8] }))["tick"]
        .as_i64()
        .unwrap()
        + 30;
    let (whole, open) = (admin.checksum(tick), callers[0].checksum(tick));
    assert!(whole["particles"] == 24 && open["particles"] == 12, "{whole} {open}");
    admin.expect(200, "POST emitters/lamp/burst", json!({ "count": 1 }));

    for (index, caller) in callers.iter().enumerate() {
        let sees = index >= 3;
        let resumed = format!(
            "{}{}reported={since}",
            queries[index],
            if queries[index].is_empty() { "?" } else { "&" }
        );
        let mut late = server.socket(&resumed);
        let told = std::iter::repeat_with(|| streams[index].receive())
            .take_while(|it| it["type"] != "burst");
        let routes = [
            ("frames", transcript(&mut sockets[index])),
            ("snapshot", late.receive().to_string()),
            ("recalled events", late.wait_for("particles").to_string()),
            ("events", Value::from_iter(told).to_string()),
            ("list", caller.get("emitters").to_string()),
            ("query", caller.get(&format!("particles?tick={tick}")).to_string()),
        ];
        for (route, text) in routes {
            assert_eq!(text.contains("secret"), sees, "{index}: {route}");
            assert!(sees || text.contains("lamp") && !text.contains(hash), "{index}: {route}");
        }
        assert_eq!(caller.checksum(tick), if sees { &whole } else { &open }.clone());
        for request in ["GET emitters/secret", &format!("GET textures/{hash}")] {
            assert_eq!(
                caller.raw(request, "").status(),
                if sees { 200 } else { 404 },
                "{index}: {request}"
            );
        }
        let is_same =
            ["emitters", "reserved_particles"].map(|key| caller.scene()[key] == before[key]);
        assert!(is_same[0] != sees && (!sees || !is_same[1]), "{index}");
    }
    callers[0].expect(404, "PATCH emitters/secret", json!({ "position": [0, 0] }));
    callers[3].expect(200, "PATCH emitters/secret", json!({ "position": [0, 0] }));
}

#[test]
fn a_player_addresses_only_their_own_groups_and_a_new_token_changes_what_they_see() {
    let server = Server::with(&["--token", ADMIN]);
    let admin = server.bearing(ADMIN);
    let [red, blue] = ["red", "blue"].map(|group| token(&admin, "s", group));
    let mut socket = server.socket(&format!("?token={red}"));
    let spawn = |audience| json!({ "type": "spawn", "id": "marker", "effect": "aura", "audience": audience });
    assert_eq!(
        socket.expect(403, spawn(json!(["red", "blue"])))["problem"]["pointer"],
        "/audience"
    );
    socket.expect(422, spawn(json!([])));
    socket.expect(201, spawn(json!(["red"])));
    for (token, emitters) in [(blue, 0), (red, 1)] {
        socket.send(json!({ "type": "renew", "token": token }));
        assert_eq!(
            socket.wait_for("snapshot")["timeline"]["emitters"].as_array().unwrap().len(),
            emitters
        );
    }
}

#[test]
fn a_run_and_its_cues_have_audiences() {
    let server = Server::with(&["--token", ADMIN]);
    let admin = server.bearing(ADMIN);
    let cues = json!([
        { "at": 0, "type": "spawn", "id": "ours", "effect": "aura" },
        { "at": 0, "type": "spawn", "id": "theirs", "effect": "halo", "audience": ["blue"] },
        { "at": 99, "type": "move", "id": "theirs", "position": [1, 2] },
    ]);
    admin.expect(201, "PUT /v1/shows/flags", json!({ "cues": cues }));
    admin.expect(201, "POST runs", json!({ "show": "flags", "id": "r", "audience": ["red"] }));
    let tokens = ["red", "blue"].map(|group| token(&admin, "s", group));
    let server = server.crash(&["--token", ADMIN]);
    let [red, blue] = tokens.map(|it| server.bearing(&it));
    assert_eq!(
        [red.ids("s"), blue.ids("s")],
        [["r-ours".to_owned()].into(), ["r-theirs".to_owned()].into()]
    );
    assert!(red.get("runs")["runs"][0]["id"] == "r" && blue.get("runs")["runs"] == json!([]));
    assert_eq!(
        [red.get("/v1/shows/flags")["cues"].take(), blue.get("/v1/shows/flags")["cues"].take()],
        [json!([cues[0]]), cues]
    );
    server.bearing(ADMIN).expect(200, "DELETE runs/r", NONE);
}

#[test]
fn each_team_has_its_own_checksum_on_another_node_also_with_a_program_that_the_other_had_first() {
    let home = Home::on(Nats::start(1));
    let [first, second] = [(); 2].map(|()| home.server(&["--token", ADMIN]));
    let admin = first.bearing(ADMIN);
    admin.expect(201, "PUT /v1/scenes/s", json!({}));
    let mut teams = ["red", "blue"].map(|group| {
        let token = token(&admin, "s", group);
        let mut team = (
            Client::connect(
                &format!("http://{}/view/s?token={token}", second.address).parse().unwrap(),
            ),
            Timeline::default(),
        );
        let mut has_joined = false;
        eventually("it joins", || {
            team.0
                .update(&mut team.1, |it| has_joined |= it == ClientEvent::Connected)
                .filter(|_| has_joined)
        });
        (team.0, team.1, second.bearing(&token))
    });
    let spawn = |group| {
        admin.expect(201, "POST emitters", json!({ "effect": "aura", "audience": [group] }))["tick"]
            .as_i64()
            .unwrap()
    };
    let tick = ["red", "blue", "blue"].map(spawn)[2] + 20;
    for ((client, timeline, caller), emitters) in teams.iter_mut().zip([1, 2]) {
        eventually("the tick is settled", || {
            client.ask_settled();
            client.update(timeline, drop).filter(|_| client.settled() >= Some(Tick(tick)))
        });
        let own = sparkcast_sim::tally(timeline, Tick(tick));
        assert!(own.particles > 0 && timeline.emitters().count() == emitters);
        assert_eq!(caller.checksum(tick)["checksum"], own.checksum.to_string());
    }
}
