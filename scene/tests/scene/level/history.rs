//! Changes in time, who may make them, and their limits.

use serde_json::{Value, json};
use sparkcast_protocol::Timeline;
use sparkcast_scene::{Command, PropKind, Refusal, SceneLimits};
use sparkcast_sim::tally;

use super::{Set, collide, gravity, read};
use crate::support::{effect, spec, thrown};

fn ball(id: impl ToString) -> Value {
    json!({ "type": "solid", "id": id.to_string(), "shape": "sphere", "radius": 1 })
}

fn limit_of(outcome: Result<sparkcast_scene::Outcome, Refusal>) -> &'static str {
    match outcome {
        Err(Refusal::OverBudget { what, .. } | Refusal::OverQuota { what, .. }) => what,
        other => panic!("{other:?}"),
    }
}

#[test]
fn a_change_takes_effect_on_its_tick_and_alters_no_earlier_one() {
    let changes = [
        ("remove_solid", json!({ "id": "it" })),
        ("update_solid", json!({ "id": "it", "normal": [1, 1] })),
        ("move_solid", json!({ "id": "it", "position": [0, 1], "glide": 0.1 })),
        ("solid", json!({ "id": "more", "shape": "sphere", "radius": 3, "position": [0, -2] })),
        ("force", json!({ "kind": "blast", "radius": 9, "speed": 5 })),
        ("wind", json!({ "wind": [2, 0] })),
    ];
    for (kind, change) in changes {
        let update =
            json!([gravity(), collide(0.3, 0.1), { "type": "wind" }, { "type": "forces" }]);
        let init = json!([{ "type": "box", "size": [4, 2, 4] }]);
        let mut set = Set::new();
        set.ask("solid", json!({ "shape": "plane", "position": [0, -1] }));
        set.play(json!({ "emit": { "burst": 30 }, "life": 9, "init": init, "update": update }))
            .rig
            .go(100);
        let ticks = [0, 50, 99, 101];
        let before = ticks.map(|tick| set.rig.tally_at(tick));
        set.ask(kind, change).rig.go(110);
        let after = ticks.map(|tick| set.rig.tally_at(tick));
        assert!(before[..3] == after[..3] && before[3] != after[3], "{kind}");
    }
}

#[test]
fn a_late_joiner_has_the_history_that_a_chain_of_lives_needs_and_no_more() {
    let mut parent =
        thrown([0.0, 3.0, 0.0], [1.0, 0.0, 0.0], json!([gravity(), collide(0.9, 0.0)]));
    (parent["life"], parent["on_death"]) = (json!(20), json!([{ "layer": "1", "count": 5 }]));
    let child = json!({ "life": 30, "init": [{ "type": "radial_velocity", "speed": 1 }] });
    let mut set = Set::new();
    set.ask("solid", json!({ "shape": "plane" }));
    set.rig.create("it", spec(&effect(json!({ "layers": [parent, child] })))).unwrap();
    for tick in (6..600).step_by(6) {
        set.rig.go(tick);
        set.ask(
            "move_solid",
            json!({ "id": "it", "position": [0, (tick % 36) as f64 / 99.0], "glide": 0.1 }),
        );
    }
    set.ask("remove_solid", json!({ "id": "it" }));
    let expected = set.rig.tally_at(2900);
    let now = set.rig.walk(2900).scene.now();
    let joined: Timeline = serde_json::from_value(json!(set.rig.scene.timeline())).unwrap();
    assert_eq!(
        (expected.particles, tally(&joined, now), tally(&set.rig.heard, now)),
        (5, expected, expected)
    );
    assert_eq!(set.rig.walk(9000).scene.timeline().level().props().count(), 0);
}

#[test]
fn particles_that_need_a_collider_wait_for_it() {
    let mut set = Set::new();
    set.ask("solid", json!({ "shape": "mesh", "mesh": "cube", "scale": 4, "position": [0, -3] }));
    set.play(thrown([0.0; 3], [0.0; 3], json!([gravity(), collide(0.0, 0.0)])));
    assert!((set.at(120).0[1] + 1.0).abs() < 0.01);
    let (now, collider) =
        (set.rig.scene.now(), set.rig.scene.level().colliders().next().unwrap().clone());
    assert!(set.rig.heard.awaits_colliders() && tally(&set.rig.heard, now).particles == 0);
    set.rig.heard.supply(collider);
    assert_eq!(tally(&set.rig.heard, now), set.rig.tally());
}

#[test]
fn a_solid_goes_with_its_lease_or_its_labels() {
    let mut set = Set::new();
    set.ask("solid", json!({ "id": "a", "shape": "plane", "lease": 1 }));
    set.ask(
        "solid",
        json!({ "id": "b", "shape": "plane", "lease": 1, "labels": { "team": "red" } }),
    );
    set.ask("solid", json!({ "id": "c", "shape": "plane" }));
    let ids = |set: &mut Set, tick| {
        String::from_iter(
            set.rig.go(tick).scene.props(PropKind::Solid, Vec::new(), "").map(|it| it.id),
        )
    };
    assert_eq!(ids(&mut set, 50), "abc");
    set.ask("renew", json!({ "labels": { "team": "red" } }));
    assert_eq!(ids(&mut set, 100), "bc");
    set.ask("remove_solid", json!({ "labels": { "team": "red" } }));
    assert_eq!(ids(&mut set, 100), "c");
}

#[test]
fn a_player_changes_only_their_own_and_has_a_quota() {
    let mut set = Set::new();
    set.rig
        .submit(Command::Limit(SceneLimits { player_props: 2, ..SceneLimits::default() }))
        .unwrap();
    set.attempt(ball("wall")).unwrap();
    let mut by = |player: &str, command: Value| {
        set.rig.submit(Command::As(
            player.into(),
            read(&command, &set.assets).unwrap().into(),
            Vec::new(),
        ))
    };
    assert!(by("ann", ball("ann-1")).is_ok() && by("ann", ball("ann-2")).is_ok());
    assert_eq!(limit_of(by("ann", ball("ann-3"))), "player_props");
    for id in ["wall", "ann-1"] {
        for command in [
            ball(id),
            json!({ "type": "move_solid", "id": id, "position": [1, 1] }),
            json!({ "type": "remove_solid", "id": id }),
        ] {
            assert_eq!(by("bob", command), Err(Refusal::PropNotOwned(PropKind::Solid, id.into())));
        }
    }
    assert_eq!(by("ann", json!({ "type": "remove_solid", "labels": {} })).unwrap().props.len(), 2);
}

#[test]
fn each_limit_refuses_and_a_history_that_has_passed_makes_room_again() {
    let limited = |limits| {
        let mut set = Set::new();
        set.rig.submit(Command::Limit(limits)).unwrap();
        set.attempt(ball(0)).unwrap();
        set.play(thrown([0.0; 3], [0.0; 3], json!([collide(0.0, 0.0)])));
        set
    };
    let any = SceneLimits::default();
    let moved = |id: u32| json!({ "type": "move_solid", "id": id.to_string(), "position": [1, 0] });
    assert_eq!(limit_of(limited(SceneLimits { solids: 1, ..any }).attempt(ball(1))), "solids");
    let blast = json!({ "type": "force", "kind": "blast", "radius": 1, "speed": 1 });
    assert_eq!(limit_of(limited(SceneLimits { forces: 0, ..any }).attempt(blast)), "forces");
    let rock = json!({ "type": "solid", "shape": "mesh", "mesh": "rock" });
    assert_eq!(
        limit_of(limited(SceneLimits { collider_bytes: 99, ..any }).attempt(rock)),
        "collider_bytes"
    );

    let mut set = limited(SceneLimits { level_ticks: 1000, ..any });
    assert!(set.attempt(ball(1)).is_ok() && set.attempt(moved(0)).is_ok());
    assert_eq!(limit_of(set.attempt(moved(1))), "level_ticks");

    let mut set = limited(SceneLimits { level_changes: 5, ..any });
    (0..5).for_each(|_| _ = set.attempt(moved(0)).unwrap());
    assert_eq!(limit_of(set.attempt(moved(0))), "level_changes");
    set.rig.walk(3000);
    assert!(set.attempt(moved(0)).is_ok());
}
