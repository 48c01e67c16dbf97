//! Follows a scene on a server. A first connection, a lost one and falling behind all end the same
//! way, with a snapshot.

mod clock;
mod fetcher;
pub(crate) mod http;
mod playhead;
mod socket;
mod url;

use sparkcast_protocol::{ServerMessage, Tick};

use self::clock::{Clock, Probe};
use self::fetcher::Fetcher;
pub use self::playhead::Moment;
use self::playhead::Playhead;
use self::socket::{News, Socket};
pub use self::url::SceneUrl;
use crate::Viewer;

/// How a follower stands with its server.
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

/// A connection to a scene, and the scene's clock. It reconnects by itself.
pub struct Follower {
    socket: Socket,
    fetcher: Fetcher,
    clock: Clock,
    playhead: Playhead,
    connection: Connection,
    settled: Option<Tick>,
}

impl Follower {
    /// Starts connecting, and returns at once.
    pub fn connect(url: &SceneUrl) -> Follower {
        let socket = Socket::open(url);
        Follower {
            fetcher: Fetcher::start(url.clone(), socket.token.subscribe()),
            socket,
            clock: Clock::default(),
            playhead: Playhead::default(),
            connection: Connection::Connecting,
            settled: None,
        }
    }

    /// Hands all that has arrived to the viewer, and gives the moment to show once it is known.
    pub fn update(&mut self, viewer: &mut Viewer) -> Option<Moment> {
        let local = self.socket.now();
        let offset = self.clock.read(local).map(|server| server - local);
        while let Ok(news) = self.socket.news.try_recv() {
            match news {
                News::Message(message, received) => self.hear(message, received, offset, viewer),
                News::Down(connection) => {
                    if let (Connection::Live, Some(cause)) =
                        (&self.connection, connection.trouble())
                    {
                        tracing::warn!("connection lost ({cause}); reconnecting");
                    }
                    self.connection = connection;
                }
            }
        }
        self.fetcher.update(viewer);
        self.clock.read(self.socket.now()).map(|now| self.playhead.moment(now))
    }

    /// How it stands with its server.
    pub fn connection(&self) -> &Connection {
        &self.connection
    }

    /// The last tick of which the viewer has every event.
    pub fn settled(&self) -> Option<Tick> {
        self.settled
    }

    /// Whether a texture that the scene draws with is on its way.
    pub fn is_fetching(&self) -> bool {
        self.fetcher.is_busy()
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
        viewer: &mut Viewer,
    ) {
        match message {
            ServerMessage::Snapshot(snapshot) => {
                if self.connection.trouble().is_some() {
                    tracing::info!("connected");
                }
                viewer.load(snapshot.timeline);
                (self.connection, self.settled) = (Connection::Live, Some(snapshot.settled));
            }
            ServerMessage::Frame { events } => {
                let rewrites = events.into_iter().filter_map(|event| viewer.apply(event));
                if let Some((tick, offset)) = rewrites.map(|it| it.from).min().zip(offset) {
                    self.playhead.observe(received.saturating_add(offset), tick);
                }
            }
            ServerMessage::Clock { sent, time, settled } => {
                self.clock.observe(Probe { sent, server: time, received });
                self.settled = Some(settled);
            }
            ServerMessage::Renewed { .. } | ServerMessage::Unknown => {}
        }
    }
}
