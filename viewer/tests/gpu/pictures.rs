//! What reaches the pixels. Most pictures are 100 × 100, with a pixel to a unit.

use serde_json::{Value, json};
use sparkcast_effect::gallery;
use sparkcast_protocol::{Event, Position, Seed, Stage, Tick, ToneMapping};
use sparkcast_scene::{Action, Command, LocalScene};
use sparkcast_sim::Bounds;
use sparkcast_viewer::{Camera, Canvas, Moment, Picture, Size, Splats, Viewer};

use crate::{GPU, effect, on_gpu};

pub const SIZE: Size = Size { width: 100, height: 100 };
pub const BLACK: [u8; 4] = [0, 0, 0, 255];

pub fn sprite(at: [f64; 2], look: Value) -> Value {
    json!({ "emit": { "burst": 1 }, "life": 1, "init": [{ "type": "constant", "position": at }], "look": look })
}

pub fn viewer_of(layers: Value) -> Viewer {
    let mut scene = LocalScene::playing(&effect(json!({ "layers": layers })), Seed(1)).unwrap();
    let mut viewer = on_gpu(&GPU);
    viewer.load(scene.seek(Tick(0)).clone());
    viewer
}

pub fn photograph(viewer: &mut Viewer, moment: impl Into<Moment>, camera: Camera) -> Picture {
    let canvas = Canvas::new(&GPU, SIZE).unwrap();
    viewer.advance(moment).unwrap();
    viewer.draw(&camera, &canvas).unwrap();
    canvas.read().unwrap()
}

pub fn flat(viewer: &mut Viewer, moment: impl Into<Moment>) -> Picture {
    photograph(viewer, moment, Camera::orthographic(100.0))
}

/// The pixel above and to the right of a point in the world.
pub fn at(picture: &Picture, x: i32, y: i32) -> [u8; 4] {
    picture.pixels[((49 - y) * 100 + 50 + x) as usize]
}

/// Where the red light is centred, in the world.
pub fn centroid(picture: &Picture) -> [f64; 2] {
    let weighted = |place: fn(usize) -> f64| {
        let reds = picture.pixels.iter().map(|pixel| f64::from(pixel[0]));
        reds.clone().enumerate().map(|(n, red)| red * place(n)).sum::<f64>() / reds.sum::<f64>()
    };
    [weighted(|n| (n % 100) as f64 - 49.5), weighted(|n| 49.5 - (n / 100) as f64)]
}

#[track_caller]
pub fn assert_color(pixel: [u8; 4], expected: [u8; 4]) {
    assert!(
        pixel.iter().zip(expected).all(|(a, b)| a.abs_diff(b) <= 3),
        "{pixel:?}, not {expected:?}"
    );
}

#[test]
fn a_dot_has_its_place_its_full_width_and_its_colour() {
    let look = json!({ "size": 40, "color": "#ff8040" });
    let picture = flat(&mut viewer_of(json!([sprite([20.0, 10.0], look)])), Tick(0));
    assert_color(at(&picture, 20, 10), [255, 128, 64, 255]);
    assert!(centroid(&picture).iter().zip([20.0, 10.0]).all(|(a, b)| (a - b).abs() < 0.05));
    assert!(at(&picture, 36, 10)[0] > 20);
    assert_eq!([at(&picture, 41, 10), at(&picture, 36, 26), at(&picture, 20, -11)], [BLACK; 3]);
}

#[test]
fn a_star_has_rays_that_turn_anticlockwise() {
    let mut viewer =
        viewer_of(json!([sprite([0.0; 2], json!({ "size": 96, "texture": "star", "spin": 60 }))]));
    // At 0°, 30° and -30° from +x.
    let rays =
        |picture: Picture| [(26, 0), (22, 13), (22, -13)].map(|(x, y)| at(&picture, x, y)[0] > 128);
    assert_eq!(rays(flat(&mut viewer, Tick(0))), [true, false, false]);
    assert_eq!(rays(flat(&mut viewer, Tick(30))), [false, true, false]);
}

#[test]
fn alpha_covers_in_layer_order_and_add_sums_light() {
    let blended = |first: &str, second: &str, blend: &str| {
        let layer = |color| sprite([0.0; 2], json!({ "size": 90, "color": color, "blend": blend }));
        at(&flat(&mut viewer_of(json!([layer(first), layer(second)])), Tick(0)), 0, 0)
    };
    let [red, green, blue, _] = blended("red", "lime", "alpha");
    assert!(red < 16 && green > 252 && blue == 0);
    // Half of the light is 188 in sRGB.
    assert_color(blended("red", "#00ff0080", "alpha"), [188, 188, 0, 255]);
    assert_color(blended("red", "lime", "add"), [255, 255, 0, 255]);
}

#[test]
fn size_and_colour_follow_the_life() {
    let color = json!({ "keys": [[0, "red"], [0.5, "lime"], [1, "blue"]] });
    let mut viewer = viewer_of(json!([sprite(
        [0.0; 2],
        json!({ "size": { "from": 90, "to": 10 }, "color": color })
    )]));
    let [young, old, dead] = [15, 45, 60].map(|tick| flat(&mut viewer, Tick(tick)));
    assert_color(at(&young, 0, 0), [128, 128, 0, 255]);
    assert_color(at(&old, 0, 0), [0, 128, 128, 255]);
    assert!(at(&young, 20, 0) != BLACK && at(&old, 20, 0) == BLACK);
    assert!(dead.pixels.iter().all(|&pixel| pixel == BLACK));
}

#[test]
fn motion_is_drawn_between_ticks() {
    let init = json!([{ "type": "constant", "velocity": [720, 0] }]);
    let mut viewer = viewer_of(
        json!([{ "emit": { "burst": 1 }, "life": 1, "init": init, "look": { "size": 12 } }]),
    );
    for frame in 0..8 {
        let [x, _] = centroid(&flat(&mut viewer, Moment::at_micros(frame * 1_000_000 / 144)));
        assert!((x - frame as f64 * 5.0).abs() < 0.1, "frame {frame} at {x}");
    }
}

#[test]
fn the_background_shows_through_and_may_be_transparent() {
    let mut viewer =
        viewer_of(json!([sprite([0.0; 2], json!({ "size": 60, "color": "#ff000080" }))]));
    let mut pixels = |background| {
        viewer.apply(Event::Staged { stage: Stage::default().with_background(background) });
        let picture = flat(&mut viewer, Tick(0));
        [at(&picture, 0, 0), at(&picture, 45, 45)]
    };
    let ([on_blue, blue], [on_nothing, nothing]) = (pixels([0, 0, 255, 255]), pixels([0; 4]));
    assert_color(on_blue, [188, 0, 188, 255]);
    assert_color(on_nothing, [255, 0, 0, 188]);
    assert_eq!([blue, nothing], [[0, 0, 255, 255], [0; 4]]);
}

#[test]
fn a_tiny_effect_a_million_units_away_looks_the_same() {
    let init = json!([{ "type": "sphere", "radius": 0.005 }]);
    let tiny = effect(
        json!({ "layers": [{ "emit": { "burst": 50 }, "life": 1, "init": init, "look": { "size": 0.001 } }] }),
    );
    let mut viewer = on_gpu(&GPU);
    let [near, far] = [[0.0; 3], [1e6, -1e6, 1e6]].map(|place| {
        let mut scene = LocalScene::playing(&tiny, Seed(1)).unwrap();
        let jump = Action::move_to(Position::from_units(place), 0);
        scene.submit(Command::Change(LocalScene::first_id(), jump)).unwrap();
        viewer.load(scene.seek(Tick(0)).clone());
        photograph(&mut viewer, Tick(0), Camera::perspective(place, 0.012))
    });
    assert!(near == far && near.pixels.iter().filter(|pixel| pixel[0] > 128).count() > 300);
}

#[test]
fn each_gallery_effect_is_framed_and_looks_the_same_to_a_late_viewer() {
    let (mut viewer, tick) = (on_gpu(&GPU), Tick(200));
    for (name, effect) in gallery::all() {
        let timeline = LocalScene::playing(effect, Seed(1)).unwrap().seek(tick).clone();
        let camera = Camera::framing(Bounds::of(&timeline, tick), SIZE);
        viewer.load(timeline.clone());
        let both_ways = |viewer: &mut Viewer| {
            [Splats::Never, Splats::Auto].map(|splats| {
                viewer.set_splats(splats);
                photograph(viewer, tick, camera)
            })
        };
        let [late, late_splatted] = both_ways(&mut viewer);
        (0..tick.0).step_by(3).for_each(|tick| viewer.advance(Tick(tick)).unwrap());
        let [early, early_splatted] = both_ways(&mut viewer);
        assert!(early == late, "{name}");
        // Splatting leaves large additive particles to be added in any order, which rounds differently.
        let mut pairs =
            early_splatted.pixels.iter().flatten().zip(late_splatted.pixels.iter().flatten());
        assert!(pairs.all(|(a, b)| a.abs_diff(*b) <= 1), "{name}");

        let lit: Vec<_> =
            (0..10_000).filter(|&n| late.pixels[n][..3].iter().any(|&it| it > 8)).collect();
        let spread = |place: fn(&usize) -> usize| {
            lit.iter().map(place).max().unwrap() - lit.iter().map(place).min().unwrap()
        };
        assert!(lit.len() > 200 && spread(|n| n % 100).max(spread(|n| n / 100)) > 55, "{name}");
        assert!([0, 99, 9900, 9999].iter().all(|&corner| late.pixels[corner] == BLACK), "{name}");
    }
}

#[test]
fn bloom_spreads_a_share_of_the_light_evenly_around_it() {
    let mut viewer =
        viewer_of(json!([sprite([0.0; 2], json!({ "size": 12, "color": "#a00000" }))]));
    let [plain, glowing] = [0.0, 1.0].map(|bloom| {
        viewer.apply(Event::Staged { stage: Stage::default().with_bloom(bloom) });
        flat(&mut viewer, Tick(0))
    });
    let linear = |red: u8| match f64::from(red) / 255.0 {
        dark @ ..0.040_45 => dark / 12.92,
        srgb => ((srgb + 0.055) / 1.055).powf(2.4),
    };
    let light =
        |picture: &Picture| picture.pixels.iter().map(|pixel| linear(pixel[0])).sum::<f64>();
    assert!((light(&glowing) / light(&plain) - 2.0).abs() < 0.15);
    assert!(centroid(&glowing).iter().all(|axis| axis.abs() < 0.5));
    assert!(at(&plain, 9, 0) == BLACK && at(&glowing, 9, 0)[0] > at(&glowing, 18, 0)[0]);
    assert!(at(&glowing, 18, 0)[0] > 0 && glowing.pixels.iter().all(|pixel| pixel[1] == 0));
}

#[test]
fn each_tone_mapping_treats_overexposed_light_in_its_own_way() {
    let mut pile = sprite([0.0; 2], json!({ "size": 90, "color": "#ff8000", "blend": "add" }));
    pile["emit"]["burst"] = json!(8);
    let mut viewer = viewer_of(json!([pile]));
    let [soft, clipped, filmic] = ToneMapping::ALL.map(|(_, tone_mapping)| {
        viewer.apply(Event::Staged { stage: Stage::default().with_tone_mapping(tone_mapping) });
        at(&flat(&mut viewer, Tick(0)), 0, 0)
    });
    assert!(soft[0] == 255 && soft[1] > soft[2] && soft[2] > 150, "{soft:?}");
    assert_color(clipped, [255, 255, 0, 255]);
    assert!((230..250).contains(&filmic[1]) && filmic[2] == 0, "{filmic:?}");
}

#[test]
fn a_stretched_particle_trails_along_its_path_and_not_past_its_birthplace() {
    let init = json!([{ "type": "constant", "velocity": [60, 60] }]);
    let mut viewer = viewer_of(
        json!([{ "emit": { "burst": 1 }, "life": 1, "init": init, "look": { "size": 8, "stretch": 0.5 } }]),
    );
    let (young, old) = (flat(&mut viewer, Tick(10)), flat(&mut viewer, Tick(40)));
    assert!(
        centroid(&young).iter().all(|axis| (axis - 5.0).abs() < 0.2) && at(&young, -5, -5) == BLACK
    );
    assert!(centroid(&old).iter().all(|axis| (axis - 25.0).abs() < 0.2));
    assert!(at(&old, 14, 14)[0] > 100 && at(&old, 36, 36)[0] > 100 && at(&old, 21, 29) == BLACK);
}
