//! Two twins can be wrong together, so the integers are compared with the same steps in f64.

use serde_json::{Value, json};

use crate::support::{Rig, assert_near, built_in, dot, length, minus, one_layer, plus, thrown};

const TICK: f64 = 1.0 / 60.0;
/// Centimetres, metres and thousands of pixels.
const SCALES: [f64; 3] = [0.01, 1.0, 3000.0];

type Vector = [f64; 3];

/// The twin's worst distance from the exact path, as a share of that path's extent.
fn deviation(
    (mut position, mut velocity): (Vector, Vector),
    update: Value,
    (seconds, life): (i64, i64),
    accelerate: impl Fn(Vector, Vector) -> Vector,
) -> f64 {
    let init = json!([{ "type": "constant", "position": position }, { "type": "constant", "velocity": velocity }]);
    let layer = json!({ "emit": { "burst": 1 }, "life": life, "init": init, "update": update });
    let mut rig = Rig::playing(&one_layer(layer));
    let (start, mut extent, mut worst) = (position, 0.0_f64, 0.0_f64);
    for tick in 1..=seconds * 60 {
        velocity = accelerate(position, velocity);
        position = plus(position, velocity, TICK);
        extent = extent.max(length(minus(position, start)));
        if tick % 30 == 0 {
            worst = worst.max(length(minus(rig.go(tick).particles()[0].position, position)));
        }
    }
    worst / extent
}

#[test]
fn gravity_and_drag_hold_for_two_minutes_at_every_scale() {
    for (scale, drag) in
        SCALES.into_iter().flat_map(|it| [0.0, 0.002, 0.3, 8.0].map(|drag| (it, drag)))
    {
        let gravity = [0.02 * scale, -9.8 * scale, 0.0];
        let update = json!([{ "type": "gravity", "acceleration": gravity }, { "type": "drag", "per_second": drag }]);
        let launch = ([0.0; 3], [3.0 * scale, 12.0 * scale, -scale]);
        let share = deviation(launch, update, (120, 121), |_, velocity| {
            // The exact solution for a tick.
            let seconds = if drag > 0.0 { -f64::exp_m1(-drag * TICK) / drag } else { TICK };
            plus(velocity.map(|axis| axis * (-drag * TICK).exp()), gravity, seconds)
        });
        assert!(share < 0.005, "scale {scale}, drag {drag}: {share}");
    }
}

#[test]
fn an_orbit_holds_for_ten_seconds_at_every_scale() {
    let cases = |it: f64| [(it, 2.0 * it, 11), (it, 60.0 * it, 11), (it, 60.0 * it, 600)];
    for (scale, pull, life) in SCALES.into_iter().flat_map(cases) {
        let update = json!([{ "type": "attract", "to": "emitter", "acceleration": pull }]);
        let speed = (pull * scale).sqrt();
        let launch = ([scale, 0.0, 0.0], [0.0, 0.8 * speed, 0.5 * speed]);
        let share = deviation(launch, update, (10, life), |position, velocity| {
            plus(velocity, position, -pull * TICK / length(position))
        });
        assert!(share < 0.005, "scale {scale}, pull {pull}, life {life}: {share}");
    }
}

#[test]
fn a_light_wind_beside_gravity_is_not_rounded_away_and_left_mirrors_right() {
    let drift = |wind: f64| {
        let update = json!([{ "type": "gravity", "acceleration": [wind, -9.8] }]);
        let layer = json!({ "emit": { "burst": 1 }, "life": 11, "update": update });
        Rig::playing(&one_layer(layer)).go(600).particles()[0].position[0]
    };
    assert!((drift(0.01) / (0.01 * 600.0 * 601.0 / 2.0 * TICK * TICK) - 1.0).abs() < 0.005);
    assert_eq!(drift(-0.01), -drift(0.01));
}

#[test]
fn a_swarm_whose_emitter_jumps_a_million_units_flies_the_right_way() {
    for place in [[1e6, 0.0, 0.0], [-6e5, 0.0, 8e5], [0.0, -1e6, 1e3]] {
        let mut rig = Rig::playing(built_in("swarm"));
        let before = rig.go(20).particles();
        rig.go(21).move_to(place, 0);
        let after = rig.go(50).particles();
        assert_eq!(after.len(), 10_000);
        // Half a second at 60 units a second squared.
        let expected = place.map(|axis| axis / length(place) * 30.0);
        for (before, after) in before.iter().zip(&after) {
            assert!(length(minus(minus(after.velocity, before.velocity), expected)) < 0.01);
        }
    }
}

#[test]
fn an_effect_far_from_the_origin_has_the_same_shape() {
    let place = [1e6, -1e6, 999_999.5];
    let [mut near, mut far] = [(); 2].map(|()| Rig::playing(built_in("fireworks")));
    far.move_to(place, 0);
    let (near, far) = (near.go(200).particles(), far.go(200).particles());
    assert!(near.len() == far.len() && !near.is_empty());
    assert!(near.iter().zip(&far).all(|(near, far)| minus(far.position, place) == near.position));
}

#[test]
fn a_long_chase_stops_at_the_edge_of_its_scale_and_never_wraps() {
    let update = json!([{ "type": "attract", "acceleration": 2 }]);
    let mut rig =
        Rig::playing(&one_layer(json!({ "emit": { "burst": 1 }, "life": 600, "update": update })));
    rig.go(0).burst(1, None).unwrap();
    rig.act(sparkcast_scene::Action::Pause).unwrap();
    rig.go(1).move_to([1e6, 0.0, 0.0], 0);
    let xs = [1500, 6000, 35_000].map(|tick| rig.go(tick).particles()[0].position[0]);
    assert!((xs[0] - 625.0).abs() < 1.0 && xs[0] < xs[1] && xs[1] == xs[2], "{xs:?}");
}

#[test]
fn speed_over_life_keeps_the_direction_of_the_summed_velocities() {
    let push = |angle, speed| json!({ "type": "velocity_2d", "angle": angle, "speed": speed });
    let (init, update) =
        ([push(0, 4), push(90, 3)], [json!({ "type": "speed_over_life", "to": 15 })]);
    let layer = json!({ "emit": { "burst": 1 }, "life": 1, "init": init, "update": update });
    let halfway = Rig::playing(&one_layer(layer)).go(30).particles()[0].velocity;
    assert!(length(minus(halfway, [8.0, 6.0, 0.0])) < 1e-3, "{halfway:?}");
}

#[test]
fn a_vortex_under_a_speed_limit_follows_the_exact_steps_at_every_scale() {
    for scale in SCALES {
        let (axis, push, limit) = ([0.0, 0.6, 0.8], 5.0 * scale, 3.0 * scale);
        let update = json!([{ "type": "vortex", "axis": axis, "acceleration": push }, { "type": "speed_limit", "speed": limit }]);
        let share =
            deviation(([scale, 0.0, scale], [0.0; 3]), update, (10, 11), |position, velocity| {
                let around = [(1, 2), (2, 0), (0, 1)]
                    .map(|(i, j)| axis[i] * position[j] - axis[j] * position[i]);
                let pushed = plus(velocity, around, push * TICK / length(around));
                pushed.map(|part| part * (limit / length(pushed)).min(1.0))
            });
        assert!(share < 0.005, "scale {scale}: {share}");
    }
}

#[test]
fn a_thrust_follows_the_exact_steps_and_a_brake_holds_at_every_scale() {
    for (scale, push) in SCALES.into_iter().flat_map(|it| [(it, 2.0), (it, -0.5), (it, -3.0)]) {
        let update = json!([{ "type": "gravity", "acceleration": [0.0, -scale] }, { "type": "thrust", "acceleration": push * scale }]);
        let launch = ([0.0; 3], [3.0 * scale, 4.0 * scale, scale]);
        let share = deviation(launch, update, (10, 11), |_, velocity| {
            let fallen = plus(velocity, [0.0, -scale, 0.0], TICK);
            fallen.map(|part| part * (1.0 + push * scale * TICK / length(fallen)).max(0.0))
        });
        assert!(share < 0.005, "scale {scale}, thrust {push}: {share}");
    }
}

#[test]
fn a_vortex_and_an_orbit_go_round_their_center() {
    let after_a_second = |mut module: Value, center: Vector| {
        module["center"] = json!(center);
        let init = json!([{ "type": "point", "position": plus([2.0, 0.0, 0.0], center, 1.0) }]);
        let layer = json!({ "emit": { "burst": 1 }, "life": 2, "init": init, "update": [module] });
        minus(Rig::playing(&one_layer(layer)).go(60).particles()[0].position, center)
    };
    let center = [30.0, -10.0, 5.0];
    let orbit = json!({ "type": "orbit", "speed": 90 });
    assert_near(after_a_second(orbit, center), [0.0, 2.0, 0.0], 0.01);
    let vortex = json!({ "type": "vortex", "acceleration": 6 });
    assert_near(after_a_second(vortex.clone(), center), after_a_second(vortex, [0.0; 3]), 0.01);
}

#[test]
fn a_velocity_by_two_angles_points_where_they_say() {
    for (angle, elevation) in [(30.0_f64, 60.0_f64), (200.0, -20.0), (-45.0, 135.0)] {
        let init =
            json!([{ "type": "velocity_3d", "angle": angle, "elevation": elevation, "speed": 2 }]);
        let layer = json!({ "emit": { "burst": 1 }, "life": 2, "init": init });
        let [(y, x), (z, level)] = [angle, elevation].map(|it| it.to_radians().sin_cos());
        let velocity = Rig::playing(&one_layer(layer)).go(30).particles()[0].velocity;
        assert_near(velocity, [2.0 * x * level, 2.0 * y * level, 2.0 * z], 0.002);
    }
}

#[test]
fn each_of_a_list_of_points_has_its_own_direction() {
    let points = json!({ "type": "points", "points": [[1, 0], [0, 2], [-3, 0]] });
    let ways =
        json!({ "type": "directions", "directions": [[5, 0], [0, 1], [0, 0, 1]], "speed": 2 });
    let layer = json!({ "emit": { "burst": 300 }, "life": 2, "init": [points, ways] });
    let particles = Rig::playing(&one_layer(layer)).go(60).particles();
    let counts = [[3.0, 0.0, 0.0], [0.0, 4.0, 0.0], [-3.0, 0.0, 2.0]]
        .map(|end| particles.iter().filter(|it| length(minus(it.position, end)) < 0.01).count());
    assert_eq!(counts, [100; 3]);
}

#[test]
fn radial_acceleration_and_each_falloff_follow_the_exact_steps_at_every_scale() {
    type Share = fn(f64) -> f64;
    let falloffs: [(&str, Share); 2] = [
        ("linear", |gap| (1.0 - gap / 4.0).max(0.0)),
        ("inverse_square", |gap| (4.0 / gap).powi(2).min(1.0)),
    ];
    for scale in SCALES {
        let launch = ([3.0 * scale, 0.0, scale], [0.0, 2.0 * scale, 0.0]);
        for (falloff, share) in falloffs {
            let update = json!([{ "type": "attract", "acceleration": 2.0 * scale, "falloff": falloff, "radius": 4.0 * scale }]);
            let off = deviation(launch, update, (10, 11), |position, velocity| {
                plus(
                    velocity,
                    position,
                    -2.0 * scale * share(length(position) / scale) * TICK / length(position),
                )
            });
            assert!(off < 0.005, "{falloff} at scale {scale}: {off}");
        }
        let off = deviation(
            launch,
            json!([{ "type": "radial", "acceleration": scale }]),
            (10, 11),
            |position, velocity| plus(velocity, position, scale * TICK / length(position)),
        );
        assert!(off < 0.005, "scale {scale}: {off}");
    }
}

#[test]
fn a_kill_radius_catches_a_particle_that_would_step_over_it() {
    let lives = |miss: f64| {
        let update =
            json!([{ "type": "attract", "to": [5.5, 0], "acceleration": 0, "kill_radius": 0.1 }]);
        let mut rig = Rig::playing(&one_layer(thrown([0.0, miss, 0.0], [60.0, 0.0, 0.0], update)));
        [5, 6].map(|tick| rig.go(tick).tally().particles)
    };
    assert_eq!([lives(0.09), lives(0.11)], [[1, 0], [1, 1]]);
}

#[test]
fn an_orbit_carries_a_particle_round_at_its_radius_on_top_of_its_other_motion() {
    for scale in SCALES {
        let update = json!([{ "type": "orbit", "axis": [0, 1, 0], "speed": 100 }]);
        let mut rig =
            Rig::playing(&one_layer(thrown([scale, 0.0, 0.0], [0.0, scale, 0.0], update)));
        for tick in [1, 54, 600] {
            let (seconds, seen) = (tick as f64 * TICK, &rig.go(tick).particles()[0]);
            let (sine, cosine) = (100.0 * seconds).to_radians().sin_cos();
            assert_near(seen.position, [cosine, seconds, -sine].map(|it| it * scale), 2e-3 * scale);
            assert!((length(seen.velocity) / scale - 100f64.to_radians().hypot(1.0)).abs() < 1e-2);
        }
    }
}

/// The first tick's acceleration at each place.
fn field(turbulence: &Value, places: &[Vector]) -> Vec<Vector> {
    let layers: Vec<_> =
        places.iter().map(|&at| thrown(at, [0.0; 3], json!([turbulence]))).collect();
    let mut rig = Rig::playing(&crate::support::effect(json!({ "layers": layers })));
    rig.go(1).particles().iter().map(|it| it.velocity.map(|axis| axis / TICK)).collect()
}

#[test]
fn turbulence_has_its_stated_strength_and_neither_gathers_nor_scatters() {
    for (scale, is_flat) in SCALES.into_iter().flat_map(|it| [(it, false), (it, true)]) {
        let turbulence =
            json!({ "type": "turbulence", "acceleration": scale, "size": scale, "flat": is_flat });
        let (mut rng, step) = (fastrand::Rng::with_seed(1), 0.02 * scale);
        let (mut strength, mut divergence, mut shear) = (0.0, 0.0, 0.0);
        for _ in 0..150 {
            let center = [(); 3].map(|()| (rng.f64() - 0.5) * 20.0 * scale);
            let beside = |n: usize| {
                plus(
                    center,
                    std::array::from_fn(|axis| f64::from(axis == n / 2)),
                    [step, -step][n % 2],
                )
            };
            let pushes = field(&turbulence, &[0, 1, 2, 3, 4, 5].map(beside));
            let slopes = [0, 1, 2].map(|axis| pushes[2 * axis][axis] - pushes[2 * axis + 1][axis]);
            assert!(!is_flat || pushes[0][2] == 0.0);
            strength += dot(pushes[0], pushes[0]) / 150.0;
            divergence += slopes.iter().sum::<f64>().powi(2);
            shear += dot(slopes, slopes);
        }
        assert!((strength.sqrt() / scale - 1.0).abs() < 0.15, "{} at {scale}", strength.sqrt());
        assert!((divergence / shear).sqrt() < 0.05, "{divergence} of {shear} at {scale}");
    }
}

#[test]
fn turbulence_changes_with_time_only_if_it_drifts() {
    let pushes = |drift: f64| {
        let update = json!([{ "type": "turbulence", "acceleration": 5, "drift": drift }]);
        let mut rig = Rig::playing(&one_layer(
            json!({ "emit": { "per_tick": 1 }, "life": 0.1, "update": update }),
        ));
        [10, 70]
            .map(|tick| rig.go(tick).particles().iter().find(|it| it.age == 1).unwrap().velocity)
    };
    let ([first, later], [drifting, drifted]) = (pushes(0.0), pushes(0.4));
    assert!(first == later && length(minus(drifting, drifted)) > 0.3 * length(drifting));
}

#[test]
fn a_particle_inherits_its_share_of_a_glide_up_to_the_limit_and_nothing_of_a_jump() {
    let inherited = |glide, limit: f64| {
        let init = json!([{ "type": "inherit_velocity", "share": 0.5, "limit": limit }]);
        let mut rig =
            Rig::playing(&one_layer(json!({ "emit": { "per_tick": 1 }, "life": 1, "init": init })));
        rig.go(10).move_to([3.0, 4.0, 0.0], glide);
        rig.newborn()[0].velocity
    };
    assert_near(inherited(30, 100.0), [3.0, 4.0, 0.0], 1e-3);
    assert_near(inherited(30, 5.0), [1.5, 2.0, 0.0], 1e-3);
    assert_eq!(inherited(0, 100.0), [0.0; 3]);
}

#[test]
fn the_terminal_speed_is_the_force_over_the_drag_in_any_order() {
    let drag = |rate: f64| json!({ "type": "drag", "per_second": rate });
    let forces = [
        json!({ "type": "gravity", "acceleration": [0, -9.8] }),
        json!({ "type": "attract", "to": [0, -1000], "acceleration": 9.8 }),
    ];
    for (force, rate) in forces.iter().flat_map(|it| [2.0, 20.0, 200.0, 1e4].map(|rate| (it, rate)))
    {
        let lists = [
            json!([drag(rate), force]),
            json!([force, drag(rate)]),
            json!([drag(rate * 0.25), force, drag(rate * 0.75)]),
        ];
        let [first, swapped, split] = lists.map(|update| {
            Rig::playing(&one_layer(thrown([0.0; 3], [0.0; 3], update))).go(600).particles()[0]
                .velocity
        });
        assert_eq!(first, swapped);
        for found in [first, split] {
            assert_near(found, [0.0, -9.8 / rate, 0.0], 2e-3 / rate);
        }
    }
}

#[test]
fn a_range_of_drags_gives_the_terminal_speeds_between_its_ends() {
    let update = json!([{ "type": "gravity", "acceleration": [0, -60] }, { "type": "drag", "per_second": [10, 30] }]);
    let layer = json!({ "emit": { "burst": 500 }, "life": 3, "update": update });
    let particles = Rig::playing(&one_layer(layer)).go(170).particles();
    let speeds = || particles.iter().map(|it| -it.velocity[1]);
    let ends = [speeds().fold(9.0, f64::min), speeds().fold(0.0, f64::max), 0.0];
    assert_near(ends, [2.02, 5.98, 0.0], 0.03);
}

#[test]
fn a_speed_limit_holds_wherever_it_is_listed() {
    let update = json!([{ "type": "speed_limit", "speed": 2 }, { "type": "gravity", "acceleration": [0, -60] }]);
    let mut rig = Rig::playing(&one_layer(thrown([0.0; 3], [0.0; 3], update)));
    assert_near(rig.go(60).particles()[0].velocity, [0.0, -2.0, 0.0], 1e-3);
}

/// The velocity along x at each tick of a life of 10 s.
fn ramped(start: f64, end: f64, other: Value) -> Vec<f64> {
    let init = json!([{ "type": "velocity_2d", "angle": 0, "speed": start }]);
    let update = json!([{ "type": "speed_over_life", "to": end }, other]);
    let layer = json!({ "emit": { "burst": 1 }, "life": 10, "init": init, "update": update });
    let mut rig = Rig::playing(&one_layer(layer));
    (0..600).map(|tick| rig.go(tick).particles()[0].velocity[0]).collect()
}

#[test]
fn speed_over_life_is_even_from_rest_to_rest_and_through_it() {
    for (start, end) in
        [(0.0, 6.0), (6.0, 0.0), (6.0, -3.0), (-2.0, 5.0), (0.0, -1.0), (-4.0, -1.0)]
    {
        for (tick, speed) in
            (0..).zip(ramped(start, end, json!({ "type": "drag", "per_second": 0 })))
        {
            let expected = start + (end - start) * f64::from(tick) / 600.0;
            assert!((speed - expected).abs() < 1e-3, "{start} to {end}: {speed} at {tick}");
        }
    }
}

#[test]
fn speed_over_life_follows_a_bounce_and_never_turns_back_what_drag_has_stopped() {
    let wall = json!({ "type": "collide", "position": [1, 0], "normal": [-1, 0], "bounce": 1 });
    for end in [0.0, 12.0] {
        let after = ramped(6.0, end, wall.clone())[300];
        assert!((after + (6.0 + end) / 2.0).abs() < 0.03, "{after}");
    }
    let dragged = ramped(6.0, 0.0, json!({ "type": "drag", "per_second": 3 }));
    assert!(dragged.is_sorted_by(|a, b| a >= b) && dragged[599] == 0.0);
}
