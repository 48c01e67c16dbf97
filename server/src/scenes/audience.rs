//! Takes each frame round to a scene's viewers.
//!
//! Waking a task for each viewer would cost nearly as much again as the write itself. So one task
//! writes to many sockets in a row, and a viewer's own task hears of a frame only if its socket is
//! full.

use std::io::Write;
use std::sync::{Arc, OnceLock, Weak};

use bytes::Bytes;
use flate2::Compression;
use flate2::write::GzEncoder;
use parking_lot::Mutex;
use slab::Slab;
use sparkcast_protocol::{ServerMessage, Tick};
use tokio::sync::{broadcast, watch};
use tokio::task::coop::unconstrained;
use tokio_tungstenite::tungstenite::protocol::frame::FrameHeader;
use tokio_tungstenite::tungstenite::protocol::frame::coding::{Data, OpCode};
use tokio_util::task::AbortOnDropHandle;

/// How many frames a viewer may fall behind. They are shared, so a slow viewer adds nothing to them.
const BACKLOG: usize = 256;
/// How many viewers one task serves. It keeps a thread for about 10 µs each.
const ROUND_SIZE: usize = 256;
/// A client gives up after 5 s without a message, in which 32 kbit/s bring one of these.
pub(super) const PIECE_BYTES: usize = 16 << 10;

/// A message for all of a scene's viewers. After an empty one, each needs another snapshot.
#[derive(Clone, Default)]
pub(crate) struct Frame {
    pub bytes: Bytes,
    /// With it they have all particles' events up to and including this tick.
    pub reported: Tick,
}

/// A message as it goes on a websocket, which is the same for every viewer.
pub(crate) fn encode(message: &ServerMessage) -> Bytes {
    encode_text(&to_json(message))
}

pub(super) fn to_json(message: &ServerMessage) -> Vec<u8> {
    serde_json::to_vec(message).expect("a message has no map with non-string keys")
}

pub(super) fn encode_text(text: &[u8]) -> Bytes {
    /// Websocket libraries limit a frame more tightly than a message.
    const FRAGMENT: usize = 1 << 20;
    let (fragments, mut bytes) = (text.chunks(FRAGMENT), Vec::with_capacity(text.len() + 16));
    let last = fragments.len() - 1;
    for (index, fragment) in fragments.enumerate() {
        let opcode = OpCode::Data(if index == 0 { Data::Text } else { Data::Continue });
        append_frame(&mut bytes, opcode, index == last, fragment);
    }
    bytes.into()
}

/// Gzipped, as binary messages of which the last is empty. A browser sees only whole messages, so
/// these are what tell it that a slow link is alive.
pub(super) fn encode_gzip(text: &[u8]) -> Bytes {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::new(3));
    let packed = encoder.write_all(text).and_then(|()| encoder.finish());
    let (packed, mut bytes) = (packed.expect("writing to memory cannot fail"), Vec::new());
    for piece in packed.chunks(PIECE_BYTES).chain([&[][..]]) {
        append_frame(&mut bytes, OpCode::Data(Data::Binary), true, piece);
    }
    bytes.into()
}

fn append_frame(bytes: &mut Vec<u8>, opcode: OpCode, is_final: bool, payload: &[u8]) {
    let header = FrameHeader { is_final, opcode, ..FrameHeader::default() };
    header.format(payload.len() as u64, bytes).expect("writing to memory cannot fail");
    bytes.extend(payload);
}

pub(crate) trait Listener: Send + Sync {
    /// Passes on the frames that are waiting for it, without blocking.
    fn take_frames(&self);
}

type Listeners = Arc<Mutex<Slab<Arc<dyn Listener>>>>;

#[derive(Default)]
pub(crate) struct Audience {
    /// Made for its first receiver, since its backlog is most of an idle scene's memory.
    frames: OnceLock<broadcast::Sender<Frame>>,
    rounds: Mutex<Vec<Weak<Round>>>,
    news: watch::Sender<()>,
}

struct Round {
    listeners: Listeners,
    _task: AbortOnDropHandle<()>,
}

/// A listener is served until this is dropped.
pub(crate) struct Membership {
    round: Arc<Round>,
    key: usize,
}

impl Audience {
    pub fn admit(&self, listener: Arc<dyn Listener>) -> Membership {
        let mut rounds = self.rounds.lock();
        rounds.retain(|round| round.strong_count() > 0);
        // A round that is under way is passed over, and not waited for.
        let has_room =
            |it: &Arc<Round>| it.listeners.try_lock().is_some_and(|it| it.len() < ROUND_SIZE);
        let open = rounds.iter().rev().filter_map(Weak::upgrade).find(has_room);
        let round = open.unwrap_or_else(|| {
            let round = Arc::new(Round::start(self.news.subscribe()));
            rounds.push(Arc::downgrade(&round));
            round
        });
        let key = round.listeners.lock().insert(listener);
        Membership { round, key }
    }

    pub fn count(&self) -> usize {
        self.frames.get().map_or(0, broadcast::Sender::receiver_count)
    }

    pub(super) fn subscribe(&self) -> broadcast::Receiver<Frame> {
        self.frames.get_or_init(|| broadcast::Sender::new(BACKLOG)).subscribe()
    }

    pub(super) fn send(&self, frame: Frame) {
        _ = self.frames.get().map(|sender| sender.send(frame));
        self.news.send_replace(());
    }
}

impl Round {
    fn start(mut news: watch::Receiver<()>) -> Round {
        let listeners = Listeners::default();
        let served = listeners.clone();
        // Tokio's budget would otherwise make sockets look full part of the way round.
        let task = tokio::spawn(unconstrained(async move {
            while news.changed().await.is_ok() {
                served.lock().iter().for_each(|(_, listener)| listener.take_frames());
                tokio::task::yield_now().await;
            }
        }));
        Round { listeners, _task: AbortOnDropHandle::new(task) }
    }
}

impl Drop for Membership {
    fn drop(&mut self) {
        self.round.listeners.lock().remove(self.key);
    }
}
