//! What a look does to each pixel. Each picture is drawn by both back ends.

use serde_json::{Value, json};
use sparkcast_protocol::Tick;
use sparkcast_scene::Update;
use sparkcast_viewer::Camera;

use crate::meshes::{grey, one, shot, staged};
use crate::pictures::{BLACK, assert_color, at};

const WHITE: [u8; 4] = [255; 4];

/// A row of the picture, 80 wide and 16 high.
fn strip(y: f64, mut look: Value) -> Value {
    (look["size"], look["height"]) = (json!(80), json!(16));
    one([0.0, y, 0.0], look)
}

#[test]
fn textures_tile_scroll_mask_take_a_ramp_and_fade_between_frames() {
    let picture = shot(json!([
        strip(40.0, json!({ "texture": "halves", "tiling": [2, 1] })),
        strip(20.0, json!({ "texture": "halves", "scroll": [0.25, 0] })),
        strip(0.0, json!({ "texture": "square", "color": "red", "mask": "halves" })),
        strip(-20.0, json!({ "texture": "halves", "ramp": ["blue", "red", "#00ff0080"] })),
        strip(
            -40.0,
            json!({ "texture": "halves", "flipbook": { "columns": 2, "fps": 0.25, "blend": true } })
        ),
    ]));
    let row = |y| [-30, -10, 10, 30].map(|x| at(&picture, x, y));
    assert_eq!(row(40), [BLACK, WHITE, BLACK, WHITE]);
    assert_eq!(row(20), [WHITE, BLACK, BLACK, WHITE]);
    // A texture that fills the card once does not wrap round.
    assert_eq!([-40, -10, 10, 39].map(|x| at(&picture, x, 0)[0]), [0, 0, 255, 255]);
    assert_color(row(-20)[0], [0, 0, 255, 255]);
    assert_color(row(-20)[3], [0, 188, 0, 255]);
    assert_color(row(-40)[1], grey(0.25));
}

#[test]
fn a_dissolve_takes_the_dark_parts_first_with_a_glowing_edge_and_leaves_nothing() {
    let shares = |amount: f64| {
        let dissolve =
            json!({ "amount": amount, "edge": 0.15, "edge_color": "red", "edge_brightness": 1 });
        let look =
            json!({ "size": 100, "texture": "square", "color": "blue", "dissolve": dissolve });
        let picture = shot(json!([
            strip(0.0, json!({ "texture": "square", "color": "lime" })),
            one([0.0; 3], look)
        ]));
        [0, 2].map(|channel| picture.pixels.iter().filter(|it| it[channel] > 128).count() / 100)
    };
    assert_eq!([shares(0.0), shares(1.0)], [[0, 100], [0, 0]]);
    let ([glow, left], [_, less]) = (shares(0.4), shares(0.7));
    assert!(
        (5..30).contains(&glow) && (50..85).contains(&left) && (10..left - 20).contains(&less),
        "{glow} {left} {less}"
    );
}

#[test]
fn a_dissolving_mesh_shows_its_inside_and_what_is_behind_it() {
    let look = json!({ "mesh": "cube", "size": 60, "dissolve": true, "color": "red" });
    let picture = shot(json!([
        one([0.0; 3], look),
        one([0.0, 0.0, -50.0], json!({ "size": 60, "texture": "square", "color": "lime" }))
    ]));
    let is_red = |x, y| at(&picture, x, y)[0] > 128;
    let places = Vec::from_iter((0..30).flat_map(|x| (-30..30).map(move |y| (x, y))));
    // Its back has the holes of its front, mirrored.
    assert!(places.iter().filter(|&&(x, y)| is_red(x, y) != is_red(-1 - x, y)).count() < 18);
    let green = places.iter().filter(|&&(x, y)| at(&picture, x, y) == [0, 255, 0, 255]).count();
    assert!((180..1620).contains(&green), "{green} of 1800");
}

#[test]
fn a_soft_card_fades_into_a_mesh_by_its_distance_and_near_the_camera() {
    let soft = json!({ "size": 10, "texture": "square", "soft": 20 });
    let layers = json!([
        one([0.0, 0.0, -5.0], json!({ "mesh": "cube", "size": [70, 70, 10], "color": "black" })),
        one([-20.0, 0.0, 5.0], soft.clone()),
        one([20.0, 0.0, 10.0], soft.clone()),
        one([0.0, 42.0, 1.0], soft),
        // The eye is 160 away, and sees from 3.2 on.
        one([0.0, 0.0, 151.8], json!({ "size": 0.5, "texture": "square", "soft": 20 })),
    ]);
    for (camera, near) in
        [(Camera::orthographic(100.0), None), (Camera::perspective([0.0; 3], 100.0), Some(0.25))]
    {
        let picture = staged(layers.clone(), Update::default(), Tick(1).into(), camera);
        for (x, y, light) in
            [(-20, 0, Some(0.25)), (21, 0, Some(0.5)), (0, 42, Some(1.0)), (0, 0, near)]
        {
            light.inspect(|&light| assert_color(at(&picture, x, y), grey(light)));
        }
    }
}

#[test]
fn a_dissolves_edge_and_a_ramp_follow_their_parameters() {
    let color = json!({ "param": "color" });
    let look = json!({ "ramp": [color, "white"], "dissolve": { "edge_color": color } });
    let effect = crate::effect(
        json!({ "params": { "color": { "default": "#ff8000" } }, "layers": [strip(0.0, look)] }),
    );
    let given = json!({ "params": { "color": "#0080ff" } });
    let own = effect
        .compile_with(&sparkcast_effect::Overrides::of(&given), &Default::default(), "")
        .unwrap();
    assert_eq!(own.hash, effect.compiled().hash);
    let look = own.program.layers[0].look.bound(|index| own.value(index));
    for color in [look.ramp[0].1, look.dissolve.as_ref().unwrap().edge_color] {
        assert_eq!(color.map(|it| (it * 255.0).round()), [0.0, 128.0, 255.0, 255.0]);
    }
}
