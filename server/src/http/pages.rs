//! The browser viewer, the studio and the doctor's page, which are embedded.

use std::sync::LazyLock;

use axum::Json;
use axum::extract::Path;
use axum::http::header::{
    ACCEPT_ENCODING, CACHE_CONTROL, CONTENT_ENCODING, CONTENT_SECURITY_POLICY, CONTENT_TYPE, ETAG,
    REFERRER_POLICY, VARY,
};
use axum::http::{HeaderMap, HeaderValue};
use axum::response::{IntoResponse, Response};
use serde_json::{Value, json};
use sparkcast_scene::Golden;

use super::State;
use super::api::Api;
use super::guard::Guard;
use super::preconditions::Preconditions;
use super::problem::{Kind, Problem, Result};
use super::request::Names;

/// Any page may load it, so that it can say why the server then refuses that page.
pub(super) const MODULE: &str = "/sparkcast.js";
pub(super) const PARTS: &str = "/web/{*path}";

macro_rules! policy {
    ($more:literal) => {
        concat!(
            "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data: blob:; ",
            "connect-src 'self'; font-src 'self'; base-uri 'none'; form-action 'none'",
            $more
        )
    };
}

/// A viewer is meant to be framed, and the studio must not be.
const VIEWER_POLICY: &str = policy!("");
const STRICT_POLICY: &str = policy!("; frame-src 'self'; frame-ancestors 'none'");

/// What the doctor's page tests against.
static GOLDENS: LazyLock<String> = LazyLock::new(|| {
    let describe = |golden: &Golden| {
        let Golden { name, tick, particles, checksum, .. } = golden;
        json!({ "name": name, "tick": tick, "particles": particles, "checksum": checksum, "timeline": golden.timeline() })
    };
    let goldens: Value = Golden::all().iter().map(describe).collect();
    json!({ "version": env!("CARGO_PKG_VERSION"), "goldens": goldens }).to_string()
});

type Asking = (HeaderMap, Preconditions);

pub(super) fn routes(api: &mut Api) {
    api.route("GET /", Guard::Open, async |asking: Asking| {
        serve("studio/index.html", STRICT_POLICY, asking)
    })
    .named("getStudio", "The studio")
    .answers_in(200, "The page", &["text/html"]);
    api.route("GET /view/{scene}", Guard::Open, async |_: Names<1>, asking: Asking| {
        serve("view/index.html", VIEWER_POLICY, asking)
    })
    .named("getScenePage", "A scene's page, which is also its address for other viewers")
    .answers_in(200, "The page", &["text/html"]);
    api.route("GET /doctor", Guard::Open, async |asking: Asking| {
        serve("doctor/index.html", STRICT_POLICY, asking)
    })
    .named("getDoctor", "A page that tests a browser and its GPU against known checksums")
    .answers_in(200, "The page", &["text/html"]);
    api.route("GET /sparkcast.js", Guard::Open, async |asking: Asking| {
        serve("sparkcast.js", STRICT_POLICY, asking)
    })
    .named("getModule", "The browser viewer as an ES module")
    .answers_in(200, "The module", &["text/javascript"]);
    api.route("GET /sparkcast.d.ts", Guard::Open, async |asking: Asking| {
        serve("sparkcast.d.ts", STRICT_POLICY, asking)
    })
    .named("getModuleTypes", "Its type declarations")
    .answers_in(200, "TypeScript", &["text/plain"]);
}

/// What those pages load.
pub(super) fn parts(api: &mut Api) {
    api.route("GET /web/pass", Guard::Open, async |app: State| {
        ([(CACHE_CONTROL, "no-store")], Json(json!({ "pass": app.access.page_pass() })))
    });
    api.route("GET /web/goldens", Guard::Open, async || {
        ([(CONTENT_TYPE, "application/json"), (CACHE_CONTROL, "no-cache")], GOLDENS.as_str())
    });
    api.route("GET /web/{*path}", Guard::Open, async |Path(path): Path<String>, asking: Asking| {
        serve(&path, STRICT_POLICY, asking)
    });
}

fn serve(path: &str, policy: &'static str, (headers, conditions): Asking) -> Result<Response> {
    let file = sparkcast_web::file(path)
        .ok_or_else(|| Problem::new(Kind::NotFound, "there is no such file"))?;
    let encodings = headers
        .get_all(ACCEPT_ENCODING)
        .iter()
        .filter_map(|it| it.to_str().ok())
        .flat_map(|it| it.split(','));
    let mut answer = match encodings.map(str::trim).any(|it| it == "gzip") {
        true => ([(CONTENT_ENCODING, "gzip")], file.gzipped).into_response(),
        false => file.bytes.into_response(),
    };
    answer.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static(file.content_type));
    // A page's address may hold a token.
    let rules = [
        (CONTENT_SECURITY_POLICY, policy),
        (REFERRER_POLICY, "same-origin"),
        (CACHE_CONTROL, "no-cache"),
        (VARY, "accept-encoding"),
    ];
    let hash = file.etag.trim_start_matches("W/").trim_matches('"');
    Ok((rules, [(ETAG, file.etag)], conditions.answer(hash, answer)).into_response())
}
