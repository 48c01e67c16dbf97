//! What authors write: the effect format, its checks, its compiler and the gallery.
//!
//! An effect's floats become integers here and nowhere else, with `libm`, so that every platform
//! compiles it to the same program.
//!
//! This crate is internal, and may change in any release. Use `sparkcast-client` or `sparkcast-viewer`.

mod asset;
mod assets;
mod children;
mod collider;
mod color;
mod compile;
mod compiled;
mod curve;
mod effect;
mod emit;
pub mod gallery;
mod image;
mod layer;
mod look;
mod mentions;
mod mesh;
mod modules;
mod numbers;
pub mod params;
mod peak;
mod scales;
mod schedule;
mod schema;
mod silence;
pub mod source;
mod surface;
mod template;
mod text;
mod timed_2d;
mod tuning;

use sparkcast_json as json;

pub use self::image::Image;
pub use self::text::MAX_CHARACTERS as MAX_TEXT_CHARACTERS;
pub use asset::{Asset, AssetError, AssetLimits};
pub use assets::Assets;
pub use collider::{Mould, bake_collider, built_in_collider};
pub use color::is_transparent;
pub use compiled::{Compiled, Overrides};
pub use effect::Effect;
pub use mesh::{Baked, Geometry, Vertex, pack_mesh};
pub use schedule::Schedule;
pub use schema::SCHEMA;
pub use source::SourceError;
