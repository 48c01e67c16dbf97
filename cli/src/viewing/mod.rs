//! The commands that need a GPU. A server-only build leaves them out.

mod animation;
mod bench;
mod darkroom;
mod demo;
mod doctor;
mod lens;
mod reloader;
mod staging;
mod video;
mod view;

pub use bench::Bench;
pub use darkroom::Darkroom;
pub use demo::Demo;
pub use doctor::Doctor;
use lens::Lens;
pub use view::View;
