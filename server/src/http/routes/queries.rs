//! A scene's `checksum`, `particles` and `viewers`.

use axum::Json;
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::json;
use sparkcast_protocol::Tick;
use sparkcast_scene::requests::schema::name_schema;

use crate::access::Role;
use crate::http::api::{Api, Route};
use crate::http::request::{Names, Query, State, malformed};
use crate::operations::commands::InScene;
use crate::operations::queries::{self, Checksum, ParticleList, Question, Region};
use crate::operations::{Guard, Page, Result, scenes};
use crate::scenes::Presence;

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
    api.route("GET /v1/scenes/{scene}/checksum", Guard::Scene(Role::View), checksum)
        .named("getChecksum", "Compute a tick's particles on the server")
        .at_tick()
        .answers::<Checksum>(200, "Their count and checksum");
    let numbers = |example| json!({ "type": "string", "examples": [example] });
    api.route("GET /v1/scenes/{scene}/particles", Guard::Scene(Role::View), particles)
        .named("listParticles", "Count and list the particles in a region")
        .at_tick()
        .query("sphere", "`x,y,z,radius`, or `x,y,radius` for any z", numbers("0,2,1.5"))
        .query("box", "Two corners: `x,y,z,x,y,z`, or `x,y,x,y` for any z", numbers("-1,0,1,2"))
        .query("emitter", "Only this emitter's", name_schema("A name"))
        .by_label()
        .query("layer", "Only those of layers with this name", name_schema("A name"))
        .paged(0)
        .query(
            "after",
            "The last page's `next`",
            json!({ "type": "integer", "minimum": 0, "maximum": u32::MAX }),
        )
        .answers::<ParticleList>(200, "Their count, and one page");
    api.route("GET /v1/scenes/{scene}/viewers", Guard::Scene(Role::View), viewers)
        .named("listViewers", "List who is watching, and how each is doing")
        .paged(1)
        .query("after", "The last page's `next`", name_schema("An id"))
        .answers::<ViewerList>(200, "One page, in order of joining");
}

impl Route {
    fn at_tick(&mut self) -> &mut Route {
        let when = "From 12 s ago to 2 minutes ahead; it waits until that is settled. Default: the present";
        let schema = json!({ "type": "integer", "minimum": i64::MIN, "maximum": i64::MAX });
        self.query("tick", when, schema)
    }
}

fn tick(query: &Query) -> Result<Option<Tick>> {
    query.one("tick", "a whole number", |tick| tick.parse().ok().map(Tick))
}

fn region(query: &Query) -> Result<Region> {
    let numbers = |text: &str| -> Option<Vec<f64>> {
        text.split(',').map(|it| it.trim().parse().ok().filter(|it: &f64| it.is_finite())).collect()
    };
    let sphere = query.one("sphere", "x,y,z,radius or x,y,radius", |text| {
        let mut center = numbers(text).filter(|it| [3, 4].contains(&it.len()))?;
        let radius = center.pop().filter(|&radius| radius >= 0.0)?;
        Some(Region::Sphere { center, radius })
    })?;
    let block = query.one("box", "two corners: x,y,z,x,y,z or x,y,x,y", |text| {
        let all = numbers(text).filter(|it| [4, 6].contains(&it.len()))?;
        let (one, other) = all.split_at(all.len() / 2);
        Some(Region::Box {
            corners: one.iter().zip(other).map(|(a, b)| [a.min(*b), a.max(*b)]).collect(),
        })
    })?;
    match (sphere, block) {
        (Some(_), Some(_)) => Err(malformed("give either ?sphere= or ?box=")),
        (sphere, block) => Ok(sphere.or(block).unwrap_or(Region::Everywhere)),
    }
}

async fn checksum(within: InScene, query: Query) -> Result<Json<Checksum>> {
    query.only(&["tick"])?;
    queries::checksum(&within, tick(&query)?).await.map(Json)
}

async fn particles(within: InScene, query: Query) -> Result<Json<ParticleList>> {
    query.only(&["tick", "sphere", "box", "emitter", "label", "layer", "limit", "after"])?;
    let after = query.one("after", "the last page's \"next\"", |text| text.parse::<u32>().ok())?;
    if after.is_some() && !query.has("tick") {
        return Err(malformed("?after= needs the first page's ?tick="));
    }
    let (emitter, labels, tick) = (query.name("emitter")?, query.labels()?, tick(&query)?);
    let (region, layer, limit) = (region(&query)?, query.name("layer")?, query.page_size(0)?);
    let after = after.unwrap_or(0) as usize;
    let question = Question { region, emitter, labels, layer, after, limit };
    queries::particles(&within, tick, question).await.map(Json)
}

async fn viewers(app: State, Names([scene]): Names<1>, query: Query) -> Result<Json<ViewerList>> {
    query.only(&["limit", "after"])?;
    let page = Page { after: query.name("after")?.unwrap_or_default(), size: query.page_size(1)? };
    let (found, next) = scenes::viewers(&app, scene, page).await?;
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
