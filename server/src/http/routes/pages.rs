//! The browser viewer, the studio and the doctor's page, which are embedded.

use std::fmt::Write;
use std::future::ready;
use std::sync::LazyLock;

use axum::extract::{Path, RawQuery};
use axum::http::header::{
    ACCEPT_ENCODING, CACHE_CONTROL, CONTENT_ENCODING, CONTENT_SECURITY_POLICY, CONTENT_TYPE, ETAG,
    REFERRER_POLICY, VARY,
};
use axum::http::{HeaderMap, HeaderValue};
use axum::response::{IntoResponse, Redirect, Response};
use axum::{Extension, Json};
use qrcodegen::{QrCode, QrCodeEcc};
use serde_json::{Value, json};
use sparkcast_effect::Geometry;
use sparkcast_protocol::{AssetHash, Mesh};
use sparkcast_scene::Golden;

use crate::http::answers::Preconditions;
use crate::http::api::Api;
use crate::http::request::{Names, Query, State, malformed};
use crate::operations::commands::Body;
use crate::operations::{Caller, Guard, Problem, Result, previews};

/// Any page may load them, so that they can say why the server then refuses that page.
pub(crate) const MODULES: [&str; 4] =
    ["/sparkcast.js", "/sparkcast-three.js", "/sparkcast-pixi.js", "/sparkcast-webgl2.js"];
pub(crate) const PARTS: &str = "/web/{*path}";
pub(crate) const MESHES: &str = "/meshes/{name}";

/// The light border that scanners need, in modules.
const QUIET_ZONE: i32 = 4;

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
    let file = |path, policy| move |asking: Asking| ready(serve(path, policy, asking));
    api.route("GET /", Guard::Open, file("studio/index.html", STRICT_POLICY))
        .named("getStudio", "The studio")
        .answers_in(200, "The page", &["text/html"]);
    api.route("GET /view/{scene}", Guard::Open, scene_page)
        .named("getScenePage", "A scene's page, which is also its address for other viewers")
        .answers_in(200, "The page", &["text/html"]);
    api.route("GET /doctor", Guard::Open, file("doctor/index.html", STRICT_POLICY))
        .named("getDoctor", "A page that tests a browser and its GPU against known checksums")
        .answers_in(200, "The page", &["text/html"]);
    api.route("GET /sparkcast.js", Guard::Open, file("sparkcast.js", STRICT_POLICY))
        .named("getModule", "The browser viewer as an ES module")
        .answers_in(200, "The module", &["text/javascript"]);
    api.route("GET /sparkcast-three.js", Guard::Open, file("sparkcast-three.js", STRICT_POLICY))
        .named("getThreeModule", "The viewer as an object of three.js, which it imports")
        .answers_in(200, "The module", &["text/javascript"]);
    api.route("GET /sparkcast-pixi.js", Guard::Open, file("sparkcast-pixi.js", STRICT_POLICY))
        .named("getPixiModule", "The viewer as a container of Pixi, which it imports")
        .answers_in(200, "The module", &["text/javascript"]);
    api.route("GET /sparkcast-webgl2.js", Guard::Open, file("sparkcast-webgl2.js", STRICT_POLICY))
        .named("getWebGl2Module", "The viewer for any WebGL2 context")
        .answers_in(200, "The module", &["text/javascript"]);
    api.route("GET /sparkcast.d.ts", Guard::Open, file("sparkcast.d.ts", STRICT_POLICY))
        .named("getModuleTypes", "Its type declarations")
        .answers_in(200, "TypeScript", &["text/plain"]);
    api.route("GET /meshes/{name}", Guard::Open, built_in_mesh)
        .named("getBuiltInMesh", "A built-in mesh, baked for viewers")
        .answers_in(200, "The mesh, with an ETag", &[Geometry::MEDIA_TYPE]);
}

/// What those pages load and ask for, and addresses that visitors mistype.
pub(super) fn parts(api: &mut Api) {
    api.route("GET /view/", Guard::Open, scene_page);
    api.route("GET /view/{scene}/", Guard::Open, without_slash);
    api.route("POST /web/preview", Guard::AnyToken, preview);
    api.route("GET /web/qr", Guard::AnyToken, qr_code);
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

/// The page itself tells a visitor of a name that is missing or malformed.
async fn scene_page(asking: Asking) -> Result<Response> {
    serve("view/index.html", VIEWER_POLICY, asking)
}

/// The new address is relative, so it keeps any path that a proxy adds.
async fn without_slash(Names([scene]): Names<1>, RawQuery(query): RawQuery) -> Redirect {
    let query = query.map(|it| format!("?{it}")).unwrap_or_default();
    Redirect::temporary(&format!("../{scene}{query}"))
}

fn serve(path: &str, policy: &'static str, (headers, conditions): Asking) -> Result<Response> {
    let file =
        sparkcast_web::file(path).ok_or_else(|| Problem::not_found("there is no such file"))?;
    let lists = headers.get_all(ACCEPT_ENCODING).iter().filter_map(|it| it.to_str().ok());
    let mut answer = match lists.flat_map(|it| it.split(',')).any(|it| it.trim() == "gzip") {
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

async fn built_in_mesh(Names([name]): Names<1>, conditions: Preconditions) -> Result<Response> {
    let mesh =
        Mesh::BUILT_IN.iter().find(|it| it.0 == name).and_then(|it| Geometry::built_in(&it.1));
    let absent = || Problem::not_found(format!("there is no built-in mesh {name:?}"));
    let baked = mesh.ok_or_else(absent)?.baked();
    let headers = [(CONTENT_TYPE, Geometry::MEDIA_TYPE), (CACHE_CONTROL, "no-cache")];
    Ok(conditions.answer(&AssetHash::of(&baked).0, (headers, baked)))
}

async fn preview(app: State, caller: Extension<Caller>, body: Body) -> Result<Json<Value>> {
    previews::preview(&app, &caller, &body.root()).await.map(Json)
}

async fn qr_code(query: Query) -> Result<impl IntoResponse> {
    let encode = |text: &str| QrCode::encode_text(text, QrCodeEcc::Low).ok();
    let code = query.one("text", "at most 2,953 bytes", encode)?;
    let code = code.ok_or_else(|| malformed("?text= is required"))?;
    let (side, mut path) = (code.size() + 2 * QUIET_ZONE, String::new());
    for (x, y) in (0..side).flat_map(|y| (0..side).map(move |x| (x, y))) {
        if code.get_module(x - QUIET_ZONE, y - QUIET_ZONE) {
            _ = write!(path, "M{x} {y}h1v1h-1z");
        }
    }
    let svg = format!(
        r##"<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {side} {side}" shape-rendering="crispEdges"><path fill="#fff" d="M0 0h{side}v{side}H0z"/><path d="{path}"/></svg>"##
    );
    // The text may hold a token.
    Ok(([(CONTENT_TYPE, "image/svg+xml"), (CACHE_CONTROL, "no-store")], svg))
}
