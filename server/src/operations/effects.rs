//! Lists, stores and deletes effects.

use std::io;
use std::sync::Arc;

use futures_util::TryFutureExt;
use schemars::JsonSchema;
use serde::Serialize;
use sparkcast_protocol::{AssetKind, Program};
use sparkcast_scene::Scene;
use sparkcast_scene::requests::answers::Kind;
use tokio::task::spawn_blocking;

use super::app::{App, check_limits};
use super::assets;
use super::callers::Caller;
use super::edits::{self, Edits};
use super::imports::{self, Converted, Upload};
use super::lists::{Page, Precondition, Saved, check_count};
use super::problem::{Problem, Result};
use crate::library::EffectEntry;
use crate::storage::Table;

#[derive(Serialize, JsonSchema)]
struct EffectSummary {
    name: String,
    /// Whether it is the gallery's.
    built_in: bool,
    /// The most that one emitter of it has alive at once.
    peak_particles: u64,
}

#[derive(Serialize, JsonSchema)]
pub(crate) struct StoredEffect {
    #[serde(flatten)]
    summary: EffectSummary,
    #[serde(flatten)]
    edits: Edits,
    /// What could not be reproduced of another tool's file, and what had to be left out of a text.
    warnings: Vec<String>,
}

#[derive(Serialize, JsonSchema)]
pub(crate) struct EffectList {
    effects: Vec<EffectSummary>,
    /// Pass it as `?after=` for the next page. It is null on the last.
    next: Option<String>,
}

fn summary(name: &str, stored: &EffectEntry) -> EffectSummary {
    let peak_particles = stored.effect.compiled().peak();
    EffectSummary { name: name.to_owned(), built_in: stored.is_built_in, peak_particles }
}

/// Those that the caller may start.
pub(crate) fn list(app: &App, caller: &Caller, page: &Page) -> EffectList {
    let all = &app.library.catalogue.read().effects;
    let listed = all.iter().filter(|(name, _)| caller.grant().is_none_or(|it| it.may_start(name)));
    let (effects, next) = page.of(listed.map(|(name, stored)| (name, (name, stored))));
    EffectList { effects: effects.into_iter().map(|it| summary(it.0, it.1)).collect(), next }
}

/// Refuses an effect that the caller may not start, in the same way whether it exists or not.
pub(super) fn check_allowed(caller: &Caller, name: &str) -> Result<()> {
    match caller.grant().filter(|it| !it.may_start(name)).and_then(|it| it.effects.as_ref()) {
        Some(names) => Err(Problem::new(
            Kind::Forbidden,
            format!("the token may start only {}", names.join(", ")),
        )),
        None => Ok(()),
    }
}

/// An effect's program with its defaults.
pub(crate) fn program(app: &App, caller: &Caller, name: &str) -> Result<Arc<Program>> {
    check_allowed(caller, name)?;
    let stored = app.library.effect(name).map_err(Problem::not_found)?;
    Ok(stored.effect.compiled().template.with_steps(&[]))
}

/// Stores an effect or another tool's file with its pictures and meshes, and edits its running emitters.
pub(crate) async fn put(
    app: &Arc<App>,
    name: &str,
    upload: Upload,
    condition: &impl Precondition,
) -> Result<Saved<StoredEffect>> {
    let (limits, editor) = (&app.services.limits, app.library.edit().await?);
    let Converted { effect, textures, meshes, mut warnings, .. } =
        imports::read(app, upload).await?;
    let stored = EffectEntry::new(effect, false);
    check_limits(stored.effect.compiled(), limits, "")?;
    let old = app.library.catalogue.read().effects.get(name).cloned();
    condition.check(old.as_ref().map(|old| old.hash.as_str()))?;
    let is_new = old.is_none_or(|old| old.is_built_in);
    if is_new {
        let all = &app.library.catalogue.read().effects;
        check_count(limits.effects, all.values().filter(|it| !it.is_built_in).count() + 1)?;
    }
    let limits = *limits;
    let inspecting = spawn_blocking(move || {
        let inspect = |kind, name: &str, file| assets::inspect(kind, name, file, &limits);
        let textures =
            textures.into_iter().map(|it| inspect(AssetKind::Texture, &it.name, it.file));
        let meshes = meshes.into_iter().map(|it| inspect(AssetKind::Mesh, &it.name, it.file));
        [
            (AssetKind::Texture, textures.collect::<Result<Vec<_>>>()),
            (AssetKind::Mesh, meshes.collect()),
        ]
    });
    let mut files = Vec::new();
    for (kind, inspected) in inspecting.await.map_err(io::Error::other)? {
        let new = Vec::from_iter(inspected?.into_iter().filter(|it| !assets::is_stored(app, it)));
        assets::check_room(app, kind, &new)?;
        files.extend(new);
    }
    warnings.extend_from_slice(stored.effect.compiled().warnings());
    editor.put_effect(name, &stored, files).await?;
    let edits = edits::apply_to_emitters(app, &editor, Some(name)).await;
    let summary = StoredEffect { summary: summary(name, &stored), edits, warnings };
    Ok(Saved { summary, hash: stored.hash, is_new })
}

pub(crate) async fn delete(app: &App, name: &str, condition: &impl Precondition) -> Result<()> {
    let editor = app.library.edit().await?;
    if editor.discard(Table::Effects, name).await? {
        return Ok(());
    }
    let stored = app.library.effect(name).map_err(Problem::not_found)?;
    condition.check(Some(&stored.hash))?;
    if stored.is_built_in {
        return Err(Problem::in_use(format!("{name:?} belongs to the gallery")));
    }
    if let Some(user) = app.library.catalogue.read().shows_and_triggers.user_of("effect", name) {
        return Err(Problem::in_use(format!("{user} uses {name:?}")));
    }
    check_unused(app, name).await?;
    editor.remove(Table::Effects, name).await?;
    // A spawn that had looked it up may have come meanwhile.
    let unused = app.drain().and_then(|()| check_unused(app, name)).await;
    if unused.is_err() {
        editor.put_effect(name, &stored, Vec::new()).await?;
    }
    unused
}

async fn check_unused(app: &App, name: &str) -> Result<()> {
    let user = |within: &str, scene: &mut Scene| {
        let emitter = scene
            .user_of(name)
            .map(|id| format!("emitter \"{id}\" in scene {within:?} uses {name:?}"));
        let preloads = scene.preloaded().contains_key(name);
        emitter.or_else(|| preloads.then(|| format!("scene {within:?} preloads {name:?}")))
    };
    let found = app.scenes.survey(|_| true, user, 1).await?.pop();
    found.map_or(Ok(()), |detail| Err(Problem::in_use(detail)))
}
