//! Lists, stores and deletes shows.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use sparkcast_json::Node;
use sparkcast_protocol::{Audience, Clearance, Seed};

use super::app::App;
use super::lists::{Precondition, Saved, check_count};
use super::problem::{Problem, Result};
use super::reader::read_show;
use crate::library::Show;
use crate::storage::Table;

#[derive(Serialize, JsonSchema)]
pub(crate) struct ShowSummary {
    name: String,
    /// Whether it comes with the server.
    built_in: bool,
    cues: usize,
}

#[derive(Serialize, JsonSchema)]
pub(crate) struct ShowList {
    shows: Vec<ShowSummary>,
}

fn summary(name: &str, show: &Show) -> ShowSummary {
    ShowSummary { name: name.to_owned(), built_in: show.is_built_in, cues: show.cues().len() }
}

pub(crate) fn list(app: &App) -> ShowList {
    let shows = &app.library.catalogue.read().shows_and_triggers.shows;
    ShowList { shows: shows.iter().map(|(name, show)| summary(name, show)).collect() }
}

/// A show's definition, without the cues about emitters that someone may not see.
pub(crate) fn seen_with(show: &Show, clearance: &Clearance) -> Value {
    // A parameter could name any group.
    let is_seen =
        |audience: &Value| Audience::deserialize(audience).is_ok_and(|it| clearance.admits(&it));
    let is_hidden = |cue: &&Value| {
        *clearance != Clearance::All && !cue["audience"].is_null() && !is_seen(&cue["audience"])
    };
    let hidden = Vec::from_iter(show.cues().iter().filter(is_hidden));
    let is_about =
        |cue: &Value, it: &Value| cue == it || !it["id"].is_null() && it["id"] == cue["id"];
    let mut definition = show.definition.clone();
    definition["cues"] = show
        .cues()
        .iter()
        .filter(|cue| !hidden.iter().any(|it| is_about(cue, it)))
        .cloned()
        .collect();
    definition
}

pub(crate) async fn put(
    app: &App,
    name: &str,
    definition: Value,
    condition: &impl Precondition,
) -> Result<Saved<ShowSummary>> {
    let editor = app.library.edit().await?;
    read_show(app, &Node::root(&definition), None, Seed(0))?;
    let old = app.library.show(name).ok();
    condition.check(old.as_ref().map(|old| old.hash.as_str()))?;
    let is_new = old.is_none_or(|old| old.is_built_in);
    if is_new {
        let all = &app.library.catalogue.read().shows_and_triggers.shows;
        let own = all.values().filter(|it| !it.is_built_in).count();
        check_count(app.services.limits.shows, own + 1)?;
    }
    let show = Show::new(definition, false);
    editor.put_show(name, &show).await?;
    Ok(Saved { summary: summary(name, &show), hash: show.hash.clone(), is_new })
}

pub(crate) async fn delete(app: &App, name: &str, condition: &impl Precondition) -> Result<()> {
    let editor = app.library.edit().await?;
    if editor.discard(Table::Shows, name).await? {
        return Ok(());
    }
    let show = app.library.show(name).map_err(Problem::not_found)?;
    condition.check(Some(&show.hash))?;
    let user = app.library.catalogue.read().shows_and_triggers.user_of("show", name);
    match user {
        _ if show.is_built_in => Err(Problem::in_use(format!("{name:?} comes with the server"))),
        Some(user) => Err(Problem::in_use(format!("{user} uses {name:?}"))),
        None => Ok(editor.remove(Table::Shows, name).await?),
    }
}
