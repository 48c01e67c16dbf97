//! A shooter sees their own shot at once, over a link with 200 ms of delay each way.

use serde_json::{Value, json};
use sparkcast_client::{Local, Tick, Timeline, particles};
use sparkcast_viewer::{Camera, Canvas, Client, ClientEvent, Follower, Gpu, Size, Viewer};

use crate::support::{Proxy, Server, eventually};

fn flash() -> Value {
    let init = json!([{ "type": "velocity_2d", "speed": [0.05, 0.1] }]);
    let layer = json!({ "emit": { "burst": { "param": "count" } }, "life": 4, "init": init, "events": ["died"], "look": { "size": 1 } });
    json!({ "params": { "count": { "default": 9, "min": 1, "max": 50 } }, "schedule": { "sleep": [1, 2] }, "layers": [layer] })
}

struct Shooter {
    scene: Follower,
    viewer: Viewer,
    events: Vec<ClientEvent>,
    proxy: Proxy,
}

impl Shooter {
    fn of(server: &Server) -> Shooter {
        server.expect(201, "PUT /v1/effects/flash", flash());
        server.expect(
            201,
            "PUT /v1/scenes/s",
            json!({ "preload": ["flash"], "audit": 1, "y_down": true }),
        );
        let proxy = Proxy::delayed(&[&server.address], 200..=200);
        let mut scene =
            Follower::connect(&format!("http://{}/view/s", proxy.address).parse().unwrap());
        scene.client.preload_spawn(
            "flash",
            json!({ "params": { "count": 20 }, "schedule": { "cycles": 1 } }),
        );
        let mut it = Shooter {
            scene,
            viewer: Viewer::new(&Gpu::headless().unwrap()),
            events: Vec::new(),
            proxy,
        };
        eventually("it is ready", || {
            it.frame().filter(|_| it.scene.preloaded(&it.viewer).is_done())
        });
        it
    }

    fn frame(&mut self) -> Option<Tick> {
        let moment = self.scene.update(&mut self.viewer, |event| self.events.push(event))?;
        self.viewer.advance(moment).unwrap();
        Some(moment.tick)
    }

    /// The red of the brightest pixel.
    fn brightness(&mut self) -> u8 {
        let canvas = Canvas::new(&self.viewer.gpu, Size { width: 32, height: 32 }).unwrap();
        self.viewer.draw(&Camera::orthographic(12.0), &canvas).unwrap();
        canvas.read().unwrap().pixels.iter().map(|it| it[0]).max().unwrap()
    }
}

fn places(timeline: &Timeline, tick: Tick) -> Vec<[f64; 3]> {
    particles(timeline, tick, 1000).iter().map(|it| it.position).collect()
}

#[test]
fn the_early_copy_is_what_the_others_will_see_and_only_the_confirmed_one_counts() {
    let server = Server::start();
    let mut it = Shooter::of(&server);
    let fields = json!({ "params": { "count": 20 }, "schedule": { "cycles": 1 }, "position": [1, 2], "rotation": 30, "predict": true });
    let request = it.scene.client.spawn("flash", fields);
    let first = it.frame().unwrap();
    assert!(it.brightness() > 100 && it.viewer.tally().unwrap().particles == 0);
    let early = places(it.viewer.timeline(), first + 60);

    let answer = eventually("it is answered", || {
        it.frame();
        it.events.iter().find_map(|it| {
            if let ClientEvent::Answered(own, answer) = it {
                Some(answer.clone()).filter(|_| *own == request)
            } else {
                None
            }
        })
    });
    let start = answer.tick.unwrap();
    assert!(start - first >= 12);
    let seen_by_others = server.get(&format!("particles?tick={}", start + 61));
    let positions =
        seen_by_others["particles"].as_array().unwrap().iter().map(|it| it["position"].clone());
    assert!(early.len() == 20 && json!(early) == Value::from_iter(positions));

    // A new connection brings a snapshot, which has only the confirmed one.
    for joins in [1, 2] {
        eventually("it is live", || {
            it.frame().filter(|_| {
                it.events.iter().filter(|it| **it == ClientEvent::Connected).count() == joins
            })
        });
        assert_eq!(places(it.viewer.timeline(), first + 60), early);
        it.viewer.advance(start + 5).unwrap();
        assert_eq!(
            server.checksum(start.0 + 5)["checksum"],
            it.viewer.tally().unwrap().checksum.to_string()
        );
        if joins == 1 {
            it.proxy.cut();
            it.proxy.mend();
        }
    }
    // The copy has ended, and the confirmed one has not.
    it.viewer.advance(start + 235).unwrap();
    assert!(it.brightness() == 0 && it.viewer.tally().unwrap().particles == 20);
    let deaths = |events: &[ClientEvent]| {
        events
            .iter()
            .filter(|it| matches!(it, ClientEvent::Particle(it) if it.tick == start + 240))
            .count()
    };
    eventually("they die", || it.frame().filter(|_| deaths(&it.events) == 20));
    assert!(
        !it.events
            .iter()
            .any(|it| matches!(it, ClientEvent::Desync { .. } | ClientEvent::NotPredicted { .. }))
    );
}

#[test]
fn a_refused_shot_fades_and_one_that_cannot_be_predicted_is_sent_all_the_same() {
    let server = Server::start();
    let mut it = Shooter::of(&server);
    it.scene
        .client
        .spawn("flash", json!({ "schedule": { "cycles": 1 }, "predict": true, "lease": -1 }));
    let first = it.frame().unwrap();
    assert!(it.brightness() > 100);
    let is_answered = |events: &[ClientEvent], status| {
        events.iter().any(|it| matches!(it, ClientEvent::Answered(_, it) if it.status == status))
    };
    let refused =
        eventually("it is refused", || it.frame().filter(|_| is_answered(&it.events, 422)));
    let brightness = Vec::from_iter((first.0..=refused.0 + 10).map(|tick| {
        it.viewer.advance(Tick(tick)).unwrap();
        it.brightness()
    }));
    assert!(
        brightness.last() == Some(&0) && brightness.iter().any(|it| (1..100).contains(it)),
        "{brightness:?}"
    );

    it.scene.client.spawn("flash", json!({ "predict": true }));
    eventually("it is accepted", || it.frame().filter(|_| is_answered(&it.events, 201)));
    assert!(it.events.iter().any(
        |it| matches!(it, ClientEvent::NotPredicted { reason, .. } if reason.contains("cycles"))
    ));
}

#[test]
fn a_local_scene_takes_the_same_call() {
    let (mut client, mut timeline, mut events) =
        (Client::local(Local::default()), Timeline::default(), Vec::new());
    client.spawn("hit", json!({ "predict": true }));
    client.update(&mut timeline, |event| events.push(event));
    assert!(
        matches!(&events[..], [ClientEvent::Connected, ClientEvent::Answered(_, answer)] if answer.status == 201)
    );
}
