//! What an emitter sets aside for moving and for a high intensity, and when it gives that back.

use serde_json::json;
use sparkcast_protocol::{Clearance, Factor, Position, Rotation};
use sparkcast_scene::{Command, Refusal, Scene, SceneLimits, Selector, Update};

use crate::support::{Rig, id, one_layer, spec};

fn small(emit: serde_json::Value) -> sparkcast_effect::Effect {
    one_layer(json!({ "emit": emit, "life": 5 }))
}

fn turn(rig: &mut Rig, name: usize, step: i64) -> Result<(), Refusal> {
    let (position, rotation) =
        (Some(Position([step, 0, 0])), Some(Rotation::from_degrees(step as f64)));
    let update = Update { position, rotation, bridges_gap: true, ..Update::default() };
    rig.submit(Command::Change(id(&name.to_string()), update.into())).map(drop)
}

/// A hundredth of the emitters under a hundredth of the server's default.
#[test]
fn moving_ten_times_a_second_fits_for_good_and_rest_costs_nothing() {
    let mut rig = Rig::playing(&small(json!({ "rate": 6 })));
    rig.submit(Command::Limit(SceneLimits { track_ticks: 30_000, ..SceneLimits::default() }))
        .unwrap();
    (0..100).for_each(|name| {
        _ = rig.create(&name.to_string(), spec(&small(json!({ "rate": 6 })))).unwrap()
    });
    for step in 1..400 {
        rig.go(step * 6);
        (0..20).for_each(|name| turn(&mut rig, name, step).unwrap());
    }
    let refusal = (20..100).find_map(|name| turn(&mut rig, name, 1).err());
    assert!(matches!(refusal, Some(Refusal::OverBudget { what: "track_ticks", .. })));
    for (turns, names) in [(1, 40..70), (2, 70..100)] {
        rig.go(2400 + turns * 1100);
        names.for_each(|name| turn(&mut rig, name, 1).unwrap());
    }
}

#[test]
fn a_lowered_intensity_is_given_back_once_its_particles_are_gone_however_the_scene_is_read() {
    for emit in [json!({ "rate": 20 }), json!({ "population": 100 })] {
        let mut rig = Rig::playing(&small(emit));
        let throttle = |number| Update {
            intensity: Some(Factor::from_number(number)),
            glide: 30,
            ..Update::default()
        };
        for tick in 0..50 {
            rig.go(tick * 4).steer(throttle(if tick % 2 == 0 { 10.0 } else { 1.0 }));
        }
        let checkpoint = rig.scene.checkpoint();
        assert_eq!(rig.scene.reserved_particles(), 1000);
        for tick in (200..600).step_by(7) {
            let reserved = rig.go(tick).scene.reserved_particles();
            let restored =
                Scene::restore(Some(checkpoint.clone()), [], rig.scene.now().micros()).unwrap();
            assert!(
                rig.tally().particles <= reserved && restored.reserved_particles() == reserved,
                "at {tick}"
            );
        }
        assert_eq!(rig.scene.reserved_particles(), 100);
    }
}

#[test]
fn emitters_are_found_by_the_labels_that_they_have_now() {
    let (effect, mut rig) =
        (small(json!({ "rate": 1 })), Rig::playing(&small(json!({ "rate": 1 }))));
    let relabel = |rig: &mut Rig, name: usize, team: Option<&str>| {
        let update = Update {
            labels: [("team".into(), team.map(String::from))].into(),
            ..Update::default()
        };
        rig.submit(Command::Change(id(&name.to_string()), update.into())).unwrap();
    };
    for name in 0..40 {
        rig.create(&name.to_string(), spec(&effect)).unwrap();
        relabel(&mut rig, name, Some(if name % 10 == 9 { "red" } else { "blue" }));
    }
    relabel(&mut rig, 19, None);
    relabel(&mut rig, 3, Some("red"));
    rig.scene = Scene::restore(Some(rig.scene.checkpoint()), [], 0).unwrap();
    rig.submit(Command::Remove { selector: Selector::Id(id("39")), clear: false }).unwrap();
    let red = vec![("team".to_owned(), "red".to_owned())];
    let listed: Vec<_> =
        rig.scene.emitters(&red, Some(&id("29")), &Clearance::All).map(|it| it.id).collect();
    assert_eq!(listed, ["3", "9"].map(id));
    let removed =
        rig.submit(Command::Remove { selector: Selector::Labelled(red), clear: false }).unwrap();
    assert_eq!(
        removed.emitters.into_iter().map(|it| it.id).collect::<Vec<_>>(),
        ["29", "3", "9"].map(id)
    );
}
