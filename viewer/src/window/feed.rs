//! Where the window's scene comes from, and where the user's wishes go.

use glam::DVec3;

use crate::{Moment, Viewer};

/// How long an effect that a key fires goes on, in seconds.
pub(super) const FIRED_LIFETIME: f64 = 3.0;

pub(super) trait Feed {
    /// Hands the viewer what is new, and gives the moment to show once it is known.
    fn update(&mut self, viewer: &mut Viewer) -> Option<Moment>;

    fn grant(&mut self, wish: Wish);

    fn standing(&self) -> Standing<'_>;
}

/// Its points are in the axes of the API.
pub(super) enum Wish {
    Move(Handle, DVec3),
    Fire(&'static str, DVec3),
}

/// What a drag moves.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Handle {
    pub emitter: String,
    /// `position` or `target`.
    pub field: &'static str,
}

/// What the user is told about a feed.
pub(super) struct Standing<'a> {
    pub name: &'a str,
    /// In a word or two.
    pub state: &'static str,
    pub is_well: bool,
    pub trouble: Option<&'a str>,
}
