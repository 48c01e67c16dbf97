//! Follows a scene and reproduces its particles on the GPU.
//!
//! A [`Follower`] has a [`Client`] for the connection and the clock, and hands what that hears to a
//! [`Viewer`], which simulates and draws. The window and the headless modes are loops around those two.
//!
//! What is documented here keeps working in later releases. What is hidden is for the `sparkcast` binary.

mod adapters;
mod asset;
mod bitmap;
mod camera;
mod draw;
mod error;
mod follower;
mod framing;
mod gpu;
mod growing;
#[doc(hidden)]
pub mod headless;
mod picture;
mod pipeline_cache;
mod pipelines;
mod self_test;
mod shader;
mod simulation;
mod target;
mod tile;
mod viewer;

pub use asset::Asset;
pub use bitmap::Bitmap;
pub use camera::{Camera, Size};
#[doc(hidden)]
pub use draw::Splats;
pub use error::Error;
pub use follower::Follower;
pub use gpu::Gpu;
pub use picture::{Canvas, Picture};
pub use sparkcast_client::{
    Answer, Client, ClientEvent, Connection, Contact, Incident, InputError, Light, Link, Local,
    Moment, ParticleEvent, Playback, Problem, Recording, RecordingError, Request, Sample, SceneUrl,
    Stage, Tick, Timeline, ToneMapping,
};
pub use sparkcast_sim::anchor::Anchor;
#[doc(hidden)]
pub use sparkcast_sim::division::BackEnds;
pub use sparkcast_sim::{Checksum, Tally};
pub use target::Target;
pub use tile::Tile;
pub use viewer::{Progress, Viewer};
pub use {serde_json, wgpu};
#[doc(hidden)]
pub use {simulation::PendingTally, target::Finish};
