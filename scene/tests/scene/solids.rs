//! Planes, spheres and boxes, against the same steps in f64.

use serde_json::{Value, json};

use crate::support::{Rig, assert_near, dot, length, minus, one_layer, plus, thrown};

const TICK: f64 = 1.0 / 60.0;
const BOUNCE: f64 = 0.7;
const FRICTION: f64 = 0.1;

type Vector = [f64; 3];

/// `contact` gives the way out of the solid and the depth in it, at scale 1.
fn assert_bounces(
    mut solid: impl FnMut(f64) -> Value,
    contact: impl Fn(Vector) -> (Vector, f64),
    ticks: i64,
) {
    for scale in [0.01, 1.0, 3000.0] {
        let (mut position, mut velocity, mut contacts) = ([0.1, 0.0, 0.2], [0.71, 0.5, -0.3], 0);
        let (scaled, mut solid) = (|it: Vector| it.map(|axis| axis * scale), solid(scale));
        (solid["type"], solid["bounce"], solid["friction"]) =
            (json!("collide"), json!(BOUNCE), json!(FRICTION));
        let update = json!([{ "type": "gravity", "acceleration": [0.0, -9.0 * scale] }, solid]);
        let mut rig = Rig::playing(&one_layer(thrown(scaled(position), scaled(velocity), update)));
        for tick in 1..=ticks {
            velocity[1] -= 9.0 * TICK;
            let free = plus(position, velocity, TICK);
            if contact(free).1 < 0.0 {
                position = free;
            } else {
                let is_outside =
                    |share: f64| contact(plus(position, velocity, share * TICK)).1 < 0.0;
                let halve = |share, bit| {
                    share + 0.5f64.powi(bit) * f64::from(is_outside(share + 0.5f64.powi(bit)))
                };
                let share = (1..40).fold(0.0, halve);
                position = plus(position, velocity, share * TICK);
                let normal = contact(position).0;
                let (impact, press) = (-dot(normal, velocity), 9.0 * TICK * normal[1]);
                let recoil = BOUNCE * (impact + press.min(impact) * (2.0 * share - 1.0));
                let recoil = if recoil > press / 2.0 { recoil } else { 0.0 };
                let sliding = plus(velocity, normal, impact);
                let grip = (FRICTION * (impact + recoil) / length(sliding)).min(1.0);
                velocity = plus(plus(sliding, sliding, -grip), normal, recoil);
                (position, contacts) =
                    (plus(position, velocity, (1.0 - share) * TICK), contacts + 1);
            }
            assert_near(rig.go(tick).particles()[0].position, scaled(position), 5e-3 * scale);
        }
        assert!(contacts > 0);
    }
}

#[test]
fn a_particle_bounces_down_a_slope() {
    let normal = [0.28, 0.96, 0.0];
    let plane = |scale: f64| json!({ "position": [0.0, -scale], "normal": normal });
    assert_bounces(plane, |at| (normal, -dot(normal, minus(at, [0.0, -1.0, 0.0]))), 240);
}

#[test]
fn a_particle_bounces_off_a_sphere_and_inside_one() {
    for (center, side) in [([0.0, -3.0, 0.0], 1.0), ([0.0; 3], -1.0)] {
        let sphere = |scale: f64| json!({ "shape": "sphere", "position": center.map(|it| it * scale), "radius": 2.0 * scale, "inverted": side < 0.0 });
        let contact = |at| {
            let (offset, gap) = (minus(at, center), length(minus(at, center)));
            (offset.map(|axis| axis / gap * side), (2.0 - gap) * side)
        };
        assert_bounces(sphere, contact, 130);
    }
}

#[test]
fn a_particle_bounces_off_the_end_of_a_box() {
    let block = |scale: f64| json!({ "shape": "box", "position": [0.0, -2.0 * scale], "size": [1.4 * scale, 2.0 * scale] });
    let contact = |[x, y, _]: Vector| ([0.0, 1.0, 0.0], if x < 0.7 { -1.0 - y } else { -1.0 });
    assert_bounces(block, contact, 150);
}

#[test]
fn an_inverted_box_keeps_every_particle_in() {
    let update = json!([{ "type": "collide", "shape": "box", "size": [1, 2, 3], "inverted": true, "bounce": 1 }]);
    let init = json!([{ "type": "radial_velocity", "speed": 40 }]);
    let mut rig = Rig::playing(&one_layer(
        json!({ "emit": { "burst": 500 }, "life": 5, "init": init, "update": update }),
    ));
    for particle in rig.go(200).particles() {
        assert!(
            particle.position.iter().zip([0.5, 1.0, 1.5]).all(|(at, half)| at.abs() < half + 1e-4)
        );
        assert!(length(particle.velocity) < 40.01);
    }
    assert_eq!(rig.tally().particles, 500);
}

#[test]
fn a_kill_zone_and_a_deadly_solid_end_a_life_on_the_tick_of_contact() {
    for solid in [
        json!({ "type": "kill", "position": [4.5, 0], "normal": [-1, 0] }),
        json!({ "type": "kill", "shape": "sphere", "position": [6, 0], "radius": 1.5 }),
        json!({ "type": "kill", "shape": "box", "size": [9, 1, 1], "inverted": true }),
        json!({ "type": "collide", "shape": "box", "position": [6, 0], "size": [3, 3], "kill": true }),
    ] {
        let mut rig = Rig::playing(&one_layer(thrown([0.0; 3], [60.0, 0.0, 0.0], json!([solid]))));
        assert_eq!([4, 5, 100].map(|tick| rig.go(tick).tally().particles), [1, 0, 0], "{solid}");
    }
}

#[test]
fn a_solid_goes_with_the_emitter_unless_it_is_in_the_world() {
    let resting_place = |relative_to: &str| {
        let floor = json!({ "type": "collide", "position": [0, -1], "bounce": 0, "relative_to": relative_to });
        let mut rig = Rig::playing(&one_layer(thrown([0.0; 3], [0.0, -9.0, 0.0], json!([floor]))));
        rig.move_to([1e5, 7.0, 0.0], 0);
        rig.go(100).particles()[0].position
    };
    assert_near(resting_place("emitter"), [1e5, 6.0, 0.0], 1e-3);
    assert_near(resting_place("world"), [1e5, -1.0, 0.0], 1e-3);
}
