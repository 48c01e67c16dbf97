//! The options that say how a picture is taken.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use sparkcast_protocol::{Stage, Tick, Timeline};
use sparkcast_sim::Bounds;
use sparkcast_viewer::{Camera, Canvas, Gpu, Size, Tile, Viewer};
use sparkcast_window::Options;

use crate::output::make_folder_for;

#[derive(clap::Args)]
pub struct PictureFlags {
    /// The picture's size in pixels
    #[arg(long, default_value = "1280x720", value_name = "WxH")]
    pub size: Size,
    /// A 2D view of the origin, this many units high [default: the scene's camera, or frame what
    /// is there]
    #[arg(long, value_name = "H", value_parser = orthographic, allow_negative_numbers = true)]
    pub ortho: Option<Camera>,
    /// Show one screen of a wall, each of --size: 3x2:1,0 is the middle of the top row of 3 by 2
    #[arg(long, value_name = "COLUMNSxROWS:COLUMN,ROW")]
    tile: Option<Tile>,
    /// The pixels that the frames between two screens hide, across and down
    #[arg(long, requires = "tile", value_name = "PIXELS[xPIXELS]", value_parser = bezel)]
    bezel: Option<[u32; 2]>,
}

fn orthographic(text: &str) -> Result<Camera, &'static str> {
    let height = text.parse().ok().filter(|height| (1e-6..=1e9).contains(height));
    height.map(Camera::orthographic).ok_or("expected a height from 0.000001 to 1000000000")
}

fn bezel(text: &str) -> Result<[u32; 2], &'static str> {
    let (across, down) = text.split_once('x').unwrap_or((text, text));
    let [across, down] =
        [across, down].map(|side| side.parse().ok().filter(|&pixels| pixels <= 8192));
    across.zip(down).map(Into::into).ok_or("expected 0 to 8192 pixels, such as 40 or 40x30")
}

impl PictureFlags {
    pub fn tile(&self) -> Tile {
        self.tile.map_or(Tile::WHOLE, |tile| tile.with_bezel(self.bezel.unwrap_or_default()))
    }

    /// For an ordinary window.
    pub fn options(&self) -> Options {
        let mut options = Options::new(self.size);
        (options.camera, options.tile) = (self.ortho, self.tile());
        options
    }

    pub fn camera(&self, timeline: &Timeline, tick: Tick) -> Camera {
        self.camera_for(timeline.stage(), || Bounds::of(timeline, tick))
    }

    pub fn camera_for(&self, stage: Stage, bounds: impl FnOnce() -> Option<Bounds>) -> Camera {
        let wall = self.tile().wall(self.size);
        let chosen = self.ortho.or_else(|| Camera::of_scene(stage, wall, 1.0));
        chosen.unwrap_or_else(|| Camera::framing(bounds(), wall))
    }

    /// Saves a picture of a viewer that is at `tick`.
    pub fn save_picture(
        &self,
        gpu: &Gpu,
        viewer: &mut Viewer,
        tick: Tick,
        path: &Path,
    ) -> Result<()> {
        let is_png = path.extension().is_none_or(|ending| ending.eq_ignore_ascii_case("png"));
        ensure!(is_png, "a picture is saved as PNG, so {} should end in .png", path.display());
        let canvas = Canvas::new(gpu, self.size)?;
        viewer.set_tile(self.tile());
        viewer.draw(&self.camera(viewer.timeline(), tick), &canvas)?;
        make_folder_for(path)?;
        canvas.read()?.save(path).with_context(|| format!("cannot write {}", path.display()))
    }
}
