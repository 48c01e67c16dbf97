//! Computes particles for a caller: a tick's checksum, and those in a region.

use std::sync::Arc;

use schemars::JsonSchema;
use serde::Serialize;
use sparkcast_protocol::{Layer, Position, TICKS_PER_SECOND, Tick, Timeline};
use sparkcast_scene::requests::answers::Kind;
use sparkcast_sim::{Found, Sighting, search};

use super::app::App;
use super::commands::InScene;
use super::problem::{Problem, Result};
use crate::base::Limit;
use crate::scenes::{Failure, Host, check_history, check_steps};

const LONGEST_WAIT_SECONDS: i64 = 120;

#[derive(Serialize, JsonSchema)]
pub(crate) struct Checksum {
    tick: i64,
    /// How many are alive.
    particles: u64,
    /// 16 hex digits, the same on every viewer.
    checksum: String,
}

#[derive(Serialize, JsonSchema)]
pub(crate) struct ParticleList {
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
pub(crate) enum Region {
    Everywhere,
    Sphere { center: Vec<f64>, radius: f64 },
    Box { corners: Vec<[f64; 2]> },
}

/// Which particles to list.
pub(crate) struct Question {
    pub region: Region,
    pub emitter: Option<String>,
    pub labels: Vec<(String, String)>,
    pub layer: Option<String>,
    pub after: usize,
    pub limit: usize,
}

/// A scene, and the tick that is asked about. The default is the present.
fn scene_at(app: &App, scene: &str, tick: Option<Tick>) -> Result<(Arc<Host>, Tick)> {
    let host = app.existing(scene)?;
    let now = host.live.read(|scene| scene.now());
    if tick.is_some_and(|tick| tick - now > LONGEST_WAIT_SECONDS * TICKS_PER_SECOND) {
        let detail = format!("?tick= is over {LONGEST_WAIT_SECONDS} s ahead of the present, {now}");
        return Err(Problem::new(Kind::InvalidField, detail));
    }
    Ok((host, tick.unwrap_or(now)))
}

pub(crate) async fn checksum(
    InScene { app, caller, scene }: &InScene,
    tick: Option<Tick>,
) -> Result<Checksum> {
    let (host, tick) = scene_at(app, scene, tick)?;
    let tally = app
        .while_serving(async { Ok(host.checksums.at(tick, &caller.clearance()).await?) })
        .await?;
    Ok(Checksum { tick: tick.0, particles: tally.particles, checksum: tally.checksum.to_string() })
}

pub(crate) async fn particles(
    InScene { app, caller, scene }: &InScene,
    tick: Option<Tick>,
    question: Question,
) -> Result<ParticleList> {
    let (host, tick) = scene_at(app, scene, tick)?;
    let (workers, budget) = (&app.services.workers, app.services.limits.query_steps);
    let computing = async {
        host.live.settle(tick).await;
        let place = workers.place().map_err(Failure::Busy)?;
        let timeline = host
            .live
            .read_with_colliders(|it| {
                it.excerpt(question.emitter.as_deref(), &question.labels, &caller.clearance())
            })
            .await?;
        let answer = workers.run(move || (question.answer(&timeline, tick, budget), place).0).await;
        answer.ok_or_else(Problem::stopping)?
    };
    app.while_serving(computing).await
}

impl Region {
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
    fn answer(self, timeline: &Timeline, tick: Tick, budget: Limit) -> Result<ParticleList> {
        let (Question { region, layer, after, limit, .. }, stage) = (self, timeline.stage());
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
        let particles = page.into_iter().map(particle).collect();
        Ok(ParticleList { tick: tick.0, count, particles, next })
    }
}
