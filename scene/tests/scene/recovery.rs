//! A scene that is read back from its checkpoint and log.

use fastrand::Rng;
use serde_json::json;
use sparkcast_protocol::{Factor, Position, Rotation, Seed, Tick};
use sparkcast_scene::{
    Action, Checkpoint, Command, EmitterSpec, EmitterState, Entry, Refusal, Retry, Scene,
    SceneLimits, Selector, Settings, Update,
};
use sparkcast_sim::tally;

use crate::support::{Rig, built_in, edit_to, effect, id, spec, stored};

const DAY: i64 = 86_400 * 60;

fn through_json(scene: &mut Scene) -> Checkpoint {
    serde_json::from_str(&serde_json::to_string(&scene.checkpoint()).unwrap()).unwrap()
}

fn once(key: &str, digest: &str, command: Command) -> Command {
    Command::Once(Retry { key: key.into(), digest: digest.into() }, Box::new(command))
}

fn random_command(rng: &mut Rng) -> Command {
    let (name, place) =
        (id(["a", "b", "c"][rng.usize(..3)]), Position::from_units([rng.f64(), 2.0, 0.0]));
    let effect = built_in(["beacon", "beacon", "fireworks", "embers"][rng.usize(..4)]);
    match rng.u8(..18) {
        0..=2 => Command::Create(
            name,
            Box::new(EmitterSpec { seed: Seed(rng.u32(..)), ..stored(effect) }),
        ),
        3 => Command::Remove { selector: Selector::Id(name), clear: rng.bool() },
        4 => Command::Open(Settings {
            lead: rng.i64(0..2_000_000),
            budget: 40_000,
            ..Settings::default()
        }),
        5 => Command::Limit(SceneLimits { emitters: rng.u64(1..4), ..SceneLimits::default() }),
        6 | 7 => Command::Change(name, Action::Pause),
        8..=10 => Command::Change(name, Action::Resume),
        11 => {
            let burst = Action::Burst { count: 2, layer: None, position: Some(place) };
            once(&rng.u8(..9).to_string(), "same", Command::Change(name, burst))
        }
        12 | 13 => edit_to(effect, vec![name]),
        14 | 15 => {
            let [scale, intensity] =
                [(); 2].map(|()| Some(Factor::from_number(0.1 + rng.f64() * 2.0)));
            let rotation = Some(Rotation::from_degrees(rng.f64() * 720.0));
            Command::Change(
                name,
                Update { rotation, scale, intensity, glide: rng.u32(..40), ..Update::default() }
                    .into(),
            )
        }
        _ => Command::Change(name, Action::move_to(place, rng.u32(0..40))),
    }
}

#[track_caller]
fn assert_alike(a: &mut Scene, b: &mut Scene) {
    let state = |scene: &mut Scene| {
        let (now, timeline) = (scene.now(), scene.timeline());
        let tallies = [0, 250, 700].map(|ago| tally(timeline, now - ago));
        (
            tallies,
            scene.emitters(&[], None).collect::<Vec<_>>(),
            scene.reserved_particles(),
            scene.settled(),
        )
    };
    assert_eq!(state(a), state(b));
}

#[test]
fn a_checkpoint_and_the_entries_since_give_the_scene_that_kept_running() {
    for seed in 0..8 {
        let (mut rng, mut live) = (Rng::with_seed(seed), Rig::empty().scene);
        let (mut time, mut checkpoint, mut entries) = (live.now().micros(), None, Vec::new());
        let mut restored = Scene::default();
        for step in 1..=200 {
            for _ in 0..if rng.u8(..15) == 0 { 2000 } else { rng.u32(..40) } {
                time += 9_999;
                live.advance(time);
            }
            let entry = Entry { stamp: time, command: random_command(&mut rng) };
            entries.push(entry.clone());
            assert_eq!(
                restored.apply(entry.clone()),
                live.apply(entry),
                "seed {seed}, step {step}"
            );
            if rng.u8(..12) == 0 {
                (checkpoint, entries) = (Some(through_json(&mut live)), Vec::new());
            }
            if step % 20 == 0 {
                restored = Scene::restore(checkpoint.clone(), entries.clone(), time).unwrap();
                live.advance(time);
                assert!(!restored.has_events() && restored.take_notices().is_empty());
                assert_alike(&mut restored, &mut live);
            }
        }
    }
}

#[test]
fn ten_thousand_fast_sleepers_wake_on_time_after_thirty_days_down() {
    let sleeper = effect(
        json!({ "schedule": { "sleep": [0.03, 0.07] }, "layers": [{ "emit": { "burst": 1 }, "life": 0.2 }] }),
    );
    let (mut crowd, mut witnesses) = (Rig::empty(), Rig::empty());
    for number in 0..10_000 {
        let spec = EmitterSpec { seed: Seed(number), ..spec(&sleeper) };
        crowd.create(&number.to_string(), spec.clone()).unwrap();
        if number % 5000 == 7 {
            witnesses.create(&number.to_string(), spec).unwrap();
        }
    }
    let checkpoint = through_json(&mut crowd.scene);
    assert!(serde_json::to_string(&checkpoint).unwrap().len() < 800 * 10_000);
    // The witnesses' scene is never stopped.
    witnesses.scene.set_followed(false);
    (0..=30 * DAY).step_by(30 * DAY as usize / 2000).for_each(|tick| _ = witnesses.go(tick - 600));
    let now = witnesses.walk(30 * DAY).scene.now();

    let mut restored = Scene::restore(Some(checkpoint), [], now.micros()).unwrap();
    let awake = restored.emitters(&[], None).filter(|it| it.state == EmitterState::Awake).count();
    assert!(restored.emitter_count() == 10_000 && (2300..2700).contains(&awake), "{awake}");
    let ticks = now - 500..now + 60;
    for witness in witnesses.scene.timeline().emitters() {
        let same = restored.timeline().emitters().find(|it| it.id == witness.id).unwrap();
        assert!(same.current.windows.during(&ticks).eq(witness.current.windows.during(&ticks)));
        assert!(same.current.windows.during(&ticks).count() > 130);
    }
}

#[test]
fn a_shifted_scene_has_the_same_particles_at_other_ticks() {
    let mut rig = Rig::playing(built_in("fireworks"));
    rig.go(100).move_to([5.0, 0.0, 0.0], 200);
    rig.go(150).act(Action::Pause).unwrap();
    rig.go(170).burst(2, None).unwrap();
    rig.go(200).act(Action::Resume).unwrap();
    let (mut checkpoint, shift) = (through_json(&mut rig.scene), -73 * 365 * DAY / 2);
    checkpoint.shift(shift);
    let later: Tick = rig.scene.now() + 100 + shift;
    let mut shifted = Scene::restore(Some(checkpoint), [], later.micros()).unwrap();
    assert_eq!(tally(shifted.timeline(), later), rig.go(300).tally());
    assert!(rig.tally().particles > 1000);
}

#[test]
fn a_retry_gets_the_first_outcome_for_an_hour() {
    let mut rig = Rig::playing(built_in("fountain"));
    let mut send = |tick, digest| {
        let burst =
            Command::Change(id("it"), Action::Burst { count: 1, layer: None, position: None });
        rig.go(tick).submit(once("key", digest, burst)).map(|outcome| Rig::relative(outcome.tick))
    };
    assert_eq!(
        [send(10, "a"), send(50, "a"), send(60, "b")],
        [Ok(10), Ok(10), Err(Refusal::KeyReused)]
    );
    assert_eq!([send(216_009, "a"), send(216_010, "a")], [Ok(10), Ok(216_010)]);
}

#[test]
fn a_scene_over_a_lowered_limit_can_still_be_moved_and_emptied() {
    let mut rig = Rig::playing(built_in("swarm"));
    rig.submit(Command::Limit(SceneLimits { replay_steps: 1, ..SceneLimits::default() })).unwrap();
    assert!(matches!(rig.burst(1, None), Err(Refusal::OverBudget { what: "replay_steps", .. })));
    rig.move_to([1.0, 0.0, 0.0], 0);
    assert!(rig.submit(Command::Close).is_ok());
}
