//! `/v1/scenes/{scene}/stream`: the websocket.

use std::time::Duration;

use axum::extract::ws::rejection::WebSocketUpgradeRejection;
use axum::extract::ws::{CloseFrame, Message, Utf8Bytes, WebSocket, WebSocketUpgrade, close_code};
use axum::response::Response;
use sparkcast_protocol::{ClientMessage, ServerMessage};
use tokio::sync::broadcast::Receiver;
use tokio::sync::broadcast::error::TryRecvError;
use tokio::time::timeout;

use super::State;
use super::problem::{Kind, Problem, Result};
use super::request::Names;
use crate::clock::Clock;
use crate::host::{Host, Subscription, encode};

/// Viewers send only probes. tungstenite would otherwise keep 128 KiB for each and accept 64 MiB.
const READ_BUFFER_BYTES: usize = 512;
const MAX_INCOMING_BYTES: usize = 16 << 10;
/// Each message is written out before the next is taken, so this only has to hold a snapshot.
const MAX_OUTGOING_BYTES: usize = 256 << 20;
/// A viewer that takes this long over one message is gone.
const WRITE_TIMEOUT: Duration = Duration::from_secs(60);
/// A quiet connection is pinged this often, so that proxies keep it and a dead one is found.
const QUIET: Duration = Duration::from_secs(30);

/// The connection is over.
struct Ended;

type Flow = std::result::Result<(), Ended>;

pub(super) async fn connect(
    app: State,
    Names([scene]): Names<1>,
    upgrade: std::result::Result<WebSocketUpgrade, WebSocketUpgradeRejection>,
) -> Result<Response> {
    let upgrade = upgrade.map_err(|rejection| {
        Problem::new(
            Kind::BadRequest,
            format!("this route is a websocket: {}", rejection.body_text()),
        )
    })?;
    let upgrade = upgrade
        .read_buffer_size(READ_BUFFER_BYTES)
        .max_frame_size(MAX_INCOMING_BYTES)
        .max_message_size(MAX_INCOMING_BYTES)
        .write_buffer_size(0)
        .max_write_buffer_size(MAX_OUTGOING_BYTES);
    Ok(upgrade.on_upgrade(async move |socket| {
        let host = app.scenes.host(&scene);
        let mut viewer = Viewer { socket, host: &host, clock: app.scenes.clock() };
        while let Some(subscription) = host.subscribe().await
            && viewer.relay(subscription).await.is_ok()
        {}
    }))
}

struct Viewer<'a> {
    socket: WebSocket,
    host: &'a Host,
    clock: &'a Clock,
}

impl Viewer<'_> {
    /// Sends a snapshot and the frames after it. It returns `Ok` once the viewer has fallen so far
    /// behind that frames are lost, and needs a new snapshot.
    async fn relay(&mut self, Subscription { snapshot, mut frames }: Subscription) -> Flow {
        self.send(Message::Text(snapshot)).await?;
        loop {
            tokio::select! {
                frame = frames.recv() => match frame {
                    Ok(frame) => self.send(Message::Text(frame)).await?,
                    Err(_) => return Ok(()),
                },
                message = timeout(QUIET, self.socket.recv()) => match message {
                    Ok(Some(Ok(Message::Text(text)))) => {
                        if !self.answer(&text, &mut frames).await? {
                            return Ok(());
                        }
                    }
                    Ok(Some(Ok(_))) => {}
                    Ok(_) => return Err(Ended),
                    Err(_) => self.send(Message::Ping(Default::default())).await?,
                },
            }
        }
    }

    /// Answers a message, and says whether the viewer is still in step.
    async fn answer(
        &mut self,
        text: &str,
        frames: &mut Receiver<Utf8Bytes>,
    ) -> std::result::Result<bool, Ended> {
        let sent = match serde_json::from_str(text) {
            Ok(ClientMessage::Probe { sent }) => sent,
            Ok(ClientMessage::Unknown) => return Ok(true),
            Err(_) => {
                let reason = r#"expected JSON such as {"type":"probe","sent":1}"#.into();
                let farewell = CloseFrame { code: close_code::INVALID, reason };
                return self.send(Message::Close(Some(farewell))).await.and(Err(Ended));
            }
        };
        // The answer vouches for every frame up to `settled`, so those go first.
        let settled = self.host.sent();
        for _ in 0..frames.len() {
            match frames.try_recv() {
                Ok(frame) => self.send(Message::Text(frame)).await?,
                Err(TryRecvError::Empty) => break,
                Err(_) => return Ok(false),
            }
        }
        let answer = ServerMessage::Clock { sent, time: self.clock.now(), settled };
        self.send(Message::Text(encode(&answer))).await.map(|()| true)
    }

    async fn send(&mut self, message: Message) -> Flow {
        let sent = timeout(WRITE_TIMEOUT, self.socket.send(message)).await;
        sent.ok().and_then(|sent| sent.ok()).ok_or(Ended)
    }
}
