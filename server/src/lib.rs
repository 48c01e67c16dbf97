//! The server: REST, server-sent events and websockets around the scenes of `sparkcast-scene`.
//!
//! A command is checked, appended to the log, and only then applied, answered and sent on. Particles
//! are computed here only for checksums, queries, audits and the layers that report events.
//!
//! This crate is internal, and may change in any release. Use `sparkcast-client` or `sparkcast-viewer`.

mod access;
mod checksums;
mod clock;
mod cluster;
mod error;
mod host;
mod http;
mod journal;
mod library;
mod limits;
mod log;
mod metrics;
mod net;
mod options;
mod outages;
mod recovery;
mod rows;
mod scenes;
mod server;
mod set_aside;
mod storage;
mod store;
mod transfer;
mod upkeep;
mod workers;

pub use error::Error;
pub use limits::Limits;
pub use options::{Nats, Options, Tls};
pub use server::Server;
pub use store::backup;
pub use transfer::{backup_cluster, restore_cluster};

/// A name for some content: 128 bits of its SHA-256, in hex.
fn digest(content: impl AsRef<[u8]>) -> String {
    use sha2::Digest;
    hex(&sha2::Sha256::digest(content)[..16])
}

fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}
