//! Follows a scene and plays in it. It needs no GPU, and no async runtime from its caller.
//!
//! A [`Client`] keeps the connection and the clock, sends commands, and hands what it hears to a
//! [`Replica`]: a plain [`Timeline`], or the viewer that simulates and draws one. With a [`Local`] scene
//! it needs no server.
//!
//! What is documented here keeps working in later releases. What is hidden is for Sparkcast's other crates.

mod client;
mod clock;
mod colliders;
mod doubt;
mod error;
mod fetcher;
#[doc(hidden)]
pub mod http;
#[cfg(test)]
mod link_tests;
mod local;
mod outbox;
mod particles;
mod playhead;
mod prediction;
mod preload;
mod recording;
mod remote;
mod replica;
mod reports;
mod socket;
mod url;

pub use client::{Client, ClientEvent, Request};
pub use error::InputError;
#[doc(hidden)]
pub use fetcher::Fetcher;
pub use local::Local;
pub use particles::{Particle, particles};
pub use playhead::Moment;
#[doc(hidden)]
pub use recording::Recorder;
pub use recording::{Playback, Recording, RecordingError};
pub use remote::{Connection, Link};
pub use replica::{Replica, Sample};
#[doc(hidden)]
pub use reports::Reports;
pub use serde_json;
pub use sparkcast_protocol::{
    Answer, Contact, Incident, Light, ParticleEvent, Problem, Stage, Tick, Timeline, ToneMapping,
};
pub use url::SceneUrl;
