//! `/v1/scenes/{scene}/stream`: the websocket.

use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use axum::Extension;
use axum::extract::ws::rejection::WebSocketUpgradeRejection;
use axum::extract::ws::{CloseFrame, Message, Utf8Bytes, WebSocket, WebSocketUpgrade, close_code};
use axum::response::Response;
use sparkcast_protocol::{ClientMessage, ServerMessage};
use tokio::sync::broadcast::Receiver;
use tokio::sync::broadcast::error::TryRecvError;
use tokio::time::{Instant, sleep_until, timeout};

use super::api::Api;
use super::guard::{Guard, Pass};
use super::problem::{Kind, Problem, Result};
use super::request::Names;
use super::{App, State};
use crate::access::Role;
use crate::host::{Host, encode};
use crate::net::Seat;

/// Viewers send little. tungstenite would otherwise keep 128 KiB for each.
const READ_BUFFER_BYTES: usize = 512;
/// Each message is written out before the next is taken, so this only has to hold a snapshot.
const MAX_OUTGOING_BYTES: usize = 256 << 20;
/// How long a viewer has to take a close frame and answer it.
const FAREWELL: Duration = Duration::from_secs(1);

/// Why the relay stopped.
enum Break {
    /// Frames were lost, so the viewer needs a new snapshot.
    Lagged,
    /// Its token changed.
    Renewed,
    Closing(u16, String),
    Gone,
}

type Flow<T = ()> = std::result::Result<T, Break>;

pub(super) fn routes(api: &mut Api) {
    api.route("GET /v1/scenes/{scene}/stream", Guard::Scene(Role::View), connect)
        .named("connect", "The viewers' websocket")
        .answers_in(101, "The snapshot comes unasked", &[]);
}

async fn connect(
    app: State,
    (Extension(pass), Extension(seat)): (Extension<Pass>, Extension<Arc<Seat>>),
    Names([scene]): Names<1>,
    upgrade: std::result::Result<WebSocketUpgrade, WebSocketUpgradeRejection>,
) -> Result<Response> {
    let plain =
        |it: WebSocketUpgradeRejection| format!("this route is a websocket: {}", it.body_text());
    let most = app.services.limits.message_bytes.as_usize();
    let upgrade = upgrade
        .map_err(|rejection| Problem::new(Kind::BadRequest, plain(rejection)))?
        .read_buffer_size(READ_BUFFER_BYTES)
        .max_frame_size(most)
        .max_message_size(most)
        .write_buffer_size(0)
        .max_write_buffer_size(MAX_OUTGOING_BYTES);
    Ok(upgrade.on_upgrade(async move |socket| {
        let (host, _seat) = (app.scenes.host(&scene), seat);
        app.services.metrics.viewers.inc();
        tracing::debug!(scene, caller = pass.caller(), "a viewer joined");
        let mut viewer = Viewer {
            socket,
            app: &app,
            host: &host,
            pass,
            frames: None,
            heard: Instant::now(),
            counted: (Instant::now(), 0),
        };
        viewer.serve().await;
        app.services.metrics.viewers.dec();
    }))
}

struct Viewer<'a> {
    socket: WebSocket,
    app: &'a App,
    host: &'a Host,
    pass: Pass,
    /// What follows the snapshot that it has.
    frames: Option<Receiver<Utf8Bytes>>,
    heard: Instant,
    /// When the second that is being counted began, and the messages since.
    counted: (Instant, u64),
}

impl Viewer<'_> {
    async fn serve(&mut self) {
        let (code, reason) = loop {
            let (app, mut pass) = (self.app, self.pass.clone());
            let Err(cause) = tokio::select! {
                biased;
                () = app.stopping.cancelled() => Err(Break::Closing(close_code::RESTART, "the server is restarting; come back".to_owned())),
                problem = pass.lapse(app) => Err(Break::Closing(close_code::POLICY, problem.detail)),
                stopped = self.relay() => stopped,
            };
            match cause {
                Break::Lagged => self.frames = None,
                Break::Renewed => {}
                Break::Closing(code, reason) => break (code, reason),
                Break::Gone => return,
            }
        };
        self.frames = None;
        let farewell = Message::Close(Some(CloseFrame { code, reason: reason.into() }));
        // Closing with a probe unread would reset the connection, and lose the reason.
        _ = timeout(FAREWELL, async {
            _ = self.socket.send(farewell).await;
            while let Some(Ok(_)) = self.socket.recv().await {}
        })
        .await;
    }

    /// Sends a snapshot if the viewer needs one, and then frames and answers.
    async fn relay(&mut self) -> Flow<std::convert::Infallible> {
        let limits = &self.app.services.limits;
        let mut watchdog = pin!(sleep_until(self.heard + limits.idle() / 2));
        let mut pinged = None;
        loop {
            let Some(frames) = &mut self.frames else {
                self.join().await?;
                continue;
            };
            tokio::select! {
                biased;
                message = self.socket.recv() => self.hear(message).await?,
                () = &mut watchdog => {
                    if pinged.take().is_some_and(|pinged| self.heard < pinged) {
                        return Err(Break::Closing(close_code::AWAY, format!("no answer to a ping: {}", limits.idle_seconds)));
                    } else if self.heard.elapsed() >= limits.idle() / 2 {
                        pinged = Some(Instant::now());
                        self.send(Message::Ping(Default::default())).await?;
                    }
                    watchdog.as_mut().reset(pinged.map_or(self.heard, |_| Instant::now()) + limits.idle() / 2);
                }
                frame = frames.recv() => self.send_text(frame.map_err(|_| Break::Lagged)?).await?,
            }
        }
    }

    async fn join(&mut self) -> Flow {
        let subscription = self.host.subscribe().await.ok_or(Break::Gone)?;
        self.app.services.metrics.snapshots.inc();
        self.frames = Some(subscription.frames);
        self.send_text(subscription.snapshot).await
    }

    async fn hear(&mut self, message: Option<std::result::Result<Message, axum::Error>>) -> Flow {
        self.heard = Instant::now();
        let is_same_second = self.heard - self.counted.0 < Duration::from_secs(1);
        self.counted =
            if is_same_second { (self.counted.0, self.counted.1 + 1) } else { (self.heard, 1) };
        let too_many =
            |limit| Break::Closing(close_code::POLICY, format!("too many messages: {limit}"));
        self.app.services.limits.messages_per_second.allows(self.counted.1).map_err(too_many)?;
        let text = match message.ok_or(Break::Gone)? {
            Ok(Message::Text(text)) => text,
            Ok(_) => return Ok(()),
            // axum does not export tungstenite's errors.
            Err(error) if error.to_string().contains("Space limit") => {
                let limit = self.app.services.limits.message_bytes;
                return Err(Break::Closing(
                    close_code::SIZE,
                    format!("the message is too large: {limit}"),
                ));
            }
            Err(_) => return Err(Break::Gone),
        };
        match serde_json::from_str(&text) {
            Ok(ClientMessage::Probe { sent }) => self.answer_probe(sent).await,
            Ok(ClientMessage::Renew { token }) => {
                let renewal = self.pass.renew(self.app, &token);
                renewal.map_err(|problem| Break::Closing(close_code::POLICY, problem.detail))?;
                let expires = self.pass.grant().and_then(|grant| grant.expires);
                self.send_text(encode(&ServerMessage::Renewed { expires }))
                    .await
                    .and(Err(Break::Renewed))
            }
            Ok(ClientMessage::Unknown) => Ok(()),
            Err(_) => Err(Break::Closing(
                close_code::INVALID,
                r#"expected JSON such as {"type":"probe","sent":1}"#.to_owned(),
            )),
        }
    }

    async fn answer_probe(&mut self, sent: i64) -> Flow {
        // The answer vouches for every frame up to `settled`, so those go first.
        let settled = self.host.sent();
        for _ in 0..self.frames.as_ref().map_or(0, Receiver::len) {
            match self.frames.as_mut().ok_or(Break::Lagged)?.try_recv() {
                Ok(frame) => self.send_text(frame).await?,
                Err(TryRecvError::Empty) => break,
                Err(_) => return Err(Break::Lagged),
            }
        }
        let time = self.app.services.clock.now();
        self.send_text(encode(&ServerMessage::Clock { sent, time, settled })).await
    }

    async fn send_text(&mut self, text: Utf8Bytes) -> Flow {
        self.app.services.metrics.sent_bytes.inc_by(text.len() as u64);
        self.send(Message::Text(text)).await
    }

    /// The connection itself gives up on a write that makes no progress.
    async fn send(&mut self, message: Message) -> Flow {
        self.socket.send(message).await.map_err(|_| Break::Gone)
    }
}
