//! Solids, parameters, texts, meshes, alerts with fetched pictures, and a repeating show, for the soak.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;

use anyhow::{Context, Result, ensure};
use fastrand::Rng;
use serde_json::{Value, json};

use crate::server::Caller;

pub struct Features {
    hook: String,
}

/// A picture that has never been there.
pub fn noise(rng: &mut Rng) -> Result<Vec<u8>> {
    let (mut file, mut pixels) = (Vec::new(), [0; 64 * 64]);
    rng.fill(&mut pixels);
    png::Encoder::new(&mut file, 64, 64).write_header()?.write_image_data(&pixels)?;
    Ok(file)
}

/// Answers every request with a new picture, and gives its origin.
fn serve_pictures() -> Result<String> {
    let (listener, mut rng) = (TcpListener::bind("127.0.0.1:0")?, Rng::with_seed(2));
    let origin = format!("http://{}", listener.local_addr()?);
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let lines = BufReader::new(&stream).lines().map_while(Result::ok);
            lines.take_while(|it| !it.is_empty()).for_each(drop);
            stream.write_all(&[b"HTTP/1.0 200 OK\r\n\r\n", &noise(&mut rng)?[..]].concat())?;
        }
        anyhow::Ok(())
    });
    Ok(origin)
}

impl Features {
    pub fn start(caller: &Caller) -> Result<Features> {
        let update = json!([{ "type": "wind" }, { "type": "forces" }, { "type": "gravity", "acceleration": [0, -9] }, { "type": "collide", "with": "scene" }]);
        let look = json!({ "mesh": "rock", "lit": true, "size": { "param": "size" } });
        let layer = json!({ "emit": { "rate": 30 }, "life": 2, "update": update, "look": look });
        let params = json!({ "size": { "default": 0.2, "min": 0.1, "max": 1 } });
        let hail = json!({ "effect": { "params": params, "layers": [layer] }, "position": [2, 6] });
        caller.call("PUT /v1/scenes/s/emitters/hail", &hail)?;

        let layer = json!({ "emit": { "burst": 200 }, "life": 1, "init": [{ "type": "text", "text": { "param": "text" } }], "look": { "texture": { "param": "pictures" } } });
        let params = json!({ "text": { "default": "" }, "pictures": { "default": "star" } });
        caller.call("PUT /v1/effects/alert", &json!({ "params": params, "layers": [layer] }))?;
        let origin = serve_pictures()?;
        let pictures =
            json!({ "from": "emotes", "format": format!("{origin}/{{}}"), "origins": [origin] });
        let params = json!({ "text": { "from": "name" }, "pictures": pictures });
        let trigger = json!({ "command": { "type": "spawn", "effect": "alert" }, "queue": true, "params": params });
        let stored = caller.call("PUT /v1/scenes/s/triggers/alert", &trigger)?;

        let cue =
            json!({ "at": 0, "type": "spawn", "effect": "lightning", "schedule": { "cycles": 1 } });
        caller.call("PUT /v1/shows/storm", &json!({ "cues": [cue] }))?;
        caller.call(
            "POST /v1/scenes/s/runs",
            &json!({ "show": "storm", "repeat": "*/5 * * * * *" }),
        )?;
        Ok(Features { hook: format!("POST {}", stored["url"].as_str().context("no address")?) })
    }

    /// One second's worth.
    pub fn step(&self, caller: &Caller, second: u32, rng: &mut Rng) -> Result<()> {
        let (solid, place) = (format!("ball-{second}"), [rng.f64() * 4.0, 0.0]);
        let commands = [
            json!({ "type": "solid", "id": solid, "shape": "sphere", "radius": 1, "lease": 5 }),
            json!({ "type": "move_solid", "id": solid, "position": place, "glide": 2 }),
            json!({ "type": "force", "kind": "blast", "radius": 5, "speed": 2, "position": place }),
            json!({ "type": "wind", "wind": place }),
            json!({ "type": "update", "id": "hail", "params": { "size": 0.1 + rng.f64() * 0.3 }, "glide": 0.5 }),
        ];
        let in_scene = |mut command: Value| {
            command["scene"] = json!("s");
            command
        };
        caller.command(commands.map(in_scene).into())?;
        // Two at once, so that one waits.
        for donor in (0..2).filter(|_| second.is_multiple_of(5)) {
            let body = json!({ "name": format!("Donor {second}.{donor}"), "emotes": ["a", "b"] });
            let answer = caller.call(&self.hook, &body)?;
            ensure!(answer["warnings"].is_null(), "an alert has lost something: {answer}");
        }
        Ok(())
    }
}
