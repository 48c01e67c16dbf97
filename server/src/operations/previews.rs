//! Plays an effect or a show by itself, for the studio.

use serde_json::{Value, json};
use sparkcast_effect::Assets;
use sparkcast_json::Node;
use sparkcast_protocol::{Event, TICKS_PER_SECOND, Tick, Timeline};
use sparkcast_scene::requests::emitters::{seed, ticks};
use sparkcast_scene::{Command, LocalScene, Refusal};
use sparkcast_sim::Bounds;

use super::app::{App, check_limits};
use super::callers::{Caller, Guard};
use super::problem::{Problem, Result};
use super::reader::read_show;
use crate::access::Role;
use crate::scenes::Failure;

/// The usual and the most seconds.
const OF_EFFECT: [f64; 2] = [10.0, 60.0];
const OF_SHOW: [f64; 2] = [600.0, 600.0];
/// How long a show's preview goes on after its last cue, if it leaves an emitter running.
const LONGEST_ENDING: i64 = 15 * TICKS_PER_SECOND;
/// A preview's bounds hold what is there at this many moments.
const BOUNDS_SAMPLES: i64 = 8;

pub(crate) async fn preview(app: &App, caller: &Caller, body: &Node<'_>) -> Result<Value> {
    let fields = body.object(&["effect", "show", "seed", "params", "seconds"])?;
    let show = fields.get("show")?;
    if show.is_some() || body.value()["effect"].is_object() {
        caller.check_for(app, Guard::Server(Role::Admin), "")?;
    }
    let [usual, longest] = if show.is_some() { OF_SHOW } else { OF_EFFECT };
    let most = fields.optional("seconds", |it| ticks(it, longest))?;
    let most = Tick(most.map_or(usual as i64 * TICKS_PER_SECOND, i64::from));
    let command = match show {
        Some(show) => read_show(app, &show, fields.get("params")?.as_ref(), seed(&fields)?)?,
        None => {
            let spec = app.library.spec(&fields, &Assets::default())?;
            check_limits(&spec.compiled, &app.services.limits, "/effect")?;
            Command::Create(LocalScene::first_id(), Box::new(spec))
        }
    };
    let workers = &app.services.workers;
    let place = workers.place().map_err(Failure::Busy)?;
    let played = workers.run(move || (play(command, most), place).0).await;
    Ok(played.ok_or_else(Problem::stopping)??)
}

/// A timeline that forgets nothing, up to a tick or until all is over.
fn play(command: Command, most: Tick) -> Result<Value, Refusal> {
    let (mut scene, mut timeline) = (LocalScene::default(), Timeline::default());
    let is_show = matches!(command, Command::Run { .. });
    scene.submit(command)?;
    let (last_cue, mut end) = (scene.last_cue(), Tick(0));
    let most = if is_show { most.min(last_cue + LONGEST_ENDING) } else { most };
    while end < most && (end < last_cue || !scene.is_over()) {
        end = end + 1;
        scene.pass_to(end);
    }
    let kept = scene.take_events().into_iter().filter(|it| !matches!(it, Event::Forgotten { .. }));
    kept.for_each(|event| _ = timeline.apply(event));
    let moments = (1..=BOUNDS_SAMPLES).map(|sample| Tick(end.0 * sample / (BOUNDS_SAMPLES + 1)));
    let bounds = moments.filter_map(|tick| Bounds::of(&timeline, tick)).reduce(Bounds::union);
    let bounds = bounds.map(|Bounds { low, high }| json!({ "low": low, "high": high }));
    Ok(json!({ "timeline": timeline, "ticks": end, "bounds": bounds }))
}
