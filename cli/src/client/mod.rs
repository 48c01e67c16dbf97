//! The commands that talk to a server.

mod health;
mod http;
mod list;
mod osc;
mod push;
mod spawn;
mod stop;
mod token;
mod watch;

pub use health::Health;
pub use http::Client;
pub use list::List;
pub use osc::Osc;
pub use push::Push;
use sparkcast_client::SceneUrl;
use sparkcast_json::check_name;
pub use spawn::Spawn;
pub use stop::Stop;
pub use token::Token;
pub use watch::Watch;

/// Which server, and as whom.
#[derive(clap::Args)]
struct Remote {
    /// The server
    #[arg(
        long,
        env = "SPARKCAST_SERVER",
        default_value = "http://127.0.0.1:7878",
        value_name = "URL"
    )]
    server: String,
    /// The admin token, or one minted with it
    #[arg(long, env = "SPARKCAST_TOKEN", hide_env_values = true)]
    token: Option<String>,
}

impl Remote {
    fn client(&self) -> Client {
        Client::new(&self.server, self.token.clone())
    }
}

/// Who follows a scene.
#[derive(clap::Args)]
pub struct Watcher {
    /// A token for the scene, unless the address ends in ?token=
    #[arg(long, env = "SPARKCAST_TOKEN", hide_env_values = true)]
    token: Option<String>,
    /// What the server's list of viewers calls this one
    #[arg(long, value_parser = name)]
    name: Option<String>,
}

impl Watcher {
    pub fn at(&self, url: &SceneUrl) -> anyhow::Result<SceneUrl> {
        let url = url.clone().or_token(self.token.clone());
        match &self.name {
            Some(name) => Ok(url.named(name)?),
            None => Ok(url),
        }
    }
}

/// Checks an argument that goes into a path.
fn name(text: &str) -> Result<String, String> {
    check_name(text).map(|()| text.to_owned())
}

fn label(text: &str) -> Result<(String, String), &'static str> {
    text.split_once(':')
        .map(|(key, value)| (key.to_owned(), value.to_owned()))
        .ok_or("expected KEY:VALUE")
}

/// A query string that filters by labels.
fn label_query(labels: &[(String, String)]) -> form_urlencoded::Serializer<'static, String> {
    let mut query = form_urlencoded::Serializer::new(String::new());
    query.extend_pairs(labels.iter().map(|(key, value)| ("label", format!("{key}:{value}"))));
    query
}
