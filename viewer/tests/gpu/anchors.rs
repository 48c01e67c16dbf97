//! Anchors move what is drawn, and nothing else.

use serde_json::{Value, json};
use sparkcast_protocol::{Event, Position, Seed, Setup, Stage, Tick};
use sparkcast_scene::{Command, EmitterSpec, LocalScene};
use sparkcast_viewer::{Anchor, Picture, Splats, Viewer};

use crate::pictures::{BLACK, at, centroid, flat};
use crate::{GPU, effect, on_gpu};

/// An emitter 10 to the right of the anchor "hand".
fn held(layer: Value) -> Viewer {
    let spec = EmitterSpec::new(effect(json!({ "layers": [layer] })).compiled().clone(), Seed(1));
    let setup = Setup { position: Position::from_units([10.0, 0.0, 0.0]), ..Setup::default() };
    let (mut scene, mut viewer) = (LocalScene::default(), on_gpu(&GPU));
    let spec = EmitterSpec { anchor: Some("hand".into()), setup, ..spec };
    scene.submit(Command::Create(LocalScene::first_id(), Box::new(spec))).unwrap();
    viewer.load(serde_json::from_value(json!(scene.seek(Tick(0)))).unwrap());
    viewer
}

fn trail(space: &str, look: Value) -> Viewer {
    held(json!({ "emit": { "rate": 600 }, "life": 5, "space": space, "look": look }))
}

#[track_caller]
fn assert_centred(picture: &Picture, [x, y]: [f64; 2]) {
    let found = centroid(picture);
    assert!((found[0] - x).hypot(found[1] - y) < 0.7, "{found:?}");
}

#[test]
fn world_particles_stay_where_the_anchor_was_at_their_birth_and_local_ones_follow_it() {
    let looks = [
        json!({ "size": 3, "blend": "add" }),
        json!({ "size": 3, "facing": "ribbon" }),
        json!({ "size": 3, "sort": "depth" }),
    ];
    let cases = looks.iter().map(|look| (look, Splats::Never)).chain([(&looks[0], Splats::Always)]);
    for (look, splats) in cases {
        let mut viewer = trail("world", look.clone());
        viewer.set_splats(splats);
        // Frames three ticks apart, and far longer than the anchor is remembered without an emitter.
        for tick in (0..=240).step_by(3) {
            viewer
                .set_anchor("hand", Anchor::at([f64::from(tick.min(12)) * 5.0 - 50.0, 20.0, 0.0]));
            viewer.advance(Tick(tick.into())).unwrap();
        }
        viewer.teleport_anchor("hand", Anchor::at([10.0, -30.0, 0.0]));
        let picture = flat(&mut viewer, Tick(250));
        assert!((-38..18).all(|x| at(&picture, x, 20) != BLACK), "a gap in the trail of {look}");
        assert!(
            (-25..15).all(|y| at(&picture, 20, y) == BLACK),
            "a teleport left a trail of {look}"
        );
        assert_eq!(viewer.tally().unwrap(), sparkcast_sim::tally(viewer.timeline(), Tick(250)));
    }

    let mut viewer = trail("local", json!({ "size": 4 }));
    assert_centred(&flat(&mut viewer, Tick(30)), [10.0, 0.0]);
    // Also between two frames of one tick.
    for y in [20.0, -20.0] {
        viewer.set_anchor("hand", Anchor::at([-30.0, y, 0.0]));
        assert_centred(&flat(&mut viewer, Tick(31)), [-20.0, y]);
    }
    viewer.remove_anchor("hand");
    assert_centred(&flat(&mut viewer, Tick(31)), [10.0, 0.0]);
}

#[test]
fn an_anchor_turns_and_scales_in_the_axes_of_the_api_and_survives_nonsense() {
    let mut viewer = trail("local", json!({ "size": 4, "texture": "square" }));
    viewer.set_anchor("hand", Anchor::at([-10.0, 5.0, 0.0]).turned(90.0).scaled(3.0));
    let picture = flat(&mut viewer, Tick(5));
    assert_centred(&picture, [-10.0, 35.0]);
    assert!(at(&picture, -6, 35) != BLACK && at(&picture, -2, 35) == BLACK);
    viewer.apply(Event::Staged { stage: Stage::default().with_y_down(true) });
    assert_centred(&flat(&mut viewer, Tick(6)), [-10.0, -35.0]);

    viewer.set_anchor("hand", Anchor::at([f64::NAN; 3]).rotated([0.0; 4]).turned(f64::INFINITY));
    for tick in [1 << 40, 9] {
        assert_centred(&flat(&mut viewer, Tick(tick)), [10.0, 0.0]);
    }
}
