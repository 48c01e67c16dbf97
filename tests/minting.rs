//! An admin of some scenes mints tokens for those.

use serde_json::{Value, json};

use crate::support::{ADMIN, Caller, Server};

const NONE: Value = Value::Null;

fn mint(server: &Server, minter: &Caller, asked: Value) -> (Caller, Value) {
    let minted = minter.expect(201, "POST /v1/tokens", asked);
    (server.bearing(minted["token"].as_str().unwrap()), minted)
}

#[test]
fn none_is_wider_or_longer_than_its_own() {
    let server = Server::with(&["--token", ADMIN]);
    let asked = json!({ "scenes": ["match-*", "lobby"], "role": "admin", "expires_in": 600 });
    let (backend, own) = mint(&server, &server.bearing(ADMIN), asked);
    let (player, minted) = mint(
        &server,
        &backend,
        json!({ "scenes": ["match-7", "match-8*", "lobby"], "role": "play", "groups": ["red"] }),
    );
    assert!(minted["expires"] == own["expires"] && minted["groups"] == json!(["red"]), "{minted}");
    player.expect(201, "POST /v1/scenes/match-7/emitters", json!({ "effect": "hit" }));
    player.expect(403, "POST /v1/tokens", json!({ "scenes": ["match-7"], "role": "view" }));
    for wider in ["*", "match*", "lobby*", "lobby2", "hall"] {
        let refusal = backend.expect(
            403,
            "POST /v1/tokens",
            json!({ "scenes": ["match-1", wider], "role": "view" }),
        );
        assert_eq!(refusal["pointer"], "/scenes/1");
    }
    let longer = json!({ "scenes": ["match-1"], "role": "view", "expires_in": 700 });
    assert_eq!(backend.expect(403, "POST /v1/tokens", longer)["pointer"], "/expires_in");
}

#[test]
fn it_lists_and_revokes_only_those_that_come_from_it() {
    let server = Server::with(&["--token", ADMIN]);
    let admin = server.bearing(ADMIN);
    let asked = |role| json!({ "scenes": ["s"], "role": role, "subject": "game" });
    let [one, other] = [(); 2].map(|()| mint(&server, &admin, asked("admin")).0);
    let (deputy, minted) = mint(&server, &one.header("idempotency-key", "k"), asked("admin"));
    let (rival, _) = mint(&server, &other.header("idempotency-key", "k"), asked("admin"));
    let (viewer, _) = mint(&server, &deputy, asked("view"));
    let listed = |caller: &Caller| caller.get("/v1/tokens")["tokens"].as_array().unwrap().len();
    assert_eq!([&admin, &one, &other].map(listed), [5, 2, 1]);
    let revoke = format!("DELETE /v1/tokens/{}", minted["id"].as_str().unwrap());
    other.expect(204, &revoke, NONE);
    viewer.expect(200, "GET /v1/scenes", NONE);
    one.expect(204, &revoke, NONE);
    for (status, caller) in [(401, &deputy), (401, &viewer), (200, &one), (200, &rival)] {
        caller.expect(status, "GET /v1/scenes", NONE);
    }
}
