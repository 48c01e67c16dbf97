//! Triggers that are called by services, against mocks that are made from those services' docs.

use std::time::Duration;

use aws_lc_rs::hmac;
use serde_json::{Value, json};

use crate::support::{ADMIN, Caller, Home, Nats, Server, eventually};

const SECRET: &str = "It's a Secret to Everybody";

/// Stores the trigger `t`, and gives the request that fires it.
#[track_caller]
pub fn trigger(server: &Caller, trigger: Value) -> String {
    _ = server.raw("DELETE triggers/t", "");
    format!("POST {}", server.expect(201, "PUT triggers/t", trigger)["url"].as_str().unwrap())
}

/// The status, and the answer as JSON or as a text.
fn send(server: &Caller, request: &str, body: &str) -> (u16, Value) {
    let mut answer = server.raw(request, body);
    let text = answer.body_mut().read_to_string().unwrap();
    (answer.status().into(), serde_json::from_str(&text).unwrap_or(text.into()))
}

/// The emitter that a call starts.
#[track_caller]
fn spawned(server: &Caller, request: &str, body: impl ToString) -> Value {
    let (status, answer) = send(server, request, &body.to_string());
    assert_eq!(status, 200, "{answer}");
    server.get(&format!("emitters/{}", answer["id"].as_str().unwrap()))
}

fn with_alert_effect(server: &Caller, life: f64) {
    let params = json!({
        "text": { "default": "nobody" }, "color": { "default": "gold" },
        "count": { "default": 10, "min": 1, "max": 500 },
    });
    let layer = json!({
        "emit": { "burst": { "param": "count" } }, "life": life, "look": { "color": { "param": "color" } },
        "init": [{ "type": "text", "text": { "param": "text" } }],
    });
    let effect = json!({ "params": params, "schedule": { "sleep": 0.1 }, "layers": [layer] });
    server.expect(201, "PUT /v1/effects/alert", effect);
}

fn queued_names(server: &Caller) -> Vec<Value> {
    let queue = server.get("queue");
    let all = [&queue["playing"]].into_iter().chain(queue["waiting"].as_array().unwrap());
    all.filter(|it| !it.is_null()).map(|it| it["params"]["text"].clone()).collect()
}

#[test]
fn a_bodys_values_are_made_to_fit_or_take_their_defaults() {
    let server = Server::start();
    with_alert_effect(&server, 60.0);
    let command = json!({
        "type": "spawn", "effect": "alert", "schedule": { "cycles": 1 }, "scale": { "param": "size" },
        "position": [{ "param": "x" }, 0], "labels": { "by": { "param": "text" } },
    });
    let params = json!({
        "text": { "from": "/event/user_name" }, "count": { "from": "/event/amount", "times": 20 },
        "color": { "from": "color" }, "size": { "from": "/event/amount", "times": 0.5 },
        "x": { "from": "/event/places/1", "default": -1, "min": -8, "max": 8 },
    });
    let hook = trigger(&server, json!({ "command": command, "params": params, "cooldown": 0 }));
    let seen = |query: &str, body: String| {
        let it = spawned(&server, &format!("{hook}{query}"), body);
        let numbers = [&it["params"]["count"], &it["scale"], &it["position"][0]];
        let numbers = numbers.map(|it| (it.as_f64().unwrap() * 100.0).round() / 100.0);
        (it["params"]["text"].as_str().unwrap().to_owned(), numbers, it["params"]["color"].clone())
    };
    let event = |event: Value| seen("", json!({ "event": event }).to_string());
    let gold = json!("gold");

    let donation = json!({ "user_name": "Zoë", "amount": "4.98", "places": [0, "2.5"] });
    assert_eq!(event(donation), ("Zoë".into(), [100.0, 2.49, 2.5], gold.clone()));
    let largest = json!({ "user_name": 1234, "amount": 1e300, "places": [0, -99] });
    assert_eq!(event(largest), ("1234".into(), [500.0, 1000.0, -8.0], gold.clone()));
    for nothing in [
        json!({}),
        json!({ "user_name": null, "amount": "lots" }),
        json!({ "user_name": { "param": "color" }, "amount": [] }),
    ] {
        assert_eq!(event(nothing), ("nobody".into(), [10.0, 1.0, -1.0], gold.clone()));
    }
    let odd = server.expect(200, &hook, json!({ "event": { "amount": "lots" } }));
    assert_eq!(odd["warnings"][0], "\"count\" has its default: expected a number, found \"lots\"");
    for text in ["red", "007", r#"{"param": "color"}"#, "<b>{}</b> \"x\" \\"] {
        assert_eq!(event(json!({ "user_name": text })).0, text);
    }
    assert_eq!(event(json!({ "user_name": "a".repeat(5000) })).0, "a".repeat(128));
    // The label holds 256 bytes, and no accent is parted from its letter.
    assert_eq!(event(json!({ "user_name": "e\u{20d7}".repeat(99) })).0, "e\u{20d7}".repeat(64));
    assert_eq!(event(json!({ "user_name": "€".repeat(200) })).0, "€".repeat(85));

    let form = "color=teal&event=%7B%22user_name%22%3A%22A+%26+B%22%7D";
    assert_eq!(seen("?utm=1", form.into()), ("A & B".into(), [10.0, 1.0, -1.0], json!("teal")));
    assert_eq!(
        seen("?count=7&color=blurple", String::new()),
        ("nobody".into(), [7.0, 1.0, -1.0], gold)
    );
    let last = server.get("triggers/t/last-call")["call"].take();
    assert_eq!(
        json!([last["body"], last["outcome"]]),
        json!([{ "count": "7", "color": "blurple" }, "fired"])
    );
    assert!(last["detail"].as_str().unwrap().starts_with("\"color\" has its default"), "{last}");
    assert_eq!(seen("", "\u{feff} {\"color\": \"navy\"}\r\n".into()).2, "navy");
    for broken in ["{\"event\": ", "// A sample\n{}", "<event a=\"1\"/>"] {
        assert_eq!(send(&server, &hook, broken).0, 400);
    }

    let parts = "--b\r\nContent-Disposition: form-data; name=\"color\"\r\n\r\nplum\r\n--b--\r\n";
    let multipart = server.header("content-type", "multipart/form-data; boundary=b");
    assert_eq!(spawned(&multipart, &hook, parts)["params"]["color"], "plum");

    let count = server.emitters("s").len();
    let tried = server.expect(
        200,
        "POST triggers/t/test?dry_run=true",
        json!({ "event": { "amount": 3 } }),
    );
    assert_eq!(tried["params"], json!({ "count": 60, "size": 1.5, "x": -1 }));
    assert_eq!(server.emitters("s").len(), count);
}

#[test]
fn a_text_with_more_ink_than_an_effect_can_hold_is_cut_further() {
    let (server, text) =
        (Server::start(), "The quick brown fox jumps over the lazy dog. ".repeat(9));
    let command = json!({ "type": "spawn", "effect": "name" });
    let hook =
        trigger(&server, json!({ "command": command, "params": { "text": { "from": "text" } } }));
    assert_eq!(spawned(&server, &hook, json!({ "text": text }))["params"]["text"], text[..96]);
    let foreign = server.expect(200, "POST triggers/t/test?dry_run=true", json!({ "text": "星" }));
    assert!(foreign["warnings"][0].as_str().unwrap().contains("U+661F"));
    assert_eq!(send(&server, &hook.replace("POST", "GET"), "").0, 405);
    assert_eq!(server.get("triggers/t/last-call")["call"]["outcome"], "refused");
}

#[test]
fn a_trigger_that_could_not_work_is_refused_with_the_place() {
    let server = Server::with(&["--token", ADMIN]);
    let admin = server.bearing(ADMIN);
    let name = json!({ "type": "spawn", "effect": "name" });
    let wrong = [
        (json!({ "params": { "txet": { "from": "/a" } } }), "/params/txet"),
        (json!({ "params": { "text": { "times": 2 } } }), "/params/text"),
        (json!({ "params": { "text": { "format": "Thanks" } } }), "/params/text/format"),
        (
            json!({ "params": { "text": { "origins": ["https://cdn.example/emotes"] } } }),
            "/params/text/origins/0",
        ),
        (json!({ "params": { "color": { "default": "blurple" } } }), "/command/params/color"),
        (
            json!({ "params": { "e": {} }, "command": { "type": "spawn", "effect": { "param": "e" } } }),
            "/command/effect",
        ),
        (json!({ "when": { "is": 1 } }), "/when/from"),
        (json!({ "hold": 5 }), "/hold"),
        (json!({ "queue": true, "command": { "type": "skip" } }), "/queue"),
        (json!({ "signature": { "type": "twitch", "secret": "short" } }), "/signature/secret"),
    ];
    for (mut body, pointer) in wrong {
        body.as_object_mut().unwrap().entry("command").or_insert(name.clone());
        assert_eq!(admin.expect(422, "PUT triggers/t", body)["pointer"], pointer);
    }
    let fetching = json!({ "command": { "type": "spawn", "effect": "emotes" }, "params": { "pictures": { "origins": ["https://cdn.example"] } } });
    let local_admin = server.bearing(&admin.token("admin", "mod"));
    local_admin.expect(403, "PUT triggers/t", fetching.clone());
    local_admin.expect(403, "GET /v1/triggers", Value::Null);

    let mut stored = admin.expect(201, "PUT triggers/t", fetching.clone());
    assert_eq!(admin.get("/v1/triggers")["triggers"], json!([stored]));
    admin.header("if-none-match", "*").expect(412, "PUT triggers/t", fetching);
    let whole = stored.clone();
    stored.as_object_mut().unwrap().retain(|key, _| !["scene", "name", "url"].contains(&&**key));
    assert_eq!(admin.expect(200, "PUT triggers/t", stored), whole);
    let renewed = admin.expect(200, "POST triggers/t/revoke", Value::Null);
    server.expect(404, &format!("POST {}", whole["url"].as_str().unwrap()), Value::Null);
    server.expect(200, &format!("POST {}", renewed["url"].as_str().unwrap()), Value::Null);
    let player = server.bearing(&admin.token("play", "ann"));
    player.expect(403, "GET queue", Value::Null);
    let answers = player.expect(
        200,
        "POST /v1/commands",
        json!({ "commands": [{ "scene": "s", "type": "clear_queue" }] }),
    );
    assert_eq!(answers["answers"][0]["status"], 403);
}

#[test]
fn a_get_fires_only_a_trigger_that_allows_it_and_a_look_ahead_never_does() {
    let server = Server::start();
    let command = json!({ "type": "spawn", "effect": "confetti" });
    let params = json!({ "count": { "from": "amount", "times": 2 } });
    let hook = trigger(
        &server,
        json!({ "command": command, "params": params, "allow_get": true, "cooldown": 0 }),
    );
    let get = hook.replace("POST", "GET");
    assert_eq!(server.raw(&hook.replace("POST", "HEAD"), "").status(), 405);
    assert_eq!(server.header("sec-purpose", "prefetch").raw(&get, "").status(), 405);
    assert_eq!(spawned(&server, &format!("{get}?amount=21"), "")["params"]["count"], 42);
    assert_eq!(server.emitters("s").len(), 1);
}

fn signature(message: &str) -> String {
    let tag = hmac::sign(&hmac::Key::new(hmac::HMAC_SHA256, SECRET.as_bytes()), message.as_bytes());
    tag.as_ref().iter().fold("sha256=".to_owned(), |text, byte| format!("{text}{byte:02x}"))
}

/// Signs a message's id, its time and its body.
fn twitch(server: &Caller, (id, kind, age): (&str, &str, u64), body: &str) -> Caller {
    let time = format!("{:.9}", jiff::Timestamp::now() - Duration::from_secs(age));
    server
        .header("Twitch-Eventsub-Message-Id", id)
        .header("Twitch-Eventsub-Message-Type", kind)
        .header("Twitch-Eventsub-Message-Timestamp", &time)
        .header("Twitch-Eventsub-Message-Signature", &signature(&format!("{id}{time}{body}")))
}

#[test]
fn twitch_gets_its_challenge_back_and_a_message_that_it_sends_again_plays_once() {
    let server = Server::start();
    with_alert_effect(&server, 60.0);
    let mut rules = json!({
        "command": { "type": "spawn", "effect": "alert" }, "queue": true, "hold": 600,
        "params": { "text": { "from": "/event/user_name", "format": "Hi, {}!" } },
        "signature": { "type": "twitch", "secret": SECRET },
    });
    let hook = trigger(&server, rules.clone());
    let call = |server: &Caller, message, body| send(&twitch(server, message, body), &hook, body);

    let challenge = r#"{"challenge": "pogchamp-<b>", "subscription": {"status": "webhook_callback_verification_pending"}}"#;
    let mut answer =
        twitch(&server, ("0", "webhook_callback_verification", 0), challenge).raw(&hook, challenge);
    assert!(answer.headers()["content-type"].to_str().unwrap().starts_with("text/plain"));
    assert_eq!(answer.body_mut().read_to_string().unwrap(), "pogchamp-<b>");
    let revoked = call(
        &server,
        ("1", "revocation", 0),
        r#"{"subscription": {"status": "authorization_revoked"}}"#,
    );
    assert_eq!((revoked.0, &revoked.1["status"]), (200, &json!(204)));

    let follow = r#"{ "subscription": {"type": "channel.follow"}, "event": {"user_name": "Ann"} }"#;
    assert_eq!(send(&server, &hook, follow).0, 403);
    assert_eq!(
        send(
            &twitch(&server, ("2", "notification", 0), follow),
            &hook,
            &follow.replace("Ann", "Eve")
        )
        .0,
        403
    );
    assert_eq!(
        send(&twitch(&server, ("2", "webhook_callback_verification", 0), "{}"), &hook, challenge).0,
        403
    );
    assert_eq!(call(&server, ("2", "notification", 660), follow).0, 403);
    assert!(queued_names(&server).is_empty());

    let first = call(&server, ("2", "notification", 5), follow);
    assert_eq!((first.0, &first.1["status"]), (200, &json!(202)));
    let server = server.crash(&[]);
    assert_eq!(call(&server, ("2", "notification", 0), follow), first);
    call(&server, ("3", "notification", 0), follow);
    assert_eq!(queued_names(&server), ["Hi, Ann!", "Hi, Ann!"]);

    // Twitch would count a 429 against the subscription.
    (rules["queue"], rules["hold"], rules["cooldown"]) = (Value::Null, Value::Null, json!(600));
    server.expect(200, "PUT triggers/t", rules);
    let statuses = ["4", "5"].map(|id| call(&server, (id, "notification", 0), follow));
    assert_eq!(
        statuses.map(|it| (it.0, it.1["status"].clone())),
        [(200, json!(201)), (200, json!(204))]
    );
}

#[test]
fn github_is_believed_by_its_signature_and_its_ping_fires_nothing() {
    let server = Server::start();
    with_alert_effect(&server, 60.0);
    let command = json!({ "type": "spawn", "effect": "alert", "schedule": { "cycles": 1 } });
    let mut rules = json!({ "command": command, "cooldown": 0, "signature": { "type": "github", "secret": SECRET } });
    let hook = trigger(&server, rules.clone());
    // The example in GitHub's docs.
    let known = "sha256=757107ea0eb2509fc211221cce984b8a37570b6d7586c22c46f4379c8b043e17";
    assert_eq!(send(&server.header("X-Hub-Signature-256", known), &hook, "Hello, World!").0, 200);
    for wrong in [known, "sha256=", "sha256=zz", &known[7..]] {
        assert_eq!(
            send(&server.header("X-Hub-Signature-256", wrong), &hook, "Hello, World?").0,
            403
        );
    }
    let github = |event: &str, id: &str, body: &str| {
        let caller = server.header("X-GitHub-Event", event).header("X-GitHub-Delivery", id);
        send(&caller.header("X-Hub-Signature-256", &signature(body)), &hook, body).1
    };
    let ping = r#"{"zen": "Keep it simple.", "hook_id": 1, "sender": {"login": "octo"}}"#;
    assert_eq!(github("ping", "a", ping)["status"], 204);

    rules["signature"].take();
    rules["when"] = json!({ "from": "/action", "is": "created" });
    rules["params"] = json!({ "text": { "from": "/sender/login" } });
    server.expect(200, "PUT triggers/t", rules);
    assert_eq!(github("ping", "b", ping)["skipped"], "the condition on /action does not hold");
    assert_eq!(github("star", "c", r#"{"action": "deleted"}"#)["status"], 204);
    let as_form = "payload=%7B%22action%22%3A%22created%22%2C%22sender%22%3A%7B%22login%22%3A%22octo%22%7D%7D";
    assert_eq!(github("star", "d", as_form), github("star", "d", as_form));
    let texts = Vec::from_iter(server.emitters("s").iter().map(|it| it["params"]["text"].clone()));
    assert_eq!(texts, ["nobody", "octo"]);
}

fn queueing(server: &Caller) -> String {
    let command =
        json!({ "type": "spawn", "effect": "alert", "labels": { "by": { "param": "text" } } });
    trigger(
        server,
        json!({ "command": command, "queue": true, "hold": 600, "params": { "text": { "from": "name" } } }),
    )
}

#[test]
fn quick_alerts_all_play_once_and_in_turn_on_any_node() {
    let home = Home::on(Nats::start(1));
    let nodes = [home.server(&[]), home.server(&[])];
    with_alert_effect(&nodes[0], 0.3);
    nodes[0].expect(201, "PUT /v1/scenes/s", json!({}));
    let (hook, mut events) = (queueing(&nodes[0]), nodes[1].events("events?type=created"));
    for (node, name) in nodes.iter().cycle().zip(["Ann", "Bo", "Cy"]) {
        assert_eq!(node.expect(200, &hook, json!({ "name": name }))["status"], 202);
    }
    let played = [(); 3].map(|()| events.receive());
    assert_eq!(played.each_ref().map(|it| it["labels"]["by"].clone()), ["Ann", "Bo", "Cy"]);
    let ticks = played.map(|it| it["tick"].as_i64().unwrap());
    assert!(ticks.windows(2).all(|it| it[1] - it[0] >= 18), "{ticks:?}");
    eventually("the last is over", || queued_names(&nodes[1]).is_empty().then_some(()));
    eventually("the other node knows the last call", || {
        (nodes[1].get("triggers/t/last-call")["call"]["body"]["name"] == "Cy").then_some(())
    });
}

#[test]
fn a_queue_survives_a_crash_has_a_limit_and_is_skipped_and_cleared() {
    let options = ["--limit", "alerts=3"];
    let server = Server::with(&options);
    with_alert_effect(&server, 500.0);
    let hook = queueing(&server);
    let ids = ["Ann", "Bo", "Cy", "Di"]
        .map(|name| server.expect(200, &hook, json!({ "name": name }))["id"].take());
    assert_eq!(server.expect(409, &hook, json!({ "name": "Ed" }))["limit"], "alerts");

    let server = server.crash(&options);
    assert_eq!(queued_names(&server), ["Ann", "Bo", "Cy", "Di"]);
    let one = format!("DELETE queue/{}", ids[2].as_str().unwrap());
    assert_eq!(server.expect(200, &one, Value::Null)["count"], 1);
    server.expect(404, &one, Value::Null);
    assert_eq!(server.expect(200, "POST queue/skip", Value::Null)["count"], 1);
    let server = server.stop().server(&options);
    assert_eq!(queued_names(&server), ["Bo", "Di"]);
    assert_eq!(server.emitters("s")[0]["params"]["text"], "Bo");

    let button = server.expect(201, "PUT triggers/skip", json!({ "command": { "type": "skip" } }));
    server.expect(200, &format!("POST {}", button["url"].as_str().unwrap()), Value::Null);
    assert_eq!(queued_names(&server), ["Di"]);
    assert_eq!(server.expect(200, "DELETE queue", Value::Null)["count"], 1);
    assert_eq!(server.checksum(server.now() + 30)["particles"], 0);
}
