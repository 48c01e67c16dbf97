//! What the twin reports of particles, and finds among them.

use std::collections::{BTreeSet, HashSet};

use serde_json::{Value, json};
use sparkcast_protocol::{Factor, Incident, ParticleEvent, Position};
use sparkcast_scene::{Command, Refusal, SceneLimits, Selector, Update};
use sparkcast_sim::search;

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

#[test]
fn events_are_where_and_when_children_are_born_however_many_ticks_are_asked_at_once() {
    for (space, kills) in [("world", false), ("world", true), ("local", false)] {
        let (mut rig, mut all) = (Rig::playing(&effect(marked(space, kills))), Vec::new());
        rig.move_to([5.0, 3.0, 0.0], 200);
        for tick in 1..=200 {
            let (events, mut marks) = (rig.go(tick).reported(1), rig.newborn());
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
        let at_once = rig.reported(200);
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
    let ticks: Vec<_> = rig.go(100).reported(400).iter().map(|it| Rig::relative(it.tick)).collect();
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

#[test]
fn no_two_particles_share_an_id_though_they_share_a_hash() {
    let emit = json!({ "burst": 100_000, "per_tick": 3, "population": 100_000 });
    let parent = json!({ "emit": emit, "life": 0.5, "on_path": [{ "layer": "1", "rate": 0.1 }] });
    let many = effect(json!({ "layers": [parent, { "life": 1 }] }));
    let mut rig = Rig::playing(&many);
    rig.create("twin", spec(&many)).unwrap();
    rig.steer(Update { intensity: Some(Factor::from_number(1.1)), ..Update::default() });
    (0..2).for_each(|_| _ = rig.burst(10, None).unwrap());
    let now = rig.go(1).scene.now();
    let particles = sparkcast_sim::particles(rig.scene.timeline(), now);
    let own: Vec<_> = particles.iter().filter(|it| it.emitter.id == "it").collect();
    assert!(own.iter().map(|it| it.particle.key).collect::<HashSet<_>>().len() < own.len());
    let ids: HashSet<_> = particles.iter().map(|it| it.id.to_string()).collect();
    assert_eq!(ids.len(), particles.len());
}

#[test]
fn a_particle_keeps_its_id_for_life_and_its_events_give_it() {
    let mut rig = Rig::playing(&effect(marked("world", true)));
    let mut alive = BTreeSet::new();
    for tick in 1..=200 {
        let stars = rig.go(tick).particles().into_iter().filter(|it| it.layer == "stars");
        let before = std::mem::replace(&mut alive, stars.map(|it| it.id).collect());
        let died = rig.reported(1).into_iter().filter(|it| it.incident == Incident::Died);
        assert_eq!(died.map(|it| it.id).collect::<BTreeSet<_>>(), &before - &alive);
    }
    assert!(!alive.is_empty());
}
