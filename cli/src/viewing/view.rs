//! `sparkcast view`.

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Result, ensure};
use sparkcast_effect::gallery;
use sparkcast_protocol::{Stage, TICKS_PER_SECOND, Tick};
use sparkcast_viewer::headless::{Following, follow};
use sparkcast_viewer::{Canvas, Gpu, SceneUrl, Viewer};
use sparkcast_window::{Desktop, Mode, Options, Preview};

use super::PictureFlags;
use super::animation::frame_rate;
use super::reloader::Reloader;
use super::stage_flags::StageFlags;
use crate::client::Watcher;
use crate::emitter_flags::EmitterFlags;
use crate::import_flags::{self, ImportFlags};
use crate::output::Output;
use crate::playable::Playable;
use crate::recording_file;

#[derive(clap::Args)]
#[command(mut_arg("json", |json| json.requires("headless")))]
pub struct View {
    /// A scene's page, such as http://127.0.0.1:7878/view/NAME, a recording, or an effect to preview
    #[arg(value_parser = subject, value_name = "URL|FILE|EFFECT")]
    subject: Subject,
    #[command(flatten)]
    watcher: Watcher,
    /// Cover a monitor
    #[arg(long, conflicts_with_all = ["headless", "overlay"])]
    fullscreen: bool,
    /// Show only the particles, above all other windows, and let clicks through
    #[arg(long, conflicts_with = "headless")]
    overlay: bool,
    /// The monitor to open on: its number from 1, or a part of its name
    #[arg(long, conflicts_with = "headless", value_name = "N|NAME")]
    monitor: Option<String>,
    /// Show the scene this much earlier, for a screen that lags; later if negative
    #[arg(long, default_value_t = 0.0, value_name = "SECONDS", allow_negative_numbers = true, value_parser = offset)]
    offset: f64,
    /// The folder that the S key saves to [default: the current one]
    #[arg(long, conflicts_with = "headless", value_name = "DIR")]
    screenshots: Option<PathBuf>,
    /// Show every particle, even when the window falls below 30 frames a second
    #[arg(long)]
    all_particles: bool,
    /// Open no window: follow the scene to one tick and print its checksum
    #[arg(long)]
    headless: bool,
    /// The tick to stop at [default: the present, or a recording's last]
    #[arg(long, requires = "headless", value_name = "N", value_parser = clap::value_parser!(i64).range(0..1 << 50))]
    tick: Option<i64>,
    /// Draw this many frames a second on the way [default: simulate only]
    #[arg(long, requires = "headless", value_parser = |text: &str| frame_rate(text, 1000.0))]
    fps: Option<f64>,
    /// Save the last picture
    #[arg(long, requires = "headless", value_name = "F.png")]
    out: Option<PathBuf>,
    #[command(flatten)]
    picture_flags: PictureFlags,
    #[command(flatten)]
    stage_flags: StageFlags,
    #[command(flatten)]
    emitter: EmitterFlags,
    #[command(flatten)]
    import: ImportFlags,
    #[command(flatten)]
    output: Output,
}

#[derive(Clone)]
enum Subject {
    Scene(SceneUrl),
    File(PathBuf),
}

fn subject(text: &str) -> Result<Subject, String> {
    let is_file =
        Path::new(text).is_file() || text.ends_with(".json") || gallery::get(text).is_some();
    if is_file && !text.contains("://") {
        return Ok(Subject::File(text.into()));
    }
    text.parse()
        .map(Subject::Scene)
        .map_err(|expected| format!("{expected}, a recording or an effect"))
}

fn title(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

fn offset(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|it| (-1.0..=1.0).contains(it)).ok_or("expected seconds from -1 to 1")
}

impl View {
    pub fn run(self) -> Result<()> {
        match &self.subject {
            Subject::Scene(url) => self.follow(self.watcher.at(url)?),
            Subject::File(path) if recording_file::is_at(path) => self.replay(path),
            Subject::File(path) => self.preview(path),
        }
    }

    fn options(&self) -> Result<Options> {
        let mut options = self.picture_flags.options();
        options.mode = match (self.fullscreen, self.overlay) {
            (true, _) => Mode::Fullscreen,
            (_, true) => Mode::Overlay,
            _ => Mode::Windowed,
        };
        (options.monitor, options.offset) = (self.monitor.clone(), self.offset);
        options.may_thin = !self.all_particles;
        if let Some(folder) = &self.screenshots {
            ensure!(folder.is_dir(), "there is no folder {} for screenshots", folder.display());
            options.screenshots = folder.clone();
        }
        Ok(options)
    }

    fn refuse_effect_flags(&self, what: &str) -> Result<()> {
        self.stage_flags.refuse_for(what)?;
        self.emitter.refuse_for(what)?;
        import_flags::refuse(&self.import.options(), what)
    }

    fn follow(&self, url: SceneUrl) -> Result<()> {
        self.refuse_effect_flags("a scene")?;
        if !self.headless {
            let options = self.options()?;
            return Ok(Desktop::open()?.show(url, options)?);
        }
        let gpu = Gpu::headless()?;
        let canvas = self.fps.map(|_| Canvas::new(&gpu, self.picture_flags.size)).transpose()?;
        let camera = self.picture_flags.camera_for(Stage::default(), || None);
        let following = Following {
            url: &url,
            tick: self.tick.map(Tick),
            frame: Duration::from_secs(1).div_f64(self.fps.unwrap_or(TICKS_PER_SECOND as f64)),
            offset: self.offset,
            tile: self.picture_flags.tile(),
            drawing: canvas.as_ref().map(|canvas| (&camera, canvas)),
        };
        let (viewer, tick) = follow(&gpu, &following)?;
        self.conclude(&gpu, viewer, tick)
    }

    fn replay(&self, path: &Path) -> Result<()> {
        self.refuse_effect_flags("a recording")?;
        let recording = recording_file::load(path)?;
        if !self.headless {
            let options = self.options()?;
            return Ok(Desktop::open()?.replay(title(path), recording, options)?);
        }
        let (first, last) = (recording.first_tick(), recording.last_tick());
        let tick = self.tick.map_or(last, Tick);
        ensure!(
            (recording.earliest_tick()..=last).contains(&tick),
            "tick {tick} is not in the recording, which has ticks {first} to {last}"
        );
        let (playable, gpu) = (Playable::Recording(recording), Gpu::headless()?);
        let mut viewer = playable.viewer(&gpu)?;
        playable.seeker(Stage::default(), None)?.seek(&mut viewer, tick);
        viewer.advance(tick)?;
        self.conclude(&gpu, viewer, tick)
    }

    fn preview(&self, path: &Path) -> Result<()> {
        let mut reloader = Reloader::new(path, self.import.options(), self.emitter.params());
        let (draft, options) = (reloader.load()?, self.options()?);
        ensure!(
            !self.headless,
            "--headless follows a scene; for an effect, use `sparkcast render`"
        );
        self.emitter.spec(&draft.effect, &draft.assets, 0)?;
        let preview = Preview::new(
            title(path),
            draft,
            (self.stage_flags.stage(), self.emitter.fields()),
            move || reloader.poll(),
        );
        Ok(Desktop::open()?.preview(preview, options)?)
    }

    fn conclude(&self, gpu: &Gpu, mut viewer: Viewer, tick: Tick) -> Result<()> {
        if let Some(path) = &self.out {
            self.picture_flags.save_picture(gpu, &mut viewer, tick, path)?;
        }
        self.output.print_tally(tick, viewer.tally()?, &gpu.name())
    }
}
