//! End to end, on the real binary.

mod access;
mod agreement;
mod api;
mod backends;
mod bad_links;
mod bulk;
mod client;
mod clocks;
mod command_line;
mod data_folder;
mod durability;
mod editing;
mod limits;
mod operation;
mod particles;
mod players;
mod refusals;
mod retries;
mod shows;
mod steering;
mod streams;
mod support;
mod tls;
mod triggers;
mod window;
