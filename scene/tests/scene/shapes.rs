//! Each shape is mapped onto the unit cube, in which it must be uniform.

use std::f64::consts::TAU;

use serde_json::{Value, json};

use crate::support::{Rig, Seen, length, one_layer};

const BINS: usize = 8;

fn burst(init: Value) -> Vec<Seen> {
    Rig::playing(&one_layer(json!({ "emit": { "burst": 100_000 }, "life": 1, "init": init })))
        .particles()
}

/// A chi-squared test of the joint distribution, which fails by chance about once in 10,000.
fn assert_uniform<const N: usize>(particles: &[Seen], to_cube: impl Fn(&Seen) -> [f64; N]) {
    let mut counts = vec![0.0; BINS.pow(N as u32)];
    for point in particles.iter().map(to_cube) {
        assert!(point.iter().all(|axis| (-1e-3..=1.001).contains(axis)), "{point:?} is outside");
        let bin = |axis: f64| ((axis * BINS as f64) as usize).min(BINS - 1);
        counts[point.into_iter().fold(0, |cell, axis| cell * BINS + bin(axis))] += 1.0;
    }
    let (expected, freedom) =
        (particles.len() as f64 / counts.len() as f64, counts.len() as f64 - 1.0);
    let chi_squared: f64 = counts.iter().map(|count| (count - expected).powi(2) / expected).sum();
    assert!(chi_squared < freedom + 4.5 * (2.0 * freedom).sqrt(), "{chi_squared} for {freedom}");
}

fn turn(x: f64, y: f64) -> f64 {
    (y.atan2(x) / TAU).rem_euclid(1.0)
}

fn dot(a: [f64; 3], b: [f64; 3]) -> f64 {
    (0..3).map(|axis| a[axis] * b[axis]).sum()
}

#[test]
fn a_sphere_is_uniform_in_its_volume() {
    assert_uniform(&burst(json!([{ "type": "sphere", "radius": 2.5 }])), |particle| {
        let ([x, y, z], radius) = (particle.position, length(particle.position));
        [(radius / 2.5).powi(3), (y / radius + 1.0) / 2.0, turn(x, z)]
    });
}

#[test]
fn a_box_is_uniform_over_its_full_size() {
    let size = [4.0, 0.02, 300.0];
    let particles = burst(json!([{ "type": "box", "size": size }]));
    assert_uniform(&particles, |it| [0, 1, 2].map(|axis| it.position[axis] / size[axis] + 0.5));
}

#[test]
fn a_cone_is_uniform_in_direction_and_speed() {
    let frames = [
        [[0.0, 1.0, 0.0], [1.0, 0.0, 0.0], [0.0, 0.0, 1.0]],
        [[-1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0]],
        [[0.6, 0.0, -0.8], [0.8, 0.0, 0.6], [0.0, 1.0, 0.0]],
    ];
    for ([axis, side, other], spread) in
        frames.into_iter().cycle().zip([2.0_f64, 30.0, 90.0, 180.0])
    {
        let cone =
            json!({ "type": "velocity", "direction": axis, "spread": spread, "speed": [2, 6] });
        assert_uniform(&burst(json!([cone])), |Seen { velocity, .. }| {
            let cap = (1.0 - dot(*velocity, axis) / length(*velocity))
                / (1.0 - spread.to_radians().cos());
            [
                cap,
                turn(dot(*velocity, side), dot(*velocity, other)),
                (length(*velocity) - 2.0) / 4.0,
            ]
        });
    }
}

#[test]
fn a_flat_fan_goes_anticlockwise_from_x() {
    let fan = json!([{ "type": "velocity_2d", "angle": [30, 120], "speed": [1, 3] }]);
    assert_uniform(&burst(fan), |&Seen { velocity: [x, y, z], .. }| {
        assert_eq!(z, 0.0);
        [(turn(x, y) * 360.0 - 30.0) / 90.0, (x.hypot(y) - 1.0) / 2.0]
    });
}

#[test]
fn a_radial_velocity_points_away_from_the_emitter_or_anywhere_from_it() {
    let radial = json!({ "type": "radial_velocity", "speed": 3 });
    for Seen { position, velocity, .. } in
        burst(json!([{ "type": "box", "size": [1, 1, 1] }, radial]))
    {
        assert!((dot(position, velocity) / length(position) - 3.0).abs() < 1e-5);
    }
    assert_uniform(&burst(json!([radial])), |&Seen { velocity: [x, y, z], .. }| {
        [x / 6.0 + 0.5, turn(y, z)]
    });
}
