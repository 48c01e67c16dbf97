//! What a server reads from a websocket, a message a line, and then has a scene apply.

#![no_main]

use serde_json::Value;
use sparkcast_effect::{Assets, Effect, gallery};
use sparkcast_json::{Node, Result};
use sparkcast_protocol::{ClientMessage, Tick};
use sparkcast_scene::requests::{self, Asked, emitters, verbs};
use sparkcast_scene::{Command, LocalScene, PropCommand};

fn read(command: &Value) -> Result<Command> {
    let (verb, fields) = verbs::fields(&Node::root(command), &["tied"])?;
    let id = match requests::read(verb, &fields, &Assets::default())? {
        Asked::Ready(command) => return Ok(command),
        Asked::Spawn(id) => id.unwrap_or_else(LocalScene::first_id),
        Asked::Put(kind, id, spec) => {
            return Ok(Command::Prop(kind, PropCommand::Put(id.unwrap_or("prop".into()), spec)));
        }
        Asked::Run => return Err(fields.node().error("there are no shows")),
    };
    let spec = emitters::spec(&fields, |given, overrides, _| {
        let stored = given.value().as_str().and_then(gallery::get).cloned();
        let effect = stored.map_or_else(|| Effect::read(given), Ok)?;
        effect.compile_with(overrides, &Assets::default(), "")
    })?;
    Ok(Command::Create(id, Box::new(spec)))
}

libfuzzer_sys::fuzz_target!(|text: &str| {
    let mut scene = LocalScene::default();
    for (number, line) in (0..).zip(text.lines()) {
        if let Ok(ClientMessage::Command { command, .. }) = serde_json::from_str(line) {
            _ = read(&command).map(|command| scene.submit(command));
            scene.seek(Tick(number * 7));
        }
    }
});
