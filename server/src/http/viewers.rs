//! `/v1/scenes/{scene}/viewers`.

use axum::Json;
use schemars::JsonSchema;
use serde::Serialize;

use super::State;
use super::api::{Api, name_schema};
use super::guard::Guard;
use super::problem::Result;
use super::request::{Names, Query};
use crate::access::Role;
use crate::host::Presence;

#[derive(Serialize, JsonSchema)]
struct ViewerList {
    viewers: Vec<ViewerView>,
    /// Pass it as `?after=` for the next page. It is null on the last.
    next: Option<String>,
}

/// All but `id` and `joined` is the viewer's own word, and null until it has given it.
#[derive(Serialize, JsonSchema)]
struct ViewerView {
    /// Its connection's.
    id: String,
    name: Option<String>,
    /// A tick.
    joined: i64,
    /// The tick that it had last shown when it last reported, which it does every 5 or 6 s.
    last_frame: Option<i64>,
    /// Frames a second.
    frame_rate: Option<f64>,
    /// The most that its clock can be off.
    clock_error_ms: Option<f64>,
    round_trip_ms: Option<f64>,
    particles: Option<u64>,
    /// Its GPU and back end.
    adapter: Option<String>,
}

pub(super) fn routes(api: &mut Api) {
    api.route("GET /v1/scenes/{scene}/viewers", Guard::Scene(Role::View), list)
        .named("listViewers", "List who is watching, and how each is doing")
        .paged(1)
        .query("after", "The last page's `next`", name_schema("An id"))
        .answers::<ViewerList>(200, "One page, in order of joining");
}

async fn list(app: State, Names([scene]): Names<1>, query: Query) -> Result<Json<ViewerList>> {
    query.only(&["limit", "after"])?;
    let (after, limit) = (query.name("after")?.unwrap_or_default(), query.page_size(1)?);
    // Screens may be waiting for a scene that is yet to be made.
    let awaited = app.scenes.running(&scene).filter(|host| !host.roster.after("", 1).is_empty());
    let mut found =
        awaited.map_or_else(|| app.existing(&scene), Ok)?.roster.after(&after, limit + 1);
    let next = (found.len() > limit).then(|| found[limit - 1].0.clone());
    found.truncate(limit);
    let view = |(id, Presence { name, joined, report })| ViewerView {
        id,
        name,
        joined: joined.0,
        last_frame: report.tick.map(|tick| tick.0),
        frame_rate: report.frame_rate,
        clock_error_ms: report.clock_error.map(|micros| micros / 1000.0),
        round_trip_ms: report.round_trip.map(|micros| micros / 1000.0),
        particles: report.particles,
        adapter: report.adapter,
    };
    Ok(Json(ViewerList { viewers: found.into_iter().map(view).collect(), next }))
}
