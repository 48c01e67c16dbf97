//! What the benchmarks and the end-to-end tests share.

mod player;
mod proxy;

pub use player::Player;
pub use proxy::Proxy;
