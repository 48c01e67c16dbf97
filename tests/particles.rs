//! Particles that gameplay relies on: queries, events and audits.

use serde_json::{Value, json};
use sparkcast_protocol::{Incident, ParticleEvent, Position};
use sparkcast_sim::{Particle, Tally};
use sparkcast_viewer::{ClientEvent, Follower, Gpu, Viewer};

use crate::support::{Server, eventually};

#[test]
fn a_query_counts_and_pages_the_particles_in_a_sphere_or_a_box() {
    let server = Server::with(&["--limit", "query_steps=100000"]);
    server.expect(201, "PUT /v1/scenes/s", json!({ "y_down": true }));
    // At y = 0, 1, ... 100 upward, and so at 5, 4, ... -95 in the scene's axes.
    let init = json!([{ "type": "line", "from": [0, 0], "to": [0, 100], "evenly": true }]);
    let effect = json!({ "layers": [{ "name": "beads", "emit": { "burst": 101 }, "life": 60, "init": init }] });
    for (id, position) in [("near", json!([0, 5])), ("far", json!([0, 5, 50]))] {
        server.expect(
            201,
            &format!("PUT emitters/{id}"),
            json!({ "effect": effect, "position": position, "labels": { "is": id } }),
        );
    }
    let tick = server.now() + 10;
    let ask = |query: &str| server.get(&format!("particles?tick={tick}&{query}"));
    let counts = [
        "",
        "sphere=0,-10,0,2.5",
        "sphere=0,-10,2.5",
        "box=1,9,1,-1,-0.5,-1",
        "box=-1,-0.5,1,9&emitter=far",
        "label=is:near",
        "layer=other",
    ];
    assert_eq!(
        counts.map(|query| ask(query)["count"].as_u64().unwrap()),
        [202, 5, 10, 6, 6, 101, 0]
    );
    assert_eq!(
        ask("limit=0"),
        json!({ "tick": tick, "count": 202, "particles": [], "next": null })
    );

    let (mut heights, mut after) = (Vec::new(), json!(0));
    while !after.is_null() {
        let mut page = ask(&format!("emitter=near&limit=30&after={after}"));
        heights.extend(
            page["particles"]
                .as_array()
                .unwrap()
                .iter()
                .map(|it| it["position"][1].as_f64().unwrap().round() as i64),
        );
        after = page["next"].take();
    }
    heights.sort_unstable();
    assert_eq!(heights, Vec::from_iter(-95..=5));

    for (status, query) in [
        (400, "sphere=1,2"),
        (400, "box=nan,0,1,1"),
        (400, "after=3"),
        (400, "layer=0.5"),
        (400, "sphere=0,0,1&box=0,0,1,1"),
        (410, "tick=5"),
    ] {
        server.expect(status, &format!("GET particles?{query}"), Value::Null);
    }
    let start =
        server.expect(201, "POST emitters", json!({ "effect": "swarm" }))["tick"].as_i64().unwrap();
    assert_eq!(
        server.expect(409, &format!("GET particles?tick={}", start + 30), Value::Null)["limit"],
        "query_steps"
    );
    server.get(&format!("particles?tick={}&layer=beads", start + 30));
}

/// The GPU bears a child that never moves wherever a particle dies. Once only those are left, its
/// checksum is that of particles at the reported places.
#[test]
fn died_is_where_the_gpus_particle_died_on_the_stream_and_in_the_viewers_callback() {
    let server = Server::start();
    let (mut stream, mut viewer) =
        (server.events("events?type=died"), Viewer::new(&Gpu::headless().unwrap()));
    let mut follower =
        Follower::connect(&format!("http://{}/view/s", server.address).parse().unwrap());
    eventually("the viewer joins", || follower.update(&mut viewer, drop));
    let update = json!([
        { "type": "gravity", "acceleration": [0, -20] },
        { "type": "turbulence", "acceleration": 5, "size": 1 },
        { "type": "collide", "position": [0, -1], "bounce": 0.5 },
        { "type": "kill", "position": [1.5, 0], "normal": [-1, 0] },
    ]);
    let rockets = json!({
        "name": "rockets", "emit": { "rate": 120, "duration": 0.5 }, "life": [0.3, 1], "events": ["died", "collided"],
        "init": [{ "type": "velocity", "spread": 180, "speed": 5 }], "update": update, "on_death": [{ "layer": "marks" }],
    });
    let effect = json!({ "layers": [rockets, { "name": "marks", "life": 600 }] });
    server.expect(
        201,
        "PUT emitters/e",
        json!({ "effect": effect, "seed": 3, "rotation": 30, "labels": { "team": "red" } }),
    );
    server.expect(200, "PATCH emitters/e", json!({ "position": [9, 4], "glide": 1 }));

    let (mut deaths, mut collisions) = (Vec::new(), 0);
    let now = eventually("every rocket has died", || {
        let mut heard = Vec::new();
        let moment = follower.update(&mut viewer, |event| heard.push(event))?;
        viewer.advance(moment).unwrap();
        for event in heard {
            let ClientEvent::Particle(event) = event else { continue };
            assert!(event.tick <= moment.tick, "{event:?} came early");
            collisions += usize::from(event.incident == Incident::Collided);
            deaths.extend((event.incident == Incident::Died).then_some(event));
        }
        (deaths.len() == 60).then_some(moment.tick)
    });
    // Only the marks' keys come from the twin.
    let marks = sparkcast_sim::particles(viewer.timeline(), now);
    let mark = |death: &ParticleEvent| {
        let (age, position) = ((now - death.tick) as u32, Position::from_units(death.position));
        let apart = |it: &Particle| (0..3).map(|i| it.position.0[i].abs_diff(position.0[i])).max();
        let nearest = marks.iter().map(|it| it.particle).min_by_key(apart).unwrap();
        Tally::from(&Particle { age, position, velocity: [0; 3], ..nearest })
    };
    let expected: Tally = deaths.iter().map(mark).sum();
    assert_eq!(viewer.tally().unwrap(), expected);
    assert!((10..60).contains(&collisions), "{collisions}");

    for death in deaths {
        let mut expected = json!(death);
        (expected["scene"], expected["labels"]) = (json!("s"), json!({ "team": "red" }));
        assert_eq!(stream.receive(), expected);
    }
}

#[test]
fn a_viewer_that_comes_straight_back_hears_of_no_death_twice() {
    let server = Server::start();
    server.expect(201, "PUT /v1/scenes/s", json!({ "lead": 2 }));
    let layer = json!({ "emit": { "rate": 60 }, "life": 0.1, "events": ["died"] });
    server.expect(201, "POST emitters", json!({ "effect": { "layers": [layer] } }));
    let ticks = [(); 3].map(|()| {
        let events = server.socket("").wait_for("particles")["events"].take();
        eventually("it has left", || (server.scene()["viewers"] == 0).then_some(()));
        server.scene();
        Vec::from_iter(events.as_array().unwrap().iter().map(|it| it["tick"].as_i64().unwrap()))
    });
    assert!(ticks.concat().is_sorted_by(|a, b| a < b), "{ticks:?}");
}

#[test]
fn an_audit_never_covers_more_than_4096_particles_and_earns_one_snapshot() {
    let server = Server::start();
    server.expect(201, "PUT /v1/scenes/s", json!({ "audit": 1 }));
    // Layers this small are whole in every subset.
    let effect = json!({ "layers": vec![json!({ "emit": { "burst": 7 }, "life": 60 }); 30] });
    server.expect(201, "PUT /v1/effects/few", effect);
    let commands = vec![json!({ "scene": "s", "type": "spawn", "effect": "few" }); 50];
    server.expect(200, "POST /v1/commands", json!({ "commands": commands }));
    let mut socket = server.socket("");
    let checksum = socket.wait_for("checksum");
    assert!((2000..=4096).contains(&checksum["particles"].as_u64().unwrap()), "{checksum}");

    for tick in [json!(i64::MAX), checksum["tick"].clone(), checksum["tick"].clone()] {
        socket.send(json!({ "type": "desync", "tick": tick }));
    }
    socket.wait_for("snapshot");
    socket.send(json!({ "type": "probe", "sent": 0 }));
    socket.wait_for("clock");
    assert_eq!([server.metric("desyncs_total"), server.metric("snapshots_total")], [1.0, 2.0]);
}
