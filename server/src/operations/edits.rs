//! Brings running emitters up to date with the library.
//!
//! It compares what each runs with what it would run if it were made now, and remembers nothing. So
//! it can be done again after a crash, or for an emitter that was made during an edit.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use futures_util::future::join_all;
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value;
use sparkcast_effect::{Assets, Compiled, Overrides};
use sparkcast_scene::{Command, EmitterId, Preload, Scene};

use super::app::{App, check_limits, submit};
use super::problem::{Problem, Result};
use crate::library::{Editor, FETCHED, Ticket};
use crate::scenes::Host;

const MAX_REASONS: usize = 20;

/// What a change to the library did to running emitters.
#[derive(Default, Serialize, JsonSchema)]
pub(crate) struct Edits {
    /// How many running emitters took it on.
    edited_emitters: usize,
    /// How many could not. One that had no room takes it on when there is.
    unedited_emitters: usize,
    /// Why, for the first of those.
    reasons: Vec<String>,
}

/// Emitters, with what they run, by their effect's name and their overrides.
type Alike = BTreeMap<(String, Arc<str>), Vec<(EmitterId, Arc<Compiled>)>>;

/// Edits the emitters of one effect, or of all. The editor keeps the library still meanwhile.
pub(crate) async fn apply_to_emitters(app: &App, editor: &Editor<'_>, only: Option<&str>) -> Edits {
    let is_meant = |effect: &str| only.is_none_or(|name| effect == name);
    let is_concerned = |scene: &Scene| {
        scene.subscribers().any(|it| is_meant(it.effect))
            || scene.preloaded().keys().any(|it| is_meant(it))
    };
    let (mut edits, hosts) = (Edits::default(), app.scenes.select(is_concerned).await);
    let mut is_finished = hosts.is_ok();
    if let Err(cause) = &hosts {
        edits.reasons.push(format!("running emitters will take it on later: {cause}"));
    }
    for host in hosts.unwrap_or_default() {
        is_finished &= edit_preload(app, &host).await;
        let (mut groups, mut commands) = (Vec::new(), Vec::new());
        for ((effect, overrides), emitters) in subscribers(&host, only) {
            match recompile(app, &effect, &overrides, &emitters[0].1) {
                Ok(compiled) => {
                    let new = (&compiled.hash, &compiled.schedule);
                    let behind =
                        emitters.into_iter().filter(|(_, old)| (&old.hash, &old.schedule) != new);
                    let emitters: Vec<_> = behind.map(|it| it.0).collect();
                    if let Some(first) = emitters.first() {
                        groups.push((first.clone(), emitters.len()));
                        commands.push(Command::Edit { effect, overrides, compiled, emitters });
                    }
                }
                Err(problem) => edits.leave(&host, &emitters[0].0, emitters.len(), &problem.detail),
            }
            tokio::task::yield_now().await;
        }
        let outcomes = join_all(commands.into_iter().map(|it| submit(host.clone(), it))).await;
        for ((first, count), outcome) in groups.into_iter().zip(outcomes) {
            let edited = outcome.as_ref().map_or(0, |outcome| outcome.emitters.len());
            is_finished &= edited == count;
            let cause = outcome.as_ref().err().map(|problem| &*problem.detail);
            let cause = cause.unwrap_or("the scene has no room for them all");
            edits.edited_emitters += edited;
            edits.leave(&host, &first, count - edited, cause);
        }
    }
    if is_finished {
        editor.note_edits(only.is_none())
    } else {
        editor.note_missed_edits()
    }
    edits
}

/// Says whether all that a scene preloads is now as the library has it.
async fn edit_preload(app: &App, host: &Arc<Host>) -> bool {
    let newer = |(name, old): (String, Arc<Compiled>)| {
        let new = app.library.effect(&name).ok()?.effect.compiled().clone();
        (new.hash != old.hash).then_some((name, new))
    };
    let effects: Preload =
        host.live.read(|it| it.preloaded().clone()).into_iter().filter_map(newer).collect();
    effects.is_empty()
        || submit(host.clone(), Command::Preload { effects, is_edit: true }).await.is_ok()
}

/// Follows commands that started effects as the library was at their ticket: an edit in the
/// meantime has missed their emitters.
pub(super) async fn catch_up(app: &App, ticket: Ticket, effects: &BTreeSet<String>) {
    let revision = ticket.revision;
    // An editor may be waiting for it.
    drop(ticket);
    // An edit that comes later in the log finds the emitter by itself.
    _ = app.services.storage.catch_up_with_own_entries().await;
    if app.library.revision() != revision
        && let Ok(editor) = app.library.edit().await
    {
        for effect in effects {
            apply_to_emitters(app, &editor, Some(effect)).await;
        }
    }
}

impl Edits {
    fn leave(&mut self, host: &Host, example: &EmitterId, count: usize, cause: &str) {
        self.unedited_emitters += count;
        if count > 0 && self.reasons.len() < MAX_REASONS {
            let scene = &host.live.name;
            self.reasons.push(format!("{count} like \"{example}\" in scene {scene:?}: {cause}"));
        }
    }
}

fn subscribers(host: &Host, only: Option<&str>) -> Alike {
    let mut alike = Alike::new();
    host.live.read(|scene| {
        for it in scene.subscribers().filter(|it| only.is_none_or(|name| it.effect == name)) {
            let same = alike.entry((it.effect.to_owned(), it.overrides.clone())).or_default();
            same.push((it.id.clone(), it.compiled.clone()));
        }
    });
    alike
}

fn recompile(app: &App, effect: &str, overrides: &str, old: &Compiled) -> Result<Arc<Compiled>> {
    let stored = app.library.effect(effect).map_err(Problem::not_found)?;
    let given: Value = sparkcast_json::parse(overrides.as_bytes())?;
    let mut fetched = if overrides.contains(FETCHED) { old.assets() } else { Assets::default() };
    fetched.0.retain(|name, _| name.starts_with(FETCHED));
    let assets = app.library.assets_with(&fetched);
    let compiled =
        stored.effect.compile_with(&Overrides::of(&given), &stored.assets(&assets), "")?;
    check_limits(&compiled, &app.services.limits, "").map(|()| compiled)
}
