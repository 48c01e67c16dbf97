//! Why there is no window.

/// Why there is no window.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// No window can be opened.
    #[error(
        "cannot open a window ({0}). Set DISPLAY or WAYLAND_DISPLAY (X11 also needs \
         libxkbcommon-x11-0, libxcursor1 and libxi6), or use --headless"
    )]
    NoDisplay(String),
    /// The desktop has no such monitor.
    #[error("there is no monitor {wanted:?}: {}", found.join(", "))]
    NoMonitor {
        /// A number or a name.
        wanted: String,
        /// Those that there are.
        found: Vec<String>,
    },
    /// Its viewer cannot start.
    #[error(transparent)]
    Viewer(#[from] sparkcast_viewer::Error),
}
