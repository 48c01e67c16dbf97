//! What `render` does on the GPU: its checksum, and a picture or an animation.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use indicatif::ProgressBar;
use sparkcast_protocol::{Event, Tick};
use sparkcast_scene::LocalScene;
use sparkcast_sim::Tally;
use sparkcast_viewer::{Bitmap, Bounds, Camera, Canvas, Gpu, Moment, Viewer};

use super::Lens;
use super::animation::{self, Reel};
use super::staging::Staging;

const MAX_DURATION: f64 = 3600.0;
/// An animation's one camera holds what is there at this many moments.
const SURVEYS: u32 = 12;

#[derive(clap::Args)]
pub struct Darkroom {
    /// Save the picture, which needs a GPU even with --cpu. With --duration it is a .gif, an
    /// animated .png, or numbered frames such as frame-%04d.png
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    /// Save this many seconds, from --time on
    #[arg(long, requires = "out", value_name = "SECONDS", value_parser = duration)]
    duration: Option<f64>,
    /// Frames a second
    #[arg(long, requires = "duration", default_value_t = 30, value_parser = clap::value_parser!(u16).range(1..=240))]
    fps: u16,
    #[command(flatten)]
    lens: Lens,
    #[command(flatten)]
    staging: Staging,
}

fn duration(text: &str) -> Result<f64, String> {
    let seconds =
        text.parse().ok().filter(|&seconds: &f64| 0.0 < seconds && seconds <= MAX_DURATION);
    seconds.ok_or_else(|| format!("expected seconds above 0, up to {MAX_DURATION}"))
}

impl Darkroom {
    pub fn has_work(&self) -> bool {
        self.out.is_some()
    }

    /// Saves what was asked for. Gives the tally at `tick`, and the adapter's name.
    pub fn develop(
        &self,
        start: impl Fn() -> Result<LocalScene>,
        textures: Vec<Bitmap>,
        tick: Tick,
    ) -> Result<(Tally, String)> {
        let (gpu, mut scene) = (Gpu::headless()?, start()?);
        let mut viewer = Viewer::new(&gpu);
        viewer.load(scene.seek(tick).clone());
        textures.into_iter().for_each(|bitmap| viewer.add_texture(bitmap));
        viewer.apply(Event::Staged { stage: self.staging.stage() });
        viewer.advance(tick)?;
        let tally = viewer.tally()?;
        match (&self.out, self.duration) {
            (None, _) => {}
            (Some(path), None) => {
                anyhow::ensure!(
                    !animation::is_named_by(path),
                    "{} needs a --duration",
                    path.display()
                );
                self.lens.photograph(&gpu, &mut viewer, tick, path)?;
            }
            (Some(path), Some(seconds)) => {
                let reel = Reel {
                    size: self.lens.size,
                    fps: self.fps,
                    frames: (seconds * f64::from(self.fps)).round().max(1.0) as u32,
                };
                let camera = self
                    .lens
                    .ortho
                    .map_or_else(|| start().map(|it| steady_camera(it, tick, reel)), Ok)?;
                let filmed = film(&gpu, (&mut viewer, scene), tick, &camera, reel, path);
                filmed.with_context(|| format!("cannot write {}", path.display()))?;
            }
        }
        Ok((tally, gpu.name()))
    }
}

fn moment(first: Tick, frame: u32, reel: Reel) -> Moment {
    let offset = Moment::at_micros(i64::from(frame) * 1_000_000 / i64::from(reel.fps));
    Moment { tick: first + offset.tick.0, ..offset }
}

fn steady_camera(mut scene: LocalScene, first: Tick, reel: Reel) -> Camera {
    let ticks =
        (0..=SURVEYS).map(|survey| moment(first, (reel.frames - 1) * survey / SURVEYS, reel).tick);
    Camera::framing(
        ticks.filter_map(|tick| Bounds::of(scene.seek(tick), tick)).reduce(Bounds::union),
        reel.size,
    )
}

fn film(
    gpu: &Gpu,
    (viewer, mut scene): (&mut Viewer, LocalScene),
    first: Tick,
    camera: &Camera,
    reel: Reel,
    path: &Path,
) -> Result<()> {
    let (canvas, progress) = (Canvas::new(gpu, reel.size)?, ProgressBar::new(reel.frames.into()));
    // The viewer has these already.
    scene.take_events();
    let pictures = (0..reel.frames).map(|frame| {
        let moment = moment(first, frame, reel);
        scene.seek(moment.tick);
        scene.take_events().into_iter().for_each(|event| _ = viewer.apply(event));
        viewer.advance(moment)?;
        viewer.draw(camera, &canvas)?;
        Ok(canvas.read()?)
    });
    animation::save(path, reel, progress.wrap_iter(pictures))
}
