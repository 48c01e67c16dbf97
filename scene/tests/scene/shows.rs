//! Runs of shows, and triggers' cooldowns.

use sparkcast_protocol::{Clearance, Position, Tick};
use sparkcast_scene::{
    Action, Command, Cue, EmitterSpec, RUN_LABEL, Refusal, Repeat, Scene, SceneLimits, Selector,
    Settings, Start,
};

use crate::support::{Rig, built_in, id, spec};

fn fountain(name: &str) -> Command {
    let labels = [(RUN_LABEL.to_owned(), "r".to_owned())].into();
    Command::Create(id(name), Box::new(EmitterSpec { labels, ..spec(built_in("fountain")) }))
}

fn show() -> Command {
    let glide = |x, ticks| {
        Command::Change(id("a"), Action::move_to(Position::from_units([x, 0.0, 0.0]), ticks))
    };
    let stop = Command::Remove { selector: Selector::Id(id("absent")), clear: false };
    let cues = [
        (0, fountain("a")),
        (10, glide(9.0, 100)),
        (40, stop),
        (60, glide(-9.0, 3000)),
        (1500, fountain("b")),
    ];
    let cues = cues.map(|(at, command)| Cue { at, command }).into();
    Command::Run {
        id: "r".into(),
        show: "s".into(),
        params: Default::default(),
        start: Start::In(30),
        audience: Default::default(),
        cues,
        repeat: None,
    }
}

fn running() -> Rig {
    let mut rig = Rig::empty();
    rig.submit(Command::Open(Settings { lead: 0, ..Settings::default() })).unwrap();
    let run = rig.go(0).submit(show()).unwrap().run.unwrap();
    assert_eq!([run.start_tick, run.end_tick].map(Rig::relative), [30, 1530]);
    rig
}

#[test]
fn cues_come_on_their_ticks_whether_time_walks_jumps_or_passes_while_the_server_is_down() {
    let (mut walked, mut jumped) = (running(), running());
    let story = "created@30 woke@30 cuerefused@70 created@1530 runfinished@1530 woke@1530";
    assert_eq!(walked.walk(1600).story(), story);
    assert_eq!(jumped.go(1600).tally(), walked.tally());

    let checkpoint = serde_json::to_string(&running().go(35).scene.checkpoint()).unwrap();
    let now = walked.scene.now();
    let mut restored =
        Scene::restore(Some(serde_json::from_str(&checkpoint).unwrap()), [], now.micros()).unwrap();
    assert_eq!(sparkcast_sim::tally(restored.timeline(), now), walked.tally());
    assert!(walked.tally().particles > 15_000 && restored.runs(&Clearance::All).count() == 0);
}

#[test]
fn cancelling_drops_the_cues_and_stops_the_runs_emitters_and_no_others() {
    let (mut rig, cancel) =
        (running(), || Command::Cancel { run: "r".into(), clear: false, keeps_schedule: false });
    rig.create("it", spec(built_in("embers"))).unwrap();
    assert_eq!(rig.go(50).submit(show()), Err(Refusal::Running("r".into())));
    assert_eq!(rig.submit(cancel()).unwrap().emitters.len(), 1);
    assert_eq!(
        rig.go(2000).scene.emitters(&[], None, &Clearance::All).map(|it| it.id).collect::<Vec<_>>(),
        [id("it")]
    );
    assert_eq!(rig.submit(cancel()), Err(Refusal::NoRun("r".into())));

    rig.submit(show()).unwrap();
    assert_eq!(rig.go(5000).submit(cancel()).unwrap().emitters.len(), 2);
    rig.submit(Command::Limit(SceneLimits { cues: 4, ..SceneLimits::default() })).unwrap();
    assert!(matches!(rig.submit(show()), Err(Refusal::OverBudget { what: "cues", .. })));
}

#[test]
fn a_run_that_waits_keeps_its_scene() {
    let (mut rig, hour) = (Rig::empty(), 216_000);
    let cues = vec![Cue { at: hour, command: fountain("a") }];
    rig.submit(Command::Run {
        id: "r".into(),
        show: "s".into(),
        params: Default::default(),
        start: Start::In(0),
        audience: Default::default(),
        cues,
        repeat: None,
    })
    .unwrap();
    assert!(rig.go(i64::from(hour) - 10).scene.exists());
    assert_eq!(rig.go(hour.into()).scene.emitter_count(), 1);
}

#[test]
fn a_trigger_rests_after_it_fires_and_not_after_it_is_refused() {
    let mut rig = Rig::playing(built_in("embers"));
    let mut fire = |tick, name| {
        let command = Box::new(Command::Change(id(name), Action::Pause));
        rig.go(tick).submit(Command::Cooled { trigger: "t".into(), ticks: 60, command }).err()
    };
    assert_eq!(fire(0, "absent"), Some(Refusal::NoEmitter(id("absent"))));
    assert_eq!(
        [fire(1, "it"), fire(60, "it"), fire(61, "it")],
        [None, Some(Refusal::Cooling(1)), None]
    );
}

/// The first times of a show of some minutes, in UTC, from the day before a change of Berlin's clocks.
fn times(line: &str, from: &str, minutes: u32) -> Vec<String> {
    let mut rig = Rig::empty();
    let start = Tick::at_micros(
        format!("{from}T12:00Z").parse::<jiff::Timestamp>().unwrap().as_microsecond(),
    );
    let repeat = Some(Repeat { line: line.into(), zone: "Europe/Berlin".into() });
    let cues = vec![Cue { at: minutes * 3600, command: fountain("a") }];
    let (id, show, audience) = ("r".into(), "s".into(), Default::default());
    rig.submit(Command::Run {
        id,
        show,
        params: Default::default(),
        start: Start::At(start),
        audience,
        cues,
        repeat,
    })
    .unwrap();
    let time = |_| {
        let run = rig.scene.runs(&Clearance::All).next().unwrap();
        rig.go(Rig::relative(run.end_tick));
        assert_eq!(rig.scene.emitter(&crate::support::id("a")).unwrap().start_tick, run.end_tick);
        run.start_at[8..16].to_owned()
    };
    (0..3).map(time).collect()
}

#[test]
fn a_repeat_keeps_its_local_time_and_comes_once_when_the_clocks_change() {
    assert_eq!(times("0 20 * * *", "2027-03-27", 1), ["27T19:00", "28T18:00", "29T18:00"]);
    assert_eq!(times("30 2 * * *", "2027-03-27", 1), ["28T01:00", "29T00:30", "30T00:30"]);
    assert_eq!(times("30 2 * * *", "2027-10-30", 1), ["31T00:30", "01T01:30", "02T01:30"]);
    assert_eq!(times("0 * * * *", "2027-03-27", 90), ["27T12:00", "27T14:00", "27T16:00"]);
}

#[test]
fn a_restart_after_a_year_plays_only_the_last_times_of_a_show_that_comes_each_second() {
    let (mut rig, year) = (Rig::empty(), 365 * 86_400 * 60);
    let repeat = Some(Repeat { line: "* * * * * *".into(), zone: "UTC".into() });
    let cues =
        vec![Cue { at: 0, command: Command::Create(id("a"), spec(built_in("confetti")).into()) }];
    let (id, show, (params, audience)) = ("r".into(), "s".into(), Default::default());
    rig.submit(Command::Run { id, show, params, start: Start::In(0), audience, cues, repeat })
        .unwrap();
    let now = rig.go(600).scene.now();
    let mut later =
        Scene::restore(Some(rig.scene.checkpoint()), [], (now + year).micros()).unwrap();
    assert_eq!(sparkcast_sim::tally(later.timeline(), now + year), rig.tally());
    let made = later.timeline().emitters().map(|it| it.serial.0).max().unwrap();
    assert!(rig.tally().particles > 0 && made < 4000, "{made}");
}
