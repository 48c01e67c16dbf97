//! The window of `sparkcast view`: a loop around `sparkcast-viewer`, with a panel and controls.
//!
//! This crate is internal, and may change in any release. Use `sparkcast-client` or `sparkcast-viewer`.

mod controls;
mod directory;
mod error;
mod feed;
mod framer;
mod gauges;
mod governor;
mod hud;
mod panel;
mod placement;
mod preview;
mod remote;
mod replay;
mod running;
mod screen;

use winit::application::ApplicationHandler;
use winit::event::WindowEvent;
use winit::event_loop::{ActiveEventLoop, EventLoop};
use winit::window::WindowId;

pub use crate::error::Error;
use crate::feed::Feed;
pub use crate::placement::{Mode, Options};
pub use crate::preview::{Draft, Preview};
use crate::remote::Remote;
use crate::replay::Replay;
use crate::running::Running;
use sparkcast_viewer::{Asset, Recording, SceneUrl};

/// A connection to the desktop. A process can have one.
pub struct Desktop(EventLoop<()>);

impl Desktop {
    /// Connects, or says why there is no display.
    pub fn open() -> Result<Desktop, Error> {
        EventLoop::new().map(Desktop).map_err(|error| {
            // winit puts its own source file before the cause.
            Error::NoDisplay(error.to_string().rsplit(": ").next().unwrap_or_default().to_owned())
        })
    }

    /// Shows a scene until its window is closed.
    pub fn show(self, url: SceneUrl, options: Options) -> Result<(), Error> {
        self.run(Box::new(Remote::connect(url, options.offset)), options)
    }

    /// Likewise shows an effect with no server.
    pub fn preview(self, preview: Preview, options: Options) -> Result<(), Error> {
        self.run(Box::new(preview), options)
    }

    /// Likewise plays a recording, under a name for its title.
    pub fn replay(self, name: String, recording: Recording, options: Options) -> Result<(), Error> {
        let assets = recording.assets().map(Asset::decode).collect::<Result<_, _>>()?;
        self.run(Box::new(Replay::new(name, recording, assets)), options)
    }

    fn run(self, feed: Box<dyn Feed>, options: Options) -> Result<(), Error> {
        let mut app = App { waiting: Some((feed, options)), running: None, outcome: Ok(()) };
        self.0.run_app(&mut app).map_err(|error| Error::NoDisplay(error.to_string()))?;
        app.outcome
    }
}

struct App {
    /// Until the window is open.
    waiting: Option<(Box<dyn Feed>, Options)>,
    running: Option<Running>,
    outcome: Result<(), Error>,
}

impl ApplicationHandler for App {
    fn resumed(&mut self, events: &ActiveEventLoop) {
        match self.waiting.take().map(|(feed, options)| Running::start(events, feed, options)) {
            Some(Ok(running)) => self.running = Some(running),
            Some(Err(error)) => {
                self.outcome = Err(error);
                events.exit();
            }
            None => {}
        }
    }

    fn window_event(&mut self, events: &ActiveEventLoop, _: WindowId, event: WindowEvent) {
        let Some(running) = &mut self.running else { return };
        match event {
            WindowEvent::CloseRequested | WindowEvent::Destroyed => events.exit(),
            WindowEvent::RedrawRequested => running.frame(events),
            event => running.handle(events, &event),
        }
    }

    fn exiting(&mut self, _: &ActiveEventLoop) {
        self.running = None;
    }
}
