//! `/v1/textures`.

use std::io::Cursor;
use std::sync::Arc;

use axum::body::{Body, Bytes};
use axum::http::StatusCode;
use axum::http::header::{CACHE_CONTROL, CONTENT_LENGTH, CONTENT_TYPE};
use axum::response::{IntoResponse, Response};
use axum::{Extension, Json};
use image::ImageReader;
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::json;
use sparkcast_effect::Image;

use super::State;
use super::api::Api;
use super::edits::Edits;
use super::guard::{Guard, Pass};
use super::preconditions::{Preconditions, tagged};
use super::problem::{Kind, Problem, Result};
use super::request::{self, Names};
use crate::access::Role;
use crate::library::{File, Texture};
use crate::limits::Limit;
use crate::rows::Table;

const MEDIA_TYPES: [&str; 3] = ["image/png", "image/jpeg", "image/webp"];

#[derive(Serialize, JsonSchema)]
struct TextureList {
    textures: Vec<Texture>,
}

#[derive(Serialize, JsonSchema)]
struct StoredTexture {
    #[serde(flatten)]
    texture: Texture,
    #[serde(flatten)]
    edits: Edits,
}

struct Shared(Arc<File>);

impl AsRef<[u8]> for Shared {
    fn as_ref(&self) -> &[u8] {
        &self.0.bytes
    }
}

pub(super) fn routes(api: &mut Api) {
    let admin = Guard::Server(Role::Admin);
    api.route("GET /v1/textures", Guard::AnyToken, list)
        .named("listTextures", "List the stored textures")
        .answers::<TextureList>(200, "All of them");
    api.route("GET /v1/textures/{name}", Guard::AnyToken, read)
        .named("getTexture", "Read a texture")
        .conditional_read()
        .answers_in(200, "The file as it was stored, with an ETag", &MEDIA_TYPES);
    api.route("PUT /v1/textures/{name}", admin, put)
        .named("putTexture", "Store a PNG, JPEG or WebP file, sent as the body")
        .conditional_change()
        .answers::<StoredTexture>(201, "It is new")
        .answers::<StoredTexture>(200, "It replaced one")
        .body
        .push(("application/octet-stream", json!({ "type": "string", "format": "binary" })));
    api.route("DELETE /v1/textures/{name}", admin, delete)
        .named("deleteTexture", "Delete a texture that no stored effect needs")
        .conditional_change()
        .answers_in(204, "It is gone", &[]);
    api.route("GET /v1/scenes/{scene}/textures/{hash}", Guard::Scene(Role::View), read_shown)
        .named("getSceneTexture", "Read a texture that a scene draws with, by its hash")
        .answers_in(200, "The file, which never changes", &MEDIA_TYPES);
}

fn absent(name: &str) -> Problem {
    Problem::new(Kind::NotFound, format!("there is no texture {name:?}"))
}

fn in_use(detail: String) -> Problem {
    Problem::new(Kind::InUse, detail)
}

fn hash_of(app: &State, name: &str) -> Option<String> {
    app.library.catalogue.read().textures.get(name).map(|texture| texture.hash.clone())
}

/// The size comes from the header, before any pixel is decoded: a tiny file can claim billions.
pub(super) fn inspect(name: String, bytes: &[u8], pixels: Limit) -> Result<(Texture, Image)> {
    let unreadable = |error| {
        Problem::new(
            Kind::InvalidField,
            format!("the body is not a whole PNG, JPEG or WebP file: {error}"),
        )
    };
    let format = image::guess_format(bytes).map_err(unreadable)?;
    let (width, height) = ImageReader::with_format(Cursor::new(bytes), format)
        .into_dimensions()
        .map_err(unreadable)?;
    let too_large = |limit| {
        Problem::limited(Kind::TooLarge, format_args!("the picture is {width}x{height}"), limit)
    };
    pixels.allows(u64::from(width) * u64::from(height)).map_err(too_large)?;
    let image = Image::read(bytes)
        .map_err(|cause| Problem::new(Kind::InvalidField, format!("the body is {cause}")))?;
    let (hash, media_type) = (image.hash.0.clone(), format.to_mime_type().to_owned());
    Ok((Texture { name, hash, media_type, width, height }, image))
}

async fn file(app: &State, name: &str, hash: &str) -> Result<impl IntoResponse + use<>> {
    let file = app.library.file(hash).await?.ok_or_else(|| absent(name))?;
    let headers = [
        (CONTENT_TYPE, file.media_type.to_owned()),
        (CONTENT_LENGTH, file.bytes.len().to_string()),
    ];
    let pieces = pieces(Bytes::from_owner(Shared(file))).map(std::io::Result::Ok);
    Ok((headers, Body::from_stream(futures_util::stream::iter(pieces))))
}

async fn list(app: State) -> Json<TextureList> {
    Json(TextureList {
        textures: app.library.catalogue.read().textures.values().cloned().collect(),
    })
}

async fn read(app: State, Names([name]): Names<1>, conditions: Preconditions) -> Result<Response> {
    let hash = hash_of(&app, &name).ok_or_else(|| absent(&name))?;
    Ok(conditions.answer(&hash, file(&app, &name, &hash).await?))
}

/// A scene's viewers may have no token, so they get only what they need.
async fn read_shown(app: State, Names([scene, hash]): Names<2>) -> Result<Response> {
    if !app.existing(&scene)?.read(|scene| scene.textures().any(|shown| shown.0 == hash)) {
        return Err(absent(&hash));
    }
    let forever = [(CACHE_CONTROL, "private, max-age=31536000, immutable")];
    Ok((forever, file(&app, &hash, &hash).await?).into_response())
}

async fn put(
    app: State,
    pass: Extension<Pass>,
    Names([name]): Names<1>,
    conditions: Preconditions,
    body: Body,
) -> Result<Response> {
    let limits = app.services.limits;
    let bytes = request::bytes(body, limits.texture_bytes, &app, Some(&pass)).await?;
    // One at a time, which also bounds the memory that decoding takes.
    let editor = app.library.edit().await?;
    let decoding = tokio::task::spawn_blocking(move || {
        Ok::<_, Problem>((inspect(name, &bytes, limits.texture_pixels)?, bytes))
    });
    let ((texture, image), bytes) = decoding
        .await
        .map_err(|_| Problem::new(Kind::InvalidField, "the picture cannot be decoded"))??;
    let old = hash_of(&app, &texture.name);
    conditions.allow_change(old.as_deref())?;
    if !is_stored(&app, &texture) {
        check_room(&app, [&texture])?;
        let change = editor.try_texture(&texture.name, Some(image)).map_err(in_use)?;
        editor.change_texture(change, Some((texture.clone(), bytes))).await?;
    }
    let (hash, edits) = (texture.hash.clone(), Edits::spread(&app, &editor, None).await);
    let status = if old.is_none() { StatusCode::CREATED } else { StatusCode::OK };
    Ok(tagged(&hash, (status, Json(StoredTexture { texture, edits }))))
}

pub(super) fn is_stored(app: &State, texture: &Texture) -> bool {
    hash_of(app, &texture.name).as_ref() == Some(&texture.hash)
}

pub(super) fn check_room<'a>(
    app: &State,
    textures: impl IntoIterator<Item = &'a Texture>,
) -> Result<()> {
    let stored = &app.library.catalogue.read().textures;
    match textures.into_iter().filter(|it| !stored.contains_key(&it.name)).count() {
        0 => Ok(()),
        new => app
            .services
            .limits
            .textures
            .allows((stored.len() + new) as u64)
            .map_err(Problem::too_many),
    }
}

async fn delete(
    app: State,
    Names([name]): Names<1>,
    conditions: Preconditions,
) -> Result<StatusCode> {
    let editor = app.library.edit().await?;
    if editor.discard(Table::Textures, &name).await? {
        return Ok(StatusCode::NO_CONTENT);
    }
    conditions.allow_change(Some(&hash_of(&app, &name).ok_or_else(|| absent(&name))?))?;
    editor.change_texture(editor.try_texture(&name, None).map_err(in_use)?, None).await?;
    Edits::spread(&app, &editor, None).await;
    Ok(StatusCode::NO_CONTENT)
}

/// Shared bytes in pieces, so that no connection's own buffer has to hold them all.
fn pieces(bytes: Bytes) -> impl Iterator<Item = Bytes> {
    const PIECE: usize = 8 << 10;
    (0..bytes.len())
        .step_by(PIECE)
        .map(move |start| bytes.slice(start..bytes.len().min(start + PIECE)))
}
