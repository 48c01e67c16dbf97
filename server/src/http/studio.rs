//! What the studio asks of the server beyond the API.

use std::fmt::Write;

use axum::Json;
use axum::http::header::{CACHE_CONTROL, CONTENT_TYPE};
use axum::response::IntoResponse;
use qrcodegen::{QrCode, QrCodeEcc};
use serde_json::{Value, json};
use sparkcast_protocol::{Event, TICKS_PER_SECOND, Tick, Timeline};
use sparkcast_scene::requests::emitters::ticks;
use sparkcast_scene::{Command, EmitterSpec, LocalScene, Refusal};
use sparkcast_sim::Bounds;

use super::State;
use super::api::Api;
use super::effects::check_limits;
use super::guard::{Guard, Pass};
use super::problem::{Problem, Result};
use super::request::{Body, Query, malformed};
use crate::access::Role;
use crate::checksums::Failure;

const USUAL_TICKS: u32 = 10 * TICKS_PER_SECOND as u32;
const MAX_SECONDS: f64 = 60.0;
/// A preview's bounds hold what is there at this many moments.
const SURVEYS: i64 = 8;
/// The light border that scanners need, in modules.
const QUIET_ZONE: i32 = 4;

pub(super) fn routes(api: &mut Api) {
    api.route("POST /web/preview", Guard::AnyToken, preview);
    api.route("GET /web/qr", Guard::AnyToken, qr_code);
}

async fn preview(app: State, pass: axum::Extension<Pass>, body: Body) -> Result<Json<Value>> {
    let fields = body.root().object(&["effect", "seed", "params", "seconds"])?;
    if body.value["effect"].is_object() {
        pass.check_for(&app, Guard::Server(Role::Admin), "")?;
    }
    let most = fields.optional("seconds", |it| ticks(it, MAX_SECONDS))?.unwrap_or(USUAL_TICKS);
    let spec = app.library.spec(&fields)?;
    check_limits(&spec.compiled, &app.services.limits, "/effect")?;
    let workers = &app.services.workers;
    let place = workers.place().map_err(Failure::Busy)?;
    let rehearsed = workers.run(move || (rehearse(spec, Tick(most.into())), place).0).await;
    Ok(Json(rehearsed.ok_or_else(Problem::stopping)??))
}

/// A timeline that forgets nothing, up to a tick or to the effect's end.
fn rehearse(spec: EmitterSpec, most: Tick) -> std::result::Result<Value, Refusal> {
    let (mut scene, mut timeline, id) =
        (LocalScene::default(), Timeline::default(), LocalScene::first_id());
    scene.submit(Command::Create(id.clone(), Box::new(spec)))?;
    let mut end = Tick(0);
    while end < most && scene.has_emitter(&id) {
        end = end + 1;
        scene.pass_to(end);
    }
    let kept = scene.take_events().into_iter().filter(|it| !matches!(it, Event::Forgotten { .. }));
    kept.for_each(|event| _ = timeline.apply(event));
    let moments = (1..=SURVEYS).map(|survey| Tick(end.0 * survey / (SURVEYS + 1)));
    let bounds = moments.filter_map(|tick| Bounds::of(&timeline, tick)).reduce(Bounds::union);
    let bounds = bounds.map(|Bounds { low, high }| json!({ "low": low, "high": high }));
    Ok(json!({ "timeline": timeline, "ticks": end, "bounds": bounds }))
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
