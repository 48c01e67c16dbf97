//! The wind and the forces.

use serde_json::json;
use sparkcast_scene::PropKind;

use super::Set;
use crate::support::{assert_near, length, thrown};

#[test]
fn the_wind_closes_the_gap_to_its_velocity_as_drag_does_and_a_change_reaches_the_born() {
    let mut set = Set::new();
    set.ask("wind", json!({ "wind": [3, 0, 0] }));
    set.play(thrown([0.0; 3], [0.0, 2.0, 0.0], json!([{ "type": "wind", "per_second": 4 }])));
    let left = (-2.0f64).exp();
    assert_near(set.at(30).1, [3.0 * (1.0 - left), 2.0 * left, 0.0], 1e-3);
    let before = set.at(300);
    assert_near(before.0, [3.0 * (5.0 - 0.25), 0.5, 0.0], 0.06);
    set.rig.go(301);
    set.ask("wind", json!({ "wind": [0, 0, -5] }));
    assert_near(set.at(330).1, [3.0 * left, 0.0, -5.0 * (1.0 - left)], 1e-3);
}

#[test]
fn gusts_stay_within_their_share_and_come_to_nothing_on_the_whole() {
    let mut set = Set::new();
    set.ask("wind", json!({ "wind": [10, 0], "gusts": 0.5 }));
    set.play(thrown([0.0; 3], [0.0; 3], json!([{ "type": "wind", "per_second": 1000 }])));
    let speeds = Vec::from_iter((1..640).step_by(4).map(|tick| set.at(tick).1[0]));
    let (least, most) =
        speeds.iter().fold((99.0f64, 0.0f64), |(a, b), it| (a.min(*it), b.max(*it)));
    assert!((5.0..7.0).contains(&least) && (13.0..15.0).contains(&most), "{least} {most}");
    assert!((speeds.iter().sum::<f64>() / 160.0 - 10.0).abs() < 0.2);
}

#[test]
fn each_force_pushes_as_it_says_within_its_radius() {
    let steady =
        |kind| json!({ "kind": kind, "radius": 100, "acceleration": 6, "falloff": "none" });
    let mut tilted = steady("vortex");
    (tilted["axis"], tilted["rotation"]) = (json!([1, 0, 0]), json!(90));
    for (force, expected) in [
        (steady("attractor"), [-1.0, 0.0, 0.0]),
        (steady("vortex"), [0.0, 1.0, 0.0]),
        (tilted, [0.0, 0.0, -1.0]),
        (json!({ "kind": "attractor", "radius": 100, "acceleration": -6 }), [0.5, 0.0, 0.0]),
        (json!({ "kind": "attractor", "radius": 49, "acceleration": 6 }), [0.0; 3]),
        (json!({ "kind": "blast", "radius": 200, "speed": 4 }), [3.0, 0.0, 0.0]),
    ] {
        let mut set = Set::new();
        set.play(thrown([50.0, 0.0, 0.0], [0.0; 3], json!([{ "type": "forces" }]))).rig.go(1);
        assert_near(set.ask("force", force).at(10).1, expected, 0.01);
    }
}

#[test]
fn a_blast_scatters_leaves_that_lie_there_and_is_then_gone() {
    let mut set = Set::new();
    let update = json!([{ "type": "forces", "share": 0.5, "group": "bombs" }]);
    let init = json!([{ "type": "circle", "radius": 2, "surface": true }]);
    set.play(json!({ "emit": { "burst": 20 }, "life": 9, "init": init, "update": update }))
        .rig
        .go(60);
    set.ask("force", json!({ "id": "fan", "kind": "vortex", "radius": 9, "acceleration": 50 }));
    set.ask(
        "force",
        json!({ "kind": "blast", "radius": 9, "speed": 8, "falloff": "none", "group": "bombs" }),
    );
    for leaf in set.rig.go(200).particles() {
        assert_near(leaf.velocity, leaf.position.map(|it| 4.0 * it / length(leaf.position)), 0.01);
    }
    assert!(set.rig.scene.prop(PropKind::Force, "it").is_err());
}
