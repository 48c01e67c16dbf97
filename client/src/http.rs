//! Plain requests to a scene's server.

use std::sync::LazyLock;
use std::time::Duration;

use sparkcast_protocol::TextureHash;
use ureq::Agent;
use ureq::tls::{RootCerts, TlsConfig};

use crate::SceneUrl;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);
const ANSWER_TIMEOUT: Duration = Duration::from_secs(60);
const MAX_BYTES: u64 = 64 << 20;

pub type Failure = Box<dyn std::error::Error + Send + Sync>;

/// Like the websocket it takes no redirect, and no proxy: one that is set for the web would swallow calls
/// to localhost.
pub static AGENT: LazyLock<Agent> = LazyLock::new(|| {
    let config = Agent::config_builder()
        .proxy(None)
        .max_redirects(0)
        .tls_config(TlsConfig::builder().root_certs(RootCerts::PlatformVerifier).build())
        .http_status_as_error(false)
        .timeout_connect(Some(CONNECT_TIMEOUT))
        .timeout_recv_response(Some(ANSWER_TIMEOUT));
    config.build().into()
});

/// The body of an answer that is a success, and that has come whole within `timeout`.
pub fn get(url: &str, token: Option<&str>, timeout: Duration) -> Result<Vec<u8>, Failure> {
    let mut request = AGENT.get(url).config().timeout_global(Some(timeout)).build();
    if let Some(token) = token {
        request = request.header("Authorization", format!("Bearer {token}"));
    }
    let mut response = request.call()?;
    if !response.status().is_success() {
        return Err(response.status().to_string().into());
    }
    Ok(response.body_mut().with_config().limit(MAX_BYTES).read_to_vec()?)
}

/// The file of one of a scene's textures.
pub fn texture(
    url: &SceneUrl,
    token: Option<&str>,
    hash: &TextureHash,
) -> Result<Vec<u8>, Failure> {
    let name: String = form_urlencoded::byte_serialize(hash.0.as_bytes()).collect();
    let file = get(&url.api(&format!("/textures/{name}")), token, ANSWER_TIMEOUT)?;
    if TextureHash::of(&file) == *hash {
        Ok(file)
    } else {
        Err("the server sent another file".into())
    }
}
