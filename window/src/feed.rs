//! Where the window's scene comes from, and where the user's wishes go.

use serde_json::Value;
use sparkcast_protocol::Tick;

use sparkcast_viewer::{Link, Moment, Viewer};

pub(crate) trait Feed {
    /// Hands the viewer what is new, and gives the moment to show once it is known.
    fn update(&mut self, viewer: &mut Viewer) -> Option<Moment>;

    /// It passes over a wish that does not apply to it.
    fn grant(&mut self, wish: Wish);

    fn feed_state(&self) -> FeedState<'_>;
}

pub(crate) enum Wish {
    /// A drag's command, which a later one makes needless.
    Move(Value),
    /// An effect's name, and its emitter's fields.
    Fire(String, Value),
    /// To have the lists of scenes and effects kept fresh.
    Browse,
    Visit(String),
    PlayOrPause,
    Seek(Tick),
    /// By this many ticks, and to pause if it is one.
    Skip(i64),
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
