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
        let found = particles.iter().find(|it| (it.age - age).abs() < 1e-6).unwrap();
        (f64::from(found.look.color[3]), age + found.early)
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
        assert_near(alpha_at(json!({ "alpha": alpha }), 0.75).0, expected, 1e-4);
    }
    let squared =
        json!({ "alpha": { "start": 0, "end": 1 }, "ease": [{ "s": 0, "cp": 0, "e": 1 }] });
    let (alpha, age) = alpha_at(squared, 0.5);
    assert_near(alpha, age * age, 1e-3);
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

fn ring(radius: f64, mut keys: Value) -> Imported {
    (keys["spawnType"], keys["spawnCircle"]) =
        (json!("ring"), json!({ "r": radius, "minR": radius }));
    config(keys)
}

fn bearing(particle: &Seen) -> f64 {
    particle.y.atan2(particle.x).to_degrees()
}

#[test]
fn a_sprite_keeps_its_start_rotation_whatever_its_speed_does() {
    // On a ring, a particle's place tells which heading it drew.
    for (speed, start) in [
        (list(&[(0.0, 80.0), (0.4, 0.0), (1.0, 0.0)]), 0.0),
        (json!({ "start": 80, "end": -80 }), 0.0),
        (json!({ "start": -30, "end": -30 }), 0.0),
        (json!({ "start": 0, "end": 50 }), 0.0),
        (json!({ "start": 0, "end": 0 }), 70.0),
        (json!({ "start": 80, "end": 0 }), 180.0),
    ] {
        let imported =
            ring(100.0, json!({ "speed": speed, "startRotation": { "min": start, "max": start } }));
        let particles = seen(&imported, 2.0);
        assert_eq!(particles.len(), 100);
        particles
            .iter()
            .for_each(|it| assert_same_angle(pointing(&imported, it), bearing(it) - start, 0.5));
    }
}

#[test]
fn a_speed_curve_below_0_stands_still_and_a_fixed_one_goes_backward() {
    for it in seen(&config(json!({ "speed": { "start": 80, "end": -80 } })), 2.0) {
        let age = it.age.min(0.5);
        assert_near(it.x, 80.0 * age * (1.0 - age), 1.4);
    }
    for it in seen(&config(json!({ "speed": { "start": -30, "end": -30 } })), 2.0) {
        assert_near(it.x, -30.0 * it.age, 0.51);
    }
}

#[test]
fn a_sprite_on_a_path_keeps_its_start_rotation_too_and_its_ring_turns_the_path() {
    let keys = json!({ "speed": { "start": 60, "end": 60 }, "startRotation": { "min": 180, "max": 180 }, "extraData": { "path": "x * x / 100" } });
    let imported = ring(10_000.0, keys);
    for it in seen(&imported, 2.0) {
        assert_same_angle(pointing(&imported, &it), bearing(&it) + 180.0, 1.5);
        assert_near(it.x.hypot(it.y), 10_000.0 - 60.0 * it.age, 1.2);
    }
}

#[test]
fn the_start_rotation_is_added_to_a_rings_direction_under_acceleration_too() {
    let turned = |min: f64, max: f64| {
        let keys = json!({ "speed": { "start": 60, "end": 60 }, "startRotation": { "min": min, "max": max }, "acceleration": { "y": 0.001 } });
        ring(100.0, keys)
    };
    for it in seen(&turned(180.0, 180.0), 2.0) {
        assert_near(it.x.hypot(it.y), 100.0 - 60.0 * it.age, 1.01);
    }
    // Theirs turn clockwise.
    for (min, max, deviation) in [(90.0, 90.0, 0.0), (70.0, 110.0, 11.5)] {
        let mut newborn = pooled(&turned(min, max), 50, 2.0);
        newborn.retain(|it| it.age == 0.0);
        let turn = |it: &Seen| (bearing(it) - it.heading).rem_euclid(360.0);
        assert_near(mean(&newborn, turn), 90.0, 0.6 + deviation / 3.0);
        assert_near(mean(&newborn, |it| (turn(it) - 90.0).powi(2)).sqrt(), deviation, 2.0);
    }
    // The mean square is r² + 2 r s t E(cos) + (s t)², where t has the mean 1/2 and the mean square 1/3.
    for (min, max, cosine) in [(120.0, 240.0, -0.827), (0.0, 360.0, 0.0)] {
        let expected = f64::sqrt(10_000.0 + 6000.0 * cosine + 1200.0);
        assert_near(reach(&pooled(&turned(min, max), 20, 2.0)), expected, 1.5);
    }
    assert_warns(&turned(120.0, 240.0), &["rotation: so wide a range", "textures"]);
}

/// The ages of the live particles after so many seconds, as Pixi makes them frame by frame.
fn ages_in_pixi(
    interval: f64,
    wave: usize,
    most: usize,
    seconds: f64,
    mut life: impl FnMut() -> f64,
) -> Vec<f64> {
    let (mut live, mut next_wave) = (Vec::<(f64, f64)>::new(), 0.0);
    for now in (1..=(seconds * 60.0).round() as u32).map(|frame| f64::from(frame) / 60.0) {
        live.retain(|&(born, life)| now - born <= life);
        while next_wave <= now + 1e-9 {
            let count = wave.min(most - live.len());
            live.extend((0..count).map(|_| (next_wave, life())));
            next_wave += interval;
        }
    }
    live.into_iter().map(|(born, _)| seconds - born).collect()
}

#[test]
fn a_cap_far_below_the_demand_gives_pixis_pulses() {
    const RUNS: u32 = 2000;
    let mut random = fastrand::Rng::with_seed(1);
    for (interval, wave, most, [min, max], within) in [
        (0.01, 1, 10, [0.75, 1.0], 0.06),
        (0.05, 1, 10, [0.75, 1.5], 0.1),
        (0.2, 10, 25, [1.1, 1.1], 0.001),
    ] {
        let imported =
            config(json!({ "frequency": interval, "particlesPerWave": wave, "maxParticles": most,
            "lifetime": { "min": min, "max": max }, "speed": { "start": 1, "end": 1 } }));
        for seconds in [0.5, 1.0, 1.45, 2.0, 3.0] {
            let mut life = || min + (max - min) * random.f64();
            let ages: Vec<_> = (0..RUNS)
                .flat_map(|_| ages_in_pixi(interval, wave, most, seconds, &mut life))
                .collect();
            let spread = (ages.iter().map(|age| age * age).sum::<f64>() / ages.len() as f64).sqrt();
            let particles = pooled(&imported, RUNS, seconds);
            let shares = [particles.len() as f64 / ages.len() as f64, reach(&particles) / spread];
            assert!(
                shares.iter().all(|it| (it - 1.0).abs() < within),
                "every {interval} at {seconds}: {shares:?}"
            );
        }
    }
}

#[test]
fn the_first_wave_comes_at_once_also_between_ticks() {
    for lifetime in [-1.0, 0.5] {
        let imported = config(json!({ "frequency": 0.075, "emitterLifetime": lifetime }));
        assert_eq!([0.0, 1.0 / 60.0].map(|time| pooled(&imported, 20, time).len()), [20, 20]);
        assert_near(pooled(&imported, 50, 0.42).len() as f64 / 50.0, 6.0, 0.3);
    }
}
