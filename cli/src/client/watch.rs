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
        let mut place = String::new();
        loop {
            tracing::info!("watching {} on {}", self.scene, client.root());
            for line in
                BufReader::new(response.into_body().into_reader()).lines().map_while(Result::ok)
            {
                if let Some(id) = line.strip_prefix("id: ") {
                    place = form_urlencoded::byte_serialize(id.as_bytes()).collect();
                }
                let Some(data) = line.strip_prefix("data: ") else { continue };
                let event: Value = serde_json::from_str(data)?;
                let [kind, emitter, run] =
                    ["type", "emitter", "run"].map(|key| event[key].as_str().unwrap_or_default());
                self.output
                    .print(format_args!("{}  {kind:8} {emitter}{run}", event["tick"]), &event)?;
            }
            tracing::warn!("the stream ended; trying to go on where it did");
            response = loop {
                std::thread::sleep(RETRY);
                match client.send(Method::GET, &format!("{path}?after={place}"), &[]) {
                    Err(error) if error.is::<ureq::Error>() => {}
                    answered => break answered?,
                }
            };
        }
    }
}
