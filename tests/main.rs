//! End to end, on the real binary.

mod agreement;
mod api;
mod backends;
mod command_line;
mod refusals;
mod streams;
mod support;
mod window;
