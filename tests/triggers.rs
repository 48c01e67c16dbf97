//! Secret addresses that fire commands and shows.

use serde_json::{Value, json};

use crate::support::{ADMIN, Server};

#[test]
fn any_post_fires_a_trigger_with_its_query_as_parameters_once_a_cooldown_until_it_is_revoked() {
    let options = ["--token", ADMIN];
    let server = Server::with(&options);
    let admin = server.bearing(ADMIN);
    let command = json!({ "type": "spawn", "effect": "hit", "params": { "count": 5 }, "schedule": { "sleep": 99 } });
    let trigger =
        admin.expect(201, "PUT triggers/cheer", json!({ "command": command, "cooldown": 600 }));
    let url = trigger["url"].as_str().unwrap();
    server.expect(405, &format!("GET {url}"), Value::Null);
    for query in ["count=2001", "count=many", "colour=red"] {
        server.expect(422, &format!("POST {url}?{query}"), Value::Null);
    }
    let page =
        server.header("origin", "https://deck.example").header("authorization", "Basic theirs");
    let preflight = page.raw(&format!("OPTIONS {url}"), "");
    assert!(preflight.status() == 204 && preflight.headers()["access-control-allow-origin"] == "*");
    let fired: Value = page
        .raw(&format!("POST {url}?count=500&color=123456"), "<not json>")
        .body_mut()
        .read_json()
        .unwrap();
    assert_eq!(admin.checksum(fired["tick"].as_i64().unwrap())["particles"], 502);

    let server = server.crash(&options);
    let (admin, resting) = (server.bearing(ADMIN), server.raw(&format!("POST {url}"), ""));
    let seconds: u32 = resting.headers()["retry-after"].to_str().unwrap().parse().unwrap();
    assert!(resting.status() == 429 && (300..=600).contains(&seconds));
    assert_eq!(admin.get("triggers")["triggers"], json!([trigger]));
    assert_eq!(admin.expect(200, "PUT triggers/cheer", json!({ "command": command }))["url"], url);
    server.expect(200, &format!("POST {url}"), Value::Null);
    admin.expect(204, "DELETE triggers/cheer", Value::Null);
    server.expect(404, &format!("POST {url}"), Value::Null);
    assert_ne!(admin.expect(201, "PUT triggers/cheer", json!({ "command": command }))["url"], url);
    assert!(!server.home.log().contains(&url["/v1/hooks/".len()..]));
}

#[test]
fn a_trigger_runs_a_show_and_keeps_it_from_being_deleted() {
    let server = Server::with(&["--limit", "triggers=1"]);
    let cue = json!({ "at": 0, "type": "spawn", "effect": "embers", "labels": { "from": { "param": "name" } } });
    server.expect(
        201,
        "PUT /v1/shows/thanks",
        json!({ "params": { "name": { "default": "" } }, "cues": [cue] }),
    );
    let wrong = server.expect(
        422,
        "PUT triggers/t",
        json!({ "command": { "type": "run", "show": "thank" } }),
    );
    assert_eq!(wrong["pointer"], "/command/show");
    let body = json!({ "command": { "type": "run", "show": "thanks" }, "cooldown": 0 });
    let url = server.expect(201, "PUT triggers/t", body.clone())["url"].take();
    assert_eq!(server.expect(409, "PUT triggers/u", body)["limit"], "triggers");
    for name in ["7", "Zo%C3%AB+%22Z%22"] {
        server.expect(200, &format!("POST {}?name={name}", url.as_str().unwrap()), Value::Null);
    }
    let emitters = server.get("emitters")["emitters"].take();
    assert_eq!(
        json!([emitters[0]["labels"]["from"], emitters[1]["labels"]["from"]]),
        json!(["7", "Zoë \"Z\""])
    );
    server.expect(409, "DELETE /v1/shows/thanks", Value::Null);
}
