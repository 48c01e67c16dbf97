//! The fixtures against figures from Godot 4.6.3, which `running` prints. This needs no Godot.

use super::extents::{Extent, agrees, error, least_length, load, ours};
use super::fixture;

/// A scene, an emitter in its place, a frame, and the box around its particles with y up.
#[rustfmt::skip]
const BOXES: &[(&str, &str, i64, Extent)] = &[
    ("camp.tscn", "Leaves", 24, [-383.36, -78.92, 0.0, -91.15, 196.47, 0.0]),
    ("camp.tscn", "Leaves", 102, [-393.81, -101.81, 0.0, -84.34, 196.98, 0.0]),
    ("camp.tscn", "Blast", 24, [-4.84, -460.26, 0.0, 204.48, -254.85, 0.0]),
    ("camp.tscn", "Blast", 48, [-17.18, -484.98, 0.0, 215.07, -250.01, 0.0]),
    ("camp.tscn", "Swirl", 24, [360.02, -469.42, 0.0, 421.94, -414.31, 0.0]),
    ("camp.tscn", "Swirl", 102, [360.03, -469.81, 0.0, 459.94, -323.22, 0.0]),
    ("camp.tscn", "Quills", 24, [46.23, -106.88, 0.0, 171.97, 3.86, 0.0]),
    ("camp.tscn", "Quills", 102, [5.49, -127.82, 0.0, 153.58, 45.08, 0.0]),
    ("camp.tscn", "Whirl", 24, [-238.08, -269.01, 0.0, -174.93, -174.46, 0.0]),
    ("camp.tscn", "Whirl", 102, [-310.28, -268.11, 0.0, -172.81, -127.15, 0.0]),
    ("camp.tscn", "Deep", 48, [92.57, -56.38, 0.0, 232.49, 85.55, 0.0]),
    ("camp.tscn", "Deep", 204, [93.58, -57.92, 0.0, 241.91, 94.36, 0.0]),
    ("camp.tscn", "Fresh", 38, [100.05, -77.76, 0.0, 124.67, -48.28, 0.0]),
    ("camp.tscn", "Fresh", 154, [100.04, -181.2, 0.0, 162.03, -47.41, 0.0]),
    ("camp.tscn", "Inward", 24, [34.92, 213.81, 0.0, 164.5, 286.88, 0.0]),
    ("camp.tscn", "Inward", 48, [67.74, 233.16, 0.0, 131.91, 267.78, 0.0]),
    ("parts/torch.tscn", "Flame", 24, [-10.84, 39.33, 0.0, 13.04, 83.8, 0.0]),
    ("parts/torch.tscn", "Flame", 102, [-18.7, 39.59, 0.0, 44.84, 148.28, 0.0]),
    ("yard.tscn", "Fountain", 48, [-20.65, 1.07, -1.27, -19.34, 2.62, 1.42]),
    ("yard.tscn", "Fountain", 204, [-21.87, -1.04, -3.69, -18.09, 2.63, 3.67]),
    ("yard.tscn", "Rocket", 20, [0.02, 0.03, 9.83, 0.51, 0.89, 10.16]),
    ("yard.tscn", "Rocket", 82, [0.01, 0.02, 9.55, 1.29, 2.07, 10.47]),
    ("yard.tscn", "Stars", 154, [-0.53, -0.57, 8.31, 2.66, 2.67, 11.61]),
    ("yard.tscn", "Helix", 24, [11.42, -0.17, -6.32, 12.26, 0.82, -4.85]),
    ("yard.tscn", "Helix", 102, [9.9, -0.17, -7.25, 12.26, 1.69, -4.86]),
    ("yard.tscn", "Hoops", 24, [3.52, 4.31, -1.27, 5.77, 7.5, 1.14]),
    ("yard.tscn", "Hoops", 102, [1.69, 2.0, -2.93, 5.76, 8.65, 2.93]),
    ("yard.tscn", "Spiral", 24, [0.02, -5.23, -10.46, 0.79, -5.0, -9.95]),
    ("yard.tscn", "Spiral", 102, [0.0, -6.48, -12.05, 1.79, -5.0, -9.95]),
];

#[test]
fn each_emitter_of_a_scene_is_where_godot_has_it() {
    for boxes in BOXES.chunk_by(|a, b| a.0 == b.0) {
        let imported = load(&fixture(boxes[0].0), None).unwrap();
        for &(scene, name, frame, godot) in boxes {
            let found = ours(&imported, Some(name), frame);
            let error = error(Some(godot), found, least_length(scene != "yard.tscn"));
            assert!(agrees(error), "{name} on frame {frame}: {found:.2?}, not {godot:?}");
        }
    }
}
