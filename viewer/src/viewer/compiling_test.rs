//! As on a hardware GPU, where shaders are compiled on the side.

use sparkcast_effect::gallery;
use sparkcast_protocol::{Seed, Tick};
use sparkcast_scene::LocalScene;

use crate::{Camera, Canvas, Gpu, Size, Viewer};

#[test]
fn the_cpu_steps_a_large_emitter_from_its_first_tick_until_its_shaders_are_ready() {
    let mut gpu = Gpu::headless().unwrap();
    (gpu.is_software, gpu.compiles_aside) = (false, true);
    let (mut viewer, canvas) =
        (Viewer::new(&gpu), Canvas::new(&gpu, Size { width: 8, height: 8 }).unwrap());
    let mut scene = LocalScene::playing(gallery::get("snow").unwrap(), Seed(1)).unwrap();
    viewer.draw(&Camera::orthographic(10.0), &canvas).unwrap();
    viewer.load(scene.seek(Tick(0)).clone());
    let mut places = Vec::new();
    for tick in (5..).map(Tick) {
        viewer.advance(tick).unwrap();
        viewer.draw(&Camera::orthographic(10.0), &canvas).unwrap();
        assert_eq!(viewer.tally().unwrap(), sparkcast_sim::tally(viewer.timeline(), tick));
        if *places.push_mut(viewer.places()) == [0, 0, 1] {
            break;
        }
    }
    places.dedup();
    assert_eq!(places, [[0, 1, 0], [0, 0, 1]]);
}
