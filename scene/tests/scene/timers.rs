use serde_json::json;
use sparkcast_scene::{Action, Command, EmitterSpec, EmitterState, Refusal, Settings, Start};

use crate::support::{Rig, built_in, effect, one_layer, spec};

#[test]
fn the_beacon_keeps_its_schedule() {
    assert_eq!(
        Rig::playing(built_in("beacon")).walk(400).story(),
        "created@0 woke@0 slept@15 woke@60 slept@75 woke@120 slept@135 woke@180 slept@195 \
         woke@240 slept@255 expired@270 removed@296"
    );
}

#[test]
fn the_beacon_makes_exactly_500_particles_a_window() {
    let mut rig = Rig::playing(built_in("beacon"));
    let births: Vec<_> = (0..360).map(|tick| rig.go(tick).newborn().len()).collect();
    let sums = |second: &[usize]| (second[..15].iter().sum(), second[15..].iter().sum());
    let windows: Vec<(usize, usize)> = births.chunks(60).map(sums).collect();
    assert_eq!(windows, [(500, 0), (500, 0), (500, 0), (500, 0), (500, 0), (0, 0)]);
}

#[test]
fn an_emitter_goes_through_its_states_and_leaves_after_its_last_particle() {
    use EmitterState::{Asleep, Awake, Expired, Pending};
    let effect = effect(json!({
        "schedule": { "delay": 0.5, "active": 1, "sleep": 1, "cycles": 2 },
        "layers": [{ "emit": { "rate": 60 }, "life": 1 }],
    }));
    let mut rig = Rig::empty();
    let outcome = rig.create("it", EmitterSpec { start: Start::In(10), ..spec(&effect) }).unwrap();
    assert_eq!([outcome.tick, outcome.emitters[0].start_tick].map(Rig::relative), [0, 10]);
    let states =
        [9, 10, 39, 40, 99, 100, 160, 219, 220].map(|tick| rig.walk(tick).state().unwrap());
    assert_eq!(states, [Pending, Asleep, Asleep, Awake, Awake, Asleep, Awake, Awake, Expired]);
    assert!(matches!(rig.act(Action::Pause), Err(Refusal::Expired(_))));
    assert_eq!([278, 279].map(|tick| rig.walk(tick).tally().particles), [1, 0]);
    assert_eq!(rig.state(), None);
}

#[test]
fn a_lone_burst_expires_and_a_manual_emitter_does_not() {
    let mut once = Rig::playing(&one_layer(json!({ "emit": { "burst": 3 }, "life": 1 })));
    assert_eq!(once.walk(100).story(), "created@0 woke@0 expired@1 removed@60");
    let mut manual = Rig::playing(&one_layer(json!({ "emit": {}, "life": 1 })));
    manual.go(1_000_000).burst(9, None).unwrap();
    assert_eq!(manual.tally().particles, 9);
}

#[test]
fn a_pause_freezes_the_timers_and_not_the_particles() {
    let mut rig = Rig::playing(built_in("beacon"));
    rig.walk(5).act(Action::Pause).unwrap();
    let (before, after) = (rig.particles(), rig.walk(20).particles());
    assert_eq!([before.len(), after.len()], [300, 300]);
    assert!(
        before.iter().zip(&after).all(|(a, b)| a.position != b.position && b.age == a.age + 15)
    );

    rig.walk(105).act(Action::Resume).unwrap();
    // The rest of the window's rate, and no second burst.
    assert_eq!(rig.walk(120).tally().particles, 200);
    let story = rig.walk(380).story();
    assert!(
        story.contains("paused@5 resumed@105 slept@115 woke@160") && story.ends_with("expired@370")
    );
}

#[test]
fn leaping_ahead_gives_the_particles_that_walking_does() {
    let [mut walked, mut leapt] = [(); 2].map(|()| Rig::playing(built_in("fireworks")));
    let tally = walked.walk(5000).tally();
    assert!(tally.particles > 0);
    assert_eq!(leapt.go(5000).tally(), tally);
}

#[test]
fn windows_reach_viewers_at_least_a_second_ahead() {
    let mut rig = Rig::playing(built_in("fireworks"));
    let now = rig.walk(600).scene.now();
    let foreseen = sparkcast_sim::tally(&rig.heard, now + 59);
    assert_eq!(rig.walk(659).tally(), foreseen);
}

#[test]
fn an_untouched_million_particles_leave_the_scene_nothing_to_do() {
    let mut rig = Rig::playing(&one_layer(json!({ "emit": { "rate": 500_000 }, "life": 2 })));
    assert_eq!(rig.walk(2).scene.next_due(), None);
    rig.scene.advance((rig.scene.now() + 216_000).micros());
    assert!(!rig.scene.has_events());
}

#[test]
fn a_burst_of_none_expires_like_any_other() {
    let mut rig = Rig::playing(&one_layer(json!({ "emit": { "burst": 0 }, "life": 1 })));
    assert_eq!(rig.walk(100).state(), None);
}

#[test]
fn a_long_lead_does_not_take_an_emitter_away_before_its_time() {
    let mut rig = Rig::empty();
    rig.submit(Command::Open(Settings { lead: 2_000_000, ..Settings::default() })).unwrap();
    rig.go(0)
        .create("it", spec(&one_layer(json!({ "emit": { "burst": 1 }, "life": 0.5 }))))
        .unwrap();
    assert_eq!([149, 150].map(|tick| rig.walk(tick).state().is_some()), [true, false]);
}

#[test]
fn a_pause_before_the_start_moves_the_start() {
    let mut rig = Rig::playing(built_in("beacon"));
    rig.create("it", EmitterSpec { start: Start::In(60), ..spec(built_in("beacon")) }).unwrap();
    rig.go(10).act(Action::Pause).unwrap();
    let resumed = rig.go(100).act(Action::Resume).unwrap();
    assert_eq!(Rig::relative(resumed.emitters[0].start_tick), 150);
}
