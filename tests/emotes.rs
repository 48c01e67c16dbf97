//! Triggers that fetch pictures, from a mock of a service's CDN.

use std::collections::BTreeSet;
use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};

use crate::support::{Backend, Home, Server, eventually, picture, with_clock_moved};
use crate::webhooks::trigger;

const RED: [u8; 4] = [255, 0, 0, 255];
const GREEN: [u8; 4] = [0, 255, 0, 255];
const BLUE: [u8; 4] = [0, 0, 255, 255];

fn still(color: [u8; 4], side: u32) -> Vec<u8> {
    let mut file = Vec::new();
    let mut encoder = png::Encoder::new(&mut file, side, 8);
    encoder.set_color(png::ColorType::Rgba);
    encoder.write_header().unwrap().write_image_data(&color.repeat(8 * side as usize)).unwrap();
    file
}

/// Green for half a second, and then blue.
fn blinking() -> Vec<u8> {
    let mut encoder = gif::Encoder::new(Vec::new(), 8, 8, &[]).unwrap();
    for color in [GREEN, BLUE] {
        let frame = gif::Frame { delay: 50, ..gif::Frame::from_rgba(8, 8, &mut color.repeat(64)) };
        encoder.write_frame(&frame).unwrap();
    }
    encoder.into_inner().unwrap()
}

/// Its origin, and the paths that it has been asked for.
fn cdn(elsewhere: String) -> (String, Arc<Mutex<BTreeSet<String>>>) {
    let (listener, asked) =
        (TcpListener::bind("127.0.0.1:0").unwrap(), Arc::<Mutex<BTreeSet<_>>>::default());
    let found = (format!("http://{}", listener.local_addr().unwrap()), asked.clone());
    std::thread::spawn(move || {
        let mut kept_waiting = Vec::new();
        for mut stream in listener.incoming().flatten() {
            let lines = BufReader::new(&stream).lines().map_while(Result::ok);
            let head = Vec::from_iter(lines.take_while(|it| !it.is_empty()));
            let path = head[0].split(' ').nth(1).unwrap().to_owned();
            asked.lock().unwrap().insert(path.clone());
            let (status, body) = match &*path {
                "/red" => ("200 OK".to_owned(), still(RED, 8)),
                "/blinking" => ("200 OK".to_owned(), blinking()),
                "/wide" => ("200 OK".to_owned(), still(RED, 3000)),
                "/heavy" => ("200 OK".to_owned(), vec![0; 5 << 20]),
                "/page" => ("200 OK".to_owned(), b"<html>".into()),
                "/moved" => ("302 Found\r\nLocation: red".to_owned(), Vec::new()),
                "/away" => (format!("302 Found\r\nLocation: {elsewhere}/red"), Vec::new()),
                "/slow" => {
                    kept_waiting.push(stream);
                    continue;
                }
                _ => ("404 Not Found".to_owned(), Vec::new()),
            };
            let head = format!(
                "HTTP/1.1 {status}\r\nConnection: close\r\nContent-Length: {}\r\n\r\n",
                body.len()
            );
            _ = stream.write_all(&[head.into_bytes(), body].concat());
        }
    });
    found
}

#[test]
fn each_particle_plays_one_of_the_fetched_pictures_also_after_a_restart() {
    let (server, (origin, _)) = (Server::start(), cdn(String::new()));
    server.expect(
        201,
        "PUT /v1/scenes/s",
        json!({ "camera": { "height": 10 }, "tone_mapping": "clip" }),
    );
    // Twenty-five still squares, each 20 pixels from the next.
    let places = Vec::from_iter((0..25).map(|it| [it % 5 * 2 - 4, it / 5 * 2 - 4]));
    let layer = json!({
        "emit": { "burst": 25 }, "life": 600, "look": { "size": 1.5, "texture": { "param": "pictures" } },
        "init": [{ "type": "points", "points": places }],
    });
    server.expect(
        201,
        "PUT /v1/effects/wall",
        json!({ "params": { "pictures": { "default": "square" } }, "layers": [layer] }),
    );
    let pictures = json!({ "from": "/fragments/*/emote/id", "format": format!("{origin}/{{}}"), "origins": [origin] });
    let command =
        json!({ "type": "spawn", "effect": "wall", "seed": 1, "schedule": { "active": 600 } });
    let hook = trigger(&server, json!({ "command": command, "params": { "pictures": pictures } }));
    let fragments = json!([{ "emote": { "id": "moved" } }, { "emote": null }, { "emote": { "id": "blinking" } }]);
    let fired = server.expect(200, &hook, json!({ "fragments": fragments }));
    assert_eq!(fired["warnings"], Value::Null);
    assert_eq!(server.get("/v1/textures")["textures"], json!([]));

    let mut longer = server.get("/v1/effects/wall");
    longer["layers"][0]["life"] = json!(599);
    assert_eq!(server.expect(200, "PUT /v1/effects/wall", longer)["edited_emitters"], 1);

    let server = server.crash(&[]);
    let colors = |tick| {
        let pixels = picture(&server, Backend::Lavapipe, tick);
        Vec::from_iter((0..25).map(|it| pixels[(it / 5 * 20 + 10) * 100 + it % 5 * 20 + 10]))
    };
    let start = fired["tick"].as_i64().unwrap();
    let tick = start + 15 + (server.now() - start) / 60 * 60;
    let pairs = BTreeSet::from_iter(colors(tick).into_iter().zip(colors(tick + 30)));
    assert_eq!(pairs, [(RED, RED), (GREEN, BLUE), (BLUE, GREEN)].into());
}

#[test]
fn pictures_that_fail_or_lie_elsewhere_are_left_out_and_the_alert_plays() {
    let (elsewhere, asked_elsewhere) = cdn(String::new());
    let (server, (origin, asked)) = (Server::start(), cdn(elsewhere.clone()));
    let pictures = json!({ "from": "emotes", "origins": [origin] });
    let command = json!({ "type": "spawn", "effect": "emotes" });
    let hook = trigger(
        &server,
        json!({ "command": command, "params": { "pictures": pictures }, "cooldown": 0 }),
    );
    let failing = [
        ("absent", "404"),
        ("page", "not a whole"),
        ("wide", "3000x8"),
        ("heavy", "over 4 MiB"),
        ("away", "not listed"),
        ("slow", "too long"),
    ];
    let disguised = format!("{origin}@{}/red", &elsewhere["http://".len()..]);
    let strangers =
        [format!("{elsewhere}/red"), disguised, "file:///red.png".into(), "star".into()];
    let emotes =
        Vec::from_iter(failing.map(|it| format!("{origin}/{}", it.0)).into_iter().chain(strangers));

    server.expect(200, "POST triggers/t/test?dry_run=true", json!({ "emotes": emotes }));
    assert!(asked.lock().unwrap().is_empty());
    let fired = server.expect(200, &hook, json!({ "emotes": emotes }));
    let warnings = fired["warnings"].as_array().unwrap();
    assert!(
        warnings[0].as_str().unwrap().contains("4 of its addresses are not at a listed origin")
    );
    for ((path, cause), warning) in failing.iter().zip(&warnings[1..]) {
        assert!(
            [path, cause].iter().all(|it| warning.as_str().unwrap().contains(*it)),
            "{warning}"
        );
    }
    assert_eq!(
        (warnings.len(), &server.emitters("s")[0]["params"]["pictures"]),
        (7, &json!("star"))
    );
    assert!(asked_elsewhere.lock().unwrap().is_empty());

    server.expect(200, &hook, json!({ "emotes": format!("{origin}/absent {origin}/red") }));
    assert!(
        server.emitters("s")[1]["params"]["pictures"].as_str().unwrap().starts_with("fetched-")
    );
    // A stored texture would lose a GIF's other frames.
    assert_eq!(server.raw("PUT /v1/textures/blinking", blinking()).status(), 422);
}

#[test]
fn fetched_pictures_are_kept_while_their_alert_waits_and_are_then_deleted() {
    let (home, (origin, _)) = (Home::new(), cdn(String::new()));
    let server = home.server(&[]);
    let params = json!({ "pictures": { "from": "emote", "origins": [origin] } });
    let command = json!({ "type": "spawn", "effect": "emotes", "start_in": 86_400 });
    let hook = trigger(
        &server,
        json!({ "command": command, "params": params, "queue": true, "hold": 3600 }),
    );
    server.expect(200, &hook, Value::Null);
    let [kept, dropped] = ["red", "blinking"].map(|it| {
        let alert =
            server.expect(200, &hook, json!({ "emote": format!("{origin}/{it}") }))["id"].take();
        format!("DELETE queue/{}", alert.as_str().unwrap())
    });
    server.expect(200, &dropped, Value::Null);
    server.stop();

    let mut hurried = home.serve(&["--limit", "idle_seconds=86400"]);
    with_clock_moved(&mut hurried, 0)
        .env("FAKETIME", "+0 x40")
        .env_remove("FAKETIME_DONT_FAKE_MONOTONIC");
    let server = home.start(&mut hurried);
    let wait_for = |count: i64| {
        let stored =
            || home.database().query_row("SELECT count(*) FROM textures", [], |it| it.get(0));
        eventually("a picture is deleted", || (stored() == Ok(count)).then_some(()))
    };
    wait_for(1);
    server.expect(200, &kept, Value::Null);
    wait_for(0);
}
