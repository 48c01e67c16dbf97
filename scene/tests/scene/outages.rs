//! Leases through outages, in a scene that runs and in one that is read afresh.

use sparkcast_protocol::Tick;
use sparkcast_scene::{Command, Custody, EmitterSpec, Entry, Outage, Scene};

use crate::support::{Rig, built_in, id, spec};

fn leased(ticks: u32) -> EmitterSpec {
    EmitterSpec {
        custody: Custody { lease: Some(ticks), ..Custody::default() },
        ..spec(built_in("wand"))
    }
}

#[test]
fn a_lease_begins_again_after_an_outage_and_a_replay_agrees() {
    let mut rig = Rig::running(leased(100));
    rig.create("brief", leased(20)).unwrap();
    let (checkpoint, from) = (rig.scene.checkpoint(), rig.go(50).scene.now());
    rig.scene.expect_outages(&[Outage { from, until: Tick::NEVER }]);
    let until = rig.walk(2000).scene.now();
    rig.scene.expect_outages(&[Outage { from, until }]);
    assert!(rig.go(2010).state().is_some() && rig.scene.is_excusing());

    let entry =
        Entry { stamp: rig.scene.now().micros(), command: rig.scene.outages_to_log().unwrap() };
    rig.scene.apply(entry.clone()).unwrap();
    rig.scene.expect_outages(&[Outage { from, until }]);
    assert!(rig.scene.outages_to_log().is_none());
    for (tick, is_there) in [(2100, true), (2101, false)] {
        let now = rig.go(tick).scene.now();
        let mut replayed =
            Scene::restore(Some(checkpoint.clone()), [entry.clone()], now.micros()).unwrap();
        assert_eq!([rig.state().is_some(), replayed.emitter(&id("it")).is_ok()], [is_there; 2]);
        assert!(replayed.emitter(&id("brief")).is_err());
        assert_eq!(sparkcast_sim::tally(replayed.timeline(), now), rig.tally());
    }
    assert_eq!(rig.go(2200).story().matches("lapsed").count(), 2);
}

#[test]
fn a_scene_that_guessed_otherwise_than_the_log_says_so() {
    let outage = |rig: &Rig| Outage { from: rig.scene.now(), until: rig.scene.now() + 500 };
    let entry = |rig: &Rig, command| Entry { stamp: rig.scene.now().micros(), command };
    let (mut unaware, mut wary) = (Rig::running(leased(100)), Rig::running(leased(100)));
    let (told, other) = (Command::Outages(vec![outage(&unaware)]), Command::Together(Vec::new()));
    wary.scene.expect_outages(&[outage(&unaware)]);
    for (tick, has_run_out) in [(50, false), (150, true)] {
        _ = (unaware.go(tick), wary.go(tick));
        assert_eq!(unaware.scene.disagrees_with(&entry(&unaware, told.clone())), has_run_out);
        assert_eq!(wary.scene.disagrees_with(&entry(&wary, other.clone())), has_run_out);
        assert!(!unaware.scene.disagrees_with(&entry(&unaware, other.clone())));
    }
}
