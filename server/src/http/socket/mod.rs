//! `/v1/scenes/{scene}/stream`: the websocket.

mod outlet;

use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use axum::Extension;
use axum::body::Body;
use axum::extract::Request;
use axum::http::HeaderMap;
use axum::http::header::ORIGIN;
use axum::response::Response;
use futures_util::{SinkExt, StreamExt};
use serde_json::json;
use sparkcast_protocol::{ClientMessage, OTHER_SIMULATION, SIMULATION, ServerMessage, Tick};
use sparkcast_scene::requests::answers::Kind;
use sparkcast_scene::requests::schema::name_schema;
use tokio::time::{Instant, sleep_until, timeout};
use tokio_tungstenite::WebSocketStream;
use tokio_tungstenite::tungstenite::handshake::server::create_response_with_body;
use tokio_tungstenite::tungstenite::protocol::frame::coding::CloseCode;
use tokio_tungstenite::tungstenite::protocol::{self, CloseFrame, WebSocketConfig};
use tokio_tungstenite::tungstenite::{Error, Message};

use self::outlet::Outlet;
use super::api::Api;
use super::net::ConnectionPermit;
use super::request::{Names, Query, State};
use crate::access::Role;
use crate::operations::{App, Caller, Guard, Player, PlayerEvent, Problem, Result};
use crate::scenes::{Host, RosterEntry, encode};

/// Viewers send little. tungstenite would otherwise keep 128 KiB for each.
const READ_BUFFER_BYTES: usize = 512;
/// How long a viewer has to take a close frame and answer it.
const CLOSE_WAIT: Duration = Duration::from_secs(1);
/// What a close frame holds beside its code. Browsers fail a connection that sends more.
const MAX_REASON_BYTES: usize = 123;

const MAX_TICK: i64 = 1 << 52;

/// Why the relay stopped.
enum Break {
    /// Its token changed.
    Renewed,
    Closing(CloseCode, String),
    Gone,
}

type Flow<T = ()> = Result<T, Break>;

pub(super) fn routes(api: &mut Api) {
    api.route("GET /v1/scenes/{scene}/stream", Guard::Scene(Role::View), connect)
        .named("openStream", "The websocket of viewers and players")
        .query("name", "What the list of viewers calls it", name_schema("A name"))
        .query(
            "simulation",
            "The version of the viewer's simulation, which must be the server's. A client that computes no particles says `none`",
            json!({ "type": "string", "pattern": "^([0-9]+|none)$" }),
        )
        .query("reported", "For a viewer that comes back: the last tick of which it has all particles' events. It is sent those since", json!({ "type": "integer", "minimum": 0, "maximum": MAX_TICK }))
        .query("snapshot", "With `gzip`, a large snapshot comes compressed, in binary messages", json!({ "type": "string", "enum": ["gzip"] }))
        .answers_in(101, "The snapshot comes unasked", &[]);
}

async fn connect(
    app: State,
    (Extension(caller), Extension(permit)): (Extension<Caller>, Extension<Arc<ConnectionPermit>>),
    Names([scene]): Names<1>,
    query: Query,
    mut request: Request,
) -> Result<Response> {
    let name = query.name("name")?;
    let tick = |text: &str| text.parse().ok().filter(|tick| (0..=MAX_TICK).contains(tick));
    let reported = query.one("reported", "a tick", tick)?.map(Tick);
    let takes_gzip = query.one("snapshot", "gzip", |it| (it == "gzip").then_some(()))?.is_some();
    // axum's own websocket cannot share its connection, or write shared bytes.
    let response = create_response_with_body(&request, Body::empty).map_err(|error| {
        Problem::new(Kind::BadRequest, format!("this route is a websocket: {error}"))
    })?;
    let mismatch = check_simulation(&query, request.headers())?;
    let (upgrade, most) =
        (hyper::upgrade::on(&mut request), Some(app.services.limits.message_bytes.as_usize()));
    let config = WebSocketConfig::default()
        .read_buffer_size(READ_BUFFER_BYTES)
        .max_frame_size(most)
        .max_message_size(most)
        .write_buffer_size(0);
    tokio::spawn(async move {
        let Ok(upgraded) = upgrade.await else { return };
        let outlet = Outlet::new(upgraded, reported, app.services.metrics.sent_bytes.clone());
        let mut socket =
            WebSocketStream::from_raw_socket(outlet.clone(), protocol::Role::Server, Some(config))
                .await;
        if let Some(reason) = mismatch {
            return close(&mut socket, OTHER_SIMULATION.into(), &reason).await;
        }
        let (host, _permit) = (app.scenes.host(&scene), permit);
        let _membership = host.live.fanout.admit(outlet.listener());
        let subject = caller.grant().and_then(|grant| grant.subject.clone());
        tracing::debug!(scene, caller = caller.key(), "a viewer joined");
        let mut viewer = Viewer {
            socket,
            app: &app,
            host: &host,
            entry: host.roster.add(app.new_id(), name, subject),
            caller,
            outlet,
            takes_gzip,
            heard: Instant::now(),
            counted: (Instant::now(), 0),
            excused: 0,
            player: None,
            desynced: host.auditor.last(),
        };
        viewer.serve().await;
    });
    Ok(response)
}

/// Only viewers with the server's own simulation are let in: any other would show other particles.
/// This says why a socket is to be closed as soon as it is open, if it is. That is the only way to
/// tell a browser, which cannot read the answer to its handshake.
fn check_simulation(query: &Query, headers: &HeaderMap) -> Result<Option<String>> {
    let read = |text: &str| if text == "none" { Some(SIMULATION) } else { text.parse().ok() };
    let viewer = match query.one("simulation", "a version's number, or none", read)? {
        Some(SIMULATION) => return Ok(None),
        Some(own) if own > SIMULATION => format!("has {own}: upgrade the server"),
        Some(own) => format!("has {own}: upgrade the viewer"),
        None => "is older: upgrade it, or reload its page".to_owned(),
    };
    let reason =
        format!("the server has version {SIMULATION} of the simulation, and this viewer {viewer}");
    if query.has("simulation") || headers.contains_key(ORIGIN) {
        return Ok(Some(reason));
    }
    let advice = format!(
        "Your own client must say ?simulation={SIMULATION}, or none if it computes no particles"
    );
    Err(Problem::new(Kind::Forbidden, format!("{reason}. {advice}")))
}

async fn close(socket: &mut WebSocketStream<Outlet>, code: CloseCode, reason: &str) {
    let reason = reason[..reason.floor_char_boundary(MAX_REASON_BYTES)].into();
    let farewell = Message::Close(Some(CloseFrame { code, reason }));
    // Closing with a probe unread would reset the connection, and lose the reason.
    _ = timeout(CLOSE_WAIT, async {
        _ = socket.send(farewell).await;
        while let Some(Ok(_)) = socket.next().await {}
    })
    .await;
}

struct Viewer<'a> {
    socket: WebSocketStream<Outlet>,
    app: &'a Arc<App>,
    host: &'a Arc<Host>,
    entry: RosterEntry<'a>,
    caller: Caller,
    outlet: Outlet,
    takes_gzip: bool,
    heard: Instant,
    /// When the second that is being counted began, and the messages since.
    counted: (Instant, u64),
    /// How many more that second may have, because they piled up behind a snapshot.
    excused: u64,
    player: Option<Box<Player>>,
    /// It is given one snapshot for each audit after this one.
    desynced: Tick,
}

impl Viewer<'_> {
    async fn serve(&mut self) {
        let (code, reason) = loop {
            let (app, mut caller) = (self.app, self.caller.clone());
            let Err(cause) = tokio::select! {
                biased;
                () = app.stopping.cancelled() => Err(Break::Closing(CloseCode::Restart, "the server is restarting; come back".to_owned())),
                problem = caller.lapse(app) => Err(Break::Closing(CloseCode::Policy, problem.detail)),
                stopped = self.relay() => stopped,
            };
            match cause {
                Break::Renewed => {}
                Break::Closing(code, reason) => break (code, reason),
                Break::Gone => return,
            }
        };
        self.player = None;
        self.outlet.unsubscribe();
        close(&mut self.socket, code, &reason).await;
    }

    /// Sends a snapshot if the viewer needs one, and then frames and answers.
    async fn relay(&mut self) -> Flow<std::convert::Infallible> {
        let limits = &self.app.services.limits;
        let mut watchdog = pin!(sleep_until(self.heard + limits.idle() / 2));
        let mut pinged = None;
        loop {
            // All is written out before more is read, so no answers pile up.
            self.flush().await?;
            let is_backed_up = self.player.as_ref().is_some_and(|player| player.is_backed_up());
            tokio::select! {
                biased;
                Some(event) = async { self.player.as_mut()?.next_event().await } => match event {
                    PlayerEvent::Answer(answer) => self.outlet.push(encode(&answer)),
                    PlayerEvent::TieLost => return Err(Break::Closing(CloseCode::Restart, "the tied emitters have lapsed; come back".to_owned())),
                },
                message = self.socket.next(), if !is_backed_up => self.hear(message).await?,
                () = &mut watchdog => {
                    if pinged.take().is_some_and(|pinged| self.heard < pinged) {
                        return Err(Break::Closing(CloseCode::Away, format!("no answer to a ping: {}", limits.idle_seconds)));
                    } else if self.heard.elapsed() >= limits.idle() / 2 {
                        pinged = Some(Instant::now());
                        self.socket.send(Message::Ping(Default::default())).await.map_err(|_| Break::Gone)?;
                    }
                    watchdog.as_mut().reset(pinged.map_or(self.heard, |_| Instant::now()) + limits.idle() / 2);
                }
                () = self.outlet.stalled() => {}
            }
        }
    }

    /// Sends every frame so far, or a snapshot in place of those that were lost.
    async fn flush(&mut self) -> Flow {
        self.outlet.flush().await.map_err(|_| Break::Gone)?;
        if self.outlet.needs_snapshot() {
            let (began, clearance) = (Instant::now(), self.caller.clearance());
            let subscription = self
                .host
                .live
                .subscribe(clearance.clone(), self.takes_gzip)
                .await
                .ok_or(Break::Gone)?;
            let through = subscription.snapshot.reported;
            let after = self.outlet.reported().unwrap_or(through);
            // Its future is large, and most sockets never need it.
            let recalled = Box::pin(self.host.reports.recall(after, through, &clearance)).await;
            self.outlet.subscribe(subscription, recalled);
            self.app.services.metrics.snapshots.inc();
            self.outlet.flush().await.map_err(|_| Break::Gone)?;
            let rate = self.app.services.limits.messages_per_second.value;
            (self.counted.0, self.excused) = (Instant::now(), began.elapsed().as_secs() * rate);
        }
        Ok(())
    }

    async fn hear(&mut self, message: Option<Result<Message, Error>>) -> Flow {
        self.heard = Instant::now();
        if self.heard - self.counted.0 >= Duration::from_secs(1) {
            (self.counted, self.excused) = ((self.heard, 0), 0);
        }
        self.counted.1 += 1;
        let counted = self.counted.1.saturating_sub(self.excused);
        let too_many =
            |limit| Break::Closing(CloseCode::Policy, format!("too many messages: {limit}"));
        self.app.services.limits.messages_per_second.allows(counted).map_err(too_many)?;
        let text = match message.ok_or(Break::Gone)? {
            Ok(Message::Text(text)) => text,
            Ok(_) => return Ok(()),
            Err(Error::Capacity(_)) => {
                let limit = self.app.services.limits.message_bytes;
                let reason = format!("the message is too large: {limit}");
                return Err(Break::Closing(CloseCode::Size, reason));
            }
            Err(_) => return Err(Break::Gone),
        };
        let expected = r#"expected JSON such as {"type":"probe","sent":1}"#;
        let invalid = |_| Break::Closing(CloseCode::Invalid, expected.to_owned());
        match serde_json::from_str(&text).map_err(invalid)? {
            ClientMessage::Probe { sent } => self.answer_probe(sent).await?,
            ClientMessage::Renew { token } => {
                let (before, renewal) =
                    (self.caller.clearance(), self.caller.renew(self.app, &token));
                renewal.map_err(|problem| Break::Closing(CloseCode::Policy, problem.detail))?;
                if self.caller.clearance() != before {
                    self.outlet.unsubscribe();
                }
                let expires = self.caller.grant().and_then(|grant| grant.expires);
                self.outlet.push(encode(&ServerMessage::Renewed { expires }));
                return Err(Break::Renewed);
            }
            ClientMessage::Command { request, command } => {
                let player = self.player.get_or_insert_default();
                // Its future is large, and most sockets never need it.
                Box::pin(player.send((self.app, self.host), &self.caller, request, command)).await;
            }
            ClientMessage::Forecast { request, spawn, seeds } => {
                let player = self.player.get_or_insert_default();
                Box::pin(player.forecast(
                    (self.app, self.host),
                    &self.caller,
                    request,
                    (spawn, seeds),
                ))
                .await;
            }
            ClientMessage::Desync { tick } => self.resync(tick),
            ClientMessage::Report(report) => self.entry.note(report),
            ClientMessage::Unknown => {}
        }
        Ok(())
    }

    fn resync(&mut self, tick: Tick) {
        let audited = self.host.auditor.last();
        if self.desynced < tick && tick <= audited {
            self.desynced = audited;
            self.entry.count_desync(tick);
            self.outlet.unsubscribe();
        }
    }

    async fn answer_probe(&mut self, sent: i64) -> Flow {
        // The answer vouches for every frame up to `settled`, so those go first.
        let (settled, reported) = self.host.live.sent();
        self.flush().await?;
        self.outlet.note_reported(reported);
        let time = self.app.services.clock.now();
        self.outlet.push(encode(&ServerMessage::Clock { sent, time, settled, reported }));
        Ok(())
    }
}
