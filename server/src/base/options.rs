//! How a server is set up.

use std::path::PathBuf;

use super::limits::Limits;

/// How a server is set up. The default is a private server that keeps nothing.
#[derive(Clone)]
#[non_exhaustive]
pub struct Options {
    /// The address to listen on. Port 0 picks a free one.
    pub listen: String,
    /// The data folder. Without it, everything ends with the server.
    pub data: Option<PathBuf>,
    /// The cluster that it is a node of. With one, `data` is not used.
    pub nats: Option<Nats>,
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
    /// Whether to believe a wall clock that is over a year past the last run.
    pub trust_clock: bool,
    /// Whether to serve a data folder that has lost writes.
    pub accept_loss: bool,
}

impl Default for Options {
    fn default() -> Options {
        Options {
            listen: "127.0.0.1:0".to_owned(),
            data: None,
            nats: None,
            token: None,
            allowed_origins: Vec::new(),
            tls: None,
            limits: Limits::default(),
            reset_clock: false,
            trust_clock: false,
            accept_loss: false,
        }
    }
}

/// Where in NATS JetStream a cluster keeps its data.
#[derive(Clone)]
#[non_exhaustive]
pub struct Nats {
    /// Such as `nats://host:4222` or `tls://user:password@host:4222`.
    pub servers: Vec<String>,
    /// What its streams and subjects are named after, so that clusters can share NATS.
    pub name: String,
    /// How many servers keep a copy. Without it, new streams have three if NATS is a cluster.
    pub replicas: Option<usize>,
    /// The most that each stream may hold. Without it there is a limit only where NATS asks for one.
    pub max_bytes: Option<i64>,
    /// Whether to use a NATS that may lose what it has acknowledged.
    pub accept_loss: bool,
    /// A `.creds` file.
    pub credentials: Option<PathBuf>,
    /// A PEM file with the authority that signed the servers' certificates.
    pub authority: Option<PathBuf>,
    /// What to show to servers that ask for a certificate.
    pub client_tls: Option<Tls>,
}

impl Nats {
    /// The [`name`](Self::name) unless another is given.
    pub const DEFAULT_NAME: &str = "sparkcast";

    /// With no credentials but those in the URLs.
    pub fn new(servers: Vec<String>) -> Nats {
        let name = Nats::DEFAULT_NAME.to_owned();
        Nats {
            servers,
            name,
            replicas: None,
            max_bytes: None,
            accept_loss: false,
            credentials: None,
            authority: None,
            client_tls: None,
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
