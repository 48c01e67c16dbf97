//! Stores commands behind secrets, and fires them.

mod atlas;
mod body;
mod fetch;
mod firing;
mod pictures;
mod rules;
mod values;

use std::sync::Arc;

use sparkcast_json::Node;

pub(crate) use self::body::{Body, read_body};
pub(crate) use self::firing::{Call, CallMode, Fired, find, fire, note_call};
pub(crate) use self::rules::SCHEMA;
use super::app::App;
use super::callers::{Caller, Guard};
use super::lists::{Precondition, check_count};
use super::problem::{Problem, Result};
use super::reader::check_stored;
use crate::access::Role;
use crate::base::{digest, random_hex};
use crate::library::Trigger;
use crate::storage::Table;

/// Those of one scene, or of all.
pub(crate) fn list(app: &App, scene: Option<&str>) -> Vec<Arc<Trigger>> {
    let triggers = &app.library.catalogue.read().shows_and_triggers.triggers;
    triggers.values().filter(|it| scene.is_none_or(|name| it.scene == name)).cloned().collect()
}

pub(crate) fn read(app: &App, [scene, name]: [String; 2]) -> Result<Arc<Trigger>> {
    let absent = Problem::not_found(format!("there is no trigger {name:?} in this scene"));
    let triggers = &app.library.catalogue.read().shows_and_triggers.triggers;
    triggers.get(&(scene, name)).cloned().ok_or(absent)
}

/// Names all that is stored of it.
pub(crate) fn hash(trigger: &Trigger) -> String {
    digest(serde_json::to_vec(trigger).unwrap_or_default())
}

/// Also says whether it is new. One that replaces another keeps its secret.
pub(crate) async fn put(
    (app, caller): (&App, &Caller),
    names: [String; 2],
    body: &Node<'_>,
    condition: &impl Precondition,
) -> Result<(Trigger, bool)> {
    let editor = app.library.edit().await?;
    let (rules, cooldown) = rules::read(body)?;
    let template = values::Template::of(app, &rules)?;
    template.check(|command| check_stored(app, &Node::at(command, "/command")).map(drop))?;
    // The server's own network is not one scene's admin's to reach into.
    if let Some((name, _)) = rules.params.iter().find(|it| !it.1.origins.is_empty()) {
        let allowed = caller.check_for(app, Guard::Server(Role::Admin), "");
        allowed.map_err(|it| it.at(format!("/params/{name}/origins")))?;
    }
    let old = read(app, names.clone()).ok();
    condition.check(old.as_deref().map(hash).as_deref())?;
    if old.is_none() {
        let count = app.library.catalogue.read().shows_and_triggers.triggers.len();
        check_count(app.services.limits.triggers, count + 1)?;
    }
    let secret = old.as_ref().map_or_else(new_secret, |old| Ok(old.secret.clone()))?;
    let [scene, name] = names;
    let trigger = Trigger { scene, name, secret, cooldown, rules, turn: Default::default() };
    editor.put_trigger(&trigger).await?;
    Ok((trigger, old.is_none()))
}

/// Gives it a new secret.
pub(crate) async fn revoke(app: &App, names: [String; 2]) -> Result<Trigger> {
    let editor = app.library.edit().await?;
    let (old, [scene, name]) = (read(app, names.clone())?, names);
    let (secret, cooldown, rules) = (new_secret()?, old.cooldown, old.rules.clone());
    let trigger = Trigger { scene, name, secret, cooldown, rules, turn: Default::default() };
    editor.put_trigger(&trigger).await?;
    Ok(trigger)
}

pub(crate) async fn delete(app: &App, names: [String; 2]) -> Result<()> {
    let (editor, key) = (app.library.edit().await?, names.join("/"));
    if !editor.discard(Table::Triggers, &key).await? {
        read(app, names)?;
        editor.remove(Table::Triggers, &key).await?;
    }
    Ok(())
}

fn new_secret() -> std::io::Result<String> {
    random_hex::<20>()
}
