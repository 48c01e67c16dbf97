//! `/v1/events` and `/v1/scenes/{scene}/events`: server-sent events.

use std::collections::VecDeque;
use std::convert::Infallible;
use std::fmt::Write;
use std::sync::Arc;
use std::time::Duration;

use axum::Extension;
use axum::body::Body;
use axum::http::header::{CACHE_CONTROL, CONTENT_TYPE};
use axum::http::{HeaderMap, HeaderName};
use axum::response::{IntoResponse, Response};
use futures_util::{StreamExt, stream};
use serde_json::json;
use sparkcast_json::unknown;
use sparkcast_protocol::{Clearance, Tick};
use sparkcast_scene::NoticeKind;
use tokio::time::{Instant, timeout_at};

use crate::access::Role;
use crate::http::api::{Api, Route};
use crate::http::event_schema::Event;
use crate::http::request::{LAST_EVENT_ID, Names, Query, State, malformed};
use crate::operations::{App, Caller, Guard, Result};
use crate::scenes::{Missed, Reader, Record};

const MAX_PATTERNS: usize = 256;
/// So that no connection's own buffer has to hold much.
const PIECE_BYTES: usize = 8 << 10;
/// A stream that has nothing to tell still sends its place, so that it can go on from there.
const LONGEST_SILENCE: Duration = Duration::from_secs(15);
const MAX_UNTOLD: usize = 1000;

pub(super) fn routes(api: &mut Api) {
    api.route("GET /v1/scenes/{scene}/events", Guard::Scene(Role::View), follow_one)
        .named("followSceneEvents", "Follow a scene as server-sent events")
        .streaming();
    api.route("GET /v1/events", Guard::AnyToken, follow_many)
        .named("followEvents", "Follow many scenes as server-sent events")
        .query(
            "scene",
            "Names, and prefixes that end in `*`. Default: all that the token covers",
            json!({ "type": "array", "items": { "type": "string" } }),
        )
        .streaming();
}

impl Route {
    fn streaming(&mut self) -> &mut Route {
        let kinds: Vec<_> = NoticeKind::ALL.iter().map(|it| it.0).collect();
        let kinds = json!({ "type": "array", "items": { "type": "string", "enum": kinds } });
        let text = json!({ "type": "string" });
        self.query("type", "Only these, and `missed`", kinds)
            .query("after", "As `Last-Event-ID`, which comes first", text.clone())
            .header("Last-Event-ID", "Goes on after this id, or begins with `missed`", text)
            .answers_as::<Event>(
                200,
                "A stream in which each `data` is one of these",
                "text/event-stream",
            )
    }
}

/// The values of a parameter that may be repeated, or hold a list.
fn listed<'a>(query: &'a Query, key: &'a str) -> impl Iterator<Item = &'a str> {
    query.pairs().iter().filter(move |it| it.0 == key).flat_map(|it| it.1.split(','))
}

async fn follow_one(
    app: State,
    Extension(caller): Extension<Caller>,
    Names([scene]): Names<1>,
    query: Query,
    headers: HeaderMap,
) -> Result<Response> {
    query.only(&["type", "after"])?;
    follow(app.0, caller, &[scene], &query, &headers).await
}

async fn follow_many(
    app: State,
    Extension(caller): Extension<Caller>,
    query: Query,
    headers: HeaderMap,
) -> Result<Response> {
    query.only(&["scene", "type", "after"])?;
    let patterns: Vec<_> = listed(&query, "scene").map(str::to_owned).collect();
    if patterns.len() > MAX_PATTERNS {
        return Err(malformed(format!(
            "?scene= may have {MAX_PATTERNS} names; a prefix that ends in * covers more"
        )));
    }
    let patterns = caller.scenes_among(patterns)?;
    follow(app.0, caller, &patterns, &query, &headers).await
}

async fn follow(
    app: Arc<App>,
    mut caller: Caller,
    patterns: &[String],
    query: &Query,
    headers: &HeaderMap,
) -> Result<Response> {
    let kind = |name| {
        let found = NoticeKind::ALL.iter().find(|it| it.0 == name).map(|it| it.1);
        found.ok_or_else(|| malformed(unknown("type", name, NoticeKind::ALL.iter().map(|it| it.0))))
    };
    let kinds = listed(query, "type").map(kind).collect::<Result<_>>()?;
    let header = headers.get(LAST_EVENT_ID).map(|it| it.to_str().unwrap_or("unreadable"));
    let after = header.or(listed(query, "after").last()).filter(|id| !id.is_empty());
    let reader = app.scenes.follow(patterns, after, caller.beat).await?;
    let feed = Feed {
        app: app.clone(),
        reader,
        kinds,
        clearance: caller.clearance(),
        unsent: VecDeque::new(),
    };
    // The first says how soon a browser comes back. Some clients and proxies also report the
    // response only once its body has begun.
    let opening = format!("retry: 1000\n{}", feed.bookmark());
    let pieces = stream::unfold(feed, async |mut feed| Some((feed.next_piece().await, feed)));
    let end = async move { drop(app.stopping.run_until_cancelled(caller.lapse(&app)).await) };
    let body = stream::iter([opening]).chain(pieces.take_until(end)).map(Ok::<_, Infallible>);
    // nginx would hold events back until it had a buffer full.
    let unbuffered = (HeaderName::from_static("x-accel-buffering"), "no");
    let head = [(CONTENT_TYPE, "text/event-stream"), (CACHE_CONTROL, "no-cache"), unbuffered];
    Ok((head, Body::from_stream(body)).into_response())
}

struct Feed {
    app: Arc<App>,
    reader: Reader,
    /// An empty list stands for all.
    kinds: Vec<NoticeKind>,
    clearance: Clearance,
    unsent: VecDeque<Arc<Record>>,
}

impl Feed {
    /// An id with no event.
    fn bookmark(&self) -> String {
        format!("id: {}\n\n", self.app.services.journal.id(self.reader.cursor))
    }

    async fn next_piece(&mut self) -> String {
        let (services, mut untold) = (&self.app.services, 0);
        // Writing is also how a peer that has vanished is found.
        let deadline = Instant::now() + LONGEST_SILENCE.min(services.limits.idle() / 2);
        while self.unsent.is_empty() {
            let records = match self.reader.take() {
                Ok(records) => records,
                Err(Missed) => {
                    let missed =
                        json!({ "type": "missed", "tick": Tick::at_micros(services.clock.now()) });
                    return format!("data: {missed}\n{}", self.bookmark());
                }
            };
            let is_wanted = |it: &&Arc<Record>| {
                self.kinds.is_empty()
                    || self.kinds.contains(&it.kind)
                    || it.kind == NoticeKind::Missed
            };
            let seen = records.iter().filter(|it| self.clearance.admits(&it.audience));
            self.unsent.extend(seen.filter(is_wanted).cloned());
            untold += records.len();
            let is_quiet = records.is_empty()
                && timeout_at(deadline, self.reader.news.notified()).await.is_err();
            if self.unsent.is_empty() && (is_quiet || untold >= MAX_UNTOLD) {
                return self.bookmark();
            }
        }
        let mut piece = String::new();
        while let Some(record) = self.unsent.pop_front_if(|_| piece.len() < PIECE_BYTES) {
            let id = services.journal.id(record.number);
            _ = write!(piece, "data: {}\nid: {id}\n\n", record.data);
        }
        piece
    }
}
