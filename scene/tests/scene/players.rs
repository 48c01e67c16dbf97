//! Ownership, quotas, leases and moves.

use serde_json::json;
use sparkcast_protocol::{Factor, Position};
use sparkcast_scene::{
    Action, Command, Custody, EmitterSpec, Refusal, Scene, SceneLimits, Selector, Update,
};

use crate::support::{Rig, built_in, id, one_layer, spec};

fn by(player: &str, command: Command) -> Command {
    Command::As(player.to_owned(), Box::new(command), Vec::new())
}

fn create(name: &str, effect: &str) -> Command {
    Command::Create(id(name), Box::new(spec(built_in(effect))))
}

fn limit_of(refusal: Refusal) -> &'static str {
    let Refusal::OverQuota { what, .. } = refusal else { panic!("{refusal}") };
    what
}

fn leased(ticks: u32) -> Rig {
    Rig::running(EmitterSpec {
        custody: Custody { lease: Some(ticks), ..Custody::default() },
        ..spec(built_in("fountain"))
    })
}

#[test]
fn a_player_reaches_only_their_own_emitters() {
    let mut rig = Rig::playing(built_in("embers"));
    rig.submit(by("ann", create("hers", "embers"))).unwrap();
    rig.submit(by("bob", create("his", "embers"))).unwrap();
    for name in ["it", "hers"] {
        let selector = || Selector::Id(id(name));
        for command in [
            create(name, "embers"),
            Command::Change(id(name), Action::Pause),
            Command::Renew { selector: selector(), lease: Some(6) },
            Command::Remove { selector: selector(), clear: true },
        ] {
            assert_eq!(rig.submit(by("bob", command)), Err(Refusal::NotOwned(id(name))));
        }
    }
    let all = Command::Remove { selector: Selector::Labelled(Vec::new()), clear: true };
    assert_eq!(rig.submit(by("bob", all)).unwrap().emitters[0].id, id("his"));
    assert_eq!(rig.scene.emitter_count(), 2);
    assert!(rig.submit(Command::Change(id("hers"), Action::Pause)).is_ok());
}

#[test]
fn no_order_of_commands_gets_round_a_quota() {
    let change =
        |name, update| by("ann", Command::Change(id(name), Action::Update(Box::new(update))));
    let limited = |limits| {
        let mut rig = Rig::playing(built_in("embers"));
        rig.submit(Command::Limit(limits)).unwrap();
        rig
    };
    let mut rig = limited(SceneLimits { player_area: 10_000, ..SceneLimits::default() });
    let local = one_layer(json!({ "space": "local", "emit": { "rate": 1 }, "life": 1 }));
    rig.submit(by("ann", Command::Create(id("hers"), Box::new(spec(&local))))).unwrap();
    let burst = Action::Burst { count: 1000, layer: None, position: None };
    rig.submit(by("ann", Command::Change(id("hers"), burst))).unwrap();
    let grow = || Update { scale: Some(Factor::from_number(10.0)), ..Update::default() };
    assert_eq!(limit_of(rig.submit(change("hers", grow())).unwrap_err()), "player_area");

    let mut rig =
        limited(SceneLimits { track_ticks: 1000, player_percent: 1, ..SceneLimits::default() });
    let custody = Custody { is_shared: true, ..Custody::default() };
    let shared = EmitterSpec { custody, ..spec(built_in("embers")) };
    rig.submit(by("ann", Command::Create(id("hers"), Box::new(shared)))).unwrap();
    let moved = Update { position: Some(Position::default()), ..Update::default() };
    assert_eq!(limit_of(rig.submit(change("hers", moved.clone())).unwrap_err()), "player_percent");
    let both = vec![create("his", "embers"), Command::Change(id("hers"), moved.into())];
    assert!(matches!(rig.submit(by("bob", Command::Together(both))), Err(Refusal::Part(1, _))));
    assert_eq!(rig.scene.emitter(&id("his")), Err(Refusal::NoEmitter(id("his"))));
}

#[test]
fn a_quota_counts_particles_until_they_are_gone_and_survives_a_restart() {
    let mut rig = Rig::playing(built_in("embers"));
    let limits = SceneLimits {
        player_emitters: 2,
        player_particles: 15_000,
        track_ticks: 500,
        player_percent: 10,
        ..SceneLimits::default()
    };
    rig.submit(Command::Limit(limits)).unwrap();
    rig.submit(by("ann", create("a", "fountain"))).unwrap();
    rig.scene =
        Scene::restore(Some(rig.go(10).scene.checkpoint()), [], rig.scene.now().micros()).unwrap();
    let mut refusal = |command| limit_of(rig.submit(by("ann", command)).unwrap_err());
    assert_eq!(refusal(create("b", "fountain")), "player_particles");
    assert_eq!(
        refusal(Command::Change(
            id("a"),
            Action::Burst { count: 9000, layer: None, position: None }
        )),
        "player_particles"
    );
    assert_eq!(
        refusal(Command::Change(id("a"), Action::move_to(Position::default(), 0))),
        "player_percent"
    );
    rig.submit(by("ann", create("b", "embers"))).unwrap();
    assert_eq!(
        limit_of(rig.submit(by("ann", create("c", "embers"))).unwrap_err()),
        "player_emitters"
    );
    rig.submit(by("bob", create("c", "fountain"))).unwrap();

    rig.submit(by("ann", Command::Remove { selector: Selector::Id(id("a")), clear: false }))
        .unwrap();
    assert!(rig.go(100).submit(by("ann", create("a", "fountain"))).is_err());
    assert!(rig.go(120).submit(by("ann", create("a", "fountain"))).is_ok());
}

#[test]
fn a_lease_stops_its_emitter_on_its_tick_however_time_passes() {
    let renew = |lease| Command::Renew { selector: Selector::Id(id("it")), lease };
    let [mut walked, mut jumped] = [leased(60), leased(60)];
    for rig in [&mut walked, &mut jumped] {
        rig.go(59).submit(renew(None)).unwrap();
        rig.go(100).submit(renew(Some(30))).unwrap();
    }
    assert_eq!(walked.walk(170).story(), "created@0 woke@0 lapsed@130 removed@130");
    assert_eq!(jumped.go(170).story(), walked.story());
    assert_eq!(jumped.submit(renew(None)), Err(Refusal::NoEmitter(id("it"))));
    assert_eq!(jumped.tally(), sparkcast_sim::tally(&walked.heard, walked.scene.now()));
    assert_eq!(jumped.particles().iter().map(|it| it.age).min(), Some(41));
}

#[test]
fn a_lease_also_runs_out_while_paused_and_cannot_be_renewed_where_there_is_none() {
    let mut rig = leased(60);
    rig.go(10).act(Action::Pause).unwrap();
    assert!(rig.go(59).state().is_some() && rig.go(60).state().is_none());
    rig.create("it", spec(built_in("embers"))).unwrap();
    let mut renew = |selector| rig.submit(Command::Renew { selector, lease: None });
    assert!(
        matches!(renew(Selector::Id(id("it"))), Err(Refusal::Invalid(it)) if it.pointer == "/lease")
    );
    assert_eq!(renew(Selector::Labelled(Vec::new())).unwrap().emitters, []);
}

#[test]
fn ten_moves_a_second_leave_an_even_trail() {
    let mut rig = Rig::playing(&one_layer(json!({ "emit": { "rate": 60 }, "life": 1 })));
    for step in 0..20 {
        let position = Some(Position::from_units([step as f64 * 6.0, 0.0, 0.0]));
        rig.go(step * 6).steer(Update { position, bridges_gap: true, ..Update::default() });
    }
    let trail: Vec<_> = rig.go(118).particles().iter().map(|it| it.position[0]).collect();
    assert!(
        trail.len() == 60 && trail.windows(2).all(|it| (it[1] - it[0] - 1.0).abs() < 0.01),
        "{trail:?}"
    );
}
