//! Plain requests to a scene's server.

use std::time::Duration;

use ureq::tls::{RootCerts, TlsConfig};
use ureq::{Agent, RequestBuilder};

/// A client that gives up on a request after `timeout`.
#[doc(hidden)]
pub fn agent(timeout: Duration) -> Agent {
    let tls = TlsConfig::builder().root_certs(RootCerts::PlatformVerifier).build();
    // The websocket takes no proxy and no redirect either.
    let config = Agent::config_builder().proxy(None).max_redirects(0).http_status_as_error(false);
    config.tls_config(tls).timeout_global(Some(timeout)).build().into()
}

#[doc(hidden)]
pub fn authorized<Body>(
    request: RequestBuilder<Body>,
    token: Option<&str>,
) -> RequestBuilder<Body> {
    match token {
        Some(token) => request.header("Authorization", format!("Bearer {token}")),
        None => request,
    }
}
