//! A scene on a server. A first connection, a lost one and falling behind all end the same way, with
//! a snapshot.

use std::collections::VecDeque;
use std::task::Poll;
use std::time::{Duration, Instant};

use serde_json::Value;
use sparkcast_protocol::{ClientMessage, Report, ServerMessage, Tick};

use crate::clock::{Clock, Probe};
use crate::colliders::Colliders;
use crate::doubt::Doubt;
use crate::outbox::PendingCommand;
use crate::playhead::Playhead;
use crate::prediction::Predictions;
use crate::socket::{Incoming, Outgoing, Socket};
use crate::{ClientEvent, Moment, Replica, Request, Sample, SceneUrl};

/// How many of the server's checksums may wait for the replica's.
const MAX_AUDITS: usize = 4;

/// How a client stands with its server.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Connection {
    /// The first attempt is under way.
    Connecting,
    /// It has a snapshot and hears every event.
    Live,
    /// It is trying again, after this failure.
    Lost(String),
    /// The server does not take its token or its version, for this reason. It keeps trying.
    Refused(String),
}

impl Connection {
    /// Why it is not live, if that is known.
    pub fn trouble(&self) -> Option<&str> {
        match self {
            Connection::Lost(cause) | Connection::Refused(cause) => Some(cause),
            _ => None,
        }
    }
}

/// What the clock's probes say of a connection.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Link {
    /// Of the last one.
    pub round_trip: Duration,
    /// The most that the clock can be off, as it would be if all the delay were in one direction.
    pub clock_error: Duration,
}

pub(crate) struct Remote {
    pub url: SceneUrl,
    pub socket: Socket,
    pub connection: Connection,
    pub settled: Option<Tick>,
    /// How far ahead of the server's clock it shows the scene, in microseconds.
    pub offset: i64,
    pub predictions: Predictions,
    /// The tick of the last update.
    shown: Tick,
    clock: Clock,
    playhead: Playhead,
    audits: VecDeque<(Tick, Sample)>,
    doubt: Doubt,
    colliders: Colliders,
}

impl Remote {
    pub fn connect(url: &SceneUrl) -> Remote {
        Remote {
            url: url.clone(),
            socket: Socket::open(url),
            connection: Connection::Connecting,
            settled: None,
            offset: 0,
            predictions: Predictions::default(),
            shown: Tick::DAWN,
            clock: Clock::default(),
            playhead: Playhead::default(),
            audits: VecDeque::new(),
            doubt: Doubt::default(),
            colliders: Colliders::new(),
        }
    }

    pub fn update(
        &mut self,
        replica: &mut impl Replica,
        callback: &mut impl FnMut(ClientEvent),
    ) -> Option<Moment> {
        let local = self.socket.now();
        let offset = self.shown_at(local).map(|shown| shown - local);
        while let Ok(incoming) = self.socket.incoming.try_recv() {
            match incoming {
                Incoming::Message(message, received) => {
                    self.hear(*message, received, offset, replica, callback)
                }
                Incoming::Unanswered(request) => {
                    callback(ClientEvent::Unanswered(Request(request)))
                }
                Incoming::Down(connection) => {
                    match (&self.connection, connection.trouble()) {
                        (Connection::Live, Some(cause)) => {
                            tracing::warn!("connection lost ({cause}); reconnecting")
                        }
                        (Connection::Connecting, Some(cause)) => {
                            tracing::warn!("cannot connect ({cause}); trying again")
                        }
                        _ => {}
                    }
                    self.connection = connection;
                }
            }
        }
        self.colliders.update(replica, &self.url, || self.socket.token.borrow().clone());
        self.check_audits(replica, callback);
        if self.connection == Connection::Live {
            for request in self.predictions.forecasts.take_requests() {
                _ = self.socket.outgoing.send(Outgoing::Message(request));
            }
        }
        let now = self.shown_at(self.socket.now())?;
        let moment = self.playhead.moment(now);
        self.shown = moment.tick;
        self.predictions.update(replica, moment.tick);
        Some(moment)
    }

    pub fn send(&mut self, Request(request): Request, command: Value) {
        _ = self.socket.outgoing.send(Outgoing::Command(PendingCommand {
            request,
            command,
            queued: Instant::now(),
        }));
    }

    pub fn link(&self) -> Option<Link> {
        let [round_trip, clock_error] =
            self.clock.quality()?.map(|micros| Duration::from_micros(micros.max(0) as u64));
        Some(Link { round_trip, clock_error })
    }

    pub fn report(&self, report: Report) {
        let micros = |of: fn(Link) -> Duration| self.link().map(|link| of(link).as_micros() as f64);
        let report = Report {
            round_trip: micros(|it| it.round_trip),
            clock_error: micros(|it| it.clock_error),
            device_problem: self
                .doubt
                .is_settled()
                .then(|| Doubt::PROBLEM.to_owned())
                .or(report.device_problem),
            ..report
        };
        _ = self.socket.outgoing.send(Outgoing::Message(ClientMessage::Report(report)));
    }

    fn shown_at(&mut self, local: i64) -> Option<i64> {
        self.clock.read(local).map(|server| server.saturating_add(self.offset))
    }

    fn hear(
        &mut self,
        message: ServerMessage,
        received: i64,
        offset: Option<i64>,
        replica: &mut impl Replica,
        callback: &mut impl FnMut(ClientEvent),
    ) {
        match message {
            ServerMessage::Snapshot(snapshot) => {
                if self.connection.trouble().is_some() {
                    tracing::info!("connected");
                }
                self.predictions.start_over(&snapshot.timeline);
                replica.load(snapshot.timeline);
                self.settled = Some(snapshot.settled);
                let before = std::mem::replace(&mut self.connection, Connection::Live);
                if before != Connection::Live {
                    self.predictions.forecasts.ask_again();
                    callback(ClientEvent::Connected);
                }
            }
            ServerMessage::Frame { mut events } => {
                events.iter_mut().for_each(|event| self.predictions.hear(event));
                let rewrites = events.into_iter().filter_map(|event| replica.apply(event));
                if let Some((tick, offset)) = rewrites.map(|it| it.from).min().zip(offset) {
                    self.playhead.observe(received.saturating_add(offset), tick);
                }
            }
            ServerMessage::Clock { sent, time, settled, .. } => {
                self.clock.observe(Probe { sent, server: time, received });
                self.settled = Some(settled);
            }
            ServerMessage::Answer { request, answer } => {
                if answer.problem.is_some() {
                    self.predictions.refuse(request, self.shown);
                }
                callback(ClientEvent::Answered(Request(request), *answer));
            }
            ServerMessage::Forecast { request, forecast, reason } => {
                let answer = forecast.ok_or_else(|| reason.unwrap_or_default());
                if let Some((name, program)) = self.predictions.forecasts.hear(request, answer) {
                    replica.preload(name, program);
                }
            }
            ServerMessage::Particles { events } => {
                replica.hear(Some(&events));
                events.into_iter().map(ClientEvent::Particle).for_each(callback)
            }
            ServerMessage::Missed => {
                replica.hear(None);
                callback(ClientEvent::Missed)
            }
            ServerMessage::Audit { tick, halvings } => replica.expect_audit(tick, halvings),
            ServerMessage::Checksum { tick, particles, checksum } => {
                self.audits.drain(..(self.audits.len() + 1).saturating_sub(MAX_AUDITS));
                self.audits.push_back((tick, Sample { particles, checksum }));
            }
            ServerMessage::Renewed { .. } | ServerMessage::Unknown => {}
        }
    }

    fn check_audits(&mut self, replica: &mut impl Replica, callback: &mut impl FnMut(ClientEvent)) {
        while let Some(Poll::Ready(found)) = self.audits.front().map(|it| replica.sample(it.0)) {
            let Some(((tick, expected), found)) = self.audits.pop_front().zip(found) else {
                continue;
            };
            self.doubt.note(found == expected);
            if found == expected {
                callback(ClientEvent::InSync(tick));
            } else {
                if self.doubt.is_settled() {
                    tracing::warn!(%tick, "the particles are still not the server's; run `sparkcast doctor`");
                } else {
                    tracing::warn!(%tick, ?expected, ?found, "the particles are not the server's; joining anew");
                    _ = self
                        .socket
                        .outgoing
                        .send(Outgoing::Message(ClientMessage::Desync { tick }));
                }
                callback(ClientEvent::Desync { tick, expected, found });
            }
        }
    }
}
