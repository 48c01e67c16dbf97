//! What the twin reports of particles, and finds among them.

use std::collections::BTreeSet;

use serde_json::{Value, json};
use sparkcast_protocol::{Incident, ParticleEvent, Position};
use sparkcast_scene::{Command, Refusal, SceneLimits, Selector};
use sparkcast_sim::{incidents, search};

use crate::support::{Rig, Seen, assert_near, built_in, effect, id, one_layer, spec};

/// Rockets burst into stars, which bounce or are killed. Each star leaves a mark where it first
/// collides and one where it dies.
fn marked(space: &str, kills: bool) -> Value {
    let mut update = vec![
        json!({ "type": "gravity", "acceleration": [0, -30] }),
        json!({ "type": "collide", "position": [0, -1], "bounce": 0.5 }),
    ];
    update.extend(kills.then(|| json!({ "type": "kill", "position": [1, 0], "normal": [-1, 0] })));
    json!({ "layers": [
        { "emit": { "rate": 9, "population": 2 }, "life": [0.1, 0.4], "space": space, "on_death": [{ "layer": "stars", "count": [2, 5] }] },
        {
            "name": "stars", "life": [0.1, 0.8], "events": ["died", "collided"], "update": update,
            "init": [{ "type": "velocity_2d", "speed": 4 }],
            "on_death": [{ "layer": "Died" }], "on_collision": [{ "layer": "Collided" }],
        },
        { "name": "Died", "life": 0.1 },
        { "name": "Collided", "life": 0.1 },
    ] })
}

fn reported(rig: &mut Rig, ticks: i64) -> Vec<ParticleEvent> {
    let now = rig.scene.now();
    incidents(rig.scene.timeline(), now - (ticks - 1)..=now).into_iter().map(|it| it.1).collect()
}

#[test]
fn events_are_where_and_when_children_are_born_however_many_ticks_are_asked_at_once() {
    for (space, kills) in [("world", false), ("world", true), ("local", false)] {
        let (mut rig, mut all) = (Rig::playing(&effect(marked(space, kills))), Vec::new());
        rig.move_to([5.0, 3.0, 0.0], 200);
        for tick in 1..=200 {
            let (events, mut marks) = (reported(rig.go(tick), 1), rig.newborn());
            marks.retain(|it| ["Died", "Collided"].contains(&&*it.layer));
            assert_eq!(events.len(), marks.len(), "tick {tick}");
            for (event, mark) in events.iter().map(|it| (it, format!("{:?}", it.incident))) {
                let apart = |it: &&Seen| {
                    (0..3).map(|i| ((it.position[i] - event.position[i]).abs() * 1e9) as u64).max()
                };
                let nearest = marks.iter().filter(|it| it.layer == mark).min_by_key(apart).unwrap();
                assert_near(nearest.position, event.position, 1e-5);
            }
            all.extend(events);
        }
        let names = |events: &[ParticleEvent]| {
            events.iter().map(|it| format!("{it:?}")).collect::<BTreeSet<_>>()
        };
        let at_once = reported(&mut rig, 200);
        assert_eq!((at_once.len(), names(&at_once)), (all.len(), names(&all)));
        for incident in [Incident::Died, Incident::Collided] {
            assert!(all.iter().filter(|it| it.incident == incident).count() > 40);
        }
    }
}

#[test]
fn particles_that_are_cleared_or_only_prewarmed_report_nothing() {
    let layer = json!({ "emit": { "rate": 60 }, "life": 1, "events": ["died"] });
    let mut rig = Rig::playing(&effect(json!({ "schedule": { "prewarm": 5 }, "layers": [layer] })));
    rig.go(30).submit(Command::Remove { selector: Selector::Id(id("it")), clear: true }).unwrap();
    let ticks: Vec<_> =
        reported(rig.go(100), 400).iter().map(|it| Rig::relative(it.tick)).collect();
    assert_eq!(ticks, Vec::from_iter(0..30));
}

#[test]
fn the_budget_counts_reporting_particles_at_once_or_in_a_second() {
    let mut rig = Rig::playing(built_in("fountain"));
    rig.submit(Command::Limit(SceneLimits { reporting_particles: 1000, ..SceneLimits::default() }))
        .unwrap();
    for (rate, life, fits) in [(1200, 0.05, false), (600, 2.0, false), (900, 0.05, true)] {
        let outcome = rig.create(
            "r",
            spec(&one_layer(json!({ "emit": { "rate": rate }, "life": life, "events": ["died"] }))),
        );
        assert_eq!(
            !matches!(outcome, Err(Refusal::OverBudget { what: "reporting_particles", .. })),
            fits
        );
    }
}

#[test]
fn a_searchs_pages_are_the_particles_in_its_region() {
    let mut rig = Rig::playing(built_in("fireworks"));
    let is_right = |x: f64| x > 0.5;
    let expected: Vec<_> = rig
        .go(200)
        .particles()
        .iter()
        .filter(|it| is_right(it.position[0]))
        .map(|it| it.key)
        .collect();
    let (now, mut listed) = (rig.scene.now(), Vec::new());
    for first in (0..expected.len() + 170).step_by(170) {
        let found = search(
            rig.scene.timeline(),
            now,
            |_| true,
            |it: Position| is_right(it.to_units()[0]),
            first..first + 170,
        );
        assert_eq!(found.count, expected.len());
        listed.extend(found.page.iter().map(|it| it.particle.key));
    }
    assert!(listed == expected && listed.len() > 400, "{}", listed.len());
}
