//! Where the window goes, and how it behaves there.

use std::path::PathBuf;

use winit::event_loop::ActiveEventLoop;
use winit::monitor::MonitorHandle;
use winit::window::{Fullscreen, Window, WindowLevel};

use sparkcast_viewer::{Camera, Size, Tile};

use crate::Error;

/// How a window shows its scene.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Options {
    /// In logical pixels, unless it covers a monitor.
    pub size: Size,
    /// Without one it takes the scene's, or frames what is there.
    pub camera: Option<Camera>,
    /// How it stands on the desktop.
    pub mode: Mode,
    /// A monitor's number from 1, or a part of its name.
    pub monitor: Option<String>,
    /// Its part of a video wall.
    pub tile: Tile,
    /// How many seconds ahead of a server's clock it shows the scene.
    pub offset: f64,
    /// Whether it may show a subset of the particles when it falls below 30 frames a second.
    pub may_thin: bool,
    /// The folder for screenshots.
    pub screenshots: PathBuf,
}

/// How a window stands on the desktop.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Mode {
    /// As any other.
    Windowed,
    /// It covers a monitor.
    Fullscreen,
    /// Only its particles show, above all other windows, and clicks go through it.
    Overlay,
}

impl Options {
    /// An ordinary window of this size.
    pub fn new(size: Size) -> Options {
        Options {
            size,
            camera: None,
            mode: Mode::Windowed,
            monitor: None,
            tile: Tile::WHOLE,
            offset: 0.0,
            may_thin: true,
            screenshots: PathBuf::new(),
        }
    }

    pub(crate) fn is_tile(&self) -> bool {
        self.tile.wall(self.size) != self.size
    }

    pub(crate) fn open_window(&self, events: &ActiveEventLoop) -> Result<Window, Error> {
        let size = winit::dpi::LogicalSize::new(self.size.width, self.size.height);
        let mut attributes =
            Window::default_attributes().with_title("Sparkcast").with_inner_size(size);
        let monitor = match &self.monitor {
            Some(wanted) => Some(find_monitor(events, wanted)?),
            None if self.mode == Mode::Windowed => None,
            None => events.primary_monitor().or_else(|| events.available_monitors().next()),
        };
        if let Some(monitor) = &monitor {
            attributes = attributes.with_position(monitor.position());
            // A kiosk may have no window manager to ask for the full screen.
            if self.mode != Mode::Windowed {
                attributes = attributes.with_inner_size(monitor.size());
            }
        }
        let attributes = match self.mode {
            Mode::Windowed => attributes,
            Mode::Fullscreen => attributes.with_fullscreen(Some(Fullscreen::Borderless(monitor))),
            Mode::Overlay => attributes
                .with_transparent(true)
                .with_decorations(false)
                .with_active(false)
                .with_window_level(WindowLevel::AlwaysOnTop),
        };
        // Its own opaque bitmap would lie under the swap chain.
        #[cfg(windows)]
        let attributes =
            winit::platform::windows::WindowAttributesExtWindows::with_no_redirection_bitmap(
                attributes,
                self.mode == Mode::Overlay,
            );
        let window = events
            .create_window(attributes)
            .map_err(|error| Error::NoDisplay(error.to_string()))?;
        if self.mode == Mode::Overlay
            && let Err(error) = window.set_cursor_hittest(false)
        {
            tracing::warn!("clicks will not go through the overlay: {error}");
        }
        Ok(window)
    }
}

fn find_monitor(events: &ActiveEventLoop, wanted: &str) -> Result<MonitorHandle, Error> {
    let monitors: Vec<_> = events.available_monitors().collect();
    let name = |monitor: &MonitorHandle| monitor.name().unwrap_or_default();
    let found = match wanted.parse::<usize>() {
        Ok(number) => monitors.get(number.wrapping_sub(1)),
        Err(_) => {
            let named = |is_match: fn(&str, &str) -> bool| {
                monitors
                    .iter()
                    .find(|it| is_match(&name(it).to_lowercase(), &wanted.to_lowercase()))
            };
            // DP-1 is a part of eDP-1.
            named(|name, wanted| name == wanted)
                .or_else(|| named(|name, wanted| name.contains(wanted)))
        }
    };
    found.cloned().ok_or_else(|| {
        let describe = |(number, it): (u32, &MonitorHandle)| {
            format!("{number} is {} ({}x{})", name(it), it.size().width, it.size().height)
        };
        Error::NoMonitor {
            wanted: wanted.to_owned(),
            found: (1..).zip(&monitors).map(describe).collect(),
        }
    })
}
