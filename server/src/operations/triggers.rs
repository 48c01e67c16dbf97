//! Stores commands behind secrets, and fires them.

use std::slice::from_ref;
use std::sync::Arc;
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use sparkcast_json::Node;
use sparkcast_protocol::{Answer, TICKS_PER_SECOND};
use sparkcast_scene::Command;
use sparkcast_scene::requests::answers::{Kind, is_plural};
use sparkcast_scene::requests::emitters::ticks;

use super::app::{App, submit};
use super::commands::answer;
use super::lists::check_count;
use super::problem::{Problem, Result};
use super::reader::{check_stored, with_reader};
use crate::base::{digest, random_hex};
use crate::library::Trigger;
use crate::storage::Table;

/// In seconds.
pub(crate) const MAX_COOLDOWN: f64 = 86_400.0;
const REST_AFTER_REFUSAL: Duration = Duration::from_secs(1);

pub(crate) fn list(app: &App, scene: &str) -> Vec<Arc<Trigger>> {
    let triggers = &app.library.catalogue.read().shows_and_triggers.triggers;
    triggers.values().filter(|it| it.scene == scene).cloned().collect()
}

pub(crate) fn read(app: &App, [scene, name]: [String; 2]) -> Result<Arc<Trigger>> {
    let absent = Problem::not_found(format!("there is no trigger {name:?} in this scene"));
    let triggers = &app.library.catalogue.read().shows_and_triggers.triggers;
    triggers.get(&(scene, name)).cloned().ok_or(absent)
}

/// Also says whether it is new. One that replaces another keeps its secret.
pub(crate) async fn put(app: &App, names: [String; 2], body: &Node<'_>) -> Result<(Trigger, bool)> {
    let (editor, fields) = (app.library.edit().await?, body.object(&["command", "cooldown"])?);
    let command = fields.required("command")?;
    let cooldown = fields.optional("cooldown", |it| ticks(it, MAX_COOLDOWN))?;
    check_stored(app, &command)?;
    let old = read(app, names.clone()).ok();
    if old.is_none() {
        let count = app.library.catalogue.read().shows_and_triggers.triggers.len();
        check_count(app.services.limits.triggers, count + 1)?;
    }
    let secret = old.as_ref().map_or_else(random_hex::<20>, |old| Ok(old.secret.clone()))?;
    let ([scene, name], command) = (names, command.value().clone());
    let cooldown = cooldown.unwrap_or(TICKS_PER_SECOND as u32);
    let trigger = Trigger { scene, name, secret, cooldown, command, turn: Default::default() };
    editor.put_trigger(&trigger).await?;
    Ok((trigger, old.is_none()))
}

pub(crate) async fn delete(app: &App, names: [String; 2]) -> Result<()> {
    let (editor, key) = (app.library.edit().await?, names.join("/"));
    if !editor.discard(Table::Triggers, &key).await? {
        read(app, names)?;
        editor.remove(Table::Triggers, &key).await?;
    }
    Ok(())
}

pub(crate) async fn fire(
    app: &Arc<App>,
    secret: &str,
    params: &[(String, String)],
) -> Result<Answer> {
    let beat = app.services.storage.beat().await?;
    app.services.storage.catch_up(beat).await?;
    // Whoever deletes its scene waits for this.
    let ticket = app.library.ticket();
    let trigger = app.library.catalogue.read().shows_and_triggers.hook(secret);
    let trigger = trigger.ok_or_else(|| Problem::not_found("no trigger has this address"))?;
    let Trigger { scene, name, cooldown, command, .. } = &*trigger;
    app.check_rate(format!("trigger {scene} {name}"), 1)?;
    let _held = app.visit(scene, beat).await?;
    // A flood is turned away before it costs a compilation or a write.
    let (mut refused, key) = (trigger.turn.lock().await, digest(format!("{secret} {cooldown}")));
    if let Some(cooling) =
        app.scenes.running(scene).and_then(|host| host.live.read(|it| it.cooling(&key)))
    {
        return Err(cooling.into());
    } else if refused.is_some_and(|when| when.elapsed() < REST_AFTER_REFUSAL) {
        let detail = "the scene has just refused this trigger's command";
        return Err(Problem::new(Kind::TooFast, detail));
    }
    let sending = with_reader(app, None, [command], |reader| {
        let filled = with_params(app, command, params);
        let command = Box::new(reader.read(app, &Node::root(&filled), &[])?);
        let host = app.host_for(scene, None, from_ref(&command))?;
        let outcome = submit(host, Command::Cooled { trigger: key, ticks: *cooldown, command });
        Ok(async move {
            let outcome = outcome.await.inspect_err(|_| *refused = Some(Instant::now()));
            drop((refused, ticket));
            outcome
        })
    });
    let outcome = sending?.await?;
    Ok(answer(app, Ok(outcome), is_plural(command)))
}

/// The command with some values among its `params`, each of the kind of its default.
fn with_params(app: &App, command: &Value, params: &[(String, String)]) -> Value {
    let effect = command["effect"].as_str().and_then(|name| app.library.effect(name).ok());
    let show = command["show"].as_str().and_then(|name| app.library.show(name).ok());
    let definition =
        effect.as_ref().map(|it| it.effect.definition()).or(show.as_ref().map(|it| &it.definition));
    let mut command = command.clone();
    for (name, text) in params {
        let is_text = definition.is_some_and(|it| it["params"][name]["default"].is_string());
        let number = text.parse().ok().and_then(serde_json::Number::from_f64).filter(|_| !is_text);
        command["params"][name] = number.map_or_else(|| json!(text), Value::Number);
    }
    command
}
