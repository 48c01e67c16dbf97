//! `/v1/scenes/{scene}/viewers`.

use std::sync::Arc;

use axum::Json;
use schemars::JsonSchema;
use serde::Serialize;

use super::State;
use super::api::{Api, name_schema};
use super::guard::Guard;
use super::problem::Result;
use super::request::{Names, Query};
use crate::access::Role;
use crate::host::{Host, Presence};

#[derive(Serialize, JsonSchema)]
struct ViewerList {
    viewers: Vec<ViewerView>,
    /// Pass it as `?after=` for the next page. It is null on the last.
    next: Option<String>,
}

/// All but `id` and `join_tick` is the viewer's own word, and null until it has given it.
#[derive(Serialize, JsonSchema)]
#[schemars(rename = "Viewer")]
struct ViewerView {
    /// Its connection's.
    id: String,
    name: Option<String>,
    /// A tick.
    join_tick: i64,
    /// The tick that it had last shown when it last reported, which it does every 5 or 6 s.
    frame_tick: Option<i64>,
    /// Frames a second.
    frame_rate: Option<f64>,
    /// The most that its clock can be off.
    clock_error_ms: Option<f64>,
    round_trip_ms: Option<f64>,
    particles: Option<u64>,
    /// Its GPU and back end.
    adapter: Option<String>,
    /// Whether that computed a known checksum when the viewer started.
    self_test_passed: Option<bool>,
    /// What is wrong with it, or with a back end that was passed over for it.
    device_problem: Option<String>,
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
    let here = app.scenes.running(&scene).map(|host| host.roster.after(&after, limit + 1));
    let mut found = here.unwrap_or_default();
    if let Some(cluster) = app.services.cluster() {
        found.extend(cluster.viewers_elsewhere(&scene, &after, limit + 1).await);
        found.sort_by(|a, b| a.0.cmp(&b.0));
    }
    // Screens may be waiting for a scene that is yet to be made.
    let is_awaited = |host: Arc<Host>| !host.roster.after("", 1).is_empty();
    if found.is_empty() && !app.scenes.running(&scene).is_some_and(is_awaited) {
        app.existing(&scene)?;
    }
    let next = (found.len() > limit).then(|| found[limit - 1].0.clone());
    found.truncate(limit);
    let view = |(id, Presence { name, joined, report })| ViewerView {
        id,
        name,
        join_tick: joined.0,
        frame_tick: report.tick.map(|tick| tick.0),
        frame_rate: report.frame_rate,
        clock_error_ms: report.clock_error.map(|micros| micros / 1000.0),
        round_trip_ms: report.round_trip.map(|micros| micros / 1000.0),
        particles: report.particles,
        adapter: report.adapter,
        self_test_passed: report.self_test_passed,
        device_problem: report.device_problem,
    };
    Ok(Json(ViewerList { viewers: found.into_iter().map(view).collect(), next }))
}
