//! Reads, stores and deletes textures.

use std::collections::BTreeSet;
use std::io::{self, Cursor};
use std::sync::Arc;

use image::ImageReader;
use schemars::JsonSchema;
use serde::Serialize;
use sparkcast_effect::Image;
use sparkcast_scene::Scene;
use sparkcast_scene::requests::answers::Kind;
use tokio::task::spawn_blocking;

use super::app::App;
use super::callers::Caller;
use super::edits::{self, Edits};
use super::lists::{Precondition, Saved, check_count};
use super::problem::{Problem, Result};
use crate::base::Limit;
use crate::library::File;
use crate::storage::{Table, Texture};

#[derive(Serialize, JsonSchema)]
pub(crate) struct StoredTexture {
    #[serde(flatten)]
    texture: Texture,
    #[serde(flatten)]
    edits: Edits,
}

fn absent(name: &str) -> Problem {
    Problem::not_found(format!("there is no texture {name:?}"))
}

fn hash_of(app: &App, name: &str) -> Option<String> {
    app.library.catalogue.read().textures.get(name).map(|texture| texture.hash.clone())
}

pub(super) fn is_stored(app: &App, texture: &Texture) -> bool {
    hash_of(app, &texture.name).as_ref() == Some(&texture.hash)
}

pub(super) fn check_room<'a>(app: &App, textures: impl Iterator<Item = &'a Texture>) -> Result<()> {
    let stored = &app.library.catalogue.read().textures;
    match textures.filter(|it| !stored.contains_key(&it.name)).count() {
        0 => Ok(()),
        new => check_count(app.services.limits.textures, stored.len() + new),
    }
}

/// The size comes from the header, before any pixel is decoded: a tiny file can claim billions.
pub(super) fn inspect(name: String, bytes: &[u8], pixels: Limit) -> Result<(Texture, Image)> {
    let invalid = |what| Problem::new(Kind::InvalidField, format!("the body is {what}"));
    let unreadable = |error| invalid(format!("not a whole PNG, JPEG or WebP file: {error}"));
    let format = image::guess_format(bytes).map_err(unreadable)?;
    let reader = ImageReader::with_format(Cursor::new(bytes), format);
    let (width, height) = reader.into_dimensions().map_err(unreadable)?;
    let too_large = |limit| {
        Problem::limited(Kind::TooLarge, format_args!("the picture is {width}x{height}"), limit)
    };
    pixels.allows(u64::from(width) * u64::from(height)).map_err(too_large)?;
    let image = Image::read(bytes).map_err(|cause| invalid(cause.to_string()))?;
    let (hash, media_type) = (image.hash.0.clone(), format.to_mime_type().to_owned());
    Ok((Texture { name, hash, media_type, width, height }, image))
}

/// A texture's hash and its file.
pub(crate) async fn read(app: &App, name: &str) -> Result<(String, Arc<File>)> {
    let hash = hash_of(app, name).ok_or_else(|| absent(name))?;
    let file = app.library.file(&hash).await?.ok_or_else(|| absent(name))?;
    Ok((hash, file))
}

/// A scene's viewers may have no token, so they get only what they need. Any token can read the
/// stored textures by name, and so may preload them by hash.
pub(crate) async fn read_shown(
    app: &App,
    caller: &Caller,
    scene: &str,
    hash: &str,
) -> Result<Arc<File>> {
    let is_stored = || app.library.catalogue.read().textures.values().any(|it| it.hash == hash);
    let is_shown = caller.grant().is_some() && is_stored()
        || app.read(scene, |scene| scene.textures().any(|shown| shown.0 == hash))?;
    let file = if is_shown { app.library.file(hash).await? } else { None };
    file.ok_or_else(|| absent(hash))
}

pub(crate) async fn put(
    app: &App,
    name: String,
    bytes: Vec<u8>,
    condition: &impl Precondition,
) -> Result<Saved<StoredTexture>> {
    // One at a time, which also bounds the memory that decoding takes.
    let (editor, pixels) = (app.library.edit().await?, app.services.limits.texture_pixels);
    let decoding = spawn_blocking(move || inspect(name, &bytes, pixels).map(|it| (it, bytes)));
    let undecodable = |_| Problem::new(Kind::InvalidField, "the picture cannot be decoded");
    let ((texture, image), bytes) = decoding.await.map_err(undecodable)??;
    let old = hash_of(app, &texture.name);
    condition.check(old.as_deref())?;
    if !is_stored(app, &texture) {
        check_room(app, [&texture].into_iter())?;
        let change = editor.try_texture(&texture.name, Some(image)).map_err(Problem::in_use)?;
        editor.change_texture(change, Some((texture.clone(), bytes))).await?;
    }
    let (hash, edits) = (texture.hash.clone(), edits::spread(app, &editor, None).await);
    Ok(Saved { summary: StoredTexture { texture, edits }, hash, is_new: old.is_none() })
}

pub(crate) async fn delete(app: &App, name: &str, condition: &impl Precondition) -> Result<()> {
    let editor = app.library.edit().await?;
    if !editor.discard(Table::Textures, name).await? {
        condition.check(Some(&hash_of(app, name).ok_or_else(|| absent(name))?))?;
        editor
            .change_texture(editor.try_texture(name, None).map_err(Problem::in_use)?, None)
            .await?;
        edits::spread(app, &editor, None).await;
    }
    Ok(())
}

/// Deletes those that were replaced, and that no scene shows any more.
pub(crate) async fn sweep(app: &App) -> io::Result<()> {
    if app.library.long_retired().is_empty() {
        return Ok(());
    }
    let editor = app.library.edit().await?;
    let hashes =
        |_: &str, it: &mut Scene| Some(BTreeSet::from_iter(it.textures().map(|it| it.0.clone())));
    let shown = app.scenes.survey(|_| true, hashes, usize::MAX).await?;
    let shown: BTreeSet<_> = shown.into_iter().flatten().collect();
    editor.sweep(|hash| shown.contains(hash)).await
}
