//! What `render` does on the GPU: its checksum, and a picture or an animation.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use indicatif::ProgressBar;
use sparkcast_protocol::{Stage, TICKS_PER_SECOND, Tick, Timeline};
use sparkcast_sim::Bounds;
use sparkcast_sim::Tally;
use sparkcast_viewer::{Canvas, Gpu, Moment, Viewer};

use super::Lens;
use super::animation::{self, Reel};
use super::staging::Staging;
use crate::footage::{Footage, Projector};
use crate::output::make_folder_for;

const MAX_DURATION: f64 = 3600.0;
/// An animation's one camera holds what is there at this many moments.
const SURVEYS: u32 = 12;

#[derive(clap::Args)]
pub struct Darkroom {
    /// Save the picture, which needs a GPU even with --cpu. With --duration it is a .gif, an
    /// animated .png, an .mp4, a .webm, a .mov with ProRes, or numbered frames such as frame-%04d.png
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    /// Save this many seconds, from --time on [default: the rest of a show or a recording]
    #[arg(long, requires = "out", value_name = "SECONDS", value_parser = duration)]
    duration: Option<f64>,
    /// Frames a second, such as 60 or 29.97
    #[arg(long, requires = "out", default_value_t = 30.0, value_parser = |text: &str| animation::frame_rate(text, 240.0))]
    fps: f64,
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
    pub fn develop(&self, footage: &Footage, tick: Tick) -> Result<(Tally, String)> {
        if let Footage::Recording(_) = footage {
            self.staging.take_only_background("a recording")?;
        }
        let (reel, gpu) = (self.reel(footage, tick)?, Gpu::headless()?);
        let (mut viewer, mut projector) = (
            footage.viewer(&gpu)?,
            footage.projector(self.staging.stage(), self.staging.background)?,
        );
        projector.seek(&mut viewer, tick);
        viewer.advance(tick)?;
        let tally = viewer.tally()?;
        match (&self.out, reel) {
            (None, _) => {}
            (Some(path), None) => self.lens.photograph(&gpu, &mut viewer, tick, path)?,
            (Some(path), Some(reel)) => {
                let bounds = steady_bounds(footage, tick, reel)?;
                make_folder_for(path)?;
                let filmed = self.film(&gpu, (viewer, projector), (tick, bounds), reel, path);
                filmed.with_context(|| format!("cannot write {}", path.display()))?;
            }
        }
        Ok((tally, gpu.name()))
    }

    /// The animation that was asked for, if one was.
    fn reel(&self, footage: &Footage, first: Tick) -> Result<Option<Reel>> {
        let animated = self.out.as_deref().filter(|path| animation::is_named_by(path));
        let end = match footage {
            Footage::Recording(recording) => Some(recording.last_tick()),
            Footage::Show(show) if animated.is_some() && self.duration.is_none() => show.end()?,
            _ => None,
        };
        let left = end.map(|end| (end - first) as f64 / TICKS_PER_SECOND as f64);
        let seconds = match (self.duration, animated, left) {
            (Some(seconds), _, left) => {
                let left = left.unwrap_or(seconds);
                ensure!(seconds <= left + 1e-9, "the recording ends {left:.2} s after --time");
                seconds
            }
            (None, None, _) => return Ok(None),
            (None, Some(_), Some(left)) if left <= MAX_DURATION => left,
            (None, Some(path), _) => bail!("{} needs a --duration", path.display()),
        };
        let frames = (seconds * self.fps).round().max(1.0) as u32;
        Ok(Some(Reel { size: self.lens.size, fps: self.fps, frames }))
    }

    fn film(
        &self,
        gpu: &Gpu,
        (mut viewer, mut projector): (Viewer, Projector),
        (first, bounds): (Tick, Option<Bounds>),
        reel: Reel,
        path: &Path,
    ) -> Result<()> {
        let (canvas, progress) =
            (Canvas::new(gpu, reel.size)?, ProgressBar::new(reel.frames.into()));
        viewer.set_tile(self.lens.tile());
        let pictures = (0..reel.frames).map(|frame| {
            let moment = moment(first, frame, reel);
            projector.seek(&mut viewer, moment.tick);
            viewer.advance(moment)?;
            viewer.draw(&self.lens.camera_for(viewer.timeline().stage(), || bounds), &canvas)?;
            Ok(canvas.read()?)
        });
        animation::save(path, reel, progress.wrap_iter(pictures))
    }
}

fn moment(first: Tick, frame: u32, reel: Reel) -> Moment {
    let offset = Moment::at_micros((f64::from(frame) * 1e6 / reel.fps) as i64);
    Moment { tick: first + offset.tick.0, ..offset }
}

fn steady_bounds(footage: &Footage, first: Tick, reel: Reel) -> Result<Option<Bounds>> {
    let (mut projector, mut timeline) =
        (footage.projector(Stage::default(), None)?, Timeline::default());
    let survey = |survey| {
        let tick = moment(first, (reel.frames - 1) * survey / SURVEYS, reel).tick;
        projector.seek(&mut timeline, tick);
        Bounds::of(&timeline, tick)
    };
    Ok((0..=SURVEYS).filter_map(survey).reduce(Bounds::union))
}
