//! `/v1/textures`, `/v1/meshes` and `/v1/fonts`.

use std::io;
use std::sync::Arc;

use axum::body::{Body, Bytes};
use axum::http::header::{CACHE_CONTROL, CONTENT_LENGTH, CONTENT_TYPE};
use axum::response::{IntoResponse, NoContent, Response};
use axum::{Extension, Json};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::json;
use sparkcast_effect::{Asset, Geometry};
use sparkcast_protocol::AssetKind;

use crate::access::Role;
use crate::http::answers::Preconditions;
use crate::http::api::Api;
use crate::http::request::{self, Names, State};
use crate::operations::edits::Edits;
use crate::operations::{Caller, Guard, Result, Saved, assets};
use crate::storage::StoredFile;

const PICTURES: &[&str] = &["image/png", "image/jpeg", "image/webp"];
/// A file is sent in pieces, so that no connection's own buffer has to hold it all.
const PIECE_BYTES: usize = 8 << 10;

/// How the API shows one kind of asset.
trait View: Sized + Serialize + JsonSchema + Send + 'static {
    const KIND: AssetKind;
    type List: Serialize + JsonSchema + Send;

    fn of(name: String, file: StoredFile) -> Self;
    fn list(all: Vec<Self>) -> Self::List;
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "Stored{Item}")]
struct Stored<Item> {
    #[serde(flatten)]
    asset: Item,
    #[serde(flatten)]
    edits: Edits,
}

/// Declares a kind's view, its list, and a function that adds its routes.
macro_rules! kind {
    ($view:ident { $($field:ident),* }, $list:ident, $plural:ident, $list_id:literal, $files:literal, $media:expr) => {
        #[derive(Serialize, JsonSchema)]
        struct $view {
            name: String,
            /// Names its content. A mesh's is that of its baked form.
            hash: String,
            media_type: String,
            $($field: u32,)*
        }

        #[derive(Serialize, JsonSchema)]
        struct $list {
            $plural: Vec<$view>,
        }

        impl View for $view {
            const KIND: AssetKind = AssetKind::$view;
            type List = $list;

            fn of(name: String, StoredFile { hash, media_type, $($field,)* .. }: StoredFile) -> $view {
                $view { name, hash, media_type, $($field),* }
            }

            fn list($plural: Vec<$view>) -> $list {
                $list { $plural }
            }
        }

        impl $view {
            fn routes(api: &mut Api) {
                let admin = Guard::Server(Role::Admin);
                api.route(concat!("GET /v1/", stringify!($plural)), Guard::AnyToken, list::<$view>)
                    .named($list_id, concat!("List the stored ", stringify!($plural)))
                    .answers::<$list>(200, "All of them");
                api.route(concat!("GET /v1/", stringify!($plural), "/{name}"), Guard::AnyToken, read::<$view>)
                    .named(concat!("get", stringify!($view)), concat!("Read ", $files))
                    .conditional_read()
                    .answers_in(200, "The file as it was stored, with an ETag", $media);
                api.route(concat!("PUT /v1/", stringify!($plural), "/{name}"), admin, put::<$view>)
                    .named(concat!("put", stringify!($view)), concat!("Store ", $files, ", sent as the body"))
                    .conditional_change()
                    .answers::<Stored<$view>>(201, "It is new")
                    .answers::<Stored<$view>>(200, "It replaced one")
                    .body
                    .push(("application/octet-stream", json!({ "type": "string", "format": "binary" })));
                api.route(concat!("DELETE /v1/", stringify!($plural), "/{name}"), admin, delete::<$view>)
                    .named(concat!("delete", stringify!($view)), concat!("Delete ", $files, " that no stored effect needs"))
                    .conditional_change()
                    .answers_in(204, "It is gone", &[]);
            }
        }
    };
}

kind!(
    Texture { width, height },
    TextureList,
    textures,
    "listTextures",
    "a PNG, JPEG or WebP file",
    PICTURES
);
kind!(
    Mesh { triangles },
    MeshList,
    meshes,
    "listMeshes",
    "a glTF or OBJ file",
    &["model/gltf-binary", "model/gltf+json", "model/obj"]
);
kind!(
    Font {},
    FontList,
    fonts,
    "listFonts",
    "a TrueType or OpenType font",
    &["font/ttf", "font/otf"]
);

pub(super) fn textures(api: &mut Api) {
    Texture::routes(api);
    api.route(
        "GET /v1/scenes/{scene}/textures/{hash}",
        Guard::Scene(Role::View),
        read_shown::<Texture>,
    )
    .named(
        "getSceneTexture",
        "Read a texture that a scene draws with, or that the token can preload, by its hash",
    )
    .answers_in(200, "The file, which never changes", PICTURES);
}

pub(super) fn meshes(api: &mut Api) {
    Mesh::routes(api);
    api.route("GET /v1/scenes/{scene}/meshes/{hash}", Guard::Scene(Role::View), read_shown::<Mesh>)
        .named(
            "getSceneMesh",
            "Read a mesh that a scene draws with, or that the token can preload, by its hash",
        )
        .answers_in(
            200,
            "The mesh as it is baked for viewers, which never changes",
            &[Geometry::MEDIA_TYPE],
        );
}

pub(super) fn fonts(api: &mut Api) {
    Font::routes(api);
}

struct Shared(Arc<Vec<u8>>);

impl AsRef<[u8]> for Shared {
    fn as_ref(&self) -> &[u8] {
        &self.0
    }
}

fn send(kind: AssetKind, file: Arc<Vec<u8>>) -> impl IntoResponse {
    let (media_type, length) = (Asset::media_type(kind, &file).to_owned(), file.len());
    let bytes = Bytes::from_owner(Shared(file));
    let piece = move |start| io::Result::Ok(bytes.slice(start..length.min(start + PIECE_BYTES)));
    let pieces = futures_util::stream::iter((0..length).step_by(PIECE_BYTES).map(piece));
    ([(CONTENT_TYPE, media_type), (CONTENT_LENGTH, length.to_string())], Body::from_stream(pieces))
}

fn view<V: View>(file: StoredFile) -> V {
    V::of(AssetKind::of_key(&file.key).1.to_owned(), file)
}

async fn list<V: View>(app: State) -> Json<V::List> {
    Json(V::list(app.library.catalogue.read().of_kind(V::KIND).cloned().map(view).collect()))
}

async fn read<V: View>(
    app: State,
    Names([name]): Names<1>,
    conditions: Preconditions,
) -> Result<Response> {
    let (hash, file) = assets::read(&app, V::KIND, &name).await?;
    Ok(conditions.answer(&hash, send(V::KIND, file)))
}

async fn read_shown<V: View>(
    app: State,
    caller: Extension<Caller>,
    Names([scene, hash]): Names<2>,
) -> Result<Response> {
    let forever = [(CACHE_CONTROL, "private, max-age=31536000, immutable")];
    let file = assets::read_shown(&app, &caller, &scene, (V::KIND, &hash)).await?;
    Ok((forever, send(V::KIND, file)).into_response())
}

async fn put<V: View>(
    app: State,
    caller: Extension<Caller>,
    Names([name]): Names<1>,
    conditions: Preconditions,
    body: Body,
) -> Result<Saved<Stored<V>>> {
    let bytes =
        request::bytes(body, app.services.limits.bytes_of(V::KIND), &app, Some(&caller)).await?;
    let Saved { summary: (file, edits), hash, is_new } =
        assets::put(&app, (V::KIND, name), bytes, &conditions).await?;
    Ok(Saved { summary: Stored { asset: view(file), edits }, hash, is_new })
}

async fn delete<V: View>(
    app: State,
    Names([name]): Names<1>,
    given: Preconditions,
) -> Result<NoContent> {
    assets::delete(&app, V::KIND, &name, &given).await.map(|()| NoContent)
}
