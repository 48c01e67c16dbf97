//! `/v1/textures`.

use std::io::Cursor;

use axum::body::Body;
use axum::http::StatusCode;
use axum::http::header::CONTENT_TYPE;
use axum::response::Response;
use axum::{Extension, Json};
use image::ImageReader;
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::json;

use super::State;
use super::api::Api;
use super::guard::{Guard, Pass};
use super::preconditions::{Preconditions, tagged};
use super::problem::{Kind, Problem, Result};
use super::request::{self, Names};
use crate::access::Role;
use crate::library::Texture;
use crate::limits::Limit;

const MEDIA_TYPES: [&str; 3] = ["image/png", "image/jpeg", "image/webp"];

#[derive(Serialize, JsonSchema)]
struct TextureList {
    textures: Vec<Texture>,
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
        .answers::<Texture>(201, "It is new")
        .answers::<Texture>(200, "It replaced one")
        .body
        .push(("application/octet-stream", json!({ "type": "string", "format": "binary" })));
    api.route("DELETE /v1/textures/{name}", admin, delete)
        .named("deleteTexture", "Delete a texture")
        .conditional_change()
        .answers_in(204, "It is gone", &[]);
}

fn absent(name: &str) -> Problem {
    Problem::new(Kind::NotFound, format!("there is no texture {name:?}"))
}

fn hash_of(app: &State, name: &str) -> Option<String> {
    app.library.catalogue.read().textures.get(name).map(|texture| texture.hash.clone())
}

/// The size comes from the header, before any pixel is decoded: a tiny file can claim billions.
fn inspect(name: String, bytes: &[u8], pixels: Limit) -> Result<Texture> {
    let unreadable = |error| {
        Problem::new(
            Kind::InvalidField,
            format!("the body is not a whole PNG, JPEG or WebP file: {error}"),
        )
    };
    let format = image::guess_format(bytes).map_err(unreadable)?;
    let reader = || ImageReader::with_format(Cursor::new(bytes), format);
    let (width, height) = reader().into_dimensions().map_err(unreadable)?;
    let too_large = |limit| {
        Problem::limited(Kind::TooLarge, format_args!("the picture is {width}x{height}"), limit)
    };
    pixels.allows(u64::from(width) * u64::from(height)).map_err(too_large)?;
    reader().decode().map_err(unreadable)?;
    Ok(Texture {
        name,
        hash: crate::digest(bytes),
        media_type: format.to_mime_type().to_owned(),
        width,
        height,
    })
}

async fn list(app: State) -> Json<TextureList> {
    Json(TextureList {
        textures: app.library.catalogue.read().textures.values().cloned().collect(),
    })
}

async fn read(app: State, Names([name]): Names<1>, conditions: Preconditions) -> Result<Response> {
    let (texture, bytes) = app.library.texture(name.clone()).await?.ok_or_else(|| absent(&name))?;
    Ok(conditions.answer(&texture.hash, ([(CONTENT_TYPE, texture.media_type)], bytes)))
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
    let editor = app.library.edit().await;
    let decoding = tokio::task::spawn_blocking(move || {
        Ok::<_, Problem>((inspect(name, &bytes, limits.texture_pixels)?, bytes))
    });
    let (texture, bytes) = decoding
        .await
        .map_err(|_| Problem::new(Kind::InvalidField, "the picture cannot be decoded"))??;
    let old = hash_of(&app, &texture.name);
    conditions.allow_change(old.as_deref())?;
    if old.is_none() {
        let count = app.library.catalogue.read().textures.len() as u64;

        limits.textures.allows(count + 1).map_err(Problem::too_many)?;
    }
    editor.put_texture(texture.clone(), bytes).await?;
    let status = if old.is_none() { StatusCode::CREATED } else { StatusCode::OK };
    Ok(tagged(&texture.hash, (status, Json(&texture))))
}

async fn delete(
    app: State,
    Names([name]): Names<1>,
    conditions: Preconditions,
) -> Result<StatusCode> {
    let editor = app.library.edit().await;
    conditions.allow_change(Some(&hash_of(&app, &name).ok_or_else(|| absent(&name))?))?;
    editor.remove_texture(name).await?;
    Ok(StatusCode::NO_CONTENT)
}
