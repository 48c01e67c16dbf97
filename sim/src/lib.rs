//! The particle simulation in integers, on the CPU.
//!
//! This is the twin of the WGSL in `sparkcast-shaders`: a function that has the same name in both
//! gives the same bits, except in `look`, which has floats. [`births`] has no twin, since it runs
//! on the CPU for both.
//!
//! This crate is internal, and may change in any release. Use `sparkcast-client` or `sparkcast-viewer`.

pub mod audit;
pub mod births;
mod bounds;
mod checksum;
mod fixed;
mod groups;
mod id;
mod init;
mod lanes;
mod life;
mod look;
pub mod pages;
mod particle_events;
mod population;
pub mod pose;
pub mod probe;
pub mod random;
mod rates;
mod search;
mod shapes;
mod solids;
mod step;
pub mod subset;
mod survey;
mod sweep;
mod trace;
mod update;
pub mod world;

pub use bounds::Bounds;
pub use checksum::{Checksum, Tally};
pub use id::ParticleId;
pub use life::Particle;
pub use look::Appearance;
pub use particle_events::particle_events;
pub use search::{Found, search};
pub use survey::{Sighting, particles, sample, steps, tally};
pub use sweep::MAX_LEGS;
