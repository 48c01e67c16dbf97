//! Textures, facings, blend modes, ribbons, sorting and cameras, in the pixels.

use image::{ImageFormat, RgbaImage};
use serde_json::{Value, json};
use sparkcast_effect::{Effect, Image};
use sparkcast_protocol::{Event, Fit, Position, Rotation, SceneCamera, Seed, Stage, Tick, Tint};
use sparkcast_scene::{Action, Command, LocalScene, Update};
use sparkcast_viewer::{Bitmap, Camera, Canvas, Picture, Size, Viewer};

use crate::pictures::{
    BLACK, SIZE, assert_color, at, centroid, flat, photograph, sprite, viewer_of,
};
use crate::targets::Game;
use crate::{GPU, effect, on_gpu};

const RED: [u8; 4] = [255, 0, 0, 255];
const GREEN: [u8; 4] = [0, 255, 0, 255];
const BLUE: [u8; 4] = [0, 0, 255, 255];
const WHITE: [u8; 4] = [255; 4];

fn file(side: u32, format: ImageFormat, pixel: impl Fn(u32, u32) -> [u8; 4]) -> Vec<u8> {
    let mut file = std::io::Cursor::new(Vec::new());
    let image =
        image::DynamicImage::from(RgbaImage::from_fn(side, side, |x, y| pixel(x, y).into()));
    image.write_to(&mut file, format).unwrap();
    file.into_inner()
}

/// Red and green above blue and white.
fn quarters(format: ImageFormat) -> Vec<u8> {
    file(64, format, |x, y| [RED, GREEN, BLUE, WHITE][(x / 32 + y / 32 * 2) as usize])
}

fn load_textured(viewer: &mut Viewer, mut look: Value, file: &[u8]) {
    look["texture"] = json!("t");
    let definition = json!({ "layers": [sprite([0.0; 2], look)] }).to_string();
    let effect =
        Effect::parse_with(definition.as_bytes(), |_| Image::read(file).map(Some)).unwrap();
    viewer.load(LocalScene::playing(&effect, Seed(1)).unwrap().seek(Tick(0)).clone());
}

fn textured(look: Value, file: &[u8], has_arrived: bool) -> Viewer {
    let mut viewer = on_gpu(&GPU);
    load_textured(&mut viewer, look, file);
    if has_arrived {
        viewer.add_asset(Bitmap::decode(file).unwrap());
    }
    viewer
}

fn on(background: [u8; 4], mut viewer: Viewer) -> Viewer {
    viewer.apply(Event::Staged { stage: Stage::default().with_background(background) });
    viewer
}

fn square(size: f64, color: &str) -> Value {
    json!({ "size": size, "color": color, "texture": "square" })
}

fn with(mut look: Value, key: &str, value: Value) -> Value {
    look[key] = value;
    look
}

fn lit(picture: &Picture) -> usize {
    picture.pixels.iter().filter(|&&pixel| pixel != BLACK).count()
}

/// A picture at tick 50, after these changes at their ticks.
fn steered(layer: Value, actions: impl IntoIterator<Item = (i64, Action)>) -> Picture {
    let mut scene = LocalScene::playing(&effect(json!({ "layers": [layer] })), Seed(1)).unwrap();
    for (tick, action) in actions {
        scene.seek(Tick(tick));
        scene.submit(Command::Change(LocalScene::first_id(), action)).unwrap();
    }
    let mut viewer = on_gpu(&GPU);
    viewer.load(scene.seek(Tick(50)).clone());
    flat(&mut viewer, Tick(50))
}

#[test]
fn a_stored_texture_of_each_format_stands_upright_and_is_a_dot_until_it_arrives() {
    for format in [ImageFormat::Png, ImageFormat::Jpeg, ImageFormat::WebP] {
        let picture = flat(&mut textured(json!({ "size": 64 }), &quarters(format), true), Tick(0));
        for ((x, y), color) in
            [(-16, 16), (16, 16), (-16, -16), (16, -16)].into_iter().zip([RED, GREEN, BLUE, WHITE])
        {
            assert_color(at(&picture, x, y), color);
        }
    }
    let early =
        flat(&mut textured(json!({ "size": 64 }), &quarters(ImageFormat::Png), false), Tick(0));
    assert!(
        early == flat(&mut viewer_of(json!([sprite([0.0; 2], json!({ "size": 64 }))])), Tick(0))
    );
}

#[test]
fn a_texture_that_has_been_replaced_leaves_the_gpu() {
    let Game { gpu, device, .. } = Game::new();
    let (mut viewer, canvas) = (on_gpu(&gpu), Canvas::new(&gpu, SIZE).unwrap());
    for red in 0..4 {
        let file = file(8, ImageFormat::Png, |_, _| [red, 0, 0, 255]);
        load_textured(&mut viewer, json!({ "size": 64 }), &file);
        viewer.add_asset(Bitmap::decode(&file).unwrap());
        viewer.advance(Tick(0)).unwrap();
        viewer.draw(&Camera::orthographic(100.0), &canvas).unwrap();
        gpu.finish().unwrap();
    }
    let report = device.generate_allocator_report().expect("only Vulkan and DirectX 12 report");
    assert_eq!(report.allocations.iter().filter(|it| it.name == "stored texture").count(), 1);
}

#[test]
fn a_texture_is_premultiplied_once_and_its_mipmaps_average_light() {
    // The green of the clear pixels must not bleed in.
    let checks =
        file(512, ImageFormat::Png, |x, y| if (x + y) % 2 == 0 { RED } else { [0, 255, 0, 0] });
    let small = || textured(json!({ "size": 37 }), &checks, true);
    assert_color(at(&flat(&mut small(), Tick(0)), 3, 3), [188, 0, 0, 255]);
    assert_color(at(&flat(&mut on([0; 4], small()), Tick(0)), 3, 3), [255, 0, 0, 188]);

    let glow = file(4, ImageFormat::Png, |_, _| [255, 0, 0, 0]);
    let as_given = textured(json!({ "size": 40, "blend": "premultiplied" }), &glow, true);
    assert_color(at(&flat(&mut on(BLUE, as_given), Tick(0)), 0, 0), [255, 0, 255, 255]);
}

#[test]
fn a_flipbook_plays_once_over_the_life_or_loops_at_its_rate() {
    let frames = |fps: Value| {
        let look = json!({ "size": 30, "flipbook": { "columns": 2, "rows": 2, "fps": fps } });
        let mut viewer = textured(look, &quarters(ImageFormat::Png), true);
        [0, 15, 30, 59].map(|tick| at(&flat(&mut viewer, Tick(tick)), 0, 0))
    };
    assert_eq!(frames(Value::Null), [RED, GREEN, BLUE, WHITE]);
    assert_eq!(frames(json!(12)), [RED, WHITE, BLUE, WHITE]);
}

#[test]
fn each_blend_mode_meets_the_background_by_its_formula() {
    let seen = |blend: &str, color: &str, background| {
        let layers = json!([sprite([0.0; 2], with(square(50.0, color), "blend", json!(blend)))]);
        at(&flat(&mut on(background, viewer_of(layers)), Tick(0)), 0, 0)
    };
    // 188 is half of the light, 137 a quarter and 225 three quarters.
    let grey = [188, 188, 188, 255];
    assert_color(seen("multiply", "rgb(255 188 0)", grey), [188, 137, 0, 255]);
    assert_color(seen("multiply", "#00000080", grey), [137, 137, 137, 255]);
    assert_color(seen("screen", "rgb(255 188 0)", grey), [255, 225, 188, 255]);
    assert_color(seen("premultiplied", "rgb(188 0 0 / 50%)", grey), [225, 137, 137, 255]);
    assert_color(seen("add", "rgb(188 0 0)", [0; 4]), [255, 0, 0, 188]);
    assert_color(seen("multiply", "#00000080", [0; 4]), [0, 0, 0, 128]);
}

#[test]
fn height_alpha_brightness_and_facing_shape_a_quad() {
    let plank = || with(square(40.0, "rgb(137 0 0)"), "height", json!(10));
    let shown = |layer: Value| flat(&mut viewer_of(json!([layer])), Tick(0));
    let level =
        shown(sprite([0.0; 2], with(with(plank(), "alpha", json!(0.5)), "brightness", json!(4))));
    assert_color(at(&level, 19, 4), [188, 0, 0, 255]);
    assert_eq!(lit(&level), 400);

    let mut rising = sprite([0.0; 2], with(plank(), "facing", json!("velocity")));
    rising["init"] = json!([{ "type": "constant", "velocity": [0, 9] }]);
    let upright = shown(rising);
    assert!(at(&upright, 4, 19) != BLACK && lit(&upright) == 400);

    assert_eq!(lit(&shown(sprite([0.0; 2], with(plank(), "facing", json!([0.0, 0.8, 0.6]))))), 240);
}

#[test]
fn a_tumbling_quad_shows_more_and_less_of_itself() {
    let mut viewer = viewer_of(json!([sprite(
        [0.0; 2],
        with(square(40.0, "white"), "facing", json!("tumble"))
    )]));
    let mut areas: Vec<_> =
        (0..60).step_by(3).map(|tick| lit(&flat(&mut viewer, Tick(tick)))).collect();
    areas.sort_unstable();
    assert!(areas[0] + 300 < areas[19] && areas[19] <= 1640, "{areas:?}");
}

#[test]
fn a_depth_sort_puts_the_nearest_on_top_from_either_side() {
    let palette = ["red", "lime", "blue", "white", "yellow", "cyan", "magenta"];
    let look = json!({ "size": 40, "texture": "square", "sort": "depth", "palette": palette });
    let init = json!([{ "type": "box", "size": [0, 0, 20] }]);
    let mut viewer = on_gpu(&GPU);
    for (seed, count) in [3, 64, 65, 200, 1000, 5000].into_iter().enumerate() {
        let cloud = effect(
            json!({ "layers": [{ "emit": { "burst": count }, "life": 1, "init": init, "look": look }] }),
        );
        let timeline =
            LocalScene::playing(&cloud, Seed(seed as u32)).unwrap().seek(Tick(0)).clone();
        viewer.load(timeline.clone());
        for side in [1, -1] {
            let particles = sparkcast_sim::particles(&timeline, Tick(0));
            let nearest =
                particles.iter().max_by_key(|it| it.particle.position.0[2] * side).unwrap();
            let eye = SceneCamera::Perspective {
                position: [0.0, 0.0, 200.0 * side as f64],
                look_at: [0.0; 3],
                fov: 60.0,
            };
            let camera =
                Camera::of_scene(Stage::default().with_camera(Some(eye)), SIZE, 1.0).unwrap();
            let expected = nearest.appearance.color.map(|channel| (channel * 255.0) as u8);
            assert_color(at(&photograph(&mut viewer, Tick(0), camera), 0, 0), expected);
        }
    }
}

#[test]
fn a_ribbon_has_no_gap_along_a_glide_and_breaks_at_a_jump() {
    let layer = json!({ "emit": { "rate": 200 }, "life": 1, "look": with(square(6.0, "#ff000080"), "facing", json!("ribbon")) });
    let to = |x, y, glide| Action::move_to(Position::from_units([x, y, 0.0]), glide);
    let picture = steered(
        layer,
        [
            (0, to(-40.0, 20.0, 0)),
            (1, to(40.0, 20.0, 20)),
            (21, to(-40.0, -20.0, 0)),
            (22, to(40.0, -20.0, 20)),
        ],
    );
    for (x, y) in (-38..38).flat_map(|x| [17, 22, -23, -18].map(|y| (x, y))) {
        assert_color(at(&picture, x, y), [188, 0, 0, 255]);
    }
    assert!(lit(&picture) <= 2 * 82 * 6, "{}", lit(&picture));
}

#[test]
fn each_parent_trails_a_ribbon_of_its_own() {
    let init = json!([{ "type": "velocity_2d", "speed": 50, "evenly": true }]);
    let parents = json!({ "emit": { "burst": 4 }, "life": 1, "init": init, "on_path": [{ "layer": "1" }], "look": { "size": 0 } });
    let trail = json!({ "life": 0.5, "look": with(square(4.0, "red"), "facing", json!("ribbon")) });
    let picture = flat(&mut viewer_of(json!([parents, trail])), Tick(48));
    assert!((18..39).all(|n| {
        [(n, 0), (0, n), (-n, 0), (0, -n)].iter().all(|&(x, y)| at(&picture, x, y) == RED)
    }));
    assert!((4 * 4 * 23..=4 * 4 * 25).contains(&lit(&picture)), "{}", lit(&picture));
}

#[test]
fn a_local_quad_is_drawn_turned_scaled_and_tinted() {
    let mut layer = sprite([10.0, 0.0], with(square(10.0, "yellow"), "height", json!(2)));
    (layer["space"], layer["emit"]["duration"]) = (json!("local"), json!(1));
    let update = Update {
        rotation: Some(Rotation::from_degrees(90.0)),
        scale: Some(sparkcast_protocol::Factor::from_number(3.0)),
        tint: Some(Tint::from_channels([1.0, 0.0, 1.0, 1.0])),
        ..Update::default()
    };
    let picture = steered(layer, [(20, update.into())]);
    assert_eq!((at(&picture, 2, 44), at(&picture, -3, 15), lit(&picture)), (RED, RED, 180));
}

#[test]
fn a_scenes_camera_puts_a_point_where_its_numbers_say() {
    let seen = |camera, y_down, point, pixel_ratio| {
        let camera = Camera::of_scene(
            Stage::default().with_camera(Some(camera)).with_y_down(y_down),
            SIZE,
            pixel_ratio,
        );
        let picture = photograph(
            &mut viewer_of(json!([sprite(point, json!({ "size": 8 }))])),
            Tick(0),
            camera.unwrap(),
        );
        centroid(&picture).map(f64::round)
    };
    let frame = |fit| SceneCamera::Flat {
        center: [10.0, 10.0, 0.0],
        height: 50.0,
        width: Some(200.0),
        fit,
    };
    let fitted = Fit::ALL.map(|(_, fit)| seen(frame(fit), false, [22.0, 2.0], 1.0));
    assert_eq!(fitted, [[24.0, -16.0], [6.0, -4.0], [6.0, -4.0], [24.0, -16.0]]);
    // The API's (20, 10), on a screen with two pixels to a CSS pixel.
    assert_eq!(seen(SceneCamera::Pixels, true, [20.0, -10.0], 2.0), [-10.0, 30.0]);
    assert_eq!(seen(SceneCamera::Pixels, false, [20.0, 10.0], 1.0), [-30.0, -40.0]);
    let eye =
        SceneCamera::Perspective { position: [100.0, 0.0, 0.0], look_at: [0.0; 3], fov: 90.0 };
    assert_eq!(seen(eye, false, [50.0, 20.0], 1.0), [0.0, 20.0]);
    assert!(Camera::of_scene(Stage::default(), Size { width: 1, height: 1 }, 1.0).is_none());
}

#[test]
fn srgb_layers_add_as_bytes_and_stop_at_white() {
    let square = |at, color, blend, space| {
        sprite(
            at,
            json!({ "size": 20, "texture": "square", "color": color, "blend": blend, "color_space": space }),
        )
    };
    let mut layers = vec![
        square([30.0, 0.0], "blue", "alpha", "linear"),
        square([30.0, 0.0], "white", "alpha", "srgb"),
    ];
    layers.extend([[-30.0, 0.0]; 2].map(|at| square(at, "#603000", "add", "srgb")));
    layers.extend([[0.0, 0.0]; 9].map(|at| square(at, "#ff1000", "add", "srgb")));
    layers.push(square([0.0, 30.0], "#ffffff80", "alpha", "srgb"));
    let mut viewer = viewer_of(json!(layers));
    let picture = flat(&mut viewer, Tick(0));
    assert_eq!(
        [-30, 0, 30].map(|x| at(&picture, x, 0)),
        [[192, 96, 0, 255], [255, 144, 0, 255], WHITE]
    );
    assert_eq!(at(&picture, 0, 30), [128, 128, 128, 255]);
    let stage = sparkcast_protocol::Stage::default().with_background([0; 4]);
    viewer.apply(sparkcast_protocol::Event::Staged { stage });
    assert_color(at(&flat(&mut viewer, Tick(0)), 0, 30), [255, 255, 255, 128]);
}

#[test]
fn draws_that_are_apart_and_colour_variance_are_the_twins() {
    let size = json!({ "from": [10, 40], "by": [0, 30], "ease": [[0, 0], [0.5, 1], [1, 0]] });
    let variance = json!({ "from": [0.5, 0.5, 0.5, 0], "to": [0.2, 0.9, 0.4, 0] });
    let look = json!({ "size": size, "texture": "square", "color": { "from": "gray", "to": "teal" }, "color_variance": variance });
    let mut viewer = viewer_of(json!([sprite([0.0, 0.0], look)]));
    let picture = flat(&mut viewer, Tick(20));
    let expected = sparkcast_sim::particles(viewer.timeline(), Tick(20))[0].appearance;
    assert_color(at(&picture, 0, 0), expected.color.map(|it| (it * 255.0).round() as u8));
    let width = (-50..50).filter(|&x| at(&picture, x, 0) != [0, 0, 0, 255]).count();
    assert!((width as f32 - expected.size).abs() <= 1.0, "{width}, not {}", expected.size);
}
