//! What outlasts a step of the clock, a NATS that is away, and a link that is cut.

use std::fs;
use std::thread::sleep;
use std::time::Duration;

use serde_json::{Value, json};
use sparkcast_client::{Client, ClientEvent, Recording, Tick, Timeline};

use crate::support::{
    Caller, Home, Nats, Proxy, Running, Server, Socket, eventually, sparkcast, with_clock_moved,
};

fn tie_and_lease(server: &Caller) -> Socket {
    let mut socket = server.socket("");
    socket.expect(201, json!({ "type": "spawn", "id": "tied", "effect": "wand", "tied": true }));
    server.expect(
        201,
        "PUT /v1/scenes/other/emitters/leased",
        json!({ "effect": "wand", "lease": 15 }),
    );
    socket
}

/// Keeps a socket from being closed as idle.
fn wait(socket: &mut Socket, seconds: u32) {
    for _ in 0..seconds {
        socket.send(json!({ "type": "probe", "sent": 0 }));
        sleep(Duration::from_secs(1));
    }
}

fn assert_both_last(server: &Caller) {
    server.get("emitters/tied");
    server.get("/v1/scenes/other/emitters/leased");
}

#[test]
fn a_step_of_the_clock_ends_no_tie_and_no_lease() {
    let home = Home::new();
    let (mut command, offset) = (home.serve(&[]), home.path("offset"));
    fs::write(&offset, "+0").unwrap();
    with_clock_moved(&mut command, 0)
        .env_remove("FAKETIME")
        .env("FAKETIME_TIMESTAMP_FILE", &offset);
    let server = home.start(command.env("FAKETIME_CACHE_DURATION", "1"));
    let (_socket, before) = (tie_and_lease(&server), server.now());
    fs::write(&offset, "+3600").unwrap();
    eventually("the clock steps", || (server.now() > before + 3600 * 60).then_some(()));
    assert_both_last(&server);

    // The other scene has had no command since.
    server.expect(200, "PATCH emitters/tied", json!({ "position": [1, 0] }));
    drop(server);
    assert_both_last(&home.start(with_clock_moved(&mut home.serve(&[]), 3600)));
}

#[test]
fn twenty_seconds_without_nats_end_no_tie_and_no_lease() {
    let home = Home::on(Nats::start(1));
    let [one, other] = [home.server(&[]), home.server(&[])];
    let mut socket = tie_and_lease(&one);
    home.nats().kill_all();
    wait(&mut socket, 20);
    home.nats().revive();
    for node in [&other, &one] {
        eventually("it is ready", || {
            node.raw("GET /v1/scenes", "").status().is_success().then_some(())
        });
        assert_both_last(node);
    }
    socket.expect(200, json!({ "type": "move", "id": "tied", "position": [1, 0] }));
    // It knows of the outage only from the log.
    let later = home.server(&[]);
    later.get("emitters/tied");
    eventually("the lease that nobody renews ends", || {
        wait(&mut socket, 1);
        later.ids("other").is_empty().then_some(())
    });
    later.get("emitters/tied");
}

#[test]
fn a_socket_is_closed_if_other_nodes_took_its_node_for_dead() {
    let home = Home::on(Nats::start(1));
    let [paused, other] = [home.server(&["--limit", "idle_seconds=600"]), home.server(&[])];
    let mut socket = tie_and_lease(&paused);
    paused.process.signal("-STOP");
    eventually("the tie lapses", || other.ids("s").is_empty().then_some(()));
    other.expect(201, "PUT emitters/later", json!({ "effect": "wand" }));
    paused.process.signal("-CONT");
    assert_eq!(socket.farewell().0, 1012);
}

fn ticking() -> Value {
    json!({ "effect": { "layers": [{ "emit": { "rate": 60 }, "life": 0.1, "events": ["died"] }] } })
}

fn assert_unbroken(ticks: &[Tick]) {
    assert!(ticks.array_windows().all(|&[one, next]| next == one + 1), "{ticks:?}");
}

#[test]
fn a_viewer_and_a_recorder_that_come_back_hear_each_death_once() {
    let server = Server::start();
    let (proxy, file) = (Proxy::to(&server.address), server.home.path("a.spark"));
    let url = format!("http://{}/view/s", proxy.address);
    let recorder = Running::start(sparkcast(&["record", &url]).arg(&file));
    let (mut client, mut timeline, mut heard) =
        (Client::connect(&url.parse().unwrap()), Timeline::default(), Vec::new());
    let mut listen_until = |tick: i64| {
        eventually("it hears of the tick", || {
            client.update(&mut timeline, |event| match event {
                ClientEvent::Particle(death) => heard.push(death.tick),
                other => assert_ne!(other, ClientEvent::Missed),
            });
            (heard.last() >= Some(&Tick(tick))).then_some(())
        });
    };
    let recorded = || Recording::read(fs::File::open(&file).ok()?).ok();
    eventually("it records", recorded);
    server.expect(201, "PUT emitters/e", ticking());
    listen_until(server.now() + 30);
    proxy.cut();
    server.checksum(server.now() + 60);
    let server = server.crash(&[]);
    proxy.mend();
    let last = Tick(server.now() + 30);
    listen_until(last.0);
    assert_unbroken(&heard);

    let recording = eventually("it has recorded that", || {
        recorded().filter(|it| !it.particle_events(last..=last).is_empty())
    });
    drop(recorder);
    let kept = recording.particle_events(Tick(0)..=last).iter().map(|it| it.tick);
    assert!(
        kept.eq(heard.into_iter().take_while(|&tick| tick <= last))
            && !recording.has_missed_events()
    );
}

#[test]
fn one_that_was_away_for_longer_than_the_history_is_told_so() {
    let server = Server::start();
    let start = server.expect(201, "PUT emitters/e", ticking())["tick"].as_i64().unwrap();
    server.checksum(start + 30);
    let mut socket = server.socket(&format!("?reported={}", start - 3600));
    assert_eq!(
        [socket.receive()["type"].take(), socket.receive()["type"].take()],
        ["snapshot", "missed"]
    );
    assert!(socket.receive()["events"][0]["tick"].as_i64().unwrap() < start + 10);
}
