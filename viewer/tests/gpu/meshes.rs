//! Meshes, light, and how cards and ribbons stand. Each picture is drawn by both back ends.

use image::RgbaImage;
use serde_json::{Value, json};
use sparkcast_effect::{Effect, Image};
use sparkcast_protocol::{Position, Rotation, Seed, Tick, to_srgb};
use sparkcast_scene::{Action, Command, LocalScene, Update};
use sparkcast_viewer::{Bitmap, Camera, Light, Moment, Picture, Viewer};

use crate::division::assert_same;
use crate::flipbooks::png;
use crate::pictures::{BLACK, assert_color, at, centroid, photograph};
use crate::{GPU, on_gpu};

const RED: [u8; 4] = [255, 0, 0, 255];
const GREEN: [u8; 4] = [0, 255, 0, 255];
/// From the right, and 0.2 of white from all around.
const SUN: Light = Light { direction: Some([-1.0, 0.0, 0.0]), color: [0.5; 3], ambient: [0.2; 3] };

pub fn one(position: [f64; 3], look: Value) -> Value {
    json!({ "emit": { "burst": 1 }, "life": 2, "init": [{ "type": "point", "position": position }], "look": look })
}

pub fn grey(light: f64) -> [u8; 4] {
    let value = (to_srgb(light) * 255.0).round() as u8;
    [value, value, value, 255]
}

/// Any stored texture is 8 by 4 pixels, with a black left half and a white right one.
pub fn staged(layers: Value, update: Update, moment: Moment, camera: Camera) -> Picture {
    let file = png(RgbaImage::from_fn(8, 4, |x, _| if x < 4 { BLACK } else { [255; 4] }.into()));
    let (definition, find) = (json!({ "layers": layers }).to_string(), |name: &str| {
        (name == "halves").then(|| Image::read(&file)).transpose()
    });
    let mut scene =
        LocalScene::playing(&Effect::parse_with(definition.as_bytes(), find).unwrap(), Seed(1))
            .unwrap();
    scene.submit(Command::Change(LocalScene::first_id(), Action::from(update))).unwrap();
    let [expected, found] = [on_gpu(&GPU), Viewer::new(&GPU)].map(|mut viewer| {
        viewer.load(scene.seek(moment.tick).clone());
        viewer.keep_texture(Bitmap::decode(&file).unwrap());
        viewer.set_light(Some(SUN));
        photograph(&mut viewer, moment, camera)
    });
    assert_same(&found.pixels, &expected.pixels, &definition);
    found
}

/// Halfway through a life of 2 s, with a pixel to a unit.
pub fn shot(layers: Value) -> Picture {
    staged(layers, Update::default(), Tick(60).into(), Camera::orthographic(100.0))
}

#[test]
fn opaque_meshes_hide_each_other_and_cards_whatever_their_order() {
    let layers = json!([
        one([0.0, 20.0, 30.0], json!({ "size": 10, "texture": "square", "color": "blue" })),
        one([0.0, 0.0, 0.0], json!({ "mesh": "cube", "size": [60, 60, 2], "color": "red" })),
        one([0.0, 0.0, -8.0], json!({ "mesh": "sphere", "size": 30, "color": "lime" })),
        one([30.0, 0.0, -30.0], json!({ "size": 20, "texture": "square" })),
    ]);
    for camera in [Camera::orthographic(100.0), Camera::perspective([0.0; 3], 100.0)] {
        let picture = staged(layers.clone(), Update::default(), Tick(1).into(), camera);
        // The sphere comes through the slab in a circle of radius 12.
        let found =
            [(0, 0), (10, 0), (14, 0), (25, 0), (32, 0), (0, 22)].map(|(x, y)| at(&picture, x, y));
        assert_eq!(found, [GREEN, GREEN, RED, RED, [255; 4], [0, 0, 255, 255]]);
    }
}

#[test]
fn a_fading_mesh_blends_once_and_hides_nothing_and_a_rim_leaves_its_outline() {
    let picture = shot(json!([
        one(
            [-25.0, 0.0, 0.0],
            json!({ "mesh": "cube", "size": 30, "alpha": { "from": 1, "to": 0 } })
        ),
        one([-25.0, 10.0, -40.0], json!({ "size": 8, "texture": "square", "color": "red" })),
        one([25.0, 0.0, 0.0], json!({ "mesh": "sphere", "size": 40, "rim": 2, "blend": "add" })),
    ]));
    assert_color(at(&picture, -25, 0), grey(0.5));
    assert_eq!(at(&picture, -25, 10), RED);
    assert!(at(&picture, 25, 0)[0] < 8 && at(&picture, 43, 0)[0] > 190);
}

#[test]
fn light_falls_by_the_cosine_on_meshes_and_flat_cards_and_wraps_round_smoke() {
    let card = |facing| json!({ "size": 30, "texture": "square", "lit": true, "facing": facing });
    let picture = shot(json!([
        one([-25.0, 25.0, 0.0], json!({ "mesh": "sphere", "size": 40, "lit": true })),
        one(
            [25.0, 25.0, 0.0],
            json!({ "mesh": "cube", "size": 20, "lit": true, "rotation": [0, 30, 0] })
        ),
        one([-25.0, -25.0, 0.0], card(json!("camera"))),
        one([25.0, -25.0, 0.0], card(json!([-0.6, 0, -0.8]))),
    ]));
    for (x, y, cosine) in
        [(-16, 25, 9.5 / 20.0), (-35, 25, 0.0), (28, 25, 0.5), (13, 25, 0.0), (25, -25, 0.6)]
    {
        assert_color(at(&picture, x, y), grey(0.2 + 0.5 * cosine));
    }
    for x in [-14, 0, 13] {
        assert_color(
            at(&picture, x - 25, -25),
            grey(0.2 + 0.25 * (1.0 + 0.65 * (f64::from(x) + 0.5) / 15.0)),
        );
    }
}

#[test]
fn a_mesh_points_along_its_motion_spins_about_three_axes_and_hangs_from_its_pivot() {
    let mut dart = one(
        [-50.0, 30.0, 0.0],
        json!({ "mesh": "cone", "size": [12, 30, 12], "facing": "velocity" }),
    );
    dart["init"].as_array_mut().unwrap().push(json!({ "type": "constant", "velocity": [20, 0] }));
    let picture = shot(json!([
        dart,
        // A quarter turn about x stands its length along z, and one about y then lays that along x.
        one([20.0, 30.0, 0.0], json!({ "mesh": "cube", "size": [4, 40, 10], "spin": [90, 90, 0] })),
        one(
            [0.0, -20.0, 0.0],
            json!({ "mesh": "cube", "size": [4, 30, 4], "pivot": [0, -0.5], "rotation": 90 })
        ),
    ]));
    let is_lit = |(x, y)| at(&picture, x, y) != BLACK;
    assert_eq!([(-43, 34), (-20, 34), (-20, 30)].map(is_lit), [true, false, true]);
    assert_eq!([(38, 30), (38, 34), (20, 35), (20, 33)].map(is_lit), [true, true, false, true]);
    assert_eq!([(-28, -20), (2, -20)].map(is_lit), [true, false]);
}

#[test]
fn cards_lie_on_the_shape_that_bore_them() {
    let on = |shape: Value, x: f64| {
        let init = json!([shape, { "type": "point", "position": [x, 0] }]);
        let look = json!({ "size": 6, "texture": "square", "facing": "normal", "lit": true });
        json!({ "emit": { "burst": 1500 }, "life": 2, "init": init, "look": look })
    };
    for shape in [
        json!({ "type": "box", "size": [30, 30, 30], "surface": true }),
        json!({ "type": "mesh", "mesh": "cube", "size": 30 }),
    ] {
        let dome = on(json!({ "type": "hemisphere", "radius": 20, "surface": true }), -25.0);
        let picture = shot(json!([dome, on(shape, 25.0)]));
        // Cards across the rim are seen edge on, so the ball stays round and the box square.
        assert!(at(&picture, -25, 19) != BLACK && at(&picture, -25, 21) == BLACK);
        for (x, y) in [(25, 0), (38, 13)] {
            assert_color(at(&picture, x, y), grey(0.2));
        }
        assert_eq!([at(&picture, 25, 18), at(&picture, 43, 0)], [BLACK; 2]);
    }
}

#[test]
fn a_card_keeps_its_proportions_and_is_mirrored_with_its_emitter() {
    let look = json!({ "size": 40, "height": "auto", "texture": "halves", "pivot": [-0.5, -0.5], "mirror": true });
    let mut layer = one([0.0; 3], look);
    layer["space"] = json!("local");
    for (quaternion, x) in [([0.0, 0.0, 0.0, 1.0], 30.0), ([0.0, 1.0, 0.0, 0.0], -30.0)] {
        let turn =
            Update { rotation: Some(Rotation::from_quaternion(quaternion)), ..Update::default() };
        let middle =
            centroid(&staged(json!([layer]), turn, Tick(9).into(), Camera::orthographic(100.0)));
        assert!((middle[0] - x).abs() < 0.6 && (middle[1] - 10.0).abs() < 0.1, "{middle:?}");
    }
}

#[test]
fn a_ribbon_lies_in_its_plane_or_sweeps_its_span() {
    let ribbon = |mut look: Value| {
        (look["facing"], look["texture"]) = (json!("ribbon"), json!("square"));
        json!([{ "emit": { "rate": 120 }, "life": 2, "look": look }])
    };
    let (camera, glide) = (Camera::orthographic(100.0), 30);
    let slide = Update {
        position: Some(Position::from_units([40.0, 0.0, 0.0])),
        glide,
        ..Update::default()
    };
    // Tilted away by 60°, it looks half as wide.
    let picture = staged(
        ribbon(json!({ "size": 40, "plane": [0, 1.732, 1] })),
        slide,
        Tick(30).into(),
        camera,
    );
    assert_eq!([9, 10, -10, -11].map(|y| at(&picture, 20, y) != BLACK), [true, false, true, false]);

    let swing = Update { rotation: Some(Rotation::from_degrees(90.0)), glide, ..Update::default() };
    let picture =
        staged(ribbon(json!({ "span": [[15, 0], [45, 0]] })), swing, Tick(30).into(), camera);
    let found = [(8, 8), (12, 12), (30, 30), (33, 33), (30, -5), (-5, 30)]
        .map(|(x, y)| at(&picture, x, y) != BLACK);
    assert_eq!(found, [false, true, true, false, false, false]);
}

#[test]
fn a_jagged_beam_ends_on_its_moving_target_between_ticks_and_keeps_its_width() {
    let beam = |jitter: f64| {
        let init = json!([{ "type": "line", "from": [-30, 0], "to": "target" }, { "type": "box", "size": [jitter, jitter] }]);
        let look = json!({ "facing": "ribbon", "texture": "square", "size": 6 });
        let emit = json!({ "bursts": [{ "at": 0, "count": 9 }, { "at": 0.25, "count": 9 }] });
        let layers =
            json!([{ "emit": emit, "life": 0.25, "space": "local", "init": init, "look": look }]);
        let aim = Update {
            target: Some(Position::from_units([80.0, 0.0, 0.0])),
            glide: 20,
            ..Update::default()
        };
        staged(layers, aim, Moment { tick: Tick(15), behind: 0.75 }, Camera::orthographic(200.0))
    };
    let lit =
        |picture: &Picture, x| Vec::from_iter((-50..50).filter(|&y| at(picture, x, y) != BLACK));
    let (straight, jagged) = (beam(0.0), beam(16.0));
    let end = (0..50).take_while(|&x| !lit(&straight, x).is_empty()).last().unwrap();
    assert!((28..=30).contains(&end), "{end}");
    assert_eq!([-16, -15, 0, end].map(|x| lit(&straight, x).len()), [0, 3, 3, 3]);
    assert!(
        [-15, end].iter().all(|&x| lit(&jagged, x).contains(&0))
            && lit(&jagged, end + 2).is_empty()
    );
    assert!((-15..end).any(|x| !lit(&jagged, x).contains(&0)));
}
