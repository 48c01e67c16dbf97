//! `/v1/scenes/{scene}/checksum`: the one place where the server computes particles.

use axum::Json;
use serde_json::{Value, json};
use sparkcast_protocol::{TICKS_PER_SECOND, Tick};

use super::State;
use super::problem::{Kind, Problem, Result};
use super::request::{Names, Query};

const LONGEST_WAIT_SECONDS: i64 = 600;

pub(super) async fn read(
    app: State,
    Names([scene]): Names<1>,
    query: Query,
) -> Result<Json<Value>> {
    query.only(&["tick"])?;
    let asked = query.one("tick", "a whole number", |tick| tick.parse().ok().map(Tick))?;
    let host = app.existing(&scene)?;
    let now = host.read(|scene| scene.now());
    let tick = asked.unwrap_or(now);
    if tick - now > LONGEST_WAIT_SECONDS * TICKS_PER_SECOND {
        let detail = format!("?tick= is over {LONGEST_WAIT_SECONDS} s ahead of the present, {now}");
        return Err(Problem::new(Kind::BadRequest, detail));
    }
    host.settle(tick).await;
    let timeline = host.read(|scene| scene.timeline().clone());
    if tick < timeline.earliest() {
        let detail = format!("?tick= is before {}, where the history starts", timeline.earliest());
        return Err(Problem::new(Kind::TooOld, detail));
    }
    let turn = app.checksum_turn.clone().acquire_owned().await;
    let work = tokio::task::spawn_blocking(move || (sparkcast_sim::tally(&timeline, tick), turn));
    let (tally, _) =
        work.await.map_err(|error| Problem::new(Kind::Unavailable, error.to_string()))?;
    let checksum = tally.checksum.to_string();
    Ok(Json(json!({ "tick": tick, "particles": tally.particles, "checksum": checksum })))
}
