//! Keeps foreign web pages out. A browser says which page sent a request in `Origin`, and which
//! name it believes the server has in `Host`.

use std::net::IpAddr;
use std::time::Duration;

use axum::extract::Request;
use axum::http::header::{
    AUTHORIZATION, CONTENT_TYPE, ETAG, HOST, IF_MATCH, IF_NONE_MATCH, LOCATION, ORIGIN, RETRY_AFTER,
};
use axum::http::uri::Authority;
use axum::http::{HeaderName, HeaderValue, Uri, Version};
use sparkcast_scene::requests::answers::Kind;
use tower_http::cors::{AllowMethods, AllowOrigin, CorsLayer};

use super::request::{IDEMPOTENCY_KEY, LAST_EVENT_ID, Query};
use crate::access::Access;
use crate::operations::{Problem, Result};

/// What the names of the headers that proxies and tunnels add begin with.
const FORWARDING: [&str; 11] = [
    "forwarded",
    "via",
    "x-forwarded-",
    "x-original-",
    "x-real-ip",
    "x-client-ip",
    "x-envoy-",
    "true-client-ip",
    "cdn-loop",
    "cf-",
    "tailscale-",
];

pub(crate) enum Origins {
    Any,
    Listed(Vec<HeaderValue>),
}

impl Origins {
    pub fn parse(texts: &[String]) -> Result<Origins, String> {
        if texts.iter().any(|text| text == "*") {
            return Ok(Origins::Any);
        }
        let parse = |text: &String| {
            normalized(text)
                .ok_or_else(|| format!("{text:?} is not an origin such as https://example.com"))
        };
        texts.iter().map(parse).collect::<Result<_, _>>().map(Origins::Listed)
    }

    /// What lets the listed pages read answers, if any are listed.
    pub(super) fn cors(&self) -> Option<CorsLayer> {
        let origins = match self {
            Origins::Any => AllowOrigin::any(),
            Origins::Listed(origins) if origins.is_empty() => return None,
            Origins::Listed(origins) => AllowOrigin::list(origins.clone()),
        };
        let cors = CorsLayer::new()
            .allow_origin(origins)
            .allow_methods(AllowMethods::mirror_request())
            .allow_headers([
                AUTHORIZATION,
                CONTENT_TYPE,
                IDEMPOTENCY_KEY,
                IF_MATCH,
                IF_NONE_MATCH,
                LAST_EVENT_ID,
            ])
            .expose_headers([ETAG, LOCATION, RETRY_AFTER]);
        Some(cors.max_age(Duration::from_secs(3600)))
    }

    /// CORS alone would hide only the answer: a form's POST and a websocket would still act.
    pub(super) fn check(&self, request: &Request, access: &Access) -> Result<()> {
        let (headers, is_open) = (request.headers(), access.is_open());
        let header = |name: &str| headers.get(name).map(|value| value.to_str().unwrap_or_default());
        let host = header(HOST.as_str());
        // A page can make its own name resolve to loopback, and is then of the same origin.
        if is_open && !host.is_none_or(names_loopback) {
            return refuse(
                "without an admin token (--token), the Host must be localhost or a loopback address",
            );
        }
        // A proxy may have rewritten the Host. Browsers say no more than the Origin over plain HTTP.
        let is_vouched_for = || {
            let pass = Query::of(request.uri()).and_then(|it| it.name("page")).ok().flatten();
            header("sec-fetch-site") == Some("same-origin")
                || pass.is_some() && pass == access.page_pass()
        };
        let is_foreign = match (headers.get(ORIGIN), self) {
            (_, Origins::Any) => false,
            (Some(origin), Origins::Listed(listed)) => {
                let own = origin.to_str().ok().and_then(|it| it.split_once("://")).zip(host);
                let is_own = own.is_some_and(|((_, it), host)| it.eq_ignore_ascii_case(host));
                !is_own && !listed.contains(origin) && (is_open || !is_vouched_for())
            }
            // An image or a script has no Origin, and could still start a checksum.
            (None, _) => {
                is_open
                    && header("sec-fetch-site") == Some("cross-site")
                    && header("sec-fetch-mode") != Some("navigate")
            }
        };
        if is_foreign {
            refuse("this page's Origin is not allowed; list it with --allow-origin")
        } else {
            Ok(())
        }
    }
}

/// Refuses what shows that it came through a proxy or a tunnel. Loopback then says nothing of its sender.
pub(super) fn check_direct(request: &Request) -> Result<()> {
    let is_telltale = |name: &&str| FORWARDING.iter().any(|start| name.starts_with(start));
    let header = request.headers().keys().map(HeaderName::as_str).find(is_telltale);
    // nginx adds no header unless it is told to, but speaks this version.
    match header.or((request.version() < Version::HTTP_11).then_some("HTTP/1.0")) {
        Some(sign) => refuse(&format!(
            "this request was forwarded ({sign}), which needs a server with an admin token (--token)"
        )),
        None => Ok(()),
    }
}

fn refuse(why: &str) -> Result<()> {
    Err(Problem::new(Kind::Forbidden, why))
}

/// An origin as a browser writes it.
fn normalized(text: &str) -> Option<HeaderValue> {
    let uri: Uri = text.to_lowercase().parse().ok().filter(|uri: &Uri| uri.path() == "/")?;
    let (scheme, authority) = (uri.scheme_str()?, uri.authority()?);
    let is_default_port =
        matches!((scheme, authority.port_u16()), ("http", Some(80)) | ("https", Some(443)));
    let authority = if is_default_port { authority.host() } else { authority.as_str() };
    format!("{scheme}://{authority}").parse().ok()
}

fn names_loopback(host: &str) -> bool {
    host.parse().is_ok_and(|authority: Authority| {
        let name = authority.host().trim_matches(['[', ']']);
        name.eq_ignore_ascii_case("localhost")
            || name.parse().is_ok_and(|it: IpAddr| it.to_canonical().is_loopback())
    })
}
