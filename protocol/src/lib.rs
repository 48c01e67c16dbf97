//! What crosses the wire: programs, events, messages, and the timeline built from them.
//!
//! A server and every viewer apply the same [`Event`]s to a [`Timeline`]. Particles are a pure
//! function of that timeline and a [`Tick`].

mod event;
mod look;
mod message;
mod module;
mod program;
mod timeline;
mod track;
mod units;
mod window;

pub use event::Event;
pub use look::{Blend, ColorKey, Look, SizeKey, Texture};
pub use message::{ClientMessage, ServerMessage, Snapshot, Stage, ToneMapping};
pub use module::{InitKind, Module, Row, UpdateKind};
pub use program::{
    Child, Emit, Layer, Lineage, Link, Population, Program, ProgramError, ProgramHash, Rate,
};
pub use timeline::{EmitterHistory, Rewrite, Timeline};
pub use track::{Key, Track};
pub use units::{EmitterSerial, Position, Seed, Span, TICKS_PER_SECOND, Tick};
pub use window::{Burst, Window, Windows};
