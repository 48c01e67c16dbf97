//! The CPU back end has the bits of a seek, however it came to a tick. `twins` compares both with the GPU.

use std::collections::VecDeque;

use fastrand::Rng;
use serde_json::json;
use sparkcast_protocol::{Seed, Tick, Timeline};
use sparkcast_scene::{Command, EmitterId, EmitterSpec, LocalScene, Selector};
use sparkcast_sim::{CpuSimulation, Reporter, tally};

use crate::effect;
use crate::random_effects::Author;
use crate::random_levels::{change_level, colliders_for};
use crate::twins::random_action;

/// Spawns, edits, removes or steers one of two emitters, whose layers all report.
fn random_command(rng: &mut Rng, modules: u64, is_first: bool) -> Command {
    let (id, mut author) = (EmitterId(rng.u8(..2).to_string()), Author::new(modules, rng.u64(..)));
    let mut definition = author.effect();
    for layer in definition["layers"].as_array_mut().unwrap() {
        let collides = layer["update"].to_string().contains("collide");
        layer["events"] = if collides { json!(["died", "collided"]) } else { json!(["died"]) };
    }
    let compiled = effect(definition).compiled().clone();
    let (effect, overrides) = ("e".into(), "{}".into());
    match if is_first { 0 } else { rng.u8(..12) } {
        0 | 1 => {
            let spec = EmitterSpec::new(compiled, Seed(rng.u32(..)));
            Command::Create(
                id,
                Box::new(EmitterSpec { effect: Some(effect), overrides: Some(overrides), ..spec }),
            )
        }
        2 => Command::Edit { effect, overrides, compiled, emitters: vec![id] },
        3 => Command::Remove { selector: Selector::Id(id), clear: rng.bool() },
        _ => Command::Change(id, random_action(rng, author.scale)),
    }
}

#[test]
fn stepping_gives_the_particles_of_a_seek_through_edits_late_events_and_going_back() {
    let mut seen = 0;
    for case in 0..42 {
        let (mut rng, mut scene) = (Rng::with_seed(case), LocalScene::default());
        let (mut cpu, mut timeline) = (CpuSimulation::default(), Timeline::default());
        let (mut tick, mut on_the_way) = (Tick(0), VecDeque::new());
        for frame in 0..100 {
            if frame == 0 || rng.u8(..10) == 0 {
                _ = scene.submit(random_command(&mut rng, case, frame == 0));
            }
            if case >= 30 && frame % 3 == 0 {
                change_level(&mut scene, &mut rng, 10f64.powi(frame % 4 - 1));
            }
            tick = tick
                + [rng.i64(0..200), -rng.i64(0..9), 0, 3]
                    .get(rng.usize(..40))
                    .copied()
                    .unwrap_or(1);
            scene.pass_to(tick + rng.i64(0..4));
            on_the_way.extend(scene.take_events());
            let arrived = on_the_way.drain(..rng.usize(..=on_the_way.len()));
            arrived.filter_map(|it| timeline.apply(it)).for_each(|it| _ = cpu.rewrite(it));
            colliders_for(&timeline).into_iter().for_each(|it| timeline.supply(it));
            cpu.advance(&timeline, tick);
            if frame % 10 == 0 {
                let expected = tally(&timeline, tick);
                assert_eq!(cpu.tally(&timeline), expected, "frame {frame} of case {case}");
                seen += expected.particles;
            }
        }
    }
    assert!(seen > 50_000, "{seen}");
}

#[test]
fn a_reporter_that_goes_on_tells_what_a_new_one_would() {
    let mut seen = 0;
    for case in (0..25).chain(30..40) {
        let (mut rng, mut scene) = (Rng::with_seed(case), LocalScene::default());
        let (mut told, mut last) = (Vec::new(), Tick(-1));
        for frame in 0..80 {
            if frame == 0 || rng.u8(..10) == 0 {
                _ = scene.submit(random_command(&mut rng, case, frame == 0));
            }
            if case >= 30 && frame % 3 == 0 {
                change_level(&mut scene, &mut rng, 10f64.powi(frame % 4 - 1));
            }
            let tick = last + if rng.u8(..10) == 0 { rng.i64(0..30) } else { 1 };
            scene.pass_to(tick + 1);
            told.extend(scene.particle_events(last + 1..=tick));
            last = tick;
        }
        let at_once = Reporter::default().events(scene.seek(last + 1), Tick(0)..=last);
        assert_eq!(at_once.iter().zip(&told).find(|it| it.0.1 != *it.1), None, "case {case}");
        assert_eq!(at_once.len(), told.len(), "case {case}");
        seen += told.len();
    }
    assert!(seen > 5000, "{seen}");
}
