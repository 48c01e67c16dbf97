//! Metrics, the manual, and stopping.

use std::io::Read;

use serde_json::{Value, json};

use crate::support::{Server, eventually};

#[test]
fn metrics_follow_what_happens() {
    let server = Server::start();
    server.expect(201, "POST emitters", json!({ "effect": "swarm" }));
    let mut socket = server.socket("");
    socket.receive();
    let posts = r#"requests_total{method="POST",route="/v1/scenes/{scene}/emitters",status="201"}"#;
    for name in ["scenes", "emitters", "viewers", "commands_total", "snapshots_total", posts] {
        assert_eq!(server.metric(name), 1.0, "{name}");
    }
    assert!(
        server.metric("reserved_particles") == 10_000.0
            && server.metric("commit_seconds_count") > 0.0
    );
    drop(socket);
    eventually("the viewer is gone", || (server.metric("viewers") == 0.0).then_some(()));
}

#[test]
fn stopping_tells_viewers_to_come_back_and_leaves_nothing_to_replay() {
    let server = Server::start();
    server.expect(201, "PUT emitters/e", json!({ "effect": "swarm" }));
    let (mut socket, events) = (server.socket(""), server.raw("GET events", ""));
    socket.receive();
    server.terminate();
    assert!(matches!(socket.farewell(), (1012, reason) if reason.contains("come back")));
    let mut told = String::new();
    events.into_body().into_reader().read_to_string(&mut told).unwrap();
    assert!(told.starts_with("retry:"));

    let home = server.stop();
    assert_eq!(
        home.database().query_row("SELECT count(*) FROM entries", [], |row| row.get(0)),
        Ok(0)
    );
    assert_eq!(home.server(&[]).get("emitters/e")["effect"], "swarm");
}

#[test]
fn every_example_in_the_openapi_document_works_and_is_on_the_page() {
    let server = Server::start();
    let (document, page) = (
        server.get("/openapi.json"),
        server.raw("GET /docs", "").body_mut().read_to_string().unwrap(),
    );
    assert!(!page.contains("://") && !page.contains("<script"));
    let mut examples = 0;
    for (path, operations) in document["paths"].as_object().unwrap() {
        for (method, operation) in operations.as_object().unwrap() {
            assert!(
                page.contains(&format!("<b>{}</b> {path}<", method.to_uppercase())),
                "{method} {path}"
            );
            let Some(example) =
                operation["requestBody"]["content"]["application/json"].get("example")
            else {
                continue;
            };
            let (kind, thing) = crate::access::subject_of(path);
            server.raw(&format!("PUT {kind}/e"), thing.to_string());
            let path = path.replace("{scene}", "s").replace("{id}", "e").replace("{name}", "e");
            let mut response =
                server.raw(&format!("{} {path}", method.to_uppercase()), example.to_string());
            let answer: Value = response.body_mut().read_json().unwrap();
            let schema = operation["responses"][response.status().as_str()]["content"]["application/json"]["schema"]["$ref"].as_str();
            let schema = document
                .pointer(&schema.unwrap_or_else(|| panic!("{path}: {answer}"))[1..])
                .unwrap();
            assert!(
                answer
                    .as_object()
                    .unwrap()
                    .keys()
                    .eq(schema["properties"].as_object().unwrap().keys()),
                "{path}"
            );
            examples += 1;
        }
    }
    assert!(examples >= 8);
}
