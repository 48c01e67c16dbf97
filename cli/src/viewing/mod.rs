//! The commands that need a GPU. A server-only build leaves them out.

mod bench;
mod demo;
mod doctor;
mod lens;
mod view;

pub use bench::Bench;
pub use demo::Demo;
pub use doctor::Doctor;
pub use lens::Lens;
pub use view::View;
