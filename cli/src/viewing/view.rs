//! `sparkcast view`.

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Result, ensure};
use sparkcast_effect::gallery;
use sparkcast_protocol::{TICKS_PER_SECOND, Tick};
use sparkcast_viewer::headless::{Following, follow};
use sparkcast_viewer::window::{Desktop, Preview};
use sparkcast_viewer::{Camera, Canvas, Gpu, SceneUrl};

use super::Lens;
use super::reloader::Reloader;
use super::staging::Staging;
use crate::output::Output;

#[derive(clap::Args)]
pub struct View {
    /// A scene's page, such as http://127.0.0.1:7878/view/NAME, or an effect to preview
    #[arg(value_parser = subject, value_name = "URL|EFFECT")]
    subject: Subject,
    /// A token for the scene, unless the address ends in ?token=
    #[arg(long, env = "SPARKCAST_TOKEN", hide_env_values = true)]
    token: Option<String>,
    /// Show every particle, even when the window falls below 30 frames a second
    #[arg(long)]
    all_particles: bool,
    /// Open no window: follow the scene to one tick and print its checksum
    #[arg(long)]
    headless: bool,
    /// The tick to stop at [default: the present]
    #[arg(long, requires = "headless", value_name = "N", value_parser = clap::value_parser!(i64).range(0..1 << 50))]
    tick: Option<i64>,
    /// Draw this many frames a second on the way [default: simulate only]
    #[arg(long, requires = "headless", value_parser = clap::value_parser!(u32).range(1..=1000))]
    fps: Option<u32>,
    /// Save the last picture
    #[arg(long, requires = "headless", value_name = "F.png")]
    out: Option<PathBuf>,
    #[command(flatten)]
    lens: Lens,
    #[command(flatten)]
    staging: Staging,
    #[command(flatten)]
    output: Output,
}

#[derive(Clone)]
enum Subject {
    Scene(SceneUrl),
    Effect(PathBuf),
}

fn subject(text: &str) -> Result<Subject, String> {
    let is_effect =
        Path::new(text).is_file() || text.ends_with(".json") || gallery::get(text).is_some();
    if is_effect && !text.contains("://") {
        return Ok(Subject::Effect(text.into()));
    }
    text.parse().map(Subject::Scene).map_err(|expected| format!("{expected}, or an effect"))
}

impl View {
    fn desktop(&self) -> Result<Desktop> {
        Ok(Desktop::open()?.may_thin(!self.all_particles))
    }
    fn preview(&self, path: &Path) -> Result<()> {
        ensure!(
            !self.headless,
            "--headless follows a scene; for an effect, use `sparkcast render`"
        );
        let mut reloader = Reloader::new(path);
        let name = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
        let preview =
            Preview::new(name, reloader.load()?, self.staging.stage(), move || reloader.poll());
        Ok(self.desktop()?.preview(preview, self.lens.size, self.lens.ortho)?)
    }

    pub fn run(self) -> Result<()> {
        let url = match &self.subject {
            Subject::Scene(url) => url.clone().or_token(self.token.clone()),
            Subject::Effect(path) => return self.preview(path),
        };
        ensure!(!self.staging.is_given(), "a scene has its own background, bloom and tone mapping");
        if !self.headless {
            return Ok(self.desktop()?.show(url, self.lens.size, self.lens.ortho)?);
        }
        let gpu = Gpu::headless()?;
        let canvas = self.fps.map(|_| Canvas::new(&gpu, self.lens.size)).transpose()?;
        let camera = self.lens.ortho.unwrap_or_else(|| Camera::framing(None, self.lens.size));
        let following = Following {
            url: &url,
            tick: self.tick.map(Tick),
            frame: Duration::from_secs(1) / self.fps.unwrap_or(TICKS_PER_SECOND as u32),
            drawing: canvas.as_ref().map(|canvas| (&camera, canvas)),
        };
        let (mut viewer, tick) = follow(&gpu, &following)?;
        if let Some(path) = &self.out {
            self.lens.photograph(&gpu, &mut viewer, tick, path)?;
        }
        self.output.print_tally(tick, viewer.tally()?, &gpu.name())
    }
}
