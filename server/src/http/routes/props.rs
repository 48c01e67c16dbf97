//! `/v1/scenes/{scene}/solids` and `/forces`, and the colliders that solids are made of.

use std::borrow::Cow;
use std::io;
use std::marker::PhantomData;

use axum::Json;
use axum::http::StatusCode;
use axum::http::header::{CACHE_CONTROL, CONTENT_TYPE, LOCATION};
use axum::response::{IntoResponse, Response};
use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::Serialize;
use serde_json::{Value, json};
use sparkcast_protocol::{AssetHash, Collider};
use sparkcast_scene::requests::emitters::{self, RENEWAL};
use sparkcast_scene::requests::props::{Schemas, definition_schema};
use sparkcast_scene::requests::schema::object;
use sparkcast_scene::requests::verbs::Verb;
use sparkcast_scene::{
    Command, EmitterId, EmitterView, Outcome, PropChange, PropCommand, PropKind, PropView, Selector,
};

use crate::access::Role;
use crate::http::api::Api;
use crate::http::request::{Names, Query, State};
use crate::operations::commands::{Body, InScene};
use crate::operations::{Guard, Result, assets};

/// How the API shows one kind of prop.
trait Kind: Send + 'static {
    const KIND: PropKind;
    const NAME: &str;
    const PLURAL: &str;
}

#[derive(Serialize)]
#[serde(transparent)]
struct One<K>(Option<PropView>, #[serde(skip)] PhantomData<K>);

/// For its schema alone.
struct List<K>(PhantomData<K>);

impl<K: Kind> JsonSchema for One<K> {
    fn schema_name() -> Cow<'static, str> {
        K::NAME.into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        let emitter = EmitterView::json_schema(generator).to_value();
        let mut fields = object(definition_schema(K::KIND), &[], Value::Null)["properties"].take();
        for key in ["id", "position", "rotation", "labels", "owner", "lease", "tied", "tick"] {
            fields[key] = emitter["properties"][key].clone();
        }
        with_all(fields)
    }
}

impl<K: Kind> JsonSchema for List<K> {
    fn schema_name() -> Cow<'static, str> {
        format!("{}List", K::NAME).into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        with_all(json!({
            K::PLURAL: { "type": "array", "items": generator.subschema_for::<One<K>>() },
            "next": { "type": ["string", "null"], "description": "Pass it as `?after=` for the next page. It is null on the last." },
            "tick": { "type": "integer", "description": "The present, or when a change to them takes effect." },
        }))
    }
}

fn with_all(fields: Value) -> Schema {
    let required = Vec::from_iter(fields.as_object().into_iter().flatten().map(|it| it.0.clone()));
    schemars::json_schema!({ "type": "object", "properties": fields, "required": required })
}

/// Declares a kind, with a function that adds its routes.
macro_rules! kind {
    ($kind:ident, $noun:literal) => {
        struct $kind;

        impl Kind for $kind {
            const KIND: PropKind = PropKind::$kind;
            const NAME: &str = stringify!($kind);
            const PLURAL: &str = concat!($noun, "s");
        }

        impl $kind {
            fn routes(api: &mut Api) {
                let ([view, play], schemas) =
                    ([Role::View, Role::Play].map(Guard::Scene), Schemas::of($kind::KIND));
                let changed =
                    concat!("The ", $noun, ", and the `tick` at which the change takes effect");
                api.route(concat!("POST /v1/scenes/{scene}/", $noun, "s"), play, create::<$kind>)
                    .named(concat!("create", stringify!($kind)), concat!("Place a ", $noun))
                    .retriable()
                    .takes(schemas.put.clone())
                    .answers::<One<$kind>>(201, "The new one");
                api.route(concat!("GET /v1/scenes/{scene}/", $noun, "s"), view, list::<$kind>)
                    .named(
                        concat!("list", stringify!($kind), "s"),
                        concat!("List ", $noun, "s in order of id"),
                    )
                    .limited()
                    .by_label()
                    .answers::<List<$kind>>(200, "All of them, or one page");
                api.route(
                    concat!("DELETE /v1/scenes/{scene}/", $noun, "s"),
                    play,
                    delete_all::<$kind>,
                )
                .named(
                    concat!("delete", stringify!($kind), "s"),
                    "Remove all that the token may change, or those with some labels",
                )
                .by_label()
                .answers::<List<$kind>>(200, "Those that were removed");
                api.route(concat!("GET /v1/scenes/{scene}/", $noun, "s/{id}"), view, read::<$kind>)
                    .named(concat!("get", stringify!($kind)), concat!("Read a ", $noun))
                    .answers::<One<$kind>>(200, concat!("The ", $noun));
                api.route(concat!("PUT /v1/scenes/{scene}/", $noun, "s/{id}"), play, put::<$kind>)
                    .named(
                        concat!("put", stringify!($kind)),
                        concat!("Place a ", $noun, " under an id of your own"),
                    )
                    .takes(schemas.put.clone())
                    .answers::<One<$kind>>(201, "The new one")
                    .answers::<One<$kind>>(200, "It replaced one");
                api.route(
                    concat!("PATCH /v1/scenes/{scene}/", $noun, "s/{id}"),
                    play,
                    update::<$kind>,
                )
                .named(
                    concat!("update", stringify!($kind)),
                    concat!("Move, turn, relabel or change a ", $noun),
                )
                .takes(schemas.change.clone())
                .answers::<One<$kind>>(200, changed);
                api.route(
                    concat!("DELETE /v1/scenes/{scene}/", $noun, "s/{id}"),
                    play,
                    delete::<$kind>,
                )
                .named(concat!("delete", stringify!($kind)), concat!("Remove a ", $noun))
                .answers::<One<$kind>>(200, changed);
                api.route(
                    concat!("POST /v1/scenes/{scene}/", $noun, "s/{id}/renew"),
                    play,
                    renew::<$kind>,
                )
                .named(concat!("renew", stringify!($kind)), "Start its lease again")
                .takes(RENEWAL.clone())
                .answers::<One<$kind>>(200, changed);
            }
        }
    };
}

kind!(Solid, "solid");
kind!(Force, "force");

pub(super) fn solids(api: &mut Api) {
    Solid::routes(api);
    api.route("GET /v1/scenes/{scene}/colliders/{hash}", Guard::Scene(Role::View), read_collider)
        .named(
            "getSceneCollider",
            "Read what one of a scene's solids is made of, by the hash of its mesh or its picture",
        )
        .answers_in(
            200,
            "Its triangles or its heights, as they are baked for viewers",
            &[Collider::MEDIA_TYPE],
        );
}

pub(super) fn forces(api: &mut Api) {
    Force::routes(api);
}

fn only<K>(mut outcome: Outcome) -> Json<One<K>> {
    Json(One(outcome.props.pop(), PhantomData))
}

async fn list<K: Kind>(app: State, Names([scene]): Names<1>, query: Query) -> Result<Json<Value>> {
    query.only(&["limit", "after", "label"])?;
    let (page, labels) = (query.page()?, query.labels()?);
    app.read(&scene, |scene| {
        let (props, next) =
            page.of(scene.props(K::KIND, labels, &page.after).map(|it| (it.id.clone(), it)));
        Json(json!({ K::PLURAL: props, "next": next, "tick": scene.now() }))
    })
}

async fn read<K: Kind>(app: State, Names([scene, id]): Names<2>) -> Result<Json<PropView>> {
    Ok(Json(app.read(&scene, |scene| scene.prop(K::KIND, &id))??))
}

async fn place<K: Kind>(within: InScene, id: Option<String>, body: Body) -> Result<Response> {
    let outcome =
        within.send_for_prop(Verb::Put(K::KIND), id, &Schemas::of(K::KIND).put, body).await?;
    Ok(match outcome.props.first().filter(|_| outcome.is_new) {
        Some(new) => {
            let location = format!("/v1/scenes/{}/{}/{}", within.scene, K::PLURAL, new.id);
            (StatusCode::CREATED, [(LOCATION, location)], only::<K>(outcome)).into_response()
        }
        None => only::<K>(outcome).into_response(),
    })
}

async fn create<K: Kind>(within: InScene, body: Body) -> Result<Response> {
    place::<K>(within, None, body).await
}

async fn put<K: Kind>(within: InScene, Names([_, id]): Names<2>, body: Body) -> Result<Response> {
    place::<K>(within, Some(id), body).await
}

async fn update<K: Kind>(
    within: InScene,
    Names([_, id]): Names<2>,
    body: Body,
) -> Result<Json<One<K>>> {
    within
        .send_for_prop(Verb::UpdateProp(K::KIND), Some(id), &Schemas::of(K::KIND).change, body)
        .await
        .map(only)
}

async fn renew<K: Kind>(
    within: InScene,
    Names([_, id]): Names<2>,
    body: Body,
) -> Result<Json<One<K>>> {
    let change = PropChange {
        renews: true,
        lease: emitters::lease(&body.fields(&RENEWAL)?)?,
        ..PropChange::default()
    };
    within
        .send(Command::Prop(K::KIND, PropCommand::Change(id, change.into())), body.retry)
        .await
        .map(only)
}

async fn delete<K: Kind>(within: InScene, Names([_, id]): Names<2>) -> Result<Json<One<K>>> {
    within
        .send(Command::Prop(K::KIND, PropCommand::Remove(Selector::Id(EmitterId(id)))), None)
        .await
        .map(only)
}

async fn delete_all<K: Kind>(within: InScene, query: Query) -> Result<Json<Value>> {
    query.only(&["label"])?;
    let command = Command::Prop(K::KIND, PropCommand::Remove(Selector::Labelled(query.labels()?)));
    let Outcome { props, tick, .. } = within.send(command, None).await?;
    Ok(Json(json!({ K::PLURAL: props, "next": null, "tick": tick })))
}

async fn read_collider(app: State, Names([scene, hash]): Names<2>) -> Result<Response> {
    let pieces =
        assets::read_collider(&app, &scene, &AssetHash(hash)).await?.file().map(io::Result::Ok);
    // A later release may bake the same file in another way.
    let headers = [(CONTENT_TYPE, Collider::MEDIA_TYPE), (CACHE_CONTROL, "private, max-age=3600")];
    Ok((headers, axum::body::Body::from_stream(futures_util::stream::iter(pieces))).into_response())
}
