//! `sparkcast view`.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;
use sparkcast_protocol::{TICKS_PER_SECOND, Tick};
use sparkcast_viewer::headless::{Following, follow};
use sparkcast_viewer::window::Desktop;
use sparkcast_viewer::{Camera, Canvas, Gpu, SceneUrl};

use super::Lens;
use crate::output::Output;

#[derive(clap::Args)]
pub struct View {
    /// The scene's page, such as http://127.0.0.1:7878/view/NAME
    url: SceneUrl,
    /// A token for the scene, unless the address ends in ?token=
    #[arg(long, env = "SPARKCAST_TOKEN", hide_env_values = true)]
    token: Option<String>,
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
    output: Output,
}

impl View {
    pub fn run(self) -> Result<()> {
        let url = self.url.or_token(self.token);
        if !self.headless {
            return Ok(Desktop::open()?.show(url, self.lens.size, self.lens.ortho)?);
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
