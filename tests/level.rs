//! Solids, forces and wind, from REST to viewers.

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use sparkcast_client::{Client, ClientEvent, Local, ParticleEvent, Tick, Timeline};
use sparkcast_sim::Reporter;

use crate::support::{
    ADMIN, Backend, Caller, Home, Nats, Proxy, Running, Server, eventually, sparkcast, tally,
    viewer,
};

const HILLS: &[u8] = include_bytes!("../docs/village/hills.png");
const RAMP: &str = "v -9 2 -9\nv -9 2 9\nv 0 0 9\nv 0 0 -9\nf 1 2 3 4\n";

fn hail() -> Value {
    let update = json!([
        { "type": "gravity", "acceleration": [0, -20] }, { "type": "wind" }, { "type": "forces" },
        { "type": "collide", "with": "scene", "friction": 0.3 },
    ]);
    let init =
        json!([{ "type": "box", "size": [9, 0, 4] }, { "type": "constant", "velocity": [0, -9] }]);
    json!({ "layers": [{ "emit": { "rate": 100 }, "life": 5, "init": init, "update": update, "look": { "size": 0.2 } }] })
}

/// The commands that make a level, with hail over it.
fn level() -> [Value; 5] {
    [
        json!({ "type": "solid", "id": "ground", "shape": "heightmap", "texture": "hills", "size": [24, 4, 24], "position": [0, -5] }),
        json!({ "type": "solid", "id": "ramp", "shape": "mesh", "mesh": "ramp", "position": [0, -2] }),
        json!({ "type": "force", "id": "whirl", "kind": "vortex", "radius": 6, "acceleration": 9, "axis": [0, 1, 0] }),
        json!({ "type": "wind", "wind": [2, 0], "gusts": 1 }),
        json!({ "type": "spawn", "id": "hail", "effect": "hail", "seed": 1 }),
    ]
}

/// Gives the tick at which the hail starts.
fn build(server: &Caller) -> i64 {
    assert_eq!(server.raw("PUT /v1/textures/hills", HILLS).status(), 201);
    assert_eq!(server.raw("PUT /v1/meshes/ramp", RAMP).status(), 201);
    server.expect(201, "PUT /v1/effects/hail", hail());
    let commands = level().map(|mut it| {
        it["scene"] = json!("s");
        it
    });
    let answers =
        server.expect(200, "POST /v1/commands", json!({ "commands": commands, "atomic": true }));
    answers["answers"][4]["tick"].as_i64().unwrap_or_else(|| panic!("{answers}"))
}

#[test]
fn solids_and_forces_are_placed_read_changed_listed_and_removed() {
    let server = Server::start();
    let roof =
        json!({ "shape": "box", "size": [6, 0.02, 6], "position": [0, 3, 0], "rotation": 30 });
    server.expect(201, "PUT solids/roof", roof.clone());
    server.expect(200, "PUT solids/roof", roof);
    server.expect(
        200,
        "PATCH solids/roof",
        json!({ "position": [1, 3], "glide": 1, "labels": { "of": "inn" } }),
    );
    server.expect(
        201,
        "PUT forces/roof",
        json!({ "kind": "attractor", "radius": 2, "acceleration": 3 }),
    );
    let id = server.expect(201, "POST solids", json!({ "shape": "plane" }))["id"].take();
    server.expect(200, "PATCH /v1/scenes/s", json!({ "wind": [3, 0, 0] }));
    let server = server.crash(&[]);

    let roof = server.get("solids/roof");
    let expected = json!({ "shape": "box", "size": [6, 0.02, 6], "position": [1.0, 3.0, 0.0], "rotation": 30.0 });
    assert!(crate::support::contains(&roof, &expected), "{roof}");
    assert_eq!(server.scene()["wind"], json!([3.0, 0.0, 0.0]));
    assert_eq!(server.get("solids?label=of:inn")["solids"][0]["id"], "roof");
    let refusal = server.expect(422, "PATCH solids/roof", json!({ "radius": 1 }));
    assert_eq!(refusal["pointer"], "/radius");
    let anchored = json!({ "effect": hail(), "anchor": "hand" });
    assert!(
        server.expect(422, "POST emitters", anchored)["detail"].to_string().contains("each viewer")
    );

    server.expect(200, "DELETE solids/roof", Value::Null);
    server.expect(404, "GET solids/roof", Value::Null);
    assert_eq!(server.expect(200, "DELETE solids", Value::Null)["solids"][0]["id"], id);
    assert_eq!(server.get("forces")["forces"][0]["kind"], "attractor");
}

#[test]
fn a_player_has_solids_of_their_own_that_go_with_their_socket() {
    let server = Server::with(&["--token", ADMIN]);
    let admin = server.bearing(ADMIN);
    build(&admin);
    let mut socket = server.socket(&format!("?token={}", admin.token("play", "ann")));
    let body = json!({ "type": "solid", "id": "ann", "shape": "capsule", "radius": 0.4, "height": 1.8, "tied": true });
    socket.expect(201, body);
    socket.expect(200, json!({ "type": "move_solid", "id": "ann", "position": [1, 0] }));
    for refused in [
        json!({ "type": "remove_solid", "id": "ground" }),
        json!({ "type": "solid", "shape": "mesh", "mesh": "ramp" }),
        json!({ "type": "wind", "wind": [9, 9] }),
    ] {
        socket.expect(403, refused);
    }
    assert_eq!(admin.get("solids/ann")["owner"], "ann");
    drop(socket);
    eventually("it goes", || (admin.raw("GET solids/ann", "").status() == 404).then_some(()));
}

#[test]
fn a_shows_cues_place_solids_that_go_when_it_is_cancelled() {
    let server = Server::start();
    let cues = json!([
        { "at": 0, "type": "solid", "id": "door", "shape": "box", "size": [1, 2] },
        { "at": 0.1, "type": "move_solid", "id": "door", "position": [4, 0] },
    ]);
    server.expect(201, "PUT /v1/shows/opening", json!({ "cues": cues }));
    server.expect(201, "POST runs", json!({ "show": "opening", "id": "r" }));
    let place = || server.get("solids")["solids"][0]["position"][0].as_f64();
    eventually("the door has moved", || (place() == Some(4.0)).then_some(()));
    server.get("solids/r-door");
    server.expect(200, "DELETE runs/r", Value::Null);
    assert_eq!(place(), None);
}

#[test]
fn viewers_a_restart_a_recording_and_a_local_scene_agree_in_a_level_whose_files_have_been_deleted()
{
    let server = Server::start();
    let (url, file) = (format!("http://{}/view/s", server.address), server.home.path("a.spark"));
    let file = file.to_str().unwrap();
    let start = build(&server);
    let recorder = Running::start(&mut sparkcast(&["record", &url, file, "--json"]));
    let expected = tally(&server.checksum(start + 90));

    let local =
        Local::default().with_texture("hills", HILLS).unwrap().with_mesh("ramp", RAMP.as_bytes());
    let local = local.unwrap().with_effect("hail", hail().to_string().as_bytes()).unwrap();
    let (mut client, mut timeline) = (Client::local(local), Timeline::default());
    level().into_iter().for_each(|command| _ = client.send(command));
    client.update(&mut timeline, drop);
    client.pass(Duration::from_secs(3));
    client.update(&mut timeline, drop);
    let own = sparkcast_sim::tally(&timeline, timeline.emitters().next().unwrap().epoch + 90);
    assert_eq!((own.particles, own.checksum.to_string()), expected);

    for path in ["textures/hills", "meshes/ramp"] {
        server.expect(204, &format!("DELETE /v1/{path}"), Value::Null);
    }
    server.expect(
        200,
        "PATCH solids/ramp",
        json!({ "position": [3, -1], "rotation": 20, "glide": 2 }),
    );
    let server = server.crash(&[]);
    let tick = server.now() + 120;
    let viewers = [Backend::Lavapipe, Backend::Gl].map(|it| viewer(&server.address, it, tick, &[]));
    let expected = tally(&server.checksum(tick));
    assert!(expected.0 > 300);
    viewers.into_iter().for_each(|it| assert_eq!(tally(&it.json()), expected));

    let run = |arguments: &[&str]| Running::start(sparkcast(arguments).arg("--json")).json();
    let reach = || Running::start(&mut sparkcast(&["check", file, "--json"])).output().stdout;
    eventually("it is recorded", || {
        (serde_json::from_slice::<Value>(&reach()).ok()?["last_tick"].as_i64()? >= tick)
            .then_some(())
    });
    recorder.signal("-INT");
    let time = (tick - recorder.json()["first_tick"].as_i64().unwrap()) as f64 / 60.0;
    let _home = server.stop();
    assert_eq!(tally(&run(&["render", file, "--cpu", "--time", &time.to_string()])), expected);
}

#[test]
fn the_nodes_of_a_cluster_agree_in_a_level() {
    let home = Home::on(Nats::start(1));
    let (first, second) = (home.server(&[]), home.server(&[]));
    build(&first);
    let moved = second.expect(200, "PATCH solids/ramp", json!({ "position": [3, -1], "glide": 1 }));
    let late = home.server(&[]);
    let tick = late.now().max(moved["tick"].as_i64().unwrap() + 90);
    let [a, b, c] = [&first, &second, &late].map(|it| tally(&it.checksum(tick)));
    assert!(a.0 > 100 && a == b && a == c, "{a:?} {b:?} {c:?}");
}

/// One who watches the scene.
struct Witness {
    client: Client,
    timeline: Timeline,
    /// What the server has told it, and what it has worked out for itself.
    told: Vec<ParticleEvent>,
    computed: Vec<ParticleEvent>,
    reporter: Reporter,
    computed_until: Option<Tick>,
}

impl Witness {
    fn join(address: &str) -> Witness {
        let client = Client::connect(&format!("http://{address}/view/s").parse().unwrap());
        let (timeline, told, computed, reporter, computed_until) = Default::default();
        Witness { client, timeline, told, computed, reporter, computed_until }
    }

    fn listen(&mut self) {
        self.client.update(&mut self.timeline, |event| match event {
            ClientEvent::Particle(hit) => self.told.push(hit),
            ClientEvent::Missed | ClientEvent::Desync { .. } => panic!("{event:?}"),
            _ => {}
        });
        let Some(settled) = self.client.settled() else { return };
        let first = self.computed_until.map_or(settled, |it| it + 1);
        if first <= settled {
            self.computed.extend(
                self.reporter.events(&self.timeline, first..=settled).into_iter().map(|it| it.1),
            );
            self.computed_until = Some(settled);
        }
    }
}

#[test]
fn the_server_and_two_viewers_one_late_on_a_bad_link_count_the_same_hits_of_a_flame_thrower() {
    let server = Server::start();
    let (proxy, mut stream) = (Proxy::slow(&server.address), server.events("events?type=collided"));
    server.expect(201, "PUT solids/floor", json!({ "shape": "plane" }));
    let body = json!({ "shape": "capsule", "radius": 0.4, "height": 1.8, "position": [6, 0.9], "group": "players" });
    server.expect(201, "PUT solids/ann", body);
    // The flames graze the floor on their way.
    let flames = json!({
        "emit": { "rate": 120 }, "life": 1.5, "events": ["collided"], "report_group": "players",
        "init": [{ "type": "velocity", "direction": [1, -0.3], "spread": 6, "speed": [9, 12] }],
        "update": [{ "type": "collide", "with": "scene", "bounce": 0.4 }, { "type": "wind", "per_second": 0.3 }],
    });
    server.expect(
        201,
        "PUT emitters/gun",
        json!({ "effect": { "layers": [flames] }, "position": [0, 0.6] }),
    );

    let (mut witnesses, started) = (vec![Witness::join(&server.address)], Instant::now());
    // The first of them is the player, who dodges in and out of the flames.
    let play_until = |witnesses: &mut [Witness], is_done: &dyn Fn(&[Witness]) -> bool| {
        eventually("the game goes on", || {
            let turn = started.elapsed().as_secs_f64() * 2.0;
            witnesses[0].client.move_solid("ann", [6.0 + turn.cos(), 0.9, 1.5 * turn.sin()]);
            witnesses.iter_mut().for_each(Witness::listen);
            is_done(witnesses).then_some(())
        });
    };
    play_until(&mut witnesses, &|it| it[0].told.len() > 100);
    witnesses.push(Witness::join(&proxy.address));
    play_until(&mut witnesses, &|it| !it[1].told.is_empty());
    let first = witnesses[1].told[0].tick.max(witnesses[1].computed_until.unwrap()) + 1;
    std::thread::scope(|scope| {
        let weather = scope.spawn(|| proxy.misbehave());
        play_until(&mut witnesses, &|_| weather.is_finished());
    });
    let ticks = first..Tick(server.now());
    let is_past = |it: &Witness| {
        [&it.told, &it.computed].iter().all(|it| it.last().unwrap().tick >= ticks.end)
    };
    play_until(&mut witnesses, &|it| it.iter().all(is_past));

    let hits = |all: &[ParticleEvent]| {
        Vec::from_iter(all.iter().filter(|it| ticks.contains(&it.tick)).cloned())
    };
    let events = std::iter::repeat_with(|| serde_json::from_value(stream.receive()).unwrap());
    let expected =
        hits(&Vec::from_iter(events.take_while(|it: &ParticleEvent| it.tick < ticks.end)));
    let solids =
        BTreeSet::from_iter(expected.iter().map(|it| it.contact.clone().unwrap().solid.unwrap()));
    assert!(solids.into_iter().eq(["ann"]) && proxy.connections() > 1);
    assert!(
        (100..(ticks.end - ticks.start) as usize * 2).contains(&expected.len()),
        "{}",
        expected.len()
    );
    for witness in &witnesses {
        assert!(hits(&witness.told) == expected && hits(&witness.computed) == expected);
    }
}
