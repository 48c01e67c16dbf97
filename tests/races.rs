//! Requests that cross, on one server and on two nodes.

use std::sync::Barrier;
use std::thread;

use serde_json::{Value, json};

use crate::support::{Caller, Home, Nats, Server, eventually};

fn together<A: Send, B>(one: impl FnOnce() -> A + Send, other: impl FnOnce() -> B) -> (A, B) {
    let start = Barrier::new(2);
    thread::scope(|scope| {
        let first = scope.spawn(|| (start.wait(), one()).1);
        let second = (start.wait(), other()).1;
        (first.join().unwrap(), second)
    })
}

fn on_a_server_and_on_two_nodes(check: impl Fn(&Caller, &Caller)) {
    let server = Server::start();
    check(&server, &server);
    let home = Home::on(Nats::start(1));
    let [one, other] = [home.server(&[]), home.server(&[])];
    let _viewer = other.socket("");
    one.expect(201, "PUT /v1/scenes/s", json!({}));
    eventually("the nodes know each other", || (one.scene()["viewers"] == 1).then_some(()));
    check(&one, &other);
}

fn drip(rate: u32) -> Value {
    json!({ "layers": [{ "emit": { "rate": rate }, "life": 1 }] })
}

#[test]
fn a_spawn_and_the_deletion_of_its_effect_never_both_succeed() {
    on_a_server_and_on_two_nodes(|one, other| {
        one.raw("PUT /v1/scenes/s", "");
        let mut socket = other.socket("");
        for round in 0..30 {
            let name = format!("e{round}");
            one.expect(201, &format!("PUT /v1/effects/{name}"), drip(1));
            other.get(&format!("/v1/effects/{name}"));
            let delete = || one.raw(&format!("DELETE /v1/effects/{name}"), "").status().as_u16();
            let spawn = || match round % 2 {
                0 => {
                    other.raw("POST emitters", json!({ "effect": name }).to_string()).status()
                        == 201
                }
                _ => {
                    socket.send(json!({ "type": "command", "command": { "type": "spawn", "effect": name } }));
                    socket.wait_for("answer")["status"] == 201
                }
            };
            let (deletion, is_spawned) = together(delete, spawn);
            assert_eq!(deletion, if is_spawned { 409 } else { 204 });
            other.expect(
                if is_spawned { 200 } else { 404 },
                &format!("GET /v1/effects/{name}"),
                Value::Null,
            );
        }
    });
}

#[test]
fn two_changes_to_one_camera_both_hold() {
    on_a_server_and_on_two_nodes(|one, other| {
        one.raw("PUT /v1/scenes/s", json!({ "camera": { "height": 1 } }).to_string());
        for round in (2..22).map(f64::from) {
            let patch = |node: &Caller, camera| {
                node.expect(200, "PATCH /v1/scenes/s", json!({ "camera": camera }))
            };
            together(
                || patch(one, json!({ "height": round })),
                || patch(other, json!({ "center": [round, 0.1] })),
            );
            let camera = one.scene()["camera"].take();
            assert_eq!([&camera["height"], &camera["center"][0]], [round; 2]);
        }
    });
}

#[test]
fn turning_the_y_axis_leaves_the_camera_on_its_emitter() {
    let server = Server::start();
    server.expect(
        201,
        "PUT /v1/scenes/s",
        json!({ "camera": { "position": [1, 5, 9], "look_at": [1, 2] } }),
    );
    server.expect(201, "PUT emitters/e", json!({ "effect": "wand", "position": [1, 2] }));
    for change in [json!({ "y_down": true }), json!({ "y_down": null, "camera": { "fov": 30 } })] {
        let camera = server.expect(200, "PATCH /v1/scenes/s", change)["camera"].take();
        assert_eq!(camera["look_at"], server.get("emitters/e")["position"]);
    }
    assert_eq!(server.scene()["camera"]["position"][1], 5.0);
}

#[test]
fn an_edit_that_had_no_room_is_made_once_there_is() {
    on_a_server_and_on_two_nodes(|one, other| {
        one.raw("PUT /v1/scenes/s", json!({ "budget": 100 }).to_string());
        one.expect(201, "PUT /v1/effects/e", drip(1));
        one.expect(201, "PUT emitters/a", json!({ "effect": "e" }));
        assert_eq!(one.expect(200, "PUT /v1/effects/e", drip(500))["unedited_emitters"], 1);
        other.expect(200, "PATCH /v1/scenes/s", json!({ "budget": 1000 }));
        eventually("it is edited", || (other.scene()["reserved_particles"] == 500).then_some(()));
    });
}
