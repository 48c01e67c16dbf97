use serde_json::json;
use sparkcast_protocol::{Position, Seed, Timeline};
use sparkcast_scene::{Action, Command, EmitterSpec, Refusal, Selector, Settings};

use crate::support::{Rig, built_in, id, one_layer, spec};

fn remove(name: &str, clear: bool) -> Command {
    Command::Remove { selector: Selector::Id(id(name)), clear }
}

#[test]
fn a_command_lands_after_the_lead_and_never_before_an_earlier_one() {
    let mut rig = Rig::empty();
    let mut land = |tick, lead| {
        let open = Command::Open(Settings { lead, ..Settings::default() });
        Rig::relative(rig.go(tick).submit(open).unwrap().tick)
    };
    assert_eq!([land(10, 1_000_000), land(20, 0), land(30, 0), land(90, 0)], [13, 80, 80, 90]);
}

#[test]
fn deleting_lets_particles_live_out_unless_they_are_cleared() {
    for (clear, left) in [(false, true), (true, false)] {
        let mut rig = Rig::playing(built_in("fountain"));
        let before = rig.walk(60).tally_at(59);
        rig.submit(remove("it", clear)).unwrap();
        assert_eq!((rig.state(), rig.walk(90).tally().particles > 0), (None, left));
        assert_eq!(rig.tally_at(59), before);
        assert_eq!((rig.walk(170).tally().particles, rig.scene.reserved_particles()), (0, 0));
        assert_eq!(rig.walk(1200).heard.emitters().count(), 0);
    }
}

#[test]
fn the_same_request_again_restarts_nothing_and_another_replaces() {
    let asked =
        |digest: u8| EmitterSpec { digest: Some(digest.to_string()), ..spec(built_in("swarm")) };
    let mut rig = Rig::empty();
    let mut put = |tick, digest| {
        let outcome = rig.go(tick).create("it", asked(digest)).unwrap();
        (outcome.is_new, Rig::relative(outcome.emitters[0].start_tick))
    };
    assert_eq!([put(0, 1), put(50, 1), put(100, 2)], [(true, 3), (false, 3), (false, 103)]);
}

#[test]
fn what_would_pass_the_budget_is_refused_and_changes_nothing() {
    let mut rig = Rig::playing(&one_layer(json!({ "emit": { "rate": 600 }, "life": 1 })));
    rig.submit(Command::Open(Settings { lead: 0, budget: 1000, ..Settings::default() })).unwrap();
    rig.walk(10).burst(400, None).unwrap();
    let before = rig.walk(11).scene.timeline().clone();
    assert!(matches!(rig.burst(1, None), Err(Refusal::OverBudget { needed: 1001, .. })));
    assert!(matches!(
        rig.create("other", spec(built_in("swarm"))),
        Err(Refusal::OverBudget { .. })
    ));
    assert!(*rig.scene.timeline() == before && !rig.scene.has_events());
    assert!(rig.walk(70).burst(400, None).is_ok());
}

#[test]
fn a_scene_made_by_an_emitter_goes_after_ten_idle_minutes() {
    let mut rig = Rig::empty();
    rig.create("it", spec(built_in("fountain"))).unwrap();
    rig.go(100).submit(remove("it", false)).unwrap();
    assert_eq!([36_099, 36_100].map(|tick| rig.go(tick).scene.exists()), [true, false]);
    assert!(Rig::playing(built_in("beacon")).go(100_000).scene.exists());
}

#[test]
fn the_snapshot_stays_small_however_old_a_moving_emitter_is() {
    let mut rig = Rig::playing(built_in("fireworks"));
    let mut size_after = |ticks: std::ops::Range<i64>| {
        ticks.for_each(|tick| rig.go(tick).move_to([(tick % 100) as f64, 0.0, 0.0], 1));
        serde_json::to_string(rig.scene.timeline()).unwrap().len()
    };
    let (young, old) = (size_after(0..2000), size_after(2000..20_000));
    assert!(old < young * 11 / 10, "{young} and {old}");
}

#[test]
fn events_and_snapshots_agree_and_no_command_changes_the_past() {
    for seed in 0..6 {
        let mut rng = fastrand::Rng::with_seed(seed);
        let mut rig = Rig::playing(built_in("beacon"));
        let mut past = Vec::new();
        for tick in (0..1500).step_by(15) {
            rig.walk(tick);
            past.push((tick - 1, rig.tally_at(tick - 1)));
            let place = Position::from_units([rng.f64() * 9.0, rng.f64(), 0.0]);
            let effect = built_in(["beacon", "fireworks", "halo"][rng.usize(..3)]);
            _ = match rng.u8(..10) {
                0 => rig.create("it", EmitterSpec { seed: Seed(rng.u32(..)), ..spec(effect) }),
                1 => rig.submit(remove("it", rng.bool())),
                2 => rig.act(Action::Pause),
                3..=5 => rig.act(Action::Resume),
                6 => rig.act(Action::Burst { count: 2, layer: None, position: Some(place) }),
                _ => rig.act(Action::move_to(place, rng.u32(0..40))),
            };
            let snapshot = serde_json::to_string(rig.go(tick).scene.timeline()).unwrap();
            let joined: Timeline = serde_json::from_str(&snapshot).unwrap();
            let (then, tally) = past[past.len().saturating_sub(rng.usize(1..=41))];
            let then = rig.scene.now() - (tick - then);
            assert_eq!([&joined, &rig.heard].map(|it| sparkcast_sim::tally(it, then)), [tally; 2]);
        }
        assert!(past.iter().any(|(_, tally)| tally.particles > 0));
    }
}

#[test]
fn clearing_all_also_takes_the_particles_of_emitters_already_deleted() {
    let mut rig = Rig::playing(built_in("swarm"));
    rig.go(5).submit(remove("it", false)).unwrap();
    rig.go(9)
        .submit(Command::Remove { selector: Selector::Labelled(Vec::new()), clear: true })
        .unwrap();
    assert_eq!([8, 9].map(|tick| rig.tally_at(tick).particles), [10_000, 0]);
}

#[test]
fn what_is_dead_counts_against_the_snapshots_limits_until_it_is_forgotten() {
    let brief = one_layer(json!({ "emit": {}, "life": 0.01 }));
    let mut rig = Rig::playing(&brief);
    let limits =
        sparkcast_scene::SceneLimits { windows: 12, running_layers: 3, ..Default::default() };
    rig.submit(Command::Limit(limits)).unwrap();
    let mut bursts =
        |first| (first..first + 50).filter(|&tick| rig.go(tick).burst(1, None).is_ok()).count();
    assert_eq!([0, 100, 800].map(&mut bursts), [11, 0, 11]);
    assert_eq!(
        (2400..2450).filter(|&tick| rig.go(tick).create("it", spec(&brief)).is_ok()).count(),
        2
    );
}
