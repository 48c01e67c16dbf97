//! `sparkcast token`.

use anyhow::Result;
use serde_json::{Value, json};
use ureq::http::Method;

use super::{Remote, name};
use crate::output::Output;

#[derive(clap::Args)]
pub struct Token {
    /// A scene's name, or a prefix and *
    #[arg(long, value_delimiter = ',', required_unless_present = "revoke")]
    scene: Vec<String>,
    /// What it may do there
    #[arg(long, default_value = "view", value_parser = ["view", "play", "admin"])]
    role: String,
    /// Who it is for
    #[arg(long)]
    subject: Option<String>,
    /// [default: never]
    #[arg(long, value_name = "SECONDS")]
    expires_in: Option<u32>,
    /// Revoke the token with this id instead
    #[arg(long, value_name = "ID", value_parser = name, conflicts_with_all = ["scene", "role", "subject", "expires_in"])]
    revoke: Option<String>,
    #[command(flatten)]
    remote: Remote,
    #[command(flatten)]
    output: Output,
}

impl Token {
    pub fn run(self) -> Result<()> {
        let client = self.remote.client();
        if let Some(id) = self.revoke {
            client.json(Method::DELETE, &format!("/v1/tokens/{id}"), &Value::Null)?;
            return self.output.print(format_args!("revoked {id}"), &json!({ "id": id }));
        }
        let body = json!({ "scenes": self.scene, "role": self.role, "subject": self.subject, "expires_in": self.expires_in });
        let minted = client.json(Method::POST, "/v1/tokens", &body)?;
        let [id, token] = ["id", "token"].map(|key| minted[key].as_str().unwrap_or_default());
        tracing::info!("its id, for --revoke, is {id}");
        self.output.print(token, &minted)
    }
}
