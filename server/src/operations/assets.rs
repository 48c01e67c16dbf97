//! Reads, stores and deletes textures, meshes and fonts.

use std::collections::BTreeSet;
use std::io;
use std::sync::Arc;

use sparkcast_effect::{Asset, AssetError, AssetLimits, Assets};
use sparkcast_protocol::{AssetHash, AssetKind, Clearance, Collider};
use sparkcast_scene::requests::answers::Kind;
use sparkcast_scene::{Command, EmitterId, Scene};
use tokio::task::spawn_blocking;

use super::app::App;
use super::callers::Caller;
use super::edits::{self, Edits};
use super::lists::{Precondition, Saved, check_count};
use super::problem::{Problem, Result};
use crate::access::{Grant, Role};
use crate::base::Limits;
use crate::library::NewAsset;
use crate::scenes::Host;
use crate::storage::{SOURCE, StoredFile, Table};

fn absent(kind: AssetKind, name: &str) -> Problem {
    Problem::not_found(format!("there is no {} {name:?}", kind.noun()))
}

/// That of the file as it was sent.
fn hash_of(app: &App, key: &str) -> Option<String> {
    app.library.catalogue.read().source(key).map(|file| file.hash.clone())
}

pub(super) fn is_stored(app: &App, new: &NewAsset) -> bool {
    let stored = &app.library.catalogue.read().files;
    new.source.iter().chain([&new.file]).all(|(file, _)| stored.get(&file.key) == Some(file))
}

pub(super) fn check_room(app: &App, kind: AssetKind, assets: &[NewAsset]) -> Result<()> {
    let stored = app.library.catalogue.read();
    match assets.iter().filter(|it| !stored.files.contains_key(&it.file.0.key)).count() {
        0 => Ok(()),
        new => check_count(app.services.limits.count_of(kind), stored.of_kind(kind).count() + new),
    }
}

pub(super) fn inspect(
    kind: AssetKind,
    name: &str,
    sent: Vec<u8>,
    limits: &Limits,
) -> Result<NewAsset> {
    let (pixels, triangles) = (limits.texture_pixels, limits.mesh_triangles);
    let most = AssetLimits { pixels: pixels.value, triangles: triangles.value };
    let (asset, drawn) = Asset::read(kind, &sent, most).map_err(|error| match error {
        AssetError::Unreadable(what) => {
            Problem::new(Kind::InvalidField, format!("the body is {what}"))
        }
        AssetError::Pixels(width, height) => Problem::limited(
            Kind::TooLarge,
            format_args!("the picture is {width}x{height}"),
            pixels,
        ),
        AssetError::Triangles(_) => {
            Problem::limited(Kind::TooLarge, "the mesh has too many triangles", triangles)
        }
    })?;
    let (hash, media_type) = (AssetHash::of(&sent).0, Asset::media_type(kind, &sent).to_owned());
    let file = StoredFile { key: kind.key(name), hash, media_type, ..StoredFile::default() };
    let (file, source) = match (&asset, drawn) {
        (Asset::Mesh(model), Some(baked)) => {
            let source = StoredFile { key: format!("{}{SOURCE}", file.key), ..file.clone() };
            let (hash, triangles) = (model.hash.0.clone(), model.triangles);
            ((StoredFile { hash, triangles, ..file }, baked), Some((source, sent)))
        }
        (Asset::Texture(it), _) => {
            ((StoredFile { width: it.width, height: it.height, ..file }, sent), None)
        }
        _ => ((file, sent), None),
    };
    Ok(NewAsset { asset: asset.into(), file, source })
}

/// The file as it was sent, after its hash.
pub(crate) async fn read(app: &App, kind: AssetKind, name: &str) -> Result<(String, Arc<Vec<u8>>)> {
    let hash = hash_of(app, &kind.key(name)).ok_or_else(|| absent(kind, name))?;
    let file = app.library.file(&hash).await?.ok_or_else(|| absent(kind, name))?;
    Ok((hash, file))
}

/// A scene's viewers get what they are shown, and with a token what they can preload.
pub(crate) async fn read_shown(
    app: &App,
    caller: &Caller,
    scene: &str,
    (kind, hash): (AssetKind, &str),
) -> Result<Arc<Vec<u8>>> {
    let is_meant = |it: (AssetKind, &AssetHash)| it.0 == kind && it.1.0 == hash;
    let is_shown = app.read(scene, |scene| scene.assets(&caller.clearance()).any(is_meant));
    let is_preloadable = |grant: &Grant| {
        let all = &app.library.catalogue.read().effects;
        let mut own = all.iter().filter(|it| grant.may_start(it.0));
        own.any(|it| it.1.effect.compiled().program.assets().any(is_meant))
    };
    let is_stored = || app.library.catalogue.read().of_kind(kind).any(|it| it.hash == hash);
    let is_allowed =
        |grant: &Grant| grant.role == Role::Admin && is_stored() || is_preloadable(grant);
    let is_shown =
        matches!(is_shown, Ok(true)) || caller.grant().is_some_and(is_allowed) || is_shown?;
    let file = if is_shown { app.library.file(hash).await? } else { None };
    file.ok_or_else(|| absent(kind, hash))
}

/// That of one of a scene's solids. The scene keeps it from then on.
pub(crate) async fn read_collider(app: &App, scene: &str, hash: &AssetHash) -> Result<Collider> {
    let host = app.existing(scene)?;
    if !host.live.read(|it| it.level().sources().any(|source| source.1 == hash)) {
        return Err(Problem::not_found(format!(
            "no solid of this scene is made from {:?}",
            hash.0
        )));
    }
    let collider = app.services.colliders.get(hash).await?;
    host.live.read(|it| it.supply(collider.clone()));
    Ok(collider)
}

pub(crate) async fn put(
    app: &App,
    (kind, name): (AssetKind, String),
    bytes: Vec<u8>,
    condition: &impl Precondition,
) -> Result<Saved<(StoredFile, Edits)>> {
    // One at a time, which also bounds the memory that decoding takes.
    let (editor, limits) = (app.library.edit().await?, app.services.limits);
    let undecodable = |_| Problem::new(Kind::InvalidField, "the file cannot be decoded");
    let new = spawn_blocking(move || inspect(kind, &name, bytes, &limits))
        .await
        .map_err(undecodable)??;
    let (file, hash) =
        (new.file.0.clone(), new.source.as_ref().unwrap_or(&new.file).0.hash.clone());
    let old = hash_of(app, &file.key);
    condition.check(old.as_deref())?;
    if !is_stored(app, &new) {
        check_room(app, kind, std::slice::from_ref(&new))?;
        editor.try_asset(&file.key, Some(new.asset.clone())).map_err(Problem::in_use)?;
        editor.put_asset(new).await?;
    }
    Ok(Saved {
        summary: (file, edits::apply_to_emitters(app, &editor, None).await),
        hash,
        is_new: old.is_none(),
    })
}

pub(crate) async fn delete(
    app: &App,
    kind: AssetKind,
    name: &str,
    condition: &impl Precondition,
) -> Result<()> {
    let (editor, key) = (app.library.edit().await?, kind.key(name));
    if app.library.catalogue.read().check_readable(Table::Assets, &key).is_ok() {
        condition.check(Some(&hash_of(app, &key).ok_or_else(|| absent(kind, name))?))?;
        editor.try_asset(&key, None).map_err(Problem::in_use)?;
    }
    editor.remove_asset(&key).await?;
    edits::apply_to_emitters(app, &editor, None).await;
    Ok(())
}

/// A command with what its scene will need of the library. Its emitter may not be running yet, since a
/// cue is read ahead, and so is a command that follows another at once.
pub(super) fn attach(
    app: &App,
    host: Option<&Host>,
    command: Command,
    fetched: &Assets,
) -> Command {
    command.with_assets(&app.library.assets_with(fetched), |id: &EmitterId| {
        let running = host.and_then(|host| host.live.read(|scene| scene.font_user(id)));
        running.map_or_else(|| app.library.font_users(), |it| vec![it])
    })
}

/// Deletes those that were replaced, and that no scene shows any more.
pub(crate) async fn sweep(app: &App) -> io::Result<()> {
    if app.library.long_retired().is_empty() {
        return Ok(());
    }
    let editor = app.library.edit().await?;
    let hashes = |_: &str, it: &mut Scene| {
        Some(BTreeSet::from_iter(it.assets(&Clearance::All).map(|it| it.1.0.clone())))
    };
    let shown = app.scenes.survey(|_| true, hashes, usize::MAX).await?;
    let shown: BTreeSet<_> = shown.into_iter().flatten().collect();
    editor.sweep(|hash| shown.contains(hash)).await
}
