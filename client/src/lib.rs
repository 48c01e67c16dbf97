//! Follows a scene and plays in it. It needs no GPU, and no async runtime from its caller.
//!
//! A [`Client`] keeps the connection and the clock, sends commands, and hands what it hears to a
//! [`Replica`]: a plain [`Timeline`], a [`Recorder`], or the viewer that simulates and draws one. With a
//! [`Local`] scene it needs no server.

mod client;
mod clock;
#[cfg(test)]
mod link_tests;
mod local;
mod outbox;
mod playhead;
mod recording;
mod remote;
mod replica;
mod socket;
mod url;

pub use client::{Client, ClientEvent, Request};
pub use local::Local;
pub use playhead::Moment;
pub use recording::{Playback, Recorder, Recording, RecordingError};
pub use remote::{Connection, Link};
pub use replica::{Replica, Sample};
pub use sparkcast_protocol::{Answer, Incident, ParticleEvent, Report, Stage, Tick, Timeline};
pub use url::SceneUrl;
