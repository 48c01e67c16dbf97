//! What a server with default settings must not leave open, also behind a proxy.

use std::io::{Read, Write};

use serde_json::{Value, json};

use crate::support::{ADMIN, Caller, Nginx, Running, Server, sparkcast};

const NONE: Value = Value::Null;

fn hook(server: &Caller) -> String {
    let trigger = json!({ "command": { "type": "spawn", "effect": "hit" } });
    format!("POST {}", server.expect(201, "PUT triggers/t", trigger)["url"].as_str().unwrap())
}

#[test]
fn a_scenes_triggers_go_with_it_even_if_it_was_never_made() {
    let server = Server::start();
    let kept = json!({ "command": { "type": "spawn", "effect": "hit" } });
    server.expect(201, "PUT /v1/scenes/s2/triggers/t", kept);
    for is_made in [true, false] {
        let fire = hook(&server);
        if is_made {
            server.expect(200, &fire, NONE);
        }
        server.expect(200, "DELETE /v1/scenes/s", NONE);
        server.expect(404, &fire, NONE);
    }
    let server = server.crash(&[]);
    assert_eq!(server.get("triggers")["triggers"], json!([]));
    server.get("/v1/scenes/s2/triggers/t");
}

#[test]
fn lasting_tokens_are_listed_and_one_that_is_revoked_takes_along_those_that_it_minted() {
    let server = Server::with(&["--token", ADMIN]);
    let mint = |by: &str, role, seconds: Value| {
        let asked = json!({ "scenes": ["*"], "role": role, "expires_in": seconds });
        server.bearing(by).expect(201, "POST /v1/tokens", asked)
    };
    let token = |minted: &Value| minted["token"].as_str().unwrap().to_owned();
    let (other, parent) = (mint(ADMIN, "view", json!(86_401)), mint(ADMIN, "admin", NONE));
    let child = mint(&token(&parent), "admin", json!(86_400));
    let grandchild = mint(&token(&child), "view", NONE);
    let server = server.crash(&["--token", ADMIN]);
    let listed = || {
        let mut command = sparkcast(&[
            "token",
            "--list",
            "--json",
            "--token",
            ADMIN,
            "--server",
            &server.address,
        ]);
        Running::start(&mut command).json()["tokens"].as_array().unwrap().clone()
    };
    let mut expected = [&other, &parent, &grandchild].map(Value::clone);
    expected.iter_mut().for_each(|it| _ = it.as_object_mut().unwrap().remove("token"));
    expected.sort_by_key(|it| it["id"].to_string());
    assert!(listed() == expected && grandchild["minted_by"] == child["id"]);
    let page = server
        .bearing(ADMIN)
        .get(&format!("/v1/tokens?limit=1&after={}", expected[0]["id"].as_str().unwrap()));
    assert_eq!(page, json!({ "tokens": [expected[1]], "next": expected[1]["id"] }));
    server.bearing(&token(&other)).expect(403, "GET /v1/tokens", NONE);

    let mut socket = server.socket(&format!("?token={}", token(&grandchild)));
    server.bearing(ADMIN).expect(
        204,
        &format!("DELETE /v1/tokens/{}", parent["id"].as_str().unwrap()),
        NONE,
    );
    assert_eq!(socket.farewell(), (1008, "the token has been revoked".to_owned()));
    server.bearing(&token(&child)).expect(401, "GET /v1/scenes", NONE);
    assert!(matches!(&listed()[..], [only] if only["id"] == other["id"]));
}

#[test]
fn a_server_with_no_token_refuses_what_was_forwarded_except_to_a_trigger() {
    let server = Server::with(&["--allow-origin", "https://game.example"]);
    for name in ["forwarded", "x-forwarded-for", "x-forwarded-proto", "x-real-ip", "via", "cf-ray"]
    {
        let refusal = server.header(name, "x").expect(403, "GET /v1/scenes", NONE);
        assert!(refusal["detail"].as_str().unwrap().contains("--token"), "{refusal}");
    }
    let page =
        server.header("origin", "https://tunnel.example").header("sec-fetch-site", "same-origin");
    let pass = server.get("/web/pass")["pass"].take();
    page.expect(403, &format!("GET /v1/scenes?page={}", pass.as_str().unwrap()), NONE);

    let nginx = Nginx::before(&server, "proxy_pass http://127.0.0.1:7878;");
    nginx.expect(403, "PUT /v1/scenes/s", json!({}));
    nginx.header("x-forwarded-for", "192.0.2.1").expect(200, &hook(&server), NONE);
}

#[test]
fn behind_plain_nginx_the_servers_own_pages_are_let_in_and_events_come_at_once() {
    let server = Server::with(&["--token", ADMIN]);
    let nginx = Nginx::before(&server, "proxy_pass http://127.0.0.1:7878;");
    let page = nginx.bearing(ADMIN).header("origin", &format!("http://{}", nginx.address));
    let mut events = nginx.bearing(ADMIN).events("events?type=created");
    let spawn = |caller: &Caller, status, query: &str| {
        caller.expect(status, &format!("POST emitters{query}"), json!({ "effect": "hit" }))
    };
    let made = spawn(&page.header("sec-fetch-site", "same-origin"), 201, "");
    assert_eq!(events.receive()["emitter"], made["id"]);
    spawn(&page, 201, &format!("?page={}", nginx.get("/web/pass")["pass"].as_str().unwrap()));

    spawn(&page, 403, "?page=guess");
    spawn(&page.header("sec-fetch-site", "same-site"), 403, "");
    page.expect(403, "GET /web/pass", NONE);
}

#[test]
fn the_manuals_proxy_carries_websockets_textures_and_a_pages_requests() {
    let manual = include_str!("../docs/operation.md");
    let block =
        manual.split_once("```nginx\nlocation / {").unwrap().1.split_once("}\n```").unwrap().0;
    let server = Server::with(&["--token", ADMIN]);
    let nginx = Nginx::before(&server, block);
    let page = nginx.bearing(ADMIN).header("origin", &format!("http://{}", nginx.address));
    assert_eq!(page.raw("PUT /v1/textures/t", crate::support::noisy_png(1500)).status(), 201);
    nginx
        .socket(&format!("?token={ADMIN}"))
        .expect(201, json!({ "type": "spawn", "effect": "hit" }));

    // A health check may speak HTTP/1.0.
    let (mut probe, mut answer) = (server.tcp(), String::new());
    probe.write_all(b"GET /readyz HTTP/1.0\r\n\r\n").unwrap();
    probe.read_to_string(&mut answer).unwrap();
    assert!(answer.starts_with("HTTP/1.0 200"), "{answer}");
}
