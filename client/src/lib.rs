//! Follows a scene and plays in it. It needs no GPU, and no async runtime from its caller.
//!
//! A [`Client`] keeps the connection and the clock, sends commands, and hands what it hears to a
//! [`Replica`]: a plain [`Timeline`], or the viewer that simulates and draws one.

mod client;
mod clock;
#[cfg(test)]
mod link_tests;
mod outbox;
mod playhead;
mod replica;
mod socket;
mod url;

pub use client::{Client, ClientEvent, Connection, Request};
pub use playhead::Moment;
pub use replica::{Replica, Sample};
pub use sparkcast_protocol::{Answer, Incident, ParticleEvent, Tick, Timeline};
pub use url::SceneUrl;
