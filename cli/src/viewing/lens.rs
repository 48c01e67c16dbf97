//! The options that say how a picture is taken.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use sparkcast_protocol::{Tick, Timeline};
use sparkcast_viewer::{Bounds, Camera, Canvas, Gpu, Size, Viewer};

#[derive(clap::Args)]
pub struct Lens {
    /// The picture's size in pixels
    #[arg(long, default_value = "1280x720", value_name = "WxH")]
    pub size: Size,
    /// A 2D view of the origin, this many units high [default: the scene's camera, or frame what
    /// is there]
    #[arg(long, value_name = "H", value_parser = orthographic, allow_negative_numbers = true)]
    pub ortho: Option<Camera>,
}

fn orthographic(text: &str) -> Result<Camera, &'static str> {
    let height = text.parse().ok().filter(|height| (1e-6..=1e9).contains(height));
    height.map(Camera::orthographic).ok_or("expected a height from 0.000001 to 1000000000")
}

impl Lens {
    pub fn camera(&self, timeline: &Timeline, tick: Tick) -> Camera {
        let chosen = self.ortho.or_else(|| Camera::of_scene(timeline.stage(), self.size, 1.0));
        chosen.unwrap_or_else(|| Camera::framing(Bounds::of(timeline, tick), self.size))
    }

    /// Saves a picture of a viewer that is at `tick`.
    pub fn photograph(
        &self,
        gpu: &Gpu,
        viewer: &mut Viewer,
        tick: Tick,
        path: &Path,
    ) -> Result<()> {
        let is_png = path.extension().is_none_or(|ending| ending.eq_ignore_ascii_case("png"));
        ensure!(is_png, "a picture is saved as PNG, so {} should end in .png", path.display());
        let canvas = Canvas::new(gpu, self.size)?;
        viewer.draw(&self.camera(viewer.timeline(), tick), &canvas)?;
        canvas.read()?.save(path).with_context(|| format!("cannot write {}", path.display()))
    }
}
