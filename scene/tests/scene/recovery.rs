//! A scene that is read back from its checkpoint and log.

use fastrand::Rng;
use serde_json::json;
use sparkcast_protocol::{Clearance, Factor, Position, Rotation, Seed, Tick};
use sparkcast_scene::{
    Action, Checkpoint, Command, Cue, Custody, EmitterSpec, EmitterState, Entry, PropKind,
    QueueCommand, Refusal, Retry, Scene, SceneLimits, Selector, Settings, Start, Update,
};
use sparkcast_sim::tally;

use crate::support::{Rig, built_in, edit_to, effect, id, one_layer, spec, stored};

const DAY: i64 = 86_400 * 60;

fn through_json(scene: &mut Scene) -> Checkpoint {
    serde_json::from_str(&serde_json::to_string(&scene.checkpoint()).unwrap()).unwrap()
}

fn once(key: &str, digest: &str, command: Command) -> Command {
    Command::Once(Retry { key: key.into(), digest: digest.into(), player: None }, Box::new(command))
}

fn random_command(rng: &mut Rng) -> Command {
    let (name, place) =
        (id(["a", "b", "c"][rng.usize(..3)]), Position::from_units([rng.f64(), 2.0, 0.0]));
    let effect = built_in(["beacon", "beacon", "fireworks", "embers"][rng.usize(..4)]);
    let lease = rng.bool().then(|| rng.u32(6..600));
    match rng.u8(..40) {
        35..=37 => {
            crate::alerts::add(&name.0, 1.0, Command::Create(name.clone(), stored(effect).into()))
        }
        38 => Command::Queue(QueueCommand::Next(name.0)),
        39 => Command::Queue(QueueCommand::Skip(rng.bool().then_some(name.0))),
        29..=33 => level_command(rng, &name.0, lease),
        34 => {
            let update = json!([{ "type": "wind" }, { "type": "forces" }, { "type": "collide", "with": "scene" }]);
            let layer = json!({ "emit": { "rate": 9 }, "life": rng.u8(1..9), "update": update });
            Command::Create(name, Box::new(stored(&one_layer(layer))))
        }
        0..=2 => {
            let custody = Custody { lease, ..Custody::default() };
            Command::Create(
                name,
                Box::new(EmitterSpec { seed: Seed(rng.u32(..)), custody, ..stored(effect) }),
            )
        }
        18 => Command::Renew { selector: Selector::Labelled(Vec::new()), lease },
        19..=21 => Command::As(rng.u8(..2).to_string(), Box::new(emitter_command(rng)), Vec::new()),
        22 => Command::Together((0..3).map(|_| emitter_command(rng)).collect()),
        23 => {
            let cues = (0..5).map(|n| Cue { at: n * 90, command: emitter_command(rng) }).collect();
            Command::Run {
                id: name.0,
                show: "s".into(),
                params: Default::default(),
                start: Start::In(rng.u32(..50)),
                audience: Default::default(),
                cues,
                repeat: None,
            }
        }
        24 => Command::Cancel { run: name.0, clear: false, keeps_schedule: false },
        25 => Command::Cooled {
            trigger: "t".into(),
            ticks: 900,
            command: Box::new(emitter_command(rng)),
        },
        26 => Command::Change(
            name,
            Update { position: Some(place), bridges_gap: true, ..Update::default() }.into(),
        ),
        28 => {
            let effects = [(name.0, effect.compiled().clone())].into();
            Command::Preload { effects, is_edit: rng.bool() }
        }
        3 => Command::Remove { selector: Selector::Id(name), clear: rng.bool() },
        4 => Command::Open(Settings {
            lead: rng.i64(0..2_000_000),
            budget: 40_000,
            ..Settings::default()
        }),
        5 => Command::Limit(SceneLimits {
            emitters: rng.u64(1..4),
            player_emitters: rng.u64(1..3),
            player_particles: 20_000,
            ..SceneLimits::default()
        }),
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

fn level_command(rng: &mut Rng, id: &str, lease: Option<u32>) -> Command {
    let (place, lease) = ([rng.f64(), 0.0], lease.map(|it| f64::from(it) / 60.0));
    let command = match rng.u8(..8) {
        0 | 1 => {
            json!({ "type": "solid", "id": id, "shape": "sphere", "radius": rng.u8(1..3), "lease": lease })
        }
        2 => {
            json!({ "type": "force", "id": id, "kind": "blast", "radius": 5, "speed": 2, "position": place })
        }
        3 => {
            json!({ "type": "update_solid", "id": id, "radius": rng.f64(), "position": place, "glide": 2 })
        }
        4 => json!({ "type": "remove_solid", "id": id }),
        5 => json!({ "type": "wind", "wind": place, "gusts": rng.f64().round() }),
        _ => json!({ "type": "move_solid", "id": id, "position": place, "rotation": rng.u8(..) }),
    };
    crate::level::read(&command, &Default::default()).unwrap()
}

fn emitter_command(rng: &mut Rng) -> Command {
    let is_plain = |it: &Command| {
        matches!(
            it,
            Command::Create(..)
                | Command::Change(..)
                | Command::Remove { .. }
                | Command::Renew { .. }
                | Command::Prop(..)
        )
    };
    std::iter::repeat_with(|| random_command(rng)).find(is_plain).unwrap()
}

#[track_caller]
fn assert_alike(a: &mut Scene, b: &mut Scene) {
    let state = |scene: &mut Scene| {
        let (now, timeline) = (scene.now(), scene.timeline());
        let tallies = [0, 250, 700].map(|ago| tally(timeline, now - ago));
        (
            tallies,
            scene.emitters(&[], None, &Clearance::All).collect::<Vec<_>>(),
            (scene.reserved_particles(), scene.snapshot_bytes(), scene.preloaded().clone()),
            (scene.settled(), Vec::from_iter(scene.props(PropKind::Solid, Vec::new(), ""))),
            scene.runs(&Clearance::All).collect::<Vec<_>>(),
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
fn a_snapshot_never_has_more_bytes_than_are_set_aside_and_they_all_come_back() {
    let (mut rng, mut scene) = (Rng::with_seed(3), Rig::empty().scene);
    let (empty, mut stamp) = (scene.snapshot_bytes(), scene.now().micros());
    for step in 0..3000 {
        stamp += rng.i64(0..if step % 500 == 0 { 9_000_000 } else { 60_000 });
        // Mostly steering, so that keys make up the snapshot.
        let is_wanted =
            |it: &Command| step % 20 == 0 || matches!(it, Command::Change(..) | Command::Prop(..));
        let command = std::iter::repeat_with(|| random_command(&mut rng)).find(is_wanted).unwrap();
        _ = scene.apply(Entry { stamp, command });
        if step % 10 == 0 {
            let bytes = serde_json::to_vec(scene.timeline()).unwrap().len() as u64;
            assert!(bytes + 200 <= scene.snapshot_bytes(), "step {step}");
        }
    }
    scene.apply(Entry { stamp, command: Command::Close }).unwrap();
    scene.advance(stamp + 100_000_000);
    assert_eq!(scene.snapshot_bytes(), empty);
}

#[test]
fn a_program_counts_once_toward_a_snapshot_in_a_rehearsal_too_and_against_its_player() {
    let (mut rig, fireworks) = (Rig::playing(built_in("fireworks")), spec(built_in("fireworks")));
    let (one, program) = (
        rig.scene.snapshot_bytes(),
        json!(fireworks.compiled.template.with_steps(&[])).to_string(),
    );
    rig.create("second", fireworks.clone()).unwrap();
    let two = rig.scene.snapshot_bytes();
    assert!(one > two - one + program.len() as u64);
    let limits = SceneLimits { snapshot_bytes: two + (two - one), ..SceneLimits::default() };
    rig.submit(Command::Limit(limits)).unwrap();
    let create = |name| Command::Create(id(name), Box::new(fireworks.clone()));
    let refusals = rig.scene.rehearse(&[create("third"), create("fourth")]);
    assert!(matches!(
        refusals[..],
        [None, Some(Refusal::OverBudget { what: "snapshot_bytes", .. })]
    ));

    let snapshot_bytes = (two - one + 100) * 10;
    rig.submit(Command::Limit(SceneLimits { snapshot_bytes, player_percent: 10, ..limits }))
        .unwrap();
    let refusal = rig.submit(Command::As("p".into(), Box::new(create("third")), Vec::new()));
    assert!(matches!(refusal, Err(Refusal::OverQuota { what: "player_percent", .. })));
}

#[test]
fn commands_together_do_what_they_would_one_by_one_or_leave_no_trace() {
    let (mut rng, mut scene, mut counts) = (Rng::with_seed(1), Rig::empty().scene, [0, 0]);
    for step in 0..600 {
        let stamp = scene.now().micros() + rng.i64(0..300_000);
        _ = scene.apply(Entry { stamp, command: random_command(&mut rng) });
        scene.advance(stamp);
        let (before, player) = (through_json(&mut scene), rng.u8(..3));
        let confined = |command| {
            if player < 2 {
                Command::As(player.to_string(), Box::new(command), Vec::new())
            } else {
                command
            }
        };
        let commands: Vec<_> = (0..rng.u8(1..4)).map(|_| emitter_command(&mut rng)).collect();
        let copy = || Scene::restore(Some(before.clone()), [], stamp).unwrap();
        let mut singly = copy();
        let one = |(index, it): (usize, &Command)| {
            singly
                .apply(Entry { stamp, command: confined(it.clone()) })
                .map_err(|it| Refusal::Part(index, it.into()))
        };
        let expected: Result<Vec<_>, _> = commands.iter().enumerate().map(one).collect();

        scene.take_events();
        let outcome = scene.apply(Entry { stamp, command: confined(Command::Together(commands)) });
        assert_eq!(outcome.map(|it| it.parts), expected, "step {step}");
        counts[usize::from(expected.is_ok())] += 1;
        if expected.is_err() {
            assert!(!scene.has_events());
            assert_eq!(json!(scene.checkpoint()), json!(before), "step {step}");
        }
    }
    assert!(counts.iter().all(|&count| count > 50), "{counts:?}");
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
    let bytes = serde_json::to_vec(crowd.scene.timeline()).unwrap().len() as u64;
    assert!((bytes..128 << 20).contains(&crowd.scene.snapshot_bytes()));
    // The witnesses' scene is never stopped.
    witnesses.scene.set_followed(false);
    (0..=30 * DAY).step_by(30 * DAY as usize / 2000).for_each(|tick| _ = witnesses.go(tick - 600));
    let now = witnesses.walk(30 * DAY).scene.now();

    let mut restored = Scene::restore(Some(checkpoint), [], now.micros()).unwrap();
    let awake = restored
        .emitters(&[], None, &Clearance::All)
        .filter(|it| it.state == EmitterState::Awake)
        .count();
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
