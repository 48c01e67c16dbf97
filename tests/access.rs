//! Who gets in.

use std::io::{BufRead, BufReader, Read, Write};

use serde_json::{Value, json};
use sparkcast_viewer::{Connection, Follower, Gpu, Viewer};

use crate::support::{ADMIN, Caller, Home, Server, assert_fails, eventually, sparkcast};

fn guarded() -> (Server, Caller) {
    let server = Server::with(&["--token", ADMIN]);
    let admin = server.bearing(ADMIN);
    (server, admin)
}

/// A token and its id.
fn mint(admin: &Caller, role: &str, scene: &str, expires_in: Option<u32>) -> (String, String) {
    let minted = admin.expect(
        201,
        "POST /v1/tokens",
        json!({ "role": role, "scenes": [scene], "subject": "p", "expires_in": expires_in }),
    );
    ["token", "id"].map(|key| minted[key].as_str().unwrap().to_owned()).into()
}

/// What a route is about, and one of those.
pub fn subject_of(path: &str) -> (&'static str, Value) {
    match path.split('/').nth(4) {
        Some("solids") => ("solids", json!({ "shape": "plane" })),
        Some("forces") => ("forces", json!({ "kind": "vortex", "radius": 1, "acceleration": 1 })),
        _ => ("emitters", json!({ "effect": "embers" })),
    }
}

/// Who may use each operation, stated apart from the server's own table: everyone, and then the
/// holders of tokens for another scene, for this one as viewer, player and admin, and for all
/// scenes as viewer and admin.
fn allowed(operation: &str) -> &'static str {
    match operation {
        "getHealth" | "getReadiness" | "getOpenApi" | "getDocs" | "getScenePage"
        | "getEffectSchema" | "fireTrigger" | "fireTriggerByGet" | "getStudio" | "getDoctor"
        | "getModule" | "getThreeModule" | "getPixiModule" | "getWebGl2Module"
        | "getModuleTypes" | "getBuiltInMesh" => "E O V P A v a",
        "listEffects" | "getEffect" | "getProgram" | "listTextures" | "getTexture"
        | "listMeshes" | "getMesh" | "listFonts" | "getFont" | "listScenes" | "listShows"
        | "getShow" | "followEvents" | "sendCommands" => "O V P A v a",
        "getScene" | "listEmitters" | "getEmitter" | "getChecksum" | "followSceneEvents"
        | "openStream" | "getSceneTexture" | "getSceneMesh" | "listParticles" | "listRuns"
        | "listViewers" | "listSolids" | "getSolid" | "listForces" | "getForce"
        | "getSceneCollider" => "V P A v a",
        "createSolid" | "putSolid" | "updateSolid" | "renewSolid" | "deleteSolid"
        | "deleteSolids" | "createForce" | "putForce" | "updateForce" | "renewForce"
        | "deleteForce" | "deleteForces" => "P A a",
        "createEmitter" | "putEmitter" | "updateEmitter" | "deleteEmitter" | "burstEmitter"
        | "pauseEmitter" | "resumeEmitter" | "renewEmitter" | "renewEmitters"
        | "deleteEmitters" => "P A a",
        "putScene" | "updateScene" | "deleteScene" | "runShow" | "cancelRun" | "listTriggers"
        | "getTrigger" | "putTrigger" | "deleteTrigger" | "revokeTrigger" | "testTrigger"
        | "getLastCall" | "getQueue" | "skipAlert" | "deleteAlert" | "clearQueue" => "A a",
        "mintToken" | "revokeToken" | "listTokens" => "O A a",
        "getMetrics" => "v a",
        "putEffect" | "deleteEffect" | "putTexture" | "deleteTexture" | "putMesh"
        | "deleteMesh" | "putFont" | "deleteFont" | "putShow" | "deleteShow" | "importEffect"
        | "listAllTriggers" => "a",
        _ => panic!("say who may use {operation}"),
    }
}

#[test]
fn every_route_admits_exactly_those_it_should() {
    let (server, admin) = guarded();
    let expired = mint(&admin, "admin", "*", Some(1)).0;
    let (revoked, id) = mint(&admin, "admin", "*", None);
    admin.expect(204, &format!("DELETE /v1/tokens/{id}"), Value::Null);
    let foreign = mint(&guarded().1, "admin", "*", None).0;
    let holders = [
        ("O", "admin", "hal"),
        ("V", "view", "hall"),
        ("P", "play", "ha*"),
        ("A", "admin", "hall"),
        ("v", "view", "*"),
        ("a", "admin", "*"),
    ];
    let holders =
        holders.map(|(letter, role, scene)| (letter, mint(&admin, role, scene, Some(999)).0));
    // {"alg":"none"} with an admin's claims.
    let unsigned = format!("eyJhbGciOiJub25lIn0.{}.", holders[5].1.split('.').nth(1).unwrap());
    eventually("the token expires", || {
        (server.bearing(&expired).raw("GET /v1/scenes", "").status() == 401).then_some(())
    });

    let (document, mut walked) = (server.get("/openapi.json"), 0);
    for (path, operations) in document["paths"].as_object().unwrap() {
        for (method, operation) in operations.as_object().unwrap() {
            let path = path
                .replace("{scene}", "hall")
                .replace("{id}", "e")
                .replace("{name}", "e")
                .replace("{hash}", "e")
                .replace("{secret}", "e");
            let (request, allowed) = (
                format!("{} {path}", method.to_uppercase()),
                allowed(operation["operationId"].as_str().unwrap()),
            );
            // A token for its example's scene would be wider than some of these.
            let example = operation["requestBody"]["content"]["application/json"].get("example");
            let body = example.filter(|_| path != "/v1/tokens").map(Value::to_string);
            let outcome = |caller: &Caller| {
                let (kind, mut thing) = subject_of(&path);
                thing["owner"] = json!("p");
                admin.raw(&format!("PUT /v1/scenes/hall/{kind}/e"), thing.to_string());
                let status =
                    caller.raw(&request, body.as_deref().unwrap_or_default()).status().as_u16();
                assert!(status < 500, "{request}");
                Some(status).filter(|status| [401, 403].contains(status))
            };
            let strangers = [&expired, &revoked, &foreign, &unsigned, "the-admin-toke"]
                .map(|it| server.bearing(it));
            for caller in strangers.iter().chain([&*server]) {
                assert_eq!(outcome(caller), (!allowed.contains('E')).then_some(401), "{request}");
            }
            for (letter, token) in &holders {
                assert_eq!(
                    outcome(&server.bearing(token)),
                    (!allowed.contains(letter)).then_some(403),
                    "{letter}: {request}"
                );
            }
            walked += 1;
        }
    }
    assert!(walked >= 53);
}

#[test]
fn a_connection_outlasts_a_refusal_that_comes_before_its_body() {
    let (server, _) = guarded();
    let mut stream = BufReader::new(server.tcp());
    let mut answer = |request: &str| {
        stream.get_mut().write_all(request.as_bytes()).unwrap();
        let mut lines = stream.by_ref().lines().map(Result::unwrap);
        lines.find_map(|line| Some(line.split_once("HTTP/1.1 ")?.1[..3].to_owned()))
    };
    let refused = answer("POST /v1/tokens HTTP/1.1\r\nhost: h\r\ncontent-length: 2\r\n\r\n");
    let next = answer("{}GET /healthz HTTP/1.1\r\nhost: h\r\n\r\n");
    assert_eq!([refused, next], ["401", "200"].map(|it| Some(it.to_owned())));
}

#[test]
fn a_token_sees_only_its_scenes_and_a_player_sends_no_definitions() {
    let (server, admin) = guarded();
    admin.expect(201, "PUT /v1/scenes/other", json!({}));
    let player = server.bearing(&mint(&admin, "play", "s", None).0);
    player.expect(403, "POST emitters", json!({ "effect": { "layers": [{ "life": 1 }] } }));
    player.expect(201, "POST emitters", json!({ "effect": "swarm" }));
    assert_eq!(player.get("/v1/scenes")["scenes"].as_array().unwrap().len(), 1);
}

#[test]
fn a_public_scene_can_be_viewed_and_not_changed_until_it_is_private_again() {
    let (server, admin) = guarded();
    admin.expect(201, "PUT /v1/scenes/s", json!({ "public": true }));
    let mut socket = server.socket("");
    assert_eq!(socket.receive()["type"], "snapshot");
    server.get("checksum");
    server.expect(401, "POST emitters", json!({ "effect": "swarm" }));
    admin.expect(200, "PATCH /v1/scenes/s", json!({ "public": false }));
    assert_eq!(socket.farewell().0, 1008);
    server.expect(401, "GET checksum", Value::Null);
}

#[test]
fn streams_end_with_their_token_unless_it_is_renewed() {
    let (server, admin) = guarded();
    let ((brief, _), (lasting, id)) =
        (mint(&admin, "view", "s", Some(3)), mint(&admin, "view", "s", None));
    let [mut left, mut renewed, mut swapped] =
        [(); 3].map(|()| server.socket(&format!("?token={brief}")));
    let events = [&brief, &lasting]
        .map(|token| server.raw(&format!("GET events?token={token}"), "").into_body());
    let [mut brief_events, mut lasting_events] = events.map(|body| body.into_reader());
    renewed.receive();
    renewed.send(json!({ "type": "renew", "token": lasting }));
    assert_eq!(renewed.receive(), json!({ "type": "renewed", "expires": null }));
    // Long enough that the refusal, which names it, does not fit a close frame.
    let other = "o".repeat(64);
    swapped.send(json!({ "type": "renew", "token": mint(&admin, "admin", &other, None).0 }));
    let (code, reason) = swapped.farewell();
    assert_eq!((code, reason.len()), (1008, 123));
    assert!(reason.starts_with(&format!("the token has the role `admin` in {other}.")), "{reason}");

    assert_eq!(left.farewell(), (1008, "the token has expired".into()));
    brief_events.read_to_end(&mut Vec::new()).unwrap();
    renewed.send(json!({ "type": "probe", "sent": 1 }));
    assert_eq!(renewed.receive()["type"], "clock");
    admin.expect(204, &format!("DELETE /v1/tokens/{id}"), Value::Null);
    assert_eq!(renewed.farewell(), (1008, "the token has been revoked".into()));
    lasting_events.read_to_end(&mut Vec::new()).unwrap();
}

#[test]
fn the_viewer_renews_without_reconnecting_and_says_when_it_is_refused() {
    let (server, admin) = guarded();
    let url = format!("http://{}/view/s", server.address);
    assert_fails(&mut sparkcast(&["view", &url, "--headless"]), 1, "needs a token");
    let mut viewer = Viewer::new(&Gpu::headless().unwrap());
    let brief = mint(&admin, "view", "s", Some(3)).0;
    let mut follower = Follower::connect(&format!("{url}?token={brief}").parse().unwrap());
    eventually("the viewer joins", || follower.update(&mut viewer, drop));
    follower.client.renew(mint(&admin, "view", "s", None).0);
    eventually("the token expires", || {
        (server.bearing(&brief).raw("GET /v1/scenes", "").status() == 401).then_some(())
    });
    let settled = follower.update(&mut viewer, drop).unwrap().tick + 30;
    eventually("it hears more", || {
        follower.update(&mut viewer, drop).filter(|_| follower.client.settled() > Some(settled))
    });
    assert_eq!(
        (follower.client.connection(), admin.metric("snapshots_total")),
        (&Connection::Live, 1.0)
    );
}

#[test]
fn tokens_and_revocations_last_until_the_admin_token_changes() {
    let (server, admin) = guarded();
    let [(kept, _), (revoked, id)] = [(); 2].map(|()| mint(&admin, "view", "s", None));
    admin.expect(204, &format!("DELETE /v1/tokens/{id}"), Value::Null);
    let statuses = |server: &Server| {
        [&kept, &revoked].map(|it| server.bearing(it).raw("GET /v1/scenes", "").status().as_u16())
    };
    let server = server.crash(&["--token", ADMIN]);
    assert_eq!(statuses(&server), [200, 401]);
    assert_eq!(statuses(&server.crash(&["--token", "another"])), [401, 401]);
}

#[test]
fn off_loopback_a_token_is_made_shown_once_kept_and_never_logged() {
    let home = Home::new();
    let start = || {
        home.start(home.serve(&["--listen", "0.0.0.0:0", "--log-json"]).env("RUST_LOG", "trace"))
    };
    let mut server = start();
    let token =
        server.stdout.next().unwrap().unwrap().strip_prefix("admin token: ").unwrap().to_owned();
    server.expect(401, "GET /v1/scenes", Value::Null);
    server.stop();

    let server = start();
    assert_eq!(std::fs::read_to_string(home.path("data/admin-token")).unwrap().trim(), token);
    let minted = mint(&server.bearing(&token), "view", "s", None).0;
    let mut socket = server.socket(&format!("?token={minted}"));
    socket.send(json!({ "type": "renew", "token": token }));
    eventually("the renewal is answered", || (socket.receive()["type"] == "renewed").then_some(()));
    server.expect(404, &format!("GET /nowhere/{token}?token={token}"), Value::Null);
    server.bearing(&token).expect(404, &format!("DELETE /v1/tokens/{token}"), Value::Null);
    let log = server.stop().log();
    let events: Vec<Value> = log.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert!(events.iter().any(|event| event["route"] == "/v1/scenes/{scene}/stream"));
    assert!(!log.contains(&token) && !log.contains(minted.rsplit('.').next().unwrap()));
}

#[test]
fn a_foreign_page_cannot_drive_an_open_server() {
    let server = Server::start();
    let body = || json!({ "effect": "swarm" });
    let rebound =
        server.header("host", "evil.example:7878").header("origin", "http://evil.example:7878");
    let embedded =
        server.header("sec-fetch-site", "cross-site").header("sec-fetch-mode", "no-cors");
    let pages = ["https://evil.example", "null", "http://127.0.0.1:1"]
        .map(|it| server.header("origin", it));
    for page in pages.iter().chain([&rebound, &embedded]) {
        page.expect(403, "POST emitters", body());
        page.expect(403, "GET stream", Value::Null);
    }
    assert_eq!(server.get("/v1/scenes"), json!({ "scenes": [], "next": null }));
    server.header("origin", &format!("http://{}", server.address)).expect(
        201,
        "POST emitters",
        body(),
    );
    server.header("host", "localhost:7878").expect(201, "POST emitters", body());
}

#[test]
fn listed_origins_may_read_answers() {
    let server = Server::with(&[
        "--token",
        ADMIN,
        "--allow-origin",
        "https://Game.example:443/,http://localhost:3000",
    ]);
    let page = server.header("origin", "https://game.example");
    let preflight =
        page.header("access-control-request-method", "PATCH").raw("OPTIONS emitters/e", "");
    let header =
        |name: &str| preflight.headers()[format!("access-control-allow-{name}")].to_str().unwrap();
    assert_eq!([header("origin"), header("methods")], ["https://game.example", "PATCH"]);
    assert!(
        header("headers").contains("authorization")
            && header("headers").contains("idempotency-key")
    );
    let refused = page.raw("GET /v1/scenes", "");
    assert!(
        refused.status() == 401
            && refused.headers()["access-control-allow-origin"] == "https://game.example"
    );
    let other = server
        .header("origin", "https://game.example.evil")
        .bearing(ADMIN)
        .raw("GET /v1/scenes", "");
    assert!(other.status() == 403 && !other.headers().contains_key("access-control-allow-origin"));
    assert_fails(&mut Home::new().serve(&["--allow-origin", "game.example"]), 1, "not an origin");
}

#[test]
fn a_token_that_is_revoked_while_its_body_comes_does_nothing() {
    let (server, admin) = guarded();
    let ((token, id), body) =
        (mint(&admin, "admin", "*", None), r#"{"scenes": ["*"], "role": "admin"}"#);
    let head = format!(
        "authorization: Bearer {token}\r\nexpect: 100-continue\r\ncontent-length: {}",
        body.len()
    );
    let (mut stream, mut go_on) = (server.tcp(), [0; 25]);
    write!(stream, "POST /v1/tokens HTTP/1.1\r\nconnection: close\r\n{head}\r\n\r\n").unwrap();
    stream.read_exact(&mut go_on).unwrap();
    admin.expect(204, &format!("DELETE /v1/tokens/{id}"), Value::Null);
    stream.write_all(body.as_bytes()).unwrap();
    assert!(std::io::read_to_string(stream).unwrap().starts_with("HTTP/1.1 401"));
}
