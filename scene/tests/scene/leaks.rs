//! Particles that are fired at random solids get neither inside nor through.

use std::collections::HashMap;

use fastrand::Rng;
use serde_json::{Value, json};

use crate::support::{Rig, assert_near, dot, length, minus, one_layer, plus};

type Vector = [f64; 3];

#[derive(Clone, Copy, Debug)]
enum Shape {
    Plane(Vector),
    Ball(f64),
    /// Half of its size.
    Block(Vector),
}

#[derive(Clone, Copy, Debug)]
struct Solid {
    shape: Shape,
    center: Vector,
    is_hollow: bool,
}

impl Solid {
    /// Negative inside it. It is never more than the distance.
    fn gap(&self, place: Vector) -> f64 {
        let offset = minus(place, self.center);
        let gap = match self.shape {
            Shape::Plane(normal) => dot(normal, offset),
            Shape::Ball(radius) => length(offset) - radius,
            Shape::Block(half) => {
                (0..3).map(|i| offset[i].abs() - half[i]).fold(f64::MIN, f64::max)
            }
        };
        if self.is_hollow { -gap } else { gap }
    }

    /// World positions have 24 fractional bits.
    fn holds(&self, place: Vector) -> bool {
        self.gap(place) < -2e-7
    }

    /// How far a ray goes before it comes within `near`, up to `most`.
    fn range(&self, (start, way): (Vector, Vector), near: f64, most: f64) -> f64 {
        let mut range = 0.0;
        while let gap = self.gap(plus(start, way, range)) - near
            && gap > near.abs() / 100.0
            && range < most
        {
            range += gap;
        }
        range.min(most)
    }

    fn module(&self, rng: &mut Rng) -> Value {
        let mut module = match self.shape {
            Shape::Plane(normal) => json!({ "normal": normal }),
            Shape::Ball(radius) => json!({ "shape": "sphere", "radius": radius }),
            Shape::Block(half) => json!({ "shape": "box", "size": half.map(|it| it * 2.0) }),
        };
        (module["type"], module["position"]) = (json!("collide"), json!(self.center));
        module["inverted"] = json!(self.is_hollow);
        module["bounce"] = [json!(0), json!(1), json!([0, 1])][rng.usize(..3)].clone();
        module["friction"] = json!([0.0, rng.f64().round()]);
        module
    }
}

fn any_way(rng: &mut Rng) -> Vector {
    let way = [(); 3].map(|()| rng.f64() - 0.5);
    way.map(|axis| axis / length(way))
}

fn power(rng: &mut Rng, low: f64, high: f64) -> f64 {
    10f64.powf(low + (high - low) * rng.f64())
}

#[test]
fn a_shot_meets_a_solid_where_its_line_does_and_is_never_inside() {
    let (mut hits, mut misses) = (0, 0);
    for seed in 0..200 {
        let rng = &mut Rng::with_seed(seed);
        let (thickness, way) = (power(rng, -2.0, 2.0), any_way(rng));
        let speed = thickness * power(rng, 1.0, 3.0);
        let mut half = [(); 3].map(|()| thickness * power(rng, -0.3, 1.0));
        half[rng.usize(..3)] = thickness / 2.0;
        let shapes =
            [Shape::Plane(way.map(|it| -it)), Shape::Ball(thickness / 2.0), Shape::Block(half)];
        let shape = shapes[rng.usize(..3)];
        let is_hollow = !matches!(shape, Shape::Plane(_)) && rng.u8(..3) == 0;
        let distance = if is_hollow { thickness / 4.0 } else { speed * 0.2 + 20.0 * thickness };
        let solid = Solid { shape, center: way.map(|it| it * distance), is_hollow };
        let spread = if is_hollow { 180.0 } else { (2.0 * thickness / distance).to_degrees() };
        let init = json!([{ "type": "velocity", "direction": way, "spread": spread, "speed": [speed / 2.0, speed] }]);
        let mut rig = Rig::playing(&one_layer(json!({
            "emit": { "burst": 60 }, "life": 5, "init": init, "update": [solid.module(rng)], "events": ["collided"],
        })));

        let shots = rig.particles();
        for tick in [1, 2, 3, 13, 14, 15, 30, 100, 290] {
            let inside = rig.go(tick).particles().into_iter().find(|it| solid.holds(it.position));
            assert!(inside.is_none(), "seed {seed}: {inside:?} in {solid:?}");
        }
        let contacts: HashMap<_, _> =
            rig.reported(300).into_iter().map(|it| (it.id, it.position)).collect();
        let near = 1e-6 * (speed * 5.0 + distance + length(half));
        for shot in shots {
            let (way, most) = (
                shot.velocity.map(|it| it / length(shot.velocity)),
                length(shot.velocity) * 290.0 / 60.0,
            );
            // A graze may go either way.
            let [earliest, latest] =
                [near, -near].map(|near| solid.range(([0.0; 3], way), near, most));
            match contacts.get(&shot.id) {
                None => {
                    assert!(latest == most, "seed {seed}: {shot:?} went through {solid:?}");
                    misses += 1;
                }
                Some(&place) => {
                    let range = dot(place, way).clamp(earliest, latest);
                    assert_near(place, way.map(|it| it * range), near);
                    hits += 1;
                }
            }
        }
    }
    assert!(hits > 6000 && misses > 1000, "{hits} hits, {misses} misses");
}

/// Solids that close in the origin, and the space that they leave at most.
fn room(rng: &mut Rng, thickness: f64, width: f64) -> (Vec<Solid>, Solid) {
    let hollow = |shape| Solid { shape, center: [0.0; 3], is_hollow: true };
    let inside = hollow([Shape::Ball(width), Shape::Block([width; 3])][rng.usize(..2)]);
    let mut solids = vec![inside];
    if matches!(inside.shape, Shape::Block(_)) && rng.bool() {
        // Thin walls that meet only along their edges.
        let wall = |n: usize| {
            let (mut half, mut center) = ([width; 3], [0.0; 3]);
            (half[n / 2], center[n / 2]) =
                (thickness / 2.0, (width + thickness / 2.0) * [1.0, -1.0][n % 2]);
            Solid { shape: Shape::Block(half), center, is_hollow: false }
        };
        solids = (0..6).map(wall).collect();
    }
    while solids.len() < 7 && rng.u8(..5) > 0 {
        let way = any_way(rng);
        let shapes = [
            Shape::Plane(way.map(|it| -it)),
            Shape::Ball(width * 0.5),
            Shape::Block([width * 0.3, thickness / 2.0, width * 0.3]),
        ];
        let center = way.map(|it| it * width * (0.55 + 0.4 * rng.f64()));
        solids.push(Solid { shape: shapes[rng.usize(..3)], center, is_hollow: false });
    }
    (solids, inside)
}

#[test]
fn a_room_of_solids_that_meet_at_any_angle_leaks_nothing() {
    for seed in 0..120 {
        let rng = &mut Rng::with_seed(seed);
        let thickness = power(rng, -3.0, 1.0);
        let (width, speed) = (thickness * power(rng, 0.5, 2.5), thickness * 1000.0);
        let (solids, inside) = room(rng, thickness, width);
        let force = match rng.u8(..4) {
            0 => json!({ "type": "orbit", "axis": any_way(rng), "speed": [0, 900] }),
            1 => json!({ "type": "radial", "acceleration": [0.0, speed] }),
            _ => {
                json!({ "type": "gravity", "acceleration": any_way(rng).map(|it| it * speed * 3.0) })
            }
        };
        let update: Vec<_> = solids.iter().map(|it| it.module(rng)).chain([force]).collect();
        let init = json!([{ "type": "radial_velocity", "speed": [0.0, speed] }]);
        let emit = json!({ "rate": 300, "duration": 0.2 });
        let mut rig = Rig::playing(&one_layer(
            json!({ "emit": emit, "life": 3, "init": init, "update": update }),
        ));
        for tick in [0, 1, 2, 12, 13, 40, 41, 179] {
            for particle in rig.go(tick).particles() {
                let breached =
                    solids.iter().chain([&inside]).find(|it| it.holds(particle.position));
                assert!(breached.is_none(), "seed {seed}: {particle:?} in {breached:?}");
            }
        }
        assert_eq!(rig.tally().particles, 60);
    }
}

#[test]
fn a_box_of_any_thickness_stops_any_speed() {
    for (thickness, speed) in [(0.2, 10.0), (0.001, 1e3), (0.0, 10.0), (0.0, 1e6), (1e-6, 1e5)] {
        let init = json!([{ "type": "line", "from": [0, 0], "to": [0, 2] }, { "type": "constant", "velocity": [0, -speed] }]);
        let update = json!([{ "type": "collide", "shape": "box", "position": [0, -2], "size": [20, thickness] }]);
        let layer = json!({ "emit": { "burst": 100, "rate": 100 }, "life": 3, "init": init, "update": update });
        let particles = Rig::playing(&one_layer(layer)).go(119).particles();
        assert_eq!(particles.iter().filter(|it| it.position[1] > -2.0).count(), 300);
    }
}
