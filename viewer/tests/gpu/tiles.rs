//! The screens of a wall, put together.

use sparkcast_effect::gallery;
use sparkcast_protocol::{Event, Seed, Stage, Tick};
use sparkcast_scene::LocalScene;
use sparkcast_sim::Bounds;
use sparkcast_viewer::{Camera, Canvas, Picture, Size, Splats, Tile, Viewer};

use crate::{GPU, on_gpu};

/// No power of two divides these, so the glow's levels do not line up with the screens.
const SCREEN: Size = Size { width: 91, height: 53 };

fn fountain(bloom: f32) -> Viewer {
    let mut scene = LocalScene::playing(gallery::get("fountain").unwrap(), Seed(1)).unwrap();
    let mut viewer = on_gpu(&GPU);
    viewer.load(scene.seek(Tick(150)).clone());
    viewer.apply(Event::Staged {
        stage: Stage::default().with_bloom(bloom).with_background([0, 10, 30, 255]),
    });
    viewer.set_splats(Splats::Never);
    viewer.advance(Tick(150)).unwrap();
    viewer
}

fn picture(viewer: &mut Viewer, tile: Tile, size: Size) -> Picture {
    let canvas = Canvas::new(&GPU, size).unwrap();
    viewer.set_tile(tile);
    viewer
        .draw(&Camera::framing(Bounds::of(viewer.timeline(), Tick(150)), tile.wall(size)), &canvas)
        .unwrap();
    canvas.read().unwrap()
}

/// The largest difference in any channel between four tiles and their places in the whole.
fn misfit(viewer: &mut Viewer, bezel: [u32; 2]) -> u8 {
    let misfit = |[column, row]: [u32; 2]| {
        let tile = format!("2x2:{column},{row}").parse::<Tile>().unwrap().with_bezel(bezel);
        let (whole, part) =
            (picture(viewer, Tile::WHOLE, tile.wall(SCREEN)), picture(viewer, tile, SCREEN));
        assert!(
            part.pixels.iter().filter(|it| it[2] > 60).count() > 10,
            "tile {column},{row} is dark"
        );
        let (left, top) = (column * (SCREEN.width + bezel[0]), row * (SCREEN.height + bezel[1]));
        let differences = (0..).zip(&part.pixels).flat_map(|(index, pixel)| {
            let (x, y) = (left + index % SCREEN.width, top + index / SCREEN.width);
            pixel
                .iter()
                .zip(whole.pixels[(y * whole.size.width + x) as usize])
                .map(|(a, b)| a.abs_diff(b))
        });
        differences.max().unwrap()
    };
    [[0, 0], [1, 0], [0, 1], [1, 1]].into_iter().map(misfit).max().unwrap()
}

#[test]
fn four_tiles_with_bloom_are_the_whole_picture() {
    let mut viewer = fountain(1.5);
    assert_ne!(
        picture(&mut viewer, Tile::WHOLE, SCREEN),
        picture(&mut fountain(0.0), Tile::WHOLE, SCREEN)
    );
    let misfits = [[0, 0], [3, 4]].map(|bezel| misfit(&mut viewer, bezel));
    assert!(misfits.iter().all(|&it| it <= 1), "{misfits:?}");
}

/// Each then draws only its own part, whose corners are rounded to other subpixels.
#[test]
fn without_bloom_they_differ_by_rounding() {
    let mut viewer = fountain(0.0);
    let misfits = [[0, 0], [3, 4]].map(|bezel| misfit(&mut viewer, bezel));
    assert!(misfits.iter().all(|&it| it <= 2), "{misfits:?}");
}

#[test]
fn a_wall_too_large_to_draw_whole_has_no_seam_in_its_glow() {
    let mut viewer = fountain(1.5);
    // Above the spray, where there is glow alone.
    let [left, right] = [35, 36].map(|column| {
        picture(
            &mut viewer,
            format!("64x64:{column},4").parse().unwrap(),
            Size { width: 80, height: 40 },
        )
    });
    let edges = left
        .pixels
        .chunks(80)
        .zip(right.pixels.chunks(80))
        .map(|(left, right)| (left[79][2], right[0][2]));
    let (darkest, step) =
        edges.fold((255, 0), |(darkest, step), (a, b)| (a.min(darkest), a.abs_diff(b).max(step)));
    assert!(darkest > 35 && step <= 1, "{darkest} {step}");
}
