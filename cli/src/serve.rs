//! `sparkcast serve`.

use std::path::PathBuf;
use std::pin::pin;

use anyhow::{Result, anyhow};
use clap::builder::BoolishValueParser;
use sparkcast_server::{Limits, Options, Server, Tls};

use crate::output;
use crate::place::{Place, PlaceFlags};
use crate::signals::stop_signal;

pub const DEFAULT_ADDRESS: &str = "127.0.0.1:7878";

#[derive(clap::Args)]
#[command(after_long_help = limits_help())]
pub struct Serve {
    /// The address to listen on; port 0 picks a free one
    #[arg(long, env = "SPARKCAST_LISTEN", default_value = DEFAULT_ADDRESS, value_name = "HOST:PORT")]
    listen: String,
    /// The admin token [default: none on loopback; elsewhere one is made]
    #[arg(long, env = "SPARKCAST_TOKEN", hide_env_values = true)]
    token: Option<String>,
    /// The origins of web pages that may use the server, or *
    #[arg(long, env = "SPARKCAST_ALLOW_ORIGIN", value_delimiter = ',', value_name = "ORIGIN")]
    allow_origin: Vec<String>,
    /// Serve HTTPS with this PEM certificate chain
    #[arg(long, env = "SPARKCAST_TLS_CERT", requires = "tls_key", value_name = "FILE")]
    tls_cert: Option<PathBuf>,
    /// Its PEM private key
    #[arg(long, env = "SPARKCAST_TLS_KEY", requires = "tls_cert", value_name = "FILE")]
    tls_key: Option<PathBuf>,
    /// Change limits; --help lists them
    #[arg(long, env = "SPARKCAST_LIMIT", value_delimiter = ',', value_name = "NAME=VALUE", value_parser = assignment)]
    limit: Vec<String>,
    /// Log in JSON, a line an event
    #[arg(long, env = "SPARKCAST_LOG_JSON", value_parser = BoolishValueParser::new())]
    pub log_json: bool,
    /// Move the scenes back to the wall clock, after a start with the date set too late
    #[arg(long, env = "SPARKCAST_RESET_CLOCK", value_parser = BoolishValueParser::new())]
    reset_clock: bool,
    /// Start although the date is over a year after the last run
    #[arg(long, env = "SPARKCAST_TRUST_CLOCK", value_parser = BoolishValueParser::new())]
    trust_clock: bool,
    /// Serve what is left of a data folder that has lost writes
    #[arg(long, env = "SPARKCAST_ACCEPT_LOSS", value_parser = BoolishValueParser::new())]
    accept_loss: bool,
    #[command(flatten)]
    place: PlaceFlags,
}

fn limits_help() -> String {
    let lines = Limits::default().all().map(|(name, value)| format!("\n  {name}={value}"));
    format!("Limits, with their defaults:{}", lines.collect::<String>())
}

fn assignment(text: &str) -> Result<String, String> {
    Limits::default().set(text).map(|()| text.to_owned())
}

impl Serve {
    pub fn run(self) -> Result<()> {
        let mut options = Options::default();
        options.listen = self.listen;
        match self.place.place()? {
            Place::Folder(data) => options.data = Some(data),
            Place::Cluster(nats) => options.nats = Some(nats),
        }
        // An empty variable, as compose files give, is no token.
        options.token = self.token.filter(|token| !token.is_empty());
        options.allowed_origins =
            self.allow_origin.into_iter().filter(|it| !it.is_empty()).collect();
        options.tls =
            self.tls_cert.zip(self.tls_key).map(|(certificate, key)| Tls { certificate, key });
        options.reset_clock = self.reset_clock;
        options.trust_clock = self.trust_clock;
        options.accept_loss = self.accept_loss;
        self.limit
            .iter()
            .try_for_each(|it| options.limits.set(it))
            .map_err(|cause| anyhow!(cause))?;
        // The usual soft limit of 1,024 files would be reached long before `connections`.
        _ = rlimit::increase_nofile_limit(u64::MAX);

        tokio::runtime::Runtime::new()?.block_on(async {
            let mut stop = pin!(stop_signal()?);
            // A node may wait a minute for NATS.
            let server = tokio::select! {
                biased;
                server = Server::bind(options) => server?,
                () = &mut stop => return Ok(()),
            };
            output::line(format_args!("listening on {}", server.url()))?;
            if let Some(token) = server.new_admin_token() {
                output::line(format_args!("admin token: {token}"))?;
            }
            server.run(stop).await;
            Ok(())
        })
    }
}
