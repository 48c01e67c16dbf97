//! The server: REST, server-sent events and websockets around the scenes of `sparkcast-scene`.
//!
//! A command is checked, appended to the log, and only then applied, answered and sent on. Particles
//! are computed here only for checksums, queries, audits and the layers that report events.
//!
//! Imports point one way: `base` ← `storage` ← `access`, `library`, `scenes` ← `operations` ← `http`.
//! The files beside this one put those together.
//!
//! This crate is internal, and may change in any release. Use `sparkcast-client` or `sparkcast-viewer`.

mod access;
mod backup;
mod base;
mod http;
mod library;
mod operations;
mod scenes;
mod server;
mod storage;
mod upkeep;

pub use backup::{backup, backup_cluster, restore_cluster};
pub use base::{Error, Limits, Nats, Options, Tls};
pub use library::built_in_show;
pub use server::Server;
