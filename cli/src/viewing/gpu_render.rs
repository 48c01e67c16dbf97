//! What `render` does on the GPU: its checksum, and a picture or an animation.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use indicatif::ProgressBar;
use sparkcast_protocol::{Stage, TICKS_PER_SECOND, Tick, Timeline};
use sparkcast_sim::Bounds;
use sparkcast_sim::Tally;
use sparkcast_viewer::{Canvas, Gpu, Moment, Viewer};

use super::PictureFlags;
use super::animation::{self, Clip};
use super::stage_flags::StageFlags;
use crate::output::make_folder_for;
use crate::playable::{Playable, Seeker};

const MAX_DURATION: f64 = 3600.0;
/// An animation's one camera holds what is there at this many moments.
const BOUNDS_SAMPLES: u32 = 12;

#[derive(clap::Args)]
pub struct GpuRender {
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
    picture_flags: PictureFlags,
    #[command(flatten)]
    stage_flags: StageFlags,
}

fn duration(text: &str) -> Result<f64, String> {
    let seconds =
        text.parse().ok().filter(|&seconds: &f64| 0.0 < seconds && seconds <= MAX_DURATION);
    seconds.ok_or_else(|| format!("expected seconds above 0, up to {MAX_DURATION}"))
}

impl GpuRender {
    pub fn has_work(&self) -> bool {
        self.out.is_some()
    }

    /// Saves what was asked for. Gives the tally at `tick`, and the adapter's name.
    pub fn run(&self, playable: &Playable, tick: Tick) -> Result<(Tally, String)> {
        if let Playable::Recording(_) = playable {
            self.stage_flags.take_only_background("a recording")?;
        }
        let (clip, gpu) = (self.clip(playable, tick)?, Gpu::headless()?);
        let (mut viewer, mut seeker) = (
            playable.viewer(&gpu)?,
            playable.seeker(self.stage_flags.stage(), self.stage_flags.background)?,
        );
        seeker.seek(&mut viewer, tick);
        viewer.advance(tick)?;
        let tally = viewer.tally()?;
        match (&self.out, clip) {
            (None, _) => {}
            (Some(path), None) => self.picture_flags.save_picture(&gpu, &mut viewer, tick, path)?,
            (Some(path), Some(clip)) => {
                let bounds = steady_bounds(playable, tick, clip)?;
                make_folder_for(path)?;
                let saved = self.save_animation(&gpu, (viewer, seeker), (tick, bounds), clip, path);
                saved.with_context(|| format!("cannot write {}", path.display()))?;
            }
        }
        Ok((tally, gpu.name()))
    }

    /// The animation that was asked for, if one was.
    fn clip(&self, playable: &Playable, first: Tick) -> Result<Option<Clip>> {
        let animated = self.out.as_deref().filter(|path| animation::is_named_by(path));
        let end = match playable {
            Playable::Recording(recording) => Some(recording.last_tick()),
            Playable::Show(show) if animated.is_some() && self.duration.is_none() => show.end()?,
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
        Ok(Some(Clip { size: self.picture_flags.size, fps: self.fps, frames }))
    }

    fn save_animation(
        &self,
        gpu: &Gpu,
        (mut viewer, mut seeker): (Viewer, Seeker),
        (first, bounds): (Tick, Option<Bounds>),
        clip: Clip,
        path: &Path,
    ) -> Result<()> {
        let (canvas, progress) =
            (Canvas::new(gpu, clip.size)?, ProgressBar::new(clip.frames.into()));
        viewer.set_tile(self.picture_flags.tile());
        let pictures = (0..clip.frames).map(|frame| {
            let moment = moment(first, frame, clip);
            seeker.seek(&mut viewer, moment.tick);
            viewer.advance(moment)?;
            viewer.draw(
                &self.picture_flags.camera_for(viewer.timeline().stage(), || bounds),
                &canvas,
            )?;
            Ok(canvas.read()?)
        });
        animation::save(path, clip, progress.wrap_iter(pictures))
    }
}

fn moment(first: Tick, frame: u32, clip: Clip) -> Moment {
    let offset = Moment::at_micros((f64::from(frame) * 1e6 / clip.fps) as i64);
    Moment { tick: first + offset.tick.0, ..offset }
}

fn steady_bounds(playable: &Playable, first: Tick, clip: Clip) -> Result<Option<Bounds>> {
    let (mut seeker, mut timeline) =
        (playable.seeker(Stage::default(), None)?, Timeline::default());
    let sample = |sample| {
        let tick = moment(first, (clip.frames - 1) * sample / BOUNDS_SAMPLES, clip).tick;
        seeker.seek(&mut timeline, tick);
        Bounds::of(&timeline, tick)
    };
    Ok((0..=BOUNDS_SAMPLES).filter_map(sample).reduce(Bounds::union))
}
