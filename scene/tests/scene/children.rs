//! Children on a collision, along a path, and of a parent that is killed.

use serde_json::{Value, json};

use crate::support::{Rig, Seen, assert_near, effect, thrown};

/// A parent that goes a unit a tick along x, and its child layer "1".
fn family(update: Value, list: &str, child: Value) -> Rig {
    let mut parent = thrown([0.0; 3], [60.0, 0.0, 0.0], update);
    (parent[list], parent["life"]) = (json!([child]), json!(0.5));
    parent["look"] = json!({ "color": { "from": "#ff800040", "to": "blue" } });
    Rig::playing(&effect(
        json!({ "layers": [parent, { "life": 1, "look": { "color": "#80ffff" } }] }),
    ))
}

fn children(rig: &mut Rig, tick: i64) -> Vec<Seen> {
    rig.go(tick).particles().into_iter().filter(|it| it.layer == "1").collect()
}

#[test]
fn only_the_first_collision_has_children_and_they_inherit_the_rebound() {
    let walls = json!([{ "type": "collide", "shape": "box", "size": [9, 9], "inverted": true, "bounce": 1 }]);
    let mut rig =
        family(walls, "on_collision", json!({ "layer": "1", "count": 3, "inherit_velocity": 0.5 }));
    assert!(children(&mut rig, 4).is_empty());
    for child in children(&mut rig, 5) {
        assert_near(child.position, [4.5, 0.0, 0.0], 1e-4);
        assert_near(child.velocity, [-30.0, 0.0, 0.0], 1e-3);
    }
    assert_eq!([5, 29, 64, 65].map(|tick| children(&mut rig, tick).len()), [3, 3, 3, 0]);

    let far = json!([{ "type": "collide", "position": [0, -5] }]);
    assert!(children(&mut family(far, "on_collision", json!({ "layer": "1" })), 40).is_empty());
}

#[test]
fn a_path_has_evenly_spaced_children_until_the_parent_is_killed() {
    let trail = |update| {
        let mut rig = family(update, "on_path", json!({ "layer": "1", "rate": 150 }));
        children(&mut rig, 50).iter().map(|it| it.position[0]).collect::<Vec<_>>()
    };
    let whole = trail(json!([]));
    assert!((75..=76).contains(&whole.len()), "{whole:?}");
    assert!((0..).zip(&whole).all(|(n, x)| (x - f64::from(n) * 0.4).abs() < 0.01), "{whole:?}");
    let cut = trail(json!([{ "type": "kill", "position": [9.5, 0], "normal": [-1, 0] }]));
    assert!(cut == whole[..cut.len()] && cut.len() == 24, "{cut:?}");
}

#[test]
fn a_killed_parent_has_its_children_then_and_there() {
    let zone = json!([{ "type": "kill", "position": [9.5, 0], "normal": [-1, 0] }]);
    let mut rig = family(zone, "on_death", json!({ "layer": "1" }));
    let child = &children(&mut rig, 25)[0];
    assert_near(child.position, [9.5, 0.0, 0.0], 1e-4);
    assert!(child.age == 15 && children(&mut rig, 70).is_empty());
}

#[test]
fn a_child_can_take_the_colour_that_its_parent_was_born_with() {
    let color = |inherits: bool| {
        let mut rig =
            family(json!([]), "on_death", json!({ "layer": "1", "inherit_color": inherits }));
        children(&mut rig, 30)[0].look.color.map(|channel| (channel * 255.0).round())
    };
    assert_eq!(
        [color(true), color(false)],
        [[128.0, 128.0, 0.0, 255.0], [128.0, 255.0, 255.0, 255.0]]
    );
}

#[test]
fn children_along_a_path_follow_it_through_a_bounce() {
    let wall = json!([{ "type": "collide", "position": [9.5, 0], "normal": [-1, 0], "bounce": 1 }]);
    let mut rig =
        family(wall, "on_path", json!({ "layer": "1", "rate": 600, "inherit_velocity": 0 }));
    let trail = children(&mut rig, 20);
    assert!(trail.len() >= 200);
    for (n, child) in (0..).zip(trail) {
        assert_near(child.position, [9.5 - (f64::from(n) * 0.1 - 9.5).abs(), 0.0, 0.0], 0.025);
    }
}

#[test]
fn children_along_an_orbit_lie_on_its_circle_and_grow_by_their_age_within_the_tick() {
    let mut tip = thrown([2.0, 0.0, 0.0], [0.0; 3], json!([{ "type": "orbit", "speed": 900 }]));
    (tip["life"], tip["on_path"]) = (json!(0.2), json!([{ "layer": "1", "rate": 600 }]));
    let arc = json!({ "life": 1, "look": { "size": { "from": 0, "to": 600 } } });
    let arc = children(&mut Rig::playing(&effect(json!({ "layers": [tip, arc] }))), 10);
    assert!(arc.len() >= 100);
    for (n, child) in (0..).zip(arc) {
        let (sine, cosine) = (1.5 * f64::from(n)).to_radians().sin_cos();
        assert_near(child.position, [2.0 * cosine, 2.0 * sine, 0.0], 0.01);
        assert!((child.look.size - (100 - n) as f32).abs() < 0.2, "{n}: {}", child.look.size);
    }
}
