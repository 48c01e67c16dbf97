//! The queue of alerts.

use serde_json::{Value, json};
use sparkcast_protocol::Clearance;
use sparkcast_scene::{
    Action, Alert, Command, Cue, EmitterSpec, QueueCommand, RUN_LABEL, Refusal, Scene, SceneLimits,
    Settings, Start,
};

use crate::support::{Rig, built_in, effect, id, one_layer, spec};

pub fn add(name: &str, hold: f64, command: Command) -> Command {
    let (id, trigger, (params, queued_at)) = (name.to_owned(), "t".to_owned(), Default::default());
    let alert = Alert { id, trigger, params, hold, queued_at };
    Command::Queue(QueueCommand::Add(alert.into(), command.into()))
}

/// Its particles live two seconds.
fn spawn(name: &str, emit: Value) -> Command {
    let labels = [(RUN_LABEL.to_owned(), name.to_owned())].into();
    let spec = spec(&one_layer(json!({ "emit": emit, "life": 2 })));
    Command::Create(id(name), Box::new(EmitterSpec { labels, ..spec }))
}

fn burst(name: &str) -> Command {
    add(name, 30.0, spawn(name, json!({ "burst": 5 })))
}

fn run<const N: usize>(cues: [(u32, Command); N]) -> Command {
    let (cues, (params, audience)) =
        (cues.map(|(at, command)| Cue { at, command }).into(), Default::default());
    let (id, show, start) = ("r".into(), "s".into(), Start::In(0));
    Command::Run { id, show, params, start, audience, cues, repeat: None }
}

fn with_queue(commands: impl IntoIterator<Item = Command>) -> Rig {
    let mut rig = Rig::empty();
    rig.submit(Command::Open(Settings { lead: 0, budget: 1000, ..Settings::default() })).unwrap();
    commands.into_iter().for_each(|it| _ = rig.go(0).submit(it).unwrap());
    rig
}

fn ids(scene: &Scene) -> String {
    Vec::from_iter(scene.alerts().map(|it| &*it.id)).join(" ")
}

/// Moves the queue on as a server does, and gives the ticks on which it did.
fn turns(rig: &mut Rig, until: i64) -> Vec<i64> {
    let is_turn = |tick: &i64| {
        rig.go(*tick).scene.next_alert().map(|next| rig.submit(next).unwrap()).is_some()
    };
    (0..until).filter(is_turn).collect()
}

#[test]
fn each_alert_starts_when_the_last_ones_particles_have_gone() {
    let run = run([(100, spawn("r", json!({ "burst": 5 })))]);
    let mut rig = with_queue([burst("a"), add("b", 30.0, run), burst("c")]);
    assert_eq!((ids(&rig.scene), rig.go(0).tally().particles), ("a b c".into(), 5));
    assert_eq!(turns(&mut rig, 600), [120, 340, 460]);
    assert_eq!(ids(&rig.scene), "");
}

#[test]
fn after_its_hold_an_alert_makes_way_and_is_stopped_only_if_it_would_never_end() {
    let endless = add("endless", 1.0, spawn("endless", json!({ "rate": 10 })));
    let long = add("long", 1.0, spawn("long", json!({ "rate": 10, "duration": 20 })));
    let mut rig = with_queue([endless, long, burst("last")]);
    assert_eq!(turns(&mut rig, 400), [60, 120, 240]);
    let left = Vec::from_iter(rig.scene.emitters(&[], None, &Clearance::All).map(|it| it.id));
    assert_eq!(left, [id("long")]);
}

#[test]
fn no_alert_is_played_while_the_server_is_down() {
    let mut rig = with_queue(["a", "b", "c"].map(burst));
    let checkpoint = serde_json::to_string(&rig.go(30).scene.checkpoint()).unwrap();
    let later = rig.go(86_400 * 60).scene.now().micros();
    rig.scene = Scene::restore(serde_json::from_str(&checkpoint).unwrap(), [], later).unwrap();
    assert_eq!(ids(&rig.scene), "a b c");
    // Two nodes ask at once.
    let next = rig.scene.next_alert().unwrap();
    rig.submit(next.clone()).and_then(|_| rig.submit(next)).unwrap();
    assert_eq!((ids(&rig.scene), rig.tally().particles), ("b c".into(), 5));
}

#[test]
fn a_queue_is_limited_and_can_be_skipped_and_cleared_and_passes_over_what_is_refused() {
    let huge = add("huge", 30.0, spawn("huge", json!({ "burst": 5000 })));
    let limit = Command::Limit(SceneLimits { alerts: 4, ..SceneLimits::default() });
    let mut rig = with_queue([limit, burst("a"), huge, burst("b"), burst("c"), burst("d")]);
    assert!(matches!(rig.submit(burst("e")), Err(Refusal::OverBudget { what: "alerts", .. })));
    let mut ask = |tick, command| {
        let ended = rig.go(tick).submit(Command::Queue(command))?.alerts.join(" ");
        Ok((ended, ids(&rig.scene), rig.tally().particles))
    };
    let skip = |id: &str| QueueCommand::Skip(Some(id.into()));
    assert_eq!(ask(10, skip("c")), Ok(("c".into(), "a huge b d".into(), 5)));
    assert_eq!(ask(20, skip("c")), Err(Refusal::NoAlert("c".into())));
    assert_eq!(ask(30, QueueCommand::Skip(None)), Ok(("a".into(), "b d".into(), 5)));
    assert_eq!(ask(40, QueueCommand::Clear), Ok(("b d".into(), String::new(), 0)));
}

#[test]
fn a_show_that_outlasts_its_hold_makes_way_for_the_next_with_its_id_and_leaves_nothing_burning() {
    let show = || {
        run([
            (0, spawn("r", json!({ "rate": 10 }))),
            (300, Command::Change(id("r"), Action::Resume)),
        ])
    };
    let mut rig = with_queue([add("a", 1.0, show()), add("b", 1.0, show())]);
    assert_eq!(turns(&mut rig, 359), [60, 120]);
    assert_eq!([rig.go(359).scene.emitter_count(), rig.go(360).scene.emitter_count()], [1, 0]);
}

#[test]
fn the_next_name_follows_within_a_moment_of_the_last_ones_last_particle() {
    let once = effect({
        let mut name = built_in("name").definition().clone();
        name["schedule"].take();
        name
    });
    let mut rig = with_queue([Command::Open(Settings { lead: 0, ..Settings::default() })]);
    rig.submit(add("a", 30.0, Command::Create(id("a"), spec(&once).into()))).unwrap();
    assert!(rig.go(280).tally().particles > 0 && rig.scene.next_alert().is_none());
    assert!(rig.go(300).tally().particles == 0 && rig.scene.next_alert().is_some());
}
