//! What is drawn follows a particle's real path: through a bounce, and to a stop.

use serde_json::{Value, json};
use sparkcast_protocol::Tick;
use sparkcast_viewer::{Moment, Picture, Viewer};

use crate::pictures::{BLACK, at, centroid, flat, viewer_of};

fn thrown(position: [f64; 2], velocity: [f64; 2], update: Value, look: Value) -> Viewer {
    let init = json!([{ "type": "constant", "position": position }, { "type": "constant", "velocity": velocity }]);
    viewer_of(
        json!([{ "emit": { "burst": 1 }, "life": 20, "init": init, "update": update, "look": look }]),
    )
}

/// The angle of the long axis of what is lit, in degrees from 0 to 180.
fn slant(picture: &Picture) -> f64 {
    let ([x, y], mut sums) = (centroid(picture), [0.0; 2]);
    for (n, pixel) in picture.pixels.iter().enumerate() {
        let (across, up) = ((n % 100) as f64 - 49.5 - x, 49.5 - (n / 100) as f64 - y);
        sums[0] += f64::from(pixel[0]) * (across * across - up * up);
        sums[1] += f64::from(pixel[0]) * 2.0 * across * up;
    }
    (sums[1].atan2(sums[0]).to_degrees() / 2.0).rem_euclid(180.0)
}

#[test]
fn between_two_ticks_a_particle_is_on_its_way_to_the_floor_or_from_it() {
    for bounce in [0.0, 0.5] {
        // It meets the floor 0.4 into the tick.
        let floor = json!([{ "type": "collide", "bounce": bounce }]);
        let mut viewer = thrown([-20.0, 20.0], [2400.0, -3000.0], floor, json!({ "size": 8 }));
        for time in [0.05, 0.2, 0.35, 0.5, 0.9, 1.5] {
            let moment =
                Moment { tick: Tick(f64::ceil(time) as i64), behind: (time.ceil() - time) as f32 };
            let [x, y] = centroid(&flat(&mut viewer, moment));
            let height = 50.0 * f64::max(0.4 - time, bounce * (time - 0.4));
            let is_near = (x + 20.0 - 40.0 * time).abs() < 0.7 && (y - height).abs() < 0.7;
            assert!(is_near, "bounce {bounce}: {x}, {y} at {time}");
        }
    }
}

#[test]
fn a_sprite_keeps_its_heading_whatever_stops_it() {
    let bar = json!({ "size": 40, "height": 4, "texture": "square", "facing": "velocity" });
    let slope = json!({ "type": "collide", "normal": [-0.5, 0.866], "friction": 1 });
    let stops = [
        json!([{ "type": "drag", "per_second": 8 }]),
        json!([{ "type": "drag", "per_second": 10_000 }]),
        json!([{ "type": "speed_over_life", "to": 0 }, { "type": "drag", "per_second": 1 }]),
        json!([{ "type": "velocity_over_life", "speed": { "keys": [[0, 9], [0.1, 0]] } }]),
        json!([{ "type": "collide", "position": [5, 0], "normal": [-1, 0], "bounce": 0, "friction": 1 }]),
        json!([{ "type": "gravity", "acceleration": [0, -9] }, slope]),
    ];
    for update in stops {
        let mut viewer = thrown([0.0; 2], [8.66, 5.0], update.clone(), bar.clone());
        let pictures = [1000, 1100].map(|tick| flat(&mut viewer, Tick(tick)));
        assert!(pictures[0] == pictures[1], "{update}");
        assert!((slant(&pictures[0]) - 30.0).abs() < 1.5, "{} under {update}", slant(&pictures[0]));
    }
}

#[test]
fn a_spin_or_a_tumble_stops_with_its_particle() {
    // It lands after 30 ticks.
    let floor = json!([{ "type": "collide", "bounce": 0 }]);
    for facing in ["camera", "tumble"] {
        let look = json!({ "size": 60, "height": 6, "texture": "square", "rotation": 0, "spin": 100, "facing": facing });
        let mut viewer = thrown([0.0, 29.5], [0.0, -60.0], floor.clone(), look);
        let falling = flat(&mut viewer, Tick(29));
        let landed = flat(&mut viewer, Tick(30));
        assert!(falling != landed && (facing == "tumble" || (slant(&landed) - 50.0).abs() < 0.5));
        for tick in [31, 32, 500].map(Tick) {
            assert!(flat(&mut viewer, Moment { tick, behind: 0.6 }) == landed);
        }
    }
}

#[test]
fn a_streak_reaches_no_farther_back_than_its_bounce() {
    let look = json!({ "size": 2, "texture": "square", "stretch": 1 });
    let mut viewer =
        thrown([0.0, 10.0], [0.0, -60.0], json!([{ "type": "collide", "bounce": 1 }]), look);
    let picture = flat(&mut viewer, Tick(30));
    assert_eq!([-3, 2, 18, 23].map(|y| at(&picture, 0, y) != BLACK), [false, true, true, false]);
}

#[test]
fn a_ribbon_has_no_steps_within_a_tick() {
    let init = json!([{ "type": "constant", "position": [-45, 0] }, { "type": "constant", "velocity": [1800, 0] }]);
    let tip = json!({ "emit": { "burst": 1 }, "life": 1, "init": init, "look": { "alpha": 0 }, "on_path": [{ "layer": "1", "rate": 600 }] });
    let look = json!({ "facing": "ribbon", "texture": "square", "size": { "from": 0, "to": 120 } });
    let picture = flat(&mut viewer_of(json!([tip, { "life": 4.0 / 60.0, "look": look }])), Tick(3));
    for x in -40..40 {
        let width = (-50..50).filter(|&y| at(&picture, x, y)[0] > 128).count();
        assert!((width as f64 - (44.5 - f64::from(x))).abs() < 3.0, "{width} at {x}");
    }
}
