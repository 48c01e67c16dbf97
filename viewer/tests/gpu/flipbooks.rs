//! A flipbook's cell shows nothing of the cells around it.

use image::{ImageFormat, RgbaImage};
use serde_json::{Value, json};
use sparkcast_effect::{Effect, Image};
use sparkcast_protocol::{Seed, Tick};
use sparkcast_scene::LocalScene;
use sparkcast_viewer::{Bitmap, Camera, Picture, Viewer};

use crate::pictures::{BLACK, assert_color, at, flat, photograph, sprite, viewer_of};
use crate::{GPU, on_gpu};

/// No two cells that touch have the same one.
const COLORS: [[u8; 4]; 4] = [[255, 0, 0, 255], [0, 255, 0, 255], [0, 0, 255, 255], BLACK];

pub fn png(image: RgbaImage) -> Vec<u8> {
    let mut file = std::io::Cursor::new(Vec::new());
    image.write_to(&mut file, ImageFormat::Png).unwrap();
    file.into_inner()
}

fn color_of(column: u32, row: u32) -> [u8; 4] {
    COLORS[(column % 2 + row % 2 * 2) as usize]
}

/// A pixel that lies across the edge of a cell belongs to neither, and is white.
fn sheet([width, height]: [u32; 2], [columns, rows]: [u32; 2]) -> Vec<u8> {
    let cell = |at: u32, cells: u32, side: u32| {
        Some(at * cells / side).filter(|&first| first == ((at + 1) * cells - 1) / side)
    };
    png(RgbaImage::from_fn(width, height, |x, y| {
        let place = cell(x, columns, width).zip(cell(y, rows, height));
        place.map_or([255; 4], |(column, row)| color_of(column, row)).into()
    }))
}

fn load(viewer: &mut Viewer, layer: Value, file: &[u8]) {
    let definition = json!({ "layers": [layer] }).to_string();
    let effect =
        Effect::parse_with(definition.as_bytes(), |_| Image::read(file).map(Some)).unwrap();
    viewer.load(LocalScene::playing(&effect, Seed(1)).unwrap().seek(Tick(0)).clone());
    viewer.add_asset(Bitmap::decode(file).unwrap());
}

/// The most that each channel has anywhere.
fn peak(picture: &Picture) -> [u8; 4] {
    [0, 1, 2, 3].map(|channel| picture.pixels.iter().map(|it| it[channel]).max().unwrap())
}

#[test]
fn no_cell_of_any_grid_shows_its_neighbours_at_any_size() {
    let mut viewer = on_gpu(&GPU);
    for (size, grid @ [columns, rows]) in [
        ([64, 64], [2, 2]),
        ([300, 150], [3, 5]),
        ([253, 187], [7, 3]),
        ([5, 3], [5, 3]),
        // Halved twice to fit.
        ([4106, 20], [2, 1]),
    ] {
        let flipbook = json!({ "columns": columns, "rows": rows, "fps": 60 });
        let look = json!({ "size": 80, "rotation": 20, "texture": "t", "flipbook": flipbook });
        load(&mut viewer, sprite([0.3, 0.1], look), &sheet(size, grid));
        for frame in 0..columns * rows {
            for pixels in [80.0, 37.0, 11.0, 5.0, 2.5] {
                let camera = Camera::orthographic(100.0 * 80.0 / pixels);
                let picture = photograph(&mut viewer, Tick(frame.into()), camera);
                let expected = color_of(frame % columns, frame / columns);
                assert_eq!(peak(&picture), expected, "{size:?}, frame {frame}, {pixels} wide");
            }
        }
    }
}

#[test]
fn a_small_cell_still_averages_its_own_texels() {
    let checks = RgbaImage::from_fn(600, 200, |x, y| match x / 200 {
        1 => [COLORS[0], BLACK][(x + y) as usize % 2].into(),
        _ => COLORS[2].into(),
    });
    let look = json!({ "size": 7, "texture": "t", "flipbook": { "columns": 3 } });
    let mut viewer = on_gpu(&GPU);
    load(&mut viewer, sprite([0.2, 0.2], look), &png(checks));
    let picture = flat(&mut viewer, Tick(30));
    (-3..3).for_each(|x| assert_color(at(&picture, x, x), [188, 0, 0, 255]));
}

#[test]
fn each_piece_of_a_ribbon_shows_one_cell() {
    // Pieces are three frames apart, and only the cells between those are not red.
    let strip = RgbaImage::from_fn(99, 16, |x, _| COLORS[(x / 11 % 3) as usize].into());
    let flipbook = json!({ "columns": 9, "fps": 60 });
    let look = json!({ "size": 10, "facing": "ribbon", "texture": "t", "flipbook": flipbook });
    let init = json!([{ "type": "constant", "position": [-45, 0] }, { "type": "constant", "velocity": [120, 0] }]);
    let bursts: Vec<_> =
        (0..12).map(|n| json!({ "at": f64::from(n) / 20.0, "count": 1 })).collect();
    let layer = json!({ "emit": { "bursts": bursts }, "life": 1, "init": init, "look": look });
    let mut viewer = on_gpu(&GPU);
    load(&mut viewer, layer, &png(strip));
    let picture = flat(&mut viewer, Tick(36));
    assert_eq!(peak(&picture), COLORS[0]);
    assert!((-35..25).all(|x| at(&picture, x, 4) == COLORS[0]));
}

#[test]
fn a_cell_of_a_built_in_texture_is_that_part_of_it() {
    let shown = |look| flat(&mut viewer_of(json!([sprite([0.0; 2], look)])), Tick(30));
    // The ring passes through all cells but the middle one.
    for size in [90, 9, 3] {
        let flipbook = json!({ "columns": 3, "rows": 3 });
        let middle = shown(json!({ "size": size, "texture": "ring", "flipbook": flipbook }));
        assert_eq!(peak(&middle), BLACK);
    }
    let whole = shown(json!({ "size": 96, "texture": "star" }));
    let right =
        shown(json!({ "size": 48, "height": 96, "texture": "star", "flipbook": { "columns": 2 } }));
    assert!(at(&whole, 10, 0)[0] > 200);
    for (x, y) in [(10, 0), (4, 9), (15, -15), (30, 1)] {
        assert_color(at(&right, x - 24, y), at(&whole, x, y));
    }
}
