//! How a server is set up.

use std::path::PathBuf;

use crate::Limits;

/// How a server is set up. The default is a private server that keeps nothing.
#[derive(Clone)]
#[non_exhaustive]
pub struct Options {
    /// The address to listen on. Port 0 picks a free one.
    pub listen: String,
    /// The data folder. Without it, everything ends with the server.
    pub data: Option<PathBuf>,
    /// The admin token. Without it a server on loopback is open, and any other makes one.
    pub token: Option<String>,
    /// The origins of the web pages that may use it, or `*`.
    pub allowed_origins: Vec<String>,
    /// The files that it serves HTTPS with.
    pub tls: Option<Tls>,
    /// Its limits.
    pub limits: Limits,
    /// Whether to move the scenes back to the wall clock, if they are ahead of it.
    pub reset_clock: bool,
}

impl Default for Options {
    fn default() -> Options {
        Options {
            listen: "127.0.0.1:0".to_owned(),
            data: None,
            token: None,
            allowed_origins: Vec::new(),
            tls: None,
            limits: Limits::default(),
            reset_clock: false,
        }
    }
}

/// PEM files. They are read again when they change.
#[derive(Clone, Debug)]
pub struct Tls {
    /// The certificate, and then its chain.
    pub certificate: PathBuf,
    /// Its private key.
    pub key: PathBuf,
}
