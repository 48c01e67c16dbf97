//! The GPU gives the twin's bits, however it came to a tick.

use std::collections::{BTreeSet, VecDeque};

use fastrand::Rng;
use serde_json::{Map, Value, json};
use sparkcast_client::Replica;
use sparkcast_effect::{Asset, AssetLimits, Assets, Effect, gallery};
use sparkcast_json::Node;
use sparkcast_protocol::{
    AssetKind, Factor, InitKind, Kind, Position, Rotation, Seed, Tick, Timeline, UpdateKind,
};
use sparkcast_scene::{
    Action, Command, EmitterId, EmitterSpec, LocalScene, Selector, Start, Update,
};
use sparkcast_sim::{CpuSimulation, Reporter, tally};
use sparkcast_viewer::{Gpu, Moment, Viewer};

use crate::audits::assert_audit_agrees;
use crate::random_effects::Author;
use crate::random_levels::{change_level, colliders_for};
use crate::{GPU, effect, on_gpu};

const MODULE_SEEDS: u64 = 30;

pub fn random_action(rng: &mut Rng, scale: f64) -> Action {
    let reach = if rng.u8(..8) == 0 { 2e6 } else { scale * 4.0 };
    let mut place = || Position::from_units([(); 3].map(|()| (rng.f64() - 0.5) * reach));
    let (here, there) = (place(), place());
    match rng.u8(..11) {
        0 => Action::Pause,
        1 | 2 => Action::Resume,
        3 => Action::Burst {
            count: rng.u32(..100),
            layer: None,
            position: rng.bool().then_some(here),
        },
        4..=6 => {
            let turn = [(); 4].map(|()| rng.f64() - 0.5);
            let turn = if rng.bool() {
                Rotation::from_quaternion(turn)
            } else {
                Rotation::from_degrees(turn[0] * 2e3)
            };
            Action::from(Update {
                rotation: rng.bool().then_some(turn),
                scale: rng.bool().then(|| Factor::from_number(10f64.powf(rng.f64() * 6.0 - 3.0))),
                intensity: rng.bool().then(|| Factor::from_number(rng.f64() * 2.5)),
                glide: rng.u32(..30) * rng.u32(..2),
                ..Update::default()
            })
        }
        _ => Action::from(Update {
            position: Some(here),
            target: rng.bool().then_some(there),
            glide: rng.u32(..30) * rng.u32(..2),
            ..Update::default()
        }),
    }
}

/// New values for about half of an effect's parameters.
fn random_params(rng: &mut Rng, declared: &Map<String, Value>) -> Action {
    let mut update = Update { glide: rng.u32(..30) * rng.u32(..2), ..Update::default() };
    for (name, declaration) in declared {
        let [min, max] = ["min", "max"].map(|key| declaration[key].as_f64().unwrap());
        update
            .params
            .extend(rng.bool().then(|| (name.clone(), json!(min + (max - min) * rng.f64()))));
    }
    update.into()
}

#[track_caller]
fn assert_twins(viewer: &mut Viewer, timeline: &Timeline, tick: Tick, case: &str) -> u64 {
    viewer.advance(tick).unwrap();
    let expected = tally(timeline, tick);
    assert_eq!(viewer.tally().unwrap(), expected, "tick {tick} of {case}");
    expected.particles
}

#[test]
fn random_effects_match_through_uneven_frames_late_events_and_late_joins() {
    // One device compiles shaders on one thread.
    std::thread::scope(|scope| {
        for first in 0..2 {
            scope.spawn(move || compare_random_effects((first..MODULE_SEEDS).step_by(2)));
        }
    });
}

fn compare_random_effects(seeds: impl Iterator<Item = u64>) {
    let (mut viewer, mut tuned) = (on_gpu(&Gpu::headless().unwrap()), 0);
    let each = if std::env::var_os("SPARKCAST_THOROUGH").is_some() { 4 } else { 1 };
    for (modules, numbers) in
        seeds.flat_map(|modules| (0..each).map(move |n| (modules, modules * 4 + n)))
    {
        let (mut author, mut rng) = (Author::new(modules, numbers), Rng::with_seed(numbers));
        let definition = author.effect();
        let case = format!("case {numbers}: {definition}");
        let declared = definition["params"].as_object().cloned();
        let (mut scene, id) = (LocalScene::default(), LocalScene::first_id());
        let spec = EmitterSpec::new(effect(definition).compiled().clone(), Seed(rng.u32(..)));
        let spec = EmitterSpec {
            effect: Some("e".into()),
            overrides: Some("{}".into()),
            start: Start::In(rng.u32(..9)),
            ..spec
        };
        scene.submit(Command::Create(id.clone(), Box::new(spec))).unwrap();
        let (mut tick, mut on_the_way, mut seen) = (Tick(0), VecDeque::new(), 0);
        let mut cpu = CpuSimulation::default();
        viewer.load(Timeline::default());
        for frame in 1..=60 {
            tick = tick + if rng.u8(..20) == 0 { rng.i64(0..400) } else { rng.i64(0..6) };
            scene.seek(tick);
            if frame > 10 && rng.u8(..3) == 0 {
                let action = random_action(&mut rng, author.scale);
                scene.submit(Command::Change(id.clone(), action)).unwrap();
            } else if let Some(declared) = declared.as_ref().filter(|_| rng.u8(..4) == 0) {
                // A module's own limits may be narrower.
                let outcome =
                    scene.submit(Command::Change(id.clone(), random_params(&mut rng, declared)));
                tuned += u32::from(outcome.is_ok());
            } else if frame > 10 && rng.u8(..25) == 0 && declared.is_none() {
                let compiled =
                    effect(Author::new(modules, rng.u64(..)).effect()).compiled().clone();
                let (effect, overrides, emitters) = ("e".into(), "{}".into(), vec![id.clone()]);
                scene.submit(Command::Edit { effect, overrides, compiled, emitters }).unwrap();
            }
            on_the_way.extend(scene.take_events());
            let arrived =
                if frame % 10 == 0 { on_the_way.len() } else { rng.usize(..=on_the_way.len()) };
            on_the_way
                .drain(..arrived)
                .filter_map(|it| viewer.apply(it))
                .for_each(|it| _ = cpu.rewrite(it));
            viewer.advance(tick).unwrap();
            cpu.advance(viewer.timeline(), tick);
            if frame % 10 == 0 {
                assert_eq!(
                    cpu.tally(viewer.timeline()),
                    viewer.tally().unwrap(),
                    "tick {tick} of {case}"
                );
                seen += assert_twins(&mut viewer, scene.seek(tick), tick, &case);
            }
        }
        viewer.load(scene.seek(tick).clone());
        assert_twins(&mut viewer, scene.seek(tick), tick, &case);
        assert_twins(&mut viewer, scene.seek(tick), tick - 37, &case);
        assert!(seen > 0, "{case}");
        assert_audit_agrees(&mut viewer, scene.seek(tick), tick - 30, rng.u32(..3));
    }
    assert!(u64::from(tuned) > 25 * each, "{tuned}");
}

/// A software adapter takes long over each page among solids, so these have few pages, and full ones.
#[test]
fn random_levels_match_through_late_events_and_late_joins() {
    let (mut viewer, mut contacts) = (on_gpu(&Gpu::headless().unwrap()), 0);
    for case in 0..24 {
        let (mut author, mut rng) = (Author::new(0, case), Rng::with_seed(case));
        let (mut scene, name) = (LocalScene::default(), format!("level {case}"));
        let compiled = effect(author.spray(case % 6 == 5)).compiled().clone();
        let mut spec = EmitterSpec::new(compiled, Seed(rng.u32(..)));
        spec.setup.rotation = Rotation::from_degrees(rng.f64() * 360.0);
        spec.setup.scale = Factor::from_number(0.5 + rng.f64());
        (0..12).for_each(|_| change_level(&mut scene, &mut rng, author.scale));
        scene.submit(Command::Create(LocalScene::first_id(), Box::new(spec))).unwrap();
        viewer.load(Timeline::default());
        for tick in (3..=30).step_by(3).map(Tick) {
            let is_late = tick.0 == 15;
            if !is_late {
                scene.take_events().into_iter().for_each(|it| _ = viewer.apply(it));
                colliders_for(viewer.timeline()).into_iter().for_each(|it| viewer.supply(it));
                assert_twins(&mut viewer, scene.seek(tick), tick, &name);
            }
            viewer.advance(tick).unwrap();
            change_level(&mut scene, &mut rng, author.scale);
        }
        let (timeline, last) = (scene.seek(Tick(33)), Tick(33));
        viewer.load(timeline.clone());
        assert_twins(&mut viewer, timeline, last, &name);
        contacts += Reporter::default().events(timeline, Tick(0)..=last).len();
    }
    assert!(contacts > 1000, "{contacts}");
}

#[test]
fn the_random_effects_use_every_kind_of_module() {
    let (mut inits, mut updates) = (BTreeSet::new(), BTreeSet::new());
    let effects = (0..MODULE_SEEDS).map(|modules| Author::new(modules, 0).effect());
    for definition in effects.chain([Author::new(0, 0).spray(false)]) {
        for layer in &effect(definition).compiled().program.layers {
            inits.extend(layer.init.iter().map(|module| module.kind));
            updates.extend(layer.update.iter().map(|module| module.kind));
        }
    }
    assert_eq!(Vec::from_iter(inits), InitKind::ALL);
    assert_eq!(Vec::from_iter(updates), UpdateKind::ALL);
}

#[test]
fn the_frame_rate_does_not_reach_the_particles() {
    let mut viewer = on_gpu(&GPU);
    let timeline =
        LocalScene::playing(gallery::get("swarm").unwrap(), Seed(3)).unwrap().seek(Tick(0)).clone();
    for rate in [7, 30, 60, 144] {
        viewer.load(timeline.clone());
        for frame in 0..2 * rate {
            viewer.advance(Moment::at_micros(frame * 1_000_000 / rate)).unwrap();
        }
        assert_twins(&mut viewer, &timeline, Tick(120), &format!("{rate} Hz"));
    }
}

#[test]
fn many_emitters_share_pages_as_they_come_and_go() {
    let (mut scene, mut viewer, mut rng) = (LocalScene::default(), on_gpu(&GPU), Rng::with_seed(1));
    let mut most = 0;
    for tick in (0..1500).step_by(5).map(Tick) {
        scene.seek(tick);
        let id = EmitterId(rng.u8(..40).to_string());
        let effect = gallery::get(["beacon", "embers", "fountain"][rng.usize(..3)]).unwrap();
        _ = scene.submit(match rng.u8(..3) {
            0 => Command::Remove { selector: Selector::Id(id), clear: rng.bool() },
            _ => Command::Create(
                id,
                Box::new(EmitterSpec::new(effect.compiled().clone(), Seed(rng.u32(..)))),
            ),
        });
        scene.take_events().into_iter().for_each(|event| _ = viewer.apply(event));
        viewer.advance(tick).unwrap();
        if tick.0 % 150 == 0 {
            most = most.max(assert_twins(&mut viewer, scene.seek(tick), tick, "the crowd"));
        }
    }
    assert!(most > 50_000);
}

#[test]
fn a_join_survives_lanes_that_come_to_rest_at_different_times() {
    let swirl = json!({ "type": "turbulence", "acceleration": 1 });
    let update = json!([{ "type": "attract", "acceleration": 1 }, swirl, swirl]);
    let layer = json!({ "emit": { "rate": 20 }, "life": 10, "update": update });
    let mut scene = LocalScene::playing(&effect(json!({ "layers": [layer] })), Seed(1)).unwrap();
    scene.seek(Tick(1));
    let glide = Action::move_to(Position::from_units([5.0, 0.0, 0.0]), 200);
    scene.submit(Command::Change(LocalScene::first_id(), glide)).unwrap();
    let mut viewer = on_gpu(&GPU);
    for tick in (300..600).step_by(37).map(Tick) {
        viewer.load(scene.seek(tick).clone());
        assert_twins(&mut viewer, scene.seek(tick), tick, "a swirling chase");
    }
}

#[test]
fn the_longest_lives_and_lists_survive_a_join() {
    let pull = json!({ "type": "attract", "acceleration": [0.5, 1] });
    let layer = |life| json!({ "life": life, "init": [{ "type": "sphere", "radius": 3 }], "update": vec![&pull; 8] });
    let (mut parent, child) = (layer(json!([1, 300])), layer(json!(600)));
    parent["emit"] = json!({ "burst": 100, "rate": 0.2 });
    parent["on_death"] = json!([{ "layer": "1", "count": 2 }]);
    let mut scene =
        LocalScene::playing(&effect(json!({ "layers": [parent, child] })), Seed(1)).unwrap();
    scene.seek(Tick(30_000));
    let far = Action::move_to(Position::from_units([50.0, 0.0, 9.0]), 5000);
    scene.submit(Command::Change(LocalScene::first_id(), far)).unwrap();
    let (timeline, mut viewer) = (scene.seek(Tick(35_999)), on_gpu(&GPU));
    viewer.load(timeline.clone());
    assert!(assert_twins(&mut viewer, timeline, Tick(35_999), "ten minutes") > 300);
}

#[test]
fn an_emitter_from_a_newer_server_is_left_out_and_the_rest_go_on() {
    let mut scene = LocalScene::playing(gallery::get("fountain").unwrap(), Seed(1)).unwrap();
    let beacon = EmitterSpec::new(gallery::get("beacon").unwrap().compiled().clone(), Seed(1));
    scene.submit(Command::Create(EmitterId("beacon".into()), Box::new(beacon))).unwrap();
    let newer = serde_json::to_string(scene.seek(Tick(20)))
        .unwrap()
        .replace("\"gravity\"", "\"from_the_future\"");
    let (timeline, mut viewer): (Timeline, _) =
        (serde_json::from_str(&newer).unwrap(), on_gpu(&GPU));
    viewer.load(timeline.clone());
    assert_eq!(assert_twins(&mut viewer, &timeline, Tick(20), "a newer scene"), 500);
}

#[test]
fn crowds_that_coast_match_the_twin() {
    let init = json!([{ "type": "radial_velocity", "speed": [1, 6] }]);
    let update = json!([
        { "type": "speed_over_life", "to": [0, 2] },
        { "type": "collide", "position": [0, -2], "kill": true },
    ]);
    let layer = json!({ "life": [0.6, 0.9], "init": init, "update": update });
    let mut parent = layer.clone();
    parent["emit"] = json!({ "rate": 20_000 });
    parent["on_death"] = json!([{ "layer": "1", "count": [0, 2] }]);
    let scene = LocalScene::playing(&effect(json!({ "layers": [parent, layer] })), Seed(1));
    let (timeline, mut viewer) = (scene.unwrap().seek(Tick(0)).clone(), on_gpu(&GPU));
    viewer.load(timeline.clone());
    (0..130).step_by(2).for_each(|tick| viewer.advance(Tick(tick)).unwrap());
    assert!(assert_twins(&mut viewer, &timeline, Tick(130), "a crowd") > 15_000);
}

#[test]
fn points_on_a_large_mesh_and_in_a_text_match_the_twin() {
    // Too many triangles for a table, so that it has parallelograms too.
    let wave = (0..3000).map(|at| format!("v {} {} {}\n", at / 2, at % 2 * 900, at * at / 9000));
    let file = String::from_iter(
        wave.chain((1..2999).map(|at| format!("f {at} {} {}\n", at + 1, at + 2))),
    );
    let (mut assets, kind) = (Assets::default(), AssetKind::Mesh);
    assets.insert(kind, "wave", Asset::read(kind, file.as_bytes(), AssetLimits::WIDEST).unwrap().0);
    let init = json!([{ "type": "mesh", "mesh": "wave", "size": [1, 3] }, { "type": "text", "text": "Zoë" }]);
    let definition = json!({ "layers": [{ "emit": { "burst": 3000 }, "life": 1, "init": init }] });
    let effect = Effect::read_with(&Node::root(&definition), &assets).unwrap();
    let timeline = LocalScene::playing(&effect, Seed(1)).unwrap().seek(Tick(5)).clone();
    let mut viewer = on_gpu(&GPU);
    viewer.load(timeline.clone());
    assert_eq!(assert_twins(&mut viewer, &timeline, Tick(5), "a mesh"), 3000);
}
