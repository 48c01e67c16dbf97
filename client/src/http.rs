//! Plain requests to a scene's server.

use std::sync::LazyLock;
use std::time::Duration;

use serde_json::Value;
use sparkcast_json::check_name;
use sparkcast_protocol::{AssetHash, AssetKind, Collider};
use ureq::http::{Response, StatusCode};
use ureq::tls::{RootCerts, TlsConfig};
use ureq::{Agent, Body, RequestBuilder};

use crate::SceneUrl;
use crate::preload::Found;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);
const ANSWER_TIMEOUT: Duration = Duration::from_secs(60);
const MAX_BYTES: u64 = 129 << 20;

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

fn with_token<B>(request: RequestBuilder<B>, token: Option<&str>) -> RequestBuilder<B> {
    match token {
        Some(token) => request.header("Authorization", format!("Bearer {token}")),
        None => request,
    }
}

fn call(url: &str, token: Option<&str>, timeout: Duration) -> Result<Response<Body>, ureq::Error> {
    with_token(AGENT.get(url).config().timeout_global(Some(timeout)).build(), token).call()
}

/// The body of an answer that is a success, and that has come whole within `timeout`.
pub fn get(url: &str, token: Option<&str>, timeout: Duration) -> Result<Vec<u8>, Failure> {
    let mut response = call(url, token, timeout)?;
    if !response.status().is_success() {
        return Err(response.status().to_string().into());
    }
    Ok(response.body_mut().with_config().limit(MAX_BYTES).read_to_vec()?)
}

/// An effect's program, or the server's refusal. The outer error is a failure that is worth retrying.
pub(crate) fn program(url: &SceneUrl, token: Option<&str>, effect: &str) -> Result<Found, Failure> {
    if let Err(reason) = check_name(effect) {
        return Ok(Err(reason));
    }
    let address = format!("{}/v1/effects/{effect}/program", url.server());
    let mut response = call(&address, token, ANSWER_TIMEOUT)?;
    let (status, body) =
        (response.status(), response.body_mut().with_config().limit(MAX_BYTES).read_to_vec()?);
    if status.is_server_error() {
        Err(status.to_string().into())
    } else if status.is_success() {
        Ok(serde_json::from_slice(&body).map_err(|error| error.to_string()))
    } else {
        Ok(Err(refusal(status, &body)))
    }
}

/// The file of one of a scene's textures, or one of its meshes baked.
pub fn asset(
    url: &SceneUrl,
    token: Option<&str>,
    (kind, hash): (AssetKind, &AssetHash),
) -> Result<Vec<u8>, Failure> {
    let name: String = form_urlencoded::byte_serialize(hash.0.as_bytes()).collect();
    let file = get(&url.api(&format!("/{}/{name}", kind.plural())), token, ANSWER_TIMEOUT)?;
    if AssetHash::of(&file) == *hash {
        Ok(file)
    } else {
        Err("the server sent another file".into())
    }
}

/// Stores a texture, a mesh or a font on a scene's server.
pub fn store(
    url: &SceneUrl,
    token: Option<&str>,
    (kind, name): (AssetKind, &str),
    file: &[u8],
) -> Result<(), Failure> {
    let request = AGENT.put(format!("{}/v1/{}/{name}", url.server(), kind.plural()));
    let mut response = with_token(request, token).send(file)?;
    match response.status() {
        status if status.is_success() => Ok(()),
        status => Err(refusal(status, &response.body_mut().read_to_vec()?).into()),
    }
}

fn refusal(status: StatusCode, body: &[u8]) -> String {
    let problem: Value = serde_json::from_slice(body).unwrap_or_default();
    problem["detail"].as_str().map_or_else(|| status.to_string(), str::to_owned)
}

/// What one of a scene's solids is made of.
pub(crate) fn collider(
    url: &SceneUrl,
    token: Option<&str>,
    source: &AssetHash,
) -> Result<Collider, Failure> {
    let name: String = form_urlencoded::byte_serialize(source.0.as_bytes()).collect();
    let collider =
        Collider::read(&get(&url.api(&format!("/colliders/{name}")), token, 10 * ANSWER_TIMEOUT)?)?;
    if collider.source == *source {
        Ok(collider)
    } else {
        Err("the server sent another file".into())
    }
}
