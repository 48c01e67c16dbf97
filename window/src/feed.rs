//! Where the window's scene comes from, and where the user's wishes go.

use glam::DVec3;
use sparkcast_protocol::Tick;

use sparkcast_viewer::{Link, Moment, Viewer};

/// How long an effect that the user fires goes on, in seconds.
pub(crate) const FIRED_LIFETIME: f64 = 3.0;

pub(crate) trait Feed {
    /// Hands the viewer what is new, and gives the moment to show once it is known.
    fn update(&mut self, viewer: &mut Viewer) -> Option<Moment>;

    /// It passes over a wish that does not apply to it.
    fn grant(&mut self, wish: Wish);

    fn feed_state(&self) -> FeedState<'_>;
}

/// Its points are in the axes of the API.
pub(crate) enum Wish {
    Move(Handle, DVec3),
    Fire(String, DVec3),
    /// To have the lists of scenes and effects kept fresh.
    Browse,
    Visit(String),
    PlayOrPause,
    Seek(Tick),
    /// By this many ticks, and to pause if it is one.
    Skip(i64),
}

/// What a drag moves.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Handle {
    pub emitter: String,
    /// `position` or `target`.
    pub field: &'static str,
}

/// What the user is told about a feed.
#[derive(Default)]
pub(crate) struct FeedState<'a> {
    pub name: &'a str,
    /// In a word or two.
    pub state: &'static str,
    pub is_well: bool,
    pub trouble: Option<&'a str>,
    pub link: Option<Link>,
    pub scenes: &'a [String],
    /// What can be fired.
    pub effects: &'a [String],
    pub progress: Option<Progress>,
}

/// Where in a recording it is.
#[derive(Clone, Copy)]
pub(crate) struct Progress {
    pub first: Tick,
    pub now: Tick,
    pub last: Tick,
    pub is_playing: bool,
}
