//! The parts of a request, each checked, and refused with a problem.

use std::sync::Arc;
use std::time::Duration;

use axum::extract::{self, FromRequest, FromRequestParts, Request};
use axum::http::request::Parts;
use axum::http::{HeaderName, Uri};
use futures_util::StreamExt;
use serde_json::{Value, json};
use sparkcast_effect::json::{self, Node, Object, check_name, unknown};
use sparkcast_scene::requests::schema::only;
use sparkcast_scene::{Command, Retry};
use tokio::time::timeout;

use super::App;
use super::api::{Route, keys};
use super::guard::Pass;
use super::problem::{Kind, Problem, Result};
use crate::limits::Limit;
use crate::{Limits, digest};

pub(super) const IDEMPOTENCY_KEY: HeaderName = HeaderName::from_static("idempotency-key");
const MAX_KEY_BYTES: usize = 255;
const DEFAULT_PAGE: usize = 100;
const MAX_PAGE: usize = 1000;
/// How long the rest of a refused body is read for. Closing at once would reset the connection,
/// and a client that is still sending would never see the answer.
const LINGER: Duration = Duration::from_secs(2);

pub(super) fn malformed(detail: impl Into<String>) -> Problem {
    Problem::new(Kind::BadRequest, detail)
}

/// The names in the path, in order.
pub(super) struct Names<const N: usize>(pub [String; N]);

impl<S: Send + Sync, const N: usize> FromRequestParts<S> for Names<N> {
    type Rejection = Problem;
    async fn from_request_parts(parts: &mut Parts, state: &S) -> Result<Self> {
        let path = extract::Path::<Vec<String>>::from_request_parts(parts, state).await;
        let names = path.map_err(|rejection| malformed(rejection.body_text()))?.0;
        names.iter().try_for_each(|name| check_name(name)).map_err(malformed)?;
        names.try_into().map(Names).map_err(|_| malformed("the path lacks a name"))
    }
}

/// A body of at most `limit` bytes, which must come within the idle time.
pub(super) async fn bytes(
    body: axum::body::Body,
    limit: Limit,
    app: &App,
    pass: Option<&Pass>,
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
        let drain = async move { while let Some(Ok(_)) = chunks.next().await {} };
        tokio::spawn(timeout(LINGER, drain));
        return Err(problem);
    }
    // The token may have been revoked while the body came.
    if let Some(pass) = pass {
        pass.check(app)?;
    }
    Ok(bytes)
}

/// A JSON body, whatever its content type says. An empty one is an empty object.
pub(super) struct Body {
    pub value: Value,
    /// For a POST with an `Idempotency-Key`.
    pub retry: Option<Retry>,
}

impl Body {
    pub fn root(&self) -> Node<'_> {
        Node::root(&self.value)
    }

    /// Its fields, which must be among a schema's.
    pub fn fields(&self, schema: &Value) -> json::Result<Object<'_>> {
        only(&self.root(), &keys(schema))
    }

    /// The command, such that a retry of this request does not repeat it.
    pub fn once(&self, command: Command) -> Command {
        once(self.retry.clone(), command)
    }
}

/// The command, such that it is applied once for a key, if there is one.
pub(super) fn once(retry: Option<Retry>, command: Command) -> Command {
    match retry {
        Some(retry) => Command::Once(retry, Box::new(command)),
        None => command,
    }
}

impl FromRequest<Arc<App>> for Body {
    type Rejection = Problem;
    async fn from_request(request: Request, app: &Arc<App>) -> Result<Body> {
        let ((parts, body), limits) = (request.into_parts(), &app.services.limits);
        let bytes = bytes(body, limits.body_bytes, app, parts.extensions.get()).await?;
        let value = json(&bytes, limits)?;
        Ok(Body { retry: retry(&parts, &value)?, value })
    }
}

/// Strict JSON, in which nothing is an empty object.
pub(super) fn json(bytes: &[u8], limits: &Limits) -> Result<Value> {
    let too_deep = |limit| Problem::limited(Kind::BadJson, "the body is nested too deeply", limit);
    let value = match json::parse(bytes) {
        Ok(value) => value,
        Err(_) if bytes.is_empty() => json!({}),
        // serde_json stops at a depth of its own, which the limit cannot be set above.
        Err(error) if error.message.contains("recursion limit") => {
            return Err(too_deep(limits.nesting));
        }
        Err(error) => return Err(Problem::new(Kind::BadJson, error.message)),
    };
    limits.nesting.allows(depth(&value)).map_err(too_deep)?;
    Ok(value)
}

fn depth(value: &Value) -> u64 {
    match value {
        Value::Array(items) => 1 + items.iter().map(depth).max().unwrap_or(0),
        Value::Object(fields) => 1 + fields.values().map(depth).max().unwrap_or(0),
        _ => 0,
    }
}

fn retry(parts: &Parts, body: &Value) -> Result<Option<Retry>> {
    let Some(key) = parts.headers.get(IDEMPOTENCY_KEY).filter(|_| parts.method == "POST") else {
        return Ok(None);
    };
    let key = key.to_str().ok().filter(|key| {
        (1..=MAX_KEY_BYTES).contains(&key.len()) && key.bytes().all(|it| it.is_ascii_graphic())
    });
    let key = key.ok_or_else(|| {
        malformed(format!(
            "Idempotency-Key must be 1 to {MAX_KEY_BYTES} ASCII characters without spaces"
        ))
    })?;
    // One caller's key neither blocks another's request nor reveals its answer.
    let pass = parts.extensions.get::<Pass>();
    let (caller, player) = (pass.map(Pass::caller), pass.and_then(Pass::player));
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
        self.query("limit", "The size of a page. Default: all", size).query(
            "after",
            "The last page's `next`",
            json!({ "type": "string" }),
        )
    }

    pub(super) fn clearing(&mut self) -> &mut Route {
        self.query(
            "particles",
            "With `clear` they go at once, and do not live out",
            json!({ "type": "string", "enum": ["clear"] }),
        )
    }

    pub(super) fn retriable(&mut self) -> &mut Route {
        let schema = json!({ "type": "string", "pattern": "^[!-~]+$", "maxLength": MAX_KEY_BYTES });
        self.header(
            "Idempotency-Key",
            "The same request with this key gets the first answer, for an hour",
            schema,
        )
    }
}

/// A part of a list that is in order of name.
pub(super) struct Page {
    pub after: String,
    pub size: usize,
}

impl Page {
    /// Its items, and the name after which the next page begins if there is one.
    pub fn of<Name: AsRef<str>, T>(
        &self,
        named: impl IntoIterator<Item = (Name, T)>,
    ) -> (Vec<T>, Option<String>) {
        let mut later = named.into_iter().filter(|(name, _)| name.as_ref() > self.after.as_str());
        let (names, items): (Vec<_>, _) = later.by_ref().take(self.size).unzip();
        (items, later.next().and(names.last()).map(|name| name.as_ref().to_owned()))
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
        let after = self.one("after", "a name", |name| Some(name.to_owned()))?;
        Ok(Page { after: after.unwrap_or_default(), size })
    }

    /// Whether it says `?particles=clear`.
    pub fn clears(&self) -> Result<bool> {
        Ok(self.one("particles", "clear", |how| (how == "clear").then_some(()))?.is_some())
    }

    /// Refuses any other parameter: a misspelt filter on a DELETE would remove everything.
    pub fn only(&self, known: &[&str]) -> Result<()> {
        match self
            .0
            .iter()
            .find(|(key, _)| !["token", "page"].iter().chain(known).any(|it| it == key))
        {
            Some((key, _)) => Err(malformed(unknown("parameter", key, known.iter().copied()))),
            None => Ok(()),
        }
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
