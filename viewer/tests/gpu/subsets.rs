//! A viewer that thins its particles, or takes several frames to join, shows only exact ones.

use serde_json::{Value, json};
use sparkcast_protocol::{Position, Seed, Tick, Timeline};
use sparkcast_scene::{Action, Command, LocalScene};
use sparkcast_sim::random::is_in_subset;
use sparkcast_sim::{Tally, particles, tally};

use crate::{GPU, effect, on_gpu};

const END: Tick = Tick(150);

fn timeline_of(layers: Value) -> Timeline {
    let scene = LocalScene::playing(&effect(json!({ "layers": layers })), Seed(4));
    scene.unwrap().seek(END).clone()
}

fn stream(rate: u32) -> Value {
    let init = json!([{ "type": "radial_velocity", "speed": [1, 3] }]);
    json!({ "emit": { "rate": rate }, "life": [1, 2], "init": init })
}

/// The tally at the end, which is the same after a join and after following from the start.
fn thinned(timeline: &Timeline, halvings: u32) -> Tally {
    let mut viewer = on_gpu(&GPU);
    viewer.load(timeline.clone());
    viewer.advance(END).unwrap();
    viewer.thin(halvings);
    viewer.advance(END).unwrap();
    let joined = viewer.tally().unwrap();
    (0..=END.0).step_by(3).for_each(|tick| viewer.advance(Tick(tick)).unwrap());
    assert_eq!(viewer.tally().unwrap(), joined);
    joined
}

#[test]
fn a_thinned_viewer_has_the_twins_bits_for_those_that_identity_chooses_and_keeps_a_lone_flash() {
    let flash = json!({ "name": "flash", "emit": { "burst": 1 }, "life": 5 });
    let timeline = timeline_of(json!([stream(20_000), flash]));
    let all = particles(&timeline, END);
    for halvings in [0, 1, 5] {
        let kept = all
            .iter()
            .filter(|it| it.layer.name == "flash" || is_in_subset(it.particle.key, halvings));
        let expected: Tally = kept.map(|it| Tally::from(&it.particle)).sum();
        assert_eq!(thinned(&timeline, halvings), expected);
        assert!((expected.particles << halvings).abs_diff(all.len() as u64) < 3000);
    }
}

#[test]
fn populations_and_one_parents_many_children_are_thinned_too() {
    let population = json!([{ "emit": { "population": 40_000 }, "life": [0.5, 1] }]);
    let rocket = json!({ "emit": { "burst": 2 }, "life": 1, "on_death": [{ "layer": "1", "count": 20_001 }] });
    for layers in [population, json!([rocket, { "life": 3 }])] {
        let timeline = timeline_of(layers);
        assert_eq!(thinned(&timeline, 0), tally(&timeline, END));
        assert!(thinned(&timeline, 2).particles.abs_diff(10_000) < 2000);
    }
}

#[test]
fn a_limited_catch_up_stays_on_time_fills_in_and_ends_with_every_particle() {
    let mut parents = stream(3000);
    parents["on_death"] = json!([{ "layer": "1", "count": [1, 3], "inherit_velocity": 1 }]);
    let slots = json!({ "emit": { "population": 3000 }, "life": [1, 2] });
    let timeline = timeline_of(json!([parents, { "life": 0.5 }, slots]));
    let mut viewer = on_gpu(&GPU);
    viewer.limit_catch_up(Some(100_000));
    viewer.load(timeline.clone());
    // A join, and then a frame that comes after a long sleep.
    for first in [200, 400] {
        let mut counts = Vec::new();
        let caught_up = (0..100).map(|frame| Tick(first + frame / 2)).find(|&tick| {
            viewer.advance(tick).unwrap();
            counts.push(viewer.tally().unwrap().particles);
            !viewer.is_catching_up()
        });
        let expected = tally(&timeline, caught_up.unwrap());
        assert_eq!(viewer.tally().unwrap(), expected);
        assert!(counts.len() > 8 && (1..expected.particles / 3).contains(&counts[0]), "{counts:?}");
    }
}

#[test]
fn a_catch_up_ends_even_if_every_frame_is_slow_or_brings_a_late_event() {
    let mut scene =
        LocalScene::playing(&effect(json!({ "layers": [stream(3000)] })), Seed(4)).unwrap();
    let mut viewer = on_gpu(&GPU);
    viewer.limit_catch_up(Some(30_000));
    for (first, stride) in [(200, 40), (2000, 1)] {
        viewer.load(scene.seek(Tick(first)).clone());
        scene.take_events();
        for tick in (0..20).map(|frame| Tick(first + frame * stride)) {
            scene.seek(tick - 1);
            if stride == 1 {
                let shift = Action::move_to(Position::from_units([tick.0 as f64, 0.0, 0.0]), 0);
                scene.submit(Command::Change(LocalScene::first_id(), shift)).unwrap();
            }
            scene.take_events().into_iter().for_each(|event| _ = viewer.apply(event));
            viewer.advance(tick).unwrap();
        }
        assert!(!viewer.is_catching_up(), "{stride}");
    }
}
