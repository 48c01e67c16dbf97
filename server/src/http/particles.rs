//! `/v1/scenes/{scene}/particles`: which are where at a tick.

use axum::Json;
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::json;
use sparkcast_protocol::{Layer, Position, TICKS_PER_SECOND, Tick, Timeline};
use sparkcast_sim::{Found, Sighting, search};

use super::State;
use super::api::{Api, name_schema};
use super::checksum::tick_in;
use super::guard::Guard;
use super::problem::{Problem, Result};
use super::request::{Names, Query, malformed};
use crate::access::Role;
use crate::checksums::{Failure, check_history, check_steps};
use crate::limits::Limit;

#[derive(Serialize, JsonSchema)]
struct ParticleList {
    tick: i64,
    /// How many match, on all pages.
    count: usize,
    particles: Vec<Particle>,
    /// Pass it as `?after=`, with `?tick=`, for the next page. It is null on the last.
    next: Option<usize>,
}

#[derive(Serialize, JsonSchema)]
struct Particle {
    /// Its name, which no other particle of the scene has. Its events give the same.
    id: String,
    /// A hash of its identity, which two may share.
    particle: u32,
    emitter: String,
    layer: String,
    /// In seconds.
    age: f64,
    position: [f64; 3],
    /// In units a second. In a local layer it is relative to the emitter.
    velocity: [f64; 3],
}

/// With two axes it reaches through every z. Its surface belongs to it.
enum Region {
    Everywhere,
    Sphere { center: Vec<f64>, radius: f64 },
    Box { corners: Vec<[f64; 2]> },
}

struct Question {
    tick: Tick,
    region: Region,
    layer: Option<String>,
    after: usize,
    limit: usize,
}

pub(super) fn routes(api: &mut Api) {
    let numbers = |example| json!({ "type": "string", "examples": [example] });
    api.route("GET /v1/scenes/{scene}/particles", Guard::Scene(Role::View), list)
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
}

impl Region {
    fn of(query: &Query) -> Result<Region> {
        let numbers = |text: &str| -> Option<Vec<f64>> {
            text.split(',')
                .map(|it| it.trim().parse().ok().filter(|it: &f64| it.is_finite()))
                .collect()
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

    fn contains(&self, point: [f64; 3]) -> bool {
        match self {
            Region::Everywhere => true,
            Region::Sphere { center, radius } => {
                center.iter().zip(point).map(|(a, b)| (a - b) * (a - b)).sum::<f64>()
                    <= radius * radius
            }
            Region::Box { corners } => {
                corners.iter().zip(point).all(|(&[low, high], it)| (low..=high).contains(&it))
            }
        }
    }
}

impl Question {
    fn answer(
        self,
        timeline: &Timeline,
        budget: Limit,
    ) -> std::result::Result<ParticleList, Failure> {
        let (Question { tick, region, layer, after, limit }, stage) = (self, timeline.stage());
        check_history(timeline, tick)?;
        let is_wanted = |it: &Layer| layer.as_ref().is_none_or(|name| it.name == *name);
        check_steps(timeline, tick, is_wanted, budget)?;
        let is_inside = |place: Position| region.contains(stage.flip(place.to_units()));
        let end = after.saturating_add(limit);
        let Found { count, page } = search(timeline, tick, is_wanted, is_inside, after..end);
        let particle = |Sighting { emitter, layer, id, particle, velocity, .. }| Particle {
            id: id.to_string(),
            particle: particle.key,
            emitter: emitter.id.clone(),
            layer: layer.name.clone(),
            age: f64::from(particle.age) / TICKS_PER_SECOND as f64,
            position: stage.flip(particle.position.to_units()),
            velocity: stage.flip(velocity),
        };
        let next = (limit > 0 && end < count).then_some(end);
        Ok(ParticleList {
            tick: tick.0,
            count,
            particles: page.into_iter().map(particle).collect(),
            next,
        })
    }
}

async fn list(app: State, Names([scene]): Names<1>, query: Query) -> Result<Json<ParticleList>> {
    query.only(&["tick", "sphere", "box", "emitter", "label", "layer", "limit", "after"])?;
    let after = query.one("after", "the last page's \"next\"", |text| text.parse::<u32>().ok())?;
    if after.is_some() && !query.has("tick") {
        return Err(malformed("?after= needs the first page's ?tick="));
    }
    let (host, emitter, labels) = (app.existing(&scene)?, query.name("emitter")?, query.labels()?);
    let question = Question {
        tick: tick_in(&query, &host)?,
        region: Region::of(&query)?,
        layer: query.name("layer")?,
        after: after.unwrap_or(0) as usize,
        limit: query.page_size(0)?,
    };
    let (workers, budget) = (&app.services.workers, app.services.limits.query_steps);
    let computing = async {
        host.settle(question.tick).await;
        let place = workers.place().map_err(Failure::Busy)?;
        let timeline = host.read(|scene| scene.excerpt(emitter.as_deref(), &labels));
        let answer = workers.run(move || (question.answer(&timeline, budget), place).0).await;
        Ok(Json(answer.ok_or_else(Problem::stopping)??))
    };
    app.while_serving(computing).await
}
