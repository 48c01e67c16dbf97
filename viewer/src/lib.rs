//! Follows a scene and reproduces its particles on the GPU.
//!
//! A [`Follower`] keeps the connection and the clock, and hands what it hears to a [`Viewer`],
//! which simulates and draws. The window and the headless modes are loops around those two.

mod bitmap;
mod camera;
mod client;
mod draw;
mod error;
mod framing;
mod gpu;
mod growing;
pub mod headless;
mod picture;
mod shader;
mod simulation;
mod viewer;
#[cfg(feature = "window")]
pub mod window;

pub use bitmap::Bitmap;
pub use camera::{Camera, Size};
pub use client::{Connection, Follower, Moment, SceneUrl};
pub use draw::Splats;
pub use error::Error;
pub use framing::Bounds;
pub use gpu::Gpu;
pub use picture::{Canvas, Picture};
pub use viewer::Viewer;
