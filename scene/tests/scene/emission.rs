use std::collections::HashSet;

use serde_json::json;
use sparkcast_effect::gallery;

use crate::support::{Rig, one_layer};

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
    let mut rig = Rig::playing(&crate::support::effect(
        json!({ "schedule": { "sleep": 0.05 }, "layers": layers }),
    ));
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
