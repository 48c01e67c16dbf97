//! The websocket, on a thread of its own, so that a slow frame does not delay the clock's probes.

use std::io::Read;
use std::sync::Arc;
use std::time::{Duration, Instant};

use backon::{BackoffBuilder, ExponentialBackoff, ExponentialBuilder};
use flate2::bufread::GzDecoder;
use futures_util::{Sink, SinkExt, StreamExt};
use sparkcast_protocol::{
    ClientMessage, OTHER_SIMULATION, ServerMessage, Snapshot, Tick, Timeline,
};
use tokio::sync::{Notify, mpsc, watch};
use tokio::time::{sleep, sleep_until, timeout};
use tokio_tungstenite::connect_async_with_config;
use tokio_tungstenite::tungstenite::client::IntoClientRequest;
use tokio_tungstenite::tungstenite::http::header::AUTHORIZATION;
use tokio_tungstenite::tungstenite::protocol::{CloseFrame, WebSocketConfig};
use tokio_tungstenite::tungstenite::{self, Message};

use crate::http::Failure;
use crate::outbox::{Outbox, PendingCommand};
use crate::{Connection, SceneUrl};

/// The first probes come quickly, so that the clock is good within two seconds.
const EARLY_PROBES: u32 = 40;
const EARLY_INTERVAL: Duration = Duration::from_millis(50);
const LATER_INTERVAL: Duration = Duration::from_secs(1);
/// A server that sends nothing for this long is gone, whatever TCP believes.
const SILENCE: Duration = Duration::from_secs(5);
/// How long a client that has been dropped still tries to have its last commands answered.
const CLOSING_WAIT: Duration = Duration::from_secs(2);
/// A large snapshot takes longer to make.
const SNAPSHOT_WAIT: Duration = Duration::from_secs(60);
/// The jitter makes each wait up to twice as long, so that a restarted server does not get all its
/// viewers at once.
const BACKOFF: ExponentialBuilder = ExponentialBuilder::new()
    .with_min_delay(Duration::from_millis(50))
    .with_max_delay(Duration::from_secs(1))
    .with_jitter()
    .without_max_times();
/// If the client stops reading, so does the socket, and the server sends a snapshot afterwards.
const BACKLOG: usize = 1024;

#[derive(Debug, thiserror::Error)]
#[error("{}", .0.reason)]
struct ClosedByServer(CloseFrame);

pub(crate) enum Incoming {
    /// With the local time at which it came.
    Message(Box<ServerMessage>, i64),
    Down(Connection),
    /// This request will never be answered.
    Unanswered(u64),
}

pub(crate) enum Outgoing {
    Command(PendingCommand),
    /// It is dropped if there is no connection.
    Message(ClientMessage),
}

/// The client's end. Dropping it closes the socket, once its commands have been answered.
pub(crate) struct Socket {
    pub incoming: mpsc::Receiver<Incoming>,
    pub outgoing: mpsc::UnboundedSender<Outgoing>,
    /// Asks for a probe now.
    pub probe_now: Arc<Notify>,
    /// A new one renews the open socket, and is used for later ones.
    pub token: watch::Sender<Option<String>>,
    epoch: Instant,
}

struct Worker {
    url: String,
    incoming: mpsc::Sender<Incoming>,
    outgoing: mpsc::UnboundedReceiver<Outgoing>,
    outbox: Outbox,
    probe_now: Arc<Notify>,
    token: watch::Receiver<Option<String>>,
    epoch: Instant,
    backoff: ExponentialBackoff,
    /// It has passed on all particles' events up to and including this tick.
    reported: Option<Tick>,
}

impl Socket {
    pub fn open(url: &SceneUrl) -> Socket {
        let ((sender, incoming), probe_now) = (mpsc::channel(BACKLOG), Arc::new(Notify::new()));
        let token = watch::Sender::new(url.token().map(str::to_owned));
        let (url, epoch) = (url.stream(), Instant::now());
        let (outgoing, inbox) = mpsc::unbounded_channel();
        let worker = Worker {
            url,
            incoming: sender,
            outgoing: inbox,
            outbox: Outbox::default(),
            probe_now: probe_now.clone(),
            token: token.subscribe(),
            epoch,
            backoff: BACKOFF.build(),
            reported: None,
        };
        std::thread::spawn(move || worker.run());
        Socket { incoming, outgoing, probe_now, token, epoch }
    }

    /// The local clock, in microseconds.
    pub fn now(&self) -> i64 {
        self.epoch.elapsed().as_micros() as i64
    }
}

impl Worker {
    fn run(mut self) {
        let incoming = self.incoming.clone();
        match tokio::runtime::Builder::new_current_thread().enable_all().build() {
            Ok(runtime) => runtime.block_on(async {
                tokio::select! {
                    () = self.keep_connected() => {}
                    () = async { incoming.closed().await; sleep(CLOSING_WAIT).await } => {}
                }
            }),
            Err(error) => {
                _ = incoming.try_send(Incoming::Down(Connection::Lost(error.to_string())))
            }
        }
    }

    async fn keep_connected(&mut self) {
        while !self.incoming.is_closed() {
            let Err(cause) = self.run_connection().await;
            _ = self.incoming.send(Incoming::Down(explain(&cause))).await;
            self.prune_outbox().await;
            sleep(self.backoff.next().unwrap_or_default()).await;
        }
    }

    /// Between two connections, gives up on the commands that the next one is not to send.
    async fn prune_outbox(&mut self) {
        while let Ok(item) = self.outgoing.try_recv() {
            if let Outgoing::Command(pending) = item {
                self.outbox.push(pending);
            }
        }
        for request in self.outbox.give_up(Instant::now()) {
            _ = self.incoming.send(Incoming::Unanswered(request)).await;
        }
    }

    async fn run_connection(&mut self) -> Result<std::convert::Infallible, Failure> {
        let limit = Some(Snapshot::MAX_BYTES);
        let config = WebSocketConfig::default().max_message_size(limit).max_frame_size(limit);
        let resumed = self.reported.map(|tick| format!("&reported={tick}")).unwrap_or_default();
        let mut request = format!("{}{resumed}", self.url).into_client_request()?;
        if let Some(token) = &*self.token.borrow_and_update() {
            request.headers_mut().insert(AUTHORIZATION, format!("Bearer {token}").parse()?);
        }
        let connecting = timeout(SILENCE, connect_async_with_config(request, Some(config), true));
        let (mut socket, _) = connecting.await.map_err(|_| "no answer")??;
        self.prune_outbox().await;
        let (mut probes, mut next_probe) = (0, Instant::now());
        let mut give_up = Instant::now() + SNAPSHOT_WAIT;
        let mut pieces = Pieces::default();
        loop {
            while let Some(PendingCommand { request, command, .. }) = self.outbox.next_unsent() {
                say(
                    &mut socket,
                    &ClientMessage::Command { request: *request, command: command.clone() },
                )
                .await?;
            }
            if self.outgoing.is_closed() && self.outgoing.is_empty() && self.outbox.is_empty() {
                return Err("the client is gone".into());
            }
            tokio::select! {
                biased;
                () = sleep_until(next_probe.into()) => {
                    say(&mut socket, &ClientMessage::Probe { sent: self.now() }).await?;
                    probes += 1;
                    next_probe = Instant::now() + probe_interval(probes);
                }
                () = self.probe_now.notified() => next_probe = Instant::now(),
                Ok(()) = self.token.changed() => {
                    let token = self.token.borrow_and_update().clone().unwrap_or_default();
                    say(&mut socket, &ClientMessage::Renew { token }).await?;
                }
                message = socket.next() => match message.ok_or("the server closed the connection")?? {
                    Message::Text(text) => {
                        self.pass_on(&text).await?;
                        (self.backoff, give_up) = (BACKOFF.build(), Instant::now() + SILENCE);
                    }
                    Message::Binary(piece) => {
                        if let Some(text) = pieces.add(&piece, Snapshot::MAX_BYTES)? {
                            self.pass_on(&text).await?;
                        }
                        give_up = Instant::now() + SILENCE;
                    }
                    Message::Close(Some(frame)) => return Err(ClosedByServer(frame).into()),
                    _ => {}
                },
                () = sleep_until(give_up.into()) => return Err("the server has gone silent".into()),
                Some(item) = self.outgoing.recv() => match item {
                    Outgoing::Command(pending) => self.outbox.push(pending),
                    Outgoing::Message(message) => say(&mut socket, &message).await?,
                },
                () = self.incoming.closed(), if !self.outgoing.is_closed() || self.outbox.is_empty() => {}
            }
        }
    }

    async fn pass_on(&mut self, text: &str) -> Result<(), Failure> {
        let received = self.now();
        let mut message = serde_json::from_str(text)
            .map_err(|error| format!("the server's message is not understood: {error}"))?;
        match &mut message {
            ServerMessage::Answer { request, .. } => self.outbox.answered(*request),
            // A server's clock that was set back is no reason to ignore what follows.
            ServerMessage::Snapshot(it)
                if self.reported.is_none_or(|own| own > it.settled + Timeline::HISTORY) =>
            {
                self.reported = Some(it.reported)
            }
            ServerMessage::Clock { reported, .. } => {
                self.reported = self.reported.max(Some(*reported))
            }
            ServerMessage::Particles { events } => {
                // Another node may be a little behind the last.
                events.retain(|event| Some(event.tick) > self.reported);
                self.reported = self.reported.max(events.last().map(|event| event.tick));
            }
            _ => {}
        }
        _ = self.incoming.send(Incoming::Message(Box::new(message), received)).await;
        Ok(())
    }

    fn now(&self) -> i64 {
        self.epoch.elapsed().as_micros() as i64
    }
}

/// What has come of a gzipped message.
#[derive(Default)]
struct Pieces(Vec<u8>);

impl Pieces {
    /// Gives the message at the empty piece that ends it. It holds and inflates `most` bytes at most.
    fn add(&mut self, piece: &[u8], most: usize) -> Result<Option<String>, Failure> {
        let mut text = Vec::new();
        self.0.extend(piece);
        if piece.is_empty() {
            let packed = std::mem::take(&mut self.0);
            GzDecoder::new(&*packed).take(most as u64 + 1).read_to_end(&mut text)?;
        }
        if self.0.len().max(text.len()) > most {
            return Err("the server's message is too large".into());
        }
        Ok(piece.is_empty().then(|| String::from_utf8(text)).transpose()?)
    }
}

/// The wait after so many probes on one connection.
pub(crate) fn probe_interval(probes: u32) -> Duration {
    if probes < EARLY_PROBES { EARLY_INTERVAL } else { LATER_INTERVAL }
}

async fn say(
    socket: &mut (impl Sink<Message, Error = tungstenite::Error> + Unpin),
    message: &ClientMessage,
) -> Result<(), Failure> {
    Ok(timeout(SILENCE, socket.send(Message::text(serde_json::to_string(message)?))).await??)
}

fn explain(failure: &Failure) -> Connection {
    if failure
        .downcast_ref()
        .is_some_and(|ClosedByServer(it)| u16::from(it.code) == OTHER_SIMULATION)
    {
        return Connection::Refused(failure.to_string());
    }
    let Some(tungstenite::Error::Http(response)) = failure.downcast_ref() else {
        return Connection::Lost(failure.to_string());
    };
    let problem: Option<serde_json::Value> =
        response.body().as_ref().and_then(|it| serde_json::from_slice(it).ok());
    let detail = problem.as_ref().and_then(|problem| problem["detail"].as_str());
    let cause = [&response.status().to_string()[..]]
        .into_iter()
        .chain(detail)
        .collect::<Vec<_>>()
        .join(": ");
    match response.status().as_u16() {
        401 | 403 => Connection::Refused(cause),
        _ => Connection::Lost(cause),
    }
}

#[cfg(test)]
mod tests {
    use flate2::Compression;
    use flate2::bufread::GzEncoder;

    use super::*;

    #[test]
    fn pieces_are_joined_and_inflated_within_a_bound() {
        let (text, mut packed) = ("a".repeat(1000), Vec::new());
        GzEncoder::new(text.as_bytes(), Compression::fast()).read_to_end(&mut packed).unwrap();
        let read = |packed: &[u8], most| {
            let mut pieces = Pieces::default();
            packed.chunks(7).try_for_each(|piece| pieces.add(piece, most).map(drop)).ok()?;
            pieces.add(&[], most).ok()?
        };
        assert_eq!(read(&packed, 1000), Some(text));
        assert_eq!(
            [read(&packed, 999), read(&packed, 9), read(&packed[..14], 1000)],
            [None, None, None]
        );
    }
}
