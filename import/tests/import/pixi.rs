//! Pixi's three generations.

use serde_json::{Value, json};
use sparkcast_import::{Imported, Options};

use crate::support::*;

/// 100 particles a second that live a second, with these keys too.
fn config(keys: Value) -> Imported {
    let mut config = json!({ "lifetime": { "min": 1, "max": 1 }, "frequency": 0.01 });
    config.as_object_mut().unwrap().extend(keys.as_object().unwrap().clone());
    read(config.to_string())
}

fn list(keys: &[(f64, f64)]) -> Value {
    json!({ "list": keys.iter().map(|(time, value)| json!({ "time": time, "value": value })).collect::<Vec<_>>() })
}

#[test]
fn all_three_generations_say_the_same() {
    let (alpha, speed) = (list(&[(0.0, 1.0), (1.0, 0.5)]), list(&[(0.0, 90.0), (1.0, 30.0)]));
    let (up, rectangle) =
        (json!({ "min": 260, "max": 280 }), json!({ "x": 0, "y": 0, "w": 8, "h": 4 }));
    let old = |alpha, speed| {
        config(
            json!({ "alpha": alpha, "speed": speed, "startRotation": up, "spawnType": "rect", "spawnRect": rectangle }),
        )
    };
    let newest = config(json!({ "alpha": "ignored", "behaviors": [
        { "type": "alpha", "config": { "alpha": alpha } },
        { "type": "moveSpeed", "config": { "speed": speed } },
        { "type": "rotationStatic", "config": up },
        { "type": "spawnShape", "config": { "type": "rect", "data": rectangle } },
    ] }));
    for older in [
        old(json!({ "start": 1, "end": 0.5 }), json!({ "start": 90, "end": 30 })),
        old(alpha, speed),
    ] {
        assert_eq!(older.effect.definition(), newest.effect.definition());
    }
}

#[test]
fn y_is_turned_up_and_pos_is_kept() {
    let falling = config(
        json!({ "pos": { "x": 10, "y": 20 }, "speed": { "start": 0, "end": 0 }, "acceleration": { "x": 0, "y": 200 } }),
    );
    for it in seen(&falling, 2.0) {
        assert_near(it.x, 10.0, 1e-3);
        assert_near(it.y, -20.0 - 100.0 * it.age * (it.age + 1.0 / 60.0), 0.01);
    }
    let spinning = config(
        json!({ "startRotation": { "min": 30, "max": 30 }, "rotationSpeed": { "min": 50, "max": 50 } }),
    );
    assert_eq!(
        (&look(&spinning)["rotation"], &look(&spinning)["spin"]),
        (&json!(-30), &json!(-50))
    );
}

#[test]
fn a_config_without_a_texture_draws_a_dot_unless_it_is_given_one() {
    let imported = read(fixture("ring-of-eight.json"));
    assert_warns(&imported, &["textures: it names none"]);
    assert!(look(&imported)["texture"].is_null() && look(&imported)["size"]["from"] == 32);
    let mut options = Options::default();
    options.textures.push("glow.png".to_owned());
    let given = attempt(fixture("ring-of-eight.json"), &options).unwrap();
    assert!(
        given.warnings.is_empty()
            && given.textures.len() == 1
            && look(&given)["size"]["from"] == 16
    );
}

#[test]
fn constant_short_stepped_and_eased_curves_hold_their_values() {
    let alpha_at = |keys: Value, age: f64| {
        let particles = seen(&config(keys), 2.0);
        f64::from(particles.iter().find(|it| (it.age - age).abs() < 1e-6).unwrap().look.color[3])
    };
    let mut stepped = list(&[(0.0, 1.0), (0.5, 0.4), (1.0, 0.0)]);
    stepped["isStepped"] = json!(true);
    for (alpha, expected) in [
        (list(&[(0.0, 0.6), (1.0, 0.6)]), 0.6),
        (list(&[(0.0, 0.3)]), 0.3),
        (list(&[(0.0, 1.0), (0.5, 0.2)]), 0.2),
        (list(&[]), 1.0),
        (stepped, 0.4),
    ] {
        assert_near(alpha_at(json!({ "alpha": alpha }), 0.75), expected, 1e-4);
    }
    let squared =
        json!({ "alpha": { "start": 0, "end": 1 }, "ease": [{ "s": 0, "cp": 0, "e": 1 }] });
    assert_near(alpha_at(squared, 0.5), 0.25, 1e-3);
}

#[test]
fn waves_come_whole_evenly_spaced_and_as_often_as_the_lifetime_allows() {
    let file = fixture("ring-of-eight.json");
    let mut angles: Vec<_> = seen(&read(&file), 0.25)
        .iter()
        .map(|it| (it.y.atan2(it.x).to_degrees().round() as i32).rem_euclid(360))
        .collect();
    angles.sort();
    assert_eq!(angles, [0, 45, 90, 135, 180, 225, 270, 315]);
    assert_eq!(seen(&read(&file), 10.25).len(), 24);
    assert_eq!(seen(&read(file.replace("-1", "1.01")), 1.4).len(), 16);
    assert_warns(&read(file.replace("-1", "0.5")), &["textures", "emitterLifetime"]);
}

#[test]
fn a_full_pool_makes_it_pulse_and_never_holds_more() {
    let imported = config(json!({ "frequency": 0.001, "maxParticles": 100 }));
    for time in [0.5, 1.5, 20.5] {
        let particles = seen(&imported, time);
        assert_near(particles.len() as f64, 100.0, 1.0);
        assert!(particles.iter().all(|it| (0.38..0.52).contains(&it.age)), "at {time}");
    }
}

#[test]
fn a_path_is_followed_or_named() {
    let along = |path| {
        config(json!({ "speed": { "start": 200, "end": 200 }, "extraData": { "path": path } }))
    };
    // A birth inside a tick starts up to 3.3 straight ahead, where the slope is a half.
    for it in seen(&along("sin(x / 20) * Math.sqrt(100)"), 2.0) {
        assert_near(it.y, -10.0 * (it.x / 20.0).sin(), 1.7);
    }
    assert_warns(&along("random() * x"), &["path", "textures"]);
    let unknown = config(json!({ "behaviors": [{ "type": "wobble", "config": { "by": 1 } }] }));
    assert_warns(&unknown, &["\"wobble\" is unknown", "textures"]);
}
