//! Fetches a file from the origins that a trigger lists, and from nowhere else.

use std::sync::LazyLock;
use std::time::Instant;

use ureq::Agent;
use ureq::tls::{RootCerts, TlsConfig};
use url::Url;

const MAX_BYTES: u64 = 4 << 20;
const MAX_ADDRESS_BYTES: usize = 2048;
const MAX_REDIRECTS: usize = 3;
pub(super) const TOO_SLOW: &str = "it took too long";

/// It follows no redirect by itself, since each has to be checked.
static AGENT: LazyLock<Agent> = LazyLock::new(|| {
    let config = Agent::config_builder()
        .proxy(None)
        .max_redirects(0)
        .http_status_as_error(false)
        .tls_config(TlsConfig::builder().root_certs(RootCerts::PlatformVerifier).build())
        .user_agent(concat!("sparkcast/", env!("CARGO_PKG_VERSION")))
        .accept("image/webp, image/png, image/gif, image/jpeg");
    config.build().into()
});

pub(super) fn is_listed(url: &Url, origins: &[String]) -> bool {
    let is_plain = url.username().is_empty() && url.password().is_none() && url.has_host();
    is_plain
        && url.as_str().len() <= MAX_ADDRESS_BYTES
        && origins.contains(&url.origin().ascii_serialization())
}

pub(super) fn get(mut url: Url, origins: &[String], deadline: Instant) -> Result<Vec<u8>, String> {
    let explain = |error| match error {
        ureq::Error::Timeout(_) => TOO_SLOW.to_owned(),
        ureq::Error::BodyExceedsLimit(_) => format!("it has over {} MiB", MAX_BYTES >> 20),
        other => other.to_string(),
    };
    for _ in 0..=MAX_REDIRECTS {
        let left = deadline.checked_duration_since(Instant::now()).ok_or(TOO_SLOW)?;
        let request = AGENT.get(url.as_str()).config().timeout_global(Some(left)).build();
        let mut answer = request.call().map_err(explain)?;
        let location = answer.headers().get("location").and_then(|it| it.to_str().ok());
        match (answer.status(), location) {
            (status, _) if status.is_success() => {
                return answer
                    .body_mut()
                    .with_config()
                    .limit(MAX_BYTES)
                    .read_to_vec()
                    .map_err(explain);
            }
            (status, Some(location)) if status.is_redirection() => {
                let next = url.join(location).ok().filter(|it| is_listed(it, origins));
                url = next.ok_or("it redirects to an origin that is not listed")?;
            }
            (status, _) => return Err(format!("the answer was {status}")),
        }
    }
    Err("it redirects too often".to_owned())
}
