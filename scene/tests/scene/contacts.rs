//! Bounces, sliding and rest, against physics.

use serde_json::{Value, json};

use crate::support::{Rig, Seen, assert_near, effect, length, one_layer, thrown};

const G: f64 = 9.8;

/// One spinning particle under gravity, among solids.
fn falling(position: [f64; 3], velocity: [f64; 3], solids: &[Value]) -> Rig {
    let mut update = vec![json!({ "type": "gravity", "acceleration": [0, -G] })];
    for solid in solids {
        update.push_mut(solid.clone())["type"] = json!("collide");
    }
    let mut layer = thrown(position, velocity, json!(update));
    (layer["life"], layer["look"]) = (json!(30), json!({ "spin": 100 }));
    Rig::playing(&one_layer(layer))
}

fn at(rig: &mut Rig, tick: i64) -> Seen {
    rig.go(tick).particles().remove(0)
}

fn slope(degrees: f64, friction: f64, bounce: f64) -> Value {
    let (sine, cosine) = degrees.to_radians().sin_cos();
    json!({ "normal": [sine, cosine], "friction": friction, "bounce": bounce })
}

/// Gives where it lies.
#[track_caller]
fn assert_rests(rig: &mut Rig, from: i64) -> [f64; 3] {
    let first = at(rig, from);
    for later in [from + 1, from + 2, 1799].map(|tick| at(rig, tick)) {
        assert_eq!((later.position, later.velocity), (first.position, [0.0; 3]));
        assert_eq!(later.look.rotation, first.look.rotation);
    }
    first.position
}

#[test]
fn children_and_events_are_where_the_path_meets_the_solid() {
    let floors = [
        json!({ "type": "collide", "kill": true }),
        json!({ "type": "kill" }),
        json!({ "type": "kill", "shape": "box", "position": [0, -0.005], "size": [3, 0.01] }),
        json!({ "type": "collide", "kill": true, "shape": "sphere", "position": [0, -0.1], "radius": 0.1 }),
        json!({ "type": "attract", "acceleration": 0, "to": [0, -0.1], "kill_radius": 0.1 }),
    ];
    for floor in floors {
        let init = json!([{ "type": "line", "from": [-5, 5], "to": [-7, 7] }, { "type": "constant", "velocity": [45, -45] }]);
        let shots = json!({
            "emit": { "burst": 50, "rate": 500, "duration": 0.1 }, "life": 3, "init": init, "update": [floor],
            "events": ["died"], "on_death": [{ "layer": "1" }],
        });
        let mut rig = Rig::playing(&effect(json!({ "layers": [shots, { "life": 3 }] })));
        let (marks, deaths) = (rig.go(60).particles(), rig.reported(60));
        assert_eq!([marks.len(), deaths.len()], [100; 2], "{floor}");
        for place in marks.iter().map(|it| it.position).chain(deaths.iter().map(|it| it.position)) {
            assert_near(place, [0.0; 3], 1e-4);
        }
    }
}

#[test]
fn each_bounce_keeps_the_square_of_its_share_of_the_height() {
    for (bounce, bounces, within) in [(1.0, 20, 0.002), (0.7, 3, 0.02)] {
        let mut rig = falling([0.0, 2.0, 0.0], [0.0; 3], &[json!({ "bounce": bounce })]);
        let heights: Vec<_> = (0..1700).map(|tick| at(&mut rig, tick).position[1]).collect();
        let peaks = heights.windows(3).filter(|it| it[0] < it[1] && it[1] >= it[2]).map(|it| it[1]);
        let peaks: Vec<_> = peaks.take(bounces).collect();
        assert_eq!(peaks.len(), bounces);
        for (n, peak) in (1..).zip(peaks) {
            assert!((peak / (2.0 * f64::powi(bounce, 2 * n)) - 1.0).abs() < within, "{n}: {peak}");
        }
    }
}

#[test]
fn a_bouncing_particle_comes_to_rest_and_its_spin_stops() {
    let ball = json!({ "shape": "sphere", "position": [0, -50], "radius": 50, "friction": 0.8 });
    let block = json!({ "shape": "box", "position": [0, -1], "size": [40, 2], "friction": 0.1 });
    for floor in [slope(0.0, 0.3, 0.0), slope(0.0, 0.3, 0.8), slope(20.0, 0.9, 0.5), ball, block] {
        let mut rig = falling([0.0, 1.0, 0.0], [1.0, 0.0, 0.0], &[floor]);
        assert!((at(&mut rig, 6).look.rotation - 10.0).abs() < 1e-3);
        assert_rests(&mut rig, 600);
    }
}

#[test]
fn a_particle_that_nothing_holds_spins_though_it_is_still() {
    let mut layer = thrown([0.0, 1.0, 0.0], [0.0; 3], json!([{ "type": "collide" }]));
    layer["look"] = json!({ "spin": 100 });
    assert!((at(&mut Rig::playing(&one_layer(layer)), 60).look.rotation - 100.0).abs() < 1e-3);
}

#[test]
fn friction_holds_up_to_its_angle_and_slows_a_slide_beyond_it() {
    for (degrees, friction) in [(10.0, 1.0), (44.0, 1.0), (10.0, 0.18)] {
        let mut rig = falling([0.0; 3], [0.0; 3], &[slope(degrees, friction, 0.5)]);
        assert_near(assert_rests(&mut rig, 1), [0.0; 3], 1e-3);
    }
    for (degrees, friction) in [(10.0, 0.17), (30.0, 0.0), (60.0, 1.0)] {
        let (sine, cosine) = f64::to_radians(degrees).sin_cos();
        let speed = 5.0 * G * (sine - friction * cosine);
        let slid = at(&mut falling([0.0; 3], [0.0; 3], &[slope(degrees, friction, 0.5)]), 300);
        assert_near(slid.velocity, [cosine * speed, -sine * speed, 0.0], 1e-3);
    }
}

#[test]
fn a_particle_rests_in_a_groove_or_a_pit_with_no_friction() {
    for (left, right, bounce) in
        [(45.0, 45.0, 0.0), (80.0, 70.0, 0.5), (10.0, 35.0, 0.5), (60.0, 5.0, 0.0)]
    {
        let sides = [slope(left, 0.0, bounce), slope(-right, 0.0, bounce)];
        let mut rig = falling([0.01, 0.2, 0.0], [0.0; 3], &sides);
        assert_near(assert_rests(&mut rig, 1200), [0.0; 3], 2e-3);
    }
    let pit = [0.0, 2.0, 4.0].map(|turn: f64| json!({ "normal": [turn.cos(), 0.7, turn.sin()] }));
    assert_near(assert_rests(&mut falling([0.1, 1.0, 0.05], [0.0; 3], &pit), 1200), [0.0; 3], 2e-3);
}

#[test]
fn a_particle_slides_along_a_tilted_groove() {
    let sides = [1.0, -2.0].map(|across| json!({ "normal": [across, 0.96, 0.28] }));
    let speed = 2.0 * G * 0.28;
    let slid = at(&mut falling([0.0; 3], [0.0; 3], &sides), 120);
    assert_near(slid.velocity, [0.0, -0.28 * speed, 0.96 * speed], 0.05);
}

#[test]
fn a_particle_slides_over_the_seam_of_two_boxes() {
    let tile = |x: f64| json!({ "shape": "box", "position": [x, -0.5], "size": [2, 1] });
    let mut rig = falling([-0.9, 0.0, 0.0], [0.3, 0.0, 0.0], &[tile(2.0), tile(0.0)]);
    assert_near(at(&mut rig, 600).position, [2.1, 0.0, 0.0], 3e-3);
}

#[test]
fn a_particle_swings_in_a_bowl_as_a_pendulum_does() {
    let bowl = json!({ "shape": "sphere", "radius": 2, "inverted": true, "bounce": 0 });
    let (sine, cosine) = 0.2f64.sin_cos();
    let mut rig = falling([2.0 * sine, -2.0 * cosine, 0.0], [0.0; 3], &[bowl]);
    let half_period = std::f64::consts::PI * (2.0 / G).sqrt() * 60.0;
    let swung = at(&mut rig, half_period.round() as i64);
    assert_near(swung.position, [-2.0 * sine, -2.0 * cosine, 0.0], 0.01);
}

#[test]
fn a_particle_keeps_its_radius_away_from_every_shape() {
    for mut floor in [
        json!({}),
        json!({ "relative_to": "world" }),
        json!({ "shape": "sphere", "position": [0, -3], "radius": 3 }),
        json!({ "shape": "sphere", "position": [0, 3], "radius": 3, "inverted": true }),
        json!({ "shape": "box", "position": [0, -1], "size": [2, 2] }),
        json!({ "shape": "box", "position": [0, 3], "size": [2, 6, 2], "inverted": true }),
    ] {
        (floor["particle_radius"], floor["friction"]) = (json!(0.25), json!(0.1));
        let mut rig = falling([0.0, 1.0, 0.0], [0.0; 3], &[floor]);
        assert_near(assert_rests(&mut rig, 300), [0.0, 0.25, 0.0], 1e-3);
    }
}

#[test]
fn one_that_is_born_inside_is_put_out_unless_it_is_on_its_way_out() {
    let buried = at(&mut falling([0.0, -1.0, 0.0], [0.0; 3], &[json!({})]), 0);
    assert_near(buried.position, [0.0; 3], 1e-3);

    let init = json!([{ "type": "sphere", "radius": 1, "surface": true }, { "type": "radial_velocity", "speed": 1 }]);
    let update = json!([{ "type": "kill", "shape": "sphere", "radius": 1 }]);
    let layer = json!({ "emit": { "burst": 300 }, "life": 1, "init": init, "update": update });
    assert_eq!(Rig::playing(&one_layer(layer)).go(30).tally().particles, 300);
}

#[test]
fn a_wall_stops_what_an_orbit_carries() {
    let wall = json!({ "type": "collide", "shape": "box", "position": [0, 2], "size": [0.001, 2], "bounce": 0, "friction": 1 });
    let update = json!([wall, { "type": "orbit", "speed": 700 }]);
    let stopped = at(&mut Rig::playing(&one_layer(thrown([2.0, 0.0, 0.0], [0.0; 3], update))), 60);
    assert_near(stopped.position, [0.0, 2.0, 0.0], 0.02);
    assert!(stopped.position[0] > 0.0 && length(stopped.velocity) < 0.01, "{stopped:?}");
}
