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
use sparkcast_effect::json::unknown;
use sparkcast_protocol::Tick;
use sparkcast_scene::NoticeKind;
use tokio::time::{Instant, timeout_at};

use super::api::{Api, Route};
use super::guard::{Guard, Pass};
use super::problem::{Kind, Problem, Result};
use super::request::{Names, Query, malformed};
use super::{App, State};
use crate::access::{Role, check_pattern, matches};
use crate::journal::{Missed, Reader, Record};

pub(super) const LAST_EVENT_ID: HeaderName = HeaderName::from_static("last-event-id");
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
        self.query(
            "type",
            "Only these, and `missed`",
            json!({ "type": "array", "items": { "type": "string", "enum": kinds } }),
        )
        .query("after", "As `Last-Event-ID`, which comes first", json!({ "type": "string" }))
        .header(
            "Last-Event-ID",
            "Goes on after this id, or begins with `missed`",
            json!({ "type": "string" }),
        )
        .answers_in(
            200,
            "A stream whose data is {type, tick, scene, ...}",
            &["text/event-stream"],
        )
    }
}

/// The values of a parameter that may be repeated, or hold a list.
fn listed<'a>(query: &'a Query, key: &'a str) -> impl Iterator<Item = &'a str> {
    query.pairs().iter().filter(move |it| it.0 == key).flat_map(|it| it.1.split(','))
}

async fn follow_one(
    app: State,
    Extension(pass): Extension<Pass>,
    Names([scene]): Names<1>,
    query: Query,
    headers: HeaderMap,
) -> Result<Response> {
    query.only(&["type", "after"])?;
    follow(app.0, pass, &[scene], &query, &headers).await
}

async fn follow_many(
    app: State,
    Extension(pass): Extension<Pass>,
    query: Query,
    headers: HeaderMap,
) -> Result<Response> {
    query.only(&["scene", "type", "after"])?;
    let mut patterns: Vec<_> = listed(&query, "scene").map(str::to_owned).collect();
    if patterns.len() > MAX_PATTERNS {
        return Err(malformed(format!(
            "?scene= may have {MAX_PATTERNS} names; a prefix that ends in * covers more"
        )));
    }
    for pattern in &patterns {
        check_pattern(pattern).map_err(malformed)?;
        if !pass.grant().is_some_and(|grant| grant.covers(pattern)) {
            return Err(Problem::new(
                Kind::Forbidden,
                format!("the token does not cover {pattern:?}"),
            ));
        }
    }
    if patterns.is_empty() {
        patterns.extend(pass.grant().into_iter().flat_map(|grant| grant.scenes.clone()));
    }
    follow(app.0, pass, &patterns, &query, &headers).await
}

async fn follow(
    app: Arc<App>,
    mut pass: Pass,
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
    let is_meant = |scene: &str| patterns.iter().any(|pattern| matches(pattern, scene));
    // A node first reads the scenes as they are, so that only what is yet to happen is told.
    let hosts = match pass.beat {
        _ if patterns.iter().any(|it| it.ends_with('*')) => app.scenes.gather(is_meant).await?,
        Some(beat) => app.scenes.visit_all(patterns.to_vec(), beat).await?,
        None => patterns.iter().filter_map(|name| app.scenes.running(name)).collect(),
    };
    let reader = app.services.journal.read(patterns, after);
    if let Some(cluster) = app.services.cluster() {
        cluster.last_search().lock().get_or_insert(pass.beat.unwrap_or(cluster.last_beat()));
    }
    hosts.iter().for_each(|host| host.heed_journal());

    let feed = Feed { app: app.clone(), reader, kinds, unsent: VecDeque::new() };
    // The first says how soon a browser comes back. Some clients and proxies also report the
    // response only once its body has begun.
    let opening = format!("retry: 1000\n{}", feed.bookmark());
    let pieces = stream::unfold(feed, async |mut feed| Some((feed.next_piece().await, feed)));
    let end = async move { drop(app.stopping.run_until_cancelled(pass.lapse(&app)).await) };
    let body = stream::iter([opening]).chain(pieces.take_until(end)).map(Ok::<_, Infallible>);
    // nginx would hold events back until it had a buffer full.
    let unbuffered = (HeaderName::from_static("x-accel-buffering"), "no");
    let head = [(CONTENT_TYPE, "text/event-stream"), (CACHE_CONTROL, "no-cache"), unbuffered];
    Ok((head, Body::from_stream(body)).into_response())
}

struct Feed {
    app: Arc<App>,
    reader: Reader,
    /// None stands for all.
    kinds: Vec<NoticeKind>,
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
            self.unsent.extend(records.iter().filter(is_wanted).cloned());
            untold += records.len();
            let is_quiet = records.is_empty()
                && timeout_at(deadline, self.reader.news.notified()).await.is_err();
            if self.unsent.is_empty() && (is_quiet || untold >= MAX_UNTOLD) {
                return self.bookmark();
            }
        }
        let mut piece = String::new();
        while let Some(record) = self.unsent.pop_front_if(|_| piece.len() < PIECE_BYTES) {
            _ = write!(
                piece,
                "data: {}\nid: {}\n\n",
                record.data,
                services.journal.id(record.number)
            );
        }
        piece
    }
}
