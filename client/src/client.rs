//! Follows a scene on a server. A first connection, a lost one and falling behind all end the same
//! way, with a snapshot.

use std::collections::VecDeque;
use std::task::Poll;
use std::time::Instant;

use serde_json::{Value, json};
use sparkcast_protocol::{Answer, ParticleEvent, ServerMessage, TICKS_PER_SECOND, Tick, Timeline};

use crate::clock::{Clock, Probe};
use crate::outbox::Letter;
use crate::playhead::Playhead;
use crate::socket::{Errand, News, Socket};
use crate::{Moment, Replica, Sample, SceneUrl};

/// How many of the server's checksums may wait for the replica's.
const MOST_AUDITS: usize = 4;

/// How a client stands with its server.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Connection {
    /// The first attempt is under way.
    Connecting,
    /// It has a snapshot and hears every event.
    Live,
    /// It is trying again, after this failure.
    Lost(String),
    /// The server does not take its token, for this reason. It keeps trying.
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

/// Tells a command's answer from others.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Request(u64);

/// What a client tells its caller.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum ClientEvent {
    /// It has joined, or joined again. Emitters that were tied to an earlier connection end with that.
    Connected,
    /// The server has accepted or refused a command.
    Answered(Request, Answer),
    /// The link failed. The command may have been applied, and will not be sent again.
    Unanswered(Request),
    /// A particle died or collided at the moment that is now to be shown.
    Particle(ParticleEvent),
    /// The replica's particles passed an audit at this tick.
    InSync(Tick),
    /// They failed one. A fresh snapshot has been asked for.
    Desync {
        /// The audit's.
        tick: Tick,
        /// The server's.
        expected: Sample,
        /// The replica's.
        found: Sample,
    },
}

/// A connection to a scene, and the scene's clock. It reconnects by itself.
pub struct Client {
    socket: Socket,
    clock: Clock,
    playhead: Playhead,
    connection: Connection,
    settled: Option<Tick>,
    requests: u64,
    /// Those whose ticks are yet to be shown.
    particle_events: VecDeque<ParticleEvent>,
    audits: VecDeque<(Tick, Sample)>,
    trimmed: Tick,
}

impl Client {
    /// Starts connecting, and returns at once.
    pub fn connect(url: &SceneUrl) -> Client {
        Client {
            socket: Socket::open(url),
            clock: Clock::default(),
            playhead: Playhead::default(),
            connection: Connection::Connecting,
            settled: None,
            requests: 0,
            particle_events: VecDeque::new(),
            audits: VecDeque::new(),
            trimmed: Tick::DAWN,
        }
    }

    /// Hands all that has arrived to the replica, calls back with each event, and gives the moment to
    /// show once it is known. Call it on every frame.
    pub fn update(
        &mut self,
        replica: &mut impl Replica,
        mut callback: impl FnMut(ClientEvent),
    ) -> Option<Moment> {
        let local = self.socket.now();
        let offset = self.clock.read(local).map(|server| server - local);
        while let Ok(news) = self.socket.news.try_recv() {
            let event = match news {
                News::Message(message, received) => self.hear(message, received, offset, replica),
                News::Unanswered(request) => Some(ClientEvent::Unanswered(Request(request))),
                News::Down(connection) => {
                    if let (Connection::Live, Some(cause)) =
                        (&self.connection, connection.trouble())
                    {
                        tracing::warn!("connection lost ({cause}); reconnecting");
                    }
                    self.connection = connection;
                    None
                }
            };
            event.map(&mut callback);
        }
        self.judge(replica, &mut callback);
        let moment = self.playhead.moment(self.clock.read(self.socket.now())?);
        while let Some(event) = self.particle_events.pop_front_if(|it| it.tick <= moment.tick) {
            callback(ClientEvent::Particle(event));
        }
        if (moment.tick - self.trimmed).abs() >= TICKS_PER_SECOND {
            replica.trim(moment.tick - Timeline::HISTORY);
            self.trimmed = moment.tick;
        }
        Some(moment)
    }

    /// Sends any command, as its JSON. Its answer comes to the callback of a later
    /// [`update`](Self::update). Without a connection it waits five seconds for one.
    pub fn send(&mut self, command: Value) -> Request {
        self.requests += 1;
        let letter = Letter { request: self.requests, command, written: Instant::now() };
        _ = self.socket.errands.send(Errand::Command(letter));
        Request(self.requests)
    }

    /// Starts a stored effect. `fields` is an object with any others of a new emitter, or `null`.
    pub fn spawn(&mut self, effect: &str, fields: Value) -> Request {
        let mut command = if fields.is_object() { fields } else { json!({}) };
        (command["type"], command["effect"]) = (json!("spawn"), json!(effect));
        self.send(command)
    }

    /// Glides an emitter to a place, over the time since its last move. An emitter's last move waits
    /// for a connection however long that takes.
    pub fn move_to(&mut self, id: &str, position: [f64; 3]) -> Request {
        self.send(json!({ "type": "move", "id": id, "position": position }))
    }

    /// Has an emitter make particles now.
    pub fn burst(&mut self, id: &str, count: u32) -> Request {
        self.send(json!({ "type": "burst", "id": id, "count": count }))
    }

    /// Stops an emitter. Its particles live out.
    pub fn stop(&mut self, id: &str) -> Request {
        self.send(json!({ "type": "stop", "id": id }))
    }

    /// How it stands with its server.
    pub fn connection(&self) -> &Connection {
        &self.connection
    }

    /// The last tick of which the replica has every event.
    pub fn settled(&self) -> Option<Tick> {
        self.settled
    }

    /// The token that it now uses.
    pub fn token(&self) -> Option<String> {
        self.socket.token.borrow().clone()
    }

    /// Goes on with a new token, without a break if the old one has not yet expired.
    pub fn renew(&self, token: String) {
        self.socket.token.send_replace(Some(token));
    }

    /// Asks the server now how far it has settled, rather than with the next regular probe.
    pub fn ask_settled(&self) {
        self.socket.hurry.notify_one();
    }

    fn hear(
        &mut self,
        message: ServerMessage,
        received: i64,
        offset: Option<i64>,
        replica: &mut impl Replica,
    ) -> Option<ClientEvent> {
        match message {
            ServerMessage::Snapshot(snapshot) => {
                if self.connection.trouble().is_some() {
                    tracing::info!("connected");
                }
                replica.load(snapshot.timeline);
                self.settled = Some(snapshot.settled);
                let before = std::mem::replace(&mut self.connection, Connection::Live);
                return (before != Connection::Live).then_some(ClientEvent::Connected);
            }
            ServerMessage::Frame { events } => {
                let rewrites = events.into_iter().filter_map(|event| replica.apply(event));
                if let Some((tick, offset)) = rewrites.map(|it| it.from).min().zip(offset) {
                    self.playhead.observe(received.saturating_add(offset), tick);
                }
            }
            ServerMessage::Clock { sent, time, settled } => {
                self.clock.observe(Probe { sent, server: time, received });
                self.settled = Some(settled);
            }
            ServerMessage::Answer { request, answer } => {
                return Some(ClientEvent::Answered(Request(request), *answer));
            }
            ServerMessage::Particles { events } => self.particle_events.extend(events),
            ServerMessage::Audit { tick, halvings } => replica.expect_audit(tick, halvings),
            ServerMessage::Checksum { tick, particles, checksum } => {
                self.audits.drain(..(self.audits.len() + 1).saturating_sub(MOST_AUDITS));
                self.audits.push_back((tick, Sample { particles, checksum }));
            }
            ServerMessage::Renewed { .. } | ServerMessage::Unknown => {}
        }
        None
    }

    fn judge(&mut self, replica: &mut impl Replica, callback: &mut impl FnMut(ClientEvent)) {
        while let Some(Poll::Ready(found)) = self.audits.front().map(|it| replica.sample(it.0)) {
            let Some(((tick, expected), found)) = self.audits.pop_front().zip(found) else {
                continue;
            };
            if found == expected {
                callback(ClientEvent::InSync(tick));
            } else {
                tracing::warn!(%tick, ?expected, ?found, "the particles are not the server's; joining anew");
                _ = self.socket.errands.send(Errand::Desync(tick));
                callback(ClientEvent::Desync { tick, expected, found });
            }
        }
    }
}
