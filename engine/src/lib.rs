//! A scene for an engine that draws for itself. The Godot plug-in and the C library are built on it.
//!
//! A [`Scene`] steps its particles on the CPU, and gives a [`Picture`] of them for each [`Camera`]. Its
//! pictures and cameras have y up, whatever the scene's `y_down`.
//!
//! This crate is internal, and may change in any release.

mod assets;
mod camera;
mod event;
mod particles;
mod picture;
mod scene;
mod triangles;

pub use assets::{Bitmap, MeshPart};
pub use camera::{Camera, Lens};
pub use event::Event;
pub use picture::{Batch, Picture, Style};
pub use scene::Scene;
pub use triangles::{Corner, Triangles};
