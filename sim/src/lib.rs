//! The particle simulation in integers, on the CPU.
//!
//! This is the twin of the WGSL in `sparkcast-shaders`: a function that has the same name in both
//! gives the same bits, except in `look` and [`draw`], which have floats. [`births`] and [`plan`] have no
//! twin, since they run on the CPU for both.
//!
//! [`particles`] and [`tally`] seek: they compute one tick from nothing. A [`CpuSimulation`] keeps its
//! particles from one tick to the next.
//!
//! This crate is internal, and may change in any release. Use `sparkcast-client` or `sparkcast-viewer`.

pub mod anchor;
pub mod audit;
pub mod auditor;
pub mod births;
mod bounds;
mod checksum;
mod cpu;
pub mod division;
pub mod draw;
mod fixed;
mod id;
mod init;
mod lanes;
mod level;
mod life;
mod look;
pub mod pages;
pub mod plan;
mod population;
pub mod pose;
pub mod probe;
pub mod random;
mod rates;
mod search;
mod seek;
mod shapes;
mod solids;
mod step;
pub mod subset;
mod survey;
mod sweep;
mod trace;
mod update;
pub mod visibility;
pub mod world;

pub use bounds::Bounds;
pub use checksum::{Checksum, Tally};
pub use cpu::{CpuSimulation, Reporter};
pub use id::ParticleId;
pub use level::LevelRows;
pub use life::Particle;
pub use look::Appearance;
pub use search::{Found, search};
pub use survey::{Sighting, particles, sample, steps, tally};
pub use sweep::MAX_LEGS;
