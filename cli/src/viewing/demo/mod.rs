//! `sparkcast demo`.

mod show;

use std::path::PathBuf;
use std::thread;
use std::time::Duration;

use anyhow::{Result, anyhow, ensure};
use sparkcast_protocol::{TICKS_PER_SECOND, Tick};
use sparkcast_server::{Options, Server};
use sparkcast_viewer::headless::{Following, follow};
use sparkcast_viewer::{Gpu, SceneUrl, Tile, Viewer};
use sparkcast_window::Desktop;

use self::show::Show;
use super::PictureFlags;
use crate::client::Client;
use crate::output::line;
use crate::serve::DEFAULT_ADDRESS;
use crate::signals::stop_signal;

/// When the viewers are compared, in seconds, and how much later the second one joins.
const COMPARED_AFTER: i64 = 5;
const LATENESS: Duration = Duration::from_secs(3);

#[derive(clap::Args)]
pub struct Demo {
    /// Keep the server running afterwards
    #[arg(long)]
    serve: bool,
    /// Compare two viewers instead of opening a window, as happens when there is no display
    #[arg(long)]
    headless: bool,
    /// The address to listen on [default: 127.0.0.1:7878, or a free port]
    #[arg(long, value_name = "HOST:PORT")]
    listen: Option<String>,
    /// Where the picture goes when there is no window
    #[arg(long, default_value = "sparkcast-demo.png", value_name = "F.png")]
    out: PathBuf,
    #[command(flatten)]
    picture_flags: PictureFlags,
}

impl Demo {
    pub fn run(self) -> Result<()> {
        let runtime = tokio::runtime::Runtime::new()?;
        let bind = |address: &str| {
            let mut options = Options::default();
            options.listen = address.to_owned();
            runtime.block_on(Server::bind(options))
        };
        let server = match &self.listen {
            Some(address) => bind(address)?,
            None => bind(DEFAULT_ADDRESS).or_else(|_| bind("127.0.0.1:0"))?,
        };
        let (page, token) = (
            format!("{}/view/{}", server.url(), Show::SCENE),
            server.new_admin_token().map(str::to_owned),
        );
        let url = page
            .parse::<SceneUrl>()
            .map_err(|cause| anyhow!("{page}: {cause}"))?
            .or_token(token.clone());
        let client = Client::new(server.url(), token.clone());
        runtime.spawn(server.run(std::future::pending()));
        let show = Show::start(client)?;
        let invite = || invite(&url, token.as_deref());

        let desktop = (!self.headless).then(Desktop::open).and_then(|desktop| {
            desktop
                .inspect_err(|_| tracing::info!("no display: comparing two viewers instead"))
                .ok()
        });
        match desktop {
            Some(desktop) => {
                invite()?;
                desktop.show(url.clone(), self.picture_flags.options())?;
            }
            None if self.serve => self.compare(&url, &show).and_then(|()| invite())?,
            None => self.compare(&url, &show)?,
        }
        if self.serve {
            let _context = runtime.enter();
            runtime.block_on(stop_signal()?);
        }
        Ok(())
    }

    fn compare(&self, url: &SceneUrl, show: &Show) -> Result<()> {
        let (gpu, tick) = (Gpu::headless()?, show.now()? + COMPARED_AFTER * TICKS_PER_SECOND);
        line(format_args!("Following {url} to tick {tick} with {}", gpu.name()))?;
        let (viewers, server) = thread::scope(|scope| {
            let early = scope.spawn(|| watch(&gpu, url, tick));
            thread::sleep(LATENESS);
            let late = scope.spawn(|| watch(&Gpu::headless()?, url, tick));
            // Now, since a slow adapter may compile for longer than the server keeps its history.
            let server = checksum(show, tick);
            let joined = [early, late].map(|viewer| viewer.join());
            (joined.map(|it| it.unwrap_or_else(|panic| std::panic::resume_unwind(panic))), server)
        });
        let [early, late] = viewers;
        let (mut early, mut late, server) = (early?, late?, server?);
        let expected = server["checksum"].as_str().unwrap_or_default();
        line(format_args!("  the server           {expected}  {} particles", server["particles"]))?;
        for (name, viewer) in [("a viewer", &mut early), ("one that joined late", &mut late)] {
            let tally = viewer.tally()?;
            line(format_args!("  {name:20} {}  {} particles", tally.checksum, tally.particles))?;
            ensure!(
                tally.checksum.to_string() == expected,
                "the checksums differ; run `sparkcast doctor`"
            );
        }
        self.picture_flags.save_picture(&gpu, &mut early, tick, &self.out)?;
        line(format_args!("The checksums agree. The picture is in {}", self.out.display()))
    }
}

/// The server's own, once that tick has passed.
fn checksum(show: &Show, tick: Tick) -> Result<serde_json::Value> {
    while show.now()? <= tick {
        thread::sleep(Duration::from_millis(250));
    }
    show.get(&format!("/checksum?tick={tick}"))
}

fn watch(gpu: &Gpu, url: &SceneUrl, tick: Tick) -> Result<Viewer> {
    let frame = Duration::from_secs(1) / TICKS_PER_SECOND as u32;
    Ok(follow(
        gpu,
        &Following { url, tick: Some(tick), frame, offset: 0.0, tile: Tile::WHOLE, drawing: None },
    )?
    .0)
}

fn invite(url: &SceneUrl, token: Option<&str>) -> Result<()> {
    let query = token.map(|token| format!("?token={token}")).unwrap_or_default();
    let program = std::env::args_os().next().unwrap_or_default();
    let program = program.display();
    let body = r#"{"effect": "beacon", "position": [0, 14]}"#;
    line(format_args!(
        "The show is running; Ctrl-C ends it.\n  \
         In a browser:    {url}{query}\n  \
         The studio:      {}/{query}\n  \
         Another window:  {program} view {url}{query}\n  \
         Add an effect:   curl {}{query} -d '{body}'",
        url.server(),
        url.api("/emitters")
    ))
}
