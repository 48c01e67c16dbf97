//! `sparkcast watch`.

use std::io::{BufRead, BufReader};
use std::time::Duration;

use anyhow::Result;
use serde_json::Value;
use ureq::http::Method;

use super::{Remote, name};
use crate::output::Output;

const RETRY: Duration = Duration::from_secs(1);

#[derive(clap::Args)]
pub struct Watch {
    #[arg(value_parser = name)]
    scene: String,
    #[command(flatten)]
    remote: Remote,
    #[command(flatten)]
    output: Output,
}

impl Watch {
    pub fn run(self) -> Result<()> {
        let (client, path) = (self.remote.client(), format!("/v1/scenes/{}/events", self.scene));
        let mut response = client.send(Method::GET, &path, &[])?;
        loop {
            tracing::info!("watching {} on {}", self.scene, client.root());
            for line in
                BufReader::new(response.into_body().into_reader()).lines().map_while(Result::ok)
            {
                let Some(data) = line.strip_prefix("data: ") else { continue };
                let event: Value = serde_json::from_str(data)?;
                let [kind, emitter] =
                    ["type", "emitter"].map(|key| event[key].as_str().unwrap_or_default());
                self.output.print(format_args!("{}  {kind:8} {emitter}", event["tick"]), &event)?;
            }
            tracing::warn!("the stream ended; events are missed until it is back");
            response = loop {
                std::thread::sleep(RETRY);
                match client.send(Method::GET, &path, &[]) {
                    Err(error) if error.is::<ureq::Error>() => {}
                    answered => break answered?,
                }
            };
        }
    }
}
