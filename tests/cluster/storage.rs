//! A JetStream that is limited, full, set up to lose data, damaged or emptied.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpStream;

use serde_json::{Value, json};

use crate::support::{ADMIN, Caller, Home, Nats, assert_fails, eventually};

/// Sends NATS a request, as an operator's tool would.
fn ask(nats: &Nats, subject: &str, body: &str) -> Value {
    let mut link = TcpStream::connect(nats.address(0)).unwrap();
    write!(
        link,
        "CONNECT {{\"verbose\":false}}\r\nSUB answer 1\r\nPUB {subject} answer {}\r\n{body}\r\n",
        body.len()
    )
    .unwrap();
    let mut lines = BufReader::new(link).lines().map(Result::unwrap);
    lines.find(|line| line.starts_with("MSG"));
    serde_json::from_str(&lines.next().unwrap()).unwrap()
}

fn fill_and_recover(node: &Caller) {
    let labels: Value = (0..30).map(|key| (key.to_string(), "x".repeat(250))).collect();
    node.expect(201, "PUT emitters/e", json!({ "effect": "wand", "lease": 3600 }));
    let (change, mut taken) =
        (json!({ "scene": "s", "type": "update", "id": "e", "labels": labels }), 0);
    let bulk = json!({ "commands": vec![change; 10] }).to_string();
    while node
        .raw("POST /v1/commands", &bulk)
        .body_mut()
        .read_to_string()
        .unwrap()
        .contains(r#""status":200"#)
    {
        taken += 1;
    }
    eventually("it is full", || (node.get("/healthz")["status"] == "read-only").then_some(()));
    eventually("it has room again", || {
        (node.raw("PATCH emitters/e", "{}").status() == 200).then_some(())
    });
    assert!(taken > 10 && node.get("emitters/e")["labels"] == labels);
    assert_eq!(
        node.expect(200, "POST /v1/commands", serde_json::from_str(&bulk).unwrap())["answers"][9]["status"],
        200
    );
}

#[test]
fn a_full_jetstream_recovers_by_itself_also_where_streams_must_have_a_limit() {
    let account = |limits| {
        format!(
            "accounts {{ A {{ jetstream {{ {limits} }}, users [{{ user: u, password: p }}] }} }}\nno_auth_user: u"
        )
    };
    std::thread::scope(|scope| {
        for (limits, is_limited) in
            [("max_file: 6M", false), ("max_file: 10M, max_bytes_required: true", true)]
        {
            scope.spawn(move || {
                let home = Home::on(Nats::configured(1, |_| account(limits)));
                let node = home.server(&[]);
                let stream =
                    |name| ask(&home.nats(), &format!("$JS.API.STREAM.INFO.sparkcast_{name}"), "");
                assert_eq!(
                    stream("log")["config"]["max_bytes"] == 4_000_000,
                    is_limited,
                    "{}",
                    stream("log")
                );
                eventually("it has a reserve", || {
                    (stream("store")["state"]["bytes"].as_u64() > Some(900_000)).then_some(())
                });
                fill_and_recover(&node);
            });
        }
    });
}

#[test]
fn a_nats_that_can_lose_commands_is_refused_by_the_name_of_its_setting() {
    let home = Home::on(Nats::start(1));
    let config = json!({ "name": "sparkcast_log", "subjects": ["sparkcast.log.>"], "description": "Sparkcast cluster format 2", "storage": "memory" });
    ask(&home.nats(), "$JS.API.STREAM.CREATE.sparkcast_log", &config.to_string());
    let mut careful = home.serve(&[]);
    careful.env_remove("SPARKCAST_NATS_ACCEPT_LOSS");
    assert_fails(&mut careful, 1, r#"storage: "memory""#);
    assert_fails(&mut careful, 1, "--nats-accept-loss");
    if Nats::version().contains("v2.9.") {
        assert_fails(careful.args(["--nats-name", "other"]), 1, "sync_interval: always");
    }
    home.server(&[]).get("/readyz");
}

#[test]
fn a_scene_with_a_bad_entry_is_set_aside_until_it_is_deleted() {
    let home = Home::on(Nats::start(1));
    let node = home.server(&[]);
    for scene in ["bad", "good"] {
        node.expect(201, &format!("PUT /v1/scenes/{scene}"), json!({}));
    }
    ask(&home.nats(), "sparkcast.log.scene.bad", "{");
    for node in [&node, &home.server(&[])] {
        assert_eq!(node.get("/v1/scenes")["scenes"].as_array().unwrap().len(), 1);
        assert_eq!(node.get("/healthz")["set_aside"], json!([{ "kind": "scene", "name": "bad" }]));
        node.expect(503, "PUT /v1/scenes/bad", json!({}));
    }
    node.expect(200, "DELETE /v1/scenes/bad", Value::Null);
    node.expect(201, "PUT /v1/scenes/bad", json!({}));
    assert_eq!(node.get("/healthz")["status"], "ok");
}

#[test]
fn after_nats_has_lost_its_store_old_and_new_nodes_take_each_others_tokens() {
    let home = Home::on(Nats::start(1));
    let old = home.server(&["--token", ADMIN]);
    let lost = old.bearing(ADMIN).token("view", "v");
    home.nats().wipe();
    eventually("it is not ready", || (old.raw("GET /readyz", "").status() == 503).then_some(()));
    let new = home.server(&["--token", ADMIN]);
    eventually("it is ready", || old.raw("GET /readyz", "").status().is_success().then_some(()));
    for (one, other) in [(&new, &old), (&old, &new)] {
        other.bearing(&one.bearing(ADMIN).token("view", "v")).get("/v1/scenes");
        one.bearing(&lost).expect(401, "GET /v1/scenes", Value::Null);
    }
}

#[test]
fn a_cluster_is_not_upgraded_while_an_earlier_node_is_heard() {
    let home = Home::on(Nats::start(1));
    let config = json!({ "name": "sparkcast_log", "subjects": ["sparkcast.log.>"], "description": "Sparkcast cluster format 1" });
    ask(&home.nats(), "$JS.API.STREAM.CREATE.sparkcast_log", &config.to_string());
    let (mut link, census) =
        (TcpStream::connect(home.nats().address(0)).unwrap(), r#"{"node":1,"viewers":{}}"#);
    write!(link, "CONNECT {{\"verbose\":false}}\r\n").unwrap();
    let mut earlier = link.try_clone().unwrap();
    std::thread::spawn(move || {
        while write!(earlier, "PUB sparkcast.news.census {}\r\n{census}\r\n", census.len()).is_ok()
        {
            std::thread::sleep(std::time::Duration::from_millis(50));
        }
    });
    assert_fails(&mut home.serve(&[]), 1, "stop them all");
    link.shutdown(std::net::Shutdown::Both).unwrap();
    home.server(&[]).get("/readyz");
}
