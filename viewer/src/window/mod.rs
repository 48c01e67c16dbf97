//! The viewer's window.

mod controls;
mod feed;
mod framer;
mod gauges;
mod governor;
mod hud;
mod preview;
mod remote;
mod screen;

use std::time::{Duration, Instant};

use sparkcast_protocol::Tick;
use winit::application::ApplicationHandler;
use winit::event::WindowEvent;
use winit::event_loop::{ActiveEventLoop, EventLoop};
use winit::keyboard::{Key, NamedKey};
use winit::window::WindowId;

use self::controls::Controls;
use self::feed::Feed;
use self::framer::Framer;
use self::gauges::Gauges;
use self::governor::{Frame, Governor};
use self::hud::{Hud, Status};
pub use self::preview::{Draft, Preview};
use self::remote::Remote;
use self::screen::Screen;
use crate::{Camera, Error, SceneUrl, Size, Viewer};

/// A hidden window gets no vertical sync to pace it.
const HIDDEN_FRAME: Duration = Duration::from_millis(50);

/// The steps that a frame may spend on catching up, with a software adapter and with a GPU.
const SOFTWARE_CATCH_UP: u64 = 1 << 22;
const HARDWARE_CATCH_UP: u64 = 1 << 27;

/// A connection to the desktop. A process can have one.
pub struct Desktop {
    events: EventLoop<()>,
    may_thin: bool,
}

impl Desktop {
    /// Connects, or says why there is no display.
    pub fn open() -> Result<Desktop, Error> {
        let events = EventLoop::new().map_err(|error| {
            // winit puts its own source file before the cause.
            Error::NoDisplay(error.to_string().rsplit(": ").next().unwrap_or_default().to_owned())
        });
        events.map(|events| Desktop { events, may_thin: true })
    }

    /// Whether a window that falls below 30 frames a second may show a subset of the particles, as it
    /// does by default.
    pub fn may_thin(self, may_thin: bool) -> Desktop {
        Desktop { may_thin, ..self }
    }

    /// Shows a scene until its window is closed. With no camera it takes the scene's, or frames what
    /// is there.
    pub fn show(self, url: SceneUrl, size: Size, camera: Option<Camera>) -> Result<(), Error> {
        self.run(Box::new(Remote::connect(url)), size, camera)
    }

    /// Likewise shows an effect with no server.
    pub fn preview(
        self,
        preview: Preview,
        size: Size,
        camera: Option<Camera>,
    ) -> Result<(), Error> {
        self.run(Box::new(preview), size, camera)
    }

    fn run(self, feed: Box<dyn Feed>, size: Size, camera: Option<Camera>) -> Result<(), Error> {
        let Desktop { events, may_thin } = self;
        let mut app =
            App { feed: Some(feed), size, camera, may_thin, running: None, outcome: Ok(()) };
        events.run_app(&mut app).map_err(|error| Error::NoDisplay(error.to_string()))?;
        app.outcome
    }
}

struct App {
    /// Until the window is open.
    feed: Option<Box<dyn Feed>>,
    size: Size,
    camera: Option<Camera>,
    may_thin: bool,
    running: Option<Running>,
    outcome: Result<(), Error>,
}

impl App {
    fn stop(&mut self, events: &ActiveEventLoop, outcome: Result<(), Error>) {
        (self.running, self.outcome) = (None, outcome);
        events.exit();
    }
}

impl ApplicationHandler for App {
    fn resumed(&mut self, events: &ActiveEventLoop) {
        if let Some(feed) = self.feed.take() {
            match Screen::open(events, self.size) {
                Ok(screen) => {
                    self.running = Some(Running::new(screen, feed, self.camera, self.may_thin))
                }
                Err(error) => self.stop(events, Err(error)),
            }
        }
    }

    fn window_event(&mut self, events: &ActiveEventLoop, _: WindowId, event: WindowEvent) {
        let Some(running) = &mut self.running else { return };
        match event {
            WindowEvent::CloseRequested | WindowEvent::Destroyed => self.stop(events, Ok(())),
            WindowEvent::KeyboardInput { event, is_synthetic: false, .. }
                if event.logical_key == Key::Named(NamedKey::Escape) =>
            {
                self.stop(events, Ok(()));
            }
            WindowEvent::RedrawRequested => {
                if let Err(error) = running.frame() {
                    self.stop(events, Err(error));
                }
            }
            event => running.handle(&event),
        }
    }
}

struct Running {
    viewer: Viewer,
    feed: Box<dyn Feed>,
    controls: Controls,
    framer: Framer,
    gauges: Gauges,
    governor: Option<Governor>,
    hud: Hud,
    now: Tick,
    last_frame: Instant,
    screen: Screen,
}

impl Running {
    fn new(screen: Screen, feed: Box<dyn Feed>, camera: Option<Camera>, may_thin: bool) -> Running {
        tracing::info!("drawing with {}", screen.gpu.name());
        screen.window.request_redraw();
        let first_camera = camera.unwrap_or_else(|| Camera::framing(None, screen.size()));
        let mut viewer = Viewer::new(&screen.gpu);
        viewer.limit_catch_up(Some(if screen.gpu.is_software {
            SOFTWARE_CATCH_UP
        } else {
            HARDWARE_CATCH_UP
        }));
        Running {
            viewer,
            governor: may_thin.then(Governor::default),
            feed,
            controls: Controls::new(first_camera, camera.is_none()),
            framer: Framer::default(),
            gauges: Gauges::new(),
            hud: Hud::new(&screen.gpu, &screen.window, screen.format()),
            now: Tick::DAWN,
            last_frame: Instant::now(),
            screen,
        }
    }

    fn handle(&mut self, event: &WindowEvent) {
        self.hud.handle(&self.screen.window, event);
        let (size, timeline) = (self.screen.size(), self.viewer.timeline());
        if let Some(wish) = self.controls.handle(event, size, timeline, self.now) {
            self.feed.grant(wish);
        }
    }

    fn frame(&mut self) -> Result<(), Error> {
        self.screen.window.request_redraw();
        // This waits for the display, so the clock is read after it.
        let frame = self.screen.acquire();
        let moment = self.feed.update(&mut self.viewer);
        let Some(frame) = frame else {
            std::thread::sleep(HIDDEN_FRAME);
            return self.screen.gpu.check();
        };
        let seconds =
            std::mem::replace(&mut self.last_frame, Instant::now()).elapsed().as_secs_f64();
        if let Some(moment) = moment {
            self.now = moment.tick;
            self.viewer.advance(moment)?;
            if self.controls.is_framing {
                let (camera, size) = (&mut self.controls.camera, self.screen.size());
                let (timeline, pixel_ratio) =
                    (self.viewer.timeline(), self.screen.window.scale_factor());
                match Camera::of_scene(timeline.stage(), size, pixel_ratio) {
                    Some(own) => *camera = own,
                    None => self.framer.steer(camera, size, seconds, timeline, self.now),
                }
            }
        }
        let view = frame.texture.create_view(&Default::default());
        self.viewer.draw_into(
            &self.controls.camera,
            &crate::Target {
                finish: crate::target::Finish::Premultiplied,
                ..crate::Target::new(&view)
            },
        )?;
        self.draw_status(&frame.texture)?;
        self.govern(seconds)?;
        self.screen.present(frame);
        Ok(())
    }

    /// Waiting for the GPU keeps the CPU from working ahead, so it is done only when frames are slow.
    fn govern(&mut self, interval: f64) -> Result<(), Error> {
        let Some(governor) = &mut self.governor else { return Ok(()) };
        if !governor.is_watching(interval) {
            governor.rest();
            return Ok(());
        }
        self.screen.gpu.finish()?;
        let (busy, slots) = (self.last_frame.elapsed().as_secs_f64(), self.viewer.slots());
        governor.observe(Frame { busy, slots, is_catching_up: self.viewer.is_catching_up() });
        self.viewer.thin(governor.halvings);
        Ok(())
    }

    fn draw_status(&mut self, target: &wgpu::Texture) -> Result<(), Error> {
        let is_new = self.gauges.count_frame(&mut self.viewer)?;
        let status = Status {
            standing: self.feed.standing(),
            particles: self.gauges.particles,
            halvings: self.governor.as_ref().map_or(0, |governor| governor.halvings),
            is_catching_up: self.viewer.is_catching_up(),
            frames_per_second: self.gauges.frames_per_second,
        };
        if is_new {
            self.screen.window.set_title(&format!("Sparkcast · {}", status.summary()));
        }
        self.hud.draw(&self.screen.gpu, &self.screen.window, target, &status);
        Ok(())
    }
}
