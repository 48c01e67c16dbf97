//! `sparkcast health`, for container images that have no other HTTP client.

use anyhow::{Context, Result};

use super::Remote;
use crate::output;

#[derive(clap::Args)]
pub struct Health {
    #[command(flatten)]
    remote: Remote,
}

impl Health {
    pub fn run(self) -> Result<()> {
        output::line(
            self.remote.client().get("/readyz")?["status"]
                .as_str()
                .context("the answer has no status")?,
        )
    }
}
