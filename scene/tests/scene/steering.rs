//! An emitter's rotation, scale, intensity and tint, and the two spaces.

use serde_json::{Value, json};
use sparkcast_protocol::{Factor, Position, Rotation, Seed, Setup, Stage, Tint};
use sparkcast_scene::{Action, Command, EmitterSpec, EmitterState, Refusal, Settings, Update};

use crate::support::{Rig, assert_near, built_in, effect, id, length, one_layer, spec, thrown};

fn set_up(layer: Value, setup: Setup) -> Rig {
    Rig::running(EmitterSpec { setup, ..spec(&one_layer(layer)) })
}

fn falling(space: &str) -> Value {
    let mut layer = thrown(
        [1.0, 0.0, 0.0],
        [2.0, 0.0, 0.0],
        json!([{ "type": "gravity", "acceleration": [0, 0, -6] }]),
    );
    layer["space"] = json!(space);
    layer
}

/// How far it has fallen after a second.
const DROP: f64 = -6.0 * 61.0 / 120.0;

#[test]
fn rotation_turns_births_and_leaves_gravity_down_in_both_spaces() {
    let half = 0.5f64.sqrt();
    for (rotation, [x, y, z]) in [
        (Rotation::from_degrees(90.0), [0.0, 3.0, 0.0]),
        (Rotation::from_degrees(-30.0), [3.0 * 0.75f64.sqrt(), -1.5, 0.0]),
        (Rotation::from_quaternion([0.0, half, 0.0, half]), [0.0, 0.0, -3.0]),
    ] {
        for space in ["world", "local"] {
            let mut rig = set_up(falling(space), Setup { rotation, ..Setup::default() });
            assert_near(rig.go(60).particles()[0].position, [x, y, z + DROP], 1e-3);
        }
    }
}

#[test]
fn scale_multiplies_every_length() {
    let plain = Rig::playing(built_in("fireworks")).go(200).particles();
    for scale in [0.001, 0.3, 1000.0] {
        let setup = Setup { scale: Factor::from_number(scale), ..Setup::default() };
        let scaled =
            Rig::running(EmitterSpec { setup, ..spec(built_in("fireworks")) }).go(200).particles();
        assert!(scaled.len() == plain.len() && !plain.is_empty());
        for (plain, scaled) in plain.iter().zip(scaled) {
            assert_near(scaled.position.map(|axis| axis / scale), plain.position, 2e-3);
            assert_near(scaled.velocity.map(|axis| axis / scale), plain.velocity, 2e-3);
            assert!(
                (f64::from(scaled.look.size) / scale - f64::from(plain.look.size)).abs() < 1e-4
            );
        }
    }
}

#[test]
fn a_local_particle_moves_turns_and_grows_with_its_emitter_and_a_world_one_does_not() {
    let place = |space| {
        let mut rig = set_up(falling(space), Setup::default());
        rig.go(10).steer(Update {
            position: Some(Position::from_units([10.0, 0.0, 0.0])),
            rotation: Some(Rotation::from_degrees(90.0)),
            scale: Some(Factor::from_number(2.0)),
            glide: 20,
            ..Update::default()
        });
        rig.go(60).particles()[0].position
    };
    assert_near(place("world"), [3.0, 0.0, DROP], 1e-3);
    assert_near(place("local"), [10.0, 6.0, 2.0 * DROP], 1e-3);
}

#[test]
fn a_glide_through_two_turns_sweeps_every_angle_twice() {
    let init = json!([{ "type": "point", "position": [1, 0] }]);
    let mut rig =
        set_up(json!({ "emit": { "rate": 600 }, "life": 5, "init": init }), Setup::default());
    rig.go(1).steer(Update {
        rotation: Some(Rotation::from_degrees(720.0)),
        glide: 120,
        ..Update::default()
    });
    let mut sectors = [0; 12];
    for particle in rig.go(120).particles().iter().filter(|it| it.age < 120) {
        let [x, y, _] = particle.position;
        assert!((length(particle.position) - 1.0).abs() < 2e-3);
        sectors[(y.atan2(x).to_degrees().rem_euclid(360.0) / 30.0) as usize % 12] += 1;
    }
    assert!(sectors.iter().all(|count| (97..=103).contains(count)), "{sectors:?}");
}

#[test]
fn intensity_multiplies_rates_bursts_and_populations() {
    for emit in
        [json!({ "rate": 10_000 }), json!({ "burst": 10_000 }), json!({ "population": 10_000 })]
    {
        for intensity in [0.0, 0.25, 1.0, 2.5] {
            let setup = Setup { intensity: Factor::from_number(intensity), ..Setup::default() };
            let count = set_up(json!({ "emit": emit, "life": 1 }), setup).go(59).tally().particles;
            assert!(
                (count as f64 - 10_000.0 * intensity).abs() <= 200.0 * intensity,
                "{emit} at {intensity}: {count}"
            );
        }
    }
}

#[test]
fn a_change_of_intensity_spares_the_living_and_needs_room_in_the_budget() {
    let mut rig = set_up(json!({ "emit": { "rate": 600_000 }, "life": 1 }), Setup::default());
    let throttle = |to| Update { intensity: Some(Factor::from_number(to)), ..Update::default() };
    assert!(matches!(rig.go(30).act(throttle(10.0).into()), Err(Refusal::OverBudget { .. })));
    rig.steer(throttle(0.0));
    assert_eq!([59, 89].map(|tick| rig.go(tick).tally().particles), [300_000, 0]);
}

#[test]
fn a_tint_glides_over_living_particles_and_changes_no_checksum() {
    let mut rig = set_up(thrown([0.0; 3], [0.0; 3], json!([])), Setup::default());
    let before = rig.tally_at(20);
    rig.go(11).steer(Update {
        tint: Some(Tint::from_channels([1.0, 0.0, 0.5, 0.0])),
        glide: 20,
        ..Update::default()
    });
    let color = rig.go(20).particles()[0].look.color;
    assert!(
        color.iter().zip([1.0, 0.5, 0.75, 0.5]).all(|(a, b)| (a - b).abs() < 1e-3),
        "{color:?}"
    );
    assert_eq!(rig.tally(), before);
}

#[test]
fn a_tint_glides_to_and_from_transparent_without_darkening() {
    let tint = Tint::from_channels([1.0, 0.5, 0.0, 1.0]);
    let layer = json!({ "emit": { "rate": 60 }, "life": 9 });
    let mut rig = set_up(layer, Setup { tint, ..Setup::default() });
    let mut halfway = |start, tint, middle| {
        rig.go(start).steer(Update { tint: Some(tint), glide: 20, ..Update::default() });
        rig.go(middle).particles()[0].look.color.map(|it| (it * 100.0).round() / 100.0)
    };
    assert_eq!(halfway(11, Tint::TRANSPARENT, 20), [1.0, 0.5, 0.0, 0.5]);
    // It first takes the new colour, which costs a tick.
    assert_eq!(halfway(40, Tint([0, 0, 65_535, 65_535]), 50), [0.0, 0.0, 1.0, 0.5]);
    assert_eq!(halfway(71, Tint([0; 4]), 80), [0.0, 0.0, 0.5, 0.5]);
}

#[test]
fn two_bursts_in_one_tick_each_appear_in_their_own_place() {
    let init = json!([{ "type": "sphere", "radius": 0.5 }]);
    let mut rig = set_up(json!({ "emit": {}, "life": 1, "init": init }), Setup::default());
    for (count, x) in [(30, -5.0), (20, 5.0)] {
        let position = Some(Position::from_units([x, 0.0, 0.0]));
        rig.go(7).act(Action::Burst { count, layer: None, position }).unwrap();
    }
    let xs: Vec<_> = rig.newborn().iter().map(|it| it.position[0]).collect();
    let near = |x: f64| xs.iter().filter(|&at| (at - x).abs() <= 0.5).count();
    assert!((near(-5.0), near(5.0)) == (30, 20) && (xs[0] + 5.0 - (xs[30] - 5.0)).abs() > 1e-6);
}

#[test]
fn y_down_converts_places_and_angles_and_leaves_the_effect_upright() {
    let mut rig = Rig::empty();
    let stage = Stage::default().with_y_down(true);
    rig.submit(Command::Open(Settings { lead: 0, stage, ..Settings::default() })).unwrap();
    let setup = Setup {
        position: Position::from_units([1.0, 20.0, 0.0]),
        rotation: Rotation::from_degrees(90.0),
        ..Setup::default()
    };
    let effect = one_layer(thrown([3.0, 2.0, 0.0], [0.0; 3], json!([])));
    rig.go(0).create("it", EmitterSpec { setup, seed: Seed(1), ..spec(&effect) }).unwrap();
    // A quarter turn from +x toward +y is clockwise on the screen.
    assert_near(rig.particles()[0].position, [3.0, -23.0, 0.0], 1e-4);
    assert_eq!(rig.scene.emitter(&id("it")).unwrap().position, [1.0, 20.0, 0.0]);
}

#[test]
fn an_emitter_that_has_expired_can_be_steered_until_its_last_particle_is_gone() {
    let update = json!([{ "type": "attract", "to": "target", "acceleration": 70 }, { "type": "drag", "per_second": 10 }]);
    let layer = json!({ "emit": { "burst": 1 }, "life": 2, "update": update });
    let mut rig = Rig::playing(&effect(json!({ "schedule": { "cycles": 1 }, "layers": [layer] })));
    let aim = |x| {
        Action::from(Update {
            target: Some(Position::from_units([x, 0.0, 0.0])),
            ..Update::default()
        })
    };
    assert_eq!(rig.go(10).state(), Some(EmitterState::Expired));
    rig.act(aim(3.0)).unwrap();
    assert_near(rig.go(110).particles()[0].position, [3.0, 0.0, 0.0], 0.1);
    assert!(matches!(rig.burst(1, None), Err(Refusal::Expired(_))));
    assert!(rig.go(119).act(aim(1.0)).is_ok() && rig.go(121).act(aim(1.0)).is_err());
}
