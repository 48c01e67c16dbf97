//! `sparkcast stop`.

use anyhow::Result;
use clap::ArgGroup;
use serde_json::{Value, json};
use ureq::http::Method;

use super::{Remote, label, label_query, name};
use crate::output::Output;

#[derive(clap::Args)]
#[command(group(ArgGroup::new("which").required(true)), override_usage = "sparkcast stop [OPTIONS] <SCENE> <ID|--label <KEY:VALUE>|--all>")]
pub struct Stop {
    #[arg(value_parser = name)]
    scene: String,
    /// The emitter to stop
    #[arg(value_parser = name, group = "which")]
    id: Option<String>,
    /// Stop those with this label
    #[arg(long, group = "which", value_name = "KEY:VALUE", value_parser = label)]
    label: Vec<(String, String)>,
    /// Stop all
    #[arg(long, group = "which")]
    all: bool,
    /// Take their particles away at once
    #[arg(long)]
    clear: bool,
    #[command(flatten)]
    remote: Remote,
    #[command(flatten)]
    output: Output,
}

impl Stop {
    pub fn run(self) -> Result<()> {
        let query = label_query(&self.label)
            .extend_pairs(self.clear.then_some(("particles", "clear")))
            .finish();
        let one = self.id.as_ref().map(|id| format!("/{id}")).unwrap_or_default();
        let path = format!("/v1/scenes/{}/emitters{one}?{query}", self.scene);
        let mut answer = self.remote.client().json(Method::DELETE, &path, &Value::Null)?;
        let stopped = if self.id.is_some() { json!([answer]) } else { answer["emitters"].take() };
        let count = stopped.as_array().map_or(0, Vec::len);
        self.output.print(format_args!("stopped {count}"), &json!({ "emitters": stopped }))
    }
}
