//! `sparkcast serve`.

use std::path::PathBuf;

use anyhow::{Context, Result};
use sparkcast_server::Server;

use crate::output;

pub const DEFAULT_ADDRESS: &str = "127.0.0.1:7878";

#[derive(clap::Args)]
pub struct Serve {
    /// The address to listen on; port 0 picks a free one
    #[arg(long, env = "SPARKCAST_LISTEN", default_value = DEFAULT_ADDRESS, value_name = "HOST:PORT")]
    listen: String,
    /// The data folder. This version stores nothing in it
    #[arg(long, env = "SPARKCAST_DATA", value_name = "DIR")]
    data: Option<PathBuf>,
}

impl Serve {
    pub fn run(self) -> Result<()> {
        tokio::runtime::Runtime::new()?.block_on(async {
            let server = bind(&self.listen).await?;
            if self.data.is_some() {
                tracing::warn!("--data is not used: scenes and effects end with the process");
            }
            output::line(format_args!("listening on http://{}", server.address()?))?;
            tokio::select! {
                served = server.run() => served.context("the server stopped"),
                signalled = stop_signal() => signalled.context("cannot wait for signals"),
            }
        })
    }
}

pub async fn bind(address: &str) -> Result<Server> {
    let server =
        Server::bind(address).await.with_context(|| format!("cannot listen on {address}"))?;
    if !server.address()?.ip().is_loopback() {
        tracing::warn!(
            "there is no access control: whoever reaches {address} controls every scene"
        );
    }
    Ok(server)
}

/// Ctrl-C, or on Unix also SIGTERM, which a container's first process would otherwise ignore.
pub async fn stop_signal() -> std::io::Result<()> {
    #[cfg(unix)]
    {
        use tokio::signal::unix::{SignalKind, signal};
        let mut terminate = signal(SignalKind::terminate())?;
        tokio::select! {
            interrupted = tokio::signal::ctrl_c() => interrupted,
            _ = terminate.recv() => Ok(()),
        }
    }
    #[cfg(not(unix))]
    tokio::signal::ctrl_c().await
}
