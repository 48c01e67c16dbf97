//! sRGB layers and linear ones in one frame, and what a transparent picture shows over black.

use serde_json::{Value, json};
use sparkcast_effect::gallery;
use sparkcast_protocol::{Event, Seed, Stage, Tick};
use sparkcast_scene::LocalScene;
use sparkcast_sim::Bounds;
use sparkcast_viewer::{Camera, Picture, Splats, Viewer};

use crate::pictures::{BLACK, SIZE, assert_color, at, flat, photograph, sprite, viewer_of};
use crate::{GPU, on_gpu};

const SPACES: [&str; 2] = ["linear", "srgb"];

pub fn square(size: u32, color: &str, space: &str) -> Value {
    let look = json!({ "size": size, "texture": "square", "color": color, "color_space": space });
    sprite([0.0; 2], look)
}

fn with(mut layer: Value, key: &str, value: impl Into<Value>) -> Value {
    layer["look"][key] = value.into();
    layer
}

/// Ever smaller squares in alternating spaces. Gives the number of the one that shows in each one's rim.
fn nested(count: usize, first_space: usize) -> Vec<u8> {
    let layer = |n: usize| {
        let color = format!("rgb({} 0 0)", 30 * (n + 1));
        square(90 - 10 * n as u32, &color, SPACES[(first_space + n) % 2])
    };
    let picture = flat(&mut viewer_of((0..count).map(layer).collect()), Tick(0));
    (0..count as i32).map(|n| (at(&picture, 42 - 5 * n, 0)[0] - 15) / 30).collect()
}

#[test]
fn layers_keep_their_order_for_four_changes_of_colour_space_and_are_then_grouped() {
    for first_space in [0, 1] {
        for count in 2..=5 {
            assert_eq!(nested(count, first_space), [0, 1, 2, 3, 4][..count]);
        }
        // The sixth and the eighth join the fourth, under the fifth and the seventh.
        assert_eq!(nested(8, first_space), [0, 1, 2, 3, 4, 4, 6, 6]);
    }
    let mut layers: Vec<_> = (0..5).map(|n| square(20, "red", SPACES[n % 2])).collect();
    layers.push(square(60, "lime", "srgb"));
    assert_eq!(at(&flat(&mut viewer_of(json!(layers)), Tick(0)), 20, 0), [0, 255, 0, 255]);
}

#[test]
fn an_srgb_layer_blends_with_the_values_of_the_linear_ones_under_it() {
    for (color, blend, expected) in
        [("#ffffff80", "alpha", 178), ("#323232", "add", 150), ("#808080", "multiply", 50)]
    {
        let top = with(square(20, color, "srgb"), "blend", blend);
        let picture = flat(&mut viewer_of(json!([square(60, "#646464", "linear"), top])), Tick(0));
        assert_color(at(&picture, 0, 0), [expected, expected, expected, 255]);
        assert_eq!([at(&picture, 20, 0), at(&picture, 40, 0)], [[100, 100, 100, 255], BLACK]);
    }
}

#[test]
fn light_beyond_white_outlasts_an_srgb_layer_where_that_does_not_cover_it() {
    let bright = with(square(60, "#ff4000", "linear"), "brightness", 6);
    let alone = flat(&mut viewer_of(json!([bright])), Tick(0));
    let under = flat(&mut viewer_of(json!([bright, square(20, "blue", "srgb")])), Tick(0));
    assert!(at(&alone, 20, 0)[2] > 100, "it fades toward white");
    assert_color(at(&under, 20, 0), at(&alone, 20, 0));
    assert_eq!(at(&under, 0, 0), [0, 0, 255, 255]);
}

#[test]
fn sorted_and_splatted_layers_are_drawn_on_both_sides_of_an_srgb_one() {
    let placed = |x: i32, look: Value| sprite([x.into(), 0.0], look);
    let sorted = |x, color| {
        placed(x, json!({ "size": 8, "texture": "square", "color": color, "sort": "depth" }))
    };
    let spark = |x, color| {
        placed(x, json!({ "size": 4, "texture": "square", "color": color, "blend": "add" }))
    };
    let mut viewer = viewer_of(json!([
        sorted(-40, "red"),
        spark(-20, "lime"),
        square(100, "#00000080", "srgb"),
        spark(20, "blue"),
        sorted(40, "yellow"),
    ]));
    for splats in [Splats::Never, Splats::Always] {
        viewer.set_splats(splats);
        let picture = flat(&mut viewer, Tick(0));
        assert_color(at(&picture, -40, 0), [127, 0, 0, 255]);
        assert_color(at(&picture, -20, 0), [0, 127, 0, 255]);
        assert_color(at(&picture, 20, 0), [0, 0, 255, 255]);
        assert_color(at(&picture, 40, 0), [255, 255, 0, 255]);
    }
}

/// The most that a transparent picture, laid over black as sRGB values, is off the one drawn on black.
fn error_over_black(
    viewer: &mut Viewer,
    stage: Stage,
    draw: impl Fn(&mut Viewer) -> Picture,
) -> u8 {
    let [clear, black] = [[0; 4], BLACK].map(|background| {
        viewer.apply(Event::Staged { stage: stage.with_background(background) });
        draw(viewer).pixels
    });
    assert!(clear[0][3] < 64 && black.iter().filter(|&&it| it != BLACK).count() > 200);
    let laid = |pixel: [u8; 4], channel| {
        (f64::from(pixel[channel]) * f64::from(pixel[3]) / 255.0).round() as u8
    };
    let errors = clear.into_iter().zip(black).flat_map(|(clear, black)| {
        [0, 1, 2].map(|channel: usize| laid(clear, channel).abs_diff(black[channel]))
    });
    errors.max().unwrap()
}

#[test]
fn a_transparent_picture_over_black_is_the_picture_on_black() {
    let (_, campfire) = gallery::all().into_iter().find(|it| it.0 == "campfire").unwrap();
    let timeline = LocalScene::playing(campfire, Seed(1)).unwrap().seek(Tick(200)).clone();
    let camera = Camera::framing(Bounds::of(&timeline, Tick(200)), SIZE);
    let mut fire = on_gpu(&GPU);
    fire.load(timeline);

    let dot = |(n, blend): (usize, &str)| {
        let look = json!({ "size": 60, "color": "#ff9040c0", "blend": blend, "color_space": SPACES[n / 3 % 2] });
        sprite([n as f64 * 4.0 - 20.0, 0.0], look)
    };
    let blends = ["alpha", "add", "multiply", "screen", "premultiplied"];
    let mut dots = viewer_of(blends.into_iter().cycle().take(12).enumerate().map(dot).collect());
    for stage in [Stage::default(), Stage::default().with_bloom(0.5)] {
        assert!(error_over_black(&mut fire, stage, |it| photograph(it, Tick(200), camera)) <= 1);
        assert!(error_over_black(&mut dots, stage, |it| flat(it, Tick(0))) <= 1);
    }
}

#[test]
fn a_translucent_background_is_saved_as_it_was_written() {
    for space in SPACES {
        let mut viewer = viewer_of(json!([square(10, "red", space)]));
        viewer.apply(Event::Staged { stage: Stage::default().with_background([255, 100, 0, 128]) });
        assert_color(at(&flat(&mut viewer, Tick(0)), 30, 0), [255, 100, 0, 128]);
    }
}
