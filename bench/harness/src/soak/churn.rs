//! Emitters, players, streams, scenes, effects and textures that come and go.

use std::collections::VecDeque;
use std::thread::sleep;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use fastrand::Rng;
use serde_json::{Value, json};
use sparkcast_client::{Client, ClientEvent, Timeline};

use super::features::{Features, noise};
use crate::server::{Caller, Server};

const STEP: Duration = Duration::from_millis(100);
const PLAYERS: usize = 8;
const STREAMS: usize = 4;
const SCENES: u32 = 20;

/// Goes on until it is over, and says how much it has done.
pub fn run(server: &Server, is_over: impl Fn() -> bool) -> Result<String> {
    let (caller, mut rng) = (server.caller(), Rng::with_seed(1));
    let (mut players, mut streams) = (VecDeque::new(), VecDeque::new());
    let features = Features::start(&caller)?;
    let (started, mut steps) = (Instant::now(), 0);
    while !is_over() {
        sleep((started + STEP * steps).saturating_duration_since(Instant::now()));
        if steps % 50 == 0 {
            edit(&caller, &mut rng)?;
        }
        if steps % 10 == 0 {
            let second = steps / 10;
            features.step(&caller, second, &mut rng)?;
            players.push_front(Player::join(server, second)?);
            players.truncate(PLAYERS);
            streams.push_front(caller.stream("/v1/events?scene=s,brief-*")?);
            streams.truncate(STREAMS);
            caller.call(
                &format!("POST /v1/scenes/brief-{second}/emitters"),
                &json!({ "effect": "fireworks" }),
            )?;
            if let Some(old) = second.checked_sub(SCENES) {
                caller.call(&format!("DELETE /v1/scenes/brief-{old}"), &Value::Null)?;
            }
        }
        let mut spawn = |effect: &str, mut fields: Value| {
            (fields["scene"], fields["type"], fields["effect"]) =
                (json!("s"), json!("spawn"), json!(effect));
            fields["position"] = json!(place(&mut rng));
            fields
        };
        caller.command(vec![
            spawn(
                "hit",
                json!({ "schedule": { "cycles": 1 }, "params": { "count": 5 + steps % 97 } }),
            ),
            spawn("edited", json!({ "lease": 3 })),
        ])?;
        players.iter_mut().try_for_each(|player| player.step(place(&mut rng)))?;
        steps += 1;
    }
    let (seconds, edits) = (steps / 10, steps / 50);
    let emitters = 2 * (steps + seconds);
    Ok(format!(
        "{emitters} emitters, {seconds} each of players, streams, scenes and solids, {edits} textures and {} alerts came and went",
        2 * edits
    ))
}

fn place(rng: &mut Rng) -> [f64; 3] {
    [rng.f64() * 4.0, rng.f64() * 4.0, 0.0]
}

/// Replaces a texture and the effect that draws with it by ones that have never been there.
fn edit(caller: &Caller, rng: &mut Rng) -> Result<()> {
    caller.send("PUT /v1/textures/noise", noise(rng)?)?;
    let init = json!([{ "type": "velocity_2d", "speed": rng.f64() * 5.0 }]);
    let layer =
        json!({ "emit": { "rate": 30 }, "life": 1, "init": init, "look": { "texture": "noise" } });
    caller.call("PUT /v1/effects/edited", &json!({ "layers": [layer] })).map(drop)
}

/// Its emitter is tied to it.
struct Player {
    client: Client,
    timeline: Timeline,
    id: String,
}

impl Player {
    fn join(server: &Server, number: u32) -> Result<Player> {
        let (mut client, id) = (Client::connect(&server.page("s").parse()?), format!("p{number}"));
        client.spawn("wand", json!({ "id": id, "tied": true, "intensity": 0.1 }));
        Ok(Player { client, timeline: Timeline::default(), id })
    }

    fn step(&mut self, place: [f64; 3]) -> Result<()> {
        let mut refusal = None;
        self.client.move_to(&self.id, place);
        self.client.update(&mut self.timeline, |event| {
            if let ClientEvent::Answered(_, answer) = event {
                refusal = refusal.take().or(answer.problem);
            }
        });
        ensure!(refusal.is_none(), "a player was refused: {refusal:?}");
        Ok(())
    }
}
