//! An open window: its frames, and what the user does to it. Nothing that goes wrong closes it.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::time::{Duration, Instant};

use winit::event::WindowEvent;
use winit::event_loop::ActiveEventLoop;
use winit::window::{Fullscreen, Window};

use crate::controls::{Act, Controls, Wall};
use crate::feed::{Feed, Wish};
use crate::framer::Framer;
use crate::gauges::Gauges;
use crate::governor::{Frame, Governor};
use crate::hud::Hud;
use crate::panel::{self, Status};
use crate::screen::Screen;
use crate::{Mode, Options};
use sparkcast_viewer::{Camera, Canvas, Error, Size, Target, Viewer};

/// A hidden window gets no vertical sync to pace it.
const HIDDEN_FRAME: Duration = Duration::from_millis(50);
/// A GPU that has failed is not opened again sooner after the last try.
const GPU_RETRY: Duration = Duration::from_secs(2);
const NOTE_SHOWN: Duration = Duration::from_secs(4);

/// The steps that a frame may spend on catching up, with a software adapter and with a GPU.
const SOFTWARE_CATCH_UP: u64 = 1 << 22;
const HARDWARE_CATCH_UP: u64 = 1 << 27;

/// All that goes with a lost device.
struct Graphics {
    gauges: Gauges,
    hud: Hud,
    adapter: String,
    screen: Screen,
}

pub(crate) struct Running {
    viewer: Viewer,
    feed: Box<dyn Feed>,
    options: Options,
    controls: Controls,
    /// What was asked for after a click that the panel has yet to see, and must not overtake it.
    after_click: Vec<Act>,
    framer: Framer,
    governor: Option<Governor>,
    is_panel_open: bool,
    note: Option<(String, Instant)>,
    last_frame: Instant,
    opened: Instant,
    graphics: Option<Graphics>,
    window: Arc<Window>,
}

impl Graphics {
    fn open(
        events: &ActiveEventLoop,
        window: &Arc<Window>,
        options: &Options,
    ) -> Result<Graphics, Error> {
        let screen = Screen::open(events, window, options.mode == Mode::Overlay)?;
        let hud = Hud::new(&screen.gpu, window, screen.format());
        Ok(Graphics { gauges: Gauges::new(), hud, adapter: screen.gpu.name(), screen })
    }
}

impl Running {
    pub fn start(
        events: &ActiveEventLoop,
        feed: Box<dyn Feed>,
        options: Options,
    ) -> Result<Running, crate::Error> {
        let window = Arc::new(options.open_window(events)?);
        let graphics = Graphics::open(events, &window, &options)?;
        let mut viewer = Viewer::new(&graphics.screen.gpu);
        viewer.set_tile(options.tile);
        let camera = options.camera.unwrap_or_else(|| Camera::framing(None, options.size));
        window.request_redraw();
        let problem = graphics.screen.gpu.problem().map(str::to_owned);
        let running = Running {
            viewer,
            feed,
            controls: Controls::new(camera, options.camera.is_none(), options.is_tile()),
            after_click: Vec::new(),
            framer: Framer::default(),
            // The screens of a wall would each choose another subset.
            governor: (options.may_thin && !options.is_tile()).then(Governor::default),
            options,
            is_panel_open: false,
            note: problem.map(|problem| (problem, Instant::now())),
            last_frame: Instant::now(),
            opened: Instant::now(),
            graphics: Some(graphics),
            window,
        };
        running.update_cursor();
        Ok(running)
    }

    pub fn handle(&mut self, events: &ActiveEventLoop, event: &WindowEvent) {
        let is_taken = self.graphics.as_mut().is_some_and(|it| it.hud.handle(&self.window, event));
        let (wall, scene) = (self.wall(), (self.viewer.timeline(), self.viewer.moment.tick));
        let Some(act) = self.controls.handle(event, is_taken, wall, scene) else { return };
        if self.graphics.as_ref().is_some_and(|it| it.hud.has_click_waiting()) {
            self.after_click.push(act);
        } else {
            self.perform(events, act);
        }
    }

    pub fn frame(&mut self, events: &ActiveEventLoop) {
        self.window.request_redraw();
        let Some(mut graphics) = self.graphics.take() else { return self.recover(events) };
        // wgpu and egui answer some uses of a lost device with a panic.
        let drawn = catch_unwind(AssertUnwindSafe(|| self.draw(&mut graphics)));
        match drawn.unwrap_or_else(|_| Err(Error::Gpu("a frame could not be drawn".to_owned()))) {
            Ok(acts) => {
                self.graphics = Some(graphics);
                acts.into_iter().for_each(|act| self.perform(events, act));
            }
            Err(error) => tracing::warn!("{error}; opening it again"),
        }
        std::mem::take(&mut self.after_click).into_iter().for_each(|act| self.perform(events, act));
    }

    /// Keeps up with the scene while there is no device.
    fn recover(&mut self, events: &ActiveEventLoop) {
        self.feed.update(&mut self.viewer);
        if self.opened.elapsed() < GPU_RETRY {
            return std::thread::sleep(HIDDEN_FRAME);
        }
        self.opened = Instant::now();
        match Graphics::open(events, &self.window, &self.options) {
            Ok(graphics) => self.viewer.set_gpu(&self.graphics.insert(graphics).screen.gpu),
            Err(error) => self.tell(error.to_string()),
        }
    }

    fn perform(&mut self, events: &ActiveEventLoop, act: Act) {
        match act {
            Act::Wish(wish) => self.feed.grant(wish),
            Act::Fire(effect) => self.feed.grant(self.controls.fire_at_middle(effect)),
            Act::TogglePanel => self.is_panel_open ^= true,
            Act::ToggleFullscreen if self.options.mode == Mode::Overlay => {}
            Act::ToggleFullscreen => {
                let is_full = self.window.fullscreen().is_some();
                self.window.set_fullscreen((!is_full).then_some(Fullscreen::Borderless(None)));
                self.options.mode = if is_full { Mode::Windowed } else { Mode::Fullscreen };
            }
            Act::Follow(is_following) => self.controls.follow(is_following),
            Act::Screenshot => {
                let outcome = self.screenshot();
                self.tell(
                    outcome.unwrap_or_else(|error| format!("cannot save a screenshot: {error}")),
                );
            }
            Act::RestartGpu => self.viewer.gpu.device.destroy(),
            Act::Close => events.exit(),
        }
        self.update_cursor();
    }

    fn update_cursor(&self) {
        self.window.set_cursor_visible(self.is_panel_open || self.options.mode == Mode::Windowed);
    }

    /// Whether it is for an audience, who are to see only the scene.
    fn is_bare(&self) -> bool {
        !self.is_panel_open && (self.options.mode != Mode::Windowed || self.options.is_tile())
    }

    fn size(&self) -> Size {
        self.graphics.as_ref().map_or(self.options.size, |it| it.screen.size())
    }

    fn wall(&self) -> Wall {
        let (tile, size) = (self.options.tile, self.size());
        Wall { size: tile.wall(size), corner: tile.corner(size) }
    }

    /// Shows something for a while, and logs it unless it is showing already.
    fn tell(&mut self, note: String) {
        if self.note.as_ref().is_none_or(|shown| shown.0 != note) {
            tracing::info!("{note}");
        }
        self.note = Some((note, Instant::now()));
    }

    fn screenshot(&mut self) -> Result<String, Box<dyn std::error::Error>> {
        let (canvas, tick) = (Canvas::new(&self.viewer.gpu, self.size())?, self.viewer.moment.tick);
        let target = canvas.target().with_background(self.options.mode != Mode::Overlay);
        self.viewer.draw_into(&self.controls.camera, &target)?;
        let name = format!("{}-{}", self.feed.feed_state().name, tick.0.max(0));
        let paths =
            (1..).map(
                |copy| if copy == 1 { format!("{name}.png") } else { format!("{name}-{copy}.png") },
            );
        let path = paths
            .map(|it| self.options.screenshots.join(it))
            .find(|it| !it.exists())
            .unwrap_or_default();
        canvas.read()?.save(&path).map_err(|error| format!("{}: {error}", path.display()))?;
        Ok(format!("saved {}", path.display()))
    }

    fn draw(&mut self, graphics: &mut Graphics) -> Result<Vec<Act>, Error> {
        // This waits for the display, so the clock is read after it.
        let frame = graphics.screen.acquire()?;
        let moment = self.feed.update(&mut self.viewer);
        let Some(frame) = frame else {
            std::thread::sleep(HIDDEN_FRAME);
            return Ok(Vec::new());
        };
        let seconds =
            std::mem::replace(&mut self.last_frame, Instant::now()).elapsed().as_secs_f64();
        let steps = if self.viewer.gpu.is_software { SOFTWARE_CATCH_UP } else { HARDWARE_CATCH_UP };
        self.viewer.limit_catch_up(Some(steps));
        let advanced = moment.map_or(Ok(()), |moment| self.viewer.advance(moment));
        self.aim(self.options.tile.wall(graphics.screen.size()), seconds);
        let view = frame.texture.create_view(&Default::default());
        let target = graphics.screen.target(&view);
        match advanced.and(self.viewer.draw_into(&self.controls.camera, &target)) {
            // The scene may shrink again.
            Err(error @ Error::TooLarge { .. }) => self.tell(error.to_string()),
            drawn => drawn?,
        }
        let acts = self.draw_status(graphics, &target)?;
        self.govern(seconds)?;
        graphics.screen.present(frame);
        Ok(acts)
    }

    fn aim(&mut self, wall: Size, seconds: f64) {
        let (timeline, now) = (self.viewer.timeline(), self.viewer.moment.tick);
        match Camera::of_scene(timeline.stage(), wall, self.window.scale_factor()) {
            _ if !self.controls.is_following || self.viewer.frames == 0 => {}
            Some(own) => self.controls.camera = own,
            // Screens that each framed what they had seen would not agree.
            None if self.options.is_tile() => {
                self.controls.camera = Camera::framing(None, wall);
                self.tell(
                    "the scene has no camera, so the wall shows 10 units around the origin"
                        .to_owned(),
                );
            }
            None => self.framer.steer(&mut self.controls.camera, wall, seconds, timeline, now),
        }
    }

    /// Waiting for the GPU keeps the CPU from working ahead, so it is done only when frames are slow.
    fn govern(&mut self, interval: f64) -> Result<(), Error> {
        let Some(governor) = &mut self.governor else { return Ok(()) };
        if !governor.is_watching(interval) {
            governor.rest();
            return Ok(());
        }
        self.viewer.gpu.finish()?;
        let (busy, slots) = (self.last_frame.elapsed().as_secs_f64(), self.viewer.slots());
        governor.observe(Frame { busy, slots, is_catching_up: self.viewer.is_catching_up() });
        self.viewer.thin(governor.halvings);
        Ok(())
    }

    fn draw_status(&mut self, graphics: &mut Graphics, target: &Target) -> Result<Vec<Act>, Error> {
        let is_new = graphics.gauges.count_frame(&mut self.viewer)?;
        self.note.take_if(|(_, when)| when.elapsed() >= NOTE_SHOWN);
        let status = Status {
            feed_state: self.feed.feed_state(),
            note: self.note.as_ref().map(|it| it.0.as_str()),
            adapter: &graphics.adapter,
            particles: self.viewer.counted.unwrap_or(0),
            halvings: self.governor.as_ref().map_or(0, |governor| governor.halvings),
            is_catching_up: self.viewer.is_catching_up(),
            is_following: self.controls.is_following,
            frames_per_second: graphics.gauges.frames_per_second,
        };
        if is_new {
            self.window.set_title(&format!("Sparkcast · {}", status.summary()));
        }
        let mut acts = Vec::from_iter(self.is_panel_open.then_some(Act::Wish(Wish::Browse)));
        graphics.hud.draw(&self.viewer.gpu, &self.window, target, |context| {
            if !self.is_bare() {
                panel::lay_out(context, &status, self.is_panel_open, &mut acts);
            }
        });
        Ok(acts)
    }
}
