//! The commands that need a GPU. A server-only build leaves them out.

mod animation;
mod bench;
mod demo;
mod doctor;
mod gpu_render;
mod picture_flags;
mod reloader;
mod stage_flags;
mod video;
mod view;

pub use bench::Bench;
pub use demo::Demo;
pub use doctor::Doctor;
pub use gpu_render::GpuRender;
use picture_flags::PictureFlags;
pub use view::View;
