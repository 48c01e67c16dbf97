//! Lines to the target, and particles that assemble.

use serde_json::{Value, json};
use sparkcast_effect::Effect;
use sparkcast_json::Node;
use sparkcast_protocol::{Position, Rotation};
use sparkcast_scene::Update;

use crate::support::{Rig, assert_near, length, minus, one_layer, plus};

fn aim(rig: &mut Rig, target: [f64; 3], glide: u32) {
    rig.steer(Update { target: Some(Position::from_units(target)), glide, ..Update::default() });
}

#[test]
fn births_are_spread_evenly_between_the_start_and_a_far_target_and_stay_there() {
    let init = json!([{ "type": "line", "from": [0, 2], "to": "target" }]);
    let mut rig = Rig::playing(&one_layer(json!({ "emit": {}, "life": 9, "init": init })));
    let target = [3e6, -4e6, 12.0];
    aim(&mut rig, target, 0);
    rig.go(10).burst(4000, None).unwrap();
    aim(rig.go(20), [0.0; 3], 0);
    let mut counts = [0; 4];
    for particle in rig.go(40).particles() {
        let share = particle.position[0] / target[0];
        assert_near(
            particle.position,
            plus([0.0, 2.0, 0.0], minus(target, [0.0, 2.0, 0.0]), share),
            1e-4,
        );
        counts[(share * 4.0) as usize] += 1;
    }
    assert!(counts.iter().all(|it| (900..1100).contains(it)), "{counts:?}");
}

#[test]
fn a_local_line_follows_both_its_ends_and_ends_exactly_on_the_target() {
    let init = json!([{ "type": "line", "from": [1, 0], "to": "target", "evenly": true }]);
    let layer = json!({ "emit": { "burst": 5 }, "life": 9, "space": "local", "init": init });
    let mut rig = Rig::playing(&one_layer(layer));
    rig.steer(Update { rotation: Some(Rotation::from_degrees(90.0)), ..Update::default() });
    rig.move_to([-3.0, 1.0, 0.0], 7);
    let target = [40.125, -7.5, 0.25];
    aim(&mut rig, target, 20);
    let (found, start) = (rig.walk(40).particles(), [-3.0, 2.0, 0.0]);
    for (place, particle) in (0..).zip(&found) {
        assert_near(
            particle.position,
            plus(start, minus(target, start), f64::from(place) / 4.0),
            1e-5,
        );
    }
    assert_eq!(found[4].position, target);
}

#[test]
fn scattered_particles_reach_their_places_on_time_whatever_else_acts_and_then_set_off() {
    let particles = |update: Value, speed: f64, tick| {
        let init =
            json!([{ "type": "box", "size": [4, 1] }, { "type": "velocity", "speed": speed }]);
        let layer = json!({ "emit": { "burst": 200 }, "life": 1, "init": init, "update": update });
        Rig::playing(&one_layer(layer)).go(tick).particles()
    };
    let places = particles(json!([]), 0.0, 0);
    let update = json!([
        { "type": "assemble", "from_radius": 5, "by": 0.6 },
        { "type": "drag", "per_second": 3 },
    ]);
    let [born, halfway, there, later] =
        [0, 18, 36, 37].map(|tick| particles(update.clone(), 6.0, tick));
    let mut mean = [0.0; 3];
    for (index, place) in places.iter().map(|it| it.position).enumerate() {
        let scatter = minus(born[index].position, place);
        assert!((length(scatter) - 5.0).abs() < 1e-3, "{scatter:?}");
        assert_near(halfway[index].position, plus(place, scatter, 0.25), 1e-4);
        assert_near(there[index].position, place, 1e-6);
        assert_near(later[index].position, plus(place, [0.0, 0.1, 0.0], 1.0), 1e-4);
        mean = plus(mean, scatter, 1.0 / 200.0);
    }
    assert!(length(mean) < 0.8, "they come from one side: {mean:?}");
}

#[test]
fn a_mesh_takes_the_room_of_as_many_cards_as_have_its_triangles() {
    let reserved = |look: Value| {
        let layer = json!({ "emit": { "burst": 100 }, "life": 1, "look": look });
        Rig::playing(&one_layer(layer)).scene.reserved_particles()
    };
    assert_eq!([json!({}), json!({ "mesh": "cube" })].map(reserved), [100, 600]);
}

#[test]
fn what_means_nothing_is_refused_by_name() {
    let line = json!({ "type": "line", "from": [0, 0], "to": "target" });
    let assemble = json!({ "type": "assemble", "from_radius": 1 });
    for (mut layer, place, cause) in [
        (json!({ "init": [line, line] }), "init/1", "one line"),
        (
            json!({ "init": [{ "type": "line", "from": [0, 0], "to": "targte" }] }),
            "init/0/to",
            "\"target\"?",
        ),
        (
            json!({ "init": [line], "look": { "facing": "ribbon" } }),
            "init/0/evenly",
            "number of places",
        ),
        (json!({ "update": [assemble, assemble] }), "update/1", "once"),
        (json!({ "look": { "mesh": "cueb" } }), "look/mesh", "\"cube\"?"),
        (json!({ "look": { "mesh": "cube", "stretch": 1 } }), "look/stretch", "only a card"),
        (json!({ "look": { "rim": 1 } }), "look/rim", "\"mesh\""),
        (json!({ "look": { "span": [[0, 0], [0, 1]] } }), "look/span", "ribbon"),
        (json!({ "look": { "flipbook": {}, "scroll": [1, 0] } }), "look/scroll", "flipbook"),
        (json!({ "look": { "dissolve": { "amount": 2 } } }), "look/dissolve/amount", "0 to 1"),
    ] {
        (layer["life"], layer["emit"]) = (json!(1), json!({ "rate": 9 }));
        let error = Effect::read(&Node::root(&json!({ "layers": [layer] }))).unwrap_err();
        assert_eq!(error.pointer, format!("/layers/0/{place}"));
        assert!(error.message.contains(cause), "{error}");
    }
}

#[test]
fn a_point_can_be_the_target() {
    let init =
        json!([{ "type": "point", "position": "target" }, { "type": "point", "position": [0, 1] }]);
    let mut rig =
        Rig::playing(&one_layer(json!({ "emit": { "rate": 60 }, "life": 0.1, "init": init })));
    aim(&mut rig, [7.0, -2.0, 3.0], 0);
    assert_eq!(
        Vec::from_iter(rig.go(30).particles().iter().map(|it| it.position)),
        [[7.0, -1.0, 3.0]; 6]
    );
}
