//! A population keeps its number through edits and pauses.

use serde_json::{Value, json};
use sparkcast_effect::Effect;
use sparkcast_scene::{Action, Scene};

use crate::support::{Rig, edit_to, effect, id, one_layer, stored};

fn crowd(slots: u32, life: Value) -> Effect {
    one_layer(json!({ "name": "crowd", "emit": { "population": slots }, "life": life }))
}

fn edit(rig: &mut Rig, tick: i64, effect: &Effect) {
    rig.go(tick).submit(edit_to(effect, vec![id("it")])).unwrap();
}

/// From the present up to a tick, on the server and in a viewer.
#[track_caller]
fn assert_count(rig: &mut Rig, until: i64, count: u64) {
    for tick in Rig::relative(rig.scene.now())..until {
        let tally = rig.go(tick).tally();
        assert_eq!(tally.particles, count, "tick {tick}");
        assert_eq!(sparkcast_sim::tally(&rig.heard, rig.scene.now()), tally);
    }
}

#[test]
fn each_slot_is_next_born_when_its_occupant_dies_whatever_its_life_becomes() {
    let lives = [json!(1.9), json!([0.2, 0.5]), json!([3, 5]), json!(0.1), json!([1, 2])];
    let mut rig = Rig::running(stored(&crowd(20, json!(2))));
    for (life, tick) in lives.into_iter().zip([115, 260, 270, 271, 700]) {
        assert_count(&mut rig, tick, 20);
        edit(&mut rig, tick, &crowd(20, life));
    }
    assert_count(&mut rig, 2000, 20);
    let now = rig.scene.now();
    let mut restored = Scene::restore(Some(rig.scene.checkpoint()), [], now.micros()).unwrap();
    assert_eq!(sparkcast_sim::tally(restored.timeline(), now), rig.tally());
}

#[test]
fn slots_and_layers_that_an_edit_adds_are_born_at_once() {
    let mut rig = Rig::running(stored(&crowd(5, json!(10))));
    edit(&mut rig, 30, &crowd(8, json!(10)));
    assert_count(&mut rig, 700, 8);
    let layer =
        |name, slots| json!({ "name": name, "emit": { "population": slots }, "life": [9, 10] });
    edit(&mut rig, 700, &effect(json!({ "layers": [layer("new", 3), layer("crowd", 8)] })));
    assert_count(&mut rig, 2000, 11);
}

#[test]
fn an_edit_that_leaves_the_population_alone_changes_none_of_its_particles() {
    let painted = |color| {
        let emit = json!({ "population": 30, "first_life": [0.1, 3] });
        one_layer(json!({ "emit": emit, "life": [0.5, 1], "look": { "color": color } }))
    };
    let [mut edited, mut plain] = [(); 2].map(|()| Rig::running(stored(&painted("red"))));
    (1..20).for_each(|n| edit(&mut edited, n * 7, &painted(["blue", "red"][n as usize % 2])));
    for tick in [140, 200, 1000] {
        assert_eq!(edited.go(tick).tally(), plain.go(tick).tally());
    }
}

#[test]
fn a_resumed_population_is_whole_at_once() {
    let mut rig = Rig::playing(&crowd(20, json!([1, 4])));
    for (paused, resumed) in [(10, 11), (100, 170), (400, 3000), (3001, 3001), (3100, 3200)] {
        assert_count(&mut rig, paused, 20);
        rig.go(paused).act(Action::Pause).unwrap();
        rig.go(resumed).act(Action::Resume).unwrap();
    }
    assert_count(&mut rig, 4000, 20);
}

#[test]
fn more_changes_than_are_remembered_overlap_and_leave_no_gap() {
    let mut rig = Rig::running(stored(&crowd(1, json!(1))));
    for tick in 1..600 {
        if tick < 300 && tick % 10 == 0 {
            edit(&mut rig, tick, &crowd(1, json!(1.0 + tick as f64 / 600.0)));
        }
        assert!((1..=2).contains(&rig.go(tick).tally().particles), "tick {tick}");
    }
    assert_eq!(rig.tally().particles, 1);
}
