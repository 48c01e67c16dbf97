//! The three classic kinds of particle system, each as its gallery effect.

use std::collections::{HashMap, HashSet};
use std::ops::RangeInclusive;

use serde_json::{Value, json};

use crate::support::{Rig, Seen, built_in, effect, length, minus};

/// The values stay within `range`, and reach near both of its ends.
#[track_caller]
fn assert_spans(values: impl IntoIterator<Item = f64>, range: RangeInclusive<f64>) {
    let widen = |(low, high): (f64, f64), value: f64| (low.min(value), high.max(value));
    let (low, high) = values.into_iter().fold((f64::MAX, f64::MIN), widen);
    let gaps =
        [low - range.start(), range.end() - high].map(|gap| gap / (range.end() - range.start()));
    assert!(gaps.iter().all(|gap| (-1e-3..0.1).contains(gap)), "{low} to {high}");
}

fn by_key(particles: Vec<Seen>) -> HashMap<u32, Seen> {
    particles.into_iter().map(|particle| (particle.key, particle)).collect()
}

fn embers_with(changes: Value) -> Rig {
    let mut file: Value =
        serde_json::from_str(include_str!("../../../effect/gallery/embers.json")).unwrap();
    file.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
    Rig::playing(&effect(file))
}

#[test]
fn the_timed_emitter_is_born_as_its_fields_say() {
    let mut rig = Rig::playing(built_in("embers"));
    let frames: Vec<_> = (0..200).map(|tick| rig.go(tick).newborn()).collect();
    // trunc(9 + 8 × rand(0, 1))
    assert_eq!(frames.iter().map(Vec::len).collect::<HashSet<_>>(), (9..17).collect());
    let each = |read: fn(&Seen) -> f64| frames.iter().flatten().map(read);
    assert_spans(each(|it| it.life.into()), 52.0..=130.0);
    assert_spans(each(|it| it.position[0]), -0.4..=0.4);
    assert_spans(each(|it| it.position[1]), -0.25..=0.25);
    assert_spans(each(|it| it.velocity[1].atan2(it.velocity[0]).to_degrees()), 78.0..=102.0);
    assert_spans(each(|it| length(it.velocity)), 0.34..=1.7);
    assert_spans(each(|it| it.look.rotation.into()), 0.0..=360.0);
    // From half of endSize × 1 to startSize × 1.
    assert_spans(each(|it| it.look.size.into()), 0.025..=1.1);
}

#[test]
fn the_timed_emitters_particles_go_linearly_to_their_end_values() {
    let mut rig = embers_with(json!({
        "emitNumber": 500, "life": 0.01, "maxParticleLife": 100, "lifeRand": { "x": 1, "y": 1 },
        "rotateSpeed": 3, "rotSpeedRand": { "x": 1, "y": 1 },
        "startColor": { "x": 1, "y": 0.5, "z": 0, "w": 1 }, "endColor": { "x": 0, "y": 0.5, "z": 1, "w": 0 },
    }));
    let [born, quarter, half] = [0, 25, 50].map(|tick| rig.go(tick).particles());
    let mut end_speeds = Vec::new();
    for ((born, quarter), half) in born.iter().zip(&quarter).zip(&half) {
        let [first, second, third] = [born, quarter, half].map(|it| length(it.velocity));
        assert!((first + third - 2.0 * second).abs() < 1e-4);
        assert!(
            length(minus(born.velocity.map(|it| it / first), half.velocity.map(|it| it / third)))
                < 1e-4
        );
        end_speeds.push(2.0 * third - first);
        assert!((half.look.size - born.look.size.midpoint(0.05)).abs() < 1e-5);
        assert_eq!(quarter.look.color, [0.75, 0.5, 0.25, 0.75]);
        // Frame n turns by 3n degrees a second.
        let turned: f32 = (1..=50).map(|frame| 3.0 * frame as f32 / 60.0).sum();
        assert!((half.look.rotation - born.look.rotation - turned).abs() < 1e-2);
    }
    assert_spans(end_speeds, 0.72..=3.6);
}

#[test]
fn the_timed_emitter_sleeps_between_frames_and_stops_for_good() {
    let mut rig = embers_with(json!({ "sleepTime": 0.5, "life": 2, "rotateSpeed": 0 }));
    let awake: Vec<_> = (0..200).filter(|&tick| !rig.go(tick).newborn().is_empty()).collect();
    assert_eq!(awake, [0, 31, 62, 93]);
    assert!(rig.story().contains("expired@120") && rig.tally_at(150).particles > 0);
    assert!(rig.particles().iter().all(|particle| particle.look.rotation == 0.0));
}

#[test]
fn the_swarm_is_a_fixed_population_that_is_reborn_at_rest_by_the_pointer() {
    let (mut rig, pointer) = (Rig::playing(built_in("swarm")), [12.0, -3.0, 5.0]);
    assert_spans(rig.particles().iter().map(|it| it.life.into()), 60.0..=360.0);
    rig.go(30).move_to(pointer, 10);
    let mut places = HashSet::new();
    // A slot is reborn every 240 ticks, and never as it was before.
    for tick in [100, 340, 580, 5_000_020] {
        assert_eq!(rig.go(tick).tally().particles, 10_000);
        for reborn in rig.newborn() {
            assert!(reborn.life == 240 && reborn.velocity == [0.0; 3]);
            assert!(length(minus(reborn.position, pointer)) <= 0.8001);
            assert!(places.insert(reborn.position.map(f64::to_bits)));
        }
    }
    assert!(places.len() > 100);
}

#[test]
fn the_swarm_gains_one_unit_of_velocity_a_tick_toward_the_pointer() {
    let (mut rig, pointer) = (Rig::playing(built_in("swarm")), [-40.0, 9.0, 0.0]);
    let before = by_key(rig.go(400).particles());
    rig.go(401).move_to(pointer, 0);
    for particle in rig.particles().iter().filter(|particle| particle.age > 0) {
        let before = &before[&particle.key];
        let toward = minus(pointer, before.position);
        let gained = minus(particle.velocity, before.velocity);
        assert!(length(minus(gained, toward.map(|axis| axis / length(toward)))) < 2e-4);
    }
}

#[test]
fn composed_initializers_and_actors_apply_in_order() {
    let mut rig = Rig::playing(built_in("halo"));
    for ray in rig.go(50).particles().iter().filter(|particle| particle.layer == "rays") {
        // A circle of speed 6, tilted by the matrix, that slows evenly to rest.
        let [x, y, z] =
            ray.velocity.map(|axis| axis / (1.0 - f64::from(ray.age) / f64::from(ray.life)));
        assert!((x.hypot(y / 0.42) - 6.0).abs() < 1e-3 && (y / 0.42 + z / 0.9).abs() < 1e-3);
        assert!(((ray.position[1] - 0.2) / 0.42 + ray.position[2] / 0.9).abs() < 1e-3);
    }
}

#[test]
fn emit_n_makes_n_and_each_death_triggers_children_where_it_happened() {
    let mut rig = Rig::playing(built_in("halo"));
    rig.act(sparkcast_scene::Action::Pause).unwrap();
    rig.go(10).burst(7, Some("seeds")).unwrap();
    let (mut last, mut deaths) = (rig.particles(), 0);
    assert_eq!(last.len(), 7);
    for tick in 11..70 {
        let dying: Vec<_> =
            last.iter().filter(|it| it.layer == "seeds" && it.age + 1 == it.life).collect();
        let children = rig.go(tick).newborn();
        assert_eq!(children.len(), 20 * dying.len());
        for child in children {
            let is_parent = |seed: &&Seen| {
                let velocity = minus(seed.velocity, [0.0, 0.1, 0.0]);
                let place = minus(seed.position, velocity.map(|axis| -axis / 60.0));
                length(minus(child.position, place)) < 1e-4
                    && length(minus(child.velocity, velocity.map(|axis| axis * 0.2))) <= 0.2501
            };
            assert!(child.layer == "mist" && dying.iter().any(is_parent));
        }
        deaths += dying.len();
        last = rig.particles();
    }
    assert_eq!(deaths, 7);
}
