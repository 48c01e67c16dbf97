//! Computes particles for a caller: a tick's checksum, those in a region, and an effect's preview.

use std::sync::Arc;

use schemars::JsonSchema;
use serde::Serialize;
use serde_json::{Value, json};
use sparkcast_json::Node;
use sparkcast_protocol::{Event, Layer, Position, TICKS_PER_SECOND, Tick, Timeline};
use sparkcast_scene::requests::answers::Kind;
use sparkcast_scene::requests::emitters::ticks;
use sparkcast_scene::{Command, EmitterSpec, LocalScene, Refusal};
use sparkcast_sim::{Bounds, Found, Sighting, search};

use super::app::{App, check_limits};
use super::callers::{Caller, Guard};
use super::commands::InScene;
use super::problem::{Problem, Result};
use crate::access::Role;
use crate::base::Limit;
use crate::scenes::{Failure, Host, check_history, check_steps};

const LONGEST_WAIT_SECONDS: i64 = 120;
const USUAL_TICKS: u32 = 10 * TICKS_PER_SECOND as u32;
const MAX_SECONDS: f64 = 60.0;
/// A preview's bounds hold what is there at this many moments.
const SURVEYS: i64 = 8;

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
            .read_whole(|it| {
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

/// Plays an effect by itself, for the studio.
pub(crate) async fn preview(app: &App, caller: &Caller, body: &Node<'_>) -> Result<Value> {
    let fields = body.object(&["effect", "seed", "params", "seconds"])?;
    if body.value()["effect"].is_object() {
        caller.check_for(app, Guard::Server(Role::Admin), "")?;
    }
    let most = fields.optional("seconds", |it| ticks(it, MAX_SECONDS))?.unwrap_or(USUAL_TICKS);
    let spec = app.library.spec(&fields)?;
    check_limits(&spec.compiled, &app.services.limits, "/effect")?;
    let workers = &app.services.workers;
    let place = workers.place().map_err(Failure::Busy)?;
    let rehearsed = workers.run(move || (rehearse(spec, Tick(most.into())), place).0).await;
    Ok(rehearsed.ok_or_else(Problem::stopping)??)
}

/// A timeline that forgets nothing, up to a tick or to the effect's end.
fn rehearse(spec: EmitterSpec, most: Tick) -> Result<Value, Refusal> {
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
