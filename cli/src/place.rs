//! The flags that say where a server's data is.

use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::builder::BoolishValueParser;
use sparkcast_server::{Nats, Tls};

pub enum Place {
    Folder(PathBuf),
    Cluster(Nats),
}

#[derive(clap::Args)]
pub struct PlaceFlags {
    /// The data folder [default: "sparkcast" in the user's data folder]
    #[arg(long, env = "SPARKCAST_DATA", value_name = "DIR")]
    data: Option<PathBuf>,
    #[command(flatten)]
    cluster: ClusterFlags,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Cluster")]
struct ClusterFlags {
    /// Keep the data in these NATS JetStream servers, and not in a folder
    #[arg(
        long,
        env = "SPARKCAST_NATS",
        hide_env_values = true,
        value_delimiter = ',',
        value_name = "URL"
    )]
    nats: Vec<String>,
    /// What its streams are named after, so that clusters can share NATS
    #[arg(long, env = "SPARKCAST_NATS_NAME", default_value = Nats::DEFAULT_NAME, value_name = "NAME")]
    nats_name: String,
    /// How many NATS servers keep a copy [default: 3, or 1 if NATS is no cluster]
    #[arg(long, env = "SPARKCAST_NATS_REPLICAS", requires = "nats", value_name = "N", value_parser = clap::value_parser!(u8).range(1..=5))]
    nats_replicas: Option<u8>,
    /// The most that each of its two streams may hold [default: no limit, unless NATS asks for one]
    #[arg(long, env = "SPARKCAST_NATS_MAX_BYTES", requires = "nats", value_name = "BYTES", value_parser = clap::value_parser!(i64).range(1 << 20..))]
    nats_max_bytes: Option<i64>,
    /// Use a NATS whose version or streams can lose acknowledged commands
    #[arg(long, env = "SPARKCAST_NATS_ACCEPT_LOSS", value_parser = BoolishValueParser::new())]
    nats_accept_loss: bool,
    /// A NATS .creds file; a user and password, or a token, go in the URL
    #[arg(long, env = "SPARKCAST_NATS_CREDS", requires = "nats", value_name = "FILE")]
    nats_creds: Option<PathBuf>,
    /// Use TLS, and trust this PEM authority
    #[arg(long, env = "SPARKCAST_NATS_CA", requires = "nats", value_name = "FILE")]
    nats_ca: Option<PathBuf>,
    /// Show NATS this PEM certificate
    #[arg(long, env = "SPARKCAST_NATS_CERT", requires_all = ["nats", "nats_key"], value_name = "FILE")]
    nats_cert: Option<PathBuf>,
    /// Its PEM private key
    #[arg(long, env = "SPARKCAST_NATS_KEY", requires = "nats_cert", value_name = "FILE")]
    nats_key: Option<PathBuf>,
}

impl PlaceFlags {
    pub fn place(self) -> Result<Place> {
        let PlaceFlags { data, cluster: mut flags } = self;
        // An empty variable, as compose files give, is no cluster.
        flags.nats.retain(|url| !url.is_empty());
        if flags.nats.is_empty() {
            let folder = data.or_else(|| Some(dirs::data_local_dir()?.join("sparkcast")));
            return folder
                .map(Place::Folder)
                .context("this user has no data folder; name one with --data");
        }
        let mut nats = Nats::new(flags.nats);
        nats.name = flags.nats_name;
        nats.replicas = flags.nats_replicas.map(usize::from);
        nats.max_bytes = flags.nats_max_bytes;
        nats.accept_loss = flags.nats_accept_loss;
        nats.credentials = flags.nats_creds;
        nats.authority = flags.nats_ca;
        nats.client_tls =
            flags.nats_cert.zip(flags.nats_key).map(|(certificate, key)| Tls { certificate, key });
        Ok(Place::Cluster(nats))
    }
}
