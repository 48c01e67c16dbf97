//! `sparkcast token`.

use anyhow::Result;
use serde_json::{Value, json};
use ureq::http::Method;

use super::list::print_list;
use super::{Remote, name};
use crate::output::Output;

#[derive(clap::Args)]
pub struct Token {
    /// A scene's name, or a prefix and *
    #[arg(long, value_delimiter = ',', required_unless_present_any = ["revoke", "list"])]
    scene: Vec<String>,
    /// What it may do there
    #[arg(long, default_value = "view", value_parser = ["view", "play", "admin"])]
    role: String,
    /// Who it is for
    #[arg(long)]
    subject: Option<String>,
    /// For the role play: the only effects that it may start [default: all]
    #[arg(long, value_delimiter = ',', value_name = "NAME", value_parser = name)]
    effect: Vec<String>,
    /// The audiences that it belongs to
    #[arg(long, value_delimiter = ',', value_name = "NAME", value_parser = name)]
    group: Vec<String>,
    /// [default: never]
    #[arg(long, value_name = "SECONDS")]
    expires_in: Option<u32>,
    /// List the working tokens that were minted for over a day instead
    #[arg(long, conflicts_with_all = ["scene", "role", "subject", "effect", "group", "expires_in", "revoke"])]
    list: bool,
    /// Revoke the token with this id, and those that it minted, instead
    #[arg(long, value_name = "ID", value_parser = name, conflicts_with_all = ["scene", "role", "subject", "effect", "group", "expires_in"])]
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
        if self.list {
            return print_list(&client, "tokens", &self.output);
        }
        let mut body = json!({ "scenes": self.scene, "role": self.role, "subject": self.subject, "expires_in": self.expires_in });
        for (key, names) in [("effects", self.effect), ("groups", self.group)] {
            body[key] = json!(Some(names).filter(|it| !it.is_empty()));
        }
        let minted = client.json(Method::POST, "/v1/tokens", &body)?;
        let [id, token] = ["id", "token"].map(|key| minted[key].as_str().unwrap_or_default());
        tracing::info!("its id, for --revoke, is {id}");
        self.output.print(token, &minted)
    }
}
