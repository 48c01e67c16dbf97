//! Large snapshots, and links on which they take long.

use std::io::Read;
use std::time::Duration;

use flate2::read::GzDecoder;
use serde_json::{Value, json};
use sparkcast_client::{Client, ClientEvent, Timeline};

use crate::support::{Proxy, Server, eventually};

/// Starts so many emitters with a program each, of some 20 kB that do not compress well.
fn fill(server: &Server, count: u64) {
    for seed in 0..count {
        let mut rng = fastrand::Rng::with_seed(seed);
        let points: Vec<_> = (0..250).map(|_| [rng.f32(), rng.f32(), rng.f32()]).collect();
        let layer = json!({ "emit": { "rate": 1 }, "life": 1, "init": [{ "type": "polyline", "points": points }] });
        server.expect(
            201,
            &format!("PUT emitters/e{seed}"),
            json!({ "effect": { "layers": [layer, layer] } }),
        );
    }
}

#[test]
fn a_large_snapshot_is_gzipped_only_for_those_who_ask() {
    let server = Server::start();
    assert_eq!(server.socket("?snapshot=gzip").receive()["type"], "snapshot");
    fill(&server, 8);
    let (mut plain, mut packed) = (server.socket(""), server.socket("?snapshot=gzip"));
    let pieces =
        std::iter::repeat_with(|| packed.0.read().unwrap()).inspect(|it| assert!(it.is_binary()));
    let pieces: Vec<_> = pieces.map(|it| it.into_data()).take_while(|it| !it.is_empty()).collect();
    let mut text = String::new();
    GzDecoder::new(&*pieces.concat()).read_to_string(&mut text).unwrap();
    assert!(pieces.len() > 1 && pieces.concat().len() < text.len() / 2, "{}", pieces.len());
    let snapshot: Value = serde_json::from_str(&text).unwrap();
    assert_eq!(snapshot["timeline"]["programs"], plain.receive()["timeline"]["programs"]);
}

#[test]
fn a_client_waits_for_a_snapshot_that_keeps_coming_for_longer_than_any_silence() {
    let server = Server::start();
    fill(&server, 40);
    let proxy = Proxy::to(&server.address);
    let url = format!("http://{}/view/s", proxy.address).parse().unwrap();
    let join = || {
        let (mut client, mut timeline, mut joins) = (Client::connect(&url), Timeline::default(), 0);
        eventually("it has the scene", || {
            client
                .update(&mut timeline, |event| joins += u32::from(event == ClientEvent::Connected));
            client.link()
        });
        assert_eq!((joins, timeline.emitters().count()), (1, 40));
    };
    join();
    // Six seconds' worth, where five of silence end a connection.
    proxy.throttle(proxy.bytes() / 6);
    join();
    assert_eq!(proxy.connections(), 2);
}

#[test]
fn a_viewer_keeps_the_frames_and_the_messages_that_pile_up_behind_its_snapshot() {
    let server = Server::with(&["--limit", "messages_per_second=50"]);
    // More than the kernel's buffers take.
    for number in 0..7 {
        let evenly =
            json!({ "type": "sphere", "radius": 1 + number, "surface": true, "evenly": 4096 });
        let layers = vec![json!({ "emit": { "rate": 1 }, "life": 1, "init": [evenly] }); 7];
        server.expect(
            201,
            &format!("PUT emitters/e{number}"),
            json!({ "effect": { "layers": layers } }),
        );
    }
    let mut slow = server.socket("");
    eventually("its snapshot is on its way", || {
        (server.metric("snapshots_total") > 0.0).then_some(())
    });
    // Each move is a frame, and the backlog has 256.
    for step in 0..300 {
        server.expect(200, "PATCH emitters/e0", json!({ "position": [step, 0] }));
        if step % 3 == 0 {
            slow.send(json!({ "type": "probe", "sent": step / 3 }));
        }
        std::thread::sleep(Duration::from_millis(17));
    }
    let heard = std::iter::repeat_with(|| slow.receive()).take_while(|it| it["sent"] != 99);
    assert_eq!(heard.filter(|it| it["type"] == "snapshot").count(), 1);
}
