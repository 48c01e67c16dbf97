//! `/v1/textures`.

use std::io;
use std::sync::Arc;

use axum::body::{Body, Bytes};
use axum::http::header::{CACHE_CONTROL, CONTENT_LENGTH, CONTENT_TYPE};
use axum::response::{IntoResponse, NoContent, Response};
use axum::{Extension, Json};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::json;

use crate::access::Role;
use crate::http::answers::Preconditions;
use crate::http::api::Api;
use crate::http::request::{self, Names, State};
use crate::library::File;
use crate::operations::textures::{self, StoredTexture};
use crate::operations::{Caller, Guard, Result, Saved};
use crate::storage::Texture;

const MEDIA_TYPES: [&str; 3] = ["image/png", "image/jpeg", "image/webp"];
/// A file is sent in pieces, so that no connection's own buffer has to hold it all.
const PIECE_BYTES: usize = 8 << 10;

#[derive(Serialize, JsonSchema)]
struct TextureList {
    textures: Vec<Texture>,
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
        .named("getSceneTexture", "Read a texture that a scene draws with, or with a token any that is stored, by its hash")
        .answers_in(200, "The file, which never changes", &MEDIA_TYPES);
}

fn send(file: Arc<File>) -> impl IntoResponse {
    let (media_type, length) = (file.media_type.to_owned(), file.bytes.len());
    let bytes = Bytes::from_owner(Shared(file));
    let piece = move |start| io::Result::Ok(bytes.slice(start..length.min(start + PIECE_BYTES)));
    let pieces = futures_util::stream::iter((0..length).step_by(PIECE_BYTES).map(piece));
    ([(CONTENT_TYPE, media_type), (CONTENT_LENGTH, length.to_string())], Body::from_stream(pieces))
}

async fn list(app: State) -> Json<TextureList> {
    let textures = app.library.catalogue.read().textures.values().cloned().collect();
    Json(TextureList { textures })
}

async fn read(app: State, Names([name]): Names<1>, conditions: Preconditions) -> Result<Response> {
    textures::read(&app, &name).await.map(|(hash, file)| conditions.answer(&hash, send(file)))
}

async fn read_shown(
    app: State,
    caller: Extension<Caller>,
    Names([scene, hash]): Names<2>,
) -> Result<impl IntoResponse> {
    let forever = [(CACHE_CONTROL, "private, max-age=31536000, immutable")];
    Ok((forever, send(textures::read_shown(&app, &caller, &scene, &hash).await?)))
}

async fn put(
    app: State,
    caller: Extension<Caller>,
    Names([name]): Names<1>,
    conditions: Preconditions,
    body: Body,
) -> Result<Saved<StoredTexture>> {
    let bytes =
        request::bytes(body, app.services.limits.texture_bytes, &app, Some(&caller)).await?;
    textures::put(&app, name, bytes, &conditions).await
}

async fn delete(app: State, Names([name]): Names<1>, given: Preconditions) -> Result<NoContent> {
    textures::delete(&app, &name, &given).await.map(|()| NoContent)
}
