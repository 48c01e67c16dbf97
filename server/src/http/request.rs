//! The parts of a request, each checked, and refused with a problem.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use axum::body::BodyDataStream;
use axum::extract::{self, FromRequest, FromRequestParts, Request};
use axum::http::header::CONTENT_TYPE;
use axum::http::request::Parts;
use axum::http::{HeaderName, Uri};
use futures_util::{StreamExt, stream};
use multer::Multipart;
use serde_json::{Value, json};
use sparkcast_json::{check_name, unknown};
use sparkcast_scene::Retry;
use sparkcast_scene::requests::answers::Kind;
use tokio::time::timeout;

use super::api::Route;
use crate::base::{Limit, Limits, digest};
use crate::operations::commands::{Body, InScene};
use crate::operations::imports::Upload;
use crate::operations::{App, Caller, Page, Problem, Result, parse_body};

pub(super) const IDEMPOTENCY_KEY: HeaderName = HeaderName::from_static("idempotency-key");
pub(super) const LAST_EVENT_ID: HeaderName = HeaderName::from_static("last-event-id");
const MAX_KEY_BYTES: usize = 255;
const DEFAULT_PAGE: usize = 100;
const MAX_PAGE: usize = 1000;
/// How long the rest of a refused body is read for. Closing at once would reset the connection,
/// and a client that is still sending would never see the answer.
const LINGER: Duration = Duration::from_secs(2);

/// A form may be as large as its file and this many textures.
const FULL_PICTURES: u64 = 4;

pub(super) type State = extract::State<Arc<App>>;

pub(super) fn malformed(detail: impl Into<String>) -> Problem {
    Problem::new(Kind::BadRequest, detail)
}

/// The names in the path, in order.
pub(super) struct Names<const N: usize>(pub [String; N]);

impl<S: Send + Sync, const N: usize> FromRequestParts<S> for Names<N> {
    type Rejection = Problem;
    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self> {
        let names = names(parts).await?.try_into();
        names.map(Names).map_err(|_| malformed("the path lacks a name"))
    }
}

/// For a route whose path names a scene first.
impl FromRequestParts<Arc<App>> for InScene {
    type Rejection = Problem;
    async fn from_request_parts(parts: &mut Parts, app: &Arc<App>) -> Result<InScene> {
        let found = names(parts).await?.into_iter().next().zip(parts.extensions.get().cloned());
        let (scene, caller) = found.ok_or_else(|| malformed("the path lacks a name"))?;
        Ok(InScene { app: app.clone(), caller, scene })
    }
}

async fn names(parts: &mut Parts) -> Result<Vec<String>> {
    let path = extract::Path::<Vec<String>>::from_request_parts(parts, &()).await;
    let names = path.map_err(|rejection| malformed(rejection.body_text()))?.0;
    names.iter().try_for_each(|name| check_name(name)).map_err(malformed).map(|()| names)
}

/// A body of at most `limit` bytes, which must come within the idle time.
pub(super) async fn bytes(
    body: axum::body::Body,
    limit: Limit,
    app: &App,
    caller: Option<&Caller>,
) -> Result<Vec<u8>> {
    let limits = &app.services.limits;
    let too_large = |limit| Problem::limited(Kind::TooLarge, "the body is too large", limit);
    let declared = axum::body::HttpBody::size_hint(&body).lower();
    let (mut chunks, mut bytes) = (body.into_data_stream(), Vec::new());
    let reading = timeout(limits.idle(), async {
        limit.allows(declared).map_err(too_large)?;
        while let Some(chunk) = chunks.next().await {
            bytes.extend(chunk.map_err(|error| malformed(format!("the body broke off: {error}")))?);
            limit.allows(bytes.len() as u64).map_err(too_large)?;
        }
        Ok(())
    });
    let too_slow =
        |_| Problem::limited(Kind::Timeout, "the body came too slowly", limits.idle_seconds);
    let outcome: Result<()> = reading.await.map_err(too_slow)?;
    if let Err(problem) = outcome {
        discard(chunks);
        return Err(problem);
    }
    // The token may have been revoked while the body came.
    if let Some(caller) = caller {
        caller.check(app)?;
    }
    Ok(bytes)
}

/// Reads on through a body that was refused, so that its connection can serve the next request.
pub(super) fn discard(mut chunks: BodyDataStream) {
    tokio::spawn(timeout(LINGER, async move { while let Some(Ok(_)) = chunks.next().await {} }));
}

/// It is JSON, whatever its content type says. An empty one is an empty object.
impl FromRequest<Arc<App>> for Body {
    type Rejection = Problem;
    async fn from_request(request: Request, app: &Arc<App>) -> Result<Body> {
        let ((parts, body), limits) = (request.into_parts(), &app.services.limits);
        let bytes = bytes(body, limits.body_bytes, app, parts.extensions.get()).await?;
        let value = parse_body(&bytes, limits)?;
        Ok(Body { retry: retry(&parts, &value)?, value })
    }
}

/// A body that is one file or a form with a file and its pictures, and the query that says how to read it.
impl FromRequest<Arc<App>> for Upload {
    type Rejection = Problem;
    async fn from_request(request: Request, app: &Arc<App>) -> Result<Upload> {
        let ((parts, body), limits) = (request.into_parts(), &app.services.limits);
        let media_type = parts.headers.get(CONTENT_TYPE).and_then(|it| it.to_str().ok());
        let boundary = media_type.and_then(|it| multer::parse_boundary(it).ok());
        let value = limits.body_bytes.value + FULL_PICTURES * limits.texture_bytes.value;
        let limit = boundary
            .as_ref()
            .map_or(limits.body_bytes, |_| Limit { value, ..limits.texture_bytes });
        let mut file = bytes(body, limit, app, parts.extensions.get()).await?;
        let (mut pictures, mut resources) = Default::default();
        if let Some(boundary) = boundary {
            let form = Multipart::new(stream::iter([Ok::<_, Infallible>(file)]), boundary);
            file = read_form(form, [&mut pictures, &mut resources], limits).await?;
        }
        let (query, mut options) = (Query::of(&parts.uri)?, sparkcast_import::Options::default());
        query.only(&["flip_y", "scale", "emitter", "texture"])?;
        options.flip_y =
            query.one("flip_y", "true or false", |it| it.parse().ok())?.unwrap_or(false);
        let scale =
            |it: &str| it.parse().ok().filter(|it| sparkcast_import::Options::SCALES.contains(it));
        options.scale = query.one("scale", "0.000001 to 1000000", scale)?.unwrap_or(1.0);
        options.emitter = query.text("emitter")?;
        let aliases = query.each("texture", "FILE:NAME", |text| {
            let (file, name) = text.rsplit_once(':').unwrap_or((text, text));
            Some((file.to_owned(), name.to_owned()))
        })?;
        Ok(Upload { file, pictures, resources, aliases, options })
    }
}

/// Gives its file.
async fn read_form(
    mut form: Multipart<'_>,
    [pictures, resources]: [&mut Vec<(String, Vec<u8>)>; 2],
    limits: &Limits,
) -> Result<Vec<u8>> {
    let unreadable = |error| malformed(format!("the form cannot be read: {error}"));
    let (mut file, rule) =
        (None, "a form has one part named \"file\", and others named \"picture\" or \"resource\"");
    while let Some(part) = form.next_field().await.map_err(unreadable)? {
        let [role, name] = [part.name(), part.file_name()].map(|it| it.unwrap_or("").to_owned());
        let bytes = Vec::from(part.bytes().await.map_err(unreadable)?);
        let limit = if role == "file" { limits.body_bytes } else { limits.texture_bytes };
        let too_large = |it| Problem::limited(Kind::TooLarge, format!("{name:?} is too large"), it);
        limit.allows(bytes.len() as u64).map_err(too_large)?;
        match &*role {
            "file" if file.is_none() => file = Some(bytes),
            "picture" => pictures.push((name, bytes)),
            "resource" => resources.push((name, bytes)),
            _ => return Err(malformed(rule)),
        }
    }
    file.ok_or_else(|| malformed("the form has no part named \"file\""))
}

fn retry(parts: &Parts, body: &Value) -> Result<Option<Retry>> {
    let Some(key) = parts.headers.get(IDEMPOTENCY_KEY).filter(|_| parts.method == "POST") else {
        return Ok(None);
    };
    let is_key = |key: &&str| {
        (1..=MAX_KEY_BYTES).contains(&key.len()) && key.bytes().all(|it| it.is_ascii_graphic())
    };
    let rule =
        || format!("Idempotency-Key must be 1 to {MAX_KEY_BYTES} ASCII characters without spaces");
    let key = key.to_str().ok().filter(is_key).ok_or_else(|| malformed(rule()))?;
    // One caller's key neither blocks another's request nor reveals its answer.
    let caller = parts.extensions.get::<Caller>();
    let (caller, player) = (caller.map(Caller::key), caller.and_then(Caller::player));
    let (key, request) = (json!([caller, key]), json!([parts.uri.path(), body]));
    Ok(Some(Retry { key: digest(key.to_string()), digest: digest(request.to_string()), player }))
}

impl Route {
    pub(super) fn by_label(&mut self) -> &mut Route {
        let filters = json!({ "type": "array", "items": { "type": "string", "pattern": ":" } });
        self.query("label", "`key:value`. All must match", filters)
    }

    pub(super) fn paged(&mut self, least: usize) -> &mut Route {
        let size = json!({ "type": "integer", "minimum": least, "maximum": MAX_PAGE, "default": DEFAULT_PAGE });
        self.query("limit", "The size of a page", size)
    }

    /// For a list that is whole unless it is given a `limit`.
    pub(super) fn limited(&mut self) -> &mut Route {
        let size = json!({ "type": "integer", "minimum": 1, "maximum": MAX_PAGE });
        self.query("limit", "The size of a page. Default: all", size);
        self.query("after", "The last page's `next`", json!({ "type": "string" }))
    }

    pub(super) fn clearing(&mut self) -> &mut Route {
        let schema = json!({ "type": "string", "enum": ["clear"] });
        self.query("particles", "With `clear` they go at once, and do not live out", schema)
    }

    pub(super) fn retriable(&mut self) -> &mut Route {
        let schema = json!({ "type": "string", "pattern": "^[!-~]+$", "maxLength": MAX_KEY_BYTES });
        let meaning = "The same request with this key gets the first answer, for an hour";
        self.header("Idempotency-Key", meaning, schema)
    }
}

/// The query string.
pub(super) struct Query(Vec<(String, String)>);

impl<S: Send + Sync> FromRequestParts<S> for Query {
    type Rejection = Problem;
    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Query> {
        Query::of(&parts.uri)
    }
}

impl Query {
    pub fn of(uri: &Uri) -> Result<Query> {
        let pairs = extract::Query::try_from_uri(uri);
        pairs.map(|pairs| Query(pairs.0)).map_err(|rejection| malformed(rejection.body_text()))
    }

    pub fn pairs(&self) -> &[(String, String)] {
        &self.0
    }

    /// The filters in `?label=key:value`.
    pub fn labels(&self) -> Result<Vec<(String, String)>> {
        let pair = |(key, value): (&str, &str)| (key.to_owned(), value.to_owned());
        self.each("label", "key:value", |filter| filter.split_once(':').map(pair))
    }

    pub fn text(&self, key: &str) -> Result<Option<String>> {
        self.one(key, "text", |text| Some(text.to_owned()))
    }

    /// A parameter that is a name.
    pub fn name(&self, key: &str) -> Result<Option<String>> {
        let expected = "a name: 1 to 64 of A-Z, a-z, 0-9, _ and -";
        self.one(key, expected, |name| check_name(name).ok().map(|()| name.to_owned()))
    }

    pub fn has(&self, key: &str) -> bool {
        self.0.iter().any(|(name, _)| name == key)
    }

    /// The `?limit=` of a route that is [`paged`](Route::paged).
    pub fn page_size(&self, least: usize) -> Result<usize> {
        let read = |text: &str| text.parse().ok().filter(|size| (least..=MAX_PAGE).contains(size));
        Ok(self.one("limit", &format!("{least} to {MAX_PAGE}"), read)?.unwrap_or(DEFAULT_PAGE))
    }

    /// What is asked of a route that is [`limited`](Route::limited).
    pub fn page(&self) -> Result<Page> {
        let size = if self.has("limit") { self.page_size(1)? } else { usize::MAX };
        Ok(Page { after: self.text("after")?.unwrap_or_default(), size })
    }

    /// Whether it says `?particles=clear`.
    pub fn clears(&self) -> Result<bool> {
        Ok(self.one("particles", "clear", |how| (how == "clear").then_some(()))?.is_some())
    }

    /// Refuses any other parameter: a misspelt filter on a DELETE would remove everything.
    pub fn only(&self, known: &[&str]) -> Result<()> {
        let is_known = |key: &str| ["token", "page"].contains(&key) || known.contains(&key);
        let other = self.0.iter().find(|(key, _)| !is_known(key));
        other
            .map_or(Ok(()), |it| Err(malformed(unknown("parameter", &it.0, known.iter().copied()))))
    }

    /// Each value of a parameter, read by `read`, which gives `None` for what is not `expected`.
    pub fn each<T>(
        &self,
        key: &str,
        expected: &str,
        read: impl Fn(&str) -> Option<T>,
    ) -> Result<Vec<T>> {
        let wrong = || malformed(format!("?{key}= must be {expected}"));
        let values = self.0.iter().filter(|(name, _)| name == key);
        values.map(|(_, value)| read(value).ok_or_else(wrong)).collect()
    }

    /// The last of [`each`](Self::each).
    pub fn one<T>(
        &self,
        key: &str,
        expected: &str,
        read: impl Fn(&str) -> Option<T>,
    ) -> Result<Option<T>> {
        self.each(key, expected, read).map(|mut values| values.pop())
    }
}
