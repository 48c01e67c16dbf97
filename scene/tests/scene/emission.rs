use std::collections::HashSet;

use serde_json::json;
use sparkcast_effect::gallery;
use sparkcast_sim::Sighting;

use crate::support::{Rig, effect, one_layer};

#[test]
fn a_rate_is_exact_over_time() {
    for (rate, in_ten_seconds) in
        [(600.0, 6000), (0.1, 1), (7.3, 73), (59.9, 599), (1234.5, 12_345)]
    {
        let mut rig = Rig::playing(&one_layer(json!({ "emit": { "rate": rate }, "life": 10 })));
        for tick in [599, 600_000_599] {
            assert_eq!(rig.go(tick).tally().particles, in_ten_seconds, "{rate} a second");
        }
    }
}

#[test]
fn a_range_of_rates_keeps_its_mean() {
    let mut rig = Rig::playing(&one_layer(json!({ "emit": { "rate": [0, 50] }, "life": 400 })));
    assert!((9700..10_300).contains(&rig.go(23_999).tally().particles));
}

#[test]
fn a_particle_lives_while_its_age_is_less_than_its_life() {
    let mut rig = Rig::playing(&one_layer(json!({ "emit": { "burst": 1 }, "life": 0.5 })));
    let ages = [0, 29, 30].map(|tick| rig.go(tick).particles().first().map(|it| it.age));
    assert_eq!(ages, [Some(0), Some(29), None]);
}

#[test]
fn a_gliding_emitter_leaves_no_gaps_and_a_jump_leaves_no_trail() {
    let widest_gap = |glide| {
        let mut rig = Rig::playing(&one_layer(json!({ "emit": { "rate": 6000 }, "life": 1 })));
        rig.go(10).move_to([100.0, 0.0, 0.0], glide);
        let mut xs: Vec<_> = rig.go(20).particles().iter().map(|it| it.position[0]).collect();
        xs.sort_by(f64::total_cmp);
        xs.windows(2).map(|pair| pair[1] - pair[0]).fold(0.0, f64::max)
    };
    assert!(widest_gap(2) < 0.7);
    assert_eq!(widest_gap(0), 100.0);
}

#[test]
fn the_gallery_stays_within_its_stated_peaks_and_repeats_no_particle() {
    for (name, effect) in gallery::all() {
        let mut rig = Rig::playing(effect);
        for tick in (0..700).step_by(23) {
            let particles = rig.walk(tick).particles();
            assert!(particles.len() as u64 <= effect.compiled().peak(), "{name} at {tick}");
            let distinct: HashSet<_> = particles.iter().map(|it| (it.key, it.age)).collect();
            assert_eq!(distinct.len(), particles.len(), "{name} at {tick}");
        }
    }
}

#[test]
fn a_rate_keeps_its_mean_over_windows_too_short_for_one_birth() {
    let layers = json!([{ "emit": { "rate": 15 }, "life": 400 }]);
    let mut rig = Rig::playing(&effect(json!({ "schedule": { "sleep": 0.05 }, "layers": layers })));
    assert!((1400..1600).contains(&rig.go(23_999).tally().particles));
}

#[test]
fn a_glide_on_the_tick_of_a_jump_starts_from_the_jump() {
    let mut rig = Rig::playing(&one_layer(json!({ "emit": { "rate": 600 }, "life": 1 })));
    rig.go(10).move_to([100.0, 0.0, 0.0], 0);
    rig.move_to([101.0, 0.0, 0.0], 20);
    assert!(
        rig.go(40).particles().iter().all(|it| it.position[0] == 0.0 || it.position[0] >= 100.0)
    );
}

#[test]
fn births_over_distance_are_evenly_spaced_along_a_glide_and_a_jump_has_none() {
    let mut rig = Rig::playing(&one_layer(json!({ "emit": { "per_distance": 4 }, "life": 10 })));
    rig.go(10).move_to([100.0, 0.0, 0.0], 0);
    assert_eq!(rig.go(20).tally().particles, 0);
    rig.move_to([130.0, 40.0, 0.0], 7);
    let mut ys: Vec<_> = rig.go(60).particles().iter().map(|it| it.position[1]).collect();
    ys.sort_by(f64::total_cmp);
    assert!((199..=201).contains(&ys.len()), "{}", ys.len());
    assert!(ys.windows(2).all(|pair| (pair[1] - pair[0] - 0.2).abs() < 0.03), "{ys:?}");
}

#[test]
fn max_rate_caps_births_over_distance() {
    let mut rig = Rig::playing(&one_layer(
        json!({ "emit": { "per_distance": 100, "max_rate": 600 }, "life": 10 }),
    ));
    rig.go(10).move_to([1000.0, 0.0, 0.0], 30);
    assert_eq!(rig.go(60).tally().particles, 300);
}

#[test]
fn a_rate_curve_gives_its_integral_through_a_pause() {
    let rate = json!({ "keys": [[0, 0], [0.5, 6000], [1, 2000]] });
    let mut rig = Rig::playing(&effect(
        json!({ "schedule": { "active": 2 }, "layers": [{ "emit": { "rate": rate }, "life": 10 }] }),
    ));
    let near = |rig: &mut Rig, tick, expected: u64| {
        let count = rig.go(tick).tally().particles;
        assert!(count.abs_diff(expected) <= 2, "{count} at {tick}");
    };
    near(&mut rig, 29, 750);
    rig.go(60).act(sparkcast_scene::Action::Pause).unwrap();
    near(&mut rig, 100, 3000);
    rig.act(sparkcast_scene::Action::Resume).unwrap();
    near(&mut rig, 129, 5500);
    near(&mut rig, 300, 7000);
}

#[test]
fn timed_bursts_and_a_layers_delay_and_duration_repeat_in_each_window() {
    let bursts = json!([{ "at": 0.05, "count": 5 }, { "at": 0.2, "count": 7 }]);
    let layers = json!([
        { "emit": { "bursts": bursts, "delay": 0.05 }, "life": 1 },
        { "emit": { "per_tick": 1, "delay": 0.15, "duration": 0.05 }, "life": 1 },
    ]);
    let mut rig = Rig::playing(&effect(json!({ "schedule": { "sleep": 0.4 }, "layers": layers })));
    let births: Vec<_> =
        (0..60).map(|tick| (tick, rig.go(tick).newborn().len())).filter(|it| it.1 > 0).collect();
    let window = |from: i64| {
        [(6, 5), (9, 1), (10, 1), (11, 1), (15, 7)].map(|(tick, count)| (from + tick, count))
    };
    assert_eq!(births, [window(0), window(40)].concat());
}

#[test]
fn a_prewarmed_emitter_starts_as_one_that_has_run_and_has_nothing_before() {
    let mut definition = gallery::get("fireworks").unwrap().definition().clone();
    definition["schedule"]["prewarm"] = json!(4);
    let mut plain = Rig::playing(gallery::get("fireworks").unwrap());
    let mut warm = Rig::playing(&effect(definition));
    assert_eq!(warm.tally_at(-1).particles, 0);
    for tick in [0, 100] {
        assert!(
            warm.go(tick).tally() == plain.go(240 + tick).tally() && warm.tally().particles > 0
        );
    }
}

#[test]
fn a_range_of_rates_gives_the_gaps_between_its_ends() {
    for [low, high] in [[1.0, 1.001], [1.0 / 3.0, 0.5], [4.0, 10.0], [40.0, 45.0]] {
        let layer = json!({ "emit": { "rate": [low, high] }, "life": 600 });
        let mut rig = Rig::playing(&one_layer(layer));
        let now = rig.go(600_000).scene.now();
        let particles = sparkcast_sim::particles(rig.scene.timeline(), now);
        let age = |it: &Sighting| f64::from(it.particle.age) + f64::from(it.particle.phase) / 256.0;
        let rates: Vec<_> =
            particles.windows(2).map(|it| 60.0 / (age(&it[0]) - age(&it[1]))).collect();
        let (least, most) =
            (rates.iter().fold(1e9, |a, &b| b.min(a)), rates.iter().fold(0.0, |a, &b| b.max(a)));
        assert!(least > low * 0.997 && most < high * 1.003, "{least} to {most}");
        assert!(most - least > (high - low) * 0.8, "{least} to {most}");
    }
}
